"""The `arith` and `math` dialects on arrays: for SIMT threads, and for short vectors.

Each op gives what `lowering/scalars.py` makes it give for one element.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation

from ptodialect.executor import rounding
from ptodialect.executor.declarations import value_dtype
from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.faults import Refusal, invalid
from ptodialect.executor.machine.threads import Threads, as_array, real, undefined_in, undefined_where
from ptodialect.executor.numbers import TRUNCATION_MODES
from ptodialect.ir.enums import RoundMode
from ptodialect.standard import integers

Compute = Callable[..., Any]


class Elementwise:
    """One op, as a function of scalars, short vectors and the arrays of threads.

    `compute` takes an array for each operand. To the sanitizer an undefined element makes the result's
    undefined, unless the op is `bitwise`: then its run on the shadows tells which bits are.
    """

    def __init__(
        self, op: Operation, compute: Compute, *, bitwise: bool = False, divides: bool = False
    ) -> None:
        self.__name__ = op.name.rpartition(".")[2]
        self._compute, self._bitwise, self._divides = compute, bitwise, divides
        self._dtypes = [value_dtype(value.type).base for value in op.operands]
        self._is_scalar = not value_dtype(op.results[0].type).shape

    def __call__(self, threads: Threads | None, *operands: Any) -> Any:
        arrays = [*map(as_array, operands, self._dtypes)]
        if self._divides and (zero := real(arrays[1]) == 0).any():
            if threads is None:
                raise invalid("this divides by zero")
            if (thread := threads.first(zero)) is not None:
                raise invalid(f"{threads.name(thread)} divides by zero")
        result = self._compute(*arrays)
        if type(result) is tuple:
            return tuple(self._finished(each, arrays) for each in result)
        return result if result.ndim == 2 else self._finished(result, arrays)

    def _finished(self, result: Array, arrays: list[Array]) -> Any:
        if result.ndim == 1 and self._is_scalar:
            return to_scalar(result)
        if result.ndim < 3 or self._bitwise:
            return result
        flags: Any = False
        for array in arrays:
            if array.ndim == 3:
                same_lanes = array.shape[-1] == result.shape[-1]
                flags = flags | (np.not_equal(*bits(array)) if same_lanes else undefined_in(array))
        return undefined_where(result[0], flags)


def to_scalar(array: Array) -> Any:
    """An array's first element, as scalar code holds it."""
    return array.item(0) if array.dtype.kind in "biu" else array.flat[0]


def signed(values: Array) -> Array:
    if values.dtype.kind == "i":
        return values
    return -values.view(np.int8) if values.dtype.kind == "b" else values.view(f"i{values.itemsize}")


def reinterpret(values: Array, dtype: DType) -> Array:
    """The bytes of each row as elements of another type."""
    return np.ascontiguousarray(values).view(dtype)


def high_product(left: Array, right: Array) -> Any:
    """The upper half of the full product of two signed, or two unsigned, integers."""
    if left.itemsize < 8:
        wide = np.dtype(f"{left.dtype.kind}8")
        return (left.astype(wide) * right.astype(wide) >> 8 * left.itemsize).astype(left.dtype)
    (a, b), (c, d) = ((bits(each) >> 32, bits(each) & 0xFFFF_FFFF) for each in (left, right))
    middle = a * d + (b * d >> 32)
    high: Array = (a * c + (middle >> 32) + (b * c + (middle & 0xFFFF_FFFF) >> 32)).view(left.dtype)
    return high - np.where(left < 0, right, 0) - np.where(right < 0, left, 0)


def fused_multiply_add(left: Array, right: Array, addend: Array) -> Array:
    """Rounds once: the exact sum is first rounded to odd, which a second rounding cannot spoil."""
    product, term = left.astype(np.float64) * right.astype(np.float64), addend.astype(np.float64)
    total: Array = product + term
    if left.itemsize == 8:
        return total
    part = total - product
    error = (product - (total - part)) + (term - part)
    inexact = (np.abs(error) > 0) & (bits(total) & 1 == 0)
    total = np.where(inexact, np.nextafter(total, np.copysign(np.inf, error)), total)
    return _to_float(total, left.dtype)


def round_half_away(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


def _to_float(values: Array, dtype: DType, mode: RoundMode = RoundMode.RINT) -> Array:
    if mode is RoundMode.RINT and dtype.kind == "f" and dtype.itemsize >= 4:
        return values.astype(dtype)
    return rounding.to_floats(values, dtype, mode, saturate=False)


def _to_integer(values: Array, dtype: DType, kind: str) -> Array:
    if dtype.kind == "b":
        return values <= -1 if kind == "i" else values >= 1
    limited = np.dtype(f"{kind}{dtype.itemsize}")
    return rounding.to_integers(values, limited, RoundMode.TRUNC, saturate=True).view(dtype)


def _held(values: Array, dtype: DType) -> Array:
    """Integers wrapped to a type."""
    return (values & 1 if dtype.kind == "b" else values).astype(dtype, copy=False)


def _extreme(pick: np.ufunc, negative_first: bool, left: Array, right: Array) -> Array:
    zero = np.where(np.signbit(left) == negative_first, left, right)
    return np.where(left == right, zero, pick(left, right))


def _leading_zeros(values: Array) -> Any:
    for shift in range(values.itemsize.bit_length() + 2):
        values = values | values >> (1 << shift)
    return np.bitwise_count(~values)


def _power(base: Array, exponent: Array) -> Any:
    powers = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, powers)


