"""The ops of the `affine` dialect that apply a map."""

from __future__ import annotations

import re
from contextlib import nullcontext
from typing import Any

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import ParseError
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ptodialect.ir.fields import gives, operand, prop
from ptodialect.ir.kinds import INDEX, MEMREF
from ptodialect.ir.properties import Instances, next_is
from ptodialect.ir.standard.affine import fits_in_64_bits, results_text
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.kinds import element, index_list

_WORDS = ("floordiv", "ceildiv", "mod")
_VARIABLE = r"\b([ds])(\d+)"


def _map_of(plan: Plan) -> Any:
    attribute: Any = plan.op.properties["map"]
    return attribute.data


class _Inputs(Piece):
    """`(%dimensions)[%symbols]`, after the map."""

    keys: tuple[str, ...] = ("inputs",)

    def parse(self, parser: Parser, draft: Draft) -> None:
        map: Any = draft.properties["map"]
        dimensions = parser.parse_op_args_list()
        symbols = (
            parser.parse_optional_comma_separated_list(
                parser.Delimiter.SQUARE, parser.parse_unresolved_operand
            )
            or []
        )
        if (len(dimensions), len(symbols)) != (map.data.num_dims, map.data.num_symbols):
            parser.raise_error(
                "the map needs one operand for each of its dimensions and symbols", draft.start
            )
        draft.operands["inputs"] = dimensions + symbols

    def fits(self, plan: Plan) -> bool:
        return bool(_map_of(plan).num_dims + _map_of(plan).num_symbols == len(plan.values["inputs"]))

    def print(self, printer: Printer, plan: Plan) -> None:
        inputs, count = plan.values["inputs"], _map_of(plan).num_dims
        printer.print_operands(inputs[:count])
        if inputs[count:]:
            with printer.in_square_brackets():
                printer.print_list(inputs[count:], printer.print_ssa_value)


class _Subscripts(_Inputs):
    """`%i + 1, symbol(%n)`: a map with its operands in the places of its variables."""

    keys = ("inputs", "map")

    def parse(self, parser: Any, draft: Draft) -> None:
        start, words = parser.pos, []
        variables: dict[str, dict[tuple[str, int], tuple[str, Any]]] = {"d": {}, "s": {}}
        while not next_is(parser, "]"):
            letter, token = "s" if parser.accept("symbol") else "d", parser.token
            if letter == "s" or next_is(parser, "%"):
                with parser.in_parens() if letter == "s" else nullcontext():
                    value = parser.parse_unresolved_operand()
                known, fresh = variables[letter], f"{letter}{len(variables[letter])}"
                words.append(known.setdefault((value.span.text, value.index), (fresh, value))[0])
            elif token.kind in (MLIRTokenKind.EOF, MLIRTokenKind.BARE_IDENT) and token.text not in _WORDS:
                parser.raise_error("expected a subscript or ']'")
            else:
                words.append(parser.advance().text)
        dimensions, symbols = (", ".join(name for name, _ in known.values()) for known in variables.values())
        try:
            map = Parser(parser.ctx, f"({dimensions})[{symbols}] -> ({' '.join(words)})").parse_affine_map()
        except ParseError:
            parser.raise_error("these subscripts are not affine expressions", start)
        if not fits_in_64_bits(map):
            parser.raise_error("a constant in these subscripts does not fit in 64 bits", start)
        draft.properties["map"] = AffineMapAttr(map)
        draft.operands["inputs"] = [value for known in variables.values() for _, value in known.values()]

    def fits(self, plan: Plan) -> bool:
        inputs, map = plan.values["inputs"], _map_of(plan)
        # A reader numbers the variables as they first appear.
        used = dict.fromkeys(re.findall(_VARIABLE, results_text(map)))
        wanted = [
            (letter, str(i))
            for letter, count in (("d", map.num_dims), ("s", map.num_symbols))
            for i in range(count)
        ]
        return (
            len(set(inputs)) == len(inputs) == len(wanted)
            and sorted(used, key=lambda variable: variable[0]) == wanted
        )

    def print(self, printer: Any, plan: Plan) -> None:
        map, names = _map_of(plan), [printer.spelling(value) for value in plan.values["inputs"]]

        def spelled(match: re.Match[str]) -> Any:
            return (
                names[int(match[2])] if match[1] == "d" else f"symbol({names[map.num_dims + int(match[2])]})"
            )

        printer.print_string(re.sub(_VARIABLE, spelled, results_text(map)))


class Mapped(StandardOp):
    directives = {"inputs": _Inputs(), "subscripts": _Subscripts()}
    leans_on_xdsl = True
    map = prop(Instances(AffineMapAttr, "an affine map"))


class Apply(Mapped, ops="apply min max"):
    syntax = "#map$inputs{attrs}"
    inputs = index_list()
    result = gives(INDEX)


class Load(Mapped, ops="load"):
    syntax = "%source[$subscripts]{attrs} : !source"
    merges_operands = True
    source = operand(MEMREF)
    inputs = index_list()
    result = gives(infer=element("source"))


class Store(Mapped, ops="store"):
    syntax = "%value, %target[$subscripts]{attrs} : !target"
    merges_operands = True
    value = operand(infer=element("target"))
    target = operand(MEMREF)
    inputs = index_list()
