"""Elementwise ops on a tile and a scalar."""

from collections.abc import Sequence
from typing import ClassVar

from ptodialect.ir.effects import Part
from ptodialect.ir.enums import Pipe, PowPrecision, Space
from ptodialect.ir.fields import operand, optional, prop, reads, scratch, updates, writes
from ptodialect.ir.kinds import DATA, F32, FLOAT, INTEGER, SCALAR, SIGNLESS, TILE, UNSIGNED
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp, unsigned_allowed
from ptodialect.ir.ops.binary import (
    CONVERTS_IN_PLACE,
    NARROW_SCRATCH_DOUBTED,
    REWRITES,
    alike,
    holds_rows,
    power_demands,
    power_hazards,
    power_rules,
    power_stages,
    remainder_rules,
    two_steps,
    xor_scratch,
)
from ptodialect.ir.ops.division import DIVISION_HISTORY, EXACT_ONLY_IN_F32, division_precision
from ptodialect.ir.ops.stages import (
    ISSUED_IN_ORDER,
    TO_SCALAR,
    Stage,
    Stages,
    Touches,
    on_scalar,
    on_vector,
    scalar_loop,
)
from ptodialect.ir.ops.vector_demands import signed_on_a3, skipped_on_mismatch, walked_by_rows
from ptodialect.ir.ops.vector_words import (
    ALL_NUMBERS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMBERS_AND_BF16,
    NUMBERS_AND_INT8,
    distinct,
)
from ptodialect.ir.rules.logic import advise, choose, described, doubtful, is_a3, on_a3, require, when
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.surroundings import declared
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
from ptodialect.ir.versions import UNDATED, Allowed

_ARITHMETIC = elements(dst, a3=NUMBERS, a5=ALL_NUMBERS)


_NEGATED_AS_F32 = on_a3(
    when(
        dst.of("int32"),
        doubtful(
            advise(
                "the library negates the scalar as an f32, which may round it; add its negation instead",
                scalar.constant.between(-(2**24), 2**24),
            )
        ),
    )
)


def _matches_dst(tile: Term) -> Rule:
    return in_vec(tile, dst) & same_dtype(tile, dst) & same_valid(tile, dst)


class WithScalar(VectorOp):
    src = reads()
    scalar = operand(SCALAR | UNSIGNED)
    dst = writes()
    history = (unsigned_allowed(scalar),)


class ScalarArithmetic(WithScalar):
    rules = require(_matches_dst(src), _ARITHMETIC)
    library = require(signed_on_a3(dst), walked_by_rows(dst, src))


class TAddSOp(ScalarArithmetic):
    """Add a scalar to each element: `dst = src + scalar`."""

    name = "pto.tadds"
    library = require(skipped_on_mismatch(src))


class TSubSOp(ScalarArithmetic):
    """Subtract a scalar from each element: `dst = src - scalar`."""

    name = "pto.tsubs"
    library = require(skipped_on_mismatch(src), _NEGATED_AS_F32)


class TMaxSOp(ScalarArithmetic):
    """Clamp each element from below: `dst = max(src, scalar)`."""

    name = "pto.tmaxs"


class TMinSOp(ScalarArithmetic):
    """Clamp each element from above: `dst = min(src, scalar)`."""

    name = "pto.tmins"
    library = require(skipped_on_mismatch(src))


class TMulSOp(VectorOp):
    """Multiply each element by a scalar: `dst = src0 * scalar`."""

    name = "pto.tmuls"
    src0 = reads()
    scalar = operand(SCALAR | UNSIGNED)
    dst = writes()
    history = (unsigned_allowed(scalar),)
    rules = require(_matches_dst(src0), _ARITHMETIC)
    library = require(signed_on_a3(dst), ~dst.of("int8"), walked_by_rows(dst, src0))


