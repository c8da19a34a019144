"""Ops that combine the lanes of one vector register. `mask` picks the lanes that take part."""

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from ptodialect.ir.fields import gives, operand
from ptodialect.ir.kinds import I32
from ptodialect.ir.micro.arithmetic import Unary
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.demand import WHOLE, Prefix
from ptodialect.ir.micro.kinds import MASK, MASK8, VREG
from ptodialect.ir.micro.vocabulary import bytes_doubted, input_, register_of
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.terms import Derived
from ptodialect.ir.rules.vocabulary import same, same_dtype

_SUMMABLE = "int8 int16 int32 f16 f32"


def _sum_type(element: Attribute) -> Attribute:
    if isinstance(element, IntegerType) and element.bitwidth in (8, 16):
        return IntegerType(2 * element.bitwidth, element.signedness)
    return element


_total = Derived("the type of a sum of input's lanes", _sum_type, input_.element)


class VCAddOp(RegisterOp):
    """Sum the lanes into the first one. A sum of 8-bit or 16-bit integers is twice as wide."""

    name = "pto.vcadd"
    input = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG, infer=register_of(_total))
    rules = require(input.of(_SUMMABLE), result.element == _total)
    history = bytes_doubted(input)


class AcrossLanes(Unary):
    lanewise = False


class VCMaxOp(AcrossLanes):
    """Put the largest lane first, and its position second."""

    name = "pto.vcmax"
    history = bytes_doubted(Unary.input)


class VCMinOp(AcrossLanes):
    """Put the smallest lane first, and its position second."""

    name = "pto.vcmin"
    history = bytes_doubted(Unary.input)


class VCPAddOp(AcrossLanes):
    """Add each pair of neighbouring lanes, into the lower half of the result."""

    name = "pto.vcpadd"
    rules = require(input_.of("f16 f32"))


class ByGroup(AcrossLanes):
    rules = require(input_.of(_SUMMABLE))


class VCGAddOp(ByGroup):
    """Sum each 32-byte group of lanes, into the first eight lanes."""

    name = "pto.vcgadd"


class VCGMaxOp(ByGroup):
    """The largest lane of each 32-byte group, in the first eight lanes."""

    name = "pto.vcgmax"


class VCGMinOp(ByGroup):
    """The smallest lane of each 32-byte group, in the first eight lanes."""

    name = "pto.vcgmin"


class Extreme(RegisterOp):
    input = operand(VREG)
    mask = operand(MASK)
    value = gives(VREG, infer=input)
    predicate = gives(MASK, infer=mask)
    rules = require(same_dtype(input, value), same(mask, predicate), input.of(_SUMMABLE))


class VCBMaxOp(Extreme):
    """The largest value, and a mask of the lanes that hold it."""

    name = "pto.vcbmax"


class VCBMinOp(Extreme):
    """The smallest value, and a mask of the lanes that hold it."""

    name = "pto.vcbmin"


class Histogram(RegisterOp):
    acc = operand(VREG)
    source = operand(VREG)
    mask = operand(MASK8)
    bin = operand(I32)
    result = gives(VREG, infer=acc)
    rules = require(acc.of("int16"), source.of("int8"), same_dtype(acc, result))

    def lanes_read(self) -> Prefix:
        return WHOLE


class DHistV2Op(Histogram):
    """Add to each of 128 counters the number of bytes equal to its value. `bin` picks the range of values."""

    name = "pto.dhistv2"


class CHistV2Op(Histogram):
    """Add to each of 128 counters the number of bytes up to its value. `bin` picks the range of values."""

    name = "pto.chistv2"
