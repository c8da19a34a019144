"""Prints a module with the comments of the text that it was read from, each with its op."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import merge
from itertools import accumulate

from xdsl.ir import Block, Operation

from ptodialect.diagnostics import position_of
from ptodialect.ir.standard.lookup import DIALECTS, is_terminator
from ptodialect.printers.mlir.printer import MLIRPrinter, printed

_STRING = r'"(?:[^"\\\n]|\\.)*+"'


def _bracketed(depth: int) -> str:
    return rf'<(?:->|{_STRING}|[^<>"]{"|" + _bracketed(depth - 1) if depth else ""})*+>'


# Resources and an unknown dialect's brackets are printed as they were read, so `//` there is no comment.
_VERBATIM = rf"\{{-#(?s:.*?)#-\}}|[#!](?!(?:pto|{'|'.join(DIALECTS)})\b)[\w.$]++{_bracketed(8)}"
_PIECE = re.compile(rf"{_STRING}|{_VERBATIM}|(//.*|[{{}}])")
_NEXT_CODE = re.compile(r"(?:\s|//.*)*+")
_BEGINS_STATEMENT = re.compile(
    r"""\Z | \^ | \{-\#                                  # the end, a label or resources
    | [#!%][\w$.-]+ (?: [\s,:]+ %?[\w$.-]+ )*+ \s* =     # an alias, or an op's results
    | "?\w+\.\w | (?: module | return | call )\b         # an op's name""",
    re.VERBOSE,
)


@dataclass
class _Around:
    """The comments of one op."""

    above: list[str] = field(default_factory=list)
    on_first_line: list[str] = field(default_factory=list)
    on_last_line: list[str] = field(default_factory=list)
    below: list[str] = field(default_factory=list)

    def all(self) -> list[str]:
        return [*self.above, *self.on_first_line, *self.on_last_line, *self.below]


class Comments:
    """Made before any pass runs. `text` is what the module was read from, after `lines_before` lines."""

    def __init__(self, module: Operation, text: str, lines_before: int = 0) -> None:
        self._text = text
        line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        starts = {
            line_starts[line - lines_before - 1] + column - 1: op
            for op in module.walk()
            for line, column in [_place(op)]
            if not (is_terminator(op) and _place(op.parent_op() or op) == (line, column))
        }
        if starts.get(0) is module and not re.match(r'module|"?builtin', text):
            del starts[0]  # The text does not spell its module out.
        self._starts = {op: start for start, op in sorted(starts.items())}
        self._identities = {op: (_place(op), op.name) for op in self._starts}
        self._of: defaultdict[Operation, _Around] = defaultdict(_Around)
        self._waiting: list[str] = []
        """The comments for the next op and, in the end, those after the last."""
        self._attach()

    def _pieces(self) -> Iterator[tuple[int, str | Operation]]:
        """The ops, the braces and the comments, by offset."""
        marks = ((found.start(), found[1].rstrip()) for found in _PIECE.finditer(self._text) if found[1])
        ops = ((start, op) for op, start in self._starts.items())
        return merge(ops, marks, key=lambda piece: piece[0])

    def _line_start(self, offset: int) -> int:
        return self._text.rfind("\n", 0, offset) + 1

    def _attach(self) -> None:
        text = self._text
        # For each open brace, the op that began last inside it.
        latest: list[Operation | None] = [None]
        code, ends_block, is_within_op = -1, False, False
        for offset, piece in self._pieces():
            if isinstance(piece, Operation):
                latest[-1] = piece
                if self._waiting:
                    self._of[piece].above, self._waiting = self._waiting, []
            elif piece == "{":
                latest.append(None)
            elif piece == "}":
                del latest[max(len(latest) - 1, 1) :]
            else:
                op = next((each for each in reversed(latest) if each is not None), None)
                line = self._line_start(offset)
                follows_code = bool(text[line:offset].strip())
                if code < offset:
                    code = _NEXT_CODE.match(text, offset).end()  # type: ignore[union-attr]
                    ends_block = text.startswith("}", code)
                    is_within_op = not (ends_block or _BEGINS_STATEMENT.match(text, code))
                if op is None:
                    self._waiting.append(piece)
                elif follows_code and op is latest[-1]:
                    self._of[op].on_last_line.append(piece)
                elif follows_code and self._starts[op] >= line:
                    self._of[op].on_first_line.append(piece)
                elif ends_block and op is latest[-1]:
                    self._of[op].below.append(piece)
                elif ends_block or is_within_op:
                    self._of[op].above.append(piece)
                else:
                    self._waiting.append(piece)

    def _inherited(self, module: Operation) -> tuple[dict[Operation, _Around], list[str]]:
        """Each op's comments now. Those of an op that a pass removed go above the next that is left."""
        ops = list(module.walk())
        by_place = {_place(op): op for op in reversed(ops)}
        by_identity = {(_place(op), op.name): op for op in reversed(ops)}
        found: defaultdict[Operation, _Around] = defaultdict(_Around)
        orphans: list[str] = []
        for old, identity in self._identities.items():
            own = self._of.get(old, _Around())
            if (heir := by_identity.get(identity) or by_place.get(identity[0])) is None:
                orphans += own.all()
            elif orphans or own.all():
                found[heir].above += orphans + own.above
                found[heir].on_first_line += own.on_first_line
                found[heir].on_last_line += own.on_last_line
                found[heir].below += own.below
                orphans = []
        return dict(found), orphans + self._waiting

    def to_mlir(self, module: Operation, generic: bool = False) -> str:
        """Like `pto.to_mlir`, with every comment."""
        comments, last = self._inherited(module)
        text = printed(module, lambda root: _Printer(root, comments, generic=generic))
        return text + "".join(comment + "\n" for comment in last)


def _place(op: Operation) -> tuple[int, int]:
    position = position_of(op)
    return position.line, position.column


class _Printer(MLIRPrinter):
    def __init__(self, root: Operation, comments: dict[Operation, _Around], *, generic: bool) -> None:
        super().__init__(root, generic=generic)
        self._comments = dict(comments)
        self._for_line_end: list[str] = []

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        if text.startswith("\n"):
            self._end_line()
        super().print_string(text, indent=indent)

    def _end_line(self) -> None:
        comments, self._for_line_end = self._for_line_end, []
        if comments:
            self.write("  " + comments[0])
            self._lines(comments[1:])

    def _lines(self, comments: list[str]) -> None:
        for comment in comments:
            self.print_string("\n")
            self.write(comment)

    def print_op(self, op: Operation) -> None:
        if (own := self._comments.pop(op, None)) is None:
            super().print_op(op)
            return
        # A line has room for one comment, so of an op that took several lines, the others go above.
        on_last_line = own.on_last_line[-1:]
        for comment in own.above + own.on_last_line[:-1]:
            self.write(comment)
            self.print_string("\n")
        self._for_line_end += own.on_first_line
        super().print_op(op)
        self._for_line_end += on_last_line
        self._lines(own.below)
        if op.parent is None:
            self._end_line()

    def print_block(
        self, block: Block, print_block_args: bool = True, print_block_terminator: bool = True
    ) -> None:
        super().print_block(block, print_block_args, print_block_terminator)
        # A custom form may leave the terminator out.
        if block.last_op is not None and (own := self._comments.pop(block.last_op, None)):
            with self.indented():
                self._lines(own.all())
