"""Transfers between global memory and tiles."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ptodialect.ir.effects import Effect, Extent, Order, Part, Rearranged
from ptodialect.ir.enums import (
    AccPhase,
    AtomicType,
    Layout,
    LoadCachePolicy,
    LoadL2Hint,
    PadMode,
    PadValue,
    Pipe,
    ReluPreMode,
    SLayout,
    Space,
    StoreL2Hint,
    StorePhase,
)
from ptodialect.ir.fields import Operand, gives, operand, optional, prop, reads, since, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import CONV_TILE, I64, INDEX, PARTITION, TENSOR, TILE
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.base import TileOp
from ptodialect.ir.ops.conv_operands import conv_load_demands, has_conv_layout, is_conv, loads_conv_tile
from ptodialect.ir.ops.routes import (
    AccumulatorReader,
    as_written,
    fixpipe_options,
    is_compact,
    quantizes,
    unless_vpto,
)
from ptodialect.ir.ops.scale_windows import bytes_loaded, loads_scales
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.ops.view_facts import contiguous, matrices, view_cols, view_layout, view_rows
from ptodialect.ir.ops.view_layouts import has_layout, loads_unboxed_scales
from ptodialect.ir.properties import BOOL
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    doubtful,
    every,
    is_a3,
    is_a5,
    on_a3,
    on_a5,
    require,
    surely,
    unless,
    when,
)
from ptodialect.ir.rules.query_cache import ops_in
from ptodialect.ir.rules.surroundings import enclosing, placed
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import (
    combinations,
    dn,
    dst,
    elements,
    full_precision,
    identical,
    in_vec,
    nd,
    nn,
    nz,
    src,
    zn,
    zz,
)
from ptodialect.ir.scale_layouts import UNBOXED
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import UNDATED, Added

A3_ELEMENTS = "int8 int16 int32 int64 f16 bf16 f32"
A5_ELEMENTS = f"{A3_ELEMENTS} low_precision"

# A transfer copies bytes, so the two element types need agree only in size.
same_itemsize = surely(src.itemsize == dst.itemsize)


def not_empty(view: Term) -> Rule:
    return every(view.shape, rule=lambda extent: extent > 0)


ATOMIC_ELEMENTS = "i8 si8 i16 si16 i32 si32 f16 bf16 f32"
_MOST_BURSTS = 4095
_MOST_ROWS_FROM_ACC = 8192


def _pairs(view: Term, *, from_nd: Rule, from_dn: Rule, from_nz: Rule) -> Rule:
    layout = view_layout(view)
    return advise(
        "the library has no transfer between these two layouts",
        when(layout == Layout.ND, from_nd),
        when(layout == Layout.DN, from_dn),
        when(layout == Layout.NZ, from_nz),
    )


def _keeps_layout(view: Term, tile: Term) -> Rule:
    return _pairs(
        view,
        from_nd=when(dn(tile), unless_vpto(nd(tile)), otherwise=nd(tile)),
        from_dn=dn(tile),
        from_nz=nz(tile),
    )


def _line_by_line(view: Term, tile: Term) -> Rule:
    """An unboxed tile moves as its rows or its columns, each of which is one run in global memory."""
    return require(
        when(nd(tile), contiguous(view, -1)),
        when(dn(tile), contiguous(view, -2)),
        on_a3(
            when(nd(tile), view.shape[-2] <= _MOST_BURSTS),
            when(dn(tile), view.shape[-1] <= _MOST_BURSTS),
            when(
                (tile.space == Space.MAT) & nd(tile) & (tile.rows > 1),
                (tile.valid_cols * tile.itemsize).multiple_of(BLOCK_BYTES),
            ),
            when(
                (tile.space == Space.MAT) & dn(tile) & (tile.cols > 1),
                (tile.valid_rows * tile.itemsize).multiple_of(BLOCK_BYTES),
            ),
        ),
    )


def _same_lines(view: Term, tile: Term) -> Rule:
    return advise(
        "the view gives the number of lines and the tile their length, so the two need the same shape",
        when(nd(tile), view_cols(view) == tile.valid_cols),
        when(dn(tile), view.shape[-2] == tile.valid_rows),
    )


def _not_for_convolution(view: Term) -> Rule:
    return doubtful(
        advise("such a view is checked only as the source of a convolution tile", ~has_conv_layout(view))
    )


class Inbound(TileOp):
    src = reads(PARTITION)
    dst = writes()
    runs_on = Pipe.MTE2
    rules = require(
        not_empty(src),
        when(is_a3, full_precision(src, dst), otherwise=elements(src, dst, a3=A5_ELEMENTS)),
    )


class GetL2CacheOffsetOp(Op):
    """The bytes from global memory to its uncached alias, for the `offset` of `pto.tload`."""

    name = "pto.get_l2_cache_offset"
    result = gives(I64)
    syntax = "{attrs}"
    purity = Purity.OBSERVES
    history = (Added("0.70", earliest=UNDATED, instead="pass the offset to the kernel"),)


class TLoadOp(Inbound):
    """Copy a window of global memory into the valid region of a tile.

    Each line is filled up to its next 32-byte boundary: with the pad value of the tile's type or, failing
    that, with zeros in mat and with anything in vec. The rest of the tile keeps its contents.

    A two-dimensional view of MX scales is read as packed in 16x2 boxes, as the tile holds them. With
    `mx_a_nd` or `mx_b_dn` it is a plain matrix instead. With `mx_a_dn` or `mx_b_nd`, the scales of each two
    neighbours along K are adjacent.

    A convolution tile takes a view whose type has a `#pto.conv_layout`. A5 cuts the channels of `nchw`,
    `nhwc` and `ncdhw` into blocks, and fills the last block with zeros.

    Under `l2_bypass`, `offset` is added to the address: the bytes to an uncached alias of the same data.
    """

    name = "pto.tload"
    dst = writes(TILE | CONV_TILE)  # type: ignore[assignment]
    pad_value = optional(operand())
    left_padding_num = optional(operand(INDEX))
    right_padding_num = optional(operand())
    init_condition = optional(operand())
    offset = since("0.64", optional(operand(I64 | INDEX)))
    cache_policy = since("0.61", optional(prop(LoadCachePolicy)))
    pad_mode = optional(prop(PadMode))
    init_out_buffer = prop(BOOL, default=False, stored=False)
    l2_hint = since("0.70", optional(prop(LoadL2Hint)), earliest="0.66")
    result = optional(gives(TENSOR))
    syntax = (
        "ins(%src : !src) outs(%dst : !dst){attrs}"
        "[? pad_mode = #pad_mode?]"
        "[? pad_value = %pad_value : !pad_value?]"
        "[? left_padding_num = %left_padding_num : !left_padding_num?]"
        "[? init_out_buffer = #init_out_buffer?]"
        "[? right_padding_num = %right_padding_num : !right_padding_num?]"
        "[? init_condition = %init_condition : !init_condition?]"
        "[? offset = %offset : !offset?]"
        "[? -> !result?]"
    )
    rules = require(
        on_a3(dst.of(A3_ELEMENTS), dst.space.among(Space.VEC, Space.MAT)),
        same_itemsize,
        on_a5(
            when(dst.of("int64"), dst.pad.among(PadValue.NULL, PadValue.ZERO)),
            when(dst.space == Space.VEC, nd(dst) | dn(dst) | nz(dst)),
        ),
        when(is_conv(dst), loads_conv_tile),
        when(
            l2_hint.present, is_a5, dst.is_a(TILE), offset.absent, cache_policy != LoadCachePolicy.L2_BYPASS
        ),
    )

    _into_boxes = require(
        dst.fractal == 512,
        dst.itemsize <= 4,
        matrices(src) == 1,
        when(view_layout(src) == Layout.ND, contiguous(src, -1), otherwise=contiguous(src, -2)),
    )
    _into_mat = require(
        on_a3(_pairs(src, from_nd=nd(dst) | nz(dst), from_dn=dn(dst) | zn(dst), from_nz=nz(dst))),
        on_a5(_pairs(src, from_nd=nd(dst) | nz(dst), from_dn=dn(dst) | zn(dst) | nz(dst), from_nz=nz(dst))),
        when((nz(dst) | zn(dst)) & view_layout(src).among(Layout.ND, Layout.DN), _into_boxes),
    )
    _into_tile = require(
        dst.space.among(Space.VEC, Space.MAT),
        loads_unboxed_scales,
        when(
            in_vec(dst),
            _keeps_layout(src, dst),
            otherwise=when(dst.of("f8E8M0") & (zz(dst) | nn(dst)), dst.fractal == 32, otherwise=_into_mat),
        ),
        _line_by_line(src, dst),
        when(
            in_vec(dst) & nd(dst),
            on_a3(dst.rows <= _MOST_BURSTS),
            on_a5(
                doubtful(
                    view_cols(src) == as_written(dst).valid_cols, view_rows(src) == as_written(dst).valid_rows
                )
            ),
        ),
        when(
            nd(dst),
            advise("every row of the view is loaded", view_rows(src) <= dst.rows),
        ),
        on_a3(when(view_rows(src) > 1, when(nd(dst), _same_lines(src, dst)))),
        _not_for_convolution(src),
    )
    library = require(special_case(is_conv(dst), conv_load_demands, usually=_into_tile))

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        is_rearranged = field.key == "src" and loads_scales(self)
        return Rearranged(partial(bytes_loaded, self)) if is_rearranged else Part.VALID

    @property
    def pads_with_anything(self) -> bool:
        """Whether the rest of each line's last block is left undefined."""
        tile = self.dst.type.storage
        return tile.space is Space.VEC and tile.pad is PadValue.NULL and tile.slayout is SLayout.NONE_BOX


