"""The failure that the parser raises within itself; `parse` turns it into a `pto.Error`."""

from __future__ import annotations

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span

from ptodialect.diagnostics import Note, closest, hint


class ReadError(ParseError):
    """A `ParseError` with a diagnostic code and notes."""

    def __init__(self, text: Input[str], pos: int, message: str, *notes: Note, code: str = "syntax") -> None:
        super().__init__(Span(pos, pos, text), message)
        self.code = code
        self.notes = notes


def shortened(text: object, most: int = 60) -> str:
    """Users' text, cut to a length that suits a message."""
    whole = str(text)
    return whole if len(whole) <= most else whole[: most - 3] + "..."


def suggestion(word: str, choices: list[str]) -> tuple[Note, ...]:
    meant = closest(word, choices)
    return (hint(f"did you mean '{meant}'?"),) if meant else ()
