"""Comparisons, which write a mask of one bit an element, and the selections that read one."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, as_element
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.ir.enums import CmpMode

COMPARE = {
    CmpMode.EQ: np.equal,
    CmpMode.NE: np.not_equal,
    CmpMode.LT: np.less,
    CmpMode.LE: np.less_equal,
    CmpMode.GT: np.greater,
    CmpMode.GE: np.greater_equal,
}
_ZEROS_THE_REST = "Zeroes the rest of the valid region of `dst`, as the simulator does."


def _words(mask: Tile, rows: int, cols: int) -> Array:
    """The elements of a mask that hold the bits of a tile of this valid shape."""
    return mask.corner(rows, -(-cols // (8 * mask.dtype.itemsize)))


def _write_mask(dst: Tile, truth: Array) -> None:
    if truth.size:
        dst.out[...] = 0
        words = _words(dst, *truth.shape)
        bits = np.zeros((len(words), words.shape[1] * words.itemsize * 8), np.bool_)
        bits[:, : truth.shape[1]] = truth
        words[...] = np.packbits(bits, axis=1, bitorder="little").view(dst.dtype)


def _read_mask(mask: Tile, rows: int, cols: int) -> Array:
    packed = _words(mask, rows, cols).copy().view(np.uint8)
    return np.unpackbits(packed, axis=1, count=cols, bitorder="little")


@semantics("pto.tcmp", note=_ZEROS_THE_REST)
def tcmp(src0: Tile, src1: Tile, dst: Tile, cmp_mode: CmpMode) -> None:
    _write_mask(dst, COMPARE[cmp_mode](src0.valid, src1.like(src0)))


@semantics("pto.tcmps", note=_ZEROS_THE_REST)
def tcmps(src: Valid, scalar: Any, dst: Tile, cmp_mode: CmpMode) -> None:
    _write_mask(dst, COMPARE[cmp_mode](src, as_element(scalar, src.dtype)))


def _is_only_stored(op: Any) -> bool:
    return all(use.operation is op or use.operation.name == "pto.tstore" for use in op.dst.uses)


@semantics(
    "pto.tcmps",
    when=_is_only_stored,
    note="If the valid rows of `dst` are longer than the bits need, sources differ. A mask that is "
    "only stored has its rows back to back, as in the goldens and the simulator; any other has one in each "
    "row, where a selection looks for it.",
)
def tcmps_packed(src: Valid, scalar: Any, dst: Tile, cmp_mode: CmpMode) -> None:
    tcmps(src, scalar, dst, cmp_mode)
    if src.size and dst.rows == len(src) and (words := _words(dst, *src.shape)).shape[1] < dst.cols:
        packed = np.zeros(dst.rows * dst.cols, dst.dtype)
        packed[: words.size] = words.ravel()
        dst.out[...] = packed.reshape(dst.rows, dst.cols)


@semantics("pto.tsel")
def tsel(mask: Tile, src0: Like, src1: Like, dst: Valid) -> None:
    if dst.size:
        dst[...] = np.where(_read_mask(mask, *dst.shape), src0, src1)


@semantics("pto.tsels")
def tsels(mask: Tile, src: Like, scalar: Any, dst: Valid) -> None:
    if dst.size:
        dst[...] = np.where(_read_mask(mask, *dst.shape), src, as_element(scalar, dst.dtype))
