"""What can be asked of any type, PTO's or builtin. The answer is None where the question does not apply."""

from math import prod
from typing import TypeGuard

from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, TensorType, VectorType
from xdsl.ir import Attribute, OpResult, SSAValue

from ptodialect.ir.cases import CaseAttr
from ptodialect.ir.elements import bytes_of, name_of
from ptodialect.ir.enums import Space
from ptodialect.ir.records import Shape
from ptodialect.ir.tiles import TileBufType

_BUILTIN_SHAPED = (TensorType, MemRefType, VectorType)


def _is_builtin_shaped(type: Attribute) -> TypeGuard[TensorType | MemRefType | VectorType]:
    # These classes are final, and `isinstance` is slow to say no for an abstract base's subclass.
    return type.__class__ in _BUILTIN_SHAPED


def element_of(type: Attribute) -> Attribute:
    """What a container holds or a pointer points at; a scalar is its own element."""
    element: Attribute = type.element_type if _is_builtin_shaped(type) else getattr(type, "element", type)
    return element


def dtype_of(type: Attribute) -> str:
    return name_of(element_of(type))


def shape_of(type: Attribute) -> Shape | None:
    if _is_builtin_shaped(type):
        return tuple(None if extent == DYNAMIC_INDEX else extent for extent in type.get_shape())
    return getattr(type, "shape", None)


def valid_shape_of(type: Attribute) -> Shape | None:
    return getattr(type, "valid", None) or shape_of(type)


def space_of(type: Attribute) -> Space | None:
    if _is_builtin_shaped(type) and isinstance(type, MemRefType):
        space = type.memory_space
        return space.data if isinstance(space, CaseAttr) and isinstance(space.data, Space) else None
    return getattr(type, "space", None)


def storage_of(type: Attribute) -> TileBufType | None:
    """The ordinary tile that has the bytes of a tile of any sort, or of one slot of a multi-tile buffer."""
    return getattr(type, "storage", None)


def volume(shape: Shape | None) -> int | None:
    return None if shape is None or None in shape else prod(extent or 0 for extent in shape)


def size_of(type: Attribute) -> int | None:
    """The bytes of a shaped type's elements, padding aside."""
    count, width = volume(shape_of(type)), bytes_of(dtype_of(type))
    return None if count is None or width is None else count * width


def literal_integer(value: SSAValue) -> int | None:
    """The integer that a constant op gave this value."""
    if isinstance(value, OpResult) and value.op.name in ("arith.constant", "pto.constant"):
        attribute = value.op.properties.get("value")
        if isinstance(attribute, IntegerAttr):
            return attribute.value.data
    return None
