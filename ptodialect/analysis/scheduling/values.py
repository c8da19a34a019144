"""The symbolic value of each result of an op that has no control flow.

An integer is an affine form, in which an `i1` is 0 or 1. So is a handle, such as a session or an event: its
symbol stands for the one that an op has made. A tile, view or pointer is one target or several.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf
from typing import Any

from xdsl.dialects.builtin import IndexType, IntegerType, MemRefType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ptodialect._xdsl import operands_of
from ptodialect.analysis.integers.affine import ANY, ONE, ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.arithmetic import BINARY, Arithmetic
from ptodialect.analysis.memory.footprint import Footprint, Window
from ptodialect.analysis.memory.targets import (
    Extents,
    Target,
    itemsize,
    rectangle,
    tile_bytes,
    tile_place,
    valid_part,
    windowed,
)
from ptodialect.analysis.schedule import Loop, Step
from ptodialect.ir.conv_tiles import ConvTileBufType
from ptodialect.ir.effects import Element, FinishTransfer, Formula, Number
from ptodialect.ir.enums import Space
from ptodialect.ir.facets import literal_integer, size_of, space_of, storage_of
from ptodialect.ir.hardware import VECTOR_CORES_PER_BLOCK
from ptodialect.ir.op import Expansion, Op
from ptodialect.ir.ops import allocation, comm, pipe_base, pointers, reserved, structure, tile_views, views
from ptodialect.ir.tiles import MultiTileBufType, TileBufType
from ptodialect.ir.types import AsyncEventType, AsyncSessionType, PrefetchContextType, PtrType, ViewType
from ptodialect.standard.expansion import standard_op
from ptodialect.standard.integers import CASTS, fold_op, predicate_of, width_of, wrapped

Memory = tuple[Target, ...]
Value = Affine | Memory | None
MOST_TARGETS = 16

_SLOT_ALIGNMENT = 512
_INTEGERS = (IntegerType, IndexType, AsyncSessionType, AsyncEventType, PrefetchContextType)
_MEMORY = (TileBufType, MultiTileBufType, ConvTileBufType, PtrType, ViewType, MemRefType)
QUERY_ROLES: dict[type, Role] = {
    structure.GetBlockIdxOp: Role.BLOCK,
    structure.GetBlockNumOp: Role.BLOCKS,
    structure.GetSubBlockIdxOp: Role.SUB_BLOCK,
    structure.GetSubBlockNumOp: Role.SUB_BLOCKS,
}
_QUERY_RANGES = {
    Role.BLOCK: Range(0, inf),
    Role.BLOCKS: Range(1, inf),
    Role.SUB_BLOCK: Range(0, VECTOR_CORES_PER_BLOCK - 1),
    Role.SUB_BLOCKS: Range(1, VECTOR_CORES_PER_BLOCK),
}


def is_lowered_view(op: Operation) -> bool:
    """ptoas lowers a view to a marked allocation, which for a subview keeps the shape of the whole."""
    return "pto.view_semantics" in op.attributes


def _space(type: Attribute) -> Space:
    return space_of(storage_of(type) or type) or Space.GM


@lru_cache(maxsize=4096)
def _constant(number: int, bits: int) -> Affine:
    return Affine(wrapped(number, min(bits, 64)))


class Symbols:
    """Makes the unknowns of one kernel. Its cores share the arguments and what tells them who they are."""

    def __init__(self) -> None:
        self.arithmetic = Arithmetic()
        self.loops: tuple[Loop, ...] = ()
        """The loops around the op that is being evaluated."""
        self._shared: dict[object, Affine] = {}
        self._addresses: dict[Symbol, Target] = {}
        self.is_constant: Callable[[SSAValue], bool] = lambda buffer: False
        """Whether a buffer is an argument that no core writes."""

    def shared(
        self, key: object, value: SSAValue | None, span: Range, role: Role = Role.OTHER, *sources: Affine
    ) -> Affine:
        """One symbol for all who ask with this key."""
        if key not in self._shared:
            self._shared[key] = Affine.of(Symbol(value, span, role=role, sources=sources))
        return self._shared[key]

    def query(self, role: Role, value: SSAValue | None = None) -> Affine:
        return self.shared(role, value, _QUERY_RANGES[role], role)

    def integer(
        self, value: SSAValue | None, span: Range = ANY, *sources: Affine, role: Role = Role.OTHER
    ) -> Affine:
        """A new unknown, which may change wherever it is defined anew."""
        span = Range(0, 1) if value is not None and width_of(value.type) == 1 else span
        return Affine.of(Symbol(value, span, self.loops, role=role, sources=sources))

    def unknown(self, value: SSAValue, *sources: Affine) -> Value:
        """A value of which nothing is known but its type."""
        if isinstance(value.type, _INTEGERS):
            return self.integer(value, ANY, *sources)
        if isinstance(value.type, _MEMORY):
            return (Target(Footprint(_space(value.type), None, lost=True), value, self._valid(value)),)
        return None

    def argument(self, value: SSAValue) -> Value:
        if isinstance(value.type, _INTEGERS):
            return self.integer(value, role=Role.ARGUMENT)
        return (self.buffer(value),) if isinstance(value.type, _MEMORY) else None

    def buffer(self, value: SSAValue, start: Affine = ZERO, valid: Extents | None = None) -> Target:
        """Bytes that only this value and its views refer to."""
        if (tile := storage_of(value.type)) is None:
            size = None if isinstance(value.type, PtrType) else size_of(value.type)
            return Target(Footprint(_space(value.type), value, start, size or inf, exact=bool(size)), value)
        place = tile_place(tile, value, start)
        if isinstance(value.type, MultiTileBufType):
            place = place._replace(run=place.run * value.type.count)
        return Target(place, value, valid or self._valid(value))

    def popped(self, value: SSAValue, valid: Extents | None) -> Target:
        """Which slot of its ring a pop gets is the pipe's secret."""
        return self.buffer(value, self.integer(None, Range(0, inf)).times(_SLOT_ALIGNMENT), valid)

    def _valid(self, value: SSAValue, given: Sequence[Any] = ()) -> Extents | None:
        """A tile's valid extents: those of its type, and for each `?` the next of `given`, or an unknown."""
        if (tile := storage_of(value.type)) is None:
            return None
        rest, extents = list(given), []
        for extent, whole in zip(tile.valid, tile.shape, strict=True):
            if extent is not None:
                extents.append(Affine(extent))
            else:
                extents.append(rest.pop(0) if rest else self.integer(None, Range(0, whole)))
        return extents[0], extents[1]

    def merged(self, value: SSAValue, cases: Sequence[tuple[Affine, Value]]) -> Value:
        """The value of the case whose condition holds, where exactly one does."""
        first, apply = cases[0][1], self.arithmetic.apply
        if all(each == first for _, each in cases):
            return first
        if all(isinstance(each, Affine) for _, each in cases):
            return self.arithmetic.choose(cases)  # type: ignore[arg-type]
        conditions: dict[Target, Affine] = {}
        for condition, memory in cases:
            if memory is None or isinstance(memory, Affine):
                return self.unknown(value)
            for target in memory:
                key, when = target._replace(when=ONE), apply("andi", condition, target.when)
                conditions[key] = apply("ori", conditions.get(key, ZERO), when)
        targets = tuple(target._replace(when=when) for target, when in conditions.items() if when != ZERO)
        if len(targets) == 1:
            return (targets[0]._replace(when=ONE),)
        return self._by_address(value, targets) if len(targets) > 1 else self.unknown(value)

    def _by_address(self, value: SSAValue, targets: Memory) -> Value:
        """Tiles that differ only in their valid shape are one target."""
        if all(target[:2] == targets[0][:2] and target.valid for target in targets):
            choose = self.arithmetic.choose
            rows, cols = (choose([(t.when, t.valid[axis]) for t in targets if t.valid]) for axis in (0, 1))
            return (Target(*targets[0][:2], (rows, cols)),)
        is_lost = len(targets) > MOST_TARGETS or any(target.place.lost for target in targets)
        return self.unknown(value) if is_lost else targets

    def expansion(self, op: Operation, operands: Sequence[Value]) -> list[Value]:
        """The results of an `Expansion`, by way of stand-ins for the ops that it stands for."""
        assert isinstance(op, Expansion)
        known: dict[SSAValue, Value] = dict(zip(op.operands, operands, strict=True))

        def make(
            name: str, uses: Sequence[SSAValue], types: Sequence[Attribute], /, **properties: Attribute
        ) -> Sequence[SSAValue]:
            # A stand-in has operands of its own, or it would be among the uses of the real ones.
            new = standard_op(name, Block(arg_types=[use.type for use in uses]).args, types, properties)
            if len(types) == 1 and not isinstance(new, Op):
                known[new.results[0]] = self.standard(new, [known.get(use) for use in uses], op.results[0])
            return new.results

        pairs = zip(op.expand(make), op.results, strict=True)
        return [
            known[new] if new in known else self.unknown(own, *(x for x in operands if isinstance(x, Affine)))
            for new, own in pairs
        ]

    def standard(self, op: Operation, operands: Sequence[Value], stands_for: SSAValue | None = None) -> Value:
        """The one result of an op of another dialect."""
        result, name = stands_for or op.results[0], op.name
        if name == "arith.constant":
            number = literal_integer(op.results[0])
            return None if number is None else _constant(number, width_of(result.type) or 64)
        if name == "arith.select" and isinstance(condition := operands[0], Affine):
            cases = [(condition, operands[1]), (ONE.minus(condition), operands[2])]
            return self.merged(result, [case for case in cases if case[0] != ZERO])
        if isinstance(result.type, MemRefType):
            return self._memref(op, operands)
        if (bits := width_of(result.type)) is None:
            return self.unknown(result)
        forms = [form for form in operands if isinstance(form, Affine)]
        if name == "arith.cmpf":
            key = (*operands_of(op), *op.properties.values(), self.loops)
            return self._shared.setdefault(key, self.integer(result))
        form = self._arithmetic(op, forms, bits) if forms and len(forms) == len(operands) else None
        return self.integer(result, ANY, *forms) if form is None else form

    def _arithmetic(self, op: Operation, forms: list[Affine], bits: int) -> Affine | None:
        if not any(form.terms for form in forms):
            number = fold_op(op, *[form.constant for form in forms])
            return None if number is None else _constant(number, bits)
        before = width_of(operands_of(op)[0].type) or 64
        if op.name in CASTS:
            return self._cast(op, forms[0], before, bits)
        name = predicate_of(op) if op.name == "arith.cmpi" else op.name.removeprefix("arith.")
        if before == 1 and name not in ("eq", "ne", "andi", "ori", "xori"):
            return None
        if name not in BINARY and op.name != "arith.cmpi":
            return None
        form = self.arithmetic.apply(name, *forms)
        return form if form.terms else _constant(form.constant, bits)

    def _cast(self, op: Operation, form: Affine, before: int, bits: int) -> Affine | None:
        unsigned, (low, high) = op.name.endswith("ui") and bits > before, form.range
        if before == 1:
            return form if unsigned else form.times(-1)
        if unsigned and low < 0:
            # It is meant for numbers that are not negative.
            return self.arithmetic.apply("maxsi", form, ZERO) if before >= 32 else None
        if bits == 1:
            return self.arithmetic.apply("andi", form, ONE)
        # Indices go through i32 as a matter of course; a narrower type is meant to cut them.
        return (
            form if bits >= min(before, 32) or -(2 ** (bits - 1)) <= low <= high < 2 ** (bits - 1) else None
        )

    def _memref(self, op: Operation, operands: Sequence[Value]) -> Value:
        source = operands[0] if operands else None
        if source is None or isinstance(source, Affine):
            return (self.buffer(op.results[0]),)
        if op.name.endswith(("memref.cast", "space_cast", "assume_alignment")):
            return source
        offset = self.integer(None, Range(0, inf))
        return tuple(
            t._replace(place=Footprint(*t.place[:2], t.place.start.plus(offset), lost=t.place.lost))
            for t in source
        )

    def number(self, number: Number, value_of: Callable[[SSAValue], Value]) -> Affine:
        """An integer that an effect names."""
        if isinstance(number, int):
            return Affine(number)
        if isinstance(number, Formula):
            operands = (self.number(each, value_of) for each in (number.left, number.right))
            return self.arithmetic.apply(number.operation, *operands)
        form = value_of(number)
        return form if isinstance(form, Affine) else self.integer(None)

    def results(self, step: Step, loaded: set[object]) -> Sequence[Affine | Target | None]:
        """The results of a PTO op. `loaded` holds the addresses that scalars have gone to or come from."""
        if (evaluate := _evaluator(step.op.__class__)) is not None and (
            known := evaluate(self, step)
        ) is not None:
            return known if isinstance(known, list) else [known]
        sources = [x if isinstance(x, Affine) else x.place.start for x in step.operands if x is not None]
        role = Role.OTHER if step.operands and not step.does(FinishTransfer) else Role.DATA
        for use in step.uses:
            if isinstance(use.access.extent, Element):
                start, result = use.place.start, next(iter(step.op.results), None)
                is_fixed = use.place.exact and not any(symbol.loops for symbol in start.unknowns)
                if result and is_fixed and width_of(result.type) and self.is_constant(use.target.root):
                    key = use.target.root, start, result.type
                    return [self.shared(key, result, ANY, Role.DATA, start)]
                # Otherwise two loads of one address have a symbol each, and may give one value.
                is_repeated = bool(self.loops) and not use.place.start.varies_in(self.loops[-1])
                is_new = not (is_repeated or use.somewhere) and loaded.isdisjoint(
                    (use.place, use.target.root)
                )
                role = Role.DATA if is_new else Role.OTHER
                loaded.add(use.target.root if use.writes else use.place)
                sources.append(use.place.start)
        return [self._opaque(result, role, sources) for result in step.op.results]

    def _opaque(self, value: SSAValue, role: Role, sources: list[Affine]) -> Affine | Target | None:
        if isinstance(value.type, _INTEGERS):
            return self.integer(value, ANY, *sources, role=role)
        unknown = self.unknown(value)
        return unknown and unknown[0]  # type: ignore[return-value]

    def _allocation(self, step: Step) -> Target:
        op, result = step.op, step.op.results[0]
        tile = storage_of(result.type)
        assert tile is not None
        has_address = len(step.operands) > tile.valid.count(None)
        target = self.buffer(result, valid=self._valid(result, step.operands[has_address:]))
        place = target.place
        if has_address:
            place = Footprint(place.space, None, step.operands[0], *place[3:])  # type: ignore[arg-type]
        elif planned := getattr(op, "planned_addresses", None):
            run = max(planned) - min(planned) + tile_bytes(tile)
            place = place._replace(base=None, start=Affine(min(planned)), run=run, exact=False)
        target = Target(place, result, target.valid)
        return (
            target._replace(place=valid_part(target, tile))
            if op.attributes and is_lowered_view(op)
            else target
        )

    def _given_valid(self, step: Step) -> Extents | None:
        op = step.op
        if getattr(op, "valid_row", None) is None:
            return self._valid(op.results[0])
        return step.integer(op.valid_row), step.integer(op.valid_col)

    def _slot(self, step: Step) -> Target:
        source, slot, tile = step.target(step.op.source), step.integer(step.op.slot), step.op.result.type
        start = source.place.start.plus(slot, tile_bytes(tile))
        if planned := getattr(source.root.owner, "planned_addresses", None):
            apply = self.arithmetic.apply
            start = self.arithmetic.choose(
                [(apply("eq", slot, Affine(n)), Affine(a)) for n, a in enumerate(planned)]
            )
        return (
            source if source.place.lost else source._replace(place=tile_place(tile, source.place.base, start))
        )

    def _subview(self, step: Step) -> Target:
        source, row, col = step.operands[:3]
        assert isinstance(source, Target) and isinstance(row, Affine) and isinstance(col, Affine)
        place = rectangle(source.place, row, col, step.op.results[0].type.shape, self.arithmetic)
        return Target(place, source.root, self._given_valid(step))

    def _tensor_view(self, step: Step) -> Target:
        source, forms = step.operands[0], tuple(x for x in step.operands[1:] if isinstance(x, Affine))
        assert isinstance(source, Target)
        place, rank = source.place, len(forms) // 2
        if place.lost:
            return source
        if isinstance(operands_of(step.op)[0].type, PtrType):
            window = Window(
                place.start, forms[rank:], (ZERO,) * rank, forms[:rank], itemsize(step.op.results[0].type)
            )
        elif (whole := place.window) is None or len(whole.sizes) != rank:
            return Target(place._replace(exact=False), source.root)
        else:
            window = Window(place.start, whole.strides, forms[:rank], forms[rank:], whole.itemsize)
        return Target(windowed(place, window, self.arithmetic), source.root)

    def _view(self, step: Step) -> Affine | Target:
        """The same bytes under another type, an address as an integer, or a pointer made from one."""
        source, result = step.operands[0], step.op.results[0]
        assert source is not None
        if isinstance(source, Affine):
            return source if isinstance(result.type, _INTEGERS) else self._pointer(result, source)
        place = source.place
        if isinstance(result.type, _INTEGERS):
            if place.base is None and not place.lost:
                return place.start
            base = self.shared((place.base, place.lost and result), None, Range(0, inf))
            self._addresses[base.terms[0][0]] = source
            return base.plus(place.start)
        if isinstance(result.type, TileBufType):
            is_alike = result.type.shape == operands_of(step.op)[0].type.shape  # type: ignore[attr-defined]
            valid = source.valid if is_alike and None in result.type.valid else self._valid(result)
            whole = tile_place(result.type, place.base, place.start) if place.exact else place
            return Target(whole, source.root, valid)
        offset = step.operands[1] if len(step.operands) > 1 else None
        start = place.start.plus(offset, itemsize(result.type)) if isinstance(offset, Affine) else place.start
        return Target(Footprint(place.space, place.base, start, lost=place.lost), source.root)

    def _pointer(self, result: SSAValue, address: Affine) -> Target:
        for symbol, coefficient in address.terms:
            if coefficient == 1 and (origin := self._addresses.get(symbol)):
                place, start = origin.place, address.minus(Affine.of(symbol))
                return Target(Footprint(place.space, place.base, start, lost=place.lost), origin.root)
        return Target(Footprint(_space(result.type), None, address), result)

    def _view_fact(self, step: Step) -> Affine | None:
        window, axis = step.target(step.op.tensor_view).place.window, step.integer(step.op.dim_index).known
        forms = () if window is None else window.sizes if step.op.name.endswith("dim") else window.strides
        return forms[axis] if axis is not None and 0 <= axis < len(forms) else None

    def _reservation(self, step: Step) -> Affine:
        reservation = getattr(step.op, "reservation", step.op)
        base = getattr(reservation, "base", None)
        return (
            self.shared(reservation or step.op, step.op.addr, Range(0, inf)) if base is None else Affine(base)
        )


