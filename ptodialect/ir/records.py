"""The base of PTO's types and structured attributes: immutable records of plain Python values."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, Self

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Attribute, Data, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

Shape = tuple[int | None, ...]
"""Extents; None is a `?`."""

_LARGEST_INTEGER = 2**63 - 1


class Record(Data[tuple[Any, ...]]):
    """Holds one value for each name in `FIELDS`, and shows each as a Python attribute.

    A subclass gives `of`, a constructor whose parameters are named after the fields, `parse_parameter` and
    `spell`. A kernel repeats a few types many times, so records compare and hash by their remembered text.
    """

    FIELDS: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        vars(self).update(zip(self.FIELDS, self.data, strict=True))
        self.verify()

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Any, ...]:
        return ()

    def spell(self) -> str:
        """The text after the name, brackets included."""
        return ""

    def replace(self, **changes: Any) -> Self:
        values = dict(zip(self.FIELDS, self.data, strict=True)) | changes
        return type(self)(tuple(values.values()))

    @cached_property
    def body(self) -> str:
        return self.spell()

    @cached_property
    def text(self) -> str:
        return f"{'!' if isinstance(self, TypeAttribute) else '#'}{self.name}{self.body}"

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.body)

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self.text == other.text)

    def __hash__(self) -> int:
        return hash(self.text)


class PTOType(Record, TypeAttribute):
    """A type of the dialect."""


def spell_shape(shape: Iterable[int | None]) -> str:
    return "x".join("?" if extent is None else str(extent) for extent in shape)


def spell_shaped(shape: Shape, element: Attribute) -> str:
    return f"{spell_shape(shape)}x{element}" if shape else str(element)


def parse_int64(parser: AttrParser) -> int:
    start = parser.pos
    value = parser.parse_integer()
    if not -_LARGEST_INTEGER - 1 <= value <= _LARGEST_INTEGER:
        parser.raise_error("this number does not fit in 64 bits", start)
    return value


def parse_extent(parser: AttrParser) -> int | None:
    start = parser.pos
    extent = parser.parse_shape_dimension()
    if extent > _LARGEST_INTEGER:
        parser.raise_error("this extent does not fit in 64 bits", start)
    return None if extent == DYNAMIC_INDEX else extent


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
