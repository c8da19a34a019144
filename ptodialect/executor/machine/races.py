"""The sanitizer's race detector: who last touched each byte, and whether that came before."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from math import gcd
from typing import TYPE_CHECKING, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ptodialect.executor.elements import Array
from ptodialect.executor.machine.clocks import CACHE, SCALAR, Timeline
from ptodialect.executor.machine.footprints import Repeats, bounds, runs_of
from ptodialect.executor.machine.memory import Buffer, ChipBuffer, Pointer, Scattered
from ptodialect.executor.machine.tiles import OnChipMemory, Tile

if TYPE_CHECKING:
    from xdsl.ir import Operation

Verb = Literal["reads", "writes", "atomically updates"]

# A byte remembers this many readers that are not ordered among themselves, which is more than
# any device has cores.
_MOST_READERS = 128
_PLACES_KEPT = 256


class AccessSite(NamedTuple):
    """One access of one op, as far as it is known before the run."""

    op: Operation
    verb: Verb
    pipe: str
    overtakes: bool = False
    """It may start before earlier work on its own pipe has finished."""
    cached: bool = False
    """A store that other cores see only once the scalar cache is written back."""
    exact: bool = True
    """False if it may leave some of its bytes alone."""
    manual: bool = True
    """Whether its function orders its own pipes. If not, ptoas does."""


class AccessRecord(NamedTuple):
    site: AccessSite
    timeline: Timeline
    time: int

    def follows(self, other: AccessRecord) -> bool:
        site, timeline, now = self
        earlier, theirs, then = other
        pipe = earlier.pipe
        if timeline is not theirs:
            pipe = CACHE if earlier.cached else pipe
        elif then == now or (pipe == site.pipe and not site.overtakes):
            return True
        elif pipe == SCALAR and earlier.verb == "reads":
            return True  # The scalar pipe has its value before it issues anything more.
        return timeline.follows(site.pipe, (theirs, pipe), then)


class History:
    """For each granule of a memory, the accesses that a later one could race with.

    Granules start at 32 bytes, and shrink when an access needs them to.
    """

    def __init__(self, size: int) -> None:
        self._granule = 32
        self._cells = np.zeros(-(-size // 32), np.int32)
        self._histories: list[tuple[AccessRecord, ...]] = [()]
        # The cells of the places accessed lately, since a kernel returns to the same few tiles.
        self._places: dict[tuple[int, int, Repeats], Array] = {}

    def record(self, access: AccessRecord, start: int, run: int, steps: Repeats) -> AccessRecord | None:
        """Note an access to runs of bytes, repeated as (count, stride) pairs say.

        Returns an earlier access that races with it.
        """
        if (cells := self._places.get((start, run, steps))) is None:
            if len(self._places) == _PLACES_KEPT:
                self._places.clear()
            cells = self._places[start, run, steps] = self._cells_of(start, run, steps)
        return self._update(access, cells)

    def _cells_of(self, start: int, run: int, steps: Repeats) -> Array:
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
        histories, mode = self._histories, access.site.verb
        first = len(histories)
        for number in before:
            kept: list[AccessRecord] = []
            for other in histories[number]:
                ordered = access.follows(other)
                if not ordered and (mode != other.site.verb or mode == "writes"):
                    return other
                if mode != "writes" and not (ordered and mode == other.site.verb):
                    kept.append(other)
            if len(kept) > _MOST_READERS:
                del kept[1]
            histories.append((*kept, access))
        if len(before) == 1 or mode == "writes":
            cells.fill(first)
        else:
            cells[...] = np.searchsorted(before, cells) + first
        return None


def _address(array: Array) -> int:
    address: int = array.__array_interface__["data"][0]
    return address


class Races:
    """The histories of one run. Only memory that some op may write has one."""

    def __init__(self, buffers: Iterable[Buffer], written: Collection[Buffer]) -> None:
        self._global: dict[Buffer, tuple[History, int]] = {}
        self._on_chip: WeakKeyDictionary[OnChipMemory, tuple[str, History]] = WeakKeyDictionary()
        # The running op, and the places in other cores at which its write through a pointer lands.
        self._redirected: tuple[Timeline, int, Pointer] | None = None
        self._landings: list[tuple[Pointer, str]] = []
        self.changes_nothing = False
        """Whether that write finds its bytes there. Two cores may copy the same data to one place."""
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

    def _of_memory(self, memory: OnChipMemory, core: str) -> History:
        """A memory serves one core after another, and each starts afresh."""
        owner, history = self._on_chip.get(memory, (None, None))
        if history is None or owner != core:
            history = History(memory.size)
            self._on_chip[memory] = (core, history)
        return history

    def _of_buffer(self, buffer: Buffer, core: str) -> tuple[History | None, int]:
        """A history, and the address in this process at which it begins."""
        if isinstance(buffer, ChipBuffer):
            return self._of_memory(buffer.space, core), _address(buffer.array)
        return self._global.get(buffer, (None, 0))

    def redirect(self, timeline: Timeline, pointer: Pointer, there: Pointer, core: str) -> None:
        """What the running op writes through a pointer lands in the memory of another core."""
        if self._redirected != (running := (timeline, timeline.time, pointer)):
            self._redirected, self._landings, self.changes_nothing = running, [], False
        self._landings.append((there, core))

    # Each of the rest notes an access, unless it races with an earlier one, which it then returns.

    def rectangle(
        self, access: AccessRecord, tile: Tile, top: int, left: int, rows: int, cols: int
    ) -> AccessRecord | None:
        memory, address, root, row, col = tile.place
        start, run, steps = runs_of(root, row + top, col + left, rows, cols)
        if not run:
            return None
        return self._of_memory(memory, access.timeline.name).record(access, address + start, run, steps)

    def span(
        self, access: AccessRecord, operand: Tile | Pointer, offset: int, run: int, steps: Repeats
    ) -> AccessRecord | None:
        """Runs of bytes from an operand's first, less those outside its memory."""
        if self._redirected != (access.timeline, access.time, operand):
            return self._span(access, operand, access.timeline.name, offset, run, steps)
        for there, core in self._landings:
            rival = self._span(access, there, core, offset, run, steps)
            if rival and not (self.changes_nothing and rival.site.verb == "writes"):
                return rival
        return None

    def _span(
        self, access: AccessRecord, operand: Tile | Pointer, core: str, offset: int, run: int, steps: Repeats
    ) -> AccessRecord | None:
        history: History | None
        if isinstance(operand, Tile):
            memory = operand.place[0]
            history, origin, size = self._of_memory(memory, core), 0, memory.size
            start = operand.address + offset
        else:
            array = operand.buffer.array
            history, base = self._of_buffer(operand.buffer, core)
            start, origin, size = operand.offset + offset, _address(array) - base, array.nbytes
        low, high = bounds(start, run, steps)
        if history is None or max(low, 0) >= min(high, size):
            return None
        steps = tuple((count, abs(stride)) for count, stride in steps if count > 1 and stride)
        if low >= 0 and high <= size:
            return history.record(access, origin + low, run, steps)
        if not steps:
            return history.record(access, origin + max(low, 0), min(high, size) - max(low, 0), ())
        starts = np.array([low])
        for count, stride in steps:
            starts = (starts[:, None] + np.arange(count) * stride).ravel()
            starts = starts[starts + run <= size]
        starts = starts[starts >= 0]
        return history.record_scattered(access, origin + starts, run) if starts.size else None

    def touched(self, access: AccessRecord, pointer: Pointer) -> AccessRecord | None:
        """The elements that the op's function asked a pointer or a view for."""
        touched = pointer.touched
        history, base = self._of_buffer(pointer.buffer, access.timeline.name)
        if touched is None or history is None:
            return None
        if isinstance(touched, Scattered):
            array, indices = touched
            if not indices.size:
                return None
            size = array.strides[0]
            return history.record_scattered(access, _address(array) - base + indices * size, size)
        if not touched.size:
            return None
        run, steps = touched.itemsize, []
        for stride, count in sorted(zip(touched.strides, touched.shape, strict=True)):
            if stride == run:
                run *= count
            elif count > 1:
                steps.append((count, stride))
        return history.record(access, _address(touched) - base, run, tuple(steps))
