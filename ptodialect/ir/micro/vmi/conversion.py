"""Ops that change the element type of a virtual vector."""

from __future__ import annotations

from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.vmi.base import MERGE_DOUBTED, Predicated
from ptodialect.ir.micro.vmi.vocabulary import ANY_FLOAT, VECTOR, same_lanes, same_layout
from ptodialect.ir.micro.vocabulary import omitted, result, source
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import described, require, when
from ptodialect.ir.rules.terms import Ref, Rule
from ptodialect.ir.rules.vocabulary import combinations, same

_PACKED = "hif8x2 fp4 bf16x2"
_UNSIGNED = "unsigned signless"

_rounding, _saturate = Ref("rounding"), Ref("saturate")
_saturates = _saturate.present & _saturate.among("SAT", "NOSAT")
_widens = described("the conversion", "a widening", source.bits < result.bits)
_narrows = described("the conversion", "a narrowing", source.bits > result.bits)


def _converts(source_words: str, result_words: str) -> Rule:
    return source.of(source_words) & result.of(result_words)


def _going(phrase: str, source_words: str, result_words: str) -> Rule:
    return described("the conversion", f"from {phrase}", _converts(source_words, result_words))


def _only_between(words: str, source_words: str, result_words: str) -> Rule:
    """Elements of these types take part in just one conversion."""
    packed = described("an element type", "packed", source.of(words) | result.of(words))
    return when(packed, _converts(source_words, result_words))


_narrower_float = require(
    _only_between(_PACKED, "bf16x2", "fp4"),
    _narrows | _converts("bf16", "f16"),
    when(
        result.of("fp4"),
        _rounding.among(*"RAFZC"),
        _saturate.absent,
        otherwise=(_rounding.among(*"RAHZ"), _saturates),
    ),
)
_float_to_signed = require(
    combinations((source, result), ("f32", "si16 si32"), ("f16", "signed"), ("bf16", "si32")),
    _rounding.among(*"RAFCZ"),
    when(_converts("f16", "si32"), _saturate.absent, otherwise=_saturates),
)
_float_to_unsigned = require(_converts("f16", "i8 ui8"), _rounding.among(*"RAFCZ"), _saturates)


class Converting(RegisterOp):
    lanewise = True
    source = operand(VECTOR)
    result = gives(VECTOR)
    rules = require(same_lanes(source, result))


class Rounding(Converting):
    rounding = optional(prop(STRING))
    saturate = optional(prop(STRING))


class VmiExtFOp(Converting):
    """Convert floats to a wider float type."""

    name = "pto.vmi.extf"
    rules = require(_converts(ANY_FLOAT, ANY_FLOAT), _widens, _only_between("bf16x2", "fp4", "bf16x2"))


class VmiTruncFOp(Rounding):
    """Convert floats to a narrower float type, or `bf16` to `f16`, with `pto.vmi.vcvt`'s options."""

    name = "pto.vmi.truncf"
    rules = require(_converts(ANY_FLOAT, ANY_FLOAT), _narrower_float)


class VmiFPToSIOp(Rounding):
    """Convert floats to signed integers, with `pto.vmi.vcvt`'s options."""

    name = "pto.vmi.fptosi"
    rules = _float_to_signed


class VmiFPToUIOp(Rounding):
    """Convert floats to unsigned integers, with `pto.vmi.vcvt`'s options."""

    name = "pto.vmi.fptoui"
    rules = _float_to_unsigned


class VmiSIToFPOp(Converting):
    """Convert signed integers to floats."""

    name = "pto.vmi.sitofp"
    rules = require(_converts("si32", "f32"))


class VmiExtSIOp(Converting):
    """Widen signed integers."""

    name = "pto.vmi.extsi"
    rules = require(_converts("signed", "signed"), _widens)


class VmiExtUIOp(Converting):
    """Widen integers, filling with zeros."""

    name = "pto.vmi.extui"
    rules = require(_converts(_UNSIGNED, _UNSIGNED), _widens)


class VmiTruncIOp(Converting):
    """Narrow integers. What does not fit is clamped (`SAT`) or loses its high bits (`NOSAT`)."""

    name = "pto.vmi.trunci"
    saturate = optional(prop(STRING))
    rules = require(_converts("int", "int"), _narrows, _saturates)


class VmiVCvtOp(Predicated, Rounding):
    """Convert lanes to another element type.

    `rounding` is to nearest even (`R`), to nearest away (`A`), down (`F`), up (`C`), towards zero (`Z`) or in
    the hybrid way of `hif8` (`H`). `saturate` says whether what does not fit is clamped.
    """

    name = "pto.vmi.vcvt"
    history = (MERGE_DOUBTED,)
    rules = require(
        when(
            _going("float to float", ANY_FLOAT, ANY_FLOAT),
            when(
                _widens,
                _only_between(_PACKED, "fp4", "bf16x2"),
                omitted(_rounding, _saturate),
                otherwise=_narrower_float,
            ),
        ),
        when(_going("float to signed", ANY_FLOAT, "signed"), _float_to_signed),
        when(_going("float to unsigned", ANY_FLOAT, _UNSIGNED), _float_to_unsigned),
        when(
            _going("integer to float", "int", ANY_FLOAT),
            source.of("signed"),
            ~result.of("bf16x2"),
            omitted(_rounding, _saturate),
        ),
        when(
            _going("integer to integer", "int", "int"),
            source.bits != result.bits,
            _rounding.absent,
            when(_narrows, _saturates, otherwise=_saturate.absent),
        ),
        when(_converts("si32", "si8"), _saturate == "NOSAT"),
    )


class Reinterpreting(RegisterOp):
    lanewise = True
    source = operand(VECTOR)
    result = gives(VECTOR)
    rules = require(same(source.nbytes, result.nbytes), same_layout(source, result))


class VmiBitcastOp(Reinterpreting):
    """The same bytes, as lanes of another type."""

    name = "pto.vmi.bitcast"


class VmiVInterpretCastOp(Reinterpreting):
    """The same bytes, as lanes of another type; another name for `pto.vmi.bitcast`."""

    name = "pto.vmi.vinterpret_cast"