def _valid_of(step: Step) -> list[Any]:
    return list(step.target(operands_of(step.op)[0]).valid or ())


Evaluator = Callable[[Symbols, Step], Any]


@lru_cache(maxsize=1024)
def _evaluator(cls: Any) -> Evaluator | None:
    """How to compute the results of the ops that work out addresses and shapes."""
    evaluators: dict[Any, Evaluator] = {
        allocation.Allocation: Symbols._allocation,
        allocation.DeclareTileOp | views.DeclareGlobalOp: lambda self, step: self.buffer(step.op.results[0]),
        tile_views.MultiTileGetOp: Symbols._slot,
        tile_views.SubViewOp: Symbols._subview,
        tile_views.GetValidShapeOp | tile_views.TileValidRowsOp: lambda self, step: _valid_of(step),
        tile_views.TileValidColsOp: lambda self, step: _valid_of(step)[1:],
        views.MakeTensorViewOp | views.PartitionViewOp: Symbols._tensor_view,
        views.ViewQuery: Symbols._view_fact,
        pointers.IntToPtrOp | pointers.PtrToIntOp: Symbols._view,
        structure.BlockQuery: lambda self, step: self.query(QUERY_ROLES[type(step.op)], step.op.result),
        reserved.ReserveBufferOp | reserved.ImportReservedBufferOp: Symbols._reservation,
        comm.GetPrefetchAsyncSessionOp: lambda self, step: step.operands[0],
        pipe_base.PipeUse: lambda self, step: self.popped(step.op.results[0], self._given_valid(step)),
    }
    is_view = any(result.view_of is not None for result in cls.declaration().results)
    found = (evaluate for base, evaluate in evaluators.items() if issubclass(cls, base))
    return next(found, Symbols._view if is_view else None)
