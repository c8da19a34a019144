"""Plain Python values as attributes."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    BytesAttr,
    DictionaryAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    NoneAttr,
    Signedness,
    StringAttr,
    f64,
    i64,
)
from xdsl.ir import Attribute

from ptodialect.ir.cases import Case
from ptodialect.ir.standard.floats import float_from_bits
from ptodialect.python.builders.caller import wrong_kind, wrong_value
from ptodialect.python.builders.signatures import checked

Attrs = Mapping[str, Any]
"""Attributes by name; `plain_attribute` says what a value may be."""


class Bits:
    """A float, given by its bits."""

    LABEL = "ops.from_bits(...)"

    def __init__(self, pattern: int) -> None:
        self.pattern = pattern

    def __repr__(self) -> str:
        return f"ops.from_bits({self.pattern:#x})"


@checked
def from_bits(pattern: float) -> Bits:
    """The float with exactly these bits, in the type where it is used: the way to a NaN's payload."""
    if not isinstance(pattern, int) or pattern < 0:
        raise wrong_value("pattern", "an integer that is not negative", pattern)
    return Bits(pattern)


def fits(number: int, type: IntegerType | IndexType, *, signed: bool = False) -> bool:
    """A signless type takes both readings of its bits, unless `signed` asks for the one."""
    sign = Signedness.SIGNED if isinstance(type, IndexType) else type.signedness.data
    width = 64 if isinstance(type, IndexType) else type.bitwidth
    if number < 0:
        return sign is not Signedness.UNSIGNED and (~number).bit_length() < width
    return not number or number.bit_length() <= width - (signed or sign is Signedness.SIGNED)


def is_float(type: Attribute) -> bool:
    """Whether xDSL can hold constants of this floating-point type."""
    return isinstance(type, AnyFloat) and type.bitwidth <= 64


def number_attribute(parameter: str, number: bool | float | Bits, type: Attribute) -> IntegerAttr | FloatAttr:
    if isinstance(type, IntegerType | IndexType):
        is_bit = isinstance(type, IntegerType) and type.bitwidth == 1
        if not isinstance(number, int) or (isinstance(number, bool) and not is_bit):
            raise wrong_kind(parameter, f"an integer, since its type is {type}", number)
        if not fits(number, type):
            raise wrong_value(parameter, f"an integer that fits in {type}", number)
        return IntegerAttr(int(number), type)
    if not isinstance(type, AnyFloat) or not is_float(type):
        raise wrong_kind(parameter, f"a value of type {type}", number)
    if isinstance(number, Bits):
        if number.pattern.bit_length() > type.bitwidth:
            raise wrong_value(parameter, f"at most the {type.bitwidth} bits of {type}", number.pattern)
        return float_from_bits(number.pattern, type)
    if isinstance(number, bool):
        raise wrong_kind(parameter, f"a number, since its type is {type}", number)
    try:
        attribute = FloatAttr(float(number), type)
        if math.isfinite(attribute.value.data) or not math.isfinite(number):
            return attribute
    except OverflowError:
        pass
    raise wrong_value(parameter, f"a number that fits in {type}", number)


def plain_attribute(parameter: str, given: object) -> Attribute:
    """Numbers are i64 and f64, as in MLIR. A list is an array, and a dict a dictionary."""
    match given:
        case Attribute():
            return given
        case Case() if given.__mnemonic__:
            return given.attr
        case bool():
            return IntegerAttr.from_bool(given)
        case Bits():
            return number_attribute(parameter, given, f64)
        case numbers.Integral():
            return number_attribute(parameter, int(given), i64)
        case numbers.Real():
            return number_attribute(parameter, float(given), f64)
        case str():
            return StringAttr(encodable(parameter, str(given)))
        case bytes():
            return BytesAttr(given)
        case list() | tuple():
            return ArrayAttr([plain_attribute(parameter, item) for item in given])
        case Mapping() if all(isinstance(key, str) and key for key in given):
            return DictionaryAttr(named_attributes(given))
    takes = "an attribute, an enum member, a number, a string, or a list or dict of those"
    raise wrong_kind(parameter, takes, given, "a flag is ops.unit" * (given is None))


def optional_attribute(parameter: str, given: object) -> Attribute:
    return NoneAttr() if given is None else plain_attribute(parameter, given)


def named_attributes(given: Attrs | None) -> dict[str, Attribute]:
    return {encodable("a name", key): plain_attribute(repr(key), item) for key, item in (given or {}).items()}


def encodable(parameter: str, text: str) -> str:
    if not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text):
        raise wrong_value(parameter, "text that UTF-8 can hold", text)
    return text
