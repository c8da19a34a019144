"""Reductions of each row, or of each column, over the source's valid region."""

from functools import lru_cache

import numpy as np

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics


def _wide(src: Array) -> DType | None:
    """Halves are summed in f32 and rounded once."""
    return None if src.itemsize == 4 or src.dtype.kind in "iu" else np.dtype(np.float32)


def _put_column(dst: Tile, values: Array) -> None:
    if dst.rows == len(values) and dst.cols == 1:
        dst.valid[:, 0] = values
    elif dst.rows and dst.cols:
        dst.corner(len(values), 1)[:, 0] = values


def _put_row(dst: Tile, values: Array) -> None:
    if dst.rows and dst.cols:
        dst.corner(1, len(values))[0] = values


@semantics("pto.trowsum", note="Floats are summed in f32, in another order than a device's.")
def trowsum(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_column(dst, np.add.reduce(src, 1, _wide(src)))


@lru_cache(maxsize=64)
def _ones(count: int) -> Array:
    return np.ones(count, np.float32)


@semantics("pto.trowsum", when=lambda op: element_name(op.src.type) == "f32")
def trowsum_f32(src: Valid, dst: Tile) -> None:
    """As a product, which BLAS does in a third of the time of a reduction."""
    if src.size:
        _put_column(dst, src.dot(_ones(src.shape[1])))


@semantics("pto.trowprod")
def trowprod(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_column(dst, np.multiply.reduce(src, 1, _wide(src)))


@semantics("pto.trowmax")
def trowmax(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_column(dst, np.maximum.reduce(src, 1))


@semantics("pto.trowmin")
def trowmin(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_column(dst, np.minimum.reduce(src, 1))


@semantics("pto.trowargmax")
def trowargmax(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_column(dst, src.argmax(1))


@semantics("pto.trowargmin")
def trowargmin(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_column(dst, src.argmin(1))


@semantics("pto.tcolsum", note="Adds row after row in the element type or, with `isBinary`, in f32.")
def tcolsum(src: Valid, dst: Tile, is_binary: bool | None) -> None:
    if src.size:
        _put_row(dst, np.add.reduce(src, 0, _wide(src) if is_binary else None))


@semantics("pto.tcolprod")
def tcolprod(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_row(dst, np.multiply.reduce(src, 0))


@semantics("pto.tcolmax")
def tcolmax(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_row(dst, np.maximum.reduce(src, 0))


@semantics("pto.tcolmin")
def tcolmin(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_row(dst, np.minimum.reduce(src, 0))


@semantics("pto.tcolargmax")
def tcolargmax(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_row(dst, src.argmax(0))


@semantics("pto.tcolargmin")
def tcolargmin(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_row(dst, src.argmin(0))
