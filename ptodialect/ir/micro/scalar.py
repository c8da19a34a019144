"""Arithmetic on the scalars, and the pairs of scalars, that one thread holds."""

from __future__ import annotations

from ptodialect.edits import DICTIONARY, TYPE, VALUE, Rewrite
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import F32, I32, I64, Kind, scalars
from ptodialect.ir.micro.base import MicroOp
from ptodialect.ir.micro.enums import Rounding, Saturation, Signedness
from ptodialect.ir.micro.generic.base import FLOATS
from ptodialect.ir.micro.kinds import packed
from ptodialect.ir.micro.spelling import Keywords, Silent
from ptodialect.ir.micro.vocabulary import lhs, result, rhs
from ptodialect.ir.op import Purity
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref, Rule
from ptodialect.ir.rules.vocabulary import dst, same, src
from ptodialect.ir.syntax.pieces import Plan
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.versions import UNDATED, Added, Allowed, Doubted, Dropped, Version, version_of, written

_FLOAT = scalars("f16 bf16 f32")
_FLOAT_OR_PAIR = _FLOAT | packed("f16 bf16")
_IEEE_OR_PAIR = scalars("f16 f32") | packed("f16")
_WORD = I32 | I64


class ScalarOp(MicroOp):
    purity = Purity.PURE


class Unary(ScalarOp):
    rules = require(same(Ref("value"), result))


class _WithResultType(Silent):
    """Picks the form that the module's version reads."""

    def fits(self, plan: Plan) -> bool:
        return version_of(plan.op) < Version.of("0.68")


_ABSF = rf"pto\.absf {VALUE} (?:{DICTIONARY} )?: {TYPE}"


class AbsFOp(Unary):
    """The absolute value of a float."""

    name = "pto.absf"
    value = operand(FLOATS)
    result = gives(FLOATS, infer=value)
    syntax = one_of("%value{attrs} : !value -> !result$older", "%value{attrs} : !value")
    directives = {"older": _WithResultType()}
    history = (
        Added(
            "0.68",
            "with one type",
            written(rf"(?>{_ABSF})(?! ->)"),
            earliest=UNDATED,
            instead="write `: T -> T`",
        ),
        Allowed(
            "0.68", "of this type", ~value.is_a(scalars("f16 f32") | packed("f16 bf16")), earliest=UNDATED
        ),
        Dropped(
            "0.68",
            "with a result type",
            written(rf"{_ABSF} ->"),
            earliest=UNDATED,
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
    history = (Doubted("0.70", instead="write pto.maxf or pto.minf"),)


class FMaxOp(Extreme):
    """The larger of two floats."""

    name = "pto.fmax"


class FMinOp(Extreme):
    """The smaller of two floats."""

    name = "pto.fmin"


class PowOp(Binary):
    """Raise `lhs` to the power of `rhs`."""

    name = "pto.pow"
    lhs = operand(_IEEE_OR_PAIR)
    rhs = operand(_IEEE_OR_PAIR)
    result = gives(_IEEE_OR_PAIR, infer=lhs)


class FmaOp(ScalarOp):
    """`lhs * rhs + acc`, rounded once."""

    name = "pto.fma"
    lhs = operand(_FLOAT_OR_PAIR)
    rhs = operand(_FLOAT_OR_PAIR)
    acc = operand(_FLOAT_OR_PAIR)
    result = gives(_FLOAT_OR_PAIR, infer=lhs)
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


_FP8_PAIR = packed("f8E4M3FN f8E5M2")
_HIF8_PAIR = scalars("hif8x2")
_FP4_PAIR = scalars("fp4")
_CONVERTIBLE = _WORD | _FLOAT | packed("f16 bf16 f32") | _FP8_PAIR | _HIF8_PAIR | _FP4_PAIR
_USUAL = "rafcz"


class Rounded(ScalarOp):
    rounding = prop(Keywords(Rounding))


def _converts(source: Kind, *rows: tuple[Kind, str]) -> Rule:
    """What a source converts to, each with the letters of its rounding modes."""
    targets = rows[0][0]
    for target, _ in rows[1:]:
        targets |= target
    roundings = (when(dst.is_a(kind), Rounded.rounding.among(*map(Rounding, modes))) for kind, modes in rows)
    return when(src.is_a(source), dst.is_a(targets), *roundings)


class ConvertOp(Rounded):
    """Convert a scalar, or a pair, to another type. `signedness` is that of the integer side.

    `rounding` is to nearest even (`r`), to nearest away (`a`), down (`f`), up (`c`), towards zero (`z`), to
    odd (`o`) or in the hybrid way of `hif8` (`h`).
    """

    name = "pto.convert"
    src = operand(_CONVERTIBLE)
    saturation = prop(Keywords(Saturation))
    signedness = optional(prop(Keywords(Signedness)))
    dst = gives(_CONVERTIBLE)
    syntax = "%src round(#rounding) #saturation[? #signedness?]{attrs} : !src -> !dst"
    history = (Doubted("0.70", instead="write pto.ftof, pto.ftoi or pto.itof"),)
    rules = require(
        _converts(I32, (_FLOAT, _USUAL)),
        _converts(I64, (F32, _USUAL)),
        _converts(F32, (scalars("i32 i64 bf16 f32"), _USUAL), (scalars("f16"), _USUAL + "o")),
        _converts(scalars("f16 bf16"), (I32 | _FLOAT, _USUAL)),
        _converts(
            packed("f32"),
            (packed("f16"), _USUAL + "o"),
            (packed("bf16"), _USUAL),
            (_FP8_PAIR, "r"),
            (_HIF8_PAIR, "ah"),
        ),
        _converts(packed("f16"), (packed("f32"), _USUAL), (_HIF8_PAIR, "ah")),
        _converts(packed("bf16"), (packed("f32") | _FP4_PAIR, _USUAL)),
        _converts(_FP8_PAIR | _HIF8_PAIR, (packed("f16 f32"), _USUAL)),
        _converts(_FP4_PAIR, (packed("bf16"), _USUAL)),
        when(src.is_a(_WORD) | dst.is_a(_WORD), signedness.present, otherwise=signedness.absent),
        when(dst.is_a(_WORD), saturation == Saturation.SAT),
    )