class TPrefetchOp(Inbound):
    """Fetch a window of global memory ahead of the load that needs it, staging it through `dst`."""

    name = "pto.tprefetch"
    rules = require(dst.space.among(Space.VEC, Space.MAT), identical(src.itemsize, dst.itemsize))
    library = require(doubtful(in_vec(dst)))

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Part.WHOLE if field.key == "dst" else Part.VALID


def _has_final_product(store: Op) -> bool | None:
    from ptodialect.ir.ops.matmul import Phased

    products = ops_in(enclosing(store, "func.func"), Phased)
    return any(product.acc_phase is AccPhase.FINAL for product in products) if products else None


_after_final_product = advise(
    "a store with a phase waits until such a product has released each box",
    placed("in a function with a product whose accPhase is final", _has_final_product),
)


class TStoreOp(TileOp, AccumulatorReader):
    """Copy the valid region of a tile to a window of global memory, or add it to what is there.

    An accumulator is converted on the way: scaled by `fp` or `pre_quant_scalar`, and rectified. A
    quantisation word holds an f32 scale, of which ten bits of mantissa count, in its low half. For 8-bit
    integers, bits 37 to 45 are an offset, and bit 46 chooses signed saturation over unsigned.
    """

    name = "pto.tstore"
    src = reads()
    dst = writes(PARTITION)
    fp = optional(reads())
    pre_quant_scalar = optional(operand(I64))
    st_phase = prop(StorePhase, "stPhase", default=StorePhase.UNSPECIFIED)
    atomic_type = prop(AtomicType, "atomicType", default=AtomicType.NONE)
    relu_pre_mode = prop(ReluPreMode, "reluPreMode", default=ReluPreMode.NO_RELU)
    l2_hint = since("0.70", optional(prop(StoreL2Hint)), earliest="0.66")
    result = optional(gives(TENSOR))
    syntax = (
        "ins(%src : !src[? fp %fp : !fp?][?, %pre_quant_scalar : !pre_quant_scalar?]) "
        "outs(%dst : !dst){attrs}[? -> !result?]"
    )
    runs_on = choose((src.space == Space.ACC, Pipe.FIX), otherwise=Pipe.MTE3)

    _stored = (src.valid_rows * src.valid_cols).called("src's valid element count")
    _a5_scaled = combinations((src, dst), ("int32", "int8 f16 bf16"), ("f32", "int8 f16 bf16 f32 hif8 e4m3"))
    _from_acc = require(
        src.of("int32 f32"),
        when(
            pre_quant_scalar.present,
            on_a3(combinations((src, dst), ("int32", "int8 f16"), ("f32", "int8"))),
            on_a5(_a5_scaled),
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
        when(l2_hint.present, is_a5),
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
    library = require(
        when(atomic_type != AtomicType.NONE, dst.of(ATOMIC_ELEMENTS)),
        _not_for_convolution(dst),
        advise("the library only loads such a view", ~has_layout(dst, *UNBOXED)),
        when(
            src.space == Space.ACC,
            view_layout(dst).among(Layout.ND, Layout.NZ),
            src.cols <= _MOST_BURSTS,
            when(
                quantizes,
                on_a3(combinations((src, dst), ("int32", "int8 f16"), ("f32", "int8"))),
                on_a5(_a5_scaled),
                otherwise=advise(
                    "without a scale, only floats are converted",
                    combinations((src, dst), ("int32", "int32"), ("f32", "f16 bf16 f32")),
                ),
            ),
            when(
                view_layout(dst) == Layout.ND,
                src.rows <= _MOST_ROWS_FROM_ACC,
                contiguous(dst, -1),
                doubtful(matrices(dst) == 1),
            ),
            doubtful(when(st_phase != StorePhase.UNSPECIFIED, _after_final_product)),
            otherwise=(
                unless((src.rows == 1) | (src.cols == 1), _keeps_layout(dst, src)),
                _line_by_line(dst, src),
                when(dst.volume == _stored, _same_lines(dst, src)),
            ),
        ),
    )

    def reads_packed(self, arch: Arch) -> bool:
        return is_compact(self.src)

    @property
    def is_atomic(self) -> bool:
        return self.atomic_type is not AtomicType.NONE

    def effects(self, arch: Arch) -> Iterator[Effect]:
        if self.st_phase is not StorePhase.UNSPECIFIED and self.pipe_of(arch) is Pipe.FIX:
            yield Order(Pipe.M, Pipe.FIX)
        yield from self.accesses(arch)
