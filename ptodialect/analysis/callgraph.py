"""Who calls and launches whom."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation

from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.ir.control_flow import Calling, call_of
from ptodialect.ir.rules.surroundings import enclosing


def function_around(op: Operation) -> FuncOp | None:
    function = enclosing(op, FuncOp.name)
    return function if isinstance(function, FuncOp) else None


def is_private(function: FuncOp) -> bool:
    return function.sym_visibility is not None and function.sym_visibility.data == "private"


class CallGraph:
    """The call graph: `program.analysis(CallGraph)`. A SIMT launch is a call; a kernel's is not."""

    def __init__(self, program: AnalysisManager) -> None:
        self._functions = program.functions
        self.callee: dict[Operation, FuncOp] = {}
        """The function that a call runs. A call of one with no body in the file is opaque, and absent."""
        self.calls_in: dict[FuncOp, list[Operation]] = {f: [] for f in program.functions}
        self.calls_of: dict[FuncOp, list[Operation]] = {f: [] for f in program.functions}
        self.caller: dict[Operation, FuncOp] = {}
        for function in functions_with(program, CallOp, Calling):
            for call in (*ops_of(program, function, CallOp), *ops_of(program, function, Calling)):
                name, arguments = call_of(call)
                callee = self.find(name, function)
                if callee is not None and len(callee.args) == len(arguments):
                    self.callee[call], self.caller[call] = callee, function
                    self.calls_in[function].append(call)
                    self.calls_of[callee].append(call)

    @cached_property
    def _local(self) -> dict[tuple[Operation | None, str], FuncOp]:
        return {(f.parent_op(), f.sym_name.data): f for f in self._functions}

    @cached_property
    def _public(self) -> dict[str, list[FuncOp]]:
        found: dict[str, list[FuncOp]] = {}
        for function in self._functions:
            if not is_private(function):
                found.setdefault(function.sym_name.data, []).append(function)
        return found

    def find(self, name: str, near: Operation) -> FuncOp | None:
        """The body of a function: in the module around `near`, or else the file's only public one."""
        if local := self._local.get((enclosing(near, ModuleOp.name), name)):
            return local
        public = self._public.get(name, ())
        return public[0] if len(public) == 1 else None

    def reached_from(self, functions: Iterable[FuncOp]) -> list[FuncOp]:
        """These functions and all that they call, each once."""
        found = list(seen := dict.fromkeys(functions))
        for function in found:
            for call in self.calls_in[function]:
                if (callee := self.callee[call]) not in seen:
                    seen[callee] = None
                    found.append(callee)
        return found

    def reaching(self, functions: Iterable[FuncOp]) -> set[FuncOp]:
        """These functions and all that call them."""
        pending = list(found := set(functions))
        while pending:
            for call in self.calls_of[pending.pop()]:
                if (caller := self.caller[call]) not in found:
                    found.add(caller)
                    pending.append(caller)
        return found


def _holders(program: AnalysisManager, base: type[Operation]) -> set[FuncOp]:
    return program.analysis(CallGraph).reaching(functions_with(program, base))


def holders(program: AnalysisManager, base: type[Operation]) -> set[FuncOp]:
    """The functions that hold an op of this class, themselves or in a callee."""
    return program.analysis(_holders, base)
