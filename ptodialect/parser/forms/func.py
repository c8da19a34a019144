"""The syntax of `func`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation, Region

from ptodialect.parser.forms import Form, create
from ptodialect.parser.forms.builtin import keyword_attributes
from ptodialect.parser.forms.template import Property, Template
from ptodialect.parser.lexer import PERCENT

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter

_VISIBILITIES = ("public", "private", "nested")
_Entry = tuple[Attribute, dict[str, Attribute]]


class _Func(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        properties: dict[str, Attribute] = {}
        if parser.token.text in _VISIBILITIES:
            properties["sym_visibility"] = StringAttr(parser.advance().text)
        properties["sym_name"] = parser.parse_symbol_name()
        parser.require("(")
        arguments: list[Any] = []
        is_named = parser.token.kind is PERCENT
        inputs = parser.listed(lambda: _input(parser, arguments if is_named else None), ")")
        outputs: list[_Entry] = []
        if parser.accept("->"):
            if parser.accept("("):
                outputs = parser.listed(lambda: (parser.parse_type(), parser.parse_optional_attr_dict()), ")")
            else:
                outputs = [(parser.parse_type(), {})]
        properties["function_type"] = FunctionType.from_lists([t for t, _ in inputs], [t for t, _ in outputs])
        for key, entries in (("arg_attrs", inputs), ("res_attrs", outputs)):
            if any(attributes for _, attributes in entries):
                properties[key] = ArrayAttr(DictionaryAttr(attributes) for _, attributes in entries)
        start = parser.pos
        attributes = keyword_attributes(parser)
        for key in ("sym_name", "sym_visibility", "function_type"):
            if key in attributes:
                parser.fail(start, f"'{key}' follows from the signature and cannot be given again")
        start = parser.pos
        body = parser.parse_optional_region(arguments or None)
        if body is not None and not body.blocks:
            parser.fail(start, "the body of a function cannot be empty; it needs at least a return")
        return create(kind, (), (), properties, attributes, regions=[body or Region()])

    def fits(self, op: Operation) -> bool:
        type_ = op.properties.get("function_type")
        visibility = op.properties.get("sym_visibility", StringAttr("public"))
        if op.operands or op.results or op.successors or len(op.regions) != 1:
            return False
        if not isinstance(type_, FunctionType) or not isinstance(op.properties.get("sym_name"), StringAttr):
            return False
        entry = op.regions[0].first_block
        return (
            (
                entry is None
                or (tuple(entry.arg_types) == type_.inputs.data and bool(entry.ops) and not entry.uses)
            )
            and getattr(visibility, "data", None) in _VISIBILITIES
            and _dictionaries(op, "arg_attrs", len(type_.inputs)) is not None
            and _dictionaries(op, "res_attrs", len(type_.outputs)) is not None
        )

    def write(self, printer: FormPrinter, op: Any) -> None:
        printer.write(f" {op.sym_visibility.data} " if op.sym_visibility else " ")
        printer.print_symbol_name(op.sym_name)
        inputs, outputs = op.function_type.inputs.data, op.function_type.outputs.data
        entry = op.body.first_block
        printer.write("(")
        for index, attributes in enumerate(_dictionaries(op, "arg_attrs", len(inputs)) or ()):
            printer.write(", " if index else "")
            if entry is not None:
                printer.print_ssa_value(entry.args[index])
                printer.write(": ")
            printer.print_attribute(inputs[index])
            printer.print_op_attributes(attributes)
            if entry is not None:
                printer.print_trailing_location(entry.args[index].location)
        printer.write(")")
        dictionaries = _dictionaries(op, "res_attrs", len(outputs)) or ()
        if outputs:
            is_bare = len(outputs) == 1 and not isinstance(outputs[0], FunctionType) and not dictionaries[0]
            printer.write(" -> " if is_bare else " -> (")
            for index, attributes in enumerate(dictionaries):
                printer.write(", " if index else "")
                printer.print_attribute(outputs[index])
                printer.print_op_attributes(attributes)
            printer.write("" if is_bare else ")")
        printer.print_op_attributes(op.attributes, print_keyword=True)
        if entry is not None:
            printer.write(" ")
            printer.print_region(op.body, print_entry_block_args=False)


def _input(parser: Parser, arguments: list[Any] | None) -> _Entry:
    """`%name: type {attributes} loc(...)`, without the name if `arguments` is None."""
    if arguments is not None:
        name = parser.named_argument().name
        parser.require(":")
    type_, attributes = parser.parse_type(), parser.parse_optional_attr_dict()
    location = parser.parse_optional_location()
    if arguments is not None:
        arguments.append(parser.Argument(name, type_, location))
    return type_, attributes


def _dictionaries(op: Operation, key: str, count: int) -> Sequence[Any] | None:
    """The attributes of each argument or result, or None if the signature could not show them."""
    if (array := op.properties.get(key)) is None:
        return [{}] * count
    if not isinstance(array, ArrayAttr) or len(array) != count:
        return None
    entries = [each.data for each in array if isinstance(each, DictionaryAttr)]
    return entries if len(entries) == count and any(entries) else None


FORMS: dict[str, Form] = {
    "func": _Func(),
    "return": Template("{}<< %a* : A*>>", "a*:A* ->"),
    "call": Template(
        " $callee(%a*){} : F",
        "a*:inputs(F) -> outputs(F)",
        callee=Property("callee", SymbolRefAttr, "a function"),
    ),
    "call_indirect": Template(" %f(%a*){} : F", "f:F a*:inputs(F) -> outputs(F)"),
    "constant": Template("{} $value : T", "-> T", value=Property("value", SymbolRefAttr, "a function")),
}
