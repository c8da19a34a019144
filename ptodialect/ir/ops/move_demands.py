"""What the device's library demands on each route of a move, an extraction or an insertion."""

from ptodialect.ir.enums import AccToVecMode, CompactMode, Space
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.ops.allocation import box_cols, box_rows
from ptodialect.ir.ops.routes import as_written, goes, one_element, quantizes, unless_vpto
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    described,
    doubtful,
    is_a3,
    on_a3,
    on_a5,
    require,
    unless,
    when,
)
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import (
    combinations,
    dn,
    dst,
    each,
    nn,
    nz,
    round_up,
    row_major,
    same,
    same_dtype,
    src,
    zn,
    zz,
)
from ptodialect.ir.scale_layouts import BOX_GROUPS, BOX_LINES

first_row, first_col = Ref("index_row").constant, Ref("index_col").constant
_BOX_BYTES = 512
_BIAS_BURST, _SCALE_BURST = 64, 128


def _row_bytes(tile: Term) -> Term:
    return tile.cols * tile.itemsize


def _in_squares(tile: Term) -> Rule:
    side = choose((tile.itemsize == 1, 32), otherwise=16).called("the side of a transposed box")
    return tile.rows.multiple_of(side) & tile.cols.multiple_of(side)


_is_vector = described(src, "one row", (src.rows == 1) & row_major(src))
_transposes = described("the move", "a transposition of boxes", src.slayout != dst.slayout)
_copies_all = (dst.compact != CompactMode.NORMAL) & (src.itemsize > 1)
_same_layout = same(src.blayout, dst.blayout) & same(src.slayout, dst.slayout)

to_cube = when(
    goes(Space.MAT, Space.LEFT, Space.RIGHT),
    on_a5(same_dtype(src, dst), dst.of("i8 si8 f16 bf16 f32 low_precision")),
    src.itemsize == dst.itemsize,
    when(dst.space == Space.RIGHT, zn(dst), otherwise=when(is_a3, zz(dst), otherwise=nz(dst))),
    when(
        _is_vector & (dst.space == Space.LEFT),
        each(src, dst, rule=lambda tile: _row_bytes(tile).multiple_of(_BOX_BYTES)),
        otherwise=(
            advise("the cube unit's loads take their source for boxes", nz(src) | zn(src)),
            when(
                _transposes, when(is_a3 | _copies_all, _in_squares(src)), when(_copies_all, _in_squares(dst))
            ),
        ),
    ),
)
to_tables = require(
    when(
        goes(Space.MAT, Space.BIAS),
        src.rows == 1,
        on_a3(
            combinations((src, dst), ("int32", "int32"), ("f16 f32", "f32")),
            _row_bytes(src).multiple_of(_BIAS_BURST),
        ),
        on_a5(
            combinations((src, dst), ("int32", "int32"), ("f16 bf16 f32", "f32")),
            _row_bytes(dst).multiple_of(_BIAS_BURST),
        ),
    ),
    when(
        goes(Space.MAT, Space.SCALING),
        when(
            dst.of("f8E8M0") & (zz(dst) | nn(dst)),
            same_dtype(src, dst),
            _same_layout,
            otherwise=unless_vpto(dst.of("int64"), src.rows == 1, _row_bytes(dst).multiple_of(_SCALE_BURST)),
        ),
    ),
)
from_accumulator = when(
    src.space == Space.ACC,
    nz(src),
    when(
        Ref("acc_to_vec_mode")
        .called("accToVecMode")
        .among(AccToVecMode.DUAL_MODE_SPLIT_M, AccToVecMode.DUAL_MODE_SPLIT_N),
        advise("nothing is converted on the way to both vector cores", ~quantizes, same_dtype(src, dst)),
        ~dn(dst),
    ),
    when(
        quantizes, doubtful(advise("between on-chip memories the library drops this scale", ~dst.of("f32")))
    ),
)
keeps_bytes = doubtful(advise("the bytes are copied as they lie, with no change of layout", _same_layout))
starts_on_a_box = when(
    goes(Space.MAT, Space.LEFT, Space.RIGHT) & (nz(src) | zn(src)),
    when(
        is_a3 & (dst.space == Space.LEFT),
        doubtful(first_row.multiple_of(box_rows(src)), first_col.multiple_of(box_cols(src))),
        otherwise=advise(
            "the load starts at the box that holds this element",
            first_row.multiple_of(box_rows(src)),
            first_col.multiple_of(box_cols(src)),
        ),
    ),
)


def _in_boxes(height: int, width: int) -> Rule:
    return require(
        first_row.multiple_of(height),
        first_col.multiple_of(width),
        each(src, dst, rule=lambda tile: tile.rows.multiple_of(height) & tile.cols.multiple_of(width)),
    )


_row_of_scales = round_up(as_written(dst).valid_cols, BLOCK_BYTES)
window_of_scales = require(
    zz(dst) | nn(dst),
    _same_layout,
    each(src, dst, rule=lambda tile: tile.fractal == 32),
    src.compact == CompactMode.NULL,
    dst.compact != CompactMode.ROW_PLUS_ONE,
    when(
        zz(dst) & (dst.rows == 1),
        src.rows == 1,
        first_col == 0,
        dst.cols >= _row_of_scales,
        otherwise=when(zz(dst), _in_boxes(BOX_LINES, BOX_GROUPS), otherwise=_in_boxes(BOX_GROUPS, BOX_LINES)),
    ),
)


def window_in_vec(window: Term) -> Rule:
    """On A2/A3 the smaller of two vec tiles moves in whole blocks, and a tail in pairs of bytes."""
    return when(
        is_a3 & goes(Space.VEC, Space.VEC),
        row_major(src, dst) | nz(src, dst),
        unless(
            one_element(as_written(window)),
            (first_col * window.itemsize).multiple_of(BLOCK_BYTES),
            (window.valid_cols * window.itemsize).multiple_of(2),
            when(nz(window), doubtful(first_row.multiple_of(16))),
        ),
    )
