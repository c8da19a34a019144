"""Streams of unaligned loads and stores, which hand an `!pto.align` state from one op to the next."""

from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import I32, INDEX, PTR
from ptodialect.ir.micro.access import Store
from ptodialect.ir.micro.base import VectorMicroOp
from ptodialect.ir.micro.chains import Chain
from ptodialect.ir.micro.kinds import ALIGN, BUFFER, MASK, VREG
from ptodialect.ir.micro.vocabulary import governs, lane_bits, on_chip, register_of, together
from ptodialect.ir.op import Purity
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import same

_in_load_chain = Chain("pto.vldas", ("pto.vldus",)).rule()
_in_store_chain = Chain(
    "pto.init_align", ("pto.vstus", "pto.vstur", "pto.pstu"), ends=("pto.vstas", "pto.vstar")
).rule()


class VLdASOp(VectorMicroOp):
    """Begin a stream of loads at an unaligned address."""

    name = "pto.vldas"
    source = operand(PTR)
    result = gives(ALIGN)
    purity = Purity.CREATES
    rules = require(on_chip(source))


class VLdUSOp(VectorMicroOp):
    """Load the next register of a stream and, given an `increment`, advance the pointer by it."""

    name = "pto.vldus"
    source = operand(PTR)
    align = operand(ALIGN)
    increment = optional(operand(INDEX))
    result = gives(VREG, infer=register_of(source.element))
    updated_align = gives(ALIGN)
    updated_base = optional(gives(PTR))
    rules = require(
        _in_load_chain, on_chip(source), together(increment, updated_base), same(source, updated_base)
    )


class InitAlignOp(VectorMicroOp):
    """Begin a stream of unaligned stores."""

    name = "pto.init_align"
    result = gives(ALIGN)
    syntax = "{attrs} : !result"
    purity = Purity.CREATES


class StreamStore(VectorMicroOp):
    rules = require(_in_store_chain, on_chip(Ref("base")))


class VStUSOp(StreamStore):
    """Append the first `offset` lanes to a stream. A partial last block stays in the state."""

    name = "pto.vstus"
    align_in = operand(ALIGN)
    offset = operand(I32)
    value = operand(VREG)
    base = operand(PTR)
    align_out = gives(ALIGN)
    base_out = optional(gives(PTR))
    rules = require(same(base, base_out))


class VStUROp(StreamStore):
    """Append the lanes that `pto.vsqz` kept to a stream, at the position in the register `AR`."""

    name = "pto.vstur"
    align_in = operand(ALIGN)
    value = operand(VREG)
    base = operand(PTR)
    mode = prop(STRING)
    align_out = gives(ALIGN)
    syntax = "%*, #mode{attrs} : !* -> !results"
    rules = require(mode.among("POST_UPDATE", "NO_POST_UPDATE"))


class PStUOp(StreamStore):
    """Append a mask to a stream, one bit a lane, and advance the pointer."""

    name = "pto.pstu"
    align_in = operand(ALIGN)
    value = operand(MASK)
    base = operand(PTR)
    align_out = gives(ALIGN)
    base_out = gives(PTR, infer=base)
    rules = require(
        same(base, base_out), base.of("i16 ui16 i32 ui32"), when(lane_bits(value) > 8, governs(value, base))
    )


class VStASOp(Store):
    """End a stream of stores: write out what the state holds, at `offset`."""

    name = "pto.vstas"
    value = operand(ALIGN)
    destination = operand(BUFFER)
    offset = operand(I32)
    updated_base = optional(gives(BUFFER))
    syntax = "%*{attrs} : !*[? -> !updated_base?]"
    rules = require(_in_store_chain)


class VStAROp(VectorMicroOp):
    """End a stream of stores: write out what the state holds, at the position in the register `AR`."""

    name = "pto.vstar"
    value = operand(ALIGN)
    destination = operand(BUFFER)
    syntax = "%*{attrs} : !*"
    rules = require(_in_store_chain, on_chip(destination))
