"""xDSL's `cse` and `canonicalize`, kept from losing what an op carries and from their known faults."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import IndexType, IntegerAttr, ModuleOp, i64
from xdsl.dialects.cf import BranchOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriterListener,
    PatternRewriteWalker,
    RewritePattern,
)
from xdsl.transforms.canonicalize import CanonicalizationRewritePattern
from xdsl.transforms.common_subexpression_elimination import cse
from xdsl.transforms.dead_code_elimination import region_dce

from ptodialect._xdsl import exact_name, set_exact_name
from ptodialect.analysis.manager import ops_within
from ptodialect.ir.op import Op
from ptodialect.ir.versions import keeping_version
from ptodialect.transforms.editing import standing_for

_DISTINCT = "pto.distinct"


@dataclass(frozen=True)
class CsePass(ModulePass):
    """Merges equal ops that have no effect."""

    name = "pto-cse"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        # xDSL compares regions without their types, and would merge two branches that differ in a cast.
        holders = [inner for inner in ops_within(op) if inner.regions and inner.results]
        for number, holder in enumerate(holders):
            holder.attributes[_DISTINCT] = IntegerAttr(number, i64)
        try:
            with keeping_version(op):
                cse(op)
        finally:
            for holder in holders:
                del holder.attributes[_DISTINCT]


class _Careful(RewritePattern):
    """Applies xDSL's patterns, and credits each new op to the one that it replaces."""

    def __init__(self, context: Context) -> None:
        self._patterns = GreedyRewritePatternApplier(
            [CanonicalizationRewritePattern()], ctx=context, folding_enabled=True
        )
        self._inserted: set[Operation] = set()
        self._jumps: set[tuple[Block | None, ...]] = set()
        self.listener = PatternRewriterListener(
            operation_insertion_handler=[self._inserted.add, _wrap_index],
            operation_replacement_handler=[self._replaced],
        )

    def _replaced(self, old: Operation, values: Sequence[SSAValue | None]) -> None:
        for result, value in zip(old.results, values, strict=True):
            if value is not None and isinstance(value.owner, Operation) and value.owner in self._inserted:
                standing_for(old, value.owner)
                set_exact_name(value, exact_name(result))
                self._inserted.remove(value.owner)

    def _goes_round(self, op: Operation) -> bool:
        """xDSL threads a branch through blocks that only branch, and never ends if they form a cycle."""
        if not op.successors:
            return False
        jump = (op.parent, *op.successors)
        is_repeat = jump in self._jumps
        self._jumps.add(jump)
        return is_repeat and any(map(_only_branches_forever, op.successors))

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        # A replacement would not have the op's attributes. PTO's ops have no patterns.
        if op.attributes or isinstance(op, Op) or self._goes_round(op):
            return
        self._patterns.match_and_rewrite(op, rewriter)
        while self._inserted:
            standing_for(op, self._inserted.pop())


def _only_branches_forever(block: Block) -> bool:
    seen = set()
    while block not in seen and isinstance(branch := block.first_op, BranchOp):
        seen.add(block)
        block = branch.successor
    return block in seen


def _wrap_index(op: Operation) -> None:
    """xDSL folds an index without bound, and MLIR's has 64 bits."""
    if isinstance(op, ConstantOp) and isinstance(op.value, IntegerAttr) and op.value.type == IndexType():
        op.value = IntegerAttr((op.value.value.data + 2**63) % 2**64 - 2**63, IndexType())


@dataclass(frozen=True)
class CanonicalizePass(ModulePass):
    """Folds constants, and simplifies arithmetic and control flow. An op with attributes is left as it is."""

    name = "pto-canonicalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        pattern = _Careful(ctx)
        walker = PatternRewriteWalker(pattern, listener=pattern.listener, post_walk_func=region_dce)
        with keeping_version(op):
            walker.rewrite_module(op)
