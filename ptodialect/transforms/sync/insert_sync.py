"""`pto-insert-sync`: gives each function the flags and barriers that its dependences need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block
from xdsl.passes import ModulePass

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.manager import ops_within
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.sync.dependences import Dependences
from ptodialect.analysis.sync.flag_ids import written_ids
from ptodialect.analysis.sync.unordered import drop_ordered
from ptodialect.ir.effects import UseFlag
from ptodialect.ir.op import Core
from ptodialect.ir.ops.flags import FlagOp, PipeBarrier
from ptodialect.transforms.editing import refuse_if_any
from ptodialect.transforms.sync.emission import Emitter, Journal, drain
from ptodialect.transforms.sync.event_ids import EventIds, Id
from ptodialect.transforms.sync.outline import Outline
from ptodialect.transforms.sync.placement import Placement
from ptodialect.transforms.sync.refusals import faults_left, obstacles
from ptodialect.transforms.sync.runs import Run, runs_by_function
from ptodialect.verifiers.checks.sync.in_core import SYNCHRONISING
from ptodialect.verifiers.program import Program


@dataclass(frozen=True)
class InsertSyncPass(ModulePass):
    """Orders the pipes of every core. It keeps the flags and barriers that are there, unless `replace`."""

    name = "pto-insert-sync"

    replace: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        journal = Journal()
        try:
            if self.replace:
                for old in [each for each in ops_within(op) if isinstance(each, FlagOp | PipeBarrier)]:
                    journal.remove(old)
            program = Program(op)
            refuse_if_any(obstacles(program))
            _Inserter(program, journal).run()
            refuse_if_any(faults_left(op))
        except BaseException:
            journal.roll_back()
            raise


class _Inserter:
    def __init__(self, program: Program, journal: Journal) -> None:
        self._program, self._journal = program, journal
        self._given: dict[FuncOp, set[Id]] = defaultdict(set)
        """The ids of each function's new flags, which are all down again when it returns."""

    def run(self) -> None:
        undrained: dict[Block, None] = {}
        for (function, lane), runs in runs_by_function(self._program).items():
            blocks = self._synchronise(function, lane, runs)
            if any(run.frame.caller is None for run in runs):
                undrained |= dict.fromkeys(blocks)
        for block in undrained:
            drain(block, self._journal)

    def _synchronise(self, function: FuncOp, lane: Core | None, runs: list[Run]) -> list[Block]:
        """Gives the function's blocks that may end with work going on."""
        outline, around = Outline(function, runs), list(dict.fromkeys(run.schedule for run in runs))
        has_flags = any(step.does(*SYNCHRONISING) for step in outline.steps)
        dependences = Dependences(outline.steps, cross_core_flags=not has_flags)
        if has_flags:
            drop_ordered(dependences, around)
        placement = Placement(outline, dependences)
        written = (self._program.analysis(written_ids, schedule) for schedule in around)
        taken = {(route, id) for routes in written for route, ids in routes.items() for id in ids}
        is_called = bool(self._program.analysis(CallGraph).calls_of[function])
        flags = EventIds(taken, self._borrowed(outline), spread=not is_called).assign(placement.syncs)
        Emitter(self._journal, lane).write(flags)
        self._given[function] |= {((each.sync.src, each.sync.dst), id) for each in flags for id in each.ids}
        return placement.undrained

    def _borrowed(self, outline: Outline) -> dict[Id, list[int]]:
        """The places at which an op's library code, or a callee, uses each id."""
        places: dict[Id, list[int]] = defaultdict(list)
        steps = list(outline.steps)
        for leaf in outline.leaves:
            for id in {id for step in steps[leaf.steps] for id in self._used_by(step, outline)}:
                places[id].append(leaf.start)
        return places

    def _used_by(self, step: Step, outline: Outline) -> Iterator[Id]:
        yield from (((each.src, each.dst), each.id) for each in step.effects if isinstance(each, UseFlag))
        if step.scope.frame is not outline.steps[step]:
            yield from self._given[step.scope.frame.function]
