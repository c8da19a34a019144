"""Communication between ranks: puts and gets, signals, collectives, and asynchronous transfers."""

from collections.abc import Iterable, Iterator

from xdsl.ir import SSAValue

from ptodialect.ir.effects import (
    UNPROMISED_DRAIN,
    Access,
    AccessMode,
    AwaitSignal,
    Effect,
    FinishTransfer,
    Notify,
    StartTransfer,
    UseFlag,
    own_flag,
)
from ptodialect.ir.enums import AtomicType, CollEngine, DmaEngine, NotifyOp, Pipe, ReduceOp, WaitCmp
from ptodialect.ir.fields import gives, operand, optional, prop, reads, scratch, variadic, writes
from ptodialect.ir.hardware import EVENT_IDS, KIB
from ptodialect.ir.kinds import ASYNC_EVENT, I1, I32, I64, PARTITION, PREFETCH_CONTEXT, PTR, SESSION, VIEW
from ptodialect.ir.op import Core, Op, Purity
from ptodialect.ir.ops.allocation import whole_bytes
from ptodialect.ir.ops.clauses import NotEmpty
from ptodialect.ir.ops.routes import as_written
from ptodialect.ir.ops.transfer import ATOMIC_ELEMENTS
from ptodialect.ir.ops.view_facts import contiguous, view_layout
from ptodialect.ir.rules.logic import advise, every, known, on_a3, require, when
from ptodialect.ir.rules.terms import Ref, Rule, Term, Test
from ptodialect.ir.rules.vocabulary import dst, each, identical, in_vec, nd, same_dtype, src
from ptodialect.ir.target import Arch

_ping, _pong, _group = map(Ref, ("ping", "pong", "group"))


def _has_elements(view: Term) -> Rule:
    return Test("one or more positive extents", lambda shape: bool(shape) and 0 not in shape, view.shape)


def _static(view: Term) -> Rule:
    return require(known(view.shape), _has_elements(view))


def _flat(view: Term) -> Rule:
    one_row = Test("1 in all but its last extent", lambda shape: set(shape[:-1]) <= {1}, view.shape)
    return require(view.rank >= 1, known(view.shape), one_row)


def _stages(data: Term, ping: Term = _ping, pong: Term = _pong) -> Rule:
    """Data passes through one tile in vec, or through two in turn."""
    return require(in_vec(ping), pong == ping, same_dtype(data, ping))


def _in_chunks(view: Term, stage: Term = _ping) -> Rule:
    """A view that is larger than its staging tile passes in chunks, and only a `?` extent can shrink."""
    rows, cols, tile = view.shape[-2], view.shape[-1], as_written(stage)
    return require(
        when(nd(stage), contiguous(view, -1)),
        advise(
            "give the staging tile a `?` valid shape, so that the last chunk can be smaller",
            when(rows > stage.valid_rows, rows.multiple_of(tile.valid_rows)),
            when(cols > stage.valid_cols, cols.multiple_of(tile.valid_cols)),
        ),
    )


def _staged(accesses: list[Access], *between: Effect, ids: Iterable[int] | None = None) -> Iterator[Effect]:
    """MTE2 fills the staging tiles and MTE3 empties them, with a flag of the op's own for each."""
    ids = tuple(range(sum(access.is_scratch for access in accesses)) if ids is None else ids)
    yield from (access.on(Pipe.MTE2) for access in accesses if access.is_scratch or not access.writes)
    yield from own_flag(Pipe.MTE2, Pipe.MTE3, ids)
    yield from between
    for access in accesses:
        if access.writes:
            yield access.on(Pipe.MTE3, AccessMode.READ if access.is_scratch else None)
    yield from own_flag(Pipe.MTE3, Pipe.MTE2, ids)


def _session_flags(session: SSAValue) -> Iterator[Effect]:
    if isinstance(builder := session.owner, CommBuildAsyncSessionOp):
        yield UseFlag(Pipe.MTE2, Pipe.MTE3, builder.sync_id or 0)
        yield UseFlag(Pipe.MTE3, Pipe.MTE2, builder.sync_id or 0)


class RemoteCopy(Op):
    """Copies a view between ranks through vec: MTE2 reads `src` and MTE3 writes `dst`."""

    dst = writes(VIEW)
    src = reads(VIEW)
    ping = scratch()
    pong = optional(scratch())
    syntax = "(%dst, %src, buf(%ping[?, %pong?]) : !*){attrs}"
    affinity = Core.VECTOR
    rules = require(
        each(
            dst,
            src,
            rule=lambda view: when(view.is_a(PARTITION), _has_elements(view), otherwise=_static(view)),
        ),
        same_dtype(src, dst),
        identical(dst.shape, src.shape),
        _stages(src),
    )
    library = require(view_layout(src) == view_layout(dst), _in_chunks(src), _in_chunks(dst))

    def effects(self, arch: Arch) -> Iterator[Effect]:
        return _staged(self.accesses(arch), UNPROMISED_DRAIN)


