"""Elementwise ops whose inputs may be valid over less than the output."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, extreme
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.sanitizer import undefined
from ptodialect.executor.semantics._blocks import copied_cols
from ptodialect.ir.target import Arch

_UNCOVERED = (
    "Where neither source is valid `dst` is undefined, and a plain run gives {}. On A2/A3, what is copied "
    "from the larger source runs on past the valid columns."
)


def _shared(*arrays: Array) -> tuple[slice, slice]:
    """The places that all of the arrays have."""
    rows, cols = map(min, *(array.shape for array in arrays))
    return slice(rows), slice(cols)


def _spill(src: Tile, other: Tile, dst: Tile) -> None:
    """A2/A3 copies the rows that the other source does not fill: whole at one pitch, else by blocks."""
    if (src.rows, src.cols) == (dst.rows, dst.cols) != (other.rows, other.cols):
        first = other.rows if other.cols == dst.cols else 0
        whole = src.whole.shape[1]
        cols = whole if whole == dst.whole.shape[1] else copied_cols(Arch.A3, dst.cols, src, dst)
        region = first, dst.cols, max(dst.rows - first, 0), cols - dst.cols
        padding = src.part(*region)
        dst.part(*region)[...] = padding


def _overlay(
    combine: Callable[[Array, Array], Array], src0: Tile, src1: Tile, dst: Tile, rest: Any, arch: Arch
) -> None:
    result = np.full((dst.rows, dst.cols), rest, dst.dtype)
    first, second = src0.valid, src1.valid
    for src in (first, second):
        result[_shared(src, result)] = src[_shared(src, result)]
    both = _shared(first, second, result)
    result[both] = combine(first[both], second[both])
    dst.valid[...] = result
    shorter, taller = sorted((first.shape, second.shape))
    for row, col in ((0, max(shorter[1], taller[1])), (shorter[0], taller[1]), (taller[0], 0)):
        undefined(dst.valid[row:, col:])
    if arch is Arch.A3 and result.size:
        _spill(src0, src1, dst)
        _spill(src1, src0, dst)


@semantics("pto.tpartadd", note=_UNCOVERED.format("0"))
def tpartadd(src0: Tile, src1: Tile, dst: Tile, arch: Arch) -> None:
    _overlay(np.add, src0, src1, dst, 0, arch)


@semantics("pto.tpartmul", note=_UNCOVERED.format("0"))
def tpartmul(src0: Tile, src1: Tile, dst: Tile, arch: Arch) -> None:
    _overlay(np.multiply, src0, src1, dst, 0, arch)


@semantics("pto.tpartmax", selects=True, note=_UNCOVERED.format("its type's lowest value"))
def tpartmax(src0: Tile, src1: Tile, dst: Tile, arch: Arch) -> None:
    _overlay(np.maximum, src0, src1, dst, extreme(dst.dtype, highest=False), arch)


@semantics("pto.tpartmin", selects=True, note=_UNCOVERED.format("its type's highest value"))
def tpartmin(src0: Tile, src1: Tile, dst: Tile, arch: Arch) -> None:
    _overlay(np.minimum, src0, src1, dst, extreme(dst.dtype, highest=True), arch)


@semantics("pto.tpartargmax", given={"beats": lambda op: np.greater})
@semantics("pto.tpartargmin", given={"beats": lambda op: np.less})
def tpartarg(
    beats: np.ufunc,
    src0: Tile,
    src1: Tile,
    src0_idx: Tile,
    src1_idx: Tile,
    dst: Tile,
    dst_idx: Tile,
    arch: Arch,
) -> None:
    """Where either value is NaN, A2/A3 keeps that of `src1`, and A5 that of `src0`."""
    both = _shared(src0.valid, src1.valid, dst.valid)
    left, right = src0.valid[both], src1.valid[both]
    first = beats(left, right) | (left == right) if arch is Arch.A3 else ~beats(right, left)
    for tiles in ((src0, src1, dst), (src0_idx, src1_idx, dst_idx)):
        _overlay(lambda left, right: np.where(first, left, right), *tiles, 0, arch)
