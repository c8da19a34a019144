"""The base of PTO's types and structured attributes: immutable records of plain Python values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import FrozenInstanceError
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from xdsl.dialects.builtin import DYNAMIC_INDEX, ContainerType, ShapedType
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import ParamAttrDef
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ptodialect.diagnostics import closest

if TYPE_CHECKING:
    from ptodialect.ir.properties import PropertyKind

Shape = tuple[int | None, ...]
"""Extents; None is a `?`."""

Readers = dict[str, Callable[[AttrParser], Any]]
"""How to read the value of each option."""

LARGEST_INTEGER = 2**63 - 1


class NewerForm(NamedTuple):
    """A type that ptoas 0.60 lacks: the first version that is known to have it, and the form in words."""

    version: str
    form: str


class Record(ParametrizedAttribute):
    """Holds a plain value for each of `FIELDS`, which says how xDSL sees that value as a parameter.

    A subclass gives a constructor whose parameters are named after the fields, `parse` and `spell`. A kernel
    repeats a few types many times, so records compare and hash by their remembered text.
    """

    FIELDS: ClassVar[Mapping[str, PropertyKind[Any]]] = {}

    def __init__(self, *values: Any) -> None:
        vars(self).update(zip(self.FIELDS, values, strict=True))
        self.verify()
        if "element" in self.FIELDS and not isinstance(element := vars(self)["element"], Attribute):
            raise VerifyException(f"the element of {self.name} must be a type, but it is {element!r}")

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        """Read the text after the name."""
        return cls()

    def spell(self) -> str:
        """The text after the name, brackets included."""
        return ""

    def fields(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.FIELDS}

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self.fields() | changes)

    @cached_property
    def parameters(self) -> tuple[Attribute, ...]:
        return tuple(kind.encode(getattr(self, key)) for key, kind in self.FIELDS.items())

    @classmethod
    def new(cls, params: Sequence[Attribute]) -> Self:
        values = {}
        for (key, kind), parameter in zip(cls.FIELDS.items(), params, strict=True):
            if not kind.accepts(parameter):
                raise VerifyException(f"the {key} of {cls.name} must be {kind}, but it is {parameter}")
            values[key] = kind.decode(parameter)
        return cls(**values)

    @classmethod
    def get_irdl_definition(cls) -> ParamAttrDef:
        from ptodialect.ir.irdl import record_definition

        return record_definition(cls)

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        return cls.parse(parser).parameters

    @cached_property
    def body(self) -> str:
        return self.spell()

    @cached_property
    def text(self) -> str:
        return f"{'!' if isinstance(self, TypeAttribute) else '#'}{self.name}{self.body}"

    def print_parameters(self, printer: Printer) -> None:
        printer.print_string(self.body)

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self.text == other.text)

    def __hash__(self) -> int:
        return hash(self.text)

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"{self.name} cannot be changed; `replace({name}=...)` gives another")


class PTOType(Record, TypeAttribute):
    """A type of the dialect."""

    @property
    def newer_form(self) -> NewerForm | None:
        return None


class Shaped(PTOType, ShapedType):
    """A type with a `shape`."""

    if TYPE_CHECKING:

        @property
        def shape(self) -> Shape: ...

    def get_num_dims(self) -> int:
        return len(self.shape)

    def get_shape(self) -> tuple[int, ...]:
        return tuple(DYNAMIC_INDEX if extent is None else extent for extent in self.shape)


class Container(PTOType, ContainerType[Attribute]):
    """A type that holds values of its `element` type."""

    element: Attribute

    def get_element_type(self) -> Attribute:
        return self.element


def spell_shape(shape: Iterable[int | None]) -> str:
    return "x".join("?" if extent is None else str(extent) for extent in shape)


def spell_shaped(shape: Shape, element: Attribute) -> str:
    return f"{spell_shape(shape)}x{element}" if shape else str(element)


def parse_int64(parser: AttrParser) -> int:
    start = parser.pos
    value = parser.parse_integer()
    if not -LARGEST_INTEGER - 1 <= value <= LARGEST_INTEGER:
        parser.raise_error("this number does not fit in 64 bits", start)
    return value


def parse_extent(parser: AttrParser) -> int | None:
    start = parser.pos
    extent = parser.parse_shape_dimension()
    if extent > LARGEST_INTEGER:
        parser.raise_error("this extent does not fit in 64 bits", start)
    return None if extent == DYNAMIC_INDEX else extent


def parse_extents(parser: AttrParser) -> Shape:
    """Read `4x?`."""
    extents = [parse_extent(parser)]
    while parser.lexer.input.content.startswith("x", parser.pos):
        parser.parse_shape_delimiter()
        extents.append(parse_extent(parser))
    return tuple(extents)


def parse_shaped(parser: AttrParser) -> tuple[Shape, Attribute]:
    """Read `4x?xf32`."""
    text = parser.lexer.input.content
    shape = []
    while text.startswith(tuple("0123456789?"), parser.pos):
        shape.append(parse_extent(parser))
        parser.parse_shape_delimiter()
    return tuple(shape), parser.parse_type()


def parse_key(parser: AttrParser, key: str, *, first: bool = False) -> None:
    """Read `, key =`."""
    if not first:
        parser.parse_punctuation(",")
    parser.parse_keyword(key)
    parser.parse_punctuation("=")


def parse_option(parser: AttrParser, readers: Readers, options: dict[str, Any]) -> None:
    """Read `key=value` into `options`."""
    start = parser.pos
    key = parser.parse_identifier()
    if key not in readers:
        guess = closest(key, readers)
        advice = f"did you mean '{guess}'?" if guess else f"expected one of {', '.join(readers)}"
        parser.raise_error(f"unknown tile option '{key[:60]}'; {advice}", start)
    if key in options:
        parser.raise_error(f"'{key}' is given twice", start)
    parser.parse_punctuation("=")
    options[key] = readers[key](parser)
