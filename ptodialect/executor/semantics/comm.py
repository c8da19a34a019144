"""Communication between ranks: transfers, signals and asynchronous sessions.

A remote operand is a view like any other: of an array that several ranks were given, or of a
peer's own, reached by adding the distance between their windows.
"""

from __future__ import annotations

import operator
from collections import deque
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from ptodialect.executor.elements import Array, as_element
from ptodialect.executor.faults import by, invalid, out_of_bounds
from ptodialect.executor.machine.clocks import Clock, join
from ptodialect.executor.machine.cores import Blocking, CoreState, Wait
from ptodialect.executor.machine.memory import Pointer, View
from ptodialect.executor.registry import semantics
from ptodialect.ir.enums import DmaEngine, NotifyOp, WaitCmp
from ptodialect.ir.target import Arch

_LARGEST_TRANSFER = {DmaEngine.URMA: 256 << 20, DmaEngine.RDMA: 0x7FFF_FFFF}


def _ends(dst: View, src: View) -> tuple[Array, Array]:
    if dst.shape != src.shape:
        raise invalid(f"the source is {by(src.shape)}, but the destination is {by(dst.shape)}")
    return dst.whole(writing=True), src.whole()


@semantics("pto.comm.tput", "pto.comm.tget", given={"add": lambda op: op.is_atomic})
def transfer(dst: View, src: View, add: bool) -> None:
    target, values = _ends(dst, src)
    target[...] = target + values if add else values


def _cells(signal: Pointer) -> Array:
    return signal.whole() if isinstance(signal, View) else signal.cell(0)


def _clocks(core: CoreState, cells: Array) -> list[Clock]:
    """What the notifications of each cell came after."""
    if core.monitor is None:
        return []
    offsets = np.indices(cells.shape).reshape(cells.ndim, -1).T @ np.array(cells.strides)
    start = cells.__array_interface__["data"][0]
    return [core.machine.shared.setdefault(("signal", start + at), {}) for at in offsets.tolist()]


@semantics("pto.comm.tnotify")
def tnotify(core: CoreState, signal: Pointer, value: int, notify_op: NotifyOp) -> None:
    cells = _cells(signal)
    signal.buffer.check_writable()
    if not cells.size:
        raise out_of_bounds("the signal has no elements")
    cell = cells[(slice(1),) * cells.ndim]
    amount = as_element(value, cell.dtype)
    cell[...] = cell + amount if notify_op is NotifyOp.ATOMIC_ADD else amount
    for clock in _clocks(core, cell):
        join(clock, core.release() or {})


@semantics("pto.comm.ttest")
def ttest(core: CoreState, signal: Pointer, cmp_value: int, cmp: WaitCmp) -> bool:
    cells = _cells(signal)
    if met := _meets(cells, cmp, cmp_value):
        for clock in _clocks(core, cells):
            core.acquire(clock)
    return met


def _meets(cells: Array, cmp: WaitCmp, value: int) -> bool:
    return bool(getattr(operator, cmp.value)(cells, value).all())


@semantics("pto.comm.twait")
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
        core.at_exit.append(lambda: self.complete(self.last_event()))

    def last_event(self) -> TransferEvent:
        return TransferEvent(self, self.issued)

    def complete(self, event: TransferEvent) -> None:
        if event.session is not self:
            raise invalid("this event was made by another session")
        while self.pending and self.pending[0][0] <= event.number:
            _, target, values = self.pending.popleft()
            target[...] = values


class TransferEvent(NamedTuple):
    session: Session
    number: int

    @property
    def finished(self) -> bool:
        return not self.session.pending or self.session.pending[0][0] > self.number


@semantics(
    "pto.comm.build_async_session",
    role="control",
    refuse=lambda op: (
        "an offset on both ends of each transfer is not modelled" if op.comm_block_offset else None
    ),
    note="Refused with a `comm_block_offset` other than 0.",
)
@semantics("pto.make_prefetch_async_context", role="control", given={"dma_engine": lambda op: DmaEngine.SDMA})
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
    given={"op": lambda op: op},
    note="The data moves when its event is waited for or tested, or else when the core ends.",
)
def transfer_async(
    arch: Arch,
    op: Operation,
    dst: View,
    src: View,
    session: Session,
    dma_engine: DmaEngine,
) -> TransferEvent:
    if dma_engine is not session.engine:
        raise invalid(f"this transfer uses {dma_engine}, but its session uses {session.engine}")
    target, values = _ends(dst, src)
    if values.nbytes > (most := _LARGEST_TRANSFER.get(dma_engine, values.nbytes)):
        raise invalid(f"{dma_engine} moves at most {most} bytes at once, not {values.nbytes}")
    session.issued += 1
    session.pending.append((session.issued, target, values))
    event = session.last_event()
    if arch is Arch.A5 and dma_engine is DmaEngine.SDMA and op.name == "pto.comm.tput_async":
        session.complete(event)  # There it is an ordinary copy through the scratch tile.
    return event


@semantics("pto.comm.wait_async_event", role="control")
def wait_async_event(event: TransferEvent, session: Session) -> bool:
    session.complete(event)
    return True


@semantics("pto.comm.test_async_event", role="control")
def test_async_event(core: CoreState, event: TransferEvent, session: Session) -> bool:
    """Under a seed, the first test of a transfer may find it unfinished."""
    random, first = core.machine.random, event.number > session.tested
    session.tested = max(session.tested, event.number)
    if first and session.pending and random is not None and random.random() < 0.5:
        return False
    return wait_async_event(event, session)
