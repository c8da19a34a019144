"""Bytes that are written at one pitch and read at another.

The cube unit is told a product's m, k and n and nothing of its tiles' types, so it takes each tile to be
no larger than its valid boxes. A pipe's two ends likewise know only their own types.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ptodialect.diagnostics import hint
from ptodialect.executor.elements import Array
from ptodialect.executor.faults import Fault
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.tiles import OnChipMemory, Tile


def packed(tile: Tile, rows: int, cols: int) -> Tile:
    """`rows` x `cols` elements from a tile's first byte, in boxes that follow each other without a gap."""
    memory, _, root, _, _ = tile.place
    if (rows == root.rows and cols == root.cols) or not (root.boxed and rows and cols):
        return tile
    height, width = root.box
    layout = root.reshaped(rows + -rows % height, cols + -cols % width)
    return tile if layout.pitch in (None, root.pitch) else memory.tile(layout, tile.address, rows, cols)


def _pitch(tile: Tile, rows: int, cols: int) -> int | None:
    """The pitch at which these elements are addressed; None if they lie in one line of boxes."""
    root = tile.place[2]
    lines, side = (rows, root.box[0]) if root.order == "row" else (cols, root.box[1])
    return root.pitch if root.boxed and lines > side else None


def note_written(tile: Tile, rows: int, cols: int) -> None:
    """For the sanitizer: the pitch at which a product or one of its factors now lies."""
    pitches, start = tile.place[0].pitches, tile.address
    end = start + tile.layout.size
    for address in list(pitches):
        if start <= address < end:
            del pitches[address]
    if pitch := _pitch(tile, rows, cols):
        pitches[start] = pitch


def check_read(tile: Tile, rows: int, cols: int) -> None:
    written = tile.place[0].pitches.get(tile.address)
    if written and written != tile.place[2].pitch and (read := _pitch(tile, rows, cols)):
        lines = "columns" if tile.place[2].order == "row" else "rows"
        raise Fault(
            "compact-mismatch",
            f"this tile in {tile.layout.space} was written with a pitch of {written} {lines}, "
            f"and is read with one of {read}",
            hint("the cube unit packs a tile by its valid shape, as other ops do only if it is compact"),
        )


def as_computed(tile: Tile) -> Tile:
    """An accumulator's valid elements, where the last product at its address put them."""
    if tile.address in tile.place[0].pitches:
        if tile.place[0].pitches[tile.address] != tile.place[2].pitch:
            tile = packed(tile, tile.rows, tile.cols)
        check_read(tile, tile.rows, tile.cols)
    return tile


class Written(NamedTuple):
    """Values at a row and column of a tile of this layout."""

    values: Array
    layout: Layout
    row: int = 0
    col: int = 0


def reread(writes: Sequence[Written], layout: Layout, rest: int) -> Array:
    """What a tile of this layout holds after these writes to its bytes. Other bytes are `rest`."""
    size = max(each.size for each in (layout, *(write.layout for write in writes)))
    memory = OnChipMemory(layout.space, None, size, sheeted=True, shadowed=False)
    memory.bytes.fill(rest)
    for values, written, row, col in writes:
        memory.tile(written, 0, *written.shape).part(row, col, *values.shape)[...] = values
    return memory.tile(layout, 0, *layout.shape).whole
