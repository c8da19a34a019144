"""Puts the body of a callee in the place of a call."""

from __future__ import annotations

from xdsl.dialects import scf
from xdsl.dialects.builtin import UnknownLoc
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import Rewriter

from ptodialect.transforms.editing import duplicate, standing_for


def dissolve(op: Operation, body: list[Operation], results: list[SSAValue]) -> None:
    """Replace an op by detached ops. Its attributes and location, if any, go to a region around them."""
    if not op.attributes and isinstance(op.location, UnknownLoc):
        Rewriter.replace_op(op, body, results)
        return
    region = Region(Block([*body, scf.YieldOp(*results)]))
    wrapper = standing_for(op, scf.ExecuteRegionOp(op.result_types, region))
    wrapper.attributes = dict(op.attributes)
    Rewriter.replace_op(op, wrapper)


def inline(call: Operation, callee: FuncOp) -> list[Operation]:
    """Returns the copies of the callee's ops. The callee has one block."""
    mapping: dict[SSAValue, SSAValue] = dict(zip(callee.args, call.operands, strict=True))
    *ops, last = callee.body.block.ops
    body = [duplicate(op, mapping) for op in ops]
    dissolve(call, body, [mapping[value] for value in last.operands])
    return body
