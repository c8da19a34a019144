"""Which dependence each flag and barrier of a core guards.

A forward analysis that finds what may hold. To the state of `HappensBefore` it adds, for each two pipes, the
history of the steps that have put the one's work before the other's. A join keeps both histories. An access
credits the latest step that ordered its sources, and those that this step relied on. So all the flags and
barriers that get no credit can be left out together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, cast

from xdsl.ir import Operation

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.conflicts import members
from ptodialect.analysis.memory.footprint import Footprint, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.sync.core_state import FlagKey, SyncState
from ptodialect.analysis.sync.dependences import Dependences, Site
from ptodialect.analysis.sync.unordered import Overtaking
from ptodialect.analysis.walk import Walk
from ptodialect.ir.effects import WaitFlag
from ptodialect.ir.enums import Pipe

_Holder = Pipe | Affine | FlagKey | None
"""A pipe, a lock, a raised flag, or the other cores."""


class Guarded(NamedTuple):
    earlier: Site
    later: Site | None
    """None for the kernel's return."""
    is_direct: bool
    """False where the flag only hands on an order that another has made."""


@dataclass(eq=False, slots=True)
class _Entry:
    """A step has ordered some of one pipe's accesses. With no step, two paths meet."""

    step: Step | None
    accesses: int
    before: list[_Entry]
    through: list[_Entry]
    """The histories that it has taken the order from."""
    is_direct: bool = False
    """It waits for that pipe itself, and so for all that the pipe did earlier."""
    is_credited: bool = False


class _Histories(SyncState):
    def __init__(self, work_of: Mapping[Pipe | None, int]) -> None:
        super().__init__(work_of)
        self.latest: dict[tuple[_Holder, Pipe | None], _Entry] = {}
        """By who knows it, and whose accesses it is about."""
        self.setters: dict[FlagKey, frozenset[Operation]] = {}
        self.step: Step | None = None
        self._source: Pipe | FlagKey | None = None
        """What the next `acquire` takes its order from, unless that is a lock or another core."""

    def copy(self) -> _Histories:
        twin = cast(_Histories, super().copy())
        twin.latest, twin.setters = dict(self.latest), dict(self.setters)
        return twin

    def join(self, other: SyncState) -> bool:
        assert isinstance(other, _Histories)
        for key, theirs in other.latest.items():
            if (ours := self.latest.setdefault(key, theirs)) is not theirs:
                self.latest[key] = _Entry(None, 0, [ours, theirs], [])
        for flag, ops in other.setters.items():
            self.setters[flag] = self.setters.get(flag, ops) | ops
        return super().join(other)

    def history(self, holder: _Holder, pipe: Pipe | None) -> list[_Entry]:
        return [entry] if (entry := self.latest.get((holder, pipe))) else []

    def release(self, pipe: Pipe) -> int:
        self._source = pipe
        return super().release(pipe)

    def raise_flag(self, flag: FlagKey, by: Step) -> None:
        self.setters[flag] = self.setters.get(flag, frozenset()) | {by.op}
        for pipe in self._work_of:
            self.latest[flag, pipe] = _Entry(None, 0, self.history(flag[0][0], pipe), [])
        super().raise_flag(flag, by)
        self._source = None

    def lower_flag(self, flag: FlagKey, by: Step) -> None:
        self._source = flag
        super().lower_flag(flag, by)
        if flag not in self.flags:
            del self.setters[flag]

    def acquire(self, holder: Pipe | Affine | None, unordered: int) -> None:
        source, self._source = self._source, None
        origin = source if source is None or isinstance(source, Pipe) else source[0][0]
        sources = [source] if source else [None, *(h for h in self._holders if isinstance(h, Affine))]
        holders = list(Pipe) if holder in (Pipe.ALL, Pipe.S) else [holder]
        gains = [(each, self.unordered(each) & ~unordered) for each in holders]
        for pipe, work in self._work_of.items():
            is_direct = origin in (pipe, Pipe.ALL)
            through = [] if is_direct else [entry for each in sources for entry in self.history(each, pipe)]
            for each, gain in gains:
                if gain & work:
                    entry = _Entry(self.step, gain & work, self.history(each, pipe), through, is_direct)
                    self.latest[each, pipe] = entry
        super().acquire(holder, unordered)


class Guards(Overtaking):
    rules = "what flags and barriers guard"

    def __init__(self, schedule: Schedule) -> None:
        self._dependences_of = Dependences(dict.fromkeys(schedule.steps, schedule.frames[0]))
        super().__init__(schedule, self._dependences_of)
        self.guarded: dict[Operation, Guarded] = {}
        """For each wait and barrier that guards something, the first such dependence; a direct one if any."""
        self.setters: dict[Operation, set[Operation]] = defaultdict(set)
        """For each wait, the sets that it may consume."""
        self.run()

    def initial(self) -> SyncState:
        return _Histories(self._work)

    def transfer(self, state: SyncState, step: Step, walk: Walk[SyncState]) -> None:
        assert isinstance(state, _Histories)
        state.step = step
        if state.untracked and step.does(WaitFlag):
            self.schedule.program.give_up(step.op, self.rules, "which sets some waits consume is not known")
        signals = [site for site in self._dependences_of.of[step] if site.place is None]
        for site in signals:
            self._credit(state, site, site.sources.all, None)
        super().transfer(state, step, walk)
        for site in signals:
            state.issue(1 << site.number)

    def finish(self, state: SyncState, walk: Walk[SyncState]) -> None:
        """All work is to be done by now. The stores come first, as the best reason to give."""
        stores = sum(1 << site.number for use, site in self._sites.items() if cast(Use, use).is_store)
        for sources in (stores, (1 << self._first) - 1):
            self._credit(cast(_Histories, state), None, sources, None)

    def _access(self, state: SyncState, step: Step, use: Use, own: int, walk: Walk[SyncState]) -> int:
        if (site := self._sites.get(use)) and site.place:
            self._credit(cast(_Histories, state), site, site.sources.all, walk.place(site.place))
        return super()._access(state, step, use, own, walk)

    def _wait(self, state: SyncState, step: Step, flag: FlagKey, walk: Walk[SyncState]) -> None:
        self.setters[step.op] |= cast(_Histories, state).setters.get(flag, frozenset())
        super()._wait(state, step, flag, walk)

    def _credit(self, state: _Histories, later: Site | None, sources: int, place: Footprint | None) -> None:
        def source_among(accesses: int) -> Site | None:
            for index in members(accesses >> self._first):
                site, bytes = self._instances[index]
                if sources >> site.number & 1 and (place is None or meet(bytes, place)):
                    return site
            number = (accesses & sources).bit_length() - 1
            return self._dependences_of.sites[number] if number >= 0 else None

        for pipe, work in self._work.items():
            if sources & work:
                self._search(state.history(later.pipe if later else Pipe.S, pipe), source_among, later)

    def _search(self, pending: list[_Entry], among: Callable[[int], Site | None], later: Site | None) -> None:
        seen = set()
        while pending:
            if (entry := pending.pop()) in seen:
                continue
            seen.add(entry)
            if entry.step and not (entry.is_credited and entry.is_direct) and (site := among(entry.accesses)):
                found = Guarded(site, later, entry.is_direct)
                if self.guarded.setdefault(entry.step.op, found).is_direct < found.is_direct:
                    self.guarded[entry.step.op] = found
                entry.is_credited = True
                pending += entry.through
            if not (entry.is_credited and entry.is_direct):
                pending += entry.before
