"""Ops that rearrange tiles without computing: transposition and concatenation."""

import numpy as np

from ptodialect.executor.elements import bits
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics


@semantics("pto.ttrans")
def ttrans(src: Valid, dst: Tile) -> None:
    if src.size:
        dst.corner(*src.T.shape)[...] = src.T


@semantics("pto.tconcat")
def tconcat(src0: Tile, src1: Tile, dst: Tile) -> None:
    joined = np.hstack([src.corner(dst.rows, src.cols) for src in (src0, src1)])
    dst.corner(*joined.shape)[...] = joined


@semantics(
    "pto.tconcatidx",
    note="A length is its index divided by the index type's size in bytes, as on a device and in"
    " the simulator.",
)
def tconcatidx(src0: Tile, src1: Tile, src0_idx: Tile, src1_idx: Tile, dst: Tile) -> None:
    if not (dst.rows and dst.cols):
        return
    first, second = (
        bits(idx.corner(dst.rows, 1)).astype(np.int64) // idx.dtype.itemsize for idx in (src0_idx, src1_idx)
    )
    columns = np.arange(dst.cols)
    joined = dst.valid.copy()
    for src, start, length in ((src0, 0 * first, first), (src1, first, second)):
        rows, cols = ((start <= columns) & (columns < start + length)).nonzero()
        within = cols - start[rows, 0]
        joined[rows, cols] = src.corner(dst.rows, within.max(initial=-1) + 1)[rows, within]
    dst.out[...] = joined
