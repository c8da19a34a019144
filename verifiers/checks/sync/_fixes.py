"""The edits that give a kernel a missing flag or barrier."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.core_state import Route, SyncState
from ptodialect.analysis.sync.flag_ids import possible_ids, used_ids
from ptodialect.analysis.sync.happens_before import Dependence, HappensBefore
from ptodialect.analysis.walk import Walk
from ptodialect.diagnostics import Edit
from ptodialect.edits import insert_before
from ptodialect.ir.control_flow import exits
from ptodialect.ir.effects import Opaque
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import EVENT_IDS
from ptodialect.ir.ops.flags import PipeBarrier
from ptodialect.ir.ops.pointers import VECTOR_SCOPES
from ptodialect.ir.rules.surroundings import enclosing

_ALL_IDS = range(EVENT_IDS)


def ordering(step: Step, first: Pipe, then: Pipe, is_manual: Callable[[FuncOp], bool]) -> Edit | None:
    """Makes `then` wait for `first` just before a step. None if no flag is known to be free there."""
    op, program = _place(step, is_manual), step.schedule.program
    if first is then:
        return insert_before(op, [_barrier(then)])
    if (id := _free_id(program, op, (first, then))) is None:
        return None
    flag = f"[<PIPE_{first.name}>, <PIPE_{then.name}>, <EVENT_ID{id}>]"
    return insert_before(op, [f"pto.set_flag{flag}", f"pto.wait_flag{flag}"])


def draining(function: FuncOp) -> list[Edit | None]:
    """Makes the core finish its work before each return."""
    return [
        insert_before(op, [_barrier(Pipe.ALL)])
        for op in exits(function.body)
        if not (isinstance(op.prev_op, PipeBarrier) and op.prev_op.drained is Pipe.ALL)
    ]


def _barrier(pipe: Pipe) -> str:
    return f"pto.barrier <PIPE_{pipe.name}>"


def _place(step: Step, is_manual: Callable[[FuncOp], bool]) -> Operation:
    """The op, or else the vector scope around it, or the call of a function that is left to ptoas."""
    op, frame = cast(Operation, step.op), step.scope.frame
    while frame.call and frame.caller and not is_manual(frame.function):
        op, frame = frame.call, frame.caller
    return enclosing(op, *VECTOR_SCOPES) or op


def _free_id(program: AnalysisManager, op: Operation, route: Route) -> int | None:
    """An id that the kernel does not use at all or, failing that, one that is down whenever the op runs."""
    cores = program.analysis(_schedules_of_ops)[op]
    # Code that is not seen may have raised any flag.
    if any(each.is_partial or each.has(Opaque) for each in cores):
        return None
    free = set(_ALL_IDS).difference(*(program.analysis(used_ids, each)[route] for each in cores))
    if not free:
        raised = (program.analysis(_raised_ids, each).get((op, route), ()) for each in cores)
        free = set(_ALL_IDS).difference(*raised)
    return min(free, default=None)


def _schedules_of_ops(program: AnalysisManager) -> dict[Operation, set[Schedule]]:
    found = defaultdict(set)
    for schedule in schedules(program):
        for step in schedule.steps:
            found[step.op].add(schedule)
    return found


def _raised_ids(program: AnalysisManager, schedule: Schedule) -> dict[tuple[Operation, Route], set[int]]:
    walk = _Raised(schedule)
    walk.run()
    return walk.ids


class _Raised(HappensBefore):
    """The flags that may be up as each op begins."""

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(schedule, lambda _: True)
        self.ids: dict[tuple[Operation, Route], set[int]] = defaultdict(set)

    def race(self, dependence: Dependence, walk: Walk[SyncState]) -> None:
        pass

    def transfer(self, state: SyncState, step: Step, walk: Walk[SyncState]) -> None:
        for route, id in state.flags:
            self.ids[step.op, route].update(possible_ids(id))
        for route in self.schedule.program.analysis(used_ids, self.schedule) if state.untracked else ():
            self.ids[step.op, route].update(id for id in _ALL_IDS if not state.tracks((route, Affine(id))))
        super().transfer(state, step, walk)
