"""Which op last wrote each byte of on-chip memory, as a function's text is read from top to bottom."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.ir.enums import Space


class Write(NamedTuple):
    op: Operation
    value: SSAValue | None
    """The operand written; None for a reserved buffer, which other cores fill."""
    time: int
    garbage_from: Operation | None = None
    """The op that read unwritten bytes, if this is computed from them."""
    is_scratch: bool = False
    """Whether the operand is there only to be scribbled on."""


class Contents:
    """For each memory, sorted boundaries and the write that holds the bytes from each to the next."""

    def __init__(self) -> None:
        self._memories: dict[tuple[Space, SSAValue | None], tuple[list[float], list[Write | None]]] = {}

    def write(self, place: Footprint, write: Write) -> None:
        """A strided or moving footprint counts as all the bytes between its ends."""
        low, high = place.bounds
        if (memory := self._memories.get(key := (place.space, place.base))) is None:
            memory = self._memories[key] = [], []
        edges, writes = memory
        first, last = bisect_left(edges, low), bisect_right(edges, high)
        writes[first:last] = write, writes[last - 1] if last else None
        edges[first:last] = low, high

    def has_gap(self, place: Footprint, most: int = 32) -> bool:
        """Whether nothing has written some byte between a footprint's ends."""
        edges, writes = self._memories.get((place.space, place.base), ([], []))
        low, high = place.bounds
        first = bisect_right(edges, low) - 1
        return first < 0 or None in writes[first : min(bisect_left(edges, high), first + most)]

    def writes(self, place: Footprint, most: int = 32) -> list[Write]:
        """The last writes to a footprint's bytes, lowest first. It looks at no more than `most` stretches."""
        if (memory := self._memories.get((place.space, place.base))) is None:
            return []
        (edges, writes), (low, high) = memory, place.bounds
        first = max(bisect_right(edges, low) - 1, 0)
        return [write for write in writes[first : min(bisect_left(edges, high), first + most)] if write]
