"""Diagnostics as plain text and as JSON, for pipes, editors and logs."""

from __future__ import annotations

from ptodialect.diagnostics import Diagnostic, Note, Position, hint


def printable(text: str) -> str:
    """The text on one line, with everything that a terminal would obey or hide spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape(char) for char in text)


def printable_lines(text: str) -> str:
    """Like `printable`, but line ends and tabs stay."""
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


def _escape(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # How Python carries a byte that is not UTF-8.
        return f"\\x{ord(char) - 0xDC00:02x}"
    return char.encode("unicode_escape").decode()


def position(diagnostic: Diagnostic) -> Position:
    return Position(diagnostic.file, diagnostic.line, diagnostic.column, diagnostic.source)


def notes_shown(diagnostic: Diagnostic) -> tuple[Note, ...]:
    offer = [hint("`pto-opt --verify --fix` makes this change")] if diagnostic.edits else []
    return *diagnostic.notes, *offer


def as_text(diagnostic: Diagnostic) -> str:
    """One `file:line:column: ` line for the diagnostic, then one for each note."""
    return "".join(printable(line) + "\n" for line in diagnostic.lines(notes_shown(diagnostic)))


def as_json(diagnostic: Diagnostic) -> str:
    """One JSON object on one line."""
    import json

    record = {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        **_placed(diagnostic.message, position(diagnostic)),
        "notes": [
            {"label": note.label, **_placed(note.message, note.position or position(diagnostic))}
            for note in diagnostic.notes
        ],
        "edits": [{**edit._asdict(), "text": _without_surrogates(edit.text)} for edit in diagnostic.edits],
    }
    return json.dumps(record) + "\n"


def _placed(message: str, place: Position) -> dict[str, object]:
    return {
        "message": _without_surrogates(message),
        "file": _without_surrogates(place.file),
        "line": place.line,
        "column": place.column,
    }


def _without_surrogates(text: str) -> str:
    # Strict JSON readers refuse a lone surrogate, even an escaped one.
    return "".join(_escape(char) if "\ud800" <= char <= "\udfff" else char for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
