"""Event ids are in range, and a branch that constants switch off has as many sets as waits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from math import inf

from xdsl.ir import Operation

from ptodialect.analysis.integers.affine import Affine, Role
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.witness import Excess, at_step, exceeding, reaching
from ptodialect.diagnostics import Diagnostic, error, hint, warning
from ptodialect.ir.effects import SetFlag, WaitFlag
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import EVENT_IDS
from ptodialect.ir.op import Op
from ptodialect.ir.ops.flags import FlagOp
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program


def flag_name(src: Pipe, dst: Pipe, id: object) -> str:
    return f"{f'flag {id}' if isinstance(id, int) else 'a flag'} from {src.name} to {dst.name}"


def check(program: Program) -> Iterator[Diagnostic]:
    for schedule in schedules(program):
        if schedule.has(SetFlag, WaitFlag):
            yield from once_each(_ranges(schedule))
        if schedule.decided and ops_of(program, schedule.function, FlagOp):
            yield from _dead_arms(schedule)


def outside(step: Step, id: Affine, limit: int) -> Excess | None:
    """A value outside 0 to `limit - 1` that an id takes."""
    if above := exceeding(step, id.minus(limit - 1)):
        return above._replace(amount=limit - 1 + above.amount)
    below = exceeding(step, id.times(-1))
    return below and below._replace(amount=-below.amount)


def _ranges(schedule: Schedule) -> Iterator[Diagnostic]:
    seen: set[Affine] = set()
    limits, advice = (
        f"an event id is from 0 to {EVENT_IDS - 1}",
        hint("take the id modulo the number of buffers"),
    )
    for step in schedule.steps:
        for effect in step.effects:
            if (
                not isinstance(effect, SetFlag | WaitFlag)
                or isinstance(effect.id, int)
                or (id := step.integer(effect.id)) in seen
            ):
                continue
            if found := outside(step, id, EVENT_IDS):
                seen.add(id)
                yield from at_step(
                    step,
                    error("flag-id", step.op, f"{limits}, and this one is {found.amount}", advice),
                    found.witness,
                )
            elif id.range.high >= EVENT_IDS and (
                id.range.high < inf or all(s.role is Role.ITERATION for s in id.unknowns)
            ):
                witness = reaching(step, facts=[schedule.arithmetic.apply("sge", id, Affine(EVENT_IDS))])
                if witness and witness.is_sure:
                    seen.add(id)
                    message = f"{limits}, and this one may reach {schedule.solver.value(id, witness.model)}"
                    yield from at_step(step, warning("flag-id", step.op, message, advice), witness)


def _dead_arms(schedule: Schedule) -> Iterator[Diagnostic]:
    """An arm that constants switch off cannot hang the core, but would in another build of the kernel."""
    surplus = Counter[tuple[Pipe, Pipe, object]]()
    dead: dict[tuple[Pipe, Pipe, object], Operation] = {}
    for branch, taken, scope in schedule.decided:
        # In a loop that runs once, guards on the first and the last iteration are constants by right.
        if all(loop.trips.range.high > 1 for loop in scope.loops):
            for region in branch.regions:
                live = region is taken
                ops = (op for block in region.blocks for op in (block.ops if live else block.walk()))
                for each, effect in (
                    (op, e) for op in ops if isinstance(op, Op) for e in op.effects(schedule.arch)
                ):
                    if isinstance(effect, SetFlag | WaitFlag):
                        flag = effect.src, effect.dst, effect.id
                        surplus[flag] += 1 if isinstance(effect, SetFlag) != live else -1
                        dead |= {} if live else {flag: each}
    for (src, dst, id), blamed in dead.items():
        if surplus[src, dst, id] and isinstance(id, int):
            more, fewer = ("sets", "waits") if surplus[src, dst, id] > 0 else ("waits", "sets")
            message = (
                f"this branch is never taken, and has more {more} than {fewer} of {flag_name(src, dst, id)}"
            )
            yield warning(
                "flag-unbalanced", blamed, message, hint("pair each set with a wait, or remove the branch")
            )
