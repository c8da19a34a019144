"""Filling a tile beyond its valid region."""

from ptodialect.executor.declarations import tile_type
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.ir.enums import Space
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.target import Arch


@semantics(
    "pto.tfillpad", selects=True, note="`max` and `min` are infinities where the element type has them."
)
def tfillpad(arch: Arch, src: Tile, dst: Tile) -> None:
    if not (dst.rows and dst.cols):
        return
    rows, cols, layout = src.rows, src.cols, dst.layout
    if arch is Arch.A3 and src.layout.pad == layout.pad and not layout.boxed:
        cols = min(cols + -cols % (BLOCK_BYTES // layout.dtype.itemsize), src.whole.shape[1])
        dst.doubt()
    values, whole = src.corner(rows, cols), dst.whole
    # NumPy skips the copy when the op is in place.
    whole[:rows, :cols] = values if src.dtype is layout.dtype else values.view(layout.dtype)
    if cols < layout.cols:
        whole[:rows, cols:] = layout.pad_value
    if rows < dst.rows:
        whole[rows : dst.rows] = layout.pad_value


@semantics("pto.tfillpad", selects=True, when=lambda op: tile_type(op.dst.type).space is Space.MAT)
def tfillpad_in_mat(dst: Tile) -> None:
    whole, loaded = dst.whole, dst.cols + -dst.cols % (BLOCK_BYTES // dst.dtype.itemsize)
    whole[dst.rows :] = whole[:, loaded:] = dst.layout.pad_value
