"""Uniformity: which values may differ from core to core of a launch.

A sparse forward analysis that finds what may hold. Its state is what each value varies by, and those unite.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import Flag, auto

from xdsl.dialects.func import FuncOp
from xdsl.ir import OpResult, SSAValue

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import block_parameters
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.ir.control_flow import For, call_of, controls, exits, flow_of, incoming
from ptodialect.ir.ops.launch import ParallelForOp
from ptodialect.ir.ops.structure import BlockQuery, GetBlockIdxOp, GetSubBlockIdxOp


class Varies(Flag):
    NEVER = 0
    BY_BLOCK = auto()
    BY_SUB_BLOCK = auto()


_Users = dict[SSAValue, list[SSAValue]]
_VARIES = {GetBlockIdxOp: Varies.BY_BLOCK, GetSubBlockIdxOp: Varies.BY_SUB_BLOCK}


def _inputs(value: SSAValue) -> Iterator[SSAValue]:
    """What a value is computed from, or chosen by, within its function."""
    edges = incoming(value)
    yield from edges
    if isinstance(value, OpResult):
        yield from controls(value.op)
    elif not edges and (owner := value.owner.parent_op()) is not None:
        yield from controls(owner)[::2] if isinstance(flow_of(owner), For) else owner.operands


def _values(program: AnalysisManager, function: FuncOp) -> Iterator[SSAValue]:
    for op in (function, *program.ops(function)):
        yield from op.results
        for region in op.regions:
            for block in region.blocks:
                yield from block.args


def _seeds(program: AnalysisManager, function: FuncOp) -> Iterator[tuple[SSAValue, Varies]]:
    queries: list[tuple[SSAValue, type[BlockQuery]]] = [*block_parameters(function).items()]
    queries += ((op.result, type(op)) for op in ops_of(program, function, BlockQuery))
    yield from ((value, _VARIES[query]) for value, query in queries if query in _VARIES)
    yield from ((op.induction_variable, Varies.BY_BLOCK) for op in ops_of(program, function, ParallelForOp))


def _spread(found: dict[SSAValue, Varies], *graphs: _Users) -> None:
    pending = list(found)
    while pending:
        ways = found[value := pending.pop()]
        for user in (user for graph in graphs for user in graph.get(value, ())):
            if ways not in (before := found.get(user, Varies.NEVER)):
                found[user] = before | ways
                pending.append(user)


def _varying(program: AnalysisManager) -> dict[SSAValue, Varies]:
    found = dict(seed for function in program.functions for seed in _seeds(program, function))
    local: _Users = defaultdict(list)
    returned: _Users = defaultdict(list)
    passed: _Users = defaultdict(list)
    for function in program.functions if found else ():
        for value in _values(program, function):
            for source in _inputs(value):
                local[source].append(value)
    for call, callee in program.analysis(CallGraph).callee.items():
        for operand, parameter in zip(call_of(call).arguments, callee.args, strict=True):
            passed[operand].append(parameter)
        for last in exits(callee.body):
            for value, result in zip(last.operands, call.results, strict=False):
                returned[value].append(result)
    # Out of callees first and into them after, so that one caller's argument never reaches another's result.
    _spread(found, local, returned)
    _spread(found, local, passed)
    return found


def varies(program: AnalysisManager, value: SSAValue) -> Varies:
    """What a value may depend on, through arithmetic, addresses, control flow and any call of its function.

    It does not follow what is stored in memory. The first question costs a pass over the whole module.
    """
    return program.analysis(_varying).get(value, Varies.NEVER)
