"""A dense forward analysis of a schedule, for any rule that gives a state, a transfer and a join.

A rule is first run over all paths, joined where they meet, which shows what may go wrong. If anything may, it
is run again on single paths, never joined, which shows what does and gives the inputs. What the first walk
finds and the second can neither confirm nor rule out is `not-checked`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.integers.solver import Conditions
from ptodialect.analysis.paths import State
from ptodialect.analysis.plan import Precision, WalkPlan
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.walk import Finding, Walk
from ptodialect.diagnostics import Diagnostic

S = TypeVar("S", bound=State)

_MOST_AIMED = 4


class ForwardAnalysis(Generic[S]):
    """A subclass says what its state is, how two are joined, and whether it finds what may or must hold."""

    rules: str
    """What it checks, to follow "not checked for"."""
    precision = Precision.PATHS

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule

    def initial(self) -> S:
        raise NotImplementedError

    def selects(self, step: Step) -> object:
        """Whether a step matters. Branches and loops with none that does are not walked."""
        raise NotImplementedError

    def identifiers(self, step: Step) -> Iterable[Affine]:
        """The ids and handles that decide what a step does. Paths part where one has a few values."""
        return ()

    def transfer(self, state: S, step: Step, walk: Walk[S]) -> None:
        raise NotImplementedError

    def opaque(self, state: S, step: Step, reason: str) -> None:
        """Code that is not known runs."""
        self.schedule.program.give_up(step.op, self.rules, reason)
        state.forget()

    def finish(self, state: S, walk: Walk[S]) -> None:
        """The kernel returns."""

    def run(self) -> list[Diagnostic]:
        schedule, plan = self.schedule, WalkPlan(self)
        survey = Walk(self, plan, schedule.any_inputs, exact=False)
        if not (survey.findings and self.precision is Precision.PATHS):
            return [finding.explained() for finding in survey.findings.values()]
        found: dict[Hashable, Finding] = {}
        is_complete = False
        for start in self._starts(survey, found):
            walk = Walk(self, plan, start, exact=True)
            is_complete |= walk.is_complete and start is schedule.any_inputs
            for key, finding in walk.findings.items():
                found[key] = max(found.get(key, finding), finding, key=Finding.rank)
            if walk.is_exhausted and walk.has_error:
                break
        diagnostics = [finding.explained() for finding in found.values()]
        has_error = any(each.severity == "error" for each in diagnostics)
        for key, finding in survey.findings.items():
            if key in found or is_complete:
                continue
            if finding.diagnostic.severity == "warning":
                diagnostics.append(finding.diagnostic)
            elif not has_error:
                reason = (
                    f"a path with a possible {finding.diagnostic.code} could be neither taken nor ruled out"
                )
                schedule.program.give_up(finding.diagnostic.op or schedule.function, self.rules, reason)
        return diagnostics

    def _starts(self, survey: Walk[S], found: dict[Hashable, Finding]) -> Iterator[Conditions]:
        """Inputs with no empty loop, then any, and then some that lead to each finding that is left."""
        schedule = self.schedule
        yield schedule.usual_inputs
        if schedule.usual_inputs is not schedule.any_inputs and survey.findings.keys() - found.keys():
            yield schedule.any_inputs
        for finding in [each for key, each in survey.findings.items() if key not in found][:_MOST_AIMED]:
            known: Conditions | None = schedule.usual_inputs
            for scope in finding.step.scope.guards():
                if known and not any(symbol.loops for symbol in scope.condition.unknowns):
                    known = schedule.solver.assume(known, scope.condition)
            if known and known is not schedule.usual_inputs:
                yield known