class CommTPutOp(RemoteCopy):
    """Copy the local `src` to another rank's `dst`, or add it there, staged through `ping` and `pong`."""

    name = "pto.comm.tput"
    atomic_type = prop(AtomicType, "atomicType", default=AtomicType.NONE)
    library = require(when(atomic_type != AtomicType.NONE, dst.of(ATOMIC_ELEMENTS)))

    @property
    def is_atomic(self) -> bool:
        return self.atomic_type is not AtomicType.NONE


class CommTGetOp(RemoteCopy):
    """Copy another rank's `src` to the local `dst`, staged through `ping` and `pong`."""

    name = "pto.comm.tget"


class SignalOp(Op):
    """Changes or examines counters in global memory that several ranks see."""

    runs_on = Pipe.S
    rules = require(_static(Ref("signal")), Ref("signal").of("i32"))

    def _counters(self, arch: Arch) -> Iterator[Access]:
        """These accesses are the synchronisation, so nothing need order them."""
        return (access.on(None) for access in self.accesses(arch))


class CommTNotifyOp(SignalOp):
    """Set a signal on another rank to `value`, or add `value` to it atomically."""

    name = "pto.comm.tnotify"
    signal = writes(VIEW)
    value = operand(I32)
    notify_op = prop(NotifyOp, "notifyOp")
    syntax = "(%* : !*){attrs}"

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield Notify(self.signal)
        yield from self._counters(arch)
        yield UNPROMISED_DRAIN


class SignalCheck(SignalOp):
    signal = reads(VIEW)
    cmp_value = operand(I32)
    cmp = prop(WaitCmp)


class CommTWaitOp(SignalCheck):
    """Wait until every element of a signal compares with `cmp_value` as `cmp` says."""

    name = "pto.comm.twait"
    syntax = "(%* : !*){attrs}"

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield from self._counters(arch)
        yield AwaitSignal(self.signal, blocks=True)


class CommTTestOp(SignalCheck):
    """Whether every element of a signal compares with `cmp_value` as `cmp` says, without waiting."""

    name = "pto.comm.ttest"
    result = gives(I1)
    syntax = "(%* : !*){attrs} -> !result"

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield from self._counters(arch)
        yield AwaitSignal(self.signal, blocks=False)


class Collective(Op):
    """Run by the rank `root` alone, on `group`: each rank's view of one buffer."""

    root = prop(I32)
    coll_engine = prop(CollEngine, "collEngine", default=CollEngine.AIV, extension=True)
    directives = {"some": NotEmpty("group")}
    affinity = Core.VECTOR
    rules = require(
        _group.present,
        _static(_group[0]),
        every(_group, rule=lambda member: member == _group[0]),
        root >= 0,
        root < _group.count,
        on_a3(coll_engine == CollEngine.AIV),
    )

    def effects(self, arch: Arch) -> Iterator[Effect]:
        return _staged(self.accesses(arch))


class _FromRoot(Collective):
    src = reads(VIEW)
    ping = scratch()
    pong = optional(scratch())
    group = variadic(writes(VIEW))
    syntax = "(%src, recv(%ping[?, %pong?]), group(%group) : !*$some){attrs}"
    rules = require(_static(src), same_dtype(src, group[0]), _stages(src))
    library = require(view_layout(src) == view_layout(group[0]), _in_chunks(group[0]))


class CommTBroadcastOp(_FromRoot):
    """Copy the root's `src` to every rank's view in `group`."""

    name = "pto.comm.tbroadcast"
    rules = require(_group[0] == src)


class CommTScatterOp(_FromRoot):
    """Cut the root's `src` by rows into one part for each rank's view in `group`."""

    name = "pto.comm.tscatter"


class CommTGatherOp(Collective):
    """Stack every rank's view in `group`, by rows, in the root's `dst`."""

    name = "pto.comm.tgather"
    dst = writes(VIEW)
    ping = scratch()
    pong = optional(scratch())
    group = variadic(reads(VIEW))
    syntax = "(%dst, recv(%ping[?, %pong?]), group(%group) : !*$some){attrs}"
    rules = require(_static(dst), same_dtype(dst, group[0]), _stages(dst))
    library = require(view_layout(dst) == view_layout(group[0]), _in_chunks(group[0]))


class CommTReduceOp(Collective):
    """Combine every rank's view in `group`, element by element, into the root's `dst`."""

    name = "pto.comm.treduce"
    dst = writes(VIEW)
    acc = scratch()
    recv_ping = scratch()
    recv_pong = optional(scratch())
    group = variadic(reads(VIEW))
    reduce_op = prop(ReduceOp, "reduceOp")
    syntax = "(%dst, %acc, recv(%recv_ping[?, %recv_pong?]), group(%group) : !*$some){attrs}"
    rules = require(
        _static(dst), same_dtype(dst, group[0]), _stages(dst, recv_ping, recv_pong), acc == recv_ping
    )
    library = require(_in_chunks(group[0], acc))

    def effects(self, arch: Arch) -> Iterator[Effect]:
        tiles = [access.on(Pipe.V) for access in self.accesses(arch) if access.is_scratch]
        sums = (
            *own_flag(Pipe.MTE2, Pipe.V, range(len(tiles))),
            *tiles,
            *own_flag(Pipe.V, Pipe.MTE2),
            *own_flag(Pipe.V, Pipe.MTE3),
        )
        # With one rank there is nothing to combine.
        return _staged(self.accesses(arch), *(sums if len(self.group) > 1 else ()), ids=(0,))


