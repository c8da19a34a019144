"""Ops that move lanes within and between virtual vectors, or change the registers that hold them."""

from __future__ import annotations

from ptodialect.ir.fields import gives, operand, prop, variadic
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.demand import WHOLE, Prefix
from ptodialect.ir.micro.kinds import MASK, VREG
from ptodialect.ir.micro.vmi.base import Predicated
from ptodialect.ir.micro.vmi.types import BLOCK_DEINTERLEAVED, CONTIGUOUS, DEINTERLEAVED, PRED, VmiLayoutAttr
from ptodialect.ir.micro.vmi.vocabulary import (
    PREDICATE,
    VECTOR,
    aligned,
    contiguous,
    granularity,
    laid_out,
    laid_out_together,
    lanes,
    layout,
    layout_kind,
    same_lanes,
    selects,
    vector_of,
)
from ptodialect.ir.micro.vocabulary import result, source
from ptodialect.ir.properties import I64_ARRAY
from ptodialect.ir.rules.logic import described, every, known, require, when
from ptodialect.ir.rules.terms import Derived, Rule, Term, Topic, facet
from ptodialect.ir.rules.vocabulary import each, same, same_dtype
from ptodialect.ir.versions import UNDATED, Added

_register = facet("{}'s type of register", Topic.LAYOUT, lambda type: type.register)
_register_count = facet("{}'s register count", Topic.LAYOUT, lambda type: type.register_count)


def _interleaves(whole: Term, channels: Term) -> Rule:
    dealt_out = Derived(
        "the layout for as many channels",
        lambda count: VmiLayoutAttr(DEINTERLEAVED, count) if count in (2, 4) else None,
        channels.count,
    )
    return require(
        channels.count >= 2,
        every(
            channels,
            rule=lambda channel: (
                same_dtype(whole, channel) & (lanes(whole) == lanes(channel) * channels.count)
            ),
        ),
        every(channels, rule=lambda channel: laid_out_together(whole, channel) & contiguous(channel)),
        when(layout_kind(whole) != CONTIGUOUS, layout(whole) == dealt_out),
    )


def _held_in_registers(whole: Term, parts: Term) -> Rule:
    return require(
        laid_out(whole),
        described(
            whole, "a vector, or a mask whose flags lie at most 32 bits apart", known(_register(whole))
        ),
        parts.count.called("the number of parts") == _register_count(whole),
        every(parts, rule=lambda part: part == _register(whole)),
    )


class VmiShuffleOp(RegisterOp):
    """Lane i of the result is lane `indices[i]` of `source`, for a constant list of indices."""

    name = "pto.vmi.shuffle"
    source = operand(VECTOR)
    indices = prop(I64_ARRAY)
    result = gives(VECTOR, infer=vector_of(indices.count, source.element))
    syntax = "%source[#indices]{attrs} : !source -> !result"
    rules = require(
        same_dtype(source, result),
        indices.count == lanes(result),
        every(indices, rule=lambda index: (index >= 0) & (index < lanes(source))),
        laid_out_together(source, result),
    )


class VmiVSelROp(RegisterOp):
    """Lane i of the result is the lane of `source` that lane i of `index` names."""

    name = "pto.vmi.vselr"
    source = operand(VECTOR)
    index = operand(VECTOR)
    result = gives(VECTOR, infer=vector_of(lanes(index), source.element))
    rules = require(
        same_dtype(source, result),
        index.of("int"),
        same(source.bits, index.bits),
        same_lanes(index, result),
        laid_out_together(source, result),
        when(laid_out(index), laid_out(source)),
    )


class VmiCompressOp(RegisterOp):
    """Move the lanes in the mask to the front, in order."""

    name = "pto.vmi.compress"
    source = operand(VECTOR)
    mask = operand(PREDICATE)
    result = gives(VECTOR, infer=source)
    rules = require(same(source, result), selects(mask, source))


