"""Communication between ranks: transfers, signals and asynchronous sessions.

A remote operand is a view like any other: of an array that several ranks were given, or of a
peer's own, reached by adding the distance between their windows.
"""

from __future__ import annotations

import operator
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation, SSAValue

from ptodialect.executor.declarations import accesses, is_tile
from ptodialect.executor.elements import Array, as_element
from ptodialect.executor.faults import by, invalid, out_of_bounds
from ptodialect.executor.machine.clocks import ALL, DMA, Clock, Timeline, join
from ptodialect.executor.machine.cores import Blocking, CoreState, Wait
from ptodialect.executor.machine.memory import Pointer, View
from ptodialect.executor.machine.races import AccessRecord
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.sanitizer import watch_staged
from ptodialect.executor.semantics.barriers import issuing
from ptodialect.ir.enums import AtomicType, DmaEngine, NotifyOp, WaitCmp
from ptodialect.ir.target import Arch

_LARGEST_TRANSFER = {DmaEngine.URMA: 256 << 20, DmaEngine.RDMA: 0x7FFF_FFFF}


def _ends(dst: View, src: View) -> tuple[Array, Array]:
    if dst.shape != src.shape:
        raise invalid(f"the source is {by(src.shape)}, but the destination is {by(dst.shape)}")
    return dst.whole(writing=True), src.whole()


def _adds(op: Any) -> bool:
    return op.atomic_type is AtomicType.ADD


def staging_tiles(op: Operation) -> tuple[SSAValue, ...]:
    return tuple(value for value, mode in accesses(op) if mode == "scratch" and is_tile(value.type))


STAGED = {"op": lambda op: op, "stages": staging_tiles}


@semantics("pto.comm.tput", role="staged", given=STAGED | {"add": _adds}, atomic=_adds)
@semantics("pto.comm.tget", role="staged", given=STAGED | {"add": lambda op: False})
def transfer(
    core: CoreState, op: Operation, dst: View, src: View, stages: tuple[Tile, ...], add: bool, manual: bool
) -> None:
    target, values = _ends(dst, src)
    target[...] = target + values if add else values
    watch_staged(core, op, manual, [src], stages, ("atomically updates" if add else "writes", dst))


def _cells(signal: Pointer) -> Array:
    return signal.whole() if isinstance(signal, View) else signal.cell(0)


def _clocks(core: CoreState, cells: Array) -> list[Clock]:
    """What the notifications of each cell came after."""
    if core.timeline is None:
        return []
    offsets = np.indices(cells.shape).reshape(cells.ndim, -1).T @ np.array(cells.strides)
    start = cells.__array_interface__["data"][0]
    return [core.machine.shared.setdefault(("signal", start + at), {}) for at in offsets.tolist()]


@semantics("pto.comm.tnotify", role="signal")
def tnotify(core: CoreState, signal: Pointer, value: int, notify_op: NotifyOp, manual: bool) -> None:
    cells = _cells(signal)
    signal.buffer.check_writable()
    if not cells.size:
        raise out_of_bounds("the signal has no elements")
    cell = cells[(slice(1),) * cells.ndim]
    amount = as_element(value, cell.dtype)
    cell[...] = cell + amount if notify_op is NotifyOp.ATOMIC_ADD else amount
    for clock in _clocks(core, cell):
        join(clock, core.release(issuing(ALL, manual)) or {})


@semantics("pto.comm.ttest", role="signal")
def ttest(core: CoreState, signal: Pointer, cmp_value: int, cmp: WaitCmp) -> bool:
    cells = _cells(signal)
    if met := _meets(cells, cmp, cmp_value):
        for clock in _clocks(core, cells):
            core.acquire(clock)
    return met


def _meets(cells: Array, cmp: WaitCmp, value: int) -> bool:
    return bool(getattr(operator, cmp.value)(cells, value).all())


