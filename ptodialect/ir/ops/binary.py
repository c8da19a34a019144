"""Elementwise ops on two or three tiles."""

from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import FmodPrecision, Pipe, PowPrecision, RemPrecision
from ptodialect.ir.fields import optional, prop, reads, scratch, writes
from ptodialect.ir.kinds import DATA, TILE
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.division import DIVISION_HISTORY, EXACT_ONLY_IN_F32, division_precision
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.stages import Stage, Stages, on_vector, scalar_loop
from ptodialect.ir.ops.vector_demands import no_such_call, one_type, signed_on_a3
from ptodialect.ir.ops.vector_words import (
    ALL_NUMBERS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    NUMBERS_AND_INT8,
    distinct,
    named_a3,
)
from ptodialect.ir.rules.logic import advise, doubtful, is_a3, known, on_a3, require, when
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    dst,
    elements,
    identical,
    in_vec,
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
from ptodialect.ir.versions import Doubted

CONVERTS_IN_PLACE = is_a3 & dst.of("int32")
"""A remainder of integers turns its sources into f32 where they lie, and its dividend back again."""
REWRITES = AccessMode.READ | AccessMode.WRITE


def alike(*tiles: Term) -> Rule:
    """Each tile is compared with the first alone, so the order matters when that one's extents are `?`."""
    return same_dtype(*tiles) & same_valid(*tiles) & row_major(*tiles)


def holds_rows(count: int) -> Rule:
    return require(tmp.valid_rows >= count, tmp.valid_cols >= dst.valid_cols, tmp.volume >= count * dst.cols)


# Newer versions ask for one wide row of scratch.
_one_row_width = (round_up(dst.cols, 64) + 8 * ceil_div(dst.cols, 256) + 8).called(
    "dst's columns in whole runs of 64, and 8 for every 256 of them, and 8"
)
_ONE_WIDE_ROW = require(tmp.valid_rows >= 1, tmp.cols >= _one_row_width, tmp.valid_cols >= _one_row_width)
NARROW_SCRATCH_DOUBTED = Doubted(
    "0.77",
    "with so narrow a tmp",
    is_a3 & tmp.present & ~_ONE_WIDE_ROW,
    instead=f"give tmp a valid row of {_one_row_width}",
)


def remainder_rules(scratch_size: Rule) -> Rule:
    return require(
        elements(dst, a3="int32 f32", a5=NUMBERS),
        vector_tiles(tmp),
        on_a3(same_dtype(dst, tmp), scratch_size, needs_scratch(known(dst.valid))),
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


def power_demands(*sources: Term) -> Rule:
    return in_vec(*sources, dst) & no_such_call("for a power of integers", dst.of("float"))


def power_hazards(*sources: Ref) -> tuple[Apart, ...]:
    """A2/A3 reads the sources again, to mend the special cases, after it has written `tmp` and `dst`."""
    in_steps = is_a3 & dst.of("float")
    return Apart(dst, (*sources, tmp), only=in_steps), Apart(tmp, sources, only=in_steps)


def power_stages(*sources: Ref) -> tuple[Stages, ...]:
    loop = scalar_loop(*sources, tmp, dst)
    return Stages(is_a3 & dst.of("float"), (on_vector(*sources, tmp, dst), *loop)), Stages(is_a3, loop)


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
    library = require(in_vec(src0, src1, dst))


class Binary(TwoTiles):
    rules = require(alike(src0, src1, dst))


class Arithmetic(Binary):
    library = require(signed_on_a3(dst))


class TAddOp(Arithmetic):
    """Add two tiles: `dst = src0 + src1`."""

    name = "pto.tadd"
    rules = require(elements(dst, a3=NUMBERS, a5=ALL_NUMBERS))


class TSubOp(Arithmetic):
    """Subtract two tiles: `dst = src0 - src1`."""

    name = "pto.tsub"
    rules = require(elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8))


class TMulOp(Arithmetic):
    """Multiply two tiles, element by element: `dst = src0 * src1`."""

    name = "pto.tmul"
    rules = require(dst.of(NUMBERS))


class TDivOp(Binary):
    """Divide two tiles, element by element: `dst = src0 / src1`."""

    name = "pto.tdiv"
    precision_type = division_precision()
    history = DIVISION_HISTORY
    library = require(EXACT_ONLY_IN_F32)
    rules = require(elements(dst, a3=FLOATS, a5=NUMBERS))


class TMaxOp(Arithmetic):
    """Keep the larger of each pair of elements: `dst = max(src0, src1)`."""

    name = "pto.tmax"
    rules = require(elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8))


class TMinOp(Arithmetic):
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
    apart = (Apart(dst, (src0, src1), only=is_a3),)


