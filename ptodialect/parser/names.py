"""Which class an op, type or attribute name stands for."""

from __future__ import annotations

from xdsl.context import Context
from xdsl.dialects.builtin import UnregisteredAttr, UnregisteredOp
from xdsl.ir import Attribute, Operation, TypeAttribute

from ptodialect.diagnostics import Note
from ptodialect.ir import dialect
from ptodialect.ir.standard import lookup
from ptodialect.parser.errors import suggestion


class Names:
    """PTO and the dialects that ptoas registers, then whatever a host's context adds."""

    def __init__(self, context: Context | None) -> None:
        self.context = context

    def knows_dialect(self, name: str) -> bool:
        if name == "pto" or name in lookup.DIALECTS:
            return True
        return self.context is not None and name in self.context.registered_dialect_names

    def op(self, name: str) -> type[Operation] | None:
        """The class that defines an op, if there is one."""
        kind = dialect.find_op(name) or lookup.find_standard_op(name)
        if kind is None and self.context is not None:
            kind = self.context.get_optional_op(name)
        return None if kind is None or issubclass(kind, UnregisteredOp) else kind

    def may_be_undefined(self, name: str) -> bool:
        """Whether an op without a class is kept in generic form."""
        prefix = name.partition(".")[0]
        if self.context is None or prefix == "pto" or prefix in lookup.DIALECTS:
            return lookup.may_be_undefined(name)
        return self.context.allow_unregistered

    def attribute(self, name: str, *, is_type: bool) -> type[Attribute] | None:
        kind: type[Attribute] | None
        if name.startswith("pto."):
            return dialect.find_type(name) if is_type else dialect.find_attribute(name)
        kind = lookup.find_standard_attribute(name, is_type=is_type)
        if kind is None and self.context is not None:
            kind = (self.context.get_optional_type if is_type else self.context.get_optional_attr)(name)
        return None if kind is None or issubclass(kind, UnregisteredAttr) else kind

    def may_be_foreign(self, name: str, *, is_type: bool) -> bool:
        """Whether a type or attribute without a class is kept as text."""
        prefix = name.partition(".")[0]
        if prefix == "pto" or prefix in lookup.DIALECTS:
            return lookup.may_be_unread(name, is_type=is_type)
        return self.context is None or self.context.allow_unregistered

    def spellings(self, sigil: str) -> list[str]:
        """PTO's types (`!`) or attributes (`#`), for suggestions."""
        kinds = dialect.all_attributes()
        return [sigil + kind.name for kind in kinds if issubclass(kind, TypeAttribute) == (sigil == "!")]

    def advice(self, name: str) -> tuple[Note, ...]:
        """The op that an unknown name most likely meant."""
        prefix = name.partition(".")[0]
        if prefix in lookup.DIALECTS:
            return suggestion(name, lookup.standard_op_names(prefix))
        known = dialect.op_names()
        if prefix != "pto":
            known += [op for each in ("arith", "scf", "func") for op in lookup.standard_op_names(each)]
            known += ["module", "return"]
        exact = [each for each in known if each.partition(".")[2] == name]
        return suggestion(exact[0] if exact else name, known)
