"""MLIR's `arith` dialect, as `ops.arith`. A Python number takes the type of the other operand."""

from typing import Literal

from xdsl.dialects.builtin import LocationAttr, i1

from ptodialect.ir.kinds import ANY
from ptodialect.python.builders.caller import wrong_kind
from ptodialect.python.builders.cursor import insert_standard
from ptodialect.python.builders.literals import Attrs
from ptodialect.python.builders.scalars import FLOATS, INTEGERS, alike, binary, cast, truth_type, unary
from ptodialect.python.builders.signatures import checked
from ptodialect.python.builders.value import (
    FLOAT_PREDICATES,
    INTEGER_PREDICATES,
    Operand,
    Value,
    as_is,
    compare,
)

addi = binary("arith.addi", INTEGERS, "The sum, wrapping: `lhs + rhs`.")
subi = binary("arith.subi", INTEGERS, "The difference, wrapping: `lhs - rhs`.")
muli = binary("arith.muli", INTEGERS, "The product, wrapping: `lhs * rhs`.")
divsi = binary("arith.divsi", INTEGERS, "The signed quotient, rounded towards zero as in C.")
divui = binary("arith.divui", INTEGERS, "The unsigned quotient.")
floordivsi = binary("arith.floordivsi", INTEGERS, "The signed quotient, rounded down: `lhs // rhs`.")
ceildivsi = binary("arith.ceildivsi", INTEGERS, "The signed quotient, rounded up.")
ceildivui = binary("arith.ceildivui", INTEGERS, "The unsigned quotient, rounded up.")
remsi = binary("arith.remsi", INTEGERS, "The signed remainder, with the sign of `lhs` as in C.")
remui = binary("arith.remui", INTEGERS, "The unsigned remainder.")
minsi = binary("arith.minsi", INTEGERS, "The signed minimum.")
maxsi = binary("arith.maxsi", INTEGERS, "The signed maximum.")
minui = binary("arith.minui", INTEGERS, "The unsigned minimum.")
maxui = binary("arith.maxui", INTEGERS, "The unsigned maximum.")
andi = binary("arith.andi", INTEGERS, "Bitwise and: `lhs & rhs`.")
ori = binary("arith.ori", INTEGERS, "Bitwise or: `lhs | rhs`.")
xori = binary("arith.xori", INTEGERS, "Bitwise exclusive or: `lhs ^ rhs`.")
shli = binary("arith.shli", INTEGERS, "Shift left: `lhs << rhs`.")
shrsi = binary("arith.shrsi", INTEGERS, "Shift right, keeping the sign: `lhs >> rhs`.")
shrui = binary("arith.shrui", INTEGERS, "Shift right, filling with zeros.")

addf = binary("arith.addf", FLOATS, "The sum: `lhs + rhs`.")
subf = binary("arith.subf", FLOATS, "The difference: `lhs - rhs`.")
mulf = binary("arith.mulf", FLOATS, "The product: `lhs * rhs`.")
divf = binary("arith.divf", FLOATS, "The quotient: `lhs / rhs`.")
remf = binary("arith.remf", FLOATS, "The remainder, with the sign of `lhs`.")
minimumf = binary("arith.minimumf", FLOATS, "The minimum; NaN if either is.")
maximumf = binary("arith.maximumf", FLOATS, "The maximum; NaN if either is.")
minnumf = binary("arith.minnumf", FLOATS, "The minimum, ignoring a NaN.")
maxnumf = binary("arith.maxnumf", FLOATS, "The maximum, ignoring a NaN.")
negf = unary("arith.negf", FLOATS, "The negation: `-value`.")

index_cast = cast("arith.index_cast", INTEGERS, "To or from `index`, extending the sign.")
index_castui = cast("arith.index_castui", INTEGERS, "To or from `index`, extending with zeros.")
extsi = cast("arith.extsi", INTEGERS, "To a wider integer, extending the sign.")
extui = cast("arith.extui", INTEGERS, "To a wider integer, extending with zeros.")
trunci = cast("arith.trunci", INTEGERS, "To a narrower integer.")
sitofp = cast("arith.sitofp", INTEGERS, "From a signed integer to a float.")
uitofp = cast("arith.uitofp", INTEGERS, "From an unsigned integer to a float.")
extf = cast("arith.extf", FLOATS, "To a wider float.")
truncf = cast("arith.truncf", FLOATS, "To a narrower float.")
fptosi = cast("arith.fptosi", FLOATS, "To a signed integer, rounding towards zero.")
fptoui = cast("arith.fptoui", FLOATS, "To an unsigned integer, rounding towards zero.")
bitcast = cast("arith.bitcast", INTEGERS | FLOATS, "The same bits as another type of the same width.")


@checked
def cmpi(
    predicate: Literal["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"],
    lhs: Operand,
    rhs: Operand,
    *,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value:
    """Compare integers, as signed (`s`) or unsigned (`u`)."""
    left, right = alike(INTEGERS, lhs=lhs, rhs=rhs)
    number = INTEGER_PREDICATES.index(predicate)
    return Value(compare("arith.cmpi", number, left, right, truth_type(left.type), attrs=attrs, loc=loc))


@checked
def cmpf(
    predicate: Literal[
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
        "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
    ],
    lhs: Operand,
    rhs: Operand,
    *,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value:  # fmt: skip
    """Compare floats. With a NaN, the `o` predicates are false and the `u` predicates true."""
    left, right = alike(FLOATS, lhs=lhs, rhs=rhs)
    number = FLOAT_PREDICATES.index(predicate)
    return Value(compare("arith.cmpf", number, left, right, truth_type(left.type), attrs=attrs, loc=loc))


@checked
def select(
    condition: Value | bool,
    if_true: Operand,
    if_false: Operand,
    *,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value:
    """One of two values, as `if_true if condition else if_false`."""
    left, right = alike(ANY, if_true=if_true, if_false=if_false)
    test = as_is("condition", condition)
    if test.type not in (i1, truth_type(left.type)):
        raise wrong_kind("condition", "of type i1", condition)
    return Value(insert_standard("arith.select", [test, left, right], [left.type], attrs, loc).results[0])
