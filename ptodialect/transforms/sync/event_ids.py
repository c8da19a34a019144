"""Gives each flag an id that no other flag between the same pipes holds at the same time.

This is register allocation by linear scan, with eight registers for each route. Where they do not suffice,
flags give up some overlap. Each way of doing so only moves a set later or a wait earlier, so that all that
was ordered stays ordered.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from ptodialect.analysis.sync.core_state import Route
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import EVENT_IDS
from ptodialect.transforms.sync.outline import Node
from ptodialect.transforms.sync.placement import Sync

Id = tuple[Route, int]


class _Thrift(IntEnum):
    """The steps that a route takes, one after another, until its ids suffice."""

    NONE = 0
    """A carried flag is primed as the function begins and drained as it ends, so that neither stalls."""
    AROUND_NEST = 1
    AROUND_LOOP = 2
    MERGE = 3
    """A flag that finds no id joins a neighbour."""
    ONE_SLOT = 4
    """Rotating buffers share one flag."""
    COLLAPSE = 5
    """One id is kept for the flags that find no neighbour, which are then set right before their wait."""


@dataclass
class Numbered:
    """A `Sync` with its ids, which are `sync.distance` from `id` on, and at least one."""

    sync: Sync
    id: int = 0
    primed: tuple[Node, Node] | None = None
    """A carried flag is primed before the first of these, and drained after the second."""
    is_collapsed: bool = False

    @property
    def ids(self) -> range:
        return range(self.id, self.id + max(self.sync.distance, 1))

    @property
    def lifetime(self) -> tuple[int, int]:
        if self.primed:
            return self.primed[0].start, self.primed[1].end
        return self.sync.after.end if self.sync.after else self.sync.body.start, self.sync.before.start


class EventIds:
    def __init__(self, taken: set[Id], borrowed: Mapping[Id, Sequence[int]], *, spread: bool) -> None:
        """`taken` are the kernel's own, and `borrowed` gives the places of the ops and calls that use one.

        With `spread`, an id rests as long as it can before its next use; without, few ids are used.
        """
        self._taken, self._borrowed, self._spread = taken, borrowed, spread

    def assign(self, syncs: Iterable[Sync]) -> list[Numbered]:
        routes: dict[Route, list[Sync]] = defaultdict(list)
        for sync in syncs:
            routes[sync.src, sync.dst].append(sync)
        return [each for route, found in routes.items() for each in self._route(route, found)]

    def _route(self, route: Route, syncs: list[Sync]) -> list[Numbered]:
        if route[0] is route[1]:
            return list(map(Numbered, syncs))
        attempts = (self._scan(route, syncs, thrift) for thrift in _Thrift)
        return next(filter(None, attempts))

    def _scan(self, route: Route, syncs: list[Sync], thrift: _Thrift) -> list[Numbered] | None:
        usable = [id for id in range(EVENT_IDS) if (route, id) not in self._taken]
        spare = usable.pop() if usable and thrift is _Thrift.COLLAPSE else None
        holders: dict[int, Numbered | None] = dict.fromkeys(usable)
        numbered = []
        for flag in sorted((_unnumbered(sync, thrift) for sync in syncs), key=lambda flag: flag.lifetime):
            if (id := self._free_id(route, flag, holders)) is not None:
                flag.id = id
                holders |= dict.fromkeys(flag.ids, flag)
                numbered.append(flag)
            elif thrift >= _Thrift.MERGE and _merge(flag.sync, holders.values()):
                continue
            elif thrift is not _Thrift.COLLAPSE:
                return None
            elif spare is None:
                numbered.append(Numbered(Sync(Pipe.ALL, Pipe.ALL, None, flag.sync.before)))
            else:
                numbered.append(Numbered(replace(flag.sync, distance=0), spare, is_collapsed=True))
        return numbered

    def _free_id(self, route: Route, flag: Numbered, holders: Mapping[int, Numbered | None]) -> int | None:
        """The first of as many free ids in a row as the flag needs."""
        start, end = flag.lifetime
        rested = {id: holder.lifetime[1] if holder else -1 for id, holder in holders.items()}
        free = {
            id
            for id, since in rested.items()
            if since < start and not self._is_borrowed((route, id), start, end)
        }
        firsts = (id for id in sorted(free) if free.issuperset(range(id, id + flag.sync.distance)))
        return min(firsts, key=rested.__getitem__ if self._spread else int, default=None)

    def _is_borrowed(self, id: Id, start: int, end: int) -> bool:
        places = self._borrowed.get(id, ())
        return bisect_left(places, start) < bisect_left(places, end)


def _unnumbered(sync: Sync, thrift: _Thrift) -> Numbered:
    if not sync.distance:
        return Numbered(replace(sync))
    around = list(sync.body.owner.enclosing())
    loops = [node for node in around if node.repeats]
    if thrift is _Thrift.NONE:
        assert around[-2].parent is not None
        primed = around[-2].parent.nodes[0], around[-2].parent.nodes[-1]
    else:
        primed = (loops[-1], loops[-1]) if thrift is _Thrift.AROUND_NEST else (loops[0], loops[0])
    return Numbered(replace(sync, distance=1 if thrift >= _Thrift.ONE_SLOT else sync.distance), primed=primed)


def _merge(sync: Sync, holders: Iterable[Numbered | None]) -> bool:
    """Let the nearest flag of the same kind stand for this one too: the later set, the earlier wait."""

    def joined(other: Sync) -> tuple[Node | None, Node]:
        after = max(filter(None, (sync.after, other.after)), key=_start, default=None)
        return after, min(sync.before, other.before, key=_start)

    def fits(other: Sync) -> bool:
        if other.body is not sync.body or other.distance != sync.distance:
            return False
        after, before = joined(other)
        return bool(sync.distance) or after is None or after.start < before.start

    others = [holder.sync for holder in holders if holder and fits(holder.sync)]
    if others:
        other = min(others, key=lambda other: abs(other.before.start - sync.before.start))
        other.after, other.before = joined(other)
    return bool(others)


def _start(node: Node) -> int:
    return node.start
