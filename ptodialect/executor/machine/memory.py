"""Buffers, which are the caller's arrays and a core's memories, and pointers and views into them."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ptodialect.diagnostics import hint
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.faults import Fault, by, invalid, out_of_bounds

if TYPE_CHECKING:
    from ptodialect.executor.machine.tiles import OnChipMemory

# An address is a rank, an argument's position and a byte offset. So a buffer lies at the same
# place in every rank's window, as kernels that compute a peer's address expect.
RANK_SPAN = 1 << 50
_BUFFER_SPAN = 1 << 38
_BYTE = np.dtype(np.uint8)


def window_base(rank: int) -> int:
    """The address at which a rank's global memory starts, for a kernel's table of peers."""
    return (rank + 1) * RANK_SPAN


class Buffer:
    """One array that the caller passed."""

    __slots__ = ("array", "memory", "name", "position", "rank", "writable")
    shadow: Buffer | None = None
    is_measured = False

    def __init__(self, memory: GlobalMemory, rank: int, position: int, name: str, array: Array):
        self.memory = memory
        self.rank = rank
        self.position = position
        self.name = name
        self.array = array
        self.writable = array.flags.writeable

    @property
    def address(self) -> int:
        return window_base(self.rank) + self.position * _BUFFER_SPAN

    def check(self, start: int, end: int) -> None:
        """Fail unless these bytes exist."""
        if start < 0 or end > self.array.nbytes:
            size = self.array.itemsize
            first, last = start // size, (end - 1) // size
            which = f"element {first} is" if first == last else f"elements {first} to {last} are"
            raise out_of_bounds(f"{which} not within {self.name}, which has {self.array.size} elements")

    def reserve(self, end: int) -> None:
        """The kernel takes the bytes up to here to exist, though it may never touch them."""

    def check_writable(self) -> None:
        if not self.writable:
            raise Fault("wrong-argument", f"{self.name} is written, but its array is read-only")

    def peer(self, ranks: int) -> Buffer:
        """The same argument, this many ranks on."""
        rank = self.rank + ranks
        if (peer := self.memory.get((rank, self.position))) is None:
            raise out_of_bounds(f"this points at {self.name} of rank {rank}, which is absent")
        return peer


class ChipBuffer(Buffer):
    """One memory of a core, as pointers see it. Tiles are views of the same bytes."""

    __slots__ = ("shadow", "space")

    def __init__(self, space: OnChipMemory) -> None:
        self.space = space
        self.name = (
            f"{space.name} memory" if space.number == 0 else f"a {space.name} tile that has no address"
        )
        self.array = space.bytes
        self.writable = True
        self.shadow = None if space.shadow is None else ChipBuffer(space.shadow)

    @property
    def address(self) -> int:
        if self.space.number != 0:
            raise invalid(f"this needs the address of {self.name}", hint("give its allocation an `addr`"))
        return 0

    def check(self, start: int, end: int) -> None:
        """Fail unless these bytes exist, and make them current."""
        space = self.space
        if start < 0 or end > space.size:
            raise out_of_bounds(f"bytes {start} to {end} are not within {self.name}, which has {space.size}")
        if space.live:
            space.settle(start, end)
        if end > space.used:
            space.used = end


class GlobalMemory(dict[tuple[int, int], Buffer]):
    """Every rank's buffers, by rank and position."""

    def pointer(self, address: int, dtype: DType) -> Pointer:
        window, within = divmod(address, RANK_SPAN)
        position, offset = divmod(within, _BUFFER_SPAN)
        if (buffer := self.get((window - 1, position))) is None:
            raise out_of_bounds(f"address {address:#x} is not within any argument")
        return Pointer(buffer, offset, dtype)


class Scattered(NamedTuple):
    """Elements that no strides describe: their indices in an array."""

    array: Array
    indices: Array


