"""Lowering the functions that an entry can reach, all to one Python module."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ptodialect.diagnostics import Diagnostic, Error, error
from ptodialect.executor import declarations
from ptodialect.executor.faults import Refusal
from ptodialect.executor.lowering import calls, control, scalars, tiles, transfers
from ptodialect.executor.lowering.analysis import PreLoweringAnalysis
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.reachability import reachable
from ptodialect.executor.lowering.source import PythonSource
from ptodialect.executor.machine.tiles import Chip
from ptodialect.ir.rules.surroundings import SIMT_ENTRY


def is_built_in(name: str) -> bool:
    """Whether an op is lowered to Python's own constructs, not to a call."""
    return name in tiles.ALLOCATIONS or scalars.handles(name) or control.handles(name)


class Lowering:
    """Raises an `Error` that names every kind of op that can be reached and cannot run."""

    def __init__(self, analysis: PreLoweringAnalysis, *, sanitize: bool, traced: bool = False) -> None:
        self.analysis = analysis
        self.sanitize = sanitize
        self.traced = traced
        """Then every op runs by itself, between two calls of the tracer: none is batched or fused."""
        self.texts: dict[str, Mapping[SSAValue, str]] = {}
        """By the name of each lowered function, the name or literal of each of its values."""
        self.source = PythonSource()
        self.trial_chip = Chip(analysis.capacities, analysis.sheeted, shadowed=sanitize)
        self.names = {op: self.source.names.fresh(op.sym_name.data) for op in analysis.functions}
        # Whether any op may leave something on its core or its machine.
        self.keeps_state = False
        # What the rules say of real valid shapes, for each signature of an op.
        self.verdicts: defaultdict[object, dict[object, Any]] = defaultdict(dict)
        self.storage_numbers = count(1)
        self._refused: dict[Operation, str] = {}
        self._for_threads: dict[FuncOp, str] = {}
        self._pending: list[FuncOp] = []
        functions = [self._lower_function(op, self.names[op]) for op in analysis.functions]
        for op in self._pending:
            self._lower_function(op, self._for_threads[op])
        if self._refused:
            _refuse(self._refused, reachable(functions))

    def for_threads(self, op: FuncOp) -> str:
        """The name of a function's version that SIMT code calls."""
        if op not in self._for_threads:
            self._for_threads[op] = self.source.names.fresh(f"{op.sym_name.data}_threads")
            self._pending.append(op)
        return self._for_threads[op]

    def _lower_function(self, op: FuncOp, name: str) -> Function:
        function = Function(self, op)
        if (is_called := name != self.names[op]) or SIMT_ENTRY in op.attributes:
            from ptodialect.executor.lowering.simt import SimtCode

            function.simt = SimtCode(function, op.args if is_called else ())
        meanings = filter(None, map(self.analysis.semantics.get, self.analysis.functions[op]))
        if not (self.sanitize or self.traced) and any(
            found.batches and found.role != "view" for found in meanings
        ):
            from ptodialect.executor.lowering import batching

            function.batched.update(batching.plan(function))
        parameters = ["threads"] * bool(function.simt) + function.declare(op.body.blocks[0].args)
        if self.sanitize and op in self.analysis.manual and not function.simt:
            function.code.add("core.monitor.inserted_since = None")
        control.lower_region(function, op.body, lambda terminator: None)
        self.source.functions.append(function.lines(name, parameters))
        self.texts[name] = function.texts
        return function

    def refuse(self, op: Operation, refusal: Refusal) -> None:
        self._refused[op] = f"cannot run {declarations.name_of_op(op)}: {refusal}"

    def lower_op(self, function: Function, op: Operation) -> None:
        try:
            if self.traced and not control.handles(op.name):
                from ptodialect.executor.lowering.tracing import lower_traced

                lower_traced(function, op, lambda: self._lower_op(function, op))
            else:
                self._lower_op(function, op)
        except Refusal as refusal:
            self.refuse(op, refusal)
            function.declare(op.results)
            if self.analysis.blocks(op):
                function.code.add("yield None")  # Its callers take the function for a generator.

    def _lower_op(self, function: Function, op: Operation) -> None:
        if function.simt and function.simt.lower(op):
            return
        fusions = () if self.traced else (transfers.complete, transfers.defer, transfers.extract)
        if any(write(function, op) for write in fusions):
            return
        if op in function.batched:
            function.batched[op](function, op)
        elif op in self.analysis.semantics:
            calls.lower(function, op, self.analysis.semantics[op])
        elif scalars.handles(op.name):
            scalars.lower(function, op)
        elif op.name in tiles.ALLOCATIONS:
            tiles.allocate(function, op)
        elif control.handles(op.name):
            control.lower(function, op)
        else:
            raise Refusal(declarations.why_not(type(op)))


def _refuse(messages: dict[Operation, str], reached: set[Operation]) -> None:
    first: dict[str, Diagnostic] = {}
    for op, message in messages.items():
        if op in reached:
            first.setdefault(message, error("not-runnable", op, message))
    if first:
        raise Error(first.values())
