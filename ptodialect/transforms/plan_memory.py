"""`pto-plan-memory`: an address for each tile and each reserved buffer that has none."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i64
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.schedule import Schedule
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note
from ptodialect.ir.enums import Space
from ptodialect.ir.hardware import DEVICES
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.reserved import ReserveBufferOp
from ptodialect.transforms.coalescing import tie_accumulators, work_in_place
from ptodialect.transforms.demand import Demand, Group, Memory, needs_address
from ptodialect.transforms.editing import Scalars, duplicate, refuse_if_any
from ptodialect.transforms.packing import pack, peak
from ptodialect.verifiers.checks.memory.capacity import usable_bytes
from ptodialect.verifiers.checks.sync import in_core
from ptodialect.verifiers.findings import named
from ptodialect.verifiers.program import Program

_MOST_LISTED = 12


@dataclass(frozen=True)
class PlanMemoryPass(ModulePass):
    """Places every tile that has no address. Two share bytes only if the memory is too small otherwise."""

    name = "pto-plan-memory"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        program = Program(op)
        if not (unplaced := _unplaced(program)):
            return
        demand = Demand(program)
        refuse_if_any((*demand.faults, *tie_accumulators(demand)))
        found: dict[SSAValue, int] = {}
        refuse_if_any([fault for memory in demand.groups for fault in _plan(demand, memory, found)])
        # An allocation that never runs may lie anywhere.
        addresses = [found.get(each.results[0], 0) for each in unplaced]
        if any(schedule.has(*in_core.SYNCHRONISING) for cores in demand.kernels for schedule in cores):
            refuse_if_any(_new_races(program, addresses))
        _assign(unplaced, addresses)


def _unplaced(program: Program) -> list[Any]:
    ops = (
        op
        for f in program.functions
        for kind in (ReserveBufferOp, Allocation)
        for op in ops_of(program, f, kind)
    )
    return list(filter(needs_address, ops))


def _assign(ops: list[Any], addresses: list[int]) -> None:
    for op, address in zip(ops, addresses, strict=True):
        if isinstance(op, ReserveBufferOp):
            op.auto_alloc, op.base = False, address
        else:
            name = f"{op.result.name_hint}_addr" if op.result.name_hint else "addr"
            op.addr = Scalars(op).add(arith.ConstantOp(IntegerAttr(address, i64)), name)


def _plan(demand: Demand, memory: Memory, found: dict[SSAValue, int]) -> Iterator[Diagnostic]:
    """Adds the addresses in one memory to `found`, or says why there are none."""
    room = usable_bytes(DEVICES[memory.arch], memory.space)
    placed = pack(groups := _groups(demand, memory), room)
    if placed is None and memory.space is Space.VEC:
        work_in_place(demand, memory)
        placed = pack(groups := _groups(demand, memory), room)
    if placed is None:
        yield _overflow(demand, memory, groups, room)
        return
    for group in groups:
        start = placed[group] if group.address is None else group.address
        found |= {value: start + offset for value, offset in group.members.items()}


def _groups(demand: Demand, memory: Memory) -> list[Group]:
    return [group for group in demand.groups[memory] if group.kernels]


def _overflow(demand: Demand, memory: Memory, groups: list[Group], room: int) -> Diagnostic:
    wanted = [group for group in groups if group.address is None]
    largest, space = max(wanted, key=lambda group: group.size), memory.space
    if largest.size > room or not any(group.ranges for group in wanted):
        kernel, live, op = min(largest.kernels), [largest], _first(largest)
    else:
        (kernel, core, time), live = peak(wanted)
        op = _op_at(demand.kernels[kernel][core], time)
    live.sort(key=lambda group: -group.size)
    needed, given = sum(group.size for group in live), _bytes_given(groups, kernel, room)
    message = (
        f"the tiles that are live here take {needed} bytes of {space}, which has {room - given} for them"
    )
    if needed + given <= room:
        message += ", but in gaps that the planner cannot fit them into"
    notes = [note(_first(group), f"{_name(group)} {group.size} bytes") for group in live[:_MOST_LISTED]]
    if rest := live[_MOST_LISTED:]:
        notes.append(Note(f"and {len(rest)} more, of {sum(group.size for group in rest)} bytes together"))
    if given:
        notes.append(Note(f"{given} bytes have addresses that were given, and are never reused"))
    if (held := DEVICES[memory.arch].capacity[space] - room) > 0:
        notes.append(Note(f"the last {held} bytes of {space} are left to the device's library"))
    advice = hint("use smaller tiles or fewer slots, or write each tile closer to its last use")
    return error("buffer-overflow", op, message, *notes, advice)


def _op_at(schedule: Schedule, time: float) -> Operation:
    index = bisect_left(schedule.steps, time, key=lambda step: step.number)
    op: Operation = (
        schedule.steps[index].op if time >= 0 and index < len(schedule.steps) else schedule.function
    )
    return op


def _bytes_given(groups: list[Group], kernel: int, room: int) -> int:
    total = reach = 0
    for start, size in sorted(
        (g.address, g.size) for g in groups if g.address is not None and kernel in g.kernels
    ):
        end = min(start + size, room)
        total, reach = total + max(end - max(start, reach), 0), max(reach, end)
    return total


def _first(group: Group) -> Operation:
    op = next(iter(group.members)).owner
    assert isinstance(op, Operation)
    return op


def _name(group: Group) -> str:
    if isinstance(op := _first(group), ReserveBufferOp):
        return f"the reserved buffer '{op.buffer_name}' takes"
    name, others = named(op.results[0], "this tile"), len(group.members) - 1
    return f"{name} and {others} more, in place, take" if others else f"{name} takes"


def _new_races(program: Program, addresses: list[int]) -> Iterator[Diagnostic]:
    """Flags that were written for tiles with bytes of their own do not order tiles that share some."""
    trial = Program(duplicate(program.module))
    _assign(_unplaced(trial), addresses)
    if not (after := list(in_core.check(trial))):
        return
    before = {(each.code, each.line, each.column) for each in in_core.check(program)}
    why = Note("the tiles fit only by sharing bytes, and the kernel's own flags do not allow for that")
    advice = hint("remove the flags, and run pto-insert-sync after this pass")
    for each in after:
        if (each.code, each.line, each.column) not in before:
            notes = (*(other for other in each.notes if other.label != "help"), why, advice)
            yield replace(each, severity="error", code="pass-failed", notes=notes, edits=())
