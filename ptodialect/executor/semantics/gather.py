"""Gathers and scatters from one tile to another."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, as_element, bits
from ptodialect.executor.faults import by, out_of_bounds
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.executor.sanitizer import undefined
from ptodialect.executor.semantics.compare import COMPARE
from ptodialect.ir.enums import CmpMode, MaskPattern
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.ops.vector_words import REPEAT_BYTES
from ptodialect.ir.target import Arch


def _has_pattern(op: Any) -> bool:
    return op.mask_pattern is not None


def _picked(pattern: MaskPattern, axis: str) -> tuple[slice, slice]:
    """The places that a pattern names. Its digits are read from the right."""
    digits = pattern.value[:0:-1]
    every = slice(digits.index("1"), None, 4 // digits.count("1"))
    return (slice(None), every) if axis == "row" else (every, slice(None))


def _checked(indices: Array, count: int, tile: Tile, what: str = "element") -> Array:
    """The indices, which are unsigned, if all are below `count`."""
    unsigned = bits(indices)
    if indices.size and int(unsigned.max()) >= count:
        row, col = np.unravel_index(np.argmax(unsigned.astype(np.float64) >= count), indices.shape)
        raise out_of_bounds(
            f"the index at ({row}, {col}) is {indices[row, col]}, "
            f"and a {by(tile.layout.shape)} tile has no such {what}"
        )
    return unsigned


@semantics("pto.tgather", when=_has_pattern)
def tgather_by_mask(src: Valid, dst: Tile, mask_pattern: MaskPattern, axis: str) -> None:
    values = src[_picked(mask_pattern, axis)]
    if dst.rows and dst.cols:
        dst.corner(*values.shape)[...] = values.view(dst.dtype)


@semantics(
    "pto.tgather",
    when=lambda op: op.k_value is not None,
    note="With `k_value`, each row of `dst` lists the matches in that row of `src`, and `cdst` has a count "
    "for each row, one after another.",
)
def tgather_by_comparison(
    src: Tile, k_value: Any, dst: Tile, cdst: Tile, cmp_mode: CmpMode | None, offset: int | None
) -> None:
    matches = COMPARE[cmp_mode or CmpMode.EQ](src.valid, as_element(k_value, src.dtype))
    rows, cols = matches.nonzero()
    counts = matches.sum(axis=1)
    lists = dst.corner(src.rows, counts.max(initial=0))
    lists[rows, matches.cumsum(axis=1)[rows, cols] - 1] = (offset or 0) + rows * src.layout.cols + cols
    if (flat := cdst.flat).size < src.rows:
        raise out_of_bounds(f"{src.rows} rows have a count each, and cdst holds {flat.size}")
    flat[: src.rows] = counts


@semantics("pto.tgather")
def tgather(src: Tile, indices: Like, dst: Valid) -> None:
    flat = src.flat
    dst[...] = flat.take(_checked(indices, flat.size, src))


@semantics(
    "pto.tgatherb",
    note="Each offset fetches a 32-byte block, as a device and the simulator do; the ISA manual says"
    " one element.",
)
def tgatherb(src: Tile, offsets: Tile, dst: Tile, arch: Arch) -> None:
    if not (dst.rows and dst.cols):
        return
    row_bytes = np.arange(dst.cols * dst.dtype.itemsize)
    flat = src.flat.view(np.uint8)
    starts = offsets.corner(dst.rows, -(-row_bytes.size // BLOCK_BYTES))
    starts = _checked(starts, flat.size - BLOCK_BYTES + 1, src, "block").astype(np.intp)
    places = starts[:, row_bytes // BLOCK_BYTES] + row_bytes % BLOCK_BYTES
    values = flat.take(places).view(dst.dtype)
    dst.valid[...] = values
    if arch is Arch.A3:  # Its last repeat fetches eight blocks too.
        end = dst.cols + -dst.cols % (REPEAT_BYTES // dst.dtype.itemsize)
        undefined(dst.whole[: dst.rows, dst.cols : end])


def _clear(dst: Tile) -> Array:
    whole = dst.part(0, 0, *dst.layout.shape)
    whole[...] = 0
    return whole


@semantics("pto.tscatter", when=_has_pattern)
def tscatter_by_mask(src: Valid, dst: Tile, mask_pattern: MaskPattern, axis: str) -> None:
    values = src.copy()
    places = (dst.whole if mask_pattern is MaskPattern.P1111 else _clear(dst))[_picked(mask_pattern, axis)]
    if any(map(int.__gt__, values.shape, places.shape)):
        raise out_of_bounds(
            f"{by(values.shape)} elements, spread out, do not fit in a {by(dst.layout.shape)} tile"
        )
    places[: len(values), : values.shape[1]] = values


@semantics(
    "pto.tscatter",
    note="All of `dst` is zeroed first. An index counts elements from the start of `dst`, as on a device "
    "and in the simulator; the ISA manual calls it a row. Of two writes to one place, the later wins.",
)
def tscatter(src: Tile, indexes: Tile, dst: Tile) -> None:
    values = src.like(indexes).copy()
    places = _checked(indexes.valid.copy(), dst.flat.size, dst)
    _clear(dst)
    dst.flat[places.ravel()] = values.ravel()
