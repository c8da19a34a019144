"""Finds addresses in one memory for buffers, so that two that are live together share no byte."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeVar

from ptodialect.analysis.memory.liveness import disjoint
from ptodialect.ir.hardware import BLOCK_BYTES

Moment = tuple[int, int, float]
"""The number of a kernel, that of one of its schedules, and a time in that."""


@dataclass(eq=False)
class Request:
    size: int
    alignment: int
    ranges: list[tuple[Moment, Moment]]
    """When it is live, both ends included."""
    kernels: set[int]
    address: int | None = None
    """Where it must lie, if that is given."""


R = TypeVar("R", bound=Request)


def pack(requests: Sequence[Request], room: int) -> dict[Request, int] | None:
    """An address for each request that has none, or None if no way was found.

    Sharing bytes makes one pipe wait for another. So the first try goes round the memory in the order of
    first use: nothing is shared until all has been used, and then what has been dead longest. That leaves
    gaps, and the later tries take the lowest address instead.
    """
    tries: list[tuple[Callable[[Request], tuple[Any, ...]], bool]] = [
        (_in_order_of_use, True),
        (lambda request: (-request.alignment, -request.size, *_in_order_of_use(request)), False),
        (_in_order_of_use, False),
    ]
    given = [request for request in requests if request.address is not None]
    wanted = [request for request in requests if request.address is None]
    # With room for all, the order of the text is the easiest to read.
    if (found := _place(given, wanted, room, _Timeline(requests, shares=False), rotating=False)) is not None:
        return found
    for order, rotating in tries:
        found = _place(given, sorted(wanted, key=order), room, _Timeline(requests), rotating=rotating)
        if found is not None:
            return found
    return None


def peak(wanted: Sequence[R]) -> tuple[Moment, list[R]]:
    """The first moment at which the most bytes are live, and the requests that are live then."""
    changes = sorted(
        change
        for request in wanted
        for first, last in disjoint(request.ranges)
        for change in ((first, False, request.size), (last, True, -request.size))
    )
    totals = list(accumulate(size for _, _, size in changes))
    moment = changes[totals.index(max(totals))][0]
    return moment, [each for each in wanted if any(first <= moment <= last for first, last in each.ranges)]


def _in_order_of_use(request: Request) -> tuple[Any, ...]:
    return not request.ranges, min(request.ranges, default=()), -request.size


def _blocks(address: int, size: int) -> int:
    """A set of a memory's blocks is an integer, with a bit for each."""
    return (1 << -(-(address + size) // BLOCK_BYTES)) - (1 << address // BLOCK_BYTES)


def _place(
    given: list[Request], wanted: list[Request], room: int, timeline: _Timeline, *, rotating: bool
) -> dict[Request, int] | None:
    for request in given:
        assert request.address is not None
        if request.address < room:
            timeline.take(request, _blocks(request.address, min(request.size, room)))
    memory, found, cursor = _blocks(0, room), {}, 0
    aligned = {
        unit: sum(1 << block for block in range(0, room // BLOCK_BYTES, unit // BLOCK_BYTES))
        if unit > BLOCK_BYTES
        else memory
        for unit in {request.alignment for request in wanted}
    }
    for request in wanted:
        starts = _runs(memory & ~timeline.taken(request), -(-request.size // BLOCK_BYTES))
        if not (starts := starts & aligned[request.alignment]):
            return None
        starts = starts >> cursor << cursor or starts
        found[request] = ((starts & -starts).bit_length() - 1) * BLOCK_BYTES
        timeline.take(request, blocks := _blocks(found[request], request.size))
        cursor = blocks.bit_length() * rotating
    return found


def _runs(free: int, length: int) -> int:
    """The blocks at which so many free ones begin."""
    reached = 1
    while reached < length:
        shift = min(reached, length - reached)
        free, reached = free & free >> shift, reached + shift
    return free


class _Timeline:
    """The blocks that are taken at each moment, as a segment tree: a range costs the logarithm of time."""

    def __init__(self, requests: Sequence[Request], *, shares: bool = True) -> None:
        """Unless it `shares`, a kernel's buffers all count as live together."""
        self._shares = shares
        moments = sorted({end for request in requests for ends in self._ranges(request) for end in ends})
        width = 1 << len(moments).bit_length()
        self._leaves = {moment: width + index for index, moment in enumerate(moments)}
        self._throughout, self._sometime = [0] * (2 * width), [0] * (2 * width)

    def _ranges(self, request: Request) -> list[tuple[Moment, Moment]]:
        return request.ranges if self._shares else [((n, 0, 0), (n, 0, 0)) for n in request.kernels]

    def _nodes(self, request: Request) -> Iterator[tuple[int, bool]]:
        """The nodes that make up its ranges, with True, and those above them."""
        for first, last in self._ranges(request):
            left, right = self._leaves[first], self._leaves[last]
            low, high = left, right + 1
            while left:
                if low < high and low & 1:
                    yield low, True
                if low < high and high & 1:
                    yield high - 1, True
                yield from ((left, False), (right, False))
                left, right, low, high = left >> 1, right >> 1, low + 1 >> 1, high >> 1

    def take(self, request: Request, blocks: int) -> None:
        for node, is_inside in self._nodes(request):
            self._sometime[node] |= blocks
            if is_inside:
                self._throughout[node] |= blocks

    def taken(self, request: Request) -> int:
        blocks = 0
        for node, is_inside in self._nodes(request):
            blocks |= (self._sometime if is_inside else self._throughout)[node]
        return blocks
