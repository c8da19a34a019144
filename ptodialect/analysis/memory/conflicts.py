"""Numbers a core's accesses, so that a set of them is an integer, and finds those that share bytes."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from math import inf
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.footprint import Footprint, Overlap, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Step
from ptodialect.ir.enums import Pipe, Space

MOST_NEIGHBOURS = 64
"""Each access earns this many comparisons. When they are spent, only the nearest and latest are compared."""
_SPARE_COMPARISONS = 50_000


class Bytes(NamedTuple):
    place: Footprint
    somewhere: bool = False
    """Only some part of the place. Otherwise the op surely touches its first byte, and all if it is exact."""


class Touch(NamedTuple):
    """One access, with the bytes that it has in some iterations."""

    step: Step
    use: Use
    place: Footprint
    number: int
    area: Area


class Area:
    """One set of bytes, and the accesses to exactly it."""

    __slots__ = ("accesses", "bytes", "low", "neighbours")

    def __init__(self, bytes: Bytes, low: float) -> None:
        self.bytes = bytes
        self.low = low
        self.accesses = 0
        self.neighbours: list[tuple[Area, bool]] = []
        """The areas that it overlaps, and whether it surely does."""


def members(sites: int) -> Iterator[int]:
    """The numbers in a set, the latest first."""
    while sites:
        yield (number := sites.bit_length() - 1)
        sites ^= 1 << number


def _core(place: Footprint) -> Footprint:
    return place if place.exact else Footprint(place.space, place.base, place.start, 1, exact=True)


def _overlap(a: Bytes, b: Bytes) -> bool | None:
    """True if they surely share a byte, False if they probably do, None if not or if nothing shows it."""
    if a.somewhere or b.somewhere:
        part, whole = (a.place, b.place) if a.somewhere else (b.place, a.place)
        inside = whole._replace(exact=True).covers(part) and (whole.exact or whole.start == part.start)
        return True if inside and not (a.somewhere and b.somewhere) else None
    verdict = meet(_core(a.place), _core(b.place))
    is_bounded = a.place.space is not Space.GM and a.place.extent + b.place.extent < inf
    if verdict is Overlap.NO and is_bounded and not (a.place.exact and b.place.exact):
        # Valid regions that are known only at run time meet when they are large enough.
        largest = meet(a.place._replace(exact=True), b.place._replace(exact=True))
        return False if largest is Overlap.MUST else None
    return verdict is Overlap.MUST if verdict >= Overlap.SOMETIMES else None


def _low(area: Area) -> float:
    return area.low


class Conflicts:
    def __init__(self) -> None:
        self.touches: list[Touch] = []
        self.on: dict[Pipe | None, int] = defaultdict(int)
        self.writes = 0
        self.is_complete = True
        """Whether every two accesses that may meet have been compared."""
        self._budget = _SPARE_COMPARISONS
        self._touches: dict[tuple[Use, Affine], Touch] = {}
        self._areas: dict[Bytes, Area] = {}
        self._shelves: dict[object, dict[float, list[Area]]] = defaultdict(dict)

    def touch(self, step: Step, use: Use, start: Affine) -> Touch:
        self._budget += MOST_NEIGHBOURS
        if (touch := self._touches.get((use, start))) is None:
            place = use.place._replace(start=start, pitch=None, window=None)
            area = self._areas.get(bytes := Bytes(place, use.somewhere)) or self._add(bytes)
            touch = self._touches[use, start] = Touch(step, use, place, len(self.touches), area)
            bit = 1 << touch.number
            self.touches.append(touch)
            area.accesses |= bit
            self.on[use.pipe] |= bit
            self.writes |= bit * use.writes
        return touch

    def among(self, touch: Touch, candidates: int) -> tuple[int, int]:
        """The candidates that surely share bytes with an access, and those that probably do."""
        sure = 0 if touch.area.bytes.somewhere else touch.area.accesses & candidates
        likely, neighbours = 0, touch.area.neighbours
        for other, surely in neighbours if self._affords(len(neighbours)) else neighbours[-MOST_NEIGHBOURS:]:
            if surely:
                sure |= other.accesses & candidates
            else:
                likely |= other.accesses & candidates
        return sure, likely

    def _affords(self, comparisons: int) -> bool:
        if comparisons > max(self._budget, MOST_NEIGHBOURS):
            self.is_complete = False
            return False
        self._budget -= comparisons
        return True

    def _add(self, bytes: Bytes) -> Area:
        """Areas are shelved by size and sorted by address, so that those near one are found by bisection."""
        place = bytes.place
        unknown = tuple(term for term in place.start.terms if not term[0].exact)
        low, high = place.start.minus(Affine(0, unknown)).range
        high += place.extent
        area = self._areas[bytes] = Area(bytes, low)
        shelves = self._shelves[place.space, place.base, unknown]
        for other in chain.from_iterable(self._near(shelves, low, high)):
            if (surely := _overlap(other.bytes, bytes)) is not None:
                area.neighbours.append((other, surely))
                other.neighbours.append((area, surely))
        size = inf if high - low == inf else 4 ** -(-int(high - low).bit_length() // 2)
        insort(shelves.setdefault(size, []), area, key=_low)
        return area

    def _near(self, shelves: dict[float, list[Area]], low: float, high: float) -> Iterator[list[Area]]:
        for size, shelf in shelves.items():
            first, last = bisect_left(shelf, low - size, key=_low), bisect_left(shelf, high, key=_low)
            middle = bisect_left(shelf, low, first, last, key=_low)
            reach = last - first if self._affords(last - first) else MOST_NEIGHBOURS // 2
            yield shelf[max(first, middle - reach) : min(last, middle + reach)]
