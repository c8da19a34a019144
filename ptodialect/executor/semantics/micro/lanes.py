"""Filling, comparing, picking and reordering the lanes of vector registers."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import result_dtype
from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.registers import (
    active_lanes,
    filled,
    halves,
    interleaved,
    joined,
    lane_value,
    looked_up,
    mask_of,
    padded,
    predicate,
)
from ptodialect.executor.semantics.micro.registers import not_numbers, on_registers
from ptodialect.ir.micro.types import REGISTER_BYTES, VRegType

_DTYPE = {"dtype": result_dtype}
COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


@on_registers("pto.vbr", given=_DTYPE)
def vbr(value: Any, dtype: DType) -> Array:
    return np.repeat(np.atleast_1d(lane_value(value, dtype)), REGISTER_BYTES // dtype.itemsize, axis=-1)


@on_registers("pto.vdup", when=lambda op: isinstance(op.input.type, VRegType))
def vdup_lane(input: Array, mask: Array, position: str | None) -> Array:
    return vdup(input[..., -1:] if position == "HIGHEST" else input[..., :1], mask, input.dtype)


@on_registers("pto.vdup", given=_DTYPE)
def vdup(input: Any, mask: Array, dtype: DType) -> Array:
    return filled(vbr(input, dtype), active_lanes(mask, dtype.itemsize))


@on_registers(
    "pto.vci",
    given=_DTYPE,
    refuse=lambda op: None if op.order in (None, "ASC", "DESC") else f"{op.order!r} is no order",
)
def vci(index: Any, order: str | None, dtype: DType) -> Any:
    first, numbers = lane_value(index, dtype), np.arange(REGISTER_BYTES // dtype.itemsize).astype(dtype)
    return first - numbers if order == "DESC" else first + numbers


@on_registers("pto.vcmp", refuse=not_numbers)
def vcmp(src0: Array, src1: Array, mask: Array, cmp_mode: str, sanitize: bool) -> Array:
    flags = predicate(COMPARISONS[cmp_mode](src0, src1), None, sanitize, src0, src1)
    active = active_lanes(mask, src0.itemsize)
    return mask_of(flags if active is None else flags & active, src0.itemsize)


@on_registers("pto.vcmps", refuse=not_numbers)
def vcmps(src: Array, scalar: Any, mask: Array, cmp_mode: str, sanitize: bool) -> Array:
    return vcmp(src, lane_value(scalar, src.dtype), mask, cmp_mode, sanitize)


@on_registers("pto.vsel")
def vsel(src0: Array, src1: Array, mask: Array) -> Array:
    return np.where(mask[..., :: src0.itemsize], src0, src1)


@on_registers("pto.vselr", note="An index past the last lane wraps around.")
def vselr(src0: Array, src1: Array) -> Array:
    return looked_up(src0, bits(src1) & src0.shape[-1] - 1)


@on_registers(
    "pto.vselrv2",
    "pto.vaddreluconv",
    "pto.vmulconv",
    refuse=lambda op: "no public source says what it computes",
    note="Refused: no public source says what it computes, and ptoas cannot compile it.",
)
def undocumented() -> None:
    """Never called."""


@on_registers("pto.vsqz")
def vsqz(input: Array, mask: Array) -> Array:
    active = mask[..., :: input.itemsize]
    return looked_up(filled(input, active), np.argsort(~active, axis=-1, kind="stable"))


@on_registers("pto.vusqz", given=_DTYPE)
def vusqz(mask: Array, dtype: DType) -> Any:
    active = mask[..., :: dtype.itemsize]
    return (active.cumsum(axis=-1) - active).astype(dtype)


@on_registers("pto.vintlv")
def vintlv(lhs: Array, rhs: Array) -> tuple[Array, Array]:
    return halves(interleaved(lhs, rhs))


@on_registers("pto.vdintlv")
def vdintlv(lhs: Array, rhs: Array) -> tuple[Array, Array]:
    both = joined(lhs, rhs)
    return both[..., ::2], both[..., 1::2]


@on_registers("pto.vintlvv2")
def vintlvv2(lhs: Array, rhs: Array, part: str) -> Array:
    return vintlv(lhs, rhs)[part == "HIGHER"]


@on_registers("pto.vdintlvv2")
def vdintlvv2(lhs: Array, rhs: Array, part: str) -> Array:
    return vdintlv(lhs, rhs)[part == "HIGHER"]


@on_registers("pto.vpack", given=_DTYPE)
def vpack(src: Array, part: str, dtype: DType) -> Array:
    lanes = src.shape[-1]
    return padded(src.astype(dtype), 2 * lanes, lanes * (part == "HIGHER"))


@on_registers(
    "pto.vsunpack",
    "pto.vzunpack",
    given={**_DTYPE, "kind": lambda op: "i" if op.name == "pto.vsunpack" else "u"},
)
def unpack(src: Array, part: Any, kind: str, dtype: DType) -> Array:
    if np.any(part >> 1):
        raise invalid(f"a register has the halves 0 and 1, and this asks for {part}")
    lower, higher = halves(src.view(f"{kind}{src.itemsize}"))
    return np.where(part, higher, lower).astype(dtype)
