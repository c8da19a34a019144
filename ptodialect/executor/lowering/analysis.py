"""What lowering must know beforehand about the functions that an entry reaches."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from inspect import isgeneratorfunction
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.analysis import kernels as launches
from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.configuration import effects_of
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.vector_scopes import inferred_scopes
from ptodialect.diagnostics import Error, error, hint
from ptodialect.executor import declarations
from ptodialect.executor.faults import Refusal
from ptodialect.executor.machine.cores import CoreRole
from ptodialect.executor.registry import Semantics, Table, meanings
from ptodialect.ir import effects as fx
from ptodialect.ir.control_flow import Call, flow_of, may_branch
from ptodialect.ir.enums import SLayout
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.launch import SpmdLaunchOp
from ptodialect.ir.ops.structure import Section
from ptodialect.ir.target import arch_of
from ptodialect.ir.tiles import MultiTileBufType, TileBufType
from ptodialect.standard.declaration import accesses_of


def block_parameters(function: FuncOp) -> list[str]:
    """For each of pypto's trailing parameters, the attribute of a core that it stands for."""
    found = launches.block_parameters(function)
    return [found[argument].name.removeprefix("pto.get_") for argument in reversed(found)]


def _applies(found: Semantics, op: Operation) -> bool:
    try:
        return found.when is None or bool(found.when(op))
    except Refusal:
        return False


def _changes_nothing(effect: fx.Effect) -> bool:
    """Whether a loop that polls could not tell that it has happened."""
    if isinstance(effect, fx.Access):
        return not effect.writes
    return isinstance(effect, fx.Order | fx.Fence | fx.FlushCache | fx.Acquire | fx.Release | fx.AwaitSignal)


