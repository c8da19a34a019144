"""--split-input-file: several modules in one file, with the file's own line numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ptodialect.diagnostics import Diagnostic, Position, Source, offset_of, position_of, set_position
from ptodialect.printers.plain import position

if TYPE_CHECKING:
    from xdsl.ir import Operation

MARKER = "// -----"


class Part(NamedTuple):
    """Some whole lines of a source. They are parsed alone, and positions are moved afterwards."""

    source: Source
    text: str
    lines_before: int

    def _moved(self, place: Position) -> Position:
        if not place.line:
            return place
        return Position(place.file, place.line + self.lines_before, place.column, self.source)

    def locate(self, diagnostic: Diagnostic) -> Diagnostic:
        """A diagnostic about this part's text, as one about the file."""
        if not self.lines_before:
            return diagnostic
        place = self._moved(position(diagnostic))
        notes = (n._replace(position=n.position and self._moved(n.position)) for n in diagnostic.notes)
        down = self.lines_before
        edits = (e._replace(line=e.line + down, end_line=e.end_line + down) for e in diagnostic.edits)
        return replace(
            diagnostic, line=place.line, source=place.source, notes=tuple(notes), edits=tuple(edits)
        )

    def locate_ops(self, module: Operation) -> None:
        """Give the ops that were parsed from this part their positions in the file."""
        if self.lines_before:
            # An op without a position has its parent's, so all are read before any is moved.
            for op, place in [(op, position_of(op)) for op in module.walk()]:
                moved = self._moved(place)
                in_text = offset_of(op) and (self.source, self.source.offset(moved.line, moved.column))
                set_position(op, in_text or moved)


def split(source: Source) -> Iterator[Part]:
    """The parts between marker lines. A longer row of dashes is an ordinary comment."""
    lines_before = 0
    for text in re.split(rf"(?m)^[ \t]*{MARKER}[ \t\r]*(?:\n|\Z)", source.text):
        yield Part(source, text, lines_before)
        lines_before += text.count("\n") + 1
