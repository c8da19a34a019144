"""What stands inside `loc(...)`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    NoneAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from ptodialect.ir.standard.attributes import path_attribute
from ptodialect.parser.errors import shortened
from ptodialect.parser.lexer import STRING, Token

if TYPE_CHECKING:
    from ptodialect.parser.attributes import AttributeParser


def as_location(parser: AttributeParser, attribute: Attribute, token: Token) -> LocationAttr:
    if not isinstance(attribute, LocationAttr):
        parser.fail(token.start, f"'{shortened(token.text)}' is not a location")
    return attribute


def location_attribute(parser: AttributeParser) -> Attribute:
    parser.advance()
    parser.require("(")
    location = _location(parser)
    parser.require(")")
    return location


def inner_location(parser: AttributeParser) -> LocationAttr:
    location: LocationAttr = parser.nested(lambda: _location(parser))
    return location


def _location(parser: AttributeParser) -> LocationAttr:
    token = parser.token
    if token.kind is Kind.HASH_IDENT:
        return as_location(parser, parser.parse_attribute(), token)
    if parser.accept("unknown"):
        return UnknownLoc()
    if parser.accept("callsite"):
        parser.require("(")
        callee = inner_location(parser)
        parser.require("at")
        caller = inner_location(parser)
        parser.require(")")
        return CallSiteLoc(callee, caller)
    if parser.accept("fused"):
        metadata: Attribute = NoneAttr()
        if parser.accept("<"):
            metadata = parser.element()
            parser.require(">")
        parser.require("[")
        return FusedLoc(ArrayAttr(parser.listed(lambda: inner_location(parser), "]")), metadata)
    if token.kind is Kind.BYTES_LIT:
        # A path in another encoding. The printer writes the same bytes back.
        name = parser.parse_bytes_literal().decode("utf-8", "surrogateescape")
    elif token.kind is STRING:
        name = parser.parse_str_literal()
    else:
        parser.expected("a location")
    if parser.accept(":"):
        line = _coordinate(parser)
        parser.require(":")
        return FileLineColLoc(path_attribute(name), line, _coordinate(parser))
    inner: Attribute = NoneAttr()
    if parser.accept("("):
        inner = inner_location(parser)
        parser.require(")")
    return NameLoc(path_attribute(name), inner)


def _coordinate(parser: AttributeParser) -> IntAttr:
    start = parser.pos
    if not 0 <= (value := parser.int64()) < 1 << 32:
        parser.fail(start, f"{value} cannot be a line or a column")
    return IntAttr(value)
