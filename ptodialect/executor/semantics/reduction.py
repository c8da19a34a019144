"""Reductions of each row, or of each column, over the source's valid region."""

from functools import lru_cache

import numpy as np

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics
from ptodialect.executor.semantics._blocks import copied_cols
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.ops.vector_words import REPEAT_BYTES
from ptodialect.ir.target import Arch

_HALVES = 128
"""In one repeat, or one register."""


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


def _runs(src: Array, width: int, rest: int) -> Array:
    """The columns in runs of `width`, one run after another along axis 0, and filled up with `rest`."""
    padded = np.pad(src, ((0, 0), (0, -src.shape[1] % width)), constant_values=rest)
    return padded.reshape(len(src), -1, width).swapaxes(0, 1)


def _in_turn(combine: np.ufunc, lines: Array) -> Array:
    """Line after line, rounding at every step. With a single column, `reduce` would sum in pairs."""
    last: Array = combine.reduce(lines, 0) if lines[0].size > 1 else combine.accumulate(lines)[-1]
    return last


def _in_pairs(lines: Array, spare: int) -> Array:
    """A sum of neighbours, of their sums, and so on. An odd line out joins the sum at index `spare`."""
    while len(lines) > 1:
        sums = lines[:-1:2] + lines[1::2]
        if len(lines) % 2:
            sums[spare] += lines[-1]
        lines = sums
    total: Array = lines[0]
    return total


@semantics(
    "pto.trowsum",
    note="Halves are summed in f32 within each 128, and in f16 across them. f32 is summed in another order "
    "than a device's.",
)
def trowsum(src: Valid, dst: Tile, arch: Arch) -> None:
    if not src.size:
        return
    if src.dtype.kind in "iu" or src.shape[1] <= _HALVES:
        _put_column(dst, np.add.reduce(src, 1, _wide(src)))
    elif arch is Arch.A5:
        sums = np.add.reduce(_runs(src, _HALVES, 0), 2, np.float32).astype(src.dtype)
        _put_column(dst, _in_turn(np.add, sums))
    else:
        runs = _runs(src, _HALVES, 0)
        whole = src.shape[1] // _HALVES
        # What is left over after the whole pairs of runs joins the first sum.
        sums = runs[: whole - 1 : 2] + runs[1:whole:2] if whole > 1 else runs[:1].copy()
        for run in runs[max(whole - whole % 2, 1) :]:
            sums[0] += run
        _put_column(dst, np.add.reduce(_in_pairs(sums, -1), 1, np.float32))


@lru_cache(maxsize=64)
def _ones(count: int) -> Array:
    return np.ones(count, np.float32)


@semantics("pto.trowsum", when=lambda op: element_name(op.src.type) == "f32")
def trowsum_f32(src: Valid, dst: Tile) -> None:
    """As a product, which BLAS does in a third of the time of a reduction."""
    if src.size:
        _put_column(dst, src.dot(_ones(src.shape[1])))


@semantics("pto.trowprod")
def trowprod(src: Valid, dst: Tile, arch: Arch) -> None:
    """A2/A3 multiplies the blocks of a row and then, in f32, the lanes. A5 folds a register in halves."""
    if not src.size:
        return
    width = (BLOCK_BYTES if arch is Arch.A3 else REPEAT_BYTES) // src.itemsize
    lanes = _in_turn(np.multiply, _runs(src, width, 1))
    while arch is Arch.A5 and (width := width // 2):
        lanes = lanes[:, :width] * lanes[:, width:]
    _put_column(dst, np.multiply.reduce(lanes, 1, _wide(src)))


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


def _down_columns(combine: np.ufunc, src: Array, arch: Arch) -> Array:
    """A2/A3 takes row after row. A5 combines each two rows after the first before it takes them."""
    if arch is Arch.A5 and src.dtype.kind not in "iu" and (pairs := (len(src) - 1) // 2):
        lines = np.empty((len(src) - pairs, src.shape[1]), src.dtype)
        lines[0], lines[-1] = src[0], src[-1]
        combine(src[1:-1:2], src[2::2], out=lines[1 : 1 + pairs])
        src = lines
    return _in_turn(combine, src)


def _put_reduced(src: Tile, dst: Tile, values: Array, arch: Arch) -> None:
    """A2/A3 begins with a copy of the first row, whose last block it takes whole."""
    if (cols := copied_cols(arch, src.cols, src, dst)) > src.cols:
        values = np.concatenate([values, src.corner(1, cols)[0, src.cols :]])
    _put_row(dst, values)


@semantics("pto.tcolsum", note="Adds in the element type, in the device's order.")
def tcolsum(src: Tile, dst: Tile, is_binary: bool | None, arch: Arch) -> None:
    if not (src.rows and src.cols):
        return
    if is_binary:
        _put_reduced(src, dst, _in_pairs(src.valid, 0 if arch is Arch.A3 else -1), arch)
    else:
        _put_reduced(src, dst, _down_columns(np.add, src.valid, arch), arch)


@semantics("pto.tcolprod")
def tcolprod(src: Tile, dst: Tile, arch: Arch) -> None:
    if src.rows and src.cols:
        _put_reduced(src, dst, _down_columns(np.multiply, src.valid, arch), arch)


@semantics("pto.tcolmax")
def tcolmax(src: Tile, dst: Tile, arch: Arch) -> None:
    if src.rows and src.cols:
        _put_reduced(src, dst, np.maximum.reduce(src.valid, 0), arch)


@semantics("pto.tcolmin")
def tcolmin(src: Tile, dst: Tile, arch: Arch) -> None:
    if src.rows and src.cols:
        _put_reduced(src, dst, np.minimum.reduce(src.valid, 0), arch)


@semantics("pto.tcolargmax")
def tcolargmax(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_row(dst, src.argmax(0))


@semantics("pto.tcolargmin")
def tcolargmin(src: Valid, dst: Tile) -> None:
    if src.size:
        _put_row(dst, src.argmin(0))
