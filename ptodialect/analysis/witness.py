"""Inputs and iterations with which a step runs, and with which it breaks a rule. An error comes with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from math import inf
from typing import NamedTuple

from xdsl.ir import BlockArgument

from ptodialect.analysis.integers.affine import LAUNCH_ROLES, ONE, Affine, Role, Symbol
from ptodialect.analysis.integers.solver import Conditions, Model
from ptodialect.analysis.sampling import LONGEST_PERIOD, dependence
from ptodialect.analysis.schedule import Frame, Loop, Schedule, Step
from ptodialect.diagnostics import Diagnostic, Inputs, Note, note

_MOST_CORNERS = 32
_MOST_TRIALS = 8
_MOST_SHOWN = 6
_QUERIES = {
    Role.BLOCK: "the block index",
    Role.BLOCKS: "the number of blocks",
    Role.SUB_BLOCK: "the sub-block index",
    Role.SUB_BLOCKS: "the number of sub-blocks",
}


class Witness(NamedTuple):
    model: Model
    iterations: Sequence[tuple[Loop, int]] = ()
    empty: Loop | None = None
    """A loop with a run-time bound that has to be empty."""
    is_sure: bool = True
    """False if it takes a value that is computed in a way that is not followed, and may never occur."""


def explained(diagnostic: Diagnostic, frame: Frame, witness: Witness) -> Diagnostic:
    """With the calls, iterations and inputs that lead to it. What is in doubt becomes a warning."""
    notes: list[Note] = []
    caller: Frame | None = frame
    while caller is not None and caller.call is not None and len(notes) < _MOST_SHOWN:
        notes.append(note(caller.call, "when it is called from here"))
        caller = caller.caller
    later = [(loop, count) for loop, count in witness.iterations if count]
    notes += (
        note(loop.op, f"in iteration {count} of this loop, counting from 0")
        for loop, count in later[-_MOST_SHOWN:]
    )
    named = {s: _QUERIES.get(s.role) or repr(s) for s in witness.model if s.role in _QUERIES or _has_name(s)}
    facts = [f"{named[s]} is {witness.model[s]}" for s in sorted(named, key=lambda symbol: symbol.number)]
    if facts:
        notes.append(
            Note(
                "for example when "
                + ", ".join(facts[:_MOST_SHOWN])
                + " and so on" * (len(facts) > _MOST_SHOWN)
            )
        )
    if witness.empty is not None:
        notes.append(note(witness.empty.op, "this happens only if this loop is empty"))
    arguments = {
        s.value.index: n
        for s, n in witness.model.items()
        if s.role is Role.ARGUMENT and isinstance(s.value, BlockArgument)
    }
    block = next((n for symbol, n in witness.model.items() if symbol.role is Role.BLOCK), None)
    is_doubtful = witness.empty is not None or not witness.is_sure
    return replace(
        diagnostic,
        severity="warning" if is_doubtful else diagnostic.severity,
        notes=tuple(sorted((*diagnostic.notes, *notes), key=lambda each: each.label == "help")),
        inputs=Inputs(arguments, block),
    )


def _has_name(symbol: Symbol) -> bool:
    return (
        symbol.role is not Role.ITERATION and symbol.value is not None and symbol.value.name_hint is not None
    )


def reaching(step: Step, pins: Mapping[Symbol, int] = {}, facts: Sequence[Affine] = ()) -> Witness | None:
    """A way to the step on which some unknowns have given values. None if there surely is none."""
    schedule, solver, arithmetic = step.schedule, step.schedule.solver, step.schedule.arithmetic
    given = {symbol: Affine(number) for symbol, number in pins.items()}
    guards = [scope.condition for scope in step.scope.guards()][::-1]
    conditions = [arithmetic.substitute(form, given) for form in (*guards, *facts)]
    for start in dict.fromkeys((False, schedule.usual_inputs is not schedule.any_inputs)):
        known: Conditions = schedule.any_inputs if start else schedule.usual_inputs
        for condition in conditions:
            if (more := solver.assume(known, condition)) is None:
                is_refuted = solver.refutes(known, condition)
                break
            known = more
        else:
            shown = solver.relevant(known, {s for form in conditions for s in form.unknowns}.__contains__)
            model = {**shown.model, **pins}
            iterations = [(loop, model.get(loop.counter, 0)) for loop in step.scope.loops]
            return Witness(model, iterations, schedule.empty_loop(model) if start else None)
    return None if is_refuted else Witness(pins, is_sure=False)


def at_step(step: Step, diagnostic: Diagnostic, witness: Witness | None = None) -> Iterator[Diagnostic]:
    """The diagnostic with a way to its step, unless there is none."""
    if witness := witness or reaching(step):
        yield explained(diagnostic, step.scope.frame, witness)


class Excess(NamedTuple):
    amount: int
    witness: Witness


def _last(schedule: Schedule, symbol: Symbol) -> int | None:
    """The greatest value of an unknown that takes all those from its least to this."""
    if symbol.role is Role.BLOCK and schedule.kernel is not None:
        return max((launch.blocks - 1 for launch in schedule.kernel.launches), default=None)
    return int(symbol.range.high) if symbol.exact else None


def _is_counted(symbol: Symbol) -> bool:
    return symbol.role in (Role.ITERATION, Role.SHARE, Role.BLOCK)


def exceeding(step: Step, form: Affine) -> Excess | None:
    """A run of the step in which a form is above 0, however large or small the kernel's inputs are.

    It tries the first and last iteration of loops with constant bounds and the blocks of a known launch,
    those beside a guard's turn, and each phase of a period.
    """
    if not form.terms:
        witness = reaching(step) if form.constant > 0 else None
        return witness and Excess(form.constant, witness)
    best: float = form.constant
    for symbol, factor in form.terms:
        ends = (symbol.range.low * factor, symbol.range.high * factor)
        is_free = (
            any(map(_is_counted, symbol.unknowns))
            if symbol.recipe
            else _last(step.schedule, symbol) is not None
        )
        best += max(ends) if is_free else symbol.range.low * factor if _is_counted(symbol) else min(ends)
    if not best > 0:
        return None
    for amount, pins, facts in islice(_trials(step, form), _MOST_TRIALS):
        if (witness := reaching(step, pins, facts)) and witness.is_sure:
            return Excess(amount, witness)
    return None


def _trials(step: Step, form: Affine) -> Iterator[tuple[int, dict[Symbol, int], list[Affine]]]:
    """Values of the counters that take the form above 0, the furthest first."""
    schedule, arithmetic = step.schedule, step.schedule.arithmetic
    guards = [scope for scope in step.scope.guards() if scope.outer and scope.loops == scope.outer.loops]
    tested = [scope.condition for scope in guards]
    choices: dict[Symbol, list[int | None]] = {}
    facts: list[Affine] = []
    for symbol in filter(_is_counted, form.unknowns):
        own = [guard for guard in tested if symbol in guard.unknowns]
        inputs = [other for guard in own for other in guard.unknowns if not _is_counted(other)]
        how, last = dependence(form, symbol), _last(schedule, symbol)
        numbers = [0]
        # What is loaded or carried may follow from the iteration or the block in ways unseen.
        if any(
            s.role not in LAUNCH_ROLES and not _is_counted(s) and s.loops for g in tested for s in g.unknowns
        ):
            numbers = []
        elif last is not None and not inputs and not _bounds_a_loop(step, symbol):
            turns = [*how.turns, *(turn for guard in own for turn in dependence(guard, symbol).turns)]
            period = max((how.period, *(dependence(guard, symbol).period for guard in own)))
            near = chain.from_iterable((k, last - k) for k in range(min(max(period, 2), LONGEST_PERIOD)))
            numbers = [n for n in (*near, *turns, *(turn - 1 for turn in turns)) if 0 <= n <= last]
        elif not how.is_irregular and (last is not None or symbol.role is Role.ITERATION):
            numbers = [
                *range(
                    int(min(how.period, LONGEST_PERIOD, (symbol.range.high if last is None else last) + 1))
                )
            ]
        choices[symbol] = [*dict.fromkeys(numbers), None]
        facts += (arithmetic.apply("sge", Affine.of(other), ONE) for other in inputs if other.range.low < 0)

    def amount(values: Sequence[int | None]) -> float:
        given = {symbol: Affine(n) for symbol, n in zip(choices, values, strict=True) if n is not None}
        return arithmetic.substitute(form, given).range.low

    corners = list(islice(product(*(numbers[:2] for numbers in choices.values())), _MOST_CORNERS))
    corners.append(
        tuple(numbers[min(form.coefficient(s) > 0, len(numbers) - 1)] for s, numbers in choices.items())
    )
    best = max(corners, key=amount)
    others = (
        (*best[:axis], n, *best[axis + 1 :]) for axis, numbers in enumerate(choices.values()) for n in numbers
    )
    amounts = {values: amount(values) for values in (*corners, *others, (None,) * len(choices))}
    for values in sorted(
        (v for v, size in amounts.items() if 0 < size < inf), key=lambda v: (-amounts[v], -v.count(None))
    ):
        pins = {symbol: n for symbol, n in zip(choices, values, strict=True) if n is not None}
        yield int(amounts[values]), pins, facts if pins else []


def _bounds_a_loop(step: Step, symbol: Symbol) -> bool:
    """Whether a loop around the step runs only if a counter stays below an input, as in `for j = i to n`."""
    spans = (loop.bounds.span.unknowns for loop in step.scope.loops if loop.bounds)
    return any(symbol in unknowns and not all(map(_is_counted, unknowns)) for unknowns in spans)
