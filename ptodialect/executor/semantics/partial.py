"""Elementwise ops whose inputs may be valid over less than the output."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, extreme
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics

_UNCOVERED = "Where neither source is valid, which the ISA manual leaves open, `dst` gets {}."


def _shared(*arrays: Array) -> tuple[slice, slice]:
    """The places that all of the arrays have."""
    rows, cols = map(min, *(array.shape for array in arrays))
    return slice(rows), slice(cols)


def _overlay(
    combine: Callable[[Array, Array], Array], src0: Array, src1: Array, dst: Array, rest: Any
) -> None:
    result = np.full_like(dst, rest)
    for src in (src0, src1):
        result[_shared(src, dst)] = src[_shared(src, dst)]
    both = _shared(src0, src1, dst)
    result[both] = combine(src0[both], src1[both])
    dst[...] = result


@semantics("pto.tpartadd", note=_UNCOVERED.format("0"))
def tpartadd(src0: Valid, src1: Valid, dst: Valid) -> None:
    _overlay(np.add, src0, src1, dst, 0)


@semantics("pto.tpartmul", note=_UNCOVERED.format("0"))
def tpartmul(src0: Valid, src1: Valid, dst: Valid) -> None:
    _overlay(np.multiply, src0, src1, dst, 0)


@semantics("pto.tpartmax", note=_UNCOVERED.format("its type's lowest value"))
def tpartmax(src0: Valid, src1: Valid, dst: Valid) -> None:
    _overlay(np.maximum, src0, src1, dst, extreme(dst.dtype, highest=False))


@semantics("pto.tpartmin", note=_UNCOVERED.format("its type's highest value"))
def tpartmin(src0: Valid, src1: Valid, dst: Valid) -> None:
    _overlay(np.minimum, src0, src1, dst, extreme(dst.dtype, highest=True))


@semantics("pto.tpartargmax", given={"beats": lambda op: np.greater})
@semantics("pto.tpartargmin", given={"beats": lambda op: np.less})
def tpartarg(
    beats: np.ufunc, src0: Tile, src1: Tile, src0_idx: Tile, src1_idx: Tile, dst: Tile, dst_idx: Tile
) -> None:
    """A tie goes to `src1`."""
    values = src0.valid.copy(), src1.valid.copy()
    indices = src0_idx.like(src0).copy(), src1_idx.like(src1).copy()
    both = _shared(*values, dst.valid)
    first = beats(values[0][both], values[1][both])
    for sources, tile in ((values, dst), (indices, dst_idx)):
        _overlay(lambda left, right: np.where(first, left, right), *sources, tile.like(dst), 0)
