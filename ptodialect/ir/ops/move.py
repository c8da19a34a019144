"""Moves between on-chip memories: of a whole tile, out of a window, or into one."""

from collections.abc import Iterator
from typing import Any

from xdsl.ir import SSAValue

from ptodialect.ir.conv_tiles import FRACTAL_ROWS, ConvTileBufType
from ptodialect.ir.effects import (
    Access,
    AccessMode,
    Effect,
    Extent,
    Part,
    Rectangle,
    Span,
    own_flag,
    plus,
    times,
)
from ptodialect.ir.enums import (
    AccToVecMode,
    BLayout,
    CompactMode,
    InsertMode,
    MxGroupAxis,
    Pipe,
    ReluPreMode,
    SLayout,
    Space,
)
from ptodialect.ir.facets import space_of, valid_shape_of
from ptodialect.ir.fields import Operand, gives, operand, optional, prop, reads, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import CONV_TILE, I64, INDEX, TENSOR, TILE
from ptodialect.ir.op import Apart, Core
from ptodialect.ir.ops.base import TileOp
from ptodialect.ir.ops.conv_operands import extracts_weights, is_conv, weights_demands, weights_window
from ptodialect.ir.ops.move_demands import (
    first_col,
    first_row,
    from_accumulator,
    keeps_bytes,
    starts_on_a_box,
    to_cube,
    to_tables,
    window_in_vec,
    window_of_scales,
)
from ptodialect.ir.ops.routes import (
    AccumulatorReader,
    fixpipe_options,
    fp,
    goes,
    is_compact,
    one_element,
    quantizes,
    rectifies,
    routes,
)
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.ops.vector_words import distinct
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    described,
    doubtful,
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
from ptodialect.ir.rules.relaxed import relaxed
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
    row_major,
    same_dtype,
    same_shape,
    src,
    zn,
    zz,
)
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.versions import named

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


def _is_nz(tile: SSAValue) -> bool:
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
        return arch is Arch.A5 and rows is None and not _is_nz(self.dst)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        source = space_of(self.src.type)
        whole = source is MAT or (source is ACC and _is_nz(self.dst) and field.key == "dst")
        return Part.WHOLE if whole else Part.VALID


class Window(Move):
    src = reads()
    index_row = operand(INDEX)
    index_col = operand(INDEX)
    dst = writes()
    fp = optional(reads())
    pre_quant_scalar = optional(operand(I64))
    rules = require(
        first_row >= 0,
        first_col >= 0,
        fixpipe_options,
        when(src.space != ACC, same_dtype(src, dst)),
    )

    def effects(self, arch: Arch) -> Iterator[Effect]:
        by_scalar_pipe = self.pipe_of(arch) is Pipe.S
        if by_scalar_pipe:
            yield from own_flag(Pipe.V, Pipe.S)
        yield from self.accesses(arch)
        if by_scalar_pipe:
            yield from own_flag(Pipe.S, Pipe.V)

    def _window(self, tile: SSAValue, *, whole: bool) -> Extent:
        """The part of the larger tile that this one, or its valid region, corresponds to."""
        if not isinstance(type := tile.type, TileBufType):
            return Part.SOME
        extents = zip(type.shape, type.valid, strict=True)
        rows, cols = (size if whole or valid is None else valid for size, valid in extents)
        return Rectangle(self.index_row, self.index_col, rows, cols)


