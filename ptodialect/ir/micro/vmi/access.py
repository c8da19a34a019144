"""Loads and stores of virtual vectors. Offsets count elements unless an op says otherwise."""

from __future__ import annotations

from xdsl.parser import Parser

from ptodialect.ir.effects import Number
from ptodialect.ir.fields import gives, operand, optional, prop, reads, variadic, writes
from ptodialect.ir.kinds import I16, I64, INDEX
from ptodialect.ir.micro.demand import WHOLE, Prefix
from ptodialect.ir.micro.kinds import BUFFER
from ptodialect.ir.micro.vmi.addressing import OffsetAccess, PackedAccess, VectorAccess
from ptodialect.ir.micro.vmi.base import Predicated
from ptodialect.ir.micro.vmi.vocabulary import (
    PREDICATE,
    VECTOR,
    aligned,
    contiguous,
    dense,
    grouped,
    lane_a_group,
    num_groups,
    selects,
    value,
)
from ptodialect.ir.micro.vocabulary import destination, held_in, mask, omitted, result, source, together
from ptodialect.ir.op import Purity
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import every, require, unless, when
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import same, same_dtype
from ptodialect.ir.syntax.pieces import Draft, Operands, Plan
from ptodialect.ir.syntax.template import one_of

_INDICES = "i16 ui16 i32 ui32"


def _holds(buffer: Term, vector: Term) -> Rule:
    return same_dtype(buffer, vector) & held_in("ub", buffer)


def _gathers(indices: Term) -> Rule:
    return require(
        indices.of(_INDICES), aligned(result, indices), when(indices.bits == 16, result.of("ui16"))
    )


def _scatters(indices: Term) -> Rule:
    return require(indices.of(_INDICES), aligned(value, indices), selects(mask, value))


def _stores_low_bytes(vector: Term) -> Rule:
    """A group store can narrow 32-bit integers to bytes on the way."""
    return destination.of("int8") & vector.of("int32")


class Loading(VectorAccess):
    purity = Purity.OBSERVES
    source = reads(BUFFER)
    result = gives(VECTOR)
    rules = require(_holds(source, result))


class Load(OffsetAccess, Loading):
    offset = operand(INDEX)
    syntax = "%source[%offset]{attrs} : !source -> !result"


class VmiLoadOp(Load):
    """Load consecutive elements."""

    name = "pto.vmi.load"


class VmiDeinterleaveLoadOp(OffsetAccess):
    """Load consecutive elements: the even ones into `low`, and the odd ones into `high`."""

    name = "pto.vmi.deinterleave_load"
    purity = Purity.OBSERVES
    source = reads(BUFFER)
    offset = operand(INDEX)
    low = gives(VECTOR)
    high = gives(VECTOR, infer=low)
    syntax = "%source[%offset]{attrs} : !source -> !results"
    rules = require(_holds(source, low), same(low, high), contiguous(low))


class VmiGroupLoadOp(Load):
    """Load each group of lanes from a row of its own. Rows begin `row_stride` apart."""

    name = "pto.vmi.group_load"
    row_stride = operand(INDEX)
    num_groups = prop(I64)
    syntax = "%source[%offset], %row_stride{attrs} : !source -> !result"
    rules = require(grouped(result, num_groups))

    def grouping(self) -> tuple[int, Number]:
        return self.num_groups, self.row_stride


class ValueAGroupLoad(Load):
    source_group_stride = operand(INDEX)
    num_groups = prop(I64)
    syntax = "%source[%offset], %source_group_stride{attrs} : !source -> !result"

    def grouping(self) -> tuple[int, Number]:
        return self.num_groups, self.source_group_stride


class VmiGroupSlotLoadOp(ValueAGroupLoad):
    """Load one element for each group, `source_group_stride` apart."""

    name = "pto.vmi.group_slot_load"
    rules = require(lane_a_group(result, num_groups))


class VmiGroupBroadcastLoadOp(ValueAGroupLoad):
    """Load one element for each group, `source_group_stride` apart, into all of that group's lanes."""

    name = "pto.vmi.group_broadcast_load"
    broadcasts = True
    rules = require(grouped(result, num_groups), dense(result))


