"""Walks the paths of one core, and finds what its flags leave unordered or unbalanced.

A few states go through the steps together. A branch splits each, and they are joined again as soon as they
have the same flags up and no later step depends on the condition. Past `MOST_STATES` they are joined anyway.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from math import inf

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation

from ptodialect.analysis.callgraph import CallGraph, function_around, holders
from ptodialect.analysis.integers.affine import ONE, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.solver import ALWAYS, Solver
from ptodialect.analysis.kernels import declared_lane, lanes_of
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.memory.conflicts import Conflicts, Slot
from ptodialect.analysis.sync.core_state import CoreState, FlagKey
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import EVENT_IDS
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.flags import FlagOp
from ptodialect.ir.ops.structure import Section
from ptodialect.ir.target import Arch
from ptodialect.verifiers.analyses.findings import Findings, FlagFault, Misuse, Race
from ptodialect.verifiers.analyses.pipe_trace import Inlining, Trace
from ptodialect.verifiers.analyses.steps import (
    Bind,
    Borrow,
    Branch,
    Handover,
    Loop,
    Order,
    Signal,
    Skip,
    Step,
    Stop,
    Touch,
)

MOST_STATES = 8
States = list[CoreState]


def findings(program: AnalysisManager) -> Findings:
    """Use `program.analysis(findings)`. A function is walked as part of its callers where it has any."""
    found, calls = Findings(), program.analysis(CallGraph)
    wanted = holders(program, Op if program.sync == "manual" else FlagOp)
    inlining = Inlining(program)
    for function in sorted(
        (f for f in program.functions if f in wanted), key=lambda f: bool(calls.calls_of[f])
    ):
        if function in inlining.done and function not in inlining.refused:
            continue
        visibility = function.sym_visibility
        is_part = bool(calls.calls_of[function]) or (visibility is not None and visibility.data == "private")
        for lane in _lanes(program, function):
            trace = Trace(program, function, lane, inlining)
            _Walk(program, trace, program.arch(function), found, is_part=is_part).whole()
    return found


def _lanes(program: AnalysisManager, function: FuncOp) -> Iterable[Core | None]:
    """A function with no sections and no marks, in its callees either, is taken to run on one core."""
    return lanes_of(program, function) if function in program.analysis(_placed) else (None,)


def _placed(program: AnalysisManager) -> set[FuncOp]:
    return holders(program, Section) | program.analysis(CallGraph).reaching(
        filter(declared_lane, program.functions)
    )


def _computations(program: AnalysisManager, function: FuncOp) -> Counter[tuple[object, ...]]:
    return Counter((type(op), *op.operands) for op in program.ops(function) if op.results)


def _is_input(program: AnalysisManager, symbol: Symbol) -> bool:
    """Whether an unknown can be anything, rather than being computed in a way that is not followed."""
    value = symbol.value
    if isinstance(value, BlockArgument):
        return isinstance(value.block.parent_op(), FuncOp)
    if value is None or not isinstance(op := value.owner, Op) or op.regions:
        return False
    # Two loads of one address have a symbol each, and may well give one value.
    key = (type(op), *op.operands)
    return not op.operands or program.analysis(_computations, function_around(op))[key] == 1


class _Walk:
    def __init__(
        self, program: AnalysisManager, trace: Trace, arch: Arch, found: Findings, *, is_part: bool
    ) -> None:
        self._program, self._trace, self._found = program, trace, found
        self._is_part = is_part
        """Whether a caller that is not seen may set and wait for its flags."""
        self._solver = Solver(trace.arithmetic)
        self._conflicts = Conflicts()
        self._vector_overlaps = arch is not Arch.A5
        self._bound: dict[Symbol, Affine] = {}
        self._original: dict[Symbol, Symbol] = {}
        self._forms: dict[tuple[Affine, tuple[Affine, ...]], Affine] = {}
        self._slots: dict[tuple[int, Affine], Slot] = {}
        self._last_touch: tuple[Touch | None, int] = (None, 0)
        """With all that its op has touched so far, since an op does not race with itself."""

    def whole(self) -> None:
        for state in self._run(self._trace.steps, [CoreState(self._conflicts.on)], skim=False):
            for flag, raised in () if self._is_part else state.flags.items():
                self._fault(Misuse.NEVER_WAITED, raised[-1].by.op, flag, state.consumed.get(flag), state)
        for signal in self._trace.unguarded_ids:
            self._check_range(signal)

    def _check_range(self, signal: Signal) -> None:
        """An id may leave its range in an iteration that was not walked."""
        id, unknowns = signal.id, self._solver.unknowns(signal.id)
        if id.range.high < inf or all(symbol.role is Role.ITERATION for symbol in unknowns):
            beyond = self._solver.assume(ALWAYS, self._trace.arithmetic.apply("sge", id, Affine(EVENT_IDS)))
            if beyond is not None and (value := self._solver.value(id, beyond.witness)) is not None:
                sure = all(symbol.exact for symbol in unknowns)
                flag = signal.route, Affine(value)
                self._found.add_fault(FlagFault(Misuse.BAD_ID, signal.op, flag, None, sure))

    def _run(self, steps: list[Step], states: States, skim: bool) -> States:
        for step in steps:
            if not states:
                break
            self._found.steps += len(states)
            if isinstance(step, Touch):
                self._touch(step, states)
            elif isinstance(step, Branch):
                states = self._branch(step, states, skim)
            elif isinstance(step, Loop):
                states = self._loop(step, states, skim)
            elif isinstance(step, Bind):
                self._bound |= {s: self._now(form) if form else self._renew(s) for s, form in step.values}
            elif isinstance(step, Stop):
                return []
            else:
                for state in states:
                    self._synchronise(step, state)
        return states

    def _now(self, form: Affine) -> Affine:
        """A form in the iterations that are being walked."""
        if not form.terms:
            return form
        given = {
            symbol: self._bound[symbol] for symbol in self._solver.unknowns(form) if symbol in self._bound
        }
        if (key := (form, tuple(given.values()))) not in self._forms:
            self._forms[key] = self._trace.arithmetic.substitute(form, given)
        return self._forms[key]

    def _renew(self, symbol: Symbol) -> Affine:
        fresh = Symbol(symbol.value, symbol.range)
        self._original[fresh] = symbol
        return Affine.of(fresh)

    def _assuming(self, fact: Affine, states: States) -> States:
        if not fact.terms:
            return states if fact.constant else []
        answers = ((state, self._solver.assume(state.conditions, fact)) for state in states)
        return [state.under(conditions) for state, conditions in answers if conditions is not None]

    def _branch(self, branch: Branch, states: States, skim: bool) -> States:
        condition = self._now(branch.condition)
        if not condition.terms:
            return self._run(branch.then if condition.constant else branch.otherwise, states, skim)
        is_free = all(_is_input(self._program, symbol) for symbol in self._solver.unknowns(condition))
        # What is not followed may record which of the paths so far was taken.
        if not is_free and len({state.protocol() for state in states}) > 1:
            for state in states:
                state.doubtful = True
        taken = self._run(branch.then, self._assuming(condition, states), skim)
        others = self._run(branch.otherwise, self._assuming(ONE.minus(condition), states), skim)
        if not is_free:
            differing = {state.protocol() for state in taken} ^ {state.protocol() for state in others}
            for state in taken + others:
                state.doubtful |= state.protocol() in differing
        return self._joined(taken + others, branch.end)

    def _loop(self, loop: Loop, states: States, skim: bool) -> States:
        left: States = []
        walked, repeated = 0, False
        for iteration in loop.iterations[:1] if skim else loop.iterations:
            numbers = iteration if isinstance(iteration, range) else range(iteration, iteration + 1)
            if numbers.start != walked:
                self._skip(loop.gap, states)
                self._bound |= {symbol: self._renew(symbol) for symbol in _rebound(loop)}
            states, leaving = self._enter(loop, numbers, states, skim)
            left += leaving
            repeated |= bool(leaving and walked)
            if not states:
                break
            states = self._run(loop.body, states, skim or (walked > 0 and not loop.thorough))
            states, walked = self._joined(states, loop.end - 1), numbers.stop
        if loop.trips is not None and not (skim and loop.trips > 1):
            if loop.iterations[-1] != loop.trips - 1:
                self._skip(loop.gap, states)
        elif states:
            states, leaving = self._enter(loop, range(walked, walked + 1), states, skim)
            left += leaving
            # Longer runs add nothing to the shorter ones, but they may be the only way to what follows.
            if (repeated or leaving) and loop.cut != Skip():
                states = []
            self._skip(loop.cut, states)
        return self._joined(states + left[::-1], loop.end)

    def _enter(self, loop: Loop, numbers: range, states: States, skim: bool) -> tuple[States, States]:
        """The states that begin an iteration, and those that leave the loop instead."""
        self._bound |= {symbol: self._renew(symbol) for symbol in loop.fresh}
        if loop.counter is not None and len(numbers) == 1:
            self._bound[loop.counter] = self._now(loop.stride).times(numbers.start)
        elif loop.counter is not None:
            self._bound[loop.counter] = Affine.of(Symbol(None, Range(numbers.start, numbers[-1]), exact=True))
        states = self._run(loop.head, states, skim)
        if loop.trips is not None:
            return states, []
        test = self._now(loop.test)
        return self._assuming(test, states), self._assuming(ONE.minus(test), states)

    def _skip(self, skip: Skip, states: States) -> None:
        for state in states:
            if skip.routes:
                state.lose_track(skip.routes)
            if skip.orders:
                state.acquire(Pipe.ALL, 0)

    def _joined(self, states: States, position: int) -> States:
        def needed(symbol: Symbol) -> bool:
            original = self._original.get(symbol, symbol)
            last = self._trace.needed_until(original)
            current = original is symbol or self._bound[original] == Affine.of(symbol)
            return last == inf or (last > position and current)

        for state in states:
            if state.conditions.facts:
                state.conditions = self._solver.relevant(state.conditions, needed)
        if len(states) > 1:
            states = _merge(((state.protocol(), state.conditions.facts), state) for state in states)
        if len(states) > MOST_STATES:
            states = _merge((state.protocol(), state) for state in states)
        if len(states) > MOST_STATES:
            states = states[: MOST_STATES // 2] + states[-MOST_STATES // 2 :]
        return states

    def _touch(self, touch: Touch, states: States) -> None:
        conflicts, (place, _) = self._conflicts, touch.bytes
        start = self._now(place.start)
        if (slot := self._slots.get((touch.position, start))) is None:
            bytes = touch.bytes._replace(place=place._replace(start=start))
            slot = self._slots[touch.position, start] = conflicts.slot(touch, bytes)
        pipe, bit = touch.pipe, 1 << slot.number
        last, own = self._last_touch
        own = own if last is not None and last.op is touch.op and last.position < touch.position else 0
        self._last_touch = touch, own | bit
        rivals = ~own if touch.writes else conflicts.writes & ~own
        if not ((pipe is Pipe.V and self._vector_overlaps) or (pipe is Pipe.MTE2 and touch.writes)):
            rivals &= ~conflicts.on[pipe]
        if touch.helper is not None:
            rivals &= ~conflicts.in_helper[touch.helper]
        for state in states:
            if candidates := state.unordered(pipe) & rivals:
                sure, likely = conflicts.among(slot, candidates)
                if sure or likely:
                    self._race(touch, sure, likely, state)
            # The scalar pipe has what it reads before it issues anything more.
            if touch.writes or pipe is not Pipe.S:
                state.issue(bit)

    def _race(self, later: Touch, sure: int, likely: int, state: CoreState) -> None:
        certain = 0 if state.doubtful else sure & ~state.blurred
        for work in self._conflicts.on.values():
            if hits := certain & work or (sure | likely) & work:
                earlier = self._conflicts.touches[hits.bit_length() - 1]
                # ptoas drains the core at the end of a function that it synchronises, if it is asked to.
                exposed = earlier.helper is None
                self._found.add_race(Race(earlier, later, exposed and bool(certain & work)))
        state.forgive(later.pipe, sure)

    def _synchronise(self, step: Step, state: CoreState) -> None:
        if isinstance(step, Signal):
            self._signal(step, state)
        elif isinstance(step, Order):
            state.acquire(step.then, state.release(step.first))
        elif isinstance(step, Handover):
            lock = step.lock and self._now(step.lock)
            if step.releases:
                state.acquire(lock, state.release(step.pipe))
            else:
                for each in [None] if lock is None else state.locks_like(lock):
                    state.acquire(step.pipe, state.unordered(each))
        elif isinstance(step, Borrow):
            for flag, raised in state.flags.items():
                if flag[0] in step.routes and flag[1].known in step.ids:
                    self._fault(Misuse.BORROWED, step.op, flag, raised[0].by, state)
        else:
            state.lose_track([None])
            state.acquire(Pipe.ALL, 0)

    def _signal(self, signal: Signal, state: CoreState) -> None:
        route, id = flag = signal.route, self._id(signal, state)
        up = state.flags.get(flag, ())
        if not state.tracks(flag):
            pass
        elif signal.sets:
            if any(raised.by is signal for raised in up):
                self._fault(Misuse.PILES_UP, signal.op, flag, None, state)
                state.lose_track([flag])
                return
            if up:
                self._fault(Misuse.SET_AGAIN, signal.op, flag, up[-1].by, state)
            if len(up) < EVENT_IDS:
                state.raise_flag(flag, signal)
            else:
                state.lose_track([flag])
        elif up:
            state.lower_flag(flag, signal)
            return
        elif any(other[0] == route and other[1].minus(id).terms for other in state.flags):
            state.lose_track([route])
        else:
            if not self._is_part:
                self._fault(Misuse.NEVER_SET, signal.op, flag, state.consumed.get(flag), state)
            state.lose_track([flag])
        if not signal.sets:
            state.acquire(route[1], state.release(route[0]))

    def _id(self, signal: Signal, state: CoreState) -> Affine:
        """An id that follows from the path's conditions, as one from a trip count does, is fixed for it."""
        id = self._now(signal.id)
        if id.terms and self._solver.constrains(state.conditions, id):
            value = self._solver.value(id, state.conditions.witness)
            if value is None or not 0 <= value < EVENT_IDS:
                state.lose_track([signal.route])
                return id
            fact = self._trace.arithmetic.apply("eq", id, Affine(value))
            if (fixed := self._solver.assume(state.conditions, fact)) is not None:
                state.conditions = fixed
                return Affine(value)
        low, high = id.range
        if high < 0 or low >= EVENT_IDS:
            self._fault(Misuse.BAD_ID, signal.op, (signal.route, id), None, state)
        return id

    def _fault(
        self, kind: Misuse, op: Operation, flag: FlagKey, other: Signal | None, state: CoreState
    ) -> None:
        self._found.add_fault(FlagFault(kind, op, flag, other.op if other else None, not state.doubtful))


def _rebound(loop: Loop) -> list[Symbol]:
    last = loop.body[-1] if loop.body else None
    return [symbol for symbol, _ in last.values] if isinstance(last, Bind) else []


def _merge(keyed: Iterable[tuple[Hashable, CoreState]]) -> States:
    merged: dict[Hashable, CoreState] = {}
    for key, state in keyed:
        if merged.setdefault(key, state) is not state:
            merged[key].join(state)
    return list(merged.values())
