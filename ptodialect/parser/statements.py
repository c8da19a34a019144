"""The fast path: a line that differs from an earlier one only in value names is not parsed again.

Generated kernels repeat a few thousand such shapes. A shape is learnt by watching the ordinary parser
read it, and anything unusual about a later line sends that line back to the ordinary parser.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.parser import ForwardDeclaredValue, UnresolvedOperand

from ptodialect._xdsl import append_plain_op, name_new_value, rewind
from ptodialect.diagnostics import set_position
from ptodialect.parser.caches import MAX_KEY_LENGTH, Caches
from ptodialect.parser.lexer import BLANK, SUFFIX

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser

_VALUE = re.compile(f"%({SUFFIX})")
# An op's optional parts may run on, so a shape is known only before a given kind of following token.
# The group that matches names that kind; the last stands for all the kinds that are not told apart.
_FOLLOWER = re.compile(
    rf'{BLANK}(?:(%{SUFFIX} =)|(\}})|([a-z]+\.[a-z]|return\b(?![$.]))|("[a-z]+\.[a-z_.0-9]+"\()|(loc\()|())'
)
_LOCATION, _UNKNOWN = 5, 6


class Statement(NamedTuple):
    """What a line parsed to. Values are given by their place among the names on the line."""

    kind: type[Operation]
    pieces: int
    operands: tuple[tuple[int, int, Attribute], ...]
    results: tuple[tuple[int, int, int], ...]
    result_types: tuple[Attribute, ...]
    properties: dict[str, Attribute]
    attributes: dict[str, Attribute]
    # From the `=`, or from the start if there is none, to the op's name.
    indent: int
    # The dialect that the name leaves out, as `return` does.
    implied_dialect: str | None


class Lesson:
    """One line that the ordinary parser is reading, watched so that its shape can be kept."""

    def __init__(self, caches: Caches, key: str, start: int, end: int, follower: int) -> None:
        self.caches, self.key = caches, key
        self.start, self.end, self.follower = start, end, follower
        self.uses: list[tuple[SSAValue, SSAValue, UnresolvedOperand]] = []

    def stand_in(self, operand: UnresolvedOperand, value: SSAValue) -> SSAValue:
        """A value for this one mention, which tells it apart from other mentions of the same name."""
        stand_in = ForwardDeclaredValue(value.type)
        self.uses.append((stand_in, value, operand))
        return stand_in

    def conclude(
        self, parser: Parser, op: Operation, bound: list[tuple[int, str, int]], name_start: int, *, keep: bool
    ) -> None:
        """Give the op its real operands, and keep the shape if the line held just this op."""
        mentions = {id(stand_in): operand for stand_in, _, operand in self.uses}
        written = [mentions.get(id(operand)) for operand in op.operands]
        for stand_in, value, _ in self.uses:
            stand_in.replace_all_uses_with(value)
        if not keep or parser.pos != self.follower or op.regions or op.successors:
            return
        text = parser.text
        places = {m.start(): 2 * i + 1 for i, m in enumerate(_VALUE.finditer(text, self.start, self.end))}
        operands = [(mention.span.start, mention.index) for mention in written if mention is not None]
        accounted = {start for start, _ in operands} | {start for start, _, _ in bound}
        if len(operands) != len(written) or accounted != places.keys() or self.key.count("%") != len(places):
            return
        results, first = [], 0
        for start, _, count in bound:
            results.append((places[start], first, first + count))
            first += count
        self.caches.make_room()
        self.caches.statements[self.key] = Statement(
            type(op),
            2 * len(places) + 1,
            tuple((places[at], i, v.type) for (at, i), v in zip(operands, op.operands, strict=True)),
            tuple(results),
            tuple(op.result_types),
            op.properties.copy(),
            op.attributes.copy(),
            name_start - (text.index("=", self.start) if bound else self.start),
            None if text.startswith((op.name, '"'), name_start) else parser.default_dialect,
        )


def recall_statements(parser: Parser, caches: Caches, block: Block) -> Lesson | None:
    """Add ops to the block while their shapes are known. Returns the lesson that the next line offers."""
    text, values, scope, source = parser.text, parser.ssa_values, parser.scope, parser.source
    statements, forward = caches.statements, parser.forward
    lesson = None
    pos = resume = parser.pos
    while (end := text.find("\n", pos, pos + MAX_KEY_LENGTH)) > pos:
        line = text[pos:end]
        if (cut := line.find(" loc(")) >= 0:
            line, end = line[:cut], pos + cut
        follower = _FOLLOWER.match(text, end)
        assert follower and follower.lastindex
        group = follower.lastindex
        if group == _UNKNOWN or line[-1] == "{" or line[0] in "}^":
            break
        pieces = _VALUE.split(line)
        key = "%".join(pieces[::2]) + "\n\1\2\3\4\5"[group]
        if (statement := statements.get(key)) is None:
            if sum(map(line.count, "<[({")) < 40:
                lesson = Lesson(caches, key, pos, end, follower.start(group))
            break
        kind, count, wanted, results, result_types, properties, attributes, indent, dialect = statement
        if count != len(pieces) or (dialect is not None and dialect != parser.default_dialect):
            break
        operands = []
        for place, index, type_ in wanted:
            named = values.get(pieces[place])
            if named is None or index >= len(named):
                break
            value = named[index]
            if value.type is not type_ and value.type != type_:
                break
            operands.append(value)
        if len(operands) != len(wanted):
            break
        if results:
            names = {pieces[place] for place, _, _ in results}
            if len(names) != len(results) or not values.keys().isdisjoint(names) or forward:
                break
            indent += line.index("=")
        op = append_plain_op(block, kind, operands, result_types, properties, attributes)
        set_position(op, (source, pos + indent))
        for place, first, last in results:
            name = pieces[place]
            values[name] = named = tuple(op.results)[first:last]
            scope.append(name)
            for value in named:
                name_new_value(value, name)
        pos = follower.start(group)
        if group == _LOCATION:
            rewind(parser, pos)
            op.location = parser.parse_optional_location() or op.location
            pos = resume = parser.pos
    if pos != resume:
        rewind(parser, pos)
    return lesson
