"""Numbers, strings and bytes as Python literals that give every bit back."""

from __future__ import annotations

import math
from contextlib import suppress

from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType, IntegerAttr, IntegerType, i1

from ptodialect.ir.standard.floats import from_bits, to_bits


def integer_literal(number: int) -> str:
    # Python refuses to read or write a very long decimal number.
    return str(number) if number.bit_length() <= 64 else hex(number)


def float_literal(bits: int, type: AnyFloat) -> str:
    """The fewest digits that give these bits in this type, or failing that the bits."""
    value = from_bits(bits, type)
    spellings = (f"{value:.{digits}g}" for digits in range(1, 18)) if math.isfinite(value) else [str(value)]
    for number in map(float, spellings):
        with suppress(OverflowError, ValueError):
            rounded = FloatAttr(number, type).value.data
            if to_bits(rounded, type) == bits and math.isfinite(rounded) == math.isfinite(number):
                return repr(number) if math.isfinite(number) else f'float("{number}")'
    return f"ops.from_bits(0x{bits:X})"


def number_literal(number: IntegerAttr | FloatAttr) -> str:
    if isinstance(number, FloatAttr):
        return float_literal(to_bits(number.value.data, number.type), number.type)
    return _typed_integer(number.value.data, number.type)


def _typed_integer(number: int, type: IntegerType | IndexType) -> str:
    return str(bool(number)) if type == i1 else integer_literal(number)


def element_literals(data: bytes, type: IntegerType | IndexType | AnyFloat) -> list[str] | None:
    """The elements of a dense constant; None when they would not pack into these very bytes."""
    if isinstance(type, IndexType):
        return list(map(str, type.iter_unpack(data)))
    if isinstance(type, IntegerType):
        numbers = list(type.iter_unpack(data))
        is_exact = all(type.normalized_value(number) == number for number in set(numbers))
        return [_typed_integer(number, type) for number in numbers] if is_exact else None
    size = type.compile_time_size
    patterns = [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]
    distinct = set(patterns)
    if any(bits >> type.bitwidth or to_bits(from_bits(bits, type), type) != bits for bits in distinct):
        return None
    literals = {bits: float_literal(bits, type) for bits in distinct}
    return [literals[bits] for bits in patterns]


def quoted(text: str | bytes) -> str:
    """As `repr`, which escapes all that is not printable, but in double quotes where that costs nothing."""
    literal = repr(text)
    prefix = "b" * isinstance(text, bytes)
    return literal if '"' in literal else f'{prefix}"{literal[len(prefix) + 1 : -1]}"'
