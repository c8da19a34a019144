"""The sanitizer's race detector: who last touched each byte, and whether that came before."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import lru_cache
from math import gcd
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ptodialect.diagnostics import hint, note
from ptodialect.executor.elements import Array
from ptodialect.executor.faults import Fault
from ptodialect.executor.machine.clocks import ALL, DMA, SCALAR, Timeline
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.memory import Buffer, Pointer, Scattered
from ptodialect.executor.machine.tiles import OnChipMemory, Tile

if TYPE_CHECKING:
    from xdsl.ir import Operation

Verb = Literal["reads", "writes", "atomically updates"]

# A byte remembers this many readers that are not ordered among themselves, which is more than
# any device has cores.
_MOST_READERS = 128
_PLACES_KEPT = 256

# How a run of bytes repeats: pairs of a count above one and a stride.
_Steps = tuple[tuple[int, int], ...]


class AccessRecord(NamedTuple):
    op: Operation
    mode: Verb
    timeline: Timeline
    pipe: str
    time: int

    def follows(self, other: AccessRecord) -> bool:
        if self.timeline is other.timeline and other.pipe == SCALAR and other.mode == "reads":
            return True  # The scalar pipe has its value before it issues anything more.
        return self.timeline.follows(self.pipe, (other.timeline, other.pipe), other.time)


class History:
    """For each granule of a memory, the accesses that a later one could race with.

    Granules start at 32 bytes, and shrink when an access needs them to.
    """

    def __init__(self, size: int) -> None:
        self._granule = 32
        self._cells = np.zeros(-(-size // 32), np.int32)
        self._histories: list[tuple[AccessRecord, ...]] = [()]
        # The cells of the places accessed lately, since a kernel returns to the same few tiles.
        self._places: dict[tuple[int, int, _Steps], Array] = {}

    def record(self, access: AccessRecord, start: int, run: int, steps: _Steps) -> AccessRecord | None:
        """Note an access to runs of bytes, repeated as (count, stride) pairs say.

        Returns an earlier access that races with it.
        """
        if (cells := self._places.get((start, run, steps))) is None:
            if len(self._places) == _PLACES_KEPT:
                self._places.clear()
            cells = self._places[start, run, steps] = self._cells_of(start, run, steps)
        return self._update(access, cells)

    def _cells_of(self, start: int, run: int, steps: _Steps) -> Array:
        granule = self._refine(gcd(start, run, *[stride for _, stride in steps]))
        shape = [count for count, _ in steps] + [run // granule]
        strides = [stride // granule * 4 for _, stride in steps] + [4]
        return np.ndarray(shape, np.int32, self._cells, start // granule * 4, strides)

    def record_scattered(self, access: AccessRecord, starts: Array, run: int) -> AccessRecord | None:
        granule = self._refine(gcd(int(np.gcd.reduce(starts, axis=None)), run))
        where = starts.reshape(-1, 1) // granule + np.arange(run // granule)
        cells = self._cells[where]
        rival = self._update(access, cells)
        self._cells[where] = cells
        return rival

    def _refine(self, alignment: int) -> int:
        if alignment % self._granule:
            finer = gcd(alignment, self._granule)
            # Only the cells in use are copied, so that the rest stay unmapped zero pages.
            used = np.flatnonzero(self._cells)
            cells = np.zeros((self._cells.size, self._granule // finer), np.int32)
            cells[used] = self._cells[used, None]
            self._granule, self._cells = finer, cells.reshape(-1)
            self._places.clear()
        return self._granule

    def _update(self, access: AccessRecord, cells: Array) -> AccessRecord | None:
        raw = cells.tobytes()
        if raw == raw[:4] * cells.size:
            before: list[int] = [cells.item(0)]
        else:
            # Neighbours mostly agree, so this is quicker than sorting them all.
            flat = np.frombuffer(raw, np.int32)
            before = sorted({flat.item(0), *flat[1:][flat[1:] != flat[:-1]].tolist()})
        histories, mode = self._histories, access.mode
        first = len(histories)
        for number in before:
            kept: list[AccessRecord] = []
            for other in histories[number]:
                ordered = access.follows(other)
                if not ordered and (mode != other.mode or mode == "writes"):
                    return other
                if mode != "writes" and not (ordered and mode == other.mode):
                    kept.append(other)
            if len(kept) > _MOST_READERS:
                del kept[1]
            histories.append((*kept, access))
        if len(before) == 1 or mode == "writes":
            cells.fill(first)
        else:
            cells[...] = np.searchsorted(before, cells) + first
        return None


@lru_cache(maxsize=4096)
def _runs(layout: Layout, row: int, col: int, rows: int, cols: int) -> tuple[int, int, _Steps]:
    """The boxes that a rectangle of a tile touches, as runs along the axis in which they are adjacent."""
    start, axes = 0, []
    for first, count, box, stride in zip(
        (row, col), (rows, cols), layout.box, layout.grid_strides, strict=True
    ):
        start += first // box * stride
        axes.append(((first + count - 1) // box - first // box + 1, stride))
    (count, stride), (length, _) = axes if layout.order == "row" else axes[::-1]
    run = length * layout.box_size
    return (start, run * count, ()) if count == 1 or run == stride else (start, run, ((count, stride),))


def _address(array: Array) -> int:
    address: int = array.__array_interface__["data"][0]
    return address


class Races:
    """The histories of one run. Only memory that some op may write has one."""

    def __init__(self, buffers: Iterable[Buffer], written: Collection[Buffer]) -> None:
        self._global: dict[Buffer, tuple[History, int]] = {}
        self._on_chip: WeakKeyDictionary[OnChipMemory, tuple[Timeline, History]] = WeakKeyDictionary()
        # Arrays that overlap, such as one passed to several ranks, share a history.
        groups: list[tuple[int, int, list[Buffer]]] = []
        for buffer in sorted(buffers, key=lambda buffer: _address(buffer.array)):
            start = _address(buffer.array)
            end, members = start + buffer.array.nbytes, [buffer]
            if groups and start < groups[-1][1]:
                start, other_end, others = groups.pop()
                end, members = max(end, other_end), others + members
            groups.append((start, end, members))
        for start, end, members in groups:
            if any(buffer in written for buffer in members):
                self._global.update(dict.fromkeys(members, (History(end - start), start)))

    def record(self, access: AccessRecord, operand: Any) -> None:
        """Note what an op has just done to one of its operands, and fail if that races."""
        if isinstance(operand, Tile):
            if rival := self._tile(access, operand):
                raise _race(access, rival, f"bytes of {operand.layout.space} memory")
        elif isinstance(operand, Pointer) and (rival := self._memory(access, operand)):
            raise _race(access, rival, f"elements of {operand.buffer.name}")

    def _tile(self, access: AccessRecord, tile: Tile) -> AccessRecord | None:
        top, left, rows, cols = tile.touched or (0, 0, tile.rows, tile.cols)
        if not rows or not cols:
            return None
        space, address, root, row, col = tile.place
        owner, history = self._on_chip.get(space, (None, None))
        if history is None or owner is not access.timeline:
            history = History(space.size)
            self._on_chip[space] = (access.timeline, history)
        start, run, steps = _runs(root, row + top, col + left, rows, cols)
        return history.record(access, address + start, run, steps)

    def _memory(self, access: AccessRecord, pointer: Pointer) -> AccessRecord | None:
        touched = pointer.touched
        if touched is None or pointer.buffer not in self._global:
            return None
        history, base = self._global[pointer.buffer]
        if isinstance(touched, Scattered):
            array, indices = touched
            if not indices.size:
                return None
            starts = _address(array) - base + indices * array.itemsize
            return history.record_scattered(access, starts, array.itemsize)
        if not touched.size:
            return None
        run, steps = touched.itemsize, []
        for stride, count in sorted(zip(touched.strides, touched.shape, strict=True)):
            if stride == run:
                run *= count
            elif count > 1:
                steps.append((count, stride))
        return history.record(access, _address(touched) - base, run, tuple(steps))


def _race(access: AccessRecord, rival: AccessRecord, what: str) -> Fault:
    if DMA in (access.pipe, rival.pipe) and access.timeline.name == rival.timeline.name:
        code, here, there = "transfer-race", "this", "an asynchronous transfer"
        if rival.pipe != DMA:
            there = "earlier work"
        way_out = "wait for the transfer's event before touching its source or destination"
    elif access.timeline is rival.timeline:
        code, here, there = "pipe-race", _pipe(access), _pipe(rival)
        way_out = f"set a flag from {there} to {here} after that op, and wait for it before this one"
    else:
        code, here, there = "core-race", access.timeline.name, rival.timeline.name
        way_out = "order the two with a barrier, a pipe or a signal, or give each its own elements"
    return Fault(
        code,
        f"{here} {access.mode} {what} that {there} {rival.mode}, and nothing orders the two",
        note(rival.op, f"{there} {rival.mode} them here"),
        hint(way_out),
    )


def _pipe(access: AccessRecord) -> str:
    return "PIPE_" + access.pipe if access.pipe != ALL else "the core"
