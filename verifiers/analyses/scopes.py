"""Each function by itself and as each call sees it, and the values that an op surely meets there."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from math import inf
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.callgraph import CallGraph, holders
from ptodialect.analysis.integers.affine import Affine, Role, Symbol
from ptodialect.analysis.kernels import kernels_running
from ptodialect.diagnostics import Diagnostic, Note, note
from ptodialect.ir.op import Op
from ptodialect.ir.ops.allocation import Allocation, TAssignOp
from ptodialect.ir.ops.tile_views import SetValidShapeOp, TileView
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.surroundings import ancestors
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.analyses.footprints import Footprints, footprints_of
from ptodialect.verifiers.analyses.values import COUNTED_LOOPS, Values
from ptodialect.verifiers.program import Program

_SPARE_OPS = 2000
_DEEPEST_CALL = 8
_MOST_USERS = 16


def named(value: SSAValue, otherwise: str = "the tile") -> str:
    return f"%{value.name_hint}" if value.name_hint else otherwise


@lru_cache(maxsize=1024)
def with_valid(tile: TileBufType, valid: tuple[int | None, int | None]) -> TileBufType:
    """The type with other valid extents. One that does not fit stays unknown."""
    pairs = zip(valid, tile.shape, strict=True)
    return tile.replace(valid=tuple(n if 0 <= (n or 0) <= whole else None for n, whole in pairs))


class Scope(NamedTuple):
    footprints: Footprints
    calls: tuple[tuple[Values, Operation], ...] = ()
    """The calls that lead here and bind the arguments, outermost first."""

    @property
    def values(self) -> Values:
        return self.footprints.values

    def notes(self) -> list[Note]:
        return [note(call, "when it is called from here") for _, call in reversed(self.calls)]

    def valid(self, tile: SSAValue, op: Operation) -> tuple[int | None, int | None]:
        """A tile's valid extents at an op, where they are constants."""
        rows, cols = self.values.valid_shape(tile, op)
        return rows and rows.known, cols and cols.known

    def site(self, op: Op) -> Site:
        """An op as its rules would see it, had the constants behind each `?` been written in its types."""
        site = op.site(self.values.program.arch(self.values.function))
        site.fold = self.values.constant
        for use in self.footprints.uses(op):
            if isinstance(type := site.facts[use.field.key], TileBufType) and None in type.valid:
                site.facts[use.field.key] = with_valid(type, self.valid(use.value, op))
        return site

    def reaches(self, form: Affine, op: Operation) -> float:
        """A value that the form surely reaches or passes in some execution of `op`, if that runs at all."""
        users = self._users(op) if form.terms else ()
        return max(self._reaches(form, each) for each in users or (op,))

    def _users(self, op: Operation) -> list[Operation]:
        """A tile may be made ahead of the test that guards its use, so it is its users that count."""
        if isinstance(op, Allocation | TileView | TAssignOp):
            return [use.operation for use in islice(op.results[0].uses, _MOST_USERS)]
        if isinstance(op, SetValidShapeOp) and op.parent is not None:
            order, block = self.values.order, op.parent
            users = (use.operation for use in islice(op.operands[0].uses, _MOST_USERS))
            return [user for user in users if order[user] > order[op] and block.is_ancestor(user)]
        return []

    def _reaches(self, form: Affine, op: Operation) -> float:
        total: float = form.constant
        for symbol, coefficient in form.terms:
            low, high = symbol.range
            if self.takes_all(symbol, op):
                low, high = self._last(symbol) or low, low
            total += coefficient * (low if coefficient > 0 else high)
        return total

    def takes_all(self, symbol: Symbol, op: Operation) -> bool:
        """Whether `op` runs for each value of a loop's counter, or in each block of a known launch."""
        return self._last(symbol) is not None and self._tested(op).isdisjoint((symbol, None))

    def can_advance(self, symbol: Symbol, op: Operation) -> bool:
        """Whether `op` runs in a loop's second iteration, given large enough arguments."""
        if symbol.role is not Role.ITERATION or symbol.range.high < 1 or self.calls:
            return False
        unguarded = all(
            outer.name == "scf.for" or not any(_deciding(self.values, outer)) for outer in ancestors(op)
        )
        return unguarded and self._tested(op).isdisjoint((symbol, None))

    def _last(self, symbol: Symbol) -> float | None:
        """The greatest value of a symbol that takes all those from its least to this."""
        if symbol.role is Role.BLOCK:
            values = self.calls[0][0] if self.calls else self.values
            kernels = kernels_running(values.program, values.function)
            return max((launch.blocks - 1 for kernel in kernels for launch in kernel.launches), default=None)
        return symbol.range.high if symbol.exact and symbol.range.high < inf else None

    def _tested(self, op: Operation) -> set[Symbol | None]:
        """The symbols that decide whether an op runs; None among them if any might."""
        tested: set[Symbol | None] = set()
        for values, inner in (*self.calls, (self.values, op)):
            if len(values.function.body.blocks) > 1:
                return {None}
            for outer in ancestors(inner):
                for symbol in _deciding(values, outer):
                    # What is loaded or carried may follow from the iteration or the block in ways unseen.
                    opaque = symbol is None or (
                        symbol.role is Role.OTHER and not symbol.recipe and not _is_parameter(values, symbol)
                    )
                    tested.add(None if opaque else symbol)
        return tested


def _is_parameter(values: Values, symbol: Symbol) -> bool:
    return symbol.value is not None and symbol.value.owner is values.function.body.first_block


def _deciding(values: Values, op: Operation) -> Iterator[Symbol | None]:
    if op.name in ("scf.if", "scf.index_switch"):
        yield from values.affine(op.operands[0]).symbols()
    elif op.name in COUNTED_LOOPS:
        yield from values.affine(op.operands[1]).minus(values.affine(op.operands[0])).symbols()
    elif op.name.startswith(("scf.while", "scf.parallel", "affine.")):
        yield None


def _scopes(program: Program) -> list[Scope]:
    # Only PTO ops touch the memory that these rules are about.
    if not (relevant := holders(program, Op)):
        return []
    scopes = [Scope(footprints_of(program, f)) for f in program.functions if f in relevant]
    calls = program.analysis(CallGraph)
    # Following every chain of calls could take exponential time, so it gets as much as the module itself.
    budget = _SPARE_OPS + sum(len(program.ops(function)) for function in program.functions)
    for scope in scopes:
        for call in calls.calls_in[scope.footprints.function] if len(scope.calls) < _DEEPEST_CALL else ():
            callee = calls.callee[call]
            is_worthwhile = callee in relevant and callee.args and len(program.ops(callee)) <= budget
            if is_worthwhile and scope.values.can_run(call):
                budget -= len(program.ops(callee))
                scopes.append(
                    Scope(scope.footprints.called(call, callee), (*scope.calls, (scope.values, call)))
                )
    return scopes


def scopes_of(program: Program) -> list[Scope]:
    return program.analysis(_scopes)


def once_each(found: Iterator[Diagnostic]) -> Iterator[Diagnostic]:
    """The first diagnostic of each code at each op, though several scopes or operands draw one."""
    seen = set()
    for diagnostic in found:
        if (key := (diagnostic.code, diagnostic.op)) not in seen:
            seen.add(key)
            yield diagnostic
