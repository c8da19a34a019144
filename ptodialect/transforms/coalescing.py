"""Gives an op's output the bytes of one of its inputs: where the device demands it, and to save room."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

from xdsl.ir import SSAValue

from ptodialect.analysis.memory.storage import Storage
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.diagnostics import Diagnostic, error, hint, note
from ptodialect.ir.effects import Part
from ptodialect.ir.enums import Pipe
from ptodialect.transforms.demand import Demand, Group, Memory
from ptodialect.verifiers.findings import named


def _merge(demand: Demand, one: Group, other: Group, offset: int) -> None:
    """`other` begins `offset` bytes into `one`. One of them is left with no members."""
    if offset < 0 or (offset == 0 and len(one.members) < len(other.members)):
        one, other, offset = other, one, -offset
    if other.address is not None:
        one.address = other.address - offset
    one.size = max(one.size, offset + other.size)
    one.ranges += other.ranges
    one.kernels |= other.kernels
    for value, own in other.members.items():
        one.members[value], demand.group_of[value] = offset + own, one
    other.members, other.ranges, other.kernels = {}, [], set()


def tie_accumulators(demand: Demand) -> Iterator[Diagnostic]:
    """Some ops ignore an input's address and read their output instead, so the two must have one."""
    for schedule in (schedule for cores in demand.kernels for schedule in cores):
        for step in schedule.accessing:
            if pair := getattr(type(step.op), "in_place", None):
                output, use = (next(use for use in step.uses if use.key == ref.key) for ref in pair)
                yield from _tie(demand, step, output, use)


def _tie(demand: Demand, step: Step, output: Use, use: Use) -> Iterator[Diagnostic]:
    a, b = output.target.place, use.target.place
    one, other = (demand.group_of.get(place.base) if place.base else None for place in (a, b))
    if a.base is b.base or not (one or other):
        return
    message = (
        f"{step.op.name} needs one address for its {output.access.field} ({named(output.value)}) "
        f"and its {use.access.field} ({named(use.value)})"
    )
    advice = hint(f"use one tile as {use.access.field} and {output.access.field}")
    if reader := _next_reader(step, use.target.root):
        message += ", which is still needed afterwards"
        yield error("pass-failed", step.op, message, note(reader.op, "it is read here"), advice)
        return
    if (shift := a.start.minus(b.start).known) is not None:
        shift += (one.members[a.base] if one and a.base else 0) - (
            other.members[b.base] if other and b.base else 0
        )
        if one and other and one is not other and None in (one.address, other.address):
            return _merge(demand, one, other, shift)
        if one and other and (one.address or 0) + shift == (other.address or 0):
            return
        group, given, address = (one, b, -shift) if one else (other, a, shift)
        if group and not (one and other) and given.base is None and group.address in (None, address):
            group.address = address
            if address >= 0:
                return
    yield error("pass-failed", step.op, f"{message}, and no placement gives them one", advice)


def _next_reader(step: Step, tile: SSAValue) -> Step | None:
    """The tile's next use, if that wants what it holds before the step."""
    schedule: Schedule = step.schedule
    users = schedule.program.analysis(Storage, schedule).users[tile]
    index = bisect_right(users, step.number, key=lambda each: each.number)
    if index == len(users) or (following := users[index]).scope is not step.scope:
        return None
    return following if any(use.reads and use.target.root is tile for use in following.uses) else None


def work_in_place(demand: Demand, memory: Memory) -> None:
    """Let each vector op that is safe in place write over an input that dies there."""
    spans = {
        group: (min(group.ranges)[0], max(b for _, b in group.ranges))
        for group in demand.groups[memory]
        if group.ranges and group.address is None
    }
    for number, cores in enumerate(demand.kernels):
        for index, schedule in enumerate(cores):
            for step in schedule.accessing:
                now = (number, index, step.number)
                for output, use in _safe_in_place(step):
                    born, dying = (demand.group_of.get(each.target.root) for each in (output, use))
                    if (
                        born in spans
                        and dying in spans
                        and born is not dying
                        and spans[born][0] == now == spans[dying][1]
                    ):
                        span = spans.pop(dying)[0], spans.pop(born)[1]
                        _merge(demand, dying, born, 0)
                        spans[demand.group_of[output.target.root]] = span


def _safe_in_place(step: Step) -> Iterator[tuple[Use, Use]]:
    """The one output of a plain vector op, with each input of its type that it may lie on."""
    outputs = [use for use in step.uses if use.writes]
    is_plain = all(use.pipe is Pipe.V and use.access.extent is Part.VALID for use in step.uses)
    if len(outputs) != 1 or outputs[0].reads or not is_plain:
        return
    (output,), inexact = outputs, type(step.op).inexact_in_place
    if inexact is not None and inexact.value(step.op.site(step.schedule.arch)):
        return
    unsafe = {
        key for apart in step.op.apart if apart.same_start_is_safe is not True for key in apart.input_keys
    }
    for use in step.uses:
        alike = [each for each in step.uses if each.target.root is use.target.root]
        if (
            use is not output
            and all(
                each.key not in unsafe and each.value.type == output.value.type and _is_whole(each)
                for each in alike
            )
            and _is_whole(output)
        ):
            yield output, use


def _is_whole(use: Use) -> bool:
    return use.value.type == use.target.root.type and use.target.place.start.known == 0
