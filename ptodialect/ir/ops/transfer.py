"""Transfers between global memory and tiles."""

from collections.abc import Iterator

from ptodialect.ir.effects import Effect, Order
from ptodialect.ir.enums import AtomicType, PadMode, PadValue, Pipe, ReluPreMode, Space, StorePhase
from ptodialect.ir.fields import gives, operand, optional, prop, reads, writes
from ptodialect.ir.kinds import I64, INDEX, PARTITION, TENSOR
from ptodialect.ir.ops.base import TileOp
from ptodialect.ir.ops.routes import fixpipe_options
from ptodialect.ir.properties import BOOL
from ptodialect.ir.rules.logic import choose, every, is_a3, on_a3, on_a5, require, surely, when
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import (
    combinations,
    dn,
    dst,
    elements,
    full_precision,
    identical,
    nd,
    nz,
    src,
)
from ptodialect.ir.target import Arch

A3_ELEMENTS = "int8 int16 int32 int64 f16 bf16 f32"
A5_ELEMENTS = f"{A3_ELEMENTS} low_precision"

# A transfer copies bytes, so the two element types need agree only in size.
same_itemsize = surely(src.itemsize == dst.itemsize)


def not_empty(view: Term) -> Rule:
    return every(view.shape, rule=lambda extent: extent > 0)


class Inbound(TileOp):
    src = reads(PARTITION)
    dst = writes()
    runs_on = Pipe.MTE2
    rules = require(
        not_empty(src),
        when(is_a3, full_precision(src, dst), otherwise=elements(src, dst, a3=A5_ELEMENTS)),
    )


class TLoadOp(Inbound):
    """Copy a window of global memory into the valid region of a tile."""

    name = "pto.tload"
    pad_value = optional(operand())
    left_padding_num = optional(operand(INDEX))
    right_padding_num = optional(operand())
    init_condition = optional(operand())
    pad_mode = optional(prop(PadMode))
    init_out_buffer = prop(BOOL, default=False, stored=False)
    result = optional(gives(TENSOR))
    syntax = (
        "ins(%src : !src) outs(%dst : !dst){attrs}"
        "[? pad_mode = #pad_mode?]"
        "[? pad_value = %pad_value : !pad_value?]"
        "[? left_padding_num = %left_padding_num : !left_padding_num?]"
        "[? init_out_buffer = #init_out_buffer?]"
        "[? right_padding_num = %right_padding_num : !right_padding_num?]"
        "[? init_condition = %init_condition : !init_condition?]"
        "[? -> !result?]"
    )
    rules = require(
        on_a3(dst.of(A3_ELEMENTS), dst.space.among(Space.VEC, Space.MAT)),
        same_itemsize,
        on_a5(
            when(dst.of("int64"), dst.pad.among(PadValue.NULL, PadValue.ZERO)),
            when(dst.space == Space.VEC, nd(dst) | dn(dst) | nz(dst)),
        ),
    )


class TPrefetchOp(Inbound):
    """Fetch a window of global memory ahead of the load that needs it, staging it through `dst`."""

    name = "pto.tprefetch"
    rules = require(dst.space.among(Space.VEC, Space.MAT), identical(src.itemsize, dst.itemsize))


class TStoreOp(TileOp):
    """Copy the valid region of a tile to a window of global memory, or add it to what is there.

    An accumulator is converted on the way: scaled by `fp` or `pre_quant_scalar`, and rectified.
    """

    name = "pto.tstore"
    src = reads()
    dst = writes(PARTITION)
    fp = optional(reads())
    pre_quant_scalar = optional(operand(I64))
    st_phase = prop(StorePhase, "stPhase", default=StorePhase.UNSPECIFIED)
    atomic_type = prop(AtomicType, "atomicType", default=AtomicType.NONE)
    relu_pre_mode = prop(ReluPreMode, "reluPreMode", default=ReluPreMode.NO_RELU)
    result = optional(gives(TENSOR))
    syntax = (
        "ins(%src : !src[? fp %fp : !fp?][?, %pre_quant_scalar : !pre_quant_scalar?]) "
        "outs(%dst : !dst){attrs}[? -> !result?]"
    )
    runs_on = choose((src.space == Space.ACC, Pipe.FIX), otherwise=Pipe.MTE3)

    _stored = (src.valid_rows * src.valid_cols).called("src's valid element count")
    _from_acc = require(
        src.of("int32 f32"),
        when(
            pre_quant_scalar.present,
            on_a3(combinations((src, dst), ("int32", "int8 f16"), ("f32", "int8"))),
            on_a5(
                combinations((src, dst), ("int32", "int8 f16 bf16"), ("f32", "int8 f16 bf16 f32 hif8 e4m3"))
            ),
            otherwise=when(fp.absent, dst.of("int32 f16 bf16 f32")),
        ),
        on_a3(src.cols <= 4095),
    )
    _from_buffer = require(
        elements(src, a3=A3_ELEMENTS, a5=A5_ELEMENTS),
        on_a3(full_precision(dst)),
        same_itemsize,
        on_a5(when((src.rows > 1) & (src.cols > 1), nd(src) | dn(src) | nz(src))),
    )
    rules = require(
        on_a3(src.space.among(Space.VEC, Space.MAT, Space.ACC)),
        on_a5(src.space.among(Space.VEC, Space.ACC)),
        fixpipe_options,
        not_empty(dst),
        when(
            fp.present,
            st_phase == StorePhase.UNSPECIFIED,
            otherwise=when(_stored > 0, dst.volume == _stored),
        ),
        when(src.space == Space.ACC, _from_acc, otherwise=_from_buffer),
    )

    @property
    def is_atomic(self) -> bool:
        return self.atomic_type is not AtomicType.NONE

    def effects(self, arch: Arch) -> Iterator[Effect]:
        if self.st_phase is not StorePhase.UNSPECIFIED and self.pipe_of(arch) is Pipe.FIX:
            yield Order(Pipe.M, Pipe.FIX)
        yield from self.accesses(arch)
