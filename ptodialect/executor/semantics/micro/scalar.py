"""Arithmetic on the scalars and pairs that a thread holds. Each function takes arrays."""

from collections.abc import Callable, Mapping
from functools import partial, wraps
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from ptodialect.executor import array_scalars
from ptodialect.executor.array_scalars import Compute, Elementwise, high_product, reinterpret, signed
from ptodialect.executor.declarations import value_element
from ptodialect.executor.elements import Array, bits, dtype_of
from ptodialect.executor.machine.threads import Threads
from ptodialect.executor.registry import semantics
from ptodialect.executor.rounding import to_integers
from ptodialect.executor.semantics.micro.conversion import ROUND_MODES, converted
from ptodialect.ir.enums import RoundMode
from ptodialect.ir.micro.enums import Rounding, Saturation, Signedness


def per_element(
    *names: str,
    given: Mapping[str, Callable[[Any], Any]] | None = None,
    bitwise: bool = False,
    **options: Any,
) -> Callable[[Compute], Compute]:
    """As `semantics`, for a function of an array for each operand, in order. See `Elementwise`."""

    def mark(function: Compute) -> Compute:
        @wraps(function)
        def apply(compute: Elementwise, threads: Threads | None, operands: tuple[Any, ...]) -> Any:
            return compute(threads, *operands)

        def bind(op: Any) -> Elementwise:
            fixed = {name: find(op) for name, find in (given or {}).items()}
            return Elementwise(op, partial(function, **fixed), bitwise=bitwise)

        own = [
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in ("compute", "threads", "operands")
        ]
        vars(apply)["__signature__"] = Signature(own)
        filled = {"compute": bind, "operands": lambda op: tuple(op.operands)}
        return semantics(*names, given=filled, **options)(apply)

    return mark


def reading(op: Any) -> Callable[[Array], Array]:
    """What gives an op's operands the type that its `signedness` reads them as."""
    return bits if getattr(op, "signedness", None) is Signedness.UNSIGNED else np.asarray


_FUNCTIONS: dict[str, Compute] = {
    "pto.absf": np.abs,
    "pto.exp": np.exp,
    "pto.log": np.log,
    "pto.sqrt": np.sqrt,
    "pto.sin": np.sin,
    "pto.cos": np.cos,
    "pto.ceil": np.ceil,
    "pto.floor": np.floor,
    "pto.rint": np.rint,
    "pto.round": array_scalars.round_half_away,
    "pto.pow": np.power,
    "pto.fma": array_scalars.fused_multiply_add,
}
_EXTREMES = {"pto.fmax": np.fmax, "pto.fmin": np.fmin}


@per_element(*_FUNCTIONS, given={"function": lambda op: _FUNCTIONS[op.name]})
def float_function(*operands: Array, function: Compute) -> Any:
    return function(*operands)


@per_element(*_EXTREMES, given={"pick": lambda op: _EXTREMES[op.name]}, note="A NaN loses to a number.")
def extreme(lhs: Array, rhs: Array, pick: Compute) -> Any:
    return pick(lhs, rhs)


@per_element("pto.mulhi", given={"read": reading})
def mulhi(lhs: Array, rhs: Array, read: Compute) -> Any:
    return high_product(read(lhs), read(rhs)).view(lhs.dtype)


@per_element("pto.mul_i32toi64", given={"read": reading}, bitwise=True)
def mul_i32toi64(lhs: Array, rhs: Array, read: Compute) -> Any:
    return read(lhs).astype(np.int64) * read(rhs).astype(np.int64)


@per_element(
    "pto.prmt",
    bitwise=True,
    note="Each of the four lowest hexadecimal digits of `selector` picks a byte by its low three bits: "
    "0 to 3 are those of `rhs`, and 4 to 7 those of `lhs`.",
)
def prmt(lhs: Array, rhs: Array, selector: Array) -> Array:
    source = lhs.astype(np.int64) << 32 | bits(rhs)
    picks = selector >> np.arange(0, 16, 4) & 7
    return reinterpret((source >> 8 * picks).astype(np.uint8), lhs.dtype)


def _element(op: Any, value: Any) -> str:
    name = value_element(value.type)
    return f"u{name}" if name[0] == "i" and op.signedness is Signedness.UNSIGNED else name


@per_element(
    "pto.convert",
    given={
        "source": lambda op: _element(op, op.src),
        "target": lambda op: _element(op, op.dst),
        "mode": lambda op: ROUND_MODES[op.rounding.value.upper()],
        "saturate": lambda op: op.saturation is Saturation.SAT,
    },
    refuse=lambda op: "no source defines its hybrid rounding" if op.rounding is Rounding.HYBRID else None,
    note="`sat` clamps finite values; between floats, NaN and the infinities convert as without it. As an "
    "integer, NaN is 0. The rounding `h` is refused, since no source defines it.",
)
def convert(src: Array, source: str, target: str, mode: RoundMode, saturate: bool) -> Array:
    values = src.view(dtype_of(source))
    if (dtype := dtype_of(target)).kind in "iu" and dtype.itemsize > 1:
        return signed(to_integers(values, dtype, mode, saturate=saturate))
    dst = converted(values, source, target, mode, saturate)
    if saturate and dst.shape == values.shape and not (finite := np.isfinite(values)).all():
        return np.where(finite, dst, converted(values, source, target, mode, False))
    return dst
