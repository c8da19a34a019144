"""Ops that fill, compare, pick and reorder the lanes of vector registers."""

from xdsl.ir import SSAValue

from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import INDEX
from ptodialect.ir.micro.arithmetic import FullPrecisionUnary, Lanewise
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.demand import WHOLE, MaskSource, Prefix
from ptodialect.ir.micro.kinds import MASK, NUMBER, VREG
from ptodialect.ir.micro.types import lane_bytes
from ptodialect.ir.micro.vocabulary import fits_lanes, governs, lane_scalar, mask, register_of
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.vocabulary import combinations, full_precision, same, same_dtype


class VBrOp(RegisterOp):
    """A register with one scalar in every lane."""

    name = "pto.vbr"
    value = operand(NUMBER)
    result = gives(VREG, infer=register_of(value))
    rules = require(fits_lanes(value, result))


class VDupOp(RegisterOp):
    """Copy a scalar, or the lane at one end of a register, to the lanes that `mask` picks."""

    name = "pto.vdup"
    input = operand(VREG | NUMBER)
    mask = operand(MASK)
    position = optional(prop(STRING))
    result = gives(VREG, infer=register_of(input))
    rules = require(
        result.of("int8 int16 int32 f16 bf16 f32"),
        governs(mask, result),
        position.among("LOWEST", "HIGHEST"),
        when(
            input.is_a(VREG),
            same_dtype(input, result),
            otherwise=(position.absent, fits_lanes(input, result)),
        ),
    )

    def lanes_read(self) -> Prefix:
        return WHOLE if self.position == "HIGHEST" else Prefix(1, lane_bytes(self.result))


class VCiOp(RegisterOp):
    """Number the lanes from `index`: upwards, or downwards when `order` is `"DESC"`."""

    name = "pto.vci"
    index = operand(NUMBER)
    order = optional(prop(STRING))
    result = gives(VREG, infer=register_of(index))
    rules = require(result.of("int8 int16 int32 f16 f32"), fits_lanes(index, result))


class Comparison(RegisterOp, MaskSource):
    cmp_mode = prop(STRING)
    result = gives(MASK, infer=mask)
    syntax = "%*, #cmp_mode{attrs} : !* -> !results"
    rules = require(cmp_mode.among("eq", "ne", "lt", "le", "gt", "ge"))

    def picked(self) -> SSAValue:
        return self.operands[-1]


class VCmpOp(Comparison):
    """Flag the lanes, of those that `mask` picks, where `src0` compares true with `src1`."""

    name = "pto.vcmp"
    src0 = operand(VREG)
    src1 = operand(VREG)
    mask = operand(MASK)
    rules = require(same_dtype(src0, src1))


class VCmpSOp(Comparison):
    """Flag the lanes, of those that `mask` picks, that compare true with a scalar."""

    name = "pto.vcmps"
    src = operand(VREG)
    scalar = operand(NUMBER, infer=lane_scalar(src))
    mask = operand(MASK)
    rules = require(fits_lanes(scalar, src))


class VSelOp(Lanewise):
    """Take `src0`'s lanes where `mask` is set, and `src1`'s elsewhere."""

    name = "pto.vsel"
    src0 = operand(VREG)
    src1 = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG, infer=src0)
    rules = require(full_precision(src0), same_dtype(src0, src1, result))

    def lanes_read(self) -> Prefix:
        return WHOLE


class Lookup(RegisterOp):
    src0 = operand(VREG)
    src1 = operand(VREG)
    result = gives(VREG, infer=src0)
    rules = require(
        same_dtype(src0, result), ~src0.of("f8E8M0 bf16x2"), src1.of("int"), same(src0.bits, src1.bits)
    )


class VSelROp(Lookup):
    """Reorder lanes by index: lane `i` of the result is `src0[src1[i]]`."""

    name = "pto.vselr"


class VSelRV2Op(Lookup):
    """The second encoding of `pto.vselr`."""

    name = "pto.vselrv2"


class VSqzOp(FullPrecisionUnary):
    """Move the lanes that `mask` picks to the front, in order."""

    name = "pto.vsqz"
    lanewise = False


class VUSqzOp(RegisterOp):
    """Give each lane the number of flags that are set before it in `mask`."""

    name = "pto.vusqz"
    src = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG, infer=src)
    rules = require(same_dtype(src, result), src.of("i8 si8 i16 si16 i32 si32"))


class Weave(RegisterOp):
    lhs = operand(VREG)
    rhs = operand(VREG)
    low = gives(VREG, infer=lhs)
    high = gives(VREG, infer=lhs)
    rules = require(same_dtype(lhs, rhs, low, high))


class VIntlvOp(Weave):
    """Alternate the lanes of two registers, across two results."""

    name = "pto.vintlv"


class VDIntlvOp(Weave):
    """Part two registers into their even lanes and their odd lanes."""

    name = "pto.vdintlv"


class Half(RegisterOp):
    """An op that takes or fills one half of something."""

    part = prop(STRING)
    syntax = "%*, #part{attrs} : !* -> !results"
    rules = require(part.among("LOWER", "HIGHER"))


class HalfWeave(Half):
    lhs = operand(VREG)
    rhs = operand(VREG)
    result = gives(VREG, infer=lhs)
    rules = require(same_dtype(lhs, rhs, result))


class VIntlvV2Op(HalfWeave):
    """One of the two results of `pto.vintlv`."""

    name = "pto.vintlvv2"


class VDIntlvV2Op(HalfWeave):
    """One of the two results of `pto.vdintlv`."""

    name = "pto.vdintlvv2"


class VPackOp(Half):
    """Cut each lane to half its width, filling one half of the result and zeroing the rest."""

    name = "pto.vpack"
    src = operand(VREG)
    result = gives(VREG)
    rules = require(combinations((src, result), ("int32", "ui16"), ("int16", "ui8")))


class Unpack(RegisterOp):
    src = operand(VREG)
    part = operand(INDEX)
    result = gives(VREG)
    syntax = "%src, %part{attrs} : !src -> !result"
    rules = require(src.of("int"), result.of("int"), result.bits == src.bits * 2)


class VSUnpackOp(Unpack):
    """Widen one half of a register's lanes, extending their signs."""

    name = "pto.vsunpack"


class VZUnpackOp(Unpack):
    """Widen one half of a register's lanes with zeros."""

    name = "pto.vzunpack"
