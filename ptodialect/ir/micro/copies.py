"""Copies between memories, each one hardware instruction: `n_burst` runs of `len_burst` units.

The loops around a copy, and what it pads with, come from the registers that `control.py` sets.
"""

from ptodialect.ir.fields import operand, prop
from ptodialect.ir.kinds import I1, I32, I64, PTR
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.kinds import BUFFER
from ptodialect.ir.micro.vocabulary import (
    destination,
    held_in,
    in_cube_memory,
    memory,
    not_negative,
    on_chip,
    same_itemsize,
    source,
    within,
)
from ptodialect.ir.op import Core
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.terms import Ref

inwards = require(memory(source) != "ub", on_chip(destination), same_itemsize(source, destination))
within_ub = require(held_in("ub", source, destination))
ub_to_l1 = require(held_in("ub", source), in_cube_memory(destination))
l1_to_ub = require(in_cube_memory(source), held_in("ub", destination), same_itemsize(source, destination))


class BufferCopy(MicroCommand):
    source = operand(BUFFER)
    destination = operand(BUFFER)


class PointerCopy(MicroCommand):
    source = operand(PTR)
    destination = operand(PTR)


class CopyGmToUbufOp(BufferCopy):
    """Copy bursts of bytes from gm to ub, with padding on either side of each."""

    name = "pto.copy_gm_to_ubuf"
    sid = operand(I64)
    n_burst = operand(I64)
    len_burst = operand(I64)
    left_padding_count = operand(I64)
    right_padding_count = operand(I64)
    data_select_bit = operand(I1)
    l2_cache_ctl = operand(I64)
    gm_stride = operand(I64)
    ub_stride = operand(I64)
    affinity = Core.VECTOR
    rules = inwards


class CopyUbufToGmOp(BufferCopy):
    """Copy bursts of bytes from ub to gm."""

    name = "pto.copy_ubuf_to_gm"
    sid = operand(I64)
    n_burst = operand(I64)
    len_burst = operand(I64)
    l2_cache_ctl = operand(I64)
    burst_dst_stride = operand(I64)
    burst_src_stride = operand(I64)
    affinity = Core.VECTOR
    rules = require(on_chip(source), memory(destination) != "ub", same_itemsize(source, destination))


class BlockCopy(PointerCopy):
    sid = operand(I64)
    n_burst = operand(I64)
    len_burst = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)


class CopyUbufToUbufOp(BlockCopy):
    """Copy bursts of 32-byte blocks within ub."""

    name = "pto.copy_ubuf_to_ubuf"
    affinity = Core.VECTOR
    rules = within_ub


class CopyUbufToCbufOp(BlockCopy):
    """Copy bursts of 32-byte blocks from ub to l1."""

    name = "pto.copy_ubuf_to_cbuf"
    affinity = Core.VECTOR
    rules = ub_to_l1


class CopyCbufToUbufOp(BlockCopy):
    """Copy bursts of 32-byte blocks from l1 to ub."""

    name = "pto.copy_cbuf_to_ubuf"
    affinity = Core.CUBE
    rules = l1_to_ub


class CubeCopy(PointerCopy):
    affinity = Core.CUBE


class CopyGmToCbufOp(CubeCopy):
    """Copy bursts from gm to l1."""

    name = "pto.copy_gm_to_cbuf"
    n_burst = operand(I64)
    len_burst = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)


class FractalCopy(CubeCopy):
    sid = operand(I64)
    loop1_src_stride = operand(I64)
    l2_cache_ctrl = operand(I64)
    n_value = operand(I64)
    d_value = operand(I64)
    loop4_src_stride = operand(I64)
    smallc0_en = operand(I1)


class CopyGmToCbufMultiNd2NzOp(FractalCopy):
    """Copy row-major matrices from gm into NZ fractals in l1."""

    name = "pto.copy_gm_to_cbuf_multi_nd2nz"


class CopyGmToCbufMultiDn2NzOp(FractalCopy):
    """Copy column-major matrices from gm into NZ fractals in l1."""

    name = "pto.copy_gm_to_cbuf_multi_dn2nz"


class CopyCbufToBtOp(CubeCopy):
    """Copy biases from l1 to the bias table, widening them to `f32` if `conv_control` is set."""

    name = "pto.copy_cbuf_to_bt"
    conv_control = operand(I1)
    n_burst = operand(I64)
    len_burst = operand(I64)
    source_gap = operand(I64)
    dst_gap = operand(I64)


class CopyCbufToFbufOp(CubeCopy):
    """Copy the fixpipe's parameters from l1 to its buffer."""

    name = "pto.copy_cbuf_to_fbuf"
    n_burst = operand(I64)
    len_burst = operand(I64)
    source_gap = operand(I64)
    dst_gap = operand(I64)


class CopyMatrixCcToGmOp(CubeCopy):
    """Copy the accumulator to gm, with the sizes and options packed into two words."""

    name = "pto.copy_matrix_cc_to_gm"
    xm = operand(I64)
    xt = operand(I64)


class AccumulatorCopy(CubeCopy):
    config0 = operand(I64)
    config1 = operand(I64)


class CopyMatrixCcToCbufOp(AccumulatorCopy):
    """Copy the accumulator to l1, with the sizes and options packed into two words."""

    name = "pto.copy_matrix_cc_to_cbuf"


class CopyMatrixCcToUbOp(AccumulatorCopy):
    """Copy the accumulator to ub, with the sizes and options packed into two words."""

    name = "pto.copy_matrix_cc_to_ub"


class Fill(MicroCommand):
    fill_word_bits = prop(I64)
    affinity = Core.CUBE
    rules = require(
        held_in("l1", Ref("dst")),
        fill_word_bits.among(16, 32),
        within(0, 32767, Ref("repeat_times"), Ref("block_num_32b"), Ref("dst_gap_32b")),
    )


class CreateCbufMatrixOp(Fill):
    """Fill runs of 32-byte blocks in l1 with one word."""

    name = "pto.create_cbuf_matrix"
    dst = operand(PTR)
    raw_value = operand(I32)
    repeat_times = operand(I64)
    block_num_32b = operand(I64)
    dst_gap_32b = operand(I64)
    rules = require(dst.of("ui16 ui32"), Fill.fill_word_bits == dst.bits)


class RawFillL1Op(Fill):
    """Fill runs of 32-byte blocks in l1 with one word, whatever the buffer's element type."""

    name = "pto.raw_fill_l1"
    dst = operand(BUFFER)
    byte_offset = operand(I64)
    raw_value = operand(I32)
    repeat_times = operand(I64)
    block_num_32b = operand(I64)
    dst_gap_32b = operand(I64)
    rules = require(not_negative(byte_offset), byte_offset.constant.multiple_of(32))
