"""Unfolding a feature map into the left factor of a product, and the registers that describe it."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from xdsl.ir import SSAValue

from ptodialect.ir.conv_tiles import (
    DEFAULT_CONFIG,
    FEATURE_MAPS,
    FRACTAL_ROWS,
    ConvTileConfigAttr,
    FmatrixMode,
)
from ptodialect.ir.effects import Effect, Extent, Part, SetRegister
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.fields import Operand, inspects, operand, optional, prop, reads, writes
from ptodialect.ir.kinds import CONV_TILE, INDEX
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.allocation import AllocTileOp, storable
from ptodialect.ir.ops.conv_operands import NC1HWC0, cube_elements, layout
from ptodialect.ir.rules.logic import advise, is_a3, on_a3, on_a5, require, when
from ptodialect.ir.rules.surroundings import Behind
from ptodialect.ir.rules.vocabulary import lives_in, nz, same_dtype, zz
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import UNDATED, Added

_LARGEST_POSITION = 0xFFFF
# The instruction has fewer bits for these than the tile's configuration has.
_RANGES = {"filter": 511, "stride": 63, "dilation": 255}


def config_of(tile: SSAValue) -> ConvTileConfigAttr | None:
    """The configuration of a tile that comes straight from its allocation."""
    return (tile.owner.config or DEFAULT_CONFIG) if isinstance(tile.owner, AllocTileOp) else None


class Img2ColRegister(StrEnum):
    """Each is named for the op that sets it."""

    FMATRIX = "pto.set_fmatrix"
    REPEAT = "pto.set_img2col_rpt"
    PADDING = "pto.set_img2col_padding"


RegisterKey = tuple[Img2ColRegister, bool]
"""A register, and whether it is of the second set."""


class Img2ColOp(Op):
    """Any register that it sets is filled from the configuration of its `src`."""

    fmatrix_mode = prop(FmatrixMode, "fmatrixMode", default=FmatrixMode.A_MANUAL)
    affinity = Core.CUBE
    history = (Added("0.70", earliest=UNDATED),)

    def key(self, register: Img2ColRegister, arch: Arch) -> RegisterKey:
        """A2/A3 has a second FMATRIX, but only one of each other register."""
        is_second = self.fmatrix_mode in (FmatrixMode.B_AUTO, FmatrixMode.B_MANUAL)
        return register, is_second and (arch is Arch.A5 or register is Img2ColRegister.FMATRIX)


class Img2ColSetter(Img2ColOp):
    src = inspects(CONV_TILE)
    syntax = "%src{attrs} : !src"
    rules = require(Img2ColOp.fmatrix_mode.among(FmatrixMode.A_MANUAL, FmatrixMode.B_MANUAL))

    def effects(self, arch: Arch) -> Iterable[Effect]:
        return [SetRegister(self.key(Img2ColRegister(self.name), arch))]


class SetFmatrixOp(Img2ColSetter):
    """Give the `pto.timg2col` ops that follow the `fmap_h`, `fmap_w` and `pad_list` of a tile."""

    name = "pto.set_fmatrix"


class SetImg2ColRptOp(Img2ColSetter):
    """Give the `pto.timg2col` ops that follow the repeats of a tile and, on A5, its `dst_stride`."""

    name = "pto.set_img2col_rpt"


class SetImg2ColPaddingOp(Img2ColSetter):
    """Give the `pto.timg2col` ops that follow the `pad_value` of a tile."""

    name = "pto.set_img2col_padding"


class TImg2ColOp(Img2ColOp):
    """Unfold a feature map: a row for each place of the filter, a column for each (C1, H, W, C0) under it.

    `dst` gets the part of that matrix that begins at (`pos_m`, `pos_k`). The filter, its steps and
    `channel_size` come from the configuration of `src`. The rest comes from registers, which a manual
    `fmatrixMode` takes as it finds them. Only the first image of `src` is read.
    """

    name = "pto.timg2col"
    dst = writes()
    src = reads(CONV_TILE)
    pos_m = optional(operand(INDEX))
    pos_k = optional(operand(INDEX))
    syntax = "%dst, %src[?, pos_m = %pos_m?][?, pos_k = %pos_k?]{attrs} : !dst, !src"
    runs_on = Pipe.MTE1

    _given = Behind("{}'s configuration", lambda tile: getattr(tile.owner, "config", None), src)
    _columns = src.shape[1] * src.shape[4] * _given.part("filter_h") * _given.part("filter_w")
    rules = require(
        same_dtype(src, dst),
        cube_elements(dst),
        layout(src).among(*FEATURE_MAPS),
        storable(dst),
        when(is_a3, zz(dst), otherwise=nz(dst)),
        lives_in(Space.LEFT, dst),
        pos_m.constant.between(0, _LARGEST_POSITION),
        pos_k.constant.between(0, _LARGEST_POSITION),
        on_a5(
            when(
                (layout(src) == NC1HWC0) & (pos_k.constant > 0),
                pos_k.constant + dst.valid_cols <= _columns.called("the unfolded matrix's column count"),
            )
        ),
    )
    library = require(
        on_a3(~dst.of("ui8")), advise("whole fractals are written", dst.rows.multiple_of(FRACTAL_ROWS))
    )

    def effects(self, arch: Arch) -> Iterator[Effect]:
        if self.fmatrix_mode in (FmatrixMode.A_AUTO, FmatrixMode.B_AUTO):
            yield from (SetRegister(self.key(register, arch)) for register in Img2ColRegister)
        yield from self.accesses(arch)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Part.WHOLE if field.key == "dst" else Part.SOME


class Unfolding(NamedTuple):
    """One `timg2col`, by the configuration of its source and those that last filled the registers."""

    arch: Arch
    c0: int
    own: ConvTileConfigAttr
    fmatrix: ConvTileConfigAttr
    repeat: ConvTileConfigAttr

    @property
    def places(self) -> tuple[int, int]:
        """How many the filter has, down and across the padded image."""
        own, image = self.own, self.fmatrix
        left, right, top, bottom = image.pad_list
        down = image.fmap_h + top + bottom - own.dilation_h * (own.filter_h - 1)
        across = image.fmap_w + left + right - own.dilation_w * (own.filter_w - 1)
        return -(-down // own.stride_h), -(-across // own.stride_w)

    @property
    def columns(self) -> int:
        return self.own.channel_size * self.own.filter_h * self.own.filter_w

    def faults(self, rows: int | None, cols: int | None) -> Iterator[str]:
        """Why the device cannot fill a tile of this valid shape. Ask for the first one only."""
        own, image = self.own, self.fmatrix
        for name, most in _RANGES.items():
            for key in (f"{name}_h", f"{name}_w"):
                if not 1 <= getattr(own, key) <= most:
                    yield f"{key} is {getattr(own, key)}, and the instruction takes 1 to {most}"
        if not own.channel_size:
            yield "channel_size is 0, which leaves no column"
        if not (image.fmap_h and image.fmap_w):
            yield f"the feature map is given as {image.fmap_h}x{image.fmap_w}"
        if min(self.places) <= 0:
            yield f"the filter is larger than the padded {image.fmap_h}x{image.fmap_w} feature map"
        least = -(-(rows or 1) // FRACTAL_ROWS)
        if self.arch is Arch.A5 and (cols or 0) > self.c0 and self.repeat.dst_stride < least:
            yield (
                f"dst_stride is {self.repeat.dst_stride}, so each column of fractals overwrites the last; "
                f"it needs {least}"
            )

    def unmodelled(self) -> str | None:
        """An option of which no public source gives the whole meaning."""
        options = {
            "transpose": self.own.transpose,
            "a channel_size that is not whole blocks": self.own.channel_size % self.c0,
            "a repeat_time other than 1": self.repeat.repeat_time != 1,
            "dst_mposition": self.repeat.dst_mposition,
        }
        return next((f"{option} is not modelled" for option, is_used in options.items() if is_used), None)
