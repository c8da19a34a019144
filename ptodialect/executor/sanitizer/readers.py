"""For undefined bits that were computed from others: the op that first read those."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ptodialect.executor.machine.tiles import OnChipMemory
from ptodialect.executor.sanitizer.regions import TileRegion

if TYPE_CHECKING:
    from xdsl.ir import Operation


def first_reader(memory: OnChipMemory, first: int, end: int) -> Operation | None:
    """Of the undefined bits in these blocks. None if no op has read them."""
    readers: dict[tuple[int, int], tuple[TileRegion, Operation]] = memory.readers
    for (low, high), (region, op) in reversed(readers.items()):
        if low < end and first < high and not region.is_defined():
            return op
    return None


def forget(region: TileRegion) -> None:
    """What is undefined here is new."""
    readers = region.tile.place[0].readers
    for low, high in list(readers):
        if region.first <= low and high <= region.end:
            del readers[low, high]


def inherit(op: Operation, read: Sequence[TileRegion], written: Sequence[TileRegion]) -> None:
    """An op is about to compute from undefined bits."""
    earlier = (
        first_reader(each.tile.place[0], each.first, each.end) for each in read if not each.is_defined()
    )
    reader = next(filter(None, earlier), op)
    for region in written:
        region = region if region.first < region.end else TileRegion.whole(region.tile)
        forget(region)
        region.tile.place[0].readers[region.first, region.end] = region, reader
