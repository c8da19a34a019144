"""The tiles that hold a convolution's feature map or its weights, and the geometry that goes with them."""

from __future__ import annotations

from collections.abc import Sequence
from enum import auto
from functools import cached_property
from math import prod
from typing import Any, Self

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f32, i32
from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.utils.exceptions import VerifyException

from ptodialect.ir.cases import Case, CaseAttr
from ptodialect.ir.elements import bytes_of, name_of
from ptodialect.ir.enums import Space
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.parameters import NUMBER, SHAPE, TYPE, ArrayOf
from ptodialect.ir.properties import BOOL, Cases, Instances
from ptodialect.ir.records import (
    LARGEST_INTEGER,
    Container,
    NewerForm,
    Readers,
    Record,
    Shaped,
    parse_extents,
    parse_int64,
    parse_option,
    parse_shaped,
    spell_shape,
)
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.wording import either

FRACTAL_ROWS = 16


class ConvLayout(Case, attr="conv_layout"):
    """The order of a convolution operand's axes. C0 channels fill 32 bytes, and C1 counts such blocks."""

    NC1HWC0 = auto()
    NDC1HWC0 = auto()
    FRACTAL_Z = auto()
    FRACTAL_Z_3D = auto()
    NCHW = auto()
    NHWC = auto()
    GNCHW = auto()
    GNC1HWC0 = auto()
    NCDHW = auto()


class FmatrixMode(Case, attr="fmatrix_mode"):
    """Which of two sets of registers describes the feature map, and whether `timg2col` fills it itself."""

    A_AUTO = auto()
    B_AUTO = auto()
    A_MANUAL = auto()
    B_MANUAL = auto()


FEATURE_MAPS = (ConvLayout.NC1HWC0, ConvLayout.NDC1HWC0)
WEIGHTS = (ConvLayout.FRACTAL_Z, ConvLayout.FRACTAL_Z_3D)
_RANKS = dict(zip((*FEATURE_MAPS, *WEIGHTS), ((5,), (6,), (4, 5), (4,)), strict=True))


