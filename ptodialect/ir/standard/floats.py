"""Floats bit for bit. xDSL holds each as a Python float, and rounds away the payload of a NaN."""

from __future__ import annotations

import math
import struct

from xdsl.dialects.builtin import AnyFloat, FloatAttr, FloatData

# The stored bits of the significand, for the types whose NaNs have a payload.
_FRACTION_BITS = {"f64": 52, "f32": 23, "tf32": 10, "f16": 10, "bf16": 7, "f8E4M3": 3, "f8E5M2": 2}
_OTHER_FRACTION_BITS = {"f8E4M3FN": 3, "f8E4M3FNUZ": 3, "f8E4M3B11FNUZ": 3, "f8E5M2FNUZ": 2}


def precision(type_: AnyFloat) -> int:
    """The bits of the significand, the hidden one included."""
    return 1 + (_FRACTION_BITS.get(type_.name) or _OTHER_FRACTION_BITS.get(type_.name, 52))


def from_bits(bits: int, type_: AnyFloat) -> float:
    """The value of a bit pattern. A NaN keeps its sign, and its payload at the top of the fraction."""
    value = type_.unpack(bits.to_bytes(type_.compile_time_size, "little"), 1)[0]
    if not math.isnan(value):
        return value
    # The one NaN of a type without -0.0 has that bit pattern, and no sign.
    sign = 0 if type_.name.endswith("FNUZ") else bits >> (type_.bitwidth - 1)
    width = _FRACTION_BITS.get(type_.name)
    fraction = (bits & ((1 << width) - 1)) << (52 - width) if width else 1 << 51
    nan: float = struct.unpack("<d", struct.pack("<Q", sign << 63 | 0x7FF << 52 | fraction))[0]
    return nan


def to_bits(value: float, type_: AnyFloat) -> int:
    width = _FRACTION_BITS.get(type_.name)
    if not (width and math.isnan(value)):
        # Rounding first turns an overflow into infinity, but would drop the sign of a NaN.
        return int.from_bytes(type_.pack((value if math.isnan(value) else type_.round(value),)), "little")
    double: int = struct.unpack("<Q", struct.pack("<d", value))[0]
    fraction = (double & ((1 << 52) - 1)) >> (52 - width) or 1 << (width - 1)
    top = type_.bitwidth - 1
    return (double >> 63) << top | ((1 << top) - (1 << width)) | fraction


def float_from_bits(bits: int, type_: AnyFloat) -> FloatAttr:
    """The constant with exactly these bits."""
    return FloatAttr.new((FloatData(from_bits(bits, type_)), type_))
