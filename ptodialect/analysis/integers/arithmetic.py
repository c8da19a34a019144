"""Integer arithmetic on affine forms. What is not affine becomes a symbol that remembers its recipe.

Arithmetic on symbols is taken not to overflow.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from math import inf

from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Symbol

_MOST_TERMS = 12
_DEEPEST_RECIPE = 12
_LARGEST = 2**63


def _truncated(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_DIVISIONS: dict[str, Callable[[int, int], int]] = {
    "divsi": _truncated,
    "remsi": lambda a, b: a - b * _truncated(a, b),
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b),
}
_BITWISE = {"andi": operator.and_, "ori": operator.or_, "xori": operator.xor}
_AS_SIGNED = {
    "divui": "divsi", "remui": "remsi", "ceildivui": "ceildivsi", "minui": "minsi", "maxui": "maxsi",
    "shrui": "shrsi", "ult": "slt", "ule": "sle", "ugt": "sgt", "uge": "sge",
}  # fmt: skip
BINARY = frozenset(
    ("addi", "subi", "muli", "minsi", "maxsi", "shli", "shrsi", *_DIVISIONS, *_BITWISE, *_AS_SIGNED)
)
PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
"""In the order that `arith.cmpi` numbers them."""


class Arithmetic:
    """Operators go by their names in `arith`, comparisons by their predicates. True is 1."""

    def __init__(self) -> None:
        self._symbols: dict[tuple[str, tuple[Affine, ...]], Affine] = {}

    def apply(self, name: str, *operands: Affine) -> Affine:
        if name == "select":
            condition, a, b = operands
            if a == b or not condition.terms:
                return a if condition.constant else b
            return self._symbol(name, operands, a.range.hull(b.range))
        a, b = operands
        if name in _AS_SIGNED:
            if a.range.low < 0 or b.range.low < 0:
                return self._symbol(name, operands, Range(0, 1) if name in PREDICATES else Range())
            name = _AS_SIGNED[name]
        form = self._binary(name, a, b)
        if len(form.terms) > _MOST_TERMS or any(abs(factor) >= _LARGEST for _, factor in form.terms):
            return self._symbol(name, operands, Range())
        return (
            form if abs(form.constant) < _LARGEST or not form.terms else self._symbol(name, operands, Range())
        )

    def substitute(self, form: Affine, given: Mapping[Symbol, Affine]) -> Affine:
        """The form with some symbols replaced, and all that is computed from them folded again."""
        done = dict(given)

        def rebuilt(form: Affine) -> Affine:
            total = Affine(form.constant)
            for symbol, coefficient in form.terms:
                if symbol not in done:
                    name, operands = symbol.recipe or ("", ())
                    changed = tuple(map(rebuilt, operands))
                    done[symbol] = Affine.of(symbol) if changed == operands else self.apply(name, *changed)
                total = total.plus(done[symbol], coefficient)
            return total

        return rebuilt(form) if form.terms else form

    def _symbol(self, name: str, operands: tuple[Affine, ...], span: Range) -> Affine:
        if span.low == span.high:
            return Affine(int(span.low))
        if (name, operands) not in self._symbols:
            inputs = [symbol for operand in operands for symbol, _ in operand.terms]
            span = Range(
                span.low if abs(span.low) < _LARGEST else -inf,
                span.high if abs(span.high) < _LARGEST else inf,
            )
            symbol = Symbol(None, span, max((each.loops for each in inputs), key=len, default=()))
            if (depth := 1 + max((each.depth for each in inputs), default=0)) <= _DEEPEST_RECIPE:
                symbol.recipe, symbol.depth = (name, operands), depth
            self._symbols[name, operands] = Affine.of(symbol)
        return self._symbols[name, operands]

    def _binary(self, name: str, a: Affine, b: Affine) -> Affine:
        if name in ("addi", "subi"):
            return a.plus(b, 1 if name == "addi" else -1)
        if name == "muli":
            if not (a.terms and b.terms):
                return a.times(b.constant) if a.terms else b.times(a.constant)
            return self._symbol(name, (a, b), a.range.times(b.range.low).hull(a.range.times(b.range.high)))
        if name in ("minsi", "maxsi"):
            low, high = a.minus(b).range
            if low >= 0 or high <= 0:
                return a if (low >= 0) == (name == "maxsi") else b
            return self._symbol(name, (a, b), Range(*map(max if name == "maxsi" else min, a.range, b.range)))
        if name in PREDICATES:
            return self._compare(name, a, b)
        if name in _DIVISIONS:
            return self._divide(name, a, b)
        if name in _BITWISE:
            return self._bitwise(name, a, b)
        if b.terms or not 0 <= b.constant < 63:
            return self._symbol(name, (a, b), Range())
        return self._binary("muli" if name == "shli" else "floordivsi", a, Affine(1 << b.constant))

    def _compare(self, name: str, a: Affine, b: Affine) -> Affine:
        """Each is put as `x == 0` or `x < 0`, or one minus that, so that opposite tests share a symbol."""
        x = a.minus(b)
        flipped = bool(x.terms) and x.terms[0][1] < 0
        if name in ("eq", "ne"):
            x = x.times(-1) if flipped else x
            low, high = x.range
            if not low <= 0 <= high or x.constant % (x.stride or 1):
                holds = ZERO
            elif high - low == 1 and len(x.terms) == 1:
                holds = x.plus(1) if high == 0 else ONE.minus(x)
            else:
                holds = self._symbol("eq", (x, ZERO), Range(0, 1)) if x.terms else ONE
            return holds if name == "eq" else ONE.minus(holds)
        x = x.minus(1) if name in ("sle", "sgt") else x
        x = x.times(-1).minus(1) if flipped else x
        low, high = x.range
        holds = self._symbol("slt", (x, ZERO), Range(int(high < 0), int(low < 0)))
        return holds if (name in ("slt", "sle")) != flipped else ONE.minus(holds)

    def _divide(self, name: str, a: Affine, b: Affine) -> Affine:
        divisor, (low, high) = b.known, a.range
        if divisor and not a.terms:
            return Affine(_DIVISIONS[name](a.constant, divisor))
        if not divisor or divisor < 0:
            return self._symbol(name, (a, b), Range(0, high) if low >= 0 and b.range.low >= 0 else Range())
        if a.stride % divisor == 0 and (low >= 0 or a.constant % divisor == 0):
            terms = () if name == "remsi" else tuple((symbol, n // divisor) for symbol, n in a.terms)
            return Affine(_floored(name, a.constant, divisor), terms)
        if name != "remsi":
            ends = (end if abs(end) == inf else _DIVISIONS[name](int(end), divisor) for end in (low, high))
            return self._symbol(name, (a, b), Range(*ends))
        if low >= 0 and high < divisor:
            return a
        return self._symbol(name, (a, b), Range(0 if low >= 0 else 1 - divisor, divisor - 1))

    def _bitwise(self, name: str, a: Affine, b: Affine) -> Affine:
        a, b = (a, b) if a.terms else (b, a)
        if not a.terms:
            return Affine(_BITWISE[name](a.constant, b.constant))
        (a_low, a_high), (b_low, b_high) = a.range, b.range
        if b == ZERO:
            return ZERO if name == "andi" else a
        if b == ONE and a_low >= 0 and a_high <= 1 and name != "andi":
            return ONE if name == "ori" else ONE.minus(a)
        if name == "andi" and not b.terms and b.constant > 0:
            if a_low >= 0 and b.constant & (b.constant + 1) == 0:
                return self._divide("remsi", a, b.plus(1))
            return self._symbol(name, (a, b), Range(0, b.constant))
        if min(a_low, b_low) < 0:
            return self._symbol(name, (a, b), Range())
        high = max(a_high, b_high)
        return self._symbol(name, (a, b), Range(0, high if high == inf else 2 ** int(high).bit_length() - 1))


def _floored(name: str, a: int, b: int) -> int:
    """The share of a constant in the quotient or remainder of a sum that is not negative."""
    return a % b if name == "remsi" else -(-a // b) if name == "ceildivsi" else a // b
