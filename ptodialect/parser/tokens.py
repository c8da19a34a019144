"""The lowest layer of the parser: tokens, and plain messages about the wrong one."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from xdsl.context import Context
from xdsl.parser import AttrParser, Parser, ParserState
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind as Kind
from xdsl.utils.mlir_lexer import PunctuationSpelling

from ptodialect._xdsl import rewind, state_of
from ptodialect.diagnostics import Note
from ptodialect.parser.errors import MissingError, ReadError, shortened
from ptodialect.parser.lexer import BARE, Lexer, Token

T = TypeVar("T")
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_BRACKET_OR_STRING = r'->|[<>()\[\]{}]|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'


class TokenParser(Parser):
    """xDSL's parser over our lexer."""

    def __init__(self, context: Context, text: str, filename: str) -> None:
        super().__init__(context, "", filename)
        AttrParser.__init__(self, ParserState(Lexer(Input(text, filename))), context)
        self.text = text
        self.state: Any = state_of(self)

    @property
    def token(self) -> Token:
        token: Token = self.state.current_token
        return token

    @property
    def pos(self) -> int:
        start: int = self.state.current_token.start
        return start

    def advance(self) -> Token:
        """Consume the current token and return it."""
        state = self.state
        token: Token = state.current_token
        state.current_token = state.lexer.lex()
        return token

    def accept(self, text: str) -> bool:
        """Consume this keyword or punctuation if it comes next."""
        state = self.state
        if state.current_token.text != text:
            return False
        state.current_token = state.lexer.lex()
        return True

    def require(self, text: str) -> None:
        if not self.accept(text):
            self.expected(f"'{text}'")

    def fail(self, pos: int, message: str, *notes: Note, code: str = "syntax") -> NoReturn:
        raise ReadError(self.lexer.input, pos, message, *notes, code=code)

    def expected(self, what: str, *notes: Note) -> NoReturn:
        token = self.token
        found = "the end of the input" if token.kind is Kind.EOF else f"'{shortened(token.text, 40)}'"
        raise MissingError(self.lexer.input, token.start, f"expected {what}, found {found}", *notes)

    def raise_error(self, msg: str, at_position: Any = None, end_position: int | None = None) -> NoReturn:
        if at_position is None and msg[:9].lower() == "expected " and " but " not in msg:
            self.expected(msg[9:].rstrip(".!"))
        super().raise_error(msg, at_position, end_position)  # type: ignore[arg-type]

    def listed(self, read: Callable[[], T], closer: str) -> list[T]:
        """Items between commas, up to and including `closer`."""
        if self.accept(closer):
            return []
        items = [read()]
        while self.accept(","):
            items.append(read())
        if not self.accept(closer):
            self.expected(f"',' or '{closer}'")
        return items

    def skip_brackets(self) -> int:
        """Pass over the bracket that comes next and all within it, and return where it ends."""
        start, closers = self.pos, []
        for match in re.compile(_BRACKET_OR_STRING).finditer(self.text, start):
            piece = match[0]
            if piece in _CLOSERS:
                closers.append(_CLOSERS[piece])
            elif piece[0] not in '-"':
                if piece != (wanted := closers.pop()):
                    self.fail(match.start(), f"expected '{wanted}', found '{piece}'")
                if not closers:
                    rewind(self, match.end())
                    return match.end()
        self.fail(start, f"this '{self.text[start]}' is never closed")

    # xDSL's own versions of these are slower, and do not say what they found.

    def parse_optional_punctuation(self, punctuation: PunctuationSpelling) -> PunctuationSpelling | None:
        return punctuation if self.accept(punctuation) else None

    def parse_punctuation(
        self, punctuation: PunctuationSpelling, context_msg: str = ""
    ) -> PunctuationSpelling:
        if not self.accept(punctuation):
            self.expected(f"'{punctuation}' {context_msg.strip()}".rstrip())
        return punctuation

    def parse_optional_characters(self, text: str) -> str | None:
        return text if self.accept(text) else None

    def parse_characters(self, text: str, context_msg: str = "") -> str:
        if not self.accept(text):
            self.expected(f"'{text}' {context_msg.strip()}".rstrip())
        return text

    def parse_optional_keyword(self, keyword: str) -> str | None:
        return keyword if self.accept(keyword) else None

    def parse_keyword(self, keyword: str, context_msg: str = "") -> str:
        return self.parse_characters(keyword, context_msg)

    def parse_optional_identifier(self) -> str | None:
        return self.advance().text if self.state.current_token.kind is BARE else None
