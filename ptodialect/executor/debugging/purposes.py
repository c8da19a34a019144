"""What a kernel uses a scalar parameter for, to tell someone who must choose its value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.ir import SSAValue

from ptodialect.diagnostics import position_of
from ptodialect.executor.debugging.variables import fields_of
from ptodialect.executor.declarations import name_of_op
from ptodialect.executor.lowering import scalars
from ptodialect.executor.lowering.analysis import PreLoweringAnalysis
from ptodialect.executor.lowering.usage import argument_index


def purposes(analysis: PreLoweringAnalysis, roots: Sequence[SSAValue]) -> Iterator[str]:
    """The fields of the ops that take it, or a value computed from it. The most direct come first."""
    pending, seen = list(roots), set(roots)
    for value in pending:
        for use in sorted(value.uses, key=lambda use: position_of(use.operation).line):
            op = use.operation
            reached: list[SSAValue] = []
            if (callees := analysis.callees(op)) and (index := argument_index(use)) >= 0:
                reached = [callee.args[index] for callee in callees if index < len(callee.args)]
            elif scalars.handles(op.name):
                reached = [*op.results]
            else:
                field = fields_of(op).get(value, "operand")
                yield f"`{field}` of {name_of_op(op)} at line {position_of(op).line}"
            pending += [each for each in reached if each not in seen]
            seen.update(reached)
