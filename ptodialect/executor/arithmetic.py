"""Elementwise arithmetic where the vector unit and NumPy's ufuncs part ways. Each is called as a ufunc is."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array


def divide(dividend: Any, divisor: Any, *, out: Array) -> None:
    """Integers divide toward zero, and give 0 for a zero divisor."""
    if out.dtype.kind in "iu":
        np.floor_divide(dividend - np.fmod(dividend, divisor), divisor, out=out)
    else:
        np.divide(dividend, divisor, out=out)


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
