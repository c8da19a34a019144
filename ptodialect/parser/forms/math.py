"""The syntax of `math`."""

from xdsl.dialects.arith import FastMathFlagsAttr
from xdsl.ir import Attribute

from ptodialect.ir.standard.lookup import UNARY_MATH
from ptodialect.parser.forms import Form
from ptodialect.parser.forms.arith import FAST
from ptodialect.parser.forms.template import Template, each


class _Fast(Template):
    def __init__(self, operands: str, types: str, signature: str) -> None:
        super().__init__(f" {operands}$flags{{}} : {types}", signature, flags=FAST)

    def settle(self, properties: dict[str, Attribute]) -> None:
        properties.setdefault("fastmath", FastMathFlagsAttr("none"))


FORMS: dict[str, Form] = {
    **each(UNARY_MATH, _Fast("%a", "T", "a:T -> T")),
    **each("atan2 copysign powf", _Fast("%a, %b", "T", "a:T b:T -> T")),
    "fma": _Fast("%a, %b, %c", "T", "a:T b:T c:T -> T"),
    "fpowi": _Fast("%a, %b", "T, P", "a:T b:P -> T"),
    **each("absi ctlz ctpop cttz", Template(" %a{} : T", "a:T -> T")),
    "ipowi": Template(" %a, %b{} : T", "a:T b:T -> T"),
}
