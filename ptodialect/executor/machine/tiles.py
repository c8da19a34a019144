"""On-chip memory, addressed by byte, and the tiles that are views of it.

Where a memory holds only unboxed tiles, each is a NumPy view of its bytes. A boxed tile has no
two-dimensional view, and shuffling boxes at every op would cost more than the arithmetic. So in
a memory that holds any boxed tile, each tile works on a `Sheet`: a plain matrix that stands in for
a range of bytes until a tile of another geometry touches them. Aliasing stays exact, and only a
kernel that relies on it pays for a shuffle.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from xdsl.ir import Operation

from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.faults import by, invalid, out_of_bounds
from ptodialect.executor.machine.layout import Layout
from ptodialect.ir.hardware import BLOCK_BYTES


def _aligned(size: int) -> Array:
    """Zero bytes that start on a cache line. Some CPUs copy ten times slower between unaligned ones."""
    spare = np.zeros(size + 64, np.uint8)
    start = -spare.__array_interface__["data"][0] % 64
    return spare[start : start + size]


class OnChipMemory:
    """One memory of one core, or the storage of a tile that has no address.

    Under the sanitizer each has a `shadow`, in which each undefined bit has the other value.
    """

    def __init__(self, name: str, number: int | None, size: int, sheeted: bool, shadowed: bool) -> None:
        self.name = name
        self.number = number
        self.size = size
        self.sheeted = sheeted
        self.bytes = _aligned(size + -size % 4)
        # No byte from here on has been changed.
        self.used = 0
        self.live: list[Sheet] = []
        self.sheets: WeakValueDictionary[object, Sheet] = WeakValueDictionary()
        # For the sanitizer: a byte for each 32-byte block, which is 1 if that may hold undefined bits.
        self.doubtful = bytearray(b"\1" * -(-size // BLOCK_BYTES) * shadowed)
        # Under the sanitizer, the pitch of the product or factor that starts at each address.
        self.pitches: dict[int, int] = {}
        # For `sanitizer/readers.py`, by a first block and the one past a last.
        self.readers: dict[tuple[int, int], Any] = {}
        self.original: OnChipMemory | None = None
        self.shadow: OnChipMemory | None = None
        if shadowed:
            self.shadow = OnChipMemory(name, number, size, sheeted, shadowed=False)
            self.shadow.original = self
            self.shadow.bytes.fill(0xFF)

    def reset(self) -> None:
        """Forget what an earlier block left."""
        while self.live:
            self.live.pop().live = False
        if self.used:
            self.bytes[: self.used].fill(0 if self.original is None else 0xFF)
        if self.sheeted:
            self.used = 0
        if self.shadow is not None:
            self.shadow.reset()
            self.pitches.clear()
            self.readers.clear()
            self.doubt()

    def doubt(self, start: int = 0, end: int | None = None) -> None:
        """Tell the sanitizer that these bytes may be undefined."""
        if self.shadow is not None:
            first, last = start // BLOCK_BYTES, -(-(self.size if end is None else end) // BLOCK_BYTES)
            self.doubtful[first:last] = b"\1" * (last - first)

    def tile(self, layout: Layout, address: int, rows: int, cols: int) -> Tile:
        end = address + layout.size
        if address < 0 or end > self.size:
            raise out_of_bounds(
                f"a {by(layout.shape)} tile takes bytes {address} to {end} of {self.name} memory, "
                f"which has {self.size}"
            )
        if self.sheeted:
            sheet, whole = self._sheet(layout, address)
        else:
            self.used = max(self.used, end)
            sheet, whole = None, layout.matrix(self.bytes, address)
        tile = Tile(layout, (self, address, layout, 0, 0), sheet, whole, rows, cols)
        if self.shadow is not None:
            tile.shadow = self.shadow.tile(layout, address, rows, cols)
        return tile

    def _sheet(self, layout: Layout, address: int) -> tuple[Sheet, Array]:
        # A tile and its transpose, held in opposite orders, share a sheet.
        key = (address, layout.dtype, layout.held_dtype, layout.held_axes())
        if (sheet := self.sheets.get(key)) is None:
            sheet = self.sheets[key] = Sheet(self, layout, address)
        return sheet, sheet.matrix if layout.held == "row" else sheet.matrix.T

    def settle(self, start: int, end: int, *, overwriting: bool = False) -> None:
        """Make a range of `bytes` current, by retiring the sheets that stand in for any of it."""
        for sheet in self.live.copy():
            if sheet.start < end and start < sheet.end:
                if not (overwriting and start <= sheet.start and sheet.end <= end):
                    sheet.boxes[...] = sheet.matrix.reshape(sheet.boxes.shape)
                    self.used = max(self.used, sheet.end)
                sheet.live = False
                self.live.remove(sheet)

    def span(self, start: int, end: int) -> Array:
        """A range of bytes, to read or write."""
        self.settle(start, end)
        self.used = max(self.used, end)
        return self.bytes[start:end]


class Sheet:
    """A matrix that, while `live`, holds the truth about a range of bytes."""

    def __init__(self, space: OnChipMemory, layout: Layout, address: int) -> None:
        self.space = space
        self.start = address
        self.end = address + layout.size
        axes = layout.held_axes()
        self.boxes: Array = np.ndarray(axes[::2], layout.dtype, space.bytes, address, axes[1::2])
        elements = _aligned(self.boxes.size * layout.held_dtype.itemsize).view(layout.held_dtype)
        self.matrix = elements.reshape(axes[0] * axes[2], axes[4] * axes[6])
        self.live = False

    def claim(self, *, overwriting: bool = False) -> None:
        live = self.space.live
        for other in live:
            if other.start < self.end and self.start < other.end:
                self.space.settle(self.start, self.end, overwriting=overwriting)
                break
        if not overwriting:
            self.matrix.reshape(self.boxes.shape)[...] = self.boxes
        self.live = True
        live.append(self)


# The memory, address and layout of an allocation, then the row and column of a subview in it.
TilePlace = tuple[OnChipMemory, int, Layout, int, int]


class Tile:
    """A tile at run time. `rows` and `cols` are its valid shape.

    Take the arrays that an op reads before those that it writes, and keep none past the op.
    """

    __slots__ = (
        "_last_size",
        "_sheet",
        "_valid",
        "_whole",
        "cols",
        "freed_by",
        "layout",
        "place",
        "rows",
        "shadow",
    )

    def __init__(
        self, layout: Layout, place: TilePlace, sheet: Sheet | None, whole: Array, rows: int, cols: int
    ) -> None:
        self.layout = layout
        self.place = place
        self._sheet = sheet
        self._whole = whole
        self._last_size: Tile | None = None
        self.shadow: Tile | None = None
        self.freed_by: Operation | None = None
        """In a sanitized run, the op that gave a popped tile's slot back."""
        self.resize(rows, cols)

    @property
    def dtype(self) -> DType:
        return self.layout.dtype

    @property
    def valid(self) -> Array:
        """The valid region."""
        if self._sheet is not None and not self._sheet.live:
            self._sheet.claim()
        return self._valid

    @property
    def whole(self) -> Array:
        """Every element, valid or not."""
        if self._sheet is not None and not self._sheet.live:
            self._sheet.claim()
        return self._whole

    @property
    def out(self) -> Array:
        """The valid region, for a caller that will write all of it and read none."""
        sheet = self._sheet
        if sheet is not None and not sheet.live:
            sheet.claim(overwriting=self._valid.size == sheet.matrix.size)
        return self._valid

    @property
    def flat(self) -> Array:
        """The elements from the tile's first to its last, in the order of their addresses."""
        space, address, root, row, col = self.place
        rows, cols = self._whole.shape
        start = self.address
        end = address + root.offset(row + rows - 1, col + cols - 1) + self.dtype.itemsize
        return space.span(start, end).view(self.dtype)

    @property
    def address(self) -> int:
        _, address, root, row, col = self.place
        return address + root.offset(row, col) if row or col else address

    def part(self, row: int, col: int, rows: int, cols: int) -> Array:
        """A rectangle of the tile, which need not be within the valid region."""
        if self._sheet is not None and not self._sheet.live:
            self._sheet.claim()
        part = self._whole[row : row + rows, col : col + cols]
        if row < 0 or col < 0 or part.shape != (rows, cols):
            raise out_of_bounds(
                f"{rows}x{cols} elements from ({row}, {col}) do not fit in a {by(self._whole.shape)} tile"
            )
        return part

    def corner(self, rows: int, cols: int) -> Array:
        """The top left rectangle, which is usually the valid region."""
        if self.rows == rows and self.cols == cols:
            return self._valid if self._sheet is None or self._sheet.live else self.valid
        return self.part(0, 0, rows, cols)

    def like(self, other: Tile) -> Array:
        """The elements at the places of another tile's valid region."""
        return self.corner(other.rows, other.cols)

    def load(self, values: Array) -> Array | None:
        """Write a corner of the tile, and pad its lines to whole blocks as a transfer does.

        Returns the rest of those blocks if there is nothing to pad them with.
        """
        if self._valid is self._whole and values.shape == self._whole.shape:
            self.out[...] = values
            return None
        (rows, cols), layout = values.shape, self.layout
        self.part(0, 0, rows, cols)[...] = values
        if not layout.lines_are_rows:
            rows, cols = cols, rows
        if not (missing := -cols % (BLOCK_BYTES // layout.dtype.itemsize)):
            return None
        tail = (self._whole if layout.lines_are_rows else self._whole.T)[:rows, cols : cols + missing]
        if layout.space == "vec" and layout.pad == "null":
            return tail
        tail[...] = 0 if layout.boxed else layout.pad_value
        return None

    def within(self, space: OnChipMemory) -> Tile:
        """The tile at this one's place in another memory."""
        _, address, root, row, col = self.place
        whole = space.tile(root, address, root.rows, root.cols)
        return whole.subview(self.layout, row, col, self.rows, self.cols)

    def commit(self) -> None:
        """Keep what was written to an array of this tile, though an alias was read meanwhile."""
        if self._sheet is not None and not self._sheet.live:
            self._sheet.claim(overwriting=True)

    def resize(self, rows: int, cols: int) -> None:
        """Change the valid shape."""
        whole = self._whole
        height, width = whole.shape
        if rows == height and cols == width:
            self._valid = whole
        elif 0 <= rows <= height and 0 <= cols <= width:
            self._valid = whole[:rows, :cols]
        elif (rows == 0 and cols >= 0) or (cols == 0 and rows >= 0):
            self._valid = whole[:rows, :cols]
            rows, cols = self._valid.shape
        else:
            raise out_of_bounds(f"the valid shape {rows}x{cols} does not fit in a {height}x{width} tile")
        self.rows = rows
        self.cols = cols
        if self.shadow is not None:
            self.shadow.resize(rows, cols)

    def resized(self, rows: int, cols: int) -> Tile:
        """Another handle on the same elements, with a valid shape of its own."""
        tile = Tile(self.layout, self.place, self._sheet, self._whole, rows, cols)
        if self.shadow is not None:
            tile.shadow = self.shadow.resized(rows, cols)
        return tile

    def sized(self, rows: int, cols: int) -> Tile:
        """As `resized`, for a caller that will leave the handle as it is."""
        if rows == self.rows and cols == self.cols:
            return self
        tile = self._last_size
        if tile is None or rows != tile.rows or cols != tile.cols:
            tile = self._last_size = self.resized(rows, cols)
        return tile

    def subview(self, layout: Layout, row: int, col: int, rows: int, cols: int) -> Tile:
        """A window, which may overhang this tile as long as its valid region does not."""
        height, width = self._whole.shape
        if rows and cols and not (0 <= row <= height - rows and 0 <= col <= width - cols):
            raise out_of_bounds(
                f"a subview of {rows}x{cols} valid elements from ({row}, {col}) does not fit "
                f"in a {height}x{width} tile"
            )
        space, address, root, top, left = self.place
        whole = self._whole[row : row + layout.rows, col : col + layout.cols]
        place = (space, address, root, top + row, left + col)
        tile = Tile(layout, place, self._sheet, whole, rows, cols)
        if self.shadow is not None:
            tile.shadow = self.shadow.subview(layout, row, col, rows, cols)
        return tile

    def become(self, other: Tile) -> None:
        """Point this handle at another tile's bytes, keeping its valid shape."""
        self.place, self._sheet, self._whole = other.place, other._sheet, other._whole
        self.freed_by = None
        self.shadow = other.shadow and other.shadow.resized(self.rows, self.cols)
        self.resize(self.rows, self.cols)

    def poison(self) -> None:
        """Tell the sanitizer that the tile's contents are no longer defined."""
        if self.shadow is not None:
            np.invert(bits(self.whole), bits(self.shadow.whole))
            self.doubt()

    def doubt(self) -> None:
        """Tell the sanitizer that some of them may not be."""
        memory, address, root, _, _ = self.place
        memory.doubt(address, address + root.size)


class Chip:
    """The memories of one core, and the functions whose tiles have been laid out in them.

    Blocks use a chip one after another, so that its tiles are made only once.
    """

    def __init__(
        self, capacities: Mapping[str, int], sheeted: Collection[str], shadowed: bool = False
    ) -> None:
        self._capacities = capacities
        self._sheeted = sheeted
        self._twinned = shadowed
        self._spaces: dict[tuple[str, int], OnChipMemory] = {}
        self._bound: dict[object, Callable[..., Any]] = {}

    def _space(self, name: str, number: int | None, size: int) -> OnChipMemory:
        if number is not None and (name, number) in self._spaces:
            return self._spaces[name, number]
        if size > self._capacities[name]:
            raise out_of_bounds(
                f"{size} bytes do not fit in {name} memory, which has {self._capacities[name]}"
            )
        space = OnChipMemory(name, number, size, name in self._sheeted, self._twinned)
        if number is not None:
            self._spaces[name, number] = space
        return space

    def memory(self, name: str) -> OnChipMemory:
        """The whole of one memory, which tiles with an address and pointers share."""
        return self._space(name, 0, self._capacities[name])

    def tile(self, layout: Layout, address: int, rows: int, cols: int) -> Tile:
        return self.memory(layout.space).tile(layout, address, rows, cols)

    def own_tile(self, layout: Layout, rows: int, cols: int, *, number: int | None = None) -> Tile:
        """A tile that no other aliases. Storage with a positive `number` is kept with the chip."""
        return self._space(layout.space, number, layout.size).tile(layout, 0, rows, cols)

    def counterpart(self, tile: Tile) -> Tile:
        """This chip's tile at the place where another chip has one."""
        space = tile.place[0]
        if space.number is None:
            raise invalid("a tile that another core writes needs an address")
        mine = self._space(space.name, space.number, space.size)
        return tile.within(mine.shadow if space.original and mine.shadow else mine)

    def bind(self, function: Callable[[Chip], Callable[..., Any]]) -> Callable[..., Any]:
        """The body of a lowered function, with its hoisted tiles on this chip."""
        if function not in self._bound:
            self._bound[function] = function(self)
        return self._bound[function]

    def reset(self) -> None:
        for space in self._spaces.values():
            space.reset()