class Pointer:
    """A `!pto.ptr`. `offset` counts bytes.

    The arrays that it gives are the memory itself. Keep none past an op that takes a tile.
    """

    __slots__ = ("buffer", "dtype", "offset", "touched")

    def __init__(self, buffer: Buffer, offset: int, dtype: DType) -> None:
        self.buffer = buffer
        self.offset = offset
        self.dtype = dtype
        # What the last op asked for, for the sanitizer.
        self.touched: Array | Scattered | None = None

    @property
    def address(self) -> int:
        return self.buffer.address + self.offset

    def moved(self, size: int) -> Pointer:
        """The pointer `size` bytes on, which is in a peer's buffer if that is a window away."""
        offset: Any = self.offset + size
        # A batch and SIMT threads have arrays of offsets.
        if isinstance(self.buffer, ChipBuffer) or type(offset) is np.ndarray:
            return Pointer(self.buffer, offset, self.dtype)
        ranks, offset = divmod(offset + RANK_SPAN // 2, RANK_SPAN)
        return Pointer(self.buffer.peer(ranks) if ranks else self.buffer, offset - RANK_SPAN // 2, self.dtype)

    def cast(self, dtype: DType) -> Pointer:
        return Pointer(self.buffer, self.offset, dtype)

    @property
    def shadow(self) -> Self:
        """The same place in the sanitizer's shadow memory. Global memory is its own shadow."""
        if self.buffer.shadow is None:
            return self
        shadow = copy(self)
        shadow.buffer = self.buffer.shadow
        return shadow

    def elements(self, count: int, skip: int = 0) -> Array:
        """Adjacent elements in place, starting `skip` elements on."""
        size = self.dtype.itemsize
        start = self.offset + skip * size
        self.buffer.check(start, start + count * size)
        self.touched = array = np.ndarray(count, self.dtype, self.buffer.array, start)
        return array

    def bytes(self, length: int, *repeats: tuple[int, int], skip: int = 0) -> Array:
        """Runs of bytes in place, from `skip` bytes on. A repeat, a count and a stride, is an outer axis."""
        start = Pointer(self.buffer, self.offset + skip, _BYTE)
        shape, strides = zip(*repeats, (length, 1), strict=True)
        self.touched = array = start.strided(shape, strides)
        return array

    def strided(self, shape: Sequence[int], strides: Sequence[int], skip: int = 0) -> Array:
        """Elements in place, starting `skip` elements on."""
        size = self.dtype.itemsize
        start = low = high = self.offset + skip * size
        for extent, stride in zip(shape, strides, strict=True):
            if extent <= 0:
                return np.empty([max(extent, 0) for extent in shape], self.dtype)
            if stride < 0:
                low += (extent - 1) * stride * size
            else:
                high += (extent - 1) * stride * size
        self.buffer.check(low, high + size)
        steps = [stride * size if extent > 1 else size for extent, stride in zip(shape, strides, strict=True)]
        self.touched = array = np.ndarray(shape, self.dtype, self.buffer.array, start, steps)
        return array

    def cell(self, index: int) -> Array:
        """One element in place."""
        return self.elements(1, index)

    def scattered(self, offsets: Array) -> Scattered:
        low, high = (int(offsets.min()), int(offsets.max())) if offsets.size else (0, -1)
        array = self.strided((high - low + 1,), (1,), low)
        self.touched = found = Scattered(array, offsets.astype(np.int64) - low)
        return found

    def take(self, offsets: Array) -> Array:
        """The elements at these element offsets from the start."""
        array, indices = self.scattered(offsets)
        taken: Array = array[indices]
        return taken

    def put(self, offsets: Array, values: Array, combine: np.ufunc | None = None) -> None:
        """Write elements at these offsets, or combine them with what is there."""
        self.buffer.check_writable()
        array, indices = self.scattered(offsets)
        if combine is None:
            array[indices] = values
        else:
            combine.at(array, indices, values)


# Which of a view's five dimensions a tile's rows run through, and which its columns do.
_AXES = {
    "nd": ((0, 1, 2, 3), (4,)),
    "dn": ((3,), (0, 1, 2, 4)),
    "nz": ((2, 3), (0, 1, 4)),
    "mx_a_zz": ((1, 3), (2, 4)),
    "mx_b_nn": ((2, 4), (1, 3)),
}
_Dimensions = list[tuple[int, int]]


class View(Pointer):
    """A tensor view, or a partition of one. `strides` count elements.

    A partition may overhang its source, and a view its buffer; only touching such a part fails.
    `extents` is `shape` less the overhang of a partition.
    """

    __slots__ = ("_array", "_cut", "extents", "layout", "shape", "strides")

    def __init__(
        self,
        buffer: Buffer,
        offset: int,
        dtype: DType,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        layout: str,
        extents: tuple[int, ...],
        array: Array | None,
        cut: tuple[View, tuple[int, ...]] | None = None,
    ) -> None:
        self.buffer = buffer
        self.offset = offset
        self.dtype = dtype
        self.touched = None
        self.shape = shape
        self.strides = strides
        self.layout = layout
        self.extents = extents
        self._array = array
        self._cut = cut

    @staticmethod
    def at(start: Pointer, shape: tuple[int, ...], strides: tuple[int, ...], layout: str) -> View:
        buffer, offset, dtype = start.buffer, start.offset, start.dtype
        array = None
        if buffer.is_measured and min(shape, default=1) > 0:
            last = sum((size - 1) * max(stride, 0) for size, stride in zip(shape, strides, strict=True))
            buffer.reserve(offset + (last + 1) * dtype.itemsize)
        if len(shape) == 2 and offset >= 0 and layout in ("nd", "dn"):
            # The usual case: one array, of which each partition is a slice.
            (rows, cols), size = shape, dtype.itemsize
            down, across = strides[0] * size, strides[1] * size
            end = offset + (rows - 1) * down + (cols - 1) * across + size
            plain = rows > 0 < cols and 0 < down < _BUFFER_SPAN and 0 < across < _BUFFER_SPAN
            if plain and end <= buffer.array.nbytes:
                array = np.ndarray(shape, dtype, buffer.array, offset, (down, across))
        return View(buffer, offset, dtype, shape, strides, layout, shape, array)

    @staticmethod
    def unassigned(memory: GlobalMemory, shape: tuple[int, ...], dtype: DType) -> View:
        nothing = Buffer(memory, 0, -1, "an entry that no pipe has assigned", np.empty(0, dtype))
        return View.at(Pointer(nothing, 0, dtype), shape, (0,) * len(shape), "nd")

    def become(self, other: View) -> None:
        for name in (*Pointer.__slots__, *View.__slots__):
            setattr(self, name, getattr(other, name))

    def partition(self, offsets: tuple[int, ...], sizes: tuple[int, ...]) -> View:
        strides, array, cut = self.strides, self._array, (self, offsets)
        if array is not None:
            (row, col), (rows, cols) = offsets, sizes
            if row | col | rows | cols >= 0:
                array = array[row : row + rows, col : col + cols]
                start = self.offset + (row * strides[0] + col * strides[1]) * array.itemsize
                return View(
                    self.buffer, start, self.dtype, sizes, strides, self.layout, array.shape, array, cut
                )
        start = self.offset + sum(map(int.__mul__, offsets, strides)) * self.dtype.itemsize
        extents = tuple(
            max(0, min(size, extent - offset)) if offset >= 0 else 0
            for offset, size, extent in zip(offsets, sizes, self.extents, strict=True)
        )
        return View(self.buffer, start, self.dtype, sizes, strides, self.layout, extents, None, cut)

    def origin(self) -> tuple[View, tuple[int, ...]]:
        """The tensor that this was cut from, and where in it."""
        view, place = self, (0,) * len(self.shape)
        while view._cut is not None:
            view, offsets = view._cut
            place = tuple(map(int.__add__, place, offsets))
        return view, place

    def window(self, row: int, col: int, rows: int, cols: int, writing: bool = False) -> Array:
        """All of a partition of a two-dimensional view, in place."""
        if self._array is not None and (not writing or self.buffer.writable):
            height, width = self.extents
            if 0 <= row <= (bottom := row + rows) <= height:
                if cols == width and not col:
                    return self._array[row:bottom]
                if 0 <= col <= (right := col + cols) <= width:
                    return self._array[row:bottom, col:right]
        return self.partition((row, col), (rows, cols)).whole(writing=writing and rows > 0 < cols)

    def whole(self, *, writing: bool = False) -> Array:
        """Every element in place, in the view's own shape."""
        if min(self.shape, default=0) < 0:
            raise invalid(f"a view of {self.buffer.name} has the shape {by(self.shape)}")
        if self.extents != self.shape and 0 not in self.shape:
            raise self._overhang()
        if writing:
            self.buffer.check_writable()
        return self.strided(self.shape, self.strides)

    def matrix(self, shape: tuple[int, ...]) -> Array | Scattered:
        """The elements that a tile of this valid shape is loaded from or stored to."""
        array = self._array
        if array is not None:
            if array.shape != shape:
                array = array[: shape[0], : shape[1]]
            if array.shape == shape:
                self.touched = array
                return array
        rows, cols = shape
        if not rows or not cols:
            return np.empty(shape, self.dtype)
        down, across = self._split(rows, cols)
        if len(down) == len(across) == 1:
            return self.strided(shape, (down[0][1], across[0][1]))
        return self.scattered(_offsets(down, rows)[:, None] + _offsets(across, cols))

    def _split(self, rows: int, cols: int) -> tuple[_Dimensions, _Dimensions]:
        """The dimensions that rows run through, and those that columns do."""
        if min(self.shape, default=0) < 0:
            raise invalid(f"a view of {self.buffer.name} has the shape {by(self.shape)}")
        dimensions = list(zip(self.shape, self.strides, self.extents, strict=True))
        dimensions[:0] = [(1, 0, 1)] * (5 - len(dimensions))
        extra = len(dimensions) - 5
        # A view that does not state its layout has the first one that fits the tile.
        for layout in (self.layout, "nd", "dn", "nz"):
            if layout.startswith("mx") and (len(self.shape) != 5 or layout not in _AXES):
                continue
            down, across = ([dimensions[extra + a] for a in axes] for axes in _AXES[layout])
            down[:0] = dimensions[:extra]
            if prod(d[0] for d in down) >= rows and prod(d[0] for d in across) >= cols:
                if not all(d[2] for d in dimensions):
                    raise self._overhang()
                return self._merged(down, rows), self._merged(across, cols)
        if prod(self.shape) == rows * cols:
            (_, stride), *more = self._merged(dimensions, rows * cols)
            if not more:
                return [(rows, cols * stride)], [(cols, stride)]
        raise out_of_bounds(
            f"a tile of {rows}x{cols} valid elements does not fit "
            f"in a {by(self.shape)} view of {self.buffer.name}"
        )

    def _merged(self, dimensions: list[tuple[int, int, int]], count: int) -> _Dimensions:
        """The fewest sizes and strides that describe the first `count` indices of these."""
        merged: _Dimensions = []
        for size, stride, extent in reversed(dimensions):
            used = min(size, count)
            if used > extent:
                raise self._overhang()
            count = -(-count // size)
            if used == 1:
                continue
            if merged and merged[0][0] * merged[0][1] == stride:
                merged[0] = (merged[0][0] * used, merged[0][1])
            else:
                merged.insert(0, (used, stride))
        return merged or [(1, 1)]

    def _overhang(self) -> Fault:
        return out_of_bounds(
            f"only {by(self.extents)} elements of this {by(self.shape)} partition "
            f"are within its view of {self.buffer.name}"
        )

    def read(self, shape: tuple[int, ...]) -> Array:
        found = self.matrix(shape)
        return found.array[found.indices] if isinstance(found, Scattered) else found

    def write(self, values: Array, *, add: bool = False) -> None:
        found = self.matrix(values.shape)
        if values.size:
            self.buffer.check_writable()
        where: Any = ...
        if isinstance(found, Scattered):
            found, where = found
        if add:
            found[where] += values
        else:
            found[where] = values


def _offsets(dimensions: _Dimensions, count: int) -> Array:
    indices = np.unravel_index(np.arange(count), [size for size, _ in dimensions])
    offsets: Array = np.array([stride for _, stride in dimensions]) @ np.array(indices)
    return offsets
