"""Tiles and reserved buffers lie inside their memories, clear of the library's scratch area, and aligned."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from math import inf

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.footprint import Overlap, meet
from ptodialect.analysis.memory.storage import Buffer, Storage
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.scheduling.values import is_lowered_view
from ptodialect.analysis.witness import Excess, at_step, exceeding
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.effects import Element, Span
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.hardware import BLOCK_BYTES, KIB, Device, base_alignment
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.padding import TFillPadOp
from ptodialect.ir.ops.reserved import ReserveBufferOp
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.checks.memory.shapes import exceeding_in_use
from ptodialect.verifiers.findings import named, once_each
from ptodialect.verifiers.program import Program

A5_VEC_IN_PTOAS = 248 * KIB


def check(program: Program) -> Iterator[Diagnostic]:
    yield from once_each(found for schedule in schedules(program) for found in _check(program, schedule))


def _check(program: Program, schedule: Schedule) -> Iterator[Diagnostic]:
    storage, device = program.analysis(Storage, schedule), program.device(schedule.function)
    for buffer in (*storage.tiles, *storage.reserved):
        if buffer.place.space in device.capacity and buffer.place.exact:
            yield from _placement(storage, buffer, device)
    blamed: set[SSAValue] = set()
    for step in schedule.accessing:
        for use in step.uses:
            start = use.target.place.start
            if use.place.space is Space.GM or use.place.lost or not use.place.run or use.value in blamed:
                continue
            if not isinstance(use.value.type, TileBufType):
                found = [*_pointer_access(step, use, device)]
            elif use.place.space is Space.VEC and (start.terms or start.constant % BLOCK_BYTES):
                found = [*_misaligned_use(step, use)]
                blamed.update([use.value] * len(found))
            else:
                continue
            yield from found
    for step in schedule.steps_of(TFillPadOp):
        yield from _fills_at_top(step, device.capacity[Space.VEC])


def usable_bytes(device: Device, space: Space) -> int:
    """How much of a memory, from its start, tiles may take."""
    capacity = device.capacity[space]
    return min(device.library_scratch.start or capacity, A5_VEC_IN_PTOAS) if space is Space.VEC else capacity


def _remainder(step: Step, address: Affine, unit: int) -> Affine:
    """How far an address is past a boundary."""
    odd = Affine(
        address.constant % unit, tuple((symbol, n % unit) for symbol, n in address.terms if n % unit)
    )
    return step.schedule.arithmetic.apply("remui", odd, Affine(unit))


def _placement(storage: Storage, buffer: Buffer, device: Device) -> Iterator[Diagnostic]:
    (step, place), capacity = buffer, device.capacity[buffer.place.space]
    start, unit, size = place.start, base_alignment(place.space), int(place.extent)
    usable = usable_bytes(device, place.space)
    if (
        not start.terms
        and start.constant >= 0
        and start.constant + size <= usable
        and not start.constant % unit
    ):
        return
    if past := exceeding_in_use(step, start.plus(size - (usable if place.base is None else capacity))):
        end = past.amount + (usable if place.base is None else capacity)
        if end > capacity:
            found = _overflow(buffer, end, usable, capacity)
        elif device.library_scratch:
            found = _in_scratch(storage, buffer, end, usable)
        else:
            message = (
                f"{_name(buffer)} ends at byte {end} of vec; "
                f"pto-isa gives A5 {capacity} bytes, but ptoas only {usable}"
            )
            found = warning("buffer-overflow", step.op, message, hint(f"keep below {usable}"))
        yield from at_step(step, found, past.witness)
    elif before := exceeding_in_use(step, start.times(-1)):
        message = f"{_name(buffer)} begins {before.amount} bytes before the start of {place.space}"
        yield from at_step(
            step,
            error("buffer-overflow", step.op, message, hint("an address cannot be negative")),
            before.witness,
        )
    is_view = isinstance(step.op, ReserveBufferOp) or is_lowered_view(step.op)
    if not is_view and (off := exceeding(step, _remainder(step, start, unit))):
        message = f"{_name(buffer)} begins {off.amount} bytes past a {unit}-byte boundary of {place.space}"
        yield from at_step(
            step,
            error("misaligned-tile", step.op, message, hint(f"make its address a multiple of {unit}")),
            off.witness,
        )


def _name(buffer: Buffer) -> str:
    if isinstance(op := buffer.step.op, ReserveBufferOp):
        return f"the reserved buffer '{op.buffer_name}'"
    slots = op.slots if isinstance(op, Allocation) else 1
    return named(buffer.value) + f", with its {slots} slots," * (slots > 1)


def _overflow(buffer: Buffer, end: int, usable: int, capacity: int) -> Diagnostic:
    space, size = buffer.place.space, int(buffer.place.extent)
    if size > capacity:
        message, advice = f"takes {size} bytes, but {space} has {capacity}", "make it smaller"
    else:
        message = f"takes bytes {end - size} to {end} of {space}, which has {capacity}"
        last = (usable - size) // base_alignment(space) * base_alignment(space)
        advice = f"place it at {last} or below, or make it smaller" if last >= 0 else "make it smaller"
    return error("buffer-overflow", buffer.step.op, f"{_name(buffer)} {message}", hint(advice))


def _scratch_users(program: Program, schedule: Schedule) -> list[Step]:
    rules = ((step, getattr(type(step.op), "library_scratch", None)) for step in schedule.accessing)
    return [step for step, rule in rules if rule is not None and rule.value(step.op.site(schedule.arch))]


def _in_scratch(storage: Storage, buffer: Buffer, end: int, start: int) -> Diagnostic:
    op, users = buffer.step.op, storage.schedule.program.analysis(_scratch_users, storage.schedule)
    message = f"{_name(buffer)} ends at byte {end} of vec, in the library's scratch area from {start} on"
    first, last = (0, inf) if isinstance(op, ReserveBufferOp) else storage.lifetime(buffer.root)
    index = bisect_left(users, first, key=lambda step: step.number)
    if index == len(users) or users[index].number > last:
        return warning("library-scratch", op, message, hint(f"keep below {start}"))
    user = users[index].op
    notes = (
        note(user, "this op has no scratch tile, and so uses that area"),
        hint(f"keep below {start}, or give {user.name} a scratch tile"),
    )
    return error("library-scratch", op, f"{message}, which {user.name} overwrites while it is in use", *notes)


def _misaligned_use(step: Step, use: Use) -> Iterator[Diagnostic]:
    view, place = use.value.owner, use.target.place
    root = use.target.root.owner
    is_own = isinstance(root, Allocation) and not is_lowered_view(root)
    if use.pipe in (Pipe.S, None) or not place.exact or (is_own and view is root):
        return
    if off := exceeding(step, _remainder(step, place.start, BLOCK_BYTES)):
        name = named(use.value, str(use.access.field))
        message = f"{step.op.name}: {name} begins {off.amount} bytes past a {BLOCK_BYTES}-byte boundary"
        notes = [note(view, "the view is made here")] if isinstance(view, Operation) else []
        advice = hint(f"choose offsets that add up to a multiple of {BLOCK_BYTES} bytes")
        yield from at_step(step, error("misaligned-tile", step.op, message, *notes, advice), off.witness)


def _pointer_access(step: Step, use: Use, device: Device) -> Iterator[Diagnostic]:
    """An access through a pointer into on-chip memory."""
    place, op, unit = use.place, step.op, use.access.alignment
    is_placed = place.base is None and place.space in device.capacity
    if is_placed and isinstance(use.access.extent, Span | Element) and not use.is_scratch:
        # A register's load may read past what it needs, and an inexact access is sure of one byte only.
        size = int(place.extent) if place.exact and not (use.access.by_register and use.reads) else 1
        capacity = device.capacity[place.space]
        past: Excess | None = exceeding(step, place.start.plus(size - capacity))
        if found := past or exceeding(step, place.start.times(-1)):
            how = f"up to byte {capacity + found.amount}" if past else f"from byte {-found.amount}"
            message = (
                f"{op.name} {'writes' if use.writes else 'reads'} {place.space} {how}, which has {capacity}"
            )
            advice = hint("check the units of its offsets, lengths and strides")
            yield from at_step(step, error("buffer-overflow", op, message, advice), found.witness)
    if unit > 1 and (off := exceeding(step, _remainder(step, place.start, unit))):
        message = f"{op.name}: its address is {off.amount} bytes past a {unit}-byte boundary of {place.space}"
        advice = hint(
            f"make it a multiple of {unit}, or use a distribution or a stream that needs no alignment"
        )
        yield from at_step(step, error("misaligned-access", op, message, advice), off.witness)


def _fills_at_top(step: Step, top: int) -> Iterator[Diagnostic]:
    src, dst = (step.target(tile).place for tile in (step.op.src, step.op.dst))
    is_at_top = dst.space is Space.VEC and dst.base is None and dst.start.known == top - dst.extent
    if is_at_top and meet(src, dst) is Overlap.MUST:
        message = (
            f"{step.op.name} pads {named(step.op.dst)} in place at the very end of vec, and can run past it"
        )
        advice = hint(f"leave at least {BLOCK_BYTES} bytes free above the tile")
        yield from at_step(step, warning("fillpad-at-top", step.op, message, advice))
