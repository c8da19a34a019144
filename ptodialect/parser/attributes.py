"""The middle layer of the parser: types and attributes, with their aliases and their cache."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    AffineSetAttr,
    ArrayAttr,
    BytesAttr,
    DictionaryAttr,
    FunctionType,
    IntegerAttr,
    LocationAttr,
    NoneAttr,
    StridedLayoutAttr,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    UnknownLoc,
    UnregisteredAttr,
)
from xdsl.ir import Attribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from ptodialect._xdsl import rewind
from ptodialect.ir.records import Record
from ptodialect.ir.standard.affine import fits_in_64_bits
from ptodialect.ir.standard.attributes import ForeignAttr, ForeignType, VerbatimAttr, with_alias
from ptodialect.ir.standard.lookup import may_be_unread
from ptodialect.parser import literals, locations, types
from ptodialect.parser.caches import MAX_KEY_LENGTH, Caches
from ptodialect.parser.errors import shortened, suggestion
from ptodialect.parser.lexer import BARE, INTEGER, STRING, Token
from ptodialect.parser.limits import MAX_ALIAS_EXPANSION, MAX_ALIAS_FACTOR, MAX_ATTRIBUTE_DEPTH, MAX_RANK
from ptodialect.parser.names import Names
from ptodialect.parser.tokens import TokenParser

# A guess at where a type or attribute with a body ends; it is trusted once a real parse has agreed.
_WITH_BODY = re.compile(r"[^<>\s]+<[^<>\n]*(?:<[^<>\n]*(?:<[^<>\n]*>[^<>\n]*)*>[^<>\n]*)*>")
_UNIT = UnitAttr()
_BOOLEANS = {"true": IntegerAttr.from_bool(True), "false": IntegerAttr.from_bool(False)}
_INT64_MAX = (1 << 63) - 1


class Alias(NamedTuple):
    value: Attribute
    length: int
    depth: int


class AttributeParser(TokenParser):
    def __init__(self, names: Names, text: str, filename: str, caches: Caches | None) -> None:
        super().__init__(names.context or Context(), text, filename)
        self.names = names
        self.caches = caches
        self.aliases: dict[str, Alias] = {}
        # Stand-ins for the locations whose alias is defined further down, by the id of each.
        self.deferred: dict[int, tuple[LocationAttr, Token]] = {}
        # Counts what depended on more than its own text, and so may not be cached.
        self.context_uses = 0
        # The dialect type that was read last.
        self.last_symbol: Attribute | None = None
        self.depth = 0
        # The greatest depth within the alias being defined; at other times, the limit.
        self.deepest = MAX_ATTRIBUTE_DEPTH
        self.expansion = self.splat_bytes = 0
        # The dimensions since the start of the last type.
        self.rank = 0

    def descend(self, levels: int = 1) -> None:
        self.depth += levels
        if self.depth > self.deepest:
            self.deepest = self.depth
            if self.depth > MAX_ATTRIBUTE_DEPTH:
                message = f"types and attributes are nested more than {MAX_ATTRIBUTE_DEPTH} deep"
                self.fail(self.pos, message, code="input-limit")

    def nested(self, read: Callable[[], Any]) -> Any:
        self.descend()
        try:
            return read()
        finally:
            self.depth -= 1

    def _cached(self, read: Callable[[], Any]) -> Any:
        """Read a thing with a body in angle brackets, or recall it by its text."""
        start = self.pos
        # A recalled thing adds nothing to `depth`, so none is recalled where depth is being measured.
        if self.caches is None or self.depth > 2 or self.deepest < MAX_ATTRIBUTE_DEPTH:
            return self.nested(read)
        if not (match := _WITH_BODY.match(self.text, start, start + MAX_KEY_LENGTH)):
            return self.nested(read)
        if (known := self.caches.attributes.get(match[0])) is not None:
            rewind(self, match.end())
            return known
        uses = self.context_uses
        attribute = self.nested(read)
        is_whole = self.pos >= match.end() and not self.text[match.end() : self.pos].strip()
        if is_whole and uses == self.context_uses and sum(map(match[0].count, "<[({")) < 40:
            self.caches.make_room()
            self.caches.attributes[match[0]] = attribute
        return attribute

    # Types

    def parse_optional_type(self) -> TypeAttribute | None:
        token = self.state.current_token
        text, self.rank = token.text, 0
        found: TypeAttribute | None = types.SCALARS.get(text)
        if found is not None:
            self.advance()
        elif token.kind is Kind.EXCLAMATION_IDENT:
            self.last_symbol = found = self._cached(self._dialect_symbol)
        elif text in types.CONTAINERS:
            found = self._cached(self._container)
        elif text == "(":
            found = self.parse_optional_function_type()
        elif token.kind is BARE:
            found = types.integer_type(self)
        return found

    def parse_type(self) -> TypeAttribute:
        if (type_ := self.parse_optional_type()) is None:
            self.expected("a type", *self._bare_type_hint())
        return type_

    def _bare_type_hint(self) -> tuple[Any, ...]:
        if self.token.kind is not BARE:
            return ()
        return suggestion(self.token.text, [*types.SCALARS, *types.CONTAINERS, *self.names.spellings("!")])

    def parse_optional_function_type(self) -> FunctionType | None:
        if self.token.text != "(":
            return None
        found: FunctionType = self.nested(lambda: types.function_type(self))
        return found

    def parse_function_type(self) -> FunctionType:
        start = self.pos
        if not isinstance(type_ := self.parse_type(), FunctionType):
            self.fail(start, f"expected a function type such as (i32) -> i32, found {type_}")
        return type_

    def _container(self) -> TypeAttribute:
        token = self.advance()
        self.require("<")
        type_ = types.CONTAINERS[token.text](self, token.start)
        self.require(">")
        return type_

    def parse_shape_dimension(self, allow_dynamic: bool = True) -> int:
        token = self.token
        if allow_dynamic and self.accept("?"):
            return DYNAMIC_INDEX
        if token.kind is not INTEGER:
            self.expected("a dimension")
        # `0x8` lexes as one number.
        digits = token.text.partition("x")[0]
        if int(digits) > _INT64_MAX:
            self.fail(token.start, f"the dimension {shortened(digits)} does not fit in 64 bits")
        if self.text.startswith("x", end := token.start + len(digits)):
            self.state.current_token = self.state.lexer.delimiter_at(end)
        else:
            self.advance()
        return int(digits)

    def parse_shape_delimiter(self) -> None:
        if not self.token.text.startswith("x"):
            self.expected("'x' after a dimension")
        self.rank += 1
        if self.rank > MAX_RANK:
            self.fail(self.pos, f"this shape has more than {MAX_RANK} dimensions", code="input-limit")
        rewind(self, self.pos + 1)

    # Types and attributes of dialects

    def _dialect_symbol(self) -> Attribute:
        """`!alias`, `!dialect.name`, `!dialect.name<body>` or `!dialect<name body>`; likewise with `#`."""
        token = self.advance()
        name, is_type = token.text[1:], token.text[0] == "!"
        body = self.pos
        has_body = body == token.end and self.token.text == "<"
        is_opaque = "." not in name
        if is_opaque:
            if not has_body:
                return self._alias(token)
            if not self.names.knows_dialect(name):
                return self._foreign(token, has_body)
            self.advance()
            name += "." + (self.parse_optional_identifier() or "")
        kind = self.names.attribute(name, is_type=is_type)
        if kind is None and not self.names.may_be_foreign(name, is_type=is_type):
            what = "type" if is_type else "attribute"
            meant = suggestion(token.text[0] + name, self.names.spellings(token.text[0]))
            self.fail(token.start, f"unknown {what} '{token.text[0]}{shortened(name)}'", *meant)
        if kind is not None:
            try:
                attribute = self._parameters(kind, token)
                if is_opaque:
                    self.require(">")
                elif not has_body and self.pos != body:
                    self.fail(token.end, f"expected '<' right after '{token.text}'")
                return attribute
            except ParseError:
                if not may_be_unread(name, is_type=is_type) or not has_body:
                    raise
        rewind(self, body)
        return self._foreign(token, has_body)

    def _parameters(self, kind: type[Attribute], token: Token) -> Attribute:
        try:
            if issubclass(kind, Record):
                return kind.parse(self)
            if issubclass(kind, ParametrizedAttribute):
                return kind.new(kind.parse_parameters(self))
            assert issubclass(kind, Data)
            return kind.new(kind.parse_parameter(self))
        except VerifyException as fault:
            self.fail(token.start, str(fault))

    def _foreign(self, token: Token, has_body: bool) -> Attribute:
        name, is_type = token.text[1:], token.text[0] == "!"
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", name.partition(".")[0]):
            self.fail(token.start, f"'{shortened(token.text)}' does not begin with the name of a dialect")
        end = self.skip_brackets() if has_body else token.end
        body = self.text[token.end + 1 : end - 1] if has_body else ""
        # A type may follow such an attribute, so its own text does not decide what it is.
        self.context_uses += not is_type
        if not is_type and self.accept(":"):
            return self.verbatim(self.text[token.start : end], self.parse_type())
        kind: type[UnregisteredAttr] = ForeignType if is_type else ForeignAttr
        # xDSL prints no brackets around an empty body.
        return kind(name + "<>" * (has_body and not body), is_type, False, body)

    def verbatim(self, text: str, type_: Attribute | None = None) -> VerbatimAttr:
        return VerbatimAttr(StringAttr(text), NoneAttr() if type_ is None else type_)

    # Aliases

    def define_alias(self) -> None:
        token = self.advance()
        if token.text in self.aliases:
            self.fail(token.start, f"the alias '{shortened(token.text)}' is already defined")
        if "." in token.text:
            self.fail(token.start, "the name of an alias cannot hold a '.', which marks a dialect")
        self.require("=")
        expansion, self.deepest = self.expansion, 0
        value: Attribute = self.parse_type() if token.text[0] == "!" else self.element()
        if isinstance(value, LocationAttr):
            value = with_alias(value, token.text)
        length = self.pos - token.end + self.expansion - expansion
        self.aliases[token.text] = Alias(value, length, self.deepest)
        self.deepest = MAX_ATTRIBUTE_DEPTH

    def _alias(self, token: Token) -> Attribute:
        if (alias := self.aliases.get(token.text)) is None:
            known = [*self.aliases, *self.names.spellings(token.text[0])]
            message = f"the alias '{shortened(token.text)}' is not defined"
            self.fail(token.start, message, *suggestion(token.text, known))
        self.context_uses += 1
        self.expansion += alias.length
        if self.expansion > MAX_ALIAS_EXPANSION + MAX_ALIAS_FACTOR * len(self.text):
            message = f"the aliases expand to more than {MAX_ALIAS_FACTOR} times the size of the file"
            self.fail(token.start, message, code="input-limit")
        self.descend(alias.depth - 1)
        self.depth -= alias.depth - 1
        return alias.value

    # Attributes

    def parse_optional_attribute(self) -> Attribute | None:
        token = self.token
        kind, text = token.kind, token.text
        found: Attribute | None
        if kind is INTEGER or kind is Kind.FLOAT_LIT or text == "-":
            found = literals.number_attribute(self)
        elif kind is Kind.HASH_IDENT:
            found = self._cached(self._dialect_symbol)
        elif kind is STRING:
            found = StringAttr(self.parse_str_literal())
        elif kind is Kind.BYTES_LIT:
            found = BytesAttr(self.parse_bytes_literal())
        elif kind is Kind.AT_IDENT:
            found = self._symbol_reference()
        elif text in _BOOLEANS:
            found = _BOOLEANS[self.advance().text]
        elif text == "array":
            found = self._cached(lambda: literals.dense_array(self))
        elif (read := self._KEYWORDS.get(text)) is not None:
            found = self.nested(lambda: read(self))
        else:
            found = self.parse_optional_type()
        return found

    def parse_attribute(self) -> Attribute:
        if (attribute := self.parse_optional_attribute()) is None:
            self.expected("an attribute")
        return attribute

    def element(self) -> Attribute:
        """An attribute where a `:` after it can only bring its type."""
        token = self.token
        attribute = self.parse_attribute()
        if token.text[0] == '"' and self.accept(":"):
            return self.verbatim(token.text, self.parse_type())
        if token.text[0] == "#" and token.text not in self.aliases and self.accept(":"):
            # A known dialect's attribute has no use for a type, and MLIR drops it.
            self.parse_type()
        return attribute

    def parse_optional_str_literal(self) -> str | None:
        token = self.token
        if token.kind is STRING and "\\" not in token.text:
            return self.advance().text[1:-1]
        if token.kind is Kind.BYTES_LIT:
            self.fail(token.start, "a name that is not UTF-8 is not supported")
        return super().parse_optional_str_literal()

    def parse_optional_symbol_name(self) -> StringAttr | None:
        start = self.pos
        try:
            return super().parse_optional_symbol_name()
        except UnicodeDecodeError:
            self.fail(start, "a symbol name that is not UTF-8 is not supported")

    def parse_symbol_name(self) -> StringAttr:
        if (name := self.parse_optional_symbol_name()) is None:
            self.expected("a symbol such as @name")
        return name

    def parse_optional_dictionary_attr_dict(self) -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}
        if self.accept("{"):
            self.listed(lambda: self._entry(entries), "}")
        return entries

    def _entry(self, entries: dict[str, Attribute]) -> None:
        start = self.pos
        if (name := self.parse_optional_identifier_or_str_literal()) is None:
            self.expected("the name of an attribute")
        if not name:
            self.fail(start, "the name of an attribute cannot be empty")
        if name in entries:
            self.fail(start, f"the attribute '{shortened(name)}' is given twice")
        entries[name] = self.element() if self.accept("=") else _UNIT

    def _symbol_reference(self) -> Attribute:
        root, nested = self.parse_symbol_name(), []
        while self.token.text == ":":
            colon = self.advance()
            if not self.accept(":"):
                rewind(self, colon.start)
                break
            nested.append(self.parse_symbol_name())
        return SymbolRefAttr(root, ArrayAttr(nested))

    def _unit(self) -> Attribute:
        self.advance()
        return _UNIT

    def _array(self) -> Attribute:
        self.advance()
        return ArrayAttr(self.listed(self.element, "]"))

    def _dictionary(self) -> Attribute:
        return DictionaryAttr(self.parse_optional_dictionary_attr_dict())

    def _affine(self) -> Attribute:
        start, is_map = self.pos, self.advance().text == "affine_map"
        self.require("<")
        attribute = (
            AffineMapAttr(self.parse_affine_map()) if is_map else AffineSetAttr(self.parse_affine_set())
        )
        if not fits_in_64_bits(attribute.data):
            self.fail(start, "a constant in this affine expression does not fit in 64 bits")
        self.require(">")
        return attribute

    def _strided(self) -> Attribute:
        start = self.advance().start
        self.require("<")
        self.require("[")
        strides = self.listed(self._stride, "]")
        offset: int | None = 0
        if self.accept(","):
            self.require("offset")
            self.require(":")
            offset = self._stride()
        self.require(">")
        if 0 in strides:
            self.fail(start, "a stride cannot be 0")
        return StridedLayoutAttr(strides, offset)

    def _stride(self) -> int | None:
        return None if self.accept("?") else self.int64()

    def int64(self) -> int:
        start = self.pos
        if (value := self.parse_optional_integer(allow_boolean=False)) is None:
            self.expected("an integer")
        if not -_INT64_MAX - 1 <= value <= _INT64_MAX:
            self.fail(start, f"{shortened(value)} does not fit in 64 bits")
        return value

    def _dense(self) -> Attribute:
        return literals.dense_elements(self, self.advance().start)

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> Any:
        return literals.dense_elements(self, self.pos, type)

    def _unmodelled(self) -> Attribute:
        """`sparse<...> : type`, `dense_resource<...> : type` or `distinct[0]<...>`, kept as text."""
        token = self.advance()
        if token.text == "distinct":
            self.require("[")
            self.int64()
            self.require("]")
        if self.token.text != "<":
            self.expected("'<'")
        text = self.text[token.start : self.skip_brackets()]
        if token.text == "distinct":
            return self.verbatim(text)
        self.require(":")
        return self.verbatim(text, self.parse_type())

    # Locations

    def parse_optional_location(self) -> LocationAttr | None:
        """The location after an op or an argument, whose alias may be defined further down."""
        if not self.accept("loc"):
            return None
        self.require("(")
        token = self.token
        if token.kind is Kind.HASH_IDENT and token.text not in self.aliases and "." not in token.text:
            location: LocationAttr = UnknownLoc()
            self.deferred[id(location)] = location, self.advance()
            self.context_uses += 1
        else:
            location = locations.inner_location(self)
        self.require(")")
        return location

    def settled(self, location: LocationAttr) -> LocationAttr:
        """The location that a stand-in stood for."""
        if id(location) not in self.deferred:
            return location
        token = self.deferred[id(location)][1]
        return locations.as_location(self, self._alias(token), token)

    _KEYWORDS: dict[str, Callable[[AttributeParser], Attribute]] = {
        "[": _array,
        "{": _dictionary,
        "unit": _unit,
        "dense": _dense,
        "affine_map": _affine,
        "affine_set": _affine,
        "strided": _strided,
        "loc": locations.location_attribute,
        "sparse": _unmodelled,
        "dense_resource": _unmodelled,
        "distinct": _unmodelled,
    }
