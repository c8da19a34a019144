"""Attribute dictionaries that ptoas reads or prints in a way of their own."""

from xdsl.dialects.builtin import UnitAttr
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.syntax.pieces import Dictionary, Draft, Plan


class PropertiesLast(Dictionary):
    """The discardable attributes, and after them the properties in the order of their declaration."""

    def print(self, printer: Printer, plan: Plan) -> None:
        place = {field.spelled: index for index, field in enumerate(plan.declaration.properties)}
        entries = sorted(plan.dictionary().items(), key=lambda entry: place.get(entry[0], -1))
        # Entry by entry, since our printer sorts a whole dictionary.
        for index, (name, attribute) in enumerate(entries):
            printer.print_string(", " if index else " {")
            printer.print_identifier_or_string_literal(name)
            if not isinstance(attribute, UnitAttr):
                printer.print_string(" = ")
                printer.print_attribute(attribute)
        printer.print_string("}" if entries else "")


class Overriding(Dictionary):
    """A dictionary that may repeat a property spelled before it, and then wins."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        earlier, draft.properties = draft.properties, {}
        super().parse(parser, draft)
        draft.properties = earlier | draft.properties


PROPERTIES_LAST = {"attributes": PropertiesLast()}
