"""Which event ids a core's flags may have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.schedule import Schedule
from ptodialect.analysis.sync.core_state import Route
from ptodialect.ir.effects import SetFlag, UseFlag, WaitFlag
from ptodialect.ir.hardware import EVENT_IDS


def possible_ids(id: Affine) -> Iterable[int]:
    low, high = id.range
    return (each for each in range(EVENT_IDS) if low <= each <= high)


def _ids(schedule: Schedule, *sorts: type[SetFlag | WaitFlag | UseFlag]) -> dict[Route, set[int]]:
    found: dict[Route, set[int]] = defaultdict(set)
    for step in schedule.steps:
        for effect in step.effects:
            if isinstance(effect, sorts):
                found[effect.src, effect.dst].update(possible_ids(step.integer(effect.id)))
    return found


def written_ids(program: AnalysisManager, schedule: Schedule) -> dict[Route, set[int]]:
    """Those of the kernel's own sets and waits."""
    return _ids(schedule, SetFlag, WaitFlag)


def used_ids(program: AnalysisManager, schedule: Schedule) -> dict[Route, set[int]]:
    """Also those that the library's code uses inside an op."""
    return _ids(schedule, SetFlag, WaitFlag, UseFlag)
