"""The evaluator is the oracle, so its numbers are pinned to values that are known from elsewhere."""

import ast
import math
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ptodialect.fuzz.runnable import evaluator
from ptodialect.fuzz.runnable.evaluator.memory import Memory
from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS, OPEN, Loose, agrees, convert, total

F32, F16, I8 = ELEMENTS["f32"], ELEMENTS["f16"], ELEMENTS["i8"]
SMALL_FLOATS = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
}


def test_it_imports_neither_the_executor_nor_numpy():
    for path in Path(evaluator.__file__).parent.rglob("*.py"):
        imports = (
            node
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.Import | ast.ImportFrom)
        )
        assert not [line for line in map(ast.unparse, imports) if "executor" in line or "numpy" in line]


@pytest.mark.parametrize("name", SMALL_FLOATS)
def test_bits_mean_what_they_do_to_numpy(name):
    element = ELEMENTS[name]
    patterns = np.arange(0, 2**element.bits, 1 if element.bits == 8 else 31).astype(f"u{element.size}")
    decoded = [element.decode(bits) for bits in patterns.tolist()]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(decoded, patterns.view(SMALL_FLOATS[name]).astype(np.float64))
    assert [element.encode(value) for value in decoded] == patterns.tolist()


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("RINT", [2, -2, 4]),
        ("ROUND", [3, -3, 4]),
        ("FLOOR", [2, -3, 3]),
        ("CEIL", [3, -2, 4]),
        ("TRUNC", [2, -2, 3]),
    ],
)
def test_rounding(mode, expected):
    assert [convert(x, F32, I8, mode) for x in (2.5, -2.5, 3.5)] == expected


def test_integers_wrap_unless_they_saturate():
    assert (convert(200.0, F32, I8), convert(200.0, F32, I8, saturate=True)) == (-56, 127)


def test_a_sum_is_loose_only_where_its_order_matters():
    assert total(F16, [0.25, 1.5, -3.0]) == -1.25
    assert total(F16, [2048.0, 1.0, 1.0]) == Loose(2050.0, 6.0)
    assert total(F16, [60000.0, 60000.0, -60000.0]) == OPEN


def test_agreement():
    assert agrees(Loose(1.0, 0.5), 1.5) and agrees(math.nan, math.nan) and agrees(OPEN, 7)
    assert not any(agrees(*pair) for pair in [(1.0, 1.0000001), (Loose(1.0, 0.5), math.nan), (math.nan, 0.0)])


def test_the_bytes_of_a_loose_element_mean_nothing_as_another_type():
    memory = Memory(4)
    memory.write(0, F32, Loose(1.0, 0.5))
    assert (memory.read(0, F32), memory.read(2, F16)) == (Loose(1.0, 0.5), OPEN)
