"""The part of a function that some of its ops need, and a copy of just that part."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue

from ptodialect.analysis.manager import ops_within
from ptodialect.ir.control_flow import controls
from ptodialect.transforms.editing import copy_names, standing_for

# A copy of one of these keeps only the results that are needed.
_PRUNABLE = ("scf.for", "scf.if", "scf.index_switch", "scf.execute_region")
_LOOP_BOUNDS = 3


def _is_prunable(op: Operation | None) -> bool:
    return op is not None and op.name in _PRUNABLE and all(len(region.blocks) <= 1 for region in op.regions)


def _ends(op: Operation) -> list[Operation]:
    """The terminators of an op's own blocks. PTO's sections and loops have none."""
    blocks = (block for region in op.regions for block in region.blocks)
    has_none = op.name.startswith("pto.") and not op.results
    return [] if has_none else [block.last_op for block in blocks if block.last_op is not None]


class Slice:
    """Ops inside `root`, closed under operands and the control flow around them."""

    def __init__(
        self, root: Operation, also: Callable[[Operation | SSAValue], Iterable[Operation]] = lambda item: ()
    ) -> None:
        self._root = root
        self._inside = set(ops_within(root))
        self._also = also
        """More ops that an op or a value needs, through memory."""
        self.needed_by: dict[Operation | SSAValue, Operation] = {}
        """Each op and value of the slice, with the op that it was added for."""

    def __contains__(self, item: Operation | SSAValue) -> bool:
        return item in self.needed_by

    def add(self, start: Operation | SSAValue, cause: Operation) -> None:
        pending = [start]
        while pending:
            if (item := pending.pop()) is not self._root and item not in self.needed_by:
                self.needed_by[item] = cause
                pending += self._of_op(item) if isinstance(item, Operation) else self._of_value(item)
                pending += self._also(item)

    def _of_op(self, op: Operation) -> Sequence[Operation | SSAValue]:
        outer = op.parent_op()
        if outer is None or op not in self._inside:
            return ()
        if _is_prunable(op):
            return (outer, *controls(op))
        return (outer, *op.operands, *op.results, *_ends(op))

    def _of_value(self, value: SSAValue) -> Sequence[Operation | SSAValue]:
        op = value.op if isinstance(value, OpResult) else value.owner.parent_op()
        if op is None or not _is_prunable(op):
            return () if op is None else (op,)
        assert isinstance(value, OpResult | BlockArgument)
        index = value.index - isinstance(value, BlockArgument)
        if index < 0:
            return (op,)
        together = [op.results[index], *(end.operands[index] for end in _ends(op))]
        if op.name == "scf.for":
            return (op, *together, op.operands[_LOOP_BOUNDS + index], op.regions[0].block.args[index + 1])
        return (op, *together)

    def copy(self, source: Block, target: Block, made: dict[Operation, Operation]) -> None:
        """Append the slice's part of a block to another block, and note what became of each op."""
        _Copier(self, made).block(source, target)


class _Copier:
    def __init__(self, part: Slice, made: dict[Operation, Operation]) -> None:
        self._part = part
        self._made = made
        self._values: dict[SSAValue, SSAValue] = {}
        self._blocks: dict[Block, Block] = {}

    def _pair(self, old: Sequence[SSAValue], new: Sequence[SSAValue]) -> None:
        copy_names(old, new)
        self._values.update(zip(old, new, strict=True))

    def block(self, source: Block, target: Block) -> None:
        outer = source.parent_op()
        for op in source.ops:
            if op.next_op is None and outer is not None and _is_prunable(outer):
                passed = [
                    v for v, result in zip(op.operands, outer.results, strict=True) if result in self._part
                ]
                target.add_op(self._op(op, passed, ()))
            elif op in self._part and _is_prunable(op):
                live = [result for result in op.results if result in self._part]
                carried = [op.operands[_LOOP_BOUNDS + r.index] for r in live] if op.name == "scf.for" else []
                target.add_op(self._op(op, [*controls(op), *carried], live))
            elif op in self._part:
                target.add_op(self._op(op, op.operands, op.results))

    def _op(self, op: Operation, operands: Sequence[SSAValue], results: Sequence[SSAValue]) -> Operation:
        copy = op.create(
            operands=[self._values.get(operand, operand) for operand in operands],
            result_types=[result.type for result in results],
            properties=dict(op.properties),
            attributes=dict(op.attributes),
            successors=[self._blocks[successor] for successor in op.successors],
            regions=[self._region(op, region) for region in op.regions],
        )
        self._pair(results, copy.results)
        self._made[op] = standing_for(op, copy)
        return copy

    def _region(self, op: Operation, region: Region) -> Region:
        is_loop = op.name == "scf.for"
        for block in region.blocks:
            kept = [arg for arg in block.args if not (is_loop and arg.index) or arg in self._part]
            self._blocks[block] = Block(arg_types=[arg.type for arg in kept])
            self._pair(kept, self._blocks[block].args)
        for block in region.blocks:
            self.block(block, self._blocks[block])
        return Region([self._blocks[block] for block in region.blocks])
