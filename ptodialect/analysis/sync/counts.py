"""How often a schedule takes some steps, as a polynomial in its trip counts and conditions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from itertools import pairwise, product
from math import inf
from typing import NamedTuple

from ptodialect.analysis.integers.affine import LAUNCH_ROLES, ONE, ZERO, Affine, Range, Symbol
from ptodialect.analysis.integers.arithmetic import Arithmetic
from ptodialect.analysis.sampling import sampling
from ptodialect.analysis.schedule import Branch, Nodes, Repeat, Schedule, Step, nodes_in, sliced

Count = Mapping[tuple[Symbol, ...], int] | None
"""The coefficient of each product of symbols; None where the count is unknown."""
Tally = dict[Hashable, Count]
Given = Mapping[Symbol, Affine]

NEVER: Count = {}
_MOST_TERMS = 48
_MOST_CONDITIONS = 4
_SPARE_STEPS = 2048


def _is_condition(symbol: Symbol) -> bool:
    return symbol.range == (0, 1)


def added(a: Count, b: Count, factor: int = 1) -> Count:
    if a is None or b is None:
        return None
    total = dict(a)
    for term, coefficient in b.items():
        total[term] = total.get(term, 0) + factor * coefficient
    return {term: n for term, n in total.items() if n} if len(total) <= _MOST_TERMS else None


def _times(count: Count, form: Affine) -> Count:
    total = added(NEVER, count, form.constant)
    for symbol, coefficient in form.terms:
        for term, n in (count or {}).items():
            if not (symbol in term and _is_condition(symbol)):
                term = tuple(sorted((*term, symbol), key=lambda each: each.number))
            total = added(total, {term: n}, coefficient)
    return total


def _add(total: Tally, part: Tally, times: Affine = ONE) -> None:
    for key, count in part.items():
        total[key] = added(total.get(key, NEVER), count if times == ONE else _times(count, times))


class Sum(Symbol):
    """The total of a count that is never negative and changes from one iteration of a loop to the next."""

    __slots__ = ()


def steering(nodes: Nodes, identifiers: Callable[[Step], Iterable[Affine]]) -> list[Affine]:
    """The conditions, trip counts and ids that some nodes depend on."""
    forms: list[Affine] = []
    for node in nodes_in(nodes):
        if isinstance(node, Step):
            forms += identifiers(node)
        else:
            forms += (
                [condition for condition, _ in node.arms] if isinstance(node, Branch) else [node.loop.trips]
            )
    return [form for form in dict.fromkeys(forms) if form.terms]


def counted_nodes(schedule: Schedule, keep: Callable[[Step], object]) -> Nodes:
    """Some steps with the code around them, less the branches that only repeat a counted loop's test."""

    def entry_test(nodes: Nodes) -> Affine | None:
        match nodes:
            case [Repeat(loop, [], _)] if loop.bounds:
                return schedule.arithmetic.apply("sgt", loop.bounds.span, ZERO)
        return None

    def plain(nodes: Nodes, test: Affine | None) -> Iterator[Step | Branch | Repeat]:
        for node in nodes:
            if isinstance(node, Step):
                yield node
            elif isinstance(node, Repeat):
                body = plain(node.body, node.loop.test if node.loop.bounds else None)
                yield Repeat(node.loop, [*plain(node.head, None)], [*body])
            else:
                arms = [(condition, [*plain(arm, test)]) for condition, arm in node.arms]
                (condition, arm), *others = (each for each in arms if each[1])
                is_implied = not others and condition in (test, entry_test(arm))
                yield from arm if is_implied else [node._replace(arms=arms)]

    return [*plain(sliced(schedule.nodes, keep), None)]


