"""Races between the threads of a SIMT launch: two accesses to the same bytes with no barrier between.

For each kind of access, a cell of memory remembers the highest and the lowest thread that made one since the
last barrier. If any other thread or warp did, one of those two shows it.
"""

from __future__ import annotations

from math import gcd
from typing import TYPE_CHECKING

import numpy as np

from ptodialect.diagnostics import hint, note
from ptodialect.executor.elements import Array
from ptodialect.executor.sanitizer.findings import RunFinding
from ptodialect.ir.hardware import MOST_THREADS, WARP_SIZE

if TYPE_CHECKING:
    from xdsl.ir import Operation

    from ptodialect.executor.machine.memory import Buffer
    from ptodialect.executor.machine.threads import Threads

_READS, _WRITES, _UPDATES, _SWAPS = "reads", "writes", "atomically updates", "compares and swaps"
# A stamp is the number of barriers so far, a thread and a site, so the latest and highest is the largest.
_SITE_BITS, _LAST = 24, MOST_THREADS - 1
_BARRIER_SHIFT = _SITE_BITS + _LAST.bit_length()


class _History:
    """The stamps of one memory, in cells that shrink when an access needs them to."""

    def __init__(self, size: int, granule: int) -> None:
        self._size, self._granule = size, granule
        self.stamps: dict[str, Array] = {}

    def cells(self, starts: Array, size: int) -> Array:
        """A row for each thread."""
        finer = gcd(self._granule, size, int(np.gcd.reduce(starts)))
        if finer != self._granule:
            self.stamps = {verb: s.repeat(self._granule // finer, axis=1) for verb, s in self.stamps.items()}
            self._granule = finer
        cells: Array = starts[:, None] // finer + np.arange(size // finer)
        return cells

    def record(self, verb: str, cells: Array, numbers: Array, stamp: int) -> None:
        if verb not in self.stamps:
            self.stamps[verb] = np.zeros((2, self._size // self._granule + 1), np.int64)
        for stamps, ranks in zip(self.stamps[verb], (numbers, _LAST - numbers), strict=True):
            np.maximum.at(stamps, cells.ravel(), (stamp | ranks << _SITE_BITS).repeat(cells.shape[1]))


class ThreadRaces:
    """Of one core. Each method takes the first byte of each active thread's access, and its size."""

    def __init__(self) -> None:
        self._histories: dict[tuple[int, int], _History] = {}
        self._barriers = 1
        self._sites: dict[Operation, int] = {}
        self._fenced: set[Operation] = set()

    def barrier(self) -> None:
        self._barriers += 1
        self._sites.clear()
        self._fenced.clear()

    def fence(self) -> None:
        """With an atomic or a flag in memory, this may order the accesses so far before another thread's."""
        self._fenced.update(self._sites)

    def read(self, threads: Threads, buffer: Buffer, starts: Array, size: int) -> None:
        access = _Access(self, threads, buffer, starts, size, _READS)
        access.check(_WRITES, shares=True)
        access.check(_UPDATES)
        access.record()

    def write(
        self, threads: Threads, buffer: Buffer, starts: Array, size: int, changed: Array, lost: Array
    ) -> None:
        """Threads may write one value. Those `changed` found another there, and those `lost` left one."""
        access = _Access(self, threads, buffer, starts, size, _WRITES)
        access.check(_WRITES, changed, shares=True)
        for verb in (_READS, _UPDATES, _SWAPS):
            access.check(verb)
        access.record()
        if lost.any():
            access.check(_WRITES, lost)

    def update(self, threads: Threads, buffer: Buffer, starts: Array, size: int, compares: bool) -> None:
        access = _Access(self, threads, buffer, starts, size, _SWAPS if compares else _UPDATES)
        access.check(_WRITES)
        if not compares:
            access.check(_READS)
        access.record()


class _Access:
    def __init__(
        self, races: ThreadRaces, threads: Threads, buffer: Buffer, starts: Array, size: int, verb: str
    ) -> None:
        self._races, self._threads, self._buffer, self._starts, self._verb = (
            races,
            threads,
            buffer,
            starts,
            verb,
        )
        # One array may be passed for several pointers.
        key = buffer.array.__array_interface__["data"][0], buffer.array.nbytes
        if key not in races._histories:
            races._histories[key] = _History(buffer.array.nbytes, size)
        self._history = races._histories[key]
        self._cells = self._history.cells(starts, size)

    def record(self) -> None:
        races = self._races
        site = races._sites.setdefault(self._threads.op, len(races._sites))
        stamp = races._barriers << _BARRIER_SHIFT | site
        self._history.record(self._verb, self._cells, self._threads.mask.numbers, stamp)

    def check(self, verb: str, only: Array | None = None, *, shares: bool = False) -> None:
        """Against accesses of one kind. With `shares`, a thread among several that wrote alike passes."""
        if verb not in self._history.stamps:
            return
        stamps = self._history.stamps[verb][:, self._cells]
        if not (live := stamps >> _BARRIER_SHIFT == self._races._barriers).any():
            return
        others, own = stamps >> _SITE_BITS & _LAST, self._threads.mask.numbers[:, None]
        others[1] = _LAST - others[1]
        racing = live & (others != own) & (True if only is None else only[:, None])
        if shares:
            racing &= (own > others[0]) | (own < others[1])
        apart = racing & (others // WARP_SIZE != own // WARP_SIZE)
        if racing.any():
            found = tuple(np.argwhere(apart if apart.any() else racing)[0])
            site = list(self._races._sites)[stamps[found] & (1 << _SITE_BITS) - 1]
            self._report(found[1], int(others[found]), verb, site, in_one_warp=not apart.any())

    def _report(self, row: int, other: int, verb: str, site: Operation, *, in_one_warp: bool) -> None:
        threads, fenced = self._threads, site in self._races._fenced
        here, there = threads.name(int(threads.mask.numbers[row])), threads.name(other)
        message = f"{here} {self._verb} byte {self._starts[row]} of {self._buffer.name}, which {there} {verb}"
        why = "only their sharing a warp orders the two" if in_one_warp else "no barrier orders the two"
        way_out = "put pto.syncthreads between the two"
        if site is threads.op:
            way_out = "give each thread its own element, or use an atomic"
        notes = note(site, f"{there} {verb} it here"), hint(way_out)
        assert threads.core.monitor is not None
        finding = RunFinding("thread-race", f"{message}, and {why}", notes, in_one_warp or fenced)
        threads.core.monitor.report(threads.op, finding)
