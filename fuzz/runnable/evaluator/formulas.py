"""What the manual, or the library where it differs, gives for one element of the type that comes first."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from ptodialect.fuzz.runnable.evaluator.numbers import (
    ELEMENTS,
    OPEN,
    Element,
    Float,
    Integer,
    Loose,
    Number,
    any_loose,
    nearly,
    settle,
    total,
)

Formula = Callable[..., Number]


def apply(formula: Formula, element: Element, *operands: Number) -> Number:
    return OPEN if any_loose(operands) else settle(element, formula(element, *operands))


def _plain(function: Callable[..., Any]) -> Formula:
    return lambda _, *operands: function(*operands)


def quotient(element: Element, a: Number, b: Number) -> Number:
    if isinstance(element, Integer):
        if b == 0 or (a, b) == (element.lowest, -1):
            return OPEN
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    if b:
        return a / b
    return math.nan if a == 0 or math.isnan(a) else math.copysign(math.inf, a) * math.copysign(1, b)


def fmod(element: Element, a: Number, b: Number) -> Number:
    if b == 0 or not (math.isfinite(a) and math.isfinite(b)):
        return OPEN
    return abs(a) % abs(b) * (-1 if a < 0 else 1) if isinstance(element, Integer) else math.fmod(a, b)


def _in_steps(exact: Formula, whole: Callable[[float], int]) -> Formula:
    """The library takes a whole multiple of the divisor from a float, rounding each step to f32."""

    def formula(element: Element, a: Number, b: Number) -> Number:
        single = ELEMENTS["f32"]
        if b == 0 or not (math.isfinite(a) and math.isfinite(b) and math.isfinite(single.fit(a / b))):
            return OPEN
        if isinstance(element, Integer):
            return exact(element, a, b)
        rest = single.fit(a - single.fit(whole(single.fit(a / b)) * b))
        # Only some forms of the floored remainder go on to repair a wrong sign.
        if not math.isfinite(rest) or (whole is math.floor and rest * b < 0):
            return OPEN
        return element.fit(rest, math.trunc) or Loose(0.0, element.tiniest)

    return formula


def extreme(choose: Callable[..., Any]) -> Formula:
    def formula(element: Element, *operands: Number) -> Number:
        if any(map(math.isnan, operands)):
            return OPEN
        found = choose(operands)
        return Loose(0.0, element.tiniest) if found == 0 and isinstance(element, Float) else found

    return formula


largest, smallest = extreme(max), extreme(min)


def shift(direction: Callable[[int, int], int]) -> Formula:
    return lambda element, a, count: direction(a, count) if 0 <= count < element.bits else OPEN


def _exp(element: Element, x: Number, ulps: float = 4) -> Number:
    return nearly(element, math.inf if x > 700 else math.exp(x), ulps)


def _exp_of_difference(element: Element, a: Number, b: Number) -> Number:
    # The difference may be rounded first, which the exponential magnifies.
    return _exp(element, a - b, 4 + 2 * abs(a - b)) if abs(a - b) < 50 else OPEN


def _log(element: Element, x: Number) -> Number:
    return nearly(element, math.log(x)) if x > 0 else -math.inf if x == 0 else math.nan


def _sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0 else math.nan


def _power(element: Element, base: Number, exponent: Number) -> Number:
    if isinstance(element, Integer):
        return base**exponent if 0 <= exponent < 64 and abs(base**exponent) <= element.highest else OPEN
    if not base or not abs(scale := exponent * math.log(abs(base))) < 50:
        return OPEN
    if base < 0 and not exponent.is_integer():
        return math.nan
    return nearly(element, math.pow(base, exponent), 4 + 4 * abs(scale))


def _rectified_sum(element: Element, a: Number, b: Number) -> Number:
    overflows = isinstance(element, Integer) and element.fit(a + b) != a + b
    return OPEN if overflows else largest(element, a + b, 0)


ONE: dict[str, Formula] = {
    "neg": _plain(operator.neg),
    "not": _plain(operator.invert),
    "abs": _plain(abs),
    "relu": lambda element, x: largest(element, x, 0),
    "exp": _exp,
    "log": _log,
    "sqrt": _plain(_sqrt),
    "recip": lambda element, x: quotient(element, 1.0, x),
    "rsqrt": lambda element, x: nearly(element, quotient(element, 1.0, _sqrt(x))),
}
TWO: dict[str, Formula] = {
    "add": _plain(operator.add),
    "sub": _plain(operator.sub),
    "mul": _plain(operator.mul),
    "div": quotient,
    "max": largest,
    "min": smallest,
    "fmod": _in_steps(fmod, math.trunc),
    "rem": _in_steps(_plain(operator.mod), math.floor),
    "pow": _power,
    "and": _plain(operator.and_),
    "or": _plain(operator.or_),
    "xor": _plain(operator.xor),
    "shl": shift(operator.lshift),
    "shr": shift(operator.rshift),
    "expdif": _exp_of_difference,
    "prelu": lambda _, x, slope: x if x > 0 else x * slope,
    "addrelu": _rectified_sum,
}
THREE: dict[str, Formula] = {
    "add": lambda element, a, b, c: total(element, (a, b, c)),
    "sub": lambda element, a, b, c: total(element, (a, -b, c)),
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