class VmiStrideLoadOp(Load):
    """Load 32-byte blocks that lie `block_stride` blocks apart."""

    name = "pto.vmi.stride_load"
    block_stride = operand(I16)
    repeat_stride = operand(I16)
    mask = operand(PREDICATE)
    syntax = "%source[%offset], %*{attrs} : !source, !block_stride, !repeat_stride, !mask -> !result"
    rules = require(selects(mask, result))


class PartialLoad(Load):
    merges_into = 3
    mask = operand(PREDICATE)
    passthru = operand(VECTOR)
    result = gives(VECTOR, infer=passthru)
    syntax = "%source[%offset], %*{attrs} : !source, !mask, !passthru -> !result"
    rules = require(same(passthru, result), selects(mask, result))


class VmiMaskedLoadOp(PartialLoad):
    """Load the lanes in the mask, each from its own position. The others come from `passthru`."""

    name = "pto.vmi.masked_load"


class VmiExpandLoadOp(PackedAccess, PartialLoad):
    """Load consecutive elements into the lanes in the mask. The others come from `passthru`."""

    name = "pto.vmi.expand_load"


class VmiGatherOp(Loading):
    """Load each lane in the mask from its own index. The others come from `passthru`."""

    name = "pto.vmi.gather"
    merges_into = 3
    indices = operand(VECTOR)
    mask = operand(PREDICATE)
    passthru = operand(VECTOR)
    result = gives(VECTOR, infer=passthru)
    syntax = "%source[%indices], %*{attrs} : !* -> !result"
    rules = require(_gathers(indices), same(passthru, result), selects(mask, result))


class Gathering(Predicated, Loading):
    offsets = operand(VECTOR)
    mask = operand(PREDICATE)
    rules = require(selects(mask, result))


class VmiVGatherOp(Gathering):
    """Load each lane in the mask from its own offset."""

    name = "pto.vmi.vgather"
    rules = require(_gathers(Gathering.offsets))


class VmiVGatherBOp(Gathering):
    """Load the lanes in the mask from offsets that count bytes."""

    name = "pto.vmi.vgatherb"
    alignment = 1
    rules = require(Gathering.offsets.of(_INDICES))


class Storing(VectorAccess):
    value = operand(VECTOR)
    destination = writes(BUFFER)


class Store(OffsetAccess, Storing):
    offset = operand(INDEX)
    rules = require(_holds(destination, value))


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
    rules = require(_holds(destination, low), same(low, high), contiguous(low))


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
    repeat_stride = operand(I16)
    mask = operand(PREDICATE)
    syntax = (
        "%value, %destination[%offset], %*{attrs} : "
        "!value, !destination, !block_stride, !repeat_stride, !mask"
    )
    rules = require(selects(mask, value))


class VmiVSstbOp(Store):
    """As `pto.vmi.stride_store`, with no repeat stride."""

    name = "pto.vmi.vsstb"
    block_stride = operand(I16)
    mask = operand(PREDICATE)
    pmode = optional(prop(STRING))
    syntax = "%value, %destination[%offset], %*{attrs} : !value, !destination, !mask"
    rules = require(selects(mask, value), pmode == "zero")


class VmiScatterOp(Storing):
    """Store each lane in the mask at its own index."""

    name = "pto.vmi.scatter"
    indices = operand(VECTOR)
    mask = operand(PREDICATE)
    syntax = "%value, %destination[%indices], %mask{attrs} : !*"
    rules = require(_holds(destination, value), _scatters(indices))


class VmiVScatterOp(Predicated, Storing):
    """Store each lane in the mask at its own offset, with a `pmode`."""

    name = "pto.vmi.vscatter"
    offsets = operand(VECTOR)
    mask = operand(PREDICATE)
    syntax = "%*{attrs} : !*"
    rules = require(_holds(destination, value), _scatters(offsets))


_stride, _block_stride, _repeat_stride, _dist_mode, _group = map(
    Ref, ("stride", "block_stride", "repeat_stride", "dist_mode", "group")
)


def _distributes(vectors: Term) -> Rule:
    """The ways of addressing that `vload` and `vstore` share."""
    count = vectors.count.called("the number of vectors")
    return require(
        together(_group, _stride),
        together(_block_stride, _repeat_stride),
        when(_block_stride.present, _dist_mode.absent),
        when(_dist_mode == "dintlv", count == 2, every(vectors, rule=contiguous)),
        unless(_dist_mode == "dintlv", count == 1),
        grouped(vectors[0], _group),
    )


