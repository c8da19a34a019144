"""Rounding to integers and to narrower floats, in every mode."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ptodialect.executor.elements import Array, DType
from ptodialect.ir.enums import RoundMode

_TF32_SPARE_BITS = 13


def _ties_away(values: Array) -> Array:
    whole: Array = np.trunc(values + np.copysign(0.5, values))
    return whole


def _to_odd(values: Array) -> Array:
    return np.where(values == np.trunc(values), values, np.floor(values / 2) * 2 + 1)


_WHOLE: dict[RoundMode, Callable[[Array], Array]] = {
    RoundMode.ROUND: _ties_away,
    RoundMode.FLOOR: np.floor,
    RoundMode.CEIL: np.ceil,
    RoundMode.TRUNC: np.trunc,
    RoundMode.ODD: _to_odd,
}


def is_nearest_even(mode: RoundMode) -> bool:
    return mode not in _WHOLE


def to_whole(values: Array, mode: RoundMode) -> Array:
    """Whole numbers, as float64."""
    return _WHOLE.get(mode, np.rint)(values.astype(np.float64, copy=False))


class _Limits(NamedTuple):
    min: int
    max: int


@cache
def _integer_limits(dtype: DType) -> _Limits:
    return _Limits(np.iinfo(dtype).min, np.iinfo(dtype).max)


def to_integers(values: Array, dtype: DType, mode: RoundMode, *, saturate: bool) -> Array:
    """What does not fit wraps around or, with `saturate`, is clamped. NaN becomes 0."""
    limits = _integer_limits(dtype)
    if values.dtype.kind in "iu":
        if saturate:
            own = _integer_limits(values.dtype)
            values = np.clip(values, max(own.min, limits.min), min(own.max, limits.max))
        return values.astype(dtype)
    whole = to_whole(values, RoundMode.TRUNC if mode is RoundMode.NONE else mode)
    fits = (whole >= limits.min) & (whole < float(limits.max + 1))
    if fits.all():
        return whole.astype(dtype)
    if saturate:
        clamped = np.where(fits, whole, 0).astype(dtype)
        clamped[~fits & (whole > 0)], clamped[~fits & (whole < 0)] = limits.max, limits.min
        return clamped
    low_bits = np.fmod(np.where(np.isfinite(whole), whole, 0), 2.0**64)
    magnitudes = np.abs(low_bits).astype(np.uint64)
    return np.where(low_bits < 0, -magnitudes, magnitudes).astype(dtype)


def _as_float64(values: Array) -> Array:
    """A 64-bit integer that does not fit is rounded to odd, so that rounding it again is right."""
    if values.dtype.kind in "iu" and values.itemsize == 8:
        spare = values & 0x7FF
        sticky = (values - spare) | (spare != 0).astype(values.dtype) << 11
        values = np.where(np.abs(values.astype(np.float64)) < 2**53, values, sticky)
    return values.astype(np.float64)


@cache
def float_limits(dtype: DType) -> Any:
    if issubclass(dtype.type, np.floating):
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def to_floats(values: Array, dtype: DType, mode: RoundMode, *, saturate: bool) -> Array:
    """With `saturate`, what is too large becomes the largest finite value, and so does infinity."""
    limits, exact = float_limits(dtype), _as_float64(values)
    largest = float(limits.max)
    if saturate:
        exact = np.clip(exact, -largest, largest)
    nearest = exact.astype(dtype)
    if (nearest.astype(np.float64) == exact).all():
        return nearest
    last_place = np.maximum(np.frexp(exact)[1] - 1, limits.minexp) - limits.nmant
    rounded = np.ldexp(to_whole(np.ldexp(exact, -last_place), mode), last_place)
    # A mode that rounds toward zero never overflows.
    low = -largest if mode in (RoundMode.TRUNC, RoundMode.ODD, RoundMode.CEIL) else -np.inf
    high = largest if mode in (RoundMode.TRUNC, RoundMode.ODD, RoundMode.FLOOR) else np.inf
    return np.where(np.isfinite(exact), np.clip(rounded, low, high), exact).astype(dtype)


class Format(NamedTuple):
    """A float type that NumPy lacks, as the magnitude of each code below its sign bit."""

    magnitudes: tuple[float, ...]

    def decode(self, codes: Array) -> Array:
        table = np.array(self.magnitudes, np.float32)
        values: Array = np.concatenate([table, -table])[codes]
        return values

    def encode(self, values: Array, mode: RoundMode) -> Array:
        """What is too large gets the code of the largest magnitude, and so does NaN."""
        exact, order = values.astype(np.float64), np.argsort(self.magnitudes)
        ranks = np.interp(np.abs(exact), np.take(self.magnitudes, order), np.arange(order.size))
        ranks = np.fmin(np.abs(to_whole(np.copysign(ranks, exact), mode)), order.size - 1)
        negative = np.signbit(exact) & ~np.isnan(exact)
        codes: Array = (order[ranks.astype(np.intp)] + negative * order.size).astype(np.uint8)
        return codes


FP4 = {
    "!pto.f4E2M1x2": Format((0, 0.5, 1, 1.5, 2, 3, 4, 6)),
    "!pto.f4E1M2x2": Format((0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75)),
}


def pack_nibbles(codes: Array) -> Array:
    """Two neighbours in a row share a byte, the first in its low half."""
    packed: Array = codes[:, 0::2] | codes[:, 1::2] << 4
    return packed


def unpack_nibbles(packed: Array) -> Array:
    return np.stack([packed & 0xF, packed >> 4], axis=-1).reshape(len(packed), 2 * packed.shape[1])


_HIF8_NAN = 0x80  # In place of a negative zero.
_HIF8_LARGEST = 2.0**15
_HIF8_INFINITY = 1.5 * _HIF8_LARGEST  # What the code of infinity would otherwise stand for.


@cache
def _hif8() -> Format:
    """A prefix gives the exponent's width, 0 to 4 bits, so precision tapers away from 1."""
    magnitudes = [0.0, *(2.0**exponent for exponent in range(-22, -15))]
    for width, steps in enumerate((8, 8, 8, 4, 2)):
        sizes = range(1 << width >> 1, 1 << width)
        exponents = [*sizes, *(-size for size in sizes if size)]
        magnitudes += [2.0**exponent * (1 + step / steps) for exponent in exponents for step in range(steps)]
    return Format(tuple(magnitudes))


def from_hif8(codes: Array) -> Array:
    values = _hif8().decode(codes)
    values[np.abs(values) == _HIF8_INFINITY] *= np.inf
    values[codes == _HIF8_NAN] = np.nan
    return values


def to_hif8(values: Array, *, saturate: bool) -> Array:
    """Ties go away from zero: the vector unit has no other mode for this type."""
    if saturate:
        values = np.clip(values, -_HIF8_LARGEST, _HIF8_LARGEST)
    codes = _hif8().encode(values, RoundMode.ROUND)
    codes[codes == _HIF8_NAN] = 0
    codes[np.isnan(values)] = _HIF8_NAN
    return codes


def to_tf32(values: Array, ties_away: int) -> Array:
    words = values.view(np.uint32)
    half = 1 << _TF32_SPARE_BITS - 1
    rounded = words + (half if ties_away else half - 1 + (words >> _TF32_SPARE_BITS & 1))
    return np.where(
        np.isnan(values), values, (rounded >> _TF32_SPARE_BITS << _TF32_SPARE_BITS).view(np.float32)
    )
