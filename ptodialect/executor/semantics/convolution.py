"""Convolution tiles: loading them, and unfolding or extracting the factors of a product from them."""

from typing import Any

import numpy as np
from xdsl.dialects.builtin import FloatAttr

from ptodialect.diagnostics import hint
from ptodialect.executor.elements import Array, DType, as_element
from ptodialect.executor.faults import Fault, by, invalid, out_of_bounds
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.layout import ConvTileLayout
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.packing import note_written, packed
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.sanitizer import undefined
from ptodialect.executor.semantics.transfer import ALIAS, check_alias, loads_conv_tile, padding_options
from ptodialect.ir.conv_tiles import (
    DEFAULT_CONFIG,
    FRACTAL_ROWS,
    WEIGHTS,
    ConvLayout,
    ConvTileBufType,
    ConvTileConfigAttr,
)
from ptodialect.ir.effects import SetRegister
from ptodialect.ir.ops.conv_operands import PLAIN_AXES, fits, ignored_stride, plain_extents
from ptodialect.ir.ops.convolution import Img2ColRegister, RegisterKey, Unfolding
from ptodialect.ir.target import Arch, arch_of

_CODE = "img2col-config"
_SOURCE = {"type": lambda op: op.src.type}
_PADDING_BYTES = 4


@semantics(
    "pto.tload",
    when=loads_conv_tile,
    refuse=padding_options,
    given={"layout": lambda op: op.src.type.layout, "type": lambda op: op.dst.type, **ALIAS},
)
def tload_conv(
    arch: Arch, src: View, dst: Tile, layout: ConvLayout, type: ConvTileBufType, offset: int
) -> None:
    check_alias(offset)
    if not fits(src.shape, layout, type):
        raise invalid(
            f"this {by(src.shape)} {layout} view does not match a {by(type.shape)} {type.layout} tile"
        )
    if (axis := ignored_stride(arch, layout, type, src.shape, src.strides)) is not None:
        raise invalid(
            f"the load copies the last axes as one run, but this view of {src.buffer.name} has the strides "
            f"{list(src.strides)}; a device would ignore the {src.strides[axis]}"
        )
    values = src.whole().view(dst.dtype)
    if layout not in PLAIN_AXES:
        dst.out[...] = values.reshape(-1, type.c0)
        return
    blocks = _in_blocks(values, layout, type.c0)
    images, depth, c1 = blocks.shape[:3]
    if type.layout in WEIGHTS:
        # Each block of channels gets an equal share of the rows, whatever the filter's size.
        share, columns = type.shape[0] // c1, type.matrix[1]
        taps = blocks.transpose(2, 1, 3, 4, 0, 5).reshape(c1, -1, images, type.c0)
        target = dst.valid[: c1 * share * columns].reshape(c1, share, columns, type.c0)
        target[:, : taps.shape[1], :images] = taps
    else:
        dst.valid.reshape(images, -1, *type.shape[-4:])[:, :depth, :c1] = blocks
    dst.doubt()


def _in_blocks(values: Array, layout: ConvLayout, c0: int) -> Array:
    """A tensor as (N, D, C1, H, W, C0), with zeros past its last channel."""
    extents = plain_extents(layout, values.shape)
    assert extents is not None
    images, channels, depth, height, width = (extents[name] for name in "NCDHW")
    axes = list(extents)
    values = values.reshape(*extents.values()).transpose([axes.index(name) for name in "NDHWC"])
    filled = np.zeros((images, depth, height, width, channels + -channels % c0), values.dtype)
    filled[..., :channels] = values
    return filled.reshape(images, depth, height, width, -1, c0).transpose(0, 1, 4, 2, 3, 5)


def _write_factor(dst: Tile, values: Array, height: int) -> Array:
    """Fill the corner of a factor whose fractals are packed for `height` rows, and return that corner."""
    rows, cols = values.shape
    target = packed(dst, height, cols)
    if target.layout.size > dst.layout.size:
        raise out_of_bounds(f"{height}x{cols} elements do not fit in a {by(dst.layout.shape)} tile")
    corner = target.part(0, 0, rows, cols)
    corner[...] = values
    if target.shadow is not None:
        note_written(target, height, cols)
        dst.doubt()
    return corner


