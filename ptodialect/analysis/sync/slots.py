"""Where popped tiles lie relative to each other.

A pop that copies its tile fills the consumer's slots in turn, and waits for nobody who still reads the one
that it fills. The schedule gives each popped tile a buffer of its own; here the tiles of a ring share one.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby

from xdsl.ir import SSAValue

from ptodialect.analysis.integers.affine import Affine, Range, Symbol
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Loop, Step
from ptodialect.ir.ops.pipe_base import PipeUse, Pop

_PITCH = 2**32
"""More than any tile, since only which slot a tile is in matters."""


def ring_of(op: PipeUse) -> object:
    return op.initializer, op.direction


class PoppedTiles:
    def __init__(self, steps: Iterable[Step]) -> None:
        self.ring: dict[SSAValue, object] = {}
        """The ring that each tile is popped from."""
        self._buffer: dict[SSAValue, SSAValue] = {}
        self._shift: dict[Symbol, Affine] = {}
        """From the address that the schedule gives a popped tile to its slot, by that address's symbol."""
        rings: dict[object, list[Step]] = defaultdict(list)
        for step in steps:
            if step.uses and isinstance(step.op, Pop):
                rings[ring_of(step.op)].append(step)
                self.ring[step.uses[0].target.root] = ring_of(step.op)
        for pops in rings.values():
            if not pops[0].op.is_in_place(pops[0].schedule.arch):
                self._buffer |= {pop.uses[0].target.root: pops[0].uses[0].target.root for pop in pops}
                in_loop = Counter(loop for pop in pops for loop in pop.scope.loops)
                for _, series in groupby(pops, key=lambda pop: pop.scope):
                    self._number(list(series), in_loop)

    def place(self, use: Use) -> Footprint:
        """The bytes of any access, with those of a copied tile counted from its ring's buffer."""
        place = use.place
        if place.base is None or (buffer := self._buffer.get(place.base)) is None:
            return place
        for symbol, _ in place.start.terms:
            if symbol in self._shift:
                return place._replace(base=buffer, start=place.start.plus(self._shift[symbol]))
        return Footprint(place.space, buffer, Affine(-_PITCH))

    def _number(self, series: list[Step], in_loop: Counter[Loop]) -> None:
        """Pops that follow each other take consecutive slots, from one that is not known."""
        scope, apply = series[0].scope, series[0].schedule.arithmetic.apply
        slots = Affine(getattr(series[0].op.initializer, "local_slots", 1))
        loops, before = scope.loops, Affine(0)
        is_loop_body = bool(loops) and scope.op is loops[-1].op
        if is_loop_body and in_loop[loops[-1]] == len(series):
            loops, before = loops[:-1], Affine.of(loops[-1].counter).times(len(series))
        first = Affine.of(Symbol(None, Range(0, slots.constant - 1), loops))
        for index, pop in enumerate(series):
            start, slot = pop.uses[0].place.start, first.plus(apply("remsi", before.plus(index), slots))
            self._shift |= {symbol: slot.times(_PITCH).minus(start) for symbol, _ in start.terms}
