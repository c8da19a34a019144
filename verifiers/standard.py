"""The checks of ops outside PTO: how they are found, and what they share.

xDSL's own verifiers follow a later MLIR and miss much, so the ops that kernels use are checked here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr, UnregisteredOp, i32
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation, OptionalDef

from ptodialect._xdsl import operands_of, successors_of
from ptodialect.diagnostics import Diagnostic, Note, closest, error, hint, note
from ptodialect.ir.standard.lookup import DIALECTS
from ptodialect.ir.standard.types import integers
from ptodialect.ir.wording import counted
from ptodialect.verifiers.structure.blocks import roles_of, symbol_name

T = TypeVar("T")
Check = Callable[[Operation, "Symbols"], object]
_HOMES = {
    "arith": "arith",
    "math": "arith",
    "builtin": "func",
    "func": "func",
    "cf": "control",
    "scf": "control",
    "memref": "memory",
    "tensor": "memory",
    "llvm": "llvm",
}
# Suggestions compare a name with every symbol, so only the first few unknown names get one.
_MOST_SUGGESTIONS = 10


class Wrong(Exception):
    """What is wrong with the op being checked."""

    def __init__(self, message: str, *notes: Note, code: str = "standard-op") -> None:
        super().__init__(message)
        self.message, self.notes, self.code = message, notes, code


class _Table(NamedTuple):
    first: dict[str, Operation]
    redefinitions: list[Diagnostic]


class Symbols:
    """Looks up symbols, reading each table once."""

    def __init__(self) -> None:
        self._tables: dict[Operation, _Table] = {}
        self._misses = 0

    def redefinitions(self, holder: Operation) -> list[Diagnostic]:
        return self._table(holder).redefinitions

    def find(self, user: Operation, key: str, kind: str) -> Operation:
        """The op of this kind that a property of `user` names in the nearest table."""
        reference = property_of(user, key, SymbolRefAttr, "a symbol")
        if reference.nested_references.data:
            raise Wrong(f"{reference} must be a plain name, without '::'", code="symbol")
        name, table = reference.root_reference.data, self._table_around(user)
        if (found := table.get(name)) is None:
            self._misses += 1
            meant = closest(name, table) if self._misses <= _MOST_SUGGESTIONS else None
            advice = [hint(f"did you mean '@{meant}'?")] if meant else []
            raise Wrong(f"{reference} is not defined in this module", *advice, code="symbol")
        if found.name != kind:
            raise Wrong(f"{reference} is not a {kind}", code="symbol")
        return found

    def _table_around(self, op: Operation) -> dict[str, Operation]:
        holder = op.parent_op()
        while holder is not None and not roles_of(type(holder)).holds_symbols:
            # An unknown op of one region might be a table itself, so MLIR looks no further.
            is_opaque = isinstance(holder, UnregisteredOp) and len(holder.regions) == 1
            holder = None if is_opaque else holder.parent_op()
        return {} if holder is None else self._table(holder).first

    def _table(self, holder: Operation) -> _Table:
        if (table := self._tables.get(holder)) is None:
            first, redefinitions = table = self._tables[holder] = _Table({}, [])
            for op in (op for region in holder.regions for block in region.blocks for op in block.ops):
                if (name := symbol_name(op)) is not None and first.setdefault(name, op) is not op:
                    earlier = note(first[name], "the first definition")
                    redefinitions.append(error("symbol", op, f"@{name} is already defined", earlier))
        return table


@lru_cache(maxsize=2048)
def check_for(kind: type[Operation]) -> Check | None:
    if issubclass(kind, UnregisteredOp):
        return None
    dialect = kind.name.partition(".")[0]
    checks: dict[str, Check] = {}
    if dialect in _HOMES:
        checks = import_module(f"{__name__}_{_HOMES[dialect]}").CHECKS
    return checks.get(kind.name, _standard_verifier if dialect in DIALECTS else _own_verifier)


def _own_verifier(op: Operation, _: Symbols) -> None:
    try:
        op.verify_()
    except Exception as fault:
        # Verifiers written for well-formed ops fail on the others with exceptions of many kinds.
        lines = [line for line in str(fault).splitlines() if line.strip()]
        raise Wrong(" ".join(lines[:2])[:600] or "it is malformed") from fault


def _standard_verifier(op: Operation, symbols: Symbols) -> None:
    """xDSL's verifier, unless the op has properties that only MLIR knows, which it would refuse."""
    assert isinstance(op, IRDLOperation)
    declared = op.get_irdl_definition().properties
    for name, definition in declared.items():
        if not isinstance(definition, OptionalDef):
            property_of(op, name, Attribute, "an attribute")
    if op.properties.keys() <= declared.keys():
        _own_verifier(op, symbols)


