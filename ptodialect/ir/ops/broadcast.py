"""Ops that repeat one value along each row, or one row down the tile."""

from ptodialect.ir.enums import BLayout, DivPrecision
from ptodialect.ir.fields import optional, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import DATA, TILE
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.division import DIVISION_HISTORY, division_precision
from ptodialect.ir.ops.stages import Stages, Touches, on_vector, scalar_loop
from ptodialect.ir.ops.vector_demands import MOST_REPEATS, per_block, row_bytes, signed_on_a3
from ptodialect.ir.ops.vector_words import (
    ALL_NUMBERS,
    FLOATS,
    NUMBERS,
    NUMBERS_AND_INT8,
    REPEAT_BYTES,
    has_data,
    is_empty,
)
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    described,
    doubtful,
    is_a3,
    on_a3,
    on_a5,
    possibly,
    require,
    surely,
    unless,
    when,
)
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.surroundings import declared
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    col_major,
    dst,
    elements,
    full_precision,
    identical,
    in_vec,
    nd,
    row_major,
    same,
    same_dtype,
    same_valid,
    src,
    src0,
    src1,
    tmp,
    unboxed,
)
from ptodialect.ir.versions import Doubted


class Expand(VectorOp):
    src = reads()
    dst = writes()
    rules = require(in_vec(src, dst), same_dtype(src, dst), dst.of(ALL_NUMBERS), nd(dst))


class TRowExpandOp(Expand):
    """Fill each row with its first element: `dst[i, j] = src[i, 0]`."""

    name = "pto.trowexpand"
    rules = require(
        unboxed(src), unless(is_empty(dst), same(src.valid_rows, dst.valid_rows), has_data(src, dst))
    )
    library = require(
        on_a5(
            doubtful(advise("pto-isa compiles only one valid column, or `?`", declared(src).valid_cols == 1)),
            when(col_major(src), src.cols == 1),
        )
    )
    apart = (Apart(dst, (src,), same_start_is_safe=row_major(src) & (dst.cols <= src.cols)),)
    touches = (Touches(src, (dst.valid_rows, 1)),)
    _one_instruction = described(
        "the broadcast",
        "from a whole column to whole rows of one block, of 16 or 32 bits",
        col_major(src)
        & (src.cols == 1)
        & same(src.rows, dst.rows)
        & (row_bytes(dst) == BLOCK_BYTES)
        & (dst.bits > 8)
        & surely((src.valid == src.shape) & (dst.valid == dst.shape)),
    )
    stages = (Stages(is_a3 & ~_one_instruction, (*scalar_loop(src), on_vector(dst))),)


class TColExpandOp(Expand):
    """Repeat the first row down the tile: `dst[i, j] = src[0, j]`."""

    name = "pto.tcolexpand"
    rules = require(nd(src), same(src.valid_cols, dst.valid_cols))
    apart = (Apart(dst, (src,), same_start_is_safe=True),)
    touches = (Touches(src, (1, dst.valid_cols)),)


def _spread_over(full: Term, narrow: Term) -> Rule:
    """`narrow` has, for each row of `full`, one element or one block of them."""
    return require(
        row_major(full),
        same_valid(dst, full),
        same(dst.valid_rows, narrow.valid_rows),
        when(
            narrow.blayout == BLayout.ROW_MAJOR,
            narrow.valid_cols == per_block(dst),
            otherwise=narrow.valid_cols == 1,
        ),
        on_a3(when(tmp.present, col_major(narrow))),
    )


_EITHER_SPREADS = require(
    has_data(dst),
    unless(
        described(src1, "the full tile with src0 spread over it", possibly(_spread_over(src1, src0))),
        _spread_over(src0, src1),
    ),
)

# A2/A3 first widens a column to one block a row, eight rows a pass.
_widened_bytes = choose(
    (dst.valid_rows < 256, ceil_div(dst.valid_rows, 8) * REPEAT_BYTES),
    (dst.valid_rows >= 256, 30 * REPEAT_BYTES),
    otherwise=32 * REPEAT_BYTES,
).called("256 bytes for every 8 valid rows of dst, or 7680 from 256 rows on, or 8192 for `?` rows")
_ONE_IS_A_COLUMN = when(
    possibly(src0.valid == dst.valid),
    col_major(src1),
    src1.valid_cols == 1,
    otherwise=(same_valid(dst, src1), col_major(src0), src0.valid_cols == 1),
)
_SCRATCH_WIDENS_A_COLUMN = on_a3(
    when(tmp.present, _ONE_IS_A_COLUMN),
    in_vec(tmp),
    same_dtype(dst, tmp),
    tmp.nbytes >= _widened_bytes,
)


