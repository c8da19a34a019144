"""What `alloc_tile`, `tload` and `textract` demand where they are given a convolution tile."""

from math import prod
from typing import Any

from xdsl.dialects.builtin import FloatAttr

from ptodialect.ir.conv_tiles import FEATURE_MAPS, FRACTAL_ROWS, WEIGHTS, ConvLayout, ConvTileBufType
from ptodialect.ir.elements import bits_of
from ptodialect.ir.enums import Space
from ptodialect.ir.kinds import CONV_TILE
from ptodialect.ir.ops.view_facts import literal_stride
from ptodialect.ir.records import Shape
from ptodialect.ir.rules.logic import advise, doubtful, is_a3, on_a3, on_a5, require, surely, when
from ptodialect.ir.rules.surroundings import Around
from ptodialect.ir.rules.terms import Derived, Ref, Rule, Term, Test, Topic, equal, facet
from ptodialect.ir.rules.vocabulary import dst, elements, lives_in, same_dtype, src, zn
from ptodialect.ir.target import Arch, arch_of

NC1HWC0, NDC1HWC0 = FEATURE_MAPS
FRACTAL_Z, FRACTAL_Z_3D = WEIGHTS
NCHW, NHWC, NCDHW = ConvLayout.NCHW, ConvLayout.NHWC, ConvLayout.NCDHW

layout = facet("{}'s layout", Topic.LAYOUT, lambda type: getattr(type, "layout", None))


def is_conv(tile: Term) -> Rule:
    return tile.is_a(CONV_TILE)


def has_conv_layout(view: Term) -> Rule:
    return Test("a #pto.conv_layout", lambda case: isinstance(case, ConvLayout), layout(view), total=True)


def cube_elements(tile: Term) -> Rule:
    return elements(tile, a3="int8 f16 bf16 f32", a5="int8 int16 int32 f16 bf16 f32")


# alloc_tile


def _holds(value: Any, dtype: str) -> bool:
    half = 1 << (bits_of(dtype) or 1) - 1
    return not isinstance(value, FloatAttr) and -half <= value.value.data < half


_config, _result = Ref("config"), Ref("result")
configured = require(
    on_a3(_config.part("dst_stride") == 0, _config.part("dst_mposition") == 0),
    when(
        _result.of("int"),
        Test("a signed integer as wide as {}", _holds, _config.part("pad_value"), _result.dtype),
    ),
)


# tload

PLAIN_AXES = {NCHW: "NCHW", NHWC: "NHWC", NCDHW: "NCDHW"}
"""The layouts whose channels are not in blocks. A5 cuts them into blocks as it loads."""
_BLOCKED_AXES = {NC1HWC0: "NCHW", NDC1HWC0: "NDCHW"}
_LOADS: dict[Arch, dict[ConvLayout, tuple[ConvLayout, ...]]] = {
    Arch.A3: {each: (each,) for each in (*FEATURE_MAPS, *WEIGHTS)},
    Arch.A5: {
        NC1HWC0: (NC1HWC0, NHWC, NCHW),
        NDC1HWC0: (NCDHW,),
        FRACTAL_Z: (FRACTAL_Z, NCHW),
        FRACTAL_Z_3D: (NCDHW,),
    },
}


def _loads(arch: Arch) -> Rule:
    return require(
        *(when(layout(dst) == into, layout(src).among(*views)) for into, views in _LOADS[arch].items())
    )


def _keeps_extents(view: ConvLayout, tile: ConvLayout) -> Rule:
    """Of a feature map that is cut into blocks. Its valid shape counts only where the type gives one."""
    axes = [(name, src.shape[n], _BLOCKED_AXES[tile].index(name)) for n, name in enumerate(PLAIN_AXES[view])]
    return when(
        (layout(src) == view) & (layout(dst) == tile),
        *(extent == dst.shape[axis] for name, extent, axis in axes if name in "NHW"),
        when(
            dst.valid != dst.shape,
            *(
                extent <= (dst.valid[axis] * dst.part("c0") if name == "C" else dst.valid[axis])
                for name, extent, axis in axes
            ),
        ),
    )


def _without_ones(shape: Shape, rank: int) -> Shape:
    """The library's views have five axes, to which ptoas adds leading ones."""
    while len(shape) > rank and shape[0] == 1:
        shape = shape[1:]
    return (1,) * (rank - len(shape)) + shape


