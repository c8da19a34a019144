"""What the kernels of a module ask of each on-chip memory: the bytes that are taken, and those to find."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.kernels import Kernel
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.memory.liveness import THROUGHOUT, Liveness
from ptodialect.analysis.memory.storage import Storage
from ptodialect.analysis.memory.targets import Target, tile_bytes
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.diagnostics import Diagnostic, error, hint, note
from ptodialect.ir.effects import Opaque
from ptodialect.ir.enums import Space
from ptodialect.ir.hardware import base_alignment
from ptodialect.ir.op import Core
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.pipe_base import Direction, PipeInitializer
from ptodialect.ir.ops.reserved import RESERVED_ALIGNMENT, ImportReservedBufferOp, ReserveBufferOp
from ptodialect.ir.target import Arch
from ptodialect.transforms.packing import Moment, Request
from ptodialect.verifiers.findings import named

_BOX_ROWS = 16


class Memory(NamedTuple):
    arch: Arch
    space: Space


@dataclass(eq=False)
class Group(Request):
    """Buffers that get their addresses together, each at its offset from the group's."""

    members: dict[SSAValue, int] = field(default_factory=dict)


def needs_address(op: Operation) -> bool:
    if isinstance(op, Allocation):
        return op.addr is None and not getattr(op, "planned_addresses", None)
    return isinstance(op, ReserveBufferOp) and op.base is None


def size_of(op: Operation) -> int:
    if isinstance(op, ReserveBufferOp):
        return max(op.size, 1)
    assert isinstance(op, Allocation)
    size, rows = tile_bytes(op.tile_type), op.tile_type.shape[0]
    # A product fills whole boxes, even where the accumulator has a single row.
    spare = size // rows * (-rows % _BOX_ROWS) if op.tile_type.space is Space.ACC else 0
    return size * op.slots + spare


class Demand:
    def __init__(self, program: AnalysisManager) -> None:
        self.groups: dict[Memory, list[Group]] = defaultdict(list)
        self.group_of: dict[SSAValue, Group] = {}
        self.faults: list[Diagnostic] = []
        kernels: dict[Kernel | Schedule, list[Schedule]] = defaultdict(list)
        for schedule in schedules(program):
            kernels[schedule.kernel or schedule].append(schedule)
        self.kernels = list(kernels.values())
        for number, cores in enumerate(self.kernels):
            self._kernel(program, number, cores)

    def _kernel(self, program: AnalysisManager, number: int, cores: list[Schedule]) -> None:
        always = (number, 0, -inf), (number, len(cores), inf)
        spaces: set[Space] = set()
        for index, schedule in enumerate(cores):
            liveness = program.analysis(Liveness, schedule)
            steps = {step.op: step for step in schedule.steps_of(Allocation, ReserveBufferOp)}
            for op, step in steps.items():
                if not needs_address(op):
                    continue
                tile = step.result if isinstance(step.result, Target) else None
                spaces.add(space := op.space if tile is None else tile.place.space)
                ranges = [THROUGHOUT] if tile is None else liveness.ranges(tile)
                if reader := tile and liveness.stale_read(op.result):
                    self.faults.append(_live_twice(op, reader))
                group = self._group(op, Memory(schedule.arch, space), number)
                # One core's schedule says nothing of when the other uses its own memory.
                is_remote = len(cores) > 1 and (space is Space.VEC) != (schedule.lane is Core.VECTOR)
                if THROUGHOUT in ranges or (ranges and is_remote):
                    group.ranges.append(always)
                else:
                    group.ranges += (((number, index, a), (number, index, b)) for a, b in ranges)
            self.faults += _unseen(program, schedule)
        for schedule in cores:
            self._given(program, schedule, spaces, always)

    def _group(self, op: Operation, memory: Memory, kernel: int) -> Group:
        if (group := self.group_of.get(value := op.results[0])) is None:
            alignment = (
                RESERVED_ALIGNMENT if isinstance(op, ReserveBufferOp) else base_alignment(memory.space)
            )
            group = self.group_of[value] = Group(size_of(op), alignment, [], set(), members={value: 0})
            self.groups[memory].append(group)
        group.kernels.add(kernel)
        return group

    def _given(
        self, program: AnalysisManager, schedule: Schedule, spaces: set[Space], always: tuple[Moment, Moment]
    ) -> None:
        """Tiles with addresses pass data to each other by sharing bytes, so theirs are never free."""
        taken: dict[tuple[Space, int, int], None] = {}
        for step, place in _addressed(program.analysis(Storage, schedule)):
            if place.space not in spaces or not place.run or _lies_in_reservation(place):
                continue
            low, high = place.bounds
            if high == inf:
                message = f"which bytes of {place.space} {step.op.name} takes is known only at run time"
                advice = hint(f"give every tile in {place.space} an address, or none")
                self.faults.append(error("pass-failed", step.op, message, advice))
            elif high > 0:
                taken[place.space, int(max(low, 0)), int(high)] = None
        for space, start, end in taken:
            given = Group(end - start, 1, [always], {always[0][0]}, start)
            self.groups[Memory(schedule.arch, space)].append(given)
        for argument, value in zip(schedule.function.args, schedule.arguments, strict=True):
            where = value[0].place.space if value and not isinstance(value, Affine) else None
            if where in spaces and argument.first_use:
                message = f"where in {where} the argument {named(argument, 'tile')} lies is not known"
                advice = hint("plan this function in one module with its caller")
                self.faults.append(error("pass-failed", schedule.function, message, advice))


def _live_twice(op: Allocation, reader: Step) -> Diagnostic:
    return error(
        "pass-failed",
        op,
        f"one address will not do for {named(op.result)}: it is written while its last allocation is live",
        note(reader.op, "that may be read here"),
        hint("allocate two tiles before the loop or the calls, or use the slots of a pto.alloc_multi_tile"),
    )


def _addressed(storage: Storage) -> Iterator[tuple[Step, Footprint]]:
    """The bytes that a schedule names by their address."""
    for step, place in (*storage.tiles, *storage.reserved):
        if place.base is None:
            is_tile = isinstance(step.op, Allocation) and step.op.addr is not None
            yield step, place._replace(run=size_of(step.op), repeats=()) if is_tile else place
    for step in storage.schedule.accessing:
        for use in step.uses:
            place = use.place
            if place.base is None and not (place.lost or use.is_global or use.target.root in storage.places):
                yield step, place
    for step in storage.schedule.steps_of(PipeInitializer):
        for direction in step.op.directions:
            buffer = step.op.consumer_buffer(direction)
            if buffer is not None and not _is_reservation(buffer):
                space = Space.VEC if direction is Direction.CUBE_TO_VECTOR else Space.MAT
                size = step.op.slot_size * step.op.local_slots
                yield step, Footprint(space, None, step.integer(buffer), size)


def _is_reservation(value: SSAValue | None) -> bool:
    return value is not None and isinstance(value.owner, ReserveBufferOp | ImportReservedBufferOp)


def _lies_in_reservation(place: Footprint) -> bool:
    return any(_is_reservation(symbol.value) for symbol in place.start.unknowns)


def _unseen(program: AnalysisManager, schedule: Schedule) -> Iterator[Diagnostic]:
    """Unknown code keeps every tile live. That is not enough where it may allocate tiles itself."""
    callees = program.analysis(CallGraph).callee
    for step in schedule.steps if schedule.has(Opaque) else ():
        for effect in step.effects:
            if isinstance(effect, Opaque) and (step.op.regions or step.op.successors or callees.get(step.op)):
                yield error(
                    "pass-failed", step.op, f"the tiles of this code cannot be placed: {effect.reason}"
                )
