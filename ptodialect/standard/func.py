"""The `func` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, StringAttr
from xdsl.ir import Attribute
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.diagnostics import hint
from ptodialect.ir.fields import gives, operand, optional, prop, region, variadic
from ptodialect.ir.kinds import instances
from ptodialect.ir.properties import SYMBOL_NAME, Instances, Strings, next_is
from ptodialect.ir.rules.terms import Derived
from ptodialect.ir.syntax.pieces import Body, Dictionary, Draft, Piece, Plan
from ptodialect.ir.wording import counted
from ptodialect.standard.builtin import Terminator, require_prefixes
from ptodialect.standard.checks import VISIBILITIES, Symbols, Wrong, check_symbol, must_be, same_types
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.kinds import SYMBOL, Where
from ptodialect.standard.pieces import FunctionalType

_DICTIONARIES = Where(
    "an array of dictionaries",
    lambda array: isinstance(array, ArrayAttr) and all(isinstance(each, DictionaryAttr) for each in array),
)


class _Visibility(Strings):
    label = "public, private or nested"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, StringAttr) and attribute.data in VISIBILITIES

    def parse(self, parser: Parser) -> Attribute:
        return StringAttr(parser.parse_identifier())

    def print(self, printer: Printer, attribute: StringAttr) -> None:
        printer.print_string(attribute.data)


class _Signature(Piece):
    """`(%a: i32 {attributes} loc(...)) -> (f32 {attributes})`, without the names if there is no body."""

    keys = ("function_type", "arg_attrs", "res_attrs")

    def parse(self, parser: Parser, draft: Draft) -> None:
        def entry() -> tuple[Attribute, dict[str, Attribute]]:
            return parser.parse_type(), parser.parse_optional_attr_dict()

        def parameter() -> tuple[Attribute, dict[str, Attribute]]:
            named = parser.parse_argument(expect_type=False) if is_named else None
            if named is not None:
                parser.parse_punctuation(":")
            (type, attributes), location = entry(), parser.parse_optional_location()
            if named is not None:
                draft.arguments.append(parser.Argument(named.name, type, location))
            return type, attributes

        with parser.in_parens():
            is_named = next_is(parser, "%")
            inputs = (
                []
                if next_is(parser, ")")
                else parser.parse_comma_separated_list(parser.Delimiter.NONE, parameter)
            )
        outputs = []
        if parser.parse_optional_punctuation("->"):
            listed = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, entry)
            outputs = [(parser.parse_type(), {})] if listed is None else listed
        draft.properties["function_type"] = FunctionType.from_lists(
            [t for t, _ in inputs], [t for t, _ in outputs]
        )
        for key, entries in (("arg_attrs", inputs), ("res_attrs", outputs)):
            if any(attributes for _, attributes in entries):
                draft.properties[key] = ArrayAttr(DictionaryAttr(attributes) for _, attributes in entries)

    def fits(self, plan: Plan) -> bool:
        arrays: list[Any] = [plan.op.properties.get(key) for key in self.keys[1:]]
        return all(array is None or any(each.data for each in array) for array in arrays)

    def print(self, printer: Any, plan: Plan) -> None:
        function = Function(plan.op)
        entry, outputs = function.body.first_block, function.function_type.outputs.data

        def print_entries(
            types: Sequence[Attribute], dictionaries: Any, arguments: Sequence[Any] = ()
        ) -> None:
            for index, type in enumerate(types):
                printer.print_string(", " if index else "")
                if arguments:
                    printer.print_ssa_value(arguments[index])
                    printer.print_string(": ")
                printer.print_attribute(type)
                printer.print_op_attributes(dictionaries.data[index].data if dictionaries else {})
                if arguments:
                    printer.print_trailing_location(arguments[index].location)

        with printer.in_parens():
            print_entries(function.function_type.inputs.data, function.arg_attrs, entry.args if entry else ())
        if outputs:
            is_bare = (
                len(outputs) == 1 and not isinstance(outputs[0], FunctionType) and not function.res_attrs
            )
            printer.print_string(" -> " if is_bare else " -> (")
            print_entries(outputs, function.res_attrs)
            printer.print_string("" if is_bare else ")")


class _Attributes(Dictionary):
    def parse(self, parser: Parser, draft: Draft) -> None:
        start, visibility = parser.pos, draft.properties.get("sym_visibility")
        super().parse(parser, draft)
        if draft.properties.get("sym_visibility") != visibility:
            parser.raise_error("the visibility goes before the function's name", start)


class _FunctionBody(Body):
    """Left out of a declaration."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        start, body = parser.pos, parser.parse_optional_region(draft.arguments or None)
        if body is not None:
            if not body.blocks:
                parser.raise_error(
                    "the body of a function cannot be empty; it needs at least a return", start
                )
            draft.regions["body"] = [body]

    def fits(self, plan: Plan) -> bool:
        entry = self.region(plan).first_block
        return entry is None or (bool(entry.ops) and not entry.uses)

    def print(self, printer: Printer, plan: Plan) -> None:
        if self.region(plan).blocks:
            printer.print_string(" ")
            printer.print_region(self.region(plan), print_entry_block_args=False)


