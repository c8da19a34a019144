"""Why `pto-insert-sync` leaves a module alone: before it starts, and when it has checked its result."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ptodialect.analysis.kernels import is_unsplit
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.diagnostics import Diagnostic, Note, error, hint
from ptodialect.ir.effects import Opaque
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.transforms.demand import needs_address
from ptodialect.verifiers.checks.sync import in_core
from ptodialect.verifiers.findings import named
from ptodialect.verifiers.program import Program


def _refusal(op: Operation, reason: str, *notes: Note) -> Diagnostic:
    return error("pass-failed", op, f"cannot insert synchronisation: {reason}", *notes)


def obstacles(program: Program) -> Iterator[Diagnostic]:
    for schedule in (each for each in schedules(program) if each.accessing):
        if is_unsplit(program, schedule.function):
            reason = f"@{schedule.function.sym_name.data} has cube and vector work, and no sections"
            yield _refusal(schedule.function, reason, hint("run pto-split-mixed-kernel first"))
        for step in schedule.steps:
            yield from _obstacles_at(step)


def _obstacles_at(step: Step) -> Iterator[Diagnostic]:
    for effect in step.effects:
        if isinstance(effect, Opaque):
            yield _refusal(step.op, effect.reason, hint("write this function's flags by hand"))
    for use in step.uses:
        if use.place.lost and use.pipe is not None:
            yield _refusal(step.op, f"which buffer {named(use.value)} is cannot be told")
        elif (
            (tile := use.place.base) is not None
            and isinstance(tile.owner, Allocation)
            and needs_address(tile.owner)
        ):
            advice = hint("flags are right only for given addresses; run pto-plan-memory first")
            yield _refusal(tile.owner, f"{named(tile)} has no address", advice)


def faults_left(module: ModuleOp) -> Iterator[Diagnostic]:
    """All that the verifier's own rule has to say of the result, or cannot check."""
    program = Program(module, sync="manual")
    advice = hint("if the kernel's own flags are at fault, pto-insert-sync{replace=true} discards them")
    for found in in_core.check(program):
        notes = [note for note in found.notes if note.label != "help"]
        yield _refusal(found.op or module, f"{found.message} ({found.code})", *notes, advice)
    for op, _, reason in program.unchecked:
        yield _refusal(op, f"the result cannot be checked, since {reason}")
