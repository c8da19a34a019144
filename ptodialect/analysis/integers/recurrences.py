"""Closed forms for the integers that a loop carries, and the trip count of a loop that tests one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Symbol
from ptodialect.analysis.integers.arithmetic import Arithmetic

_LONGEST_CYCLE = 9


class Variable(NamedTuple):
    """An integer that a loop carries from one iteration to the next."""

    symbol: Symbol
    first: Affine
    following: Affine


class Bounds(NamedTuple):
    """Iteration k of a counted loop runs if `k * step < span`."""

    span: Affine
    step: Affine


def closed_forms(
    variables: Sequence[Variable], counter: Symbol, arithmetic: Arithmetic
) -> dict[Symbol, Affine]:
    """The variables that are a function of `counter` and of what the loop leaves alone."""
    loop, count, apply = counter.loops[-1], Affine.of(counter), arithmetic.apply
    solved: dict[Symbol, Affine] = {}
    while rest := [
        each._replace(following=arithmetic.substitute(each.following, solved))
        for each in variables
        if each.symbol not in solved
    ]:
        before = len(solved)
        for symbol, first, following in rest:
            if not (step := following.minus(Affine.of(symbol))).varies_in(loop):
                solved[symbol] = first.plus(apply("muli", count, step))
            elif all(each is counter or loop not in each.loops for each in following.unknowns):
                previous = arithmetic.substitute(following, {counter: count.minus(1)})
                solved[symbol] = apply("select", apply("eq", count, ZERO), first, previous)
        if len(solved) == before:
            solved |= _periodic(rest, counter, arithmetic)
        if len(solved) == before:
            break
    return solved


def _periodic(variables: Sequence[Variable], counter: Symbol, arithmetic: Arithmetic) -> dict[Symbol, Affine]:
    """A group of variables that depend only on each other and soon repeat, as buffers that rotate do."""
    loop, by_symbol = counter.loops[-1], {each.symbol: each for each in variables}
    for start in variables:
        group = [start.symbol]
        for symbol in group:
            needed = by_symbol[symbol].following.unknowns if symbol in by_symbol else ()
            group += (each for each in needed if loop in each.loops and each not in group)
        if not by_symbol.keys() >= set(group):
            continue
        rows = [{symbol: by_symbol[symbol].first for symbol in group}]
        while len(rows) <= _LONGEST_CYCLE:
            row = {symbol: arithmetic.substitute(by_symbol[symbol].following, rows[-1]) for symbol in group}
            if row in rows:
                cases = _row_conditions(rows.index(row), len(rows), Affine.of(counter), arithmetic)
                pairs = list(zip(cases, rows, strict=True))
                return {s: arithmetic.choose([(when, values[s]) for when, values in pairs]) for s in group}
            rows.append(row)
    return {}


def _row_conditions(lead: int, rows: int, count: Affine, arithmetic: Arithmetic) -> list[Affine]:
    """When each row holds: the first `lead` once, and the others in turn. An earlier row takes precedence."""
    phase = arithmetic.apply("remsi", count, Affine(rows - lead))
    tests = [(count, row) if row < lead else (phase, row % (rows - lead)) for row in range(rows)]
    return [arithmetic.apply("eq", form, Affine(number)) for form, number in tests]


def bounds_of(test: Affine, counter: Symbol, arithmetic: Arithmetic) -> Bounds | None:
    """The bounds of a loop that goes on while `test` holds, if that compares a count with a fixed limit."""
    if test == ZERO:
        return Bounds(ZERO, ONE)
    if (
        test.terms
        and test == Affine.of(both := test.terms[0][0])
        and both.recipe
        and both.recipe[0] == "andi"
    ):
        a, b = (bounds_of(each, counter, arithmetic) for each in both.recipe[1])
        is_alike = a is not None and b is not None and a.step == b.step
        return a and b and a._replace(span=arithmetic.apply("minsi", a.span, b.span)) if is_alike else None
    name, x = test.comparison() or ("", ZERO)
    moving = [term for term in x.terms if counter.loops[-1] in term[0].loops]
    if name not in ("slt", "ne") or len(moving) != 1:
        return None
    (symbol, factor), step = moving[0], ONE
    if name == "ne" and factor < 0:
        x, factor = x.times(-1), -factor
    if symbol.recipe and symbol.recipe[0] == "muli" and symbol.recipe[1][0] == Affine.of(counter):
        step = symbol.recipe[1][1]
    elif symbol is not counter:
        return None
    if factor < 0 or step.varies_in(counter.loops[-1]):
        return None
    return Bounds(Affine.of(symbol).times(factor).minus(x), step.times(factor))