def _arithmetic_types(*tiles: Term, a3: str) -> Rule:
    return relaxed(
        "0.70",
        "of bf16",
        elements(*tiles, a3=a3, a5=NUMBERS_AND_INT8),
        to=elements(*tiles, a3=a3, a5=ALL_NUMBERS),
    )


def _either_way_round(usual: Rule, swapped: Rule) -> Rule:
    laxer = when(possibly(src0.valid == dst.valid), usual, otherwise=swapped)
    return relaxed("0.70", "with src0 as the repeated operand", usual, to=laxer)


_ROW_ELEMENTS = _arithmetic_types(dst, a3=NUMBERS)


def _rows_of(full: Term, narrow: Term) -> Rule:
    """The library takes the pitch of the narrow operand, and on A5 of short rows, for granted."""
    short_rows = (declared(dst).valid_cols == dst.cols) & (row_bytes(dst) < REPEAT_BYTES)
    return require(
        row_major(full),
        narrow.valid_rows >= dst.valid_rows,
        when(
            dst.valid_rows > 1,
            when(row_major(narrow), row_bytes(narrow) == BLOCK_BYTES, otherwise=on_a5(narrow.cols == 1)),
            on_a5(when(short_rows, doubtful(full.cols == dst.cols))),
        ),
        doubtful(_spread_over(full, narrow)),
    )


def _repeated(narrow: Ref, full: Term) -> Apart:
    # A2/A3 has copied a column of fewer than 256 elements to its scratch before it writes anything.
    copied = is_a3 & col_major(narrow) & (dst.rows < 256)
    is_narrow = (narrow.valid != dst.valid) | (narrow.cols < dst.cols)
    return Apart(
        dst, (narrow,), only=row_major(full) & possibly(full.valid == dst.valid) & is_narrow & ~copied
    )


class RowBroadcast(VectorOp):
    src0 = reads()
    src1 = reads()
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    rules = require(same_dtype(src0, src1, dst), row_major(dst), full_precision(tmp))
    library = require(
        in_vec(src0, src1, dst),
        signed_on_a3(dst),
        when(
            possibly(src0.valid == dst.valid) & row_major(src0),
            unless(src1.valid == dst.valid, _rows_of(src0, src1)),
            otherwise=advise(
                "the library repeats src0 unless it has exactly the valid shape of dst",
                same_valid(dst, src1),
                _rows_of(src1, src0),
            ),
        ),
    )
    apart = (_repeated(src1, src0), _repeated(src0, src1), Apart(tmp, (src0, src1, dst), only=is_a3))
    library_scratch = is_a3 & tmp.absent & (col_major(src0) | col_major(src1))


class TRowExpandAddOp(RowBroadcast):
    """Add one value to each row: `dst[i, j] = src0[i, j] + src1[i, 0]`.

    A row-major `src1` holds a 32-byte block for each row, which is repeated along the row.
    """

    name = "pto.trowexpandadd"
    rules = require(
        _ROW_ELEMENTS,
        _either_way_round(_spread_over(src0, src1), _spread_over(src1, src0)),
        _SCRATCH_WIDENS_A_COLUMN,
    )


class TRowExpandSubOp(RowBroadcast):
    """Subtract one value from each row: `dst[i, j] = src0[i, j] - src1[i, 0]`.

    A row-major `src1` holds a 32-byte block for each row, which is repeated along the row.
    """

    name = "pto.trowexpandsub"
    rules = require(_ROW_ELEMENTS, _SCRATCH_WIDENS_A_COLUMN)


class TRowExpandMulOp(RowBroadcast):
    """Multiply each row by one value: `dst[i, j] = src0[i, j] * src1[i, 0]`.

    A row-major `src1` holds a 32-byte block for each row, which is repeated along the row.
    """

    name = "pto.trowexpandmul"
    rules = require(_ROW_ELEMENTS, _SCRATCH_WIDENS_A_COLUMN)


class TRowExpandDivOp(RowBroadcast):
    """Divide each row by one value: `dst[i, j] = src0[i, j] / src1[i, 0]`.

    A row-major `src1` holds a 32-byte block for each row, which is repeated along the row.
    """

    name = "pto.trowexpanddiv"
    precision_type = division_precision(shown=True)
    history = (*DIVISION_HISTORY, Doubted("0.70", "of signed integers", dst.of("signless signed")))
    rules = require(
        _arithmetic_types(dst, a3=FLOATS),
        when(precision_type == DivPrecision.HIGH_PRECISION, tmp.present),
        _SCRATCH_WIDENS_A_COLUMN,
    )


class RowClamp(RowBroadcast):
    rules = require(
        _ROW_ELEMENTS, same_dtype(dst, tmp), unless(is_empty(dst), _EITHER_SPREADS, _SCRATCH_WIDENS_A_COLUMN)
    )


