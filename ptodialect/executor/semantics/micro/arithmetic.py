"""Arithmetic on vector registers, lane by lane."""

from typing import Any

import numpy as np

from ptodialect.executor import arithmetic
from ptodialect.executor.elements import Array, bits
from ptodialect.executor.machine.registers import active_lanes, filled, lane_value, mask_of, predicate
from ptodialect.executor.semantics.micro.registers import EXTREME_NOTE, lanewise, not_numbers, on_registers

SHIFT_NOTE = "A count that is negative, or the width or more, shifts every bit out."
_FUSED = "Floats are rounded once. Inactive lanes keep `{}`, since ptoas emits the merging instruction."


def _extreme(choose: np.ufunc, combine_signs: np.ufunc, lhs: Array, rhs: Any) -> Array:
    result: Array = choose(lhs, rhs)
    if result.dtype.kind not in "iu" and (tied := lhs == rhs).any():
        np.copyto(bits(result), combine_signs(bits(lhs), bits(rhs)), where=tied)
    return result


def maximum(lhs: Array, rhs: Any) -> Array:
    return _extreme(np.maximum, np.bitwise_and, lhs, rhs)


def minimum(lhs: Array, rhs: Any) -> Array:
    return _extreme(np.minimum, np.bitwise_or, lhs, rhs)


def multiply_add(lhs: Array, rhs: Any, addend: Array) -> Any:
    """A double holds the product of two narrower floats exactly."""
    if lhs.dtype.kind in "iu":
        return lhs * rhs + addend
    return (lhs.astype(np.float64) * rhs.astype(np.float64) + addend.astype(np.float64)).astype(lhs.dtype)


@lanewise("pto.vabs")
def vabs(input: Array) -> Any:
    return np.abs(input)


@lanewise("pto.vneg")
def vneg(input: Array) -> Array:
    return -input


@lanewise("pto.vexp")
def vexp(input: Array) -> Any:
    return np.exp(input).astype(input.dtype, copy=False)


@lanewise("pto.vln")
def vln(input: Array) -> Any:
    return np.log(input).astype(input.dtype, copy=False)


@lanewise("pto.vsqrt")
def vsqrt(input: Array) -> Any:
    return np.sqrt(input).astype(input.dtype, copy=False)


@lanewise("pto.vrelu", note=EXTREME_NOTE)
def vrelu(input: Array) -> Array:
    return maximum(input, lane_value(0, input.dtype))


@lanewise("pto.vnot", bitwise=True)
def vnot(input: Array) -> Array:
    return (~bits(input)).view(input.dtype)


@lanewise("pto.vadd")
def vadd(lhs: Array, rhs: Array) -> Any:
    return lhs + rhs


@lanewise("pto.vsub")
def vsub(lhs: Array, rhs: Array) -> Any:
    return lhs - rhs


@lanewise("pto.vmul")
def vmul(lhs: Array, rhs: Array) -> Any:
    return lhs * rhs


@lanewise("pto.vdiv", note="Integers divide toward zero, and give 0 for a zero divisor.")
def vdiv(lhs: Array, rhs: Array) -> Array:
    quotient = np.empty(np.broadcast(lhs, rhs).shape, lhs.dtype)
    arithmetic.divide(lhs, rhs, out=quotient)
    return quotient


@lanewise("pto.vmax", note=EXTREME_NOTE)
def vmax(lhs: Array, rhs: Array) -> Array:
    return maximum(lhs, rhs)


@lanewise("pto.vmin", note=EXTREME_NOTE)
def vmin(lhs: Array, rhs: Array) -> Array:
    return minimum(lhs, rhs)


def _leaky(values: Array, slope: Any) -> Array:
    return np.where(values >= 0, values, values * slope)


@lanewise("pto.vprelu")
def vprelu(lhs: Array, rhs: Array) -> Array:
    return _leaky(lhs, rhs)


@lanewise("pto.vand", bitwise=True)
def vand(lhs: Array, rhs: Array) -> Any:
    return (bits(lhs) & bits(rhs)).view(lhs.dtype)


@lanewise("pto.vor", bitwise=True)
def vor(lhs: Array, rhs: Array) -> Any:
    return (bits(lhs) | bits(rhs)).view(lhs.dtype)


@lanewise("pto.vxor", bitwise=True)
def vxor(lhs: Array, rhs: Array) -> Any:
    return (bits(lhs) ^ bits(rhs)).view(lhs.dtype)