@semantics("pto.comm.twait", role="signal")
def twait(core: CoreState, signal: Pointer, cmp_value: int, cmp: WaitCmp) -> Blocking[None]:
    cells = _cells(signal)
    yield Wait(
        lambda: _meets(cells, cmp, cmp_value),
        lambda: (
            f"a signal in {signal.buffer.name} to be `{cmp}` {cmp_value}; "
            f"it is {', '.join(map(str, cells.flat[:8]))}"
        ),
    )
    ttest(core, signal, cmp_value, cmp)


class Session:
    """A queue of transfers. Each lands as late as it may, so that a missing wait shows."""

    def __init__(self, core: CoreState, engine: DmaEngine) -> None:
        self.engine = engine
        self.issued = 0
        self.tested = 0
        self.pending: deque[tuple[int, Array, Array]] = deque()
        self.timeline = None if core.timeline is None else Timeline(core.name)
        core.at_exit.append(lambda: self.complete(core, self.last_event()))

    def last_event(self) -> TransferEvent:
        return TransferEvent(self, self.issued, None if self.timeline is None else self.timeline.release(DMA))

    def complete(self, core: CoreState, event: TransferEvent) -> None:
        if event.session is not self:
            raise invalid("this event was made by another session")
        while self.pending and self.pending[0][0] <= event.number:
            _, target, values = self.pending.popleft()
            target[...] = values
        core.acquire(event.clock)


class TransferEvent(NamedTuple):
    session: Session
    number: int
    clock: Clock | None


@semantics("pto.comm.build_async_session", role="fence")
@semantics("pto.make_prefetch_async_context", role="fence", given={"dma_engine": lambda op: DmaEngine.SDMA})
def open_session(core: CoreState, dma_engine: DmaEngine) -> Session:
    return Session(core, dma_engine)


@semantics("pto.get_prefetch_async_session", role="view")
def prefetch_session(ctx: Session) -> Session:
    return ctx


@semantics("pto.tprefetch_async", role="control", note="Only checks its bounds: caches are not modelled.")
def tprefetch_async(src: View, ctx: Session) -> TransferEvent:
    src.whole()
    return ctx.last_event()


@semantics(
    "pto.comm.tput_async",
    "pto.comm.tget_async",
    role="later",
    given={"op": lambda op: op},
    note="The data moves when its event is waited for or tested, or else when the core ends.",
)
def transfer_async(
    core: CoreState,
    arch: Arch,
    op: Operation,
    dst: View,
    src: View,
    session: Session,
    dma_engine: DmaEngine,
    manual: bool,
) -> TransferEvent:
    if dma_engine is not session.engine:
        raise invalid(f"this transfer uses {dma_engine}, but its session uses {session.engine}")
    target, values = _ends(dst, src)
    if values.nbytes > (most := _LARGEST_TRANSFER.get(dma_engine, values.nbytes)):
        raise invalid(f"{dma_engine} moves at most {most} bytes at once, not {values.nbytes}")
    session.issued += 1
    session.pending.append((session.issued, target, values))
    timeline, races = session.timeline, core.machine.races
    if timeline is not None and races is not None:
        timeline.acquire(core.release(issuing(ALL, manual)) or {}, DMA)
        time = timeline.tick(DMA)
        races.record(AccessRecord(op, "reads", timeline, DMA, time), src)
        races.record(AccessRecord(op, "writes", timeline, DMA, time), dst)
    event = session.last_event()
    if arch is Arch.A5 and dma_engine is DmaEngine.SDMA and op.name == "pto.comm.tput_async":
        session.complete(core, event)  # There it is an ordinary copy through the scratch tile.
    return event


@semantics("pto.comm.wait_async_event", role="control")
def wait_async_event(core: CoreState, event: TransferEvent, session: Session) -> bool:
    session.complete(core, event)
    return True


@semantics("pto.comm.test_async_event", role="control")
def test_async_event(core: CoreState, event: TransferEvent, session: Session) -> bool:
    """Under a seed, the first test of a transfer may find it unfinished."""
    random, first = core.machine.random, event.number > session.tested
    session.tested = max(session.tested, event.number)
    if first and session.pending and random is not None and random.random() < 0.5:
        return False
    return wait_async_event(core, event, session)
