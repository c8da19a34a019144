"""Attributes that are kept as written, and what a text says beside its ops."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import NoneAttr, StringAttr, UnregisteredAttr
from xdsl.ir import Attribute, BuiltinAttribute, Operation, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition

if TYPE_CHECKING:
    from xdsl.printer import Printer


# xDSL makes a class for each unknown name in each context, so that equal texts compare unequal.
@irdl_attr_definition(init=False)
class ForeignAttr(UnregisteredAttr):
    """An attribute of an unknown dialect."""


@irdl_attr_definition(init=False)
class ForeignType(UnregisteredAttr, TypeAttribute):
    """A type of an unknown dialect."""


@irdl_attr_definition
class VerbatimAttr(ParametrizedAttribute, BuiltinAttribute):
    """A builtin attribute that xDSL cannot hold, such as an f80 constant or a sparse tensor."""

    name = "builtin.verbatim"
    text: StringAttr
    type: Attribute

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(self.text.data, indent=0)
        if not isinstance(self.type, NoneAttr):
            printer.print_string(" : ")
            printer.print_attribute(self.type)


class _Undecoded(str):
    def encode(self, encoding: str = "utf-8", errors: str = "surrogateescape") -> bytes:
        return super().encode(encoding, errors)


def path_attribute(text: str) -> StringAttr:
    """A name in a location. It may hold bytes that are not UTF-8, which xDSL could not otherwise print."""
    return StringAttr(text if text.isascii() else _Undecoded(text))


def alias_of(location: Attribute) -> str | None:
    """The `#name` by which this very location was written."""
    return getattr(location, "_pto_alias", None)


def with_alias(location: ParametrizedAttribute, alias: str) -> ParametrizedAttribute:
    """An equal location that prints as `alias`."""
    named = location.new(location.parameters)
    object.__setattr__(named, "_pto_alias", alias)
    return named


def metadata_of(module: Operation) -> str:
    """The `{-# ... #-}` sections of the module's file, which hold resources."""
    return getattr(module, "_pto_metadata", "")


def set_metadata(module: Operation, text: str) -> None:
    vars(module)["_pto_metadata"] = text
