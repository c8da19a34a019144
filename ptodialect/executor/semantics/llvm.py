"""The `llvm` ops that kernels use: arithmetic, short vectors, and memory by byte addresses."""

from typing import Any

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr

from ptodialect.executor import array_scalars
from ptodialect.executor.array_scalars import Elementwise, to_scalar
from ptodialect.executor.declarations import is_global, is_pointer, pointer_space, value_dtype
from ptodialect.executor.elements import Array, DType, as_element
from ptodialect.executor.faults import Refusal
from ptodialect.executor.machine import thread_memory
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.machine.thread_memory import PrivateBuffer
from ptodialect.executor.machine.threads import INDEX, Threads, undefined_where
from ptodialect.executor.machine.tiles import Chip
from ptodialect.executor.registry import semantics
from ptodialect.executor.sanitizer.shadow import check_same
from ptodialect.executor.semantics import pointers
from ptodialect.executor.semantics.micro.scalar import per_element
from ptodialect.ir.hardware import MOST_THREADS

_BYTE = np.dtype(np.uint8)
_IN_ARITH = {
    f"llvm.{own}": f"arith.{same}"
    for own, same in (
        pair.split(":")
        for pair in [
            "add:addi",
            "sub:subi",
            "mul:muli",
            "sdiv:divsi",
            "udiv:divui",
            "srem:remsi",
            "urem:remui",
            "and:andi",
            "or:ori",
            "xor:xori",
            "shl:shli",
            "ashr:shrsi",
            "lshr:shrui",
            "icmp:cmpi",
            "fneg:negf",
            "fadd:addf",
            "fsub:subf",
            "fmul:mulf",
            "fdiv:divf",
            "frem:remf",
            "select:select",
            "trunc:trunci",
            "sext:extsi",
            "zext:extui",
            "fpext:extf",
            "fptrunc:truncf",
            "sitofp:sitofp",
            "uitofp:uitofp",
            "fptosi:fptosi",
            "fptoui:fptoui",
            "bitcast:bitcast",
        ]
    )
}
_OPERANDS = {"operands": lambda op: tuple(op.operands)}
_FIRST = {"source": lambda op: op.operands[0]}
_RESULT = {"dtype": lambda op: value_dtype(op.results[0].type)}


def _gives_pointer(op: Any) -> bool:
    return is_pointer(op.results[0].type)


@semantics(
    *_IN_ARITH,
    role="view",
    given={**_OPERANDS, "compute": lambda op: array_scalars.elementwise(op, _IN_ARITH[op.name])},
)
def arithmetic(compute: Elementwise, threads: Threads | None, operands: tuple[Any, ...]) -> Any:
    return compute(threads, *operands)


@semantics("llvm.select", role="view", when=_gives_pointer, given=_OPERANDS)
def select_pointer(threads: Threads | None, operands: tuple[Any, Pointer, Pointer]) -> Any:
    condition, chosen, other = operands
    return threads.choose(condition, chosen, other, INDEX) if threads else chosen if condition else other


def _constant(op: Any) -> Any:
    attribute, dtype = op.properties.get("value"), value_dtype(op.results[0].type)
    if isinstance(attribute, DenseIntOrFPElementsAttr):
        return np.resize([as_element(each, dtype.base) for each in attribute.get_values()], dtype.shape)
    if attribute is None:
        values = np.zeros(dtype.shape or 1, dtype.base)
    elif isinstance(attribute, FloatAttr):
        values = np.array([attribute.value.data], value_dtype(attribute.type)).view(dtype)
    elif isinstance(attribute, IntegerAttr):
        values = np.array([as_element(attribute.value.data, dtype)])
    else:
        raise Refusal("only constants that are numbers are modelled")
    return values if dtype.shape else to_scalar(values)


@semantics("llvm.mlir.constant", "llvm.mlir.zero", role="view", given={"value": _constant})
def constant(value: Any) -> Any:
    return value


