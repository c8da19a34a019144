"""SIMT launches in a schedule. The body is evaluated once, for a thread whose coordinates are unknowns.

To every rule but that on races between threads, an access is the bytes that all the threads touch together.
"""

from __future__ import annotations

from functools import cached_property
from math import inf, prod

from ptodialect.analysis.integers.affine import LAUNCH_ROLES, ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.arithmetic import folded
from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.analysis.memory.footprint import Footprint, strided
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Loop, Nodes, Scope, Step
from ptodialect.analysis.scheduling.values import Symbols
from ptodialect.ir.effects import Part
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import MOST_THREADS, WARP_SIZE
from ptodialect.ir.micro import simt
from ptodialect.ir.op import Op
from ptodialect.ir.ops.structure import SectionSimtOp

Column = list[int | None]
"""A value for each thread; None where it is not known."""


def _fits(number: int | None) -> bool:
    """Forms do not wrap, as a thread's 32-bit arithmetic does."""
    return number is not None and -(2**31) <= number < 2**31


def _dimensions(setter: Step | None, scope: Scope) -> tuple[Affine, ...]:
    """What the last `SetThreads` gave, if every way to the launch leads through it and through no other."""
    around: Scope | None = scope
    while setter is not None and around is not None and around is not setter.scope:
        around = around.outer
    if setter is None or around is None:
        return ()
    # One that follows the launch in a loop would hold for the next iteration.
    program, kinds = setter.schedule.program, (simt.Dimensioned, SectionSimtOp)
    if scope.loops != around.loops:
        holders = functions_with(program, *kinds)
        if sum(len(ops_of(program, function, kind)) for function in holders for kind in kinds) > 1:
            return ()
    (effect,) = setter.effects
    return tuple(map(setter.integer, effect))  # type: ignore[arg-type]


class ThreadLaunch:
    def __init__(self, symbols: Symbols, scope: Scope, setter: Step | None) -> None:
        self.scope, self._symbols = scope, symbols
        self._dimensions = _dimensions(setter, scope) or tuple(
            symbols.integer(None, Range(0, MOST_THREADS)) for _ in "xyz"
        )
        extents = [extent.known or 0 for extent in self._dimensions]
        self.extents = extents if min(extents) > 0 and prod(extents) <= MOST_THREADS else None
        """None unless they are constants that a device takes."""
        lasts = (max(0, min(extent.range.high, MOST_THREADS) - 1) for extent in self._dimensions)
        role = Role.OTHER if self.extents is None else Role.DATA
        self.ids = [Symbol(None, Range(0, last), scope.loops, role=role) for last in lasts]
        self.nodes: Nodes = []
        self.own_bytes: dict[Use, Footprint] = {}
        """What one thread touches in an access."""

    def query(self, op: Op) -> Affine | None:
        """The result of an op that tells a thread where it is."""
        x, y, z = ids = [Affine.of(each) if each.range.high else ZERO for each in self.ids]
        if isinstance(op, simt.ThreadId):
            return ids[op.axis]
        if isinstance(op, simt.BlockDimension):
            return self._dimensions[op.axis]
        if isinstance(op, simt.GetBlockIdxXOp):
            return self._symbols.query(Role.BLOCK)
        if isinstance(op, simt.GetLaneIdOp) and self.extents:
            number = x.plus(y.plus(z, self.extents[1]), self.extents[0])
            return self._symbols.arithmetic.apply("remsi", number, Affine(WARP_SIZE))
        return None

    def is_uniform(self, symbol: Symbol) -> bool:
        """Whether it is the same for every thread, throughout the launch."""
        return all(each.number < self.ids[0].number or each.role in LAUNCH_ROLES for each in symbol.unknowns)

    def split(self, form: Affine) -> tuple[Affine, Affine]:
        """The terms that are uniform, and the rest with the constant."""
        uniform = Affine(0, tuple(term for term in form.terms if self.is_uniform(term[0])))
        return uniform, form.minus(uniform)

    @cached_property
    def coordinates(self) -> dict[Symbol, Column]:
        assert self.extents is not None
        numbers, extents = range(prod(self.extents)), self.extents
        return {
            symbol: [number // prod(extents[:axis]) % extents[axis] for number in numbers]
            for axis, symbol in enumerate(self.ids)
        }

    def column(self, form: Affine, known: dict[Symbol, Column]) -> Column:
        """`known` must have the form's unknowns, and remembers what is computed from them."""
        for symbol in sorted((s for s in form.symbols() if s not in known), key=lambda s: s.number):
            assert symbol.recipe is not None
            name, operands = symbol.recipe
            rows = list(zip(*(self._sum(operand, known) for operand in operands), strict=True))
            results = {row: folded(name, *row) if all(map(_fits, row)) else None for row in set(rows)}
            known[symbol] = [results[row] for row in rows]
        return self._sum(form, known)

    def _sum(self, form: Affine, known: dict[Symbol, Column]) -> Column:
        total: Column = [form.constant] * len(known[self.ids[0]])
        for symbol, factor in form.terms:
            pairs = zip(total, known[symbol], strict=True)
            total = [None if a is None or b is None else a + factor * b for a, b in pairs]
        return total

    def together(self, step: Step, use: Use) -> Use:
        """One thread's access, as that of the whole launch."""
        place, access = use.place, use.access.on(Pipe.V)
        if use.somewhere or not place.exact:
            return Use(access, use.target, place, use.somewhere)
        uniform, own = self.split(place.start)
        if (box := self._box(step)) and all(symbol in box for symbol, _ in own.terms):
            first = own.constant + sum(min(box[s][0] * n, box[s][-1] * n) for s, n in own.terms)
            axes = [(len(box[symbol]), abs(factor)) for symbol, factor in own.terms]
            runs = strided(place.run, axes)  # type: ignore[arg-type]
            whole = Use(access, use.target, Footprint(*place[:2], uniform.plus(first), *runs, exact=True))
        else:
            low, high = own.range
            start, run = (ZERO, inf) if low == -inf else (uniform.plus(int(low)), high - low + place.run)
            access = access._replace(extent=Part.SOME)
            whole = Use(access, use.target, Footprint(*place[:2], start, run), somewhere=True)
        self.own_bytes[whole] = place
        return whole

    def _box(self, step: Step) -> dict[Symbol, range] | None:
        """The coordinates and iterations with which a step runs, if it runs with every combination."""
        loops: tuple[Loop, ...] = step.scope.loops[len(self.scope.loops) :]
        if self.extents is None or any(loop.trips.known is None for loop in loops):
            return None
        counters = {loop.counter: range(loop.trips.constant) for loop in loops}
        tests = {loop.test for loop in loops}
        runs: Column = [1] * prod(self.extents)
        for guard in (scope.condition for scope in step.scope.guards() if scope.condition not in tests):
            if self.split(guard)[1].terms:
                if not set(guard.unknowns) <= set(self.ids):
                    return None
                runs = [a and b for a, b in zip(runs, self.column(guard, self.coordinates), strict=True)]
        box = {}
        for symbol in self.ids:
            taken = [value for value, go in zip(self.coordinates[symbol], runs, strict=True) if go] or [0]
            box[symbol] = range(min(taken), max(taken) + 1)  # type: ignore[type-var,arg-type,operator]
        return (
            box | counters
            if prod(map(len, box.values())) == runs.count(1) and all(counters.values())
            else None
        )
