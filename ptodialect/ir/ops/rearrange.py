"""Ops that rearrange tiles without computing: transposition and concatenation."""

from ptodialect.ir.fields import optional, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.vector_words import ALL_NUMBERS
from ptodialect.ir.rules.logic import choose, described, known, on_a3, on_a5, require, when
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import dst, each, in_vec, row_major, same_dtype, src


def lines_fill_blocks(tile: Term) -> Rule:
    return when(
        row_major(tile),
        (tile.cols * tile.itemsize).multiple_of(BLOCK_BYTES),
        otherwise=(tile.rows * tile.itemsize).multiple_of(BLOCK_BYTES),
    )


class TTransOp(VectorOp):
    """Transpose a tile: `dst[j, i] = src[i, j]`."""

    name = "pto.ttrans"

    # Other shapes are transposed element by element, with no use of the scratch tile.
    _by_blocks = described(
        "the transpose",
        "done in whole blocks",
        dst.cols.multiple_of(choose((src.itemsize == 1, 32), otherwise=16))
        & (src.cols * src.itemsize).multiple_of(BLOCK_BYTES)
        & (src.cols * src.itemsize <= 255 * BLOCK_BYTES),
    )
    src = reads()
    tmp = optional(scratch(only=_by_blocks))
    dst = writes()
    rules = require(
        same_dtype(src, dst, tmp),
        src.of(ALL_NUMBERS),
        on_a3(
            row_major(src),
            when(_by_blocks, tmp.nbytes >= src.nbytes),
            needs_scratch(when(_by_blocks, known(src.valid))),
        ),
        tmp.nbytes >= BLOCK_BYTES,
        on_a5(each(src, dst, rule=lines_fill_blocks)),
    )
    apart = (Apart(dst, (src,)), Apart(dst, (tmp,), only=_by_blocks))


def side_by_side(*sources: Term) -> Rule:
    return require(
        in_vec(*sources, dst),
        on_a5(row_major(*sources, dst)),
        each(*sources, rule=lambda source: source.valid_rows == dst.valid_rows),
    )


class TConcatOp(VectorOp):
    """Join two tiles side by side: each row of `dst` is the valid part of `src0`'s, then of `src1`'s."""

    name = "pto.tconcat"
    src0 = reads()
    src1 = reads()
    dst = writes()
    rules = require(
        same_dtype(src0, src1, dst),
        dst.of(ALL_NUMBERS),
        side_by_side(src0, src1),
        src0.valid_cols + src1.valid_cols <= dst.cols,
    )
    apart = (Apart(dst, (src0,), same_start_is_safe=dst.cols == src0.cols), Apart(dst, (src1,)))


class TConcatIdxOp(VectorOp):
    """Join two tiles side by side, taking as much of each row as its index tile's first column says.

    That column holds the number of elements times the size in bytes of the index type.
    """

    name = "pto.tconcatidx"
    src0 = reads()
    src1 = reads()
    src0_idx = reads()
    src1_idx = reads()
    dst = writes()
    rules = require(
        same_dtype(src0, src1, dst),
        same_dtype(src0_idx, src1_idx),
        dst.of("i8 i16 i32 f16 bf16 f32"),
        src0_idx.of("i8 i16 i32"),
        side_by_side(src0, src1, src0_idx, src1_idx),
        each(src0_idx, src1_idx, rule=lambda lengths: lengths.valid_cols >= 1),
    )
