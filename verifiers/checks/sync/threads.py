"""No two threads of a SIMT launch race."""

from collections.abc import Iterator

from ptodialect.analysis.scheduling import schedules
from ptodialect.diagnostics import Diagnostic
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program


def check(program: Program) -> Iterator[Diagnostic]:
    every = (launch for schedule in schedules(program) for launch in schedule.thread_launches)
    if launches := [launch for launch in every if launch.extents]:
        from ptodialect.verifiers.checks.sync._thread_races import LaunchRun

        yield from once_each(found for launch in launches for found in LaunchRun(launch).findings())
