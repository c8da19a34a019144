"""The syntax of `arith`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr
from xdsl.dialects.builtin import i1, i32
from xdsl.ir import TypeAttribute

from ptodialect.parser.forms import Form
from ptodialect.parser.forms.template import Choice, Directive, Flags, Parts, Template, each

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter


class _TypedValue(Directive):
    """A constant, whose type is the result's."""

    keys = ("value",)

    def read(self, parser: Parser, parts: Parts) -> None:
        start = parser.pos
        parts.properties["value"] = value = parser.parse_attribute()
        parts.types["T"] = getattr(value, "type", None)
        if not isinstance(parts.types["T"], TypeAttribute):
            parser.fail(start, "expected a constant with a type, such as 1 : i32")

    def fits(self, parts: Parts) -> bool:
        return bool(getattr(parts.properties.get("value"), "type", None) == parts.types["T"])

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        printer.print_attribute(parts.properties["value"])


class _SelectTypes(Directive):
    """The result's type, after the condition's unless that is i1."""

    def read(self, parser: Parser, parts: Parts) -> None:
        first = parser.parse_type()
        parts.types["C"], parts.types["T"] = (
            (first, parser.parse_type()) if parser.accept(",") else (i1, first)
        )

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        types = [parts.types["C"], parts.types["T"]]
        printer.print_list(types[types[0] == i1 :], printer.print_attribute)


FAST = Flags("fastmath", "fastmath", FastMathFlagsAttr)
_OPTIONALLY_FAST = Flags("fastmath", "fastmath", FastMathFlagsAttr, has_default=False)
_OVERFLOW = Flags("overflow", "overflowFlags", IntegerOverflowAttr)
_ROUNDING = Choice(
    "roundingmode", "to_nearest_even downward upward toward_zero to_nearest_away", type_=i32, optional=True
)
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
_FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
_BINARY, _COMPARISON, _CAST = "a:T b:T -> T", "a:T b:T -> bools(T)", "a:T -> R"

FORMS: dict[str, Form] = {
    "constant": Template("{} $value", "-> T", value=_TypedValue()),
    **each("addi subi muli shli", Template(" %a, %b$flags{} : T", _BINARY, flags=_OVERFLOW)),
    **each(
        "divsi divui ceildivsi ceildivui floordivsi remsi remui "
        "minsi minui maxsi maxui andi ori xori shrsi shrui",
        Template(" %a, %b{} : T", _BINARY),
    ),
    **each(
        "addf subf mulf divf remf minimumf maximumf minnumf maxnumf",
        Template(" %a, %b$flags{} : T", _BINARY, flags=FAST),
    ),
    "negf": Template(" %a$flags{} : T", "a:T -> T", flags=FAST),
    "addui_extended": Template(" %a, %b{} : T, C", "a:T b:T -> T C"),
    **each("mulsi_extended mului_extended", Template(" %a, %b{} : T", "a:T b:T -> T T")),
    "cmpi": Template("$how, %a, %b{} : T", _COMPARISON, how=Choice("predicate", INTEGER_PREDICATES)),
    "cmpf": Template(
        "$how, %a, %b$flags{} : T", _COMPARISON, how=Choice("predicate", _FLOAT_PREDICATES), flags=FAST
    ),
    "select": Template(" %c, %a, %b{} : $types", "c:C a:T b:T -> T", types=_SelectTypes()),
    **each(
        "bitcast index_cast index_castui extsi extui trunci fptosi fptoui sitofp uitofp",
        Template(" %a{} : T to R", _CAST),
    ),
    "extf": Template(" %a$flags{} : T to R", _CAST, flags=_OPTIONALLY_FAST),
    "truncf": Template(" %a$rounding$flags{} : T to R", _CAST, rounding=_ROUNDING, flags=_OPTIONALLY_FAST),
}
