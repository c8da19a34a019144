"""What a pop finds in a pipe's slot.

Each end knows only its own tile. Through global memory a tile lies as rows of its valid columns; in the
consumer's own memory, at the pitch of the producer's type.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.clocks import Clock
from ptodialect.executor.machine.fixpipe import SIGNED, fixpipe
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.packing import Written, reread
from ptodialect.executor.machine.tiles import Tile

BY_ROWS, _ODD = (1, 3), (3, 4)
# What a byte that no push wrote holds, and its shadow.
_UNWRITTEN = (0, 0xFF)


class Pushed(NamedTuple):
    """What a push leaves: a tile's valid elements and their shadows, or nothing for a global entry."""

    copies: list[Array]
    clock: Clock | None
    layout: Layout | None = None
    """That of the pushed tile's type."""
    converts: bool = False
    words: Array | None = None
    relu: bool = False
    op: Operation | None = None
    """For the sanitizer: the push."""


def share(entry: Pushed, lane: int, tile: Tile, split: int, copy: int, *, in_place: bool) -> Array:
    """What a vector core finds of the cube core's tile. `copy` is 1 for the shadow."""
    values, layout, valid = entry.copies[copy], tile.layout, (tile.rows, tile.cols)
    assert entry.layout is not None
    element = entry.layout.element
    if entry.converts:
        values, element = _converted(values, entry, tile.dtype), layout.element
    if in_place:
        # The cube core halves its own valid shape, and spaces the rows by its own type.
        values = _half(values, split, lane, _scaled(values.shape, split, 0.5))
        shape = _scaled(entry.layout.shape, split, 0.5)
        written = layout.reshaped(*shape) if entry.converts else _rows(shape, element)
        return _seen(values[: shape[0], : shape[1]], written, layout, copy)
    rows, cols = _scaled(valid, split, 2)
    if split in _ODD:
        rows, cols = (rows + 1, cols) if split in BY_ROWS else (rows, cols + 2 * lane - 1)
    if values.size:
        values = _seen(values, _rows(values.shape, element), _rows((rows, cols), layout.element), copy)
    return _half(values, split, lane, valid)


def joined(
    entries: list[Pushed], lanes: list[int], tile: Tile, split: int, copy: int, *, in_place: bool
) -> Array:
    """What the cube core finds of its vector cores' tiles. Unsplit, they share the slot."""
    writes = []
    for lane, entry in zip(lanes, entries, strict=True):
        values, pushed = entry.copies[copy], entry.layout
        assert pushed is not None
        if not values.size:
            continue
        if not in_place:
            written = _rows(_scaled(values.shape, split, 2), pushed.element)
        elif pushed.order == "row":
            written = _rows(_scaled(pushed.shape, split, 2), pushed.element)
        else:
            rows, cols = _scaled(pushed.shape, split, 2)
            # A spare row, which keeps a vec tile's columns in different banks, stays behind.
            written = tile.layout.reshaped(rows - rows % tile.layout.box[0] or rows, cols, pushed.element)
        row, col = _scaled(values.shape, split, lane) if split else (0, 0)
        writes.append(Written(values, written, *((row, 0) if split in BY_ROWS else (0, col))))
    read = tile.layout if in_place else _rows((tile.rows, tile.cols), tile.layout.element)
    writes = writes if split else writes[:1]
    alike = len({(write.values.shape, write.layout) for write in writes}) == 1
    if alike and len(writes) == (2 if split else 1):
        values = np.concatenate([write.values for write in writes], axis=0 if split in BY_ROWS else 1)
        return _seen(values, writes[0].layout, read, copy)
    return reread(writes, read, _UNWRITTEN[copy])


def _converted(values: Array, entry: Pushed, dtype: DType) -> Array:
    words = None if entry.words is None else entry.words[..., : values.shape[1]]
    if words is not None and words.ndim == 1 and dtype == np.int8:
        # The library makes the word of a single scale, and sets this bit by the element type.
        words = words | np.uint64(SIGNED)
    return fixpipe(values, dtype, words, entry.relu)


def _half(values: Array, split: int, lane: int, valid: tuple[int, int]) -> Array:
    """A vector core's part of a tile. Of an odd extent, the first core has the larger part."""
    if not split:
        return values
    axis = 0 if split in BY_ROWS else 1
    start = lane * (valid[axis] + (split in _ODD))
    return values[start:] if axis == 0 else values[:, start:]


def _scaled(shape: tuple[int, ...], split: int, factor: float) -> tuple[int, int]:
    """A shape whose extent along the axis of the split is scaled."""
    rows, cols = shape
    if not split:
        return rows, cols
    return (int(rows * factor), cols) if split in BY_ROWS else (rows, int(cols * factor))


@lru_cache(maxsize=256)
def _rows(shape: tuple[int, int], element: str) -> Layout:
    return Layout("slot", *shape, element)


def _seen(values: Array, written: Layout, read: Layout, copy: int) -> Array:
    """Values that were written in one layout, as another finds them."""
    geometry = [
        (each.dtype, each.order, each.box, each.shape[each.order == "row"]) for each in (written, read)
    ]
    return (
        values if geometry[0] == geometry[1] else reread([Written(values, written)], read, _UNWRITTEN[copy])
    )