@semantics("pto.textract", when=lambda op: isinstance(op.src.type, ConvTileBufType), given=_SOURCE)
def textract_weights(src: Tile, index_row: int, index_col: int, dst: Tile, type: ConvTileBufType) -> None:
    if not (dst.rows and dst.cols):
        return
    (k, n), c0 = type.matrix, type.c0
    if not (0 <= index_row <= k - dst.rows and 0 <= index_col <= n - dst.cols):
        raise out_of_bounds(
            f"{dst.rows}x{dst.cols} elements from ({index_row}, {index_col}) do not fit in {k}x{n} weights"
        )
    if index_row % c0 or index_col % FRACTAL_ROWS or (n % FRACTAL_ROWS and k > c0):
        raise invalid(
            f"the load moves whole {c0}x{FRACTAL_ROWS} fractals, but this one starts at ({index_row}, "
            f"{index_col}) of {k}x{n} weights"
        )
    rows = slice(index_row // c0, -(-(index_row + dst.rows) // c0))
    cols = slice(index_col, index_col + dst.cols + -dst.cols % FRACTAL_ROWS)
    values = np.concatenate(src.valid.reshape(-1, n, c0)[rows, cols].swapaxes(1, 2))
    _write_factor(dst, values, len(values))


def _fill(core: CoreState, src: Tile, keys: tuple[RegisterKey, ...]) -> dict[RegisterKey, ConvTileLayout]:
    """Returns the core's registers. Each holds the layout of the tile that it was last filled from."""
    assert isinstance(src.layout, ConvTileLayout)
    registers: dict[RegisterKey, ConvTileLayout] = core.own.setdefault(Img2ColRegister, {})
    registers.update(dict.fromkeys(keys, src.layout))
    return registers


_SETS = {"sets": lambda op: tuple(e.register for e in op.effects(arch_of(op)) if isinstance(e, SetRegister))}


@semantics("pto.set_fmatrix", "pto.set_img2col_rpt", "pto.set_img2col_padding", role="control", given=_SETS)
def set_register(core: CoreState, src: Tile, sets: tuple[RegisterKey, ...]) -> None:
    _fill(core, src, sets)


def _padding(source: ConvTileLayout | None, dtype: DType) -> Any:
    """The register holds bits, and an 8-bit value twice. Upstream's kernels rely on its being 0 at first."""
    if source is None:
        return np.zeros((), dtype)
    value = source.config.pad_value
    number = (
        value.value.data
        if isinstance(value, FloatAttr) or source.dtype.kind in "iu"
        else float(value.value.data)
    )
    bits = np.asarray(as_element(number, source.dtype)).tobytes()
    return np.frombuffer((bits * (2 if len(bits) == 1 else 1)).ljust(_PADDING_BYTES, b"\0"), dtype)[0]


def _config(source: ConvTileLayout | None) -> ConvTileConfigAttr:
    return DEFAULT_CONFIG if source is None else source.config


@semantics(
    "pto.timg2col",
    given={**_SETS, "reads": lambda op: tuple(op.key(register, arch_of(op)) for register in Img2ColRegister)},
    selects=True,
    note="Fails with `transpose`, `dst_mposition`, a `repeat_time` other than 1, or a `channel_size` or "
    "`pos_k` that is not whole blocks. Rows past the last place of the filter are undefined.",
)
def timg2col(
    core: CoreState,
    arch: Arch,
    src: Tile,
    dst: Tile,
    pos_m: int | None,
    pos_k: int | None,
    sets: tuple[RegisterKey, ...],
    reads: tuple[RegisterKey, ...],
) -> None:
    fmatrix, repeat, padding = map(_fill(core, src, sets).get, reads)
    if not (dst.rows and dst.cols):
        return
    if fmatrix is None:
        advice = hint(f"put {Img2ColRegister.FMATRIX} before it, or give it an automatic fmatrixMode")
        raise Fault(_CODE, "nothing has given this core the size of the feature map", advice)
    assert isinstance(src.layout, ConvTileLayout)
    c0, first_row, first_col = src.cols, pos_m or 0, pos_k or 0
    unfolding = Unfolding(arch, c0, src.layout.config, fmatrix.config, _config(repeat))
    if fault := next(unfolding.faults(dst.rows, dst.cols), None):
        raise Fault(_CODE, fault)
    if reason := unfolding.unmodelled() or "a pos_k within a block is not modelled" * bool(first_col % c0):
        raise Fault("not-runnable", reason)
    if min(first_row, first_col) < 0 or first_col + dst.cols > unfolding.columns:
        raise out_of_bounds(
            f"{dst.cols} columns from ({first_row}, {first_col}) are not among the {unfolding.columns} "
            "of the unfolded feature map"
        )
    down, across = unfolding.places
    places = np.arange(first_row, min(first_row + dst.rows, down * across))
    taps = first_col // c0 + np.arange(-(-dst.cols // c0))
    values = np.zeros((dst.rows, len(taps), c0), dst.dtype)
    values[: len(places)] = _unfolded(src.whole, unfolding, places, taps, _padding(padding, dst.dtype))
    height = unfolding.repeat.dst_stride * FRACTAL_ROWS if arch is Arch.A5 and len(taps) > 1 else dst.rows
    written = _write_factor(dst, values.reshape(dst.rows, -1), height)
    if len(places) < dst.rows:
        undefined(written[len(places) :])


def _unfolded(blocks: Array, unfolding: Unfolding, places: Array, taps: Array, padding: Any) -> Array:
    """For each place of the filter, and each of its taps on a block of channels, that block."""
    own, image = unfolding.own, unfolding.fmatrix
    left, _, top, _ = image.pad_list
    row, col = np.divmod(places[:, None], unfolding.places[1])
    c1, tap = np.divmod(taps, own.filter_h * own.filter_w)
    y = row * own.stride_h + tap // own.filter_w * own.dilation_h - top
    x = col * own.stride_w + tap % own.filter_w * own.dilation_w - left
    inside = (y >= 0) & (y < image.fmap_h) & (x >= 0) & (x < image.fmap_w)
    indices = ((c1 * image.fmap_h + y) * image.fmap_w + x) * inside
    if indices.max(initial=0) >= len(blocks):
        raise out_of_bounds(
            f"a {image.fmap_h}x{image.fmap_w} feature map of {own.channel_size} channels does not fit in a "
            f"tile of {blocks.size} elements"
        )
    values: Array = blocks[indices]
    values[~inside] = padding
    return values