@semantics("llvm.mlir.undef", "llvm.mlir.poison", given={**_RESULT, "zero": _constant})
def undefined(threads: Threads | None, zero: Any, dtype: DType) -> Any:
    if threads is None or threads.races is None:
        return zero
    return undefined_where(np.zeros(dtype.shape or 1, dtype.base), np.ones((threads.count, 1), bool))


@per_element("llvm.extractelement", role="view", bitwise=True)
def extract(vector: Array, position: Array) -> Array:
    vector, position = np.broadcast_arrays(vector, position.astype(INDEX) % vector.shape[-1])
    return np.take_along_axis(vector, position[..., :1], axis=-1)


@per_element("llvm.insertelement", role="view", bitwise=True)
def insert(vector: Array, value: Array, position: Array) -> Array:
    return np.where(np.arange(vector.shape[-1]) == position, value, vector)


def _allocated_size(op: Any) -> int:
    """LLVM pads a vector to a power of two."""
    return 1 << (value_dtype(op.properties["elem_type"]).itemsize - 1).bit_length()


@semantics("llvm.alloca", role="control", given={"count": _FIRST["source"], "size": _allocated_size})
def alloca(count: int, size: int, sanitize: bool) -> Pointer:
    """Each thread has its own, even of one that is made before its SIMT section."""
    return Pointer(PrivateBuffer(count * size, shadowed=sanitize), 0, _BYTE)


def _index(op: Any) -> Any:
    first, *more = op.properties["rawConstantIndices"].get_values() or (0,)
    if more:
        raise Refusal("only one index is modelled")
    return op.operands[1] if len(op.operands) > 1 else int(first)


@semantics(
    "llvm.getelementptr",
    role="view",
    given={**_FIRST, "index": _index, "size": _allocated_size},
    batches=True,
)
def element_pointer(source: Pointer, index: Any, size: int) -> Pointer:
    distance: Any = (index.astype(INDEX) if isinstance(index, np.ndarray) else index) * size
    if isinstance(source.buffer, PrivateBuffer):
        return Pointer(source.buffer, source.offset + distance, _BYTE)
    return source.moved(distance)


def _memory(op: Any) -> str | None:
    space = pointer_space(op.results[0].type)
    if space is None:
        raise Refusal("its address space names no memory")
    return None if is_global(op.results[0].type) else space.value


@semantics("llvm.inttoptr", role="view", given={**_FIRST, "memory": _memory})
def to_pointer(
    core: CoreState, chip: Chip, threads: Threads | None, source: Any, memory: str | None
) -> Pointer:
    if memory is None:
        return pointers.global_pointer(core, threads, source, _BYTE)
    return pointers.chip_pointer(chip, memory, source, _BYTE)


@semantics("llvm.ptrtoint", role="view", given={**_FIRST, "width": lambda op: op.results[0].type.bitwidth})
def to_integer(threads: Threads | None, source: Pointer, width: int) -> Any:
    return pointers.address_of(threads, source, width)


@semantics("llvm.addrspacecast", "llvm.bitcast", role="view", when=_gives_pointer, given=_FIRST, batches=True)
def cast_pointer(source: Pointer) -> Pointer:
    return source


@semantics("llvm.load", role="control", given={**_FIRST, **_RESULT})
def load(core: CoreState, threads: Threads | None, source: Pointer, dtype: DType) -> Any:
    values = thread_memory.load(threads or Threads(core, (1, 1, 1), alone=True), source, 0, dtype)
    if threads is not None:
        return values
    if values.ndim == 3:
        check_same(*values)
    return values.reshape(-1, values.shape[-1])[0] if dtype.shape else to_scalar(values)


@semantics(
    "llvm.store", role="control", given={**_OPERANDS, "dtype": lambda op: value_dtype(op.operands[0].type)}
)
def store(core: CoreState, threads: Threads | None, operands: tuple[Any, Pointer], dtype: DType) -> None:
    value, pointer = operands
    # What scalar code stores in private memory, every thread finds there.
    copies = MOST_THREADS if isinstance(pointer.buffer, PrivateBuffer) else 1
    thread_memory.store(threads or Threads(core, (copies, 1, 1), alone=True), pointer, 0, value, dtype)