class TRowExpandMaxOp(RowClamp):
    """Clamp each row from below: `dst[i, j] = max(src0[i, j], src1[i, 0])`.

    A row-major `src1` holds a 32-byte block for each row, which is repeated along the row.
    """

    name = "pto.trowexpandmax"


class TRowExpandMinOp(RowClamp):
    """Clamp each row from above: `dst[i, j] = min(src0[i, j], src1[i, 0])`.

    A row-major `src1` holds a 32-byte block for each row, which is repeated along the row.
    """

    name = "pto.trowexpandmin"


class TRowExpandExpDifOp(RowBroadcast):
    """Subtract one value from each row and exponentiate: `dst[i, j] = exp(src0[i, j] - src1[i, 0])`.

    A row-major `src1` holds a 32-byte block for each row, which is repeated along the row.
    """

    name = "pto.trowexpandexpdif"
    rules = require(dst.of(FLOATS), same_dtype(dst, tmp), unless(is_empty(dst), _EITHER_SPREADS))


def _shaped_like_dst(full: Term) -> Rule:
    return identical(dst.shape, full.shape) & when(full.is_a(TILE) & dst.is_a(TILE), same_valid(full, dst))


class ColumnBroadcast(VectorOp):
    src0 = reads(DATA)
    src1 = reads(DATA)
    dst = writes(DATA)
    rules = require(
        _either_way_round(
            _shaped_like_dst(src0), _shaped_like_dst(src1) & same(dst.valid_cols, src0.valid_cols)
        ),
        row_major(src0, src1, dst),
        when((src1.rank == 2) & (dst.rank == 2), same(dst.valid_cols, src1.valid_cols)),
    )
    library = require(
        in_vec(src0, src1, dst),
        same_dtype(dst, src0, src1),
        signed_on_a3(dst),
        advise(
            "the library repeats src0 unless it has exactly the valid shape of dst",
            when(src0.valid != dst.valid, same_valid(dst, src1)),
        ),
        on_a3(
            when(
                (declared(dst).valid_cols == dst.cols) & (dst.valid_rows > 1),
                advise(
                    "the library then makes one repeat of each row; write the valid columns as `?`",
                    dst.valid_rows <= MOST_REPEATS,
                    row_bytes(dst) <= MOST_REPEATS * BLOCK_BYTES,
                ),
            )
        ),
    )
    _repeats_src1 = possibly(src0.valid == dst.valid)
    apart = (
        Apart(dst, (src1,), only=_repeats_src1 & (dst.rows > 1) & possibly(dst.valid_rows > 1)),
        Apart(dst, (src0,), only=~_repeats_src1 & (dst.valid_rows > 1)),
    )
    touches = (Touches(src1, (1, dst.valid_cols), only=src0.valid == dst.valid),)


class ColumnArithmetic(ColumnBroadcast):
    rules = require(_arithmetic_types(src0, src1, dst, a3=NUMBERS))


class TColExpandAddOp(ColumnArithmetic):
    """Add one row to every row: `dst[i, j] = src0[i, j] + src1[0, j]`."""

    name = "pto.tcolexpandadd"


class TColExpandSubOp(ColumnArithmetic):
    """Subtract one row from every row: `dst[i, j] = src0[i, j] - src1[0, j]`."""

    name = "pto.tcolexpandsub"


class TColExpandMulOp(ColumnArithmetic):
    """Multiply every row by one row: `dst[i, j] = src0[i, j] * src1[0, j]`."""

    name = "pto.tcolexpandmul"


class TColExpandMaxOp(ColumnArithmetic):
    """Clamp each column from below: `dst[i, j] = max(src0[i, j], src1[0, j])`."""

    name = "pto.tcolexpandmax"


class TColExpandMinOp(ColumnArithmetic):
    """Clamp each column from above: `dst[i, j] = min(src0[i, j], src1[0, j])`."""

    name = "pto.tcolexpandmin"


class TColExpandDivOp(ColumnBroadcast):
    """Divide every row by one row: `dst[i, j] = src0[i, j] / src1[0, j]`."""

    name = "pto.tcolexpanddiv"
    precision_type = division_precision()
    history = (*DIVISION_HISTORY, Doubted("0.70", "of i8, si8, si16 or si32", dst.of("i8 signed")))
    rules = require(_arithmetic_types(src0, src1, dst, a3=FLOATS))


class TColExpandExpDifOp(ColumnBroadcast):
    """Subtract one row from every row and exponentiate: `dst[i, j] = exp(src0[i, j] - src1[0, j])`."""

    name = "pto.tcolexpandexpdif"
    rules = require(elements(src0, src1, dst, a3=FLOATS))
