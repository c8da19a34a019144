"""Ops that rearrange tiles without computing: transposition and concatenation."""

import numpy as np

from ptodialect.executor.elements import bits
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics
from ptodialect.executor.sanitizer import undefined
from ptodialect.executor.semantics._blocks import copied_cols
from ptodialect.ir.target import Arch


@semantics("pto.ttrans")
def ttrans(src: Valid, dst: Tile, arch: Arch) -> None:
    if not src.size:
        return
    rows, cols = src.T.shape
    dst.corner(rows, cols)[...] = src.T
    # Where A2/A3 transposes into its scratch, it copies whole blocks from there.
    if (copied := copied_cols(arch, cols, dst)) > cols and not dst.layout.cols % max(16, 32 // src.itemsize):
        undefined(dst.part(0, cols, rows, copied - cols))


@semantics("pto.tconcat")
def tconcat(src0: Tile, src1: Tile, dst: Tile, arch: Arch) -> None:
    """A2/A3 copies `src0` in whole blocks, and `src1` too if it begins one."""
    seam = src0.cols
    first = src0.corner(dst.rows, copied_cols(arch, seam, src0))
    cols = copied_cols(arch, src1.cols, src1) if first.shape[1] == seam else src1.cols
    joined = np.hstack([first[:, :seam], src1.corner(dst.rows, cols), first[:, seam + cols :]])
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


@semantics("pto.tinterleave")
def tinterleave(src0: Tile, src1: Tile, dst0: Tile, dst1: Tile) -> None:
    rows, cols = dst0.rows, dst0.cols
    merged = np.stack([src0.corner(rows, cols), src1.corner(rows, cols)], axis=2).reshape(rows, 2 * cols)
    dst0.corner(rows, cols)[...], dst1.corner(rows, cols)[...] = np.hsplit(merged, 2)


@semantics("pto.tdeinterleave")
def tdeinterleave(srcs: tuple[Tile, ...], dsts: tuple[Tile, ...]) -> None:
    rows, cols = dsts[0].rows, dsts[0].cols
    merged = np.hstack([src.corner(rows, 2 * cols // len(srcs)) for src in srcs])
    for first, dst in enumerate(dsts):
        dst.corner(rows, cols)[...] = merged[:, first::2]
