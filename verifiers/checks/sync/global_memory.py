"""When what one core writes to global memory becomes visible: fences, the scalar cache and signals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from ptodialect.analysis.integers.affine import ONE, Affine
from ptodialect.analysis.memory.cache_lines import line_of, may_clean
from ptodialect.analysis.memory.footprint import Footprint, Overlap, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.pending import Pending, PendingAnalysis
from ptodialect.diagnostics import Diagnostic, hint, note, warning
from ptodialect.ir import effects
from ptodialect.ir.enums import NotifyOp, Pipe, WaitCmp
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

FENCE = "pto.fence.barrier_all #pto.fence_scope<gm>"
_ORDER, _INVALIDATE = "order", "invalidate"
_MOST_CLEANED = 16
_SIGNALS = (effects.Notify, effects.AwaitSignal)


class _Kind(Enum):
    CACHED = auto()
    """A scalar store that is still in the cache."""
    WRITTEN_BACK = auto()
    """A scalar store that has left the cache, and is not fenced."""
    UNFENCED = auto()
    """Any other store that is not fenced. Its detail is its pipe, as with the next two."""
    BESIDE_CACHE = auto()
    """A store that went past the cache, with what a scalar store to its lines still lacks."""
    UNDRAINED = auto()
    """A store whose pipe has not been drained, with whether a flag orders it before loads."""
    RECEIVED = auto()
    """A signal that was seen. Its detail is the addresses that were invalidated since."""
    SET = auto()
    MET = auto()
    """A signal that was waited for. Its detail is the comparison and the value."""


def check(program: Program) -> Iterator[Diagnostic]:
    rules = (_Visibility(schedule) for schedule in schedules(program))
    yield from once_each(found for each in rules if each.applies for found in each.run())


def _cure(store: Pending) -> str:
    return "pto.cmo.cacheinvalid and then " * (store.kind is _Kind.CACHED) + FENCE


def _again(earlier: Pending, step: Step) -> str:
    return ", an iteration earlier" * (earlier.step.number >= step.number)


class _Visibility(PendingAnalysis):
    rules = "the visibility of global memory"

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(schedule)
        uses = [use for step in schedule.accessing for use in step.uses if use.is_global and use.pipe]
        scalar, direct = (
            {u.place.base for u in uses if u.is_store and (u.pipe is Pipe.S) == b} for b in (True, False)
        )
        self._mixed = scalar & direct
        """The buffers that are stored to both through the cache and past it."""
        reloaded = (
            direct & {use.place.base for use in uses if use.reads}
            if schedule.has(effects.WaitFlag)
            else set()
        )
        self._is_published = schedule.has(*_SIGNALS, effects.StartTransfer)
        self._reloaded = (
            direct
            if schedule.has(effects.StartTransfer, effects.WaitFlag) and self._is_published
            else reloaded
        )
        self.applies = bool(self._mixed or reloaded or self._is_published)

    def selects(self, step: Step) -> bool:
        return len(step.effects) > len(step.uses) or any(use.is_global for use in step.uses)

    def identifiers(self, step: Step) -> Iterable[Affine]:
        tests = any(isinstance(each, effects.AwaitSignal) and not each.blocks for each in step.effects)
        return [step.integer(step.op.results[0])] if tests else ()

    def _report(self, step: Step, code: str, message: str, earlier: Pending, said: str, advice: str) -> None:
        self.walk.report(step, warning(code, step.op, message, note(earlier.step.op, said), hint(advice)))

    def visit(self, step: Step) -> None:
        state, place = self.state, self.walk.place
        for effect in step.effects:
            match effect:
                case Use() if effect.is_global and not step.does(*_SIGNALS):
                    self._access(step, effect, place(effect))
                case effects.Fence():
                    state.end(state.of(_Kind.WRITTEN_BACK, _Kind.UNFENCED))
                    self._drain(Pipe.ALL)
                case effects.Order(first, then, True) if then in (first, Pipe.ALL):
                    self._drain(first)
                case effects.WaitFlag(src, dst):
                    self._flag(src, dst)
                case effects.FlushCache(address):
                    self._invalidate(None if address is None else place(step.target(address).place))
                case effects.Notify(signal):
                    self._notify(step, place(step.target(signal).place))
                case effects.AwaitSignal(signal, True):
                    self._wait(step, place(step.target(signal).place))
                case effects.AwaitSignal(signal) if self.walk.now(step.integer(step.op.results[0])) == ONE:
                    state.add(Pending(_Kind.RECEIVED, step, place(step.target(signal).place), ()))
                case effects.GridBarrier() | effects.WaitCrossCore():
                    # Another core may have read or reset a signal by now.
                    state.end(state.of(_Kind.SET, _Kind.MET))

    def _settle(self, each: Pending, done: str) -> None:
        if lacking := each.detail[1] - {done}:
            self.state.change(each, _Kind.BESIDE_CACHE, (each.detail[0], lacking))
        else:
            self.state.end([each])

    def _drain(self, pipe: Pipe) -> None:
        for each in self.state.of(_Kind.UNDRAINED, _Kind.BESIDE_CACHE):
            if pipe in (Pipe.ALL, each.detail[0]):
                self.state.end([each]) if each.kind is _Kind.UNDRAINED else self._settle(each, _ORDER)

    def _flag(self, src: Pipe, dst: Pipe) -> None:
        for each in self.state.of(_Kind.BESIDE_CACHE) if dst is Pipe.S else ():
            self._settle(each, _ORDER)
        for each in self.state.of(_Kind.UNDRAINED) if dst is Pipe.MTE2 else ():
            if each.detail == (src, False):
                self.state.change(each, _Kind.UNDRAINED, (src, True))

    def _invalidate(self, address: Footprint | None) -> None:
        for each in self.state.of(_Kind.CACHED, _Kind.BESIDE_CACHE):
            if address is None or may_clean(address, each.place):
                self.state.change(each, _Kind.WRITTEN_BACK) if each.kind is _Kind.CACHED else self._settle(
                    each, _INVALIDATE
                )
        for each in self.state.of(_Kind.RECEIVED):
            if address is None or len(each.detail) >= _MOST_CLEANED:
                self.state.end([each])
            elif address not in each.detail:
                self.state.change(each, _Kind.RECEIVED, (*each.detail, address))

    def _access(self, step: Step, use: Use, place: Footprint) -> None:
        if use.is_store:
            self._reset(place)
            if use.pipe is not None:
                self._store(step, use.pipe, place)
        elif use.pipe is Pipe.S:
            for each in self.state.of(_Kind.RECEIVED):
                # Looking at a signal invalidates its own line.
                if not any(may_clean(cleaned, place) for cleaned in (*each.detail, each.place)):
                    message = "this load can read a line that was cached before the signal came"
                    self._report(
                        step,
                        "stale-scalar-read",
                        message,
                        each,
                        "seen here",
                        "put pto.cmo.cacheinvalid between the two",
                    )
        elif step.does(effects.StartTransfer):
            # A DMA engine belongs to no pipe, and does not see the scalar cache.
            for each in self.state.of(_Kind.UNDRAINED, _Kind.CACHED):
                if meet(each.place, place) is Overlap.MUST:
                    message = "this transfer may read old data: a store to its source has not finished"
                    self._report(
                        step,
                        "store-then-load",
                        message,
                        each,
                        "stored here",
                        f"put {_cure(each)} between them",
                    )
        elif len(step.effects) == len(step.uses):
            for each in self.state.of(_Kind.UNDRAINED):
                if each.detail[1] and meet(each.place, place) is Overlap.MUST:
                    message = "this load may read old data: only a flag orders it after a store to its bytes"
                    self._report(
                        step, "store-then-load", message, each, "stored here", f"put {FENCE} between them"
                    )

    def _store(self, step: Step, pipe: Pipe, place: Footprint) -> None:
        state, is_scalar = self.state, pipe is Pipe.S
        for each in state.of(_Kind.BESIDE_CACHE if is_scalar else _Kind.CACHED):
            scalar, direct = (place, each.place) if is_scalar else (each.place, place)
            # An index that is known only at run time, beside a store that is not, is likely to fall in it.
            is_free = scalar.base is direct.base and not direct.start.terms and not scalar.start.exact
            if meet(line_of(scalar), direct) > (Overlap.NO if is_free else Overlap.MAY):
                message = f"this store and an earlier {each.step.op.name} share a cache line; one can be lost"
                advice = f"put pto.cmo.cacheinvalid and {FENCE} between them, or use separate lines"
                self._report(step, "mixed-stores", message, each, "the earlier one", advice)
        if is_scalar and (self._is_published or place.base in self._mixed):
            state.add(Pending(_Kind.CACHED, step, place))
        if not is_scalar and self.schedule.has(effects.Notify):
            state.add(Pending(_Kind.UNFENCED, step))
        if not is_scalar and place.base in self._mixed:
            state.add(Pending(_Kind.BESIDE_CACHE, step, place, (pipe, frozenset((_ORDER, _INVALIDATE)))))
        if (
            not is_scalar
            and place.base in self._reloaded
            and self.schedule.has(effects.WaitFlag)
            and not step.does(effects.UseFlag)
        ):
            state.add(Pending(_Kind.UNDRAINED, step, place, (pipe, False)))

    def _reset(self, place: Footprint) -> None:
        self.state.end(each for each in self.state.of(_Kind.MET) if meet(each.place, place))

    def _notify(self, step: Step, signal: Footprint) -> None:
        for each in self.state.of(_Kind.CACHED, _Kind.WRITTEN_BACK, _Kind.UNFENCED)[-1:]:
            reason = "is still in the scalar cache" if each.kind is _Kind.CACHED else "no fence has finished"
            message = f"the signal can arrive before the data of a store that {reason}"
            self._report(
                step,
                "notify-before-data",
                message,
                each,
                "stored here",
                f"put {_cure(each)} before the notify",
            )
        self._reset(signal)
        self._drain(Pipe.ALL)
        if step.op.notify_op is NotifyOp.SET:
            for each in self.state.of(_Kind.SET):
                if meet(each.place, signal) is Overlap.MUST:
                    message = "this sets a signal again, and the peer may not have seen the value before"
                    advice = "count with atomic_add, use another signal, or wait for the peer's answer"
                    self._report(
                        step, "signal-overwritten", message, each, "set here" + _again(each, step), advice
                    )
            self.state.add(Pending(_Kind.SET, step, signal))

    def _wait(self, step: Step, signal: Footprint) -> None:
        comparison, value = step.op.cmp, self.walk.now(step.integer(step.op.cmp_value))
        for each in self.state.of(_Kind.MET):
            before = each.detail[1]
            implied = value == before or (
                comparison in (WaitCmp.GE, WaitCmp.GT) and value.minus(before).range.high <= 0
            )
            if comparison is each.detail[0] and implied and each.place.covers(signal):
                message = (
                    "this wait is already met by the signal of an earlier round, so it waits for nothing"
                )
                advice = "wait for a higher count in each round, or reset the signal between rounds"
                self._report(
                    step, "signal-already-met", message, each, "met here" + _again(each, step), advice
                )
        self.state.end(self.state.of(_Kind.SET))
        self.state.add(Pending(_Kind.MET, step, signal, (comparison, value)))
        self.state.add(Pending(_Kind.RECEIVED, step, signal, ()))
