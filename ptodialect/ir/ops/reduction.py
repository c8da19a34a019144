"""Reductions of each row, or of each column, to one element."""

from ptodialect.ir.enums import BLayout
from ptodialect.ir.fields import optional, prop, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.ops.stages import Stages, Touches, on_vector, scalar_loop
from ptodialect.ir.ops.vector_demands import row_bytes, signed, signed_on_a3, valid_row_bytes
from ptodialect.ir.ops.vector_words import (
    ALL_NUMBERS,
    FLOATS,
    NUMBERS,
    NUMBERS_AND_BF16,
    NUMBERS_AND_INT8,
    REPEAT_BYTES,
    has_data,
    is_empty,
    is_set,
)
from ptodialect.ir.properties import BOOL
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    described,
    doubtful,
    is_a3,
    is_a5,
    known,
    on_a3,
    on_a5,
    require,
    surely,
    unless,
    when,
)
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.surroundings import declared
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    col_major,
    dn,
    dst,
    elements,
    full_precision,
    identical,
    in_vec,
    larger,
    nd,
    round_up,
    row_major,
    same,
    same_dtype,
    smaller,
    src,
    tmp,
    unboxed,
)
from ptodialect.ir.syntax.template import one_of

_ONE_PER_ROW = has_data(src) & same(src.valid_rows, dst.valid_rows) & (dst.valid_cols == 1)
_row_bytes = valid_row_bytes(src)
_LONG_ROWS = described(
    "a valid row of src", "over 256 bytes", (row_bytes(src) > REPEAT_BYTES) & (_row_bytes > REPEAT_BYTES)
)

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


_FOLDED_IN_BLOCKS = described(
    src,
    "a whole f32 tile of 64x128, 32x256, 16x512 or 8x1024, reduced to a column",
    src.of("f32")
    & declared(src).valid.among((64, 128), (32, 256), (16, 512), (8, 1024))
    & (src.valid == src.shape)
    & col_major(dst)
    & surely(declared(dst).valid_cols == 1),
)


def _folding_scratch(repeats: Term | int, label: str) -> Rule:
    """A2/A3 folds each long row of floats into this many repeats, in the same row of `tmp`."""
    advice = "a scratch tile with the shape of src is always enough"
    folded = (larger(repeats, 1) * REPEAT_BYTES).called(label)
    return on_a3(
        when(
            src.of("float") & _LONG_ROWS,
            when(
                _FOLDED_IN_BLOCKS,
                advise(advice, tmp.nbytes >= 4096),
                otherwise=advise(advice, row_bytes(tmp) >= folded, tmp.rows >= src.valid_rows),
            ),
        )
    )


def _hazards(dst_trails_src: Rule) -> tuple[Apart, ...]:
    return (
        Apart(dst, (src,), same_start_is_safe=dst_trails_src),
        Apart(dst, (tmp,), only=is_a3),
        Apart(tmp, (src,), only=is_a3, same_start_is_safe=(tmp.cols == src.cols) & _LONG_ROWS),
    )


_ENDS_ON_SCALAR = (on_vector(src, tmp), *scalar_loop(tmp, dst))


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


def _numbers_or_newer(form: str, a5: str) -> Rule:
    return relaxed("0.77", form, src.of(NUMBERS), to=elements(src, a3=NUMBERS, a5=a5))


_INTO_A_COLUMN = unboxed(dst) & when(dst.blayout == BLayout.COL_MAJOR, dst.cols == 1)
_VALUE_OF_EACH_ROW = require(_INTO_A_COLUMN, same_dtype(src, dst), unless(is_empty(dst), _ONE_PER_ROW))


class RowReduction(ReductionWithScratch):
    apart = _hazards(row_bytes(dst) <= row_bytes(src))
    touches = (Touches(dst, (src.valid_rows, 1), only=dst.valid_cols > 0),)


class RowValue(RowReduction):
    library = require(special_case(src.of("int8"), usually=signed(src)))


class RowFold(RowValue):
    tmp = optional(scratch(only=is_a3 & (src.of("int") | _LONG_ROWS)))
    stages = (Stages(is_a3 & src.of("int"), _ENDS_ON_SCALAR),)


class TRowSumOp(RowFold):
    """Add up each row: `dst[i, 0] = sum(src[i, :])`."""

    name = "pto.trowsum"
    rules = require(src.of(NUMBERS), _VALUE_OF_EACH_ROW)
    library = require(
        _folding_scratch(
            _row_bytes // (2 * REPEAT_BYTES), "256 for each whole 512 in a valid row of src, and at least 256"
        )
    )


class RowExtreme(RowFold):
    rules = require(_numbers_or_newer("of 8-bit integers", NUMBERS_AND_INT8), _VALUE_OF_EACH_ROW)
    library = require(_folding_scratch(1, "one repeat of 256"))


class TRowMaxOp(RowExtreme):
    """The largest element of each row: `dst[i, 0] = max(src[i, :])`."""

    name = "pto.trowmax"


class TRowMinOp(RowExtreme):
    """The smallest element of each row: `dst[i, 0] = min(src[i, :])`."""

    name = "pto.trowmin"


class TRowProdOp(RowValue):
    """Multiply up each row: `dst[i, 0] = prod(src[i, :])`."""

    name = "pto.trowprod"
    rules = require(src.of(NUMBERS), _VALUE_OF_EACH_ROW)
    stages = (Stages(is_a3, _ENDS_ON_SCALAR),)


class RowPosition(RowReduction):
    tmp = optional(scratch(only=is_a3 & _LONG_ROWS))
    rules = require(
        _numbers_or_newer("of bf16", NUMBERS_AND_BF16),
        _INTO_A_COLUMN,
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
    library = require(on_a3(advise("the instruction takes floats only", src.of(FLOATS))))
    stages = (Stages(is_a3 & _LONG_ROWS, _ENDS_ON_SCALAR),)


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
    # A2/A3 keeps a count, the best values and, for 16 bits, their positions, a repeat's width of each.
    _scratch_bytes = (
        smaller(round_up(_row_bytes, BLOCK_BYTES), REPEAT_BYTES) * choose((src.bits == 16, 3), otherwise=2)
    ).called("two runs (three for 16 bits) of a valid row of src, in whole blocks and up to 256 bytes")
    library = require(
        on_a3(
            src.of("ui16 ui32 f16 f32"),
            tmp.nbytes >= _scratch_bytes,
            when(src.bits == 16, doubtful(advise("positions pass through an f16", src.valid_rows <= 2049))),
        )
    )
    apart = _hazards(is_a5 & (src.bits == 32))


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
    library = require(signed_on_a3(src))
    # A2/A3 begins with a copy of the first row.
    apart = (Apart(dst, (src,), only=is_a3 & tmp.absent, same_start_is_safe=True),)
    touches = (Touches(dst, (1, src.valid_cols), only=dst.valid_rows > 0),)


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
    is_binary = optional(prop(BOOL, "isBinary"))
    src = reads()
    tmp = optional(scratch(only=surely(is_set(is_binary))))
    dst = writes()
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
    library = require(
        when(
            is_set(is_binary),
            advise("each pair of rows goes to a row of tmp", tmp.rows >= src.valid_rows // 2),
        )
    )
