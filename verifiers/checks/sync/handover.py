"""Data in global memory that another core reads after a barrier or a flag, neither of which waits for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from xdsl.ir import SSAValue

from ptodialect.analysis.kernels import kernels
from ptodialect.analysis.memory.cache_lines import may_clean
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules_of
from ptodialect.analysis.sync.pending import Pending, PendingAnalysis
from ptodialect.diagnostics import Diagnostic, hint, note, warning
from ptodialect.ir import effects
from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Core
from ptodialect.verifiers.checks.sync.global_memory import FENCE
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

_RUNNING = "running"
"""A store past the cache. Its detail is the pipes that come after it, its own among them."""
_CACHED = "cached"
"""A scalar store that is still in the cache."""
_Readers = Mapping[SSAValue | None, Step]


def check(program: Program) -> Iterator[Diagnostic]:
    for kernel in kernels(program):
        cores = schedules_of(program, kernel)
        if any(schedule.has(effects.GridBarrier, effects.SetCrossCore) for schedule in cores.values()):
            readers = {lane: _readers(schedule) for lane, schedule in cores.items()}
            walks = (
                _Handover(schedule, lane, readers)
                for lane, schedule in cores.items()
                if any(readers.values())
            )
            yield from once_each(found for each in walks for found in each.run())


def _readers(schedule: Schedule) -> _Readers:
    """The last step that reads each buffer, of those that come after a barrier or a wait."""
    waits = (step.number for step in schedule.steps if step.does(effects.GridBarrier, effects.WaitCrossCore))
    first = next(waits, None)
    later = (step for step in schedule.accessing if first is not None and step.number > first)
    return {
        use.place.base: step
        for step in later
        for use in step.uses
        if use.is_global and not use.writes and use.place.base
    }


class _Handover(PendingAnalysis):
    rules = "data handed to other cores"

    def __init__(self, schedule: Schedule, lane: Core, readers: Mapping[Core, _Readers]) -> None:
        super().__init__(schedule)
        self._lane, self._readers = lane, readers
        self._setting = {
            e.pipe for step in schedule.steps for e in step.effects if isinstance(e, effects.SetCrossCore)
        }

    def _is_handed_over(self, use: Use) -> bool:
        return (
            use.is_store
            and use.pipe is not None
            and any(use.place.base in each for each in self._readers.values())
        )

    def selects(self, step: Step) -> bool:
        return len(step.effects) > len(step.uses) or any(map(self._is_handed_over, step.uses))

    def visit(self, step: Step) -> None:
        state = self.state
        for effect in step.effects:
            match effect:
                case Use() if self._is_handed_over(effect):
                    kind = _CACHED if effect.pipe is Pipe.S else _RUNNING
                    state.add(Pending(kind, step, self.walk.place(effect), frozenset([effect.pipe])))
                case effects.Fence():
                    state.end(state.of(_RUNNING))
                case effects.Order(src, dst, True) | effects.WaitFlag(src, dst):
                    for each in (
                        each for each in state.of(_RUNNING) if src is Pipe.ALL or src in each.detail
                    ):
                        if dst in (src, Pipe.S, Pipe.ALL):
                            state.end([each])
                        else:
                            state.change(each, _RUNNING, each.detail | {dst})
                case effects.FlushCache(address):
                    place = None if address is None else self.walk.place(step.target(address).place)
                    state.end(
                        each for each in state.of(_CACHED) if place is None or may_clean(place, each.place)
                    )
                case effects.GridBarrier():
                    self._hand_over(step, state.of(_RUNNING, _CACHED), list(self._readers))
                case effects.SetCrossCore(pipe) if pipe is not Pipe.ALL:
                    # A set on one pipe says nothing of a store that a set on another pipe will announce.
                    late = [each for each in state.of(_RUNNING) if each.detail.isdisjoint(self._setting)]
                    self._hand_over(step, late, [lane for lane in self._readers if lane is not self._lane])

    def _hand_over(self, signal: Step, stores: list[Pending], lanes: list[Core]) -> None:
        for each in stores:
            if reader := next(
                filter(None, (self._readers[lane].get(each.place.base) for lane in lanes)), None
            ):
                where = "in the scalar cache" if each.kind == _CACHED else "running"
                message = f"{signal.op.name} lets other cores go on while a store is still {where}"
                notes = note(each.step.op, "stored here"), note(reader.op, "the buffer is read here")
                advice = hint(
                    f"put {'pto.cmo.cacheinvalid and then ' * (each.kind == _CACHED)}{FENCE} after the store"
                )
                self.walk.report(signal, warning("notify-before-data", signal.op, message, *notes, advice))
