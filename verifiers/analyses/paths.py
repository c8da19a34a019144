"""Traces several values back together, so that what one branch, round or call hands on stays together."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ptodialect.analysis.callgraph import CallGraph, function_around
from ptodialect.analysis.integers.affine import ONE, Affine
from ptodialect.analysis.origins import Edge, exits, incoming, parameter_of
from ptodialect.verifiers.analyses.values import Values, values_of
from ptodialect.verifiers.program import Program

_MOST_STATES = 20_000
_MOST_GUARDS = 16

Guard = tuple[SSAValue, bool]


class Held(NamedTuple):
    """A value in one run of its function."""

    value: SSAValue
    calls: tuple[Operation, ...] = ()
    """The calls whose results were followed to get here."""


class Path(NamedTuple):
    origins: tuple[Held, ...]
    passed: tuple[Operation, ...]
    """The ops that the first value was followed `through`."""
    is_sure: bool
    """Whether the conditions on the way can all hold, being unrelated to each other."""


class _State(NamedTuple):
    held: tuple[Held, ...]
    guards: tuple[Guard, ...]
    passed: tuple[Operation, ...] = ()
    is_sure: bool = True


def _guards_around(op: Operation) -> Iterator[Guard]:
    while (outer := op.parent_op()) is not None:
        if outer.name == "scf.if":
            yield outer.operands[0], op.parent_region() is outer.regions[0]
        op = outer


def _definer(value: SSAValue) -> Operation | None:
    return value.op if isinstance(value, OpResult) else value.owner.parent_op()


class _Tracer:
    def __init__(self, program: Program, through: Callable[[SSAValue], SSAValue | None]) -> None:
        self._program = program
        self._calls = program.analysis(CallGraph)
        self._through = through

    def _values(self, value: SSAValue) -> Values:
        definer = _definer(value)
        function = parameter_of(value) or (function_around(definer) if definer else None)
        assert function
        return values_of(self._program, function)

    def _holds(self, guard: Guard) -> Affine:
        form = self._values(guard[0]).affine(guard[0])
        return form if guard[1] else ONE.minus(form)

    def guarded(self, state: _State, guards: Sequence[Guard]) -> Iterator[_State]:
        """The state under more conditions; nothing, if they contradict those that it has."""
        forms = {self._holds(guard): guard for guard in (*state.guards, *guards)}
        if not any(form.known == 0 or ONE.minus(form) in forms for form in forms):
            kept = [guard for form, guard in forms.items() if form.terms]
            # The use's own conditions come first, and matter most.
            yield state._replace(guards=tuple(kept[: _MOST_GUARDS - 1] + kept[_MOST_GUARDS - 1 :][-1:]))

    def path(self, state: _State) -> Path:
        symbols = [self._holds(guard).symbols() for guard in state.guards]
        related = any(one & other for one, other in combinations(symbols, 2))
        return Path(state.held, state.passed, state.is_sure and not related)

    def _lateness(self, held: Held) -> tuple[int, int] | None:
        """Which value to follow first: the one defined last. None for one that is where it was made."""
        value = held.value
        if function := parameter_of(value):
            return (len(held.calls), -1) if held.calls or self._calls.calls_of[function] else None
        definer = _definer(value)
        is_call = definer in self._calls.callee and definer not in held.calls
        if definer is None or not (is_call or self._through(value) or incoming(value)):
            return None
        return len(held.calls), self._values(value).order[definer]

    def earlier(self, state: _State) -> list[_State] | None:
        """The states one step back, or None at the origins."""
        ranks = [self._lateness(held) for held in state.held]
        latest = max((rank for rank in ranks if rank is not None), default=None)
        if latest is None or (len(state.held) > 1 and len(set(state.held)) == 1):
            return None
        value, calls = state.held[first := ranks.index(latest)]
        moving = {
            index: held.value
            for index, held in enumerate(state.held)
            if held.value.owner is value.owner and held.calls == calls
        }

        def moved(sources: Sequence[SSAValue], calls: tuple[Operation, ...]) -> _State:
            new = dict(zip(moving, sources, strict=True))
            held = (Held(new[i], calls) if i in new else old for i, old in enumerate(state.held))
            return state._replace(held=tuple(held))

        if self._through(value):
            back = moved([self._through(each) or each for each in moving.values()], calls)
            passed = (*state.passed, value.op) if first == 0 and isinstance(value, OpResult) else state.passed
            return [back._replace(passed=passed)]
        indices = [each.index for each in moving.values() if isinstance(each, OpResult | BlockArgument)]
        if function := parameter_of(value):
            return [
                back
                for call in calls[-1:] or self._calls.calls_of[function]
                for back in self._in_caller(moved([call.operands[i] for i in indices], calls[:-1]), call)
            ]
        if isinstance(value, OpResult) and (callee := self._calls.callee.get(value.op)):
            inner = (*calls, value.op)
            return [moved([last.operands[i] for i in indices], inner) for last in exits(callee.body)]
        return [
            back
            for edges in zip(*map(incoming, moving.values()), strict=False)
            for back in self._along(moved([edge.value for edge in edges], calls), edges[0], value)
        ]

    def _along(self, state: _State, edge: Edge, value: SSAValue) -> Iterator[_State]:
        if edge.guard is not None:
            return self.guarded(state, [edge.guard])
        # A condition that changes from round to round may well go with the round that hands the value on.
        definer = _definer(value)
        if definer is not None and any(self._holds(guard).varies_in(definer) for guard in state.guards):
            state = state._replace(is_sure=False)
        elif definer is not None and definer.name not in ("scf.for", "scf.while", "scf.execute_region"):
            state = state._replace(is_sure=state.is_sure and not state.guards)
        return iter([state])

    def _in_caller(self, state: _State, call: Operation) -> Iterator[_State]:
        """Conditions on the callee's parameters become conditions on the call's operands, where they can."""
        callee, guards, is_sure = self._calls.callee[call], [], state.is_sure
        for condition, truth in state.guards:
            if isinstance(condition, BlockArgument) and parameter_of(condition) is callee:
                condition = call.operands[condition.index]
            elif any(s.value in callee.args for s in self._holds((condition, truth)).symbols()):
                is_sure = False
            guards.append((condition, truth))
        return self.guarded(state._replace(guards=(), is_sure=is_sure), [*guards, *_guards_around(call)])


def trace_back(
    program: Program,
    use: Operation,
    values: Sequence[SSAValue],
    *,
    through: Callable[[SSAValue], SSAValue | None] = lambda value: None,
) -> Iterator[Path]:
    """Each combination of origins that an op's operands may have. It stops where they turn out to be one.

    `through` gives the value to go on with, for one that is made from it.
    """
    tracer = _Tracer(program, through)
    start = _State(tuple(map(Held, values)), ())
    pending = list(tracer.guarded(start, list(_guards_around(use))))
    seen: set[object] = set()
    while pending and len(seen) < _MOST_STATES:
        if (state := pending.pop()).held not in seen:
            seen.add(state.held)
            if (earlier := tracer.earlier(state)) is None:
                yield tracer.path(state)
            else:
                pending += earlier
