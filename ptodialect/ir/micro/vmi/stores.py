"""Stores of virtual vectors. Offsets count elements unless an op says otherwise."""

from __future__ import annotations

from xdsl.parser import Parser

from ptodialect.ir.effects import Number
from ptodialect.ir.fields import formerly_required, operand, optional, prop, until, variadic, writes
from ptodialect.ir.kinds import I16, I64, INDEX
from ptodialect.ir.micro.demand import WHOLE, Prefix
from ptodialect.ir.micro.kinds import BUFFER
from ptodialect.ir.micro.vmi.access import (
    INDICES,
    Distributing,
    WithGroup,
    distributes,
    holds,
    repeat_stride_went,
)
from ptodialect.ir.micro.vmi.addressing import OffsetAccess, PackedAccess, VectorAccess
from ptodialect.ir.micro.vmi.base import Predicated
from ptodialect.ir.micro.vmi.vocabulary import PREDICATE, VECTOR, aligned, contiguous, grouped, selects, value
from ptodialect.ir.micro.vocabulary import destination, held_in, mask, omitted
from ptodialect.ir.ops.pointers import OFFSET_TYPE
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import same, same_dtype
from ptodialect.ir.syntax.pieces import Draft, Operands, Plan
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.versions import UNDATED, Allowed, Unread

# Newer stores have no such field, so to them it is a foreign attribute.
_ANY_PMODE = Allowed(
    "0.70", "with a pmode other than zero", Ref("pmode") != "zero", earliest=UNDATED, instead="leave it out"
)


def _scatters(indices: Term) -> Rule:
    return require(indices.of(INDICES), aligned(value, indices), selects(mask, value))


def _stores_low_bytes(vector: Term) -> Rule:
    """A group store can narrow 32-bit integers to bytes on the way."""
    return destination.of("int8") & vector.of("int32")


class Storing(VectorAccess):
    value = operand(VECTOR)
    destination = writes(BUFFER)


class Store(OffsetAccess, Storing):
    offset = operand(INDEX)
    rules = require(holds(destination, value))


class VmiStoreOp(Store):
    """Store lanes as consecutive elements."""

    name = "pto.vmi.store"
    syntax = "%value, %destination[%offset]{attrs} : !value, !destination"


class VmiInterleaveStoreOp(OffsetAccess):
    """Store lanes from `low` and `high` in turn."""

    name = "pto.vmi.interleave_store"
    low = operand(VECTOR)
    high = operand(VECTOR)
    destination = writes(BUFFER)
    offset = operand(INDEX)
    syntax = "%low, %high, %destination[%offset]{attrs} : !low, !high, !destination"
    rules = require(holds(destination, low), same(low, high), contiguous(low))


class VmiGroupStoreOp(OffsetAccess, Storing):
    """Store each group of lanes to a row of its own. Rows begin `row_stride` apart."""

    name = "pto.vmi.group_store"
    offset = operand(INDEX)
    row_stride = operand(INDEX)
    num_groups = prop(I64)
    syntax = "%value, %destination[%offset], %row_stride{attrs} : !value, !destination"
    rules = require(
        same_dtype(destination, value) | _stores_low_bytes(value),
        held_in("ub", destination),
        grouped(value, num_groups),
    )

    def grouping(self) -> tuple[int, Number]:
        return self.num_groups, self.row_stride


class PartialStore(Store):
    mask = operand(PREDICATE)
    syntax = "%value, %destination[%offset], %mask{attrs} : !value, !destination, !mask"
    rules = require(selects(mask, value))


class VmiMaskedStoreOp(PartialStore):
    """Store the lanes in the mask, each at its own position."""

    name = "pto.vmi.masked_store"


class VmiCompressStoreOp(PackedAccess, PartialStore):
    """Store the lanes in the mask as consecutive elements."""

    name = "pto.vmi.compress_store"


