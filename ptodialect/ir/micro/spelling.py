"""Pieces of syntax that several families of micro-ops share."""

from __future__ import annotations

import re
from typing import TypeVar

from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.cases import Case, CaseAttr
from ptodialect.ir.properties import Cases, next_is
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan, Text
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.wording import either

CaseT = TypeVar("CaseT", bound=Case)

_WORD = re.compile(r"[A-Za-z_][\w$.]*")


def next_word(parser: Parser) -> str | None:
    word = _WORD.match(parser.lexer.input.content, parser.pos)
    return word and word[0]


class Keywords(Cases[CaseT]):
    """The cases of an enum, spelled bare: `signed`."""

    def parse(self, parser: Parser) -> Attribute:
        return self.enums[0].parse(parser).attr

    def print(self, printer: Printer, attribute: CaseAttr) -> None:
        printer.print_string(attribute.data.value)


class Quoted(Cases[CaseT]):
    """The cases of an enum, spelled as strings: `"VST_VLD"`. The attribute in full is read too."""

    def parse(self, parser: Parser) -> Attribute:
        if next_is(parser, '"'):
            return self.enums[0].parse(parser, quoted=True).attr
        return parser.parse_attribute()

    def print(self, printer: Printer, attribute: CaseAttr) -> None:
        printer.print_string(f'"{attribute.data}"')


class Means(Piece):
    """Text that sets a property to one of some of its cases. By default, the text is the case's name."""

    def __init__(self, key: str, *cases: Case, text: str | None = None) -> None:
        self.keys = (key,)
        self.spellings: dict[Attribute, Text] = {
            case.attr: Text(case if text is None else text) for case in cases
        }

    def parse(self, parser: Parser, draft: Draft) -> None:
        for attribute, text in self.spellings.items():
            if text.tokens[:1] in ([], [next_word(parser)]):
                text.parse(parser, draft)
                draft.set_property(parser, self.keys[0], attribute)
                return
        parser.raise_error(f"expected {either(text.text for text in self.spellings.values())}")

    def print(self, printer: Printer, plan: Plan) -> None:
        self.spellings[plan.op.properties[self.keys[0]]].print(printer, plan)

    def wanted(self, plan: Plan) -> bool:
        return plan.op.properties.get(self.keys[0]) in self.spellings

    def fits(self, plan: Plan) -> bool:
        return self.wanted(plan)


class Silent(Piece):
    """A piece that reads and prints no text."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        pass

    def print(self, printer: Printer, plan: Plan) -> None:
        pass


class OptionalComma(Silent):
    def parse(self, parser: Parser, draft: Draft) -> None:
        parser.parse_optional_punctuation(",")

    def fits(self, plan: Plan) -> bool:
        return False


COMMA = {"comma": OptionalComma()}


def loosely(operands: str) -> str:
    """These operands as ptoas's hand-written parsers read them, with or without their commas."""
    return operands.replace(", ", "$comma ")


def loose_form(operands: str, rest: str) -> str:
    """A form that is read whether or not its leading operands have commas. It needs `COMMA`."""
    return one_of(operands + rest, loosely(operands) + rest)
