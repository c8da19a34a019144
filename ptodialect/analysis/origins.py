"""Where a value comes from, through branches, loops and calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.ops.structure import FusionRegionOp

_YIELDING = ("scf.if", "scf.index_switch", "scf.execute_region", FusionRegionOp.name)


class Edge(NamedTuple):
    """One way in which a value is handed on unchanged."""

    value: SSAValue
    guard: tuple[SSAValue, bool] | None = None
    """The condition that picks this edge, and the truth it must have."""


def exits(region: Region) -> list[Operation]:
    """The terminators that leave a region."""
    return [last for block in region.blocks if (last := block.last_op) and not last.successors]


def _left(region: Region, index: int, guard: tuple[SSAValue, bool] | None = None) -> list[Edge]:
    return [Edge(last.operands[index], guard) for last in exits(region) if index < len(last.operands)]


def _runs(loop: Operation) -> bool | None:
    lower, upper = map(literal_integer, loop.operands[:2])
    return None if lower is None or upper is None else lower < upper


def _into_result(op: Operation, index: int) -> list[Edge]:
    if op.name == "scf.if":
        then, otherwise = op.regions
        return _left(then, index, (op.operands[0], True)) + _left(otherwise, index, (op.operands[0], False))
    if op.name in _YIELDING:
        return [edge for region in op.regions for edge in _left(region, index)]
    if op.name == "scf.for":
        runs = _runs(op)
        skipped = [] if runs else [Edge(op.operands[3 + index])]
        return skipped + ([] if runs is False else _left(op.regions[0], index))
    if op.name == "scf.while":
        return _left(op.regions[0], index + 1)
    if op.name == "arith.select":
        condition, chosen, otherwise_chosen = op.operands
        return [Edge(chosen, (condition, True)), Edge(otherwise_chosen, (condition, False))]
    return []


def passed_to(branch: Operation, successor: int) -> Sequence[SSAValue] | None:
    """The operands that a `cf` branch gives one of its successors."""
    if branch.name == "cf.br":
        return branch.operands
    if branch.name == "cf.cond_br":
        split = 1 + len(branch.successors[0].args)
        return branch.operands[split:] if successor else branch.operands[1:split]
    return None


def _into_argument(block: Block, index: int) -> list[Edge]:
    owner = block.parent_op()
    if owner is None:
        return []
    if block.prev_block is not None:
        jumps = [(use.operation, passed_to(use.operation, use.index)) for use in block.uses]
        edges = [Edge(values[index]) for _, values in jumps if values is not None]
        return edges if len(edges) == len(jumps) else []
    if owner.name == "scf.for" and index:
        return [Edge(owner.operands[2 + index]), *_left(owner.regions[0], index - 1)]
    if owner.name == "scf.while":
        before, after = owner.regions
        if block.parent is after:
            return _left(before, index + 1)
        return [Edge(owner.operands[index]), *_left(after, index)]
    return []


def incoming(value: SSAValue) -> list[Edge]:
    """What control flow within its function hands to a value; nothing, for one that is made where it stands.

    Edges that constant conditions and bounds rule out are left out.
    """
    if isinstance(value, OpResult):
        edges = _into_result(value.op, value.index)
    else:
        edges = _into_argument(value.block, value.index) if isinstance(value, BlockArgument) else []
    return [edge for edge in edges if edge.guard is None or _may_hold(*edge.guard)]


def _may_hold(condition: SSAValue, truth: bool) -> bool:
    constant = literal_integer(condition)
    return constant is None or bool(constant) == truth


def parameter_of(value: SSAValue) -> FuncOp | None:
    """The function whose parameter a value is."""
    if isinstance(value, BlockArgument) and value.block.prev_block is None:
        function = value.block.parent_op()
        return function if isinstance(function, FuncOp) else None
    return None


class _Origins:
    def __init__(self, program: AnalysisManager) -> None:
        self._calls = calls = program.analysis(CallGraph)
        self._local: dict[SSAValue, tuple[SSAValue, ...]] = {}
        self._global: dict[SSAValue, tuple[SSAValue, ...]] = {}
        self._returned: dict[tuple[FuncOp, int], tuple[SSAValue, ...]] = {}
        # Callees first, so that a call's result is known without recursion. A recursive call is an origin.
        for function in _callees_first(program, calls):
            returns = exits(function.body)
            for index in range(len(function.function_type.outputs)):
                values = [last.operands[index] for last in returns if index < len(last.operands)]
                found = (origin for value in values for origin in self.of(value, callers=False))
                self._returned[function, index] = tuple(dict.fromkeys(found))

    def _step(self, value: SSAValue, callers: bool) -> tuple[list[SSAValue], list[SSAValue]]:
        """The values to follow, and the origins that are met."""
        if edges := incoming(value):
            return [edge.value for edge in edges], []
        if isinstance(value, OpResult) and (callee := self._calls.callee.get(value.op)):
            follow, met = [], []
            for origin in self._returned.get((callee, value.index), (value,)):
                if isinstance(origin, BlockArgument) and parameter_of(origin) is callee:
                    follow.append(value.op.operands[origin.index])
                else:
                    met.append(origin)
            return follow, met
        function = parameter_of(value) if callers else None
        if function and isinstance(value, BlockArgument) and (calls := self._calls.calls_of.get(function)):
            return [call.operands[value.index] for call in calls], []
        return [], [value]

    def of(self, value: SSAValue, *, callers: bool) -> tuple[SSAValue, ...]:
        known = self._global if callers else self._local
        if value not in known:
            found: list[SSAValue] = []
            pending, seen = [value], {value}
            for current in pending:
                follow, met = ([], known[current]) if current in known else self._step(current, callers)
                found += met
                pending += (new for new in dict.fromkeys(follow) if new not in seen)
                seen.update(follow)
            known[value] = tuple(dict.fromkeys(found))
        return known[value]


def _callees_first(program: AnalysisManager, calls: CallGraph) -> list[FuncOp]:
    """The called functions that return something."""
    order, seen = [], set()
    pending = [(f, False) for f in program.functions if calls.calls_of[f] and f.function_type.outputs]
    while pending:
        function, finished = pending.pop()
        if finished:
            order.append(function)
        elif function not in seen:
            seen.add(function)
            pending.append((function, True))
            pending += ((calls.callee[call], False) for call in calls.calls_in[function] if call.results)
    return order


def origins(program: AnalysisManager, value: SSAValue, *, callers: bool = True) -> tuple[SSAValue, ...]:
    """The values that `value` may be, each an op's own result or an argument that nothing more is known of.

    A call's result is followed into its callee, and back out through that call's own operands. With
    `callers`, a parameter is followed to every call of its function.
    """
    return program.analysis(_Origins).of(value, callers=callers)
