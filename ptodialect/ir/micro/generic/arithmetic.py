"""Generic arithmetic on scalars and short vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr, VectorType
from xdsl.ir import Attribute, SSAValue

from ptodialect.ir.enums import DivPrecision
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import F32
from ptodialect.ir.micro.generic.attributes import FastMathAttr
from ptodialect.ir.micro.generic.base import (
    BOOLEANS,
    FLOATS,
    INTEGERS,
    INTEGERS_OR_INDEX,
    NUMBERS,
    GenericOp,
    WithFastMath,
    WithOverflow,
    WithSignedness,
    booleans_like,
)
from ptodialect.ir.micro.vocabulary import lhs
from ptodialect.ir.op import Make
from ptodialect.ir.ops.division import DIVISION_HISTORY
from ptodialect.ir.properties import PropertyKind
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.versions import Added

_EXACT = DivPrecision.HIGH_PRECISION, DivPrecision.PRECISION_0ULP_FTZ_TRUE
_OVERFLOW = "[? overflow#overflow_flags?]{attrs}"
_FAST_MATH = "[? fastmath#fastmath?]{attrs}"


class _Literals(PropertyKind[Attribute]):
    label = "a number or a dense vector, with its type"
    python_type = Attribute

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, IntegerAttr | FloatAttr | DenseIntOrFPElementsAttr)


class ConstantOp(GenericOp):
    """A number, or a vector of numbers."""

    name = "pto.constant"
    stands_for = "arith.constant"
    value = prop(_Literals())
    result = gives(NUMBERS, infer=value.part("type"))
    syntax = "{attrs} #value"
    rules = require(result == value.part("type"))

    def expand(self, make: Make) -> Sequence[SSAValue]:
        return make(self.stands_for, (), self.result_types, value=self.value)


def _zero(make: Make, type: Any) -> SSAValue:
    is_vector = isinstance(type, VectorType)
    zero = DenseIntOrFPElementsAttr.from_list(type, [0]) if is_vector else IntegerAttr(0, type)
    return make("arith.constant", (), [type], value=zero)[0]


class OnIntegers(GenericOp):
    lhs = operand(INTEGERS_OR_INDEX)
    rhs = operand(INTEGERS_OR_INDEX, infer=lhs)
    rules = require(same(lhs, rhs))


class IntegerBinary(OnIntegers):
    result = gives(INTEGERS_OR_INDEX, infer=lhs)
    syntax = "%lhs, %rhs{attrs} : !lhs"
    rules = require(same(lhs, result))


class Wrapping(IntegerBinary, WithOverflow):
    syntax = f"%lhs, %rhs{_OVERFLOW} : !lhs"


class SignedBinary(IntegerBinary, WithSignedness):
    syntax = "%lhs, %rhs #signedness{attrs} : !lhs"


class FloatBinary(WithFastMath):
    lhs = operand(FLOATS)
    rhs = operand(FLOATS, infer=lhs)
    result = gives(FLOATS, infer=lhs)
    syntax = f"%lhs, %rhs{_FAST_MATH} : !lhs"
    rules = require(same(lhs, rhs, result))


class AddIOp(Wrapping):
    """The sum of two integers."""

    name = "pto.addi"
    stands_for = "arith.addi"


class SubIOp(Wrapping):
    """The difference of two integers."""

    name = "pto.subi"
    stands_for = "arith.subi"


class MulIOp(Wrapping):
    """The product of two integers."""

    name = "pto.muli"
    stands_for = "arith.muli"


class ShlOp(Wrapping):
    """Shift an integer left."""

    name = "pto.shl"
    stands_for = "arith.shli"
    rules = require(lhs.is_a(INTEGERS))


class ShrOp(SignedBinary):
    """Shift an integer right."""

    name = "pto.shr"
    stands_for = "arith.shr{}i"
    rules = require(lhs.is_a(INTEGERS))


class DivIOp(SignedBinary):
    """A quotient, rounded toward zero."""

    name = "pto.divi"
    stands_for = "arith.div{}i"


class FloorDivOp(SignedBinary):
    """A quotient, rounded down."""

    name = "pto.floordiv"
    stands_for = "arith.floordivsi"

    def expand(self, make: Make) -> Sequence[SSAValue]:
        return make(
            "arith.divui" if self.letter == "u" else self.stands_for, self.operands, self.result_types
        )


class CeilDivOp(SignedBinary):
    """A quotient, rounded up."""

    name = "pto.ceildiv"
    stands_for = "arith.ceildiv{}i"


class RemIOp(SignedBinary):
    """What `pto.divi` leaves over."""

    name = "pto.remi"
    stands_for = "arith.rem{}i"


class MaxIOp(SignedBinary):
    """The larger of two integers."""

    name = "pto.maxi"
    stands_for = "arith.max{}i"


class MinIOp(SignedBinary):
    """The smaller of two integers."""

    name = "pto.mini"
    stands_for = "arith.min{}i"


class AndOp(IntegerBinary):
    """The bits that two integers share."""

    name = "pto.and"
    stands_for = "arith.andi"


class OrOp(IntegerBinary):
    """The bits of either integer."""

    name = "pto.or"
    stands_for = "arith.ori"


class XorOp(IntegerBinary):
    """The bits in which two integers differ."""

    name = "pto.xor"
    stands_for = "arith.xori"


class AddFOp(FloatBinary):
    """The sum of two floats."""

    name = "pto.addf"
    stands_for = "arith.addf"


class SubFOp(FloatBinary):
    """The difference of two floats."""

    name = "pto.subf"
    stands_for = "arith.subf"


class MulFOp(FloatBinary):
    """The product of two floats."""

    name = "pto.mulf"
    stands_for = "arith.mulf"


class DivFOp(FloatBinary):
    """The quotient of two floats. A run rounds it correctly, whatever its `precision_type`."""

    name = "pto.divf"
    stands_for = "arith.divf"
    precision_type = optional(prop(DivPrecision, "precisionType"))
    history = (
        Added("0.70", "with precisionType", precision_type.present, earliest="0.66"),
        *DIVISION_HISTORY,
    )
    rules = require(
        precision_type.among(DivPrecision.DEFAULT, DivPrecision.INTRINSIC, *_EXACT),
        when(
            precision_type.among(*_EXACT),
            lhs.is_a(F32),
            WithFastMath.fastmath == FastMathAttr(),
        ),
    )


class RemFOp(FloatBinary):
    """The remainder of two floats, with the sign of `lhs`."""

    name = "pto.remf"
    stands_for = "arith.remf"


class MaxFOp(FloatBinary):
    """The larger of two floats. A NaN loses to a number."""

    name = "pto.maxf"
    stands_for = "arith.maxnumf"


class MinFOp(FloatBinary):
    """The smaller of two floats. A NaN loses to a number."""

    name = "pto.minf"
    stands_for = "arith.minnumf"


class MaximumOp(FloatBinary):
    """The larger of two floats, or NaN if either is."""

    name = "pto.maximum"
    stands_for = "arith.maximumf"


class MinimumOp(FloatBinary):
    """The smaller of two floats, or NaN if either is."""

    name = "pto.minimum"
    stands_for = "arith.minimumf"


class AddUIExtendedOp(OnIntegers):
    """The sum of two unsigned integers, and whether it wrapped."""

    name = "pto.addui_extended"
    stands_for = "arith.addui_extended"
    sum = gives(INTEGERS_OR_INDEX, infer=lhs)
    overflow = gives(BOOLEANS, infer=booleans_like(lhs))
    syntax = "%lhs, %rhs{attrs} : !lhs, !overflow"
    rules = require(same(lhs, sum), overflow == booleans_like(lhs))


class MulExtendedOp(OnIntegers, WithSignedness):
    """The two halves of the full product of two integers."""

    name = "pto.mul_extended"
    stands_for = "arith.mul{}i_extended"
    low = gives(INTEGERS_OR_INDEX, infer=lhs)
    high = gives(INTEGERS_OR_INDEX, infer=lhs)
    syntax = SignedBinary.syntax
    rules = require(same(lhs, low, high))


class NegIOp(WithOverflow):
    """An integer with its sign changed."""

    name = "pto.negi"
    stands_for = "arith.subi"
    value = operand(INTEGERS_OR_INDEX)
    result = gives(INTEGERS_OR_INDEX, infer=value)
    syntax = f"%value{_OVERFLOW} : !value"
    rules = require(same(value, result))

    def expand(self, make: Make) -> Sequence[SSAValue]:
        return make(self.stands_for, (_zero(make, self.value.type), self.value), self.result_types)


class NegFOp(WithFastMath):
    """A float with its sign changed."""

    name = "pto.negf"
    stands_for = "arith.negf"
    value = operand(FLOATS)
    result = gives(FLOATS, infer=value)
    syntax = f"%value{_FAST_MATH} : !value"
    rules = require(same(value, result))


class AbsIOp(WithSignedness):
    """The absolute value of an integer."""

    name = "pto.absi"
    stands_for = "math.absi"
    value = operand(INTEGERS_OR_INDEX)
    result = gives(INTEGERS_OR_INDEX, infer=value)
    syntax = "%value #signedness{attrs} : !value"
    rules = require(same(value, result))

    def expand(self, make: Make) -> Sequence[SSAValue]:
        if self.letter == "s":
            return super().expand(make)
        # An op of its own, so that a trace has the step.
        return make("arith.addi", (self.value, _zero(make, self.value.type)), self.result_types)
