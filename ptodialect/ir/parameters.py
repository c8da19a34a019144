"""How the plain values in a type or a structured attribute appear as xDSL parameters.

As in xDSL's builtin types, a number is an `IntAttr`. It has no type, so no type conversion changes it.
"""

from __future__ import annotations

from typing import Any, TypeVar

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntAttr, NoneAttr, StringAttr
from xdsl.ir import Attribute

from ptodialect.ir.cases import Case
from ptodialect.ir.properties import Instances, PropertyKind
from ptodialect.ir.wording import either

T = TypeVar("T")
CaseT = TypeVar("CaseT", bound=Case)


class Numbers(PropertyKind[int]):
    label = "an IntAttr"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, IntAttr)

    def decode(self, attribute: IntAttr[int]) -> int:
        return attribute.data

    def encode(self, value: int) -> Attribute:
        return IntAttr(value)


class Extents(PropertyKind[int | None]):
    label = Numbers.label

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, IntAttr)

    def decode(self, attribute: IntAttr[int]) -> int | None:
        return None if attribute.data == DYNAMIC_INDEX else attribute.data

    def encode(self, value: int | None) -> Attribute:
        return IntAttr(DYNAMIC_INDEX if value is None else value)


class Words(PropertyKind[CaseT]):
    """The cases of an enum that has no attribute of its own, as strings."""

    def __init__(self, enum: type[CaseT]) -> None:
        self.enum = enum
        self.label = either(f'"{case}"' for case in enum)

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, StringAttr) and attribute.data in list(self.enum)

    def decode(self, attribute: StringAttr) -> CaseT:
        return self.enum(attribute.data)

    def encode(self, value: CaseT) -> Attribute:
        return StringAttr(value.value)


class ArrayOf(PropertyKind[tuple[T, ...]]):
    def __init__(self, item: PropertyKind[T]) -> None:
        self.item = item
        self.label = f"an array, each item {item}"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ArrayAttr) and all(map(self.item.accepts, attribute))

    def decode(self, attribute: ArrayAttr[Any]) -> tuple[T, ...]:
        return tuple(map(self.item.decode, attribute))

    def encode(self, value: tuple[T, ...]) -> Attribute:
        return ArrayAttr(map(self.item.encode, value))


class OrNone(PropertyKind[T | None]):
    def __init__(self, given: PropertyKind[T]) -> None:
        self.given = given
        self.label = f"{given} or none"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, NoneAttr) or self.given.accepts(attribute)

    def decode(self, attribute: Attribute) -> T | None:
        return None if isinstance(attribute, NoneAttr) else self.given.decode(attribute)

    def encode(self, value: T | None) -> Attribute:
        return NoneAttr() if value is None else self.given.encode(value)


NUMBER = Numbers()
SHAPE = ArrayOf(Extents())
TYPE = Instances(Attribute, "a type")
