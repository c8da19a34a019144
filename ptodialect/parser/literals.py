"""Numbers and dense constants, with MLIR's ranges and every bit kept."""

from __future__ import annotations

import re
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Signedness,
    StringAttr,
    TensorType,
    VectorType,
    f64,
    i64,
)
from xdsl.ir import Attribute
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from ptodialect.diagnostics import hint
from ptodialect.ir.standard.attributes import VerbatimAttr
from ptodialect.ir.standard.floats import float_from_bits, to_bits
from ptodialect.parser.errors import shortened
from ptodialect.parser.lexer import INTEGER, Token

if TYPE_CHECKING:
    from ptodialect.parser.attributes import AttributeParser

# xDSL stores every element of a splat. Past this many bytes in one file, splats are kept as text.
_MAX_SPLAT_BYTES = 16 << 20


class Number(NamedTuple):
    """A literal whose type is not known yet."""

    token: Token
    negative: bool

    def __str__(self) -> str:
        return "-" * self.negative + self.token.text


def number_attribute(parser: AttributeParser) -> Attribute:
    """`42`, `-1.5 : f32`, `0x7FC00000 : f32`."""
    number = _number(parser)
    is_integer = number.token.kind is INTEGER
    type_ = parser.parse_type() if parser.accept(":") else i64 if is_integer else f64
    if isinstance(type_, IntegerType | IndexType):
        return IntegerAttr(_integer(parser, number, type_), type_)
    if not isinstance(type_, AnyFloat):
        parser.fail(number.token.start, f"a number cannot have the type {type_}")
    bits = _hexadecimal_float(parser, number, type_)
    if type_.bitwidth > 64:
        return VerbatimAttr(StringAttr(str(number)), type_)
    return FloatAttr(float(str(number)), type_) if bits is None else float_from_bits(bits, type_)


def _number(parser: AttributeParser) -> Number:
    negative = parser.accept("-")
    if parser.token.kind not in (INTEGER, Kind.FLOAT_LIT):
        parser.expected("a number")
    return Number(parser.advance(), negative)


def _scalar(parser: AttributeParser) -> Number:
    return Number(parser.advance(), False) if parser.token.text in ("true", "false") else _number(parser)


def _magnitude(token: Token) -> int:
    return int(token.text, 16 if token.text.startswith("0x") else 10)


def _integer(parser: AttributeParser, number: Number, type_: IntegerType | IndexType) -> int:
    token = number.token
    width, sign = (
        (64, Signedness.SIGNED) if isinstance(type_, IndexType) else (type_.bitwidth, type_.signedness.data)
    )
    if token.text in ("true", "false") and width == 1:
        return int(token.text == "true")
    if token.kind is not INTEGER:
        parser.fail(token.start, f"{type_} needs an integer, not {shortened(number)}")
    value = _magnitude(token)
    if number.negative:
        if not value:
            parser.fail(token.start, "-0 is not an integer constant", hint("write 0"))
        fits = sign is not Signedness.UNSIGNED and (value - 1).bit_length() < width
    else:
        fits = not value or value.bit_length() <= width - (sign is Signedness.SIGNED)
    if not fits:
        parser.fail(token.start, f"{shortened(number)} does not fit in {type_}")
    return -value if number.negative else value


def _hexadecimal_float(parser: AttributeParser, number: Number, type_: AnyFloat) -> int | None:
    """The bits of a float written in hexadecimal, or None for one in decimal."""
    token = number.token
    if token.kind is Kind.FLOAT_LIT:
        return None
    if not token.text.startswith("0x"):
        notes = [hint(f"write {shortened(number)}.0")] * (token.kind is INTEGER)
        parser.fail(token.start, f"{type_} needs a floating-point literal, not {shortened(number)}", *notes)
    if number.negative:
        parser.fail(token.start, "a hexadecimal float holds its own sign bit and takes no minus")
    if (bits := _magnitude(token)).bit_length() > type_.bitwidth:
        parser.fail(token.start, f"{shortened(number)} has more bits than {type_}")
    return bits


def _packed(
    parser: AttributeParser, numbers: list[Number], type_: IntegerType | IndexType | AnyFloat
) -> bytes | None:
    """The elements as xDSL stores them, or None if they are right but too wide for it."""
    if isinstance(type_, IntegerType | IndexType):
        values = [_integer(parser, number, type_) for number in numbers]
        if isinstance(type_, IndexType):
            return type_.pack(values)
        return (
            type_.pack([type_.get_normalized_value(v) for v in values]) if 0 < type_.bitwidth <= 64 else None
        )
    written = [_hexadecimal_float(parser, number, type_) for number in numbers]
    if type_.bitwidth > 64:
        return None
    return b"".join(
        (to_bits(float(str(number)), type_) if bits is None else bits).to_bytes(
            type_.compile_time_size, "little"
        )
        for number, bits in zip(numbers, written, strict=True)
    )


