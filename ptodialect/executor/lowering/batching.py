"""Loops of register ops, written so that the same lines run one iteration or a batch of them.

This decides only which loops may try (`machine/batches.py` does the rest): those that carry nothing but
integers and pointers, whose ops all take batches, and whose iterations all take the same path.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from xdsl.dialects import scf
from xdsl.ir import Attribute, Operation, SSAValue

from ptodialect.executor import declarations
from ptodialect.executor.elements import dtype_of, is_element
from ptodialect.executor.lowering import control, scalars
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.ranges import range_of
from ptodialect.executor.lowering.source import Code, tuple_of
from ptodialect.executor.machine import batches
from ptodialect.ir.micro.types import AlignType
from ptodialect.standard.integers import width_of

# The integer ops whose result is NumPy's, wrapped to its width.
_UFUNCS = {
    "arith.addi": "add",
    "arith.subi": "subtract",
    "arith.muli": "multiply",
    "arith.andi": "bitwise_and",
    "arith.ori": "bitwise_or",
    "arith.xori": "bitwise_xor",
    "arith.minsi": "minimum",
    "arith.maxsi": "maximum",
    **dict.fromkeys(("arith.index_cast", "arith.extsi", "arith.trunci"), "positive"),
}


def plan(function: Function) -> Iterator[tuple[Operation, Callable[[Function, Any], None]]]:
    """The ops of a function that batching lowers in its own way, and how."""
    for op in function.lowering.analysis.functions[function.op]:
        if isinstance(op, scf.ForOp) and (varying := _varying_scalar_ops(function, op)) is not None:
            yield op, _loop
            yield from ((inner, _scalar) for inner in varying)


def _is_number(type: Attribute) -> bool:
    """Whether an array can hold one for each iteration."""
    width = width_of(type)
    return is_element(str(type)) if width is None else width <= 64 and str(type) != "ui64"


def _is_inductive(type: Attribute) -> bool:
    integer = range_of(type) is not None and _is_number(type)
    return integer or declarations.is_chip_pointer(type) or isinstance(type, AlignType)


def _varying_scalar_ops(function: Function, loop: scf.ForOp) -> list[Operation] | None:
    """Those whose operands may differ between iterations, or None if the loop cannot be batched."""
    semantics = function.lowering.analysis.semantics
    if not all(_is_inductive(value.type) for value in loop.iter_args):
        return None
    varying: set[SSAValue] = set(loop.body.block.args)
    found, has_registers = [], False
    for op in loop.body.walk():
        varies = not varying.isdisjoint(op.operands)
        if op in semantics:
            meaning = semantics[op]
            has_registers |= meaning.role != "view"
            on_chip = not any(declarations.is_global(value.type) for value in op.operands)
            if not (meaning.batches and on_chip) and (varies or meaning.role != "view"):
                return None
        elif isinstance(op, scf.ForOp | scf.IfOp):
            deciding = (op.lb, op.ub, op.step) if isinstance(op, scf.ForOp) else (op.cond,)
            if not varying.isdisjoint(deciding):
                return None
            varies = True
            if isinstance(op, scf.ForOp):
                varying.update(op.body.block.args[1:])
        elif scalars.handles(op.name):
            if op.operands[0] in varying if op.name == "arith.select" else varies:
                if len(op.results) != 1 or not all(_is_number(v.type) for v in (*op.operands, *op.results)):
                    return None
                found.append(op)
        elif not isinstance(op, scf.YieldOp):
            return None
        if varies:
            varying.update(op.results)
    return found if has_registers else None


def _loop(function: Function, op: scf.ForOp) -> None:
    if control.is_too_deep(function):
        control.lower(function, op)
        return
    code, refer = function.code, function.source.refer
    function.lowering.keeps_state = True
    names = function.declare(op.body.block.args)
    loop, strides = function.fresh("loop"), function.fresh("strides")
    function.setup.add(f"{strides} = {refer(batches.Strides)}({len(op.iter_args)})")
    arguments = ["core", strides, control.indices(function, op), *function.all(op.iter_args)]
    code.add(f"{loop} = {refer(batches.BatchedLoop)}({', '.join(arguments)})", op)

    def carry(terminator: Operation) -> None:
        if terminator.operands:
            code.add(f"{loop}.carried = {tuple_of(function.all(terminator.operands))}", terminator)

    function.loops += 2
    with code.under(f"for {tuple_of(names)} in {loop}", op), code.under(f"with {loop}", op):
        control.lower_region(function, op.body, carry)
    function.loops -= 2
    if op.results:
        code.add(f"{tuple_of(function.declare(op.results))} = {loop}.carried", op)


def _scalar(function: Function, op: Operation) -> None:
    """The op's usual expression, as a function that is applied to arrays too."""
    code, function.code = function.code, Code(0)
    try:
        scalars.lower(function, op)
    finally:
        code, function.code = function.code, code
    if not code.lines:
        return
    (line,), (result,), source = code.lines, op.results, function.source
    name, expression = line.text.split(" = ", 1)
    operands = function.all(op.operands)
    parameters = [
        text
        if text.isidentifier() and not function.is_constant(text) and text not in operands[:n]
        else f"_{n}"
        for n, text in enumerate(operands)
    ]
    scalar, width = f"lambda {', '.join(parameters)}: {expression}", width_of(result.type)
    if op.name in _UFUNCS and all(range_of(value.type) for value in (*op.operands, result)):
        call = f"{source.refer(batches.integers)}({scalar}, np.{_UFUNCS[op.name]}, {width}"
    else:
        dtype = np.dtype(np.int64) if width else dtype_of(str(result.type))
        call = f"{source.refer(batches.elementwise)}({scalar}, {source.literal(dtype)}"
    function.code.add(f"{name} = {call}, {', '.join(operands)})", op)
