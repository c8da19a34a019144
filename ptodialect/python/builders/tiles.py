"""`alloc_tile`, which works out a legal type from a memory, a shape and an element."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any, overload

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, TypeAttribute

from ptodialect.ir.conv_tiles import ConvTileBufType, ConvTileConfigAttr
from ptodialect.ir.enums import BLayout, CompactMode, PadValue, SLayout, Space
from ptodialect.ir.ops.allocation import AllocTileOp, is_storable
from ptodialect.ir.target import Arch, arch_of
from ptodialect.ir.tiles import TileBufType, left_layout
from ptodialect.python.builders.caller import KindError, wrong_kind, wrong_value
from ptodialect.python.builders.cursor import enclosing_op
from ptodialect.python.builders.derived import build
from ptodialect.python.builders.literals import Attrs
from ptodialect.python.builders.signatures import NO_MATCH, checked, form_of
from ptodialect.python.builders.value import Value

_SHAPE = form_of(Sequence[int])
_FLAT = {"blayout": BLayout.ROW_MAJOR, "slayout": SLayout.NONE_BOX}
# The sides of a box, and the elements in a 32-byte block, are among these.
_UNITS = (1, 2, 4, 8, 16, 32, 64)


def usual_tile(space: Space, shape: Sequence[int], element: Attribute, arch: Arch) -> TileBufType:
    """The cube's memories have the layouts that it works in. The rest are flat, a column column-major."""
    layouts: dict[Space, dict[str, Any]] = {
        Space.MAT: {"blayout": BLayout.COL_MAJOR, "slayout": SLayout.ROW_MAJOR},
        Space.LEFT: {"blayout": left_layout(arch), "slayout": SLayout.ROW_MAJOR},
        Space.RIGHT: {"blayout": BLayout.ROW_MAJOR, "slayout": SLayout.COL_MAJOR},
        Space.ACC: {"blayout": BLayout.COL_MAJOR, "slayout": SLayout.ROW_MAJOR, "fractal": 1024},
    }
    is_column = shape[1] == 1 < shape[0]
    flat = {"blayout": BLayout.COL_MAJOR} if is_column else {}
    return TileBufType(space, shape, element, **layouts.get(space, flat))


@lru_cache(maxsize=1024)
def _padded(tile: TileBufType) -> TileBufType:
    """The smallest tile that memory can hold, with this one as its corner."""
    rows, cols = ([extent + -extent % unit for unit in _UNITS] for extent in tile.shape)
    for shape in sorted(dict.fromkeys(product(rows, cols)), key=prod):
        if is_storable(larger := tile.replace(shape=shape)):
            return larger
    raise wrong_value(
        "element", "an integer or a float of whole bytes, which this layout can hold", tile.element
    )


@overload
def alloc_tile(
    type: TileBufType,
    /,
    *,
    addr: Value | int | None = None,
    valid_row: Value | int | None = None,
    valid_col: Value | int | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value: ...
@overload
def alloc_tile(
    type: ConvTileBufType,
    /,
    *,
    config: ConvTileConfigAttr | None = None,
    addr: Value | int | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value: ...
@overload
def alloc_tile(
    space: Space | str,
    shape: Sequence[int],
    element: TypeAttribute,
    /,
    *,
    valid: Sequence[Value | int | None] | None = None,
    blayout: BLayout | str | None = None,
    slayout: SLayout | str | None = None,
    fractal: int | None = None,
    pad: PadValue | str | None = None,
    compact: CompactMode | str | None = None,
    flat_layout: bool = False,
    addr: Value | int | None = None,
    valid_row: Value | int | None = None,
    valid_col: Value | int | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value: ...
@checked
def alloc_tile(
    tile: TileBufType | ConvTileBufType | Space | str,
    *shape_and_element: Any,
    valid: Sequence[Value | int | None] | None = None,
    blayout: BLayout | str | None = None,
    slayout: SLayout | str | None = None,
    fractal: int | None = None,
    pad: PadValue | str | None = None,
    compact: CompactMode | str | None = None,
    flat_layout: bool = False,
    config: ConvTileConfigAttr | None = None,
    addr: Value | int | None = None,
    valid_row: Value | int | None = None,
    valid_col: Value | int | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value:
    """Allocate a tile: `alloc_tile("vec", (32, 32), ops.f32)`, or `alloc_tile(type)`.

    The first form has the usual layout of that memory, unless told another; `flat_layout` is an L1 tile
    without boxes. A shape that the layout cannot hold is rounded up, and what was asked for is valid.
    In `valid`, or as `valid_row` and `valid_col`, an int goes into the type and a value makes the extent `?`.
    `addr` is the byte address, for a kernel that places its own tiles. `config` is for a convolution tile.
    """
    stated = {"blayout": blayout, "slayout": slayout, "fractal": fractal, "pad": pad, "compact": compact}
    options = {name: option for name, option in stated.items() if option is not None}
    operands: Sequence[Value | int | None] = (valid_row, valid_col)
    if not isinstance(tile, TileBufType | ConvTileBufType):
        usual = usual_tile(Space(tile), *_shape_and_element(shape_and_element), arch_of(enclosing_op()))
        if flat_layout and usual.space is not Space.MAT:
            raise ValueError(f"flat_layout is for a tile in L1 (mat), but this one is in {usual.space}")
        extents, operands = _valid_extents(usual.shape, valid, operands)
        tile = _padded(usual.replace(**(_FLAT | options if flat_layout else options))).replace(valid=extents)
    elif shape_and_element or flat_layout or options or valid is not None:
        raise KindError("a tile's type already says its shape, element and layout")
    fields = {"type": tile, "addr": addr, "valid_row": operands[0], "valid_col": operands[1]}
    return Value(build(AllocTileOp, {**fields, "config": config, "attrs": attrs, "loc": loc}).results[0])


def _shape_and_element(given: Sequence[Any]) -> tuple[Sequence[int], Attribute]:
    if len(given) != 2:
        raise KindError('after the space come the shape and the element, as in ("vec", (32, 32), ops.f32)')
    shape, element = _SHAPE.convert(given[0]), given[1]
    if shape is NO_MATCH or len(shape) != 2:
        raise wrong_kind("shape", "two integers, (rows, columns)", given[0])
    if not isinstance(element, TypeAttribute):
        raise wrong_kind("element", "a type such as ops.f32", element)
    return shape, element


def _valid_extents(
    shape: Sequence[int], valid: Sequence[Value | int | None] | None, singly: Sequence[Value | int | None]
) -> tuple[tuple[int | None, ...], list[Value | int | None]]:
    """The valid shape of the type, and the operand for each `?` in it."""
    if valid is None:
        valid = [whole if part is None else part for part, whole in zip(singly, shape, strict=True)]
    elif len(valid) != 2:
        raise wrong_kind("valid", "two extents, (rows, columns)", valid)
    elif any(a is not None and b is not None for a, b in zip(valid, singly, strict=True)):
        raise KindError("a valid extent is given twice; valid_row and valid_col are for a None in valid")
    operands = [
        None if isinstance(choices[0], int) else next(each for each in choices if each is not None)
        for choices in zip(valid, singly, shape, strict=True)
    ]
    return tuple(extent if isinstance(extent, int) else None for extent in valid), operands