_READINGS: dict[object, Compute] = {None: signed, integers.signed: signed, integers.unsigned: bits}
# Where what `integers.MEANINGS` computes is only for Python's own integers.
_ON_ARRAYS: dict[Compute, Compute] = {
    integers.divide: lambda a, b: (a - np.fmod(a, b)) // b,
    integers.remainder: np.fmod,
    integers.ceil_divide: lambda a, b: a // b + (a % b != 0),
    min: np.minimum,
    max: np.maximum,
    int.bit_count: np.bitwise_count,
}
_MORE_INTEGERS = {
    "math.ctlz": integers.Meaning(_leading_zeros, integers.unsigned),
    "math.cttz": integers.Meaning(lambda a: np.bitwise_count(~a & a - 1), integers.unsigned),
    "math.ipowi": integers.Meaning(_power, integers.signed),
}
_ANY_TYPE: dict[str, Compute] = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
    "arith.negf": np.negative,
    "arith.maximumf": partial(_extreme, np.maximum, False),
    "arith.minimumf": partial(_extreme, np.minimum, True),
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "arith.addui_extended": lambda a, b: (a + b, bits(a + b) < bits(a)),
    "arith.mulsi_extended": lambda a, b: (a * b, high_product(a, b)),
    "arith.mului_extended": lambda a, b: (a * b, high_product(bits(a), bits(b)).view(a.dtype)),
    "math.absf": np.abs,
    "math.atan2": np.arctan2,
    "math.erf": lambda a: (
        np.frompyfunc(math.erf, 1, 1)(a.astype(np.float64)).astype(np.float64).astype(a.dtype)
    ),
    "math.fma": fused_multiply_add,
    "math.fpowi": lambda a, b: (a.astype(np.float64) ** signed(b)).astype(a.dtype),
    "math.powf": np.power,
    "math.round": round_half_away,
    "math.roundeven": np.rint,
    "math.rsqrt": lambda a: np.reciprocal(np.sqrt(a)),
}
_CONVERSIONS: dict[str, Callable[[Array, DType], Array]] = {
    "arith.extf": lambda a, dtype: a.astype(np.float64).astype(dtype),
    "arith.sitofp": lambda a, dtype: _to_float(signed(a), dtype),
    "arith.uitofp": lambda a, dtype: _to_float(bits(a), dtype),
    "arith.fptosi": partial(_to_integer, kind="i"),
    "arith.fptoui": partial(_to_integer, kind="u"),
}
# By MLIR's numbers for the predicates. Each unordered one is the negation of an ordered one.
_ORDERED: tuple[Compute, ...] = (
    lambda a, b: (a < b) & (a > b),
    *(np.equal, np.greater, np.greater_equal, np.less, np.less_equal),
    lambda a, b: (a < b) | (a > b),
    lambda a, b: (a == a) & (b == b),
)
_NEGATED = (6, 5, 4, 3, 2, 1, 7, 0)


def _number(op: Operation, key: str) -> int:
    number = op.properties.get(key)
    return number.value.data if isinstance(number, IntegerAttr) else 0


def _integer(op: Operation, meaning: integers.Meaning, dtype: DType) -> Elementwise:
    compute: Compute = _ON_ARRAYS.get(meaning.compute, meaning.compute)
    read = _READINGS[meaning.reading]
    source = value_dtype(op.operands[0].type).base
    # The usual ops need no change of type before or after.
    plain = source.kind == "i" and read is signed
    return Elementwise(
        op,
        compute if plain else lambda *operands: _held(compute(*map(read, operands)), dtype),
        bitwise=meaning.shifts or (meaning.reading is None and meaning not in integers.COMPARISONS.values()),
        divides=meaning.divides,
    )


def elementwise(op: Operation, name: str | None = None) -> Elementwise:
    """An op of `arith` or `math`, or one that means the same as the op of this name."""
    name, dtype = name or op.name, value_dtype(op.results[0].type).base
    source = value_dtype(op.operands[0].type)
    if source.kind == "b" and name.endswith(("_extended", "ctlz", "cttz")):
        raise Refusal("it is not modelled on i1 in SIMT code")
    if name == "arith.cmpi":
        return _integer(op, integers.COMPARISONS[integers.PREDICATES[_number(op, "predicate")]], dtype)
    if meaning := integers.MEANINGS.get(name) or _MORE_INTEGERS.get(name):
        return _integer(op, meaning, dtype)
    if name in integers.CASTS:
        read = _READINGS[integers.CASTS[name]]
        return Elementwise(op, lambda a: _held(read(a), dtype), bitwise=True)
    if name in ("arith.bitcast", "builtin.unrealized_conversion_cast"):
        flags = bool in (source.base, dtype) and source != value_dtype(op.results[0].type)
        if flags or source.itemsize != value_dtype(op.results[0].type).itemsize:
            raise Refusal("only a cast between types of the same whole number of bytes is modelled")
        return Elementwise(op, partial(reinterpret, dtype=dtype), bitwise=True)
    if name == "arith.select":
        return Elementwise(op, np.where, bitwise=True)
    return Elementwise(op, _float(op, name, dtype))


def _float(op: Operation, name: str, dtype: DType) -> Compute:
    if name == "arith.cmpf":
        unordered, predicate = divmod(_number(op, "predicate"), len(_ORDERED))
        return (lambda a, b: ~_ORDERED[_NEGATED[predicate]](a, b)) if unordered else _ORDERED[predicate]
    if name == "arith.truncf":
        return partial(_to_float, dtype=dtype, mode=TRUNCATION_MODES[_number(op, "roundingmode")])
    if name in _CONVERSIONS:
        return partial(_CONVERSIONS[name], dtype=dtype)  # type: ignore[call-arg]
    # NumPy has the rest by their own names, with `arc` for the `a` of an inverse.
    word = name.removeprefix("math.")
    compute: Compute = _ANY_TYPE.get(name) or getattr(np, f"arc{word[1:]}" if word[0] == "a" else word)
    return compute
