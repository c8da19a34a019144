"""What the integer ops of `arith` and `math` compute, on Python's integers.

An integer of some width is held in its signed range, except that an `i1` is 0 or 1. Operands may come in
any range, and results come in that one. Overflow flags change nothing: where they make a result poison,
the wrapped number is as right as any.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import NamedTuple

from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType
from xdsl.ir import Attribute, Operation

INDEX_BITS = 64


def width_of(type: Attribute) -> int | None:
    """The bits of an integer type or of `index`."""
    if isinstance(type, IntegerType):
        return type.bitwidth
    return INDEX_BITS if isinstance(type, IndexType) else None


def unsigned(number: int, bits: int) -> int:
    return number & (1 << bits) - 1


def signed(number: int, bits: int) -> int:
    half = 1 << bits >> 1
    return (number + half & (1 << bits) - 1) - half


def wrapped(number: int, bits: int) -> int:
    """The number as an integer of this width holds it."""
    return number & 1 if bits == 1 else signed(number, bits)


def ceil_divide(left: int, right: int) -> int:
    return -(-left // right)


def divide(left: int, right: int) -> int:
    """Rounds toward zero, as C does."""
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def remainder(left: int, right: int) -> int:
    """Has the sign of `left`, as in C."""
    return left - divide(left, right) * right


class Meaning(NamedTuple):
    """An op's result before it is wrapped, as a function of its operands."""

    compute: Callable[..., int]
    reading: Callable[[int, int], int] | None = None
    """`signed` or `unsigned`, unless both readings of the operands give the same bits."""
    symbol: str | None = None
    """Python's operator for `compute`, if there is one."""
    divides: bool = False
    shifts: bool = False
    stays_in_range: bool = False
    """Whether operands in the signed range give a result in it, which then needs no wrapping."""


MEANINGS = {
    "arith.addi": Meaning(operator.add, symbol="+"),
    "arith.subi": Meaning(operator.sub, symbol="-"),
    "arith.muli": Meaning(operator.mul, symbol="*"),
    "arith.andi": Meaning(operator.and_, symbol="&", stays_in_range=True),
    "arith.ori": Meaning(operator.or_, symbol="|", stays_in_range=True),
    "arith.xori": Meaning(operator.xor, symbol="^", stays_in_range=True),
    "arith.divsi": Meaning(divide, signed, divides=True),
    "arith.divui": Meaning(operator.floordiv, unsigned, "//", divides=True),
    "arith.floordivsi": Meaning(operator.floordiv, signed, "//", divides=True),
    "arith.ceildivsi": Meaning(ceil_divide, signed, divides=True),
    "arith.ceildivui": Meaning(ceil_divide, unsigned, divides=True),
    "arith.remsi": Meaning(remainder, signed, divides=True, stays_in_range=True),
    "arith.remui": Meaning(operator.mod, unsigned, "%", divides=True),
    "arith.minsi": Meaning(min, signed, stays_in_range=True),
    "arith.maxsi": Meaning(max, signed, stays_in_range=True),
    "arith.minui": Meaning(min, unsigned),
    "arith.maxui": Meaning(max, unsigned),
    "arith.shli": Meaning(operator.lshift, symbol="<<", shifts=True),
    "arith.shrsi": Meaning(operator.rshift, signed, ">>", shifts=True, stays_in_range=True),
    "arith.shrui": Meaning(operator.rshift, unsigned, ">>", shifts=True),
    "math.absi": Meaning(abs, signed),
    "math.ctpop": Meaning(int.bit_count, unsigned),
}
# How each cast reads its operand, which it then wraps to the result's width.
CASTS = {
    "arith.trunci": signed,
    "arith.extsi": signed,
    "arith.extui": unsigned,
    "arith.index_cast": signed,
    "arith.index_castui": unsigned,
}
_ORDERS = {
    "lt": (operator.lt, "<"),
    "le": (operator.le, "<="),
    "gt": (operator.gt, ">"),
    "ge": (operator.ge, ">="),
}
COMPARISONS = {
    "eq": Meaning(operator.eq, symbol="=="),
    "ne": Meaning(operator.ne, symbol="!="),
    **{f"s{word}": Meaning(test, signed, symbol) for word, (test, symbol) in _ORDERS.items()},
    **{f"u{word}": Meaning(test, unsigned, symbol) for word, (test, symbol) in _ORDERS.items()},
}
PREDICATES = tuple(COMPARISONS)
"""The predicates of `arith.cmpi`, each at the number that the op holds for it."""


def fold(name: str, bits: int, *operands: int) -> int | None:
    """The result of an op of `MEANINGS` at this width. None for any other op, and where it is undefined."""
    if (meaning := MEANINGS.get(name)) is None:
        return None
    numbers = [(meaning.reading or signed)(operand, bits) for operand in operands]
    if meaning.shifts:
        numbers[1] = unsigned(numbers[1], bits)
        if numbers[1] >= bits:
            return None
    elif meaning.divides and numbers[1] == 0:
        return None
    result = meaning.compute(*numbers)
    if meaning.divides and meaning.reading is signed and result != signed(result, bits):
        return None
    return wrapped(result, bits)


def compare(predicate: str, bits: int, left: int, right: int) -> bool:
    meaning = COMPARISONS[predicate]
    read = meaning.reading or signed
    return bool(meaning.compute(read(left, bits), read(right, bits)))


def convert(name: str, number: int, bits: int, result_bits: int) -> int:
    """The result of one of `CASTS`."""
    return wrapped(CASTS[name](number, bits), result_bits)


def predicate_of(op: Operation) -> str:
    """The predicate of a well-formed `arith.cmpi`."""
    number = op.properties["predicate"]
    assert isinstance(number, IntegerAttr)
    return PREDICATES[number.value.data]


def fold_op(op: Operation, *operands: int) -> int | None:
    """What a well-formed op with one integer result gives for these operands, if that is defined."""
    if len(op.results) != 1 or (result_bits := width_of(op.results[0].type)) is None:
        return None
    if op.name == "arith.constant":
        value = op.properties["value"]
        return wrapped(value.value.data, result_bits) if isinstance(value, IntegerAttr) else None
    if op.name == "arith.select":
        return wrapped(operands[1] if operands[0] & 1 else operands[2], result_bits)
    if not operands or (bits := width_of(op.operands[0].type)) is None:
        return None
    if op.name == "arith.cmpi":
        return int(compare(predicate_of(op), bits, *operands))
    if op.name in CASTS:
        return convert(op.name, operands[0], bits, result_bits)
    return fold(op.name, bits, *operands)
