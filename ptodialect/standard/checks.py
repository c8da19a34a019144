"""What the checks of standard ops share: how they fail, symbol tables, and xDSL's own verifiers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr, UnregisteredOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation, OptionalDef
from xdsl.traits import SymbolTable

from ptodialect.diagnostics import Diagnostic, Note, closest, error, hint, note
from ptodialect.ir.standard.lookup import DIALECTS

VISIBILITIES = ("public", "private", "nested")
# Suggestions compare a name with every symbol, so only the first few unknown names get one.
_MOST_SUGGESTIONS = 10


class Wrong(Exception):
    """What is wrong with the op being checked."""

    def __init__(self, message: str, *notes: Note, code: str = "standard-op") -> None:
        super().__init__(message)
        self.message, self.notes, self.code = message, notes, code


def must_be(holds: object, what: object, wanted: object, found: object) -> None:
    if not holds:
        raise Wrong(f"{what} must be {wanted}, but it is {found}")


def same_types(
    values: Iterable[SSAValue],
    wanted: Sequence[Attribute],
    message: str,
    other: tuple[Operation, str] | None = None,
) -> None:
    """`message` has two `{}`, for the two lists of types. `other` is an op to point at."""
    if (given := tuple([value.type for value in values])) != tuple(wanted):
        raise Wrong(message.format(listed(given), listed(wanted)), *([note(*other)] if other else []))


def listed(types: Sequence[Attribute]) -> str:
    return f"({', '.join(map(str, types))})" if types else "nothing"


def check_with_xdsl(op: Operation) -> None:
    """The verifier of the op's class, unless it would refuse a property that only MLIR knows."""
    if isinstance(op, IRDLOperation) and op.name.partition(".")[0] in DIALECTS:
        declared = op.get_irdl_definition().properties
        for name, definition in declared.items():
            if not isinstance(definition, OptionalDef) and name not in op.properties:
                raise Wrong(f"it needs the attribute '{name}'")
        if not op.properties.keys() <= declared.keys():
            return
    try:
        op.verify_()
    except Exception as fault:
        # Verifiers written for well-formed ops fail on the others with exceptions of many kinds.
        lines = [line for line in str(fault).splitlines() if line.strip()]
        raise Wrong(" ".join(lines[:2])[:600] or "it is malformed") from fault


@lru_cache(maxsize=2048)
def _holds_symbols(kind: type[Operation]) -> bool:
    return kind.has_trait(SymbolTable, value_if_unregistered=False)


def check_symbol(op: Operation, visibility: str | None) -> None:
    """The rules for any op that defines a symbol."""
    must_be(
        visibility in (None, *VISIBILITIES), "its visibility", "public, private or nested", repr(visibility)
    )
    parent = op.parent_op()
    if parent is not None and not (_holds_symbols(type(parent)) or isinstance(parent, UnregisteredOp)):
        raise Wrong(
            f"it defines a symbol, so it must stand in a module and not in {parent.name}", code="symbol"
        )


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

    def find(self, user: Operation, reference: SymbolRefAttr, kind: str) -> Operation:
        """The op of this kind that `user` names in the nearest table."""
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
        while holder is not None and not _holds_symbols(type(holder)):
            # An unknown op of one region might be a table itself, so MLIR looks no further.
            is_opaque = isinstance(holder, UnregisteredOp) and len(holder.regions) == 1
            holder = None if is_opaque else holder.parent_op()
        return {} if holder is None else self._table(holder).first

    def _table(self, holder: Operation) -> _Table:
        if (table := self._tables.get(holder)) is None:
            first, redefinitions = table = self._tables[holder] = _Table({}, [])
            for op in (op for region in holder.regions for block in region.blocks for op in block.ops):
                name = op.properties.get("sym_name", op.attributes.get("sym_name"))
                if isinstance(name, StringAttr) and first.setdefault(name.data, op) is not op:
                    earlier = note(first[name.data], "the first definition")
                    redefinitions.append(error("symbol", op, f"@{name.data} is already defined", earlier))
        return table
