"""What a kernel does with each of its arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from xdsl.dialects.builtin import IntegerAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue, Use
from xdsl.traits import IsTerminator

from ptodialect.executor import declarations
from ptodialect.executor.lowering.analysis import PreLoweringAnalysis
from ptodialect.executor.machine.footprints import bounds
from ptodialect.ir.control_flow import Call, flow_of
from ptodialect.ir.effects import AwaitSignal, Formula, GridBarrier, Notify, Number, Span
from ptodialect.ir.ops.structure import Section
from ptodialect.standard.integers import INDEX_BITS, fold, wrapped


class Usage(NamedTuple):
    read: bool
    surely_written: bool
    maybe_written: bool
    signals: bool
    spans: list[int | None]
    """The elements that each view or transfer of it spans, or None where that is not constant."""
    needed: int
    """The most that a view spans which is made on every run."""


def usage_of(analysis: PreLoweringAnalysis, roots: Sequence[SSAValue]) -> Usage:
    """Follow an array through the views and calls made of it.

    Through control flow it may become any value of its kind there, and then nothing is sure.
    """
    read = lost = surely = maybe = signals = False
    spans: list[int | None] = []
    needed = 0
    # Each value; whether it is surely made of the array; whether it is its start; and if so,
    # whether its function is called on every run.
    pending = [(root, True, True, True) for root in roots]
    seen = set(pending)
    while pending:
        value, sure, start, called = pending.pop()
        for use in value.uses:
            op = use.operation
            for access in analysis.accesses(op):
                if access.value is value:
                    surely, maybe = surely or (sure and access.writes), maybe or access.writes
                    read = read or access.reads or access.atomic
                    if isinstance(access.extent, Span):
                        spans.append(_reach(access.extent, value) if sure and start else None)
            signals = signals or analysis.has_effect(op, Notify, AwaitSignal, GridBarrier)
            if op.name == "pto.make_tensor_view":
                spans.append(span := _span(op) if sure and start else None)
                if called and _always_runs(op):
                    needed = max(needed, span or 0)
            if callees := analysis.callees(op):
                blocks = [callee.body.blocks[0] for callee in callees if callee.body.blocks]
                facts = (sure, start, called and _always_runs(op))
                index = argument_index(use)
                reached: list[tuple[SSAValue, bool, bool, bool]]
                reached = [(b.args[index], *facts) for b in blocks if index < len(b.args)]
            elif op.regions or op.has_trait(IsTerminator) or op.name == "arith.select":
                lost = lost or op.name == "func.return"
                reached = [(other, False, False, False) for other in _merged_with(op)]
            else:
                # Pipes and integer addresses lead where this walk cannot follow.
                lost = (
                    lost
                    or op.name in ("pto.ptrtoint", "pto.castptr", "memref.store", "memref.copy")
                    or "pipe" in op.name
                )
                reached = [(result, sure, False, False) for result in op.results]
            fresh = [r for r in reached if declarations.is_global(r[0].type) and r not in seen]
            seen.update(fresh)
            pending += fresh
    return Usage(read or lost, surely, maybe or lost, signals, spans, needed)


def argument_index(use: Use) -> int:
    """Of a call's or a launch's operand. A SIMT launch has its dimensions ahead of its arguments."""
    call = flow_of(use.operation)
    return use.index - (len(use.operation.operands) - len(call.arguments) if isinstance(call, Call) else 0)


def _always_runs(op: Operation) -> bool:
    """Whether some core reaches an op whenever its function is called."""
    while (block := op.parent) and (owner := block.parent_op()) and block.prev_block is None:
        if not isinstance(owner, Section):
            return isinstance(owner, FuncOp)
        op = owner
    return False


def _merged_with(op: Operation) -> Iterator[SSAValue]:
    owner = op.parent_op() if op.has_trait(IsTerminator) else op
    if owner is not None:
        yield from owner.results
        yield from (arg for region in owner.regions for b in region.blocks for arg in b.args)


def _span(view: Any) -> int | None:
    shape, strides = ([_constant(value) for value in side] for side in (view.shape, view.strides))
    span = 1
    for extent, stride in zip(shape, strides, strict=True):
        if extent is None or stride is None or stride < 0:
            return None
        span += (extent - 1) * stride
    return 0 if any(extent is not None and extent <= 0 for extent in shape) else span


def _reach(span: Span, pointer: SSAValue) -> int | None:
    offset, length, *axes = map(_number, (span.offset, span.length, *chain(*span.repeats)))
    known = [number for number in axes if number is not None]
    if offset is None or length is None or len(known) < len(axes):
        return None
    _, end = bounds(offset, length, tuple(zip(known[::2], known[1::2], strict=True)))
    return -(-end // declarations.pointee_dtype(pointer.type).base.itemsize)


def _number(number: Number) -> int | None:
    if not isinstance(number, Formula):
        return number if isinstance(number, int) else _constant(number)
    left, right = _number(number.left), _number(number.right)
    return (
        None if left is None or right is None else fold(f"arith.{number.operation}", INDEX_BITS, left, right)
    )


def _constant(value: SSAValue, depth: int = 6) -> int | None:
    """A constant, or a product of a few, as pypto writes the strides of a tensor."""
    if not isinstance(value, OpResult):
        return None
    if value.op.name == "arith.muli" and depth:
        left, right = (_constant(operand, depth - 1) for operand in value.op.operands)
        return None if left is None or right is None else wrapped(left * right, 64)
    attribute = value.op.properties.get("value") if value.op.name == "arith.constant" else None
    return attribute.value.data if isinstance(attribute, IntegerAttr) else None
