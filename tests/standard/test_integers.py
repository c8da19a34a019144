"""What the integer ops compute, against numbers worked out from MLIR's definitions."""

import pytest

import ptodialect as pto
from ptodialect.standard.integers import compare, convert, fold, fold_op


@pytest.mark.parametrize(
    ("name", "bits", "operands", "result"),
    [
        ("addi", 8, (127, 1), -128),
        ("addi", 1, (1, 1), 0),
        ("muli", 32, (1 << 16, 1 << 16), 0),
        ("divsi", 8, (-7, 2), -3),
        ("floordivsi", 8, (-7, 2), -4),
        ("ceildivsi", 8, (7, 2), 4),
        ("divui", 8, (-1, 2), 127),
        ("ceildivui", 8, (-1, 2), -128),
        ("remsi", 8, (-7, 2), -1),
        ("remsi", 8, (-128, -1), 0),
        ("remui", 8, (-7, 10), 9),
        ("minsi", 1, (1, 0), 1),
        ("minui", 8, (-1, 3), 3),
        ("shli", 8, (1, 7), -128),
        ("shrsi", 8, (-128, 7), -1),
        ("shrui", 8, (-128, 7), 1),
        ("divsi", 8, (1, 0), None),
        ("divsi", 8, (-128, -1), None),
        ("remui", 8, (1, 256), None),
        ("shli", 8, (1, 8), None),
        ("shrsi", 8, (1, -1), None),
        ("addf", 32, (1, 1), None),
    ],
)
def test_fold(name, bits, operands, result):
    assert fold(f"arith.{name}", bits, *operands) == result


def test_comparisons_and_casts_read_the_sign_as_they_say():
    assert [compare(p, 8, -1, 1) for p in ("slt", "ult", "ne")] == [True, False, True]
    assert compare("eq", 8, -1, 255)
    assert [convert(f"arith.{name}", 1, 1, 8) for name in ("extsi", "extui")] == [-1, 1]
    assert convert("arith.trunci", 0x180, 32, 8) == -128


def test_an_op_is_folded_at_the_widths_of_its_types():
    module = pto.parse("""
    func.func @f(%a: i8, %x: f32) {
      %0 = arith.constant true
      %1 = arith.cmpi ugt, %a, %a : i8
      %2 = arith.index_castui %a : i8 to index
      %3 = arith.select %0, %a, %a : i8
      %4 = arith.subi %a, %a : i8
      %5 = arith.fptosi %x : f32 to i8
      return
    }""")
    ops = [op for op in module.walk() if op.results]
    operands = [(), (-1, 1), (-1,), (0, 3, 4), (-128, 1), (1,)]
    assert [fold_op(op, *given) for op, given in zip(ops, operands, strict=True)] == [1, 1, 255, 4, 127, None]
