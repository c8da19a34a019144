"""What the passes share: copies and new ops that keep their origin, and failure that changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.exceptions import DiagnosticException

from ptodialect._xdsl import exact_name, set_exact_name
from ptodialect.analysis.kernels import block_parameters
from ptodialect.diagnostics import Diagnostic, Error, copy_position
from ptodialect.ir.ops.structure import BlockQuery

OpT = TypeVar("OpT", bound=Operation)


class PassError(Error, DiagnosticException):
    """A `pto.Error` that an xDSL host knows as a fault of the input."""


def refuse_if_any(faults: Iterable[Diagnostic]) -> None:
    if found := list(dict.fromkeys(faults)):
        raise PassError(sorted(found, key=lambda fault: (fault.line, fault.column)))


def standing_for(old: Operation, new: OpT) -> OpT:
    """Give a new op the location and the source position of the one that it comes from."""
    new.location = old.location
    copy_position(old, new)
    return new


def copy_names(old: Sequence[SSAValue], new: Sequence[SSAValue]) -> None:
    for before, after in zip(old, new, strict=True):
        set_exact_name(after, exact_name(before))
        if hasattr(before, "location"):
            after.location = before.location  # type: ignore[attr-defined]


def duplicate(op: OpT, mapping: dict[SSAValue, SSAValue] | None = None) -> OpT:
    """`op.clone`, with exact names and source positions."""
    copy = op.clone(mapping)
    for old, new in zip(op.walk(), copy.walk(), strict=True):
        copy_position(old, new)
        copy_names(old.results, new.results)
        for old_region, new_region in zip(old.regions, new.regions, strict=True):
            for old_block, new_block in zip(old_region.blocks, new_region.blocks, strict=True):
                copy_names(old_block.args, new_block.args)
    return copy


def all_or_nothing(module: OpT, rewrite: Callable[[OpT], None]) -> None:
    """Rehearse on a copy, so that a refusal changes nothing and success keeps the module's own ops."""
    rewrite(duplicate(module))
    rewrite(module)


class Scalars:
    """Writes integer arithmetic in front of an op, and credits it to that op."""

    def __init__(self, before: Operation) -> None:
        self._before = before

    def add(self, op: Operation, name: str) -> SSAValue:
        block = self._before.parent
        assert isinstance(block, Block)
        block.insert_op_before(standing_for(self._before, op), self._before)
        op.results[0].name_hint = name
        return op.results[0]

    def zero(self, type: IntegerType | IndexType) -> SSAValue:
        return self.add(arith.ConstantOp(IntegerAttr(0, type)), "zero")

    def query(self, function: FuncOp | None, kind: type[BlockQuery], name: str) -> SSAValue:
        """A fact about the core, as an index. Where pypto passes it, that is what the kernel must go by."""
        parameters = block_parameters(function) if function else {}
        value: SSAValue | None = next((arg for arg, query in parameters.items() if query is kind), None)
        if value is None:
            value = self.add(kind.create(result_types=[IntegerType(64)]), f"{name}_i64")
        return value if value.type == IndexType() else self.add(arith.IndexCastOp(value, IndexType()), name)
