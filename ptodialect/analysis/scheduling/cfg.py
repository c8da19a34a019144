"""The loops and joins of a region whose blocks jump to each other."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from xdsl.ir import Block, Region, SSAValue

from ptodialect.analysis.manager import AnalysisManager


class _Irreducible(Exception):
    """A loop can be entered at more than one block."""


def _successors(block: Block) -> list[Block]:
    return [] if block.last_op is None else list(dict.fromkeys(block.last_op.successors))


class ControlFlowGraph:
    def __init__(self, region: Region) -> None:
        self._order: dict[Block, int] = {}
        """Postorder: a block comes after all that it leads to, but for back edges."""
        self.loops: dict[Block, set[Block]] = {}
        """The blocks of each natural loop, by its header."""
        self._joins: dict[tuple[Block, Block | None], Block | None] = {}
        entry = region.blocks[0]
        predecessors: dict[Block, list[Block]] = {entry: []}
        stack, back_edges = [(entry, _successors(entry))], []
        while stack:
            block, pending = stack[-1]
            if not pending:
                self._order[stack.pop()[0]] = len(self._order)
            elif (following := pending.pop()) not in predecessors:
                predecessors[following] = [block]
                stack.append((following, _successors(following)))
            else:
                predecessors[following].append(block)
                back_edges += [] if following in self._order else [(block, following)]
        for latch, header in back_edges:
            blocks, pending = self.loops.setdefault(header, {header}), [latch]
            while pending:
                if (block := pending.pop()) not in blocks:
                    if block is entry:
                        raise _Irreducible
                    blocks.add(block)
                    pending += predecessors[block]

    def in_order(self, blocks: Iterable[Block]) -> list[Block]:
        return sorted(blocks, key=self._order.__getitem__)

    def exits(self, header: Block) -> list[tuple[Block, Block]]:
        """The edges that leave a loop."""
        blocks = self.loops[header]
        edges = ((block, to) for block in blocks for to in _successors(block) if to not in blocks)
        return sorted(edges, key=lambda edge: (self._order[edge[0]], self._order[edge[1]]))

    def escaping(self, header: Block) -> list[SSAValue]:
        """The values that a loop's blocks define, and that are used after it."""
        blocks, region = self.loops[header], header.parent
        assert region is not None
        ordered = self.in_order(blocks)
        values = (v for block in ordered for v in (*block.args, *(r for op in block.ops for r in op.results)))
        homes = ((value, use.operation.parent) for value in values for use in value.uses)
        return list(
            {
                v: None
                for v, home in homes
                if home and region.find_ancestor_block_in_region(home) not in blocks
            }
        )

    def is_within(self, block: Block | None, header: Block | None) -> bool:
        """Whether a jump to a block stays in this iteration of a loop, or with None in the region."""
        return block is not None and (header is None or (block is not header and block in self.loops[header]))

    def join(self, block: Block, header: Block | None) -> Block | None:
        """Where all paths from a block, or from the loop that it begins, meet within an iteration."""
        if (block, header) not in self._joins:
            blocks = self._order if header is None else self.in_order(self.loops[header])
            for each in blocks:
                is_inner = each in self.loops and each is not header
                targets = [to for _, to in self.exits(each)] if is_inner else _successors(each)
                later = [to if self._is_later(to, each, header) else None for to in targets] or [None]
                self._joins[each, header] = reduce(lambda a, b: self._meet(a, b, header), later)
        return self._joins[block, header]

    def _is_later(self, target: Block, block: Block, header: Block | None) -> bool:
        return self.is_within(target, header) and self._order[target] < self._order[block]

    def _meet(self, a: Block | None, b: Block | None, header: Block | None) -> Block | None:
        while a is not b and a is not None and b is not None:
            a, b = (
                (self._joins[a, header], b)
                if self._order[a] > self._order[b]
                else (a, self._joins[b, header])
            )
        return a if a is b else None


def graph_of(program: AnalysisManager, region: Region) -> ControlFlowGraph | None:
    """None if some loop can be entered at more than one block."""
    try:
        return ControlFlowGraph(region)
    except _Irreducible:
        return None
