"""The instruction with which a thread converts a scalar, or a pair."""

from __future__ import annotations

from collections.abc import Callable

from ptodialect.edits import VALUE, Rewrite
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import F32, I32, I64, Kind, scalars
from ptodialect.ir.micro.base import MicroOp
from ptodialect.ir.micro.enums import Rounding, Saturation, Signedness
from ptodialect.ir.micro.generic.base import with_generic_ops
from ptodialect.ir.micro.kinds import packed
from ptodialect.ir.micro.spelling import Keywords
from ptodialect.ir.micro.vocabulary import in_simt_code
from ptodialect.ir.op import Purity
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref, Rule
from ptodialect.ir.rules.vocabulary import dst, src
from ptodialect.ir.versions import Dropped

_WORD = I32 | I64
_FLOAT = scalars("f16 bf16 f32")
_FP8_PAIR = packed("f8E4M3FN f8E5M2")
_HIF8_PAIR = scalars("hif8x2")
_FP4_PAIR = scalars("fp4")
CONVERTIBLE = _WORD | _FLOAT | packed("f16 bf16 f32") | _FP8_PAIR | _HIF8_PAIR | _FP4_PAIR
_USUAL = "rafcz"


def has_instruction(rounds: Callable[[str], Rule]) -> Rule:
    """One converts `src` to `dst`. `rounds` says that the op's rounding is one of some letters."""

    def converts(source: Kind, *rows: tuple[Kind, str]) -> Rule:
        targets = rows[0][0]
        for target, _ in rows[1:]:
            targets |= target
        roundings = (when(dst.is_a(kind), rounds(letters)) for kind, letters in rows)
        return when(src.is_a(source), dst.is_a(targets), *roundings)

    return require(
        converts(I32, (_FLOAT, _USUAL)),
        converts(I64, (F32, _USUAL)),
        converts(F32, (scalars("i32 i64 bf16 f32"), _USUAL), (scalars("f16"), _USUAL + "o")),
        converts(scalars("f16 bf16"), (I32 | _FLOAT, _USUAL)),
        converts(
            packed("f32"),
            (packed("f16"), _USUAL + "o"),
            (packed("bf16"), _USUAL),
            (_FP8_PAIR, "r"),
            (_HIF8_PAIR, "ah"),
        ),
        converts(packed("f16"), (packed("f32"), _USUAL), (_HIF8_PAIR, "ah")),
        converts(packed("bf16"), (packed("f32") | _FP4_PAIR, _USUAL)),
        converts(_FP8_PAIR | _HIF8_PAIR, (packed("f16 f32"), _USUAL)),
        converts(_FP4_PAIR, (packed("bf16"), _USUAL)),
        when(dst.is_a(_WORD), Ref("saturation") == Saturation.SAT),
    )


def _gave_way(form: str, where: Rule, successor: str) -> Dropped:
    """The successor has the signedness first. Only in SIMT code is it the same instruction."""
    fix = Rewrite(
        rf"(?P<name>[\w.]+) {VALUE}(?P<first>) round \( \w \) \w++(?P<last> (?:un)?signed)? [:{{]",
        {"name": successor, "first": r"\g<last>", "last": ""},
    )
    return with_generic_ops(Dropped, form, where & _has_successor, instead=f"write {successor}", fix=fix)


_has_successor = (src != dst) & in_simt_code


class ConvertOp(MicroOp):
    """Convert a scalar, or a pair, to another type. `signedness` is that of the integer side.

    `rounding` is to nearest even (`r`), to nearest away (`a`), down (`f`), up (`c`), towards zero (`z`), to
    odd (`o`) or in the hybrid way of `hif8` (`h`).
    """

    name = "pto.convert"
    purity = Purity.PURE
    src = operand(CONVERTIBLE)
    rounding = prop(Keywords(Rounding))
    saturation = prop(Keywords(Saturation))
    signedness = optional(prop(Keywords(Signedness)))
    dst = gives(CONVERTIBLE)
    syntax = "%src round(#rounding) #saturation[? #signedness?]{attrs} : !src -> !dst"
    history = (
        _gave_way("from an integer", src.is_a(_WORD), "pto.itof"),
        _gave_way("to an integer", dst.is_a(_WORD), "pto.ftoi"),
        _gave_way("between floats", signedness.absent, "pto.ftof"),
        with_generic_ops(
            Dropped,
            "to the same type or outside SIMT code",
            ~_has_successor,
            instead="pto.ftof, pto.ftoi and pto.itof took its place, and have no such form",
        ),
    )
    rules = require(
        has_instruction(lambda letters: Ref("rounding").among(*map(Rounding, letters))),
        when(src.is_a(_WORD) | dst.is_a(_WORD), signedness.present, otherwise=signedness.absent),
    )
