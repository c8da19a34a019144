"""Filling the lanes of virtual vectors, reordering them, and laying them over registers."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import element_dtype
from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.machine.registers import filled, lane_value, looked_up, predicate, undefined
from ptodialect.executor.semantics.micro import lanes as physical
from ptodialect.executor.semantics.micro.vmi.vectors import RESULT, groups_of, lane_dtype, on_vectors
from ptodialect.ir.micro.types import REGISTER_BYTES
from ptodialect.ir.micro.vmi.types import GROUP_SLOTS, VmiMaskType
from ptodialect.ir.versions import Version, version_of

_FLAG = np.dtype(bool)
_MASKED_SINCE = Version.of("0.74")
_MASK = {"mask": lambda op: op.mask if version_of(op) >= _MASKED_SINCE else None}
_UNMASKED = f"Inactive lanes of both results are zero, but before {_MASKED_SINCE} ptoas ignores the mask."


def _held_as(type: Any) -> DType:
    return _FLAG if isinstance(type, VmiMaskType) else lane_dtype(type)


def _listed(op: Any) -> Array:
    dtype = _held_as(op.result.type)
    values = np.frombuffer(op.value.data.data, f"u{dtype.itemsize}")
    return values != 0 if dtype == _FLAG else values.view(dtype)


@on_vectors("constant", "constant_mask", given={"values": _listed})
def constant(values: Array) -> Array:
    return values


@on_vectors("broadcast", "vbrc", "group_broadcast", given={**RESULT, "value": lambda op: op.operands[0]})
def broadcast(value: Any, dtype: DType, lanes: int) -> Array:
    values = np.atleast_1d(lane_value(value, dtype))
    return values.repeat(lanes // values.shape[-1], axis=-1)


@on_vectors("iota", "group_iota", "vci", given={**RESULT, "groups": groups_of})
def iota(base: Any, order: str | None, groups: int, dtype: DType, lanes: int) -> Any:
    first, steps = lane_value(base, dtype), (np.arange(lanes) % (lanes // groups)).astype(dtype)
    return first - steps if order == "DESC" else first + steps


@on_vectors("shuffle", given={"indices": lambda op: np.array(op.indices)})
def shuffle(source: Array, indices: Array) -> Array:
    return source[..., indices]


@on_vectors("vselr", note="An index past the last lane wraps around, and to the sanitizer is undefined.")
def vselr(source: Array, index: Array, sanitize: bool) -> Array:
    places, lanes = bits(index).astype(np.intp), source.shape[-1]
    result = looked_up(source, places % lanes)
    return undefined(predicate(result, None, sanitize, index), places < lanes) if sanitize else result


@on_vectors("vintlv", given=_MASK, note=_UNMASKED)
def vintlv(lhs: Array, rhs: Array, mask: Array | None) -> tuple[Array, ...]:
    return tuple(filled(half, mask) for half in physical.vintlv(lhs, rhs))


@on_vectors(
    "vdintlv", given=_MASK, note=f"It undoes `vintlv`, though the manual's formula does not. {_UNMASKED}"
)
def vdintlv(lhs: Array, rhs: Array, mask: Array | None) -> tuple[Array, ...]:
    return tuple(filled(half, mask) for half in physical.vdintlv(lhs, rhs))


@on_vectors("channel_split", given={"ways": lambda op: len(op.results)})
def channel_split(source: Array, ways: int) -> tuple[Array, ...]:
    return tuple(source[..., first::ways] for first in range(ways))


@on_vectors("channel_merge")
def channel_merge(inputs: tuple[Array, ...]) -> Array:
    rounds = np.stack(np.broadcast_arrays(*inputs), axis=-1)
    return rounds.reshape(*rounds.shape[:-2], -1)


@on_vectors("ensure_layout", "ensure_mask_layout", "ensure_mask_granularity")
def same_lanes(source: Array) -> Array:
    return source


def _places(type: Any) -> Array:
    """Where each lane lies in the registers that hold it, when those are laid end to end."""
    layout, lanes = type.layout, np.arange(type.lanes)
    # A mask spaces its flags out by being coarser, and has one for each byte.
    is_mask = isinstance(type, VmiMaskType)
    step = type.register.lane_bits // 8 if is_mask else layout.lane_stride
    capacity = REGISTER_BYTES if is_mask else type.register.lanes
    if layout.kind == GROUP_SLOTS:
        slots = layout.slots or capacity // (step if is_mask else 1)
        return lanes // slots * capacity + lanes % slots * step  # type: ignore[no-any-return]
    block = layout.block(capacity // step if is_mask else capacity)
    places, first = np.empty_like(lanes), 0
    for turn in range(layout.factor):
        if (share := lanes[lanes // block % layout.factor == turn]).size:
            places[share] = first + np.arange(share.size) * step
            first = (places[share[-1]] // capacity + 1) * capacity
    return places


def _overflows(op: Any) -> str | None:
    type = (op.source if op.name.endswith("unpack") else op.result).type
    places, capacity = _places(type), getattr(type.register, "lanes", REGISTER_BYTES)
    fits = places.max() < len(op.parts) * capacity and np.unique(places).size == type.lanes
    return None if fits else "its layout has more slots than a register has lanes"


def _register_dtype(op: Any) -> DType:
    return _FLAG if isinstance(op.source.type, VmiMaskType) else element_dtype(op.source.type)


@on_vectors(
    "unpack",
    given={"places": lambda op: _places(op.source.type), "count": lambda op: len(op.parts)}
    | {"dtype": _register_dtype},
    refuse=(_overflows,),
    note="Lanes that the layout leaves over are zero, and to the sanitizer undefined.",
)
def unpack(source: Array, places: Array, count: int, dtype: DType, sanitize: bool) -> Any:
    registers = np.zeros((*source.shape[:-1], count * REGISTER_BYTES // dtype.itemsize), dtype)
    registers[..., places] = source.view(dtype)
    if sanitize and dtype != _FLAG:
        registers = undefined(registers, np.isin(np.arange(registers.shape[-1]), places))
    return tuple(np.split(registers, count, axis=-1)) if count > 1 else registers


@on_vectors(
    "pack",
    given={"places": lambda op: _places(op.result.type), "dtype": lambda op: _held_as(op.result.type)},
    refuse=(_overflows,),
)
def pack(parts: tuple[Array, ...], places: Array, dtype: DType) -> Array:
    return np.concatenate(np.broadcast_arrays(*parts), axis=-1)[..., places].view(dtype)


@on_vectors("vunzip", given=RESULT, selects=True)
def vunzip(source: Array, dtype: DType) -> tuple[Array, Array]:
    halves = np.ascontiguousarray(source).view(dtype)
    return halves[..., ::2].copy(), halves[..., 1::2].copy()


@on_vectors("vzip", given=RESULT, selects=True)
def vzip(low: Array, high: Array, dtype: DType) -> Array:
    return np.stack(np.broadcast_arrays(low, high), axis=-1).view(dtype)[..., 0]