class EngineOp(Op):
    """Makes or uses a session of one DMA engine."""

    dma_engine = prop(DmaEngine, "dmaEngine", default=DmaEngine.SDMA, extension=True)
    affinity = Core.VECTOR
    rules = require(on_a3(dma_engine == DmaEngine.SDMA))


_engine = EngineOp.dma_engine


class CommBuildAsyncSessionOp(EngineOp):
    """Open a session for asynchronous transfers. It takes over `scratch` and the in-core flag `sync_id`."""

    name = "pto.comm.build_async_session"
    retains_tiles = True
    scratch = scratch()
    workspace = reads(PTR)
    sync_id = optional(prop(I32))
    block_bytes = optional(prop(I64))
    comm_block_offset = optional(prop(I64))
    queue_num = optional(prop(I32))
    channel_group_idx = optional(prop(I64))
    session = gives(SESSION)
    syntax = "(%* : !*){attrs} -> !session"
    rules = require(
        in_vec(scratch),
        whole_bytes(scratch),
        scratch.nbytes >= 8,
        when(_engine == DmaEngine.RDMA, scratch.nbytes >= 64),
        workspace.of("int8"),
        sync_id.between(0, EVENT_IDS - 1),
        block_bytes > 0,
        comm_block_offset >= 0,
        queue_num > 0,
        channel_group_idx.between(0, 2**32 - 1),
    )

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield from _session_flags(self.session)
        yield from self.accesses(arch)


class AsyncTransfer(EngineOp):
    """Starts a copy between ranks. Its accesses go on until its event is waited for."""

    dst = writes(VIEW)
    src = reads(VIEW)
    session = operand(SESSION)
    event = gives(ASYNC_EVENT)
    syntax = "(%* : !*){attrs} -> !event"
    rules = require(
        each(dst, src, rule=_flat),
        same_dtype(src, dst),
        dst.shape == src.shape,
        advise(
            "split it into several transfers",
            when(_engine == DmaEngine.URMA, src.nbytes <= 256 * KIB * KIB),
            when(_engine == DmaEngine.RDMA, src.nbytes < 2**31),
        ),
    )

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield from _session_flags(self.session)
        yield from self.accesses(arch)
        yield StartTransfer(self.event, self.session)


class CommTPutAsyncOp(AsyncTransfer):
    """Start copying the local `src` to another rank's `dst`."""

    name = "pto.comm.tput_async"


class CommTGetAsyncOp(AsyncTransfer):
    """Start copying another rank's `src` to the local `dst`."""

    name = "pto.comm.tget_async"


class AsyncCompletion(Op):
    """Asks after a transfer. Once it is complete, so are the earlier ones of its session."""

    event = operand(ASYNC_EVENT)
    session = operand(SESSION)
    completed = gives(I1)
    syntax = "(%* : !*){attrs} -> !completed"


class CommWaitAsyncEventOp(AsyncCompletion):
    """Wait for a transfer, and for the earlier ones of its session."""

    name = "pto.comm.wait_async_event"

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield FinishTransfer(self.event, self.session)


class CommTestAsyncEventOp(AsyncCompletion):
    """Whether a transfer is complete, without waiting."""

    name = "pto.comm.test_async_event"

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield FinishTransfer(self.event, self.session, when=self.completed)


class MakePrefetchAsyncContextOp(Op):
    """The state of asynchronous prefetches, kept in `workspace`."""

    name = "pto.make_prefetch_async_context"
    workspace = operand(PTR)
    ctx = gives(PREFETCH_CONTEXT)
    syntax = "(%* : !*){attrs} -> !ctx"
    purity = Purity.CREATES
    rules = require(workspace.of("int8"))


class GetPrefetchAsyncSessionOp(Op):
    """The session with which a context's prefetches are waited for."""

    name = "pto.get_prefetch_async_session"
    ctx = operand(PREFETCH_CONTEXT)
    session = gives(SESSION)
    syntax = "%ctx{attrs} : !ctx -> !session"
    purity = Purity.OBSERVES


class TPrefetchAsyncOp(Op):
    """Start bringing a view into the L2 cache. No value changes."""

    name = "pto.tprefetch_async"
    src = operand(PARTITION)
    ctx = operand(PREFETCH_CONTEXT)
    event = gives(ASYNC_EVENT)
    syntax = "(%* : !*){attrs} -> !event"
    rules = require(_flat(src))

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield StartTransfer(self.event, self.ctx)
