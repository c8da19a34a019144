"""Moving tiles between memories."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import element_dtype, is_tile, tile_type
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.fixpipe import column_words, fixpipe
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics
from ptodialect.ir.enums import AccToVecMode, AtomicType, ReluPreMode, Space

_DUAL = (AccToVecMode.DUAL_MODE_SPLIT_M, AccToVecMode.DUAL_MODE_SPLIT_N)
_RELU_NOTE = "Refused with an activation other than `normal_relu`, or a conversion to `hif8`."


def _space(value: Any) -> Space:
    return tile_type(value.type).space


def _padding(op: Any) -> str | None:
    options = ("pad_value", "left_padding_num", "right_padding_num", "init_condition")
    if any(getattr(op, name) is not None for name in options) or op.init_out_buffer:
        return "no public source says what its padding options do"
    if op.pad_mode not in (None, "PadNull"):
        return "no public source says what `pad_mode` does"
    return tensor_result(op)


def tensor_result(op: Any) -> str | None:
    if op.results:
        return "the form with a tensor result is not modelled"
    return None


@semantics(
    "pto.tload",
    refuse=_padding,
    note="Fills the tile beyond its valid region with the pad value, as the simulator does. "
    "Refused with `pad_mode` or the other padding options.",
)
@semantics("pto.tprefetch")
def tload(src: View, dst: Tile) -> None:
    values = src.read((dst.rows, dst.cols))
    dst.load(values if src.dtype is dst.layout.dtype else values.view(dst.dtype))


def plain(op: Any) -> bool:
    """Whether bits move unchanged, within one core."""
    src, dst = op.src, op.dst
    crossing = is_tile(dst.type) and (_space(src) is Space.VEC) != (_space(dst) is Space.VEC)
    return (
        not crossing
        and op.fp is None
        and op.pre_quant_scalar is None
        and op.relu_pre_mode is ReluPreMode.NO_RELU
        and element_dtype(src.type) == element_dtype(dst.type)
    )


def _adds(op: Any) -> bool:
    return op.atomic_type is AtomicType.ADD


@semantics("pto.tstore", when=lambda op: plain(op) and not _adds(op), refuse=tensor_result)
def tstore(src: Valid, dst: View) -> None:
    dst.write(src)


@semantics("pto.tmov", when=plain, refuse=tensor_result)
def tmov(src: Valid, dst: Tile) -> None:
    if src.shape == (dst.rows, dst.cols):
        dst.out[...] = src
    else:
        rows, cols = map(min, src.shape, dst.whole.shape)
        dst.part(0, 0, rows, cols)[...] = src[:rows, :cols]


@semantics("pto.textract", when=plain)
def textract(src: Tile, index_row: int, index_col: int, dst: Tile) -> None:
    if dst.rows and dst.cols:
        values = src.part(index_row, index_col, dst.rows, dst.cols)
        dst.out[...] = values


def _converted(
    src: Tile,
    values: Array,
    dtype: DType,
    fp: Tile | None,
    scalar: int | None,
    relu_pre_mode: ReluPreMode,
) -> Array:
    if src.layout.space != "acc" and values.itemsize == dtype.itemsize:
        return values.view(dtype)
    words = None if scalar is None else np.array([scalar % 2**64], np.uint64)
    if fp is not None:
        words = column_words(fp, values.shape[1])
    return fixpipe(values, dtype, words, relu_pre_mode is ReluPreMode.NORMAL_RELU)


def _conversion(op: Any) -> str | None:
    if op.relu_pre_mode not in (ReluPreMode.NO_RELU, ReluPreMode.NORMAL_RELU):
        return f"no public source says where `{op.relu_pre_mode}` takes its parameters"
    if _space(op.src) is Space.ACC and str(op.dst.type.element) == "!pto.hif8":
        return "the accumulator's conversion to hif8 is not modelled"
    if op.fp is not None and _space(op.src) is not Space.ACC:
        return "its form with a third tile is modelled only from the accumulator"
    return tensor_result(op)


@semantics("pto.tstore", refuse=_conversion, note=_RELU_NOTE)
def tstore_converted(
    src: Tile,
    dst: View,
    fp: Tile | None,
    pre_quant_scalar: int | None,
    relu_pre_mode: ReluPreMode,
    atomic_type: AtomicType,
) -> None:
    values = _converted(src, src.valid, dst.dtype, fp, pre_quant_scalar, relu_pre_mode)
    dst.write(values, add=atomic_type is AtomicType.ADD)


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


@semantics("pto.tmov", refuse=_conversion, note=_RELU_NOTE)
def tmov_converted(
    core: CoreState,
    src: Tile,
    dst: Tile,
    fp: Tile | None,
    pre_quant_scalar: int | None,
    relu_pre_mode: ReluPreMode,
    acc_to_vec_mode: AccToVecMode | None,
) -> None:
    values = _converted(src, src.valid, dst.dtype, fp, pre_quant_scalar, relu_pre_mode)
    _deliver(core, values, dst, 0, 0, acc_to_vec_mode)


@semantics("pto.textract", refuse=_conversion, note=_RELU_NOTE)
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
) -> None:
    values = src.part(index_row, index_col, dst.rows, dst.cols)
    values = _converted(src, values, dst.dtype, fp, pre_quant_scalar, relu_pre_mode)
    _deliver(core, values, dst, 0, 0, acc_to_vec_mode)


@semantics("pto.tinsert", refuse=_conversion, note=_RELU_NOTE)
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
) -> None:
    values = _converted(src, src.valid, dst.dtype, fp, pre_quant_scalar, relu_pre_mode)
    _deliver(core, values, dst, index_row, index_col, acc_to_vec_mode)
