"""The kinds of type and property, and the inferred types, that several dialects' declarations use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from xdsl.dialects.builtin import (
    AnyFloat,
    IndexType,
    IntegerAttr,
    IntegerType,
    Signedness,
    SymbolRefAttr,
    i1,
    i64,
)
from xdsl.ir import Attribute, Data, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.diagnostics import closest
from ptodialect.ir.fields import Operand, operand, variadic
from ptodialect.ir.kinds import INDEX, Kind
from ptodialect.ir.properties import Instances, PropertyKind, next_is
from ptodialect.ir.rules.terms import Derived, Ref, Term
from ptodialect.ir.standard.types import element_of, with_element

FlagsT = TypeVar("FlagsT", bound=Data[Any])

FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"


def is_signless(type: Attribute) -> bool:
    return isinstance(type, IntegerType) and type.signedness.data is Signedness.SIGNLESS


def is_integer(type: Attribute) -> bool:
    """An `index` or a signless integer: what `arith` computes on."""
    return isinstance(type, IndexType) or is_signless(type)


def elementwise(kind: Kind) -> Kind:
    """These scalars, and vectors and tensors of them."""
    return Kind(str(kind), lambda type: kind.accepts(element_of(type)))


SIGNLESS = Kind("a signless integer", is_signless)
INTEGER = Kind("an index or a signless integer", is_integer)
FLOAT = Kind("a float", lambda type: isinstance(type, AnyFloat))
INTEGERS, FLOATS = elementwise(INTEGER), elementwise(FLOAT)


def index_list() -> Operand[tuple[SSAValue, ...]]:
    return variadic(operand(INDEX))


def element(key: str) -> Term:
    """By the field's name, since an element may come ahead of what holds it."""
    return Derived("the elements of {}", lambda type: getattr(type, "element_type", None), Ref(key))


def truths(field: Term) -> Term:
    return Derived("a comparison of {}", lambda type: with_element(type, i1), field)


class Where(PropertyKind[Any]):
    """The attributes that pass a test."""

    def __init__(self, label: str, test: Callable[[Any], bool]) -> None:
        self.label, self.test = label, test

    def accepts(self, attribute: Attribute) -> bool:
        return self.test(attribute)


class FlagSet(Instances[FlagsT]):
    """`<nnan,ninf>` and its like."""

    def parse(self, parser: Parser) -> Attribute:
        kind = self.python_type
        return kind.new(kind.parse_parameter(parser)) if next_is(parser, "<") else parser.parse_attribute()

    def print(self, printer: Printer, attribute: FlagsT) -> None:
        attribute.print_parameter(printer)


class Keywords(PropertyKind[str]):
    """A word, held as its place among the words. `-` stands at a number that has none."""

    def __init__(self, words: str, type: IntegerType = i64, *, quoted: bool = False) -> None:
        self.words = {number: word for number, word in enumerate(words.split()) if word != "-"}
        self.numbers = {word: number for number, word in self.words.items()}
        self.type, self.quote = type, '"' * quoted
        self.label = f"an {type} from 0 to {max(self.words)}"

    def accepts(self, attribute: Attribute) -> bool:
        return (
            isinstance(attribute, IntegerAttr)
            and attribute.type == self.type
            and attribute.value.data in self.words
        )

    def decode(self, attribute: IntegerAttr) -> str:
        return self.words[attribute.value.data]

    def encode(self, value: str) -> Attribute:
        return IntegerAttr(self.numbers[value], self.type)

    def parse(self, parser: Parser) -> Attribute:
        start = parser.pos
        word = parser.parse_optional_str_literal() or (
            None if self.quote else parser.parse_optional_identifier()
        )
        if word in self.numbers:
            return self.encode(word)
        expected = f"expected one of {', '.join(self.quote + each + self.quote for each in self.numbers)}"
        if word is None:
            parser.raise_error(expected)
        meant = closest(word, self.numbers)
        parser.raise_error(expected + (f"; did you mean '{meant}'?" if meant else ""), start)

    def print(self, printer: Printer, attribute: IntegerAttr) -> None:
        printer.print_string(f"{self.quote}{self.decode(attribute)}{self.quote}")


SYMBOL = Instances(SymbolRefAttr, "a symbol")
