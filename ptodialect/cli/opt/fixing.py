"""--fix and --diff: apply the edits that diagnostics carry, and leave every other byte as it was."""

from __future__ import annotations

import json
import os
import re
import sys
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from ptodialect.cli.inputs import STDIN, display_name, read_bytes
from ptodialect.cli.opt.diffs import EditedText, Splice
from ptodialect.cli.opt.job import Outcome
from ptodialect.cli.opt.options import Options
from ptodialect.cli.outputs import write_files
from ptodialect.cli.status import BAD_CALL, INVALID_INPUT, CommandError
from ptodialect.cli.streams import encode
from ptodialect.diagnostics import Diagnostic, Position, Source, error
from ptodialect.parser.source import decode, growth, normalize
from ptodialect.printers.plain import printable, printable_lines

# A fix may bring the next fault to light, so a file takes several rounds.
_MOST_ROUNDS = 100
_CODECS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_LINE_END = re.compile(r"\r\n?|\n")


def fix_file(path: str, options: Options, check: Callable[[Source], Outcome]) -> Outcome:
    """Raises what `read_text` does."""
    name, data = display_name(path), read_bytes(path)
    source = Source(name, decode(data, name))
    # A codec that names its byte order keeps the mark as a character.
    codec = next((c for c in _CODECS if data.startswith("\ufeff".encode(c))), json.detect_encoding(data))
    edited = EditedText(data.decode(codec, "surrogateescape"))
    outcome = before = check(source)
    fixed = 0
    for _ in range(_MOST_ROUNDS):
        splices, count = _compatible(outcome.diagnostics, source)
        if not splices:
            break
        edited.apply(list(_in_own_text(edited.text, splices)))
        fixed += count
        source = Source(name, normalize(edited.text, name))
        outcome = check(source)
    else:
        raise RuntimeError(f"the fixes do not settle in {_MOST_ROUNDS} rounds, so none was applied")

    if options.fix == "diff":
        status = max(before.status, INVALID_INPUT) if fixed else before.status
        return before._replace(status=status, output=_shown(edited.diff(printable(name))))
    new = edited.text.encode(codec, "surrogateescape")
    if path == STDIN:
        return outcome._replace(output=new, fixed=fixed)
    try:
        if fixed:
            _replace(path, data, new)
    except CommandError as reason:
        failure = error("unreadable", Position(name, 0, 0), str(reason))
        return Outcome(BAD_CALL, [failure, *before.diagnostics])
    return outcome._replace(fixed=fixed)


def _replace(path: str, old: bytes, new: bytes) -> None:
    if not os.path.isfile(path):
        raise CommandError("only a regular file can be fixed in place; give - to fix standard input")
    if read_bytes(path) not in (old, new):
        raise CommandError("the file changed while it was being checked, so it is not fixed")
    write_files({path: new})


def _compatible(found: Iterable[Diagnostic], source: Source) -> tuple[list[Splice], int]:
    """The edits of the fixes that touch no earlier one, in order, and how many fixes those are."""
    chosen: list[Splice] = []
    count = 0

    def touches(start: int, end: int) -> bool:
        after = bisect_left(chosen, (end + 1,))
        return after > 0 and chosen[after - 1][1] >= start

    for diagnostic in found:
        splices = [
            (source.offset(e.line, e.column), source.offset(e.end_line, e.end_column), e.text)
            for e in diagnostic.edits
        ]
        if splices and not any(touches(start, end) for start, end, _ in splices):
            count += 1
            for splice in splices:
                insort(chosen, splice, key=lambda each: each[:2])
    return chosen, count


def _in_own_text(text: str, splices: list[Splice]) -> Iterator[Splice]:
    """The edits of a file's normalized text, as edits of its own text."""
    changes = list(growth(text))
    grown = [0, *accumulate(longer for _, longer in changes)]
    places = [offset + total for (offset, _), total in zip(changes, grown[1:], strict=True)]
    # With the last line unended, the file's first line end stands in.
    usual = _LINE_END.search(text)
    for *span, new in splices:
        start, end = (offset - grown[bisect_right(places, offset)] for offset in span)
        if "\n" in new and (line_end := _LINE_END.search(text, start) or usual):
            new = new.replace("\n", line_end[0])
        yield start, end, new


def _shown(diff: str) -> bytes:
    is_shown = sys.stdout is not None and sys.stdout.isatty()
    return encode(printable_lines(diff.replace("\r\n", "\n")) if is_shown else diff)
