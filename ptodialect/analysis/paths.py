"""The paths that a walk follows side by side: how they part, and when they are joined."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from ptodialect.analysis.integers.affine import Affine, Role, Symbol
from ptodialect.analysis.integers.solver import Conditions, Facts, Model, without_implied
from ptodialect.analysis.schedule import Loop, Schedule

MOST_PATHS = 8
_MOST_KEYS = 32
_MOST_FACTS = 12


class State(Protocol):
    def copy(self) -> Self: ...

    def key(self) -> Hashable:
        """States are joined only if this is equal, and iterations are skipped only if they keep it."""

    def join(self, other: Self) -> bool:
        """Stand for the other's paths too, and say whether that has changed anything."""

    def widen(self) -> None:
        """Iterations that were skipped may have finished anything, but they have kept the key."""

    def forget(self) -> None:
        """Code that is not known has run."""


S = TypeVar("S", bound=State)
_Settled = tuple[Model, "_Settled"] | None


@dataclass(slots=True)
class Path(Generic[S]):
    state: S
    conditions: Conditions
    doubts: frozenset[Affine] = frozenset()
    """The conditions on its way that are about values which are not followed."""
    empty: Loop | None = None
    """The first loop with a run-time bound that it has left empty."""
    settled: _Settled = None
    """The values of the unknowns that no later step depends on."""

    def copy(self, conditions: Conditions | None = None) -> Path[S]:
        return Path(self.state.copy(), conditions or self.conditions, self.doubts, self.empty, self.settled)

    def model(self) -> Model:
        values, rest = dict(self.conditions.model), self.settled
        while rest is not None:
            values, rest = {**rest[0], **values}, rest[1]
        return values


class PathSet(Generic[S]):
    """With `exact`, each path is one that can run, and some are dropped. Otherwise one may stand for many."""

    def __init__(self, schedule: Schedule, *, exact: bool, sensitive: bool) -> None:
        self._solver, self._arithmetic = schedule.solver, schedule.arithmetic
        self._is_exact, self._is_sensitive = exact, sensitive
        self.drops = 0
        """How often some paths were left out."""
        self.has_widened = False

    def assuming(self, fact: Affine, paths: list[Path[S]]) -> list[Path[S]]:
        """Copies of the paths on which a fact can hold; the paths themselves if it always does."""
        if not fact.terms:
            return paths if fact.constant else []
        if not self._is_sensitive:
            return [path.copy() for path in paths]
        answers = ((path, self._solver.assume(path.conditions, fact)) for path in paths)
        return [path.copy(conditions) for path, conditions in answers if conditions is not None]

    def refute(self, fact: Affine, paths: list[Path[S]]) -> bool:
        return all(self._solver.refutes(path.conditions, fact) for path in paths)

    def doubting(self, fact: Affine, paths: list[Path[S]]) -> list[Path[S]]:
        """Code under a condition is there to be run. What comes after may depend on which way it went."""
        if self._is_exact and any(symbol.role is Role.OTHER for symbol in fact.unknowns):
            for path in paths:
                path.doubts |= {fact}
        return paths

    def widen(self, paths: Iterable[Path[S]]) -> None:
        for path in paths if self._is_exact else ():
            path.state.widen()
            self.has_widened = True

    def by_key(self, paths: list[Path[S]]) -> dict[Hashable, list[Path[S]]]:
        groups: dict[Hashable, list[Path[S]]] = {}
        for path in paths:
            groups.setdefault(path.state.key(), []).append(path)
        return groups

    def merged(self, paths: list[Path[S]], needed: Callable[[Symbol], bool]) -> list[Path[S]]:
        """Paths are one as soon as their keys are equal and no later step depends on what told them apart."""
        for path in paths:
            if not (known := path.conditions).facts:
                continue
            if len(known.facts) > _MOST_FACTS:
                known = known._replace(facts=without_implied(self._projected(known, needed)))
            path.conditions = rest = self._solver.relevant(known, needed)
            if self._is_exact and len(rest.model) < len(known.model):
                path.settled = {s: n for s, n in known.model.items() if s not in rest.model}, path.settled
        if len(paths) < 2:
            return paths
        groups: dict[Hashable, list[Path[S]]] = {}
        for path in paths:
            group = groups.setdefault((path.state.key(), path.conditions.facts), [])
            if self._is_exact:
                if not any(_covers(other, path) for other in group):
                    group[:] = [*(other for other in group if not _covers(path, other)), path]
            elif group:
                group[0].state.join(path.state)
            else:
                group.append(path)
        paths = [path for group in groups.values() for path in group]
        return paths if len(paths) <= MOST_PATHS else self._fewer(paths)

    def _projected(self, known: Conditions, needed: Callable[[Symbol], bool]) -> Facts:
        """The facts without the unknowns that are done with, which an exact path fixes at their values."""
        facts = set()
        for fact in known.facts:
            done = {s: Affine(known.model[s]) for s in fact.unknowns if not needed(s)}
            if not done:
                facts.add(fact)
            elif self._is_exact and (fixed := self._arithmetic.substitute(fact, done)).terms:
                facts.add(fixed)
                self.has_widened = True
        return frozenset(facts)

    def _fewer(self, paths: list[Path[S]]) -> list[Path[S]]:
        groups = list(self.by_key(paths).values())
        if self._is_exact:
            self.drops += 1
            ends = [path for group in groups for path in (group[0], group[-1])]
            return list({id(path): path for path in (*ends[::2], *ends[1::2], *paths)}.values())[:MOST_PATHS]
        for first, *others in groups:
            for other in others:
                first.state.join(other.state)
                first.conditions = first.conditions._replace(
                    facts=first.conditions.facts & other.conditions.facts
                )
        self.drops += len(groups) > _MOST_KEYS
        return [group[0] for group in groups[:_MOST_KEYS]]


def _covers(path: Path[S], other: Path[S]) -> bool:
    """Whether a path shows all that another would, and as surely."""
    if (path.empty and not other.empty) or path.state.copy().join(other.state):
        return False
    if not path.doubts <= other.doubts:
        if other.state.copy().join(path.state):
            return False
        path.doubts &= other.doubts
    return True
