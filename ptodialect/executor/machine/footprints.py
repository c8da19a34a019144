"""The bytes that an access covers, as runs of one length that repeat along some axes."""

from __future__ import annotations

from functools import lru_cache

from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.memory import ChipBuffer, Pointer
from ptodialect.executor.machine.tiles import OnChipMemory, Tile

# For each axis, how many runs there are, and the bytes from the start of one to the next.
Repeats = tuple[tuple[int, int], ...]


@lru_cache(maxsize=4096)
def runs_of(layout: Layout, row: int, col: int, rows: int, cols: int) -> tuple[int, int, Repeats]:
    """The start, length and repeats of the boxes that a rectangle touches, as far as it is in its tile."""
    start, axes = 0, []
    for first, count, whole, box, stride in zip(
        (row, col), (rows, cols), layout.shape, layout.box, layout.grid_strides, strict=True
    ):
        first, end = max(first, 0), min(first + count, whole)
        if end <= first:
            return 0, 0, ()
        start += first // box * stride
        axes.append(((end - 1) // box - first // box + 1, stride))
    (count, stride), (length, _) = axes if layout.order == "row" else axes[::-1]
    run = length * layout.box_size
    return (start, run * count, ()) if count == 1 or run == stride else (start, run, ((count, stride),))


def bounds(start: int, length: int, repeats: Repeats) -> tuple[int, int]:
    """The lowest byte of some runs and the one past the highest. They are equal if there are none."""
    low, high = start, start + max(length, 0)
    for count, stride in repeats:
        if count <= 0 or length <= 0:
            return start, start
        low += min(stride, 0) * (count - 1)
        high += max(stride, 0) * (count - 1)
    return low, high


def start_of(operand: Tile | Pointer) -> tuple[OnChipMemory, int]:
    """The memory and the first byte of a tile, or of a pointer into on-chip memory."""
    if isinstance(operand, Tile):
        return operand.place[0], operand.address
    assert isinstance(operand.buffer, ChipBuffer)
    return operand.buffer.space, operand.offset
