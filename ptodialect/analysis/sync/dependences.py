"""Every pair of a core's accesses that must keep its order, and that the pipes do not order by themselves.

Unlike the race rule, this finds what may hold: two accesses depend unless `meet` rules it out. Flags and
barriers are not looked at. Sites are numbered, so that a set of them is an integer.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from operator import or_
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.conflicts import MOST_NEIGHBOURS
from ptodialect.analysis.memory.footprint import Footprint, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Frame, Schedule, Step
from ptodialect.analysis.sync.distances import Distance, DistanceTest, Moving
from ptodialect.analysis.sync.happens_before import overtakes_itself
from ptodialect.analysis.sync.slots import PoppedTiles, ring_of
from ptodialect.ir.effects import GridBarrier, Notify, Ring, RingAction, SetCrossCore, WaitCrossCore
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.target import Arch


@dataclass(slots=True)
class Sources:
    """The sites that a site must wait for, where they have run before it."""

    always: int = 0
    within_iteration: int = 0
    """Those that matter only in the same iteration of every loop around both."""
    carried: dict[Distance, int] = field(default_factory=dict)

    @property
    def all(self) -> int:
        found = self.always | self.within_iteration
        for sites in self.carried.values():
            found |= sites
        return found

    def among(self, sites: int) -> Sources:
        carried = {distance: kept for distance, each in self.carried.items() if (kept := each & sites)}
        return Sources(self.always & sites, self.within_iteration & sites, carried)


@dataclass(eq=False, slots=True)
class Site:
    """An access, or a signal that hands memory to or from another core."""

    number: int
    step: Step
    effect: object
    pipe: Pipe
    place: Footprint | None = None
    """None for a signal."""
    sources: Sources = field(default_factory=Sources)

    @property
    def preceding_sources(self) -> int:
        """Those that can run before it: earlier in the text, or in an earlier iteration."""
        repeated = replace(self.sources, within_iteration=0).all if self.step.scope.loops else 0
        return self.sources.all & (1 << self.number) - 1 | repeated


class _Area(NamedTuple):
    """What decides the dependences of an access."""

    bytes: Moving
    pipe: Pipe
    writes: bool


class Dependences:
    def __init__(self, steps: Mapping[Step, Frame], *, cross_core_flags: bool = True) -> None:
        """Each step comes with the run of a function that it counts in; only those of one run can depend.

        Sites are numbered in the order of `steps`. With `cross_core_flags`, such a flag stands for all the
        core's work on memory that other cores reach, and not only for that of the pipe that it names.
        """
        self.sites: list[Site] = []
        self.of: dict[Step, list[Site]] = {}
        self.on: dict[Pipe, int] = defaultdict(int)
        runs: dict[Frame, list[Step]] = defaultdict(list)
        for step, frame in steps.items():
            runs[frame].append(step)
            self.of[step] = []
            for effect in step.effects:
                if (pipe := _pipe_of(step, effect, cross_core_flags)) is not None:
                    self.of[step].append(site := Site(len(self.sites), step, effect, pipe))
                    self.sites.append(site)
                    self.on[pipe] |= 1 << site.number
        for frame, run in runs.items():
            sites, popped = [site for step in run for site in self.of[step]], PoppedTiles(run)
            self._find_overlaps(run[0].schedule, frame, sites, popped)
            if any(site.place is None for site in sites):
                self._find_handovers(run[0].schedule, sites, popped)

    def _find_overlaps(
        self, schedule: Schedule, frame: Frame, sites: list[Site], popped: PoppedTiles
    ) -> None:
        buffers: dict[object, dict[_Area, list[Site]]] = defaultdict(lambda: defaultdict(list))
        for site in sites:
            if isinstance(use := site.effect, Use):
                place = site.place = popped.place(use)
                area = _Area(_bytes_of(site.step, place, frame), site.pipe, use.writes)
                buffers[place.space, place.base][area].append(site)
        for areas in buffers.values():
            masks = {area: sum(1 << site.number for site in found) for area, found in areas.items()}
            for area, sources in _Sweep(schedule, masks, self.on).run():
                for site in areas[area]:
                    site.sources = sources

    def _find_handovers(self, schedule: Schedule, sites: list[Site], popped: PoppedTiles) -> None:
        """A signal waits for the accesses to what it hands over, and accesses wait for the one that came."""
        shared = (Space.GM, Space.VEC, Space.MAT) if schedule.arch is Arch.A5 else (Space.GM,)
        running: dict[object, int] = defaultdict(int)
        for site in sites:
            if isinstance(use := site.effect, Use) and _lingers(site.pipe, use.writes):
                running[use.place.space] |= 1 << site.number
                running[popped.ring.get(use.target.root)] |= 1 << site.number
        waits = sum(1 << site.number for site in sites if isinstance(site.effect, WaitCrossCore))
        for site in sites:
            match site.effect:
                case Notify() | GridBarrier():
                    found = running[Space.GM]
                case SetCrossCore():
                    found = sum(running[space] for space in shared)
                case Ring(_, op):
                    found = running[ring_of(op)]
                case Use(place=place) if place.space in shared:
                    found = waits
                case _:
                    continue
            known = site.sources
            site.sources = Sources(
                known.always | found & ~self.on[site.pipe], known.within_iteration, known.carried
            )


def _pipe_of(step: Step, effect: object, cross_core_flags: bool) -> Pipe | None:
    """The pipe that must wait for an effect's sources. None if the effect is no site."""
    match effect:
        case Use():
            # The scalar pipe starts what no pipe runs.
            return (effect.pipe or Pipe.S) if effect.place.run else None
        case Notify() | GridBarrier():
            return Pipe.S
        case Ring(RingAction.FREE, op, pipe) if op.is_in_place(step.schedule.arch):
            return pipe
        case SetCrossCore(pipe) if cross_core_flags and pipe is not Pipe.ALL:
            return pipe
        case WaitCrossCore(pipe) if cross_core_flags and pipe not in (Pipe.ALL, Pipe.S):
            return pipe
    return None


