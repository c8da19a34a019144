"""The failure that the parser raises within itself; `parse` turns it into a `pto.Error`."""

from __future__ import annotations

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span

from ptodialect.diagnostics import Note, closest, hint

_CODE = r'(?:[^"/]+|"(?:[^"\\]|\\.)*"?|/(?!/))*'


class ReadError(ParseError):
    """A `ParseError` with a diagnostic code and notes."""

    def __init__(self, text: Input[str], pos: int, message: str, *notes: Note, code: str = "syntax") -> None:
        super().__init__(Span(pos, pos, text), message)
        self.code = code
        self.notes = notes


class MissingError(ReadError):
    """Something should have come before the token at this place."""


def place_of(fault: ParseError) -> int:
    """Where to report a fault. What is missing before a line's first token belongs to the code above."""
    text, pos = str(fault.span.input.content), int(fault.span.start)
    start = text.rfind("\n", 0, pos) + 1
    if not isinstance(fault, MissingError) or text[start:pos].strip():
        return pos
    while start:
        end = start - 1
        start = text.rfind("\n", 0, end) + 1
        if code := re.match(_CODE, text[start:end])[0].rstrip():  # type: ignore[index]
            return start + len(code)
    return pos


def shortened(text: object, most: int = 60) -> str:
    """Users' text, cut to a length that suits a message."""
    whole = str(text)
    return whole if len(whole) <= most else whole[: most - 3] + "..."


def suggestion(word: str, choices: list[str]) -> tuple[Note, ...]:
    meant = closest(word, choices)
    return (hint(f"did you mean '{meant}'?"),) if meant else ()
