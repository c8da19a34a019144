"""Bytes, and where the elements of tiles and views lie in them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from xdsl.ir import Attribute

from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS, OPEN, Element, Loose, Number
from ptodialect.ir.enums import BLayout, CompactMode, PadValue, SLayout
from ptodialect.ir.tiles import TileBufType


class Memory:
    def __init__(self, data: bytes | int) -> None:
        self.data = bytearray(data)
        self.loose: dict[int, tuple[int, Element, float]] = {}
        """For each byte of a loose element: where the element starts, its type and its slack."""

    def read(self, at: int, element: Element) -> Number:
        span = self._span(at, element)
        value = element.decode(int.from_bytes(self.data[at : span.stop], "little"))
        if self.loose and (marks := {self.loose.get(byte) for byte in span}) != {None}:
            mark = marks.pop()
            return Loose(value, mark[2]) if mark and not marks and mark[:2] == (at, element) else OPEN
        return value

    def write(self, at: int, element: Element, value: Number) -> None:
        span = self._span(at, element)
        if isinstance(value, Loose):
            self.loose.update(dict.fromkeys(span, (at, element, value.slack)))
            value = value.value
        elif self.loose:
            for byte in span:
                self.loose.pop(byte, None)
        self.data[at : span.stop] = element.encode(value).to_bytes(element.size, "little")

    def _span(self, at: int, element: Element) -> range:
        if not 0 <= at <= len(self.data) - element.size:
            raise IndexError(f"byte {at} is outside a memory of {len(self.data)} bytes")
        return range(at, at + element.size)


class Pointer(NamedTuple):
    memory: Memory
    element: Element
    start: int = 0

    def read(self, index: int) -> Number:
        return self.memory.read(self.start + index * self.element.size, self.element)

    def write(self, index: int, value: Number) -> None:
        self.memory.write(self.start + index * self.element.size, self.element, value)


class Grid(NamedTuple):
    """A tile, or a two-dimensional view of global memory. `rows` and `cols` are its valid extents."""

    memory: Memory
    element: Element
    start: int
    position: Callable[[int, int], int]
    """How many elements from `start` a row and column lie."""
    rows: int
    cols: int
    type: TileBufType | None = None

    def at(self, i: int, j: int) -> Number:
        return self.memory.read(self.start + self.position(i, j) * self.element.size, self.element)

    def flat(self, index: int) -> Number:
        return self.memory.read(self.start + index * self.element.size, self.element)

    def put(self, i: int, j: int, value: Number) -> None:
        self.memory.write(self.start + self.position(i, j) * self.element.size, self.element, value)

    def row(self, i: int) -> list[Number]:
        return [self.at(i, j) for j in range(self.cols)]

    def column(self, j: int) -> list[Number]:
        return [self.at(i, j) for i in range(self.rows)]

    def places(self) -> Iterator[tuple[int, int]]:
        return product(range(self.rows), range(self.cols))

    def covers(self, i: int, j: int) -> bool:
        return i < self.rows and j < self.cols

    def fill(self, element_at: Callable[[int, int], Number]) -> None:
        """Every source is read before the first element is written, since they may share bytes."""
        for i, j, value in [(i, j, element_at(i, j)) for i, j in self.places()]:
            self.put(i, j, value)

    def copy(self, source: Grid) -> None:
        """From another memory, of the same element type."""
        if source.memory.loose or self.memory.loose:
            return self.fill(source.at)
        size = self.element.size
        for i, j in self.places():
            to, at = self.start + self.position(i, j) * size, source.start + source.position(i, j) * size
            self.memory.data[to : to + size] = source.memory.data[at : at + size]

    def window(self, row: int, col: int, rows: int, cols: int) -> Grid:
        return self._replace(position=lambda i, j: self.position(row + i, col + j), rows=rows, cols=cols)

    def whole(self) -> Grid:
        return self.window(0, 0, *self.type.shape) if self.type else self

    def packed(self, rows: int, cols: int) -> Grid:
        """These extents from the first byte, in as few boxes as hold them: how the cube unit sees a tile."""
        if self.type is None or self.type.slayout is SLayout.NONE_BOX:
            return self.window(0, 0, rows, cols)
        height, width = _box(self.type, self.element)
        shape = (rows + -rows % height, cols + -cols % width)
        return tile_at(self.memory, self.start, self.type.replace(shape=shape, valid=shape), rows, cols)

    def as_moved(self) -> Grid:
        """The valid region, where a move or a store expects it."""
        compact = self.type is not None and self.type.compact is CompactMode.NORMAL
        return self.packed(self.rows, self.cols) if compact else self

    def block_ends(self) -> Iterator[tuple[int, int]]:
        """The places from the end of each valid line to the end of its 32-byte block."""
        assert self.type is not None
        inner = self.type.blayout if self.type.slayout is SLayout.NONE_BOX else self.type.slayout
        block = 32 // self.element.size
        if inner.name == "ROW_MAJOR":
            return product(range(self.rows), range(self.cols, self.cols + -self.cols % block))
        return product(range(self.rows, self.rows + -self.rows % block), range(self.cols))

    @property
    def padding(self) -> Number:
        pads = {PadValue.ZERO: 0, PadValue.MAX: self.element.highest, PadValue.MIN: self.element.lowest}
        return pads.get(self.type.pad, OPEN) if self.type else OPEN


@lru_cache(maxsize=64)
def element_of(scalar_type: Attribute) -> Element:
    return ELEMENTS[str(scalar_type)]


def tile_at(memory: Memory, start: int, tile: TileBufType, rows: int, cols: int) -> Grid:
    element = element_of(tile.element)
    return Grid(memory, element, start, _layout(tile, element), rows, cols, tile)


def _box(tile: TileBufType, element: Element) -> tuple[int, int]:
    line = 16 if tile.fractal == 1024 else 32 // element.size
    boxes = {SLayout.NONE_BOX: (1, 1), SLayout.ROW_MAJOR: (16, line), SLayout.COL_MAJOR: (line, 16)}
    return boxes[tile.slayout]


@lru_cache(maxsize=64)
def _layout(tile: TileBufType, element: Element) -> Callable[[int, int], int]:
    """A tile is a grid of boxes, in the order of `blayout`; `slayout` orders the elements of a box."""
    height, width = _box(tile, element)
    down, across = -(-tile.shape[0] // height), -(-tile.shape[1] // width)
    boxes_by_row, elements_by_row = tile.blayout is BLayout.ROW_MAJOR, tile.slayout is SLayout.ROW_MAJOR

    @cache
    def position(i: int, j: int) -> int:
        (box_row, row), (box_col, col) = divmod(i, height), divmod(j, width)
        box = box_row * across + box_col if boxes_by_row else box_col * down + box_row
        return box * height * width + (row * width + col if elements_by_row else col * height + row)

    return position
