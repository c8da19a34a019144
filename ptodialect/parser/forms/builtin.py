"""The syntax of `builtin`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Block, Operation

from ptodialect.parser.forms import Form, create
from ptodialect.parser.forms.template import Template

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter


def keyword_attributes(parser: Parser) -> dict[str, Attribute]:
    """An optional `attributes {...}`."""
    if not parser.accept("attributes"):
        return {}
    if parser.token.text != "{":
        parser.expected("'{' after 'attributes'")
    return parser.parse_optional_attr_dict()


class _Module(Form):
    undeclared = ("sym_visibility",)

    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        name = parser.parse_optional_symbol_name()
        attributes = keyword_attributes(parser)
        body = parser.parse_region()
        if not body.blocks:
            body.add_block(Block())
        return create(kind, (), (), {} if name is None else {"sym_name": name}, attributes, regions=[body])

    def fits(self, op: Operation) -> bool:
        if op.operands or op.results or op.successors or [len(region.blocks) for region in op.regions] != [1]:
            return False
        return isinstance(op.properties.get("sym_name", StringAttr("")), StringAttr)

    def write(self, printer: FormPrinter, op: Operation) -> None:
        if isinstance(name := op.properties.get("sym_name"), StringAttr):
            printer.write(" ")
            printer.print_symbol_name(name)
        printer.print_op_attributes(
            op.attributes | op.properties, reserved_attr_names=["sym_name"], print_keyword=True
        )
        printer.write(" ")
        printer.print_region(op.regions[0], print_empty_block=False)


class _Cast(Template):
    def fits(self, op: Operation) -> bool:
        return bool(op.results) and super().fits(op)


FORMS: dict[str, Form] = {
    "module": _Module(),
    "unrealized_conversion_cast": _Cast("<< %a* : A*>> to R*{}", "a*:A* -> R*"),
}
