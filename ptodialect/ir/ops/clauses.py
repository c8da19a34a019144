"""Pieces of syntax that the structure, synchronisation and pipe families share."""

from collections.abc import Iterator

from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.properties import next_is
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan, PropertyValue
from ptodialect.ir.wording import either


class NotEmpty(Piece):
    """Follows a list of types, which ptoas cannot read when it is empty. It prints nothing."""

    def __init__(self, key: str) -> None:
        self.key = key

    def parse(self, parser: Parser, draft: Draft) -> None:
        if not draft.types.get(self.key):
            parser.raise_error(f"expected the types of {self.key}; with none, write the generic form")

    def print(self, printer: Printer, plan: Plan) -> None:
        pass

    def fits(self, plan: Plan) -> bool:
        return bool(plan.values[self.key])


class _Named(Piece):
    """`name = ...` entries in any order, each at most once, up to a closing bracket."""

    def __init__(self, *keys: str) -> None:
        self.keys = keys

    def entries(self, parser: Parser) -> Iterator[str]:
        """Stop at each entry's value, with its name."""
        unread = list(self.keys)
        while not next_is(parser, ")", "}"):
            start, key = parser.pos, parser.parse_optional_identifier()
            if key not in unread:
                problem = f"{key} is given twice" if key in self.keys else f"expected {either(self.keys)}"
                parser.raise_error(problem, start, start + len(key or " "))
            unread.remove(key)
            parser.parse_punctuation("=")
            yield key
            if not parser.parse_optional_punctuation(","):
                break


class NamedProperties(_Named):
    """`id = 0, nosplit = true`. Reading fills in a default that is left out."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        fields = draft.declaration.property_names
        for key in self.entries(parser):
            PropertyValue(fields[key], qualified=False).parse(parser, draft)
        for key in self.keys:
            if (default := fields[key].default_attribute) is not None:
                draft.properties.setdefault(key, default)

    def fits(self, plan: Plan) -> bool:
        fields = plan.declaration.property_names
        return all(key in plan.op.properties or fields[key].default is None for key in self.keys)

    def print(self, printer: Printer, plan: Plan) -> None:
        def print_entry(key: str) -> None:
            printer.print_string(f"{key} = ")
            plan.declaration.property_names[key].kind.print(printer, plan.op.properties[key])

        printer.print_list((key for key in self.keys if key in plan.op.properties), print_entry)


class NamedOperands(_Named):
    """`buffer = %0 : i32`"""

    def __init__(self, *keys: str) -> None:
        self.keys = self.typed = keys

    def parse(self, parser: Parser, draft: Draft) -> None:
        for key in self.entries(parser):
            draft.operands[key] = (parser.parse_unresolved_operand(),)
            parser.parse_punctuation(":")
            draft.types[key] = (parser.parse_type(),)

    def print(self, printer: Printer, plan: Plan) -> None:
        def print_entry(key: str) -> None:
            (value,) = plan.values[key]
            printer.print_string(f"{key} = ")
            printer.print_ssa_value(value)
            printer.print_string(" : ")
            printer.print_attribute(value.type)

        printer.print_list((key for key in self.keys if plan.values[key]), print_entry)
