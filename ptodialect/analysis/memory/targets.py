"""What a tile, view or pointer refers to, and the bytes of it that an access touches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf
from typing import NamedTuple

from xdsl.ir import Attribute, SSAValue

from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Role
from ptodialect.analysis.integers.arithmetic import Arithmetic
from ptodialect.analysis.memory.footprint import Footprint, Window, strided
from ptodialect.ir.effects import Access, AccessMode, Element, Number, Part, Rearranged, Rectangle, Span
from ptodialect.ir.elements import bytes_of
from ptodialect.ir.enums import BLayout, CompactMode, SLayout, Space
from ptodialect.ir.facets import dtype_of, storage_of
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.tiles import TileBufType

Extents = tuple[Affine, Affine]
_MODES = {
    mode: (AccessMode.READ in mode, AccessMode.WRITE in mode, AccessMode.SCRATCH in mode)
    for mode in map(AccessMode, range(8))
}


class Target(NamedTuple):
    place: Footprint
    """All the bytes of a tile or view, or those from a pointer on."""
    root: SSAValue
    """The allocation, argument or popped entry that it is, or is a view of."""
    valid: Extents | None = None
    """A tile's valid rows and columns."""
    when: Affine = ONE
    """Of a value that may be one of several targets: the condition under which it is this one."""


class Use:
    """An `Access`, with its bytes."""

    __slots__ = ("access", "is_scratch", "pipe", "place", "reads", "somewhere", "target", "value", "writes")

    def __init__(self, access: Access, target: Target, place: Footprint, somewhere: bool = False) -> None:
        self.access, self.value, self.pipe, self.target = access, access.value, access.pipe, target
        self.reads, self.writes, self.is_scratch = _MODES[access.mode]
        self.place = place
        """The bytes that are touched; where it is not exact, the first and at most the others."""
        self.somewhere = somewhere
        """Whether it is only some part of `place` that the data chooses."""

    @property
    def key(self) -> str | None:
        """The operand's name in its op's declaration."""
        return None if self.access.field is None else str(self.access.field.key)

    @property
    def is_global(self) -> bool:
        return self.place.space is Space.GM

    @property
    def is_store(self) -> bool:
        """Whether it leaves data in global memory."""
        return self.writes and not self.is_scratch and self.is_global


@lru_cache(maxsize=1024)
def itemsize(type: Attribute) -> int:
    element = getattr(type, "element", None)
    lanes = element.element_count() if element is not None and element.name == "vector" else 1
    return (bytes_of(dtype_of(element if lanes > 1 else type)) or 1) * lanes  # type: ignore[arg-type]


