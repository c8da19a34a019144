"""What a property may be: its attribute, its plain Python value, and its short spelling inside an op."""

from __future__ import annotations

from collections.abc import Sequence
from types import UnionType
from typing import Any, Generic, TypeVar, cast, get_args, get_origin

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    IntegerType,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    i1,
    i64,
)
from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.cases import Case, CaseAttr
from ptodialect.ir.wording import either

T = TypeVar("T")
CaseT = TypeVar("CaseT", bound=Case)
AttributeT = TypeVar("AttributeT", bound=Attribute)


def next_is(parser: Parser, *prefixes: str) -> bool:
    return parser.lexer.input.content.startswith(prefixes, parser.pos)


class PropertyKind(Generic[T]):
    """A set of attributes. Subclass it to give a property a spelling of its own."""

    label: str
    python_type: Any
    """What `encode` takes."""

    def accepts(self, attribute: Attribute) -> bool:
        raise NotImplementedError

    def is_plain(self, value: object) -> bool:
        """Whether `encode` takes values like this one."""
        options = (
            get_args(self.python_type) if isinstance(self.python_type, UnionType) else [self.python_type]
        )
        return isinstance(value, tuple(get_origin(option) or option for option in options))

    def decode(self, attribute: Any) -> T:
        """The plain value of an attribute that this kind accepts."""
        return cast(T, attribute)

    def encode(self, value: T) -> Attribute:
        """The attribute for a plain value. Raises ValueError or VerifyException when it is out of range."""
        return cast(Attribute, value)

    def parse(self, parser: Parser) -> Attribute:
        return parser.parse_attribute()

    def print(self, printer: Printer, attribute: Any) -> None:
        printer.print_attribute(attribute)

    def __str__(self) -> str:
        return self.label


class Instances(PropertyKind[AttributeT]):
    """Attributes of one class, which are their own plain values."""

    def __init__(self, cls: type[AttributeT], label: str | None = None) -> None:
        self.python_type = cls
        self.label = label or f"a #{cls.name} attribute"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, self.python_type)


class Integers(PropertyKind[int]):
    python_type = int

    def __init__(self, type: IntegerType) -> None:
        self.type = type
        self.label = f"an i{type.bitwidth}"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, IntegerAttr) and attribute.type == self.type

    def decode(self, attribute: IntegerAttr) -> int:
        return attribute.value.data

    def encode(self, value: int) -> Attribute:
        return IntegerAttr(value, self.type)

    def parse(self, parser: Parser) -> Attribute:
        if next_is(parser, "#"):
            return parser.parse_attribute()
        start, value = parser.pos, parser.parse_integer(allow_boolean=False)
        if value not in range(*self.type.value_range()):
            parser.raise_error(f"this number does not fit in {self.type}", start)
        return self.encode(value)

    def print(self, printer: Printer, attribute: IntegerAttr) -> None:
        printer.print_string(str(attribute.value.data))


class Booleans(PropertyKind[bool]):
    label = "true or false"
    python_type = bool

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, IntegerAttr) and attribute.type == i1

    def decode(self, attribute: IntegerAttr) -> bool:
        return bool(attribute.value.data)

    def encode(self, value: bool) -> Attribute:
        return IntegerAttr.from_bool(value)

    def parse(self, parser: Parser) -> Attribute:
        start, value = parser.pos, parser.parse_optional_integer(allow_negative=False)
        if value not in (0, 1):
            parser.raise_error("expected true or false", start)
        return self.encode(bool(value))


class Flags(PropertyKind[bool]):
    """A unit attribute: there or not. The syntax around it does all the spelling."""

    label = "a flag with no value"
    python_type = bool

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, UnitAttr)

    def decode(self, attribute: Attribute) -> bool:
        return True

    def encode(self, value: bool) -> Attribute:
        return UnitAttr()

    def parse(self, parser: Parser) -> Attribute:
        return UnitAttr()

    def print(self, printer: Printer, attribute: Attribute) -> None:
        pass


