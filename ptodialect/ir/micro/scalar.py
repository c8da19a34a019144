"""Arithmetic on the scalars, and the pairs of scalars, that one thread holds."""

from __future__ import annotations

from ptodialect.edits import DICTIONARY, TYPE, VALUE, Rewrite
from ptodialect.ir.fields import gives, operand, prop
from ptodialect.ir.kinds import F32, I32, I64, scalars
from ptodialect.ir.micro.base import MicroOp
from ptodialect.ir.micro.enums import Signedness
from ptodialect.ir.micro.generic.base import FLOATS, no_other_options, with_generic_ops
from ptodialect.ir.micro.kinds import packed
from ptodialect.ir.micro.spelling import Keywords, Silent
from ptodialect.ir.micro.vocabulary import lhs, result, rhs
from ptodialect.ir.op import Purity
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.syntax.pieces import Plan
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.versions import Allowed, Dropped, Respelled, Version, from_version, version_of, written

_FLOAT = scalars("f16 bf16 f32")
_FLOAT_OR_PAIR = _FLOAT | packed("f16 bf16")
_IEEE_OR_PAIR = scalars("f16 f32") | packed("f16")
_WORD = I32 | I64
_GENERIC_SINCE = "0.64"


class ScalarOp(MicroOp):
    purity = Purity.PURE
    at_any_level = True


class Unary(ScalarOp):
    rules = require(same(Ref("value"), result))


class _WithResultType(Silent):
    """Picks the form that the module's version reads."""

    def fits(self, plan: Plan) -> bool:
        return version_of(plan.op) < Version.of(_GENERIC_SINCE)


_ABSF = rf"pto\.absf {VALUE} (?:{DICTIONARY} )?: {TYPE}"


class AbsFOp(Unary):
    """The absolute value of a float."""

    name = "pto.absf"
    value = operand(FLOATS)
    result = gives(FLOATS, infer=value)
    syntax = one_of("%value{attrs} : !value -> !result$older", "%value{attrs} : !value")
    directives = {"older": _WithResultType()}
    rules = require(no_other_options | ~from_version(_GENERIC_SINCE))
    history = (
        with_generic_ops(
            Respelled, "with one type", written(rf"(?>{_ABSF})(?! ->)"), instead="write `: T -> T`"
        ),
        with_generic_ops(Allowed, "of this type", ~value.is_a(scalars("f16 f32") | packed("f16 bf16"))),
        with_generic_ops(
            Dropped,
            "with a result type",
            written(rf"{_ABSF} ->"),
            instead="write only one type",
            fix=Rewrite(rf"{_ABSF}(?P<result> -> {TYPE})", {"result": ""}),
        ),
    )


class Transcendental(Unary):
    value = operand(_IEEE_OR_PAIR)
    result = gives(_IEEE_OR_PAIR, infer=value)


class ExpOp(Transcendental):
    """Raise e to the power of a float."""

    name = "pto.exp"


class LogOp(Transcendental):
    """The natural logarithm of a float."""

    name = "pto.log"


class SqrtOp(Transcendental):
    """The square root of a float."""

    name = "pto.sqrt"


class Trigonometric(ScalarOp):
    value = operand(F32)
    result = gives(F32)


class SinOp(Trigonometric):
    """The sine of an angle in radians."""

    name = "pto.sin"


class CosOp(Trigonometric):
    """The cosine of an angle in radians."""

    name = "pto.cos"


class Whole(Unary):
    value = operand(_FLOAT)
    result = gives(_FLOAT, infer=value)


class CeilOp(Whole):
    """Round a float up to a whole number."""

    name = "pto.ceil"


class FloorOp(Whole):
    """Round a float down to a whole number."""

    name = "pto.floor"


class RintOp(Whole):
    """Round a float to the nearest whole number, ties to even."""

    name = "pto.rint"


class RoundOp(Whole):
    """Round a float to the nearest whole number, ties away from zero."""

    name = "pto.round"


class Binary(ScalarOp):
    rules = require(same(lhs, rhs, result))


class Extreme(Binary):
    lhs = operand(_FLOAT_OR_PAIR)
    rhs = operand(_FLOAT_OR_PAIR)
    result = gives(_FLOAT_OR_PAIR, infer=lhs)


def _gave_way(successor: str) -> tuple[Dropped]:
    pattern = rf"(?P<name>[\w.]+) {VALUE} , {VALUE} (?:{DICTIONARY} )?: {TYPE}(?P<rest> , {TYPE} -> {TYPE})"
    fix = Rewrite(pattern, {"name": successor, "rest": ""})
    return (with_generic_ops(Dropped, instead=f"write {successor}, with one type", fix=fix),)


class FMaxOp(Extreme):
    """The larger of two floats."""

    name = "pto.fmax"
    history = _gave_way("pto.maxf")


class FMinOp(Extreme):
    """The smaller of two floats."""

    name = "pto.fmin"
    history = _gave_way("pto.minf")


class PowOp(Binary):
    """Raise `lhs` to the power of `rhs`."""

    name = "pto.pow"
    lhs = operand(FLOATS)
    rhs = operand(FLOATS)
    result = gives(FLOATS, infer=lhs)
    history = (with_generic_ops(Allowed, "of this type", ~lhs.is_a(_IEEE_OR_PAIR)),)


class FmaOp(ScalarOp):
    """`lhs * rhs + acc`, rounded once."""

    name = "pto.fma"
    lhs = operand(FLOATS)
    rhs = operand(FLOATS)
    acc = operand(FLOATS)
    result = gives(FLOATS, infer=lhs)
    history = (Allowed("0.70", "of this type", ~lhs.is_a(_FLOAT_OR_PAIR), earliest="0.63"),)
    rules = require(same(lhs, rhs, acc, result))


class WideProduct(ScalarOp):
    signedness = prop(Keywords(Signedness))
    syntax = "%* #signedness{attrs} : !* -> !result"


class MulHiOp(WideProduct, Binary):
    """The upper half of the full product of two integers."""

    name = "pto.mulhi"
    lhs = operand(_WORD)
    rhs = operand(_WORD)
    result = gives(_WORD, infer=lhs)


class MulI32ToI64Op(WideProduct):
    """The full product of two 32-bit integers."""

    name = "pto.mul_i32toi64"
    lhs = operand(I32)
    rhs = operand(I32)
    result = gives(I64)


class PrmtOp(ScalarOp):
    """Four of the eight bytes of `lhs` and `rhs`, as `selector` picks them."""

    name = "pto.prmt"
    lhs = operand(I32)
    rhs = operand(I32)
    selector = operand(I32)
    result = gives(I32)
