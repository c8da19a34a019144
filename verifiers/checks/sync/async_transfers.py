"""Asynchronous transfers that are not waited for in time, and sessions that share what each needs alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from math import prod
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.footprint import Footprint, Overlap, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.barrier_counts import depends_on_core
from ptodialect.analysis.sync.pending import Pending, PendingAnalysis, Unfinished
from ptodialect.analysis.walk import Walk
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.effects import FinishTransfer, GridBarrier, Notify, SetCrossCore, StartTransfer
from ptodialect.ir.enums import DmaEngine
from ptodialect.ir.hardware import SDMA_CHANNELS
from ptodialect.ir.ops.comm import CommBuildAsyncSessionOp, CommTPutAsyncOp
from ptodialect.ir.target import Arch
from ptodialect.verifiers.checks.sync.engines import handles, is_known, maker
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

MOST_OUTSTANDING = 64
_AUTOMATIC_GROUP = 2**32 - 1
_WAIT_FIRST = "wait for its event with pto.comm.wait_async_event first"


class _Kind(Enum):
    TRANSFER = auto()
    """In flight. Its detail is a `_Transfer`."""
    SESSION = auto()
    """Open. Its place is the scratch tile, and its detail the session."""
    SPOILT = auto()
    """Its scratch or channels were taken. Its detail is the session, and what to report at its next use."""


class _Transfer(NamedTuple):
    event: Affine
    session: Affine
    places: tuple[Footprint, ...]
    """Of each of its step's accesses."""


def check(program: Program) -> Iterator[Diagnostic]:
    for schedule in schedules(program):
        builds = schedule.steps_of(CommBuildAsyncSessionOp)
        yield from once_each(
            d for s in builds if s.op.dma_engine is DmaEngine.SDMA for d in _channel_limits(s)
        )
        if builds or schedule.has(StartTransfer):
            yield from _Transfers(schedule).run()


def _group(build: CommBuildAsyncSessionOp) -> int | None:
    """None where it is the block index."""
    return None if build.channel_group_idx == _AUTOMATIC_GROUP else build.channel_group_idx


def _channel_limits(step: Step) -> Iterator[Diagnostic]:
    build, kernel = step.op, step.schedule.kernel
    queues, group = build.queue_num or 1, _group(build)
    groups = SDMA_CHANNELS // queues
    blocks = max((launch.blocks for launch in (kernel.launches if kernel else ())), default=1)
    if any(depends_on_core(scope.condition) for scope in step.scope.guards()):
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


def _share_channels(a: CommBuildAsyncSessionOp, b: CommBuildAsyncSessionOp) -> bool:
    if {a.dma_engine, b.dma_engine} != {DmaEngine.SDMA} or (_group(a) is None) != (_group(b) is None):
        return False
    first, second = (((_group(op) or 0) * (op.queue_num or 1), op.queue_num or 1) for op in (a, b))
    return first[0] < sum(second) and second[0] < sum(first)


def _may_be(a: Affine, b: Affine) -> bool:
    return a == b or not (is_known(a) and is_known(b))


