"""Transfers between global memory and tiles."""

from typing import Any

import numpy as np

from ptodialect.executor.faults import by, invalid
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.packing import check_read
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.sanitizer import undefined
from ptodialect.executor.semantics.movement import (
    PACKED,
    RELU_NOTE,
    as_read,
    converted,
    plain,
    tensor_result,
    unmodelled_conversion,
)
from ptodialect.executor.semantics.scale_loads import ScaleLoad
from ptodialect.ir.conv_tiles import ConvLayout, ConvTileBufType
from ptodialect.ir.enums import AtomicType, LoadCachePolicy, ReluPreMode
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.ops.scale_windows import loads_scales
from ptodialect.ir.target import Arch


def adjacent_axes(layout: Layout) -> tuple[int, ...]:
    """The axes of a view along which a transfer of such a tile can take elements to be adjacent."""
    return (-1, -2) if layout.boxed else (-1,) if layout.order == "row" else (-2,)


def _check_runs(view: View, tile: Tile) -> None:
    shape, strides = view.shape, view.strides
    for axis in adjacent_axes(tile.layout):
        if len(shape) < -axis or shape[axis] <= 1 or strides[axis] == 1:
            return
    if tile.rows * tile.cols > 1:
        raise invalid(
            f"a transfer copies runs of adjacent elements, but this view of {view.buffer.name} has the "
            f"strides {list(strides)}; a device would ignore the {strides[axis]}"
        )


def _moved_shape(arch: Arch, view: View, tile: Tile) -> tuple[int, int]:
    """The view says how many lines move, though fewer may be valid. A2/A3 also takes their length from it."""
    valid, layout = (tile.rows, tile.cols), tile.layout
    if view.extents == valid or len(view.extents) != 2 or layout.space == "acc" or not all(valid):
        return valid
    rows, cols = (
        max(n, min(m, whole)) for n, m, whole in zip(valid, view.extents, tile.whole.shape, strict=True)
    )
    if view.extents[0] < valid[0] or view.extents[1] < valid[1]:
        return valid
    if arch is Arch.A3 and layout.boxed:
        return rows, cols
    shape, lines, length = (
        ((rows, tile.cols), rows, 1) if layout.lines_are_rows else ((tile.rows, cols), cols, 0)
    )
    if arch is Arch.A3 and lines > 1 and view.shape[length] != valid[length]:
        raise invalid(
            f"the lines of this {by(view.shape)} view are longer than those of the {by(valid)} valid region, "
            "and A2/A3 would start each but the first in the wrong place"
        )
    return shape


def padding_options(op: Any) -> str | None:
    options = ("pad_value", "left_padding_num", "right_padding_num", "init_condition")
    if any(getattr(op, name) is not None for name in options) or op.init_out_buffer:
        return "no public source says what its padding options do"
    if op.pad_mode not in (None, "PadNull"):
        return "no public source says what `pad_mode` does"
    return tensor_result(op)


def loads_conv_tile(op: Any) -> bool:
    return isinstance(op.dst.type, ConvTileBufType)


def _conv_view(view: Any) -> str | None:
    if isinstance(layout := getattr(view.type, "layout", None), ConvLayout):
        return f"a view in the layout {layout} is modelled only as the source of a convolution tile"
    return None


def _unmodelled_load(op: Any) -> str | None:
    return padding_options(op) or _conv_view(op.src)


@semantics("pto.tload", refuse=_unmodelled_load, note="Refused with `pad_mode` or the other padding options.")
def tload(arch: Arch, src: View, dst: Tile) -> None:
    if not (dst.rows and dst.cols):
        return
    _check_runs(src, dst)
    values, layout = src.read(_moved_shape(arch, src, dst)), dst.layout
    left_open = dst.load(values if src.dtype is layout.dtype else values.view(layout.dtype))
    if left_open is not None:
        undefined(left_open)


def _is_displaced(op: Any) -> bool:
    return op.offset is not None and op.cache_policy is LoadCachePolicy.L2_BYPASS


ALIAS = {"offset": lambda op: op.offset if _is_displaced(op) else 0}


def check_alias(offset: int) -> None:
    if offset:
        raise invalid(f"its offset is {offset}, and memory has no uncached alias here; pass 0")


@semantics(
    "pto.tload",
    when=lambda op: _is_displaced(op) and not loads_conv_tile(op),
    refuse=_unmodelled_load,
    given={"scales": lambda op: ScaleLoad(op) if loads_scales(op) else None},
    note="Memory has no uncached alias here, so an `offset` that counts must be 0.",
)
def tload_past_l2(arch: Arch, src: View, dst: Tile, offset: int, scales: ScaleLoad | None) -> None:
    check_alias(offset)
    if scales:
        scales(src, dst)
    else:
        tload(arch, src, dst)


@semantics("pto.get_l2_cache_offset", note="It is 0, since memory has no uncached alias here.")
def l2_cache_offset() -> int:
    return 0


@semantics("pto.tload", when=loads_scales, refuse=_unmodelled_load, given={"scales": ScaleLoad})
def tload_scales(src: View, dst: Tile, scales: ScaleLoad) -> None:
    scales(src, dst)


@semantics("pto.tprefetch")
def tprefetch(src: View, dst: Tile) -> None:
    """The view passes through the tile piece by piece, with its rows packed, and the last piece stays."""
    values = src.whole()
    if not values.size:
        return
    piece, (height, width) = np.atleast_2d(values[(-1,) * (values.ndim - 2)]), dst.layout.shape
    block = BLOCK_BYTES // values.itemsize
    if piece.size > height * width:
        piece = piece[(len(piece) - 1) // height * height :, (piece.shape[1] - 1) // width * width :]
    rows, cols = piece.shape
    places = np.arange(rows)[:, None] * (cols + -cols % block) + np.arange(cols)
    flat = dst.flat
    flat[places[places < flat.size]] = piece.view(dst.dtype)[places < flat.size]


def _stores_bits(op: Any) -> bool:
    return plain(op) and op.atomic_type is not AtomicType.ADD


@semantics("pto.tstore", when=_stores_bits, refuse=lambda op: tensor_result(op) or _conv_view(op.dst))
def tstore(arch: Arch, src: Tile, dst: View) -> None:
    _check_runs(dst, src)
    if src.shadow is not None:
        check_read(src, src.rows, src.cols)
    dst.write(src.corner(*_moved_shape(arch, dst, src)))


@semantics(
    "pto.tstore",
    refuse=lambda op: unmodelled_conversion(op) or _conv_view(op.dst),
    given=PACKED,
    note=RELU_NOTE,
)
def tstore_converted(
    arch: Arch,
    src: Tile,
    dst: View,
    fp: Tile | None,
    pre_quant_scalar: int | None,
    relu_pre_mode: ReluPreMode,
    atomic_type: AtomicType,
    reads_packed: bool,
) -> None:
    _check_runs(dst, src)
    values = as_read(src, reads_packed).corner(*_moved_shape(arch, dst, src))
    values = converted(src, values, dst.dtype, fp, pre_quant_scalar, relu_pre_mode)
    dst.write(values, add=atomic_type is AtomicType.ADD)
