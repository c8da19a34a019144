"""Valid extents, windows and layouts, once the constants behind each `?` are folded."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import Any

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.inventory import ops_of
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.effects import AccessMode, Element
from ptodialect.ir.enums import Layout, Space
from ptodialect.ir.facets import shape_of
from ptodialect.ir.fields import Arity
from ptodialect.ir.legality import rule_problem
from ptodialect.ir.op import Op
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.pipe_base import Pop
from ptodialect.ir.ops.tile_views import MultiTileGetOp, SetValidShapeOp, SubViewOp
from ptodialect.ir.ops.transfer import TStoreOp
from ptodialect.ir.ops.views import MakeTensorViewOp, PartitionViewOp
from ptodialect.ir.rules.messages import Problem
from ptodialect.ir.signatures import Signature
from ptodialect.ir.tiles import MultiTileBufType, TileBufType
from ptodialect.verifiers.analyses.footprints import Use
from ptodialect.verifiers.analyses.scopes import Scope, named, once_each, scopes_of, with_valid
from ptodialect.verifiers.program import Program

_AXES = ("rows", "columns")
_MOST_VERDICTS = 64


def check(program: Program) -> Iterator[Diagnostic]:
    return once_each(found for scope in scopes_of(program) for found in _check(program, scope))


def _check(program: Program, scope: Scope) -> Iterator[Diagnostic]:
    rules = (
        (Allocation, _valid_extents),
        (SetValidShapeOp, _valid_extents),
        (SubViewOp, _valid_extents),
        (Pop, _valid_extents),
        (SubViewOp, _subview),
        (MultiTileGetOp, _slot),
        (PartitionViewOp, _partition),
        (MakeTensorViewOp, _layout),
    )
    for kind, rule in rules:
        for op in ops_of(program, scope.footprints.function, kind):
            if scope.values.can_run(op):
                yield from rule(scope, op)
    for op, uses in scope.footprints.accesses:
        signature = scope.footprints.signatures[op]
        if isinstance(extent := op.extent(uses[0].field, program.arch(scope.footprints.function)), Element):
            yield from _element(scope, op, uses[0], extent.offset)
        elif isinstance(op, TStoreOp) and (found := _store(scope, op, uses)):
            yield found
        elif len(uses) > 1:
            yield from _rules_again(scope, op, uses, signature)


def _outside(scope: Scope, op: Operation, first: Affine, count: Affine, whole: Affine) -> str | None:
    """How `count` items from `first` on surely leave an axis of `whole` items."""
    if count.range.low <= 0:
        return None
    if first.range.low < 0 and (before := scope.reaches(first.times(-1), op)) > 0:
        return f"begins at {-before}"
    excess = first.plus(count).minus(whole)
    if excess.range.high <= 0 or (past := scope.reaches(excess, op)) <= 0:
        return None
    return (
        f"ends at least {past} past the end"
        if whole.terms
        else f"reaches {whole.constant + past} of {whole.constant}"
    )


def _valid_extents(scope: Scope, op: Any) -> Iterator[Diagnostic]:
    changes = isinstance(op, SetValidShapeOp)
    tile = op.results[0] if op.results else op.operands[0]
    type = getattr(tile.type, "slot", tile.type)
    if not isinstance(type, TileBufType) or None not in type.valid:
        return
    extents = map(scope.values.affine, op.operands[1:]) if changes else scope.values.valid_shape(tile, op)
    for extent, whole, axis in zip(extents, type.shape, _AXES, strict=True):
        if extent is None or (not extent.terms and 0 <= extent.constant <= whole):
            continue
        most, least = scope.reaches(extent, op), -scope.reaches(extent.times(-1), op)
        if most > whole or least < 0:
            yield error(
                "valid-extent",
                op,
                f"{named(tile)} has {whole} {axis}, but {most if most > whole else least} are to be valid",
                *scope.notes(),
                hint(f"keep the count between 0 and {whole}, with arith.minsi and arith.maxsi if need be"),
            )


def _subview(scope: Scope, op: Any) -> Iterator[Diagnostic]:
    valid, source = scope.values.valid_shape(op.results[0], op), op.operands[0]
    for offset, extent, whole, axis in zip(op.operands[1:3], valid, source.type.shape, _AXES, strict=True):
        if extent and (how := _outside(scope, op, scope.values.affine(offset), extent, Affine(whole))):
            message = f"the subview leaves {named(source)}: along the {axis} it {how}"
            yield error("view-bounds", op, message, *scope.notes(), hint("move it, or make it smaller"))


def _slot(scope: Scope, op: Any) -> Iterator[Diagnostic]:
    source, slot = op.operands
    assert isinstance(source.type, MultiTileBufType)
    if _outside(scope, op, scope.values.affine(slot), Affine(1), Affine(source.type.count)):
        message = (
            f"{named(source, 'the buffer')} has {source.type.count} slots, and this picks one outside them"
        )
        yield error(
            "view-bounds", op, message, *scope.notes(), hint(f"take the index modulo {source.type.count}")
        )


def _element(scope: Scope, op: Op, use: Use, offset: SSAValue) -> Iterator[Diagnostic]:
    if isinstance(tile := use.value.type, TileBufType) and isinstance(use.value.owner, Allocation):
        count = prod(tile.shape)
        if _outside(scope, op, scope.values.affine(offset), Affine(1), Affine(count)):
            message = f"{op.name}: {named(use.value)} has {count} elements, and the offset lies outside them"
            yield error(
                "view-bounds", op, message, *scope.notes(), hint(f"keep it between 0 and {count - 1}")
            )


def _partition(scope: Scope, op: Any) -> Iterator[Diagnostic]:
    source = op.operands[0]
    places = scope.footprints.of(source, op)
    if len(places) != 1 or (whole := places[0].window) is None:
        return
    forms = [scope.values.affine(value) for value in op.operands[1:]]
    for axis, (offset, size, extent) in enumerate(
        zip(forms, forms[len(whole.sizes) :], whole.sizes, strict=False)
    ):
        if (
            not (offset.terms or size.terms or extent.terms)
            and 0 <= offset.constant <= extent.constant - size.constant
        ):
            continue
        if not _outside(scope, op, offset, size, extent):
            continue
        # A window may be made ahead of the test that guards its use, or be larger than what is moved.
        for user in (use.operation for use in op.results[0].uses):
            if (
                scope.values.can_run(user)
                and (how := _outside(scope, user, offset, size, extent))
                and (uses := scope.footprints.uses(user))
            ):
                counts = [
                    _count(scope.valid(u.value, user)) for u in uses if isinstance(u.value.type, TileBufType)
                ]
                volume = _count([form.known for form in forms[len(whole.sizes) :]])
                if 0 in counts:
                    continue
                whole_window = volume is not None and all(count == volume for count in counts)
                if not whole_window and None not in counts and volume is not None:
                    continue
                yield (error if whole_window else warning)(
                    "view-bounds",
                    op,
                    f"the window leaves {named(source, 'its view')}: along axis {axis} it {how}",
                    *(
                        [note(source.owner, "the view's shape is given here")]
                        if isinstance(source.owner, Operation)
                        else []
                    ),
                    note(user, f"{user.name} uses the window here"),
                    *scope.notes(),
                    hint("cut the window, and the tile's valid shape, to the part that exists"),
                )
                return


def _count(extents: Any) -> int | None:
    return 0 if 0 in extents else None if None in extents else int(prod(extents))


def _layout(scope: Scope, op: Any) -> Iterator[Diagnostic]:
    rank = len(op.operands) // 2
    if rank < 2 or (layout := op.layout) not in (Layout.ND, Layout.DN):
        return
    rows, cols, down, across = (scope.values.constant(op.operands[i]) for i in (rank - 1, rank, -2, -1))
    extent, stride, other, axis = (
        (cols, across, down, "last") if layout is Layout.ND else (rows, down, across, "last but one")
    )
    if stride not in (1, None) and extent not in (1, None):
        swapped = other == 1 and 1 not in (rows, cols)
        opposite = Layout.DN if layout is Layout.ND else Layout.ND
        yield (error if swapped else warning)(
            "view-layout",
            op,
            f"the layout {layout} needs a stride of 1 along the {axis} axis, but it is {stride}",
            *scope.notes(),
            hint(
                f"these strides are those of the layout {opposite}"
                if swapped
                else "transfers take that axis to be contiguous"
            ),
        )


def _store(scope: Scope, op: Op, uses: list[Use]) -> Diagnostic | None:
    # A store that is scaled by a tile may pack its elements.
    if len(uses) != 2:
        return None
    source, target = uses
    window = target.places[0].window if len(target.places) == 1 else None
    valid = scope.valid(source.value, op)
    sizes = [size.known for size in window.sizes] if window else shape_of(target.value.type) or [None]
    stored, room = _count(valid), _count(sizes)
    if not stored or not room or stored == room:
        return None
    # From vec, the library takes the number of rows to move from the window.
    return (error if stored > room or source.places[0].space is Space.VEC else warning)(
        "store-window",
        op,
        f"{op.name} stores {valid[0]}x{valid[1]} valid elements of {named(source.value)} to a window of "
        + "x".join(map(str, sizes)),
        *_extent_notes(scope, op, [source]),
        *scope.notes(),
        hint("give the window the tile's valid shape"),
    )


def _extent_notes(scope: Scope, op: Op, uses: list[Use]) -> list[Any]:
    notes = []
    for value in dict.fromkeys(use.value for use in uses):
        if (
            isinstance(value.type, TileBufType)
            and None in value.type.valid
            and isinstance(value.owner, Operation)
        ):
            extents = "x".join("?" if n is None else str(n) for n in scope.valid(value, op))
            notes.append(note(value.owner, f"{named(value)} has the valid shape {extents} by then"))
    return notes


def _index(scope: Scope, op: Op, value: SSAValue) -> int | None:
    """An index's constant or, where it counts along with loops, its last value."""
    form = scope.values.affine(value)
    return (
        int(scope.reaches(form, op)) if all(scope.takes_all(symbol, op) for symbol, _ in form.terms) else None
    )


