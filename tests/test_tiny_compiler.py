"""The example compiler of docs/embedding.md."""

import importlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ptodialect as pto
from commands import ROOT
from ptodialect.fuzz.ops import single_ops

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def tiny():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(ROOT / "docs/examples")
        return importlib.import_module("tiny_compiler")


@st.composite
def programs(draw):
    """A function of two tensors, its inputs, and what NumPy makes of them."""
    rows, cols = draw(st.integers(1, 16)), 8 * draw(st.integers(1, 4))
    type = f"tensor<{rows}x{cols}xf32>"
    values = list(np.random.default_rng(draw(st.integers(0, 99))).random((2, rows * cols), np.float32))
    lines = [f"func.func @f(%v0: {type}, %v1: {type}) -> {type} {{"]
    for new in range(2, 2 + draw(st.integers(0, 6))):
        left, right = draw(st.integers(0, new - 1)), draw(st.integers(0, new - 1))
        if factor := draw(st.sampled_from([None, 0.5, -3.0])):
            lines.append(f"%v{new} = tiny.scale %v{left} by ({factor} : f32) : {type}")
            values.append(values[left] * factor)
        else:
            lines.append(f"%v{new} = tiny.add %v{left}, %v{right} : {type}")
            values.append(values[left] + values[right])
    return "\n".join([*lines, f"return %v{len(values) - 1} : {type}", "}"]), values[:2], values[-1]


@quick
@given(programs())
def test_a_compiled_program_gives_numpy_s_result(tiny, program):
    text, inputs, expected = program
    out = np.zeros_like(expected)
    pto.run(pto.parse(pto.to_mlir(tiny.compile_tiny(text))), "f", [*inputs, out], sanitize=True)
    assert np.array_equal(out, expected)


@quick
@given(single_ops().filter(lambda module: "tensor<" not in pto.to_mlir(module)))
def test_the_pass_leaves_pto_alone(tiny, module):
    before = pto.to_mlir(module)
    tiny.TinyToPto().apply(tiny.context(), module)
    assert pto.to_mlir(module) == before


def test_a_fault_in_the_lowered_code_points_at_the_source(tiny):
    text = """func.func @f(%a: tensor<16x16xbf16>) -> tensor<16x16xbf16> {
      %b = tiny.add %a, %a : tensor<16x16xbf16>
      return %b : tensor<16x16xbf16>
    }"""
    with pytest.raises(pto.Error) as raised:
        tiny.compile_tiny(text)
    assert [(found.code, found.line) for found in raised.value.diagnostics] == [("op-element-type", 2)]
