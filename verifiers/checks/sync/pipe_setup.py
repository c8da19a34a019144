"""How pipes and cross-core flags are set up: sizes, the two ends' settings, and flag ids."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.func import FuncOp

from ptodialect.analysis.callgraph import CallGraph, function_around, holders
from ptodialect.analysis.integers.affine import Affine, Role
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import Kernel, kernels, kernels_running, lanes
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.scheduling import schedules, schedules_of
from ptodialect.analysis.sync.barrier_counts import roles_behind
from ptodialect.analysis.sync.pipe_ends import ends_of, flag_base, pipe_name, reservation_of, uses_in
from ptodialect.analysis.witness import at_step
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.effects import GridBarrier, SetCrossCore, WaitCrossCore
from ptodialect.ir.elements import bytes_of
from ptodialect.ir.facets import dtype_of
from ptodialect.ir.hardware import CROSS_CORE_FLAG_IDS, VECTOR_CORES_PER_BLOCK
from ptodialect.ir.op import Core
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, SetFftsOp, SetIntraBlockOp, WaitIntraBlockOp
from ptodialect.ir.ops.pipe_base import Direction, PipeInitializer, PipeUse, Pop, Push, lane_of
from ptodialect.ir.ops.pipe_handles import FLAGS_PER_DIRECTION
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.checks.sync.flag_ids import outside
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

_SETTINGS = {
    "dir_mask": "dir_mask", "slot_size": "slot_size", "slots": "slot_num", "local_slots": "local_slot_num",
    "nosplit": "nosplit", "flag_base": "flag_base",
}  # fmt: skip


def check(program: Program) -> Iterator[Diagnostic]:
    users = holders(program, PipeInitializer) | holders(program, CrossCoreFlagOp)
    for function in filter(users.__contains__, program.functions if users else ()):
        yield from _ffts(program, function)
        for end in ops_of(program, function, PipeInitializer):
            yield from _ring_size(function, end)
            yield from _own_split(end, uses_in(program, function, end))
    for kernel in kernels(program) if users else ():
        if not users.isdisjoint(kernel.functions):
            yield from _peers(program, kernel)
            yield from once_each(_flag_ids(program, kernel))
    pushes = (step for schedule in (schedules(program) if users else ()) for step in schedule.steps_of(Push))
    yield from once_each(found for step in pushes for found in _slot_contents(step))


def _ffts(program: Program, function: FuncOp) -> Iterator[Diagnostic]:
    flags = ops_of(program, function, CrossCoreFlagOp)
    if flags and program.arch(function) is not Arch.A5 and not ops_of(program, function, SetFftsOp):
        message = f"on A2/A3, {flags[0].name} needs a pto.set_ffts in the same function"
        yield error(
            "missing-ffts", flags[0], message, hint("pass in the runtime's flag area and set it first")
        )


def _ring_size(function: FuncOp, end: PipeInitializer) -> Iterator[Diagnostic]:
    needed = end.slot_size * end.local_slots
    for direction in end.directions:
        buffer = reservation_of(end, direction)
        if buffer is not None and buffer.size < needed and function_around(buffer) is function:
            # A ring may never reach its last slots, and on A2/A3 they may lie closer than slot_size.
            yield warning(
                "pipe-ring-size",
                buffer,
                f"{buffer.size} bytes are reserved for a ring of {needed}, which runs into what follows",
                note(end, f"{pipe_name(end)} has {end.local_slots} slots of {end.slot_size} bytes there"),
                hint(f"reserve {needed} bytes, or use fewer slots"),
            )


def _slot_contents(step: Step) -> Iterator[Diagnostic]:
    op, end = step.op, step.op.initializer
    if (
        end is None
        or not isinstance(op.payload.type, TileBufType)
        or not (valid := step.target(op.payload).valid)
    ):
        return
    from_vector = op.direction is Direction.VECTOR_TO_CUBE
    parts = VECTOR_CORES_PER_BLOCK if op.split in (1, 2) and from_vector else 1
    rows, cols = (int(max(extent.range.low, 0)) for extent in valid)
    size = rows * cols * (bytes_of(dtype_of(op.payload.type)) or 0) * parts
    if size > end.slot_size and end.acc_push_epilogue is None:
        what = "the tile has" if parts == 1 else "the two vector cores' halves have"
        message = f"{what} {size} bytes, and a slot of {pipe_name(end)} only {end.slot_size}"
        advice = hint(f"set slot_size to {size} at both ends: it is the size before any split")
        yield from at_step(
            step, error("pipe-slot-size", op, message, note(end, "slot_size is set here"), advice)
        )
    if (
        from_vector
        and not op.split
        and step.schedule.arch is not Arch.A5
        and (source := _own_to_sub_block(step))
    ):
        message = (
            f"both vector cores push to one slot of {pipe_name(end)}, "
            "and their tiles differ: the cube core gets either"
        )
        advice = hint("split the entry, or give the second vector core's tile no valid rows")
        differs = note(source.op, "this depends on the sub-block")
        yield from at_step(step, warning("pipe-lanes", op, message, differs, advice))


def _own_to_sub_block(push: Step) -> Step | None:
    """A step that makes a pushed tile differ between the two vector cores, if both push some of it."""

    def differs(*forms: Affine) -> bool:
        return any(Role.SUB_BLOCK in roles_behind(form) for form in forms)

    target = push.target(push.op.payload)
    if differs(*(target.valid or ()), *(scope.condition for scope in push.scope.guards())):
        return None
    wanted = {target.root}
    for step in reversed([step for step in push.schedule.accessing if step.number < push.number]):
        if written := wanted.intersection(use.target.root for use in step.uses if use.writes):
            scalars = [each for each in step.operands if isinstance(each, Affine)]
            if differs(*scalars, *(use.place.start for use in step.uses if use.is_global)):
                return step
            wanted = wanted - written | {use.target.root for use in step.uses if use.reads}
    return None


def _own_split(end: PipeInitializer, uses: list[PipeUse]) -> Iterator[Diagnostic]:
    if not uses:
        return
    whole = not uses[0].split if end.nosplit is None else end.nosplit
    if odd := next((op for op in uses if bool(op.split) == whole), None):
        yield error(
            "pipe-peers",
            odd,
            f"split = {odd.split} on {pipe_name(end)}, which is {'not ' * whole}split",
            note(uses[0] if end.nosplit is None else end, "that is settled here"),
            hint("split every entry of a pipe or none, or use two pipes"),
        )


def _uses(program: Program, end: PipeInitializer) -> list[PipeUse]:
    function = function_around(end)
    return [] if function is None else uses_in(program, function, end)


def _peers(program: Program, kernel: Kernel) -> Iterator[Diagnostic]:
    ends = ends_of(program, kernel)
    for vector, cube in ends.pairs.items():
        yield from _disagreement(program, cube, vector)
    if len(kernel.functions) == 2 and all(len(kernels_running(program, f)) == 1 for f in kernel.functions):
        for lane, other in ((Core.CUBE, Core.VECTOR), (Core.VECTOR, Core.CUBE)):
            for end in ends.unpaired[lane]:
                if _uses(program, end):
                    spare = [note(each, "this end has no partner either") for each in ends.unpaired[other]]
                    message = f"the {other} function has no end that matches {pipe_name(end)}"
                    advice = hint("initialise the pipe on both sides, with one id and one buffer")
                    yield (warning if spare else error)("pipe-peers", end, message, *spare[:1], advice)


def _disagreement(program: Program, cube: PipeInitializer, vector: PipeInitializer) -> Iterator[Diagnostic]:
    for field, spelling in _SETTINGS.items():
        ours, theirs = getattr(vector, field, None), getattr(cube, field, None)
        if None not in (ours, theirs) and ours != theirs:
            yield error(
                "pipe-peers",
                vector,
                f"the two ends of {pipe_name(vector)} disagree: {spelling} is {str(ours).lower()} here",
                note(cube, f"and {str(theirs).lower()} on the cube core"),
                hint("give both ends the same settings"),
            )
            return
    uses = _uses(program, cube) + _uses(program, vector)
    for direction in cube.directions:
        pushes = {op.split: op for op in uses if isinstance(op, Push) and op.direction is direction}
        pops = (op for op in uses if isinstance(op, Pop) and op.direction is direction)
        if pushes and (pop := next((op for op in pops if op.split not in pushes), None)):
            split, push = pushes.popitem()
            message = f"this pop has split = {pop.split}, and no push to {pipe_name(cube)} has"
            advice = hint("pop each entry with the split that it was pushed with")
            yield error("pipe-peers", pop, message, note(push, f"pushed with split = {split} here"), advice)


def _pipe_flags(ends: list[PipeInitializer], owners: dict[int, PipeInitializer]) -> Iterator[Diagnostic]:
    """Fills `owners` as ptoas does: each pipe takes its `flag_base`, or else the lowest ids that are free."""
    for end in sorted(ends, key=lambda end: flag_base(end) is None):
        width, base = FLAGS_PER_DIRECTION * len(end.directions), flag_base(end)
        if base is None:
            bases = range(0, CROSS_CORE_FLAG_IDS - width + 1, FLAGS_PER_DIRECTION)
            base = next((b for b in bases if owners.keys().isdisjoint(range(b, b + width))), None)
        if base is None:
            message = f"the pipes before this one leave too few of the {CROSS_CORE_FLAG_IDS} cross-core flags"
            advice = hint(f"use fewer pipes: each takes {FLAGS_PER_DIRECTION} flags for each direction")
            yield error("cross-core-flag-id", end, message, advice)
            return
        ids = range(base, base + width)
        if shared := owners.keys() & ids:
            beside = note(owners[min(shared)], "this pipe has it too")
            advice = hint("give each pipe its own flag_base")
            yield error("cross-core-flag-id", end, f"two pipes use flag {min(shared)}", beside, advice)
        owners |= dict.fromkeys(ids, end)


def _flag_ids(program: Program, kernel: Kernel) -> Iterator[Diagnostic]:
    functions = program.analysis(CallGraph).reached_from(kernel.functions)
    is_a5 = program.arch(functions[0]) is Arch.A5
    owners: dict[int, PipeInitializer] = {}
    for function in functions:
        for lane in lanes(program, kernel):
            own: dict[int, PipeInitializer] = {}
            ends = [end for end in ops_of(program, function, PipeInitializer) if lane_of(end) in (lane, None)]
            yield from _pipe_flags(ends, own)
            owners |= own
    steps = [
        step for schedule in dict.fromkeys(schedules_of(program, kernel).values()) for step in schedule.steps
    ]
    barriers = {
        id: step for step in steps for e in step.effects if isinstance(e, GridBarrier) for id in e.flags
    }
    if shared := owners.keys() & barriers.keys():
        message = f"this pipe takes flag {min(shared)}, which pto.syncall uses too"
        beside = note(barriers[min(shared)].op, "the barrier is here")
        yield warning(
            "cross-core-flag-id",
            owners[min(shared)],
            message,
            beside,
            hint("use fewer pipes, or a soft barrier"),
        )
    flags = [(step, e) for step in steps for e in step.effects if isinstance(e, SetCrossCore | WaitCrossCore)]
    sets = [(step, effect) for step, effect in flags if isinstance(effect, SetCrossCore)]
    widest = {step.integer(e.id): (step, e.reach) for step, e in sorted(sets, key=lambda pair: pair[1].reach)}
    advice = hint("choose another id")
    for step, effect in flags:
        op, form = step.op, step.integer(effect.id)
        per_lane = is_a5 and isinstance(op, SetIntraBlockOp | WaitIntraBlockOp)
        limit = CROSS_CORE_FLAG_IDS * (VECTOR_CORES_PER_BLOCK if per_lane else 1)
        id = None if form.terms else form.constant % CROSS_CORE_FLAG_IDS
        if found := outside(step, form, limit):
            message = f"flag ids are from 0 to {limit - 1}, and this one reaches {found.amount}"
            yield from at_step(step, error("cross-core-flag-id", op, message, advice), found.witness)
        elif id is not None and id in owners:
            message = f"flag {id} belongs to {pipe_name(owners[id])}"
            yield warning("cross-core-flag-id", op, message, note(owners[id], "set up here"), advice)
        elif id is not None and id in barriers:
            message = f"flag {id} belongs to pto.syncall"
            yield warning(
                "cross-core-flag-id", op, message, note(barriers[id].op, "the barrier is here"), advice
            )
        elif (
            id is not None
            and isinstance(effect, SetCrossCore)
            and (other := widest[form])[1] != effect.reach
            and not is_a5
        ):
            message = f"flag {id} has two roles, and a signal of one can be taken for the other"
            yield warning(
                "cross-core-flag-id", op, message, note(other[0].op, "it is set for other cores here"), advice
            )
