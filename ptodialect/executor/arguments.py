"""An entry's parameters, and checking a caller's arguments against them."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import IntegerAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.traits import IsTerminator

from ptodialect._xdsl import exact_name
from ptodialect.diagnostics import Error, error
from ptodialect.executor import declarations
from ptodialect.executor.elements import DType, as_scalar, dtype_of
from ptodialect.executor.faults import Refusal, by
from ptodialect.executor.lowering.scalars import width_of
from ptodialect.executor.lowering.survey import Survey, block_parameters
from ptodialect.executor.machine.memory import Buffer, GlobalMemory, Pointer, View
from ptodialect.executor.numbers import wrap


class Parameter(NamedTuple):
    """One parameter of a kernel."""

    name: str
    """Its name in the MLIR text, without the `%`."""
    element: str
    """Its type or, for an array, that of its elements, as MLIR writes it."""
    dtype: DType
    is_array: bool
    length: int | None
    """How many elements its constant views span, or None if it has none or any that is not."""
    written: bool
    """Whether the kernel may write to it."""
    signals: bool
    """Whether it holds signals or a barrier's counters, which should start as zeros."""
    optional: bool
    """Whether it is one of pypto's block parameters, which are bound per core when left out."""


class _Uses(NamedTuple):
    """What a kernel does with one array."""

    surely_written: bool
    maybe_written: bool
    signals: bool
    spans: list[int | None]
    needed: int


class Signature:
    def __init__(self, survey: Survey, kernels: Sequence[FuncOp]) -> None:
        self._function = longest = max(kernels, key=lambda kernel: len(kernel.function_type.inputs))
        self._title = f"@{longest.sym_name.data}"
        arguments = longest.body.blocks[0].args
        self._types = [argument.type for argument in arguments]
        self._required = len(arguments) - len(block_parameters(longest))
        for kernel in kernels:
            own = kernel.body.blocks[0].args
            for position in range(len(own) - len(block_parameters(kernel))):
                if position >= self._required or own[position].type != self._types[position]:
                    raise self._wrong(f"the functions of the pair differ in parameter {position}")
        self._uses: list[_Uses] = []
        parameters = []
        for position, argument in enumerate(arguments):
            name = exact_name(argument) or f"arg{position}"
            is_array = declarations.is_global(argument.type)
            try:
                if not is_array and hasattr(argument.type, "element"):
                    raise Refusal(f"no NumPy value stands for a {argument.type}")
                element = declarations.element_name(argument.type)
            except Refusal as refusal:
                message = f"cannot run {self._title} with its parameter %{name}: {refusal}"
                raise Error([error("not-runnable", longest, message)]) from None
            roots = [k.args[position] for k in kernels if is_array and position < len(k.args)]
            self._uses.append(uses := _uses(survey, roots))
            spans = [span for span in uses.spans if span is not None]
            length = max(spans) if spans and len(spans) == len(uses.spans) else None
            optional = position >= self._required
            facts = (is_array, length, uses.maybe_written, uses.signals, optional)
            parameters.append(Parameter(name, element, dtype_of(element), *facts))
        self.parameters = tuple(parameters)

    def _wrong(self, *messages: str) -> Error:
        return Error(error("wrong-argument", self._function, message) for message in messages)

    def bind(self, memory: GlobalMemory, rank: int | None, arguments: Sequence[Any]) -> list[Any]:
        """The run-time values of one rank's arguments. `rank` is None when there is only one."""
        whose = "" if rank is None else f" of rank {rank}"
        if not isinstance(arguments, list | tuple):
            raise self._wrong(f"the arguments{whose} must be a list, not {_kind(arguments)}")
        most = len(self.parameters)
        if not self._required <= len(arguments) <= most:
            count = most if most == self._required else f"{self._required} to {most}"
            names = ", ".join(f"%{parameter.name}" for parameter in self.parameters)
            raise self._wrong(
                f"{self._title} takes {count} argument{'s' * (count != 1)} ({names}), "
                f"but was given {len(arguments)}{whose and f' for rank {rank}'}"
            )
        values, problems = [], []
        for position, argument in enumerate(arguments):
            parameter, type = self.parameters[position], self._types[position]
            try:
                if parameter.is_array:
                    array = _array(parameter, self._uses[position], argument)
                    buffer = Buffer(memory, rank or 0, position, f"%{parameter.name}{whose}", array)
                    memory[rank or 0, position] = buffer
                    values.append(_handle(Pointer(buffer, 0, parameter.dtype), type, argument.shape))
                else:
                    values.append(_scalar(parameter, type, argument))
            except Refusal as problem:
                problems.append(f"argument {position} (%{parameter.name}){whose} {problem}")
        if problems:
            raise self._wrong(*problems)
        return values


def _kind(value: object) -> str:
    return "an array" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"


