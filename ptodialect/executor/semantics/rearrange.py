"""Ops that rearrange tiles without computing: transposition, padding and concatenation."""

import numpy as np

from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics


@semantics("pto.ttrans")
def ttrans(src: Valid, dst: Tile) -> None:
    if src.size:
        dst.corner(*src.T.shape)[...] = src.T


@semantics(
    "pto.tfillpad",
    note="`max` and `min` are infinities where the element type has them, as the ISA manual says.",
)
def tfillpad(src: Valid, dst: Tile) -> None:
    if not (dst.rows and dst.cols):
        return
    rows, cols = src.shape
    whole = dst.part(0, 0, *dst.layout.shape)
    whole[:rows, :cols] = src.view(whole.dtype)
    whole[:rows, cols:] = whole[rows:] = dst.layout.pad_value


@semantics("pto.tconcat")
def tconcat(src0: Tile, src1: Tile, dst: Tile) -> None:
    joined = np.hstack([src.corner(dst.rows, src.cols) for src in (src0, src1)])
    dst.corner(*joined.shape)[...] = joined
