"""Replacing the ops that stand for standard ones, so that each meaning is written down once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ptodialect._xdsl import exact_name, set_exact_name
from ptodialect.diagnostics import copy_position
from ptodialect.ir.dialect import find_op
from ptodialect.ir.op import Expansion
from ptodialect.ir.standard.lookup import find_standard_op
from ptodialect.ir.versions import name_version, version_of
from ptodialect.standard.declaration import create

_origins: WeakKeyDictionary[Operation, Operation] = WeakKeyDictionary()
"""The `Expansion` that each op of an expanded copy was made for."""


def as_written(op: Operation) -> Operation:
    """The op of the user's module to name for an op that runs."""
    return _origins.get(op, op)


def is_intermediate(op: Operation) -> bool:
    """Whether it only feeds another op that was made for the same `Expansion`."""
    origin = _origins.get(op)
    return origin is not None and any(_origins.get(use.operation) is origin for use in op.results[0].uses)


def written_operands(op: Operation) -> list[SSAValue]:
    """The values that stand for the operands of the op as it was written."""
    operands: list[SSAValue] = []
    for value in op.operands:
        is_made = isinstance(value, OpResult) and is_intermediate(value.op)
        operands += written_operands(value.op) if is_made else [value]  # type: ignore[attr-defined]
    return operands


def standard_op(
    name: str, operands: Sequence[SSAValue], types: Sequence[Attribute], properties: dict[str, Attribute]
) -> Operation:
    """An op that an `Expansion` asks for."""
    kind = find_op(name) or find_standard_op(name)
    assert kind is not None
    return create(kind, properties, {}, operands=list(operands), result_types=list(types))


def expanded(module: ModuleOp) -> ModuleOp:
    """A copy of a legal module, with no `Expansion` left."""
    copy = module.clone()
    # The ops that tell the version are about to go.
    name_version(copy, version_of(module))
    for op, origin in list(zip(copy.walk(), module.walk(), strict=True)):
        _imitate(origin, op)
        if isinstance(op, Expansion) and op.expands:
            Rewriter.replace_op(op, [], op.expand(partial(_insert, op, origin)))
    return copy


def _insert(
    before: Operation,
    origin: Operation,
    name: str,
    operands: Sequence[SSAValue],
    types: Sequence[Attribute],
    /,
    **properties: Attribute,
) -> Sequence[SSAValue]:
    op = standard_op(name, operands, types, properties)
    Rewriter.insert_op(op, InsertPoint.before(before))
    _imitate(before, op)
    _origins[op] = origin
    return op.results


def _imitate(old: Operation, new: Operation) -> None:
    new.location = old.location
    copy_position(old, new)
    for result, original in zip(new.results, old.results, strict=True):
        set_exact_name(result, exact_name(original))
