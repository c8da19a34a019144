"""Asynchronous transfers that are not waited for in time, and sessions that share what each needs alone."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ptodialect.analysis.callgraph import holders
from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.analysis.kernels import kernels, kernels_running, lanes
from ptodialect.analysis.memory.cache_lines import is_global
from ptodialect.analysis.origins import origins, parameter_of
from ptodialect.analysis.sync.pending import Fact, Loop, Pending, Walk
from ptodialect.analysis.uniformity import Varies, controls, varies
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import DmaEngine
from ptodialect.ir.hardware import SDMA_CHANNELS
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.comm import (
    AsyncCompletion,
    AsyncTransfer,
    CommBuildAsyncSessionOp,
    CommTestAsyncEventOp,
    CommTNotifyOp,
    CommTPutAsyncOp,
    CommWaitAsyncEventOp,
    EngineOp,
)
from ptodialect.ir.ops.cross_core import CrossCoreSet, SyncAllOp
from ptodialect.ir.target import Arch
from ptodialect.verifiers.analyses.footprints import Overlap, Use
from ptodialect.verifiers.program import Program

MOST_OUTSTANDING = 64
_AUTOMATIC_GROUP = 2**32 - 1

_TRANSFER = "transfer"
"""In flight. Its detail is the footprints of its function."""
_BACKLOG = "backlog"
"""The transfers of a loop's earlier iterations. Its detail is the transfer's fact, and their number."""
_SESSION = "session"
"""Open. Its places are the scratch tile."""
_SPOILT = "spoilt"
"""A session whose scratch or channels were taken. Its detail is what to report if it is used again."""
_WAIT_FIRST = "wait for its event with pto.comm.wait_async_event first"


def check(program: Program) -> Iterator[Diagnostic]:
    if not (users := holders(program, EngineOp)):
        return
    for function in functions_with(program, CommBuildAsyncSessionOp):
        for build in ops_of(program, function, CommBuildAsyncSessionOp):
            if build.dma_engine is DmaEngine.SDMA:
                yield from _channel_limits(program, function, build)
    for kernel in kernels(program):
        if (entry := lanes(program, kernel).get(Core.VECTOR)) and entry in users:
            yield from _Transfers(program, entry, Core.VECTOR).run()


def _group(build: CommBuildAsyncSessionOp) -> int | None:
    """None where it is the block index."""
    return None if build.channel_group_idx == _AUTOMATIC_GROUP else build.channel_group_idx


def _channel_limits(
    program: Program, function: FuncOp, build: CommBuildAsyncSessionOp
) -> Iterator[Diagnostic]:
    queues, group = build.queue_num or 1, _group(build)
    groups = SDMA_CHANNELS // queues
    launched = kernels_running(program, function)
    blocks = max((launch.blocks for kernel in launched for launch in kernel.launches), default=1)
    if any(function not in kernel.functions for kernel in launched) or _is_for_some_blocks(program, build):
        blocks = 1
    room = f"the {SDMA_CHANNELS} SDMA channels make {groups} groups of {queues}"
    if not groups:
        message = f"queue_num is {queues}, but SDMA has only {SDMA_CHANNELS} channels"
        yield error("async-channel", build, message, hint("use fewer queues"))
    elif group is not None and group >= groups:
        message = f"there is no channel group {group}: {room}"
        yield error("async-channel", build, message, hint("use a lower channel_group_idx, or fewer queues"))
    elif group is None and blocks > groups:
        message = f"each of {blocks} blocks takes the channel group of its index, but {room}"
        yield error("async-channel", build, message, hint("launch fewer blocks, or use fewer queues"))
    elif group is not None and blocks > 1:
        message = f"all {blocks} blocks open a session on channel group {group}"
        yield warning("async-channel", build, message, hint("leave channel_group_idx out: each gets its own"))


def _is_for_some_blocks(program: Program, op: Operation) -> bool:
    while (outer := op.parent_op()) is not None and not isinstance(outer, FuncOp):
        if any(Varies.BY_BLOCK in varies(program, value) for value in controls(outer)):
            return True
        op = outer
    return False


def _share_channels(a: Operation, b: CommBuildAsyncSessionOp) -> bool:
    assert isinstance(a, CommBuildAsyncSessionOp)
    if {a.dma_engine, b.dma_engine} != {DmaEngine.SDMA} or (_group(a) is None) != (_group(b) is None):
        return False
    first, second = (((_group(op) or 0) * (op.queue_num or 1), op.queue_num or 1) for op in (a, b))
    return first[0] < sum(second) and second[0] < sum(first)


def _only_decides_branches(value: SSAValue, depth: int = 4) -> bool:
    return depth > 0 and all(
        (use.operation.name in ("scf.if", "scf.condition") and use.index == 0)
        or (
            use.operation.name in ("arith.xori", "arith.cmpi")
            and _only_decides_branches(use.operation.results[0], depth - 1)
        )
        for use in value.uses
    )


class _Transfers(Walk):
    most_pending = 2 * MOST_OUTSTANDING
    finishers = (CommWaitAsyncEventOp, CommTestAsyncEventOp)

    def __init__(self, program: Program, function: FuncOp, lane: Core) -> None:
        super().__init__(program, function, lane)
        self._tests: dict[Affine, AsyncCompletion] = {}
        self._latest: dict[Operation, Fact] = {}
        self._uses: dict[Fact, list[Use]] = {}

    def _sessions(self, op: Operation) -> set[SSAValue]:
        assert isinstance(op, AsyncTransfer | AsyncCompletion | CommBuildAsyncSessionOp)
        return set(origins(self.program, op.session))

    def _of_session(self, op: Operation, *kinds: str) -> list[Pending]:
        sessions = self._sessions(op)
        return [each for each in self.pending(*kinds) if sessions & self._sessions(each.fact.op)]

    def visit(self, op: Op) -> None:
        if isinstance(op, AsyncTransfer | AsyncCompletion):
            for each in self._of_session(op, _SPOILT):
                assert isinstance(each.fact.detail, Diagnostic)
                self.report(each.fact.detail)
        if self.state:
            self._accesses(op)
        if isinstance(op, CommBuildAsyncSessionOp):
            self._open(op)
        elif isinstance(op, AsyncTransfer):
            fact = self._latest[op] = self.begin(_TRANSFER, op, (), self.frame)
            self._uses[fact] = self.frame.uses(op)
            self._count(op)
        elif isinstance(op, CommTestAsyncEventOp) and _only_decides_branches(op.completed):
            self._tests[self.frame.values.affine(op.completed)] = op
        elif isinstance(op, AsyncCompletion):
            self._complete(op)
        elif isinstance(op, CommTNotifyOp | CrossCoreSet | SyncAllOp):
            self._signal(op)

    def assume(self, condition: Affine) -> None:
        if test := self._tests.get(condition):
            self._complete(test)

    def repeated(self, pending: Pending, loop: Loop) -> Pending:
        fact, trips = pending.fact, loop.frame.values.trips(loop.op).low
        if fact.kind not in (_TRANSFER, _BACKLOG):
            return Pending(fact)
        transfer, number = fact.detail if isinstance(fact.detail, tuple) else (fact, 1)
        return Pending(self.fact(_BACKLOG, fact.op, (), (transfer, number * max(int(trips) - 1, 0))))

    def _complete(self, op: AsyncCompletion) -> None:
        """Ends the event's transfer and the earlier ones of its session; if unsure which, all of them."""
        event = op.event
        named = self._latest.get(event.owner) if isinstance(event.owner, Operation) else None

        def is_later(each: Pending) -> bool:
            fact = each.fact.detail[0] if isinstance(each.fact.detail, tuple) else each.fact
            if named is not None:
                earlier_round = each.across is not None and each.across.op.is_ancestor(named.op)
                return fact.born > named.born and not earlier_round
            carrier = event.block.parent_op() if isinstance(event, BlockArgument) else None
            is_carried = carrier is not None and carrier.name == "scf.for"
            return is_carried and each.across is None and event.owner.is_ancestor(fact.op)

        session_of = op if named is None else named.op
        self.end(each for each in self._of_session(session_of, _TRANSFER, _BACKLOG) if not is_later(each))

    def _open(self, build: CommBuildAsyncSessionOp) -> None:
        advice = hint("give each session that is in use its own channel_group_idx")
        for each in self.pending(_SESSION):
            other = each.fact.op
            if not _share_channels(other, build):
                continue
            if flying := self._of_session(other, _TRANSFER):
                message = "this session takes over channels on which a transfer is still in flight"
                started = note(flying[0].fact.op, "started here")
                self.report(warning("async-channel", build, message, started, hint(_WAIT_FIRST)))
            elif other is not build:
                message = "this session takes the channel group of one that is used again later"
                found = warning("async-channel", build, message, note(other, "opened here"), advice)
                self.begin(_SPOILT, other, (), found)
        self.end(each for each in self.pending(_SESSION, _SPOILT) if each.fact.op is build)
        self.begin(_SESSION, build, self.frame.of(build.scratch, build))

    def _count(self, op: Operation) -> None:
        flying = {each.fact for each in self._of_session(op, _TRANSFER, _BACKLOG) if self.is_sure(each)}
        if sum(f.detail[1] if isinstance(f.detail, tuple) else 1 for f in flying) > MOST_OUTSTANDING:
            message = (
                f"more than {MOST_OUTSTANDING} transfers of one session are outstanding, so the core stalls"
            )
            advice = hint(f"wait for an event at least every {MOST_OUTSTANDING} transfers")
            self.report(warning("async-outstanding", op, message, advice))
            self.end(self._of_session(op, _TRANSFER, _BACKLOG)[:-1])

    def after_loop(self) -> None:
        for op in {each.fact.op: None for each in self.pending(_BACKLOG)}:
            self._count(op)

    def _is_certain(self, each: Pending) -> bool:
        op = each.fact.op
        assert isinstance(op, AsyncTransfer)
        # On A5 an SDMA put happens to be done when it returns.
        is_copy = isinstance(op, CommTPutAsyncOp) and op.dma_engine is DmaEngine.SDMA
        return self.is_sure(each) and not (is_copy and self.program.arch(self.function) is Arch.A5)

    def _collide(self, each: Pending, theirs: Use, op: Op, ours: Use) -> None:
        is_target, writes = AccessMode.WRITE in theirs.access, AccessMode.WRITE in ours.access
        overlap = self.overlap(each, theirs.places, ours.places) if writes or is_target else Overlap.NO
        # Without a backlog, the iteration that overlaps may be one that was waited for.
        if (
            overlap is Overlap.SOMETIMES
            and any(s.loops for p in theirs.places for s, _ in p.start.terms)
            and all(other.fact.op is not each.fact.op for other in self.pending(_BACKLOG))
        ):
            return
        if overlap >= Overlap.SOMETIMES:
            sure = overlap is Overlap.MUST and self._is_certain(each) and not isinstance(op, EngineOp)
            verb, part = "writes" if writes else "reads", "destination" if is_target else "source"
            message = f"{op.name} {verb} the {part} of a transfer that is still in flight"
            started = note(each.fact.op, "started here" + ", an iteration earlier" * bool(each.across))
            report = error if sure else warning
            self.report(report("async-buffer-in-use", op, message, started, hint(_WAIT_FIRST)))

    def _accesses(self, op: Op) -> None:
        for use in self.frame.uses(op):
            writes = AccessMode.WRITE in use.access
            for each in self.pending(_TRANSFER) if is_global(use) else ():
                for theirs in self._uses[each.fact]:
                    self._collide(each, theirs, op, use)
            for each in self.pending(_SESSION) if writes else ():
                if each.fact.op is not op and self.overlap(each, each.fact.places, use.places) > Overlap.MAY:
                    message = f"{op.name} writes the scratch tile of a session that is still in use"
                    notes = note(each.fact.op, "the session takes it here"), hint("give it a tile of its own")
                    self.begin(_SPOILT, each.fact.op, (), warning("async-scratch", op, message, *notes))

    def _signal(self, op: Op) -> None:
        """A notify tells another rank of a put; a flag or a barrier tells this rank's cores of a get."""
        for each in self.pending(_TRANSFER):
            if isinstance(each.fact.op, CommTPutAsyncOp) == isinstance(op, CommTNotifyOp):
                message = f"{op.name} can overtake a transfer that is still in flight; no fence waits for it"
                started = note(each.fact.op, "started here")
                self.report(warning("async-not-awaited", op, message, started, hint(_WAIT_FIRST)))

    def finish(self, last: Operation) -> None:
        returned = {origin for value in last.operands for origin in origins(self.program, value)}
        for each in self.pending(_TRANSFER):
            op = each.fact.op
            # Whoever gets the event or the session may wait.
            if not any(v in returned or parameter_of(v) for v in (*op.results, *self._sessions(op))):
                report = error if self._is_certain(each) else warning
                message = "the kernel can return while this transfer is in flight"
                advice = hint("wait for its event, or for a later one of its session")
                self.report(report("async-not-awaited", op, message, note(last, "it returns here"), advice))
