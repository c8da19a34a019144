"""Writes flags and barriers into a function, in a way that can be taken back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import partial

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ptodialect.ir.control_flow import For, flow_of
from ptodialect.ir.enums import Event, Pipe
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.op import Core
from ptodialect.ir.ops.flags import BarrierOp, SetFlagDynOp, SetFlagOp, WaitFlagDynOp, WaitFlagOp
from ptodialect.ir.ops.structure import Section, SectionCubeOp, SectionVectorOp
from ptodialect.ir.rules.surroundings import ancestors
from ptodialect.transforms.editing import standing_for
from ptodialect.transforms.sync.event_ids import Numbered
from ptodialect.transforms.sync.outline import Node

_SECTIONS = {Core.CUBE: SectionCubeOp, Core.VECTOR: SectionVectorOp}


class Journal:
    """Edits of a module."""

    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []

    def insert(self, ops: list[Operation], where: InsertPoint) -> None:
        Rewriter.insert_op(ops, where)
        self._undo += (partial(Rewriter.erase_op, op) for op in ops)

    def remove(self, op: Operation) -> None:
        assert op.parent is not None
        where, operands = InsertPoint(op.parent, op.next_op), tuple(op.operands)
        op.parent.detach_op(op)
        op.operands = ()
        self._undo += partial(Rewriter.insert_op, op, where), partial(setattr, op, "operands", operands)

    def roll_back(self) -> None:
        while self._undo:
            self._undo.pop()()


class _Turn(IntEnum):
    """The order of what is written around one op."""

    OPENING = 0
    PRIME = 1
    WAIT = 2
    BARRIER = 3
    FINISH = 4
    """The first that follows the op."""
    SET = 5
    DRAIN = 6


class Emitter:
    def __init__(self, journal: Journal, lane: Core | None) -> None:
        """With a `lane`, the function is run by both kinds of core, and the flags are for that kind only."""
        self._journal, self._lane = journal, lane
        self._ops: dict[tuple[Operation, bool], list[tuple[_Turn, Operation]]] = defaultdict(list)
        self._slots: dict[tuple[Node, range], SSAValue] = {}

    def write(self, flags: Iterable[Numbered]) -> None:
        for flag in flags:
            self._plan(flag)
        for (anchor, follows), found in self._ops.items():
            ops = [standing_for(anchor, op) for _, op in sorted(found, key=lambda each: each[0])]
            if self._lane and not any(isinstance(outer, Section) for outer in ancestors(anchor)):
                ops = [standing_for(anchor, _SECTIONS[self._lane].create(regions=[Region(Block(ops))]))]
            self._journal.insert(ops, InsertPoint.after(anchor) if follows else InsertPoint.before(anchor))

    def _plan(self, flag: Numbered) -> None:
        sync = flag.sync
        src, dst = sync.src, sync.dst
        if src is dst:
            self._add(sync.before, _Turn.FINISH if sync.after else _Turn.BARRIER, BarrierOp(src))
            return
        pair: tuple[Operation, Operation]
        if sync.distance > 1:
            id = self._slot(sync.body.owner, flag.ids)
            pair = SetFlagDynOp(id, src, dst), WaitFlagDynOp(id, src, dst)
        else:
            pair = _pair(src, dst, flag.id)
        if flag.is_collapsed:
            self._add(sync.before, _Turn.WAIT, pair[0])
        elif sync.after is None:
            self._add(sync.body.nodes[0], _Turn.OPENING, pair[0])
        else:
            self._add(sync.after, _Turn.SET, pair[0])
        self._add(sync.before, _Turn.WAIT, pair[1])
        if flag.primed:
            for prime, drain in (_pair(src, dst, id) for id in flag.ids):
                self._add(flag.primed[0], _Turn.PRIME, prime)
                self._add(flag.primed[1], _Turn.DRAIN, drain)

    def _add(self, node: Node, turn: _Turn, op: Operation) -> None:
        anchor = node.last if (follows := turn >= _Turn.FINISH) else node.op
        self._ops[anchor, follows].append((turn, op))

    def _slot(self, node: Node, ids: range) -> SSAValue:
        """Each of some ids in turn, from one iteration of a loop to the next."""
        if (node, ids) in self._slots:
            return self._slots[node, ids]
        loop, ops = flow_of(node.op), list[Operation]()
        assert isinstance(loop, For)

        def new(op: Operation) -> SSAValue:
            ops.append(standing_for(node.op, op))
            return op.results[0]

        def index(number: int | SSAValue) -> SSAValue:
            if isinstance(number, int):
                return new(arith.ConstantOp(IntegerAttr(number, IndexType())))
            return number if number.type == IndexType() else new(arith.IndexCastOp(number, IndexType()))

        id = index(loop.body.block.args[0])
        if _literal(loop.lower) != 0:
            id = new(arith.SubiOp(id, index(loop.lower)))
        if _literal(loop.step) != 1:
            id = new(arith.DivSIOp(id, index(loop.step)))
        id = new(arith.RemSIOp(id, index(len(ids))))
        if ids.start:
            id = new(arith.AddiOp(id, index(ids.start)))
        id.name_hint, self._slots[node, ids] = "event", id
        self._journal.insert(ops, InsertPoint.at_start(loop.body.block))
        return id


def drain(block: Block, journal: Journal) -> None:
    """Let all work finish at the end of a function's block, if it returns."""
    if (last := block.last_op) is not None and not last.successors:
        journal.insert([standing_for(last, BarrierOp(Pipe.ALL))], InsertPoint.before(last))


def _literal(number: int | SSAValue) -> int | None:
    return number if isinstance(number, int) else literal_integer(number)


def _pair(src: Pipe, dst: Pipe, id: int) -> tuple[Operation, Operation]:
    event = Event[f"ID{id}"]
    return SetFlagOp(src, dst, event), WaitFlagOp(src, dst, event)
