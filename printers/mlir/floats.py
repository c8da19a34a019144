"""Floats in the spelling that MLIR gives them."""

from __future__ import annotations

import math

from xdsl.dialects.builtin import AnyFloat

from ptodialect.ir.standard.floats import precision, to_bits

# More zeros than this, before or after the digits, call for an exponent.
_MAX_PADDING = 3


def float_text(value: float, type_: AnyFloat) -> str:
    """Six digits if they give the value back, else as many as the type needs, else its bits."""
    if math.isfinite(value):
        sign = "-" * (math.copysign(1, value) < 0)
        digits, exponent = _decimal(abs(value), 6)
        short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{exponent + len(digits) - 1:+03d}"
        if type_.round(float(short)) == value:
            return short
        if "." in (full := _full(abs(value), 2 + precision(type_) * 59 // 196)):
            return sign + full
    return f"0x{to_bits(value, type_):X}"


def _full(value: float, most: int) -> str:
    digits, exponent = _decimal(value, most)
    leading = exponent + len(digits) - 1
    if exponent > _MAX_PADDING or leading >= most or leading < -_MAX_PADDING:
        return f"{digits[0]}.{digits[1:] or '0'}E{leading:+d}"
    if exponent >= 0:
        return digits + "0" * exponent
    return f"{digits[:exponent]}.{digits[exponent:]}" if leading >= 0 else f"0.{digits:0>{-exponent}}"


def _decimal(value: float, most: int) -> tuple[str, int]:
    """At most so many digits, without trailing zeros, and the power of ten that scales them."""
    if not value:
        return "0", 0
    numerator, denominator = value.as_integer_ratio()
    exponent = 1 - denominator.bit_length()
    number = numerator * 5**-exponent
    # MLIR first cuts to about the digits wanted, and only then rounds, so it sometimes rounds down.
    if (excess := number.bit_length() - (most * 196 + 58) // 59) > 0:
        number //= 10 ** (cut := excess * 59 // 196)
        exponent += cut
    if (cut := len(str(number)) - most) > 0:
        number = (number + 5 * 10 ** (cut - 1)) // 10**cut
        exponent += cut
    digits = str(number).rstrip("0")
    return digits, exponent + len(str(number)) - len(digits)
