"""Arguments by name, tensors, scalars that do not fit, and launches that were only recorded."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from executor.snippets import Tile, failure, function, joined, kernel, ramp, zeros
from ml_dtypes import bfloat16

import ptodialect as pto
from commands import EXAMPLE, run

ADD = pto.parse(EXAMPLE.read_text())


def test_arguments_go_by_name():
    a, out = ramp(1024), zeros(1024)
    pto.run(ADD, None, {"out": out, "%b": a, "a": a})
    np.testing.assert_array_equal(out, 2 * a)
    assert [found.message for found in failure(ADD, None, {"a": a, "b": a, "outt": out})] == [
        "@vector_add has no parameter %outt; did you mean %out?",
        "the argument %out is missing",
    ]


class Tensor:
    """As much of PyTorch's as the executor uses. Like the real one, it cannot give bf16 to NumPy."""

    def __init__(self, array, device="cpu"):
        self.array, self.shape, self.dtype = array, array.shape, f"torch.{array.dtype.name}"
        self.device = SimpleNamespace(type=device)

    def is_contiguous(self):
        return self.array.flags.c_contiguous

    def numel(self):
        return self.array.size

    def detach(self):
        return self

    def as_strided(self, shape, strides):
        return Tensor(self.array.reshape(shape))

    def view(self, dtype):
        return Tensor(self.array.view(dtype))

    def numpy(self):
        assert self.array.dtype != bfloat16
        return self.array


def test_tensors_are_updated_in_place(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Tensor, uint8=np.uint8))
    tile = Tile(1, 16, "bf16")
    copy = kernel("x:*bf16 y:*bf16", tile, tile.load("%x"), tile.store("%y"))
    x, y = ramp(4, 4, dtype=bfloat16), zeros(16, dtype=bfloat16)
    pto.run(copy, "k", [Tensor(x), Tensor(y)])
    assert y.tolist() == x.ravel().tolist()
    for wrong, message in [
        (Tensor(x.T), "must be contiguous"),
        (Tensor(x, "npu"), "must be on the CPU"),
        (Tensor(ramp(16)), "must be a tensor of bfloat16, not of float32"),
    ]:
        assert message in failure(copy, "k", [wrong, y])[0].message


def test_a_float_that_does_not_fit_is_refused():
    identity = kernel("x:f16", "func.return %x : f16", returns="f16")
    for number, held in [(70000.0, "inf"), (1e-9, "0.0")]:
        assert f"does not fit in f16: {number} would be {held}" in failure(identity, "k", [number])[0].message
    assert [pto.run(identity, "k", [x]) for x in (-np.inf, 0.0, 65504)] == [-np.inf, 0, 65504]
    assert np.isnan(pto.run(identity, "k", [np.nan]))


def counter(name):
    load = "%n = pto.load_scalar %x[%c0] : !pto.ptr<i32> -> i32\n%more = arith.addi %n, %i1 : i32"
    store = "pto.store_scalar %more, %x[%c0] : !pto.ptr<i32>, i32"
    return function("x:*i32 y:*i32", load, store, name=name, kind="vector")


def host(*body, name="main"):
    return function("x:*i32 y:*i32", *body, name=name)


TYPES = "(!pto.ptr<i32>, !pto.ptr<i32>) -> ()"
LAUNCH = f"pto.spmd_launch @k(%x, %y) {{core_num = 1}} : {TYPES}"
CALL = f"func.call @step(%x, %y) : {TYPES}"


@pytest.mark.parametrize(
    ("functions", "counts"),
    [
        ([host(f"scf.for %i = %c0 to %c3 step %c1 {{ {LAUNCH} }}")], [3, 0]),
        ([host(LAUNCH, LAUNCH)], [2, 0]),
        ([host(LAUNCH, name="step"), host(CALL, CALL)], [2, 0]),
        ([counter("other"), host(LAUNCH, LAUNCH.replace("@k", "@other"))], [2, 0]),
        ([host(LAUNCH.replace("%x, %y", "%y, %x"))], [0, 1]),
    ],
)
def test_host_code_runs_as_written_or_is_refused_by_name(functions, counts):
    text, args = joined([counter("k"), *functions]), [np.zeros(1, np.int32) for _ in range(2)]
    pto.run(pto.parse(text), None, args)
    assert [each[0] for each in args] == counts
    lowered = run("pto-opt", "-p", "pto-lower-to-ptoas", "-", stdin=text).out
    for entry in (None, "main"):
        (found,) = failure(pto.parse(lowered), entry, args)
        assert "@main" in found.message or "@step" in found.message
    assert run("pto-run", "-", stdin=lowered).status == 2
    pto.run(pto.parse(lowered), "k", args, blocks=1)
    assert args[0][0] == counts[0] + 1
