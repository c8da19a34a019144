"""Diagnostics for people, drawn with Rich the way rustc draws them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import IO, Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ptodialect.diagnostics import Diagnostic, Position
from ptodialect.printers.plain import notes_shown, position, printable, printable_lines

_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold green", "help": "bold cyan"}
_MARGIN = "bold blue"
_CUT = "..."
_NARROWEST_EXCERPT = 24


def console_for(stream: IO[str], **options: Any) -> Console:
    """A console that takes strings as plain text, and has no styles in a pipe or under NO_COLOR."""
    styled = stream.isatty() and not os.environ.get("NO_COLOR")
    return Console(
        file=stream,
        force_terminal=stream.isatty(),
        color_system="auto" if styled else None,
        markup=False,
        highlight=False,
        emoji=False,
        **options,
    )


def draw(diagnostic: Diagnostic, width: int) -> Text:
    """The diagnostic and its notes, with source excerpts cut to `width` cells."""
    places = [position(diagnostic), *(note.position for note in diagnostic.notes if note.position)]
    indent = max(len(str(place.line)) for place in places)
    style = _STYLES[diagnostic.severity]
    title = printable(f"{diagnostic.severity}[{diagnostic.code}]")
    lines = [Text.assemble((title, style), (f": {printable(diagnostic.message)}", "bold"))]
    lines += _excerpt(places[0], style, indent, width)
    for message, place, label in notes_shown(diagnostic):
        if place is None:
            margin = (" " * indent + " = ", _MARGIN)
            lines.append(Text.assemble(margin, (label, _STYLES[label]), ": ", printable(message)))
        else:
            lines.append(Text.assemble((label, _STYLES[label]), ": ", printable(message)))
            lines += _excerpt(place, _STYLES[label], indent, width)
    return Text("\n").join(lines)


def _excerpt(place: Position, style: str, indent: int, width: int) -> Iterator[Text]:
    where = f"{place.file}:{place.line}:{place.column}" if place.line else place.file
    yield Text.assemble((" " * indent + "--> ", _MARGIN), printable(where))
    line = place.source.line(place.line) if place.source else None
    if line is None:
        return
    bar = " " * indent + " |"
    before, marked, after = _fit(line, max(place.column - 1, 0), width - len(bar) - 1)
    yield Text(bar, _MARGIN)
    yield Text.assemble((f"{place.line:>{indent}} |", _MARGIN), " ", before, marked, after)
    carets = "^" * max(cell_len(marked), 1)
    yield Text.assemble((bar, _MARGIN), " " * (1 + cell_len(before)), (carets, style))


def _fit(line: str, start: int, width: int) -> tuple[str, str, str]:
    """What comes before the token at `start`, the token and what follows, in `width` cells."""
    width = max(width, _NARROWEST_EXCERPT)
    # A line may be megabytes long, and no more than this can show.
    before = _visible(line[max(start - 2 * width, 0) : start])
    rest = line[start : start + 2 * width].rstrip()
    length = _token_length(rest[: width // 3])
    marked, after = _visible(rest[:length]), _visible(rest[length:])
    marked = _head(marked, width // 2)

    room = width - cell_len(marked)
    room_before = max(room - cell_len(after), room // 2)
    if cell_len(before) > room_before:
        before = _head(before[::-1], room_before)[::-1]
    return before, marked, _head(after, room - cell_len(before))


def _token_length(text: str) -> int:
    if text.startswith('"') and (end := text.find('"', 1)) > 0:
        return end + 1
    if text and (text[0].isalnum() or text[0] in "%@^!#_-"):
        return next((i for i, c in enumerate(text) if i and not (c.isalnum() or c in "_.$")), len(text))
    return min(len(text), 1)


def _visible(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _head(text: str, cells: int) -> str:
    """As much of the text as fits, with a mark where it was cut."""
    if cell_len(text) <= cells:
        return text
    text = text[:cells]
    while text and cell_len(text) > cells - len(_CUT):
        text = text[:-1]
    return text + _CUT


def highlight_python(source: str) -> Text:
    """Python source in the terminal's own colours, with no padding to spoil a copy of it."""
    from rich.syntax import Syntax

    shown = printable_lines(source)
    text = Syntax("", "python", theme="ansi_dark", background_color="default").highlight(shown)
    text.rstrip()
    return text
