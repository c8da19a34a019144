"""A2/A3 copies within vec in whole 32-byte blocks, so such a copy can run past a row's valid columns."""

from ptodialect.executor.machine.tiles import Tile
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.target import Arch


def copied_cols(arch: Arch, cols: int, *tiles: Tile) -> int:
    """How many columns a copy of `cols` takes between these tiles."""
    if arch is Arch.A5 or not (spare := -cols % (BLOCK_BYTES // tiles[0].dtype.itemsize)):
        return cols
    return max(cols, min(cols + spare, *(tile.whole.shape[1] for tile in tiles)))
