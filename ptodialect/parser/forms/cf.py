"""The syntax of `cf`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import (
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    IntegerType,
    StringAttr,
    VectorType,
    i32,
)
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ptodialect.diagnostics import hint
from ptodialect.ir.declaration import SEGMENTS
from ptodialect.ir.standard.branches import branches
from ptodialect.parser.forms import Form, create
from ptodialect.parser.forms.template import Property, Template, commas

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter

BRANCH = Template(" ^<<(%a* : A*)>>{}", "a*:A* ->")
CONDITIONAL_BRANCH = Template(" %c, ^<<(%a* : A*)>>, ^<<(%b* : B*)>>{}", "c:i1 a*:A* b*:B* ->")


class _Switch(Form):
    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        flag, start = parser.parse_unresolved_operand(), parser.pos
        parser.require(":")
        type_ = parser.parse_type()
        if not isinstance(type_, IntegerType) or not 0 < type_.bitwidth <= 64:
            parser.fail(start, f"cf.switch selects on an integer of up to 64 bits, not on {type_}")
        for word in (",", "[", "default"):
            parser.require(word)
        cases, targets = [], [_target(parser, is_default=True)]
        while parser.accept(","):
            cases.append(IntegerAttr(parser.int64(), type_, truncate_bits=True).value.data)
            targets.append(_target(parser))
        parser.require("]")
        sizes = [len(values) for _, values in targets]
        properties: dict[str, Attribute] = {
            SEGMENTS: DenseArrayBase.from_list(i32, [1, sizes[0], sum(sizes[1:])]),
            "case_operand_segments": DenseArrayBase.from_list(i32, sizes[1:]),
        }
        if cases:
            properties["case_values"] = DenseIntOrFPElementsAttr.from_list(
                VectorType(type_, [len(cases)]), cases
            )
        operands = [
            parser.resolve_operand(flag, type_),
            *(value for _, values in targets for value in values),
        ]
        attributes = parser.parse_optional_attr_dict()
        return create(kind, operands, (), properties, attributes, [block for block, _ in targets])

    def fits(self, op: Operation) -> bool:
        if (
            op.results
            or op.regions
            or branches(op) is None
            or not isinstance(op.operands[0].type, IntegerType)
        ):
            return False
        # MLIR 19 cannot read `%x#1` among the operands of the default.
        defaults = next(values for _, values in branches(op) or ())
        if any(isinstance(value, OpResult) and len(value.op.results) > 1 for value in defaults):
            return False
        cases, count = op.properties.get("case_values"), len(op.successors) - 1
        if not count:
            return cases is None
        return isinstance(cases, DenseIntOrFPElementsAttr) and cases.type == VectorType(
            op.operands[0].type, [count]
        )

    def write(self, printer: FormPrinter, op: Any) -> None:
        printer.write(f" {printer.spelling(op.operands[0])} : {printer.text_of(op.operands[0].type)}, [")
        labels = ["default", *(op.case_values.get_values() if op.case_values is not None else ())]
        with printer.indented():
            for index, (label, (block, values)) in enumerate(zip(labels, branches(op) or (), strict=True)):
                printer.print_string(f"{',' * bool(index)}\n{int(label) if index else label}: ")
                printer.print_block_name(block)
                if values:
                    types = ", ".join(printer.text_of(value.type) for value in values)
                    printer.write(f"({', '.join(map(printer.spelling, values))} : {types})")
        printer.print_string("\n]")
        printer.print_op_attributes(op.attributes)


def _target(parser: Parser, *, is_default: bool = False) -> tuple[Block, Sequence[SSAValue]]:
    parser.require(":")
    block, start = parser.parse_successor(), parser.pos
    if not parser.accept("("):
        return block, []
    names = commas(parser, parser.parse_unresolved_operand)
    for name in names if is_default else ():
        if parser.text.startswith("#", name.span.end):
            advice = hint("give the result a name of its own, or write the op in generic form")
            parser.fail(name.span.start, "the default of a cf.switch cannot take a numbered result", advice)
    parser.require(":")
    return block, parser.resolve_operands(names, parser.listed(parser.parse_type, ")"), start)


FORMS: dict[str, Form] = {
    "assert": Template(" %c, $text{}", "c:i1 ->", text=Property("msg", StringAttr, "a message in quotes")),
    "br": BRANCH,
    "cond_br": CONDITIONAL_BRANCH,
    "switch": _Switch(),
}
