"""Diagnostics, the error that carries them, and where each op came from."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from xdsl.ir import Operation

Severity = Literal["error", "warning"]


class Source:
    """A named text. Lines are found on demand, since most texts draw no diagnostic."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(self.name, line, offset - self._line_starts[line - 1] + 1, self)

    def offset(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column - 1

    def edit(self, start: int, end: int, text: str) -> Edit:
        """The edit that puts `text` between two offsets."""
        return Edit(*self.position(start)[1:3], *self.position(end)[1:3], text)

    def line(self, number: int) -> str | None:
        """The text of a line, counted from 1."""
        if not 1 <= number <= len(self._line_starts):
            return None
        start = self._line_starts[number - 1]
        end = self.text.find("\n", start)
        return self.text[start : None if end < 0 else end]

    def variable(self, offset: int) -> str | None:
        """In Python, the variable that takes the result of the call at this offset."""
        return None


class Position(NamedTuple):
    """A place in a file, counted from 1. Line 0 means that the place is unknown."""

    file: str
    line: int
    column: int
    source: Source | None = None


NOWHERE = Position("<unknown>", 0, 0)


class Edit(NamedTuple):
    """New text for a range of the source, whose end is not included. An empty range is an insertion."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class Note(NamedTuple):
    """More about a diagnostic: another op involved, or a way out."""

    message: str
    position: Position | None = None
    label: Literal["note", "help"] = "note"


class Inputs(NamedTuple):
    """What takes a kernel to a fault. Whatever is not given here may have any usual value."""

    arguments: Mapping[int, int]
    """The kernel's integer arguments, by position."""
    block: int | None = None


@dataclass(frozen=True)
class Diagnostic:
    """One finding. `line` and `column` count from 1 in the text that was read."""

    severity: Severity
    code: str
    message: str
    file: str
    line: int
    column: int
    notes: tuple[Note, ...] = field(default=(), kw_only=True, compare=False, repr=False)
    inputs: Inputs | None = field(default=None, kw_only=True, compare=False, repr=False)
    source: Source | None = field(default=None, kw_only=True, compare=False, repr=False)
    op: Operation | None = field(default=None, kw_only=True, compare=False, repr=False)
    edits: tuple[Edit, ...] = field(default=(), kw_only=True, compare=False, repr=False)
    """A safe fix, which `--fix` applies whole or not at all."""

    def __getstate__(self) -> dict[str, object]:
        # An op would bring its whole module along.
        return vars(self) | {"op": None}

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message} [{self.code}]"

    def lines(self, notes: Iterable[Note]) -> list[str]:
        """A `file:line:column: ` line for the finding, then one for each note."""
        lines = [str(self)]
        for message, position, label in notes:
            place = position or self
            lines.append(f"{place.file}:{place.line}:{place.column}: {label}: {message}")
        return lines


class Error(Exception):
    """The input is wrong; `diagnostics` says where and why."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(line for found in self.diagnostics for line in found.lines(found.notes))


_callers: WeakKeyDictionary[Operation, Iterable[tuple[Source, int]]] = WeakKeyDictionary()


def set_position(op: Operation, where: Position | tuple[Source, int]) -> None:
    """Remember where an op came from: a position, or an offset into a source."""
    # On the op, since every op has one and a weak table of them all costs a tenth of parsing.
    op._pto_position = where  # type: ignore[attr-defined]


def _stored_position(op: Operation) -> Position | tuple[Source, int] | None:
    return getattr(op, "_pto_position", None)


def set_callers(op: Operation, places: Iterable[tuple[Source, int]]) -> None:
    """Remember the Python calls that led to the line which built an op, innermost first."""
    _callers[op] = places


def variable_of(op: Operation) -> str | None:
    """The Python variable that took the result of the call which built an op."""
    where = _stored_position(op)
    return None if where is None or isinstance(where, Position) else where[0].variable(where[1])


def copy_position(old: Operation, new: Operation) -> None:
    if (places := _callers.get(old)) is not None:
        _callers[new] = places
    if (where := _stored_position(old)) is not None:
        set_position(new, where)


def offset_of(op: Operation) -> tuple[Source, int] | None:
    """Where the MLIR parser read the op's name."""
    where = _stored_position(op)
    return None if isinstance(where, Position) else where


def position_of(op: Operation) -> Position:
    """Where the op came from or, failing that, the nearest op around it."""
    current: Operation | None = op
    while current is not None:
        if (where := _stored_position(current)) is not None:
            return where if isinstance(where, Position) else where[0].position(where[1])
        current = current.parent_op()
    return NOWHERE


def diagnostic(
    severity: Severity, code: str, where: Operation | Position, message: str, *notes: Note
) -> Diagnostic:
    op = None
    if not isinstance(where, Position):
        op = where
        calls = (source.position(offset) for source, offset in _callers.get(op, ()))
        notes = (*notes, *(Note("built by this call", place) for place in calls))
        if (location := str(where.location)) != "loc(unknown)":
            notes = (*notes, Note(f"this op's own location is {location}"))
        where = position_of(where)
    file, line, column, source = where
    return Diagnostic(severity, code, message, file, line, column, notes=notes, source=source, op=op)


def error(code: str, where: Operation | Position, message: str, *notes: Note) -> Diagnostic:
    return diagnostic("error", code, where, message, *notes)


def warning(code: str, where: Operation | Position, message: str, *notes: Note) -> Diagnostic:
    return diagnostic("warning", code, where, message, *notes)


def note(op: Operation, message: str) -> Note:
    """A note that points at another op."""
    return Note(message, position_of(op))


def hint(message: str) -> Note:
    """A note that says what to do."""
    return Note(message, label="help")


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that a misspelt word most likely meant."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    word = word[:100].lower()
    found = get_close_matches(word, by_lower_case, n=5, cutoff=0.7)

    def merit(choice: str) -> tuple[float, int]:
        # Among equals, a slip is likelier late in a word than early.
        agreeing = sum(1 for _ in takewhile(bool, map(str.__eq__, choice, word)))
        return SequenceMatcher(None, choice, word).ratio(), agreeing

    return by_lower_case[max(found, key=merit)] if found else None
