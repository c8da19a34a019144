"""Moves of a whole tile between on-chip memories."""

from typing import Any

from xdsl.ir import SSAValue

from ptodialect.ir.effects import Access, AccessMode, Extent, Part
from ptodialect.ir.enums import AccToVecMode, BLayout, MxGroupAxis, Pipe, ReluPreMode, SLayout, Space
from ptodialect.ir.facets import space_of, valid_shape_of
from ptodialect.ir.fields import Operand, gives, operand, optional, prop, reads, writes
from ptodialect.ir.kinds import I64, TENSOR
from ptodialect.ir.op import Apart, Core
from ptodialect.ir.ops.base import TileOp
from ptodialect.ir.ops.conv_operands import is_conv, weights_demands
from ptodialect.ir.ops.move_demands import from_accumulator, keeps_bytes, to_cube, to_tables
from ptodialect.ir.ops.routes import AccumulatorReader, fixpipe_options, fp, goes, quantizes, rectifies
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.ops.vector_words import distinct
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    described,
    is_a3,
    is_a5,
    known,
    on_a3,
    on_a5,
    require,
    surely,
    unless,
    when,
)
from ptodialect.ir.rules.terms import Ref, Rule
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    combinations,
    dn,
    dst,
    full_precision,
    in_vec,
    nd,
    nz,
    round_up,
    same_dtype,
    same_shape,
    src,
    zn,
    zz,
)
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType

VEC, MAT, LEFT, RIGHT, ACC = Space.VEC, Space.MAT, Space.LEFT, Space.RIGHT, Space.ACC
BIAS, SCALING = Space.BIAS, Space.SCALING


class Move(TileOp, AccumulatorReader):
    acc_to_vec_mode = optional(prop(AccToVecMode, "accToVecMode"))
    relu_pre_mode = prop(ReluPreMode, "reluPreMode", default=ReluPreMode.NO_RELU)
    affinity = choose((src.space == VEC, Core.VECTOR), otherwise=Core.CUBE)
    rules = require(when(acc_to_vec_mode.present, goes(ACC, VEC)))
    library = require(
        special_case(is_conv(src), weights_demands, usually=to_cube), to_tables, from_accumulator
    )


def is_nz(tile: SSAValue) -> bool:
    type = tile.type
    return isinstance(type, TileBufType) and (type.blayout, type.slayout) == (
        BLayout.COL_MAJOR,
        SLayout.ROW_MAJOR,
    )


def converts(*, plain: dict[str, str], scaled: dict[str, str]) -> Rule:
    """What an NZ accumulator of each element type may become, without and with a scale."""
    return nz(src) & when(
        quantizes,
        combinations((src, dst), *scaled.items()),
        otherwise=combinations((src, dst), *plain.items()),
    )


A3_ELEMENTS = "int8 f16 bf16 f32"
A5_ELEMENTS = f"{A3_ELEMENTS} fp8 hif8 fp4"

a3_acc_to_mat = (
    converts(plain={"f32": "f16 bf16"}, scaled={"f32": "int8", "int32": "int8 int16 f16"}),
    nz(dst),
    dst.fractal == 512,
)


a5_from_acc = converts(
    plain={"f32": "f16 bf16 f32", "int32": "int32"},
    scaled={"f32": "int8 f16 bf16 f32 fp8 hif8", "int32": "int8 f16 bf16"},
)


packs = described(fp, "a tile outside scaling", surely(fp.space != SCALING))
groups_down_columns = surely(Ref("grp_axis").called("grpAxis") == MxGroupAxis.AXIS0)
# Packing row groups zeroes the padding of `src`, and builds a table of offsets in `fp`.
packs_row_groups = packs & ~groups_down_columns


