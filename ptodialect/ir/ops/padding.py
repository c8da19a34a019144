"""Filling a tile beyond its valid region."""

from collections.abc import Iterator
from typing import Any

from ptodialect.ir.effects import Effect, Extent, Order, Part, Rectangle, own_flag
from ptodialect.ir.enums import PadValue, Pipe, Space
from ptodialect.ir.fields import Operand, optional, prop, reads, writes
from ptodialect.ir.kinds import DATA
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import TileOp
from ptodialect.ir.ops.routes import goes
from ptodialect.ir.rules.logic import advise, choose, doubtful, is_a3, require, surely, when
from ptodialect.ir.rules.surroundings import has_attribute
from ptodialect.ir.rules.vocabulary import each, identical, in_vec, nd, nz
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType

_in_mat = goes(Space.MAT, Space.MAT)


class TFillPadOp(TileOp):
    """Copy the valid region of `src`, and fill the rest of `dst`'s valid rows with the pad value of its type.

    On A2/A3, where the two types have one pad value, each row is copied up to its next 32-byte boundary,
    which a load has padded. In mat nothing is copied: all of `dst` that a load would leave becomes zero.
    """

    name = "pto.tfillpad"
    src = reads(DATA, only=~_in_mat)
    dst = writes(DATA)
    pad_value = optional(prop(PadValue, "padValue"))
    runs_on = choose((_in_mat, Pipe.MTE2), otherwise=Pipe.V)

    _expands = ~identical(dst.shape, src.shape)
    _pads_bytes_one_by_one = is_a3 & (src.itemsize == 1) & (src.pad != dst.pad)
    rules = require(
        advise("the shapes and addresses choose the mode; remove the attribute", ~has_attribute("mode")),
        each(src, dst, rule=lambda data: (data.rank == 2) & surely(data.itemsize.among(1, 2, 4))),
        dst.itemsize == src.itemsize,
        when(
            _expands,
            each(src, dst, rule=lambda data: surely(data.space == Space.VEC)),
            dst.rows >= src.rows,
            dst.cols >= src.cols,
        ),
        when(_in_mat, dst == src),
        dst.pad != PadValue.NULL,
        when(pad_value.present, surely(dst.space == Space.MAT), pad_value == dst.pad),
    )
    library = require(
        when(_in_mat, nz(dst), dst.pad == PadValue.ZERO, otherwise=(in_vec(src, dst), doubtful(nd(src, dst))))
    )
    apart = (Apart(dst, (src,), only=_expands),)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        if field.key == "src":
            return Part.VALID
        dst, src = self.dst.type, self.src.type
        if isinstance(dst, TileBufType) and isinstance(src, TileBufType) and dst.space is Space.VEC:
            rows, copied = dst.valid[0], src.valid[0]
            if rows is not None and copied is not None:
                return Rectangle(0, 0, max(rows, copied), dst.shape[1])
        return Part.WHOLE

    def effects(self, arch: Arch) -> Iterator[Effect]:
        if self.pipe_of(arch) is Pipe.MTE2:
            # Its bytes are those that the load before it left alone, so the two need no barrier.
            yield Order(Pipe.MTE2, Pipe.MTE2)
        elif type(self)._pads_bytes_one_by_one.value(self.site(arch)):
            yield from own_flag(Pipe.V, Pipe.S)
        yield from self.accesses(arch)