@lru_cache(maxsize=1024)
def _grid(tile: TileBufType) -> tuple[int, int, int, int, int]:
    """The rows, columns and bytes of a tile's boxes, then the strides down and across boxes."""
    item, (rows, cols) = itemsize(tile), tile.shape
    height = width = 1
    if tile.slayout is not SLayout.NONE_BOX:
        line = max(BLOCK_BYTES // item, 1) if tile.fractal == 512 else 16
        height = line if tile.slayout is SLayout.COL_MAJOR else 16
        width = 2 if tile.fractal == 32 else line if tile.slayout is SLayout.ROW_MAJOR else 16
        if rows % height or cols % width:
            height = width = 1
    box, extra = height * width * item, tile.compact is CompactMode.ROW_PLUS_ONE
    if tile.blayout is BLayout.ROW_MAJOR:
        return height, width, box, (cols + extra) * height * item, box
    return height, width, box, box, (rows + extra) * width * item


@lru_cache(maxsize=1024)
def tile_bytes(tile: TileBufType) -> int:
    """An element narrower than a byte still takes one."""
    return tile.size or tile.shape[0] * tile.shape[1]


def tile_place(tile: TileBufType, base: SSAValue | None, start: Affine) -> Footprint:
    return Footprint(tile.space, base, start, tile_bytes(tile), (), True, False, tile)


def _corner(place: Footprint, rows: int, cols: int) -> Footprint:
    """The first rows and columns of a tile, in whole boxes."""
    assert place.pitch is not None
    height, width, box, down, across = _grid(place.pitch)
    run, repeats = strided(box, [(-(-rows // height), down), (-(-cols // width), across)])
    return place._replace(run=run, repeats=repeats)


def rectangle(
    place: Footprint, row: Affine, col: Affine, shape: Sequence[int], arithmetic: Arithmetic
) -> Footprint:
    """Some rows and columns of a tile, which keep its strides."""
    if not place.exact or place.pitch is None:
        return place
    height, width, _, down, across = _grid(place.pitch)
    start = place.start
    for offset, unit, stride in ((row, height, down), (col, width, across)):
        start = start.plus(arithmetic.apply("divsi", offset, Affine(unit)), stride)
    return _corner(place._replace(start=start), *shape)


def windowed(place: Footprint, window: Window, arithmetic: Arithmetic) -> Footprint:
    """The bytes of a box of a tensor view."""
    start, item, exact = window.origin, window.itemsize, True
    axes: list[tuple[float, int]] = []
    for stride, offset, size in zip(window.strides, window.offsets, window.sizes, strict=True):
        if offset != ZERO:
            start = start.plus(arithmetic.apply("muli", offset, stride), item)
        count = size.range.high if size.terms else size.constant
        if count != 1:
            exact = exact and not (size.terms or stride.terms)
            if stride.constant < 0 and not stride.terms:
                return Footprint(place.space, None, lost=True)
            axes.append((inf, item) if stride.terms and count > 0 else (count, stride.constant * item))
    return Footprint(place.space, place.base, start, *strided(item, axes), exact, window=window)


def valid_part(target: Target, type: Attribute) -> Footprint:
    """The bytes of a tile's valid region; all of anything else."""
    place, valid = target.place, target.valid
    if valid is None or (tile := storage_of(type)) is None:
        return place
    exact = not (valid[0].terms or valid[1].terms)
    if exact and (valid[0].constant, valid[1].constant) == tile.shape:
        return place
    rows, cols = (int(max(0, min(extent.range.high, n))) for extent, n in zip(valid, tile.shape, strict=True))
    # A compact tile packs its valid boxes together.
    if tile.compact is not CompactMode.NULL and rows and cols:
        return place._replace(exact=False)
    return _corner(place, rows, cols)._replace(exact=exact) if place.exact and place.pitch else place


def line_ends(place: Footprint) -> Footprint | None:
    """The bytes from the end of each run of an exact footprint to the end of its last block."""
    if not place.exact or not (missing := -place.run % BLOCK_BYTES):
        return None
    return place._replace(start=place.start.plus(int(place.run)), run=missing)


def _is_counted(offset: Affine) -> bool:
    """Whether an offset into a tile is known in each iteration. Otherwise the whole tile is named."""
    return all(symbol.role is Role.ITERATION for symbol in offset.unknowns)


def use_of(access: Access, target: Target, number: Callable[[Number], Affine], arithmetic: Arithmetic) -> Use:
    place, extent, type = target.place, access.extent, access.value.type
    if isinstance(extent, Rearranged):
        extent = extent.find() or Part.SOME
    if extent is Part.VALID:
        return Use(access, target, valid_part(target, type))
    if isinstance(extent, Part) or place.lost:
        return Use(access, target, place, extent is Part.SOME)
    if isinstance(extent, Element):
        item, index = itemsize(type), number(extent.offset)
        if isinstance(type, TileBufType) and not (place.exact and _is_counted(index)):
            return Use(access, target, place, somewhere=True)
        return Use(
            access, target, Footprint(place.space, place.base, place.start.plus(index, item), item, (), True)
        )
    if isinstance(extent, Rectangle):
        row, col, rows, cols = map(number, extent)
        if not (place.exact and place.pitch and _is_counted(row) and _is_counted(col)):
            return Use(access, target, place, somewhere=True)
        shape = [
            int(min(n.range.high, whole)) for n, whole in zip((rows, cols), place.pitch.shape, strict=True)
        ]
        part = rectangle(place, row, col, shape, arithmetic)
        return Use(access, target, part._replace(exact=not (rows.terms or cols.terms)))
    return Use(access, target, _span(place, extent, number))


def _span(place: Footprint, span: Span, number: Callable[[Number], Affine]) -> Footprint:
    start, length = place.start.plus(number(span.offset)), number(span.length)
    exact, axes = span.exact and not length.terms, []
    for count, stride in ((number(count), number(stride)) for count, stride in span.repeats):
        if count != ONE:
            exact = exact and not (count.terms or stride.terms)
            is_regular = not stride.terms and stride.constant >= 0
            axes.append((count.range.high, stride.constant) if is_regular or count == ZERO else (inf, 1))
    run, repeats = strided(length.range.high, axes) if length.range.high > 0 else (0, ())
    return Footprint(place.space, place.base, start, run, repeats, exact and run < inf)
