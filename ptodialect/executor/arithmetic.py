"""Elementwise arithmetic where the vector unit and NumPy's ufuncs part ways. Each is called as a ufunc is."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, DType
from ptodialect.executor.rounding import to_floats, to_integers
from ptodialect.ir.enums import RoundMode


def divide(dividend: Any, divisor: Any, *, out: Array) -> None:
    """Integers divide toward zero, and give 0 for a zero divisor."""
    if out.dtype.kind in "iu":
        np.floor_divide(dividend - np.fmod(dividend, divisor), divisor, out=out)
    else:
        np.divide(dividend, divisor, out=out)


def _less_multiple(dividend: Any, divisor: Any, whole: np.ufunc, dtype: DType) -> Array:
    """`a - whole(a / b) * b` with each step rounded to f32, which can be off by a whole divisor."""
    a, b = np.asarray(dividend, np.float32), np.asarray(divisor, np.float32)
    rest: Array = a - whole(a / b) * b
    return rest if dtype == rest.dtype else to_floats(rest, dtype, RoundMode.TRUNC, saturate=True)


def _with_sign_of(divisor: Any, rest: Array) -> Array:
    return np.where(rest * divisor < 0, rest + divisor, rest)


def fmod(dividend: Array, divisor: Any, *, out: Array) -> None:
    if out.dtype.kind in "iu":
        np.fmod(dividend, divisor, out=out)
    else:
        out[...] = _less_multiple(dividend, divisor, np.trunc, out.dtype)


def remainder(dividend: Array, divisor: Any, *, out: Array, mends_sign: bool = True) -> None:
    """With `mends_sign`, a float that rounding left on the wrong side of zero gets the divisor added."""
    if out.dtype.kind in "iu":
        np.remainder(dividend, divisor, out=out)
    else:
        rest = _less_multiple(dividend, divisor, np.floor, out.dtype)
        out[...] = _with_sign_of(divisor, rest) if mends_sign else rest


def through_f32(integers: Any) -> Array:
    """32-bit integers after a conversion to f32 and back."""
    return _to_i32(np.atleast_1d(integers).astype(np.float32), RoundMode.RINT)


def _to_i32(values: Array, mode: RoundMode) -> Array:
    return to_integers(values, np.dtype(np.int32), mode, saturate=True)


def remainder_by_f32(dividend: Array, divisor: Any, *, out: Array) -> None:
    """A2/A3's remainder of 32-bit integers. It leaves the dividend rounded to an f32's 24 bits."""
    wide = np.asarray(divisor, np.float32)
    quotient = _to_i32(dividend.astype(np.float32) / wide, RoundMode.FLOOR)
    dividend[...] = through_f32(dividend)
    rest = (dividend - quotient * divisor).astype(np.float32)
    out[...] = _to_i32(_with_sign_of(wide, rest), RoundMode.TRUNC)


def power(base: Array, exponent: Any, *, out: Array) -> None:
    """Integers wrap, and a negative power of one is truncated toward zero."""
    if out.dtype.kind == "i":
        inverse = exponent < 0
        powers = np.power(base, np.where(inverse, exponent & 1, exponent))
        out[...] = np.where(inverse & (base != 1) & (base != -1), 0, powers)
    else:
        np.power(base, exponent, out=out)


def exp_of_difference(left: Array, right: Array, *, out: Array) -> None:
    np.exp(left - right, out=out)
