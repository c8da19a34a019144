"""A transfer uses its session's engine, and its event is asked after with that session."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.analysis.origins import origins, parameter_of
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.enums import DmaEngine
from ptodialect.ir.ops.comm import (
    AsyncCompletion,
    AsyncTransfer,
    CommBuildAsyncSessionOp,
    GetPrefetchAsyncSessionOp,
    MakePrefetchAsyncContextOp,
    TPrefetchAsyncOp,
)
from ptodialect.verifiers.analyses.paths import Path, trace_back
from ptodialect.verifiers.program import Program


def check(program: Program) -> Iterator[Diagnostic]:
    for function in functions_with(program, AsyncTransfer, AsyncCompletion):
        for transfer in ops_of(program, function, AsyncTransfer):
            yield from _engine(program, transfer)
        for completion in ops_of(program, function, AsyncCompletion):
            yield from _session(program, completion)


def _session_behind(value: SSAValue) -> SSAValue | None:
    """The session of an event. A prefetch context stands for its session."""
    op = value.owner
    if isinstance(op, AsyncTransfer):
        return op.session
    return op.ctx if isinstance(op, TPrefetchAsyncOp | GetPrefetchAsyncSessionOp) else None


def _engine_of(session: SSAValue) -> DmaEngine | None:
    op = session.owner
    if isinstance(op, CommBuildAsyncSessionOp):
        return op.dma_engine
    return DmaEngine.SDMA if isinstance(op, GetPrefetchAsyncSessionOp | MakePrefetchAsyncContextOp) else None


def _worst(wrong: list[Path], paths: list[Path]) -> tuple[Path, bool]:
    """A wrong path, and whether one surely runs."""
    path = max(wrong, key=lambda path: path.is_sure)
    return path, path.is_sure or len(wrong) == len(paths)


def _engine(program: Program, transfer: AsyncTransfer) -> Iterator[Diagnostic]:
    right = (None, transfer.dma_engine)
    if all(_engine_of(session) in right for session in origins(program, transfer.session)):
        return
    paths = list(trace_back(program, transfer, (transfer.session,)))
    if wrong := [path for path in paths if _engine_of(path.origins[0].value) not in right]:
        path, is_sure = _worst(wrong, paths)
        session = path.origins[0].value
        engine, maker = _engine_of(session), session.owner
        assert isinstance(maker, Operation)
        verb = "is" if len(wrong) == len(paths) else "may be"
        yield (error if is_sure else warning)(
            "engine-mismatch",
            transfer,
            f"this transfer uses {transfer.dma_engine}, but its session {verb} for {engine}",
            note(maker, f"the {engine} session is made here"),
            hint("give the session and its transfers the same dmaEngine; without one it is sdma"),
        )


def _are_two_sessions(path: Path) -> bool:
    """A session that is made here is neither another such nor one that the kernel was given."""
    values = [origin.value for origin in path.origins]
    made = [value for value in values if _engine_of(value)]
    is_known = bool(path.passed and made) and all(value in made or parameter_of(value) for value in values)
    return is_known and path.origins[0] != path.origins[1]


def _session(program: Program, completion: AsyncCompletion) -> Iterator[Diagnostic]:
    if _session_behind(completion.event) is completion.session:
        return
    values = (completion.event, completion.session)
    paths = list(trace_back(program, completion, values, through=_session_behind))
    if wrong := [path for path in paths if _are_two_sessions(path)]:
        path, is_sure = _worst(wrong, paths)
        own, given = (origin.value.owner for origin in path.origins)
        notes = [note(path.passed[0], "the event comes from here")]
        notes += [note(own, "with the session that is made here")] if isinstance(own, Operation) else []
        notes += [note(given, "the session given is this one")] if isinstance(given, Operation) else []
        verb = "belongs" if len(wrong) == len(paths) else "may belong"
        advice = hint("wait for an event, or test it, with the session that made it")
        report = error if is_sure else warning
        yield report("session-mismatch", completion, f"this event {verb} to another session", *notes, advice)
