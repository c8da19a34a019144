"""Comparisons, which write a mask of one bit an element, and the selections that read one."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, as_element, bits
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.executor.sanitizer import undefined
from ptodialect.ir.enums import CmpMode
from ptodialect.ir.ops.vector_words import REPEAT_BYTES
from ptodialect.ir.target import Arch

COMPARE = {
    CmpMode.EQ: np.equal,
    CmpMode.NE: np.not_equal,
    CmpMode.LT: np.less,
    CmpMode.LE: np.less_equal,
    CmpMode.GT: np.greater,
    CmpMode.GE: np.greater_equal,
}
_WHOLE_REPEATS = (
    "Each row of bits begins a row of `dst`, and runs on to a whole number of instructions: A5 adds zeros, "
    "and A2/A3 compares the padding too. The rest of `dst` is left alone, but A2/A3 inverts it for `ne`."
)


def _words(mask: Tile, rows: int, cols: int) -> Array:
    """The elements of a mask that hold this many rows and columns of bits."""
    return mask.corner(rows, -(-cols // (8 * mask.dtype.itemsize)))


def _read_mask(mask: Tile, rows: int, cols: int) -> Array:
    packed = _words(mask, rows, cols).copy().view(np.uint8)
    return np.unpackbits(packed, axis=1, count=cols, bitorder="little")


def _pack(truth: Array, dst: Tile, step: int) -> Array:
    """Write rows of bits, filled up with zeros to a multiple of `step`. Returns the bytes that hold them."""
    rows, cols = truth.shape
    room = 8 * dst.dtype.itemsize * dst.whole.shape[1]
    packed: Array = _words(dst, rows, max(cols, min(cols + -cols % step, room))).view(np.uint8)
    used = -(-cols // 8)
    packed[:, :used] = np.packbits(truth, axis=1, bitorder="little")
    packed[:, used:] = 0
    return packed


def _compare_a5(left: Array, right: Any, dst: Tile, mode: CmpMode) -> None:
    _pack(COMPARE[mode](left, right), dst, 256 if left.itemsize == 1 else 128)


def _compare_a3(left: Array, right: Any, dst: Tile, mode: CmpMode) -> None:
    """It has only equality for i32, nothing but f16 for 16 bits, and no `ne`."""
    if left.dtype.kind in "iu" and left.itemsize == 2:
        left, right = left.view(np.float16), np.asarray(right).view(np.float16)
    equal = mode is CmpMode.NE or left.dtype.kind in "iu"
    truth = COMPARE[CmpMode.EQ if equal else mode](left, right)
    # The last repeat may read on into the next row, or the next tile.
    undefined(_pack(truth, dst, REPEAT_BYTES // left.itemsize)[:, -(-truth.shape[1] // 8) :])
    if mode is CmpMode.NE:
        rows = bits(dst.whole[: len(truth)])
        np.invert(rows, out=rows)


def _compared(arch: Arch, src: Tile, *others: Tile) -> tuple[int, int]:
    if arch is Arch.A5:
        return src.rows, src.cols
    cols = src.cols + -src.cols % (REPEAT_BYTES // src.dtype.itemsize)
    return src.rows, min(cols, *(tile.whole.shape[1] for tile in (src, *others)))


_COMPARE_ON = {Arch.A3: _compare_a3, Arch.A5: _compare_a5}


@semantics("pto.tcmp", note=_WHOLE_REPEATS)
def tcmp(src0: Tile, src1: Tile, dst: Tile, cmp_mode: CmpMode, arch: Arch) -> None:
    if src0.rows and src0.cols:
        shape = _compared(arch, src0, src1)
        _COMPARE_ON[arch](src0.corner(*shape), src1.corner(*shape), dst, cmp_mode)


@semantics("pto.tcmps", note=_WHOLE_REPEATS)
def tcmps(src: Tile, scalar: Any, dst: Tile, cmp_mode: CmpMode, arch: Arch) -> None:
    if src.rows and src.cols:
        _COMPARE_ON[arch](src.corner(*_compared(arch, src)), as_element(scalar, src.dtype), dst, cmp_mode)


@semantics("pto.tsel", "pto.tpartsel")
def tsel(mask: Tile, src0: Like, src1: Like, dst: Valid) -> None:
    if dst.size:
        dst[...] = np.where(_read_mask(mask, *dst.shape), src0, src1)


@semantics("pto.tsels")
def tsels(mask: Tile, src: Like, scalar: Any, dst: Valid) -> None:
    if dst.size:
        dst[...] = np.where(_read_mask(mask, *dst.shape), src, as_element(scalar, dst.dtype))
