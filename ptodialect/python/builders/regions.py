"""Blocks and ops with regions, as things to enter with `with`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from types import TracebackType
from typing import Self

from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.traits import IsolatedFromAbove

from ptodialect._xdsl import set_exact_name
from ptodialect.diagnostics import copy_position
from ptodialect.ir.standard.lookup import is_terminator
from ptodialect.parser.limits import MAX_REGION_DEPTH
from ptodialect.python.builders.caller import CallValueError, calling_frame, refusal
from ptodialect.python.builders.cursor import Constants, Cursor, erase_unused, open_cursor, standard
from ptodialect.python.builders.signatures import checked
from ptodialect.python.builders.value import Value


def region_of(arg_types: Sequence[Attribute] = ()) -> Region:
    return Region(Block(arg_types=arg_types))


def cursor_within(op: Operation, block: Block, outer: Cursor | None) -> Cursor:
    """The cursor for the first block of one of an op's regions."""
    if outer is not None and outer.depth >= MAX_REGION_DEPTH:
        raise refusal(CallValueError, f"regions are nested more than {MAX_REGION_DEPTH} deep", "input-limit")
    if outer is None:
        return Cursor(block, Constants(block), 1, [])
    constants = Constants(block) if op.has_trait(IsolatedFromAbove) else outer.constants
    return Cursor(block, constants, outer.depth + 1, outer.bypassed, outer.origin)


class Body:
    """A block. Inside `with body:`, ops are added at its end; it can be entered again later."""

    LABEL = "a block from ops.block(...)"

    def __init__(self, cursor: Cursor, terminator: str | None = None) -> None:
        self._cursor = cursor
        self._terminator = terminator
        self._implied: Operation | None = None
        self.block = cursor.block
        """xDSL's own block."""

    @cached_property
    def args(self) -> tuple[Value, ...]:
        return tuple(map(Value, self.block.args))

    def named(self, name: str) -> Self:
        """Give the block the name that MLIR text shows after `^`."""
        named(self, name)
        return self

    def __enter__(self) -> Self:
        if self._implied is not None and self._implied is self.block.last_op:
            self.block.erase_op(self._implied)
        previous = open_cursor.get()
        opener = id(calling_frame()) if previous is None else previous.opener
        open_cursor.set(self._cursor._replace(previous=previous, opener=opener))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, fault: BaseException | None, trace: TracebackType | None
    ) -> None:
        current = open_cursor.get()
        open_cursor.set(current and current.previous)
        if current is not None and (current.previous is None or self._cursor.following is not None):
            erase_unused(self._cursor.bypassed)
        if self._terminator is not None and not is_terminator(self.block.last_op):
            self._implied = standard(self._terminator).create()
            self.block.add_op(self._implied)
            if (owner := self.block.parent_op()) is not None:
                copy_position(owner, self._implied)

    def __repr__(self) -> str:
        return "a block"


@checked
def named(body: Body, name: str) -> None:
    set_exact_name(body.block, name)


@checked
def before(op: Operation) -> Body:
    """For rewrite patterns: `with ops.before(op):` builds just before an op that stands in a block.

    New ops take its position and, unless given `loc`, its location. Constants for numbers go there too.
    """
    if op.parent is None:
        raise ValueError(f"op must stand in a block, but this {op.name} does not")
    depth, around = 0, op.parent_op()
    while around is not None:
        depth, around = depth + 1, around.parent_op()
    return Body(Cursor(op.parent, Constants(op.parent, after=op.prev_op), depth, [], origin=op, following=op))


class Scope:
    """An op with regions. `with` enters the first of them."""

    def __init__(self, op: Operation, terminator: str | None = None) -> None:
        self.op = op
        """xDSL's own op."""
        self._outer = open_cursor.get()
        self._terminator = terminator
        self.regions = tuple(map(self._body, op.regions))
        """The first block of each region, or None for a region without blocks."""

    def _body(self, region: Region) -> Body | None:
        block = region.first_block
        return None if block is None else Body(cursor_within(self.op, block, self._outer), self._terminator)

    def _region(self, index: int) -> Body:
        if (body := self.regions[index]) is None:
            raise refusal(CallValueError, "this region was built without a block, so it cannot be entered")
        return body

    @property
    def args(self) -> tuple[Value, ...]:
        """The arguments of the first region."""
        return self._region(0).args

    @cached_property
    def results(self) -> tuple[Value, ...]:
        return tuple(map(Value, self.op.results))

    def __enter__(self) -> Self:
        self._region(0).__enter__()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, fault: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._region(0).__exit__(kind, fault, trace)

    def __repr__(self) -> str:
        return f"a {self.op.name} op, whose values are its .results"


class Loop(Scope):
    """A counted loop."""

    @property
    def induction_var(self) -> Value:
        return self.args[0]

    @property
    def carried_args(self) -> tuple[Value, ...]:
        """The carried values as one iteration sees them."""
        return self.args[1:]


class Branch(Scope):
    """An `scf.if`. `with` enters the part that runs when the condition holds."""

    @property
    def else_(self) -> Body:
        if self.regions[1] is None:
            self.op.regions[1].add_block(Block())
            self.regions = self.regions[0], self._body(self.op.regions[1])
        return self._region(1)


class While(Scope):
    """An `scf.while`."""

    @property
    def before(self) -> Body:
        """Takes the carried values, and ends in `ops.condition`."""
        return self._region(0)

    @property
    def after(self) -> Body:
        """Takes what `ops.condition` passed on, and ends in `ops.yield_`."""
        return self._region(1)
