"""Loads of virtual vectors. Offsets count elements unless an op says otherwise."""

from __future__ import annotations

from ptodialect.ir.effects import Number
from ptodialect.ir.fields import formerly_required, gives, operand, optional, prop, reads, until, variadic
from ptodialect.ir.kinds import I16, I64, INDEX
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
from ptodialect.ir.micro.vmi.base import MERGE_DOUBTED, Predicated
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
)
from ptodialect.ir.micro.vocabulary import held_in, result, source
from ptodialect.ir.op import Purity
from ptodialect.ir.ops.pointers import OFFSET_TYPE
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import every, require, unless, when
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import same, same_dtype
from ptodialect.ir.syntax.template import one_of

_widens = (source.of("ui8") & result.of("ui16")) | (source.of("i8 si8") & result.of("i16 si16"))


def _gathers(indices: Term) -> Rule:
    halves = relaxed("0.70", "of any 16-bit type", result.of("ui16"), to=result.of("int16 f16 bf16"))
    return require(
        relaxed("0.70", "of bytes into 16-bit lanes", same_dtype(source, result), to=_widens),
        held_in("ub", source),
        indices.of(INDICES),
        aligned(result, indices),
        when(indices.bits == 16, halves),
    )


class Reading(VectorAccess):
    purity = Purity.OBSERVES
    source = reads(BUFFER)
    result = gives(VECTOR)


class Loading(Reading):
    rules = require(holds(source, result))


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
    rules = require(holds(source, low), same(low, high), contiguous(low))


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
    repeat_stride = formerly_required(optional(operand(I16)))
    mask = operand(PREDICATE)
    history = repeat_stride_went(is_typed=True)
    syntax = one_of(
        "%source[%offset], %block_stride, %repeat_stride, %mask{attrs} : "
        "!source, !block_stride, !repeat_stride, !mask -> !result",
        "%source[%offset], %block_stride, %mask{attrs} : !source, !block_stride, !mask -> !result",
    )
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


class VmiGatherOp(Reading):
    """Load each lane in the mask from its own index. The others come from `passthru`."""

    name = "pto.vmi.gather"
    merges_into = 3
    indices = operand(VECTOR)
    mask = operand(PREDICATE)
    passthru = operand(VECTOR)
    result = gives(VECTOR, infer=passthru)
    syntax = "%source[%indices], %*{attrs} : !* -> !result"
    rules = require(_gathers(indices), same(passthru, result), selects(mask, result))


class Gathering(Predicated, Reading):
    offsets = operand(VECTOR)
    mask = operand(PREDICATE)
    rules = require(selects(mask, result))


class VmiVGatherOp(Gathering):
    """Load each lane in the mask from its own offset. Bytes are widened with zeros."""

    name = "pto.vmi.vgather"
    rules = require(_gathers(Gathering.offsets))


class VmiVGatherBOp(Gathering):
    """Load the lanes in the mask from offsets that count bytes."""

    name = "pto.vmi.vgatherb"
    alignment = 1
    rules = require(holds(source, result), Gathering.offsets.of(INDICES))


class VmiVLoadOp(Predicated, Distributing):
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
    repeat_stride = until("0.70", optional(operand(I16)))
    dist_mode = optional(prop(STRING))
    group = optional(prop(I64))
    loaded = variadic(gives(VECTOR))
    syntax = one_of(
        "%source[%offset]{attrs} : !source$offset_type -> !results",
        "%source[%offset], %stride{attrs}$with_group : !source$offset_type -> !results",
        "%source[%offset], %block_stride, %repeat_stride{attrs} : !source$offset_type -> !results",
        "%source[%offset], %block_stride{attrs} : !source$offset_type -> !results",
    )
    history = (MERGE_DOUBTED,)
    directives = OFFSET_TYPE | {"with_group": WithGroup()}
    rules = require(
        dist_mode.among("continuous", "unpack", "dintlv", "brc"),
        when(group.present, dist_mode == "brc"),
        distributes(loaded),
        unless(dist_mode == "unpack", every(loaded, rule=lambda vector: same_dtype(source, vector))),
    )

    @property
    def broadcasts(self) -> bool:
        return self.dist_mode == "brc"
