"""Scalar arithmetic for lowered code.

An integer is a Python `int`, held as `standard.integers` says. A float is a NumPy scalar of its type.
"""

import math
from typing import Any

import numpy as np

from ptodialect.executor.elements import DType
from ptodialect.executor.faults import invalid
from ptodialect.executor.rounding import to_floats
from ptodialect.ir.enums import RoundMode
from ptodialect.standard.integers import divide, unsigned, wrapped

TRUNCATION_MODES = RoundMode.RINT, RoundMode.FLOOR, RoundMode.CEIL, RoundMode.TRUNC, RoundMode.ROUND


def i32(value: int) -> int:
    return (value + 0x8000_0000 & 0xFFFF_FFFF) - 0x8000_0000


def i64(value: int) -> int:
    if -0x3FFF_FFFF <= value <= 0x3FFF_FFFF:  # One machine word, which Python compares fastest.
        return value
    return wrapped(value, 64)


def divisor(left: int, right: int) -> int:
    if not right:
        raise invalid(f"{left} is divided by zero")
    return right


def shift_count(count: int, width: int) -> int:
    """MLIR leaves a shift by the width or more undefined; here it shifts every bit out."""
    return count if 0 <= count < width else width


def power(base: int, exponent: int, width: int) -> int:
    if exponent >= 0:
        return pow(base, exponent, 1 << width)
    inverse = divide(1, divisor(1, base))
    return inverse if exponent % 2 else abs(inverse)


def trailing_zeros(value: int, width: int) -> int:
    return (value & -value).bit_length() - 1 if value else width


def to_integer(value: Any, low: int, high: int) -> int:
    """Rounds toward zero. MLIR leaves the rest undefined; here it saturates, and NaN is zero."""
    number = float(value)
    return 0 if number != number else int(max(low, min(high, number)))


def to_float(value: int, dtype: DType) -> Any:
    """Rounds once, where going by way of a double could round twice."""
    keep = 53 if dtype.itemsize == 8 else 24 if dtype.itemsize < 4 else 40
    size = abs(value)
    if dtype.itemsize < 8 and (extra := size.bit_length() - keep) > 0:
        size = (size >> extra | (size & (1 << extra) - 1 != 0)) << extra
    return dtype.type(math.copysign(size, value))


def narrowed(value: Any, dtype: DType, mode: int) -> Any:
    """A float in a narrower type. The mode is MLIR's number for it."""
    return to_floats(np.array([float(value)]), dtype, TRUNCATION_MODES[mode], saturate=False)[0]


def float_from_bits(value: int, dtype: DType) -> Any:
    return np.array(unsigned(value, 8 * dtype.itemsize), f"u{dtype.itemsize}").view(dtype)[()]


def float_bits(value: Any) -> int:
    return int(np.asarray(value).view(f"i{value.itemsize}"))


def maximum(left: Any, right: Any) -> Any:
    """NaN wins, and +0 is above -0."""
    return np.maximum(left, right) if left != right else right if np.signbit(left) else left


def minimum(left: Any, right: Any) -> Any:
    return np.minimum(left, right) if left != right else left if np.signbit(left) else right


def round_half_away(value: Any) -> Any:
    whole = np.trunc(value)
    return whole + np.sign(value) if abs(value - whole) >= 0.5 else whole
