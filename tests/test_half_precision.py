"""The PTO-to-PTO example of docs/embedding.md."""

import runpy

import numpy as np
from xdsl.context import Context

import ptodialect as pto
from commands import ROOT
from ptodialect import ops


def test_constants_and_conversions_follow_the_element_type():
    with ops.module() as module, ops.func("f", {"x": ops.ptr(ops.f16), "out": ops.ptr(ops.f32)}) as f:
        source, target = (
            ops.partition_view(
                ops.make_tensor_view(each, shape=[1, 16], strides=[16, 1]), offsets=[0, 0], sizes=[1, 16]
            )
            for each in f.args
        )
        narrow, wide = (ops.alloc_tile("vec", (1, 16), element) for element in (ops.f16, ops.f32))
        ops.tload(source, narrow)
        ops.tcvt(narrow, wide)
        ops.tmuls(wide, 0.1, wide)
        ops.tstore(wide, target)
    runpy.run_path(str(ROOT / "docs/examples/half_precision.py"))["HalfPrecision"]().apply(Context(), module)

    text = pto.to_mlir(module)
    assert "f32" not in text and "pto.tcvt" not in text
    assert pto.parse(text).is_structurally_equivalent(module)
    assert pto.verify(module) == []
    given, result = np.arange(32, dtype=np.float16).reshape(2, 16)
    pto.run(module, "f", [given, result])
    assert np.array_equal(result, given * np.float16(0.1))
