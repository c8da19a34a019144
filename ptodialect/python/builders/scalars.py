"""`ops.arith` and `ops.math`, made from the ops' declarations."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, Literal

from xdsl.dialects.builtin import LocationAttr, f32, i1
from xdsl.ir import Attribute, SSAValue, TypeAttribute

from ptodialect.ir.kinds import ANY, Kind
from ptodialect.ir.standard.types import with_element
from ptodialect.python.builders.caller import wrong_kind
from ptodialect.python.builders.cursor import insert_standard
from ptodialect.python.builders.literals import Attrs
from ptodialect.python.builders.signatures import checked
from ptodialect.python.builders.value import Operand, Value, as_is, common_type, of_type
from ptodialect.standard.arith import Cast, Comparison, Select
from ptodialect.standard.declaration import StandardOp, declarations_in
from ptodialect.standard.kinds import FLOATS


def _alike(kind: Kind, **operands: Operand) -> list[SSAValue]:
    """The operands, all of one type of this kind. A Python number takes the type of the other operand."""
    type = common_type(list(operands.values()))
    if kind is FLOATS and not any(isinstance(each, Value) for each in operands.values()):
        type = f32
    for name, given in operands.items():
        if not kind.accepts(given.type if isinstance(given, Value) else type):
            raise wrong_kind(name, kind, given)
    return [of_type(name, given, type) for name, given in operands.items()]


def _builder(name: str, declared: type[StandardOp]) -> Callable[..., Value]:
    fields: Any = declared.forms().declaration
    kind = fields.operands[0].kind

    def build(operands: list[SSAValue], type: Attribute | None, *rest: Any, **properties: Any) -> Value:
        return Value(
            insert_standard(name, operands, [type or operands[-1].type], *rest, **properties).results[0]
        )

    def unary(value: Operand, *, attrs: Attrs | None = None, loc: LocationAttr | None = None) -> Value:
        return build(_alike(kind, value=value), None, attrs, loc)

    def binary(
        lhs: Operand, rhs: Operand, *, attrs: Attrs | None = None, loc: LocationAttr | None = None
    ) -> Value:
        return build(_alike(kind, lhs=lhs, rhs=rhs), None, attrs, loc)

    def cast(
        value: Operand, type: TypeAttribute, *, attrs: Attrs | None = None, loc: LocationAttr | None = None
    ) -> Value:
        if not kind.accepts((operand := as_is("value", value)).type):
            raise wrong_kind("value", kind, value)
        return build([operand], type, attrs, loc)

    def compare(
        predicate: str,
        lhs: Operand,
        rhs: Operand,
        *,
        attrs: Attrs | None = None,
        loc: LocationAttr | None = None,
    ) -> Value:
        operands = _alike(kind, lhs=lhs, rhs=rhs)
        return build(
            operands, with_element(operands[0].type, i1), attrs, loc, predicate=words.encode(predicate)
        )

    def select(
        condition: Value | bool,
        if_true: Operand,
        if_false: Operand,
        *,
        attrs: Attrs | None = None,
        loc: LocationAttr | None = None,
    ) -> Value:
        choices, test = _alike(ANY, if_true=if_true, if_false=if_false), as_is("condition", condition)
        if test.type not in (i1, with_element(choices[0].type, i1)):
            raise wrong_kind("condition", "of type i1", condition)
        return build([test, *choices], None, attrs, loc)

    if issubclass(declared, Comparison):
        words = fields.fields["predicate"].kind
        compare.__annotations__["predicate"] = Literal[tuple(words.numbers)]
        return compare
    if issubclass(declared, Cast | Select):
        return cast if issubclass(declared, Cast) else select
    return unary if len(fields.operands) == 1 else binary


@cache
def builders_in(dialect: str) -> dict[str, Any]:
    """What `ops.arith` or `ops.math` offers."""
    builders = {}
    for name, declared in declarations_in(dialect).items():
        if (short := name.partition(".")[2]) in declared.builders:
            function = _builder(name, declared)
            function.__name__ = function.__qualname__ = short
            function.__doc__ = declared.builders[short]
            builders[short] = checked(function)
    return builders
