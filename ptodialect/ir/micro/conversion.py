"""Ops that round vector registers or change their element type."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import StringAttr, f16
from xdsl.ir import Attribute
from xdsl.parser import Parser

from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import F32
from ptodialect.ir.micro.arithmetic import Lanewise
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.kinds import MASK, MASK32, VREG
from ptodialect.ir.micro.spelling import Silent
from ptodialect.ir.micro.vocabulary import governs, input_, lane_bits, register_of, result
from ptodialect.ir.properties import STRING, Strings
from ptodialect.ir.rules.logic import described, require, when
from ptodialect.ir.rules.terms import Among, Rule, Term, as_term
from ptodialect.ir.rules.vocabulary import same_dtype, smaller
from ptodialect.ir.syntax.pieces import Draft, Plan

_HALVES = ("EVEN", "ODD")
_QUARTERS = ("P0", "P1", "P2", "P3")
_ANY_ROUNDING = "RAFCZOH"
_SHORT_NAMES = {
    **{f"ROUND_{mode}": mode for mode in _ANY_ROUNDING},
    **{f"PART_{part}": part for part in _HALVES + _QUARTERS},
    "RS_ENABLE": "SAT",
    "RS_DISABLE": "NOSAT",
}


def short_name(word: str | None) -> str | None:
    """An option by its short name, such as `R` for `ROUND_R`."""
    return word and _SHORT_NAMES.get(word, word)


def _names(option: Term, *words: str) -> Rule:
    """The option is one of these words, by its short name or its long one."""
    return Among(option, (*words, *(long for long, short in _SHORT_NAMES.items() if short in words)), words)


def _shortened(attribute: Attribute) -> Attribute:
    if isinstance(attribute, StringAttr) and attribute.data in _SHORT_NAMES:
        return StringAttr(_SHORT_NAMES[attribute.data])
    return attribute


class _ShortNames(Silent):
    """The custom form shortens long names as it is read, so only the generic form can keep one."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        if "round_mode" in draft.attributes:
            draft.set_property(parser, "rnd", draft.attributes.pop("round_mode"))
        draft.properties = {name: _shortened(option) for name, option in draft.properties.items()}

    def fits(self, plan: Plan) -> bool:
        options = plan.op.properties.values()
        return "round_mode" not in plan.op.attributes and all(_shortened(o) == o for o in options)


class _Words(Strings):
    """Strings whose quotes may be left out."""

    def parse(self, parser: Parser) -> Attribute:
        return StringAttr(parser.expect(parser.parse_optional_identifier_or_str_literal, "expected a mode"))


_I8, _I16, _I32, _I64 = (f"i{bits} si{bits}" for bits in (8, 16, 32, 64))
_SATURATES, _NEVER_SATURATES = True, False
# From each element type: the types it converts to, the rounding modes, and whether `sat` applies.
_CONVERSIONS = {
    "f32": (
        (f"f16 bf16 {_I16} {_I32} {_I64}", _ANY_ROUNDING, _SATURATES),
        ("fp8", "RAHZ", _SATURATES),
        ("hif8", "AH", _SATURATES),
    ),
    "f16": (
        ("f32", "", _NEVER_SATURATES),
        (_I32, _ANY_ROUNDING, _NEVER_SATURATES),
        (f"{_I16} int8", _ANY_ROUNDING, _SATURATES),
        ("fp8", "RAFZC", _SATURATES),
        ("hif8", "AH", _SATURATES),
    ),
    "bf16": (
        ("f32", "", _NEVER_SATURATES),
        (f"f16 {_I32}", _ANY_ROUNDING, _SATURATES),
        ("fp8", "RAFZC", _SATURATES),
        ("fp4", "RAFZC", _NEVER_SATURATES),
    ),
    "fp8 hif8": (("f32", "", _NEVER_SATURATES),),
    "fp4": (("bf16", "", _NEVER_SATURATES),),
    "ui8": (("f16 ui16 ui32", "", _NEVER_SATURATES),),
    _I8: ((f"f16 {_I16} {_I32}", "", _NEVER_SATURATES),),
    "ui16": (("ui8", "", _SATURATES), ("ui32", "", _NEVER_SATURATES)),
    _I16: (
        ("f16", _ANY_ROUNDING, _NEVER_SATURATES),
        ("f32 int32", "", _NEVER_SATURATES),
        ("ui8", "", _SATURATES),
    ),
    "ui32": (("ui8 int16", "", _SATURATES),),
    _I32: (
        ("f32", _ANY_ROUNDING, _NEVER_SATURATES),
        ("ui8 int16", "", _SATURATES),
        (_I64, "", _NEVER_SATURATES),
    ),
    _I64: (("f32", _ANY_ROUNDING, _NEVER_SATURATES), (_I32, "", _SATURATES)),
}