class Interleaving(Predicated, RegisterOp):
    lhs = operand(VECTOR)
    rhs = operand(VECTOR)
    mask = operand(PREDICATE)
    low = gives(VECTOR, infer=lhs)
    high = gives(VECTOR, infer=lhs)
    rules = require(
        same_dtype(lhs, rhs, low, high),
        same_lanes(lhs, rhs, low, high),
        laid_out_together(lhs, rhs, low, high),
        selects(mask, lhs),
    )

    def lanes_read(self) -> Prefix:
        return WHOLE


class VmiVIntlvOp(Interleaving):
    """Take lanes from `lhs` and `rhs` in turn. `low` is the first half of them, and `high` the second."""

    name = "pto.vmi.vintlv"


class VmiVDintlvOp(Interleaving):
    """The even lanes (`low`) and the odd lanes (`high`) of `lhs` followed by `rhs`."""

    name = "pto.vmi.vdintlv"


class Zipping(RegisterOp):
    lanewise = True
    history = (Added("0.70", earliest=UNDATED),)


def _has_halves(whole: Term, low: Term, high: Term) -> Rule:
    return require(
        same(low, high),
        aligned(whole, low),
        whole.bits == low.bits * 2,
        layout_kind(whole) != BLOCK_DEINTERLEAVED,
    )


class VmiVUnzipOp(Zipping):
    """The low and the high half of the bits of each lane."""

    name = "pto.vmi.vunzip"
    source = operand(VECTOR)
    low = gives(VECTOR)
    high = gives(VECTOR, infer=low)
    rules = require(_has_halves(source, low, high))


class VmiVZipOp(Zipping):
    """Lanes of twice the width, whose bits are those of `low` and then those of `high`."""

    name = "pto.vmi.vzip"
    low = operand(VECTOR)
    high = operand(VECTOR)
    result = gives(VECTOR)
    rules = require(_has_halves(result, low, high))


class VmiChannelSplitOp(RegisterOp):
    """Deal the lanes of `source` out to several shorter vectors, in turn."""

    name = "pto.vmi.channel_split"
    source = operand(VECTOR)
    channels = variadic(gives(VECTOR))
    syntax = ""
    rules = require(_interleaves(source, channels))


class VmiChannelMergeOp(RegisterOp):
    """Take lanes from several vectors in turn, into one long vector."""

    name = "pto.vmi.channel_merge"
    inputs = variadic(operand(VECTOR))
    result = gives(VECTOR)
    syntax = ""
    rules = require(_interleaves(result, inputs))


class VmiEnsureLayoutOp(RegisterOp):
    """The same lanes in the result's layout."""

    name = "pto.vmi.ensure_layout"
    lanewise = True
    source = operand(VECTOR)
    result = gives(VECTOR)
    rules = require(same_dtype(source, result), same_lanes(source, result), laid_out(source, result))


class MaskChange(RegisterOp):
    source = operand(PREDICATE)
    result = gives(PREDICATE)
    rules = require(same_lanes(source, result))


class VmiEnsureMaskLayoutOp(MaskChange):
    """The same flags in the result's layout."""

    name = "pto.vmi.ensure_mask_layout"
    rules = require(laid_out(source, result), same(granularity(source), granularity(result)))


class VmiEnsureMaskGranularityOp(MaskChange):
    """The same flags, for lanes of the result's width."""

    name = "pto.vmi.ensure_mask_granularity"
    rules = require(
        each(source, result, rule=lambda mask: granularity(mask) != PRED), laid_out_together(source, result)
    )


class VmiUnpackOp(RegisterOp):
    """The registers that hold a virtual vector or mask."""

    name = "pto.vmi.unpack"
    source = operand(VECTOR | PREDICATE)
    parts = variadic(gives(VREG | MASK))
    syntax = ""
    rules = require(_held_in_registers(source, parts))


class VmiPackOp(RegisterOp):
    """The virtual vector or mask that these registers hold."""

    name = "pto.vmi.pack"
    parts = variadic(operand(VREG | MASK))
    result = gives(VECTOR | PREDICATE)
    syntax = ""
    rules = require(_held_in_registers(result, parts))
