"""How an enum becomes an attribute: the enum names its mnemonic, and the attribute class follows."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from functools import cache, cached_property
from types import new_class
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, ParametrizedAttribute, SpacedOpaqueSyntaxAttribute
from xdsl.irdl import ParamAttrDef, ParamDef, base
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils import str_enum
from xdsl.utils.exceptions import VerifyException

from ptodialect.diagnostics import closest


class Case(StrEnum, str_enum.StrEnum):  # type: ignore[misc]  # xDSL asks for its own; Python's is faster.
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

    @cached_property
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


class CaseAttr(EnumAttribute[Case], ParametrizedAttribute):
    """The attribute that holds one case of an enum.

    It also has the case's name as its one parameter, because IRDL describes only parametrized attributes.
    """

    enum_type: ClassVar[type[Case]]

    def verify(self) -> None:
        if not isinstance(self.data, self.enum_type):
            raise VerifyException(
                f"#{self.name} holds a case of {self.enum_type.__name__}, not {self.data!r}"
            )

    @property
    def case(self) -> StringAttr:
        return StringAttr(str(self.data))

    @classmethod
    @cache
    def get_irdl_definition(cls) -> ParamAttrDef:
        return ParamAttrDef(cls.name, [("case", ParamDef(base(StringAttr)))])

    @classmethod
    def new(cls, params: Case | Sequence[Attribute]) -> Self:
        match params:
            case [StringAttr(data=word)] if word in list(cls.enum_type):
                return cls(cls.enum_type(word))
        return super().new(params)

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        return cls.parse_parameter(parser).attr.parameters

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Case:
        if cls.enum_type.__spaced__:
            return cls.enum_type.parse(parser)
        with parser.in_angle_brackets():
            return cls.enum_type.parse(parser)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data.value if self.enum_type.__spaced__ else f"<{self.data}>")

    print_parameters = print_parameter


_attr_classes: dict[type[Case], type[CaseAttr]] = {}


def _attr_class(enum: type[Case]) -> type[CaseAttr]:
    if known := _attr_classes.get(enum):
        return known
    bases: list[Any] = [CaseAttr, EnumAttribute[enum]]  # type: ignore[valid-type]
    bases += [SpacedOpaqueSyntaxAttribute] * enum.__spaced__
    body = {"name": f"pto.{enum.__mnemonic__}", "__module__": "ptodialect.dialect", "__doc__": enum.__doc__}
    made = new_class(f"{enum.__name__}Attr", tuple(bases), exec_body=lambda names: names.update(body))
    # Two threads may get here at once; both must end up with the same class.
    return _attr_classes.setdefault(enum, made)
