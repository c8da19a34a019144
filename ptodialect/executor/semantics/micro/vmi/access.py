"""Loads and stores of virtual vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.ir import Operation

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.machine.registers import interleaved, mask_of, padded, reinterpreted, undefined
from ptodialect.executor.machine.vector_unit import Offset, vector_unit
from ptodialect.executor.semantics.micro.access import strided_blocks
from ptodialect.executor.semantics.micro.vmi.vectors import RESULT, active_flags, nothing_to_merge, on_vectors
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.vmi.types import VmiVRegType

_GIVEN: dict[str, Callable[[Any], Any]] = {
    **RESULT,
    "op": lambda op: op,
    "size": lambda op: op.item_bytes,
    "alignment": lambda op: op.alignment,
    "length": lambda op: op.rows().length,
    "groups": lambda op: op.rows().groups,
    "stride": lambda op: op.rows().stride,
    "mask": lambda op: getattr(op, "mask", None),
    "passthru": lambda op: getattr(op, "passthru", None),
    "repeat_stride": lambda op: getattr(op, "repeat_stride", None) or 0,
    "indices": lambda op: getattr(op, "indices", None) or op.offsets,
    "value": lambda op: op.operands[0],
}
_BLOCKS = "A 32-byte block takes part if any of its lanes does."


def _by_blocks(op: Any) -> Any:
    return op.by_blocks


def _unknown_widening(op: Any) -> str | None:
    if getattr(op, "dist_mode", None) != "unpack":
        return None
    old, new = element_name(op.source.type), element_name(op.results[0].type)
    fills_with_zeros = old.startswith(("i", "ui")) and new.startswith(("i", "ui", "si"))
    widens = op.item_bytes < RESULT["dtype"](op).itemsize
    return None if fills_with_zeros and widens else f"no source says how `unpack` makes {new} of {old}"


def _widened(data: Array, size: int, dtype: DType) -> Array:
    """Bytes as elements of `size` bytes, filled up with zeros to those of `dtype`."""
    if size < dtype.itemsize:
        data = reinterpreted(data, f"u{size}").astype(f"u{dtype.itemsize}")
    return reinterpreted(data, dtype)


def _unlike_results(op: Any) -> str | None:
    lanes = {result.type.lanes for result in op.results}
    return "its two vectors differ in length" if len(lanes) > 1 else None


@on_vectors(
    *("load", "group_load", "group_slot_load", "group_broadcast_load", "deinterleave_load"),
    given={**_GIVEN, "vectors": lambda op: len(op.results)},
)
@on_vectors(
    "vload",
    given={**_GIVEN, "vectors": lambda op: len(op.results)},
    refuse=(_unknown_widening, _unlike_results),
    note="`unpack` runs only from unsigned or signless integers, which it fills with zeros. "
    "ptoas cannot compile it, and no source says how it widens other types.",
)
def load(
    core: CoreState,
    source: Pointer,
    offset: Offset,
    length: int,
    groups: int,
    stride: Offset,
    size: int,
    alignment: int,
    vectors: int,
    dtype: DType,
    lanes: int,
) -> Any:
    if groups == 1:
        data = vector_unit(core).read(source, offset * size, length * size, alignment)
    else:
        starts = (offset + stride * np.arange(groups)) * size
        data = vector_unit(core).gather(source, starts, length * size, None, alignment)
    elements = _widened(data, size, dtype)
    if vectors == 2:
        return elements[..., ::2], elements[..., 1::2]
    return elements if length * groups == lanes else elements.repeat(lanes // (length * groups), axis=-1)


@on_vectors(
    *("store", "masked_store", "group_store", "interleave_store"),
    given={**_GIVEN, "values": lambda op: tuple(v for v in op.operands if isinstance(v.type, VmiVRegType))},
)
@on_vectors(
    "vstore",
    given=_GIVEN,
    note="Inactive lanes leave memory alone, though the manual says that `zero` stores zeros. "
    "With `dintlv`, ptoas ignores the mask.",
)
def store(
    core: CoreState,
    op: Operation,
    values: tuple[Array, ...],
    destination: Pointer,
    offset: Offset,
    mask: Array | None,
    groups: int,
    stride: Offset,
    size: int,
    alignment: int,
) -> None:
    value, active = (values[0], active_flags(mask)) if len(values) == 1 else (interleaved(*values), None)
    elements = bits(value).astype(f"u{size}", copy=False)
    if groups == 1:
        vector_unit(core, op).write(destination, offset * size, elements, active, alignment)
    else:
        starts = (offset + stride * np.arange(groups)) * size
        vector_unit(core, op).scatter(destination, starts, elements, None, alignment)


def _blocks(
    first: Offset, block_stride: Offset, repeat_stride: Offset, mask: Array | None, lanes: int, size: int
) -> tuple[Array, Array]:
    flags = mask_of(np.ones(lanes) if mask is None else mask, size)
    flags = padded(flags, -(-lanes * size // BLOCK_BYTES) * BLOCK_BYTES)
    return strided_blocks(block_stride, first + (repeat_stride & 0xFFFF) * BLOCK_BYTES, flags)


@on_vectors("vload", when=_by_blocks, given=_GIVEN)
@on_vectors("stride_load", given=_GIVEN, note=_BLOCKS)
def load_blocks(
    core: CoreState,
    source: Pointer,
    offset: Offset,
    block_stride: Offset,
    repeat_stride: Offset,
    mask: Array | None,
    size: int,
    dtype: DType,
    lanes: int,
) -> Array:
    starts, active = _blocks(offset * size, block_stride, repeat_stride, mask, lanes, size)
    data = vector_unit(core).gather(source, starts, BLOCK_BYTES, active, BLOCK_BYTES)
    return reinterpreted(data, dtype)[..., :lanes]


@on_vectors("vstore", when=_by_blocks, given=_GIVEN)
@on_vectors("stride_store", "vsstb", given=_GIVEN, note=_BLOCKS)
def store_blocks(
    core: CoreState,
    op: Operation,
    value: Array,
    destination: Pointer,
    offset: Offset,
    block_stride: Offset,
    repeat_stride: Offset,
    mask: Array | None,
    size: int,
    sanitize: bool,
) -> None:
    lanes = value.shape[-1]
    starts, active = _blocks(offset * size, block_stride, repeat_stride, mask, lanes, size)
    blocks = padded(value, starts.shape[-1] * BLOCK_BYTES // size)
    if sanitize:
        blocks = undefined(blocks, np.arange(blocks.shape[-1]) < lanes)
    vector_unit(core, op).scatter(destination, starts, blocks, active, BLOCK_BYTES)


def _gathered(
    core: CoreState, source: Pointer, starts: Array, mask: Array, passthru: Array | None, dtype: DType
) -> Array:
    """The element at each of these bytes. Without `passthru`, inactive lanes are zero."""
    size = source.dtype.itemsize
    elements = _widened(vector_unit(core).gather(source, starts, size, mask), size, dtype)
    return elements if passthru is None else np.where(mask, elements, passthru)


@on_vectors("masked_load", given=_GIVEN, note="As ptoas emits it, inactive lanes too must lie in the memory.")
def masked_load(
    core: CoreState,
    source: Pointer,
    offset: Offset,
    mask: Array,
    passthru: Array,
    alignment: int,
    dtype: DType,
    lanes: int,
    sanitize: bool,
) -> Array:
    size = dtype.itemsize
    data = vector_unit(core).read(source, offset * size, lanes * size, alignment)
    if sanitize:  # Only the active lanes can race.
        return _gathered(core, source, (offset + np.arange(lanes)) * size, mask, passthru, dtype)
    return np.where(mask, reinterpreted(data, dtype), passthru)


def _packed(offset: Offset, mask: Array, size: int) -> Any:
    """Where the active lanes lie when there are no gaps between them."""
    return (offset + mask.cumsum(axis=-1) - mask) * size


@on_vectors("expand_load", given=_GIVEN)
def expand_load(
    core: CoreState, source: Pointer, offset: Offset, mask: Array, passthru: Array, dtype: DType
) -> Array:
    return _gathered(core, source, _packed(offset, mask, dtype.itemsize), mask, passthru, dtype)


@on_vectors("compress_store", given=_GIVEN)
def compress_store(
    core: CoreState, op: Operation, value: Array, destination: Pointer, offset: Offset, mask: Array, size: int
) -> None:
    vector_unit(core, op).scatter(destination, _packed(offset, mask, size), value, mask, size)


def _unlike_offsets(op: Any) -> str | None:
    same = op.offsets.type.lanes == op.result.type.lanes
    return None if same else "no source says which offset a lane takes when their numbers differ"


@on_vectors("gather", "vgather", given={**_GIVEN, "unit": _GIVEN["size"]}, refuse=(nothing_to_merge,))
@on_vectors(
    "vgatherb",
    given={**_GIVEN, "unit": lambda op: 1},
    refuse=(nothing_to_merge, _unlike_offsets),
    note="It runs with one offset for each lane, as the manual gives it. ptoas cannot compile it.",
)
def gather(
    core: CoreState,
    source: Pointer,
    indices: Array,
    mask: Array,
    passthru: Array | None,
    unit: int,
    dtype: DType,
) -> Array:
    return _gathered(core, source, bits(indices).astype(np.int64) * unit, mask, passthru, dtype)


@on_vectors(
    "scatter",
    "vscatter",
    given=_GIVEN,
    note="Of two lanes with one index the later wins. A device may keep either, "
    "so the sanitizer takes it as undefined.",
)
def scatter(
    core: CoreState, op: Operation, value: Array, destination: Pointer, indices: Array, mask: Array, size: int
) -> None:
    vector_unit(core, op).scatter(destination, bits(indices).astype(np.int64) * size, value, mask, size)
