"""Lane-wise arithmetic that a mask may limit to some lanes, with one op for integers and floats alike."""

from typing import Any

from ptodialect.ir.enums import DivPrecision
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import FLOAT, I16
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.kinds import NUMBER
from ptodialect.ir.micro.vmi.base import Predicated
from ptodialect.ir.micro.vmi.vocabulary import (
    ANY_FLOAT,
    FLOATS,
    IEEE_FLOATS,
    NUMBERS,
    PREDICATE,
    VECTOR,
    lanes,
    same_lanes,
    selects,
)
from ptodialect.ir.micro.vocabulary import bytes_doubted, lhs, mask, omitted, result, source
from ptodialect.ir.ops.division import DIVISION_HISTORY
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.vocabulary import same, same_dtype, src


class Lanewise(Predicated, RegisterOp):
    lanewise = True


class Masked(Lanewise):
    rules = require(selects(mask, result))


def _when_merging(position: int) -> Any:
    """A `merges_into` for an op that keeps the lanes of this operand if its `pmode` is `merge`."""
    return property(lambda op: position if op.pmode == "merge" else None)


class Unary(Masked):
    source = operand(VECTOR)
    mask = optional(operand(PREDICATE))
    result = gives(VECTOR, infer=source)
    rules = require(same(source, result))


class Binary(Masked):
    lhs = operand(VECTOR)
    rhs = operand(VECTOR)
    mask = optional(operand(PREDICATE))
    result = gives(VECTOR, infer=lhs)
    rules = require(same(lhs, rhs, result))


class VmiVAddOp(Binary):
    """Add lanes."""

    name = "pto.vmi.vadd"
    rules = require(lhs.of(NUMBERS))


class VmiVSubOp(Binary):
    """Subtract the lanes of `rhs` from those of `lhs`."""

    name = "pto.vmi.vsub"
    rules = require(lhs.of(NUMBERS))


class VmiVMulOp(Binary):
    """Multiply lanes."""

    name = "pto.vmi.vmul"
    rules = require(lhs.of(f"int16 int32 {FLOATS}"))


class VmiVDivOp(Binary):
    """Divide the lanes of `lhs` by those of `rhs`. Versions before 0.70 may ignore `precision_type`."""

    name = "pto.vmi.vdiv"
    precision_type = optional(prop(DivPrecision, "precisionType"))
    history = DIVISION_HISTORY
    rules = require(lhs.of(IEEE_FLOATS))


class VmiVMinOp(Binary):
    """The smaller of each pair of lanes."""

    name = "pto.vmi.vmin"
    rules = require(lhs.of(NUMBERS))


class VmiVMaxOp(Binary):
    """The larger of each pair of lanes."""

    name = "pto.vmi.vmax"
    rules = require(lhs.of(NUMBERS))


class VmiVShlOp(Binary):
    """Shift each lane of `lhs` left by the same lane of `rhs`."""

    name = "pto.vmi.vshl"
    rules = require(lhs.of("int"))


class VmiVShrOp(Binary):
    """Shift each lane of `lhs` right by the same lane of `rhs`. Signed lanes keep their sign."""

    name = "pto.vmi.vshr"
    rules = require(lhs.of("int"))


class VmiVNegOp(Unary):
    """Negate lanes."""

    name = "pto.vmi.vneg"
    rules = require(source.of(f"int {IEEE_FLOATS}"))


class VmiVAbsOp(Unary):
    """The magnitude of each lane."""

    name = "pto.vmi.vabs"
    merges_into = _when_merging(0)
    rules = require(source.of(f"signed {FLOATS}"))


class VmiVSqrtOp(Unary):
    """The square root of each lane."""

    name = "pto.vmi.vsqrt"
    rules = require(source.of(IEEE_FLOATS))


class VmiVExpOp(Unary):
    """e to the power of each lane."""

    name = "pto.vmi.vexp"
    rules = require(source.of(IEEE_FLOATS))


class VmiVLnOp(Unary):
    """The natural logarithm of each lane."""

    name = "pto.vmi.vln"
    rules = require(source.of(IEEE_FLOATS))


class VmiVReluOp(Unary):
    """Replace negative lanes with zero."""

    name = "pto.vmi.vrelu"
    rules = require(source.of(f"si32 {IEEE_FLOATS}"))


class Bitwise(Lanewise):
    rules = require(
        when(
            result.is_a(PREDICATE),
            omitted(mask, Predicated.pmode),
            otherwise=(result.of("int"), selects(mask, result)),
        )
    )


class BitwiseBinary(Bitwise):
    lhs = operand(VECTOR | PREDICATE)
    rhs = operand(VECTOR | PREDICATE)
    mask = optional(operand(PREDICATE))
    result = gives(VECTOR | PREDICATE, infer=lhs)
    rules = require(same(lhs, rhs, result))


class VmiVAndOp(BitwiseBinary):
    """The bitwise and of two integer vectors, or of two masks."""

    name = "pto.vmi.vand"


class VmiVOrOp(BitwiseBinary):
    """The bitwise or of two integer vectors, or of two masks."""

    name = "pto.vmi.vor"


