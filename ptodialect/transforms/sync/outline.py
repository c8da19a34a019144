"""The places of a function where a flag can stand, with the steps of the schedule between them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region

from ptodialect.analysis.manager import ops_within
from ptodialect.analysis.schedule import Frame, Loop, Step
from ptodialect.analysis.vector_scopes import inferred_scopes
from ptodialect.ir.control_flow import For, Inline, Switch, While, flow_of
from ptodialect.ir.op import Op
from ptodialect.ir.ops.structure import Section
from ptodialect.transforms.sync.runs import Run


class Kind(Enum):
    LEAF = auto()
    """One op, a call or a whole vector scope: no flag goes inside."""
    BRANCH = auto()
    FOR = auto()
    BLOCKS = auto()
    """Blocks that run in any order, any number of times: `scf.while`, and a region with jumps."""


@dataclass(eq=False)
class Node:
    op: Operation
    last: Operation
    """Another than `op` only for a run of register ops, which ptoas makes one vector scope of."""
    kind: Kind
    parent: Body | None
    start: int
    """Places are numbered in the order of the text."""
    end: int = 0
    steps: slice = field(default_factory=lambda: slice(0))
    """Which of the outline's steps are in it."""
    bodies: list[Body] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    """What each run knows of a `FOR`."""
    may_be_skipped: bool = True
    """False if one of its bodies, or of a leaf's steps, surely runs."""

    @property
    def repeats(self) -> bool:
        if self.kind is Kind.FOR:
            return any(loop.trips.range.high > 1 for loop in self.loops)
        return isinstance(flow_of(self.op), While)

    @property
    def has_fixed_step(self) -> bool:
        """Whether a `FOR`'s induction variable tells how many iterations are over."""
        return all(loop.bounds and not loop.bounds.step.terms for loop in self.loops)

    def enclosing(self) -> Iterator[Node]:
        """This node and those around it, outwards."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent.owner if node.parent else None


@dataclass(eq=False)
class Body:
    """Nodes that run one after another. Sections, and other regions that run once, are looked through."""

    owner: Node
    block: Block
    start: int
    nodes: list[Node] = field(default_factory=list)
    steps: slice = field(default_factory=lambda: slice(0))


class Outline:
    def __init__(self, function: FuncOp, runs: Sequence[Run]) -> None:
        self._scopes = runs[0].schedule.program.analysis(inferred_scopes)
        self.steps: dict[Step, Frame] = {}
        """In the order of the text, each with its run."""
        self.leaves: list[Node] = []
        self.counted_loops: set[Loop] = set()
        """Those of the `FOR` nodes."""
        self._places, self._runs = count(), len(runs)
        self._steps: dict[Operation, list[tuple[Step, Frame]]] = defaultdict(list)
        self._loops: dict[Operation, list[Loop]] = defaultdict(list)
        self._entering: Counter[Operation] = Counter()
        for run in runs:
            for op, step in run.steps:
                self._steps[op].append((step, run.frame))
            for loop in run.loops:
                self._loops[loop.op].append(loop)
            empty = {loop.op for loop in run.loops if loop.trips.range.low < 1}
            self._entering.update({loop.op for loop in run.loops} - empty)
        kind = Kind.BRANCH if len(function.body.blocks) == 1 else Kind.BLOCKS
        self.root = self._compound(function, kind, [function.body], None)

    def _compound(self, op: Operation, kind: Kind, regions: Sequence[Region], parent: Body | None) -> Node:
        if any(len(region.blocks) > 1 for region in regions):
            kind = Kind.BLOCKS
        node, first = Node(op, op, kind, parent, next(self._places)), len(self.steps)
        node.may_be_skipped = kind is not Kind.BRANCH
        if kind is Kind.FOR:
            node.loops, node.may_be_skipped = self._loops[op], self._entering[op] < self._runs
            self.counted_loops.update(node.loops)
        for region in regions:
            for block in list(region.blocks) or [Block()]:
                body, start = Body(node, block, next(self._places)), len(self.steps)
                self._fill(body, block)
                body.steps = slice(start, len(self.steps))
                node.bodies.append(body)
        node.end, node.steps = next(self._places), slice(first, len(self.steps))
        return node

    def _fill(self, body: Body, block: Block) -> None:
        ops = iter(block.ops)
        for op in ops:
            match flow_of(op) if op.regions else None:
                case _ if op in self._scopes:
                    run = [op]
                    while run[-1] is not self._scopes[op]:
                        run.append(next(ops))
                    node = self._leaf(run, body)
                case Inline() if isinstance(op, Op) and not isinstance(op, Section):
                    node = self._leaf([op], body)
                case Inline(region) if len(region.blocks) == 1:
                    self._fill(body, region.block)
                    continue
                case Switch():
                    node = self._compound(op, Kind.BRANCH, op.regions, body)
                case For():
                    node = self._compound(op, Kind.FOR, op.regions, body)
                case Inline() | While():
                    node = self._compound(op, Kind.BLOCKS, op.regions, body)
                case _ if op in self._steps:
                    node = self._leaf([op], body)
                case _:
                    continue
            if node.steps.start < node.steps.stop:
                body.nodes.append(node)

    def _leaf(self, ops: list[Operation], parent: Body) -> Node:
        inner = (each for op in ops for each in (op, *ops_within(op)))
        steps = dict(found for each in inner for found in self._steps.get(each, ()))
        node = Node(ops[0], ops[-1], Kind.LEAF, parent, next(self._places), next(self._places))
        node.steps = slice(len(self.steps), len(self.steps) + len(steps))
        node.may_be_skipped = any(step.op is not node.op for step in steps)
        self.steps |= steps
        self.leaves.append(node)
        return node