def types_of(
    op: Operation,
    operands: int | None,
    results: int | None,
    *,
    regions: int | None = 0,
    successors: int | None = 0,
) -> list[Any]:
    """The operand types and then the result types, once each count that is given is found right."""
    values = operands_of(op)
    counts = len(values), len(op.results), len(op.regions), len(successors_of(op))
    wanted = operands, results, regions, successors
    if counts != wanted:
        for noun, has, needs in zip(
            ("operand", "result", "region", "successor"), counts, wanted, strict=True
        ):
            if needs is not None and has != needs:
                raise Wrong(f"it takes {counted(needs, noun)}, but it has {has}")
    return [value.type for value in (*values, *op.results)]


def property_of(op: Operation, name: str, kind: type[T], what: str) -> T:
    if (found := optional_property(op, name, kind, what)) is None:
        raise Wrong(f"it needs the attribute '{name}'")
    return found


def optional_property(op: Operation, name: str, kind: type[T], what: str) -> T | None:
    found = op.properties.get(name)
    if found is not None and not isinstance(found, kind):
        raise Wrong(f"'{name}' must be {what}, but it is {found}")
    return found


def segments(op: Operation, count: int) -> list[list[Any]]:
    """The types of each group of operands."""
    sizes, types = integers(op.properties.get("operandSegmentSizes"), i32), list(op.operand_types)
    if sizes is None or len(sizes) != count or min(sizes) < 0 or sum(sizes) != len(types):
        raise Wrong(
            f"'operandSegmentSizes' must divide its {counted(len(types), 'operand')} into {count} groups"
        )
    return [types[sum(sizes[:i]) : sum(sizes[: i + 1])] for i in range(count)]


def must_be(holds: object, what: str, wanted: object, found: object) -> None:
    if not holds:
        raise Wrong(f"{what} must be {wanted}, but it is {found}")


def one_type(types: Sequence[Attribute], what: str = "its operands and result") -> Any:
    first = types[0]
    for other in types:
        if other is not first and other != first:
            raise Wrong(f"{what} must have one type, but they have {first} and {other}")
    return first


def same_types(given: Sequence[Attribute], wanted: Sequence[Attribute], message: str, *notes: Note) -> None:
    """`message` has two `{}`, for the two lists."""
    if tuple(given) != tuple(wanted):
        before, between, after = message.rsplit("{}", 2)
        raise Wrong(f"{before}{_listed(given)}{between}{_listed(wanted)}{after}", *notes)


def _listed(types: Sequence[Attribute]) -> str:
    return f"({', '.join(map(str, types))})" if types else "nothing"


def parent_is(op: Operation, *names: str) -> Operation:
    if (parent := op.parent_op()) is None or parent.name not in names:
        raise Wrong(f"it must stand directly in {' or '.join(names)}")
    return parent


def check_symbol(op: Operation, *, is_declaration: bool = False) -> None:
    """The rules for any op that defines a symbol."""
    visibility = optional_property(op, "sym_visibility", StringAttr, "a string") or StringAttr("public")
    must_be(
        visibility.data in ("public", "private", "nested"),
        "its visibility",
        "public, private or nested",
        visibility,
    )
    if is_declaration and visibility.data == "public":
        raise Wrong("a declaration without a body cannot be public", hint("mark it private"), code="symbol")
    parent = op.parent_op()
    if parent is not None and not ((roles := roles_of(type(parent))).holds_symbols or roles.is_unknown):
        raise Wrong(
            f"it defines a symbol, so it must stand in a module and not in {parent.name}", code="symbol"
        )


def each(dialect: str, names: str, check: Check) -> dict[str, Check]:
    return {f"{dialect}.{name}": check for name in names.split()}
