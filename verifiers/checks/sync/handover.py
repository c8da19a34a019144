"""Data in global memory that another core reads after a barrier or a flag, neither of which waits for it."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument

from ptodialect.analysis.callgraph import holders
from ptodialect.analysis.kernels import kernels, lanes, ops_on
from ptodialect.analysis.memory.cache_lines import is_global, is_store, may_clean
from ptodialect.analysis.sync.pending import Pending, Walk
from ptodialect.diagnostics import Diagnostic, hint, note, warning
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import FenceScope, Pipe
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.cross_core import CrossCoreSet, CrossCoreWait, SyncAllOp
from ptodialect.ir.ops.flags import CmoCacheInvalidOp, FenceBarrierAllOp, FlagWait, PipeBarrier
from ptodialect.ir.ops.pointers import StoreScalarOp
from ptodialect.ir.ops.transfer import TStoreOp
from ptodialect.verifiers.analyses.footprints import Footprint, footprints_of
from ptodialect.verifiers.program import Program

_RUNNING = "running"
"""A tile store. Its detail is the pipes that come after it, its own among them."""
_CACHED = "cached"
"""A scalar store that is still in the cache."""


def check(program: Program) -> Iterator[Diagnostic]:
    users = holders(program, SyncAllOp) | holders(program, CrossCoreSet)
    for kernel in kernels(program) if users else ():
        if not users.isdisjoint(kernel.functions):
            entries = lanes(program, kernel)
            readers = {lane: _readers(program, function, lane) for lane, function in entries.items()}
            for lane, function in entries.items() if any(readers.values()) else ():
                yield from _Handover(program, function, lane, readers).run()


def _buffer(place: Footprint) -> object:
    """What an argument goes by in both functions of a pair."""
    base = place.base
    return (base.index, base.name_hint) if isinstance(base, BlockArgument) else None


def _readers(program: Program, function: FuncOp, lane: Core) -> dict[object, Op]:
    """The last op that reads each buffer, of those that come after a barrier or a wait."""
    footprints, found, waited = footprints_of(program, function), {}, False
    for op in ops_on(program, function, lane):
        if isinstance(op, SyncAllOp | CrossCoreWait):
            waited = True
        elif waited and isinstance(op, Op):
            for use in footprints.uses(op):
                if (
                    is_global(use)
                    and AccessMode.WRITE not in use.access
                    and (buffer := _buffer(use.places[0]))
                ):
                    found[buffer] = op
    return found


class _Handover(Walk):
    finishers = (FenceBarrierAllOp, PipeBarrier, CmoCacheInvalidOp)

    def __init__(
        self, program: Program, function: FuncOp, lane: Core, readers: dict[Core, dict[object, Op]]
    ) -> None:
        super().__init__(program, function, lane)
        self._readers = readers
        self._setting = {op.pipe for op in ops_on(program, function, lane) if isinstance(op, CrossCoreSet)}

    def visit(self, op: Op) -> None:
        match op:
            case TStoreOp() | StoreScalarOp():
                for use in filter(is_store, self.frame.uses(op)):
                    kind = _RUNNING if isinstance(op, TStoreOp) else _CACHED
                    self.begin(kind, op, use.places, frozenset([op.pipe_of()]))
            case FenceBarrierAllOp() if op.scope is not FenceScope.LOCAL_MEMORY:
                self.end(self.pending(_RUNNING))
            case PipeBarrier():
                self.end(e for e in self.pending(_RUNNING) if op.drained in (Pipe.ALL, *_after(e)))
            case FlagWait():
                for each in (e for e in self.pending(_RUNNING) if op.flag.src in _after(e)):
                    if op.flag.dst is Pipe.S:
                        self.end([each])
                    else:
                        self.change(each, _RUNNING, _after(each) | {op.flag.dst})
            case CmoCacheInvalidOp():
                address = None if op.addr is None else self.frame.of(op.addr, op)
                self.end(e for e in self.pending(_CACHED) if not address or may_clean(address, e.fact.places))
            case SyncAllOp():
                self._hand_over(op, self.pending(_RUNNING, _CACHED), list(self._readers))
            case CrossCoreSet():
                # A set on one pipe says nothing of a store that a set on another pipe will announce.
                late = [e for e in self.pending(_RUNNING) if _after(e).isdisjoint(self._setting)]
                others = [lane for lane in self._readers if lane is not self.lane]
                self._hand_over(op, [] if op.pipe is Pipe.ALL else late, others)

    def _hand_over(self, signal: Op, stores: list[Pending], lanes: list[Core]) -> None:
        for each in stores:
            buffer, is_cached = _buffer(each.fact.places[0]), each.fact.kind == _CACHED
            if reader := next((read for lane in lanes if (read := self._readers[lane].get(buffer))), None):
                state = "in the scalar cache" if is_cached else "running"
                fence = "pto.cmo.cacheinvalid and then " * is_cached + "pto.fence.barrier_all"
                self.report(
                    warning(
                        "notify-before-data",
                        signal,
                        f"{signal.name} lets other cores go on while a store is still {state}",
                        note(each.fact.op, "stored here"),
                        note(reader, "the buffer is read here"),
                        hint(f"put {fence} #pto.fence_scope<gm> after the store"),
                    )
                )


def _after(store: Pending) -> frozenset[Pipe]:
    assert isinstance(store.fact.detail, frozenset)
    return store.fact.detail