_fourfold = described(
    "one element type",
    "four times as wide as the other",
    (input_.bits == result.bits * 4) | (result.bits == input_.bits * 4) | input_.of("fp4") | result.of("fp4"),
)


def _conversion_rules(rnd: Term, sat: Term) -> Iterator[Rule]:
    yield input_.of(" ".join(_CONVERSIONS))
    for source, rows in _CONVERSIONS.items():
        options = (
            when(
                result.of(targets),
                rnd.present & _names(rnd, *modes) if modes else rnd.absent,
                sat.present if saturates else sat.absent,
            )
            for targets, modes, saturates in rows
        )
        yield when(input_.of(source), result.of(" ".join(row[0] for row in rows)), *options)


class VCvtOp(Lanewise):
    """Convert lanes to another element type.

    `rnd` rounds to nearest even (`R`), to nearest away (`A`), down (`F`), up (`C`), towards zero (`Z`), to
    odd (`O`) or in the hybrid way of `hif8` (`H`). `sat` says whether what does not fit is clamped. Where the
    widths differ, `part` says which of the narrow lanes are read or written.
    """

    name = "pto.vcvt"
    input = operand(VREG)
    mask = operand(MASK)
    rnd = optional(prop(STRING))
    sat = optional(prop(STRING))
    part = optional(prop(STRING))
    result = gives(VREG)
    syntax = "%input, %mask{attrs}$short_names : !* -> !result"
    directives = {"short_names": _ShortNames()}
    rules = require(
        *_conversion_rules(rnd, sat),
        lane_bits(mask) == smaller(input.bits, 32),
        _names(sat, "SAT", "NOSAT"),
        when(input.bits == result.bits, part.absent, otherwise=part.present),
        when(_fourfold, _names(part, *_QUARTERS), otherwise=_names(part, *_HALVES)),
    )


class VTrcOp(Lanewise):
    """Round floats to whole numbers of the same type, in one of `pto.vcvt`'s modes."""

    name = "pto.vtrc"
    input = operand(VREG)
    mask = operand(MASK)
    round_mode = prop(_Words())
    result = gives(VREG, infer=input)
    syntax = "%input, %mask, #round_mode{attrs}$short_names : !* -> !result"
    directives = VCvtOp.directives
    rules = require(
        same_dtype(input, result),
        input.of("f16 bf16 f32"),
        governs(mask, input),
        _names(round_mode, *"RAFCZ"),
    )


class VMulSCvtOp(Lanewise):
    """Multiply `f32` lanes by a scalar, into the even or the odd lanes of an `f16` register."""

    name = "pto.vmulscvt"
    input = operand(VREG)
    scalar = operand(F32)
    mask = operand(MASK32)
    rnd = prop(STRING)
    part = prop(STRING)
    result = gives(VREG, infer=register_of(as_term(f16)))
    syntax = "%*, #rnd, #part{attrs} : !* -> !result"
    rules = require(input.of("f32"), result.of("f16"), _names(rnd, "A"), _names(part, *_HALVES))


class Converting(RegisterOp):
    lhs = operand(VREG)
    rhs = operand(VREG)
    result = gives(VREG)
    rules = require(same_dtype(lhs, rhs), lhs.of("int float"), result.of("int float"))


class VAddReluConvOp(Converting):
    """Add two registers, replace negative sums with zero, and convert to the result's element type."""

    name = "pto.vaddreluconv"


class VMulConvOp(Converting):
    """Multiply two registers, and convert to the result's element type."""

    name = "pto.vmulconv"


class VBitcastOp(Lanewise):
    """The same 256 bytes, as lanes of another type."""

    name = "pto.vbitcast"
    input = operand(VREG)
    result = gives(VREG)
