"""Making and combining masks."""

from functools import cache
from typing import Any

import numpy as np

from ptodialect.executor.elements import Array
from ptodialect.executor.machine.registers import (
    FULL_MASKS,
    halves,
    interleaved,
    joined,
    mask_of,
    padded,
    reinterpreted,
    spread,
)
from ptodialect.executor.semantics.micro.registers import on_registers
from ptodialect.ir.micro.masks import pattern_lanes
from ptodialect.ir.micro.types import REGISTER_BYTES

_SIZE = {"size": lambda op: op.results[0].type.lane_bits // 8}
_UNSIGNED = "The count is unsigned, as in the device's intrinsic, so a negative one picks every lane."


@cache
def _leading(size: int) -> Array:
    """Row `n` is the mask of the first `n` lanes."""
    lanes = REGISTER_BYTES // size
    return mask_of(np.tri(lanes + 1, lanes, -1, bool), size)


def _first(count: Any, size: int) -> Any:
    lanes = REGISTER_BYTES // size
    if isinstance(count, int):
        return FULL_MASKS[size] if count >= lanes else _leading(size)[max(count, 0)]
    return FULL_MASKS[size] if count.min() >= lanes else _leading(size).take(count[..., 0], 0, mode="clip")


@on_registers(
    *("pto.pset_b8", "pto.pset_b16", "pto.pset_b32", "pto.pge_b8", "pto.pge_b16", "pto.pge_b32"),
    given=_SIZE,
    note="`PAT_H` and `PAT_Q` are the lowest half and quarter, as in the device's headers, though ptoas's "
    "manual says the highest. `PAT_M3` and `PAT_M4` are the lanes whose numbers are multiples of 3 and 4.",
)
def pset(pattern: str, size: int) -> Any:
    lanes = pattern_lanes(pattern, REGISTER_BYTES // size)
    if lanes.step == 1:
        return _first(len(lanes), size)
    return mask_of(np.arange(lanes.stop) % lanes.step == 0, size)


@on_registers("pto.plt_b8", "pto.plt_b16", "pto.plt_b32", given=_SIZE, note=_UNSIGNED)
def plt(scalar: Any, size: int) -> tuple[Array, Any]:
    lanes = REGISTER_BYTES // size
    if isinstance(scalar, np.ndarray) and scalar.min() >= lanes:
        return FULL_MASKS[size], scalar - lanes
    count = scalar & 0xFFFF_FFFF
    left = (count - lanes) * (count > lanes)
    return _first(count, size), (left ^ 0x8000_0000) - 0x8000_0000


@on_registers("pto.pltm_b8", "pto.pltm_b16", "pto.pltm_b32", given=_SIZE, note=_UNSIGNED)
def pltm(loop: Any, bound: Any, size: int) -> Any:
    return _first((bound & 0xFFFF_FFFF) - (loop & 0xFFFF) * (REGISTER_BYTES // size), size)


@on_registers("pto.pintlv_b8", "pto.pintlv_b16", "pto.pintlv_b32", given=_SIZE)
def pintlv(lhs: Array, rhs: Array, size: int) -> tuple[Array, Array]:
    both = interleaved(reinterpreted(lhs, f"u{size}"), reinterpreted(rhs, f"u{size}"))
    return halves(reinterpreted(both, "?"))


@on_registers("pto.pdintlv_b8", "pto.pdintlv_b16", "pto.pdintlv_b32", given=_SIZE)
def pdintlv(lhs: Array, rhs: Array, size: int) -> tuple[Array, Array]:
    both = reinterpreted(joined(lhs, rhs), f"u{size}")
    return reinterpreted(both[..., ::2], "?"), reinterpreted(both[..., 1::2], "?")


@on_registers("pto.pand")
def pand(src0: Array, src1: Array, mask: Array) -> Any:
    return src0 & src1 & mask


@on_registers("pto.por")
def por(src0: Array, src1: Array, mask: Array) -> Any:
    return (src0 | src1) & mask


@on_registers("pto.pxor")
def pxor(src0: Array, src1: Array, mask: Array) -> Any:
    return (src0 ^ src1) & mask


@on_registers("pto.psel")
def psel(src0: Array, src1: Array, mask: Array) -> Array:
    return np.where(mask, src0, src1)


@on_registers("pto.pnot")
def pnot(input: Array, mask: Array) -> Any:
    return ~input & mask


@on_registers("pto.pbitcast")
def pbitcast(input: Array) -> Array:
    return input


@on_registers("pto.ppack")
def ppack(input: Array, part: str) -> Array:
    return padded(input[..., ::2], REGISTER_BYTES, REGISTER_BYTES // 2 * (part == "HIGHER"))


@on_registers("pto.punpack")
def punpack(input: Array, part: str) -> Array:
    return spread(halves(input)[part == "HIGHER"], 2)
