"""The `memref` ops that kernels use: allocation, views, and single elements."""

from math import prod
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType

from ptodialect.executor.declarations import is_global, pointee_dtype, pointer_space, result_element
from ptodialect.executor.elements import DType, as_element, as_scalar
from ptodialect.executor.faults import by, invalid, out_of_bounds
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.memory import ChipBuffer, Pointer, View
from ptodialect.executor.machine.memref import MemRef
from ptodialect.executor.machine.tiles import Chip, Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.semantics.pointers import first_element
from ptodialect.executor.semantics.views import pick

_SOURCE = {"source": lambda op: op.operands[0]}
_SHAPE = {"shape": lambda op: tuple(op.results[0].type.get_shape())}
_POINTEE = {"dtype": lambda op: pointee_dtype(op.results[0].type)}
_REST = {**_SOURCE, "rest": lambda op: tuple(op.operands[1:])}
_WINDOW = {
    **_REST,
    "static": lambda op: tuple(
        tuple(op.properties[f"static_{part}"].get_values()) for part in ("offsets", "sizes", "strides")
    ),
}
_Lists = tuple[tuple[int, ...], ...]


def _filled(static: _Lists, dynamic: tuple[int, ...]) -> list[tuple[int, ...]]:
    given = iter(dynamic)
    return [tuple(next(given) if value == DYNAMIC_INDEX else value for value in part) for part in static]


@semantics(
    "pto.tile_buf_addr",
    "pto.tensor_view_addr",
    role="view",
    when=lambda op: isinstance(op.results[0].type, MemRefType),
    given=_POINTEE,
)
def memref_of(src: Tile | Pointer, dtype: DType) -> MemRef:
    if isinstance(src, MemRef):
        return src
    if isinstance(src, View):
        return MemRef(src.cast(dtype), src.shape, src.strides)
    assert isinstance(src, Tile)
    root = src.place[2]
    strides = None if root.boxed else tuple(stride // dtype.itemsize for stride in root.grid_strides)
    return MemRef(first_element(src, dtype), src.layout.shape, strides)


def _cannot_allocate(op: Any) -> str | None:
    type = op.results[0].type
    if is_global(type):
        return "a kernel cannot allocate global memory"
    return None if type.layout.name == "none" else "only the plain layout is modelled"


@semantics(
    "memref.alloc",
    "memref.alloca",
    role="control",
    refuse=_cannot_allocate,
    given={
        **_SHAPE,
        **_POINTEE,
        "sizes": lambda op: tuple(op.operands),
        "memory": lambda op: str(pointer_space(op.results[0].type)),
    },
)
def alloc(chip: Chip, memory: str, shape: tuple[int, ...], sizes: tuple[int, ...], dtype: DType) -> MemRef:
    (shape,) = _filled((shape,), sizes)
    if min(shape, default=0) < 0:
        raise invalid(f"a memref cannot have the shape {by(shape)}")
    size = prod(shape) * dtype.itemsize
    storage = chip.own_tile(Layout(memory, 1, size, "i8"), 1, size).place[0]
    return MemRef(Pointer(ChipBuffer(storage), 0, dtype), shape)


@semantics("memref.dealloc", "memref.assume_alignment", role="view")
def no_change() -> None:
    pass


@semantics("memref.cast", role="view", given=_SOURCE)
def cast(source: MemRef) -> MemRef:
    return source


@semantics("memref.reinterpret_cast", role="view", given=_WINDOW)
def reinterpret_cast(source: MemRef, static: _Lists, rest: tuple[int, ...]) -> MemRef:
    (offset,), sizes, strides = _filled(static, rest)
    return MemRef(source.origin, sizes, strides, offset)


@semantics("memref.subview", role="view", given={**_WINDOW, **_SHAPE})
def subview(source: MemRef, static: _Lists, rest: tuple[int, ...], shape: tuple[int, ...]) -> MemRef:
    offsets, sizes, steps = _filled(static, rest)
    # The result may leave out axes whose size is written as 1.
    kept: list[int] = []
    for axis, size in enumerate(static[1]):
        if size != 1 or shape[len(kept) : len(kept) + 1] == (1,):
            kept.append(axis)
    skip = (source.offset - source.base) // source.dtype.itemsize + source.skip_to(offsets)
    strides = tuple(source.strides[axis] * steps[axis] for axis in kept)
    return MemRef(source.origin, tuple(sizes[axis] for axis in kept), strides, skip)


@semantics("memref.dim", role="view", given=_REST)
def dim(source: MemRef, rest: tuple[int]) -> Any:
    return pick(source.shape, rest[0], "dimension")


@semantics("memref.load", given={**_REST, "element": result_element})
def load(source: MemRef, rest: tuple[int, ...], element: str) -> Any:
    return as_scalar(source.at(rest)[0], element)


@semantics(
    "memref.store",
    given={
        "value": lambda op: op.operands[0],
        "target": lambda op: op.operands[1],
        "indices": lambda op: tuple(op.operands[2:]),
    },
)
def store(value: Any, target: MemRef, indices: tuple[int, ...]) -> None:
    target.buffer.check_writable()
    target.at(indices)[0] = as_element(value, target.dtype)


@semantics("memref.copy", given={**_SOURCE, "target": lambda op: op.operands[1]})
def copy(source: MemRef, target: MemRef) -> None:
    if source.shape != target.shape:
        raise out_of_bounds(f"a {by(source.shape)} memref does not fit a {by(target.shape)} one")
    target.buffer.check_writable()
    target.array[...] = source.array