class TRemOp(Arithmetic):
    """The remainder of `src0 / src1` that has the sign of `src1`, like Python's `%`.

    A2/A3 divides integers as f32, in place, and leaves `src1` so.
    """

    name = "pto.trem"
    src0 = reads()
    src1 = reads(clobbered=CONVERTS_IN_PLACE)
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    precision_type = prop(RemPrecision, "precisionType", default=RemPrecision.DEFAULT, shown=True)
    history = (NARROW_SCRATCH_DOUBTED,)
    rules = require(remainder_rules(relaxed("0.77", "with one row of tmp", holds_rows(2), to=_ONE_WIDE_ROW)))
    library = require(
        on_a3(
            doubtful(
                advise(
                    "a debug build wants one row of scratch to hold a row of quotients and their mask",
                    tmp.valid_cols >= dst.cols + 2 * ceil_div(dst.cols, 64),
                )
            )
        )
    )
    apart = (Apart(dst, (src0, src1, tmp), only=is_a3), Apart(tmp, (src0, src1), only=is_a3))
    stages = (Stages(CONVERTS_IN_PLACE, (Stage(Pipe.V, (src0,), REWRITES), on_vector(src1, tmp, dst))),)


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
    library = require(
        in_vec(src0, src1, dst),
        on_a3(
            tmp.of("ui8"),
            no_such_call("with the i8 scratch that it adds, so pass one of ui8", tmp.present),
            doubtful(advise("a debug build wants the spare row valid too", tmp.valid_rows > dst.valid_rows)),
        ),
    )
    apart = (Apart(dst, (src0, tmp), only=is_a3), Apart(tmp, (src0,), only=is_a3))


class TPowOp(VectorOp):
    """Raise each element to its own power: `dst = base ** exp`."""

    name = "pto.tpow"
    base = reads()
    exp = reads()
    dst = writes()
    tmp = optional(scratch(only=is_a3))
    precision_type = prop(PowPrecision, "precisionType", default=PowPrecision.DEFAULT, shown=True)
    rules = require(alike(base, exp, dst), power_rules(precision_type))
    library = require(power_demands(base, exp))
    apart = power_hazards(base, exp)
    stages = power_stages(base, exp)


class Bitwise(Binary):
    rules = require(dst.of(INTEGERS))


class TAndOp(Bitwise):
    """Bitwise and: `dst = src0 & src1`."""

    name = "pto.tand"
    library = require(one_type(dst, src0, src1))


class TOrOp(Bitwise):
    """Bitwise or: `dst = src0 | src1`."""

    name = "pto.tor"
    library = require(one_type(dst, src0, src1))


class TXorOp(Bitwise):
    """Bitwise exclusive or: `dst = src0 ^ src1`."""

    name = "pto.txor"
    src0 = reads()
    src1 = reads()
    tmp = optional(scratch(DATA, only=is_a3))
    dst = writes()
    rules = require(xor_scratch(), on_a3(same_valid(dst, tmp)))
    library = require(
        on_a3(
            doubtful(
                advise(
                    "a debug build refuses to work in place here; give dst bytes of its own",
                    distinct(src0, dst),
                    distinct(src1, dst),
                    code="unsafe-in-place",
                )
            )
        )
    )
    apart = (Apart(tmp, (src0, src1, dst), only=is_a3),)


class Shift(TwoTiles):
    rules = require(alike(dst, src0, src1), dst.of(INTEGERS))
    stages = (Stages(is_a3, scalar_loop(src0, src1, dst)),)


class TShlOp(Shift):
    """Shift each element left by its own count: `dst = src0 << src1`."""

    name = "pto.tshl"


class TShrOp(Shift):
    """Shift each element right by its own count: `dst = src0 >> src1`."""

    name = "pto.tshr"


def two_steps(*tiles: Term) -> Rule:
    """ptoas writes an addition or a subtraction into `dst`, and then adds the last source to that."""
    return require(
        in_vec(*tiles, dst),
        alike(dst, *tiles),
        elements(dst, a3=NUMBERS, a5=ALL_NUMBERS),
        signed_on_a3(dst),
    )


class Ternary(VectorOp):
    src0 = reads(DATA)
    src1 = reads(DATA)
    src2 = reads(DATA)
    dst = writes(DATA)
    library = require(two_steps(src0, src1, src2))
    apart = (Apart(dst, (src2,)),)


class TAddCOp(Ternary):
    """Add three tiles: `dst = src0 + src1 + src2`."""

    name = "pto.taddc"
    rules = require(*(identical(other.shape, src0.shape) for other in (src1, Ternary.src2, dst)))


class TSubCOp(Ternary):
    """Subtract one tile and add another: `dst = src0 - src1 + src2`."""

    name = "pto.tsubc"
    rules = require(same(src0.rank, src1.rank, Ternary.src2.rank, dst.rank))
