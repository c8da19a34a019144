"""A register is not loaded from bytes that a store of the same vector scope may still be writing."""

from __future__ import annotations

from collections.abc import Iterator

from ptodialect.analysis.memory.footprint import Footprint, Overlap, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.pending import Pending, PendingAnalysis
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.edits import insert_before, with_edits
from ptodialect.ir.effects import MemoryBarrier, Traffic
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

_BARRIER = 'pto.mem_bar "VST_VLD"'


def check(program: Program) -> Iterator[Diagnostic]:
    wanted = (schedule for schedule in schedules(program) if schedule.has(MemoryBarrier))
    yield from once_each(found for schedule in wanted for found in _RegisterStores(schedule).run())


class _RegisterStores(PendingAnalysis):
    rules = "the order of register loads and stores"

    def selects(self, step: Step) -> bool:
        return step.does(MemoryBarrier) or any(use.access.by_register for use in step.uses)

    def visit(self, step: Step) -> None:
        for effect in step.effects:
            if isinstance(effect, MemoryBarrier):
                if Traffic.VECTOR_STORE in effect.first and Traffic.VECTOR_LOAD in effect.then:
                    self.state.end(self.state.of(None))
            elif isinstance(effect, Use) and effect.access.by_register and not effect.somewhere:
                place = self.walk.place(effect)
                if effect.writes:
                    self.state.add(Pending(None, step, place))
                elif place.run:
                    self._load(step, Footprint(place.space, place.base, place.start, 1, exact=True))

    def _load(self, step: Step, first_byte: Footprint) -> None:
        """A load often reads past what it needs, so only its first byte counts."""
        for each in self.state.of(None):
            stored = (
                each.place
                if each.place.exact
                else each.place._replace(run=min(each.place.run, 1), repeats=(), exact=True)
            )
            if meet(stored, first_byte) is Overlap.MUST:
                message = f"{step.op.name} loads {each.place}, which {each.step.op.name} may still be storing"
                when = " in an earlier iteration" * (each.step.number >= step.number)
                notes = (
                    note(each.step.op, f"they are stored here{when}"),
                    hint(f"put {_BARRIER} between the two"),
                )
                # Kernels with a whole loop between the two are known to work on the device.
                is_sure = each.place.exact and each.step.scope.loops == step.scope.loops
                report = error if is_sure else warning
                found = report("missing-mem-bar", step.op, message, *notes)
                self.walk.report(step, with_edits(found, insert_before(step.op, [_BARRIER])))
                self.state.end(self.state.of(None))
                return