def dense_array(parser: AttributeParser) -> Attribute:
    """`array<i32: 1, 2>`."""
    start = parser.advance().start
    parser.require("<")
    type_ = parser.parse_type()
    if not isinstance(type_, IntegerType | AnyFloat) or (type_.bitwidth != 1 and type_.bitwidth % 8):
        parser.fail(start, f"an array holds i1, or integers or floats of whole bytes, not {type_}")
    numbers = []
    if parser.accept(":"):
        numbers = parser.parse_comma_separated_list(parser.Delimiter.NONE, lambda: _scalar(parser))
    parser.require(">")
    if (data := _packed(parser, numbers, type_)) is None:
        text = f"array<{type_}{': ' * bool(numbers)}{', '.join(map(str, numbers))}>"
        return parser.verbatim(text)
    return DenseArrayBase(type_, BytesAttr(data))


def dense_elements(parser: AttributeParser, start: int, type_: Attribute | None = None) -> Attribute:
    """`<[1, 2]> : vector<2xi32>`, after `dense`. The type is read unless it is given."""
    parser.require("<")
    items: list[Any] = []
    shape = None if parser.token.text == ">" else _nested(parser, items)
    end = parser.token.end
    parser.require(">")
    if type_ is None:
        parser.require(":")
        type_ = parser.parse_type()
    if not isinstance(type_, TensorType | VectorType | MemRefType) or DYNAMIC_INDEX in type_.get_shape():
        parser.fail(start, f"a dense constant needs a type with a static shape, not {type_}")
    count = prod(type_.get_shape())
    if (shape and shape != type_.get_shape()) or (shape is None and count):
        written = "x".join(map(str, shape or (0,)))
        parser.fail(start, f"the constant has the shape {written}, but its type is {type_}")
    data = _dense_data(parser, items, type_.get_element_type(), count, start, is_splat=shape == ())
    if data is None:
        return parser.verbatim(parser.text[start:end], type_)
    return DenseIntOrFPElementsAttr(type_, BytesAttr(data))


def _nested(parser: AttributeParser, items: list[Any]) -> tuple[int, ...]:
    """Read a literal into `items`, and return its shape."""
    start = parser.pos
    if parser.accept("["):
        parser.descend()
        shapes = parser.listed(lambda: _nested(parser, items), "]")
        parser.depth -= 1
        if len(set(shapes)) > 1:
            parser.fail(start, "the rows of this constant differ in shape")
        return (len(shapes), *(shapes[0] if shapes else ()))
    if parser.accept("("):
        items.append(parser.listed(lambda: _scalar(parser), ")"))
    elif parser.token.kind in (Kind.STRING_LIT, Kind.BYTES_LIT):
        items.append(parser.advance().text[1:-1])
    else:
        items.append(_scalar(parser))
    return ()


def _dense_data(
    parser: AttributeParser, items: list[Any], element: Attribute, count: int, start: int, *, is_splat: bool
) -> bytes | None:
    """The stored elements, or None for a constant that is kept as text."""
    scalar = element.element_type if isinstance(element, ComplexType) else element
    if not isinstance(scalar, IntegerType | IndexType | AnyFloat):
        return None
    data: bytes | None
    if is_splat and isinstance(items[0], str):
        if not re.fullmatch("0x[0-9A-Fa-f]*", items[0]) or len(items[0]) % 2:
            parser.fail(start, "expected a string of hexadecimal bytes that begins with 0x")
        if scalar is not element or not (isinstance(scalar, IndexType) or scalar.bitwidth in (8, 16, 32, 64)):
            return None
        data = bytes.fromhex(items[0][2:])
        if len(data) == scalar.compile_time_size * count:
            return data
        if len(data) != scalar.compile_time_size:
            parser.fail(start, f"{len(data)} bytes are neither one nor {count} elements of {element}")
    elif scalar is not element:
        if not all(isinstance(item, list) and len(item) == 2 for item in items):
            parser.fail(start, f"each element of {element} is written (real, imaginary)")
        _packed(parser, [part for item in items for part in item], scalar)
        return None
    elif all(isinstance(item, Number) for item in items):
        data = _packed(parser, items, scalar)
    else:
        parser.fail(start, f"each element of {element} is one number")
    if data is None or not is_splat:
        return data
    if parser.splat_bytes + len(data) * count > _MAX_SPLAT_BYTES:
        return None
    parser.splat_bytes += len(data) * count
    parser.context_uses += 1
    return data * count
