"""A set of bytes in one memory, and whether two such sets meet."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from math import inf
from typing import NamedTuple

from xdsl.ir import SSAValue

from ptodialect.analysis.integers.affine import ZERO, Affine, Range, can_reach
from ptodialect.ir.enums import Space
from ptodialect.ir.tiles import TileBufType


class Overlap(IntEnum):
    NO = 0
    MAY = 1
    """Nothing rules it out, and nothing shows it."""
    SOMETIMES = 2
    """In some iteration of the loops around, if no branch keeps the accesses from it."""
    MUST = 3


class Window(NamedTuple):
    """A box of a tensor view, in elements."""

    origin: Affine
    """The byte at which the whole view begins."""
    strides: tuple[Affine, ...]
    offsets: tuple[Affine, ...]
    sizes: tuple[Affine, ...]
    itemsize: int


class Footprint(NamedTuple):
    """Runs of `run` bytes, at `start + sum(i * stride)` from `base` for each `i < count` of `repeats`."""

    space: Space
    base: SSAValue | None
    """An argument, or a buffer with no address; None is address 0. Two bases share no bytes."""
    start: Affine = ZERO
    run: float = inf
    repeats: tuple[tuple[float, int], ...] = ()
    """Pairs of count and stride. A count, like `run`, is infinite where it is unknown."""
    exact: bool = False
    """Whether it is all of these bytes, and not just some of them."""
    lost: bool = False
    """It may be anywhere in its space."""
    pitch: TileBufType | None = None
    """The tile whose strides a subview keeps."""
    window: Window | None = None

    @property
    def extent(self) -> float:
        """The bytes from the first to the last."""
        return (
            self.run + sum((count - 1) * stride for count, stride in self.repeats)
            if self.repeats
            else self.run
        )

    @property
    def bounds(self) -> tuple[float, float]:
        """The least offset from `base` that it can hold, and the first past all that it can."""
        low, high = self.start.range
        return low, high + self.extent

    def mapped(self, new: Callable[[Affine], Affine]) -> Footprint:
        """With each form replaced."""
        if (window := self.window) is not None:
            strides, offsets, sizes = (tuple(map(new, forms)) for forms in window[1:4])
            window = Window(new(window.origin), strides, offsets, sizes, window.itemsize)
        return self._replace(start=new(self.start), window=window)

    def __str__(self) -> str:
        """For messages."""
        name = self.base and self.base.name_hint
        memory = "global memory" if self.space is Space.GM else self.space.name.lower()
        if self.lost or self.start.terms or self.extent == inf or (self.base and not name):
            return f"%{name} in {memory}" if name and self.space is Space.GM else memory
        return f"bytes {self.start.constant} to {self.bounds[1]:.0f} of {f'%{name}' if name else memory}"

    def same_bytes(self, other: Footprint) -> bool:
        return self.exact and other.exact and self[:5] == other[:5]

    def covers(self, other: Footprint) -> bool:
        """Whether it surely holds every byte of the other."""
        if not self.exact or other.lost or self[:2] != other[:2]:
            return False
        low, high = other.start.minus(self.start).range
        return (low >= 0 and high + other.extent <= self.run) or self[2:5] == other[2:5]


def strided(itemsize: float, axes: list[tuple[float, int]]) -> tuple[float, tuple[tuple[float, int], ...]]:
    """The `run` and `repeats` of a box, from the count and the stride in bytes of each axis."""
    run: float = itemsize
    repeats = []
    for count, stride in sorted(axes, key=lambda axis: axis[1]):
        if count <= 0:
            return 0, ()
        if count > 1 and stride > run:
            repeats.append((count, stride))
        elif stride:
            run += (count - 1) * stride
    return run, tuple(repeats)


def meet(a: Footprint, b: Footprint) -> Overlap:
    """Whether two footprints share a byte, when each symbol has the same value in both."""
    if a.space is not b.space or not (a.run and b.run):
        return Overlap.NO
    if a.lost or b.lost:
        return Overlap.MAY
    if a.base is not b.base:
        return Overlap.NO
    sure = a.exact and b.exact
    if a.start.terms == b.start.terms:
        gap = Affine(b.start.constant - a.start.constant)
        if -b.run < gap.constant < a.run:
            return Overlap.MUST if sure else _meet_by_axis(a.window, b.window)
        if not (a.repeats or b.repeats):
            return Overlap.NO
    else:
        gap = b.start.minus(a.start)
    terms = [(coefficient, symbol.range) for symbol, coefficient in gap.terms]
    terms += ((stride, Range(0, count - 1)) for count, stride in b.repeats)
    terms += ((-stride, Range(0, count - 1)) for count, stride in a.repeats)
    reached = can_reach(terms, Range(1 - b.run - gap.constant, a.run - 1 - gap.constant))
    if reached is False:
        return Overlap.NO
    if not (sure and reached):
        return _meet_by_axis(a.window, b.window)
    low, high = gap.range
    if not gap.terms or (-b.run < low and high < a.run):
        return Overlap.MUST
    return Overlap.SOMETIMES if gap.exact else Overlap.MAY


def _meet_by_axis(a: Window | None, b: Window | None) -> Overlap:
    """For unknown strides and sizes. Takes a view's elements to be distinct, and windows to lie in it."""
    if a is None or b is None or (a.origin, a.strides, a.itemsize) != (b.origin, b.strides, b.itemsize):
        return Overlap.MAY
    verdict = Overlap.MUST
    for axis, stride in enumerate(a.strides):
        gap = b.offsets[axis].minus(a.offsets[axis])
        before, after = gap.minus(a.sizes[axis]).range, gap.plus(b.sizes[axis]).range
        if (before.low >= 0 or after.high <= 0) and stride != ZERO:
            return Overlap.NO
        if not (before.high < 0 < after.low and min(a.sizes[axis].range.low, b.sizes[axis].range.low) > 0):
            verdict = Overlap.MAY
    return verdict