class VmiVXorOp(BitwiseBinary):
    """The bitwise exclusive or of two integer vectors, or of two masks."""

    name = "pto.vmi.vxor"


class VmiVNotOp(Bitwise):
    """Invert every bit of an integer vector, or every flag of a mask."""

    name = "pto.vmi.vnot"
    source = operand(VECTOR | PREDICATE)
    mask = optional(operand(PREDICATE))
    result = gives(VECTOR | PREDICATE, infer=source)
    rules = require(same(source, result))


class WithScalar(Masked):
    merges_into = _when_merging(0)
    src = operand(VECTOR)
    scalar = operand(NUMBER, infer=src.element)
    mask = operand(PREDICATE)
    result = gives(VECTOR, infer=src)
    rules = require(same(src, result), same_dtype(src, scalar))


class VmiVAddSOp(WithScalar):
    """Add a scalar to each lane."""

    name = "pto.vmi.vadds"
    rules = require(src.of(NUMBERS))


class VmiVMulSOp(WithScalar):
    """Multiply each lane by a scalar."""

    name = "pto.vmi.vmuls"
    rules = require(src.of(f"int16 int32 {IEEE_FLOATS}"))


class VmiVMinSOp(WithScalar):
    """The smaller of each lane and a scalar."""

    name = "pto.vmi.vmins"
    rules = require(src.of(NUMBERS))


class VmiVMaxSOp(WithScalar):
    """The larger of each lane and a scalar."""

    name = "pto.vmi.vmaxs"
    rules = require(src.of(NUMBERS))


class ShiftByScalar(Masked):
    merges_into = _when_merging(0)
    src = operand(VECTOR)
    scalar = operand(I16)
    mask = operand(PREDICATE)
    result = gives(VECTOR, infer=src)
    rules = require(same(src, result), src.of("int"))


class VmiVShlSOp(ShiftByScalar):
    """Shift each lane left by a scalar."""

    name = "pto.vmi.vshls"


class VmiVShrSOp(ShiftByScalar):
    """Shift each lane right by a scalar. Signed lanes keep their sign."""

    name = "pto.vmi.vshrs"


class VmiVMulAOp(Masked):
    """`acc + lhs * rhs` in each lane."""

    name = "pto.vmi.vmula"
    merges_into = _when_merging(0)
    acc = operand(VECTOR)
    lhs = operand(VECTOR)
    rhs = operand(VECTOR)
    mask = optional(operand(PREDICATE))
    result = gives(VECTOR, infer=acc)
    rules = require(same(acc, lhs, rhs, result), ~acc.of("bf16x2"))
    history = bytes_doubted(acc)


class VmiVAxpyOp(Masked):
    """`alpha * x + acc` in each lane, for a scalar `alpha`."""

    name = "pto.vmi.vaxpy"
    merges_into = _when_merging(1)
    x = operand(VECTOR)
    acc = operand(VECTOR)
    alpha = operand(FLOAT, infer=x.element)
    mask = operand(PREDICATE)
    result = gives(VECTOR, infer=x)
    syntax = ""
    rules = require(same(x, acc, result), same_dtype(x, alpha))


class VmiVLReluOp(Masked):
    """Multiply the negative lanes by a scalar slope."""

    name = "pto.vmi.vlrelu"
    x = operand(VECTOR)
    slope = operand(FLOAT, infer=x.element)
    mask = operand(PREDICATE)
    result = gives(VECTOR, infer=x)
    syntax = ""
    rules = require(same(x, result), same_dtype(x, slope))


class VmiVPReluOp(Masked):
    """Multiply each negative lane of `x` by the same lane of `alpha`."""

    name = "pto.vmi.vprelu"
    x = operand(VECTOR)
    alpha = operand(VECTOR)
    mask = operand(PREDICATE)
    result = gives(VECTOR, infer=x)
    rules = require(same(x, alpha, result), x.of(ANY_FLOAT), ~x.of("bf16x2"))


class VmiVExpDifOp(Lanewise):
    """`exp(x - max)` in each lane, as `f32`: the heart of a softmax."""

    name = "pto.vmi.vexpdif"
    x = operand(VECTOR)
    max = operand(VECTOR)
    mask = operand(PREDICATE)
    result = gives(VECTOR)
    rules = require(
        x.of(IEEE_FLOATS),
        same_dtype(x, max),
        result.of("f32 tf32"),
        same_lanes(x, max, result),
        selects(mask, x),
    )


class VmiVMulLOp(RegisterOp):
    """Multiply 32-bit lanes, giving the low and the high half of each 64-bit product."""

    name = "pto.vmi.vmull"
    a = operand(VECTOR)
    b = operand(VECTOR)
    mask = operand(PREDICATE)
    pmode = optional(prop(STRING))
    low = gives(VECTOR, infer=a)
    high = gives(VECTOR, infer=a)
    rules = require(
        a.of("i32 ui32"),
        same(a, b, low, high),
        lanes(a).among(64, 128, 256),
        selects(mask, a),
        pmode == "zero",
    )
