"""Where the transfer and cube units find their bytes.

The numbers here may be known only at run time, so one description gives an op's effects and drives
the executor.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from xdsl.ir import SSAValue

from ptodialect.ir.effects import Access, Formula, Number, Span, plus, times
from ptodialect.ir.elements import bytes_of, element_set
from ptodialect.ir.facets import dtype_of
from ptodialect.ir.hardware import BLOCK_BYTES

FRACTAL_ROWS = 16
FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES
ACC_ROW_BYTES = 64
"""One row of an accumulator's fractal: sixteen 32-bit sums."""
SMALL_C0 = 4
_FP4 = element_set("fp4")


def _folding(name: str, fold: Callable[[int, int], int]) -> Callable[[Number, Number], Number]:
    def apply(left: Number, right: Number) -> Number:
        known = isinstance(left, int) and isinstance(right, int)
        return fold(left, right) if known else Formula(name, left, right)  # type: ignore[arg-type]

    return apply


minus = _folding("subi", operator.sub)
ceil_div = _folding("ceildivsi", lambda left, right: -(-left // right))
least = _folding("minsi", min)
most = _folding("maxsi", max)
shifted_down = _folding("shrsi", operator.rshift)
_masked = _folding("andi", operator.and_)


def round_up(number: Number, unit: int) -> Number:
    return times(ceil_div(number, unit), unit)


def bit_field(word: Number, low: int, width: int = 1) -> Number:
    return _masked(shifted_down(word, low), (1 << width) - 1)


def item_bytes(pointer: SSAValue) -> int:
    return bytes_of(dtype_of(pointer.type)) or 1


def block_values(pointer: SSAValue) -> int:
    """The numbers in a 32-byte block, which the hardware's manuals call C0."""
    return 2 * BLOCK_BYTES if dtype_of(pointer.type) in _FP4 else BLOCK_BYTES // item_bytes(pointer)


class Repeat(NamedTuple):
    """One loop of a copy. Its strides are bytes from start to start."""

    trips: Number
    src_stride: Number
    dst_stride: Number


class Bursts(NamedTuple):
    """Runs of `length` bytes, in loops of which the first is the innermost."""

    length: Number
    repeats: tuple[Repeat, ...]

    @staticmethod
    def gapped(count: Number, length: Number, src_gap: Number, dst_gap: Number, unit: int) -> Bursts:
        """From a length, and gaps between bursts, that count units of so many bytes."""
        strides = (times(plus(length, gap), unit) for gap in (src_gap, dst_gap))
        return Bursts(times(length, unit), (Repeat(count, *strides),))

    def inside(self, *loops: Repeat) -> Bursts:
        return Bursts(self.length, self.repeats + loops)

    @property
    def read(self) -> Span:
        return Span(0, self.length, tuple((count, stride) for count, stride, _ in self.repeats))

    @property
    def written(self) -> Span:
        return Span(0, self.length, tuple((count, stride) for count, _, stride in self.repeats))

    def widened(self, factor: Number) -> Span:
        """What is written where each value takes `factor` times its bytes."""
        repeats = tuple((count, times(stride, factor)) for count, _, stride in self.repeats)
        return Span(0, times(self.length, factor), repeats)

    def padding(self, left: Number = 0, right: Number = 0) -> Span:
        """What a load from gm writes past each burst and `left` bytes before it: to the end of a block.

        Bursts that follow each other without a gap are written as one.
        """
        (count, _, pitch), *loops = self.repeats
        row = plus(plus(left, self.length), right)
        gaps = least(most(minus(pitch, row), minus(row, pitch)), 1)
        runs = most(times(count, gaps), least(count, 1))
        before = times(times(minus(count, 1), pitch), minus(1, gaps))
        start = plus(before, plus(left, self.length))
        length = minus(round_up(plus(before, row), BLOCK_BYTES), start)
        return Span(start, length, ((runs, pitch), *((trips, stride) for trips, _, stride in loops)))


class FractalLayout(NamedTuple):
    """Matrices in gm, and the places of their 32-byte blocks in l1. Strides are bytes."""

    rows: Number
    cols: Number
    groups: Number
    src_pitch: Number
    src_group_stride: Number
    dst_row_stride: Number
    dst_block_stride: Number
    dst_group_stride: Number

    @staticmethod
    def of(rows: Number, cols: Number, pitch: Number, outer: Number, *placement: Number) -> FractalLayout:
        """`placement` is the number of matrices, and then the three strides in blocks."""
        groups, *strides = placement
        return FractalLayout(rows, cols, groups, pitch, outer, *(times(s, BLOCK_BYTES) for s in strides))

    def read(self, size: int, *, by_column: bool) -> Span:
        runs, length = (self.cols, self.rows) if by_column else (self.rows, self.cols)
        return Span(0, times(length, size), ((runs, self.src_pitch), (self.groups, self.src_group_stride)))

    def written(self, size: int, *, small: bool) -> Span:
        groups = (self.groups, self.dst_group_stride)
        if small:
            return Span(0, round_up(times(self.rows, SMALL_C0 * size), BLOCK_BYTES), (groups,))
        blocks = ceil_div(times(self.cols, size), BLOCK_BYTES)
        return Span(
            0, BLOCK_BYTES, ((self.rows, self.dst_row_stride), (blocks, self.dst_block_stride), groups)
        )


def nz_placement(word: Number) -> list[Number]:
    """The `placement` that `pto.set_mte2_nz_para` packs."""
    return [bit_field(word, low, 16) for low in (0, 16, 32, 48)]


class Grid(NamedTuple):
    """A rectangle of equal units in l1: `runs` runs of `length`. All but `unit` count units."""

    unit: int
    start: Number
    first_run: Number
    length: Number
    runs: Number
    src_stride: Number
    dst_stride: Number

    def _span(self, offset: Number, length: Number, runs: Number, stride: Number) -> Span:
        return Span(times(offset, self.unit), times(length, self.unit), ((runs, times(stride, self.unit)),))

    @property
    def read(self) -> Span:
        offset = plus(times(self.first_run, self.src_stride), self.start)
        return self._span(offset, self.length, self.runs, self.src_stride)

    @property
    def written(self) -> Span:
        return self._span(0, self.length, self.runs, self.dst_stride)

    def transposed(self, c0: int) -> Span:
        """What is written where fractals of `c0` columns are transposed on the way."""
        length, runs = ceil_div(times(self.runs, c0), FRACTAL_ROWS), times(self.length, FRACTAL_ROWS)
        return self._span(0, length, ceil_div(runs, c0), self.dst_stride)


class ProductShape(NamedTuple):
    """`lhs_rows` is what the left input is padded to. It is 1 for a vector whose elements are adjacent."""

    m: Number
    n: Number
    k: Number
    lhs_rows: Number

    @staticmethod
    def of(m: Number, n: Number, k: Number, disable_gemv: Number) -> ProductShape:
        one_if_gemv = most(times(plus(minus(m, 1), disable_gemv), FRACTAL_ROWS), 1)
        return ProductShape(m, n, k, least(round_up(m, FRACTAL_ROWS), one_if_gemv))

    def left(self, c0: int) -> Span:
        return Span(0, times(times(self.lhs_rows, BLOCK_BYTES), ceil_div(self.k, c0)))

    def right(self, c0: int) -> Span:
        return Span(0, times(times(round_up(self.n, FRACTAL_ROWS), BLOCK_BYTES), ceil_div(self.k, c0)))

    @property
    def sums(self) -> Span:
        stride = times(round_up(self.m, FRACTAL_ROWS), ACC_ROW_BYTES)
        return Span(0, times(self.lhs_rows, ACC_ROW_BYTES), ((ceil_div(self.n, FRACTAL_ROWS), stride),))


class DrainShape(NamedTuple):
    """A copy out of the accumulator. Source strides count its fractals' rows, and the others elements.

    The four flags are 0 or 1. With neither `to_nd` nor `to_dn`, the result stays in fractals.
    """

    m: Number
    n: Number
    src_stride: Number
    dst_stride: Number
    to_nd: Number = 1
    to_dn: Number = 0
    channel_split: Number = 0
    row_step: Number = 1
    loop: Repeat = Repeat(1, 0, 0)
    halves: Number = 0
    """1 gives each vector core half of the rows, and 2 half of the columns."""

    @staticmethod
    def packed(xm: Number, xt: Number, loop3: Number, channel: Number, *, to_ub: bool) -> DrainShape:
        """From an instruction's two words, and the two registers that go with them."""
        to_nd, to_dn = bit_field(xt, 43), bit_field(xt, 62)
        trips = most(times(bit_field(loop3, 0, 16), most(to_nd, to_dn)), 1)
        return DrainShape(
            bit_field(xm, 16, 16),
            bit_field(xm, 4, 12),
            bit_field(xt, 0, 16),
            bit_field(xm, 32, 32),
            to_nd,
            to_dn,
            bit_field(xt, 42),
            most(times(bit_field(channel, 48, 16), to_dn), 1),
            Repeat(trips, bit_field(loop3, 16, 16), bit_field(loop3, 32, 32)),
            bit_field(xt, 16, 2) if to_ub else 0,
        )

    @property
    def read(self) -> Span:
        axes = ((self.m, self.row_step), (ceil_div(self.n, FRACTAL_ROWS), self.src_stride), self.loop[:2])
        return Span(0, ACC_ROW_BYTES, tuple((count, times(step, ACC_ROW_BYTES)) for count, step in axes))

    def narrowed(self, accesses: Iterable[Access]) -> Iterator[Access]:
        """An op's accesses, less the columns of the source's last fractals that it leaves out."""
        source, *rest = accesses
        rows, (_, stride), loop = self.read.repeats
        whole, spare = shifted_down(self.n, 4), bit_field(self.n, 0, 4)
        yield source._replace(extent=Span(0, ACC_ROW_BYTES, (rows, (whole, stride), loop)))
        yield source._replace(extent=Span(times(whole, stride), times(spare, 4), (rows, loop)))
        yield from rest

    def fractal_cols(self, size: int) -> Number:
        return shifted_down(max(FRACTAL_ROWS, BLOCK_BYTES // size), self.channel_split if size == 4 else 0)

    def written(self, size: int) -> Span:
        """In each core that gets a part."""
        m, n = (
            shifted_down(self.m, bit_field(self.halves, 0)),
            shifted_down(self.n, bit_field(self.halves, 1)),
        )
        c0, to_nz = self.fractal_cols(size), minus(1, plus(self.to_nd, self.to_dn))

        def by_layout(nd: Number, dn: Number, nz: Number) -> Number:
            return plus(plus(times(nd, self.to_nd), times(dn, self.to_dn)), times(nz, to_nz))

        axes = ((by_layout(m, n, ceil_div(n, c0)), self.dst_stride), self.loop[::2])
        length = times(by_layout(n, m, times(m, c0)), size)
        return Span(0, length, tuple((count, times(stride, size)) for count, stride in axes))
