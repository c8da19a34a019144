"""An entry's parameters, and checking a caller's arguments against them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from math import isfinite, isinf, isnan, prod
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import MemRefType, NoneAttr, StridedLayoutAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from ptodialect._xdsl import exact_name
from ptodialect.diagnostics import Error, closest, error, hint
from ptodialect.executor import declarations
from ptodialect.executor.elements import DType, as_scalar, dtype_of, is_element
from ptodialect.executor.faults import Refusal, by
from ptodialect.executor.lowering.analysis import PreLoweringAnalysis, block_parameters
from ptodialect.executor.lowering.usage import Usage, usage_of
from ptodialect.executor.machine.measuring import MeasuredBuffer, Unsized
from ptodialect.executor.machine.memory import Buffer, GlobalMemory, Pointer, View
from ptodialect.executor.machine.memref import MemRef
from ptodialect.executor.tensors import as_array, is_tensor
from ptodialect.ir.facets import element_of, shape_of
from ptodialect.ir.ops.view_facts import stated_layout
from ptodialect.ir.types import ShapedContainer
from ptodialect.standard.integers import width_of, wrapped

Arguments = Sequence[Any] | Mapping[str, Any]
"""In the order of the parameters, or by their names."""

_CALL_IT = hint("call it from a kernel that takes pointers, and loads and stores the tiles")


class Parameter(NamedTuple):
    """One parameter of a kernel."""

    name: str
    """Its name in the MLIR text, without the `%`."""
    element: str
    """Its type or, for an array, that of its elements, as MLIR writes it."""
    dtype: DType
    is_array: bool
    length: int | None
    """How many elements its type, or else its constant views and transfers, span. None if that is open."""
    read: bool
    """Whether the kernel may read it, or add to it."""
    written: bool
    """Whether the kernel may write to it."""
    signals: bool
    """Whether it holds signals or a barrier's counters, which should start as zeros."""
    optional: bool
    """Whether it is one of pypto's block parameters, which are bound per core when left out."""
    takes_shape: bool = False
    """Whether it is a view with a `?`, which has the shape of its array."""


