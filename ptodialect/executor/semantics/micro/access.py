"""Loads and stores between the unified buffer and the vector unit's registers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.ir import Operation

from ptodialect.executor.declarations import element_dtype, pointee_dtype
from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.machine.registers import active_lanes, interleaved, reinterpreted, spread
from ptodialect.executor.machine.vector_unit import Offset, vector_unit
from ptodialect.executor.semantics.micro.registers import on_registers
from ptodialect.ir.effects import Traffic
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.types import REGISTER_BYTES

_BLOCKS = np.arange(REGISTER_BYTES // BLOCK_BYTES)
_CHANNELS = "no source says how its distribution splits or merges channels"

# What a contiguous access declares.
ADDRESSING: dict[str, Callable[[Any], Any]] = {
    "op": lambda op: op,
    "dtype": lambda op: element_dtype(op.results[0].type),
    "family": lambda op: op.addressing().distribution.family,
    "length": lambda op: op.addressing().distribution.length,
    "width": lambda op: op.addressing().distribution.width,
    "alignment": lambda op: op.alignment,
    "unit": lambda op: op.addressing().unit,
    "advances": lambda op: op.advances,
}


def displacement(offset: Offset, unit: int, advances: bool) -> Offset:
    return 0 if advances else offset * unit


def with_pointer(pointer: Pointer, offset: Any, unit: int, advances: bool, *results: Any) -> Any:
    """An op's results, and after them its pointer if it advances that."""
    if advances:
        results = (*results, pointer.moved(offset * unit))
    return results[0] if len(results) == 1 else results


def _unmodelled(op: Any) -> str | None:
    return _CHANNELS if op.addressing().distribution.family.endswith("CHN") else None


def _distributed(data: Array, family: str, width: int) -> Array:
    """The bytes of memory, laid over a register's."""
    if family == "NORM":
        return data
    elements, ways = data.view(f"V{width}"), REGISTER_BYTES // data.shape[-1]
    if family == "DS":
        return elements[..., ::2]
    return spread(elements, ways) if family == "UNPK" else elements.repeat(ways, axis=-1)


@on_registers("pto.uvld", given=ADDRESSING)
@on_registers(
    "pto.vlds",
    given=ADDRESSING,
    refuse=_unmodelled,
    note="The `SPLT` distributions are refused, since no source says which channel they take.",
)
def vlds(
    core: CoreState,
    source: Pointer,
    offset: Offset,
    unit: int,
    advances: bool,
    family: str,
    length: int,
    width: int,
    alignment: int,
    dtype: DType,
) -> Any:
    data = vector_unit(core).read(source, displacement(offset, unit, advances), length, alignment)
    register = reinterpreted(_distributed(data, family, width), dtype)
    return with_pointer(source, offset, unit, advances, register)


@on_registers("pto.vldsx2", given=ADDRESSING)
def vldsx2(
    core: CoreState, source: Pointer, offset: Offset, unit: int, advances: bool, width: int, dtype: DType
) -> Any:
    start = displacement(offset, unit, advances)
    elements = vector_unit(core).read(source, start, 2 * REGISTER_BYTES, BLOCK_BYTES).view(f"V{width}")
    even, odd = (reinterpreted(elements[..., first::2], dtype) for first in (0, 1))
    return with_pointer(source, offset, unit, advances, even, odd)


@on_registers(
    "pto.vsts",
    given=ADDRESSING,
    refuse=_unmodelled,
    note="The `MRG` distributions are refused, since no source gives their order and A5 does not run them.",
)
def vsts(
    core: CoreState,
    op: Operation,
    value: Array,
    destination: Pointer,
    offset: Offset,
    mask: Array,
    unit: int,
    advances: bool,
    family: str,
    length: int,
    width: int,
    alignment: int,
) -> Any:
    lanes, active = reinterpreted(value, f"u{width}"), active_lanes(mask, width)
    if family == "1PT":
        lanes, active = lanes[..., :1], None
    elif family == "PK":
        lanes = lanes.astype(f"u{width * length // REGISTER_BYTES}")
    vector_unit(core, op).write(destination, displacement(offset, unit, advances), lanes, active, alignment)
    return with_pointer(destination, offset, unit, advances)


@on_registers("pto.vstsx2", given=ADDRESSING)
def vstsx2(
    core: CoreState,
    op: Operation,
    low: Array,
    high: Array,
    destination: Pointer,
    offset: Offset,
    unit: int,
    width: int,
) -> None:
    lanes = interleaved(reinterpreted(low, f"u{width}"), reinterpreted(high, f"u{width}"))
    vector_unit(core, op).write(destination, offset * unit, lanes, None, BLOCK_BYTES)


