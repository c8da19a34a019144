"""Moving tiles between on-chip memories."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import element_dtype, element_name, is_tile, layout_of, tile_type
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.faults import by, invalid
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.fixpipe import fixpipe, quantisation_words
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.packing import check_read, note_written, packed
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.ir.enums import AccToVecMode, CompactMode, ReluPreMode, SLayout, Space
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.target import Arch, arch_of
from ptodialect.ir.tiles import TileBufType

_DUAL = (AccToVecMode.DUAL_MODE_SPLIT_M, AccToVecMode.DUAL_MODE_SPLIT_N)
_BOX_SIDE = 16
_AT_ORIGIN = {"index_row": lambda op: 0, "index_col": lambda op: 0}
RELU_NOTE = "Refused with an activation other than `normal_relu`, or a conversion to `hif8`."


def _space(value: Any) -> Space:
    return tile_type(value.type).space


def tensor_result(op: Any) -> str | None:
    if op.results:
        return "the form with a tensor result is not modelled"
    return None


def _reads_packed(op: Any) -> bool:
    source = op.operands[0].type
    return is_tile(source) and source.space is Space.ACC and op.reads_packed(arch_of(op))


PACKED = {"reads_packed": _reads_packed}


def as_read(tile: Tile, reads_packed: bool) -> Tile:
    """An accumulator at the pitch that an op assumes."""
    if reads_packed:
        tile = packed(tile, tile.rows, tile.cols)
    if tile.shadow is not None:
        check_read(tile, tile.rows, tile.cols)
    return tile


def plain(op: Any) -> bool:
    """Whether a store leaves bits unchanged, and finds them where the tile's type says."""
    return (
        op.fp is None
        and op.pre_quant_scalar is None
        and op.relu_pre_mode is ReluPreMode.NO_RELU
        and element_dtype(op.src.type) == element_dtype(op.dst.type)
        and not _reads_packed(op)
    )


