"""The fast path: a line that differs from an earlier one only in value names is not parsed again.

Generated kernels repeat a few thousand such shapes. A shape is learnt by watching the ordinary parser
read it, and anything unusual about a later line sends that line back to the ordinary parser.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.parser import UnresolvedOperand

from ptodialect._xdsl import append_plain_op, name_new_value, operands_of, rewind
from ptodialect.diagnostics import set_position
from ptodialect.ir.op import Op
from ptodialect.parser.caches import MAX_KEY_LENGTH, Caches
from ptodialect.parser.lexer import BLANK, SUFFIX
from ptodialect.standard.declaration import declaration_of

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
    # Whether the first name stands for the results.
    is_bound: bool
    result_types: tuple[Attribute, ...]
    properties: dict[str, Attribute]
    attributes: dict[str, Attribute]
    # From the `=`, or from the start if there is none, to the op's name.
    indent: int
    # The dialect that the name leaves out, as `return` does.
    implied_dialect: str | None


class PendingEntry:
    """One line that the ordinary parser is reading, watched so that its shape can be kept."""

    def __init__(self, caches: Caches, key: str, start: int, end: int, follower: int) -> None:
        self.caches, self.key = caches, key
        self.start, self.end, self.follower = start, end, follower
        self.uses: list[tuple[UnresolvedOperand, SSAValue]] = []

    def conclude(
        self, parser: Parser, op: Operation, bound: list[tuple[int, str, int]], name_start: int
    ) -> None:
        """Keep the shape, if the line held just this op and nothing but the line decided it."""
        text = parser.text
        if parser.pos != self.follower or op.regions or op.successors or len(bound) > 1:
            return
        if not _follows_from_text(op, parser.last_symbol, is_generic=text[name_start] == '"'):
            return
        places = {m.start(): 2 * i + 1 for i, m in enumerate(_VALUE.finditer(text, self.start, self.end))}
        accounted = {use.span.start for use, _ in self.uses} | {start for start, _, _ in bound}
        if accounted != places.keys() or self.key.count("%") != len(places):
            return
        if [value for _, value in self.uses] != list(operands_of(op)):
            return
        self.caches.make_room()
        self.caches.statements[self.key] = Statement(
            type(op),
            2 * len(places) + 1,
            tuple((places[use.span.start], use.index, value.type) for use, value in self.uses),
            bool(bound),
            tuple(op.result_types),
            op.properties.copy(),
            op.attributes.copy(),
            name_start - (text.index("=", self.start) if bound else self.start),
            None if text.startswith((op.name, '"'), name_start) else parser.default_dialect,
        )


def _follows_from_text(op: Operation, last_symbol: Attribute | None, *, is_generic: bool) -> bool:
    """Whether the op's reader resolves its operands in their order, and looks at nothing but their types."""
    if not isinstance(op, Op):
        return is_generic or (
            (declared := declaration_of(op.name)) is not None and not declared.merges_operands
        )
    if is_generic:
        return type(op).normalize is Op.normalize
    if getattr(type(op).parse, "__func__", None) is not vars(Op)["parse"].__func__:
        return False
    if op.declaration().inference_is_local:
        return True
    # A result type that is left out may come from the constants among the operands: it must be written.
    return list(op.result_types) == [last_symbol] and last_symbol not in op.operand_types


def recall_statements(parser: Parser, caches: Caches, block: Block) -> PendingEntry | None:
    """Add ops to the block while their shapes are known. Returns the entry that the next line can fill."""
    text, values, scope, source = parser.text, parser.ssa_values, parser.scope, parser.source
    statements, forward = caches.statements, parser.forward
    pending_entry = None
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
                pending_entry = PendingEntry(caches, key, pos, end, follower.start(group))
            break
        kind, count, wanted, is_bound, result_types, properties, attributes, indent, dialect = statement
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
        if is_bound:
            name = pieces[1]
            if name in values or name in forward:
                break
            indent += line.index("=")
        op = append_plain_op(block, kind, operands, result_types, properties, attributes)
        set_position(op, (source, pos + indent))
        if is_bound:
            values[name] = named = tuple(op.results)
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
    return pending_entry
