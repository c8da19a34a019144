"""Operands that must, or must not, share bytes, and tiles that lie in a pipe's buffer."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.footprint import Footprint, Overlap, meet
from ptodialect.analysis.memory.storage import Buffer, Storage
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.witness import at_step, exceeding
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.pipe_base import Free, Pop
from ptodialect.ir.rules.terms import Rule
from ptodialect.verifiers.checks.memory.op_rules import folded_site
from ptodialect.verifiers.findings import named, once_each
from ptodialect.verifiers.program import Program

_MOST_RESERVATIONS = 32


def check(program: Program) -> Iterator[Diagnostic]:
    yield from once_each(found for schedule in schedules(program) for found in _operands(schedule))
    yield from once_each(
        found
        for schedule in schedules(program)
        for found in _reservations(program.analysis(Storage, schedule))
    )


def _operands(schedule: Schedule) -> Iterator[Diagnostic]:
    for step in schedule.accessing:
        for output in (use for use in step.uses if use.writes and not use.is_global):
            for use in step.uses:
                is_other = use.access.field is not output.access.field or use.value is not output.value
                if is_other and meet(output.target.place, use.target.place) > Overlap.MAY:
                    yield from _overlap(step, output, use)
        if pair := getattr(type(step.op), "in_place", None):
            output, use = (next(use for use in step.uses if use.key == ref.key) for ref in pair)
            if output.value is not use.value:
                yield from _accumulator(step, output, use)


def _made(*values: SSAValue) -> list[Note]:
    return [
        note(v.owner, f"{named(v)} is made here")
        for v in dict.fromkeys(values)
        if isinstance(v.owner, Operation)
    ]


def _overlap(step: Step, output: Use, use: Use) -> Iterator[Diagnostic]:
    if (verdict := meet(output.place, use.place)) is Overlap.NO:
        return
    ours, theirs = (
        f"{output.access.field} ({named(output.value)})",
        f"{use.access.field} ({named(use.value)})",
    )
    notes = *_made(output.value, use.value), hint(f"give {output.access.field} bytes of its own")
    shift = output.place.start.minus(use.place.start)
    for apart in getattr(type(step.op), "apart", ()):
        pair = (output.key, output.value), (use.key, use.value)
        if apart.parts(step.op, *pair) and _forbids(step, apart, shift):
            message = (
                f"{step.op.name} cannot work in place, but its {ours} shares {output.place} with its {theirs}"
            )
            # Valid regions that are unknown still begin at their tiles' first bytes.
            is_sure, witness = verdict is Overlap.MUST or shift.known == 0, None
            if verdict is Overlap.SOMETIMES and (
                same := exceeding(step, step.schedule.arithmetic.apply("eq", shift, Affine(0)))
            ):
                is_sure, witness = True, same.witness
            yield from at_step(
                step, (error if is_sure else warning)("unsafe-in-place", step.op, message, *notes), witness
            )
            return
    # Scratch that lies on another operand, and an output that begins inside an input of its own shape.
    if output.is_scratch:
        is_awkward, how = (
            not use.is_scratch and not (output.reads and output.value is use.value),
            "shares bytes with",
        )
    else:
        is_awkward, how = (
            shift.range.low > 0 and output.value.type == use.value.type and use.reads,
            "begins inside",
        )
    is_likely = (
        output.is_scratch
        and meet(*(each.place._replace(exact=True) for each in (output, use))) is Overlap.MUST
    )
    if is_awkward and (verdict is Overlap.MUST or is_likely):
        message = f"{step.op.name} can overwrite its {theirs} while it needs it: its {ours} {how} it"
        yield from at_step(step, warning("unsafe-in-place", step.op, message, *notes))


def _forbids(step: Step, apart: Apart, shift: Affine) -> bool:
    safe = apart.same_start_is_safe
    if apart.only is not None or isinstance(safe, Rule):
        site = folded_site(step)
        if apart.only is not None and not apart.only.value(site):
            return False
        safe = safe.value(site) is not False if isinstance(safe, Rule) else safe
    return not (safe and shift.known == 0)


def _is_planned(place: Footprint) -> bool:
    return place.base is not None and isinstance(place.base.owner, Allocation)


def _accumulator(step: Step, output: Use, use: Use) -> Iterator[Diagnostic]:
    a, b, op = output.target.place, use.target.place, step.op
    apart = a.base is b.base and a.start.minus(b.start).known not in (0, None)
    # ptoas's planner may happen to give two tiles one address, but nothing makes it.
    if apart or (a.base is not b.base and _is_planned(a) and _is_planned(b)):
        message = (
            f"{op.name} adds to what its {output.access.field} ({named(output.value)}) holds and ignores "
            f"its {use.access.field} ({named(use.value)}), "
            f"which {'is' if apart else 'may be'} at another address"
        )
        advice = hint(f"use one tile as {use.access.field} and {output.access.field}")
        found = (error if apart else warning)(
            "accumulator-not-output", op, message, *_made(output.value, use.value), advice
        )
        yield from at_step(step, found)


def _is_addressed_by(tile: Buffer, reservation: Operation) -> bool:
    """A tile whose address is computed from a reservation's is meant to lie in it."""
    ops = [tile.step.op]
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
    steps = [step.number for step in storage.schedule.steps_of(Pop, Free)]
    for index, (reservation, place) in enumerate(placed):
        op = reservation.op
        where = f"the reserved buffer '{op.buffer_name}', {place}"
        reserved = note(op, "it is reserved here, for the whole function")
        for other in placed[index + 1 : index + 2]:
            if meet(place, other.place) and other.step.op is not op:
                advice = hint("give it a base past that buffer's end")
                yield error(
                    "reserved-overlap", other.step.op, f"this reservation overlaps {where}", reserved, advice
                )
        if index == _MOST_RESERVATIONS:
            storage.schedule.program.give_up(
                op, "tiles in reserved buffers", f"there are more than {index} of those"
            )
        for tile in storage.tiles if index < _MOST_RESERVATIONS else ():
            if meet(tile.place, place) is not Overlap.MUST or _is_addressed_by(tile, op):
                continue
            users = storage.users.get(tile.root, ())
            if writer := next(
                (s for s in users if any(u.writes and u.target.root is tile.root for u in s.uses)), None
            ):
                first, last = storage.lifetime(tile.root)
                during = (
                    bool(steps) and op.addr.first_use is not None and first <= steps[-1] and last >= steps[0]
                )
                notes = (
                    reserved,
                    note(writer.op, "the tile is written here"),
                    hint("place the tile outside the buffer"),
                )
                message = f"{named(tile.value)} ({tile.place}) overlaps {where}"
                yield from at_step(
                    writer, (error if during else warning)("reserved-overlap", tile.step.op, message, *notes)
                )
