"""Arithmetic on virtual vectors, lane by lane. One function serves an op's masked and unmasked forms."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

import numpy as np

from ptodialect.executor.declarations import element_dtype
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.registers import filled, lane_value, mask_of, predicate
from ptodialect.executor.semantics.micro import arithmetic as physical
from ptodialect.executor.semantics.micro.registers import EXTREME_NOTE, not_numbers
from ptodialect.executor.semantics.micro.vmi.vectors import active_flags, nothing_to_merge, on_vectors

_Function = Callable[..., Any]
_UNSIGNED = "Signless integers are unsigned."
_FUSED = "Floats are rounded once."


def _unmasked(op: Any) -> tuple[Any, ...]:
    return tuple(op.operands if getattr(op, "mask", None) is None else op.operands[:-1])


_OPERANDS = {
    "operands": _unmasked,
    "mask": lambda op: getattr(op, "mask", None),
    "kept": lambda op: op.merges_into,
}


def _lanewise(
    *names: str, bitwise: bool = False, note: str | None = None
) -> Callable[[_Function], _Function]:
    """For a function of an op's operands but its mask, which computes every lane.

    A `bitwise` op may make a defined lane of one that is partly undefined.
    """

    def mark(function: _Function) -> _Function:
        def masked(operands: tuple[Any, ...], mask: Array | None, kept: int | None, sanitize: bool) -> Array:
            result, active, sources = function(*operands), active_flags(mask), () if bitwise else operands
            if kept is None or active is None:
                return predicate(result, active, sanitize, *sources)
            return np.where(active, predicate(result, None, sanitize, *sources), operands[kept])

        vars(masked)["__signature__"] = signature(masked)
        refuse = (nothing_to_merge,) if bitwise else (nothing_to_merge, not_numbers)
        facts: dict[str, Any] = {"refuse": refuse, "note": note, "lanewise": True, "selects": bitwise}
        return on_vectors(*names, given=_OPERANDS, **facts)(wraps(function)(masked))

    return mark


@_lanewise("addf", "addi", "vadd", "vadds")
def add(lhs: Array, rhs: Any) -> Any:
    return lhs + lane_value(rhs, lhs.dtype)


@_lanewise("subf", "subi", "vsub")
def subtract(lhs: Array, rhs: Array) -> Any:
    return lhs - rhs


@_lanewise("mulf", "muli", "vmul", "vmuls")
def multiply(lhs: Array, rhs: Any) -> Any:
    return lhs * lane_value(rhs, lhs.dtype)


@_lanewise("divf", "vdiv")
def divide(lhs: Array, rhs: Array) -> Any:
    return lhs / rhs


@_lanewise("maxf", "maxi", "vmax", "vmaxs", note=f"{EXTREME_NOTE} {_UNSIGNED}")
def maximum(lhs: Array, rhs: Any) -> Array:
    return physical.maximum(lhs, lane_value(rhs, lhs.dtype))


@_lanewise("minf", "mini", "vmin", "vmins", note=f"{EXTREME_NOTE} {_UNSIGNED}")
def minimum(lhs: Array, rhs: Any) -> Array:
    return physical.minimum(lhs, lane_value(rhs, lhs.dtype))


@_lanewise("negf", "negi", "vneg")
def negate(source: Array) -> Array:
    return -source


@_lanewise("absf", "absi", "vabs")
def magnitude(source: Array) -> Any:
    return np.abs(source)


@_lanewise("sqrt", "vsqrt")
def sqrt(source: Array) -> Any:
    return np.sqrt(source)


@_lanewise("exp", "vexp")
def exp(source: Array) -> Any:
    return np.exp(source)


@_lanewise("ln", "vln")
def ln(source: Array) -> Any:
    return np.log(source)


@_lanewise("relu", "vrelu", note=EXTREME_NOTE)
def relu(source: Array) -> Array:
    return physical.maximum(source, lane_value(0, source.dtype))


@_lanewise("vlrelu", "vprelu", note="As ptoas emits it: `max(x, 0) + slope * min(x, 0)`.")
def leaky_relu(x: Array, slope: Any) -> Any:
    zero = lane_value(0, x.dtype)
    return physical.maximum(x, zero) + lane_value(slope, x.dtype) * physical.minimum(x, zero)


@_lanewise("fma")
def fma(lhs: Array, rhs: Array, acc: Array) -> Any:
    return physical.multiply_add(lhs, rhs, acc)


@_lanewise("vmula", note=_FUSED)
def vmula(acc: Array, lhs: Array, rhs: Array) -> Any:
    return physical.multiply_add(lhs, rhs, acc)


@_lanewise("vaxpy", note=_FUSED)
def vaxpy(x: Array, acc: Array, alpha: Any) -> Any:
    return physical.multiply_add(x, alpha, acc)


@_lanewise("vexpdif")
def vexpdif(x: Array, max: Array) -> Any:
    difference = np.subtract(x, max, dtype=np.float32)
    return np.exp(difference, out=difference)


@_lanewise("andi", "vand", "mask_and", bitwise=True)
def bitwise_and(lhs: Array, rhs: Array) -> Any:
    return lhs & rhs


@_lanewise("ori", "vor", "mask_or", bitwise=True)
def bitwise_or(lhs: Array, rhs: Array) -> Any:
    return lhs | rhs


@_lanewise("xori", "vxor", "mask_xor", bitwise=True)
def bitwise_xor(lhs: Array, rhs: Array) -> Any:
    return lhs ^ rhs


@_lanewise("not", "vnot", "mask_not", bitwise=True)
def bitwise_not(source: Array) -> Array:
    return ~source


@_lanewise("shli", "vshl", "vshls", bitwise=True, note=physical.SHIFT_NOTE)
def shift_left(value: Array, count: Any) -> Any:
    return value << physical.shift_counts(count, value)


@_lanewise("shrsi", "shrui", "vshr", "vshrs", bitwise=True, note=f"{_UNSIGNED} {physical.SHIFT_NOTE}")
def shift_right(value: Array, count: Any) -> Any:
    return value >> physical.shift_counts(count, value)


@on_vectors(
    *("vaddc", "vaddcs", "vsubc", "vsubcs"),
    given={"carry_in": lambda op: getattr(op, "carry_in", None), "subtracts": lambda op: "sub" in op.name},
)
def with_carry(
    lhs: Array, rhs: Array, carry_in: Array | None, mask: Array, subtracts: bool, sanitize: bool
) -> tuple[Array, Array]:
    carry = None if carry_in is None else mask_of(carry_in, 4)
    total, carry = physical.with_carry(lhs, rhs, carry, mask_of(mask, 4), subtracts, sanitize)
    return total, carry[..., ::4]


@on_vectors(
    "vmull",
    given={"dtype": lambda op: element_dtype(op.a.type)},
    note="Signless integers are signed here. The zeros of inactive lanes are defined.",
)
def vmull(a: Array, b: Array, mask: Array, dtype: DType, sanitize: bool) -> tuple[Array, ...]:
    halves = physical.vmull(a.view(dtype), b.view(dtype), mask_of(np.ones(a.shape[-1]), 4), sanitize)
    return tuple(filled(half.view(a.dtype), active_flags(mask)) for half in halves)
