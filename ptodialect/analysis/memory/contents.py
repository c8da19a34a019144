"""Which op last wrote each byte of on-chip memory."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from xdsl.ir import SSAValue

from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Step
from ptodialect.ir.enums import Space

_MOST_STRETCHES = 32


@dataclass(eq=False, slots=True)
class Write:
    step: Step
    use: Use | None
    """None for a reserved buffer, which other cores fill."""
    place: Footprint
    time: int
    garbage_from: Step | None = None
    """The step that read unwritten bytes, if this is computed from them."""
    is_first: bool = False
    """Whether nothing wrote these bytes before."""
    was_read: bool = False
    spoils: tuple[Footprint, Write] | None = None
    """The padding that a transfer leaves, and the data there that had not been read."""


_Log = tuple[Write, "_Log", int] | None
"""The writes so far, the latest first, with their number."""


class Contents:
    """For each memory, sorted boundaries and the write that holds the bytes from each to the next.

    Where paths meet, the bytes that either has written count as written.
    """

    def __init__(self) -> None:
        self._memories: dict[tuple[Space, SSAValue | None], tuple[list[float], list[Write | None]]] = {}
        self._owned: set[tuple[Space, SSAValue | None]] = set()
        """The memories whose lists no copy shares."""
        self._log: _Log = None
        self.through: dict[SSAValue, Write] = {}
        """The last write through each tile or a view of it."""
        self.unknown_since = -1
        """The time of the last write that may have gone anywhere."""

    def copy(self) -> Contents:
        twin = Contents()
        twin._memories, twin.through, twin._log = dict(self._memories), dict(self.through), self._log
        twin.unknown_since, self._owned = self.unknown_since, set()
        return twin

    def key(self) -> None:
        return None

    def join(self, other: Contents) -> bool:
        ours, theirs = self._log, other._log
        missing: dict[object, Write] = {}
        while theirs is not None and theirs is not ours:
            if ours is not None and ours[2] > theirs[2]:
                ours = ours[1]
            else:
                write, theirs, _ = theirs
                missing.setdefault((write.use, write.place.start), write)
        if ours is self._log is theirs:
            twin = other.copy()
            self._memories, self.through, self._log, self._owned = (
                twin._memories,
                twin.through,
                twin._log,
                set(),
            )
        else:
            for write in reversed(missing.values()):
                self.write(write)
        self.unknown_since = max(self.unknown_since, other.unknown_since)
        return bool(missing)

    def widen(self) -> None:
        pass

    def forget(self) -> None:
        self.unknown_since = max(self.unknown_since, 0 if self._log is None else self._log[0].time)

    def write(self, write: Write) -> None:
        """A strided or moving footprint counts as all the bytes between its ends."""
        (low, high), key = write.place.bounds, write.place[:2]
        if key not in self._owned:
            edges, writes = self._memories.get(key, ((), ()))
            self._memories[key] = list(edges), list(writes)
            self._owned.add(key)
        edges, writes = self._memories[key]
        first, last = bisect_left(edges, low), bisect_right(edges, high)
        writes[first:last] = write, writes[last - 1] if last else None
        edges[first:last] = low, high
        self._log = write, self._log, 1 + (self._log[2] if self._log else 0)
        if write.use is not None:
            self.through[write.use.target.root] = write

    def stretches(self, place: Footprint) -> list[Write | None]:
        """The last writes to a footprint's first few stretches of bytes, with None where there is none."""
        if (memory := self._memories.get(place[:2])) is None:
            return [None]
        (edges, writes), (low, high) = memory, place.bounds
        first = bisect_right(edges, low) - 1
        found = writes[max(first, 0) : min(bisect_left(edges, high), first + _MOST_STRETCHES)]
        return [None, *found] if first < 0 else found