def shift_counts(counts: Any, shifted: Array) -> Any:
    width = 8 * shifted.itemsize
    return np.where((counts < 0) | (counts > width), width, counts).astype(shifted.dtype)


_SHIFT_OPERANDS = {"value": lambda op: op.operands[0], "count": lambda op: op.operands[1]}


@lanewise("pto.vshl", "pto.vshls", bitwise=True, given=_SHIFT_OPERANDS, note=SHIFT_NOTE)
def vshl(value: Array, count: Any) -> Any:
    return value << shift_counts(count, value)


@lanewise(
    "pto.vshr",
    "pto.vshrs",
    bitwise=True,
    given=_SHIFT_OPERANDS,
    note=f"Only unsigned lanes shift in zeros. {SHIFT_NOTE}",
)
def vshr(value: Array, count: Any) -> Any:
    return value >> shift_counts(count, value)


@on_registers(
    "pto.vaddc",
    "pto.vaddcs",
    "pto.vsubc",
    "pto.vsubcs",
    given={"subtracts": lambda op: "sub" in op.name, "carry_in": lambda op: getattr(op, "carry_in", None)},
)
def with_carry(
    lhs: Array, rhs: Array, carry_in: Array | None, mask: Array, subtracts: bool, sanitize: bool
) -> tuple[Array, Array]:
    """A subtraction adds the complement and a carry of one, so it carries where it does not borrow."""
    carry = subtracts if carry_in is None else carry_in[..., ::4]
    total = bits(lhs).astype(np.int64) + (~bits(rhs) if subtracts else bits(rhs)) + carry
    active = active_lanes(mask, 4)
    return predicate(total.astype(lhs.dtype), active, sanitize), mask_of(filled(total >> 32, active), 4)


@on_registers("pto.vmull")
def vmull(lhs: Array, rhs: Array, mask: Array, sanitize: bool) -> tuple[Array, ...]:
    product, active = lhs.astype(f"{lhs.dtype.kind}8") * rhs, active_lanes(mask, 4)
    return tuple(
        predicate(half.astype(lhs.dtype), active, sanitize, lhs, rhs) for half in (product, product >> 32)
    )


@lanewise("pto.vadds")
def vadds(input: Array, scalar: Any) -> Any:
    return input + lane_value(scalar, input.dtype)


@lanewise("pto.vmuls")
def vmuls(input: Array, scalar: Any) -> Any:
    return input * lane_value(scalar, input.dtype)


@lanewise("pto.vmaxs", note=EXTREME_NOTE)
def vmaxs(input: Array, scalar: Any) -> Array:
    return maximum(input, lane_value(scalar, input.dtype))


@lanewise("pto.vmins", note=EXTREME_NOTE)
def vmins(input: Array, scalar: Any) -> Array:
    return minimum(input, lane_value(scalar, input.dtype))


@lanewise("pto.vlrelu")
def vlrelu(input: Array, scalar: Any) -> Array:
    return _leaky(input, lane_value(scalar, input.dtype))


def _accumulated(kept: Array, mask: Array, sanitize: bool, *terms: Any) -> Array:
    result, active = (
        predicate(multiply_add(*terms), None, sanitize, *terms),
        active_lanes(mask, kept.itemsize),
    )
    return result if active is None else np.where(active, result, kept)


@on_registers("pto.vmula", refuse=not_numbers, note=_FUSED.format("acc"))
def vmula(acc: Array, lhs: Array, rhs: Array, mask: Array, sanitize: bool) -> Array:
    return _accumulated(acc, mask, sanitize, lhs, rhs, acc)


@on_registers("pto.vmadd", note=_FUSED.format("acc"))
def vmadd(acc: Array, lhs: Array, rhs: Array, mask: Array, sanitize: bool) -> Array:
    return _accumulated(acc, mask, sanitize, acc, lhs, rhs)


@on_registers("pto.vaxpy", note=_FUSED.format("src1"))
def vaxpy(src0: Array, src1: Array, alpha: Any, mask: Array, sanitize: bool) -> Array:
    return _accumulated(src1, mask, sanitize, src0, alpha, src1)


@on_registers("pto.vexpdif")
def vexpdif(input: Array, max: Array, mask: Array, part: str | None, sanitize: bool) -> Array:
    active = active_lanes(mask, input.itemsize)
    if input.itemsize == 2:
        lanes = np.s_[..., int(part == "ODD") :: 2]
        input, max = input[lanes].astype(np.float32), max[lanes].astype(np.float32)
        active = None if active is None else active[lanes]
    return predicate(np.exp(input - max), active, sanitize, input, max)
