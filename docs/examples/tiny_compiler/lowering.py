"""From `tiny` to PTO: a tensor becomes a tile, and a function's tensors become pointers."""

from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import FunctionType, ModuleOp, TensorType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.utils.hints import isa

from ptodialect import ops
from ptodialect.diagnostics import copy_position
from ptodialect.dialect import AllocTileOp, PtrType, TAddOp, TileBufType, TMulSOp

from .dialect import AddOp, ScaleOp


def tile_for(tensor: Attribute) -> TileBufType:
    assert isa(tensor, TensorType)
    return TileBufType("vec", tensor.get_shape(), tensor.element_type)


def in_place_of(old: Operation, *new: Operation) -> Sequence[Operation]:
    """Make diagnostics about the new ops point at the source of the old."""
    for op in new:
        copy_position(old, op)
    return new


class LowerAdd(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: AddOp, rewriter: PatternRewriter) -> None:
        total = AllocTileOp(result_type=tile_for(op.result.type))
        rewriter.replace(op, in_place_of(op, total, TAddOp(op.lhs, op.rhs, total)), [total.result])


class LowerScale(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ScaleOp, rewriter: PatternRewriter) -> None:
        factor = arith.ConstantOp(op.factor)
        scaled = AllocTileOp(result_type=tile_for(op.result.type))
        multiply = TMulSOp(op.input, factor, scaled)
        rewriter.replace(op, in_place_of(op, factor, scaled, multiply), [scaled.result])


def window(pointer: SSAValue, shape: Sequence[int]) -> ops.Value:
    """The builders make constants of Python's numbers, which suits ops that take many."""
    view = ops.make_tensor_view(ops.Value(pointer), shape=shape, strides=[shape[1], 1])
    return ops.partition_view(view, offsets=[0, 0], sizes=shape)


class LoadArguments(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: func.FuncOp, rewriter: PatternRewriter) -> None:
        entry = op.body.block
        for argument in (each for each in entry.args if isinstance(each.type, TensorType)):
            assert entry.first_op is not None
            type = tile_for(argument.type)
            pointer = entry.insert_arg(PtrType(type.element), argument.index)
            with ops.before(entry.first_op):
                tile = ops.alloc_tile(type)
                ops.tload(window(pointer, type.shape), tile)
            argument.replace_all_uses_with(tile.ssa)
            entry.erase_arg(argument)


class StoreResults(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: func.ReturnOp, rewriter: PatternRewriter) -> None:
        function = op.parent_op()
        assert isinstance(function, func.FuncOp)
        if not any(isinstance(output, TensorType) for output in function.function_type.outputs):
            return
        entry = function.body.block
        with ops.before(op):
            for tile in op.operands:
                assert isinstance(tile.type, TileBufType)
                pointer = entry.insert_arg(PtrType(tile.type.element), len(entry.args))
                ops.tstore(ops.Value(tile), window(pointer, tile.type.shape))
        function.function_type = FunctionType.from_lists(entry.arg_types, [])
        rewriter.replace(op, func.ReturnOp())


class TinyToPto(ModulePass):
    name = "tiny-to-pto"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        # One walk in program order, so that an op's operands are tiles by the time it is reached.
        patterns = [LoadArguments(), LowerAdd(), LowerScale(), StoreResults()]
        PatternRewriteWalker(
            GreedyRewritePatternApplier(patterns, dce_enabled=False), apply_recursively=False
        ).rewrite_module(op)
