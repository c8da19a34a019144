"""The syntax of the `affine` ops that apply a map."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.parser import Parser as StockParser
from xdsl.utils.exceptions import ParseError
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from ptodialect.ir.standard.affine import fits_in_64_bits, results_text
from ptodialect.parser.forms import Form
from ptodialect.parser.forms.template import Directive, Parts, Template, each
from ptodialect.parser.lexer import BARE, PERCENT

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter

_WORDS = ("floordiv", "ceildiv", "mod")
_VARIABLE = r"\b([ds])(\d+)"


class _Applied(Directive):
    """`affine_map<...>(%dimensions)[%symbols]`."""

    keys = ("map",)

    def read(self, parser: Parser, parts: Parts) -> None:
        start = parser.pos
        if not isinstance(map_ := parser.parse_attribute(), AffineMapAttr):
            parser.fail(start, "expected an affine map")
        dimensions = parser.parse_op_args_list()
        symbols = parser.listed(parser.parse_unresolved_operand, "]") if parser.accept("[") else []
        if (len(dimensions), len(symbols)) != (map_.data.num_dims, map_.data.num_symbols):
            parser.fail(start, "the map needs one operand for each of its dimensions and symbols")
        parts.properties["map"], parts.operands["i"] = map_, dimensions + symbols

    def fits(self, parts: Parts) -> bool:
        map_ = parts.properties.get("map")
        return isinstance(map_, AffineMapAttr) and map_.data.num_dims + map_.data.num_symbols == len(
            parts.operands["i"]
        )

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        map_, operands = parts.properties["map"], parts.operands["i"]
        printer.print_attribute(map_)
        printer.print_operands(operands[: map_.data.num_dims])
        if symbols := operands[map_.data.num_dims :]:
            printer.write(f"[{', '.join(map(printer.spelling, symbols))}]")


class _Subscripts(_Applied):
    """`[%i + 1, symbol(%n)]`: a map with its operands in the places of its variables."""

    def read(self, parser: Parser, parts: Parts) -> None:
        start, words = parser.pos, []
        variables: dict[str, dict[tuple[str, int], tuple[str, Any]]] = {"d": {}, "s": {}}
        parser.require("[")
        while not parser.accept("]"):
            letter = "s" if parser.accept("symbol") else "d"
            if letter == "s" or parser.token.kind is PERCENT:
                operand = (
                    parser.parse_op_args_list()[0] if letter == "s" else parser.parse_unresolved_operand()
                )
                known, fresh = variables[letter], f"{letter}{len(variables[letter])}"
                words.append(known.setdefault((operand.span.text, operand.index), (fresh, operand))[0])
            elif parser.token.kind is Kind.EOF or (
                parser.token.kind is BARE and parser.token.text not in _WORDS
            ):
                parser.expected("a subscript or ']'")
            else:
                words.append(parser.advance().text)
        dimensions, symbols = (", ".join(name for name, _ in known.values()) for known in variables.values())
        try:
            map_ = StockParser(
                parser.ctx, f"({dimensions})[{symbols}] -> ({' '.join(words)})"
            ).parse_affine_map()
        except ParseError:
            parser.fail(start, "these subscripts are not affine expressions")
        if not fits_in_64_bits(map_):
            parser.fail(start, "a constant in these subscripts does not fit in 64 bits")
        parts.properties["map"] = AffineMapAttr(map_)
        parts.operands["i"] = [operand for known in variables.values() for _, operand in known.values()]

    def fits(self, parts: Parts) -> bool:
        if not super().fits(parts) or len(set(parts.operands["i"])) != len(parts.operands["i"]):
            return False
        # A reader numbers the variables as they first appear.
        map_ = parts.properties["map"].data
        used = dict.fromkeys(re.findall(_VARIABLE, results_text(map_)))
        wanted = [("d", str(i)) for i in range(map_.num_dims)] + [
            ("s", str(i)) for i in range(map_.num_symbols)
        ]
        return sorted(used, key=lambda variable: variable[0]) == wanted

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        map_, names = parts.properties["map"].data, list(map(printer.spelling, parts.operands["i"]))

        def operand(match: re.Match[str]) -> str:
            return (
                names[int(match[2])] if match[1] == "d" else f"symbol({names[map_.num_dims + int(match[2])]})"
            )

        printer.write(f"[{re.sub(_VARIABLE, operand, results_text(map_))}]")


class _Access(Template):
    merges_operands = True


FORMS: dict[str, Form] = {
    **each("apply min max", Template(" $map{}", "i*:index -> index", map=_Applied())),
    "load": _Access(" %m$at{} : T", "m:T i*:index -> element(T)", at=_Subscripts()),
    "store": _Access(" %v, %m$at{} : T", "v:element(T) m:T i*:index ->", at=_Subscripts()),
}
