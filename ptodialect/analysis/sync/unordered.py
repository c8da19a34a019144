"""Which dependences the flags, barriers and locks that a kernel already has leave unordered on some path."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ptodialect.analysis.memory.conflicts import members
from ptodialect.analysis.memory.footprint import Footprint, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.sync.core_state import SyncState
from ptodialect.analysis.sync.dependences import Dependences, Site
from ptodialect.analysis.sync.happens_before import HappensBefore
from ptodialect.analysis.walk import Walk
from ptodialect.ir.enums import Pipe


def drop_ordered(dependences: Dependences, schedules: Iterable[Schedule]) -> None:
    """Leave each access only those sources that it can overtake."""
    signals = sum(1 << site.number for site in dependences.sites if site.place is None)
    for schedule in schedules:
        walk = Overtaking(schedule, dependences)
        walk.run()
        for site, overtaken in walk.overtaken.items():
            site.sources = site.sources.among(overtaken | signals)


class Overtaking(HappensBefore):
    """A site whose bytes move gets a further number for each place that it has in the walk."""

    def __init__(self, schedule: Schedule, dependences: Dependences) -> None:
        super().__init__(schedule, lambda _: True, trusts=lambda _: False)
        self.overtaken: dict[Site, int] = defaultdict(int)
        self._sites = {site.effect: site for site in dependences.sites if site.place is not None}
        self._work: dict[Pipe | None, int] = defaultdict(int)
        self._work.update(dependences.on.items())
        self._first = len(dependences.sites)
        self._instances: list[tuple[Site, Footprint]] = []

    def initial(self) -> SyncState:
        return SyncState(self._work)

    def _access(self, state: SyncState, step: Step, use: Use, own: int, walk: Walk[SyncState]) -> int:
        if (site := self._sites.get(use)) is None or site.place is None:
            return 0
        place, sources = walk.place(site.place), site.sources.all
        running = state.unordered(site.pipe) & ~own
        self.overtaken[site] |= running & sources
        if not sources & self._work[site.pipe]:
            running &= ~self._work[site.pipe]
        for index in members(running >> self._first):
            other, bytes = self._instances[index]
            if sources >> other.number & 1 and meet(bytes, place):
                self.overtaken[site] |= 1 << other.number
        bit = 1 << site.number
        if place != site.place:
            bit = 1 << self._first + len(self._instances)
            self._instances.append((site, place))
            self._work[site.pipe] |= bit
        state.issue(bit)
        return bit
