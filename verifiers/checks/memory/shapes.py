"""Valid extents, windows and layouts, once the constants behind each `?` are folded."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import NamedTuple, cast

from xdsl.ir import Operation, OpResult

from ptodialect._xdsl import operands_of
from ptodialect.analysis.integers.affine import ONE, Affine, Role
from ptodialect.analysis.memory.targets import Target, Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.witness import Excess, Witness, at_step, exceeding
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.effects import Element
from ptodialect.ir.enums import Layout, Space
from ptodialect.ir.facets import shape_of, storage_of
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.pipe_base import Pop
from ptodialect.ir.ops.tile_views import MultiTileGetOp, SetValidShapeOp, SubViewOp
from ptodialect.ir.ops.transfer import TStoreOp
from ptodialect.ir.ops.views import MakeTensorViewOp, PartitionViewOp
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.findings import named, once_each
from ptodialect.verifiers.program import Program

_AXES = ("rows", "columns")
_MOST_USERS = 16


def check(program: Program) -> Iterator[Diagnostic]:
    yield from once_each(found for schedule in schedules(program) for found in _check(schedule))


def _check(schedule: Schedule) -> Iterator[Diagnostic]:
    for kinds, rule in _RULES:
        for step in schedule.steps_of(*kinds):
            yield from rule(step)
    for step in schedule.accessing:
        if type(extent := step.uses[0].access.extent) is Element:
            yield from _element(step, step.uses[0], step.integer(extent.offset))


def exceeding_in_use(step: Step, form: Affine) -> Excess | None:
    """A tile may be made ahead of the test that guards its use, so it is its users that count."""
    if not form.terms or form.range.high <= 0:
        return exceeding(step, form)
    tile = step.op.results[0] if step.op.results else operands_of(step.op)[0]
    users = step.schedule.users(tile, step)
    if not step.op.results:
        users = [user for user in users if step.op.parent.is_ancestor(user.op)]
    return next(filter(None, (exceeding(user, form) for user in users[:_MOST_USERS] or [step])), None)


class _Outside(NamedTuple):
    how: str
    witness: Witness


def _outside(
    step: Step, first: Affine, count: Affine, whole: Affine, exceeds: Callable[[Step, Affine], Excess | None]
) -> _Outside | None:
    """How `count` items from `first` on surely leave an axis of `whole` items."""
    if count.range.low <= 0:
        # A count that the caller gives is meant to be positive.
        if not count.terms or any(
            symbol.role is not Role.ARGUMENT or symbol.recipe for symbol, _ in count.terms
        ):
            return None
        count = ONE
    if first.range.low < 0 and (before := exceeds(step, first.times(-1))):
        return _Outside(f"begins at {-before.amount}", before.witness)
    if not (past := exceeds(step, first.plus(count).minus(whole))):
        return None
    how = (
        f"ends at least {past.amount} past the end"
        if whole.terms
        else f"reaches {whole.constant + past.amount} of {whole.constant}"
    )
    return _Outside(how, past.witness)


def _valid_extents(step: Step) -> Iterator[Diagnostic]:
    if not isinstance(step.result, Target) or (valid := step.result.valid) is None:
        return
    tile = step.op.results[0] if step.op.results else operands_of(step.op)[0]
    shape = cast(TileBufType, storage_of(tile.type)).shape
    for extent, whole, axis in zip(valid, shape, _AXES, strict=True):
        if not extent.terms and 0 <= extent.constant <= whole:
            continue
        above = exceeding_in_use(step, extent.minus(whole))
        if found := above or exceeding_in_use(step, extent.times(-1)):
            message = (
                f"{named(tile)} has {whole} {axis}, "
                f"but {whole + found.amount if above else -found.amount} are to be valid"
            )
            advice = hint(
                f"keep the count between 0 and {whole}, with arith.minsi and arith.maxsi if need be"
            )
            yield from at_step(step, error("valid-extent", step.op, message, advice), found.witness)


def _subview(step: Step) -> Iterator[Diagnostic]:
    source, valid = step.op.source, step.target(step.op.result).valid or ()
    for offset, extent, whole, axis in zip(step.op.offsets, valid, source.type.shape, _AXES, strict=True):
        if found := _outside(step, step.integer(offset), extent, Affine(whole), exceeding_in_use):
            message = f"the subview leaves {named(source)}: along the {axis} it {found.how}"
            yield from at_step(
                step,
                error("view-bounds", step.op, message, hint("move it, or make it smaller")),
                found.witness,
            )


def _slot(step: Step) -> Iterator[Diagnostic]:
    source, count = step.op.source, step.op.source.type.count
    if found := _outside(step, step.integer(step.op.slot), ONE, Affine(count), exceeding_in_use):
        message = f"{named(source, 'the buffer')} has {count} slots, and this picks one outside them"
        yield from at_step(
            step,
            error("view-bounds", step.op, message, hint(f"take the index modulo {count}")),
            found.witness,
        )


def _element(step: Step, use: Use, offset: Affine) -> Iterator[Diagnostic]:
    if isinstance(tile := use.value.type, TileBufType) and use.target.place.pitch == tile:
        count = prod(tile.shape)
        if found := _outside(step, offset, ONE, Affine(count), exceeding):
            message = (
                f"{step.op.name}: {named(use.value)} has {count} elements, and the offset lies outside them"
            )
            advice = hint(f"keep it between 0 and {count - 1}")
            yield from at_step(step, error("view-bounds", step.op, message, advice), found.witness)


def _partition(step: Step) -> Iterator[Diagnostic]:
    source, target = step.operands[0], step.result
    assert isinstance(source, Target) and isinstance(target, Target)
    if (whole := source.place.window) is None or (window := target.place.window) is None:
        return
    for axis, (offset, size, extent) in enumerate(
        zip(window.offsets, window.sizes, whole.sizes, strict=True)
    ):
        if (
            not (offset.terms or size.terms or extent.terms)
            and 0 <= offset.constant <= extent.constant - size.constant
        ):
            continue
        if not _outside(step, offset, size, extent, exceeding):
            continue
        # A window may be made ahead of the test that guards its use, or be larger than what is moved.
        volume, view = _count(window.sizes), operands_of(step.op)[0]
        users = (user for user in step.schedule.accessing if any(use.target is target for use in user.uses))
        for user in users:
            counts = [_count(use.target.valid) for use in user.uses if use.target.valid]
            is_whole = volume is not None and all(count == volume for count in counts)
            if 0 in counts or not (is_whole or volume is None or None in counts):
                continue
            if found := _outside(user, offset, size, extent, exceeding):
                notes = (
                    [note(view.owner, "the view's shape is given here")]
                    if isinstance(view.owner, Operation)
                    else []
                )
                notes.append(note(user.op, f"{user.op.name} uses the window here"))
                message = f"the window leaves {named(view, 'its view')}: along axis {axis} it {found.how}"
                advice = hint("cut the window, and the tile's valid shape, to the part that exists")
                yield from at_step(
                    step,
                    (error if is_whole else warning)("view-bounds", step.op, message, *notes, advice),
                    found.witness,
                )
                return


def _count(extents: Sequence[Affine]) -> int | None:
    known = [extent.known for extent in extents]
    return 0 if 0 in known else None if None in known else prod(extent.constant for extent in extents)


def _layout(step: Step) -> Iterator[Diagnostic]:
    assert isinstance(step.result, Target)
    window = step.result.place.window
    if (
        window is None
        or len(window.sizes) < 2
        or (layout := step.op.stated_layout) not in (Layout.ND, Layout.DN)
    ):
        return
    (rows, cols), (down, across) = (
        [form.known for form in forms[-2:]] for forms in (window.sizes, window.strides)
    )
    extent, stride, other, axis = (
        (cols, across, down, "last") if layout is Layout.ND else (rows, down, across, "last but one")
    )
    is_swapped = other == 1 and 1 not in (rows, cols)
    if stride not in (1, None) and extent != 1 and (extent is not None or is_swapped):
        message = f"the layout {layout} needs a stride of 1 along the {axis} axis, but it is {stride}"
        opposite = Layout.DN if layout is Layout.ND else Layout.ND
        advice = hint(
            f"these strides are those of the layout {opposite}"
            if is_swapped
            else "transfers take that axis to be contiguous"
        )
        yield from at_step(
            step, (error if is_swapped and extent else warning)("view-layout", step.op, message, advice)
        )


def _store(step: Step) -> Iterator[Diagnostic]:
    # A store that is scaled by a tile may pack its elements.
    if len(step.uses) != 2 or (valid := step.uses[0].target.valid) is None:
        return
    source, target = step.uses
    window = target.target.place.window
    sizes = (
        window.sizes if window else [Affine(n) for n in shape_of(target.value.type) or () if n is not None]
    )
    if not window and len(sizes) != len(shape_of(target.value.type) or (None,)):
        return
    stored, room = _count(valid), _count(sizes)
    # Extents that are unknown but equal cancel.
    if stored is None and room is None and len(sizes) >= 2 and valid[0] == sizes[-2] and valid[0].terms:
        stored, room = _count(valid[1:]), _count((*sizes[:-2], sizes[-1]))
    elif stored is None and room is None and len(sizes) >= 2 and valid[1] == sizes[-1]:
        stored, room = _count(valid[:1]), _count(sizes[:-1])
    if stored and room and stored != room:
        message = (
            f"{step.op.name} stores {_shape(valid)} valid elements "
            f"of {named(source.value)} to a window of {_shape(sizes)}"
        )
        # From vec, the library takes the number of rows to move from the window.
        report = error if stored > room or source.place.space is Space.VEC else warning
        advice = hint("give the window the tile's valid shape")
        yield from at_step(step, report("store-window", step.op, message, *extent_notes([source]), advice))


def _shape(extents: Sequence[Affine]) -> str:
    return "x".join("?" if extent.terms else str(extent.constant) for extent in extents)


def hidden_extents(uses: Sequence[Use]) -> dict[OpResult, tuple[Affine, Affine]]:
    """What each tile whose type says `?` has there."""
    return {
        use.value: use.target.valid
        for use in uses
        if isinstance(use.value, OpResult)
        and use.target.valid
        and None in getattr(use.value.type, "valid", ())
    }


def extent_notes(uses: Sequence[Use]) -> list[Note]:
    return [
        note(tile.op, f"{named(tile)} has the valid shape {_shape(valid)} by then")
        for tile, valid in hidden_extents(uses).items()
    ]


_RULES: tuple[tuple[tuple[type, ...], Callable[[Step], Iterator[Diagnostic]]], ...] = (
    ((Allocation, SetValidShapeOp, SubViewOp, Pop), _valid_extents),
    ((SubViewOp,), _subview),
    ((MultiTileGetOp,), _slot),
    ((PartitionViewOp,), _partition),
    ((MakeTensorViewOp,), _layout),
    ((TStoreOp,), _store),
)
