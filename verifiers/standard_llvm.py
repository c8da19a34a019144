"""What MLIR 19 demands of the `llvm` ops that scalar code in kernels uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import AnyFloat, IntegerAttr, VectorType, i1, i32, i64
from xdsl.dialects.llvm import FastMathAttr, OverflowAttr
from xdsl.ir import Attribute, Operation, TypeAttribute

from ptodialect.ir.standard.attributes import ForeignType
from ptodialect.ir.standard.types import integers, with_element
from ptodialect.verifiers.standard import (
    Check,
    Symbols,
    Wrong,
    each,
    must_be,
    one_type,
    optional_property,
    property_of,
    types_of,
)
from ptodialect.verifiers.standard_arith import FLOAT, INTEGER, Kind, choice, is_signless
from ptodialect.verifiers.standard_control import branch

_DYNAMIC = -(1 << 31)
_FLOATS = ("f16", "bf16", "f32", "f64", "f80", "f128")


def _name(type_: Attribute) -> str:
    return type_.attr_name.data if isinstance(type_, ForeignType) else type_.name


def _is_llvm(type_: Any) -> bool:
    """Whether LLVM has such a type."""
    if isinstance(type_, VectorType):
        return len(type_.shape) == 1 and _is_llvm(type_.element_type)
    return is_signless(type_) or type_.name in _FLOATS or _name(type_).startswith("llvm.")


def _is_vector(type_: Attribute) -> bool:
    return _name(type_) in ("vector", "llvm.vec")


_POINTER = Kind("an !llvm.ptr", lambda type_: type_.name == "llvm.ptr")
_ANY = Kind("a type that LLVM has", _is_llvm)
_FLOAT = Kind(FLOAT.name, lambda type_: type_.name in _FLOATS)


def _require(kind: Kind, type_: Attribute, what: str) -> None:
    """A scalar of the kind or a vector of them. An `!llvm.vec` is kept as text, so its elements pass."""
    if isinstance(type_, VectorType):
        must_be(len(type_.shape) == 1 and kind.has(type_.element_type), what, kind.name, type_)
    else:
        must_be(_is_vector(type_) or kind.has(type_), what, kind.name, type_)


def _pointer(type_: Attribute, what: str) -> None:
    must_be(_POINTER.has(type_), what, _POINTER.name, type_)


def _alignment(op: Operation) -> None:
    if (value := op.properties.get("alignment")) is not None:
        must_be(isinstance(value, IntegerAttr) and value.type == i64, "'alignment'", "an i64", value)


def _alloca(op: Operation, _: Symbols) -> None:
    count, result = types_of(op, 1, 1)
    must_be(is_signless(count), "its count", INTEGER.name, count)
    _pointer(result, "its result")
    property_of(op, "elem_type", TypeAttribute, "a type")
    _alignment(op)


def _access(op: Operation, value: Attribute, address: Attribute) -> None:
    _pointer(address, "its address")
    must_be(
        _is_llvm(value) and value.name not in ("llvm.void", "llvm.func"),
        "its value",
        "a sized type that LLVM has",
        value,
    )
    _alignment(op)


def _load(op: Operation, _: Symbols) -> None:
    address, value = types_of(op, 1, 1)
    _access(op, value, address)


def _store(op: Operation, _: Symbols) -> None:
    _access(op, *types_of(op, 2, 0))


def _element_pointer(op: Operation, _: Symbols) -> None:
    *operands, result = types_of(op, None, 1)
    indices = integers(op.properties.get("rawConstantIndices"), i32)
    if indices is None or len(operands) != 1 + indices.count(_DYNAMIC):
        raise Wrong("it needs a base, and one operand for each dynamic entry of 'rawConstantIndices'")
    _require(_POINTER, operands[0], "its base")
    _require(_POINTER, result, "its result")
    for type_ in operands[1:]:
        _require(INTEGER, type_, "each index")
    element = property_of(op, "elem_type", TypeAttribute, "a type")
    if len(indices) > 1 and _name(element) not in ("llvm.array", "llvm.struct", "llvm.vec", "vector"):
        raise Wrong(f"{element} has no parts for a second index to select")


def _uniform(kind: Kind, operands: int) -> Check:
    def check(op: Operation, _: Symbols) -> None:
        _require(kind, one_type(types_of(op, operands, 1)), "its type")
        optional_property(op, "overflowFlags", OverflowAttr, "#llvm.overflow<...>")
        optional_property(op, "fastmathFlags", FastMathAttr, "#llvm.fastmath<...>")

    return check


def _cast(
    source: Kind, target: Kind, holds: Callable[[Any, Any], bool] | None = None, rule: str = ""
) -> Check:
    def check(op: Operation, _: Symbols) -> None:
        operand, result = types_of(op, 1, 1)
        _require(source, operand, "its operand")
        _require(target, result, "its result")
        if holds is not None and not holds(operand, result):
            raise Wrong(f"{rule}, but it casts {operand} to {result}")

    return check


def _widens(source: Any, target: Any) -> bool:
    if isinstance(source, VectorType) and isinstance(target, VectorType):
        return source.shape == target.shape and _widens(source.element_type, target.element_type)
    return is_signless(source) and is_signless(target) and source.bitwidth < target.bitwidth


def _keeps_pointers(source: Attribute, target: Attribute) -> bool:
    if isinstance(source, ForeignType) or isinstance(target, ForeignType):
        return True
    is_aggregate = {source.name, target.name} & {"llvm.struct", "llvm.array"}
    return not is_aggregate and (source == target or not (_POINTER.has(source) or _POINTER.has(target)))


def _compare(op: Operation, _: Symbols) -> None:
    *operands, result = types_of(op, 2, 1)
    if not _POINTER.has(type_ := one_type(operands, "its operands")):
        _require(INTEGER, type_, "the type of its operands")
    must_be(result == with_element(type_, i1), "its result", with_element(type_, i1), result)
    choice(op, "predicate", 10)


def _select(op: Operation, _: Symbols) -> None:
    condition, *others = types_of(op, 3, 1)
    _require(Kind("i1", lambda type_: type_ == i1), condition, "its condition")
    _require(_ANY, one_type(others, "its choices and result"), "its type")


def _lane(vector: Any, element: Attribute, position: Attribute) -> None:
    must_be(_is_vector(vector) and _is_llvm(vector), "its vector", "a vector that LLVM has", vector)
    must_be(is_signless(position), "its position", INTEGER.name, position)
    if isinstance(vector, VectorType):
        must_be(element == vector.element_type, "its element", vector.element_type, element)


def _extract(op: Operation, _: Symbols) -> None:
    vector, position, element = types_of(op, 2, 1)
    _lane(vector, element, position)


def _insert(op: Operation, _: Symbols) -> None:
    vector, element, position, result = types_of(op, 3, 1)
    _lane(one_type([vector, result], "its vector and result"), element, position)


def _value(op: Operation, _: Symbols) -> None:
    _require(_ANY, types_of(op, 0, 1)[0], "its type")


def _constant(op: Operation, symbols: Symbols) -> None:
    _value(op, symbols)
    value, result = property_of(op, "value", Attribute, "a constant"), op.results[0].type
    if isinstance(value, IntegerAttr):
        must_be(is_signless(result), "the type of an integer constant", "an integer", result)
    elif value.name == "float" and isinstance(type_ := getattr(value, "type", None), AnyFloat):
        is_right = result == type_ or (
            is_signless(result) and getattr(result, "bitwidth", 0) == type_.bitwidth
        )
        must_be(is_right, "its type", f"{type_} or an integer as wide", result)


CHECKS: dict[str, Check] = {
    "llvm.alloca": _alloca,
    "llvm.load": _load,
    "llvm.store": _store,
    "llvm.getelementptr": _element_pointer,
    **each("llvm", "add sub mul sdiv udiv srem urem and or xor shl ashr lshr", _uniform(INTEGER, 2)),
    **each("llvm", "fadd fsub fmul fdiv frem", _uniform(_FLOAT, 2)),
    "llvm.fneg": _uniform(_FLOAT, 1),
    "llvm.icmp": _compare,
    "llvm.select": _select,
    "llvm.bitcast": _cast(
        _ANY, _ANY, _keeps_pointers, "it casts no aggregate, and a pointer only to its own type"
    ),
    **each("llvm", "sext zext", _cast(INTEGER, INTEGER, _widens, "the result must be wider")),
    "llvm.trunc": _cast(INTEGER, INTEGER),
    **each("llvm", "fpext fptrunc", _cast(_FLOAT, _FLOAT)),
    "llvm.sitofp": _cast(INTEGER, _FLOAT),
    "llvm.inttoptr": _cast(INTEGER, _POINTER),
    "llvm.ptrtoint": _cast(_POINTER, INTEGER),
    "llvm.extractelement": _extract,
    "llvm.insertelement": _insert,
    "llvm.mlir.constant": _constant,
    **each("llvm", "mlir.undef mlir.poison mlir.zero", _value),
    **each("llvm", "br cond_br", branch),
}
