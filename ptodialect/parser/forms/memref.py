"""The syntax of `memref`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    MemRefType,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnitAttr,
    i32,
    i64,
)

from ptodialect.ir.standard.types import integers
from ptodialect.parser.forms import Form
from ptodialect.parser.forms.template import Choice, Directive, Parts, Property, Template, each
from ptodialect.parser.lexer import PERCENT
from ptodialect.parser.literals import dense_elements

if TYPE_CHECKING:
    from xdsl.ir import Attribute

    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter


class Mixed(Directive):
    """`[%a, 4]`: constants, held in a property with a marker at the place of each operand."""

    def __init__(self, group: str, key: str, type_: Attribute = i64, marker: int = DYNAMIC_INDEX) -> None:
        self.group, self.keys, self.type, self.marker = group, (key,), type_, marker

    def read(self, parser: Parser, parts: Parts) -> None:
        operands = parts.operands[self.group] = []

        def item() -> int:
            if parser.token.kind is not PERCENT:
                return parser.int64()
            operands.append(parser.parse_unresolved_operand())
            return self.marker

        parser.require("[")
        parts.properties[self.keys[0]] = DenseArrayBase.from_list(self.type, parser.listed(item, "]"))

    def fits(self, parts: Parts) -> bool:
        values = integers(parts.properties.get(self.keys[0]), self.type)
        return values is not None and values.count(self.marker) == len(parts.operands[self.group])

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        operands = map(printer.spelling, parts.operands[self.group])
        values = parts.properties[self.keys[0]].get_values()
        printer.write(f"[{', '.join(next(operands) if v == self.marker else str(v) for v in values)}]")


class _Alignment(Directive):
    keys = ("alignment",)

    def read(self, parser: Parser, parts: Parts) -> None:
        parts.properties["alignment"] = IntegerAttr(parser.int64(), i32)

    def fits(self, parts: Parts) -> bool:
        return isinstance(value := parts.properties.get("alignment"), IntegerAttr) and value.type == i32

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        parts.properties["alignment"].print_without_type(printer)


class _Global(Directive):
    """`"private" constant @name : memref<2xi32> = dense<[1, 2]>`."""

    keys = ("sym_visibility", "constant", "sym_name", "type", "initial_value")

    def read(self, parser: Parser, parts: Parts) -> None:
        properties = parts.properties
        if (visibility := parser.parse_optional_str_literal()) is not None:
            properties["sym_visibility"] = StringAttr(visibility)
        if parser.accept("constant"):
            properties["constant"] = UnitAttr()
        properties["sym_name"] = parser.parse_symbol_name()
        parser.require(":")
        start, properties["type"] = parser.pos, parser.parse_type()
        if (contents := _contents(properties["type"])) is None:
            parser.fail(start, "a global needs a memref type with a static shape")
        if parser.accept("="):
            if parser.token.text not in ("uninitialized", "dense"):
                parser.expected("'uninitialized' or a dense constant")
            is_unset = parser.accept("uninitialized")
            properties["initial_value"] = UnitAttr() if is_unset else dense_elements(parser, contents)

    def fits(self, parts: Parts) -> bool:
        get = parts.properties.get
        value, contents = get("initial_value", UnitAttr()), _contents(get("type"))
        return (
            contents is not None
            and isinstance(get("sym_name"), StringAttr)
            and isinstance(get("sym_visibility", get("sym_name")), StringAttr)
            and isinstance(get("constant", UnitAttr()), UnitAttr)
            and (
                value == UnitAttr()
                or (isinstance(value, DenseIntOrFPElementsAttr) and value.type == contents)
            )
        )

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        properties = parts.properties
        if "sym_visibility" in properties:
            printer.write(f" {printer.text_of(properties['sym_visibility'])}")
        printer.write(" constant " if "constant" in properties else " ")
        printer.print_symbol_name(properties["sym_name"])
        printer.write(f" : {printer.text_of(properties['type'])}")
        if (value := properties.get("initial_value")) is not None:
            text = printer.text_of(value).rpartition(" : tensor<")[0]
            printer.write(f" = {text or 'uninitialized'}")


def _contents(type_: object) -> Attribute | None:
    """The type of the constant that fills a memref."""
    if not isinstance(type_, MemRefType) or DYNAMIC_INDEX in type_.get_shape():
        return None
    return TensorType(type_.element_type, type_.shape)


WINDOW = {name: Mixed(name, f"static_{name}") for name in ("offsets", "sizes", "strides")}
WINDOW_OPERANDS = "offsets*:index sizes*:index strides*:index"
_WINDOW_SIGNATURE = f"m:T {WINDOW_OPERANDS} -> R"
_UPDATES = "addf addi assign maximumf maxs maxu minimumf mins minu mulf muli ori andi maxnumf minnumf"

FORMS: dict[str, Form] = {
    **each("alloc alloca", Template("(%a*)<<[%b*]>>{} : T", "a*:index b*:index -> T")),
    "dealloc": Template(" %m{} : T", "m:T ->"),
    "load": Template(" %m[%i*]{} : T", "m:T i*:index -> element(T)"),
    "store": Template(" %v, %m[%i*]{} : T", "v:element(T) m:T i*:index ->"),
    "copy": Template(" %a, %b{} : A to B", "a:A b:B ->"),
    "dim": Template("{} %m, %i : T", "m:T i:index -> index"),
    "rank": Template(" %m{} : T", "m:T -> index"),
    **each("cast memory_space_cast", Template(" %m{} : T to R", "m:T -> R")),
    "extract_aligned_pointer_as_index": Template(" %m : T -> R{}", "m:T -> R"),
    "extract_strided_metadata": Template(" %m : T -> R*{}", "m:T -> R*"),
    "get_global": Template(" $name : T{}", "-> T", name=Property("name", SymbolRefAttr, "a global")),
    "global": Template("$whole{}", "->", whole=_Global()),
    "assume_alignment": Template(" %m, $bytes{} : T", "m:T ->", bytes=_Alignment()),
    "atomic_rmw": Template(
        "$kind %v, %m[%i*]{} : (V, T) -> R", "v:V m:T i*:index -> R", kind=Choice("kind", _UPDATES)
    ),
    "view": Template(" %m[%o][%s*]{} : T to R", "m:T o:index s*:index -> R"),
    "subview": Template(" %m$offsets $sizes $strides{} : T to R", _WINDOW_SIGNATURE, **WINDOW),
    "reinterpret_cast": Template(
        " %m to offset: $offsets, sizes: $sizes, strides: $strides{} : T to R", _WINDOW_SIGNATURE, **WINDOW
    ),
}
