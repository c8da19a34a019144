"""Lowering the functions that an entry can reach, all to one Python module."""

from __future__ import annotations

from itertools import count

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.diagnostics import Diagnostic, Error, error
from ptodialect.executor import declarations
from ptodialect.executor.faults import Refusal
from ptodialect.executor.lowering import calls, control, scalars, tiles, transfers
from ptodialect.executor.lowering.analysis import PreLoweringAnalysis
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.source import Source
from ptodialect.executor.machine.tiles import Chip


def is_built_in(name: str) -> bool:
    """Whether an op is lowered to Python's own constructs, not to a call."""
    return name in tiles.ALLOCATIONS or scalars.handles(name) or control.handles(name)


class Lowering:
    """Raises an `Error` that names every kind of op that cannot run."""

    def __init__(self, analysis: PreLoweringAnalysis, *, sanitize: bool) -> None:
        self.analysis = analysis
        self.sanitize = sanitize
        self.source = Source()
        self.trial_chip = Chip(analysis.capacities, analysis.sheeted, shadowed=sanitize)
        self.names = {op: self.source.names.fresh(op.sym_name.data) for op in analysis.functions}
        # Whether any op may leave something on its core or its machine.
        self.keeps_state = False
        self.storage_numbers = count(1)
        self._refused: dict[str, Diagnostic] = {}
        for op in analysis.functions:
            self._lower_function(op)
        if self._refused:
            raise Error(self._refused.values())

    def _lower_function(self, op: FuncOp) -> None:
        function = Function(self, op)
        parameters = function.declare(op.body.blocks[0].args)
        control.lower_region(function, op.body, lambda terminator: None)
        self.source.functions.append(function.lines(self.names[op], parameters))

    def lower_op(self, function: Function, op: Operation) -> None:
        try:
            if any(write(function, op) for write in (transfers.complete, transfers.defer, transfers.extract)):
                return
            if op in self.analysis.semantics:
                calls.lower(function, op, self.analysis.semantics[op])
            elif scalars.handles(op.name):
                scalars.lower(function, op)
            elif op.name in tiles.ALLOCATIONS:
                tiles.allocate(function, op)
            elif control.handles(op.name):
                control.lower(function, op)
            else:
                raise Refusal(declarations.why_not(type(op)))
        except Refusal as refusal:
            message = f"cannot run {declarations.name_of_op(op)}: {refusal}"
            self._refused.setdefault(message, error("not-runnable", op, message))
            function.declare(op.results)