class Function(StandardOp, ops="func"):
    syntax = "[? #sym_visibility?] #sym_name$signature[? attributes$attributes?]$body"
    default_dialect = "func"
    sym_name = prop(SYMBOL_NAME)
    sym_visibility = optional(prop(_Visibility()))
    function_type = prop(Instances(FunctionType, "a function type"))
    arg_attrs = optional(prop(_DICTIONARIES))
    res_attrs = optional(prop(_DICTIONARIES))
    body = region(single_block=False)
    directives = {"signature": _Signature(), "attributes": _Attributes(), "body": _FunctionBody(body)}

    def check(self) -> None:
        type = self.function_type
        for key, array, types in (
            ("arg_attrs", self.arg_attrs, type.inputs),
            ("res_attrs", self.res_attrs, type.outputs),
        ):
            must_be(
                array is None or len(array) == len(types),
                key,
                f"{counted(len(types), 'set')} of attributes",
                array,
            )
        if (entry := self.body.first_block) is not None:
            same_types(entry.args, type.inputs.data, "its body takes {}, but its type takes {}")

    def check_in_module(self, symbols: Symbols) -> None:
        if not self.body.blocks and self.sym_visibility in (None, "public"):
            raise Wrong(
                "a declaration without a body cannot be public", hint("mark it private"), code="symbol"
            )
        check_symbol(self.op, self.sym_visibility)
        for array, owner in ((self.arg_attrs, "an argument"), (self.res_attrs, "a result")):
            require_prefixes((name for dictionary in array or () for name in dictionary.data), owner)


class Return(Terminator, ops="return"):
    parents = ("func.func",)

    def check_in_module(self, symbols: Symbols) -> None:
        function = self.op.parent_op()
        if function is not None and isinstance(
            type := function.properties.get("function_type"), FunctionType
        ):
            same_types(self.values, type.outputs.data, "it returns {}, but the function returns {}")


class Call(StandardOp, ops="call"):
    syntax = "#callee(%arguments){attrs} : $type"
    directives = {"type": FunctionalType("arguments", "results")}
    callee = prop(SYMBOL)
    arguments = variadic(operand())
    results = variadic(gives())

    def check_in_module(self, symbols: Symbols) -> None:
        callee = symbols.find(self.op, self.callee, "func.func")
        if isinstance(type := callee.properties.get("function_type"), FunctionType):
            there = callee, "the function"
            same_types(self.arguments, type.inputs.data, "it passes {}, but the function takes {}", there)
            same_types(self.results, type.outputs.data, "it expects {}, but the function returns {}", there)


def _side(name: str, type: Attribute) -> tuple[Attribute, ...] | None:
    return getattr(type, name).data if isinstance(type, FunctionType) else None


class CallIndirect(StandardOp, ops="call_indirect"):
    syntax = "%callee(%arguments){attrs} : !callee"
    callee = operand(instances("a function", FunctionType))
    arguments = variadic(operand(infer=Derived("the {} of {}", _side, "inputs", callee)))
    results = variadic(gives(infer=Derived("the {} of {}", _side, "outputs", callee)))


class Constant(StandardOp, ops="constant"):
    syntax = "{attrs} #value : !result"
    value = prop(SYMBOL)
    result = gives()

    def check_in_module(self, symbols: Symbols) -> None:
        wanted = symbols.find(self.op, self.value, "func.func").properties.get("function_type")
        must_be(self.result.type == wanted, "its type", wanted, self.result.type)
