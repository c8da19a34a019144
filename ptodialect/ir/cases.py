"""How an enum becomes an attribute: the enum names its mnemonic, and the attribute class follows."""

from __future__ import annotations

from enum import StrEnum
from typing import Any, ClassVar, Self

from xdsl.ir import Data, SpacedOpaqueSyntaxAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from ptodialect.diagnostics import closest


class Case(StrEnum):
    """Base of the dialect's enums.

    `class Pipe(Case, attr="pipe")` is written `#pto.pipe<PIPE_V>`; with `spaced=True` it would be
    `#pto<pipe PIPE_V>`. An enum without `attr` appears only inside other types and attributes.
    """

    __mnemonic__: ClassVar[str | None]
    __spaced__: ClassVar[bool]

    def __init_subclass__(cls, attr: str | None = None, spaced: bool = False) -> None:
        cls.__mnemonic__ = attr
        cls.__spaced__ = spaced

    @classmethod
    def attr_class(cls) -> type[CaseAttr]:
        return _attr_class(cls)

    @property
    def attr(self) -> CaseAttr:
        return _attr_class(type(self))(self)

    @classmethod
    def parse(cls, parser: AttrParser, *, quoted: bool = False) -> Self:
        """Read a bare case, or with `quoted` a bare or quoted one."""
        start = parser.pos
        word = (
            parser.parse_optional_identifier_or_str_literal()
            if quoted
            else parser.parse_optional_identifier()
        )
        try:
            return cls(word or "")
        except ValueError:
            message = f"expected one of {', '.join(cls)}"
            if word is not None:
                guess = closest(word, cls)
                message = f"unknown case '{word[:60]}'; " + (f"did you mean '{guess}'?" if guess else message)
            parser.raise_error(message, start, start + len(word or " "))


class CaseAttr(Data[Case]):
    """The attribute that holds one case of an enum."""

    enum: ClassVar[type[Case]]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Case:
        if cls.enum.__spaced__:
            return cls.enum.parse(parser)
        with parser.in_angle_brackets():
            return cls.enum.parse(parser)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data.value if self.enum.__spaced__ else f"<{self.data}>")


_attr_classes: dict[type[Case], type[CaseAttr]] = {}


def _attr_class(enum: type[Case]) -> type[CaseAttr]:
    if known := _attr_classes.get(enum):
        return known
    bases: Any = (CaseAttr, SpacedOpaqueSyntaxAttribute) if enum.__spaced__ else (CaseAttr,)
    body = {"name": f"pto.{enum.__mnemonic__}", "enum": enum, "__module__": enum.__module__}
    # Two threads may get here at once; both must end up with the same class.
    return _attr_classes.setdefault(enum, type(f"{enum.__name__}Attr", bases, body))
