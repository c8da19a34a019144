"""The syntax of the `llvm` ops that scalar code in kernels uses."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, i32, i64
from xdsl.ir import Attribute, TypeAttribute

from ptodialect.parser.forms import Form
from ptodialect.parser.forms.arith import INTEGER_PREDICATES
from ptodialect.parser.forms.cf import BRANCH, CONDITIONAL_BRANCH
from ptodialect.parser.forms.memref import Mixed
from ptodialect.parser.forms.template import Choice, Directive, Flags, Parts, Property, Switch, Template, each

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter

_ORDERINGS = {"unordered": 1, "monotonic": 2, "acquire": 4, "release": 5, "acq_rel": 6, "seq_cst": 7}
_NOT_ATOMIC = IntegerAttr(0, i64)


class _Atomic(Directive):
    """`atomic syncscope("name") ordering`."""

    keys = ("ordering", "syncscope")

    def read(self, parser: Parser, parts: Parts) -> None:
        if not parser.accept("atomic"):
            return
        if parser.accept("syncscope"):
            with parser.in_parens():
                parts.properties["syncscope"] = parser.parse_attribute()
        if parser.token.text not in _ORDERINGS:
            parser.expected(f"one of {', '.join(_ORDERINGS)}")
        parts.properties["ordering"] = IntegerAttr(_ORDERINGS[parser.advance().text], i64)

    def _word(self, parts: Parts) -> str | None:
        ordering = parts.properties.get("ordering")
        return next(
            (word for word, number in _ORDERINGS.items() if ordering == IntegerAttr(number, i64)), None
        )

    def fits(self, parts: Parts) -> bool:
        is_plain = parts.properties.get("ordering", _NOT_ATOMIC) == _NOT_ATOMIC
        return "syncscope" not in parts.properties if is_plain else self._word(parts) is not None

    def write(self, printer: FormPrinter, parts: Parts) -> None:
        if word := self._word(parts):
            scope = parts.properties.get("syncscope")
            printer.write(f" atomic{f' syncscope({printer.text_of(scope)})' if scope else ''} {word}")


class _Access(Template):
    def settle(self, properties: dict[str, Attribute]) -> None:
        properties.setdefault("ordering", _NOT_ATOMIC)


class _Wrapping(Template):
    def settle(self, properties: dict[str, Attribute]) -> None:
        # xDSL's classes hold these flags in a later MLIR's way, and both agree on their absence.
        if isinstance(flags := properties.get("overflowFlags"), llvm.OverflowAttr) and not flags.data:
            del properties["overflowFlags"]


class _ElementPointer(Template):
    implied: ClassVar[dict[str, Attribute]] = {"noWrapFlags": IntegerAttr(0, i32)}

    def settle(self, properties: dict[str, Attribute]) -> None:
        properties.setdefault("noWrapFlags", self.implied["noWrapFlags"])


_ELEMENT = Property("elem_type", TypeAttribute, "a type")
_VOLATILE = Switch("volatile", "volatile_")
_BINARY = "a:T b:T -> T"
# The function type lists the types of both groups.
_ADDRESS = "p:inputs(F) i*:inputs(F) -> outputs(F)"

FORMS: dict[str, Form] = {
    "alloca": Template(
        "$inalloca %n x $element{} : F",
        "n:inputs(F) -> outputs(F)",
        inalloca=Switch("inalloca", "inalloca"),
        element=_ELEMENT,
    ),
    "getelementptr": _ElementPointer(
        "$inbounds %p$indices{} : F, $element",
        _ADDRESS,
        inbounds=Switch("inbounds", "inbounds"),
        indices=Mixed("i", "rawConstantIndices", i32, -(1 << 31)),
        element=_ELEMENT,
    ),
    "load": _Access(
        "$volatile %p$atomic$invariant{} : P -> T",
        "p:P -> T",
        volatile=_VOLATILE,
        atomic=_Atomic(),
        invariant=Switch("invariant", "invariant"),
    ),
    "store": _Access("$volatile %v, %p$atomic{} : T, P", "v:T p:P ->", volatile=_VOLATILE, atomic=_Atomic()),
    **each(
        "add sub mul shl",
        _Wrapping(
            " %a, %b$flags{} : T", _BINARY, flags=Flags("overflow", "overflowFlags", llvm.OverflowAttr)
        ),
    ),
    **each(
        "sdiv udiv srem urem and or xor ashr lshr fadd fsub fmul fdiv frem",
        Template(" %a, %b{} : T", _BINARY),
    ),
    "fneg": Template(" %a{} : T", "a:T -> T"),
    "icmp": Template(
        "$how %a, %b{} : T", "a:T b:T -> bools(T)", how=Choice("predicate", INTEGER_PREDICATES, quoted=True)
    ),
    "select": Template(" %c, %a, %b{} : C, T", "c:C a:T b:T -> T"),
    **each(
        "bitcast trunc sext zext fpext fptrunc sitofp uitofp fptosi fptoui inttoptr ptrtoint addrspacecast",
        Template(" %a{} : T to R", "a:T -> R"),
    ),
    "extractelement": Template(" %v[%i : I]{} : T", "v:T i:I -> element(T)"),
    "insertelement": Template(" %e, %v[%i : I]{} : T", "v:T e:element(T) i:I -> T"),
    "mlir.constant": Template("($value){} : T", "-> T", value=Property("value", Attribute, "a constant")),
    **each("mlir.undef mlir.poison mlir.zero", Template("{} : T", "-> T")),
    "br": BRANCH,
    "cond_br": CONDITIONAL_BRANCH,
    "return": Template("{}<< %a* : A*>>", "a*:A* ->"),
    "unreachable": Template("{}", "->"),
}