class KernelSignature:
    def __init__(self, analysis: PreLoweringAnalysis, kernels: Sequence[FuncOp]) -> None:
        self._function = longest = max(kernels, key=lambda kernel: len(kernel.function_type.inputs))
        self._title = f"@{longest.sym_name.data}"
        arguments = longest.body.blocks[0].args
        self._required = len(arguments) - len(block_parameters(longest))
        for kernel in kernels:
            own = kernel.body.blocks[0].args
            for position in range(len(own) - len(block_parameters(kernel))):
                if position >= self._required or own[position].type != arguments[position].type:
                    raise self._wrong(f"the functions of the pair differ in parameter {position}")
        # A parameter's position, name and check, and for an array its dtype and its type if a view.
        self._binders: list[tuple[int, str, _Check, DType | None, Attribute | None]] = []
        parameters = []
        for position, argument in enumerate(arguments):
            name = exact_name(argument) or f"arg{position}"
            is_array = declarations.is_global(argument.type)
            try:
                if not is_array and element_of(argument.type) is not argument.type:
                    raise Refusal(f"no NumPy value stands for a {argument.type}")
                # A pointer to short vectors takes an array of their lanes.
                element = (
                    declarations.value_element(element_of(argument.type))
                    if is_array
                    else declarations.element_name(argument.type)
                )
                pointee = declarations.pointee_dtype(argument.type) if is_array else None
            except Refusal as refusal:
                message = f"cannot run {self._title} with its parameter %{name}: {refusal}"
                advice = [_CALL_IT] if declarations.is_tile(argument.type) else []
                raise Error([error("not-runnable", longest, message, *advice)]) from None
            roots = [k.args[position] for k in kernels if is_array and position < len(k.args)]
            uses = usage_of(analysis, roots)
            spans = [span for span in uses.spans if span is not None]
            length = max(spans) if spans and len(spans) == len(uses.spans) else None
            view = argument.type if isinstance(argument.type, ShapedContainer | MemRefType) else None
            takes_shape = view is not None and None in (shape_of(view) or ())
            if view is not None and not takes_shape:
                length = _static_length(view)
            optional = position >= self._required
            facts = (is_array, length, uses.read, uses.maybe_written, uses.signals, optional, takes_shape)
            parameters.append(Parameter(name, element, dtype_of(element), *facts))
            if is_array:
                check = _array_check(parameters[-1], uses)
            elif width := width_of(argument.type):
                check = _integer_check(element, width)
            else:
                check = _float_check(element)
            self._binders.append((position, f"%{name}", check, pointee, view))
        self.parameters = tuple(parameters)
        for type in (type for kernel in kernels for type in kernel.function_type.outputs):
            if not (width_of(type) or is_element(str(type))):
                message = (
                    f"cannot run {self._title} as an entry: no NumPy value stands for its result, a {type}"
                )
                raise Error([error("not-runnable", longest, message, _CALL_IT)])

    def _wrong(self, *messages: str) -> Error:
        return Error(error("wrong-argument", self._function, message) for message in messages)

    def bind(self, memory: GlobalMemory, rank: int | None, arguments: Arguments) -> list[Any]:
        """The run-time values of one rank's arguments. `rank` is None when there is only one."""
        whose = "" if rank is None else f" of rank {rank}"
        if not isinstance(arguments, (list, tuple)):
            arguments = self._in_order(arguments, whose)
        most = len(self.parameters)
        if not self._required <= len(arguments) <= most:
            count = most if most == self._required else f"{self._required} to {most}"
            names = ", ".join(f"%{parameter.name}" for parameter in self.parameters)
            raise self._wrong(
                f"{self._title} takes {count} argument{'s' * (count != 1)} ({names}), "
                f"but was given {len(arguments)}{whose and f' for rank {rank}'}"
            )
        values, problems, rank = [], [], rank or 0
        for (position, name, check, dtype, view), argument in zip(self._binders, arguments, strict=False):
            try:
                value = check(argument)
                if dtype is not None:
                    kind = MeasuredBuffer if type(value) is Unsized else Buffer
                    buffer = memory[rank, position] = kind(memory, rank, position, name + whose, value)
                    value = Pointer(buffer, 0, dtype)
                    if view is not None:
                        value = _view(value, view)
                values.append(value)
            except Refusal as problem:
                problems.append(f"argument {position} ({name}){whose} {problem}")
        if problems:
            raise self._wrong(*problems)
        return values

    def _in_order(self, named: object, whose: str) -> list[Any]:
        if not isinstance(named, Mapping):
            raise self._wrong(f"the arguments{whose} must be a list or a dict, not {_kind(named)}")
        names = [parameter.name for parameter in self.parameters]
        given = {str(name).removeprefix("%"): value for name, value in named.items()}
        if len(given) < len(named):
            raise self._wrong(f"an argument{whose} is given twice, with and without its %")
        problems = []
        for name in (name for name in given if name not in names):
            guess = closest(name, names)
            advice = f"did you mean %{guess}?" if guess else f"it takes {', '.join(names) or 'none'}"
            problems.append(f"{self._title} has no parameter %{name}; {advice}")
        count = max([self._required, *(n + 1 for n, name in enumerate(names) if name in given)])
        problems += [f"the argument %{name}{whose} is missing" for name in names[:count] if name not in given]
        if problems:
            raise self._wrong(*problems)
        return [given[name] for name in names[:count]]


def _kind(value: object) -> str:
    return "an array" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"


# Checks one argument, and gives what lowered code takes for it: an array, or a scalar.
_Check = Callable[[Any], Any]


