"""What MLIR 19 demands of the `arith` and `math` ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Signedness,
    TensorType,
    UnrankedTensorType,
    VectorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation

from ptodialect.ir.standard.attributes import VerbatimAttr
from ptodialect.ir.standard.lookup import UNARY_MATH
from ptodialect.ir.standard.types import element_of, with_element
from ptodialect.verifiers.standard import (
    Check,
    Symbols,
    Wrong,
    each,
    must_be,
    one_type,
    optional_property,
    types_of,
)


class Kind(NamedTuple):
    """A set of element types; vectors and tensors of them belong too."""

    name: str
    has: Callable[[Any], bool]

    def require(self, type_: Attribute, what: str) -> None:
        if not self.has(type_):
            must_be(self.has(element_of(type_)), what, self.name, type_)


def is_signless(type_: Attribute) -> bool:
    return isinstance(type_, IntegerType) and type_.signedness.data is Signedness.SIGNLESS


INTEGER = Kind("a signless integer", is_signless)
FLOAT = Kind("a float", lambda type_: isinstance(type_, AnyFloat))
INTEGER_OR_INDEX = Kind("a signless integer or index", lambda t: type(t) is IndexType or is_signless(t))
_INTEGER_OR_FLOAT = Kind("a signless integer or a float", lambda t: is_signless(t) or FLOAT.has(t))


def choice(op: Operation, name: str, count: int, type_: Attribute = i64) -> None:
    if (value := op.properties.get(name)) is None:
        raise Wrong(f"it needs the attribute '{name}'")
    is_right = isinstance(value, IntegerAttr) and value.type == type_ and 0 <= value.value.data < count
    must_be(is_right, f"'{name}'", f"an {type_} from 0 to {count - 1}", value)


def _flags(op: Operation) -> None:
    if op.properties:
        optional_property(op, "fastmath", FastMathFlagsAttr, "#arith.fastmath<...>")
        optional_property(op, "overflowFlags", IntegerOverflowAttr, "#arith.overflow<...>")


def _uniform(kind: Kind, operands: int, results: int = 1) -> Check:
    def check(op: Operation, _: Symbols) -> None:
        kind.require(one_type(types_of(op, operands, results)), "its type")
        _flags(op)

    return check


def _comparison(kind: Kind, predicates: int) -> Check:
    def check(op: Operation, _: Symbols) -> None:
        *operands, result = types_of(op, 2, 1)
        kind.require(one_type(operands, "its operands"), "the type of its operands")
        wanted = with_element(operands[0], i1)
        must_be(result is wanted or result == wanted, "its result", wanted, result)
        choice(op, "predicate", predicates)
        _flags(op)

    return check


def _same_shape(source: Any, target: Any) -> None:
    if source.name == target.name and not isinstance(source, VectorType | TensorType | MemRefType):
        return
    containers = [each for each in (source, target) if isinstance(each, VectorType | TensorType | MemRefType)]
    if (
        not containers
        and not isinstance(source, UnrankedTensorType)
        and not isinstance(target, UnrankedTensorType)
    ):
        return
    if isinstance(source, TensorType | UnrankedTensorType) and isinstance(
        target, TensorType | UnrankedTensorType
    ):
        if len(containers) < 2:
            return
    elif type(source) is not type(target):
        raise Wrong(f"{source} and {target} must both be scalars, or be containers of one kind")
    shapes = source.get_shape(), target.get_shape()
    if (
        len(shapes[0]) != len(shapes[1])
        or any(a != b and DYNAMIC_INDEX not in (a, b) for a, b in zip(*shapes, strict=True))
        or getattr(source, "scalable_dims", None) != getattr(target, "scalable_dims", None)
    ):
        raise Wrong(f"{source} and {target} must have one shape")


def _cast(
    source: Kind,
    target: Kind,
    rule: str = "",
    holds: Callable[[Any, Any], bool] | None = None,
    *,
    memrefs: bool = False,
) -> Check:
    def check(op: Operation, _: Symbols) -> None:
        types = types_of(op, 1, 1)
        if not (source.has(types[0]) and target.has(types[1])):
            _same_shape(*types)
            types = [
                t.element_type if memrefs and isinstance(t, MemRefType) else element_of(t) for t in types
            ]
            must_be(source.has(types[0]), "its operand", source.name, types[0])
            must_be(target.has(types[1]), "its result", target.name, types[1])
        if holds is not None and not holds(*types):
            raise Wrong(f"{rule}, but it casts {types[0]} to {types[1]}")
        if "roundingmode" in op.properties:
            choice(op, "roundingmode", 5, i32)
        _flags(op)

    return check


def _widening(kind: Kind) -> Check:
    return _cast(kind, kind, "the result must be wider", lambda a, b: a.bitwidth < b.bitwidth)


def _narrowing(kind: Kind) -> Check:
    return _cast(kind, kind, "the result must be narrower", lambda a, b: a.bitwidth > b.bitwidth)


def _constant(op: Operation, _: Symbols) -> None:
    (result,) = types_of(op, 0, 1)
    value: Any = op.properties.get("value")
    if value is None:
        raise Wrong("it needs the attribute 'value'")
    if type(value) is IntegerAttr and value.type is result and INTEGER_OR_INDEX.has(result):
        return
    if isinstance(value, VerbatimAttr):
        is_number = not value.text.data.startswith(('"', "#", "array", "distinct"))
    else:
        is_number = isinstance(value, IntegerAttr | FloatAttr | DenseIntOrFPElementsAttr | DenseResourceAttr)
    must_be(is_number, "its value", "an integer, a float or a dense constant", value)
    one_type([value.type, result], "its value and result")
    must_be(
        not isinstance(result, IntegerType) or is_signless(result), "an integer constant", "signless", result
    )


def _select(op: Operation, _: Symbols) -> None:
    condition, *others = types_of(op, 3, 1)
    flags = with_element(one_type(others, "its choices and result"), i1)
    must_be(condition in (i1, flags), "its condition", "i1" if flags == i1 else f"i1 or {flags}", condition)


def _add_with_carry(op: Operation, _: Symbols) -> None:
    *others, carry = types_of(op, 2, 2)
    INTEGER_OR_INDEX.require(one_type(others, "its operands and sum"), "its type")
    must_be(carry == with_element(others[0], i1), "its carry", with_element(others[0], i1), carry)


def _integer_power(op: Operation, _: Symbols) -> None:
    base, power, result = types_of(op, 2, 1)
    FLOAT.require(one_type([base, result], "its base and result"), "its base")
    INTEGER_OR_INDEX.require(power, "its power")
    _same_shape(base, power)
    _flags(op)


_INDEX_CAST = _cast(
    INTEGER_OR_INDEX,
    INTEGER_OR_INDEX,
    "exactly one side must be index",
    lambda a, b: isinstance(a, IndexType) != isinstance(b, IndexType),
    memrefs=True,
)
_INTEGER_BINARY = (
    "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui minsi minui maxsi maxui "
    "andi ori xori shli shrsi shrui"
)
CHECKS: dict[str, Check] = {
    "arith.constant": _constant,
    **each("arith", _INTEGER_BINARY, _uniform(INTEGER_OR_INDEX, 2)),
    **each("arith", "addf subf mulf divf remf minimumf maximumf minnumf maxnumf", _uniform(FLOAT, 2)),
    "arith.negf": _uniform(FLOAT, 1),
    "arith.addui_extended": _add_with_carry,
    **each("arith", "mulsi_extended mului_extended", _uniform(INTEGER_OR_INDEX, 2, 2)),
    "arith.cmpi": _comparison(INTEGER_OR_INDEX, 10),
    "arith.cmpf": _comparison(FLOAT, 16),
    "arith.select": _select,
    **each("arith", "extsi extui", _widening(INTEGER)),
    "arith.trunci": _narrowing(INTEGER),
    "arith.extf": _widening(FLOAT),
    "arith.truncf": _narrowing(FLOAT),
    **each("arith", "sitofp uitofp", _cast(INTEGER, FLOAT)),
    **each("arith", "fptosi fptoui", _cast(FLOAT, INTEGER)),
    **each("arith", "index_cast index_castui", _INDEX_CAST),
    "arith.bitcast": _cast(
        _INTEGER_OR_FLOAT,
        _INTEGER_OR_FLOAT,
        "the widths must be equal",
        lambda a, b: a.bitwidth == b.bitwidth,
        memrefs=True,
    ),
    **each("math", UNARY_MATH, _uniform(FLOAT, 1)),
    **each("math", "atan2 copysign powf", _uniform(FLOAT, 2)),
    "math.fma": _uniform(FLOAT, 3),
    "math.fpowi": _integer_power,
    **each("math", "absi ctlz ctpop cttz", _uniform(INTEGER_OR_INDEX, 1)),
    "math.ipowi": _uniform(INTEGER_OR_INDEX, 2),
}
