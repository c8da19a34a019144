"""Integer arithmetic on affine forms. What is not affine becomes a symbol that remembers its recipe.

Arithmetic on symbols is taken not to overflow.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf

from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Symbol
from ptodialect.standard.integers import INDEX_BITS, MEANINGS, PREDICATES, compare, fold

_MOST_TERMS = 12
_DEEPEST_RECIPE = 12
_LARGEST = 2**63
_DIVISIONS = ("divsi", "remsi", "floordivsi", "ceildivsi")
_BITWISE = ("andi", "ori", "xori")
_AS_SIGNED = {
    "divui": "divsi", "remui": "remsi", "ceildivui": "ceildivsi", "minui": "minsi", "maxui": "maxsi",
    "shrui": "shrsi", "ult": "slt", "ule": "sle", "ugt": "sgt", "uge": "sge",
}  # fmt: skip
BINARY = frozenset(
    ("addi", "subi", "muli", "minsi", "maxsi", "shli", "shrsi", *_DIVISIONS, *_BITWISE, *_AS_SIGNED)
)


def folded(name: str, *numbers: int) -> int | None:
    """An operator on constants; None where that is undefined."""
    if name == "select":
        return numbers[1] if numbers[0] else numbers[2]
    if name in PREDICATES:
        return int(compare(name, INDEX_BITS, *numbers))
    return fold(f"arith.{name}", INDEX_BITS, *numbers)


def _is_boolean(form: Affine) -> bool:
    low, high = form.range
    return low >= 0 and high <= 1


def _unsigned_range(name: str, divisor: int | None) -> Range:
    if name in PREDICATES:
        return Range(0, 1)
    if divisor is None or divisor < 2 or name not in ("remui", "divui"):
        return Range()
    return Range(0, divisor - 1 if name == "remui" else inf)


class Arithmetic:
    """Operators go by their names in `arith`, comparisons by their predicates. True is 1."""

    def __init__(self) -> None:
        self._symbols: dict[tuple[str, tuple[Affine, ...]], Affine] = {}

    def apply(self, name: str, *operands: Affine) -> Affine:
        if name == "select":
            condition, a, b = operands
            if a == b or not condition.terms:
                return a if condition.constant else b
            if a.terms == b.terms and _is_boolean(condition):
                return b.plus(condition, a.constant - b.constant)
            return self._symbol(name, operands, a.range.hull(b.range))
        a, b = operands
        if not (a.terms or b.terms):
            number = folded(name, a.constant, b.constant)
            return self._symbol(name, operands, Range()) if number is None else Affine(number)
        if name in _AS_SIGNED:
            if a.range.low < 0 or b.range.low < 0:
                return self._symbol(name, operands, _unsigned_range(name, b.known))
            name = _AS_SIGNED[name]
        form = self._binary(name, a, b)
        if len(form.terms) > _MOST_TERMS or any(abs(factor) >= _LARGEST for _, factor in form.terms):
            return self._symbol(name, operands, Range())
        return form if abs(form.constant) < _LARGEST else self._symbol(name, operands, Range())

    def choose(self, cases: Sequence[tuple[Affine, Affine]]) -> Affine:
        """The value of the case whose condition holds, where exactly one does."""
        chosen = cases[-1][1]
        for condition, value in reversed(cases[:-1]):
            chosen = self.apply("select", condition, value, chosen)
        return chosen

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
            loops = max((each.loops for each in inputs), key=len, default=())
            symbol = Symbol(None, span, loops, sources=operands)
            if (depth := 1 + max((each.depth for each in inputs), default=0)) <= _DEEPEST_RECIPE:
                symbol.recipe, symbol.depth = (name, operands), depth
                symbol.unknowns = tuple({each: None for one in inputs for each in one.unknowns})
            self._symbols[name, operands] = Affine.of(symbol)
        return self._symbols[name, operands]

    def _binary(self, name: str, a: Affine, b: Affine) -> Affine:
        if name in ("addi", "subi"):
            total = a.plus(b, 1 if name == "addi" else -1)
            return self._with_remainders(total) if len(total.terms) > 1 else total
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

    def _with_remainders(self, form: Affine) -> Affine:
        """`x - x / n * n` is the remainder, and has its range."""
        for symbol, factor in form.terms:
            if symbol.recipe and symbol.recipe[0] == "divsi" and (n := symbol.recipe[1][1].known):
                x, times = symbol.recipe[1][0], -factor // n
                if times * n == -factor and all(form.coefficient(s) == times * k for s, k in x.terms):
                    rest = form.plus(x, -times).plus(Affine.of(symbol), -factor)
                    return rest.plus(self._divide("remsi", x, Affine(n)), times)
        return form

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
        if not divisor or divisor < 0:
            return self._symbol(name, (a, b), Range(0, high) if low >= 0 and b.range.low >= 0 else Range())
        if name == "floordivsi" and low >= 0:
            name = "divsi"
        if divisor == 1:
            return ZERO if name == "remsi" else a
        if a.stride % divisor == 0 and (low >= 0 or a.constant % divisor == 0):
            terms = () if name == "remsi" else tuple((symbol, n // divisor) for symbol, n in a.terms)
            return Affine(_floored(name, a.constant, divisor), terms)
        if name != "remsi":
            divide = MEANINGS[f"arith.{name}"].compute
            ends = (end if abs(end) == inf else divide(int(end), divisor) for end in (low, high))
            return self._symbol(name, (a, b), Range(*ends))
        if low >= 0 and high < divisor:
            return a
        return self._symbol(name, (a, b), Range(0 if low >= 0 else 1 - divisor, divisor - 1))

    def _bitwise(self, name: str, a: Affine, b: Affine) -> Affine:
        a, b = (a, b) if a.terms else (b, a)
        if a == b:
            return ZERO if name == "xori" else a
        if a.plus(b) == ONE and _is_boolean(a):
            return ZERO if name == "andi" else ONE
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
