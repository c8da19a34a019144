"""Arithmetic on vector registers, lane by lane. `mask` picks the lanes that take part."""

from xdsl.dialects.builtin import f32

from ptodialect.ir.enums import DivPrecision
from ptodialect.ir.fields import formerly_required, gives, operand, optional, prop
from ptodialect.ir.kinds import I16, scalars
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.kinds import MASK, NUMBER, VREG
from ptodialect.ir.micro.vocabulary import (
    fits_lanes,
    governs,
    input_,
    lane_scalar,
    lhs,
    mask,
    register_of,
    result,
    rhs,
)
from ptodialect.ir.ops.division import DIVISION_HISTORY
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref, as_term
from ptodialect.ir.rules.vocabulary import full_precision, same, same_dtype
from ptodialect.ir.versions import UNDATED, Added, Obsolete, from_version


class Lanewise(RegisterOp):
    lanewise = True


class Unary(Lanewise):
    input = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG, infer=input)
    rules = require(same_dtype(input, result))


class FullPrecisionUnary(Unary):
    rules = require(full_precision(input_))


class VAbsOp(Unary):
    """The absolute value of each lane."""

    name = "pto.vabs"


class VNegOp(FullPrecisionUnary):
    """Negate each lane."""

    name = "pto.vneg"


class VExpOp(FullPrecisionUnary):
    """Raise e to the power of each lane."""

    name = "pto.vexp"


class VLnOp(FullPrecisionUnary):
    """The natural logarithm of each lane."""

    name = "pto.vln"


class VSqrtOp(FullPrecisionUnary):
    """The square root of each lane."""

    name = "pto.vsqrt"


class VNotOp(FullPrecisionUnary):
    """Flip every bit."""

    name = "pto.vnot"


class VReluOp(Unary):
    """Replace negative lanes with zero."""

    name = "pto.vrelu"
    rules = require(input_.of("i32 si32 f16 f32"))


class TwoRegisters(Lanewise):
    lhs = operand(VREG)
    rhs = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG, infer=lhs)


class Binary(TwoRegisters):
    rules = require(same_dtype(lhs, rhs, result))


class FullPrecisionBinary(Binary):
    rules = require(full_precision(lhs))


class VAddOp(FullPrecisionBinary):
    """Add two registers: `lhs + rhs`."""

    name = "pto.vadd"


class VSubOp(FullPrecisionBinary):
    """Subtract two registers: `lhs - rhs`."""

    name = "pto.vsub"


class VMulOp(FullPrecisionBinary):
    """Multiply two registers: `lhs * rhs`."""

    name = "pto.vmul"


_in_f32 = require(lhs.of("f32"), governs(mask, lhs))


class VDivOp(FullPrecisionBinary):
    """Divide two registers: `lhs / rhs`. Versions before 0.70 may ignore `precision_type`."""

    name = "pto.vdiv"
    precision_type = optional(prop(DivPrecision, "precisionType"))
    history = DIVISION_HISTORY
    rules = require(
        when(
            precision_type.among(DivPrecision.PRECISION_0ULP_FTZ_TRUE, DivPrecision.PRECISION_0ULP_FTZ_FALSE),
            _in_f32,
        ),
        when((precision_type == DivPrecision.DIFF_COMPENSATION) & lhs.of("f32"), governs(mask, lhs)),
        when((precision_type == DivPrecision.HIGH_PRECISION) & from_version("0.70"), _in_f32),
    )


class VMaxOp(Binary):
    """The larger of each pair of lanes."""

    name = "pto.vmax"


class VMinOp(Binary):
    """The smaller of each pair of lanes."""

    name = "pto.vmin"


class VPReluOp(Binary):
    """Scale the negative lanes of `lhs` by those of `rhs`, and keep the others."""

    name = "pto.vprelu"
    rules = require(lhs.of("f16 f32"))


class Bitwise(Binary):
    rules = require(~lhs.of("bf16x2"))


class VAndOp(Bitwise):
    """The bits that are set in both registers."""

    name = "pto.vand"


class VOrOp(Bitwise):
    """The bits that are set in either register."""

    name = "pto.vor"


class VXorOp(Bitwise):
    """The bits in which two registers differ."""

    name = "pto.vxor"


class Shift(TwoRegisters):
    rules = require(lhs.of("int"), same_dtype(lhs, result), rhs.of("signed"), same(lhs.bits, rhs.bits))
    history = (
        Obsolete(
            "0.60",
            "with a count that is not signed",
            rhs.of("int") & ~rhs.of("signed"),
            instead="give rhs signed lanes with pto.vbitcast",
        ),
    )


