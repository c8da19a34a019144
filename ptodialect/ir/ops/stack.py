"""Scalars on a core's stack: arrays, structs and arrays of event ids."""

from collections.abc import Sequence

from xdsl.ir import Attribute, SSAValue
from xdsl.traits import IsTerminator

from ptodialect.ir.fields import changes, gives, inspects, operand, prop, variadic
from ptodialect.ir.kinds import EVENT_ID_ARRAY, INDEX, LOCAL_ARRAY, SCALAR, STRUCT, UNSIGNED
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.base import unsigned_allowed
from ptodialect.ir.properties import I64_ARRAY
from ptodialect.ir.rules.logic import advise, require
from ptodialect.ir.rules.surroundings import Behind
from ptodialect.ir.rules.terms import Derived, Ref, Test
from ptodialect.ir.types import StructType


def _scalar_at(type: Attribute, path: Sequence[int]) -> Attribute | None:
    for index in path:
        if not isinstance(type, StructType) or index not in range(len(type.members)):
            return None
        type = type.members[index]
    return None if isinstance(type, StructType) else type


def _escapes(value: SSAValue) -> bool:
    return any(use.operation.has_trait(IsTerminator, value_if_unregistered=False) for use in value.uses)


_member = Derived("the member of {} at {}", _scalar_at, Ref("s"), Ref("path"))


class DeclareLocalArrayOp(Op):
    """An array of scalars, with undefined contents."""

    name = "pto.declare_local_array"
    array = gives(LOCAL_ARRAY)
    syntax = "{attrs} -> !array"
    purity = Purity.CREATES


class LocalArrayAccess(Op):
    array = inspects(LOCAL_ARRAY)
    indices = variadic(operand(INDEX))
    rules = require(indices.count == array.rank)


class LocalArrayGetOp(LocalArrayAccess):
    """Read an element of a local array: `result = array[indices]`."""

    name = "pto.local_array_get"
    result = gives(SCALAR | UNSIGNED, infer=LocalArrayAccess.array.element)
    history = (unsigned_allowed(result),)
    syntax = "%array[%indices]{attrs} : !array -> !result"
    purity = Purity.OBSERVES
    rules = require(LocalArrayAccess.array.element == result)


class LocalArraySetOp(LocalArrayAccess):
    """Write an element of a local array: `array[indices] = value`."""

    name = "pto.local_array_set"
    array = changes(LOCAL_ARRAY)
    value = operand(SCALAR | UNSIGNED, infer=LocalArrayAccess.array.element)
    history = (unsigned_allowed(value),)
    syntax = "%array[%indices], %value{attrs} : !array, !value"
    rules = require(LocalArrayAccess.array.element == value)


class DeclareStructOp(Op):
    """A struct with undefined contents, which lives until its region ends."""

    name = "pto.declare_struct"
    s = gives(STRUCT)
    syntax = "{attrs} -> !s"
    purity = Purity.CREATES
    rules = require(
        advise(
            "declare it outside the region; pto.struct_set changes it in place",
            ~Test("returned or yielded", bool, Behind("the struct", _escapes, s), evident=True),
        )
    )


class StructAccess(Op):
    s = inspects(STRUCT)
    path = prop(I64_ARRAY)
    rules = require(
        Test("the way to a scalar member of {}", lambda path, s: _scalar_at(s, path) is not None, path, s),
        _member == Ref("value"),
    )


class StructGetOp(StructAccess):
    """Read a scalar member of a struct. `path` has one index for each level of nesting."""

    name = "pto.struct_get"
    value = gives(infer=_member)
    syntax = "%s#path{attrs} : !s -> !value"
    purity = Purity.OBSERVES


class StructSetOp(StructAccess):
    """Write a scalar member of a struct. `path` has one index for each level of nesting."""

    name = "pto.struct_set"
    s = changes(STRUCT)
    value = operand(infer=_member)
    syntax = "%s#path, %value{attrs} : !s, !value"


class DeclareEventIdArrayOp(Op):
    """An array of event ids, for flags whose id is chosen at run time."""

    name = "pto.declare_eventid_array"
    array = gives(EVENT_ID_ARRAY)
    syntax = "{attrs} -> !array"
    purity = Purity.CREATES


class EventIdArrayGetOp(Op):
    """Read an event id: `result = array[index]`."""

    name = "pto.eventid_array_get"
    array = inspects(EVENT_ID_ARRAY)
    index = operand(INDEX)
    result = gives(INDEX)
    syntax = "%array[%index]{attrs} : !array"
    purity = Purity.OBSERVES


class EventIdArraySetOp(Op):
    """Write an event id: `array[index] = value`."""

    name = "pto.eventid_array_set"
    array = changes(EVENT_ID_ARRAY)
    index = operand(INDEX)
    value = operand(INDEX)
    syntax = "%array[%index], %value{attrs} : !array"
