"""Operands that must, or must not, share bytes, and tiles that lie in a pipe's buffer."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.analysis.memory.footprint import meet
from ptodialect.analysis.memory.storage import Buffer, Storage
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Space
from ptodialect.ir.op import Apart, Op
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.pipe_base import Free, Pop
from ptodialect.ir.ops.reserved import ReserveBufferOp
from ptodialect.ir.rules.terms import Rule
from ptodialect.verifiers.analyses.footprints import Footprint, Overlap, Use
from ptodialect.verifiers.analyses.scopes import Scope, named, once_each, scopes_of
from ptodialect.verifiers.program import Program

_MOST_RESERVATIONS = 32


def check(program: Program) -> Iterator[Diagnostic]:
    yield from once_each(found for scope in scopes_of(program) for found in _operands(scope))
    for function in functions_with(program, ReserveBufferOp):
        yield from once_each(_reservations(program.analysis(Storage, function)))


def _operands(scope: Scope) -> Iterator[Diagnostic]:
    for op, uses in scope.footprints.accesses:
        cls = type(op)
        for apart in cls.apart:
            inputs = [ref.key for ref in apart.inputs]
            for output in (use for use in uses if use.field.key == apart.output.key):
                for use in uses:
                    if (
                        use.field.key in inputs
                        and scope.footprints.overlap(output.places, use.places) > Overlap.MAY
                    ):
                        yield from _in_place(scope, op, apart, output, use)
        if len(uses) > 1:
            yield from _awkward_overlaps(scope, op, uses)
        if cls.in_place:
            output, use = (next(use for use in uses if use.field.key == ref.key) for ref in cls.in_place)
            if output.value is not use.value:
                yield from _accumulator(scope, op, output, use)


def _made(*values: SSAValue) -> list[Note]:
    return [
        note(v.owner, f"{named(v)} is made here")
        for v in dict.fromkeys(values)
        if isinstance(v.owner, Operation)
    ]


def _in_place(scope: Scope, op: Op, apart: Apart, output: Use, use: Use) -> Iterator[Diagnostic]:
    written, read = (scope.footprints.valid_part(each.value, op) for each in (output, use))
    verdict = scope.footprints.overlap(written, read)
    if verdict is Overlap.NO:
        return
    safe = apart.same_start_is_safe
    if apart.only is not None or isinstance(safe, Rule):
        site = scope.site(op)
        if apart.only is not None and not apart.only.value(site):
            return
        safe = safe.value(site) is not False if isinstance(safe, Rule) else safe
    if safe and [place.start for place in written] == [place.start for place in read]:
        return
    # Valid regions that are unknown still begin at their tiles' first bytes.
    sure = verdict is Overlap.MUST or [p.start for p in written] == [p.start for p in read]
    sure = sure or (
        verdict is Overlap.SOMETIMES
        and all(scope.takes_all(s, op) for p in (*written, *read) for s, _ in p.start.terms)
    )
    yield (error if sure else warning)(
        "unsafe-in-place",
        op,
        f"{op.name} cannot work in place, but its {output.field} ({named(output.value)}) shares bytes with "
        f"its {use.field} ({named(use.value)})",
        *_made(output.value, use.value),
        *scope.notes(),
        hint(f"give {output.field} bytes of its own"),
    )


def _awkward_overlaps(scope: Scope, op: Op, uses: list[Use]) -> Iterator[Diagnostic]:
    """Scratch that lies on another operand, and an output that begins inside an input of its own shape."""
    for output in (use for use in uses if AccessMode.WRITE in use.access and len(use.places) == 1):
        place, is_scratch = output.places[0], AccessMode.SCRATCH in output.access
        for use in uses:
            other = use.places[0]
            if use is output or place.space is Space.GM or meet(place, other) is not Overlap.MUST:
                continue
            if is_scratch:
                awkward = AccessMode.SCRATCH not in use.access
            else:
                shifted = place.start.minus(other.start).range.low > 0
                awkward = shifted and output.value.type == use.value.type and AccessMode.READ in use.access
            parts = (scope.footprints.valid_part(each.value, op) for each in (output, use))
            if awkward and scope.footprints.overlap(*parts) is Overlap.MUST:
                how = "shares bytes with" if is_scratch else "begins inside"
                yield warning(
                    "unsafe-in-place",
                    op,
                    f"{op.name} can overwrite its {use.field} ({named(use.value)}) while it needs it: its "
                    f"{output.field} ({named(output.value)}) {how} it",
                    *_made(output.value, use.value),
                    *scope.notes(),
                    hint(f"give {output.field} bytes of its own"),
                )


def _is_planned(place: Footprint) -> bool:
    return place.base is not None and isinstance(place.base.owner, Allocation)


def _accumulator(scope: Scope, op: Op, output: Use, use: Use) -> Iterator[Diagnostic]:
    pairs = [(a, b) for a in output.places for b in use.places]
    if any(a.lost or b.lost for a, b in pairs):
        return
    apart = all(a.base is b.base and a.start.minus(b.start).known not in (0, None) for a, b in pairs)
    # ptoas's planner may happen to give two tiles one address, but nothing makes it.
    planned = all(a.base is not b.base and _is_planned(a) and _is_planned(b) for a, b in pairs)
    if not (apart or planned):
        return
    yield (error if apart else warning)(
        "accumulator-not-output",
        op,
        f"{op.name} adds to what its {output.field} ({named(output.value)}) holds and ignores "
        f"its {use.field} ({named(use.value)}), which {'is' if apart else 'may be'} at another address",
        *_made(output.value, use.value),
        *scope.notes(),
        hint(f"use one tile as {use.field} and {output.field}"),
    )


def _is_addressed_by(tile: Buffer, reservation: Operation) -> bool:
    """A tile whose address is computed from a reservation's is meant to lie in it."""
    ops = [tile.op]
    for op in ops:
        if op is reservation or len(ops) > 64:
            return True
        ops += (value.owner for value in op.operands if isinstance(value.owner, Operation))
    return False


