"""Tiles and reserved buffers lie inside their memories, clear of the library's scratch area, and aligned."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from xdsl.ir import Operation

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.storage import Buffer, Storage, tiles_in
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.hardware import BLOCK_BYTES, KIB, Device, base_alignment
from ptodialect.ir.op import Op
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.reserved import ReserveBufferOp
from ptodialect.verifiers.analyses.footprints import Overlap, Use, is_lowered_view
from ptodialect.verifiers.analyses.scopes import Scope, named, once_each, scopes_of
from ptodialect.verifiers.program import Program

A5_VEC_IN_PTOAS = 248 * KIB


def check(program: Program) -> Iterator[Diagnostic]:
    return once_each(found for scope in scopes_of(program) for found in _check(program, scope))


def _check(program: Program, scope: Scope) -> Iterator[Diagnostic]:
    function = scope.footprints.function
    storage, device = program.analysis(Storage, function), program.device(function)
    for buffer in tiles_in(scope.footprints) if scope.calls else (*storage.tiles, *storage.reserved):
        if buffer.place.space in device.capacity and buffer.place.exact:
            yield from _placement(scope, storage, buffer, device)
    top = device.capacity[Space.VEC]
    for op, uses in scope.footprints.accesses:
        for use in uses:
            place = use.places[0]
            if place.space is Space.VEC and (
                place.start.terms or place.start.constant % BLOCK_BYTES or len(use.places) > 1
            ):
                yield from _misaligned_use(scope, op, use)
        if op.name == "pto.tfillpad":
            yield from _fills_at_top(scope, op, uses, top)


def _placement(scope: Scope, storage: Storage, buffer: Buffer, device: Device) -> Iterator[Diagnostic]:
    op, place = buffer
    start, unit = place.start, base_alignment(place.space)
    end = scope.reaches(start, op) + place.extent
    if end > device.capacity[place.space] or (start.range.low < 0 < scope.reaches(start.times(-1), op)):
        yield _overflow(scope, buffer, end, device)
    elif place.space is Space.VEC and place.base is None:
        if device.library_scratch and end > device.library_scratch.start:
            yield _in_scratch(storage, buffer, end, device)
        elif end > A5_VEC_IN_PTOAS:
            sizes = f"pto-isa gives A5 {device.capacity[Space.VEC]} bytes, but ptoas only {A5_VEC_IN_PTOAS}"
            message = f"{_name(buffer)} ends at byte {end} of vec; {sizes}"
            yield warning("buffer-overflow", op, message, hint(f"keep below {A5_VEC_IN_PTOAS}"))
    off = _misalignment(scope, start, unit, op) if start.terms else start.constant % unit
    if off and not (isinstance(op, ReserveBufferOp) or is_lowered_view(op)):
        message = f"{_name(buffer)} begins {off} bytes past a {unit}-byte boundary of {place.space}"
        yield error(
            "misaligned-tile", op, message, *scope.notes(), hint(f"make its address a multiple of {unit}")
        )


def _name(buffer: Buffer) -> str:
    if isinstance(buffer.op, ReserveBufferOp):
        return f"the reserved buffer '{buffer.op.buffer_name}'"
    slots = buffer.op.slots if isinstance(buffer.op, Allocation) else 1
    return named(buffer.value) + f", with its {slots} slots," * (slots > 1)


def _overflow(scope: Scope, buffer: Buffer, end: float, device: Device) -> Diagnostic:
    place, capacity = buffer.place, device.capacity[buffer.place.space]
    if end <= capacity:
        message, advice = f"begins before the start of {place.space}", "an address cannot be negative"
    elif place.extent > capacity:
        message, advice = f"takes {place.extent} bytes, but {place.space} has {capacity}", "make it smaller"
    else:
        message = f"takes bytes {end - place.extent} to {end} of {place.space}, which has {capacity}"
        unit = base_alignment(place.space)
        room = (
            device.library_scratch.start if place.space is Space.VEC and device.library_scratch else capacity
        )
        last = (room - place.extent) // unit * unit
        advice = f"place it at {last} or below, or make it smaller" if last >= 0 else "make it smaller"
    return error("buffer-overflow", buffer.op, f"{_name(buffer)} {message}", *scope.notes(), hint(advice))


def _scratch_users(program: Program, storage: Storage) -> list[Op]:
    arch = program.arch(storage.function)
    return [
        op
        for op, _ in storage.footprints.accesses
        if (rule := type(op).library_scratch) is not None and rule.value(op.site(arch))
    ]


def _in_scratch(storage: Storage, buffer: Buffer, end: float, device: Device) -> Diagnostic:
    start, order = device.library_scratch.start, storage.values.order
    message = f"{_name(buffer)} ends at byte {end} of vec, in the library's scratch area from {start} on"
    users = storage.program.analysis(_scratch_users, storage)
    first, last = (
        (0, len(order)) if isinstance(buffer.op, ReserveBufferOp) else storage.lifetime(buffer.value)
    )
    index = bisect_left(users, first, key=order.__getitem__)
    if index == len(users) or order[users[index]] > last:
        return warning("library-scratch", buffer.op, message, hint(f"keep below {start}"))
    user = users[index]
    return error(
        "library-scratch",
        buffer.op,
        f"{message}, which {user.name} overwrites while it is in use",
        note(user, "this op has no scratch tile, and so uses that area"),
        hint(f"keep below {start}, or give {user.name} a scratch tile"),
    )


def _misalignment(scope: Scope, start: Affine, unit: int, op: Operation) -> int:
    """How far past a boundary an address surely is, in some execution of `op`; 0 if that cannot be shown."""
    odd = [(symbol, coefficient) for symbol, coefficient in start.terms if coefficient % unit]
    moving = [symbol for symbol, _ in odd if scope.can_advance(symbol, op)]
    if not all(s in moving or (s.range.low == 0 and scope.takes_all(s, op)) for s, _ in odd):
        return 0
    steps = (step for s, step in odd if s in moving or scope.reaches(Affine.of(s), op) > 0)
    return start.constant % unit or next(steps, 0) % unit


def _misaligned_use(scope: Scope, op: Op, use: Use) -> Iterator[Diagnostic]:
    offsets = [
        _misalignment(scope, place.start, BLOCK_BYTES, op) if place.exact else 0 for place in use.places
    ]
    view = use.value.owner
    if (
        not all(offsets)
        or op.pipe_of() in (Pipe.S, None)
        or (isinstance(view, Allocation) and not is_lowered_view(view))
    ):
        return
    if any(place.run for place in scope.footprints.valid_part(use.value, op)):
        yield error(
            "misaligned-tile",
            op,
            f"{op.name}: {named(use.value, str(use.field))} begins {offsets[0]} bytes past a "
            f"{BLOCK_BYTES}-byte boundary",
            *([note(view, "the view is made here")] if isinstance(view, Operation) else []),
            *scope.notes(),
            hint(f"choose offsets that add up to a multiple of {BLOCK_BYTES} bytes"),
        )


def _fills_at_top(scope: Scope, op: Op, uses: list[Use], top: int) -> Iterator[Diagnostic]:
    src, dst = uses[0].places, uses[-1].places
    at_top = any(p.space is Space.VEC and p.base is None and p.start.known == top - p.extent for p in dst)
    if at_top and scope.footprints.overlap(src, dst) is Overlap.MUST:
        yield warning(
            "fillpad-at-top",
            op,
            f"{op.name} pads {named(uses[-1].value)} in place at the very end of vec, and can run past it",
            *scope.notes(),
            hint(f"leave at least {BLOCK_BYTES} bytes free above the tile"),
        )
