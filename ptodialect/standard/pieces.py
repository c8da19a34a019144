"""Pieces of syntax that several standard dialects share."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IntegerType, i64
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.declaration import cut, share_out, signature
from ptodialect.ir.fields import operand, variadic
from ptodialect.ir.properties import next_is
from ptodialect.ir.standard.types import integers
from ptodialect.ir.syntax.pieces import Draft, Operands, Piece, Plan


def int64(parser: Parser) -> int:
    start, value = parser.pos, parser.parse_optional_integer(allow_boolean=False)
    if value is None:
        parser.raise_error("expected an integer")
    if not -(1 << 63) <= value < 1 << 63:
        parser.raise_error("this number does not fit in 64 bits", start)
    return value


class MaybeNone(Operands):
    """Operands in optional brackets, which are read even when they are empty."""

    def __init__(self, key: str) -> None:
        super().__init__([variadic(operand())], shared=False)
        self.keys = [key]
        self.fields[0].key = key

    def comes_next(self, parser: Parser, draft: Draft) -> bool:
        return True


class FunctionalType(Piece):
    """`(i32, f32) -> i32`: the types of these operands, and of these results."""

    def __init__(self, *keys: str) -> None:
        self.typed = keys

    def parse(self, parser: Parser, draft: Draft) -> None:
        start, type = parser.pos, parser.parse_function_type()
        for fields, types in (
            (draft.declaration.operands, type.inputs),
            (draft.declaration.results, type.outputs),
        ):
            if (sizes := share_out(fields, len(types))) is None:
                parser.raise_error(f"expected the types of ({signature(fields)})", start)
            draft.types |= cut(fields, sizes, types.data)

    def print(self, printer: Printer, plan: Plan) -> None:
        printer.print_function_type(plan.op.operand_types, plan.op.result_types)


class MixedList(Piece):
    """`[%a, 4]`: constants, held in a property with a marker at the place of each operand."""

    def __init__(
        self, operands: str, constants: str, type: IntegerType = i64, marker: int = DYNAMIC_INDEX
    ) -> None:
        self.keys, self.type, self.marker = (operands, constants), type, marker

    def parse(self, parser: Parser, draft: Draft) -> None:
        operands = []

        def item() -> int:
            if not next_is(parser, "%"):
                return int64(parser)
            operands.append(parser.parse_unresolved_operand())
            return self.marker

        items = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, item)
        draft.operands[self.keys[0]] = operands
        draft.set_property(parser, self.keys[1], DenseArrayBase.from_list(self.type, items))

    def _items(self, plan: Plan) -> Sequence[int]:
        return integers(plan.op.properties[self.keys[1]], self.type) or ()

    def fits(self, plan: Plan) -> bool:
        return self._items(plan).count(self.marker) == len(plan.values[self.keys[0]])

    def print(self, printer: Printer, plan: Plan) -> None:
        operands = iter(plan.values[self.keys[0]])
        with printer.in_square_brackets():
            printer.print_list(
                self._items(plan),
                lambda item: (
                    printer.print_ssa_value(next(operands))
                    if item == self.marker
                    else printer.print_int(item)
                ),
            )
