"""The bytes behind a function's tiles, views and pointers, and the bytes that each op touches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from math import inf, lcm
from typing import Any, NamedTuple, cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from ptodialect._xdsl import operands_of
from ptodialect.analysis.integers.affine import ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.memory.footprint import Footprint, Overlap, Window, meet, strided
from ptodialect.analysis.origins import Edge, incoming
from ptodialect.ir.effects import AccessMode, Element
from ptodialect.ir.elements import bytes_of
from ptodialect.ir.enums import BLayout, CompactMode, SLayout, Space
from ptodialect.ir.facets import dtype_of, size_of, space_of
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.op import Op
from ptodialect.ir.ops.allocation import Allocation, AllocMultiTileOp, DeclareTileOp, TAssignOp
from ptodialect.ir.ops.views import DeclareGlobalOp, MakeTensorViewOp, PartitionViewOp
from ptodialect.ir.signatures import Signature, signature_of
from ptodialect.ir.tiles import MultiTileBufType, TileBufType
from ptodialect.ir.types import PtrType
from ptodialect.verifiers.analyses.lazy import Lazy
from ptodialect.verifiers.analyses.values import Values, values_of
from ptodialect.verifiers.program import Program

__all__ = ["Footprint", "Footprints", "Overlap", "Places", "Use", "footprints_of"]

Places = tuple[Footprint, ...]
"""A value is one of these: several where it comes from a branch, a select or a loop."""

_MOST_PLACES = 16
_SLOT_ALIGNMENT = 512
_LONGEST_WALK = 256
_LONGEST_PERIOD = 16
_bytes_of = lru_cache(maxsize=64)(bytes_of)


class Use(NamedTuple):
    """One access of an op to memory."""

    field: Any
    """The `Operand`, which a type checker would take for a descriptor here."""
    value: SSAValue
    access: AccessMode
    places: Places


def footprints_of(program: Program, function: FuncOp) -> Footprints:
    return program.analysis(Footprints, function)


def _itemsize(type: Attribute) -> int:
    return _bytes_of(dtype_of(type)) or 1


def _space(type: Attribute) -> Space:
    return space_of(getattr(type, "slot", type)) or Space.GM


@lru_cache(maxsize=1024)
def _grid(tile: TileBufType) -> tuple[int, int, int, int, int]:
    """The rows, columns and bytes of a tile's boxes, then the strides down and across boxes."""
    item, (rows, cols) = _itemsize(tile), tile.shape
    height = width = 1
    if tile.slayout is not SLayout.NONE_BOX:
        line = max(BLOCK_BYTES // item, 1) if tile.fractal == 512 else 16
        height = line if tile.slayout is SLayout.COL_MAJOR else 16
        width = 2 if tile.fractal == 32 else line if tile.slayout is SLayout.ROW_MAJOR else 16
        if rows % height or cols % width:
            height = width = 1
    box, extra = height * width * item, tile.compact is CompactMode.ROW_PLUS_ONE
    if tile.blayout is BLayout.ROW_MAJOR:
        return height, width, box, (cols + extra) * height * item, box
    return height, width, box, box, (rows + extra) * width * item


def _corner(place: Footprint, rows: int, cols: int) -> Footprint:
    """The first rows and columns of a tile, in whole boxes."""
    assert place.pitch is not None
    height, width, box, down, across = _grid(place.pitch)
    run, repeats = strided(box, [(-(-rows // height), down), (-(-cols // width), across)])
    return place._replace(run=run, repeats=repeats)


@lru_cache(maxsize=1024)
def _size(tile: TileBufType) -> int:
    """An element narrower than a byte still takes one."""
    return tile.size or tile.shape[0] * tile.shape[1]


def tile_footprint(tile: TileBufType, base: SSAValue | None, start: Affine) -> Footprint:
    return Footprint(tile.space, base, start, _size(tile), (), True, False, tile)


def _lost(value: SSAValue) -> Places:
    return (Footprint(_space(value.type), None, lost=True),)


def _sources(value: SSAValue) -> Sequence[Edge]:
    """What structured control flow passes on as this value. A loop's result is its argument once more."""
    if isinstance(value, OpResult) and value.op.name in ("scf.for", "scf.while"):
        arguments = value.op.regions[-1].blocks[0].args
        return [Edge(arguments[value.index + (value.op.name == "scf.for")])]
    is_jumped_to = isinstance(value, BlockArgument) and value.block.prev_block is not None
    return () if is_jumped_to else incoming(value)


def viewed_by(value: SSAValue) -> SSAValue | None:
    """The tile, view or pointer whose memory this value is another way into."""
    op = value.owner
    if isinstance(op, Op) and any(result.view_of is not None for result in op.declaration().results):
        source = operands_of(op)[0]
        return source if hasattr(source.type, "FIELDS") or space_of(source.type) else None
    return None


def is_lowered_view(op: Operation) -> bool:
    """ptoas lowers a view to a marked allocation, which for a subview keeps the shape of the whole."""
    return "pto.view_semantics" in op.attributes


class Footprints:
    def __init__(self, program: Program, function: FuncOp, values: Values | None = None) -> None:
        self.program = program
        self.function = function
        self.values = values or values_of(program, function)
        self._arch = program.arch(function)
        self._places = Lazy(self._compute, _lost)
        self._uses: dict[Operation, list[Use]] = {}
        self.signatures: dict[Operation, Signature] = {}
        """Of each op that `uses` found to touch memory."""

    def called(self, call: Operation, callee: FuncOp) -> Footprints:
        """The footprints, and `values`, of a callee whose arguments are this call's operands."""
        values = Values(self.program, callee, self.values, call)
        inner = Footprints(self.program, callee, values)
        for argument, operand in zip(callee.args, operands_of(call), strict=False):
            inner._places[argument] = self.of(operand, call)
        return inner

    def of(self, value: SSAValue, at: Operation | None = None) -> Places:
        """All the bytes of a tile or view, or those from a pointer on. `at` matters if a tile moves."""
        if self._moves and (moves := self._moves.get(handle := self.values.handle(value))):
            last = self.values.latest(handle, moves, at) if at else None
            if last is None and len(moves) == 1 and isinstance(handle.owner, DeclareTileOp):
                last = moves[0]
            if isinstance(last, TAssignOp) and isinstance(value.type, TileBufType):
                return (tile_footprint(value.type, None, self.values.affine(operands_of(last)[1])),)
            if last is not handle.owner:
                return _lost(value)
            value = handle
        return self._places[value]

    def valid_part(self, tile: SSAValue, at: Operation) -> Places:
        """The bytes of a tile's valid region, as `at` sees it."""
        return self._valid_part(self.of(tile, at), tile, at)

    def _valid_part(self, places: Places, tile: SSAValue, at: Operation) -> Places:
        if not isinstance(tile.type, TileBufType) or tile.type.valid == tile.type.shape:
            return places
        extents = self.values.valid_shape(tile, at)
        exact = all(extent and not extent.terms for extent in extents)
        rows, cols = (
            int(max(0, min(e.range.high, n))) if e else n
            for e, n in zip(extents, tile.type.shape, strict=True)
        )
        if exact and (rows, cols) == tile.type.shape:
            return places
        # A compact tile packs its valid boxes together.
        if tile.type.compact is not CompactMode.NULL and rows and cols:
            return tuple(place._replace(exact=False) for place in places)
        return tuple(
            _corner(place, rows, cols)._replace(exact=exact) if place.exact and place.pitch else place
            for place in places
        )

    def uses(self, op: Operation) -> list[Use]:
        """`op.accesses()` with their bytes: whole tiles and views, or the one element at an offset."""
        if (uses := self._uses.get(op)) is not None:
            return uses
        if not isinstance(op, Op):
            return []
        operands = operands_of(op)
        signature = self.signatures[op] = signature_of(op, self._arch)
        uses = [
            Use(field, operands[i], access, self.of(operands[i], op))
            for field, i, access in signature.accessed
        ]
        if uses and isinstance(extent := op.extent(uses[0].field, self._arch), Element):
            uses = [self._element(uses[0], extent.offset)]
        self._uses[op] = uses
        return uses

    @cached_property
    def accesses(self) -> list[tuple[Op, list[Use]]]:
        """The ops that touch memory and can run, in order."""
        ops = ops_of(self.program, self.function, Op)
        return [(op, uses) for op in ops if (uses := self.uses(op)) and self.values.can_run(op)]

    def overlap(
        self, a: Places, b: Places, *, across: Operation | None = None, distance: int | None = None
    ) -> Overlap:
        """Whether two accesses share a byte, in one iteration of the loops around both.

        With the loop `across`, `b` happens in a later iteration of it than `a`: `distance` later, or any.
        """
        if across is not None and self.values.trips(across).high <= (distance or 1):
            return Overlap.NO
        verdicts = [
            meet(x, y) if across is None else self._meet_later(x, y, across, distance) for x in a for y in b
        ]
        if len(verdicts) == 1:
            return verdicts[0]
        if a is b and across is None and all(place.exact for place in a):
            return Overlap.MUST
        return min(verdicts) or min(max(verdicts), Overlap.MAY)

    def _meet_later(self, a: Footprint, b: Footprint, loop: Operation, distance: int | None) -> Overlap:
        if a[:2] != b[:2] or not (b.start.terms or b.window):
            return meet(a, b)
        forms = (b.start, *b.window.offsets, *b.window.sizes, *b.window.strides) if b.window else (b.start,)
        varying = {symbol for form in forms for symbol in form.symbols() if loop in symbol.loops}
        if not varying:
            return meet(a, b)
        later = {
            s: Affine.of(Symbol(s.value, s.range, s.loops, exact=s.exact)) for s in varying if not s.recipe
        }
        counter = self.values.counter(loop)
        if counter is None or counter not in varying:
            return meet(a, self._rewritten(b, later))
        counts = counter.role is Role.ITERATION
        step = (
            Affine(distance)
            if distance and counts
            else Affine.of(Symbol(None, Range(1, counter.range.high), exact=counter.exact))
        )
        # A slot chosen by `i % n` is a constant once the iterations are taken n at a time.
        moduli = (s.recipe[1][1].known or 1 for s in varying if s.recipe and s.recipe[0] == "remsi")
        period = lcm(*moduli) if counts and distance else 1
        period = period if period <= _LONGEST_PERIOD else 1
        verdicts = []
        for phase in range(period):
            now = Affine.of(counter).times(period).plus(phase)
            first = self._rewritten(a, {counter: now})
            second = self._rewritten(b, later | {counter: now.plus(step)})
            verdict = meet(first, second)
            # The two iterations were chosen freely, so that the later one may be past the loop's end.
            doubtful = verdict is Overlap.SOMETIMES and counter in second.start.minus(first.start).symbols()
            verdicts.append(Overlap.MAY if doubtful else verdict)
        return min(verdicts) or min(max(verdicts), Overlap.MAY)

    def _rewritten(self, place: Footprint, given: dict[Symbol, Affine]) -> Footprint:
        def new(form: Affine) -> Affine:
            return self.values.arithmetic.substitute(form, given)

        window = place.window
        if window:
            strides, offsets, sizes = (tuple(map(new, forms)) for forms in window[1:4])
            window = Window(new(window.origin), strides, offsets, sizes, window.itemsize)
        return place._replace(start=new(place.start), window=window)

    def _element(self, use: Use, offset: SSAValue) -> Use:
        item, index = _itemsize(use.value.type), self.values.affine(offset)
        is_pointer = isinstance(use.value.type, PtrType)

        def narrowed(place: Footprint) -> Footprint:
            if place.lost or not (is_pointer or place.exact):
                return place
            if index.terms and not is_pointer and not index.exact:
                return place._replace(exact=False)
            return Footprint(place.space, place.base, place.start.plus(index, item), item, exact=True)

        return use._replace(places=tuple(map(narrowed, use.places)))

    @cached_property
    def _moves(self) -> dict[SSAValue, list[Operation]]:
        """The ops that give each tile another address."""
        moves: dict[SSAValue, list[Operation]] = {}
        for op in self.program.ops(self.function):
            if op.name in (TAssignOp.name, "pto.tget_scale_addr"):
                moves.setdefault(self.values.handle(operands_of(op)[op.name != TAssignOp.name]), []).append(
                    op
                )
        return moves

    def _compute(self, value: SSAValue) -> Places:
        op, type = value.owner, value.type
        if isinstance(op, Allocation):
            tile = cast(TileBufType, getattr(type, "slot", type))
            planned = op.planned_addresses if tile is not type and isinstance(op, AllocMultiTileOp) else None
            if planned:
                return tuple(tile_footprint(tile, None, Affine(address)) for address in planned)
            if len(operands_of(op)) > tile.valid.count(None):
                place = tile_footprint(tile, None, self.values.affine(operands_of(op)[0]))
            else:
                place = tile_footprint(tile, value, ZERO)
            if is_lowered_view(op):
                return self._valid_part((place,), value, op)
            return (place if tile is type else place._replace(run=place.run * op.slots),)
        if isinstance(op, Operation) and (source := viewed_by(value)) is not None:
            places = self.of(source, op)
            if source.type is not type and getattr(source.owner, "planned_addresses", None):
                slot = self.values.constant(operands_of(op)[1])
                return places if slot is None else places[slot : slot + 1] or _lost(value)
            return tuple(place if place.lost else self._view(op, place) for place in places)
        if sources := _sources(value):
            return self._merged(value, sources)
        if isinstance(op, Operation) and op.name in ("pto.inttoptr", "pto.castptr"):
            return self._from_address(value, self.values.affine(operands_of(op)[0]))
        popped = isinstance(op, Op) and hasattr(op, "payload")
        if not (
            popped or isinstance(op, DeclareTileOp | DeclareGlobalOp) or op is self.function.body.first_block
        ):
            return _lost(value)
        # Which slot of its ring a pop gets is the pipe's secret.
        start = self.values.unknown(value, Range(0, inf)).times(_SLOT_ALIGNMENT) if popped else ZERO
        if isinstance(type, TileBufType):
            return (tile_footprint(type, value, start),)
        if isinstance(type, MultiTileBufType):
            place = tile_footprint(type.slot, value, start)
            return (place._replace(run=place.run * type.count),)
        size = None if isinstance(type, PtrType) else size_of(type)
        return (Footprint(_space(type), value, start, size or inf, exact=size is not None),)

    def _from_address(self, pointer: SSAValue, address: Affine) -> Places:
        for symbol, coefficient in address.terms:
            origin = symbol.value.owner if symbol.value else None
            if (
                coefficient == 1
                and isinstance(origin, Op)
                and operands_of(origin)
                and origin.name in ("pto.ptrtoint", "pto.castptr")
            ):
                offset = address.minus(Affine.of(symbol))
                return tuple(
                    place._replace(start=place.start.plus(offset))
                    for place in self.of(operands_of(origin)[0])
                )
        space = _space(pointer.type)
        return _lost(pointer) if space is Space.GM else (Footprint(space, None, address),)

    def _view(self, op: Operation, place: Footprint) -> Footprint:
        affine: Callable[[SSAValue], Affine] = self.values.affine
        type, operands = op.results[0].type, operands_of(op)[1:]
        if isinstance(op, MakeTensorViewOp):
            forms, rank = tuple(map(affine, operands)), len(operands) // 2
            return self._box(
                place, Window(place.start, forms[rank:], (ZERO,) * rank, forms[:rank], _itemsize(type))
            )
        if isinstance(op, PartitionViewOp):
            forms, rank = tuple(map(affine, operands)), len(operands) // 2
            if place.window is None:
                return place._replace(exact=False)
            whole = place.window
            return self._box(
                place, Window(whole.origin, whole.strides, forms[:rank], forms[rank:], whole.itemsize)
            )
        if not isinstance(type, TileBufType):
            start = place.start.plus(affine(operands[0]), _itemsize(type)) if operands else place.start
            return Footprint(place.space, place.base, start)
        if not place.exact or place.pitch is None:
            return place
        if len(operands) < 2:
            slot = affine(operands[0]) if operands else ZERO
            return tile_footprint(type, place.base, place.start.plus(slot, _size(place.pitch)))
        height, width, _, down, across = _grid(place.pitch)
        start = place.start
        for offset, unit, stride in ((operands[0], height, down), (operands[1], width, across)):
            start = start.plus(self.values.arithmetic.apply("divsi", affine(offset), Affine(unit)), stride)
        return _corner(place._replace(start=start), *type.shape)

    def _box(self, place: Footprint, window: Window) -> Footprint:
        start, item, exact = window.origin, window.itemsize, True
        axes: list[tuple[float, int]] = []
        for stride, offset, size in zip(window.strides, window.offsets, window.sizes, strict=True):
            if stride.terms:
                start = start.plus(self.values.arithmetic.apply("muli", offset, stride), item)
            elif offset != ZERO:
                start = start.plus(offset, stride.constant * item)
            count = size.range.high if size.terms else size.constant
            if count != 1:
                exact = exact and not (size.terms or stride.terms)
                if stride.constant < 0 and not stride.terms:
                    return Footprint(place.space, None, lost=True)
                axes.append((inf, item) if stride.terms and count > 0 else (count, stride.constant * item))
        return Footprint(place.space, place.base, start, *strided(item, axes), exact, window=window)

    def _merged(self, value: SSAValue, sources: Sequence[Edge]) -> Places:
        found: dict[Footprint, None] = {}
        if isinstance(value, BlockArgument):
            found.update(dict.fromkeys(self._carried(value)))
        else:
            for source, guard in sources:
                if guard is None or self.values.constant(guard[0]) in (None, guard[1]):
                    found.update(dict.fromkeys(self.of(source)))
        return tuple(found) if 0 < len(found) <= _MOST_PLACES else _lost(value)

    def _carried(self, argument: BlockArgument) -> Iterator[Footprint]:
        """Follows a loop's argument around the back edge, to what lies outside the loop or is allocated."""
        loop = argument.block.parent_op()
        assert loop is not None
        walk: list[tuple[SSAValue, bool]] = [(argument, False)]
        seen = set(walk)
        for value, moved in walk:
            if len(walk) > _LONGEST_WALK:
                yield from _lost(argument)
                return
            steps: list[tuple[SSAValue, bool]] = []
            if inside := loop.is_ancestor(value.owner):
                source = viewed_by(value)
                steps = [(source, True)] if source else [(edge.value, moved) for edge in _sources(value)]
            walk += (step for step in steps if step not in seen)
            seen.update(steps)
            for place in () if steps else self.of(value):
                stale = inside and place.start.varies_in(loop)
                if stale or (moved and not isinstance(argument.type, TileBufType)):
                    yield Footprint(place.space, place.base, self.values.unknown(argument), lost=place.lost)
                else:
                    yield place._replace(exact=False) if moved else place