class TDivSOp(VectorOp):
    """Divide a tile by a scalar, or a scalar by a tile: `dst = src / scalar`, whichever is the tile."""

    name = "pto.tdivs"
    inexact_in_place = is_a3
    src = reads(TILE | INTEGER | FLOAT, only=src.is_a(TILE))
    scalar = reads(TILE | INTEGER | FLOAT, only=scalar.is_a(TILE))
    dst = writes()
    precision_type = division_precision(shown=True)
    history = DIVISION_HISTORY
    rules = require(
        when(
            src.is_a(TILE),
            scalar.is_a(INTEGER | FLOAT),
            _matches_dst(src),
            otherwise=(scalar.is_a(TILE), _matches_dst(scalar)),
        ),
        elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8),
    )
    library = require(
        signed_on_a3(dst),
        EXACT_ONLY_IN_F32,
        when(
            src.is_a(TILE),
            ~dst.of("int8"),
            skipped_on_mismatch(src),
            walked_by_rows(dst, src),
            otherwise=(skipped_on_mismatch(scalar), walked_by_rows(dst, scalar)),
        ),
    )
    # To divide a float by a tile, A2/A3 first fills dst with it.
    apart = (Apart(dst, (scalar,), only=is_a3 & dst.of("float")),)
    stages = (
        Stages(is_a3 & dst.of("int"), scalar_loop(src, scalar, dst)),
        Stages(dst.of("int"), (*TO_SCALAR, on_scalar(src, scalar, dst), ISSUED_IN_ORDER)),
    )


class TFModSOp(WithScalar):
    """The remainder of `src / scalar` that has the sign of `src`, like C's `fmod`."""

    name = "pto.tfmods"
    rules = require(
        alike(src, dst),
        same_dtype(src, scalar),
        relaxed("0.77", "of bf16", dst.of(NUMBERS), to=elements(dst, a3=NUMBERS, a5=NUMBERS_AND_BF16)),
    )
    library = require(
        in_vec(src, dst),
        on_a3(dst.of("f32")),
        doubtful(advise("pto-isa does not truncate such a quotient; convert to f32 first", ~dst.of("bf16"))),
    )
    apart = (Apart(dst, (src,), only=is_a3),)


class TRemSOp(VectorOp):
    """The remainder of `src / scalar` that has the sign of `scalar`, like Python's `%`."""

    name = "pto.trems"
    src = reads()
    scalar = operand(SCALAR | UNSIGNED)
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    history = (unsigned_allowed(scalar), NARROW_SCRATCH_DOUBTED)
    rules = require(alike(src, dst), same_dtype(src, scalar), remainder_rules(holds_rows(1)))
    library = require(in_vec(src, dst), signed_on_a3(dst))
    apart = (Apart(dst, (src, tmp), only=is_a3), Apart(tmp, (src,), only=is_a3))
    stages = (Stages(CONVERTS_IN_PLACE, (Stage(Pipe.V, (src,), REWRITES), on_vector(tmp, dst))),)


class TPowSOp(WithScalar):
    """Raise each element to one power: `dst = src ** scalar`."""

    name = "pto.tpows"
    tmp = optional(scratch(only=is_a3))
    precision_type = prop(PowPrecision, "precisionType", default=PowPrecision.DEFAULT, shown=True)
    rules = require(alike(src, dst), same_dtype(src, scalar), power_rules(precision_type))
    library = require(power_demands(src))
    apart = power_hazards(src)
    stages = power_stages(src)


class TAxpyOp(VectorOp):
    """Add a multiple of one tile to another: `dst += src * scalar`."""

    name = "pto.taxpy"
    src = reads()
    scalar = operand(SCALAR | UNSIGNED)
    dst = updates()
    history = (unsigned_allowed(scalar),)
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
    library = require(dst.of(FLOATS), skipped_on_mismatch(src))


class TLReluOp(VectorOp):
    """Scale the negative elements by one slope: `dst = src if src > 0 else src * slope`."""

    name = "pto.tlrelu"
    src = reads()
    slope = operand(F32)
    dst = writes()
    rules = require(_matches_dst(src), dst.of(FLOATS))
    library = require(walked_by_rows(dst, src))


