"""Where the next op goes. Each thread and each asyncio task has a cursor of its own."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar, cast

from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, LocationAttr, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ptodialect._xdsl import set_exact_name
from ptodialect.diagnostics import copy_position, set_callers, set_position
from ptodialect.ir.standard.floats import to_bits
from ptodialect.ir.standard.lookup import find_standard_op
from ptodialect.python.builders.caller import call_stack
from ptodialect.python.builders.literals import Attrs, named_attributes

OpT = TypeVar("OpT", bound=Operation)

SUM_OPS = ("arith.addi", "arith.subi", "arith.muli", "arith.index_cast")
"""What a slice looks through to find its size."""


class Constants:
    """The constants at the top of one function, which Python numbers stand for. Each is built once."""

    def __init__(self, block: Block, *, after: Operation | None = None) -> None:
        self._block = block
        self._values: dict[Hashable, SSAValue] = {}
        self._last = after
        self._implied: set[SSAValue] = set()

    def value_of(self, number: IntegerAttr | FloatAttr) -> SSAValue:
        if (known := self._values.get(number_key(number))) is not None:
            return known
        op = standard("arith.constant").create(result_types=[number.type], properties={"value": number})
        describe(op, None, None)
        set_exact_name(op.results[0], constant_name(number))
        if (following := self._block.first_op if self._last is None else self._last.next_op) is None:
            self._block.add_op(op)
        else:
            self._block.insert_op_before(op, following)
        self._implied.add(op.results[0])
        self.adopt(op, number)
        return op.results[0]

    def adopt(self, op: Operation, number: IntegerAttr | FloatAttr) -> None:
        """Let the number stand for this constant, if it continues the run at the top."""
        if op.parent is self._block and op.prev_op is self._last:
            self._last = op
            self._values.setdefault(number_key(number), op.results[0])

    def discard(self, op: Operation) -> None:
        """Erase a constant that nothing uses, if it was only built for a number."""
        if op.results[0] in self._implied:
            del self._values[number_key(cast(Any, op.properties["value"]))]
            self._last = op.prev_op if op is self._last else self._last
            self._block.erase_op(op)


def number_key(number: IntegerAttr | FloatAttr) -> Hashable:
    """Equal attributes may differ in a zero's sign or a NaN's payload."""
    data = number.value.data
    return number.type, to_bits(data, number.type) if isinstance(number, FloatAttr) else data


def constant_name(number: IntegerAttr | FloatAttr) -> str:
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
    bypassed: list[tuple[SSAValue, Constants]]
    """What a short form only looked through, such as the `i + m` of `view[i : i + m]`."""
    origin: Operation | None = None
    """Within `ops.before`, the op whose position and location new ops take."""
    following: Operation | None = None
    """The op that new ops go before; None is the end of the block."""
    previous: Cursor | None = None
    """Where building goes on after this `with` block."""
    opener: int | None = None
    """The `id` of the frame that holds the outermost `with` block."""


open_cursor: ContextVar[Cursor | None] = ContextVar("open_cursor", default=None)


def cursor() -> Cursor:
    if (current := open_cursor.get()) is None:
        raise ValueError("no block is open in this thread; build inside `with ops.module():`")
    return current


def enclosing_op() -> Operation:
    if (op := cursor().block.parent_op()) is None:
        raise ValueError("the open block belongs to no op")
    return op


def bypass(value: SSAValue) -> None:
    cursor().bypassed.append((value, cursor().constants))


def erase_unused(bypassed: list[tuple[SSAValue, Constants]]) -> None:
    """Erase what was only looked through. Until building ends, it may still find a use."""
    while bypassed:
        value, constants = bypassed.pop()
        if value.uses or not isinstance(op := value.owner, Operation) or op.parent is None:
            continue
        if op.name == "arith.constant":
            constants.discard(op)
        elif op.name in (*SUM_OPS, "pto.make_tensor_view", "pto.partition_view"):
            bypassed += ((operand, constants) for operand in op.operands)
            op.parent.erase_op(op)


def standard(name: str) -> type[Operation]:
    cls = find_standard_op(name)
    assert cls is not None, name
    return cls


def describe(op: OpT, attrs: Attrs | None, loc: LocationAttr | None) -> OpT:
    if attrs:
        op.attributes.update(named_attributes(attrs))
    if (current := open_cursor.get()) is None or current.origin is None:
        place, *callers = call_stack(current.opener if current else None)
        set_position(op, place)
        if callers:
            set_callers(op, callers)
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
