"""The barriers of one kernel, barrier against each of its launches."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice

from ptodialect.analysis.kernels import Kernel, Launch, asks_sub_block, cores_per_block
from ptodialect.analysis.memory.cache_lines import line_of
from ptodialect.analysis.memory.footprint import Overlap, meet
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules_of
from ptodialect.analysis.sync.barrier_counts import TAKE_PART, BarrierCounts
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.effects import GridBarrier, Opaque
from ptodialect.ir.enums import SyncAllMode, SyncCoreType
from ptodialect.ir.facets import shape_of, volume
from ptodialect.ir.hardware import CACHE_LINE_BYTES, VECTOR_CORES_PER_BLOCK, Device
from ptodialect.ir.op import Core
from ptodialect.ir.ops.cross_core import WORDS_PER_PARTICIPANT, SyncAllOp
from ptodialect.verifiers.checks.launch._participants import (
    Barrier,
    LaunchGrid,
    barriers_of,
    divergence,
    lane_mismatches,
    miscount,
)
from ptodialect.verifiers.program import Program

_LEAST_WORDS = CACHE_LINE_BYTES // 4
_MOST_WORKSPACES = 16


def check_kernel(program: Program, kernel: Kernel) -> Iterator[Diagnostic]:
    for schedule in dict.fromkeys(schedules_of(program, kernel).values()):
        yield from _crowded_lines(schedule)
        for step in (step for step in schedule.steps if step.does(Opaque)):
            program.give_up(
                step.op, "barriers", next(e.reason for e in step.effects if isinstance(e, Opaque))
            )
    per_block = cores_per_block(program, kernel)
    device = program.device(kernel.functions[0])
    for launch in kernel.launches:
        counts = BarrierCounts(program, kernel, launch.op)
        yield from _under_launch(counts, LaunchGrid(launch.blocks, per_block), launch, device)
    if not kernel.launches:
        if list(per_block) == [Core.VECTOR] and asks_sub_block(program, kernel.functions[0]):
            # It is written as the vector half of a mixed kernel.
            per_block = {Core.VECTOR: VECTOR_CORES_PER_BLOCK}
        yield from _under_any_launch(BarrierCounts(program, kernel, None), per_block, device)


def _crowded_lines(schedule: Schedule) -> Iterator[Diagnostic]:
    """Stores to the line that a soft barrier counts in. A kernel with a hard one may be clearing it."""
    barriers = schedule.steps_of(SyncAllOp)
    if any(step.op.workspace is None for step in barriers):
        return
    lines = {line_of(step.target(step.op.workspace).place): step.op for step in barriers}
    for barrier in islice(lines.values(), _MOST_WORKSPACES, _MOST_WORKSPACES + 1):
        schedule.program.give_up(
            barrier, "stores to workspaces", f"there are more than {_MOST_WORKSPACES} of those"
        )
    for line, barrier in islice(lines.items(), _MOST_WORKSPACES):
        for step in (step for step in schedule.accessing if not step.does(GridBarrier)):
            if any(use.is_store and meet(line, use.place) is Overlap.MUST for use in step.uses):
                message = "this store shares a cache line with a soft barrier's counters"
                advice = hint("give the workspace a line of its own, and zero it before the launch")
                yield warning(
                    "barrier-workspace", step.op, message, note(barrier, "the barrier is here"), advice
                )


def _cores_of(device: Device) -> dict[Core, int]:
    return {Core.CUBE: device.cube_cores, Core.VECTOR: device.vector_cores}


def _capacity(device: Device, per_block: Mapping[Core, int]) -> int:
    """How many blocks run at once."""
    return max(1, min(_cores_of(device)[lane] // count for lane, count in per_block.items()))


def _under_launch(
    counts: BarrierCounts, grid: LaunchGrid, launch: Launch, device: Device
) -> Iterator[Diagnostic]:
    cause = note(launch.op, "the launch is here") if launch.op else Note(f"--blocks is {launch.blocks}")
    found = barriers_of(counts, grid)
    if not counts.opaque:
        yield from lane_mismatches(counts, found)
    for barrier in found:
        fault = _occupancy(barrier, grid, launch, _capacity(device, grid.per_block), cause)
        if fault is None and not counts.opaque:
            fault = divergence(counts, barrier, whole=True) or miscount(barrier, grid, cause)
        if fault is not None:
            yield fault
        elif (size := barrier.key.used_cores.known) is not None:
            yield from _workspaces(barrier, size or grid.size(barrier.key.core_type), cause)


def _under_any_launch(
    counts: BarrierCounts, per_block: Mapping[Core, int], device: Device
) -> Iterator[Diagnostic]:
    """With no launch to go by, try a full device first."""
    full = LaunchGrid(_capacity(device, per_block), per_block)
    found = barriers_of(counts, full)
    for barrier in found:
        yield from _fixed_sizes(counts, barrier, device)
    if counts.opaque:
        return
    yield from lane_mismatches(counts, found)

    def faults(grid: LaunchGrid) -> Iterator[Diagnostic]:
        for barrier in barriers_of(counts, grid):
            whole = all(lane in per_block for lane in TAKE_PART[barrier.key.core_type])
            if fault := divergence(counts, barrier, whole=whole):
                yield fault

    def fits(grid: LaunchGrid) -> bool:
        miscounts = (miscount(barrier, grid) for barrier in barriers_of(counts, grid))
        return not any(faults(grid)) and not any(miscounts)

    steps = [step for own in counts.steps.values() for step in own]
    sizes = {(step.op.core_type, counts.key_of(step).used_cores.known or 0) for step in steps}
    at_full = list(faults(full))
    if any(step.op.mode is SyncAllMode.HARD for step in steps):
        yield from at_full
    elif not any(size for _, size in sizes):
        # Nothing ties the kernel to one size of launch.
        yield from at_full or faults(full._replace(blocks=max(1, full.blocks - 1)))
    elif at_full:
        # A guard such as `block % 2 == 0` matches used_cores at one size only.
        smaller = (LaunchGrid(blocks, per_block) for blocks in range(2, full.blocks))
        guarded = (grid for grid in smaller if all(size < grid.size(kind) for kind, size in sizes))
        if not any(fits(grid) for grid in guarded):
            yield from at_full


def _fixed_sizes(counts: BarrierCounts, barrier: Barrier, device: Device) -> Iterator[Diagnostic]:
    """What is wrong with a constant `used_cores`, whatever the launch."""
    for step in barrier.steps:
        size = counts.key_of(step).used_cores.known or 0
        most = sum(_cores_of(device)[lane] for lane in TAKE_PART[barrier.key.core_type])
        if size < 0:
            yield error("barrier-participants", step.op, f"used_cores is {size}, which is no number of cores")
        elif size > most:
            message = f"this barrier waits for {size} cores, but the device runs only {most} of them at once"
            yield error("barrier-occupancy", step.op, message, _OTHER_DEVICE)
        else:
            yield from _workspaces(barrier._replace(steps=[step]), size)


_OTHER_DEVICE = hint("for a device with other core counts, give --cores CUBE,VECTOR")


def _occupancy(
    barrier: Barrier, grid: LaunchGrid, launch: Launch, capacity: int, cause: Note
) -> Diagnostic | None:
    op, core_type = barrier.steps[0].op, barrier.key.core_type
    if absent := [lane for lane in TAKE_PART[core_type] if lane not in grid.per_block]:
        own = SyncCoreType.AIV_ONLY if absent == [Core.CUBE] else SyncCoreType.AIC_ONLY
        message = f"a mix barrier waits for {absent[0]} cores too, but the launch starts none"
        advice = hint(
            f"use core_type {own}, or launch a pair: pto.spmd_launch [@cube_kernel, @vector_kernel]"
        )
        return error("barrier-occupancy", op, message, cause, advice)
    if barrier.key.mode is SyncAllMode.HARD:
        if grid.blocks != capacity:
            message = (
                f"a hard barrier needs one block on every core, which is {capacity} blocks, "
                f"but the launch has {grid.blocks}"
            )
            advice = hint(f"launch {capacity} blocks" + ", or use a soft barrier" * (grid.blocks < capacity))
            return error("barrier-occupancy", op, message, cause, advice, _OTHER_DEVICE)
        if launch.op is not None and not launch.op.sync_start:
            message = "a hard barrier needs all blocks to start together, but the launch has no sync_start"
            return error("barrier-occupancy", op, message, cause, hint("give it sync_start = true"))
        return None
    size = barrier.key.used_cores.known
    if size is None or (barrier.unlike and not size):
        return None
    seats = capacity * grid.size(core_type) // grid.blocks
    waiting = min(size, grid.size(core_type)) if size else grid.size(core_type)
    if waiting > seats:
        message = (
            f"this barrier waits for {waiting} cores, but the device runs only {seats} of them at once, "
            "so the rest never start"
        )
        advice = hint(f"launch at most {capacity} blocks, and give each more work")
        return error("barrier-occupancy", op, message, cause, advice, _OTHER_DEVICE)
    return None


def _words(step: Step) -> int | None:
    """The size of a barrier's workspace, where its type or its making shows it."""
    window = step.target(step.op.workspace).place.window
    return volume(shape_of(step.op.workspace.type)) or (
        window and volume(tuple(size.known for size in window.sizes))
    )


def _workspaces(barrier: Barrier, participants: int, *notes: Note) -> Iterator[Diagnostic]:
    needed = WORDS_PER_PARTICIPANT * participants
    for step in barrier.steps:
        if len(step.op.gm_workspace) == 1 and (words := _words(step)) is not None and words < _LEAST_WORDS:
            message = f"a soft barrier needs {_LEAST_WORDS} workspace words, but it has {words}"
            yield error("barrier-workspace", step.op, message, hint("give it a whole cache line"))
        if len(step.op.gm_workspace) > 1 and (words := _words(step)) is not None and words < needed:
            message = f"{participants} participants need {needed} workspace words, but it has {words}"
            advice = hint(f"with scratch tiles, each participant counts in {WORDS_PER_PARTICIPANT} words")
            yield error("barrier-workspace", step.op, message, *notes, advice)