class ConvTileBufType(Shaped, Container):
    """A feature map or a convolution's weights in L1 (mat), as blocks of C0 channels.

    `nc1hwc0` and `ndc1hwc0` name their axes. `fractal_z` is (C1*H*W, N/16, 16, C0) or (C1, H, W, N, C0),
    and `fractal_z_3d` is (C1*D*H*W, N/16, 16, C0). `buffer_size` counts the elements that are set aside.
    """

    name = "pto.conv_tile_buf"
    FIELDS = {
        "shape": SHAPE,
        "element": TYPE,
        "layout": Cases(ConvLayout),
        "buffer_size": NUMBER,
        "valid": SHAPE,
    }
    newer_form = NewerForm("0.68", f"!{name}")
    space = Space.MAT

    shape: tuple[int, ...]
    layout: ConvLayout
    buffer_size: int
    valid: tuple[int, ...]

    def __init__(
        self,
        shape: Sequence[int],
        element: Attribute,
        *,
        layout: ConvLayout | str = ConvLayout.NC1HWC0,
        buffer_size: int | None = None,
        valid: Sequence[int] | None = None,
    ) -> None:
        size = prod(extent or 0 for extent in shape) if buffer_size is None else buffer_size
        super().__init__(tuple(shape), element, ConvLayout(layout), size, tuple(valid or shape))

    @property
    def c0(self) -> int:
        return self.shape[-1]

    @property
    def matrix(self) -> tuple[int, int]:
        """The K and N of weights, as the right factor of a product."""
        columns = self.shape[3] if len(self.shape) == 5 else self.shape[1] * self.shape[2]
        return prod(self.shape) // columns, columns

    @cached_property
    def storage(self) -> TileBufType:
        """A block is a row, and the rows that `shape` covers are valid."""
        blocks = -(-self.buffer_size // self.c0)
        return TileBufType(
            self.space, (blocks, self.c0), self.element, valid=(prod(self.shape[:-1]), self.c0)
        )

    def verify(self) -> None:
        shape, valid, rank = self.shape, self.valid, len(self.shape)
        if self.layout not in _RANKS:
            raise VerifyException(f"a convolution tile is {either(_RANKS)}; {self.layout} is for views")
        if rank not in _RANKS[self.layout] or not all(extent is not None and extent > 0 for extent in shape):
            raise VerifyException(
                f"{self.layout} has {either(_RANKS[self.layout])} positive extents, "
                f"not {spell_shape(shape) or 'none'}"
            )
        width = isinstance(self.element, Attribute) and bytes_of(name_of(self.element))
        if not width or BLOCK_BYTES % width:
            raise VerifyException(f"elements of {self.element} do not fill a block of {BLOCK_BYTES} bytes")
        block = (*(FRACTAL_ROWS,) * (rank == 4), BLOCK_BYTES // width)
        for noun, extents in (("shape", shape), ("valid shape", valid)):
            if extents[-len(block) :] != block:
                raise VerifyException(
                    f"the {noun} of this {self.layout} tile must end in {spell_shape(block)}, "
                    f"but it is {spell_shape(extents)}"
                )
        if len(valid) != rank or not all(
            0 < (n or 0) <= whole for n, whole in zip(valid, shape, strict=True)
        ):
            raise VerifyException(
                f"the valid shape {spell_shape(valid)} is no part of a {spell_shape(shape)} tile"
            )
        if not prod(shape) <= self.buffer_size <= LARGEST_INTEGER:
            raise VerifyException(
                f"buffer_size must hold {spell_shape(shape)} elements and fit in 64 bits, "
                f"but it is {self.buffer_size}"
            )

    def spell(self) -> str:
        valid = f", valid_shape={spell_shape(self.valid)}" * (self.valid != self.shape)
        return (
            f"<{self.space}, {spell_shape(self.shape)}x{self.element}, "
            f"buffer_size={self.buffer_size} : i64, layout={self.layout.attr}{valid}>"
        )

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        options: dict[str, Any] = {}
        with parser.in_angle_brackets():
            start = parser.pos
            if (space := Space.parse(parser, quoted=True)) is not cls.space:
                parser.raise_error(f"a convolution tile lives in {cls.space}, not in {space}", start)
            parser.parse_punctuation(",")
            shape, element = parse_shaped(parser)
            while parser.parse_optional_punctuation(","):
                parse_option(parser, _TILE_OPTIONS, options)
        return cls(shape, element, valid=options.pop("valid_shape", None), **options)  # type: ignore[arg-type]


def _parse_layout(parser: AttrParser) -> Case:
    start, attribute = parser.pos, parser.parse_attribute()
    if not (isinstance(attribute, CaseAttr) and attribute.enum_type is ConvLayout):
        parser.raise_error(f"expected a layout such as {ConvLayout.NC1HWC0.attr}", start)
    return attribute.data


def _parse_size(parser: AttrParser) -> int:
    start, attribute = parser.pos, parser.parse_attribute()
    if not isinstance(attribute, IntegerAttr):
        parser.raise_error("expected a number of elements", start)
    return attribute.value.data


_TILE_OPTIONS: Readers = {"layout": _parse_layout, "buffer_size": _parse_size, "valid_shape": parse_extents}
_BYTE_FIELDS = ("pad_list", "dilation_h", "dilation_w", "stride_h", "stride_w", "repeat_time", "repeat_mode")


class ConvTileConfigAttr(Record):
    """How `timg2col` unfolds a feature map. `pad_list` is left, right, top and bottom."""

    name = "pto.conv_tile_config"
    FIELDS = {
        **dict.fromkeys(("fmap_h", "fmap_w"), NUMBER),
        "pad_list": ArrayOf(NUMBER),
        **dict.fromkeys(("filter_h", "filter_w", "dilation_h", "dilation_w", "stride_h", "stride_w"), NUMBER),
        "pad_value": Instances(Attribute, "an integer or a float"),
        **dict.fromkeys(("channel_size", "repeat_stride", "repeat_time", "repeat_mode"), NUMBER),
        **dict.fromkeys(("dst_stride", "dst_mposition"), NUMBER),
        "transpose": BOOL,
    }

    fmap_h: int
    fmap_w: int
    pad_list: tuple[int, int, int, int]
    filter_h: int
    filter_w: int
    dilation_h: int
    dilation_w: int
    stride_h: int
    stride_w: int
    pad_value: IntegerAttr | FloatAttr
    channel_size: int
    repeat_stride: int
    repeat_time: int
    repeat_mode: int
    dst_stride: int
    dst_mposition: int
    transpose: bool

    def __init__(
        self,
        *,
        fmap_h: int = 0,
        fmap_w: int = 0,
        pad_list: Sequence[int] = (0, 0, 0, 0),
        filter_h: int = 1,
        filter_w: int = 1,
        dilation_h: int = 1,
        dilation_w: int = 1,
        stride_h: int = 1,
        stride_w: int = 1,
        pad_value: Attribute | int | float = 0,
        channel_size: int = 0,
        repeat_stride: int = 0,
        repeat_time: int = 1,
        repeat_mode: int = 0,
        dst_stride: int = 0,
        dst_mposition: int = 0,
        transpose: bool = False,
    ) -> None:
        if not isinstance(pad_value, Attribute):
            pad_value = (
                FloatAttr(pad_value, f32) if isinstance(pad_value, float) else IntegerAttr(pad_value, i32)
            )
        window = filter_h, filter_w, dilation_h, dilation_w, stride_h, stride_w
        repeats = repeat_stride, repeat_time, repeat_mode, dst_stride, dst_mposition
        super().__init__(
            fmap_h, fmap_w, tuple(pad_list), *window, pad_value, channel_size, *repeats, transpose
        )

    def verify(self) -> None:
        if len(self.pad_list) != 4 or None in self.pad_list:
            raise VerifyException(f"pad_list is four numbers, not {spell_shape(self.pad_list) or 'none'}")
        if not isinstance(self.pad_value, IntegerAttr | FloatAttr):
            raise VerifyException(f"pad_value is an integer or a float, not {self.pad_value}")
        numbers = [(key, getattr(self, key)) for key, kind in self.FIELDS.items() if kind is NUMBER]
        for key, number in (*numbers, *(("pad_list", side) for side in self.pad_list)):
            if not 0 <= number <= (most := 0xFF if key in _BYTE_FIELDS else 0xFFFF):
                raise VerifyException(f"{key} must be between 0 and {most}, but it is {number}")

    def spell(self) -> str:
        words = {"pad_list": spell_shape(self.pad_list), "transpose": str(self.transpose).lower()}
        return f"<{', '.join(f'{key}={value}' for key, value in (self.fields() | words).items())}>"

    @classmethod
    def parse(cls, parser: AttrParser) -> Self:
        readers: Readers = dict.fromkeys(cls.FIELDS, parse_int64) | {
            "pad_list": parse_extents,
            "pad_value": lambda parser: parser.parse_attribute(),
            "transpose": lambda parser: parser.parse_boolean(),
        }
        options: dict[str, Any] = {}
        parser.parse_comma_separated_list(
            parser.Delimiter.ANGLE, lambda: parse_option(parser, readers, options)
        )
        return cls(**options)


DEFAULT_CONFIG = ConvTileConfigAttr()
