"""Every op must be on a kind of core that can run it."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import core_of, declared_lane, section_of
from ptodialect.analysis.scheduling import can_run
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, SyncAllOp
from ptodialect.ir.ops.flags import BufferLock, PipeBarrier
from ptodialect.ir.ops.structure import Section
from ptodialect.verifiers.program import Program

# The lanes that a function is known to run on, each with the op that puts it there.
_Lanes = dict[Core, Operation]


def check(program: Program) -> Iterator[Diagnostic]:
    calls = program.analysis(CallGraph)
    for function, lanes in _lanes(program).items():
        if not lanes and not ops_of(program, function, Section):
            continue
        for op in ops_of(program, function, Op):
            if (core := core_of(program, function, op)) is not Core.SHARED:
                yield from _misplaced(program, function, op, core, lanes)
        for call in calls.calls_in[function]:
            if mark := declared_lane(calls.callee[call]):
                yield from _misplaced(program, function, call, mark, lanes)


def _lanes_at(program: Program, function: FuncOp, op: Operation, lanes: _Lanes) -> _Lanes:
    section = section_of(program, function, op)
    return lanes if section is None else {core_of(program, function, section): section}


def _lanes(program: Program) -> dict[FuncOp, _Lanes]:
    calls = program.analysis(CallGraph)
    marks = {function: declared_lane(function) for function in program.functions}
    found: dict[FuncOp, _Lanes] = {f: {lane: f} if lane else {} for f, lane in marks.items()}
    pending = list(found)
    while pending:
        function = pending.pop()
        for call in calls.calls_in[function]:
            callee = calls.callee[call]
            lanes = _lanes_at(program, function, call, found[function])
            if marks[callee] is None and (new := lanes.keys() - found[callee].keys()):
                found[callee] |= dict.fromkeys(new, call)
                pending.append(callee)
    return found


def _why(cause: Operation, lane: Core) -> Note:
    if isinstance(cause, FuncOp):
        return note(cause, f"@{cause.sym_name.data} is a {lane} kernel")
    return note(cause, f"this {'section' if isinstance(cause, Section) else 'call'} runs on the {lane} core")


def _misplaced(
    program: Program, function: FuncOp, op: Operation, core: Core, lanes: _Lanes
) -> Iterator[Diagnostic]:
    lanes = _lanes_at(program, function, op, lanes)
    lane = Core.CUBE if core is Core.VECTOR else Core.VECTOR
    if lane not in lanes or not can_run(program, op):
        return
    cause = lanes[lane]
    if isinstance(op, Section) or not isinstance(op, Op):
        # The other lane skips it, which is how one helper serves both.
        if isinstance(cause, FuncOp | Section):
            what = "section" if isinstance(op, Section) else "function"
            yield warning("core-affinity", op, f"this {core} {what} never runs", _why(cause, lane))
    elif isinstance(op, SyncAllOp):
        message = f"an {op.core_type} barrier is for {core} cores, but a {lane} core reaches it"
        advice = hint(f"move it to the {core} lane, or change its core_type")
        yield error("core-affinity", op, message, _why(cause, lane), advice)
    else:
        # Upstream's own samples name a pipe that the core lacks in these, so a device may well let it pass.
        is_doubtful = op.micro or isinstance(op, PipeBarrier | BufferLock | CrossCoreFlagOp)
        report = warning if is_doubtful else error
        message = f"this {op.name} needs a {core} core, but it is on a {lane} core"
        advice = hint(f"move it into a pto.section.{core} or a {core} kernel")
        yield report("core-affinity", op, message, _why(cause, lane), advice)
