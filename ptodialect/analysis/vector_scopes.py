"""The vector scopes that ptoas puts around register ops that are written outside any."""

from __future__ import annotations

from enum import IntEnum

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.inventory import functions_with_micro_ops
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.ir.op import Expansion, Op, Purity
from ptodialect.ir.ops.pointers import VECTOR_SCOPES
from ptodialect.ir.rules.surroundings import enclosing

_STRUCTURED = ("scf.for", "scf.if", "scf.while")
_PURE = ("arith.", "math.", "scf.yield", "scf.condition")


class _Place(IntEnum):
    """Where an op stands with regard to a scope. Structured control flow takes the greatest of its ops'."""

    EITHER = 0
    INSIDE = 1
    OUTSIDE = 2


def _place(op: Operation, places: dict[Operation, _Place]) -> _Place:
    if op.name in _STRUCTURED:
        inner = (places[each] for block in _blocks(op) for each in block.ops)
        return max(inner, default=_Place.EITHER) or _Place.OUTSIDE
    if not isinstance(op, Op):
        return _Place.EITHER if op.name.startswith(_PURE) else _Place.OUTSIDE
    if op.regions:
        return _Place.OUTSIDE
    if getattr(op, "needs_vector_scope", False):
        return _Place.INSIDE
    # A query of the launch has no operands, and cannot be made inside a scope.
    return (
        _Place.EITHER
        if op.purity is Purity.PURE and (op.operands or isinstance(op, Expansion))
        else _Place.OUTSIDE
    )


def _blocks(op: Operation) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def _scopes_in(program: AnalysisManager, function: FuncOp) -> dict[Operation, Operation]:
    places: dict[Operation, _Place] = {}
    for op in reversed(program.ops(function)):
        places[op] = _place(op, places)
    scopes, blocks = {}, _blocks(function)
    for block in blocks:
        first = None
        for op in block.ops:
            if places[op] is _Place.OUTSIDE:
                first = None
                blocks += [] if op.name in VECTOR_SCOPES else _blocks(op)
            elif places[op] is _Place.INSIDE:
                first = first or op
                scopes[first] = op
    return scopes


def inferred_scopes(program: AnalysisManager) -> dict[Operation, Operation]:
    """The first and last register op of each. A scope takes a whole run of register ops and pure ones."""
    if not (functions := functions_with_micro_ops(program)):
        return {}
    graph = program.analysis(CallGraph)
    in_scopes = (callee for call, callee in graph.callee.items() if enclosing(call, *VECTOR_SCOPES))
    called = set(graph.reached_from(in_scopes))
    return dict(scope for f in functions if f not in called for scope in _scopes_in(program, f).items())
