"""A program of the baseline, as it is written for the newest known ptoas.

The table here says again, and from the other side, what the generic scalar ops' declarations say.
"""

from __future__ import annotations

import re

from ptodialect.diagnostics import Source
from ptodialect.edits import VALUE
from ptodialect.ir.versions import NEWEST
from ptodialect.parser.api import parse
from ptodialect.verifiers.api import verify

_PAIR = rf"({VALUE}, {VALUE})"
_CAST = rf"({VALUE}) : (\w+) to (\w+)"
_SIGNEDNESS = {"s": "signed", "u": "unsigned"}
_SPELLINGS = (
    (r"arith\.(constant|addi|subi|muli|addf|subf|mulf|divf|negf) ", r"pto.\1 "),
    (r"arith\.(and|or|xor|shl)i ", r"pto.\1 "),
    (rf"arith\.(select {VALUE}, {_PAIR} : [\w]+)$", r"pto.\1"),
    (rf"arith\.cmpi (eq|ne), {_PAIR}", r"pto.cmpi \1 \2 signed"),
    (rf"arith\.cmpf (\w+), {_PAIR}", r"pto.cmpf \1 \2"),
    (rf"arith\.floordivsi {_PAIR}", r"pto.floordiv \1 signed"),
    (rf"arith\.trunci {_CAST}", r"pto.trunci \1 : \2 -> \3"),
    (rf"arith\.index_cast {_CAST}", r"pto.index_cast \1 signed : \2 -> \3"),
    (rf"arith\.index_castui {_CAST}", r"pto.index_cast \1 unsigned : \2 -> \3"),
    *(
        spelling
        for letter, word in _SIGNEDNESS.items()
        for spelling in (
            (rf"arith\.(div|rem|max|min){letter}i {_PAIR}", rf"pto.\1i \2 {word}"),
            (rf"arith\.(shr|ceildiv){letter}i {_PAIR}", rf"pto.\1 \2 {word}"),
            (rf"arith\.cmpi {letter}(\w\w), {_PAIR}", rf"pto.cmpi \1 \2 {word}"),
            (rf"arith\.ext{letter}i {_CAST}", rf"pto.exti \1 {word} : \2 -> \3"),
        )
    ),
    (r"(pto\.tload ins.*\))$", r"\1 {cache_policy = #pto.load_cache_policy<l2_bypass>}"),
)
# The generic shifts take no index.
_STAYS = re.compile(r"arith\.sh.*: index")


def respelt(text: str, kept: int = 0) -> str:
    """Each op stays on its line. Every `kept`th line keeps what the newest version still reads."""
    lines = _fixed(text).split("\n")
    for number, line in enumerate(lines):
        if not (kept and number % kept == 0) and not _STAYS.search(line):
            for pattern, replacement in _SPELLINGS:
                lines[number] = re.sub(pattern, replacement, lines[number])
    return "\n".join(lines)


def _fixed(text: str) -> str:
    """With the edits that `--fix` makes for the forms that are gone."""
    source, found = Source("<text>", text), verify(parse(text, ptoas=str(NEWEST)), "ops")
    for edit in sorted((edit for each in found for edit in each.edits), reverse=True):
        start, end = source.offset(edit.line, edit.column), source.offset(edit.end_line, edit.end_column)
        text = text[:start] + edit.text + text[end:]
    return text
