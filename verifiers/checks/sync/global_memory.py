"""When what one core writes to global memory becomes visible: fences, the scalar cache and signals."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.func import FuncOp

from ptodialect.analysis.callgraph import CallGraph, holders
from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.analysis.kernels import kernels, lanes
from ptodialect.analysis.memory.cache_lines import is_store, lines_of, may_clean
from ptodialect.analysis.sync.pending import Pending, Walk
from ptodialect.diagnostics import Diagnostic, hint, note, warning
from ptodialect.ir.enums import FenceScope, NotifyOp, Pipe, Space, WaitCmp
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.comm import AsyncTransfer, CommTNotifyOp, CommTTestOp, CommTWaitOp, SignalOp
from ptodialect.ir.ops.cross_core import CrossCoreWait, SyncAllOp
from ptodialect.ir.ops.flags import CmoCacheInvalidOp, FenceBarrierAllOp, FlagWait, PipeBarrier
from ptodialect.ir.ops.pointers import LoadScalarOp, StoreScalarOp
from ptodialect.ir.ops.transfer import TLoadOp, TStoreOp
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.analyses.footprints import Overlap, Places, footprints_of
from ptodialect.verifiers.program import Program

_CACHED = "cached"
"""A scalar store that is still in the cache."""
_WRITTEN_BACK = "written back"
"""A scalar store that has left the cache, and is not fenced."""
_UNFENCED = "unfenced"
"""Any other store that is not fenced."""
_BESIDE_CACHE = "beside cache"
"""A store that went past the cache. Its detail is what a scalar store to its lines still lacks."""
_UNDRAINED = "undrained"
"""A tile store whose pipe has not been drained. Its detail is whether a flag orders it before loads."""
_RECEIVED = "received"
"""A signal that was seen. Its detail is the addresses that were invalidated since."""
_SET = "set"
_MET = "met"
"""A signal that was waited for. Its detail is the comparison and the value."""

_ORDER, _INVALIDATE = "order", "invalidate"
_MOST_CLEANED = 16
_FENCE = "pto.fence.barrier_all #pto.fence_scope<gm>"


def check(program: Program) -> Iterator[Diagnostic]:
    users = holders(program, SignalOp) | (holders(program, StoreScalarOp) & holders(program, TStoreOp))
    users |= holders(program, AsyncTransfer)
    users |= program.analysis(CallGraph).reaching(
        f for f in functions_with(program, FlagWait) if _reloads(program, f)
    )
    for kernel in kernels(program) if users else ():
        for lane, function in lanes(program, kernel).items():
            if function in users:
                yield from _Visibility(program, function, lane).run()


def _reloads(program: Program, function: FuncOp) -> bool:
    """Whether a function loads from a buffer that it stores to."""
    of = footprints_of(program, function).of
    stored = {place.base for op in ops_of(program, function, TStoreOp) for place in of(op.dst)}
    return any(place.base in stored for op in ops_of(program, function, TLoadOp) for place in of(op.src))


def _cure(store: Pending) -> str:
    return "pto.cmo.cacheinvalid and then " * (store.fact.kind == _CACHED) + _FENCE


class _Visibility(Walk):
    finishers = (FenceBarrierAllOp,)

    def __init__(self, program: Program, function: FuncOp, lane: Core) -> None:
        super().__init__(program, function, lane)
        self._tests: dict[Affine, tuple[CommTTestOp, Places]] = {}
        self._notifies = function in holders(program, CommTNotifyOp)
        self._has_scalar_stores = function in holders(program, StoreScalarOp)
        self._has_flags = function in holders(program, FlagWait)

    def visit(self, op: Op) -> None:
        match op:
            case FenceBarrierAllOp():
                if op.scope is not FenceScope.LOCAL_MEMORY:
                    self.end(self.pending(_WRITTEN_BACK, _UNFENCED))
                    self._drain(Pipe.ALL)
            case PipeBarrier():
                self._drain(op.drained)
            case FlagWait():
                self._flag(op)
            case CmoCacheInvalidOp():
                self._invalidate(None if op.addr is None else self.frame.of(op.addr, op))
            case CommTNotifyOp():
                self._notify(op, self.frame.of(op.signal, op))
            case CommTWaitOp():
                self._wait(op, self.frame.of(op.signal, op))
            case CommTTestOp():
                self._tests[self.frame.values.affine(op.result)] = op, self.frame.of(op.signal, op)
            case SyncAllOp() | CrossCoreWait():
                # Another core may have read or reset a signal by now.
                self.end(self.pending(_SET, _MET))
            case AsyncTransfer():
                self._start(op)
            case LoadScalarOp():
                self._load_scalar(op)
            case TLoadOp():
                self._load(op)
            case _ if any(not isinstance(value.type, TileBufType) for value in op.operands):
                for use in filter(is_store, self.frame.uses(op)):
                    self._store(op, use.places)

    def assume(self, condition: Affine) -> None:
        if condition in self._tests:
            self.begin(_RECEIVED, *self._tests[condition], ())

    def _settle(self, each: Pending, step: str) -> None:
        assert isinstance(each.fact.detail, frozenset)
        if lacking := each.fact.detail - {step}:
            self.change(each, _BESIDE_CACHE, lacking)
        else:
            self.end([each])

    def _ran_on(self, each: Pending, pipe: Pipe) -> bool:
        op = each.fact.op
        return pipe is Pipe.ALL or not isinstance(op, Op) or pipe is (op.pipe_of() or Pipe.MTE3)

    def _drain(self, pipe: Pipe) -> None:
        self.end(each for each in self.pending(_UNDRAINED) if self._ran_on(each, pipe))
        for each in self.pending(_BESIDE_CACHE):
            if self._ran_on(each, pipe):
                self._settle(each, _ORDER)

    def _flag(self, op: FlagWait) -> None:
        for each in self.pending(_BESIDE_CACHE):
            if op.flag.dst is Pipe.S:
                self._settle(each, _ORDER)
        for each in self.pending(_UNDRAINED) if op.flag.dst is Pipe.MTE2 else ():
            if not each.fact.detail and self._ran_on(each, op.flag.src):
                self.change(each, _UNDRAINED, True)

    def _invalidate(self, address: Places | None) -> None:
        for each in self.pending(_CACHED, _BESIDE_CACHE):
            if address is None or may_clean(address, each.fact.places):
                if each.fact.kind == _CACHED:
                    self.change(each, _WRITTEN_BACK)
                else:
                    self._settle(each, _INVALIDATE)
        for each in self.pending(_RECEIVED):
            cleaned = each.fact.detail
            assert isinstance(cleaned, tuple)
            if address is None or len(cleaned) >= _MOST_CLEANED:
                self.end([each])
            else:
                self.change(each, _RECEIVED, cleaned + address)

    def _store(self, op: Op, places: Places) -> None:
        self._reset(places)
        is_scalar = isinstance(op, StoreScalarOp)
        for each in self.pending(_BESIDE_CACHE if is_scalar else _CACHED):
            earlier = each.fact.places
            pair = (earlier, lines_of(places)) if is_scalar else (lines_of(earlier), places)
            if self.overlap(each, *pair) > Overlap.MAY:
                message = f"this store and an earlier {each.fact.op.name} share a cache line; one can be lost"
                advice = hint(f"put pto.cmo.cacheinvalid and {_FENCE} between them, or use separate lines")
                self.report(
                    warning("mixed-stores", op, message, note(each.fact.op, "the earlier one"), advice)
                )
        if is_scalar:
            self.begin(_CACHED, op, places)
            return
        if self._notifies:
            self.begin(_UNFENCED, op, places)
        if self._has_scalar_stores:
            self.begin(_BESIDE_CACHE, op, places, frozenset((_ORDER, _INVALIDATE)))
        if self._has_flags and isinstance(op, TStoreOp):
            self.begin(_UNDRAINED, op, places, False)

    def _reset(self, places: Places) -> None:
        self.end(e for e in self.pending(_MET) if self.overlap(e, e.fact.places, places) is not Overlap.NO)

    def _load(self, op: TLoadOp) -> None:
        for each in self.pending(_UNDRAINED):
            if (
                each.fact.detail
                and self.overlap(each, each.fact.places, self.frame.of(op.src)) is Overlap.MUST
            ):
                message = "this load may read old data: only a flag orders it after a store to its bytes"
                stored = note(each.fact.op, "stored here")
                self.report(
                    warning("store-then-load", op, message, stored, hint(f"put {_FENCE} between them"))
                )

    def _start(self, op: AsyncTransfer) -> None:
        """A DMA engine belongs to no pipe, and does not see the scalar cache."""
        self._reset(self.frame.of(op.dst, op))
        for each in self.pending(_UNDRAINED, _CACHED):
            if self.overlap(each, each.fact.places, self.frame.of(op.src, op)) is Overlap.MUST:
                message = "this transfer may read old data: a store to its source has not finished"
                advice = hint(f"put {_cure(each)} between them")
                self.report(
                    warning("store-then-load", op, message, note(each.fact.op, "stored here"), advice)
                )

    def _load_scalar(self, op: LoadScalarOp) -> None:
        for each in self.pending(_RECEIVED):
            places, cleaned = self.frame.uses(op)[0].places, each.fact.detail
            assert isinstance(cleaned, tuple)
            # Looking at a signal invalidates its own line.
            if places[0].space is Space.GM and not may_clean(cleaned + each.fact.places, places):
                message = "this load can read a line that was cached before the signal came"
                advice = hint("put pto.cmo.cacheinvalid between the two")
                self.report(
                    warning("stale-scalar-read", op, message, note(each.fact.op, "seen here"), advice)
                )

    def _notify(self, op: CommTNotifyOp, signal: Places) -> None:
        for each in self.pending(_CACHED, _WRITTEN_BACK, _UNFENCED):
            is_cached = each.fact.kind == _CACHED
            reason = "is still in the scalar cache" if is_cached else "no fence has finished"
            advice = hint(f"put {_cure(each)} before the notify")
            message = f"the signal can arrive before the data of a store that {reason}"
            self.report(warning("notify-before-data", op, message, note(each.fact.op, "stored here"), advice))
        self._reset(signal)
        self._drain(Pipe.ALL)
        if op.notify_op is NotifyOp.SET:
            for each in self.pending(_SET):
                if self.overlap(each, each.fact.places, signal) is Overlap.MUST:
                    message = "this sets a signal again, and the peer may not have seen the value before"
                    earlier = note(each.fact.op, "set here" + ", an iteration earlier" * bool(each.across))
                    advice = hint("count with atomic_add, use another signal, or wait for the peer's answer")
                    self.report(warning("signal-overwritten", op, message, earlier, advice))
            self.begin(_SET, op, signal)

    def _wait(self, op: CommTWaitOp, signal: Places) -> None:
        value = self.frame.values.affine(op.cmp_value)
        for each in self.pending(_MET):
            assert isinstance(each.fact.detail, tuple)
            comparison, before = each.fact.detail
            if comparison is not op.cmp or (each.across and before.varies_in(each.across.op)):
                continue
            rises = op.cmp in (WaitCmp.GE, WaitCmp.GT)
            implied = value == before or (rises and value.minus(before).range.high <= 0)
            within = all(a.covers(b) for a in each.fact.places for b in signal)
            if implied and within and self.overlap(each, each.fact.places, signal) is Overlap.MUST:
                message = (
                    "this wait is already met by the signal of an earlier round, so it waits for nothing"
                )
                earlier = note(each.fact.op, "met here" + ", an iteration earlier" * bool(each.across))
                advice = hint("wait for a higher count in each round, or reset the signal between rounds")
                self.report(warning("signal-already-met", op, message, earlier, advice))
        self.end(self.pending(_SET))
        self.begin(_MET, op, signal, (op.cmp, value))
        self.begin(_RECEIVED, op, signal, ())
