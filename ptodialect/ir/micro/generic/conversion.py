"""Generic conversions of scalars and short vectors."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from ptodialect.ir.elements import bits_of
from ptodialect.ir.facets import dtype_of
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import INDEX, SIGNLESS, scalars
from ptodialect.ir.micro.enums import Rounding, Saturation
from ptodialect.ir.micro.generic.attributes import ROUNDINGS, BareFlags, FastMathAttr, RoundingNumbers
from ptodialect.ir.micro.generic.base import (
    FLOATS,
    INTEGERS,
    GenericOp,
    WithOverflow,
    WithSignedness,
    booleans_like,
    or_vectors,
    shaped_like,
)
from ptodialect.ir.micro.scalar_conversion import CONVERTIBLE, has_instruction
from ptodialect.ir.micro.spelling import Keywords
from ptodialect.ir.micro.vocabulary import in_simt_code
from ptodialect.ir.op import Make
from ptodialect.ir.rules.logic import described, require, unless, when
from ptodialect.ir.rules.surroundings import is_simt_code
from ptodialect.ir.rules.terms import Derived, Ref, Rule
from ptodialect.ir.rules.vocabulary import dst, src

_PACKED = or_vectors(scalars("low_precision hif8x2"))
_ANY_FLOATS = FLOATS | _PACKED
_INDICES = or_vectors(INDEX)
_TYPES = "{attrs} : !src -> !dst"
_ROUNDING, _SATURATION = "[? round(#roundingmode)?]", "[? #saturation?]"
_same_shape = described(dst, "of the shape of src", booleans_like(src) == booleans_like(dst))
_is_packed = src.is_a(_PACKED) | dst.is_a(_PACKED)


class ExtIOp(WithSignedness):
    """Widen an integer."""

    name = "pto.exti"
    stands_for = "arith.ext{}i"
    src = operand(INTEGERS)
    dst = gives(INTEGERS)
    syntax = f"%src #signedness{_TYPES}"
    rules = require(_same_shape, dst.bits > src.bits)


class TruncIOp(WithOverflow):
    """Keep the low bits of an integer."""

    name = "pto.trunci"
    stands_for = "arith.trunci"
    src = operand(INTEGERS)
    dst = gives(INTEGERS)
    syntax = f"%src[? overflow#overflow_flags?]{_TYPES}"
    rules = require(_same_shape, dst.bits < src.bits)


class IndexCastOp(WithSignedness):
    """Turn an index into an integer, or an integer into an index."""

    name = "pto.index_cast"
    stands_for = "arith.index_cast"
    src = operand(or_vectors(SIGNLESS | INDEX))
    dst = gives(src.kind)
    syntax = ExtIOp.syntax
    rules = require(_same_shape, when(src.is_a(_INDICES), dst.is_a(INTEGERS), otherwise=dst.is_a(_INDICES)))

    def expand(self, make: Make) -> Sequence[SSAValue]:
        return make(self.stands_for + "ui" * (self.letter == "u"), self.operands, self.result_types)


def _rounds(letters: str) -> Rule:
    """The instruction rounds to the nearest even unless the op says otherwise."""
    mode = Ref("roundingmode")
    is_among = Derived("its rounding", ROUNDINGS.__getitem__, mode).among(*map(Rounding, letters))
    return is_among if Rounding("r") in letters else require(mode.present, is_among)


class FloatConversion(GenericOp):
    """SIMT code has an instruction for what `arith` cannot say."""

    roundingmode = optional(prop(RoundingNumbers()))
    saturation = prop(Keywords(Saturation), default=Saturation.NOSAT)
    rules = require(
        when(_is_packed, in_simt_code, otherwise=_same_shape),
        when(saturation == Saturation.SAT, in_simt_code),
        when(
            (_is_packed | roundingmode.present | (saturation == Saturation.SAT)) & in_simt_code,
            src.is_a(CONVERTIBLE),
            has_instruction(_rounds),
        ),
    )

    def expand(self, make: Make) -> Sequence[SSAValue]:
        is_packed = any(map(_PACKED.accepts, (*self.operand_types, *self.result_types)))
        is_plain = not is_packed and self.roundingmode is None and self.saturation is Saturation.NOSAT
        if is_plain or not is_simt_code(self):
            return self.expand_plain(make)
        options = {
            key: self.properties[key] for key in ("saturation", "signedness") if key in self.properties
        }
        rounding = ROUNDINGS[self.roundingmode or 0].attr
        return make("pto.convert", self.operands, self.result_types, rounding=rounding, **options)

    def expand_plain(self, make: Make) -> Sequence[SSAValue]:
        return super().expand(make)


class FToFOp(FloatConversion):
    """Convert a float to another format, by default to the nearest even."""

    name = "pto.ftof"
    stands_for = "arith.truncf"
    src = operand(_ANY_FLOATS)
    fastmath = optional(prop(BareFlags(FastMathAttr)))
    dst = gives(_ANY_FLOATS)
    syntax = f"%src{_ROUNDING}[? fastmath#fastmath?]{_SATURATION}{_TYPES}"
    rules = require(
        dst.dtype != src.dtype,
        when(
            FloatConversion.roundingmode.present,
            unless(
                in_simt_code,
                FloatConversion.roundingmode < ROUNDINGS.index(Rounding.ODD),
                dst.bits < src.bits,
            ),
        ),
    )

    def expand_plain(self, make: Make) -> Sequence[SSAValue]:
        before, after = (bits_of(dtype_of(value.type)) or 0 for value in (self.src, self.dst))
        if before < after:
            return make("arith.extf", self.operands, self.result_types)
        wide = (
            make("arith.extf", self.operands, [shaped_like(self.src.type, f32)]) if before == after else None
        )
        mode = {key: self.properties[key] for key in ("roundingmode",) if key in self.properties}
        return make(self.stands_for, wide or self.operands, self.result_types, **mode)


class IntegerConversion(FloatConversion, WithSignedness):
    syntax = f"%src #signedness{_ROUNDING}{_SATURATION}{_TYPES}"
    rules = require(when(FloatConversion.roundingmode.present, in_simt_code))


class FToIOp(IntegerConversion):
    """Convert a float to an integer, by default toward zero."""

    name = "pto.ftoi"
    stands_for = "arith.fpto{}i"
    src = operand(_ANY_FLOATS)
    dst = gives(INTEGERS)


class IToFOp(IntegerConversion):
    """Convert an integer to a float, by default to the nearest even."""

    name = "pto.itof"
    stands_for = "arith.{}itofp"
    src = operand(INTEGERS)
    dst = gives(_ANY_FLOATS)
