"""Edits of the MLIR text around an op, for diagnostics to carry.

An op that was built, or that the text leaves implicit, has no text, and then there is no edit.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from ptodialect.diagnostics import Diagnostic, Edit, Source, offset_of

if TYPE_CHECKING:
    from xdsl.ir import Operation

_NAME = re.compile(r'"?([\w.$]+)')
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_CODE = re.compile(rf'(?:[^"/]|{_STRING}|/(?!/))*+')
_BRACE_OR_SKIPPED = re.compile(rf"{_STRING}|//.*|[{{}}]")
# This is matched against the text reversed.
_RESULTS = re.compile(r"\s*=\s*(?:\d+\s*:\s*)?[\w$.-]+%(?:\s*,\s*(?:\d+\s*:\s*)?[\w$.-]+%)*")


def _bracketed(depth: int) -> str:
    return rf"<(?:->|[^<>]{'|' + _bracketed(depth - 1) if depth else ''})*+>"


def _braced(depth: int) -> str:
    return rf"\{{(?:[^{{}}]{'|' + _braced(depth - 1) if depth else ''})*+\}}"


VALUE = r"%[\w$.-]++(?:#\d+)?"
TYPE = rf"!?[\w$.]++(?:\s*{_bracketed(4)})?"
DICTIONARY = _braced(4)


class Rewrite(NamedTuple):
    """A pattern for an op's text from its name on, and new text for some of its named groups.

    A space in the pattern stands for any blanks and comments. The new text may hold `\\g<name>`, or be a
    function of the match.
    """

    pattern: str
    groups: Mapping[str, str | Callable[[re.Match[str]], str]]

    def edits(self, source: Source, start: int) -> list[Edit | None]:
        """For `with_edits`. There is no fix where the text differs, or where one would drop a comment."""
        if (match := compiled(self.pattern).match(bare_text(source), start)) is None:
            return [None]
        return [
            source.edit(*match.span(group), match.expand(new) if isinstance(new, str) else new(match))
            if match[group] == source.text[slice(*match.span(group))]
            else None
            for group, new in self.groups.items()
            if match[group] is not None
        ]


def renamed(name: str) -> Rewrite:
    """For an op that is otherwise spelled as before, in either form."""
    return Rewrite(r'"?(?P<name>[\w.]+)', {"name": name})


def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"\s*+"))


_bare_texts: WeakKeyDictionary[Source, str] = WeakKeyDictionary()


def bare_text(source: Source) -> str:
    """The text with blanks for its comments and for what its strings hold, names of ops aside."""

    def blank(match: re.Match[str]) -> str:
        length = len(match[0])
        return match[1] or (f'"{" " * (length - 2)}"' if match[0][0] == '"' else " " * length)

    if source not in _bare_texts:
        _bare_texts[source] = re.sub(rf'("[\w.]+"\()|{_STRING}|//.*', blank, source.text)
    return _bare_texts[source]


def is_written(op: Operation, pattern: str) -> bool:
    """Whether the op's text, from its name on, matches a pattern as a `Rewrite` has."""
    where = _name_start(op)
    return where is not None and compiled(pattern).match(bare_text(where[0]), where[1]) is not None


def rewritten(op: Operation, rewrite: Rewrite) -> list[Edit | None]:
    """The edits of a rewrite of the op's text."""
    where = _name_start(op)
    return [None] if where is None else rewrite.edits(*where)


def with_edits(found: Diagnostic, *edits: Edit | None) -> Diagnostic:
    """The diagnostic with this fix, or as it is if a part of the fix could not be made."""
    return found if None in edits else replace(found, edits=tuple(filter(None, edits)))


def _name_start(op: Operation) -> tuple[Source, int] | None:
    if (where := offset_of(op)) is None or (match := _NAME.match(where[0].text, where[1])) is None:
        return None
    name = getattr(getattr(op, "op_name", None), "data", op.name)
    return where if match[1] in (name, name.partition(".")[2]) else None


def insert_before(op: Operation, lines: Sequence[str]) -> Edit | None:
    """New statements just before the op, with its indentation."""
    if (where := _start(op)) is None:
        return None
    source, start = where
    indent = _indent(source.text, start)
    return source.edit(start, start, "".join(f"{line}\n{indent}" for line in lines))


def insert_after(op: Operation, lines: Sequence[str]) -> Edit | None:
    """New statements just after the op and any comment on its last line, with its indentation."""
    if (where := _start(op)) is None or (end := _end(op)) is None:
        return None
    source, start = where
    text, indent = source.text, _indent(source.text, start)
    rest = re.compile(r"[ \t]*(?://.*)?$", re.MULTILINE).match(text, end)
    end = rest.end() if rest else end
    return source.edit(end, end, "".join(f"\n{indent}{line}" for line in lines))


def _indent(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _code_above(text: str, offset: int) -> Iterator[tuple[int, str]]:
    """The lines that end at `offset`, last first: where each starts, and its text without the comment."""
    while offset >= 0:
        start = text.rfind("\n", 0, offset) + 1
        yield start, _CODE.match(text, start, offset)[0]  # type: ignore[index]
        offset = start - 1


def _start(op: Operation) -> tuple[Source, int] | None:
    """Where the op's statement begins, with the names of its results."""
    if (where := _name_start(op)) is None:
        return None
    source, start = where
    offsets: list[int] = []
    backwards, names = "", None
    for first, code in _code_above(source.text, start) if op.results else ():
        offsets += range(first + len(code), first - 1, -1)
        backwards += "\n" + code[::-1]
        names = _RESULTS.match(backwards)
        if backwards[names.end() if names else 0 :].strip(" \t\n=,"):
            break
    return source, offsets[names.end() - 1] if names else start


def _end(op: Operation) -> int | None:
    """Where the op's statement ends: at the last code before the next op, or before the block's brace."""
    if (where := _start(op)) is None:
        return None
    text, limit = where[0].text, None
    if op.next_op is not None and (following := _start(op.next_op)):
        limit = following[1]
    elif op.parent is not None and op.parent.next_block is None:
        depth = 0
        for piece in _BRACE_OR_SKIPPED.finditer(text, where[1]):
            if (depth := depth + (piece[0] == "{") - (piece[0] == "}")) < 0:
                limit = piece.start()
                break
    if limit is None:
        return None
    return next(first + len(code.rstrip()) for first, code in _code_above(text, limit) if code.strip())
