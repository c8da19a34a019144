"""A transfer uses its session's engine, and its event is asked after with that session."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from xdsl.ir import Operation

from ptodialect.analysis.integers.affine import Affine, Role
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.pending import Pending, PendingAnalysis
from ptodialect.diagnostics import Diagnostic, error, hint, note
from ptodialect.ir.effects import FinishTransfer, StartTransfer
from ptodialect.ir.enums import DmaEngine
from ptodialect.ir.ops.comm import CommBuildAsyncSessionOp, MakePrefetchAsyncContextOp
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program


def check(program: Program) -> Iterator[Diagnostic]:
    wanted = (schedule for schedule in schedules(program) if schedule.has(StartTransfer, FinishTransfer))
    yield from once_each(found for schedule in wanted for found in _Sessions(schedule).run())


def maker(session: Affine) -> Operation | None:
    """The op that made a session. A prefetch context stands for its session."""
    value = session.terms[0][0].value if len(session.terms) == 1 else None
    op = value and value.owner
    return op if isinstance(op, CommBuildAsyncSessionOp | MakePrefetchAsyncContextOp) else None


def is_known(session: Affine) -> bool:
    """Whether it is one session, and no other: one that is made here, or one that the kernel was given."""
    return maker(session) is not None or [symbol.role for symbol, _ in session.terms] == [Role.ARGUMENT]


def handles(step: Step) -> list[Affine]:
    """The event and the session of a step that starts or finishes a transfer."""
    for effect in step.effects:
        if isinstance(effect, StartTransfer | FinishTransfer):
            return [step.integer(effect.event), step.integer(effect.session)]
    return []


class _Sessions(PendingAnalysis):
    """What is pending is each event, with its session."""

    rules = "sessions and engines"

    def selects(self, step: Step) -> bool:
        return step.does(StartTransfer, FinishTransfer)

    def identifiers(self, step: Step) -> Iterable[Affine]:
        return handles(step)

    def visit(self, step: Step) -> None:
        event, session = map(self.walk.now, handles(step))
        op, made = step.op, maker(session)
        if step.does(StartTransfer):
            self.state.add(Pending(None, step, detail=(event, session)))
            engine, wanted = (
                getattr(made, "dma_engine", DmaEngine.SDMA),
                getattr(op, "dma_engine", DmaEngine.SDMA),
            )
            if made is not None and engine is not wanted:
                message = f"this transfer uses {wanted}, but its session is for {engine}"
                advice = hint("give the session and its transfers the same dmaEngine; without one it is sdma")
                self.walk.report(
                    step,
                    error(
                        "engine-mismatch",
                        op,
                        message,
                        note(made, f"the {engine} session is made here"),
                        advice,
                    ),
                )
            return
        for each in self.state.of(None):
            own = each.detail[1]
            if (
                each.detail[0] == event
                and own != session
                and is_known(own)
                and is_known(session)
                and (made or maker(own))
            ):
                notes = [note(each.step.op, "the event comes from here")]
                notes += [note(first, "with the session that is made here")] if (first := maker(own)) else []
                notes += [note(made, "the session given is this one")] if made else []
                advice = hint("wait for an event, or test it, with the session that made it")
                self.walk.report(
                    step,
                    error("session-mismatch", op, "this event belongs to another session", *notes, advice),
                )
