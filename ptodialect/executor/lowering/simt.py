"""SIMT code: launches, sections, and the ops within them, which run for all threads at once.

What is sure to be the same in every thread is lowered as in scalar code. `machine/threads.py` says how the
other values are held, and `divergence.py` lowers the branches and loops that depend on them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, Region, SSAValue

from ptodialect.executor import declarations
from ptodialect.executor.array_scalars import elementwise
from ptodialect.executor.faults import Fault, Refusal
from ptodialect.executor.lowering import calls, control, divergence, scalars
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.machine.threads import launch_threads
from ptodialect.executor.registry import Semantics, meanings
from ptodialect.ir.effects import Access, AccessMode, Part
from ptodialect.ir.enums import Pipe

_SAME_AS = {"pto.load_scalar": "pto.load", "pto.store_scalar": "pto.store"}
_UNDECLARED = {"llvm.load": AccessMode.READ, "llvm.store": AccessMode.WRITE}


class SimtCode:
    """The state of a function while its SIMT code is lowered. Lowered code has a variable `threads`."""

    def __init__(self, function: Function, varying: Iterable[SSAValue] = ()) -> None:
        self.function = function
        self.varying = set(varying)
        """The values that may differ between threads."""

    def varies(self, *values: SSAValue) -> bool:
        return not self.varying.isdisjoint(values)

    def lower(self, op: Operation) -> bool:
        """Returns False for an op that is left to the lowering of scalar code."""
        function, varies = self.function, self.varies(*op.operands)
        found = function.lowering.analysis.semantics.get(op)
        if found and op.name in _SAME_AS:
            found = meanings(_SAME_AS[op.name])[0]
        if found and (calls.takes(found, "threads") or (varies and found.batches and found.role == "view")):
            self.varying.update(op.results if varies or found.role != "view" else ())
            _call_meaning(function, op, found)
        elif scalars.handles(op.name) and varies:
            self.varying.update(op.results)
            lower_on_arrays(function, op)
        elif control.handles(op.name):
            self.varying.update(op.results)
            return False
        elif varies:
            self.varying.update(op.results)
            raise Refusal("it is not modelled on values that differ between SIMT threads")
        elif any(access.writes for access in function.lowering.analysis.accesses(op)):
            raise Refusal("it is not modelled in SIMT code")
        else:
            return False
        return True

    def handler(self, op: Any) -> Callable[[Function, Any], None] | None:
        """What lowers an op of control flow, if that is not as in scalar code."""
        if op.name == "scf.for":
            self.varying.update(op.body.block.args[1:])
            return divergence.counted_loop if self.varies(op.lb, op.ub, op.step) else None
        if op.name in ("scf.if", "scf.index_switch"):
            return divergence.switch if self.varies(op.operands[0]) else None
        if op.name == "cf.assert":
            return _assert if self.varies(op.operands[0]) else None
        if op.name == "func.call":
            return _call
        if op.name == "scf.while":
            return divergence.open_loop
        return None if op.name in ("scf.execute_region", "func.return") else _refuse

    def graph(self, region: Region, leave: control.Leave) -> None:
        divergence.graph(self.function, region, leave)


def _refuse(function: Function, op: Operation) -> None:
    raise Refusal("it has no meaning in SIMT code")


def lower_on_arrays(function: Function, op: Operation) -> None:
    """An op of `arith` or `math` on short vectors, or on values that differ between threads."""
    operands = ", ".join(function.all(op.operands))
    if op.name == "arith.select" and declarations.is_pointer(op.results[0].type):
        function.define(op, f"threads.choose({operands}, None)")
    else:
        threads = "threads" if function.simt else "None"
        function.define(op, f"{function.source.refer(elementwise(op))}({threads}, {operands})")


def _call_meaning(function: Function, op: Operation, found: Semantics) -> None:
    """The op's function deals with the shadows, and leaves the bytes that it touched on its pointer."""
    call = calls.checked_call(function, op, found)
    function.declare(op.results)
    accesses = call.accesses
    if op.name in _UNDECLARED:
        accesses = [Access(op.operands[-1], _UNDECLARED[op.name], Pipe.V)]
    if not (accesses and function.lowering.sanitize):
        call.write()
        return
    from ptodialect.executor.lowering.instrumentation import Instrumentation

    effects = Instrumentation(
        function, op, [each._replace(pipe=Pipe.V, extent=Part.SOME) for each in accesses]
    )
    function.code.add(f"threads.op = {function.source.refer(op, 'op')}", op)
    effects.before(blocks=False)
    call.write()
    effects.after()


def _assert(function: Function, op: Any) -> None:
    message = function.source.literal(f"the assertion failed: {op.msg.data!r}")
    with function.code.under(f"if 0 in threads.switch({function[op.operands[0]]}, (0,))", op):
        function.code.add(f"raise {function.source.refer(Fault)}('trap', {message})", op)


def _callee(function: Function, op: Any) -> FuncOp:
    if not (callees := function.lowering.analysis.callees(op)):
        raise Refusal("the function that it names has no body")
    return callees[0]


def _run(function: Function, op: Operation, callee: FuncOp, name: str, arguments: Iterable[SSAValue]) -> None:
    analysis = function.lowering.analysis
    function.code.add(f"core.spend({len(analysis.functions[callee])})", op)
    call = f"chip.bind({name})({', '.join(['core', 'threads', *function.all(arguments)])})"
    function.define(op, "yield from " * analysis.blocks(op) + call)


def _call(function: Function, op: Operation) -> None:
    """A call by threads, of a version of the callee whose arguments may differ between them."""
    callee = _callee(function, op)
    _run(function, op, callee, function.lowering.for_threads(callee), op.operands)


@contextmanager
def _launched(function: Function, op: Operation, dimensions: Iterable[str]) -> Iterator[None]:
    function.lowering.keeps_state = True
    start = f"{function.source.refer(launch_threads)}({', '.join(['core', *dimensions])})"
    with function.code.under(f"if threads := {start}", op):
        yield


def launch(function: Function, op: Operation) -> None:
    """A `pto.simt_launch`, whose first operands are its dimensions, or a plain call of a SIMT entry."""
    callee = _callee(function, op)
    if op.results:
        raise Refusal("a SIMT entry gives no results")
    first = len(op.operands) - len(callee.args)
    with _launched(function, op, function.all(op.operands[:first])):
        _run(function, op, callee, function.lowering.names[callee], op.operands[first:])


def section(function: Function, op: Any) -> None:
    function.simt = SimtCode(function)
    try:
        with _launched(function, op, map(str, (op.dim_x, op.dim_y, op.dim_z))):
            control.lower_region(function, op.body, lambda terminator: None)
    finally:
        function.simt = None
