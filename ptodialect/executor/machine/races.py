"""The sanitizer's race detector: who last touched each byte, and whether that came before."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from math import gcd
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ptodialect.diagnostics import hint, note
from ptodialect.executor.elements import Array
from ptodialect.executor.faults import Fault
from ptodialect.executor.machine.clocks import ALL, DMA, SCALAR, Timeline
from ptodialect.executor.machine.memory import Buffer, Pointer, Scattered
from ptodialect.executor.machine.tiles import Space, Tile

if TYPE_CHECKING:
    from xdsl.ir import Operation

Mode = Literal["reads", "writes", "atomically updates"]

# A byte remembers this many readers that are not ordered among themselves, which is more than
# any device has cores.
_MOST_READERS = 128


class Access(NamedTuple):
    op: Operation
    mode: Mode
    timeline: Timeline
    pipe: str
    time: int

    def follows(self, other: Access) -> bool:
        if self.timeline is other.timeline and other.pipe == SCALAR and other.mode == "reads":
            return True  # The scalar pipe has its value before it issues anything more.
        return self.timeline.follows(self.pipe, (other.timeline, other.pipe), other.time)


class Shadow:
    """For each granule of a memory, the accesses that a later one could race with.

    Granules start at 32 bytes, and shrink when an access needs them to.
    """

    def __init__(self, size: int) -> None:
        self._granule = 32
        self._cells = np.zeros(-(-size // 32), np.int32)
        self._histories: list[tuple[Access, ...]] = [()]

    def record(self, access: Access, start: int, run: int, steps: Iterable[tuple[int, int]]) -> Access | None:
        """Note an access to runs of bytes, repeated as (count, stride) pairs say.

        Returns an earlier access that races with it.
        """
        steps = [(count, stride) for count, stride in steps if count > 1]
        granule = self._refine(gcd(start, run, *[stride for _, stride in steps]))
        shape = [count for count, _ in steps] + [run // granule]
        strides = [stride // granule * 4 for _, stride in steps] + [4]
        cells = np.ndarray(shape, np.int32, self._cells, start // granule * 4, strides)
        return self._update(access, cells)

    def record_scattered(self, access: Access, starts: Array, run: int) -> Access | None:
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
        return self._granule

    def _update(self, access: Access, cells: Array) -> Access | None:
        raw = cells.tobytes()
        uniform = raw == raw[:4] * cells.size
        before: list[int] = [cells.item(0)] if uniform else np.unique(cells).tolist()
        after = []
        for number in before:
            kept = []
            for other in self._histories[number]:
                ordered = access.follows(other)
                if not ordered and (access.mode != other.mode or access.mode == "writes"):
                    return other
                if access.mode != "writes" and not (ordered and access.mode == other.mode):
                    kept.append(other)
            if len(kept) > _MOST_READERS:
                del kept[1]
            after.append(len(self._histories))
            self._histories.append((*kept, access))
        if uniform or access.mode == "writes":
            cells[...] = after[0]
        else:
            cells[...] = np.array(after)[np.searchsorted(before, cells)]
        return None


def _address(array: Array) -> int:
    address: int = array.__array_interface__["data"][0]
    return address


class Races:
    """The shadows of one run. Only memory that some op may write has one."""

    def __init__(self, buffers: Iterable[Buffer], written: Collection[Buffer]) -> None:
        self._global: dict[Buffer, tuple[Shadow, int]] = {}
        self._on_chip: WeakKeyDictionary[Space, tuple[Timeline, Shadow]] = WeakKeyDictionary()
        # Arrays that overlap, such as one passed to several ranks, share a shadow.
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
                self._global.update(dict.fromkeys(members, (Shadow(end - start), start)))

    def record(self, access: Access, operand: Any) -> None:
        """Note what an op has just done to one of its operands, and fail if that races."""
        if isinstance(operand, Tile):
            rival, what = self._tile(access, operand), f"bytes of {operand.layout.space} memory"
        elif isinstance(operand, Pointer):
            rival, what = self._memory(access, operand), f"elements of {operand.buffer.name}"
        else:
            return
        if rival is not None:
            raise _race(access, rival, what)

    def _tile(self, access: Access, tile: Tile) -> Access | None:
        top, left, rows, cols = tile.touched or (0, 0, tile.rows, tile.cols)
        if not rows or not cols:
            return None
        space, address, root, row, col = tile.place
        owner, shadow = self._on_chip.get(space, (None, None))
        if shadow is None or owner is not access.timeline:
            shadow = Shadow(space.size)
            self._on_chip[space] = (access.timeline, shadow)
        # The boxes that the rectangle touches, as runs along the axis in which they are adjacent.
        axes = []
        for first, count, box, stride in zip(
            (row + top, col + left), (rows, cols), root.box, root.grid_strides, strict=False
        ):
            address += first // box * stride
            axes.append(((first + count - 1) // box - first // box + 1, stride))
        outer, (length, _) = axes if root.order == "row" else axes[::-1]
        return shadow.record(access, address, length * root.box_size, [outer])

    def _memory(self, access: Access, pointer: Pointer) -> Access | None:
        touched = pointer.touched
        if touched is None or pointer.buffer not in self._global:
            return None
        shadow, base = self._global[pointer.buffer]
        if isinstance(touched, Scattered):
            array, indices = touched
            if not indices.size:
                return None
            starts = _address(array) - base + indices * array.itemsize
            return shadow.record_scattered(access, starts, array.itemsize)
        if not touched.size:
            return None
        run, steps = touched.itemsize, []
        for stride, count in sorted(zip(touched.strides, touched.shape, strict=True)):
            if stride == run:
                run *= count
            else:
                steps.append((count, stride))
        return shadow.record(access, _address(touched) - base, run, steps)


def _race(access: Access, rival: Access, what: str) -> Fault:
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


def _pipe(access: Access) -> str:
    return "PIPE_" + access.pipe if access.pipe != ALL else "the core"
