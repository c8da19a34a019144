"""Evaluates a loop, however it is written.

One that carries values is evaluated twice: first on unknowns, to find their recurrences and its trip count,
and then with the closed forms. So a `while` that counts becomes the same loop as a `for`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.recurrences import Bounds, Variable, bounds_of, closed_forms
from ptodialect.analysis.integers.solver import conjuncts
from ptodialect.analysis.schedule import Branch, Loop, Nodes, Repeat
from ptodialect.analysis.scheduling.builder import Builder, Exits, Task
from ptodialect.analysis.scheduling.carried import Carried
from ptodialect.analysis.scheduling.values import Value

Tested = tuple[Affine, Sequence[Value], Exits]
"""Whether the loop goes on, what its body then gets, and where control goes otherwise."""


class LoopParts(NamedTuple):
    op: Operation
    names: Sequence[SSAValue]
    """The carried values, as the first block of an iteration knows them."""
    initial: Sequence[Value]
    blocks: Iterable[Block]
    body: Callable[[Affine, Sequence[Value]], Task[Sequence[Value]]]
    """From the iteration's number and what the head has passed on, to the next carried values."""
    head: Callable[[Sequence[Value]], Task[Tested]] | None = None
    bounds: Bounds | None = None
    escaping: Sequence[SSAValue] = ()
    """The values from inside it that later ops use directly."""
    share: Affine | None = None
    """How many iterations this block takes, where the blocks share them."""