def _rules_again(scope: Scope, op: Op, uses: list[Use], signature: Signature) -> Iterator[Diagnostic]:
    """An op's own rules, with the constants that its types and operands hide."""
    valid = [scope.valid(use.value, op) for use in uses if None in getattr(use.value.type, "valid", ())]
    key = (*valid, *[_index(scope, op, op.operands[i]) for i in signature.indices])
    if key and key not in signature.problems:
        if len(signature.problems) >= _MOST_VERDICTS:
            signature.problems.clear()
        # An empty tile is the way to make an op do nothing.
        signature.problems[key] = (
            None if any(0 in extents for extents in valid) else _problem(scope, op, uses)
        )
    if problem := signature.problems.get(key):
        yield warning(
            "valid-mismatch",
            op,
            problem.message,
            *_extent_notes(scope, op, uses),
            *scope.notes(),
            hint("the types hide this behind `?`; give the tiles valid shapes that agree"),
        )


def _problem(scope: Scope, op: Op, uses: list[Use]) -> Problem | None:
    site = scope.site(op)
    site.fold = lambda value: _index(scope, op, value)
    tiles: dict[str, TileBufType] = {}
    for use in uses:
        if (
            AccessMode.SCRATCH in use.access
            and AccessMode.READ not in use.access
            and use.field.arity is not Arity.VARIADIC
        ):
            site.facts[use.field.key] = use.value.type
        elif isinstance(type := site.facts[use.field.key], TileBufType):
            tiles[use.field.key] = type
    problem = rule_problem(op, site)
    if problem is None or "dst" not in tiles:
        return problem
    # It is enough that the other operands cover the region that the device works on. That is the output's
    # valid region or, in a matrix product, what the factors give.
    spaces = {tile.space: tile.valid for key, tile in tiles.items() if key != "dst"}
    region = tiles["dst"].valid
    if Space.LEFT in spaces and Space.RIGHT in spaces:
        if any(None in tile.valid for tile in tiles.values()):
            return None
        region = spaces[Space.LEFT][0], spaces[Space.RIGHT][1]
        tiles = {key: tile for key, tile in tiles.items() if tile.space is Space.ACC}
    for key, tile in tiles.items():
        rows, cols = (
            min(n, limit) if n and limit else n for n, limit in zip(tile.valid, region, strict=True)
        )
        site.facts[key] = with_valid(tile, (rows, cols))
    return rule_problem(op, site) and problem
