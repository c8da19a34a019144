"""Bytes, and where the elements of tiles and views lie in them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from xdsl.ir import Attribute

from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS, OPEN, Element, Loose, Number
from ptodialect.ir.enums import BLayout, PadValue, SLayout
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


@lru_cache(maxsize=64)
def _layout(tile: TileBufType, element: Element) -> Callable[[int, int], int]:
    """A tile is a grid of boxes, in the order of `blayout`; `slayout` orders the elements of a box."""
    line = 16 if tile.fractal == 1024 else 32 // element.size
    boxes = {SLayout.NONE_BOX: (1, 1), SLayout.ROW_MAJOR: (16, line), SLayout.COL_MAJOR: (line, 16)}
    height, width = boxes[tile.slayout]
    down, across = -(-tile.shape[0] // height), -(-tile.shape[1] // width)
    boxes_by_row, elements_by_row = tile.blayout is BLayout.ROW_MAJOR, tile.slayout is SLayout.ROW_MAJOR

    @cache
    def position(i: int, j: int) -> int:
        (box_row, row), (box_col, col) = divmod(i, height), divmod(j, width)
        box = box_row * across + box_col if boxes_by_row else box_col * down + box_row
        return box * height * width + (row * width + col if elements_by_row else col * height + row)

    return position
