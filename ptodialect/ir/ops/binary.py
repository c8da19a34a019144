"""Elementwise ops on two or three tiles."""

from ptodialect.ir.enums import DivPrecision, FmodPrecision, PowPrecision, RemPrecision
from ptodialect.ir.fields import optional, prop, reads, scratch, writes
from ptodialect.ir.kinds import DATA, TILE
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.vector_words import (
    ALL_NUMBERS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMBERS_AND_INT8,
    distinct,
    named_a3,
)
from ptodialect.ir.rules.logic import advise, is_a3, known, on_a3, require, when
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    dst,
    elements,
    identical,
    larger,
    round_up,
    row_major,
    same,
    same_dtype,
    same_shape,
    same_valid,
    src0,
    src1,
    tmp,
    vector_tiles,
)


def alike(*tiles: Term) -> Rule:
    """Each tile is compared with the first alone, so the order matters when that one's extents are `?`."""
    return same_dtype(*tiles) & same_valid(*tiles) & row_major(*tiles)


def remainder_rules(scratch_rows: int) -> Rule:
    return require(
        elements(dst, a3="int32 f32", a5=NUMBERS),
        vector_tiles(tmp),
        on_a3(
            same_dtype(dst, tmp),
            tmp.valid_rows >= scratch_rows,
            tmp.valid_cols >= dst.valid_cols,
            tmp.volume >= scratch_rows * dst.cols,
            needs_scratch(known(dst.valid)),
        ),
    )


def power_rules(precision: Term) -> Rule:
    return require(
        on_a3(precision == PowPrecision.DEFAULT),
        when(
            precision == PowPrecision.HIGH_PRECISION,
            dst.of("f16 bf16 f32"),
            otherwise=elements(dst, a3=f"{INTEGERS} f32", a5=NUMBERS_AND_INT8),
        ),
        when(dst.of("int"), tmp.absent),
        alike(dst, tmp),
        on_a3(tmp.volume >= dst.volume),
        when(dst.of("float"), needs_scratch(known(dst.valid))),
    )


def xor_scratch() -> Rule:
    return on_a3(
        tmp.is_a(TILE),
        same_dtype(dst, tmp),
        row_major(tmp),
        tmp.volume >= dst.volume,
        needs_scratch(known(dst.valid)),
    )


class TwoTiles(VectorOp):
    src0 = reads()
    src1 = reads()
    dst = writes()


class Binary(TwoTiles):
    rules = require(alike(src0, src1, dst))


class TAddOp(Binary):
    """Add two tiles: `dst = src0 + src1`."""

    name = "pto.tadd"
    rules = require(elements(dst, a3=NUMBERS, a5=ALL_NUMBERS))


class TSubOp(Binary):
    """Subtract two tiles: `dst = src0 - src1`."""

    name = "pto.tsub"
    rules = require(elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8))


class TMulOp(Binary):
    """Multiply two tiles, element by element: `dst = src0 * src1`."""

    name = "pto.tmul"
    rules = require(dst.of(NUMBERS))


class TDivOp(Binary):
    """Divide two tiles, element by element: `dst = src0 / src1`."""

    name = "pto.tdiv"
    precision_type = prop(DivPrecision, "precisionType", default=DivPrecision.DEFAULT)
    rules = require(elements(dst, a3=FLOATS, a5=NUMBERS))


class TMaxOp(Binary):
    """Keep the larger of each pair of elements: `dst = max(src0, src1)`."""

    name = "pto.tmax"
    rules = require(elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8))


class TMinOp(Binary):
    """Keep the smaller of each pair of elements: `dst = min(src0, src1)`."""

    name = "pto.tmin"
    rules = require(elements(dst, a3=NUMBERS, a5=ALL_NUMBERS))


class TAddReluOp(Binary):
    """Add two tiles and clamp at zero: `dst = max(src0 + src1, 0)`."""

    name = "pto.taddrelu"
    rules = require(advise("write pto.tadd and then pto.trelu", is_a3), dst.of("int16 f16 f32"))


