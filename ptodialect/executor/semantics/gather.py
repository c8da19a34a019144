"""Gathers and scatters from one tile to another."""

from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.ir.enums import MaskPattern


def _picked(pattern: MaskPattern, axis: str) -> tuple[slice, slice]:
    """The places that a pattern names. Its digits are read from the right."""
    digits = pattern.value[:0:-1]
    every = slice(digits.index("1"), None, 4 // digits.count("1"))
    return (slice(None), every) if axis == "row" else (every, slice(None))


@semantics("pto.tgather", when=lambda op: op.mask_pattern is not None)
def tgather_by_mask(src: Valid, dst: Tile, mask_pattern: MaskPattern, axis: str) -> None:
    values = src[_picked(mask_pattern, axis)]
    dst.corner(*values.shape)[...] = values.view(dst.dtype)


@semantics("pto.tgather")
def tgather(src: Tile, indices: Like, dst: Valid) -> None:
    dst[...] = src.flat[indices]
