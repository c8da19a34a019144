"""MLIR's builtin types. In a shape, None is a `?`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntegerAttr, IntegerType, NoneAttr
from xdsl.ir import Attribute, TypeAttribute

from ptodialect.parser.types import FLOAT_NAMES, MAX_WIDTH, SIGNS
from ptodialect.python.builders.caller import wrong_kind, wrong_value
from ptodialect.python.builders.literals import optional_attribute
from ptodialect.python.builders.readable import readable
from ptodialect.python.builders.signatures import checked

SCALAR_TYPES: dict[str, TypeAttribute] = {
    "index": builtin.IndexType(),
    "i1": builtin.i1,
    **{f"{p}{bits}": IntegerType(bits, sign) for p, sign in SIGNS.items() for bits in (8, 16, 32, 64)},
    **{name: getattr(builtin, name) for name in FLOAT_NAMES.split()},
    "none": builtin.NoneType(),
}


def _extents(shape: Sequence[int | None]) -> list[int]:
    if any(extent is not None and extent < 0 for extent in shape):
        raise wrong_value("shape", "without negative extents (None is a '?')", shape)
    return [DYNAMIC_INDEX if extent is None else extent for extent in shape]


@checked
def integer_type(width: int, *, signed: bool | None = None) -> TypeAttribute:
    """An integer of any width: signless, or with `signed` a signed or an unsigned one."""
    if not 0 <= width <= MAX_WIDTH:
        raise wrong_value("width", f"between 0 and {MAX_WIDTH}", width)
    return IntegerType(width, SIGNS["i" if signed is None else "si" if signed else "ui"])


@checked
def vector(
    shape: Sequence[int], element: TypeAttribute, *, scalable: Sequence[bool] | None = None
) -> TypeAttribute:
    """`vector<4xf32>`. `scalable` says of each extent whether it is written in brackets."""
    flags = [False] * len(shape) if scalable is None else scalable
    return readable(
        builtin.VectorType(element, _extents(shape), ArrayAttr(map(IntegerAttr.from_bool, flags)))
    )


@checked
def tensor(
    shape: Sequence[int | None] | None, element: TypeAttribute, *, encoding: Any = None
) -> TypeAttribute:
    """`tensor<4x?xf32>`. With None for a shape, it has no rank."""
    if shape is not None:
        bare = readable(builtin.TensorType(element, _extents(shape)))
        return builtin.TensorType(element, bare.shape, optional_attribute("encoding", encoding))
    if encoding is not None:
        raise wrong_value("encoding", "left out of a tensor without a rank", encoding)
    return readable(builtin.UnrankedTensorType(element))


@checked
def memref(
    shape: Sequence[int | None] | None,
    element: TypeAttribute,
    *,
    layout: Attribute | None = None,
    space: Any = None,
) -> TypeAttribute:
    """`memref<4x?xf32>`. With None for a shape, it has no rank."""
    memory = optional_attribute("space", space)
    if layout is not None and (shape is None or not isinstance(layout, builtin.MemRefLayoutAttr)):
        raise wrong_kind("layout", "ops.strided(...) or ops.affine_map(...), on a memref with a rank", layout)
    if shape is None:
        return readable(builtin.UnrankedMemRefType.from_type(element, memory))
    return readable(builtin.MemRefType(element, _extents(shape), layout or NoneAttr(), memory))


@checked
def complex_type(element: TypeAttribute) -> TypeAttribute:
    """`complex<f32>`."""
    if not isinstance(element, IntegerType | builtin.AnyFloat):
        raise wrong_kind("element", "an integer or a float type", element)
    return builtin.ComplexType(element)


@checked
def tuple_type(*members: TypeAttribute) -> TypeAttribute:
    """`tuple<i32, f32>`."""
    return builtin.TupleType(ArrayAttr(members))


@checked
def function_type(params: Sequence[TypeAttribute], returns: Sequence[TypeAttribute]) -> TypeAttribute:
    """`(i32) -> f32`."""
    return builtin.FunctionType.from_lists(params, returns)
