"""MLIR's rules for blocks, terminators and symbol tables, which hold whatever the dialect."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Block, Operation
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator, OpTrait, SymbolTable

from ptodialect.diagnostics import Diagnostic, error, hint, note
from ptodialect.ir.op import Op
from ptodialect.ir.standard.lookup import name_of
from ptodialect.ir.versions import Added, Dropped, ForkAttribute, has_changes
from ptodialect.standard.declaration import inherent_names
from ptodialect.verifiers.structure.walk_cache import VerdictCache, cache_for

_TERMINATORS = {"func.func": "return", "llvm.func": "llvm.return", "scf.execute_region": "scf.yield"}


class Roles(NamedTuple):
    """What a class of op is to the walk; xDSL searches its traits at each question."""

    is_pto: bool
    is_unknown: bool
    ends_block: bool
    is_isolated: bool
    holds_symbols: bool
    needs_terminators: bool
    refuses_properties: bool
    has_history: bool
    # The traits of a PTO op that have their own checks.
    other_traits: tuple[OpTrait, ...]
    may_be_extended: bool
    cache: VerdictCache | None


@lru_cache(maxsize=2048)
def roles_of(kind: type[Operation]) -> Roles:
    def has(trait: type[OpTrait]) -> bool:
        return kind.has_trait(trait, value_if_unregistered=False)

    is_unknown = issubclass(kind, UnregisteredOp)
    covered = IsTerminator | IsolatedFromAbove | SymbolTable
    traits = kind.structure if issubclass(kind, Op) else ()
    return Roles(
        is_pto=issubclass(kind, Op),
        is_unknown=is_unknown,
        ends_block=has(IsTerminator),
        is_isolated=has(IsolatedFromAbove),
        holds_symbols=has(SymbolTable),
        needs_terminators=not is_unknown and not has(NoTerminator),
        refuses_properties=_refuses_properties(kind),
        has_history=issubclass(kind, Op) and has_changes(kind, Added, Dropped, ForkAttribute),
        other_traits=tuple(
            t for t in traits if not isinstance(t, covered) and type(t).verify is not OpTrait.verify
        ),
        may_be_extended=issubclass(kind, Op)
        and bool(kind.extension is not False or kind.declaration().extensions),
        cache=cache_for(kind),
    )


def _refuses_properties(kind: type[Operation]) -> bool:
    """MLIR drops a property that an op does not declare, unless the op declares none at all."""
    if issubclass(kind, Op):
        return not kind.declaration().properties and not kind.declaration().segmented
    # In the other dialects, MLIR has properties that neither xDSL nor we declare.
    return kind.name.startswith(("arith.", "scf.", "func.", "cf.")) and not inherent_names(kind)


def property_error(op: Operation) -> Diagnostic:
    code = "op-attribute" if isinstance(op, Op) else "standard-op"
    message = f"{op.name}: it has no properties, but it is given '{min(op.properties)}'"
    return error(code, op, message, hint("an attribute of your own goes in {...}, not in <{...}>"))


def is_graph(block: Block) -> bool:
    """Whether the order of the block's ops means nothing, so that a use may precede its definition."""
    parent = block.parent_op()
    is_alone = block.prev_block is None and block.next_block is None
    return is_alone and isinstance(parent, ModuleOp | UnregisteredOp)


def block_errors(block: Block) -> Iterator[Diagnostic]:
    parent = block.parent_op()
    assert parent is not None
    if block.prev_block is None and block.uses:
        yield error(
            "block-structure", parent, f"{name_of(parent)}: nothing may branch to the first block of a region"
        )
    if block.prev_block is None and block.next_block is None and not roles_of(type(parent)).needs_terminators:
        return
    wanted = _TERMINATORS.get(parent.name)
    advice = [hint(f"end it with {wanted} or a branch")] if wanted else []
    if (last := block.last_op) is None:
        yield error(
            "block-structure", parent, f"{name_of(parent)}: a block is empty and has no terminator", *advice
        )
    elif not ((roles := roles_of(type(last))).ends_block or roles.is_unknown):
        yield error(
            "block-structure", last, f"the block ends with {last.name}, which is not a terminator", *advice
        )


def placement_errors(op: Operation) -> Iterator[Diagnostic]:
    """For a terminator, or any op that branches."""
    if op.next_op is not None:
        message = f"{name_of(op)} ends its block, but more ops follow"
        yield error("block-structure", op, message, note(op.next_op, "this op can never run"))
    if any(block.parent is not op.parent_region() for block in op.successors):
        yield error("block-structure", op, f"{name_of(op)} branches to a block of another region")