class LoopEvaluation:
    def __init__(self, builder: Builder, parts: LoopParts) -> None:
        self._builder, self._parts, self._env = builder, parts, builder.env
        self._symbols, self._arithmetic = builder.symbols, builder.symbols.arithmetic
        rebound = (tile for block in parts.blocks for tile in self._env.rebindings.within.get(block, ()))
        self._tiles = [tile for tile in dict.fromkeys(rebound) if tile in self._env.values]
        initial = [*parts.initial, *map(self._env.value, self._tiles)]
        self._carried = Carried([*parts.names, *self._tiles], initial, self._symbols)
        self._bounds = parts.bounds
        self._solved: dict[int, Affine] = {}
        """The closed form of each carried integer that has one, in `_counter`."""
        self._counter: Symbol | None = None
        self._tests_last = False
        """Whether all its work comes before its test, so that the last run of the head is an iteration."""

    def run(self, probing: list[bool]) -> Task[Exits]:
        """`probing[0]` is true during a first evaluation, in which inner loops are evaluated only once."""
        is_rough, is_solved = probing[0], not (self._carried.first or self._parts.head)
        while True:
            restore = self._builder.checkpoint() if self._carried.first or not is_solved else None
            probing[0] = is_rough or not is_solved
            node, forms, following, leaving = yield from self._iteration()
            probing[0] = is_rough
            nexts = self._carried.packed(following)
            if is_rough or (is_solved and nexts is not None):
                return (yield from self._finish(node, forms, nexts, leaving, probing))
            assert restore is not None
            restore()
            self._solved, self._bounds, is_solved = {}, self._parts.bounds, nexts is not None
            self._tests_last = False
            if nexts is None:
                self._carried.extend(following)
            else:
                self._solve(node, forms, nexts)

    def _solve(self, node: Repeat, forms: list[Affine], nexts: list[Affine]) -> None:
        if self._parts.share is not None:
            return
        loop, symbols = node.loop, [form.terms[0][0] for form in forms]
        variables = list(map(Variable, symbols, self._carried.first, nexts))
        solved = closed_forms(variables, loop.counter, self._arithmetic)
        self._counter = loop.counter
        self._solved = {index: solved[symbol] for index, symbol in enumerate(symbols) if symbol in solved}

        def counted(test: Affine) -> Bounds | None:
            return bounds_of(self._arithmetic.substitute(test, solved), loop.counter, self._arithmetic)

        self._bounds = bounds = self._bounds or counted(loop.test)
        if bounds and self._parts.head and not node.body:
            # The first iteration always runs, unless a test before the loop or around its work skips that.
            apply, whole = self._arithmetic.apply, bounds._replace(span=bounds.span.plus(bounds.step))
            before = [each.condition for each in self._builder.scope.guards()]
            is_guarded = apply("sgt", whole.span, ZERO) in before
            if not (node.head or is_guarded or whole in map(counted, conjuncts(loop.test))):
                return  # It only computes values, and nothing shows that it tests last.
            is_guarded = is_guarded or all(
                isinstance(each, Branch) and all(counted(when) == whole for when, arm in each.arms if arm)
                for each in node.head
            )
            self._bounds = whole if is_guarded else whole._replace(span=apply("maxsi", whole.span, ONE))
            self._tests_last = True

    def _at(
        self, count: Affine, otherwise: Callable[[SSAValue | None, Range, Affine], Affine]
    ) -> list[Affine]:
        """The carried integers after so many iterations."""
        given = {self._counter: count} if self._counter else {}
        return [
            self._arithmetic.substitute(self._solved[n], given)
            if n in self._solved
            else otherwise(*unknown, first)
            for n, (unknown, first) in enumerate(
                zip(self._carried.unknowns, self._carried.first, strict=True)
            )
        ]

    def _enter(self, forms: list[Affine]) -> Sequence[Value]:
        values = self._carried.unpacked(forms)
        for tile, value in zip(self._tiles, values[len(self._parts.names) :], strict=True):
            self._env.rebind(tile, value)
        return values[: len(self._parts.names)]

    def _iteration(self) -> Task[tuple[Repeat, list[Affine], list[Value], Exits]]:
        builder, parts, bounds, apply = self._builder, self._parts, self._bounds, self._arithmetic.apply
        trips = bounds and apply("ceildivsi", *bounds)
        loop = Loop(parts.op, builder.scope, None if parts.share else bounds, parts.share or trips)
        builder.schedule.loops.append(loop)
        count, loops = Affine.of(loop.counter), loop.counter.loops
        if parts.share and trips:
            last = trips.minus(1).range
            span, exact = Range(0, max(last.high, 0)), last.low == last.high
            count = Affine.of(Symbol(None, span, loops, role=Role.SHARE, exact=exact, sources=(parts.share,)))
        elif trips and trips.range.high <= 1:
            count = ZERO
        forms = self._at(
            count, lambda value, span, first: Affine.of(Symbol(value, span, loops, sources=(first,)))
        )
        values, head, leaving = self._enter(forms), Nodes(), Exits()
        if bounds:
            guard = apply("slt", apply("muli", count, bounds.step), bounds.span)
            loop.test = Affine.of(Symbol(None, Range(0, 1), loops, role=Role.DATA)) if parts.share else guard
        else:
            assert parts.head is not None
            with builder.within(parts.op, ONE, loop) as head:
                guard, values, leaving = yield parts.head(values)
            loop.test, loop.trips.terms[0][0].sources = guard, (guard,)
        tested = {value: self._env.value(value) for value in (*self._tiles, *parts.escaping)}
        following: Sequence[Value] = self._carried.unpacked(forms)[: len(parts.names)]
        with builder.within(parts.op, guard, loop) as body:
            if bounds and parts.head and guard != ZERO:
                _, values, _ = yield parts.head(values)
            if guard != ZERO:
                following = yield parts.body(count, values)
        following = [*following, *[None] * (len(parts.names) - len(following))]
        following += map(self._env.value, self._tiles)
        if not bounds:
            self._env.values |= tested
        return Repeat(loop, head, body), forms, following, leaving

    def _finish(
        self,
        node: Repeat,
        forms: list[Affine],
        nexts: list[Affine] | None,
        leaving: Exits,
        probing: list[bool],
    ) -> Task[Exits]:
        loop, parts = node.loop, self._parts
        rows = enumerate(zip(forms, self._carried.first, nexts or forms, strict=True))
        loop.variables = [
            Variable(form.terms[0][0], *ends) for n, (form, *ends) in rows if n not in self._solved
        ]
        loop.end = self._builder.next_number()
        if node.head or node.body:
            self._builder.nodes.append(node)
        sources = (loop.trips, *(variable.following for variable in loop.variables))
        if self._bounds is None:
            return self._left(loop, leaving, sources)
        count = self._arithmetic.apply("maxsi", loop.trips.minus(self._tests_last), ZERO)
        values = self._enter(
            self._at(count, lambda v, span, first: self._symbols.integer(v, span, first, *sources))
        )
        if parts.head is None:
            return {None: (ONE, values)}
        if self._tests_last:
            # The last iteration is in the schedule already, and only its values are wanted.
            restore, was_probing, probing[0] = self._builder.checkpoint(), probing[0], True
            _, _, leaving = yield parts.head(values)
            tiles, probing[0] = list(map(self._env.value, self._tiles)), was_probing
            restore()
            for tile, value in zip(self._tiles, tiles, strict=True):
                self._env.rebind(tile, value)
        else:
            _, _, leaving = yield parts.head(values)
        return {
            block: (when if len(leaving) > 1 else ONE, passed) for block, (when, passed) in leaving.items()
        }

    def _left(self, loop: Loop, leaving: Exits, sources: tuple[Affine, ...]) -> Exits:
        """After a loop that is not counted, all that changes in it is unknown."""
        final: dict[Symbol, Affine] = {}

        def after(form: Affine) -> Affine:
            for symbol in form.unknowns:
                if loop in symbol.loops and symbol not in final:
                    final[symbol] = self._symbols.integer(symbol.value, symbol.range, *sources)
            return self._arithmetic.substitute(form, final)

        for name in (*self._tiles, *self._parts.escaping):
            self._env.rebind(name, _mapped(self._env.value(name), after))
        return {
            block: (after(when) if len(leaving) > 1 else ONE, [_mapped(value, after) for value in values])
            for block, (when, values) in leaving.items()
        }


def _mapped(value: Value, new: Callable[[Affine], Affine]) -> Value:
    if value is None or isinstance(value, Affine):
        return value and new(value)
    return tuple(
        target._replace(
            place=target.place.mapped(new),
            valid=target.valid and (new(target.valid[0]), new(target.valid[1])),
            when=new(target.when),
        )
        for target in value
    )