class TExtractOp(Window):
    """Copy the window of `src` that starts at (`index_row`, `index_col`) and has the shape of `dst`.

    An accumulator can be scaled and rectified on the way. A convolution's weights are read as their KxN
    matrix, of which the valid fractals are copied, packed.
    """

    name = "pto.textract"
    src = reads(TILE | CONV_TILE)  # type: ignore[assignment]
    syntax = (
        "ins(%src, %index_row, %index_col[?, %pre_quant_scalar?] : "
        "!src, !index_row, !index_col[?, !pre_quant_scalar?][? fp %fp : !fp?]) outs(%dst : !dst){attrs}"
    )
    runs_on = choose(
        (src.space == MAT, Pipe.MTE1),
        (goes(VEC, VEC) & one_element(dst), Pipe.S),
        (goes(VEC, VEC), Pipe.V),
        (goes(VEC, MAT), Pipe.MTE3),
        otherwise=Pipe.FIX,
    )

    _by_rows = row_major(src) | (src.slayout == SLayout.ROW_MAJOR)
    _a5_from_acc = converts(
        plain={"f32": "f16 bf16 f32"},
        scaled={"f32": "int8 f16 bf16 f32 fp8", "int32": "int8 f16 bf16"},
    )
    _window_fits = require(first_row + dst.rows <= src.rows, first_col + dst.cols <= src.cols)
    _valid_part_fits = require(first_row + dst.valid_rows <= src.rows, first_col + dst.valid_cols <= src.cols)
    _takes_scales = goes(MAT, SCALING) & dst.of("f8E8M0")
    _copies_valid_scales = described(
        dst,
        "a tile of MX scales that is compact or one row",
        is_a5 & _takes_scales & ((dst.compact == CompactMode.NORMAL) | (dst.rows == 1)),
    )
    _fits = relaxed(
        "0.77",
        "of MX scales that fit only by their valid shape",
        _window_fits,
        to=special_case(_copies_valid_scales, _valid_part_fits, usually=_window_fits),
    )
    _a5_elements = relaxed(
        "0.77",
        "of MX scales",
        dst.of(A5_ELEMENTS),
        to=special_case(_takes_scales, window_of_scales, usually=dst.of(A5_ELEMENTS)),
    )
    _from_tile = require(
        on_a3(
            when(fp.absent, dst.of(A3_ELEMENTS)),
            routes(
                {
                    (MAT, LEFT): (_by_rows, zz(dst)),
                    (MAT, RIGHT): (_by_rows, zn(dst)),
                    (VEC, VEC): (),
                    (ACC, MAT): a3_acc_to_mat,
                }
            ),
        ),
        on_a5(
            _a5_elements,
            routes(
                {
                    (MAT, LEFT): (_by_rows, nz(dst)),
                    (MAT, RIGHT): (zn(src) | nz(src), zn(dst)),
                    (MAT, SCALING): (special_case(dst.of("f8E8M0"), usually=zn(src) | nz(src)),),
                    (VEC, VEC): (nd(src, dst),),
                    (VEC, MAT): (),
                    (ACC, MAT): (_a5_from_acc, nz(dst)),
                    (ACC, VEC): (_a5_from_acc, nd(dst)),
                }
            ),
        ),
    )
    rules = require(
        special_case(is_conv(src), weights_window, usually=_fits),
        special_case(is_conv(src), extracts_weights, usually=_from_tile),
    )
    library = require(
        starts_on_a_box,
        window_in_vec(dst),
        when(goes(VEC, MAT), keeps_bytes),
        when(
            goes(ACC, VEC) & rectifies & ~quantizes,
            doubtful(advise("without it the library drops reluPreMode", Move.acc_to_vec_mode.present)),
        ),
    )

    def reads_packed(self, arch: Arch) -> bool:
        return space_of(self.dst.type) is VEC and is_compact(self.src)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        whole = space_of(self.src.type) is MAT
        if field.key != "src":
            return Part.WHOLE if whole else Part.VALID
        source = self.src.type
        return (
            self._fractals(source)
            if isinstance(source, ConvTileBufType)
            else self._window(self.dst, whole=whole)
        )

    def _fractals(self, weights: ConvTileBufType) -> Extent:
        (rows, cols), line = self.dst.type.valid, weights.matrix[1] * BLOCK_BYTES
        if rows is None or cols is None:
            return Part.SOME
        start = plus(times(self.index_row, line // weights.c0), times(self.index_col, BLOCK_BYTES))
        length = min((cols + -cols % FRACTAL_ROWS) * BLOCK_BYTES, line)
        return Span(start, length, ((-(-rows // weights.c0), line),))


class TInsertOp(Window):
    """Copy the valid region of `src` into `dst` at (`index_row`, `index_col`), and keep the rest of `dst`.

    An accumulator can be scaled and rectified on the way. Into an NZ tile, all its rows are copied.
    """

    name = "pto.tinsert"
    tinsert_mode = optional(prop(InsertMode, "tinsertMode"))
    syntax = (
        "ins(%src, %index_row, %index_col : !src, !index_row, !index_col[? fp %fp : !fp?]"
        "[? pre_quant %pre_quant_scalar : !pre_quant_scalar?]) outs(%dst : !dst){attrs}"
    )
    runs_on = choose(
        (goes(VEC, VEC) & one_element(src) & (is_a3 | row_major(src)), Pipe.S),
        (goes(VEC, VEC), Pipe.V),
        (goes(VEC, MAT), Pipe.MTE3),
        otherwise=Pipe.FIX,
    )

    _a5_from_vec = src.of(f"int32 {A5_ELEMENTS}") & (nd(src) | nz(src))
    rules = require(
        first_row + src.valid_rows <= dst.rows,
        first_col + src.valid_cols <= dst.cols,
        on_a3(routes({(VEC, VEC): (src.of(A3_ELEMENTS),), (ACC, MAT): a3_acc_to_mat})),
        on_a5(
            routes(
                {
                    (VEC, VEC): (_a5_from_vec, dst.blayout == src.blayout, dst.slayout == src.slayout),
                    (VEC, MAT): (_a5_from_vec, nz(dst)),
                    (ACC, MAT): (a5_from_acc, nz(dst)),
                    (ACC, VEC): (a5_from_acc, nd(dst) | nz(dst)),
                }
            )
        ),
        when(tinsert_mode.present, goes(VEC, MAT), nz(src)),
    )
    library = require(
        window_in_vec(src),
        when(goes(VEC, VEC), src.cols <= dst.cols, when(is_a3 | nd(src), src.rows <= dst.rows)),
        when(goes(VEC, MAT), keeps_bytes),
        when(
            (src.space == ACC) & nz(dst),
            advise("every row of an accumulator is inserted, valid or not", first_row + src.rows <= dst.rows),
        ),
        when(
            goes(ACC, MAT) & named("0.60", "0.61", "0.62", "0.63", "0.64"),
            doubtful(advise("before 0.65, ptoas's C++ takes it for the row", Window.pre_quant_scalar.absent)),
        ),
    )

    def reads_packed(self, arch: Arch) -> bool:
        return not _is_nz(self.dst)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        whole = space_of(self.src.type) is ACC and _is_nz(self.dst)
        return self._window(self.src, whole=whole) if field.key == "dst" else Part.VALID
