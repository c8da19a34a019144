"""Ops that repeat one value along each row, or one row down the tile."""

from ptodialect.ir.enums import BLayout, DivPrecision
from ptodialect.ir.fields import optional, prop, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import DATA, TILE
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.vector_words import (
    ALL_NUMBERS,
    FLOATS,
    NUMBERS,
    NUMBERS_AND_INT8,
    REPEAT_BYTES,
    has_data,
    is_empty,
)
from ptodialect.ir.rules.logic import choose, described, is_a3, on_a3, possibly, require, unless, when
from ptodialect.ir.rules.terms import Rule, Term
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

# An src1 that is as large as dst is not repeated, so it is read once like any other input.
_REPEATED_SRC1 = Apart(dst, (src1,), only=(src1.shape != dst.shape) | (src1.valid != dst.valid))


class Expand(VectorOp):
    src = reads()
    dst = writes()
    rules = require(in_vec(src, dst), same_dtype(src, dst), dst.of(ALL_NUMBERS), nd(dst))
    apart = (Apart(dst, (src,)),)


class TRowExpandOp(Expand):
    """Fill each row with its first element: `dst[i, j] = src[i, 0]`."""

    name = "pto.trowexpand"
    rules = require(
        unboxed(src), unless(is_empty(dst), same(src.valid_rows, dst.valid_rows), has_data(src, dst))
    )


class TColExpandOp(Expand):
    """Repeat the first row down the tile: `dst[i, j] = src[0, j]`."""

    name = "pto.tcolexpand"
    rules = require(nd(src), same(src.valid_cols, dst.valid_cols))


def _spread_over(full: Term, narrow: Term) -> Rule:
    """`narrow` has, for each row of `full`, one element or one block of them."""
    return require(
        row_major(full),
        same_valid(dst, full),
        same(dst.valid_rows, narrow.valid_rows),
        when(
            narrow.blayout == BLayout.ROW_MAJOR,
            narrow.valid_cols == (BLOCK_BYTES // dst.itemsize).called("the elements in a 32-byte block"),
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
_ROW_ELEMENTS = elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8)


class RowBroadcast(VectorOp):
    src0 = reads()
    src1 = reads()
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    rules = require(same_dtype(src0, src1, dst), row_major(dst), full_precision(tmp))
    apart = (_REPEATED_SRC1,)
    library_scratch = is_a3 & tmp.absent & (col_major(src0) | col_major(src1))


class TRowExpandAddOp(RowBroadcast):
    """Add one value to each row: `dst[i, j] = src0[i, j] + src1[i, 0]`.

    A row-major `src1` holds a 32-byte block for each row, which is repeated along the row.
    """

    name = "pto.trowexpandadd"
    rules = require(_ROW_ELEMENTS, _spread_over(src0, src1), _SCRATCH_WIDENS_A_COLUMN)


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
    precision_type = prop(DivPrecision, "precisionType", default=DivPrecision.DEFAULT, shown=True)
    rules = require(
        elements(dst, a3=FLOATS, a5=NUMBERS_AND_INT8),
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


class ColumnBroadcast(VectorOp):
    src0 = reads(DATA)
    src1 = reads(DATA)
    dst = writes(DATA)
    rules = require(
        identical(dst.shape, src0.shape),
        when(src0.is_a(TILE) & dst.is_a(TILE), same_valid(src0, dst)),
        row_major(src0, src1, dst),
        when((src1.rank == 2) & (dst.rank == 2), same(dst.valid_cols, src1.valid_cols)),
    )
    apart = (_REPEATED_SRC1,)


class ColumnArithmetic(ColumnBroadcast):
    rules = require(elements(src0, src1, dst, a3=NUMBERS, a5=NUMBERS_AND_INT8))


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
    precision_type = prop(DivPrecision, "precisionType", default=DivPrecision.DEFAULT)
    rules = require(elements(src0, src1, dst, a3=FLOATS, a5=NUMBERS_AND_INT8))


class TColExpandExpDifOp(ColumnBroadcast):
    """Subtract one row from every row and exponentiate: `dst[i, j] = exp(src0[i, j] - src1[0, j])`."""

    name = "pto.tcolexpandexpdif"
    rules = require(elements(src0, src1, dst, a3=FLOATS))
