"""Elementwise ops on a tile and a scalar."""

from ptodialect.ir.enums import DivPrecision, PowPrecision, Space
from ptodialect.ir.fields import operand, optional, prop, reads, scratch, updates, writes
from ptodialect.ir.kinds import DATA, F32, FLOAT, INTEGER, SCALAR, SIGNLESS, TILE
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.binary import alike, power_rules, remainder_rules, xor_scratch
from ptodialect.ir.ops.vector_words import (
    ALL_NUMBERS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMBERS_AND_BF16,
    NUMBERS_AND_INT8,
    distinct,
)
from ptodialect.ir.rules.logic import is_a3, on_a3, require, when
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import (
    combinations,
    dst,
    elements,
    identical,
    in_vec,
    row_major,
    same,
    same_dtype,
    same_shape,
    same_valid,
    scalar,
    src,
    src0,
    src1,
)

_ARITHMETIC = elements(dst, a3=NUMBERS, a5=ALL_NUMBERS)


def _matches_dst(tile: Term) -> Rule:
    return in_vec(tile, dst) & same_dtype(tile, dst) & same_valid(tile, dst)


class WithScalar(VectorOp):
    src = reads()
    scalar = operand(SCALAR)
    dst = writes()


class ScalarArithmetic(WithScalar):
    rules = require(_matches_dst(src), _ARITHMETIC)


class TAddSOp(ScalarArithmetic):
    """Add a scalar to each element: `dst = src + scalar`."""

    name = "pto.tadds"


class TSubSOp(ScalarArithmetic):
    """Subtract a scalar from each element: `dst = src - scalar`."""

    name = "pto.tsubs"


class TMaxSOp(ScalarArithmetic):
    """Clamp each element from below: `dst = max(src, scalar)`."""

    name = "pto.tmaxs"


class TMinSOp(ScalarArithmetic):
    """Clamp each element from above: `dst = min(src, scalar)`."""

    name = "pto.tmins"


class TMulSOp(VectorOp):
    """Multiply each element by a scalar: `dst = src0 * scalar`."""

    name = "pto.tmuls"
    src0 = reads()
    scalar = operand(SCALAR)
    dst = writes()
    rules = require(_matches_dst(src0), _ARITHMETIC)


class TDivSOp(VectorOp):
    """Divide a tile by a scalar, or a scalar by a tile: `dst = src / scalar`, whichever is the tile."""

    name = "pto.tdivs"
    src = reads(TILE | INTEGER | FLOAT, only=src.is_a(TILE))
    scalar = reads(TILE | INTEGER | FLOAT, only=scalar.is_a(TILE))
    dst = writes()
    precision_type = prop(DivPrecision, "precisionType", default=DivPrecision.DEFAULT, shown=True)
    rules = require(
        when(
            src.is_a(TILE),
            scalar.is_a(INTEGER | FLOAT),
            _matches_dst(src),
            otherwise=(scalar.is_a(TILE), _matches_dst(scalar)),
        ),
        elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8),
    )


class TFModSOp(WithScalar):
    """The remainder of `src / scalar` that has the sign of `src`, like C's `fmod`."""

    name = "pto.tfmods"
    rules = require(alike(src, dst), same_dtype(src, scalar), dst.of(NUMBERS))
    apart = (Apart(dst, (src,)),)


class TRemSOp(VectorOp):
    """The remainder of `src / scalar` that has the sign of `scalar`, like Python's `%`."""

    name = "pto.trems"
    src = reads()
    scalar = operand(SCALAR)
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    rules = require(alike(src, dst), same_dtype(src, scalar), remainder_rules(scratch_rows=1))


class TPowSOp(WithScalar):
    """Raise each element to one power: `dst = src ** scalar`."""

    name = "pto.tpows"
    tmp = optional(scratch(only=is_a3))
    precision_type = prop(PowPrecision, "precisionType", default=PowPrecision.DEFAULT, shown=True)
    rules = require(alike(src, dst), same_dtype(src, scalar), power_rules(precision_type))


class TAxpyOp(VectorOp):
    """Add a multiple of one tile to another: `dst += src * scalar`."""

    name = "pto.taxpy"
    src = reads()
    scalar = operand(SCALAR)
    dst = updates()
    rules = require(
        in_vec(src, dst),
        row_major(src, dst),
        same_shape(src, dst),
        same_valid(src, dst),
        same_dtype(src, scalar),
        when(
            is_a3,
            combinations((src, dst), ("f16", "f16 f32"), ("f32", "f32")),
            otherwise=combinations((src, dst), ("f16", "f16 f32"), ("f32", "f32"), ("bf16", "bf16")),
        ),
    )


class TLReluOp(VectorOp):
    """Scale the negative elements by one slope: `dst = src if src > 0 else src * slope`."""

    name = "pto.tlrelu"
    src = reads()
    slope = operand(F32)
    dst = writes()
    rules = require(_matches_dst(src), dst.of(FLOATS))


class TExpandSOp(VectorOp):
    """Fill the valid region of a tile with a scalar."""

    name = "pto.texpands"
    scalar = operand(SCALAR)
    dst = writes()
    rules = require(
        dst.space.among(Space.VEC, Space.MAT),
        same_dtype(dst, scalar),
        elements(dst, a3=NUMBERS_AND_BF16, a5=ALL_NUMBERS),
        on_a3(when(dst.space == Space.VEC, row_major(dst))),
    )


class WithInteger(VectorOp):
    src = reads()
    scalar = operand(SIGNLESS)
    dst = writes()


class BitwiseWithScalar(WithInteger):
    rules = require(distinct(src, dst), alike(src, dst), elements(dst, a3="int8 int16", a5=INTEGERS))
    apart = (Apart(dst, (src,)),)


class TAndSOp(BitwiseWithScalar):
    """Bitwise and with a scalar: `dst = src & scalar`."""

    name = "pto.tands"


class TOrSOp(BitwiseWithScalar):
    """Bitwise or with a scalar: `dst = src | scalar`."""

    name = "pto.tors"


class TXorSOp(BitwiseWithScalar):
    """Bitwise exclusive or with a scalar: `dst = src ^ scalar`."""

    name = "pto.txors"
    src = reads()
    scalar = operand(SIGNLESS)
    tmp = optional(scratch(DATA, only=is_a3))
    dst = writes()
    rules = require(xor_scratch())


class TShlSOp(WithInteger):
    """Shift every element left by one count: `dst = src << scalar`."""

    name = "pto.tshls"
    rules = require(same_dtype(src, dst), dst.of("int"), scalar.constant >= 0)


class TShrSOp(WithInteger):
    """Shift every element right by one count: `dst = src >> scalar`."""

    name = "pto.tshrs"
    rules = require(in_vec(src, dst), alike(src, dst), elements(dst, a3="int16 int32", a5=INTEGERS))


class TwoTilesWithScalar(VectorOp):
    src0 = reads(DATA)
    scalar = operand(SCALAR)
    src1 = reads(DATA)
    dst = writes(DATA)


class TAddSCOp(TwoTilesWithScalar):
    """Add a scalar and then a second tile: `dst = src0 + scalar + src1`."""

    name = "pto.taddsc"
    rules = require(identical(src1.shape, src0.shape), identical(dst.shape, src0.shape))


class TSubSCOp(TwoTilesWithScalar):
    """Subtract a scalar and then add a second tile: `dst = src0 - scalar + src1`."""

    name = "pto.tsubsc"
    rules = require(same(src0.rank, src1.rank, dst.rank))
