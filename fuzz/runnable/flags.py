"""Manual synchronisation that is right by construction: each op is ordered after the one before it."""

from __future__ import annotations

from xdsl.dialects import scf
from xdsl.ir import Block, Operation
from xdsl.traits import IsTerminator

from ptodialect import ops
from ptodialect.fuzz.runnable.steps import Pick
from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Op
from ptodialect.ir.ops.comm import Collective, EngineOp, RemoteCopy
from ptodialect.ir.ops.flags import PipeBarrier
from ptodialect.ir.ops.structure import Section
from ptodialect.ir.target import Arch

# Ids below these belong to the ops that communicate. Each depth of loop keeps one above them for itself.
_PASSING_IDS = (2, 3)
_FIRST_LOOP_ID = 4


class Flags:
    def __init__(self, pick: Pick, arch: Arch) -> None:
        self.pick, self.arch = pick, arch

    def synchronise(self, block: Block) -> None:
        """For the body of a function or a section, which ends with every pipe drained."""
        self._order(block, None, None, depth=0)

    def _order(self, block: Block, last: Pipe | None, leave: Pipe | None, depth: int) -> None:
        """Earlier work is ordered before pipe `last` on entry, and `leave` on exit. None is every pipe."""
        if not (block.last_op and block.last_op.has_trait(IsTerminator)):
            block.add_op(placeholder := scf.YieldOp())
            self._order(block, last, leave, depth)
            block.erase_op(placeholder)
            return
        *body, end = block.ops
        for op in body:
            if isinstance(op, Section):
                self.synchronise(op.regions[0].block)
            elif op.regions:
                last = self._around(op, last, depth)
            elif isinstance(op, RemoteCopy | Collective | EngineOp):  # These use several pipes.
                self._hand_over(op, last, None)
                self._hand_over(op.next_op or end, Pipe.ALL, None)
                last = None
            elif isinstance(op, PipeBarrier):
                last = None
            elif isinstance(op, Op) and op.accesses(self.arch) and (pipe := op.pipe_of(self.arch)):
                self._hand_over(op, last, pipe)
                last = pipe
        self._hand_over(end, last, leave)

    def _around(self, op: Operation, last: Pipe | None, depth: int) -> Pipe | None:
        after = op.next_op
        assert after is not None
        if isinstance(op, scf.ForOp) and self.pick((False, True)):
            # The usual pipelined loop: a flag is set before it, and each iteration sets it for the next.
            flag, body = (Pipe.MTE3, Pipe.MTE2, f"ID{_FIRST_LOOP_ID + depth}"), op.body.block
            self._hand_over(op, last, Pipe.MTE3)
            self._order(body, Pipe.MTE2, Pipe.MTE3, depth + 1)
            places = (op, body.first_op, body.last_op, after)
            for build, place in zip((ops.set_flag, ops.wait_flag) * 2, places, strict=True):
                assert place is not None
                with ops.before(place):
                    build(*flag)
            return Pipe.MTE2
        for region in op.regions:
            for block in region.blocks:
                self._order(block, last, last, depth + 1)
        return last

    def _hand_over(self, before: Operation, source: Pipe | None, target: Pipe | None) -> None:
        if source is None:
            return
        with ops.before(before):
            if target is None:
                ops.barrier(Pipe.ALL)
            elif source is not target:
                event = f"ID{self.pick(_PASSING_IDS)}"
                ops.set_flag(source, target, event)
                ops.wait_flag(source, target, event)
            elif source is not Pipe.S and (source, self.arch) != (Pipe.V, Arch.A5):
                ops.barrier(source)
