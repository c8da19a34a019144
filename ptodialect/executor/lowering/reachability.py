"""The ops that a run may reach: all but those behind a branch or a loop bound that is constant."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation, Region

from ptodialect.executor.lowering.function import Function


def reachable(functions: Sequence[Function]) -> set[Operation]:
    """From the entries among these functions, whose lowering has folded their constants."""
    analysis = functions[0].lowering.analysis
    lowered = {function.op: function for function in functions}
    reached: set[Operation] = set()
    pending: list[tuple[Function, Operation]] = [(lowered[entry], entry) for entry in analysis.entries]
    while pending:
        function, op = pending.pop()
        if op not in reached:
            reached.add(op)
            pending += [(lowered[callee], callee) for callee in analysis.callees(op)]
            for region in _entered(function, op):
                pending += [(function, inner) for block in region.blocks for inner in block.ops]
    return reached


def _entered(function: Function, op: Operation) -> Sequence[Region]:
    def constant(index: int) -> int | None:
        value = op.operands[index]
        known = value in function and function.is_constant(function[value])
        return int(function.evaluate(function[value])) if known else None

    if op.name == "scf.if" and (condition := constant(0)) is not None:
        return [op.regions[0 if condition else 1]]
    if op.name == "scf.for":
        lower, upper = constant(0), constant(1)
        if lower is not None and upper is not None and upper <= lower:
            return []
    return op.regions
