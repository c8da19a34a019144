"""`pto-split-mixed-kernel`: a kernel with both kinds of op becomes a cube section and a vector section."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ptodialect.analysis.callgraph import CallGraph, holders, is_private
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import (
    LANES,
    Kernel,
    core_of,
    cores_per_block,
    declared_lane,
    is_unsplit,
    kernels,
    lanes_of,
    section_of,
)
from ptodialect.analysis.manager import ops_within
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note
from ptodialect.ir.enums import Space
from ptodialect.ir.facets import space_of
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.comm import SignalOp
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.ir.ops.pipe_base import PipeInitializer
from ptodialect.ir.ops.reserved import ImportReservedBufferOp, ReserveBufferOp
from ptodialect.ir.ops.structure import Section, SectionCubeOp, SectionVectorOp
from ptodialect.ir.versions import keeping_version
from ptodialect.transforms.editing import PassError, all_or_nothing, refuse_if_any, standing_for
from ptodialect.transforms.inlining import dissolve, inline
from ptodialect.transforms.lane_races import Cores, LaneRaces
from ptodialect.transforms.slicing import Slice
from ptodialect.transforms.sub_blocks import asking_ops, guard_sub_block
from ptodialect.transforms.work import Work, Workload, is_on_chip
from ptodialect.verifiers.program import Program

_MOST_INLINED_OPS = 200_000
_SECTIONS = {Core.CUBE: SectionCubeOp, Core.VECTOR: SectionVectorOp}


@dataclass(frozen=True)
class SplitMixedKernelPass(ModulePass):
    """Gives each lane its own ops, with the scalar ops, control flow and `mix` barriers that it needs.

    Every other effect still happens once in each block.
    """

    name = "pto-split-mixed-kernel"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if _mixed_kernels(Program(op)):
            with keeping_version(op):
                all_or_nothing(op, _split_all)


def _refusal(op: Operation, message: str, *notes: Note) -> Diagnostic:
    return error("cannot-split", op, message, *notes)


def _mixed_kernels(program: Program) -> list[FuncOp]:
    def has_loose_ops(function: FuncOp) -> bool:
        return any(
            not isinstance(op, Section)
            and core_of(program, function, op) is not Core.SHARED
            and not section_of(program, function, op)
            for op in ops_of(program, function, Op)
        )

    entries = [kernel.functions[0] for kernel in kernels(program) if len(kernel.functions) == 1]
    return [
        f for f in entries if len(lanes_of(program, f)) == 2 and (is_unsplit(program, f) or has_loose_ops(f))
    ]


def _split_all(module: ModuleOp) -> None:
    program = Program(module)
    functions = _mixed_kernels(program)
    inlined = {callee for function in functions for callee in _inline_device_calls(program, function)}
    _drop_unused(module, inlined.difference(functions))
    program = Program(module)
    # Every plan reads the analyses of the module as it is now, so none is carried out until all are made.
    for plan in [_Plan(program, function) for function in functions]:
        plan.carry_out()


def _inline_device_calls(program: Program, function: FuncOp) -> set[FuncOp]:
    """A callee's ops must be dealt out one by one too, unless it is marked for one lane."""
    calls, on_device = program.analysis(CallGraph), holders(program, Op)
    if len(function.body.blocks) > 1 or function.function_type.outputs:
        raise PassError([_refusal(function, "only a kernel of one block that returns nothing can be split")])
    pending: list[tuple[Operation, tuple[FuncOp, ...]]] = [(op, (function,)) for op in ops_within(function)]
    inlined = set()
    for op, callers in pending:
        name = getattr(op, "callee", None) if op.name == "func.call" else None
        callee = calls.find(name.root_reference.data, callers[-1]) if name else None
        if callee is None or declared_lane(callee) or not (callee in on_device or op.results):
            continue
        if callee in callers or len(callee.body.blocks) > 1 or len(pending) > _MOST_INLINED_OPS:
            why = "it is recursive, has several blocks or makes the kernel too large"
            raise PassError([_refusal(op, f"@{callee.sym_name.data} cannot be inlined: {why}")])
        inlined.add(callee)
        pending += ((inner, (*callers, callee)) for copy in inline(op, callee) for inner in copy.walk())
    return inlined


def _drop_unused(module: ModuleOp, inlined: set[FuncOp]) -> None:
    private = set(filter(is_private, inlined))
    program = Program(module)
    used = program.analysis(CallGraph).reached_from(f for f in program.functions if f not in private)
    for function in private.difference(used):
        Rewriter.erase_op(function)


