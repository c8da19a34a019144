"""Moves out of a window of a tile, and into one."""

from collections.abc import Iterator
from typing import Any

from xdsl.ir import SSAValue

from ptodialect.ir.conv_tiles import FRACTAL_ROWS, ConvTileBufType
from ptodialect.ir.effects import Effect, Extent, Part, Rectangle, Span, own_flag, plus, times
from ptodialect.ir.enums import CompactMode, InsertMode, Pipe, SLayout
from ptodialect.ir.facets import space_of
from ptodialect.ir.fields import Operand, operand, optional, prop, reads, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import CONV_TILE, I64, INDEX, TILE
from ptodialect.ir.ops.conv_operands import extracts_weights, is_conv, weights_window
from ptodialect.ir.ops.move import (
    A3_ELEMENTS,
    A5_ELEMENTS,
    ACC,
    LEFT,
    MAT,
    RIGHT,
    SCALING,
    VEC,
    Move,
    a3_acc_to_mat,
    a5_from_acc,
    converts,
    is_nz,
)
from ptodialect.ir.ops.move_demands import (
    first_col,
    first_row,
    keeps_bytes,
    starts_on_a_box,
    window_in_vec,
    window_of_scales,
)
from ptodialect.ir.ops.routes import (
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
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    described,
    doubtful,
    is_a3,
    is_a5,
    on_a3,
    on_a5,
    require,
    when,
)
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.vocabulary import dst, nd, nz, row_major, same_dtype, src, zn, zz
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.versions import named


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
        if isinstance(source := self.src.type, ConvTileBufType):
            return self._fractals(source)
        # The rest of such a tile may overhang the source.
        if space_of(self.dst.type) is SCALING and self._copies_valid_scales.value(self.site(arch)):
            return Part.SOME if None in self.dst.type.valid else self._window(self.dst, whole=False)
        return self._window(self.dst, whole=whole)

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
        return not is_nz(self.dst)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        whole = space_of(self.src.type) is ACC and is_nz(self.dst)
        return self._window(self.src, whole=whole) if field.key == "dst" else Part.VALID
