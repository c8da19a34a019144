"""A `memref` at run time."""

from __future__ import annotations

from math import prod

from ptodialect.executor.elements import Array
from ptodialect.executor.faults import by, out_of_bounds
from ptodialect.executor.machine.memory import Pointer


class MemRef(Pointer):
    """A pointer to a first element, with a shape and strides. Micro-ops take it as that pointer.

    `base` is the byte from which the offsets of layouts and of `reinterpret_cast` count.
    """

    __slots__ = ("base", "shape", "strides")

    def __init__(
        self, base: Pointer, shape: tuple[int, ...], strides: tuple[int, ...] | None = None, skip: int = 0
    ) -> None:
        super().__init__(base.buffer, base.offset + skip * base.dtype.itemsize, base.dtype)
        self.base = base.offset
        self.shape = shape
        self.strides = strides or tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))

    @property
    def origin(self) -> Pointer:
        return Pointer(self.buffer, self.base, self.dtype)

    @property
    def array(self) -> Array:
        return self.strided(self.shape, self.strides)

    def skip_to(self, indices: tuple[int, ...]) -> int:
        """The elements from the first to this one."""
        return sum(index * stride for index, stride in zip(indices, self.strides, strict=True))

    def at(self, indices: tuple[int, ...]) -> Array:
        """One element in place."""
        if not all(0 <= index < size for index, size in zip(indices, self.shape, strict=True)):
            raise out_of_bounds(f"there is no element {list(indices)} in a {by(self.shape)} memref")
        return self.cell(self.skip_to(indices))