def plain_extents(view: ConvLayout, shape: Shape) -> dict[str, Any] | None:
    """A view's N, C, D, H and W."""
    names = PLAIN_AXES[view]
    shape = _without_ones(shape, len(names))
    return {"D": 1} | dict(zip(names, shape, strict=True)) if len(shape) == len(names) else None


def fits(shape: Shape, view: ConvLayout, tile: ConvTileBufType) -> bool | None:
    """Whether a load takes all of a view of this shape, and stays within the tile."""
    if view not in PLAIN_AXES:
        return equal(_without_ones(shape, len(tile.shape)), tile.shape)
    if (extents := plain_extents(view, shape)) is None or None in shape:
        return extents is not None and None
    extents["C"] = -(-extents["C"] // tile.c0)
    if tile.layout in WEIGHTS:
        rows = prod(extents[name] for name in "CDHW")
        return len(tile.shape) == 4 and rows <= tile.shape[0] and extents["N"] <= tile.matrix[1]
    room = zip(_BLOCKED_AXES[tile.layout], tile.shape, strict=False)
    return all(extents[name] <= n if name in "CD" else extents[name] == n for name, n in room)


def ignored_stride(
    arch: Arch, view: ConvLayout, tile: ConvTileBufType, shape: Shape, strides: Shape
) -> int | None:
    """An axis, counted from the end, that a load takes to follow on from the next without a gap, wrongly."""
    dense: tuple[int, ...]
    if tile.layout in FEATURE_MAPS:
        dense = (-1,) if view in PLAIN_AXES else (-1, -2)
    elif len(tile.shape) == 4:
        dense = (-1, -2, -3)
    else:
        dense = (-1, -2, -4, -5) if arch is Arch.A3 else (-1, -2)
    assumed: int | None = 1
    for axis in range(-1, -min(len(shape), len(strides)) - 1, -1):
        extent, stride = shape[axis], strides[axis]
        if axis not in dense:
            assumed = stride
        elif (extent or 0) > 1 and None not in (stride, assumed) and stride != assumed:
            return axis
        assumed = assumed and extent and assumed * extent
    return None


def _ignored_stride(load: Any) -> int | None:
    view, tile = load.src.type, load.dst.type
    if not isinstance(tile, ConvTileBufType):
        return None
    strides = tuple(literal_stride(load.src, axis) for axis in range(-len(view.shape), 0))
    return ignored_stride(arch_of(load), view.layout, tile, view.shape, strides)


loads_conv_tile = require(
    elements(dst, a3="int8 int16 int32 f16 bf16 f32", a5="int8 int16 int32 f16 bf16 f32 fp8"),
    has_conv_layout(src),
    when(is_a3, _loads(Arch.A3), otherwise=_loads(Arch.A5)),
    on_a5(_keeps_extents(NHWC, NC1HWC0), _keeps_extents(NCHW, NC1HWC0), _keeps_extents(NCDHW, NDC1HWC0)),
)
conv_load_demands = require(
    when(
        layout(src).among(*PLAIN_AXES),
        Test("that of a {} tensor for which {} has room", fits, src.shape, layout(src), dst),
        otherwise=doubtful(
            advise(
                "the library takes the extents from the tile, and only the strides from the view",
                Test("that of a {} tensor which fills {}", fits, src.shape, layout(src), dst),
            )
        ),
    ),
    advise(
        "the library copies the last axes as one run, and does not read their strides",
        Around("an axis of src with a gap that the load ignores", _ignored_stride).absent,
    ),
)


# textract

_first_row, _first_col = Ref("index_row").constant, Ref("index_col").constant
_k, _n = (
    Derived(f"{{}}'s {name}", lambda tile, axis=axis: tile.matrix[axis], src, topic=Topic.SHAPE)
    for axis, name in enumerate("KN")
)
extracts_weights = require(
    layout(src).among(*WEIGHTS), lives_in(Space.RIGHT, dst), zn(dst), same_dtype(src, dst), cube_elements(src)
)
_starts_on_a_fractal = require(_first_row.multiple_of(src.part("c0")), _first_col.multiple_of(FRACTAL_ROWS))
_within_weights = require(_first_row + dst.valid_rows <= _k, _first_col + dst.valid_cols <= _n)
weights_window = when(surely(dst.valid_rows + dst.valid_cols >= 0), _starts_on_a_fractal, _within_weights)
weights_demands = require(
    on_a3(~src.of("ui8")),
    advise("the load starts at the fractal that holds this element", _starts_on_a_fractal),
    _within_weights,
    when(_k > src.part("c0"), advise("the load steps in whole fractals", _n.multiple_of(FRACTAL_ROWS))),
)
