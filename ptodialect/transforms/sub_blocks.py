"""Keeps vector work that does not ask for its sub-block to sub-block 0, so that it happens once a block."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue

from ptodialect.analysis.manager import ops_within
from ptodialect.analysis.memory.footprint import Footprint, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.scheduling import schedule_of
from ptodialect.analysis.uniformity import Varies, varies
from ptodialect.diagnostics import Diagnostic, error, hint, note
from ptodialect.ir.control_flow import For, While, controls, flow_of
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.ir.ops.pipe_base import Pop
from ptodialect.ir.ops.structure import GetSubBlockIdxOp
from ptodialect.ir.rules.surroundings import ancestors
from ptodialect.transforms.editing import Scalars, refuse_if_any, standing_for
from ptodialect.transforms.slicing import Slice
from ptodialect.transforms.work import Work, Workload, is_on_chip
from ptodialect.verifiers.program import Program


def asking_ops(program: Program, function: FuncOp) -> set[Operation]:
    """The ops whose operands, tile data or control depend on the sub-block."""
    uses_of: dict[Operation, list[Use]] = {}
    for step in schedule_of(program, function).accessing:
        uses_of.setdefault(step.op, []).extend(step.uses)
    asking: set[Operation] = set()
    results: set[SSAValue] = set()
    # The bytes that differ between the two cores, each with the block in which they were last made to.
    differing: dict[Footprint, Block | None] = {}

    def differs(value: SSAValue) -> bool:
        return value in results or Varies.BY_SUB_BLOCK in varies(program, value)

    def asks(op: Operation) -> bool:
        if op.parent_op() in asking or any(map(differs, controls(op))) or (isinstance(op, Pop) and op.split):
            return True
        read = [use.target.place for use in uses_of.get(op, ()) if use.reads]
        return any(meet(a, b) for a in read for b in differing)

    for loops_only in (False, True):
        for op in program.ops(function):
            if loops_only and not any(isinstance(flow_of(outer), For | While) for outer in ancestors(op)):
                continue
            uses = uses_of.get(op, []) if not isinstance(op, SyncAllOp) else []
            written = [use.target.place for use in uses if use.writes and not use.is_global]
            if asks(op):
                asking.add(op)
                results.update(op.results)
                differing.update(dict.fromkeys(written, op.parent))
                outer = op.parent_op()
                if op.next_op is None and outer is not None and op.name.startswith("scf."):
                    results.update(r for r, v in zip(outer.results, op.operands, strict=False) if differs(v))
            else:
                for places in written:
                    if op.parent_op() is function or differing.get(places) is op.parent:
                        differing.pop(places, None)
    return asking


def _can_move_up(op: Operation) -> bool:
    if isinstance(op, Op):
        return op.purity is Purity.PURE or isinstance(op, Allocation)
    return op.name.startswith(("arith.", "math."))


class _Guard:
    def __init__(self, section: Operation, load: Workload, made: Mapping[Operation, Operation]) -> None:
        self._section = section
        self._load = load
        self._made = made
        self._work = {made[op]: work for op, work in load.work.items() if op in made}
        self._sources = {new: old for old, new in made.items()}
        self._tile_work_wanted = False
        self.both = Slice(section, self._also)
        """What both vector cores run."""

    def _also(self, item: Operation | SSAValue) -> Iterable[Operation]:
        if isinstance(item, SSAValue):
            source = self._sources.get(item.owner) if isinstance(item.owner, Operation) else None
            changes = [
                c for result in (source.results if source else ()) for c in self._load.changes_of(result)
            ]
            return [self._made[change] for change in changes if change in self._made]
        if self._tile_work_wanted or not isinstance(item, Op) or isinstance(item, SyncAllOp):
            return ()
        if not any(is_on_chip(access.value) for access in item.accesses()):
            return ()
        # Each core has its own tiles. To fill them all on both does no harm, and needs no alias analysis.
        self._tile_work_wanted = True
        return [op for op, work in self._work.items() if work in (Work.ON_CHIP, Work.ORDERING)]

    def runs(self) -> Iterator[list[Operation]]:
        """The stretches of ops that only sub-block 0 runs. Pure ops that both need do not end one."""
        holders = [self._section, *(op for op in ops_within(self._section) if op.regions and op in self.both)]
        for block in (block for op in holders for region in op.regions for block in region.blocks):
            run: list[Operation] = []
            for op in block.ops:
                if _is_yield(op) or (op in self.both and not _can_move_up(op)):
                    if run:
                        yield run
                    run = []
                elif op not in self.both:
                    run.append(op)
            if run:
                yield run

    def escapes(self) -> list[tuple[SSAValue, Operation]]:
        """The values that a guard would hide from an op that uses them."""
        found = []
        for run in self.runs():
            inside = {*run, *(inner for op in run for inner in ops_within(op))}
            uses = (use for op in run for result in op.results for use in result.uses)
            found += [(u.operation.operands[u.index], u.operation) for u in uses if u.operation not in inside]
        return found

    def repeated_effects(self, allowed: set[Operation]) -> Iterator[Diagnostic]:
        for op, work in self._work.items():
            if work is Work.VISIBLE and op in self.both and op not in allowed:
                yield error(
                    "cannot-split",
                    op,
                    f"{op.name} must run on one vector core, but is needed past work that both run",
                    note(self.both.needed_by[op], "it is needed here"),
                    hint("finish with the result before the next barrier, or write the sections by hand"),
                )


def _is_yield(op: Operation) -> bool:
    return op.name in ("scf.yield", "pto.yield")


def guard_sub_block(
    function: FuncOp,
    section: Operation,
    load: Workload,
    made: Mapping[Operation, Operation],
    on_both: Iterable[Operation],
) -> set[Operation]:
    """Put a section's work under `if sub-block == 0`, but for copies of `on_both` and what they need.

    Returns the ops whose copies both cores run.
    """
    guard = _Guard(section, load, made)
    allowed = {made[op] for op in on_both if op in made}
    for op in (op for op in ops_within(section) if op in allowed):
        guard.both.add(op, op)
    while escapes := guard.escapes():
        for value, user in escapes:
            guard.both.add(value, user)
    refuse_if_any(guard.repeated_effects(allowed))
    if runs := [run for run in guard.runs() if not all(map(_can_move_up, run))]:
        _keep_to_first(function, section, runs)
    return {op for op, copy in made.items() if copy in guard.both}


def _keep_to_first(function: FuncOp, section: Operation, runs: list[list[Operation]]) -> None:
    first = section.regions[0].block.first_op
    assert first is not None
    scalars = Scalars(first)
    sub_block = scalars.query(function, GetSubBlockIdxOp, "sub_block")
    is_first = scalars.add(arith.CmpiOp(sub_block, scalars.zero(IndexType()), "eq"), "is_sub_block0")
    for run in runs:
        block, body = run[-1].parent, Block()
        assert block is not None
        block.insert_op_after(standing_for(run[0], scf.IfOp(is_first, (), Region(body))), run[-1])
        body.add_ops(block.detach_op(op) for op in run)
        body.add_op(scf.YieldOp())
