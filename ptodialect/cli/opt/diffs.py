"""A unified diff of a text that was edited in known places, so that nothing is searched for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

Splice = tuple[int, int, str]
"""The offsets between which text is replaced, and the new text."""
_CONTEXT = 3


class _Change(NamedTuple):
    """The old lines from `first` to before `last` give way to `new`."""

    first: int
    last: int
    new: list[str]


def _lines(text: str) -> list[str]:
    return re.findall(r".*\n|.+", text)


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _span(first: int, count: int) -> str:
    return str(first + 1) if count == 1 else f"{first + bool(count)},{count}"


class EditedText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._old = _lines(text)
        # Each old line that still begins a line, with its offset now.
        self._starts = list(enumerate(accumulate(map(len, self._old[:-1]), initial=0)))

    def apply(self, splices: Sequence[Splice]) -> None:
        """The splices are in order, and do not overlap."""
        starts, pieces = [], list[str]()
        passed = growth = done = 0
        for line, offset in self._starts:
            while passed < len(splices) and splices[passed][1] < offset:
                start, end, new = splices[passed]
                passed, growth = passed + 1, growth + len(new) - (end - start)
            if passed == len(splices) or offset <= splices[passed][0]:
                starts.append((line, offset + growth))
        for start, end, new in splices:
            pieces += self.text[done:start], new
            done = end
        self._starts, self.text = starts, "".join((*pieces, self.text[done:]))

    def _changes(self) -> list[_Change]:
        changes: list[_Change] = []
        for (first, start), (last, end) in pairwise([*self._starts, (len(self._old), len(self.text))]):
            old, new = self._old[first:last], _lines(self.text[start:end])
            if old == new:
                continue
            head = _shared(old, new)
            tail = _shared(old[head:][::-1], new[head:][::-1])
            change = _Change(first + head, last - tail, new[head : len(new) - tail])
            if changes and changes[-1].last == change.first:
                changes[-1].new.extend(change.new)
                changes[-1] = changes[-1]._replace(last=change.last)
            else:
                changes.append(change)
        return changes

    def _diff_lines(self) -> Iterator[str]:
        hunks: list[list[_Change]] = []
        for change in self._changes():
            if not hunks or change.first - hunks[-1][-1].last > 2 * _CONTEXT:
                hunks.append([])
            hunks[-1].append(change)
        old, shift = self._old, 0
        for hunk in hunks:
            first, last = max(0, hunk[0].first - _CONTEXT), min(len(old), hunk[-1].last + _CONTEXT)
            growth = sum(len(change.new) - (change.last - change.first) for change in hunk)
            yield f"@@ -{_span(first, last - first)} +{_span(first + shift, last - first + growth)} @@\n"
            for change in (*hunk, _Change(last, last, [])):
                yield from (" " + line for line in old[first : change.first])
                yield from ("-" + line for line in old[change.first : change.last])
                yield from ("+" + line for line in change.new)
                first = change.last
            shift += growth

    def diff(self, name: str) -> str:
        body = "".join(
            line if line[-1] == "\n" else line + "\n\\ No newline at end of file\n"
            for line in self._diff_lines()
        )
        return body and f"--- {name}\n+++ {name}\n{body}"
