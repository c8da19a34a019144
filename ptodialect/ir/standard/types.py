"""Questions about builtin types and attributes that the standard ops share."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import DenseArrayBase, TensorType, UnrankedTensorType, VectorType
from xdsl.ir import Attribute


def element_of(type_: Attribute) -> Attribute:
    """The element of a vector or tensor; any other type is its own element."""
    return type_.element_type if isinstance(type_, VectorType | TensorType | UnrankedTensorType) else type_


def with_element(type_: Attribute, element: Attribute) -> Attribute:
    """A vector or tensor of the same shape, or for any other type the element itself."""
    if isinstance(type_, VectorType):
        return VectorType(element, type_.shape, type_.scalable_dims)
    if isinstance(type_, TensorType):
        return TensorType(element, type_.shape, type_.encoding)
    return UnrankedTensorType(element) if isinstance(type_, UnrankedTensorType) else element


def integers(attribute: Any, element: Attribute) -> tuple[int, ...] | None:
    """The values of an `array<...>` of this integer type, or None for any other attribute."""
    if not isinstance(attribute, DenseArrayBase) or attribute.elt_type != element:
        return None
    return tuple(map(int, attribute.get_values()))