class StepCounter:
    """Counts steps under the keys that `keys` gives them, from the values of their `identifiers`."""

    def __init__(self, arithmetic: Arithmetic, identifiers: Callable[[Step], Iterable[Affine]]) -> None:
        self._arithmetic, self._identifiers = arithmetic, identifiers
        self._sums: dict[Hashable, Sum] = {}
        self._steering: dict[int, list[Affine]] = {}
        self._left = 0

    def tally(
        self, nodes: Nodes, keys: Callable[[Step, list[Affine]], Iterable[Hashable]], given: Given
    ) -> Tally:
        self._keys, self._left = keys, _SPARE_STEPS + 8 * sum(1 for _ in nodes_in(nodes))
        return self._nodes(nodes, given)

    def _nodes(self, nodes: Nodes, given: Given) -> Tally:
        total: Tally = {}
        substitute = self._arithmetic.substitute
        self._left -= len(nodes)
        for node in nodes:
            if isinstance(node, Step):
                for key in self._keys(node, [substitute(form, given) for form in self._identifiers(node)]):
                    total[key] = added(total.get(key, NEVER), {(): 1})
            elif isinstance(node, Repeat):
                _add(total, self._loop(node, given))
            else:
                conditions = ((substitute(condition, given), arm) for condition, arm in node.arms)
                *arms, (_, last) = [(c, self._nodes(arm, given)) for c, arm in conditions if c != ZERO] or [
                    (ONE, {})
                ]
                # Put as differences from the last arm, so that what all arms do needs no condition.
                _add(total, last)
                for condition, arm in arms:
                    _add(arm, last, Affine(-1))
                    _add(total, arm, condition)
        return total

    def _loop(self, node: Repeat, given: Given) -> Tally:
        loop, inner, apply = node.loop, [*node.head, *node.body], self._arithmetic.apply
        trips, total = self._arithmetic.substitute(loop.trips, given), self._nodes(node.head, given)
        if trips.range.high <= 0:
            return total
        if loop.end not in self._steering:
            self._steering[loop.end] = [
                form for form in steering(inner, self._identifiers) if form.varies_in(loop)
            ]
        forms = [self._arithmetic.substitute(form, given) for form in self._steering[loop.end]]
        how = sampling(forms, (), loop.counter)
        if self._left < 0 or not any(loop.counter in form.unknowns for form in forms) or loop.bounds is None:
            stretches, period = [], 1
        elif not (how.is_irregular or how.is_moving) and (not trips.terms or max((0, *how.turns)) <= 1):
            turns = [Affine(turn) for turn in how.turns if trips.terms or turn < trips.constant]
            stretches, period = list(pairwise((ZERO, *turns, trips))), how.period
        elif not trips.terms and trips.constant * len(inner) <= self._left:
            stretches, period = [(ZERO, trips)], trips.constant
        else:
            stretches, period = [], 1
        if not stretches:
            _add(total, self._over(node, trips, self._nodes(inner, given)))
        for first, end in stretches:
            length = end.minus(first)
            counts = range(first.constant, first.constant + int(min(period, length.range.high)))
            phases = [self._nodes(inner, {**given, loop.counter: Affine(count)}) for count in counts]
            for key in {key: None for phase in phases for key in phase}:
                own = [{key: phase.get(key, NEVER)} for phase in phases]
                if all(each == own[0] for each in own):
                    _add(total, self._over(node, length, own[0]))
                    continue
                for phase, each in enumerate(own):
                    _add(
                        total, self._over(node, apply("ceildivsi", length.minus(phase), Affine(period)), each)
                    )
        return total

    def _over(self, node: Repeat, trips: Affine, body: Tally) -> Tally:
        """A body's counts, over so many iterations."""
        total: Tally = {}
        for key, count in body.items():
            if count is None or all(node.loop not in symbol.loops for term in count for symbol in term):
                total[key] = _times(count, trips)
            elif len(signs := set().union(*_cases(count))) != 1:
                total[key] = None
            else:
                new = Sum(None, Range(0, inf), node.loop.scope.loops)
                total[key] = {
                    (self._sums.setdefault((node.loop, trips, *count.items()), new),): 1
                    if signs.pop()
                    else -1
                }
        return total


def constant(count: Count) -> int | None:
    return None if count is None or any(count) else count.get((), 0)


def unknowns_of(count: Count) -> set[Symbol]:
    return {unknown for term in count or () for symbol in term for unknown in symbol.unknowns}


class Gap(NamedTuple):
    """How two counts differ."""

    more: bool
    """Whether the first is the larger."""
    sure: bool
    """False if it takes a branch that depends on more than the kernel's inputs."""
    when: str
    """To end a sentence with."""


def _signs(count: Count, truths: Mapping[Symbol, int]) -> set[bool]:
    rest = NEVER
    for term, n in (count or {}).items():
        if all(truths.get(symbol, 1) for symbol in term):
            rest = added(rest, {tuple(symbol for symbol in term if symbol not in truths): n})
    return {n > 0 for n in (rest or {}).values()}


def _conditions(count: Count) -> list[Symbol]:
    return list({symbol: None for term in count or () for symbol in term if _is_condition(symbol)})


def _cases(count: Count) -> list[set[bool]]:
    """The signs of a count's terms for each way that its conditions can go; none if those are too many."""
    conditions = _conditions(count)
    choices = product((0, 1), repeat=len(conditions)) if len(conditions) <= _MOST_CONDITIONS else ()
    return [_signs(count, dict(zip(conditions, truths, strict=True))) for truths in choices]


def gap(a: Count, b: Count, bounds: Collection[Symbol]) -> Gap | None:
    """None if they are equal, or if inputs that are related in some way could make them so.

    `bounds` are the unknowns in trip counts. A condition on one of those may only guard a loop's first or
    last iteration, so it proves nothing, unless the other count is zero.
    """
    if not (difference := added(a, b, -1)):
        return None
    cases = _cases(difference)
    if len(signs := set().union(*cases)) != 1:
        return None
    sure = not any(isinstance(symbol, Sum) for term in difference for symbol in term)
    if all(cases):
        when = "" if () in difference else " whenever the loop runs" if sure else " in some iterations"
        return Gap(signs.pop(), sure, when)
    roots = [root for each in _conditions(difference) for root in each.unknowns]
    if len(set(roots)) < len(roots) or (a and b and any(root in bounds for root in roots)):
        return None
    return Gap(
        signs.pop(), sure and all(root.role in LAUNCH_ROLES for root in roots), " on one side of a branch"
    )
