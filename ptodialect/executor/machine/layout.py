"""How a tile's elements lie in on-chip bytes."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Literal

import numpy as np

from ptodialect.executor.elements import Array, dtype_of, extreme
from ptodialect.ir.conv_tiles import DEFAULT_CONFIG, ConvTileConfigAttr

AxisOrder = Literal["row", "col"]
Pad = Literal["null", "zero", "max", "min"]


class Layout:
    """A tile type without its valid shape.

    A boxed (fractal) tile is a grid of `box`-shaped boxes. `order` is the order of the boxes and
    `box_order` that of the elements in each. An unboxed tile is a grid of 1x1 boxes.

    `held` is the order of the plain matrix that may stand in for the bytes, and `widened` makes that
    matrix one of f32. They affect only speed.
    """

    def __init__(
        self,
        space: str,
        rows: int,
        cols: int,
        element: str,
        order: AxisOrder = "row",
        box: tuple[int, int] = (1, 1),
        box_order: AxisOrder = "row",
        pad: Pad = "null",
        held: AxisOrder = "row",
        widened: bool = False,
    ) -> None:
        self.space = space
        self.rows = rows
        self.cols = cols
        self.shape = (rows, cols)
        self.element = element
        self.dtype = dtype_of(element)
        self.order = order
        # A tile that is no whole number of boxes, such as a one-row left tile, is packed.
        self.box = (1, 1) if rows % box[0] or cols % box[1] else box
        # But the cube unit gives an accumulator whole boxes, however few rows it has.
        spare_rows = -rows % box[1] if space == "acc" and order == "col" and not cols % box[1] else 0
        if spare_rows:
            self.box = (1, box[1])
        self.boxed = self.box != (1, 1)
        self.box_order = box_order
        self.pad = pad
        self.held = held
        self.held_dtype = dtype_of("f32") if widened else self.dtype
        self.size = (rows + spare_rows) * cols * self.dtype.itemsize
        self.box_size = self.box[0] * self.box[1] * self.dtype.itemsize
        self.grid = (rows // self.box[0], cols // self.box[1])
        self.grid_strides = _strides((self.grid[0] + spare_rows, self.grid[1]), order, self.box_size)
        self.box_strides = _strides(self.box, box_order, self.dtype.itemsize)
        self.lines_are_rows = (box_order if self.boxed else order) == "row"
        """Whether the elements that are adjacent in memory are those of a row."""
        self.pitch = None if self.grid[order != "row"] == 1 else self.shape[order == "row"] + spare_rows
        """The extent that spaces the lines of boxes, if there are several."""
        self._reshaped: dict[tuple[int, int, str], Layout] = {}

    def reshaped(self, rows: int, cols: int, element: str | None = None) -> Layout:
        """The same order and boxes, in another shape."""
        key = (rows, cols, element or self.element)
        if key not in self._reshaped:
            widened = self.held_dtype != self.dtype
            self._reshaped[key] = Layout(
                self.space,
                rows,
                cols,
                key[2],
                self.order,
                self.box,
                self.box_order,
                self.pad,
                self.held,
                widened,
            )
        return self._reshaped[key]

    def __repr__(self) -> str:
        text = f"Layout({self.space!r}, {self.rows}, {self.cols}, {self.element!r}"
        if self.order != "row":
            text += f", order={self.order!r}"
        if self.boxed:
            text += f", box={self.box}, box_order={self.box_order!r}"
        if self.pad != "null":
            text += f", pad={self.pad!r}"
        if self.held != "row":
            text += f", held={self.held!r}"
        if self.held_dtype != self.dtype:
            text += ", widened=True"
        return text + ")"

    @cached_property
    def pad_value(self) -> Any:
        if self.pad in ("null", "zero"):
            return np.zeros((), self.dtype)
        return np.array(extreme(self.dtype, highest=self.pad == "max"), self.dtype)

    def axes(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Where the rows lie, and where the columns do. A transpose has the two swapped."""
        down, across = (
            (self.grid[axis], self.grid_strides[axis], self.box[axis], self.box_strides[axis])
            for axis in (0, 1)
        )
        return down, across

    def offset(self, row: int, col: int) -> int:
        """The byte at which an element lies."""
        return sum(
            index // box * grid_stride + index % box * box_stride
            for index, (_, grid_stride, box, box_stride) in zip((row, col), self.axes(), strict=True)
        )

    def matrix(self, memory: Array, address: int) -> Array:
        """An unboxed tile, in place."""
        return np.ndarray(self.shape, self.dtype, memory, address, self.grid_strides)

    def held_axes(self) -> tuple[int, ...]:
        """Sizes and strides, in turn, of the four axes that a held matrix runs through."""
        down, across = self.axes()
        return down + across if self.held == "row" else across + down


class ConvTileLayout(Layout):
    """A convolution tile's blocks, one a row. Its configuration goes wherever the tile's handle does."""

    def __init__(self, blocks: Layout, config: ConvTileConfigAttr | None) -> None:
        super().__init__(blocks.space, *blocks.shape, blocks.element)
        self.config = config or DEFAULT_CONFIG


def _strides(shape: tuple[int, int], order: AxisOrder, item: int) -> tuple[int, int]:
    return (shape[1] * item, item) if order == "row" else (item, shape[0] * item)