class VmiVLoadOp(Predicated, OffsetAccess):
    """Load consecutive elements, or in the way that the options choose.

    With `group`, each of that many groups comes from a row of its own, `stride` apart. With `block_stride`,
    32-byte blocks lie that many blocks apart. `dist_mode` can widen the elements (`unpack`), deal them out to
    two vectors (`dintlv`), or fill the vector or each group with one element (`brc`).
    """

    name = "pto.vmi.vload"
    purity = Purity.OBSERVES
    source = reads(BUFFER)
    offset = operand(INDEX)
    stride = optional(operand(INDEX))
    block_stride = optional(operand(I16))
    repeat_stride = optional(operand(I16))
    dist_mode = optional(prop(STRING))
    group = optional(prop(I64))
    loaded = variadic(gives(VECTOR))
    syntax = one_of(
        "%source[%offset][?, %stride?]{attrs} : !source -> !results",
        "%source[%offset], %block_stride, %repeat_stride{attrs} : !source -> !results",
    )
    rules = require(
        dist_mode.among("continuous", "unpack", "dintlv", "brc"),
        when(group.present, dist_mode == "brc"),
        _distributes(loaded),
        unless(dist_mode == "unpack", every(loaded, rule=lambda vector: same_dtype(source, vector))),
    )

    @property
    def broadcasts(self) -> bool:
        return self.dist_mode == "brc"

    def grouping(self) -> tuple[int, Number]:
        return _grouping(self)


class _ValuesThenBuffer(Operands):
    """Operands of which the last is the buffer. ptoas lets a comma follow it."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        super().parse(parser, draft)
        parser.parse_optional_punctuation(",")

    def fits(self, plan: Plan) -> bool:
        return all(plan.values[key] for key in self.keys)


class StoringSeveral(OffsetAccess):
    values = variadic(operand(VECTOR))
    destination = writes(BUFFER)


_values = StoringSeveral.values


class VmiVStoreOp(StoringSeveral):
    """Store the lanes in the mask as consecutive elements, or in the way that the options choose.

    With `group`, each of that many groups goes to a row of its own, `stride` apart. With `block_stride`,
    32-byte blocks lie that many blocks apart. The `dist_mode` `dintlv` takes lanes from two vectors in turn.
    """

    name = "pto.vmi.vstore"
    offset = operand(INDEX)
    stride = optional(operand(INDEX))
    block_stride = optional(operand(I16))
    repeat_stride = optional(operand(I16))
    mask = optional(operand(PREDICATE))
    dist_mode = optional(prop(STRING))
    group = optional(prop(I64))
    pmode = optional(prop(STRING))
    syntax = one_of(
        "$operands[%offset]{attrs} : !values, !destination",
        "$operands[%offset], %mask{attrs} : !values, !destination, !mask",
        "$operands[%offset], %stride{attrs} : !values, !destination",
        "$operands[%offset], %block_stride, %repeat_stride{attrs} : !values, !destination",
        "$operands[%offset], %block_stride, %repeat_stride, %mask{attrs} : !values, !destination, !mask",
    )
    directives = {"operands": _ValuesThenBuffer((_values, StoringSeveral.destination), shared=True)}
    rules = require(
        dist_mode.among("continuous", "dintlv"),
        pmode == "zero",
        when(group.present, omitted(dist_mode, mask)),
        _distributes(_values),
        same_dtype(destination, _values[0]) | (group.present & _stores_low_bytes(_values[0])),
        same(_values[0], _values[1]),
        selects(mask, _values[0]),
    )

    def grouping(self) -> tuple[int, Number]:
        return _grouping(self)

    def lanes_read(self) -> Prefix:
        return WHOLE if self.dist_mode == "dintlv" else super().lanes_read()


def _grouping(op: VmiVLoadOp | VmiVStoreOp) -> tuple[int, Number]:
    if op.group is not None and op.stride is not None:
        return op.group, op.stride
    # ptoas takes so short a vector for a value a group, unless it must be masked.
    is_short = op.dist_mode in (None, "continuous") and op.lane_count in (1, 2, 4, 8)
    return (op.lane_count, 1) if is_short and op.lanes_read().is_whole else (1, 0)
