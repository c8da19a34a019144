"""Replacing the ops that stand for standard ones, so that each meaning is written down once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ptodialect._xdsl import exact_name, set_exact_name
from ptodialect.diagnostics import copy_position
from ptodialect.ir.dialect import find_op
from ptodialect.ir.op import Expansion
from ptodialect.ir.standard.lookup import find_standard_op
from ptodialect.ir.versions import name_version, version_of
from ptodialect.standard.declaration import create


def expanded(module: ModuleOp) -> tuple[ModuleOp, dict[Operation, Operation]]:
    """A copy of a legal module with no `Expansion` left, and the op that each of its ops came from."""
    copy = module.clone()
    # The ops that tell the version are about to go.
    name_version(copy, version_of(module))
    origins = dict(zip(copy.walk(), module.walk(), strict=True))
    for op, origin in list(origins.items()):
        copy_position(origin, op)
        for new, old in zip(op.results, origin.results, strict=True):
            set_exact_name(new, exact_name(old))
        if isinstance(op, Expansion):
            Rewriter.replace_op(op, [], op.expand(partial(_make, op, origins)))
    return copy, origins


def _make(
    before: Operation,
    origins: dict[Operation, Operation],
    name: str,
    operands: Sequence[SSAValue],
    types: Sequence[Attribute],
    **properties: Attribute,
) -> Sequence[SSAValue]:
    kind = find_op(name) or find_standard_op(name)
    assert kind is not None
    op = create(kind, properties, {}, operands=list(operands), result_types=list(types))
    Rewriter.insert_op(op, InsertPoint.before(before))
    op.location, origins[op] = before.location, origins[before]
    copy_position(before, op)
    for new, old in zip(op.results, before.results, strict=True):
        set_exact_name(new, exact_name(old))
    return op.results


def for_analysis(module: ModuleOp) -> tuple[ModuleOp, dict[Operation, Operation]]:
    """What `expanded` gives or, where there is nothing to expand, the module itself and no origins."""
    return expanded(module) if any(isinstance(op, Expansion) for op in module.walk()) else (module, {})
