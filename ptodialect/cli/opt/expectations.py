"""--verify-diagnostics: holds diagnostics against MLIR's `expected-error` comments."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ptodialect.diagnostics import Diagnostic, Position, Source, error, hint
from ptodialect.printers.plain import position

_CODE = "expectation"
_KEYWORD = re.compile(r"\bexpected-(error|warning|note|remark)")
_REST = re.compile(r"(-re)?\s*(?:@([+-]\d{1,9}|above|below)\s*)?\{\{(.*)\}\}")
_FORM = hint("the form is expected-KIND[-re] [@+N|@-N|@above|@below] {{text}}, at the end of a line")


class _Expectation(NamedTuple):
    comment: Position
    kind: str
    line: int
    text: str
    pattern: re.Pattern[str]


class _Checklist:
    def __init__(self, expectations: list[_Expectation]) -> None:
        self.unmet = dict.fromkeys(expectations)
        self._by_line: defaultdict[int, list[_Expectation]] = defaultdict(list)
        for expectation in expectations:
            self._by_line[expectation.line].append(expectation)

    def tick(self, kind: str, line: int, message: str) -> bool:
        """Whether the message was expected. One comment may cover several like messages."""
        matching = [e for e in self._by_line[line] if e.kind == kind and e.pattern.search(message)]
        if first_unmet := next((e for e in matching if e in self.unmet), None):
            del self.unmet[first_unmet]
        return bool(matching)


def mismatches(source: Source, found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, and each comment that none meets."""
    read = list(_read(source))
    wrong = [item for item in read if isinstance(item, Diagnostic)]
    checklist = _Checklist([item for item in read if isinstance(item, _Expectation)])
    for diagnostic in found:
        if not checklist.tick(
            diagnostic.severity, diagnostic.line, f"{diagnostic.message} [{diagnostic.code}]"
        ):
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            wrong.append(replace(diagnostic, severity="error", message=message, notes=()))
        for note in diagnostic.notes:
            place = note.position or position(diagnostic)
            # Advice has no place of its own; it may be expected, but need not be.
            if not checklist.tick("note", place.line, note.message) and note.position:
                wrong.append(error(_CODE, place, f"unexpected note: {note.message}"))
    for unmet in checklist.unmet:
        wrong.append(error(_CODE, unmet.comment, f'expected {unmet.kind} "{unmet.text}" was not produced'))
    return sorted(wrong, key=lambda diagnostic: (diagnostic.line, diagnostic.column))


def _read(source: Source) -> Iterator[_Expectation | Diagnostic]:
    """Each expectation in the source, or an error for one that is malformed."""
    above = 0
    waiting_for_line: list[_Expectation] = []
    for number, line in enumerate(source.text.split("\n"), 1):
        keyword = _KEYWORD.search(line)
        if keyword is None or "{{" not in line:
            above = number
            yield from (expectation._replace(line=number) for expectation in waiting_for_line)
            waiting_for_line.clear()
            continue
        comment = Position(source.name, number, keyword.start() + 1, source)
        rest = _REST.fullmatch(line.rstrip(), keyword.end())
        if rest is None:
            yield error(_CODE, comment, "this expectation is malformed", _FORM)
            continue
        is_regex, where, text = rest.groups()
        try:
            pattern = re.compile(_regex(text) if is_regex else re.escape(text))
        except (re.error, OverflowError, RecursionError) as reason:
            yield error(_CODE, comment, f"invalid regular expression: {reason}")
            continue
        expectation = _Expectation(comment, keyword[1], number, text, pattern)
        if where == "below":
            waiting_for_line.append(expectation)
        else:
            yield expectation._replace(line=above if where == "above" else number + int(where or 0))
    yield from waiting_for_line


def _regex(text: str) -> str:
    """Only what stands between a further pair of double braces is a regular expression."""
    pattern, *pieces = text.split("{{")
    pattern = re.escape(pattern)
    for piece in pieces:
        regex, closed, literal = piece.rpartition("}}")
        if not closed:
            raise re.error("a {{ has no }}")
        pattern += f"(?:{regex}){re.escape(literal)}"
    return pattern
