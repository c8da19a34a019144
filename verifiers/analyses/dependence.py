"""Which values may differ from core to core of a launch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import Flag, auto

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from ptodialect.ir.ops.launch import ParallelFor
from ptodialect.ir.ops.structure import BlockQuery, GetBlockIdx, GetSubBlockIdx
from ptodialect.verifiers.analyses.calls import Calls, ops_of
from ptodialect.verifiers.analyses.kernels import block_parameters
from ptodialect.verifiers.analyses.origins import exits, incoming
from ptodialect.verifiers.program import Program


class Varies(Flag):
    NEVER = 0
    BY_BLOCK = auto()
    BY_SUB_BLOCK = auto()


_VARIES = {GetBlockIdx: Varies.BY_BLOCK, GetSubBlockIdx: Varies.BY_SUB_BLOCK}


def controls(op: Operation) -> list[SSAValue]:
    """The values that decide whether, or how often, an op's regions run."""
    if op.name == "scf.for":
        return list(op.operands[:3])
    if op.name == "scf.while":
        return [last.operands[0] for last in exits(op.regions[0])]
    return list(op.operands)


def _inputs(calls: Calls, value: SSAValue) -> Iterator[SSAValue]:
    """What a value is computed from, or chosen by."""
    edges = incoming(value)
    yield from (edge.value for edge in edges)
    owner = value.op if isinstance(value, OpResult) else value.owner.parent_op()
    if isinstance(owner, FuncOp):
        if not edges and value in owner.args:
            yield from (call.operands[owner.args.index(value)] for call in calls.calls_of[owner])
    elif isinstance(value, OpResult):
        yield from controls(value.op)
        if callee := calls.callee.get(value.op):
            yield from (returned for last in exits(callee.body) for returned in last.operands)
    elif owner is not None and not edges:
        yield from owner.operands[0:3:2] if owner.name == "scf.for" else owner.operands


def _values(program: Program, function: FuncOp) -> Iterator[SSAValue]:
    for op in (function, *program.ops(function)):
        yield from op.results
        for region in op.regions:
            for block in region.blocks:
                yield from block.args


def _seeds(program: Program, function: FuncOp) -> Iterator[tuple[SSAValue, Varies]]:
    queries: list[tuple[SSAValue, type[BlockQuery]]] = [*block_parameters(function).items()]
    queries += ((op.result, type(op)) for op in ops_of(program, function, BlockQuery))
    yield from ((value, _VARIES[query]) for value, query in queries if query in _VARIES)
    yield from ((op.induction_variable, Varies.BY_BLOCK) for op in ops_of(program, function, ParallelFor))


def _varying(program: Program) -> dict[SSAValue, Varies]:
    pending = [seed for function in program.functions for seed in _seeds(program, function)]
    calls, users = program.analysis(Calls), defaultdict(list)
    for function in program.functions if pending else ():
        for value in _values(program, function):
            for source in _inputs(calls, value):
                users[source].append(value)
    found: dict[SSAValue, Varies] = {}
    while pending:
        value, way = pending.pop()
        if way not in (before := found.get(value, Varies.NEVER)):
            found[value] = before | way
            pending += ((user, way) for user in users.get(value, ()))
    return found


def varies(program: Program, value: SSAValue) -> Varies:
    """What a value may depend on, through arithmetic, addresses, control flow and any call of its function.

    It does not follow what is stored in memory. The first question costs a pass over the whole module.
    """
    return program.analysis(_varying).get(value, Varies.NEVER)
