"""Where the next op goes. Each thread and each asyncio task has a cursor of its own."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, LocationAttr, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ptodialect._xdsl import set_exact_name
from ptodialect.diagnostics import copy_position, set_position
from ptodialect.ir.standard.lookup import find_standard_op
from ptodialect.python.builders.caller import caller
from ptodialect.python.builders.literals import Attrs, named_attributes

OpT = TypeVar("OpT", bound=Operation)


class Constants:
    """The Python numbers that one function uses as operands. Each is built once, at the function's top."""

    def __init__(self, block: Block, *, after: Operation | None = None) -> None:
        self._block = block
        self._values: dict[Attribute, SSAValue] = {}
        self._last = after

    def value_of(self, number: IntegerAttr | FloatAttr) -> SSAValue:
        if (known := self._values.get(number)) is not None:
            return known
        op = standard("arith.constant").create(result_types=[number.type], properties={"value": number})
        describe(op, None, None)
        set_exact_name(op.results[0], _constant_name(number))
        if (following := self._block.first_op if self._last is None else self._last.next_op) is None:
            self._block.add_op(op)
        else:
            self._block.insert_op_before(op, following)
        self._last, self._values[number] = op, op.results[0]
        return op.results[0]


def _constant_name(number: IntegerAttr | FloatAttr) -> str:
    if not isinstance(number, IntegerAttr):
        return "cst"
    if number.type == i1:
        return "true" if number.value.data else "false"
    return f"c{number.value.data}" + ("" if isinstance(number.type, IndexType) else f"_{number.type}")


class Cursor(NamedTuple):
    block: Block
    constants: Constants
    depth: int
    """The regions around the block."""
    origin: Operation | None = None
    """Within `ops.before`, the op whose position and location new ops take."""
    following: Operation | None = None
    """The op that new ops go before; None is the end of the block."""
    previous: Cursor | None = None
    """Where building goes on after this `with` block."""


open_cursor: ContextVar[Cursor | None] = ContextVar("open_cursor", default=None)


def cursor() -> Cursor:
    if (current := open_cursor.get()) is None:
        raise ValueError("no block is open in this thread; build inside `with ops.module():`")
    return current


def enclosing_op() -> Operation:
    if (op := cursor().block.parent_op()) is None:
        raise ValueError("the open block belongs to no op")
    return op


def standard(name: str) -> type[Operation]:
    cls = find_standard_op(name)
    assert cls is not None, name
    return cls


def describe(op: OpT, attrs: Attrs | None, loc: LocationAttr | None) -> OpT:
    if attrs:
        op.attributes.update(named_attributes(attrs))
    if (current := open_cursor.get()) is None or current.origin is None:
        set_position(op, caller())
    else:
        copy_position(current.origin, op)
        op.location = current.origin.location
    if loc is not None:
        op.location = loc
    return op


def insert(op: OpT, attrs: Attrs | None = None, loc: LocationAttr | None = None) -> OpT:
    current = cursor()
    if current.following is None:
        current.block.add_op(describe(op, attrs, loc))
    else:
        current.block.insert_op_before(describe(op, attrs, loc), current.following)
    return op


def insert_standard(
    name: str,
    operands: Sequence[SSAValue],
    types: Sequence[Attribute] = (),
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
    **properties: Attribute,
) -> Operation:
    op = standard(name).create(operands=operands, result_types=types, properties=properties)
    return insert(op, attrs, loc)
