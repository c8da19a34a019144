"""The attributes of the generic scalar ops."""

from __future__ import annotations

from collections.abc import Sequence
from enum import auto
from typing import ClassVar, Self, TypeVar

from xdsl.dialects.builtin import IntegerAttr, i32
from xdsl.ir import Attribute
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer

from ptodialect.ir.cases import Case
from ptodialect.ir.micro.enums import Rounding
from ptodialect.ir.parameters import ArrayOf, Words
from ptodialect.ir.properties import Instances, Integers, next_is
from ptodialect.ir.records import Record


class ScalarCmpPredicate(Case, attr="scalar_cmp_predicate"):
    """How two scalars are compared. Integers take the first six, which for floats are false with a NaN."""

    EQ = auto()
    NE = auto()
    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()
    FALSE = auto()
    OEQ = auto()
    OGT = auto()
    OGE = auto()
    OLT = auto()
    OLE = auto()
    ONE = auto()
    ORD = auto()
    UEQ = auto()
    UGT = auto()
    UGE = auto()
    ULT = auto()
    ULE = auto()
    UNE = auto()
    UNO = auto()
    TRUE = auto()


class OverflowFlag(Case):
    """A promise that an integer result does not wrap."""

    NONE = auto()
    NSW = auto()
    NUW = auto()


class FastMathFlag(Case):
    """A liberty that the compiler may take with floats."""

    NONE = auto()
    REASSOC = auto()
    NNAN = auto()
    NINF = auto()
    NSZ = auto()
    ARCP = auto()
    CONTRACT = auto()
    AFN = auto()
    FAST = auto()


class FlagsAttr(Record):
    WORDS: ClassVar[type[Case]]
    SEPARATOR: ClassVar[str]
    flags: tuple[Case, ...]

    def __init__(self, flags: Sequence[str] = ("none",)) -> None:
        given = set(map(self.WORDS, flags)) - {self.WORDS("none")} or {self.WORDS("none")}
        super().__init__(tuple(flag for flag in self.WORDS if flag in given))

    def spell(self) -> str:
        return f"<{self.SEPARATOR.join(self.flags)}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        return cls(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, lambda: cls.WORDS.parse(parser)))


class OverflowAttr(FlagsAttr):
    """What an integer op promises about wrapping."""

    name = "pto.overflow"
    FIELDS = {"flags": ArrayOf(Words(OverflowFlag))}
    WORDS, SEPARATOR = OverflowFlag, ", "


class FastMathAttr(FlagsAttr):
    """The liberties that a float op allows."""

    name = "pto.fastmath"
    FIELDS = {"flags": ArrayOf(Words(FastMathFlag))}
    WORDS, SEPARATOR = FastMathFlag, ","


FlagsT = TypeVar("FlagsT", bound=FlagsAttr)


class BareFlags(Instances[FlagsT]):
    """Spelled without the attribute's name: `<nsw>`."""

    def parse(self, parser: Parser) -> Attribute:
        return self.python_type.parse(parser) if next_is(parser, "<") else parser.parse_attribute()

    def print(self, printer: Printer, attribute: FlagsT) -> None:
        attribute.print_parameters(printer)


ROUNDINGS = tuple(map(Rounding, "rfczaoh"))
"""By the number that an op holds. The first five are numbered as in `arith`."""


class RoundingNumbers(Integers):
    """Held as a number, and spelled as a letter."""

    def __init__(self) -> None:
        super().__init__(i32)
        self.label = f"an i32 from 0 to {len(ROUNDINGS) - 1}"

    def accepts(self, attribute: Attribute) -> bool:
        return super().accepts(attribute) and 0 <= self.decode(attribute) < len(ROUNDINGS)  # type: ignore[arg-type]

    def parse(self, parser: Parser) -> Attribute:
        return self.encode(ROUNDINGS.index(Rounding.parse(parser)))

    def print(self, printer: Printer, attribute: IntegerAttr) -> None:
        printer.print_string(ROUNDINGS[self.decode(attribute)])
