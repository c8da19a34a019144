"""The attributes that no plain Python value stands for, and those of other dialects."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import BytesAttr, FloatAttr, IndexType, IntegerType, NoneAttr, StringAttr
from xdsl.dialects.utils import BitEnumAttribute, EnumAttribute
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute

from ptodialect.ir.standard.attributes import ForeignAttr, ForeignType, VerbatimAttr
from ptodialect.ir.standard.floats import to_bits
from ptodialect.ir.standard.lookup import find_standard_attribute
from ptodialect.ir.wording import counted
from ptodialect.python.builders.caller import shown, wrong_kind, wrong_value
from ptodialect.python.builders.literals import (
    Bits,
    encodable,
    is_float,
    number_attribute,
    optional_attribute,
    plain_attribute,
)
from ptodialect.python.builders.readable import as_read
from ptodialect.python.builders.signatures import checked

Number = bool | float | Bits

# xDSL stores every element of a splat.
MAX_SPLAT_BYTES = 16 << 20


@checked
def attr(value: Any, *, type: TypeAttribute | None = None) -> Attribute:
    """The attribute for a plain value. A number is an i64 or an f64, unless `type` says otherwise."""
    if type is None:
        return plain_attribute("value", value)
    if not isinstance(value, Number | int):
        raise wrong_kind("value", "a number, since it has a type", value)
    return number_attribute("value", value, type)


@checked
def symbol(name: str, *nested: str) -> Attribute:
    """A reference to a symbol: `@name`, or `@name::@inner`."""
    return builtin.SymbolRefAttr(encodable("name", name), [encodable("nested", each) for each in nested])


@checked
def strided(strides: Sequence[int | None], *, offset: int | None = 0) -> Attribute:
    """A memref's layout. None is a `?`."""
    if 0 in strides:
        raise wrong_value("strides", "without a 0", strides)
    return builtin.StridedLayoutAttr(strides, offset)


def _packed(values: Sequence[Number], element: Attribute) -> bytes:
    if not (is_float(element) or isinstance(element, IndexType) or _is_packable(element)):
        raise wrong_kind("the element type", "index, or an integer or a float of at most 64 bits", element)
    numbers = [number_attribute("each value", value, element) for value in values]
    if isinstance(element, IntegerType | IndexType):
        return element.pack([int(number.value.data) for number in numbers])
    return b"".join(
        to_bits(number.value.data, number.type).to_bytes(number.type.compile_time_size, "little")
        for number in numbers
        if isinstance(number, FloatAttr)
    )


def _is_packable(element: Attribute) -> bool:
    return isinstance(element, IntegerType) and 0 < element.bitwidth <= 64


@checked
def dense_array(values: Sequence[Number] | bytes, element: TypeAttribute) -> Attribute:
    """`array<i32: 1, 2>`, from numbers or from their little-endian bytes."""
    width = element.bitwidth if isinstance(element, IntegerType | builtin.AnyFloat) else 0
    if not isinstance(element, IntegerType | builtin.AnyFloat) or width not in (1, *range(8, 65, 8)):
        raise wrong_kind("element", "i1, or an integer or a float of 1 to 8 whole bytes", element)
    data = values if isinstance(values, bytes) else _packed(values, element)
    return builtin.DenseArrayBase(element, BytesAttr(data))


@checked
def dense(values: Sequence[Number] | Number | bytes, type: TypeAttribute) -> Attribute:
    """A constant vector or tensor: from one number for all, a flat list, or little-endian bytes."""
    if not isinstance(type, builtin.TensorType | builtin.VectorType | builtin.MemRefType) or (
        builtin.DYNAMIC_INDEX in type.get_shape()
    ):
        raise wrong_kind("type", "a vector, tensor or memref with a static shape", type)
    element, count = type.get_element_type(), prod(type.get_shape())
    size = len(_packed([0], element))
    if isinstance(values, bytes | Sequence):
        data = values if isinstance(values, bytes) else _packed(values, element)
        if len(data) != size * count:
            raise wrong_value("values", f"the {shown(count)} elements of {shown(type)}", values)
    elif size * count > MAX_SPLAT_BYTES:
        raise ValueError(
            f"one number can fill at most {MAX_SPLAT_BYTES >> 20} MB, and {shown(type)} is larger"
        )
    else:
        data = _packed([values], element) * count
    return builtin.DenseIntOrFPElementsAttr(type, BytesAttr(data))


def _standard(name: str, parameters: Sequence[Any], *, is_type: bool) -> Any:
    cls: Any = find_standard_attribute(name, is_type=is_type)
    if cls is None:
        raise ValueError(f"xDSL has no {'type' if is_type else 'attribute'} {shown(name)}")
    if issubclass(cls, BitEnumAttribute):
        return cls([cls.enum_type(each) for each in parameters])
    count = len(cls.get_irdl_definition().parameters) if issubclass(cls, ParametrizedAttribute) else 1
    if len(parameters) > count:
        raise wrong_value("parameters", f"at most {counted(count, 'value')}", parameters)
    padded = [*parameters, *[None] * (count - len(parameters))]
    if issubclass(cls, EnumAttribute):
        return cls(cls.enum_type(padded[0]))
    return cls.new([optional_attribute("parameters", each) for each in padded])


@checked
def dialect_type(name: str, *parameters: Any) -> TypeAttribute:
    """A type of a standard dialect, such as "llvm.ptr", from xDSL's parameters for it."""
    type: TypeAttribute = _standard(name, parameters, is_type=True)
    return type


@checked
def dialect_attr(name: str, *parameters: Any) -> Attribute:
    """An attribute of a standard dialect: `dialect_attr("arith.fastmath", "nnan", "ninf")`."""
    attribute: Attribute = _standard(name, parameters, is_type=False)
    return attribute


@checked
def raw_int(value: float) -> Attribute:
    """xDSL's integer without a type, which some of its own types take as a parameter."""
    if not isinstance(value, int):
        raise wrong_kind("value", "an integer", value)
    return builtin.IntAttr(value)


def _foreign(sigil: str, name: str, body: str, sort: type[Attribute]) -> Any:
    read = as_read(f"{sigil}{name}<{body}>" if body else f"{sigil}{name}", sort)
    if read.attr_name.data != name:
        raise wrong_value("name", "a dialect's name, and a dot and more if the body does not hold it", name)
    return read


@checked
def foreign_type(name: str, *, body: str = "") -> TypeAttribute:
    """A type of an unknown dialect: `!name<body>`."""
    type: TypeAttribute = _foreign("!", name, body, ForeignType)
    return type


@checked
def foreign_attr(name: str, *, body: str = "") -> Attribute:
    """An attribute of an unknown dialect: `#name<body>`."""
    attribute: Attribute = _foreign("#", name, body, ForeignAttr)
    return attribute


@checked
def verbatim(text: str, *, type: TypeAttribute | None = None) -> Attribute:
    """An attribute that xDSL cannot hold, such as an f80 constant or a sparse tensor, as its text."""
    kept = VerbatimAttr(StringAttr(text), NoneAttr() if type is None else type)
    as_read(str(kept), Attribute)
    return kept