class TFModOp(Binary):
    """The remainder of `src0 / src1` that has the sign of `src0`, like C's `fmod`."""

    name = "pto.tfmod"
    precision_type = prop(FmodPrecision, "precisionType", default=FmodPrecision.DEFAULT)
    rules = require(dst.of(NUMBERS))
    library = require(on_a3(dst.of("f32")))
    apart = (Apart(dst, (src0, src1)),)


class TRemOp(Binary):
    """The remainder of `src0 / src1` that has the sign of `src1`, like Python's `%`."""

    name = "pto.trem"
    src0 = reads()
    src1 = reads()
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    precision_type = prop(RemPrecision, "precisionType", default=RemPrecision.DEFAULT, shown=True)
    rules = require(remainder_rules(scratch_rows=2))


class TPReluOp(VectorOp):
    """Scale the negative elements, each by its own slope: `dst = src0 if src0 > 0 else src0 * src1`."""

    name = "pto.tprelu"
    src0 = reads()
    src1 = reads()
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    # The scratch tile holds one bit for each element, and one row more.
    rules = require(
        alike(dst, src0, src1),
        dst.of(FLOATS),
        same_shape(src0, src1, dst),
        vector_tiles(tmp),
        on_a3(
            tmp.of("int8"),
            when(tmp.present, known(dst.valid)),
            tmp.rows > dst.valid_rows,
            tmp.valid_cols >= ceil_div(dst.valid_cols, 8),
            tmp.nbytes >= (dst.valid_rows + 1) * larger(round_up(ceil_div(dst.valid_cols, 8), 32), 32),
            when(named_a3 & tmp.present, distinct(src0, src1, tmp, dst)),
            needs_scratch(known(dst.valid)),
        ),
    )


class TPowOp(VectorOp):
    """Raise each element to its own power: `dst = base ** exp`."""

    name = "pto.tpow"
    base = reads()
    exp = reads()
    dst = writes()
    tmp = optional(scratch(only=is_a3))
    precision_type = prop(PowPrecision, "precisionType", default=PowPrecision.DEFAULT, shown=True)
    rules = require(alike(base, exp, dst), power_rules(precision_type))


class Bitwise(Binary):
    rules = require(dst.of(INTEGERS))


class TAndOp(Bitwise):
    """Bitwise and: `dst = src0 & src1`."""

    name = "pto.tand"


class TOrOp(Bitwise):
    """Bitwise or: `dst = src0 | src1`."""

    name = "pto.tor"


class TXorOp(Bitwise):
    """Bitwise exclusive or: `dst = src0 ^ src1`."""

    name = "pto.txor"
    src0 = reads()
    src1 = reads()
    tmp = optional(scratch(DATA, only=is_a3))
    dst = writes()
    rules = require(xor_scratch(), on_a3(same_valid(dst, tmp)))


class Shift(TwoTiles):
    rules = require(alike(dst, src0, src1), dst.of(INTEGERS))


class TShlOp(Shift):
    """Shift each element left by its own count: `dst = src0 << src1`."""

    name = "pto.tshl"


class TShrOp(Shift):
    """Shift each element right by its own count: `dst = src0 >> src1`."""

    name = "pto.tshr"


class Ternary(VectorOp):
    src0 = reads(DATA)
    src1 = reads(DATA)
    src2 = reads(DATA)
    dst = writes(DATA)


class TAddCOp(Ternary):
    """Add three tiles: `dst = src0 + src1 + src2`."""

    name = "pto.taddc"
    rules = require(*(identical(other.shape, src0.shape) for other in (src1, Ternary.src2, dst)))


class TSubCOp(Ternary):
    """Subtract one tile and add another: `dst = src0 - src1 + src2`."""

    name = "pto.tsubc"
    rules = require(same(src0.rank, src1.rank, Ternary.src2.rank, dst.rank))
