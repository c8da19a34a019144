"""The `cf` dialect."""

from __future__ import annotations

from typing import Any, ClassVar

from xdsl.dialects.builtin import (
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    IntegerType,
    VectorType,
)
from xdsl.ir import OpResult
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.declaration import segment_sizes
from ptodialect.ir.fields import operand, optional, prop, variadic
from ptodialect.ir.kinds import I1, instances
from ptodialect.ir.properties import STRING, Instances
from ptodialect.ir.standard.branches import branches
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.ir.wording import counted
from ptodialect.standard.checks import Wrong, same_types
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.pieces import int64


class Assert(StandardOp, ops="assert"):
    syntax = "%condition, #msg{attrs}"
    condition = operand(I1)
    msg = prop(STRING)


class _Successor(Piece):
    def __init__(self, index: int) -> None:
        self.index = index

    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.successors.append(parser.parse_successor())

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_block_name(plan.op.successors[self.index])


class Branching(StandardOp):
    directives: ClassVar[dict[str, Piece]] = {"first": _Successor(0), "second": _Successor(1)}

    def check(self) -> None:
        if (targets := branches(self.op)) is None:
            raise Wrong("its segment sizes do not divide its operands among its successors")
        for block, values in targets:
            same_types(values, block.arg_types, "it passes {} to a block that takes {}")


class Branch(Branching, ops="br"):
    syntax = "$first[?(%values : !values)?]{attrs}"
    successors = 1
    values = variadic(operand())


class ConditionalBranch(Branching, ops="cond_br"):
    syntax = "%condition, $first[?(%if_true : !if_true)?], $second[?(%if_false : !if_false)?]{attrs}"
    successors = 2
    condition = operand(I1)
    if_true = variadic(operand())
    if_false = variadic(operand())


class _Cases(Piece):
    """`default: ^a, 1: ^b(%x : i32)`, each on a line of its own."""

    keys = ("default", "cases", "case_values", "case_operand_segments")
    typed = ("default", "cases")

    def parse(self, parser: Parser, draft: Draft) -> None:
        (type,) = draft.types["flag"]
        if not isinstance(type, IntegerType) or not 0 < type.bitwidth <= 64:
            parser.raise_error(
                f"cf.switch selects on an integer of up to 64 bits, not on {type}", draft.start
            )
        parser.parse_keyword("default")
        self._parse_target(parser, draft, "default")
        for name in draft.operands.get("default", ()):
            if parser.lexer.input.content.startswith("#", name.span.end):
                advice = "give the result a name of its own, or write the op in generic form"
                parser.raise_error(
                    f"the default of a cf.switch cannot take a numbered result; {advice}", name.span
                )
        cases, sizes = [], []
        while parser.parse_optional_punctuation(","):
            cases.append(IntegerAttr(int64(parser), type, truncate_bits=True).value.data)
            sizes.append(self._parse_target(parser, draft, "cases"))
        draft.properties["case_operand_segments"] = segment_sizes(tuple(sizes))
        if cases:
            vector = VectorType(type, [len(cases)])
            draft.properties["case_values"] = DenseIntOrFPElementsAttr.from_list(vector, cases)

    def _parse_target(self, parser: Parser, draft: Any, key: str) -> int:
        """Add a successor and its operands, and return how many those are."""
        parser.parse_punctuation(":")
        draft.successors.append(parser.parse_successor())
        if not parser.parse_optional_punctuation("("):
            return 0
        names = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        draft.operands.setdefault(key, []).extend(names)
        for index in range(len(names)):
            parser.parse_punctuation("," if index else ":")
            draft.types.setdefault(key, []).append(parser.parse_type())
        parser.parse_punctuation(")")
        return len(names)

    def fits(self, plan: Plan) -> bool:
        switch = Switch(plan.op)
        # MLIR 19 cannot read `%x#1` among the operands of the default.
        if any(isinstance(value, OpResult) and len(value.op.results) > 1 for value in switch.default):
            return False
        cases = switch.case_values
        return cases is None or (len(cases) > 0 and cases.type == VectorType(switch.flag.type, [len(cases)]))

    def print(self, printer: Printer, plan: Plan) -> None:
        cases = Switch(plan.op).case_values
        labels = ["default", *map(int, () if cases is None else cases.get_values())]
        with printer.indented():
            for index, (block, values) in enumerate(branches(plan.op) or ()):
                printer.print_string(f"{',' * bool(index)}\n{labels[index]}: ")
                printer.print_block_name(block)
                if values:
                    with printer.in_parens():
                        printer.print_list(values, printer.print_ssa_value)
                        printer.print_string(" : ")
                        printer.print_list(block.arg_types, printer.print_attribute)
        printer.print_string("\n")


class Switch(Branching, ops="switch"):
    syntax = "%flag : !flag, [$cases]{attrs}"
    directives = {"cases": _Cases()}
    successors = None
    flag = operand(instances("an integer", IntegerType))
    default = variadic(operand())
    cases = variadic(operand())
    case_values = optional(prop(Instances(DenseIntOrFPElementsAttr, "a dense constant")))
    case_operand_segments = prop(Instances(DenseArrayBase, "an array<i32>"))

    def check(self) -> None:
        super().check()
        values, count = self.case_values, len(self.op.successors) - 1
        if (
            count != 0
            if values is None
            else (len(values), values.get_element_type()) != (count, self.flag.type)
        ):
            raise Wrong(f"case_values must hold {counted(count, 'value')} of type {self.flag.type}")
