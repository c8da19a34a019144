"""Filling a tile beyond its valid region."""

from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics


@semantics(
    "pto.tfillpad",
    note="`max` and `min` are infinities where the element type has them, as the ISA manual says.",
)
def tfillpad(src: Valid, dst: Tile) -> None:
    if not (dst.rows and dst.cols):
        return
    (rows, cols), whole, layout = src.shape, dst.whole, dst.layout
    dst.touched = (0, 0, *layout.shape)
    # NumPy skips the copy when the op is in place.
    if src.shape == layout.shape and src.dtype is layout.dtype:
        whole[...] = src
        return
    whole[:rows, :cols] = src if src.dtype is layout.dtype else src.view(layout.dtype)
    if cols < layout.cols:
        whole[:rows, cols:] = layout.pad_value
    if rows < layout.rows:
        whole[rows:] = layout.pad_value
