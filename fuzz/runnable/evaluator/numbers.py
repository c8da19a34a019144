"""Element types as bits and as Python numbers, and results that the ISA manual does not pin down."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Loose(NamedTuple):
    """A result that may be anywhere within `slack` of `value`."""

    value: float
    slack: float


OPEN = Loose(0, math.inf)
"""A result that the manual leaves open, or that was computed from a loose one."""

Number = Any
"""An int, a float or a `Loose`."""


class _StoredNaN(float):
    """Keeps its bits while it is only moved."""

    bits: int


def _ties_away(x: float) -> int:
    whole = math.trunc(x)
    return whole + (int(math.copysign(1, x)) if abs(x - whole) >= 0.5 else 0)


def _to_odd(x: float) -> int:
    return int(x) if x == int(x) else math.floor(x) | 1


ROUNDINGS: dict[str, Callable[[float], int]] = {
    "RINT": round,
    "CAST_RINT": round,
    "ROUND": _ties_away,
    "FLOOR": math.floor,
    "CEIL": math.ceil,
    "TRUNC": math.trunc,
    "ODD": _to_odd,
}


class Integer:
    def __init__(self, bits: int, *, signed: bool = True) -> None:
        self.bits, self.size = bits, max(bits // 8, 1)
        self.lowest = -(1 << bits - 1) if signed else 0
        self.highest = self.lowest + (1 << bits) - 1

    def fit(self, x: Number) -> Number:
        return (x - self.lowest) % (1 << self.bits) + self.lowest

    decode = fit

    def encode(self, x: Number) -> int:
        return int(x) % (1 << self.bits)


class Float:
    def __init__(self, exponent: int, mantissa: int, *, has_infinity: bool = True) -> None:
        self.bits = 1 + exponent + mantissa
        self.size = self.bits // 8
        self.mantissa, self.has_infinity = mantissa, has_infinity
        self.epsilon = 2.0**-mantissa
        self._sign = 1 << self.bits - 1
        self._least_exponent = 2 - (1 << exponent - 1) - mantissa
        self._not_finite = self._sign - (1 << mantissa if has_infinity else 1)
        self.tiniest = 2.0**self._least_exponent
        self.largest = self.decode(self._not_finite - 1)
        self.lowest, self.highest = -math.inf, math.inf

    def _place(self, x: float) -> int:
        """The exponent of the last place of `x`."""
        return max(math.frexp(x)[1] - 1 - self.mantissa, self._least_exponent)

    def ulp(self, x: float) -> float:
        return 2.0 ** self._place(x) if x else self.tiniest

    def fit(self, x: Number, rounding: Callable[[float], int] = round) -> Number:
        if not math.isfinite(x):
            return x
        place = self._place(x)
        magnitude = math.ldexp(abs(rounding(math.ldexp(x, -place))), min(place, 900))
        return math.copysign(magnitude if magnitude <= self.largest else math.inf, x)

    def decode(self, bits: int) -> float:
        rest = bits & ~self._sign
        exponent, fraction = divmod(rest, 1 << self.mantissa)
        if rest >= self._not_finite and fraction:
            nan = _StoredNaN("nan")
            nan.bits = bits
            return nan
        if rest >= self._not_finite:
            magnitude = math.inf
        elif exponent:
            magnitude = math.ldexp(fraction + (1 << self.mantissa), self._least_exponent + exponent - 1)
        else:
            magnitude = math.ldexp(fraction, self._least_exponent)
        return -magnitude if bits & self._sign else magnitude

    def encode(self, x: Number) -> int:
        """The bits of a value that this type holds exactly."""
        if isinstance(x, _StoredNaN):
            return x.bits
        sign = self._sign if math.copysign(1, x) < 0 else 0
        if not math.isfinite(x):
            return sign | self._not_finite | (1 << self.mantissa - 1 if math.isnan(x) else 0)
        if not x:
            return sign
        place = self._place(x)
        return sign | ((place - self._least_exponent) << self.mantissa) + int(math.ldexp(abs(x), -place))


Element = Integer | Float

ELEMENTS: dict[str, Element] = {
    "f32": Float(8, 23),
    "f16": Float(5, 10),
    "bf16": Float(8, 7),
    "f8E5M2": Float(5, 2),
    "f8E4M3FN": Float(4, 3, has_infinity=False),
    **{f"i{bits}": Integer(bits) for bits in (32, 16, 8, 64)},
    **{f"ui{bits}": Integer(bits, signed=False) for bits in (32, 16, 8)},
    "index": Integer(64),
    "i1": Integer(1, signed=False),
}


def any_loose(numbers: Sequence[Number]) -> bool:
    return Loose in map(type, numbers)


def settle(element: Element, x: Number, slack: float = 0) -> Number:
    """`x` as the element type holds it."""
    if isinstance(x, Loose):
        return x
    fitted = element.fit(x)
    if isinstance(element, Integer):
        return fitted
    if math.isnan(fitted):  # Any NaN will do, so its bits must not be computed with.
        return Loose(math.nan, element.tiniest)
    if slack and math.isfinite(x) and abs(x) + slack > element.largest:
        return OPEN
    return Loose(fitted, slack) if slack and math.isfinite(x) else fitted


def nearly(element: Element, x: Number, ulps: float = 4) -> Number:
    """The result of a library function, which need not be rounded correctly."""
    is_real = isinstance(element, Float) and isinstance(x, float) and math.isfinite(x)
    return settle(element, x, ulps * element.ulp(x) if is_real and isinstance(element, Float) else 0)


def total(element: Element, terms: Sequence[Number]) -> Number:
    """A sum in any order, with or without rounding each term first."""
    if any_loose(terms):
        return OPEN
    if isinstance(element, Integer):
        return element.fit(sum(terms))
    weight = sum(map(abs, terms))
    if not weight <= element.largest:
        return OPEN
    # Multiples of the last place of their total weight add up exactly, whatever the order.
    ulp, exact = element.ulp(weight), math.fsum(terms)
    if all(term % ulp == 0 for term in terms):
        return exact if weight else Loose(0.0, element.tiniest)
    return settle(element, exact, len(terms) * ulp)


def product(element: Element, factors: Sequence[Number]) -> Number:
    """A product in any order."""
    if any_loose(factors):
        return OPEN
    if isinstance(element, Integer):
        return element.fit(math.prod(factors))
    large = math.prod(abs(x) for x in factors if not abs(x) <= 1)
    small = math.prod(abs(x) for x in factors if 0 < abs(x) < 1)
    if not (2 * large <= element.largest and small * element.epsilon >= 2 * element.tiniest):
        return OPEN
    return nearly(element, math.prod(factors), 2 * len(factors))


def convert(
    x: Number, source: Element, target: Element, mode: str = "RINT", saturate: bool = False
) -> Number:
    if isinstance(x, Loose):
        return OPEN
    if isinstance(target, Integer):
        return _to_integer(x, target, mode, saturate)
    if not math.isfinite(x):
        return settle(target, x) if target.has_infinity and not saturate else OPEN
    # The library has only one mode for fp8, and rounds to odd only from f32 to f16.
    to_half = (source, target) == (ELEMENTS["f32"], ELEMENTS["f16"])
    rounding = round if target.bits == 8 or (mode == "ODD" and not to_half) else ROUNDINGS.get(mode, round)
    if source is target:  # The manual's "round-only" conversion.
        return math.copysign(rounding(x), x) or Loose(0.0, target.tiniest)
    if abs(x) > target.largest and (saturate or rounding is not round or not target.has_infinity):
        return OPEN
    return target.fit(float(x), rounding)


def _to_integer(x: Number, target: Integer, mode: str, saturate: bool) -> Number:
    if isinstance(x, float):
        if math.isnan(x) or (not saturate and abs(x) >= 2**31):
            return OPEN
        x = ROUNDINGS["TRUNC" if mode in ("NONE", "ODD") else mode](x) if math.isfinite(x) else x
    return min(max(x, target.lowest), target.highest) if saturate else target.fit(x)


def agrees(expected: Number, found: Number) -> bool:
    value, slack = expected if isinstance(expected, Loose) else (expected, 0)
    if slack == math.inf or value == found:
        return True
    return bool(math.isnan(found) if math.isnan(value) else abs(found - value) <= slack)
