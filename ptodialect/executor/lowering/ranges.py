"""Bounds on integer values, with which most index arithmetic needs no wrap-around."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from ptodialect.standard.integers import CASTS, MEANINGS, signed, width_of


class Range(NamedTuple):
    low: int
    high: int

    def within(self, other: Range) -> bool:
        return other.low <= self.low and self.high <= other.high


def range_of(type: Attribute) -> Range | None:
    """The values of a type that is held as a signed integer."""
    width = width_of(type)
    if (
        width is None
        or width < 2
        or (isinstance(type, IntegerType) and type.signedness.data.name == "UNSIGNED")
    ):
        return None
    return Range(-(1 << width - 1), (1 << width - 1) - 1)


_RING = ("arith.addi", "arith.subi", "arith.muli")


def unwrapped(name: str, texts: list[str], ranges: list[Range]) -> tuple[str, Range] | None:
    """A plain expression for an op, and the range of its value before any wrap-around."""
    if CASTS.get(name) is signed:
        return texts[0], ranges[0]
    if len(texts) != 2:
        return None
    (a, b), (left, right) = texts, ranges
    if name in _RING:
        corners = [MEANINGS[name].compute(x, y) for x in left for y in right]
        return f"{a} {MEANINGS[name].symbol} {b}", Range(min(corners), max(corners))
    if name in ("arith.maxsi", "arith.minsi"):
        sign, pick = (">", max) if name == "arith.maxsi" else ("<", min)
        bounds = Range(*map(pick, left, right))
        if left.high <= right.low or right.high <= left.low:
            return a if bounds == left else b, bounds
        return f"{a} if {a} {sign} {b} else {b}", bounds
    if left.low >= 0 and right.low > 0:
        if name in ("arith.divsi", "arith.divui"):
            return f"{a} // {b}", Range(left.low // right.high, left.high // right.low)
        if name in ("arith.remsi", "arith.remui"):
            return f"{a} % {b}", Range(0, right.high - 1)
    return None
