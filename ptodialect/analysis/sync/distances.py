"""How many iterations apart two accesses in a loop can share a byte."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from math import inf, prod
from typing import NamedTuple

from ptodialect.analysis.integers.affine import ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.arithmetic import Arithmetic
from ptodialect.analysis.memory.footprint import Footprint, meet
from ptodialect.analysis.sampling import LONGEST_PERIOD, sampling
from ptodialect.analysis.schedule import Loop

Values = dict[Symbol, Affine]


class Moving(NamedTuple):
    """The bytes of an access, which may differ from one iteration of `loops` to the next."""

    place: Footprint
    guards: tuple[Affine, ...] = ()
    """Of an operand that may be one of several buffers: what holds when it is this one."""
    loops: tuple[Loop, ...] = ()

    @property
    def unknowns(self) -> set[Symbol]:
        window = self.place.window
        axes = (window.origin, *window.strides, *window.offsets, *window.sizes) if window else ()
        return {symbol for form in (self.place.start, *axes, *self.guards) for symbol in form.unknowns}


class Distance(NamedTuple):
    """At least `iterations` iterations of `loop` apart, in one iteration of the loops around that."""

    loop: Loop
    iterations: int


class DistanceTest:
    """Substitutes iterations into two accesses, and asks `meet`. What is not ruled out counts."""

    def __init__(self, first: Moving, then: Moving, arithmetic: Arithmetic) -> None:
        self._first, self._then, self._arithmetic = first, then, arithmetic
        self.loops = [loop for loop, other in zip(first.loops, then.loops, strict=False) if loop is other]
        guards, starts = (*first.guards, *then.guards), (first.place.start, then.place.start)
        self._periods = {loop: sampling(guards, starts, loop.counter).period for loop in self.loops}
        if prod(self._periods.values()) > LONGEST_PERIOD:
            self._periods = dict.fromkeys(self.loops[:-1], 1) | {
                self.loops[-1]: self._periods[self.loops[-1]]
            }

    def within_iteration(self) -> bool:
        return any(self._meet(phase, phase) for phase in self._phases(self.loops))

    def carried(self) -> Iterator[Distance]:
        """From the innermost loop outwards. A distance of one stands for the loops around it too."""
        for depth, loop in reversed(list(enumerate(self.loops))):
            if iterations := self._least_distance(loop, self.loops[: depth + 1]):
                yield Distance(loop, iterations)
            if iterations == 1:
                return

    def _least_distance(self, loop: Loop, nest: Sequence[Loop]) -> int | None:
        period, last = self._periods[loop], loop.counter.range.high
        fresh = {symbol: Affine.of(symbol.copy()) for symbol in self._then.unknowns if loop in symbol.loops}
        for distance in range(1, int(min(period, last)) + 1):
            apart = _multiple(period, last - distance).plus(distance)
            for phase in self._phases(nest):
                now = phase.get(loop.counter, Affine.of(loop.counter))
                if self._meet(phase, phase | fresh | {loop.counter: now.plus(apart)}):
                    return distance
        return None

    def _phases(self, loops: Sequence[Loop]) -> Iterator[Values]:
        """The counters as a multiple of their period plus each remainder, so that `i % 2` is a constant."""
        cycles = {
            loop.counter: (_multiple(period, loop.counter.range.high), period)
            for loop in loops
            if (period := self._periods[loop]) > 1
        }
        choices = ([start.plus(n) for n in range(period)] for start, period in cycles.values())
        return (dict(zip(cycles, chosen, strict=True)) for chosen in product(*choices))

    def _meet(self, at_first: Values, at_then: Values) -> bool:
        places = []
        for access, values in ((self._first, at_first), (self._then, at_then)):
            now = partial(self._arithmetic.substitute, given=values)
            if ZERO in map(now, access.guards):
                return False
            places.append(access.place.mapped(now) if values else access.place)
        return bool(meet(*places))


def _multiple(of: int, most: float) -> Affine:
    """Any multiple from 0 up to `most`."""
    return Affine.of(Symbol(None, Range(0, inf if most == inf else most // of), role=Role.ITERATION)).times(
        of
    )