class PreLoweringAnalysis:
    """`table` has a host's own functions, which are tried before the executor's."""

    def __init__(self, program: AnalysisManager, entries: Sequence[FuncOp], table: Table) -> None:
        self._program = program
        self.entries = entries
        self.arch = arch_of(entries[0])
        self.capacities = declarations.capacities(self.arch)
        self.functions: dict[FuncOp, list[Operation]] = {}
        self.semantics: dict[Operation, Semantics] = {}
        self._effects: dict[Operation, tuple[fx.Effect, ...]] = {}
        # The memories that hold boxed tiles.
        self.sheeted: set[str] = set()
        self.blocking: set[FuncOp] = set()
        self._callers: dict[FuncOp, list[FuncOp]] = {}
        pending = list(reversed(entries))
        while pending:
            if (function := pending.pop()) not in self.functions:
                pending += self._visit(function, table)
        pending = [f for f, ops in self.functions.items() if any(map(self._blocks, (f, *ops)))]
        while pending:
            if (function := pending.pop()) not in self.blocking:
                self.blocking.add(function)
                pending += self._callers.get(function, [])

    def callees(self, op: Operation) -> list[FuncOp]:
        """The function that an op calls, or the one or two that it launches; none if one has no body."""
        if isinstance(op, SpmdLaunchOp):
            names = op.kernels
        elif may_branch(type(op)) and isinstance(call := flow_of(op), Call):
            names = (call.callee,)
        else:
            return []
        found = [callee for name in names if (callee := self._program.analysis(CallGraph).find(name, op))]
        return found if len(found) == len(names) else []

    def effects(self, op: Operation) -> tuple[fx.Effect, ...]:
        if (effects := self._effects.get(op)) is None:
            declared = effects_of(self._program, op, self.arch) if isinstance(op, Op) else accesses_of(op)
            effects = self._effects[op] = tuple(declared)
        return effects

    def accesses(self, op: Operation) -> list[fx.Access]:
        return [effect for effect in self.effects(op) if isinstance(effect, fx.Access)]

    def has_effect(self, op: Operation, *kinds: type) -> bool:
        return any(isinstance(effect, kinds) for effect in self.effects(op))

    def polls(self, op: Operation) -> bool:
        """Whether an op tells what another core has done, and so must let the others run."""
        return bool(op.results) and self.has_effect(op, fx.AwaitSignal)

    @cached_property
    def manual(self) -> set[FuncOp]:
        """The functions that order their own pipes, by flags or by locks."""
        kinds = fx.SetFlag, fx.WaitFlag, fx.Acquire, fx.Release
        return {f for f, ops in self.functions.items() if any(self.has_effect(op, *kinds) for op in ops)}

    @cached_property
    def on_pipes(self) -> set[FuncOp]:
        """Those, and all that they call. Any other function runs in program order."""
        pending = list(found := set(self.manual))
        while pending:
            called = {callee for op in self.functions[pending.pop()] for callee in self.callees(op)} - found
            found |= called
            pending += called
        return found

    @cached_property
    def inferred_scopes(self) -> dict[Operation, Operation]:
        return self._program.analysis(inferred_scopes)

    @cached_property
    def shares_memories(self) -> bool:
        """Whether a core writes into the on-chip memory of another."""
        micro: list[Any] = [op for op in self.semantics if isinstance(op, Op) and op.micro]
        return any(op.reaches_neighbour(access) for op in micro for access in self.accesses(op))

    def is_concurrent(self) -> bool:
        """Whether the work of even one core can race."""
        return bool(self.manual) or any(self.has_effect(op, fx.StartTransfer) for op in self.semantics)

    def is_host(self, function: FuncOp) -> bool:
        return launches.is_host(self._program, function)

    def _visit(self, function: FuncOp, table: Table) -> list[FuncOp]:
        ops = self.functions[function] = self._program.ops(function)
        reached = []
        for op in ops:
            for found in (*table.get(op.name, ()), *meanings(op.name)):
                if _applies(found, op):
                    self.semantics[op] = found
                    break
            for result in op.results:
                if isinstance(result.type, TileBufType | MultiTileBufType):
                    tile = declarations.tile_type(result.type)
                    if tile.slayout is not SLayout.NONE_BOX:
                        self.sheeted.add(declarations.space_of(tile))
            for callee in self.callees(op):
                reached.append(callee)
                self._callers.setdefault(callee, []).append(function)
        return reached

    def _blocks(self, op: Operation) -> bool:
        if found := self.semantics.get(op):
            return self.polls(op) or isgeneratorfunction(found.function)
        if op.name in ("func.call", "pto.simt_launch"):
            return not self.blocking.isdisjoint(self.callees(op))
        return op.name in ("scf.while", "pto.spmd_launch") or any(len(r.blocks) > 1 for r in op.regions)

    def blocks(self, op: Operation) -> bool:
        """Whether the op, or one within it, may let other cores run."""
        return any(map(self._blocks, op.walk()))

    def only_reads(self, loop: Operation) -> bool:
        """Whether a turn of a loop changes nothing but the values that it carries."""
        for op in list(loop.walk())[1:]:
            if found := self.semantics.get(op):
                effects = self.effects(op)
                if isgeneratorfunction(found.function) or not all(map(_changes_nothing, effects)):
                    return False
                if not (op.results and found.role in ("compute", "view")) and not (
                    effects and not self.accesses(op)
                ):
                    return False
            elif op.name in ("func.call", "pto.simt_launch", "pto.spmd_launch", "scf.while") or self._blocks(
                op
            ):
                return False
        return True

    def casting(
        self, kernels: Sequence[FuncOp], count: int
    ) -> list[tuple[CoreRole, int, FuncOp, tuple[int | str, ...] | None]]:
        """The cores of one block, given `count` arguments: kind, lane, function and arguments."""
        longest = max(kernels, key=lambda kernel: len(kernel.function_type.inputs))
        names = block_parameters(longest)
        first = len(longest.function_type.inputs) - len(names)
        given = {name: first + n for n, name in enumerate(names) if first + n < count}
        cast = []
        for kind, lane, kernel in self._cores(kernels):
            own = block_parameters(kernel)
            sources = (*range(len(kernel.function_type.inputs) - len(own)), *(given.get(n, n) for n in own))
            cast.append((kind, lane, kernel, None if sources == tuple(range(count)) else sources))
        return cast

    def _cores(self, functions: Sequence[FuncOp]) -> list[tuple[CoreRole, int, FuncOp]]:
        program, first = self._program, functions[0]
        pair = launches.as_pair(program, *functions) if len(functions) == 2 else (first,)
        if pair is None:
            raise Error([error("not-runnable", first, "a pair is one cube function and one vector function")])
        if self.is_host(first):
            return [("host", 0, first)]
        kernel = launches.Kernel(pair, ())
        lanes = launches.lanes(program, kernel)
        reached = program.analysis(CallGraph).reached_from(pair)
        if len(lanes) == 2 and not any(
            launches.declared_lane(f) or ops_of(program, f, Section) for f in reached
        ):
            if len(pair) == 1 and not launches.asks_sub_block(program, first):
                return [("whole", 0, first)]
            if len(pair) == 1 and launches.is_unsplit(program, first):
                message = "this kernel has cube and vector ops but no sections, and so no sub-blocks"
                raise Error([error("not-runnable", first, message, hint("run pto-split-mixed-kernel first"))])
        return [
            ("cube" if core is Core.CUBE else "vector", lane, lanes[core])
            for core, count in launches.cores_per_block(program, kernel).items()
            for lane in range(count)
        ]