def _array(parameter: Parameter, uses: _Uses, array: Any) -> Any:
    dtype = parameter.dtype
    if not isinstance(array, np.ndarray):
        raise Refusal(f"must be a NumPy array of {dtype}, not {_kind(array)}")
    # A signless integer is as good unsigned.
    if array.dtype != dtype and not (parameter.element[0] == "i" and array.dtype == f"u{dtype.itemsize}"):
        raise Refusal(f"must be an array of {dtype}, not of {array.dtype}")
    if not array.flags.c_contiguous:
        raise Refusal("must be contiguous, in C order")
    if array.size < uses.needed:
        raise Refusal(f"is too short: the kernel views {uses.needed} elements, and it has {array.size}")
    if uses.surely_written and not array.flags.writeable:
        raise Refusal("is written by the kernel, but is read-only")
    return np.asarray(array).reshape(-1)


def _handle(pointer: Pointer, type: Attribute, given: tuple[int, ...]) -> Pointer:
    """A view takes its shape from its type or, where that is open, from the array."""
    declared = getattr(type, "shape", None)
    if declared is None:
        return pointer
    shape = given if None in declared else declared
    if len(shape) != len(declared) or any(
        want not in (None, size) for want, size in zip(declared, shape, strict=True)
    ):
        raise Refusal(f"has the shape {by(given)}, which is not that of {type}")
    if np.prod(shape) > pointer.buffer.array.size:
        raise Refusal(f"is too short for {type}: it has {pointer.buffer.array.size} elements")
    strides = tuple(int(np.prod(shape[axis + 1 :])) for axis in range(len(shape)))
    return View.at(pointer, shape, strides, "nd")


def _scalar(parameter: Parameter, type: Attribute, value: Any) -> Any:
    width = width_of(type)
    if width is None:
        number = isinstance(value, np.generic) and value.dtype.kind in "fiuV"
        if not number and not isinstance(value, int | float):
            raise Refusal(f"must be a number, not {_kind(value)}")
        try:
            return as_scalar(float(value), parameter.element)
        except OverflowError:
            raise Refusal(f"does not fit in {type}") from None
    try:
        value = int(value) if isinstance(value, np.bool_) else operator.index(value)
    except TypeError:
        raise Refusal(f"must be an integer, not {_kind(value)}") from None
    low = 0 if parameter.element.startswith("u") else -(1 << width - 1)
    high = 1 << width - (parameter.element.startswith("s") or parameter.element == "index")
    if not low <= value < high:
        raise Refusal(f"does not fit in {type}")
    return int(value) if low == 0 else wrap(value, width)


def _uses(survey: Survey, roots: Sequence[SSAValue]) -> _Uses:
    """Follow an array through the views and calls made of it.

    Through control flow it may become any value of its kind there, and then nothing is sure.
    """
    surely = maybe = signals = False
    spans: list[int | None] = []
    needed = 0
    # Each value, whether it is surely made of the array, and whether it is its start.
    pending = [(root, True, True) for root in roots]
    seen = set(pending)
    while pending:
        value, sure, start = pending.pop()
        for use in value.uses:
            op = use.operation
            if any(v is value and mode != "reads" for v, mode in declarations.accesses(op)):
                surely, maybe = surely or sure, True
            if (found := survey.semantics.get(op)) and found.role == "signal":
                signals = True
            if op.name == "pto.make_tensor_view":
                spans.append(span := _span(op) if sure and start else None)
                if value in roots and isinstance(op.parent_op(), FuncOp):
                    needed = max(needed, span or 0)
            if callees := survey.callees(op):
                blocks = [callee.body.blocks[0] for callee in callees if callee.body.blocks]
                reached = [(b.args[use.index], sure, start) for b in blocks if use.index < len(b.args)]
            elif op.regions or op.has_trait(IsTerminator) or op.name == "arith.select":
                maybe = maybe or op.name == "func.return"
                reached = [(other, False, False) for other in _merged_with(op)]
            else:
                # Pipes and integer addresses lead where this walk cannot follow.
                maybe = maybe or op.name in ("pto.ptrtoint", "pto.castptr") or "pipe" in op.name
                reached = [(result, sure, False) for result in op.results]
            fresh = [r for r in reached if declarations.is_global(r[0].type) and r not in seen]
            seen.update(fresh)
            pending += fresh
    return _Uses(surely, maybe, signals, spans, needed)


def _merged_with(op: Operation) -> Iterator[SSAValue]:
    owner = op.parent_op() if op.has_trait(IsTerminator) else op
    if owner is not None:
        yield from owner.results
        yield from (arg for region in owner.regions for b in region.blocks for arg in b.args)


def _span(view: Any) -> int | None:
    shape, strides = ([_constant(value) for value in side] for side in (view.shape, view.strides))
    span = 1
    for extent, stride in zip(shape, strides, strict=True):
        if extent is None or stride is None or stride < 0:
            return None
        span += (extent - 1) * stride
    return 0 if 0 in shape else span


def _constant(value: SSAValue) -> int | None:
    if isinstance(value, OpResult) and value.op.name == "arith.constant":
        attribute = value.op.properties["value"]
        if isinstance(attribute, IntegerAttr):
            return attribute.value.data
    return None
