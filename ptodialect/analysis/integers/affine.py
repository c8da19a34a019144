"""Integers as a constant plus multiples of symbols, and whether such a sum can fall in an interval."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import lru_cache, wraps
from itertools import count
from math import gcd, inf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, TypeVarTuple

from xdsl.ir import SSAValue

if TYPE_CHECKING:
    from ptodialect.analysis.schedule import Loop

_SEARCH_STEPS = 400
_numbers = count()


class Range(NamedTuple):
    """Both ends are included. An end is an integer, or infinite where nothing is known."""

    low: float = -inf
    high: float = inf

    def times(self, factor: float) -> Range:
        low, high = (end and factor and end * factor for end in self)
        return Range(low, high) if factor >= 0 else Range(high, low)

    def hull(self, other: Range) -> Range:
        return Range(min(self.low, other.low), max(self.high, other.high))


ANY = Range()


class Role(Enum):
    """Where an unknown comes from."""

    ARGUMENT = auto()
    BLOCK = auto()
    BLOCKS = auto()
    SUB_BLOCK = auto()
    SUB_BLOCKS = auto()
    ITERATION = auto()
    """How many iterations of `loops[-1]` are over."""
    SHARE = auto()
    """Which iteration of a work-sharing loop this block has taken."""
    DATA = auto()
    """Read from memory, where it can be anything."""
    OTHER = auto()
    """Computed in a way that is not followed, so that some values of its range may never occur."""


LAUNCH_ROLES = (Role.ARGUMENT, Role.BLOCK, Role.BLOCKS, Role.SUB_BLOCK, Role.SUB_BLOCKS)
"""Of the unknowns that whoever launches the kernel chooses."""


class Symbol:
    """An integer that is not known until the kernel runs. Equal computations share one symbol."""

    __slots__ = (
        "depth",
        "exact",
        "loops",
        "memo",
        "number",
        "range",
        "recipe",
        "role",
        "sources",
        "unknowns",
        "value",
    )

    def __init__(
        self,
        value: SSAValue | None,
        range: Range,
        loops: tuple[Loop, ...] = (),
        *,
        role: Role = Role.OTHER,
        exact: bool = False,
        sources: tuple[Affine, ...] = (),
    ) -> None:
        self.value = value
        self.range = range
        self.loops = loops
        """The loops, outermost first, from one iteration of which to the next it may change."""
        self.role = role
        self.exact = exact
        """Whether it surely takes every value of its range, whatever the other symbols are."""
        self.sources = sources
        """What an unknown depends on in some way, as a loaded value does on its address."""
        self.recipe: tuple[str, tuple[Affine, ...]] | None = None
        """The operator and operands, for the result of arithmetic that is not affine."""
        self.unknowns: tuple[Symbol, ...] = (self,)
        """The symbols without a recipe that it is computed from."""
        self.depth = 0
        self.number = next(_numbers)
        self.memo: dict[object, Any] = {}

    def copy(self) -> Symbol:
        """Another value of the same kind, as in another iteration or on another core."""
        return Symbol(self.value, self.range, role=self.role, sources=self.sources)

    def __repr__(self) -> str:
        return f"%{(self.value and self.value.name_hint) or self.number}"


class Affine(NamedTuple):
    """`constant + sum(coefficient * symbol)`. Equal forms are equal integers."""

    constant: int
    terms: tuple[tuple[Symbol, int], ...] = ()

    @staticmethod
    def of(symbol: Symbol) -> Affine:
        return Affine(0, ((symbol, 1),))

    @property
    def known(self) -> int | None:
        return None if self.terms else self.constant

    @property
    def range(self) -> Range:
        low: float = self.constant
        high = low
        for symbol, coefficient in self.terms:
            least, most = symbol.range if coefficient > 0 else reversed(symbol.range)
            low += least * coefficient
            high += most * coefficient
        return Range(low, high)

    @property
    def exact(self) -> bool:
        """Whether both ends of `range` are surely reached."""
        return all(symbol.exact for symbol, _ in self.terms)

    @property
    def stride(self) -> int:
        """Its values differ by multiples of this; 0 for a constant."""
        return gcd(*(coefficient for _, coefficient in self.terms))

    def plus(self, other: Affine | int, factor: int = 1) -> Affine:
        """`self + factor * other`."""
        if isinstance(other, int):
            return Affine(self.constant + factor * other, self.terms)
        constant = self.constant + factor * other.constant
        if not other.terms:
            return Affine(constant, self.terms)
        sums = dict(self.terms)
        for symbol, coefficient in other.terms:
            sums[symbol] = sums.get(symbol, 0) + factor * coefficient
        terms = [term for term in sums.items() if term[1]]
        if len(terms) > 1:
            terms.sort(key=lambda term: term[0].number)
        return Affine(constant, tuple(terms))

    def minus(self, other: Affine | int) -> Affine:
        return self.plus(other, -1)

    def times(self, factor: int) -> Affine:
        return ZERO.plus(self, factor)

    @property
    def unknowns(self) -> tuple[Symbol, ...]:
        """The symbols without a recipe that it is computed from."""
        if len(self.terms) == 1:
            return self.terms[0][0].unknowns
        return tuple({each: None for symbol, _ in self.terms for each in symbol.unknowns})

    def coefficient(self, symbol: Symbol) -> int:
        return dict(self.terms).get(symbol, 0)

    def varies_in(self, loop: Loop) -> bool:
        return any(loop in symbol.loops for symbol, _ in self.terms)

    def comparison(self) -> tuple[str, Affine] | None:
        """A condition as `("slt", x)` for x < 0, `("eq", x)` for x == 0 or `("ne", x)`, if it is one."""
        if len(self.terms) != 1 or (self.constant, self.terms[0][1]) not in ((0, 1), (1, -1)):
            return None
        name, operands = self.terms[0][0].recipe or ("", ())
        if name == "eq":
            return "ne" if self.constant else "eq", operands[0]
        if name in ("slt", "ult"):
            x = operands[0].minus(operands[1])
            return "slt", x.times(-1).minus(1) if self.constant else x
        return None

    def symbols(self) -> set[Symbol]:
        """Its symbols, and those that they are computed from."""
        found: set[Symbol] = set()
        forms = [self]
        for form in forms:
            for symbol, _ in form.terms:
                if symbol not in found:
                    found.add(symbol)
                    forms += symbol.recipe[1] if symbol.recipe else ()
        return found


ZERO, ONE = Affine(0), Affine(1)


def can_reach(terms: Iterable[tuple[int, Range]], target: Range) -> bool | None:
    """Whether some `sum(coefficient * x)`, each x in its range, is in `target`. None if that is too hard."""
    merged: dict[int, Range] = {}
    for coefficient, span in terms:
        if coefficient:
            low, high = span if coefficient > 0 else span.times(-1)
            before = merged.get(abs(coefficient), (0, 0))
            merged[abs(coefficient)] = Range(before[0] + low, before[1] + high)
    return _search(tuple(sorted(merged.items(), reverse=True)), target)


@lru_cache(maxsize=4096)
def _search(terms: tuple[tuple[int, Range], ...], target: Range) -> bool | None:
    """Tries each useful multiple of the largest coefficient, then of the next."""
    tails = [(0, Range(0, 0))]
    for coefficient, span in reversed(terms):
        divisor, (low, high) = tails[0]
        reach = Range(low + coefficient * span.low, high + coefficient * span.high)
        tails.insert(0, (gcd(divisor, coefficient), reach))
    pending, steps, gave_up = [(0, target.low, target.high)], 0, False
    while pending and (steps := steps + 1) < _SEARCH_STEPS:
        index, low, high = pending.pop()
        divisor, reach = tails[index]
        low, high = max(low, reach.low), min(high, reach.high)
        if low > high or (divisor and high - low < divisor and high // divisor * divisor < low):
            continue
        if index >= len(terms) - 1 or high - low == inf:
            return True
        (coefficient, span), rest = terms[index], tails[index + 1][1]
        first = span.low if rest.high == inf else max(span.low, -((rest.high - low) // coefficient))
        last = span.high if rest.low == -inf else min(span.high, (high - rest.low) // coefficient)
        if last - first >= _SEARCH_STEPS:
            gave_up = True
        elif first <= last:
            shifts = (x * coefficient for x in range(int(first), int(last) + 1))
            pending += ((index + 1, low - shift, high - shift) for shift in shifts)
    return None if pending or gave_up else False


T = TypeVar("T")
Ts = TypeVarTuple("Ts")


def cached_on_form(compute: Callable[[Affine, *Ts], T]) -> Callable[[Affine, *Ts], T]:
    """Keeps answers with the form's first symbol. A global cache would keep whole modules alive."""

    @wraps(compute)
    def ask(form: Affine, *rest: *Ts) -> T:
        memo = form.terms[0][0].memo if form.terms else {}
        if (key := (compute, form, *rest)) not in memo:
            memo[key] = compute(form, *rest)
        answer: T = memo[key]
        return answer

    return ask