class _Plan:
    """Which ops of one kernel each lane runs."""

    def __init__(self, program: Program, function: FuncOp) -> None:
        self._program = program
        self._function = function
        *ops, self._return = program.ops(function)
        # These name memory that the whole function has, and so stay outside the sections.
        self._common = [op for op in ops if isinstance(op, ReserveBufferOp | ImportReservedBufferOp)]
        self._load = load = Workload([op for op in ops if op not in self._common])
        self._lanes = {op: self._lane_of(op) for op in load.work}
        self._placed = {op for op in load.work if self._is_placed(op)}
        self._parts = {lane: Slice(function, load.changes_of) for lane in LANES}
        self._home = self._home_lane()
        self._deal_out()
        refuse_if_any(self._crossings())
        self._has_two_vector_cores = cores_per_block(program, Kernel((function,), ()))[Core.VECTOR] > 1
        asking = asking_ops(program, function)
        self._on_both = [
            op
            for op, work in load.work.items()
            if op in self._placed or work is Work.MEETING or (op in asking and work is not Work.FREE)
        ]

    def _callee_lane(self, op: Operation) -> Core | None:
        callee = self._program.analysis(CallGraph).callee.get(op)
        return declared_lane(callee) if callee else None

    def _is_placed(self, op: Operation) -> bool:
        """Whether the kernel itself already says which cores run the op."""
        return section_of(self._program, self._function, op) is not None or self._callee_lane(op) is not None

    def _lane_of(self, op: Operation) -> Core:
        section = section_of(self._program, self._function, op)
        lane = self._callee_lane(op) or core_of(self._program, self._function, section or op)
        if lane is Core.SHARED and self._load.work[op] is Work.VISIBLE:
            # An opaque call goes where its tiles are.
            spaces = {space_of(operand.type) for operand in op.operands if is_on_chip(operand)}
            return lane if not spaces else Core.VECTOR if Space.VEC in spaces else Core.CUBE
        return lane

    def _home_lane(self) -> Core:
        """The lane for effects that either could have. A signal belongs with the transfers it is about."""
        moving = {
            lane
            for op, lane in self._lanes.items()
            if isinstance(op, Op) and lane is not Core.SHARED and not isinstance(op, SyncAllOp)
            if not all(is_on_chip(access.value) for access in op.accesses())
        }
        has_signals = ops_of(self._program, self._function, SignalOp)
        return Core.CUBE if has_signals and moving == {Core.CUBE} else Core.VECTOR

    def _deal_out(self) -> None:
        for op, work in self._load.work.items():
            if (lane := self._lanes[op]) is not Core.SHARED:
                lanes: tuple[Core, ...] = (lane,)
            elif work in (Work.ORDERING, Work.MEETING):
                lanes = LANES
            else:
                lanes = (self._home,) if work in (Work.VISIBLE, Work.ON_CHIP) else ()
            for lane in lanes:
                self._parts[lane].add(op, op)
        for op in reversed(self._load.work):
            if op.name != "scf.yield" and not any(op in part for part in self._parts.values()):
                self._parts[self._home].add(op, op)

    def _crossings(self) -> Iterator[Diagnostic]:
        for op, work in self._load.work.items():
            lane = self._lanes[op]
            if lane is Core.SHARED and work is Work.VISIBLE:
                lane = self._home
            other = self._parts[Core.CUBE if lane is Core.VECTOR else Core.VECTOR]
            if lane is not Core.SHARED and op in other:
                yield _refusal(
                    other.needed_by[op],
                    f"this op needs a value that only the {lane} core has",
                    note(op, f"it comes from this {op.name}"),
                    hint("pass it through global memory, with a mix barrier between the store and the load"),
                )
            if isinstance(op, Op) and op not in self._placed and not isinstance(op, Section):
                yield from self._op_faults(op, work, lane)

    def _op_faults(self, op: Op, work: Work, lane: Core) -> Iterator[Diagnostic]:
        by_hand = hint("put it in a pto.section.cube or a pto.section.vector")
        if isinstance(op, SyncAllOp):
            return
        if op.micro and not op.at_any_level:
            yield _refusal(op, f"the effects of {op.name}, a micro-op, are not modelled", by_hand)
        elif work is Work.MEETING and lane is Core.SHARED and not isinstance(op, PipeInitializer):
            yield _refusal(op, f"nothing says which lane this {op.name} is for", by_hand)
        spaces = [space_of(access.value.type) for access in op.accesses() if is_on_chip(access.value)]
        if Space.VEC in spaces and (others := [space for space in spaces if space is not Space.VEC]):
            yield _refusal(
                op,
                f"{op.name} moves tile data between lanes: {others[0]} is the cube core's, and vec is not",
                hint("push it through a pipe, or store it to global memory and load it after a mix barrier"),
            )

    def _races(self, on_both: Container[Operation]) -> Iterable[Diagnostic]:
        cube, vector = self._parts.values()
        cores = dict.fromkeys(self._load.work, Cores.NONE)
        for core, ops in ((Cores.CUBE, cube), (Cores.VECTOR0, vector), (Cores.VECTOR1, on_both)):
            cores |= {op: others | core for op, others in cores.items() if op in ops}
        by_hand = dict.fromkeys(self._on_both, Cores.VECTOR) | dict.fromkeys(self._placed, Cores.ALL)
        return LaneRaces(self._program, self._function, self._load, cores, by_hand).found.values()

    def carry_out(self) -> None:
        function, block = self._function, self._function.body.block
        for common in self._common:
            assert common.parent is not None
            common.parent.detach_op(common)
        old_ops = list(block.ops)[:-1]
        sections, copies = {}, {}
        for lane, part in self._parts.items():
            made: dict[Operation, Operation] = {}
            part.copy(block, body := Block(), made)
            sections[lane] = standing_for(function, _SECTIONS[lane].create(regions=[Region(body)]))
            copies[lane] = made
        block.insert_ops_before([*self._common, *sections.values()], self._return)
        on_both: set[Operation] = set()
        if self._has_two_vector_cores:
            vector = Core.VECTOR
            on_both = guard_sub_block(function, sections[vector], self._load, copies[vector], self._on_both)
        refuse_if_any(self._races(on_both))
        for op in reversed(old_ops):
            block.erase_op(op, safe_erase=False)
        for section in sections.values():
            for inner in [op for op in ops_within(section) if isinstance(op, Section)]:
                dissolve(inner, [inner.body.block.detach_op(op) for op in list(inner.body.block.ops)], [])