class Strings(PropertyKind[str]):
    label = "a string"
    python_type = str

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, StringAttr)

    def decode(self, attribute: StringAttr) -> str:
        return attribute.data

    def encode(self, value: str) -> Attribute:
        return StringAttr(value)

    def parse(self, parser: Parser) -> Attribute:
        # Not `parse_attribute`, which would take the op's own `: type` for the string's.
        return StringAttr(parser.parse_str_literal()) if next_is(parser, '"') else parser.parse_attribute()


class SymbolNames(Strings):
    """The name that an op defines, spelled `@name`."""

    def parse(self, parser: Parser) -> Attribute:
        return parser.parse_symbol_name()

    def print(self, printer: Printer, attribute: StringAttr) -> None:
        printer.print_symbol_name(attribute)


class Symbols(PropertyKind[str]):
    label = "a symbol"
    python_type = str

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, SymbolRefAttr) and not attribute.nested_references

    def decode(self, attribute: SymbolRefAttr) -> str:
        return attribute.root_reference.data

    def encode(self, value: str) -> Attribute:
        return SymbolRefAttr(value)


class IntegerLists(PropertyKind[Sequence[int]]):
    """An array of `i64` attributes, spelled `[1, 2]`."""

    label = "a list of i64"
    python_type = Sequence[int]

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ArrayAttr) and all(
            isinstance(item, IntegerAttr) and item.type == i64 for item in attribute.data
        )

    def decode(self, attribute: Any) -> Sequence[int]:
        return tuple(item.value.data for item in attribute.data)

    def encode(self, value: Sequence[int]) -> Attribute:
        return ArrayAttr(IntegerAttr(item, i64) for item in value)

    def print(self, printer: Printer, attribute: Attribute) -> None:
        printer.print_string(str(list(self.decode(attribute))))


class DenseIntegerLists(IntegerLists):
    """An `array<i64: 1, 2>`, spelled `[1, 2]`."""

    label = "an array<i64>"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, DenseArrayBase) and attribute.elt_type == i64

    def decode(self, attribute: Any) -> Sequence[int]:
        return tuple(attribute.get_values())

    def encode(self, value: Sequence[int]) -> Attribute:
        return DenseArrayBase.from_list(i64, list(value))

    def parse(self, parser: Parser) -> Attribute:
        item = Integers(i64)
        items = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: item.parse(parser))
        if not all(map(item.accepts, items)):
            parser.raise_error("expected a list of integers")
        return self.encode(IntegerLists.decode(self, ArrayAttr(items)))


class Cases(PropertyKind[CaseT]):
    """The cases of an enum, or of any of several. The short spelling, `<PIPE_V>`, is the first enum's."""

    def __init__(self, *enums: type[CaseT]) -> None:
        self.enums = enums
        self.python_type = enums[0]

    @property
    def label(self) -> str:  # type: ignore[override]
        return either(f"a #pto.{enum.__mnemonic__} case" for enum in self.enums)

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, CaseAttr) and attribute.enum_type in self.enums

    def is_plain(self, value: object) -> bool:
        return isinstance(value, str)

    def decode(self, attribute: CaseAttr) -> CaseT:
        return cast(CaseT, attribute.data)

    def encode(self, value: CaseT | str) -> Attribute:
        if isinstance(value, self.enums):
            return value.attr
        for case in (case for enum in self.enums for case in enum):
            if value == case.value and not isinstance(value, Case):
                return case.attr
        raise ValueError(f"expected {either(case for enum in self.enums for case in enum)}")

    def parse(self, parser: Parser) -> Attribute:
        if next_is(parser, "#"):
            return parser.parse_attribute()
        return self.enums[0].attr_class().parse_parameter(parser).attr

    def print(self, printer: Printer, attribute: CaseAttr) -> None:
        if attribute.enum_type is self.enums[0]:
            attribute.print_parameter(printer)
        else:
            printer.print_attribute(attribute)


BOOL = Booleans()
FLAG = Flags()
STRING = Strings()
SYMBOL = Symbols()
SYMBOL_NAME = SymbolNames()
I64_LIST = IntegerLists()
I64_ARRAY = DenseIntegerLists()
