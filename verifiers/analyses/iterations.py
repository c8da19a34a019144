"""Which few iterations of a loop show all that its synchronisation does.

Two do, if they are all alike. A slot or an id like `i % 2` takes two periods, and a guard like `i > 0` or
`i == 63` takes the iterations around the one where it flips.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from math import gcd, lcm, prod

from ptodialect.analysis.integers.affine import Affine, Symbol
from ptodialect.verifiers.analyses.steps import Loop, Route, Skip

MOST_REPEATS = 128
"""A loop nest is walked at most this many times over, however deep it is."""
_LONGEST_PERIOD = 8
_LONGEST_LEAD = 4
_MOST_ITERATIONS = 40


class Summary:
    """What a run of steps does to the flags, and what walking it costs."""

    def __init__(self) -> None:
        self.size = 0
        self.cost = 0
        self.orders = False
        self.net: Counter[tuple[Route, Affine]] = Counter()
        """Sets less waits, on every path."""
        self.uneven: set[Route] = set()
        """The flags that some paths change and others do not."""

    def absorb(self, inner: Summary) -> None:
        self.size += inner.size
        self.cost += inner.cost
        self.orders |= inner.orders
        self.uneven |= inner.uneven

    def drifting(self) -> set[Route]:
        totals: Counter[Route] = Counter()
        for (route, _), count in self.net.items():
            totals[route] += count
        return {route for route, total in totals.items() if total}


def roles(form: Affine) -> Iterator[tuple[Symbol, int | Affine | None]]:
    """How a form depends on each unknown: with a period, by the sign of a form, or (None) in another way."""
    forms, seen = [form], set()
    for each in forms:
        for symbol, _ in each.terms:
            if symbol in seen:
                continue
            seen.add(symbol)
            if symbol.recipe is None:
                yield symbol, None
                continue
            name, operands = symbol.recipe
            constant = operands[1].known or 0
            if name in ("slt", "eq"):
                yield from ((inner, operands[0]) for inner, _ in operands[0].terms if not inner.recipe)
                forms.append(Affine(0, tuple(term for term in operands[0].terms if term[0].recipe)))
            elif name in ("remsi", "remui", "andi") and constant > 0:
                yield from _periods(operands[0], 1 << constant.bit_length() if name == "andi" else constant)
            else:
                forms += operands


def _periods(form: Affine, modulus: int) -> Iterator[tuple[Symbol, int]]:
    for symbol, coefficient in form.terms:
        within = Affine.of(symbol).symbols()
        divisors = prod(abs(s.recipe[1][1].known or 1) for s in within if s.recipe and "div" in s.recipe[0])
        period = modulus // gcd(modulus, coefficient) * divisors
        yield from ((leaf, period) for leaf in within if not leaf.recipe)


class Rhythm:
    """How the steps of one loop depend on its iteration."""

    def __init__(self, loop: Loop, carried: set[Symbol]) -> None:
        self.loop = loop
        self.carried = carried
        self.used: dict[Symbol, None] = {}
        """The carried values that some step depends on."""
        self._period = 1
        self._lead = 0
        self._turns: set[int] = set()
        self._sweeps = False
        self._steers = False

    def learn(self, symbol: Symbol, role: int | Affine | None, steers: Skip | None) -> None:
        """Note one use of a symbol that changes in this loop: in an address, or in what `steers` steps."""
        loop, regular = self.loop, False
        if symbol in self.carried:
            self.used[symbol] = None
            self._period = lcm(self._period, 2)
        elif symbol is not loop.counter:
            loop.fresh[symbol] = None
            return
        elif isinstance(role, int):
            if regular := lcm(self._period, role) <= _LONGEST_PERIOD:
                self._period = lcm(self._period, role)
        elif role is not None:
            turn = abs(role.constant // dict(role.terms)[symbol])
            self._lead = max(self._lead, turn + 1 if turn <= _LONGEST_LEAD else 0)
            if regular := len(role.terms) == 1:
                self._turns.add(turn)
        elif steers is None:
            self._sweeps = True
        if steers is not None:
            self._steers = True
            loop.cut = _both(loop.cut, steers)
            loop.gap = loop.gap if regular else _both(loop.gap, steers)

    def plan(self, trips: int | None, body: Summary) -> int:
        """Choose the loop's iterations, and give the cost of walking them."""
        loop, drift = self.loop, Skip(frozenset(body.drifting() - body.uneven))
        loop.gap, loop.cut = _both(loop.gap, drift), _both(loop.cut, drift)
        first = self._lead + 2 * self._period
        loop.iterations = [*range(first if trips is None else min(first, trips))]
        if trips is not None and len(chosen := self._choose(first, trips)) <= _MOST_ITERATIONS:
            loop.iterations, loop.trips = chosen, trips
        if (cost := len(loop.iterations) * body.cost) <= MOST_REPEATS // 2 * body.size or trips == 1:
            return cost
        loop.thorough, loop.trips = False, None
        spare = (MOST_REPEATS * body.size - body.cost) // body.size
        loop.iterations = [*range(min(first, 1 + spare))]
        return body.cost + (len(loop.iterations) - 1) * body.size

    def _choose(self, first: int, trips: int) -> list[int | range]:
        period, wanted = self._period, set(range(first))
        if period == 1 and not self._steers:
            rest = range(first, trips)
            return [*range(min(first, trips)), *([rest] if self._sweeps and rest else [])]
        for turn in self._turns:
            wanted.update(range(turn - 1, turn + 2 * period + 1))
        chosen: list[int | range] = []
        following = 0
        for number in sorted(n for n in wanted | {trips - 1} if 0 <= n < trips):
            # Only whole periods are left out.
            chosen += (*range(following, following + (number - following) % period), number)
            following = number + 1
        return chosen


def _both(a: Skip, b: Skip) -> Skip:
    return Skip(a.routes | b.routes, a.orders or b.orders)
