"""Whether a value may be used where it is used: it must be defined on every path, and within reach."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue

from ptodialect._xdsl import exact_name
from ptodialect.diagnostics import Diagnostic, error, note
from ptodialect.ir.standard.lookup import name_of
from ptodialect.verifiers.structure.blocks import is_graph, roles_of


class Dominance:
    """Answers for the uses that the walk's own record of earlier values does not settle."""

    def __init__(self) -> None:
        self._spans: dict[Region, dict[Block, range]] = {}

    def error(self, user: Operation, value: SSAValue) -> Diagnostic | None:
        name = f"%{exact_name(value)}" if exact_name(value) else "an operand"
        if not isinstance(value, OpResult | BlockArgument):
            return error("dominance", user, f"{name_of(user)} uses {name}, whose op has been erased")
        home = value.op.parent if isinstance(value, OpResult) else value.block
        holder: Operation | None = user
        barrier = None
        while holder is not None and (home is None or holder.parent_region() is not home.parent):
            if (holder := holder.parent_op()) is not None and roles_of(type(holder)).is_isolated:
                barrier = barrier or holder
        if barrier is not None and not (home is not None and barrier.is_ancestor(home)):
            message = f"{name_of(user)} uses {name}, which is defined outside its {barrier.name}"
        elif user.parent is None or not self._is_reachable(user.parent):
            return None
        elif holder is None or holder.parent is None or home is None:
            message = f"{name_of(user)} uses {name} outside the region that defines it"
        elif holder.parent is not home:
            if self._dominates(home, holder.parent):
                return None
            message = f"{name_of(user)} uses {name}, which some path to it does not define"
        elif is_graph(home):
            return None
        else:
            message = f"{name_of(user)} uses {name} before it is defined"
        definer = value.op if isinstance(value, OpResult) else value.block.parent_op()
        notes = [note(definer, f"{name} is defined here")] if definer is not None else []
        return error("dominance", user, message, *notes)

    def _is_reachable(self, block: Block) -> bool:
        return block.prev_block is None or block in self._spans_around(block)

    def _dominates(self, above: Block, below: Block) -> bool:
        spans = self._spans_around(above)
        return below not in spans or (above in spans and spans[below].start in spans[above])

    def _spans_around(self, block: Block) -> dict[Block, range]:
        region = block.parent
        assert region is not None and region.first_block is not None
        if region not in self._spans:
            self._spans[region] = _dominator_spans(region.first_block)
        return self._spans[region]


def _successors(block: Block) -> Iterator[Block]:
    return (
        each for each in (block.last_op.successors if block.last_op else ()) if each.parent is block.parent
    )


def _dominator_spans(entry: Block) -> dict[Block, range]:
    """Number the reachable blocks so that each one's span holds just those that it dominates.

    The dominators come from the Semi-NCA algorithm, on blocks numbered in depth-first order.
    """
    blocks, number, parent = [entry], {entry: 0}, [0]
    sources: list[list[int]] = [[]]
    path = [(0, _successors(entry))]
    while path:
        current, rest = path[-1]
        if (block := next(rest, None)) is None:
            path.pop()
            continue
        if block not in number:
            number[block] = len(blocks)
            path.append((len(blocks), _successors(block)))
            blocks.append(block)
            parent.append(current)
            sources.append([])
        sources[number[block]].append(current)

    count = len(blocks)
    semi, least, link = list(range(count)), list(range(count)), parent.copy()
    for node in range(count - 1, 0, -1):
        for source in sources[node]:
            chain, top = [], source
            while top > node and link[top] > node:
                chain.append(top)
                top = link[top]
            for each in reversed(chain):
                least[each] = min(least[each], least[link[each]])
                link[each] = link[top]
            semi[node] = min(semi[node], least[source])
        least[node] = semi[node]
    dominator = parent
    for node in range(1, count):
        while dominator[node] > semi[node]:
            dominator[node] = dominator[dominator[node]]

    size = [1] * count
    for node in range(count - 1, 0, -1):
        size[dominator[node]] += size[node]
    start, free = [0] * count, [1] * count
    for node in range(1, count):
        start[node] = free[dominator[node]]
        free[dominator[node]] += size[node]
        free[node] = start[node] + 1
    return {block: range(start[i], start[i] + size[i]) for i, block in enumerate(blocks)}
