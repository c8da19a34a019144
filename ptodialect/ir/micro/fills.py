"""Filling runs of blocks in l1 with one word."""

from typing import Any

from ptodialect.ir.effects import Extent, Number, Span
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import Operand, operand, prop, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import I32, I64, PTR
from ptodialect.ir.micro.addresses import starts_aligned
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.geometry import Bursts
from ptodialect.ir.micro.kinds import BUFFER
from ptodialect.ir.micro.vocabulary import held_in, not_negative, within
from ptodialect.ir.op import Core
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.target import Arch


class Fill(MicroCommand):
    fill_word_bits = prop(I64)
    runs_on = Pipe.MTE2
    affinity = Core.CUBE
    rules = require(
        held_in("l1", Ref("dst")),
        fill_word_bits.among(16, 32),
        within(0, 32767, Ref("repeat_times"), Ref("block_num_32b"), Ref("dst_gap_32b")),
    )
    library = require(rules, starts_aligned(Ref("dst")))


def _filled(offset: Number, count: Number, blocks: Number, gap: Number) -> Span:
    return Bursts.gapped(count, blocks, 0, gap, BLOCK_BYTES).written._replace(offset=offset)


class CreateCbufMatrixOp(Fill):
    """Fill runs of 32-byte blocks in l1 with one word."""

    name = "pto.create_cbuf_matrix"
    dst = writes(PTR)
    raw_value = operand(I32)
    repeat_times = operand(I64)
    block_num_32b = operand(I64)
    dst_gap_32b = operand(I64)
    rules = require(dst.of("ui16 ui32"), Fill.fill_word_bits == dst.bits)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return _filled(0, self.repeat_times, self.block_num_32b, self.dst_gap_32b)


class RawFillL1Op(Fill):
    """Fill runs of 32-byte blocks in l1 with one word, whatever the buffer's element type."""

    name = "pto.raw_fill_l1"
    dst = writes(BUFFER)
    byte_offset = operand(I64)
    raw_value = operand(I32)
    repeat_times = operand(I64)
    block_num_32b = operand(I64)
    dst_gap_32b = operand(I64)
    rules = require(not_negative(byte_offset), byte_offset.constant.multiple_of(32))
    library = rules

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return _filled(self.byte_offset, self.repeat_times, self.block_num_32b, self.dst_gap_32b)