def _lingers(pipe: Pipe, writes: bool) -> bool:
    """The scalar pipe has what it reads before it issues anything more."""
    return writes or pipe is not Pipe.S


def _bytes_of(step: Step, place: Footprint, frame: Frame) -> Moving:
    place, scope = place._replace(pitch=None), step.scope
    if not scope.loops:
        return Moving(place)
    guards = tuple(each.condition for each in scope.guards() if each.op is step.op)
    loops = tuple(loop for loop in scope.loops if _is_within(loop.scope.frame, frame))
    moving = Moving(place, guards, loops)
    return moving if any(symbol.loops for symbol in moving.unknowns) else Moving(place)


def _is_within(inner: Frame | None, frame: Frame) -> bool:
    while inner is not None and inner is not frame:
        inner = inner.caller
    return inner is frame


class _Sweep:
    """Compares the areas of one buffer in the order of their addresses.

    Where more than `MOST_NEIGHBOURS` begin within the bounds of one, the rest are taken to overlap it.
    """

    def __init__(self, schedule: Schedule, sites: dict[_Area, int], on: Mapping[Pipe, int]) -> None:
        self._schedule, self._on = schedule, on
        terms = Counter(term for area in sites for term in area.bytes.place.start.terms if not term[0].loops)
        common = Affine(0, tuple(term for term, count in terms.items() if count == len(sites)))
        bounds = {a: a.bytes.place._replace(start=a.bytes.place.start.minus(common)).bounds for a in sites}
        self._areas = sorted(sites, key=bounds.__getitem__)
        self._bounds = [bounds[area] for area in self._areas]
        self._sites = [sites[area] for area in self._areas]
        self._sources = [Sources() for _ in self._areas]
        self._writes = sum(mask for area, mask in sites.items() if area.writes)
        self._lingering = sum(mask for area, mask in sites.items() if _lingers(area.pipe, area.writes))

    def run(self) -> Iterator[tuple[_Area, Sources]]:
        rivals = list(map(self._rivals, self._areas))
        lows = [low for low, _ in self._bounds]
        before = list(accumulate(self._sites, or_, initial=0))
        toggles: dict[int, int] = defaultdict(int)
        distant = 0
        for index, area in enumerate(self._areas):
            end = bisect_left(lows, self._bounds[index][1], index)
            near = min(end, index + MOST_NEIGHBOURS)
            for other in range(index, near):
                for first, then in {(index, other), (other, index)}:
                    if self._sites[first] & rivals[then]:
                        self._compare(first, then)
            if near < end:
                toggles[near] ^= self._sites[index]
                toggles[end] ^= self._sites[index]
            distant ^= toggles.pop(index, 0)
            self._sources[index].always |= (distant | before[end] ^ before[near]) & rivals[index]
            yield area, self._sources[index]

    def _rivals(self, area: _Area) -> int:
        """The sites that an area depends on if it overlaps them."""
        found = self._lingering if area.writes else self._writes
        # Two stores to the same bytes may land in either order, though the race rule lets them pass.
        is_store = area.writes and area.bytes.place.space is Space.GM and area.pipe is not Pipe.S
        is_unordered = is_store or overtakes_itself(area.pipe, area.writes, self._schedule.arch)
        return found if is_unordered else found & ~self._on[area.pipe]

    def _compare(self, first: int, then: int) -> None:
        a, b = self._areas[first].bytes, self._areas[then].bytes
        sites, sources = self._sites[first], self._sources[then]
        if not (a.loops and b.loops and a.loops[0] is b.loops[0]):
            sources.always |= sites if meet(a.place, b.place) else 0
            return
        test = DistanceTest(a, b, self._schedule.arithmetic)
        is_within, carried = test.within_iteration(), list(test.carried())
        if is_within and carried == [Distance(test.loops[-1], 1)]:
            sources.always |= sites
            return
        sources.within_iteration |= sites * is_within
        for distance in carried:
            sources.carried[distance] = sources.carried.get(distance, 0) | sites
