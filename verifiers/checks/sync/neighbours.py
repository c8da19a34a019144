"""A write into the memory of another core of the block needs a signal between it and that core's accesses."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from ptodialect.analysis.inventory import functions_with_micro_ops
from ptodialect.analysis.kernels import kernels
from ptodialect.analysis.memory.footprint import Overlap, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules_of
from ptodialect.analysis.witness import at_step
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir import effects
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

_EITHER_WAY = (effects.Ring, effects.GridBarrier, effects.Opaque)


def _may_precede(first: Step | None, then: Step | None) -> bool:
    if first is None or then is None:
        return False
    return first.number <= then.number or any(loop in then.scope.loops for loop in first.scope.loops)


class _Signals(NamedTuple):
    """A core's first step that waits for another core, and its last that signals one."""

    first_wait: Step | None
    last_signal: Step | None

    @staticmethod
    def of(schedule: Schedule) -> _Signals:
        waits = (step for step in schedule.steps if step.does(effects.WaitCrossCore, *_EITHER_WAY))
        sets = (step for step in reversed(schedule.steps) if step.does(effects.SetCrossCore, *_EITHER_WAY))
        return _Signals(next(waits, None), next(sets, None))

    def may_order(self, first: Step, theirs: _Signals, then: Step) -> bool:
        return _may_precede(first, self.last_signal) and _may_precede(theirs.first_wait, then)


def check(program: Program) -> Iterator[Diagnostic]:
    for kernel in kernels(program) if functions_with_micro_ops(program) else ():
        for ours, theirs in permutations(dict.fromkeys(schedules_of(program, kernel).values()), 2):
            yield from once_each(_check(ours, theirs))


def _check(ours: Schedule, theirs: Schedule) -> Iterator[Diagnostic]:
    sending, receiving = _Signals.of(ours), _Signals.of(theirs)
    for step in (each for each in ours.accessing if getattr(each.op, "micro", False)):
        for use in (each for each in step.uses if step.op.reaches_neighbour(each.access)):
            unordered = (
                other
                for other in theirs.accessing
                if not (
                    sending.may_order(step, receiving, other) or receiving.may_order(other, sending, step)
                )
            )
            if rival := next((other for other in unordered if _collides(use, other)), None):
                yield from _report(step, use, rival)


def _collides(use: Use, other: Step) -> bool:
    return any(each.place.base is None and meet(use.place, each.place) is Overlap.MUST for each in other.uses)


def _report(step: Step, use: Use, rival: Step) -> Iterator[Diagnostic]:
    message = (
        f"{step.op.name} writes {use.place} in another core, where {rival.op.name} uses them, "
        "and no cross-core flag orders the two"
    )
    advice = hint("set a cross-core flag after the first, on its pipe, and wait for it before the second")
    # A branch may keep either from running, or pick the vector core that is not written.
    guards = (scope for each in (step, rival) for scope in each.scope.guards())
    report = warning if any(scope.outer and scope.loops == scope.outer.loops for scope in guards) else error
    yield from at_step(step, report("core-race", step.op, message, note(rival.op, "it is used here"), advice))