def _reservations(storage: Storage) -> Iterator[Diagnostic]:
    placed = [buffer for buffer in storage.reserved if buffer.place.base is None]
    if not placed:
        return
    placed.sort(key=lambda buffer: (buffer.place.space.value, buffer.place.start.constant))
    order, program = storage.values.order, storage.program
    steps = [order[op] for kind in (Pop, Free) for op in ops_of(program, storage.function, kind)]
    for index, buffer in enumerate(placed):
        op = buffer.op
        assert isinstance(op, ReserveBufferOp)
        low, high = buffer.place.bounds
        where = f"the reserved buffer '{op.buffer_name}', bytes {low} to {high} of {op.space}"
        reserved = note(op, "it is reserved here, for the whole function")
        for other in placed[index + 1 : index + 2]:
            if meet(buffer.place, other.place):
                message = f"this reservation overlaps {where}"
                yield error(
                    "reserved-overlap",
                    other.op,
                    message,
                    reserved,
                    hint("give it a base past that buffer's end"),
                )
        for tile in storage.tiles if index < _MOST_RESERVATIONS else ():
            if meet(tile.place, buffer.place) is Overlap.MUST and not _is_addressed_by(tile, op):
                writes = storage.writers.get(storage.root(tile.value))
                if writes:
                    first, last = storage.lifetime(tile.value)
                    during = (
                        bool(steps)
                        and op.addr.first_use is not None
                        and first <= max(steps)
                        and last >= min(steps)
                    )
                    yield (error if during else warning)(
                        "reserved-overlap",
                        tile.op,
                        f"{named(tile.value)} overlaps {where}",
                        reserved,
                        note(writes[0], "the tile is written here"),
                        hint("place the tile outside the buffer"),
                    )
