"""Builds each core's schedule, by evaluating its ops once on symbolic values."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import nullcontext
from functools import cache

from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ptodialect.analysis.callgraph import CallGraph, holders, is_private
from ptodialect.analysis.kernels import Kernel, block_parameters, declared_lane, kernels, lanes
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.schedule import Schedule
from ptodialect.analysis.scheduling.control import Progress, Scheduler
from ptodialect.analysis.scheduling.values import QUERY_ROLES, Symbols, Value
from ptodialect.ir.effects import Access
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.pipe_base import PipeInitializer
from ptodialect.ir.ops.structure import Section
from ptodialect.ir.rules.query_cache import is_unchanging, unchanging
from ptodialect.ir.target import Arch


def divided(program: AnalysisManager) -> set[FuncOp]:
    """The functions that have sections or a kind of core, themselves or in a callee."""
    return holders(program, Section) | program.analysis(CallGraph).reaching(
        filter(declared_lane, program.functions)
    )


def _arguments(function: FuncOp, symbols: Symbols, shared: list[tuple[object, Value]]) -> list[Value]:
    """The functions of a pair are launched with the same arguments, as far as their parameters agree."""
    queries, values = block_parameters(function), []
    for index, parameter in enumerate(function.args):
        if parameter in queries:
            values.append(symbols.query(QUERY_ROLES[queries[parameter]], parameter))
            continue
        if index >= len(shared) or shared[index][0] != parameter.type:
            shared[index:] = [(parameter.type, symbols.argument(parameter))]
        values.append(shared[index][1])  # type: ignore[arg-type]
    return values  # type: ignore[return-value]


def _is_only_read(buffer: SSAValue, arch: Arch) -> bool:
    """Whether a buffer and its views are only read, and passed to nothing that is not a PTO op."""
    pending = [buffer]
    for value in pending:
        for user in (use.operation for use in value.uses):
            if not isinstance(user, Op) or isinstance(user, PipeInitializer):
                return False
            for effect in user.effects(arch):
                if not isinstance(effect, Access) or (effect.writes and effect.value is value):
                    return False
            if not user.accesses(arch):
                pending += user.results
    return True


def _build(
    program: AnalysisManager, kernel: Kernel | None, entries: dict[Core | None, FuncOp]
) -> list[Schedule]:
    symbols, built = Symbols(), []
    shared: list[tuple[object, Value]] = []

    @cache
    def is_constant(buffer: SSAValue) -> bool:
        functions = entries.values()
        if not (isinstance(buffer, BlockArgument) and any(buffer in each.args for each in functions)):
            return False
        alike = ((each, each.args[buffer.index]) for each in functions if buffer.index < len(each.args))
        return all(_is_only_read(parameter, program.arch(each)) for each, parameter in alike)

    symbols.is_constant = is_constant
    for lane, function in entries.items():
        built.append(schedule := Schedule(program, function, kernel, lane, symbols.arithmetic))
        schedule.arguments = _arguments(function, symbols, shared)
        with nullcontext() if is_unchanging() else unchanging():
            Scheduler(schedule, symbols, program.analysis(Progress)).run(schedule.arguments)
    return built


def _of_kernel(program: AnalysisManager, kernel: Kernel) -> dict[Core, Schedule]:
    entries = lanes(program, kernel)
    if len(kernel.functions) == 1 and kernel.functions[0] not in program.analysis(divided):
        return dict.fromkeys(entries, *_build(program, kernel, {None: kernel.functions[0]}))
    return dict(zip(entries, _build(program, kernel, {**entries}), strict=True))  # type: ignore[dict-item]


def schedules_of(program: AnalysisManager, kernel: Kernel) -> dict[Core, Schedule]:
    """What each kind of core runs. A mixed kernel that has no sections yet gives both the same schedule."""
    return program.analysis(_of_kernel, kernel)


def _alone(program: AnalysisManager, function: FuncOp) -> Schedule:
    return _build(program, None, {declared_lane(function): function})[0]


def schedule_of(program: AnalysisManager, function: FuncOp) -> Schedule:
    """A function by itself, on unknown arguments, with all its sections."""
    return program.analysis(_alone, function)


def _schedules(program: AnalysisManager) -> list[Schedule]:
    found = {each: None for kernel in kernels(program) for each in schedules_of(program, kernel).values()}
    progress, graph = program.analysis(Progress), program.analysis(CallGraph)

    def add(functions: Iterable[FuncOp]) -> None:
        for function in functions:
            if progress.is_unvisited(function) and function in holders(program, Op):
                found[schedule_of(program, function)] = None

    add(function for function in program.functions if not graph.calls_of[function])
    _rule_out_callees(progress, graph)
    add(program.functions)
    return list(found)


def _rule_out_callees(progress: Progress, graph: CallGraph) -> None:
    """A private function whose calls never run has no arguments to be judged by."""
    pending = [function for function, calls in graph.calls_of.items() if calls]
    while pending:
        function = pending.pop()
        if (
            is_private(function)
            and progress.is_unvisited(function)
            and all(map(progress.rules_out, graph.calls_of[function]))
        ):
            progress.ruled_out.update(function.body.blocks)
            pending += (graph.callee[call] for call in graph.calls_in[function])


def schedules(program: AnalysisManager) -> list[Schedule]:
    """Of every core of every kernel, and then of each function with PTO ops that none of those reaches."""
    return program.analysis(_schedules)


def can_run(program: AnalysisManager, op: Operation) -> bool:
    """False in an arm that is never taken, a loop that never runs, and what only those call."""
    schedules(program)
    return not program.analysis(Progress).rules_out(op)
