"""Finds each function in the schedules. Its flags must serve every call of it, on every core."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.analysis.kernels import declared_lane
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.schedule import Frame, Loop, Schedule, Step
from ptodialect.analysis.scheduling import divided, schedules
from ptodialect.ir.op import Core


@dataclass
class Run:
    """One inlined run of a function."""

    schedule: Schedule
    frame: Frame
    steps: list[tuple[Operation, Step]] = field(default_factory=list)
    """Those of its callees too, each with the op of the function that it stands for: its own, or a call."""
    loops: list[Loop] = field(default_factory=list)


def runs_by_function(program: AnalysisManager) -> dict[tuple[FuncOp, Core | None], list[Run]]:
    """Callees come before their callers. A function that gives each lane its own work is listed for each."""
    found: dict[tuple[FuncOp, Core | None], list[Run]] = defaultdict(list)
    depths: dict[FuncOp, int] = defaultdict(int)
    for schedule in schedules(program):
        for run in _runs(schedule) if schedule.accessing else ():
            function = run.frame.function
            is_mixed = function in program.analysis(divided) and declared_lane(function) is None
            found[function, schedule.lane if is_mixed else None].append(run)
            depths[function] = max(depths[function], sum(1 for _ in _outwards(run.frame)))
    return dict(sorted(found.items(), key=lambda item: -depths[item[0][0]]))


def _runs(schedule: Schedule) -> list[Run]:
    runs = {frame: Run(schedule, frame) for frame in schedule.frames}
    for step in schedule.steps:
        op = step.op
        for frame in _outwards(step.scope.frame) if step.effects else ():
            runs[frame].steps.append((op, step))
            op = frame.call
    for loop in schedule.loops:
        runs[loop.scope.frame].loops.append(loop)
    return list(runs.values())


def _outwards(frame: Frame | None) -> Iterator[Frame]:
    while frame is not None:
        yield frame
        frame = frame.caller
