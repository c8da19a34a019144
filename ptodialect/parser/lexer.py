"""MLIR's tokens from one regular expression, several times faster than xDSL's lexer."""

from __future__ import annotations

import re
from typing import Any, NoReturn

from xdsl.utils.lexer import Input, Span
from xdsl.utils.mlir_lexer import KIND_BY_PUNCTUATION_SPELLING, MLIRLexer, StringLiteral
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind

from ptodialect.diagnostics import hint
from ptodialect.parser.errors import ReadError
from ptodialect.parser.limits import MAX_INTEGER, MAX_INTEGER_DIGITS

BLANK = r"[ \n\t\r\0]*(?://[^\n\r]*[ \n\t\r\0]*)*"
SUFFIX = r"(?:[A-Za-z$._-][A-Za-z0-9$._-]*|[0-9]+)"
_WORD = r"[A-Za-z_][A-Za-z0-9_$.]*"
_STRING = r'"[^"\\\n\v\f]*(?:\\(?:["nt\\]|[0-9A-Fa-f]{2})[^"\\\n\v\f]*)*"'
# The last, empty group always matches, so the blank before a token is never scanned twice.
_TOKEN = re.compile(
    rf"{BLANK}(?:({_WORD})|(->|\{{-\#|\#-\}}|\.\.\.|[-:,=<>{{}}()\[\]+?*|])|([%!#^]{SUFFIX}|@{_WORD}|@{_STRING})"
    rf"|([0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?)|(0x[0-9A-Fa-f]+|[0-9]+)|({_STRING})|())"
)
_PUNCTUATION: dict[str, Kind] = {str(text): kind for text, kind in KIND_BY_PUNCTUATION_SPELLING.items()}
_SIGILS = {
    "%": Kind.PERCENT_IDENT,
    "!": Kind.EXCLAMATION_IDENT,
    "#": Kind.HASH_IDENT,
    "^": Kind.CARET_IDENT,
    "@": Kind.AT_IDENT,
}
# Reading a member from an Enum is slow enough to show.
BARE, PERCENT, STRING, INTEGER = Kind.BARE_IDENT, Kind.PERCENT_IDENT, Kind.STRING_LIT, Kind.INTEGER_LIT


class Token(Span[str]):
    """A token that is its own span. It stands in for xDSL's pair of objects."""

    __slots__ = ("end", "input", "kind", "start", "text")
    __setattr__ = object.__setattr__
    __delattr__ = object.__delattr__
    kind: Kind
    text: str

    def __init__(self, kind: Kind, text: str, start: int, end: int, source: Input[str]) -> None:
        fields: Any = self  # mypy takes the fields for frozen
        fields.kind = kind
        fields.text = text
        fields.start = start
        fields.end = end
        fields.input = source

    @property
    def span(self) -> Token:
        return self


class Lexer(MLIRLexer):
    def lex(self) -> Any:
        source = self.input
        match: Any = _TOKEN.match(source.content, self.pos)
        group = match.lastindex
        text = match[group]
        start, end = match.span(group)
        self.pos = end
        if group == 1:
            kind = BARE
        elif group == 2:
            kind = _PUNCTUATION[text]
        elif group == 3:
            kind = _SIGILS[text[0]]
        elif group == 4:
            kind = Kind.FLOAT_LIT
        elif group == 5:
            kind = INTEGER
            if end - start > MAX_INTEGER_DIGITS or ("x" in text and int(text, 16) > MAX_INTEGER):
                message = f"this integer has more than {MAX_INTEGER_DIGITS} digits"
                raise ReadError(source, start, message, code="input-limit")
        elif group == 6:
            kind = STRING if "\\" not in text or self._is_utf8(start, end) else Kind.BYTES_LIT
        elif start >= source.len:
            kind = Kind.EOF
        else:
            self._refuse(start)
        return Token(kind, text, start, end, source)

    def delimiter_at(self, pos: int) -> Token:
        """The `x` in a shape. As a word, it would take in the rest of the shape each time."""
        self.pos = pos + 1
        return Token(BARE, "x", pos, pos + 1, self.input)

    def _is_utf8(self, start: int, end: int) -> bool:
        try:
            StringLiteral(start, end, self.input).bytes_contents.decode()
        except UnicodeDecodeError:
            return False
        return True

    def _refuse(self, pos: int) -> NoReturn:
        text = self.input.content
        if text.startswith(('"', '@"'), pos):
            body = re.compile(_STRING[:-1]).match(text, text.index('"', pos))
            if body and text.startswith("\\", body.end()):
                escapes = hint('the escapes are \\n, \\t, \\", \\\\ and two hexadecimal digits')
                raise ReadError(self.input, body.end(), "unknown escape in a string", escapes)
            raise ReadError(self.input, pos, "this string is not closed on its line")
        if (character := text[pos]) in _SIGILS:
            raise ReadError(self.input, pos, f"expected a name after '{character}'")
        if character == "\ufffd":
            raise ReadError(self.input, pos, "this byte is not UTF-8 text")
        shown = f"'{character}'" if character.isprintable() else f"U+{ord(character):04X}"
        raise ReadError(self.input, pos, f"unexpected character {shown}")