class _Transfers(PendingAnalysis):
    rules = "asynchronous transfers"

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(schedule)
        self._waiting = {
            loop for step in schedule.steps if step.does(FinishTransfer) for loop in step.scope.loops
        }
        self._events: set[Affine] = set()

    def selects(self, step: Step) -> object:
        return step.uses or step.does(FinishTransfer, Notify, SetCrossCore, GridBarrier)

    def identifiers(self, step: Step) -> Iterable[Affine]:
        tests = (
            each.when for each in step.effects if isinstance(each, FinishTransfer) and each.when is not None
        )
        return [*handles(step), *map(step.integer, tests)]

    def _flying(self, session: Affine) -> list[Pending]:
        return [each for each in self.state.of(_Kind.TRANSFER) if _may_be(each.detail.session, session)]

    def visit(self, step: Step) -> None:
        walk, state = self.walk, self.state
        forms = list(map(walk.now, self.identifiers(step)))
        for each in state.of(_Kind.SPOILT) if forms else ():
            if each.detail[0] == forms[1]:
                walk.report(each.step, each.detail[1])
        for use in step.uses if state else ():
            self._access(step, use)
        if isinstance(step.op, CommBuildAsyncSessionOp):
            self._open(step)
        elif step.does(StartTransfer):
            self._events.add(forms[0])
            state.add(
                Pending(
                    _Kind.TRANSFER,
                    step,
                    detail=_Transfer(forms[0], forms[1], tuple(map(walk.place, step.uses))),
                )
            )
            self._count(step, forms[1])
        elif step.does(FinishTransfer):
            # It ends the event's transfer and the earlier ones of its session; if unsure which, all of them.
            flying = self._flying(forms[1])
            while flying and forms[0] in self._events and flying[-1].detail.event != forms[0]:
                flying.pop()
            if all(test.known != 0 for test in forms[2:]):
                state.end(flying)
        elif step.does(Notify, SetCrossCore, GridBarrier):
            self._signal(step)

    def _open(self, step: Step) -> None:
        build, advice = step.op, hint("give each session that is in use its own channel_group_idx")
        for each in self.state.of(_Kind.SESSION):
            if not _share_channels(other := each.step.op, build):
                continue
            if flying := self._flying(each.detail):
                message = "this session takes over channels on which a transfer is still in flight"
                started = note(flying[0].step.op, "started here")
                self.walk.report(step, warning("async-channel", build, message, started, hint(_WAIT_FIRST)))
            elif other is not build:
                message = "this session takes the channel group of one that is used again later"
                found = warning("async-channel", build, message, note(other, "opened here"), advice)
                self.state.add(Pending(_Kind.SPOILT, step, detail=(each.detail, found)))
        scratch = self.walk.place(step.target(build.scratch).place)
        self.state.add(Pending(_Kind.SESSION, step, scratch, self.walk.now(step.integer(build.session))))

    def _count(self, step: Step, session: Affine) -> None:
        """A step counts for every iteration of the loops around it that wait for nothing."""
        steps = {
            each.step
            for each in self._flying(session)
            if each.step is step or not any(each.step.scope.guards())
        }
        idle = ([loop for loop in each.scope.loops if loop not in self._waiting] for each in steps)
        if sum(prod(max(loop.trips.range.low, 1) for loop in loops) for loops in idle) > MOST_OUTSTANDING:
            message = (
                f"more than {MOST_OUTSTANDING} transfers of one session are outstanding, so the core stalls"
            )
            advice = hint(f"wait for an event at least every {MOST_OUTSTANDING} transfers")
            self.walk.report(step, warning("async-outstanding", step.op, message, advice))
            self.state.end(self._flying(session))

    def _is_certain(self, transfer: Step) -> bool:
        """On A5 an SDMA put happens to be done when it returns."""
        is_copy = isinstance(transfer.op, CommTPutAsyncOp) and transfer.op.dma_engine is DmaEngine.SDMA
        return not (is_copy and self.schedule.arch is Arch.A5)

    def _access(self, step: Step, use: Use) -> None:
        op, place = step.op, self.walk.place(use)
        for each in self.state.of(_Kind.TRANSFER) if use.is_global else ():
            for theirs, bytes in zip(each.step.uses, each.detail.places, strict=True):
                overlap = meet(bytes, place) if use.writes or theirs.writes else Overlap.NO
                is_sampled = overlap is Overlap.SOMETIMES and not set(step.scope.loops).isdisjoint(
                    each.step.scope.loops
                )
                if overlap >= Overlap.SOMETIMES and not is_sampled:
                    is_sure = (
                        overlap is Overlap.MUST
                        and self._is_certain(each.step)
                        and not step.does(StartTransfer)
                    )
                    verb, part = (
                        "writes" if use.writes else "reads",
                        "destination" if theirs.writes else "source",
                    )
                    message = f"{op.name} {verb} {place}, the {part} of a transfer that is still in flight"
                    started = note(
                        each.step.op,
                        "started here" + ", an iteration earlier" * (each.step.number >= step.number),
                    )
                    self.walk.report(
                        step,
                        (error if is_sure else warning)(
                            "async-buffer-in-use", op, message, started, hint(_WAIT_FIRST)
                        ),
                    )
        for each in self.state.of(_Kind.SESSION) if use.writes else ():
            if each.step is not step and meet(each.place, place) > Overlap.MAY:
                message = f"{op.name} writes the scratch tile of a session that is still in use"
                notes = note(each.step.op, "the session takes it here"), hint("give it a tile of its own")
                self.state.add(
                    Pending(
                        _Kind.SPOILT,
                        step,
                        detail=(each.detail, warning("async-scratch", op, message, *notes)),
                    )
                )

    def _signal(self, step: Step) -> None:
        """A notify tells another rank of a put; a flag or a barrier tells this rank's cores of a get."""
        for each in self.state.of(_Kind.TRANSFER):
            if isinstance(each.step.op, CommTPutAsyncOp) == step.does(Notify):
                message = (
                    f"{step.op.name} can overtake a transfer that is still in flight; no fence waits for it"
                )
                started = note(each.step.op, "started here")
                self.walk.report(
                    step, warning("async-not-awaited", step.op, message, started, hint(_WAIT_FIRST))
                )

    def finish(self, state: Unfinished, walk: Walk[Unfinished]) -> None:
        function = self.schedule.function
        # Whoever gets the event or the session may wait.
        for each in () if function.function_type.outputs else state.of(_Kind.TRANSFER)[-1:]:
            if maker(each.detail.session):
                message = "the kernel can return while this transfer is in flight"
                advice = hint("wait for its event, or for a later one of its session")
                report = error if self._is_certain(each.step) else warning
                walk.report(each.step, report("async-not-awaited", each.step.op, message, advice))