class VmiStrideStoreOp(Store):
    """Store the lanes in the mask as 32-byte blocks that lie `block_stride` blocks apart."""

    name = "pto.vmi.stride_store"
    block_stride = operand(I16)
    repeat_stride = formerly_required(optional(operand(I16)))
    mask = operand(PREDICATE)
    history = repeat_stride_went(is_typed=True)
    syntax = one_of(
        "%value, %destination[%offset], %block_stride, %repeat_stride, %mask{attrs} : "
        "!value, !destination, !block_stride, !repeat_stride, !mask",
        "%value, %destination[%offset], %block_stride, %mask{attrs} : "
        "!value, !destination, !block_stride, !mask",
    )
    rules = require(selects(mask, value))


class VmiVSstbOp(Store):
    """As `pto.vmi.stride_store`, with no repeat stride."""

    name = "pto.vmi.vsstb"
    block_stride = operand(I16)
    mask = operand(PREDICATE)
    pmode = optional(prop(STRING))
    syntax = "%value, %destination[%offset], %*{attrs} : !value, !destination, !mask"
    rules = require(selects(mask, value))
    history = (_ANY_PMODE,)


class VmiScatterOp(Storing):
    """Store each lane in the mask at its own index."""

    name = "pto.vmi.scatter"
    indices = operand(VECTOR)
    mask = operand(PREDICATE)
    syntax = "%value, %destination[%indices], %mask{attrs} : !*"
    rules = require(holds(destination, value), _scatters(indices))


class VmiVScatterOp(Predicated, Storing):
    """Store each lane in the mask at its own offset, with a `pmode`."""

    name = "pto.vmi.vscatter"
    offsets = operand(VECTOR)
    mask = operand(PREDICATE)
    syntax = "%*{attrs} : !*"
    rules = require(holds(destination, value), _scatters(offsets))


class _ValuesThenBuffer(Operands):
    """Operands of which the last is the buffer. ptoas lets a comma follow it."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        super().parse(parser, draft)
        parser.parse_optional_punctuation(",")

    def fits(self, plan: Plan) -> bool:
        return all(plan.values[key] for key in self.keys)


class StoringSeveral(Distributing):
    values = variadic(operand(VECTOR))
    destination = writes(BUFFER)


_values = StoringSeveral.values
_TYPES = "!values, !destination$offset_type"


class VmiVStoreOp(StoringSeveral):
    """Store the lanes in the mask as consecutive elements, or in the way that the options choose.

    With `group`, each of that many groups goes to a row of its own, `stride` apart. With `block_stride`,
    32-byte blocks lie that many blocks apart. The `dist_mode` `dintlv` takes lanes from two vectors in turn.
    """

    name = "pto.vmi.vstore"
    offset = operand(INDEX)
    stride = optional(operand(INDEX))
    block_stride = optional(operand(I16))
    repeat_stride = until("0.70", optional(operand(I16)))
    mask = optional(operand(PREDICATE))
    dist_mode = optional(prop(STRING))
    group = optional(prop(I64))
    pmode = optional(prop(STRING))
    syntax = one_of(
        f"$operands[%offset]{{attrs}} : {_TYPES}",
        f"$operands[%offset], %mask{{attrs}} : {_TYPES}, !mask",
        f"$operands[%offset], %stride{{attrs}}$with_group : {_TYPES}",
        f"$operands[%offset], %block_stride, %mask{{attrs}} : {_TYPES}, !mask",
        f"$operands[%offset], %block_stride, %repeat_stride{{attrs}} : {_TYPES}",
        f"$operands[%offset], %block_stride, %repeat_stride, %mask{{attrs}} : {_TYPES}, !mask",
        f"$operands[%offset], %block_stride{{attrs}} : {_TYPES}",
    )
    history = (_ANY_PMODE, Unread("0.70", "with the dist_mode intlv", dist_mode == "intlv"))
    directives = OFFSET_TYPE | {
        "operands": _ValuesThenBuffer((_values, StoringSeveral.destination), shared=True),
        "with_group": WithGroup(),
    }
    rules = require(
        dist_mode.among("continuous", "dintlv"),
        when(group.present, omitted(dist_mode, mask)),
        distributes(_values),
        same_dtype(destination, _values[0]) | (group.present & _stores_low_bytes(_values[0])),
        same(_values[0], _values[1]),
        selects(mask, _values[0]),
    )

    def lanes_read(self) -> Prefix:
        return WHOLE if self.dist_mode == "dintlv" else super().lanes_read()
