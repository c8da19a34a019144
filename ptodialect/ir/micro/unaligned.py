"""Streams of unaligned loads and stores, which hand an `!pto.align` state from one op to the next."""

from typing import Any

from ptodialect.ir.effects import Span, times
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import Operand, gives, operand, optional, prop, reads, writes
from ptodialect.ir.kinds import I32, INDEX, PTR
from ptodialect.ir.micro.addressing import Addressing, Load, RegisterAccess, Store
from ptodialect.ir.micro.base import VectorMicroOp
from ptodialect.ir.micro.chains import Chain
from ptodialect.ir.micro.demand import Prefix, folded
from ptodialect.ir.micro.distributions import LOADS, Distribution
from ptodialect.ir.micro.kinds import ALIGN, BUFFER, MASK, VREG
from ptodialect.ir.micro.types import REGISTER_BYTES, element_bytes, lane_bytes
from ptodialect.ir.micro.vocabulary import governs, lane_bits, on_chip, register_of, together
from ptodialect.ir.op import Purity
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.target import Arch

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
    runs_on = Pipe.V
    rules = require(on_chip(source))


class VLdUSOp(Load):
    """Load the next register of a stream and, given an `increment`, advance the pointer by it."""

    name = "pto.vldus"
    source = reads(PTR)
    align = operand(ALIGN)
    increment = optional(operand(INDEX))
    result = gives(VREG, infer=register_of(source.element))
    updated_align = gives(ALIGN)
    updated_base = optional(gives(PTR))
    purity = Purity.ACTS
    rules = require(_in_load_chain, together(increment, updated_base))
    alignment = 1

    def addressing(self) -> Addressing:
        return Addressing(LOADS["NORM"], self.increment or 0, lane_bytes(self.result))


class InitAlignOp(VectorMicroOp):
    """Begin a stream of unaligned stores."""

    name = "pto.init_align"
    result = gives(ALIGN)
    syntax = "{attrs} : !result"
    purity = Purity.CREATES
    runs_on = Pipe.V


class StreamStore(RegisterAccess):
    """Its extent is what it appends, though the last block of that is written by a later op."""

    rules = require(_in_store_chain, on_chip(Ref("base")))


class VStUSOp(StreamStore):
    """Append the first `offset` lanes to a stream. A partial last block stays in the state."""

    name = "pto.vstus"
    align_in = operand(ALIGN)
    offset = operand(I32)
    value = operand(VREG)
    base = writes(PTR)
    align_out = gives(ALIGN)
    base_out = optional(gives(PTR))
    rules = require(same(base, base_out))

    def lanes_read(self) -> Prefix:
        return Prefix(folded(self.offset), lane_bytes(self.value))

    def extent(self, field: Operand[Any], arch: Arch) -> Span:
        return Span(0, times(folded(self.offset), lane_bytes(self.value)))


class VStUROp(StreamStore):
    """Append the lanes that `pto.vsqz` kept to a stream, at the position in the register `AR`."""

    name = "pto.vstur"
    align_in = operand(ALIGN)
    value = operand(VREG)
    base = writes(PTR)
    mode = prop(STRING)
    align_out = gives(ALIGN)
    syntax = "%*, #mode{attrs} : !* -> !results"
    rules = require(mode.among("POST_UPDATE", "NO_POST_UPDATE"))


class PStUOp(StreamStore):
    """Append a mask to a stream, one bit a lane, and advance the pointer."""

    name = "pto.pstu"
    align_in = operand(ALIGN)
    value = operand(MASK)
    base = writes(PTR)
    align_out = gives(ALIGN)
    base_out = gives(PTR, infer=base)
    rules = require(
        same(base, base_out), base.of("i16 ui16 i32 ui32"), when(lane_bits(value) > 8, governs(value, base))
    )

    def extent(self, field: Operand[Any], arch: Arch) -> Span:
        return Span(0, REGISTER_BYTES // element_bytes(self.base) // 8)


class VStASOp(Store):
    """End a stream of stores: write out what the state holds, at `offset`."""

    name = "pto.vstas"
    value = operand(ALIGN)
    destination = writes(BUFFER)
    offset = operand(I32)
    updated_base = optional(gives(BUFFER))
    syntax = "%*{attrs} : !*[? -> !updated_base?]"
    rules = require(_in_store_chain)
    alignment = 1

    def addressing(self) -> Addressing:
        return Addressing(Distribution("NORM", 0), self.offset, element_bytes(self.destination))


class VStAROp(RegisterAccess):
    """End a stream of stores: write out what the state holds, at the position in the register `AR`."""

    name = "pto.vstar"
    value = operand(ALIGN)
    destination = writes(BUFFER)
    syntax = "%*{attrs} : !*"
    rules = require(_in_store_chain, on_chip(destination))

    def extent(self, field: Operand[Any], arch: Arch) -> Span:
        return Span(0, 0)