def _array_check(parameter: Parameter, usage: Usage) -> _Check:
    dtype, needed, written = parameter.dtype, usage.needed, usage.surely_written

    def check(array: Any) -> Any:
        if not isinstance(array, np.ndarray):
            if not is_tensor(array):
                raise Refusal(f"must be a NumPy array of {dtype}, not {_kind(array)}")
            array = as_array(array, dtype)
        # A signless integer is as good unsigned.
        if array.dtype != dtype and not (parameter.element[0] == "i" and array.dtype == f"u{dtype.itemsize}"):
            raise Refusal(f"must be an array of {dtype}, not of {array.dtype}")
        flags = array.flags
        if not flags.c_contiguous:
            raise Refusal("must be contiguous, in C order")
        if array.size < needed:
            raise Refusal(f"is too short: the kernel views {needed} elements, and it has {array.size}")
        if written and not flags.writeable:
            raise Refusal("is written by the kernel, but is read-only")
        return array

    return check


def _static_length(type: Attribute) -> int:
    shape = [size or 0 for size in shape_of(type) or ()]
    layout = type.layout if isinstance(type, MemRefType) else None
    if not isinstance(layout, StridedLayoutAttr) or not all(shape):
        return prod(shape)
    reaches = (
        (size - 1) * max(stride or 0, 0) for size, stride in zip(shape, layout.get_strides(), strict=True)
    )
    return max(prod(shape), (layout.get_offset() or 0) + sum(reaches) + 1)


def _view(pointer: Pointer, type: Attribute) -> Pointer:
    """A view or a memref takes its shape from its type or, where that is open, from the array."""
    array, stated = pointer.buffer.array, shape_of(type) or ()
    fixed = tuple(size for size in stated if size is not None)
    shape: tuple[int, ...] = fixed if fixed == stated else array.shape
    pairs = zip(stated, shape, strict=False)
    if len(shape) != len(stated) or any(want not in (None, size) for want, size in pairs):
        raise Refusal(f"has the shape {by(array.shape)}, which is not that of {type}")
    if prod(shape) > array.size:
        raise Refusal(f"is too short for {type}: it has {array.size} elements")
    strides = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if not isinstance(type, MemRefType):
        return View.at(pointer, shape, strides, str(stated_layout(type) or "nd"))
    if isinstance(type.layout, NoneAttr):
        return MemRef(pointer, shape)
    if not isinstance(type.layout, StridedLayoutAttr):
        raise Refusal(f"cannot stand for {type}: only strided layouts are modelled")
    pairs = zip(type.layout.get_strides(), strides, strict=True)
    strides = tuple(dense if given is None else given for given, dense in pairs)
    return MemRef(pointer, shape, strides, type.layout.get_offset() or 0)


def is_lost(number: float, held: float) -> bool:
    """Whether a narrower type has made an infinity, a NaN or a zero of a float."""
    return held != number and not isnan(number) and (isinf(number) or not isfinite(held) or held == 0)


def _float_check(element: str) -> _Check:
    def check(value: Any) -> Any:
        if not isinstance(value, int | float) and not (
            isinstance(value, np.generic) and value.dtype.kind in "fiuV"
        ):
            raise Refusal(f"must be a number, not {_kind(value)}")
        try:
            number = float(value)
        except OverflowError:
            raise Refusal(f"does not fit in {element}") from None
        held = as_scalar(number, element)
        if is_lost(number, float(held)):
            raise Refusal(f"does not fit in {element}: {number} would be {float(held)}")
        return held

    return check


def _integer_check(element: str, width: int) -> _Check:
    """A signless integer may be given signed or unsigned."""
    half = 1 << width - 1
    low = 0 if element[0] == "u" else -half
    high = half if element[0] == "s" or element == "index" else 2 * half

    def check(value: Any) -> Any:
        if type(value) is int and 0 <= value < half:
            return value
        try:
            value = int(value if isinstance(value, np.bool_) else operator.index(value))
        except TypeError:
            raise Refusal(f"must be an integer, not {_kind(value)}") from None
        if not low <= value < high:
            raise Refusal(f"does not fit in {element}")
        return wrapped(value, width) if low else value

    return check
