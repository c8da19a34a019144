"""Ops that rearrange tiles without computing: transposition and concatenation."""

from ptodialect.ir.effects import own_flag
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import optional, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.stages import (
    ISSUED_IN_ORDER,
    TO_SCALAR,
    TO_VECTOR,
    Stages,
    Touches,
    on_scalar,
    on_vector,
    scalar_loop,
)
from ptodialect.ir.ops.vector_demands import valid_row_bytes
from ptodialect.ir.ops.vector_words import ALL_NUMBERS
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    described,
    doubtful,
    is_a3,
    known,
    on_a3,
    on_a5,
    require,
    when,
)
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import dst, each, in_vec, round_up, row_major, same_dtype, src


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
    _band = choose((src.itemsize == 1, 32), otherwise=16).called("16 (32 for bytes)")
    _through_tmp = is_a3 & dst.cols.multiple_of(_band)
    src = reads()
    tmp = optional(scratch(only=_through_tmp))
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
    _transposed = (round_up(src.valid_rows, _band) * round_up(valid_row_bytes(src), BLOCK_BYTES)).called(
        "the bytes of src's valid region, in whole blocks and bands of 16 rows (32 for bytes)"
    )
    library = require(
        in_vec(src, dst),
        row_major(src),
        doubtful(advise("the library writes dst row after row, whatever its layout", row_major(dst))),
        when(row_major(dst), dst.rows >= src.valid_cols, dst.cols >= src.valid_rows),
        when(_through_tmp, in_vec(tmp), tmp.nbytes >= _transposed),
        on_a5(
            when(
                src.bits < 32,
                advise(
                    "the library's indices have 16 bits",
                    when(src.rows < src.cols, dst.volume <= 2**16, otherwise=src.volume <= 2**16),
                ),
            )
        ),
    )
    apart = (
        Apart(dst, (src,), only=~_through_tmp),
        Apart(dst, (tmp,), only=_through_tmp),
        Apart(tmp, (src,), only=_through_tmp),
    )
    stages = (Stages(is_a3 & ~_through_tmp, scalar_loop(src, dst)),)
    touches = (Touches(dst, (src.valid_cols, src.valid_rows), only=row_major(dst)),)


_AFTER_LOADS = tuple(own_flag(Pipe.MTE2, Pipe.S))
_NARROW_INDICES = doubtful(
    advise(
        "the library places src1 by indices that are as wide as an element",
        when(dst.bits == 8, dst.valid_rows * dst.cols <= 2**8),
        when(dst.bits == 16, dst.valid_rows * dst.cols <= 2**16),
    )
)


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
    library = require(
        row_major(src0, src1, dst),
        on_a5(
            doubtful(src0.valid_cols + src1.valid_cols == dst.valid_cols),
            _NARROW_INDICES,
        ),
    )
    # On A2/A3 only the scalar pipe can begin in the middle of a block.
    stages = (
        Stages(
            is_a3 & ~valid_row_bytes(src0).multiple_of(BLOCK_BYTES),
            (on_vector(src0, dst), *TO_SCALAR, *_AFTER_LOADS, on_scalar(src1, dst), ISSUED_IN_ORDER),
        ),
    )
    touches = (Touches(dst, (dst.valid_rows, src0.valid_cols + src1.valid_cols)),)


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
    library = require(row_major(src0, src1, dst), on_a5(_NARROW_INDICES))
    apart = TConcatOp.apart
    stages = (
        Stages(is_a3, (*_AFTER_LOADS, on_scalar(src0_idx, src1_idx), *TO_VECTOR, on_vector(src0, src1, dst))),
    )
    touches = (Touches(src0_idx, (dst.valid_rows, 1)), Touches(src1_idx, (dst.valid_rows, 1)))
