"""The syntax of the simpler `tensor` ops."""

from ptodialect.parser.forms import Form
from ptodialect.parser.forms.memref import WINDOW, WINDOW_OPERANDS
from ptodialect.parser.forms.template import Template, each

FORMS: dict[str, Form] = {
    "empty": Template("(%s*){} : T", "s*:index -> T"),
    "extract": Template(" %t[%i*]{} : T", "t:T i*:index -> element(T)"),
    "insert": Template(" %v into %t[%i*]{} : T", "v:element(T) t:T i*:index -> T"),
    "dim": Template("{} %t, %i : T", "t:T i:index -> index"),
    "rank": Template(" %t{} : T", "t:T -> index"),
    **each("cast bitcast", Template(" %t{} : T to R", "t:T -> R")),
    "from_elements": Template(" %e*{} : T", "e*:element(T) -> T"),
    "splat": Template(" %e<<[%s*]>>{} : T", "e:element(T) s*:index -> T"),
    "extract_slice": Template(
        " %t$offsets $sizes $strides{} : T to R", f"t:T {WINDOW_OPERANDS} -> R", **WINDOW
    ),
    "insert_slice": Template(
        " %s into %t$offsets $sizes $strides{} : S into T", f"s:S t:T {WINDOW_OPERANDS} -> T", **WINDOW
    ),
}
