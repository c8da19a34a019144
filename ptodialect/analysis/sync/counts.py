"""How often a trace takes each step, as a polynomial in its trip counts and conditions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from itertools import product
from math import inf
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine, Range, Symbol
from ptodialect.analysis.origins import parameter_of
from ptodialect.ir.ops.structure import BlockQuery
from ptodialect.verifiers.analyses.traces import Choice, Repeat, Step, Trace

Count = Mapping[tuple[Symbol, ...], int] | None
"""The coefficient of each product of symbols; None where the count is unknown."""
Tally = dict[Hashable, Count]

NEVER: Count = {}
_MOST_TERMS = 48
_MOST_CONDITIONS = 4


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


class Sum(Symbol):
    """The total of a count that is never negative and changes from one iteration of a loop to the next."""

    __slots__ = ()


def _over(loop: Repeat, count: Count, sums: dict[Hashable, Sum]) -> Count:
    """A body's count, over all iterations."""
    symbols = {symbol for term in count or () for symbol in term}
    if count is None or all(loop.op not in symbol.loops for symbol in symbols):
        return _times(count, loop.trips)
    if len(signs := set().union(*_cases(count))) != 1:
        return None
    loops = max((symbol.loops for symbol in symbols if loop.op in symbol.loops), key=len)
    total = Sum(None, Range(0, inf), loops[: loops.index(loop.op)])
    return {(sums.setdefault((loop.op, loop.trips, *count.items()), total),): 1 if signs.pop() else -1}


def tally(
    trace: Trace, weights: Callable[[Step], Iterable[tuple[Hashable, int]]], sums: dict[Hashable, Sum]
) -> Tally:
    """The sum, under each key, of what `weights` gives every step that runs. Equal `sums` share a symbol."""
    total: Tally = {}
    for item in trace:
        part: Tally
        if isinstance(item, Step):
            part = {key: {(): weight} for key, weight in weights(item)}
        elif isinstance(item, Choice):
            then, part = tally(item.then, weights, sums), tally(item.otherwise, weights, sums)
            for key in {**then, **part}:
                base = part.get(key, NEVER)
                part[key] = added(base, _times(added(then.get(key, NEVER), base, -1), item.condition))
        else:
            part = {key: _over(item, count, sums) for key, count in tally(item.body, weights, sums).items()}
        for key, count in part.items():
            total[key] = added(total.get(key, NEVER), count)
    return total


def constant(count: Count) -> int | None:
    return None if count is None or any(count) else count.get((), 0)


def is_input(symbol: Symbol) -> bool:
    """Whether whoever launches the kernel chooses it."""
    value = symbol.value
    return value is not None and (parameter_of(value) is not None or isinstance(value.owner, BlockQuery))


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

    `bounds` are the symbols in trip counts. A condition on one of those may only guard a loop's first or
    last iteration, so it proves nothing.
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
    roots = [
        root for each in _conditions(difference) for root in Affine.of(each).symbols() if not root.recipe
    ]
    if len(set(roots)) < len(roots) or any(root in bounds for root in roots):
        return None
    return Gap(signs.pop(), sure and all(map(is_input, roots)), " on one side of a branch")
