"""From `tiny` to PTO: a tensor becomes a tile, and a function's tensors become pointers."""

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, TensorType
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ptodialect import ops

from .dialect import Add, Scale


def tile_for(tensor: TensorType) -> ops.Value:
    return ops.alloc_tile("vec", tensor.get_shape(), tensor.element_type)


def window(pointer, shape) -> ops.Value:
    view = ops.make_tensor_view(pointer, shape=shape, strides=[shape[1], 1])
    return ops.partition_view(view, offsets=[0, 0], sizes=shape)


class LoadArguments(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: func.FuncOp, rewriter: PatternRewriter) -> None:
        entry = op.body.block
        for argument in (each for each in entry.args if isinstance(each.type, TensorType)):
            pointer = entry.insert_arg(ops.ptr(argument.type.element_type), argument.index)
            with ops.before(entry.first_op):
                tile = tile_for(argument.type)
                ops.tload(window(pointer, argument.type.get_shape()), tile)
            argument.replace_all_uses_with(tile.ssa)
            entry.erase_arg(argument)


class LowerAdd(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: Add, rewriter: PatternRewriter) -> None:
        with ops.before(op):
            total = tile_for(op.result.type)
            ops.tadd(op.lhs, op.rhs, total)
        rewriter.replace(op, [], [total.ssa])


class LowerScale(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: Scale, rewriter: PatternRewriter) -> None:
        with ops.before(op):
            scaled = tile_for(op.result.type)
            ops.tmuls(op.input, op.factor.value.data, scaled)
        rewriter.replace(op, [], [scaled.ssa])


class StoreResults(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: func.ReturnOp, rewriter: PatternRewriter) -> None:
        function, entry = op.parent_op(), op.parent
        if not any(isinstance(output, TensorType) for output in function.function_type.outputs):
            return
        with ops.before(op):
            for tile in op.operands:
                pointer = entry.insert_arg(ops.ptr(tile.type.element), len(entry.args))
                ops.tstore(tile, window(pointer, tile.type.shape))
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
