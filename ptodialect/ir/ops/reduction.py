"""Reductions of each row, or of each column, to one element."""

from ptodialect.ir.enums import BLayout
from ptodialect.ir.fields import optional, prop, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.vector_words import (
    ALL_NUMBERS,
    NUMBERS,
    NUMBERS_AND_BF16,
    REPEAT_BYTES,
    has_data,
    is_empty,
    is_set,
)
from ptodialect.ir.properties import BOOL
from ptodialect.ir.rules.logic import is_a3, known, on_a3, on_a5, require, surely, unless, when
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    dn,
    dst,
    elements,
    full_precision,
    identical,
    in_vec,
    nd,
    round_up,
    row_major,
    same,
    same_dtype,
    src,
    tmp,
    unboxed,
)
from ptodialect.ir.syntax.template import one_of

_ONE_PER_ROW = has_data(src) & same(src.valid_rows, dst.valid_rows) & (dst.valid_cols == 1)
_row_bytes = (src.valid_cols * src.itemsize).called("src's valid row in bytes")

# Finding a position takes three scratch elements for each pass over a row, in two runs of whole blocks.
_passes = ceil_div(_row_bytes, REPEAT_BYTES)
_block = BLOCK_BYTES // src.itemsize
_position_width = (round_up(2 * _passes, _block) + round_up(_passes, _block)).called(
    "the width that src's valid columns need"
)
_MIRRORS_SRC = identical(tmp.valid, src.valid)
_ONE_PASS_SCRATCH = when(
    dn(tmp),
    tmp.cols == 1,
    tmp.valid_cols == 1,
    tmp.valid_rows >= 2 * src.valid_rows,
    otherwise=(nd(tmp), tmp.valid_rows >= src.valid_rows, tmp.valid_cols >= 2),
)
_MANY_PASS_SCRATCH = require(
    row_major(tmp),
    same(src.rows, tmp.rows),
    tmp.valid_rows >= src.valid_rows,
    tmp.valid_cols >= _position_width,
)


class ReductionWithScratch(VectorOp):
    src = reads()
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    rules = require(
        in_vec(src, tmp, dst),
        nd(src),
        full_precision(tmp),
        on_a3(same_dtype(src, tmp), tmp.nbytes >= BLOCK_BYTES, needs_scratch(known(src.valid))),
    )
    apart = (Apart(dst, (src,)), Apart(dst, (tmp,), only=is_a3))


class RowReduction(ReductionWithScratch):
    rules = require(src.of(NUMBERS), unboxed(dst), when(dst.blayout == BLayout.COL_MAJOR, dst.cols == 1))


class RowValue(RowReduction):
    rules = require(same_dtype(src, dst), unless(is_empty(dst), _ONE_PER_ROW))


class TRowSumOp(RowValue):
    """Add up each row: `dst[i, 0] = sum(src[i, :])`."""

    name = "pto.trowsum"


class TRowMaxOp(RowValue):
    """The largest element of each row: `dst[i, 0] = max(src[i, :])`."""

    name = "pto.trowmax"


class TRowMinOp(RowValue):
    """The smallest element of each row: `dst[i, 0] = min(src[i, :])`."""

    name = "pto.trowmin"


class TRowProdOp(RowValue):
    """Multiply up each row: `dst[i, 0] = prod(src[i, :])`."""

    name = "pto.trowprod"


class RowPosition(RowReduction):
    rules = require(
        dst.of("int32"),
        _ONE_PER_ROW,
        on_a5(row_major(tmp)),
        on_a3(
            unless(
                _MIRRORS_SRC,
                when(surely(_row_bytes <= REPEAT_BYTES), _ONE_PASS_SCRATCH, otherwise=_MANY_PASS_SCRATCH),
            )
        ),
    )


class TRowArgMaxOp(RowPosition):
    """The column of each row's largest element: `dst[i, 0] = argmax(src[i, :])`."""

    name = "pto.trowargmax"


class TRowArgMinOp(RowPosition):
    """The column of each row's smallest element: `dst[i, 0] = argmin(src[i, :])`."""

    name = "pto.trowargmin"


class ColumnPosition(ReductionWithScratch):
    rules = require(
        src.of(f"{ALL_NUMBERS} tf32"),
        dst.of("int32"),
        nd(dst),
        has_data(src),
        dst.valid_rows == 1,
        same(src.valid_cols, dst.valid_cols),
        row_major(tmp),
        on_a3(unless(_MIRRORS_SRC, tmp.valid_rows > 0, tmp.valid_cols >= _position_width)),
    )


class TColArgMaxOp(ColumnPosition):
    """The row of each column's largest element: `dst[0, j] = argmax(src[:, j])`."""

    name = "pto.tcolargmax"


class TColArgMinOp(ColumnPosition):
    """The row of each column's smallest element: `dst[0, j] = argmin(src[:, j])`."""

    name = "pto.tcolargmin"


class ColumnValue(VectorOp):
    src = reads()
    dst = writes()
    rules = require(
        in_vec(src, dst),
        nd(src, dst),
        same_dtype(src, dst),
        unless(is_empty(dst), same(src.valid_cols, dst.valid_cols)),
    )


class TColProdOp(ColumnValue):
    """Multiply up each column: `dst[0, j] = prod(src[:, j])`."""

    name = "pto.tcolprod"
    rules = require(elements(src, a3=NUMBERS, a5=NUMBERS_AND_BF16))


class ColumnSumOrExtreme(ColumnValue):
    rules = require(elements(src, a3=NUMBERS, a5=ALL_NUMBERS), on_a5(unless(is_empty(dst), has_data(src))))


class TColMaxOp(ColumnSumOrExtreme):
    """The largest element of each column: `dst[0, j] = max(src[:, j])`."""

    name = "pto.tcolmax"


class TColMinOp(ColumnSumOrExtreme):
    """The smallest element of each column: `dst[0, j] = min(src[:, j])`."""

    name = "pto.tcolmin"


class TColSumOp(ColumnSumOrExtreme):
    """Add up each column: `dst[0, j] = sum(src[:, j])`. With `isBinary`, rows are added in pairs."""

    name = "pto.tcolsum"
    src = reads()
    tmp = optional(scratch())
    dst = writes()
    is_binary = optional(prop(BOOL, "isBinary"))
    syntax = one_of("ins(%src : !*) outs(%dst : !*){attrs}", "ins(%src, %tmp{attrs} : !*) outs(%dst : !*)")
    rules = require(
        when(
            tmp.present,
            is_binary.present,
            in_vec(tmp),
            nd(tmp),
            same_dtype(src, tmp),
            when(
                is_set(is_binary),
                known(src.valid),
                tmp.cols >= src.valid_cols,
                tmp.volume >= ceil_div(src.valid_rows, 2) * src.valid_cols,
            ),
        ),
        when(is_set(is_binary), needs_scratch(known(src.valid))),
    )