class TMovOp(Move):
    """Copy a tile to another memory or layout. An accumulator can be scaled and rectified on the way.

    Out of mat the whole tile is copied, whatever is valid, except that a `compact` tile takes its valid
    boxes, packed. Within vec, what is valid in both is copied; on A2/A3, up to a 32-byte boundary.

    When `fp` is not in scaling, it is a scratch tile instead, and the op packs the shared exponents of
    `tquant.mx`, grouped along `grpAxis`, into the ZZ layout that the cube unit reads.
    """

    name = "pto.tmov"
    src = reads(clobbered=packs_row_groups)
    dst = writes()
    fp = optional(reads(only=~packs, clobbered=packs_row_groups))
    pre_quant_scalar = optional(operand(I64))
    grp_axis = optional(prop(MxGroupAxis, "grpAxis"))
    result = optional(gives(TENSOR))
    syntax = (
        "ins(%src : !src[?, %fp : !fp?][?, %pre_quant_scalar : !pre_quant_scalar?]) "
        "outs(%dst : !dst){attrs}[? -> !result?]"
    )
    runs_on = choose(
        (goes(MAT, LEFT, RIGHT, BIAS), Pipe.MTE1),
        (goes(MAT, SCALING) & dst.of("f8E8M0"), Pipe.MTE1),
        (src.space.among(MAT, ACC), Pipe.FIX),
        (goes(VEC, MAT), Pipe.MTE3),
        otherwise=Pipe.V,
    )

    _padded_bytes = round_up(dst.valid_rows, 16) * dst.valid_cols
    _packing = advise(
        "a third tile outside scaling selects the form that packs MX exponents",
        is_a5,
        result.absent,
        pre_quant_scalar.absent,
        ~rectifies,
        in_vec(src, dst, fp),
        known(src.valid),
        known(dst.valid),
        same_dtype(src, dst, fp),
        src.of("ui8 hif8 f8E8M0"),
        nd(src),
        zz(dst),
        src.valid_rows * src.valid_cols == dst.valid_rows * dst.valid_cols,
        when(
            groups_down_columns,
            src.valid_rows >= 2,
            src.valid_rows.multiple_of(2),
            src.valid_cols.multiple_of(16),
            src.valid_cols == src.cols,
            otherwise=(
                dst.valid_cols.multiple_of(2),
                when(src.valid_rows != 1, src.valid_cols == src.cols),
                src.nbytes >= _padded_bytes,
                dst.nbytes >= _padded_bytes,
                fp.nbytes >= ceil_div(dst.valid_rows, 16) * dst.valid_cols + 64,
            ),
        ),
    )
    _copying = require(
        grp_axis.absent,
        on_a3(full_precision(src, dst)),
        src.space.among(MAT, VEC, ACC),
        when(src.space == MAT, dst.space.among(LEFT, RIGHT, BIAS, SCALING)),
        when(src.space == ACC, dst.space.among(MAT, VEC)),
        when(src.space == VEC, when(is_a3, in_vec(dst), otherwise=dst.space.among(VEC, MAT))),
        when(is_a3, same_shape(src, dst), otherwise=when(src.space == MAT, same_shape(src, dst))),
        fixpipe_options,
        when(fp.present, src.of("int32 f32")),
        when(
            quantizes,
            Move.acc_to_vec_mode.among(AccToVecMode.SINGLE_MODE_VEC0, AccToVecMode.SINGLE_MODE_VEC1),
        ),
        when(fp.present | rectifies, nz(src)),
        on_a3(when(goes(ACC, MAT), dst.fractal == 512, when(fp.present, nz(dst)))),
    )
    rules = require(
        special_case(packs, _packing, usually=_copying),
        when(packs, distinct(src, dst, fp)),
    )
    apart = (Apart(dst, (src, fp), only=packs), Apart(fp, (src,), only=packs))
    library = require(
        when(
            goes(VEC, VEC) & ~packs,
            src.itemsize == dst.itemsize,
            unless((is_a5 & nd(src) & (nz(dst) | zn(dst))) | (src.rows == 1) | (src.cols == 1), keeps_bytes),
        ),
        when(goes(VEC, MAT), same_dtype(src, dst), keeps_bytes),
        when(
            src.space == ACC,
            on_a3(*a3_acc_to_mat),
            on_a5(a5_from_acc, nd(dst) | dn(dst) | nz(dst)),
        ),
    )

    def accesses(self, arch: Arch | None = None) -> list[Access]:
        source, *others = super().accesses(arch)
        # What is written to `src` is zeros beyond its valid region, which survives.
        return [source.on(source.pipe, source.mode & ~AccessMode.SCRATCH), *others]

    def reads_packed(self, arch: Arch) -> bool:
        rows, _ = valid_shape_of(self.src.type) or (None, None)
        return arch is Arch.A5 and rows is None and not is_nz(self.dst)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        source = space_of(self.src.type)
        whole = source is MAT or (source is ACC and is_nz(self.dst) and field.key == "dst")
        return Part.WHOLE if whole else Part.VALID
