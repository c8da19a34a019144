"""`pto-lower-parallel`: each work-sharing loop becomes a loop over its block's share."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ptodialect.analysis.callgraph import function_around
from ptodialect.analysis.manager import ops_within
from ptodialect.ir.ops.launch import ParallelForOp
from ptodialect.ir.ops.structure import GetBlockIdxOp, GetBlockNumOp
from ptodialect.transforms.editing import Scalars, refuse_if_any, standing_for
from ptodialect.verifiers.checks.launch.launches import work_sharing_faults
from ptodialect.verifiers.program import Program


@dataclass(frozen=True)
class LowerParallelPass(ModulePass):
    """Rewrites every `pto.parallel_for` as an `scf.for` whose bounds come from the block index."""

    name = "pto-lower-parallel"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        refuse_if_any(work_sharing_faults(Program(op)))
        for loop in [inner for inner in ops_within(op) if isinstance(inner, ParallelForOp)]:
            _lower(loop)


def _share(loop: ParallelForOp) -> tuple[SSAValue, SSAValue, SSAValue]:
    """The bounds and the step of one block's iterations."""
    scalars, function = Scalars(loop), function_around(loop)
    add, lower, upper, step = scalars.add, loop.lower_bound, loop.upper_bound, loop.step
    block = scalars.query(function, GetBlockIdxOp, "block")
    blocks = scalars.query(function, GetBlockNumOp, "blocks")
    if loop.parallel_stride_pattern:
        first = add(arith.AddiOp(lower, add(arith.MuliOp(block, step), "skipped")), "first")
        return first, upper, add(arith.MuliOp(blocks, step), "stride")
    span = add(arith.MaxSIOp(add(arith.SubiOp(upper, lower), "distance"), scalars.zero(IndexType())), "span")
    count = add(arith.CeilDivSIOp(span, step), "count")
    chunk = add(arith.MuliOp(add(arith.CeilDivSIOp(count, blocks), "share"), step), "chunk")
    first = add(arith.AddiOp(lower, add(arith.MuliOp(block, chunk), "skipped")), "first")
    return first, add(arith.MinSIOp(add(arith.AddiOp(first, chunk), "chunk_end"), upper), "end"), step


def _lower(loop: ParallelForOp) -> None:
    lower, upper, step = _share(loop)
    body = loop.detach_region(0)
    body.block.add_op(standing_for(loop, scf.YieldOp()))
    lowered = standing_for(loop, scf.ForOp(lower, upper, step, (), body))
    lowered.attributes = dict(loop.attributes)
    Rewriter.replace_op(loop, lowered)