def _whole_blocks(count: int, layout: Layout) -> int:
    return count + -count % (layout.box[1] if layout.boxed else BLOCK_BYTES // layout.dtype.itemsize)


def _within(tile: Tile, row: int, col: int, shape: tuple[int, int], valid: tuple[int, int]) -> Array:
    """As much of a rectangle as the tile holds, which must include its `valid` corner."""
    height, width = tile.whole.shape
    rows, cols = max(min(shape[0], height - row), valid[0]), max(min(shape[1], width - col), valid[1])
    return tile.part(row, col, rows, cols)


def packed_by(op: Any) -> tuple[int, int] | None:
    """What a move out of mat rounds the valid shape up to, where it does not copy the whole tile."""
    src, dst, layout = tile_type(op.src.type), tile_type(op.dst.type), layout_of(op.dst.type)
    transposes = src.slayout not in (dst.slayout, SLayout.NONE_BOX)
    always = op.name == "pto.tmov" or dst.space is Space.RIGHT or arch_of(op) is Arch.A5
    if not layout.boxed or not (
        dst.compact is CompactMode.NORMAL or (transposes and always and layout.dtype.itemsize == 1)
    ):
        return None
    return (_BOX_SIDE, _BOX_SIDE) if transposes and layout.dtype.itemsize == 4 else layout.box


def _from_mat(op: Any) -> bool:
    return isinstance(op.src.type, TileBufType) and _space(op.src) is Space.MAT


def _takes_scales(op: Any) -> bool:
    return _from_mat(op) and element_name(op.dst.type) == "!pto.f8E8M0"


@semantics(
    "pto.tmov",
    when=_from_mat,
    refuse=tensor_result,
    given={"unit": packed_by} | _AT_ORIGIN,
)
@semantics("pto.textract", when=lambda op: _from_mat(op) and not _takes_scales(op), given={"unit": packed_by})
def from_mat(src: Tile, index_row: int, index_col: int, dst: Tile, unit: tuple[int, int] | None) -> None:
    valid, shape = (dst.rows, dst.cols), dst.layout.shape
    if valid == shape:
        values = src.part(index_row, index_col, *shape)
    elif not all(valid):
        return
    elif unit is None:
        values = _within(src, index_row, index_col, shape, valid)
    else:
        rows, cols = (min(n + -n % side, whole) for n, side, whole in zip(valid, unit, shape, strict=True))
        values = _within(src, index_row, index_col, (rows, cols), valid)
        dst = packed(dst, rows, cols)
    if src.dtype is not dst.dtype and src.dtype.itemsize == dst.dtype.itemsize:
        values = values.view(dst.dtype)
    (dst.out if valid == shape else dst.part(0, 0, *values.shape))[...] = values
    if dst.shadow is not None:
        note_written(dst, *values.shape)
        if values.shape != valid:
            dst.doubt()


@semantics("pto.textract", when=_takes_scales, given={"unit": packed_by})
def textract_scales(
    src: Tile, index_row: int, index_col: int, dst: Tile, unit: tuple[int, int] | None
) -> None:
    height, width = box = src.layout.box
    if index_row % height or index_col % width:
        raise invalid(f"scales move in {by(box)} boxes, but ({index_row}, {index_col}) is inside one")
    from_mat(src, index_row, index_col, dst, unit)


def _in_vec(op: Any) -> bool:
    return _space(op.src) is Space.VEC is _space(op.dst) and op.fp is None


def _as_laid_out(src: Tile, dst: Tile) -> Tile:
    """`dst`'s bytes in the layout of `src`, for a copy that changes no layout."""
    source, target = src.place[2], dst.place[2]
    if (source.order, source.box, source.box_order) == (target.order, target.box, target.box_order):
        return dst
    layout = source.reshaped(*target.shape, target.element)
    return dst.place[0].tile(layout, dst.address, dst.rows, dst.cols)


@semantics("pto.tmov", when=_in_vec, refuse=tensor_result)
def tmov_in_vec(arch: Arch, src: Tile, dst: Tile) -> None:
    rows, cols, layout = min(src.rows, dst.rows), min(src.cols, dst.cols), dst.layout
    if arch is Arch.A3:
        if src.layout.order != layout.order or src.layout.box != layout.box:
            dst = _as_laid_out(src, dst)
        if layout.lines_are_rows and cols < layout.cols:
            cols = min(_whole_blocks(cols, layout), src.whole.shape[1], dst.whole.shape[1])
            dst.doubt()
    elif layout.boxed and layout.order == "col" and not src.layout.boxed:
        dst = packed(dst, dst.rows, dst.cols)
    values = src.corner(rows, cols)
    dst.corner(rows, cols)[...] = values if src.dtype is layout.dtype else values.view(layout.dtype)


@semantics("pto.textract", when=_in_vec)
def textract_in_vec(src: Tile, index_row: int, index_col: int, dst: Tile) -> None:
    if dst.rows and dst.cols:
        values = src.part(index_row, index_col, dst.rows, dst.cols)
        dst.out[...] = values


def converted(
    src: Tile,
    values: Array,
    dtype: DType,
    fp: Tile | None,
    scalar: int | None,
    relu_pre_mode: ReluPreMode,
    first_col: int = 0,
) -> Array:
    """Values as they leave their memory. `first_col` says which of `fp`'s words is the first column's."""
    if src.layout.space != "acc":
        return values.view(dtype)
    words = None if scalar is None else np.array([scalar % 2**64], np.uint64)
    if fp is not None:
        words = quantisation_words(fp, first_col, values.shape[1], src.cols - first_col)
    return fixpipe(values, dtype, words, relu_pre_mode is ReluPreMode.NORMAL_RELU)


def unmodelled_conversion(op: Any) -> str | None:
    if op.relu_pre_mode not in (ReluPreMode.NO_RELU, ReluPreMode.NORMAL_RELU):
        return f"no public source says where `{op.relu_pre_mode}` takes its parameters"
    source, target = element_dtype(op.src.type), element_dtype(op.dst.type)
    if _space(op.src) is not Space.ACC:
        if op.fp is not None:
            return "its form with a third tile is modelled only from the accumulator"
        if source.itemsize != target.itemsize:
            return "the library copies only between elements of one size"
    elif str(op.dst.type.element) == "!pto.hif8":
        return "the accumulator's conversion to hif8 is not modelled"
    elif op.fp is None and op.pre_quant_scalar is None and (source.kind in "iu") != (target.kind in "iu"):
        return "without a scale, the library does not convert between integers and floats"
    return tensor_result(op)


def _deliver(
    core: CoreState, values: Array, dst: Tile, row: int, col: int, mode: AccToVecMode | None
) -> None:
    """Write into a tile, in the memory of whichever core of the block has its kind."""
    if not values.size:
        return
    to_vector = dst.layout.space == "vec"
    if len(core.launch.roles) == 1 or to_vector == core.is_vector:
        tiles = [dst]
    elif not to_vector:
        tiles = [core.chip_of("cube", 0).counterpart(dst)]
    else:
        lanes = (0, 1) if mode in _DUAL else (int(mode is AccToVecMode.SINGLE_MODE_VEC1),)
        tiles = [core.chip_of("vector", lane).counterpart(dst) for lane in lanes]
    halves = np.array_split(values, 2, axis=_DUAL.index(mode)) if mode in _DUAL else [values]
    for tile, half in zip(tiles, halves, strict=False):
        tile.part(row, col, *half.shape)[...] = half


@semantics("pto.tmov", refuse=unmodelled_conversion, given=PACKED | _AT_ORIGIN, note=RELU_NOTE)
@semantics("pto.tinsert", refuse=unmodelled_conversion, given=PACKED, note=RELU_NOTE)
def tinsert(
    core: CoreState,
    src: Tile,
    index_row: int,
    index_col: int,
    dst: Tile,
    fp: Tile | None,
    pre_quant_scalar: int | None,
    relu_pre_mode: ReluPreMode,
    acc_to_vec_mode: AccToVecMode | None,
    reads_packed: bool,
) -> None:
    layout, source = dst.layout, as_read(src, reads_packed)
    values = source.valid
    if src.layout.space == "acc":
        if layout.boxed and values.size and acc_to_vec_mode not in _DUAL:
            # Into boxes go all the rows, and whole boxes of columns.
            room = (layout.rows - index_row, min(_whole_blocks(src.cols, layout), layout.cols - index_col))
            values = _within(source, 0, 0, room, (src.rows, src.cols))
        if layout.element == "f32":
            fp = pre_quant_scalar = None
    elif layout.space == "mat" and layout.boxed and _is_nd(src):
        dst = _as_laid_out(src, dst)
    values = converted(src, values, dst.dtype, fp, pre_quant_scalar, relu_pre_mode)
    _deliver(core, values, dst, index_row, index_col, acc_to_vec_mode)


def _is_nd(tile: Tile) -> bool:
    return not tile.layout.boxed and tile.layout.order == "row"


@semantics("pto.textract", refuse=unmodelled_conversion, given=PACKED, note=RELU_NOTE)
def textract_converted(
    core: CoreState,
    src: Tile,
    index_row: int,
    index_col: int,
    dst: Tile,
    fp: Tile | None,
    pre_quant_scalar: int | None,
    relu_pre_mode: ReluPreMode,
    acc_to_vec_mode: AccToVecMode | None,
    reads_packed: bool,
) -> None:
    layout, valid = dst.layout, (dst.rows, dst.cols)
    shape = valid
    if src.layout.space == "acc":
        if acc_to_vec_mode in _DUAL:
            shape = (src.rows, src.cols)
        else:
            shape = (dst.rows, min(_whole_blocks(dst.cols, layout), layout.cols))
        if layout.space == "vec" and fp is None and pre_quant_scalar is None and acc_to_vec_mode is None:
            relu_pre_mode = ReluPreMode.NO_RELU
        if layout.element == "f32":
            fp = pre_quant_scalar = None
    elif layout.boxed and _is_nd(src):
        dst = _as_laid_out(src, dst)
    values = _within(as_read(src, reads_packed), index_row, index_col, shape, valid)
    values = converted(src, values, dst.dtype, fp, pre_quant_scalar, relu_pre_mode, index_col)
    _deliver(core, values, dst, 0, 0, acc_to_vec_mode)
