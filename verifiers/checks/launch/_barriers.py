"""The barriers of one kernel, held against each of its launches."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from math import prod

from xdsl.dialects.func import FuncOp

from ptodialect.analysis.callgraph import function_around
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import Kernel, Launch, asks_sub_block, cores_per_block
from ptodialect.analysis.memory.cache_lines import is_store, lines_of
from ptodialect.analysis.origins import origins
from ptodialect.analysis.sync.barrier_counts import TAKE_PART, Arrivals, Stop
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.enums import SyncAllMode, SyncCoreType
from ptodialect.ir.facets import shape_of, volume
from ptodialect.ir.hardware import CACHE_LINE_BYTES, VECTOR_CORES_PER_BLOCK, Device
from ptodialect.ir.op import Core
from ptodialect.ir.ops.cross_core import WORDS_PER_PARTICIPANT, SyncAllOp
from ptodialect.verifiers.analyses.footprints import Overlap, footprints_of
from ptodialect.verifiers.analyses.values import values_of
from ptodialect.verifiers.checks.launch._participants import (
    Crew,
    Round,
    divergence,
    first_of,
    headcount,
    lane_mismatches,
    rounds,
)
from ptodialect.verifiers.program import Program

_LEAST_WORDS = CACHE_LINE_BYTES // 4
_MOST_WORKSPACES = 16


def check_kernel(program: Program, kernel: Kernel) -> Iterator[Diagnostic]:
    for function in kernel.functions:
        yield from _crowded_lines(program, function)
    per_block = cores_per_block(program, kernel)
    device = program.device(kernel.functions[0])
    for launch in kernel.launches:
        arrivals = Arrivals(program, kernel, launch.op)
        yield from _under_launch(program, arrivals, Crew(launch.blocks, per_block), launch, device)
    if not kernel.launches:
        if list(per_block) == [Core.VECTOR] and asks_sub_block(program, kernel.functions[0]):
            # It is written as the vector half of a mixed kernel.
            per_block = {Core.VECTOR: VECTOR_CORES_PER_BLOCK}
        yield from _under_any_launch(program, Arrivals(program, kernel, None), per_block, device)


def _crowded_lines(program: Program, function: FuncOp) -> Iterator[Diagnostic]:
    """Stores to the line that a soft barrier counts in. A kernel with a hard one may be clearing it."""
    barriers, footprints = ops_of(program, function, SyncAllOp), footprints_of(program, function)
    spaces = [op.workspace for op in barriers if op.workspace is not None]
    if len(spaces) < len(barriers):
        return
    lines = {lines_of(footprints.of(space, op)): op for space, op in zip(spaces, barriers, strict=True)}
    for line, barrier in islice(lines.items(), _MOST_WORKSPACES):
        for op, uses in footprints.accesses:
            if not isinstance(op, SyncAllOp) and any(
                is_store(use) and footprints.overlap(line, use.places) is Overlap.MUST for use in uses
            ):
                message = "this store shares a cache line with a soft barrier's counters"
                advice = hint("give the workspace a line of its own, and zero it before the launch")
                yield warning("barrier-workspace", op, message, note(barrier, "the barrier is here"), advice)


def _cores_of(device: Device) -> dict[Core, int]:
    return {Core.CUBE: device.cube_cores, Core.VECTOR: device.vector_cores}


def _capacity(device: Device, per_block: Mapping[Core, int]) -> int:
    """How many blocks run at once."""
    return max(1, min(_cores_of(device)[lane] // count for lane, count in per_block.items()))


def _under_launch(
    program: Program, arrivals: Arrivals, crew: Crew, launch: Launch, device: Device
) -> Iterator[Diagnostic]:
    cause = note(launch.op, "the launch is here") if launch.op else Note(f"--blocks is {launch.blocks}")
    found = rounds(arrivals, crew)
    if arrivals.complete:
        yield from lane_mismatches(arrivals, found)
    for held in found:
        fault = _occupancy(held, crew, launch, _capacity(device, crew.per_block), cause)
        if fault is None and arrivals.complete:
            fault = divergence(program, arrivals, held, whole=True) or headcount(program, held, crew, cause)
        if fault is not None:
            yield fault
        elif (size := held.meeting.used_cores.known) is not None:
            yield from _workspaces(program, held, size or crew.size(held.meeting.core_type), cause)


def _under_any_launch(
    program: Program, arrivals: Arrivals, per_block: Mapping[Core, int], device: Device
) -> Iterator[Diagnostic]:
    """With no launch to go by, try a full device first."""
    full = Crew(_capacity(device, per_block), per_block)
    found = rounds(arrivals, full)
    for held in found:
        yield from _fixed_sizes(program, held, device)
    if not arrivals.complete:
        return
    yield from lane_mismatches(arrivals, found)

    def faults(crew: Crew) -> Iterator[Diagnostic]:
        for held in rounds(arrivals, crew):
            whole = all(lane in per_block for lane in TAKE_PART[held.meeting.core_type])
            if fault := divergence(program, arrivals, held, whole=whole):
                yield fault

    def fits(crew: Crew) -> bool:
        miscounts = (headcount(program, held, crew) for held in rounds(arrivals, crew))
        return not any(faults(crew)) and not any(miscounts)

    stops = [stop for route in arrivals.routes.values() for stop in route.stops]
    sizes = {(stop.op.core_type, stop.meeting.used_cores.known or 0) for stop in stops}
    at_full = list(faults(full))
    if any(stop.op.mode is SyncAllMode.HARD for stop in stops):
        yield from at_full
    elif not any(size for _, size in sizes):
        # Nothing ties the kernel to one size of launch.
        yield from at_full or faults(full._replace(blocks=max(1, full.blocks - 1)))
    elif at_full:
        # A guard such as `block % 2 == 0` matches used_cores at one size only.
        smaller = (Crew(blocks, per_block) for blocks in range(2, full.blocks))
        guarded = (crew for crew in smaller if all(size < crew.size(kind) for kind, size in sizes))
        if not any(fits(crew) for crew in guarded):
            yield from at_full


def _fixed_sizes(program: Program, held: Round, device: Device) -> Iterator[Diagnostic]:
    """What is wrong with a constant `used_cores`, whatever the launch."""
    for stop in held.stops:
        size = stop.meeting.used_cores.known or 0
        most = sum(_cores_of(device)[lane] for lane in TAKE_PART[held.meeting.core_type])
        if size < 0:
            yield error("barrier-participants", stop.op, f"used_cores is {size}, which is no number of cores")
        elif size > most:
            message = f"this barrier waits for {size} cores, but the device runs only {most} of them at once"
            yield error("barrier-occupancy", stop.op, message, _OTHER_DEVICE)
        else:
            yield from _workspaces(program, held._replace(stops=[stop]), size)


_OTHER_DEVICE = hint("for a device with other core counts, give --cores CUBE,VECTOR")


def _occupancy(held: Round, crew: Crew, launch: Launch, capacity: int, cause: Note) -> Diagnostic | None:
    barrier, core_type = first_of(held).op, held.meeting.core_type
    if absent := [lane for lane in TAKE_PART[core_type] if lane not in crew.per_block]:
        own = SyncCoreType.AIV_ONLY if absent == [Core.CUBE] else SyncCoreType.AIC_ONLY
        message = f"a mix barrier waits for {absent[0]} cores too, but the launch starts none"
        advice = hint(
            f"use core_type {own}, or launch a pair: pto.spmd_launch [@cube_kernel, @vector_kernel]"
        )
        return error("barrier-occupancy", barrier, message, cause, advice)
    if held.meeting.mode is SyncAllMode.HARD:
        if crew.blocks != capacity:
            message = (
                f"a hard barrier needs one block on every core, which is {capacity} blocks, "
                f"but the launch has {crew.blocks}"
            )
            advice = hint(f"launch {capacity} blocks" + ", or use a soft barrier" * (crew.blocks < capacity))
            return error("barrier-occupancy", barrier, message, cause, advice, _OTHER_DEVICE)
        if launch.op is not None and not launch.op.sync_start:
            message = "a hard barrier needs all blocks to start together, but the launch has no sync_start"
            return error("barrier-occupancy", barrier, message, cause, hint("give it sync_start = true"))
        return None
    size = held.meeting.used_cores.known
    if size is None or (held.unlike and not size):
        return None
    seats = capacity * crew.size(core_type) // crew.blocks
    waiting = min(size, crew.size(core_type)) if size else crew.size(core_type)
    if waiting > seats:
        message = (
            f"this barrier waits for {waiting} cores, but the device runs only {seats} of them at once, "
            "so the rest never start"
        )
        advice = hint(f"launch at most {capacity} blocks, and give each more work")
        return error("barrier-occupancy", barrier, message, cause, advice, _OTHER_DEVICE)
    return None


def _words(program: Program, stop: Stop) -> int | None:
    """The size of a barrier's workspace, where its type or its making shows it."""
    assert stop.op.workspace is not None
    if (words := volume(shape_of(stop.op.workspace.type))) is not None:
        return words
    sizes = []
    for origin in origins(program, stop.op.workspace):
        view = getattr(origin, "op", None)
        extents = getattr(view, "sizes", None) or getattr(view, "shape", None)
        function = function_around(view) if view is not None and extents else None
        known = (
            [values_of(program, function).constant(e) for e in extents] if function and extents else [None]
        )
        if None in known:
            return None
        sizes.append(prod(extent or 0 for extent in known))
    return max(sizes, default=None)


def _workspaces(program: Program, held: Round, participants: int, *notes: Note) -> Iterator[Diagnostic]:
    needed = WORDS_PER_PARTICIPANT * participants
    for stop in held.stops:
        if (
            len(stop.op.gm_workspace) == 1
            and (words := _words(program, stop)) is not None
            and words < _LEAST_WORDS
        ):
            message = f"a soft barrier needs {_LEAST_WORDS} workspace words, but it has {words}"
            yield error("barrier-workspace", stop.op, message, hint("give it a whole cache line"))
        if len(stop.op.gm_workspace) > 1 and (words := _words(program, stop)) is not None and words < needed:
            message = f"{participants} participants need {needed} workspace words, but it has {words}"
            advice = hint(f"with scratch tiles, each participant counts in {WORDS_PER_PARTICIPANT} words")
            yield error("barrier-workspace", stop.op, message, *notes, advice)