class TExpandSOp(VectorOp):
    """Fill the valid region of a tile in vec, or all of a tile in mat, with a scalar."""

    name = "pto.texpands"
    scalar = operand(INTEGER | FLOAT)
    dst = writes()
    history = (Allowed("0.70", "with a signed or unsigned scalar", ~scalar.is_a(SCALAR), earliest=UNDATED),)
    rules = require(
        dst.space.among(Space.VEC, Space.MAT),
        same_dtype(dst, scalar),
        elements(dst, a3=NUMBERS_AND_BF16, a5=ALL_NUMBERS),
        on_a3(when(dst.space == Space.VEC, row_major(dst))),
    )
    runs_on = choose((dst.space == Space.MAT, Pipe.MTE2), otherwise=Pipe.V)
    fills_one_run = described(
        dst,
        "in vec with several valid rows, and a static count of valid columns that is less than its width",
        (dst.space == Space.VEC) & (dst.valid_rows > 1) & (declared(dst).valid_cols < dst.cols),
    )
    library = require(
        on_a3(
            doubtful(
                advise(
                    "the library fills that many elements in one run, with no gaps between the rows; "
                    "write the valid columns as `?`",
                    ~fills_one_run,
                )
            )
        )
    )
    touches = (Touches(dst, Part.WHOLE, only=dst.space == Space.MAT),)


class ShiftByScalar(VectorOp):
    src = reads()
    scalar = operand(SIGNLESS)
    dst = writes()


class BitwiseWithScalar(VectorOp):
    src = reads()
    scalar = operand(SIGNLESS | UNSIGNED)
    dst = writes()
    history = (unsigned_allowed(scalar),)
    rules = require(distinct(src, dst), alike(src, dst), elements(dst, a3="int8 int16", a5=INTEGERS))
    library = require(in_vec(src, dst))
    # A2/A3 fills dst with the scalar first.
    apart: ClassVar[Sequence[Apart]] = (Apart(dst, (src,), only=is_a3),)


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
    scalar = operand(SIGNLESS | UNSIGNED)
    tmp = optional(scratch(DATA, only=is_a3))
    dst = writes()
    rules = require(xor_scratch())
    apart = (*BitwiseWithScalar.apart, Apart(tmp, (src, dst), only=is_a3))


class TShlSOp(ShiftByScalar):
    """Shift every element left by one count: `dst = src << scalar`."""

    name = "pto.tshls"
    rules = require(same_dtype(src, dst), dst.of("int"), scalar.constant >= 0)
    library = require(
        in_vec(src, dst),
        elements(dst, a3="int16 int32", a5=f"{INTEGERS} int64"),
        doubtful(same_valid(src, dst)),
        walked_by_rows(dst, src),
    )


class TShrSOp(ShiftByScalar):
    """Shift every element right by one count: `dst = src >> scalar`."""

    name = "pto.tshrs"
    rules = require(in_vec(src, dst), alike(src, dst), elements(dst, a3="int16 int32", a5=INTEGERS))


class TwoTilesWithScalar(VectorOp):
    src0 = reads(DATA)
    scalar = operand(SCALAR | UNSIGNED)
    src1 = reads(DATA)
    dst = writes(DATA)
    history = (unsigned_allowed(scalar),)
    library = require(two_steps(src0, src1))
    apart = (Apart(dst, (src1,)),)


class TAddSCOp(TwoTilesWithScalar):
    """Add a scalar and then a second tile: `dst = src0 + scalar + src1`."""

    name = "pto.taddsc"
    rules = require(identical(src1.shape, src0.shape), identical(dst.shape, src0.shape))


class TSubSCOp(TwoTilesWithScalar):
    """Subtract a scalar and then add a second tile: `dst = src0 - scalar + src1`."""

    name = "pto.tsubsc"
    rules = require(same(src0.rank, src1.rank, dst.rank))
    library = require(_NEGATED_AS_F32)
