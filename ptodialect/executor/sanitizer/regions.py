"""Rectangles of tiles, as the search for undefined bits sees them."""

from __future__ import annotations

from functools import lru_cache

from ptodialect.executor.elements import Array, bits
from ptodialect.executor.machine.footprints import bounds, runs_of
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.tiles import Tile
from ptodialect.ir.hardware import BLOCK_BYTES


@lru_cache(maxsize=1024)
def _blocks(layout: Layout, address: int, row: int, col: int, rows: int, cols: int) -> tuple[int, int, bytes]:
    """The first block of a rectangle and the one past its last; and if it fills them, a zero for each."""
    start, length, repeats = runs_of(layout, row, col, rows, cols)
    low, high = bounds(address + start, length, repeats)
    first, end = low // BLOCK_BYTES, -(-high // BLOCK_BYTES)
    fills = (end - first) * BLOCK_BYTES == length == rows * cols * layout.dtype.itemsize and not repeats
    return first, end, bytes(end - first if fills else 0)


class TileRegion:
    """`first` and `end` bound it in `doubtful`, which has a byte for each block of its memory."""

    __slots__ = ("_pair", "doubtful", "end", "first", "tile", "where", "zeros")

    def __init__(self, tile: Tile, row: int, col: int, rows: int, cols: int) -> None:
        memory, address, root, top, left = tile.place
        self.tile = tile
        self.where = row, col, rows, cols
        self.doubtful = memory.doubtful
        self.first, self.end, self.zeros = _blocks(root, address, top + row, left + col, rows, cols)
        self._pair: tuple[Array, Array] | None = None

    @staticmethod
    def whole(tile: Tile) -> TileRegion:
        return TileRegion(tile, 0, 0, *tile.layout.shape)

    def pair(self) -> tuple[Array, Array]:
        """Its bits in place, and those of its shadow."""
        tile = self.tile
        # A sheet must be claimed again each time.
        if self._pair is None or tile.place[0].sheeted:
            assert tile.shadow is not None
            row, col, rows, cols = self.where
            where = slice(row, row + rows), slice(col, col + cols)
            self._pair = bits(tile.whole[where]), bits(tile.shadow.whole[where])
        return self._pair

    def is_defined(self) -> bool:
        ours, theirs = self.pair()
        # In the order of their addresses, which a column-major tile's rows are not.
        if ours.tobytes("A") != theirs.tobytes("A"):
            return False
        self.trust()
        return True

    def trust(self) -> None:
        """Remember that it is defined."""
        if self.zeros:
            self.doubtful[self.first : self.end] = self.zeros
