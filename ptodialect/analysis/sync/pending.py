"""The state of the rules that follow what is unfinished, such as a store that is not fenced."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from ptodialect.analysis.forward import ForwardAnalysis
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.walk import Walk
from ptodialect.ir.enums import Space

MOST_PENDING = 160
_MOST_OF_ONE_STEP = 6
NOWHERE = Footprint(Space.GM, None, run=0)


class Pending(NamedTuple):
    """Something that one step began."""

    kind: Hashable
    step: Step
    place: Footprint = NOWHERE
    detail: Any = None


class Unfinished:
    """What may be pending, oldest first. A join is the union."""

    def __init__(self, items: Iterable[Pending] = ()) -> None:
        self._items = dict.fromkeys(items)

    def copy(self) -> Unfinished:
        return Unfinished(self._items)

    def key(self) -> None:
        return None

    def join(self, other: Unfinished) -> bool:
        before = len(self._items)
        self._items |= other._items
        return len(self._items) > before

    def widen(self) -> None:
        self._items.clear()

    forget = widen

    def __len__(self) -> int:
        return len(self._items)

    def of(self, *kinds: Hashable) -> list[Pending]:
        return [each for each in self._items if each.kind in kinds]

    def add(self, pending: Pending) -> None:
        """The latest few of a step stand for all its iterations."""
        self._items.pop(pending, None)
        self.end([each for each in self._items if each[:2] == pending[:2]][: 1 - _MOST_OF_ONE_STEP])
        self._items[pending] = None

    def end(self, finished: Iterable[Pending]) -> None:
        for each in list(finished):
            del self._items[each]

    def change(self, pending: Pending, kind: Hashable, detail: Any = None) -> None:
        del self._items[pending]
        self._items[pending._replace(kind=kind, detail=detail)] = None

    def drop_oldest(self) -> None:
        del self._items[next(iter(self._items))]


class PendingAnalysis(ForwardAnalysis[Unfinished]):
    """Finds what may be pending. A subclass's `visit` says what each step begins, ends and collides with."""

    state: Unfinished
    walk: Walk[Unfinished]

    def initial(self) -> Unfinished:
        return Unfinished()

    def visit(self, step: Step) -> None:
        raise NotImplementedError

    def transfer(self, state: Unfinished, step: Step, walk: Walk[Unfinished]) -> None:
        self.state, self.walk = state, walk
        self.visit(step)
        while len(state) > MOST_PENDING:
            state.drop_oldest()
            self.schedule.program.give_up(
                step.op, self.rules, f"more than {MOST_PENDING} accesses are unfinished"
            )