class VShlOp(Shift):
    """Shift each lane left by its own count: `lhs << rhs`."""

    name = "pto.vshl"


class VShrOp(Shift):
    """Shift each lane right by its own count: `lhs >> rhs`."""

    name = "pto.vshr"


class Carrying(Binary):
    result = gives(VREG, infer=lhs)
    carry = gives(MASK, infer=mask)
    rules = require(lhs.of("int32"))


class VAddCOp(Carrying):
    """Add two registers, and flag the lanes that carry."""

    name = "pto.vaddc"


class VSubCOp(Carrying):
    """Subtract two registers, and flag the lanes that do not borrow."""

    name = "pto.vsubc"


class CarryingOn(Carrying):
    lhs = operand(VREG)
    rhs = operand(VREG)
    carry_in = operand(MASK)
    mask = operand(MASK)


class VAddCSOp(CarryingOn):
    """The next word of a wide addition: `lhs + rhs + carry_in`, with its own carry."""

    name = "pto.vaddcs"


class VSubCSOp(CarryingOn):
    """The next word of a wide subtraction, from the carry of the word before."""

    name = "pto.vsubcs"


class VMulLOp(Lanewise):
    """Multiply 32-bit lanes to 64 bits, and give the two halves of each product."""

    name = "pto.vmull"
    lhs = operand(VREG)
    rhs = operand(VREG)
    mask = operand(MASK)
    low = gives(VREG, infer=lhs)
    high = gives(VREG, infer=lhs)
    rules = require(same_dtype(lhs, rhs, low, high), lhs.of("int32"))


class WithScalar(Lanewise):
    input = operand(VREG)
    scalar = operand(NUMBER, infer=lane_scalar(input))
    mask = operand(MASK)
    result = gives(VREG, infer=input)
    rules = require(same_dtype(input, result), fits_lanes(scalar, input), full_precision(input))


class VAddSOp(WithScalar):
    """Add a scalar to each lane."""

    name = "pto.vadds"


class VMulSOp(WithScalar):
    """Multiply each lane by a scalar."""

    name = "pto.vmuls"


class VMaxSOp(WithScalar):
    """The larger of each lane and a scalar."""

    name = "pto.vmaxs"


class VMinSOp(WithScalar):
    """The smaller of each lane and a scalar."""

    name = "pto.vmins"


class VLReluOp(WithScalar):
    """Scale the negative lanes by a scalar, and keep the others."""

    name = "pto.vlrelu"


class ScalarShift(Lanewise):
    input = operand(VREG)
    scalar = operand(I16)
    mask = operand(MASK)
    result = gives(VREG, infer=input)
    rules = require(same_dtype(input, result), input.of("int"))


class VShlSOp(ScalarShift):
    """Shift every lane left by one count."""

    name = "pto.vshls"


class VShrSOp(ScalarShift):
    """Shift every lane right by one count."""

    name = "pto.vshrs"


class Fused(Lanewise):
    acc = operand(VREG)
    lhs = operand(VREG)
    rhs = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG, infer=acc)
    rules = require(same_dtype(acc, lhs, rhs, result))
    merges_into = 0


class VMulAOp(Fused):
    """Add a product to an accumulator: `acc + lhs * rhs`."""

    name = "pto.vmula"


class VMAddOp(Fused):
    """Multiply an accumulator, then add: `acc * lhs + rhs`."""

    name = "pto.vmadd"
    rules = require(Ref("acc").of("f16 bf16 f32"))


class VAxpyOp(Lanewise):
    """Scale one register and add another: `alpha * src0 + src1`."""

    name = "pto.vaxpy"
    src0 = operand(VREG)
    src1 = operand(VREG)
    alpha = operand(scalars("f16 f32"), infer=src0.element)
    mask = operand(MASK)
    result = gives(VREG, infer=src0)
    rules = require(same_dtype(src0, src1, alpha, result), governs(mask, src0))
    merges_into = 1


class VExpDifOp(Lanewise):
    """The step of a softmax, `exp(input - max)`, in `f32`. Of `f16` lanes, `part` picks every other one."""

    name = "pto.vexpdif"
    input = operand(VREG)
    max = operand(VREG)
    mask = operand(MASK)
    part = formerly_required(optional(prop(STRING)))
    result = gives(VREG, infer=register_of(as_term(f32)))
    syntax = "%input, %max, %mask[?, #part?]{attrs} : !* -> !results"
    history = (Added("0.70", "without part", part.absent, earliest=UNDATED, instead='write "EVEN"'),)
    rules = require(
        same_dtype(input, max),
        input.of("f16 f32"),
        governs(mask, input),
        result.of("f32"),
        when(input.of("f16"), part.present),
        part.among("EVEN", "ODD"),
    )
