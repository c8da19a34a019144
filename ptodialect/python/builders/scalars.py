"""The few shapes that the builders of `ops.arith` and `ops.math` come in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from xdsl.dialects.builtin import AnyFloat, LocationAttr, TensorType, VectorType, f32, i1
from xdsl.ir import Attribute, SSAValue, TypeAttribute

from ptodialect.ir.kinds import Kind
from ptodialect.python.builders.caller import wrong_kind
from ptodialect.python.builders.cursor import insert_standard
from ptodialect.python.builders.literals import Attrs
from ptodialect.python.builders.signatures import checked
from ptodialect.python.builders.value import Operand, Value, as_is, common_type, is_integer, of_type

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


def _lane(type: Attribute) -> Attribute:
    return type.element_type if isinstance(type, VectorType | TensorType) else type


INTEGERS = Kind("an index or a signless integer", lambda type: is_integer(_lane(type)))
FLOATS = Kind("a float", lambda type: isinstance(_lane(type), AnyFloat))


class ScalarOp(NamedTuple):
    """What the Python printer needs to know of a builder; each has one as `.scalar_op`."""

    operands: int
    kind: Kind
    is_cast: bool = False


class Unary(Protocol):
    def __call__(
        self, value: Operand, *, attrs: Attrs | None = ..., loc: LocationAttr | None = ...
    ) -> Value: ...


class Binary(Protocol):
    def __call__(
        self, lhs: Operand, rhs: Operand, *, attrs: Attrs | None = ..., loc: LocationAttr | None = ...
    ) -> Value: ...


class Cast(Protocol):
    def __call__(
        self,
        value: Operand,
        type: TypeAttribute,
        *,
        attrs: Attrs | None = ...,
        loc: LocationAttr | None = ...,
    ) -> Value: ...


def alike(kind: Kind, **operands: Operand) -> list[SSAValue]:
    """The operands, all of one type of this kind."""
    type = common_type(list(operands.values()))
    if kind is FLOATS and not any(isinstance(each, Value) for each in operands.values()):
        type = f32
    for name, given in operands.items():
        if not kind.accepts(given.type if isinstance(given, Value) else type):
            raise wrong_kind(name, kind, given)
    return [of_type(name, given, type) for name, given in operands.items()]


def truth_type(type: Attribute) -> Attribute:
    """What comparing two values of this type gives."""
    if isinstance(type, VectorType):
        return VectorType(i1, type.shape, type.scalable_dims)
    return TensorType(i1, type.shape, type.encoding) if isinstance(type, TensorType) else i1


def _builder(function: FunctionT, name: str, doc: str, scalar_op: ScalarOp) -> Any:
    function.__name__ = function.__qualname__ = name.partition(".")[2]
    function.__doc__ = doc
    vars(function)["scalar_op"] = scalar_op
    return checked(function)


def _same_type(
    name: str, operands: Sequence[SSAValue], attrs: Attrs | None, loc: LocationAttr | None
) -> Value:
    return Value(insert_standard(name, operands, [operands[0].type], attrs, loc).results[0])


def unary(name: str, kind: Kind, doc: str) -> Unary:
    def build(value: Operand, *, attrs: Attrs | None = None, loc: LocationAttr | None = None) -> Value:
        return _same_type(name, alike(kind, value=value), attrs, loc)

    builder: Unary = _builder(build, name, doc, ScalarOp(1, kind))
    return builder


def binary(name: str, kind: Kind, doc: str) -> Binary:
    def build(
        lhs: Operand, rhs: Operand, *, attrs: Attrs | None = None, loc: LocationAttr | None = None
    ) -> Value:
        return _same_type(name, alike(kind, lhs=lhs, rhs=rhs), attrs, loc)

    builder: Binary = _builder(build, name, doc, ScalarOp(2, kind))
    return builder


def cast(name: str, kind: Kind, doc: str) -> Cast:
    def build(
        value: Operand, type: TypeAttribute, *, attrs: Attrs | None = None, loc: LocationAttr | None = None
    ) -> Value:
        operand = as_is("value", value)
        if not kind.accepts(operand.type):
            raise wrong_kind("value", kind, value)
        return Value(insert_standard(name, [operand], [type], attrs, loc).results[0])

    builder: Cast = _builder(build, name, doc, ScalarOp(1, kind, is_cast=True))
    return builder
