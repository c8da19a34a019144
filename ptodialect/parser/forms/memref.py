"""The syntax of `memref`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, SymbolRefAttr, i64

from ptodialect.ir.standard.types import integers
from ptodialect.parser.forms import Form
from ptodialect.parser.forms.template import Directive, Parts, Property, Template, each
from ptodialect.parser.lexer import PERCENT

if TYPE_CHECKING:
    from xdsl.ir import Attribute

    from ptodialect.parser.core import Parser
    from ptodialect.printers.mlir import MLIRPrinter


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
        parts.properties[self.keys[0]] = DenseArrayBase.from_list(self.type, parser.listed(item, "]"))  # type: ignore[call-overload]

    def fits(self, parts: Parts) -> bool:
        values = integers(parts.properties.get(self.keys[0]), self.type)
        return values is not None and values.count(self.marker) == len(parts.operands[self.group])

    def write(self, printer: MLIRPrinter, parts: Parts) -> None:
        operands = map(printer.spelling, parts.operands[self.group])
        values = parts.properties[self.keys[0]].get_values()
        printer.write(f"[{', '.join(next(operands) if v == self.marker else str(v) for v in values)}]")


_WINDOW = {name: Mixed(name, f"static_{name}") for name in ("offsets", "sizes", "strides")}
_WINDOW_SIGNATURE = "m:T offsets*:index sizes*:index strides*:index -> R"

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
    "view": Template(" %m[%o][%s*]{} : T to R", "m:T o:index s*:index -> R"),
    "subview": Template(" %m$offsets $sizes $strides{} : T to R", _WINDOW_SIGNATURE, **_WINDOW),
    "reinterpret_cast": Template(
        " %m to offset: $offsets, sizes: $sizes, strides: $strides{} : T to R", _WINDOW_SIGNATURE, **_WINDOW
    ),
}