def strided_blocks(block_stride: Offset, first: Offset, mask: Array) -> tuple[Array, Array]:
    """The offset of each block, and whether any of its lanes is active."""
    offsets = first + (block_stride & 0xFFFF) * np.arange(0, mask.shape[-1], BLOCK_BYTES)
    return offsets, np.asarray(mask.reshape(*mask.shape[:-1], -1, BLOCK_BYTES).any(axis=-1))


@on_registers("pto.vsldb", given=ADDRESSING)
def vsldb(
    core: CoreState,
    source: Pointer,
    block_stride: Offset,
    repeat_stride: Offset,
    mask: Array,
    advances: bool,
    dtype: DType,
) -> Any:
    step = repeat_stride & 0xFFFF, BLOCK_BYTES, advances
    offsets, active = strided_blocks(block_stride, displacement(*step), mask)
    data = vector_unit(core).gather(source, offsets, BLOCK_BYTES, active, BLOCK_BYTES)
    return with_pointer(source, *step, reinterpreted(data, dtype))


@on_registers("pto.vsstb", given=ADDRESSING)
def vsstb(
    core: CoreState,
    op: Operation,
    value: Array,
    destination: Pointer,
    block_stride: Offset,
    repeat_stride: Offset,
    mask: Array,
    advances: bool,
) -> Any:
    step = repeat_stride & 0xFFFF, BLOCK_BYTES, advances
    offsets, active = strided_blocks(block_stride, displacement(*step), mask)
    vector_unit(core, op).scatter(destination, offsets, value, active, BLOCK_BYTES)
    return with_pointer(destination, *step)


def _too_wide(op: Any) -> str | None:
    wider = pointee_dtype(op.source.type).itemsize > element_dtype(op.result.type).itemsize
    return "its elements do not fit in its lanes" if wider else None


@on_registers("pto.vgather2", "pto.vgather2_bc", given=ADDRESSING, refuse=_too_wide)
def vgather2(core: CoreState, source: Pointer, offsets: Array, mask: Array, dtype: DType) -> Array:
    size, active = source.dtype.itemsize, active_lanes(mask, dtype.itemsize)
    data = vector_unit(core).gather(source, bits(offsets).astype(np.int64) * size, size, active, size)
    return reinterpreted(reinterpreted(data, f"u{size}").astype(f"u{dtype.itemsize}", copy=False), dtype)


@on_registers(
    "pto.vgatherb", given=ADDRESSING, note="The first eight lanes of `mask` govern the eight blocks."
)
def vgatherb(core: CoreState, source: Pointer, offsets: Array, mask: Array, dtype: DType) -> Array:
    offsets, active = bits(offsets)[..., : _BLOCKS.size], mask[..., ::4][..., : _BLOCKS.size]
    return reinterpreted(vector_unit(core).gather(source, offsets, BLOCK_BYTES, active, BLOCK_BYTES), dtype)


@on_registers(
    "pto.vscatter",
    given=ADDRESSING,
    note="Of two lanes with one offset the later wins. A device may keep either, "
    "so the sanitizer takes it as undefined.",
)
def vscatter(
    core: CoreState, op: Operation, value: Array, destination: Pointer, offsets: Array, mask: Array
) -> None:
    size, active = value.itemsize, active_lanes(mask, offsets.itemsize)
    places = bits(offsets).astype(np.int64) * size
    vector_unit(core, op).scatter(destination, places, value[..., :: offsets.itemsize // size], active, size)


def packed_flags(flags: Array) -> Array:
    """As memory holds them, lowest bit first."""
    return np.packbits(flags, axis=-1, bitorder="little")


@on_registers("pto.plds", "pto.pldi", given=ADDRESSING)
def plds(
    core: CoreState,
    source: Pointer,
    offset: Offset,
    unit: int,
    advances: bool,
    family: str,
    length: int,
    alignment: int,
) -> Any:
    data = vector_unit(core).read(source, displacement(offset, unit, advances), length, alignment)
    flags = _distributed(np.unpackbits(data, axis=-1, bitorder="little"), family, 1)
    return with_pointer(source, offset, unit, advances, reinterpreted(flags, "?"))


@on_registers("pto.psts", "pto.psti", given=ADDRESSING)
def psts(
    core: CoreState,
    op: Operation,
    value: Array,
    destination: Pointer,
    offset: Offset,
    unit: int,
    advances: bool,
    family: str,
    alignment: int,
) -> Any:
    data = packed_flags(value[..., ::2] if family == "PK" else value)
    vector_unit(core, op).write(destination, displacement(offset, unit, advances), data, None, alignment)
    return with_pointer(destination, offset, unit, advances)


def _orders_stores_before_loads(op: Any) -> bool:
    return Traffic.VECTOR_STORE in op.barrier.first and Traffic.VECTOR_LOAD in op.barrier.then


@on_registers("pto.mem_bar", given={"finishes_stores": _orders_stores_before_loads})
def mem_bar(core: CoreState, finishes_stores: bool) -> None:
    if finishes_stores:
        vector_unit(core).finish_stores()
