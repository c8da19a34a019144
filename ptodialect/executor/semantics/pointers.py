"""Pointers into global and on-chip memory: from integers, tiles and views, and back to integers."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import is_chip_pointer, is_global, pointee_dtype, pointer_space
from ptodialect.executor.elements import DType
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import ChipBuffer, Pointer
from ptodialect.executor.machine.tiles import Chip, Tile
from ptodialect.executor.registry import semantics
from ptodialect.standard.integers import wrapped

_POINTEE = {"dtype": lambda op: pointee_dtype(op.results[0].type)}
_FROM_INTEGER = {**_POINTEE, "address": lambda op: op.operands[0]}


def _from_integer(op: Any) -> bool:
    return not is_global(op.operands[0].type) and not is_chip_pointer(op.operands[0].type)


def _memory(op: Any) -> str | None:
    space = pointer_space(op.results[0].type)
    return space and space.value


@semantics("pto.addptr", role="view", batches=True)
def addptr(ptr: Pointer, offset: int) -> Pointer:
    return ptr.moved(offset * ptr.dtype.itemsize)


@semantics(
    "pto.ptrtoint",
    "pto.castptr",
    role="view",
    when=lambda op: _memory(op) is None,
    given={"ptr": lambda op: op.operands[0], "width": lambda op: op.results[0].type.bitwidth},
)
def address_of(threads: Any, ptr: Pointer, width: int) -> Any:
    address: Any = ptr.address
    return address.astype(f"i{width // 8}") if threads and np.ndim(address) else wrapped(address, width)


@semantics(
    "pto.inttoptr",
    "pto.castptr",
    role="view",
    when=lambda op: _from_integer(op) and is_global(op.results[0].type),
    given=_FROM_INTEGER,
)
def global_pointer(core: CoreState, threads: Any, address: int, dtype: DType) -> Pointer:
    if threads and np.ndim(address):
        return threads.global_pointer(address, dtype)  # type: ignore[no-any-return]
    return core.machine.memory.pointer(address, dtype)


@semantics(
    "pto.inttoptr",
    "pto.castptr",
    role="view",
    when=lambda op: _from_integer(op) and is_chip_pointer(op.results[0].type),
    given={**_FROM_INTEGER, "memory": _memory},
    batches=True,
)
def chip_pointer(chip: Chip, memory: str, address: int, dtype: DType) -> Pointer:
    return Pointer(ChipBuffer(chip.memory(memory)), address, dtype)


@semantics("pto.castptr", role="view", given=_POINTEE, batches=True)
def castptr(input: Pointer, dtype: DType) -> Pointer:
    return input.cast(dtype)


@semantics("pto.tile_buf_addr", "pto.tensor_view_addr", role="view", given=_POINTEE)
def first_element(src: Tile | Pointer, dtype: DType) -> Pointer:
    if isinstance(src, Tile):
        return Pointer(ChipBuffer(src.place[0]), src.address, dtype)
    return src.cast(dtype)
