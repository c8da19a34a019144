"""Sorting. A sorted tile holds 8-byte pairs of a value and its index, largest value first.

Pairs move as integers, so that index bits which look like a denormal or a NaN survive.
"""

import numpy as np

from ptodialect.executor.elements import Array, bits
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics
from ptodialect.executor.sanitizer import undefined

_RUN = 32
_PAIR_BYTES = 8
_LISTS = 4


def _write_pairs(dst: Tile, pairs: Array) -> None:
    elements = np.ascontiguousarray(pairs).view(dst.dtype)
    dst.corner(*elements.shape)[...] = elements


@semantics("pto.tsort32", selects=True, note="Of equal values, the one with the smaller index comes first.")
def tsort32(src: Valid, idx: Tile, dst: Tile) -> None:
    if not (src.size and dst.rows):
        return
    src = src[: dst.rows]
    rows, cols = src.shape
    indices = np.broadcast_to(bits(idx.corner(1 if idx.rows == 1 else rows, cols)), src.shape)
    runs = np.broadcast_to(np.arange(cols) // _RUN, src.shape)
    pairs = indices.astype(np.uint64) << 32 | bits(src)
    _write_pairs(dst, np.take_along_axis(pairs, np.lexsort((indices, -src, runs)), axis=1))
    # A last run that is short is padded, and written whole.
    step = _PAIR_BYTES // src.itemsize
    undefined(dst.whole[:rows, cols * step : (cols + -cols % _RUN) * step])


def _lists(elements: Array) -> tuple[Array, Array]:
    """The pairs in each row, and keys whose stable ascending order merges the rows.

    A merge looks only at the head of each list, so a value out of order waits for the least before it.
    """
    step = _PAIR_BYTES // elements.itemsize
    elements = elements[:, : elements.shape[1] // step * step].copy()
    return elements.view(np.uint64), -np.minimum.accumulate(elements[:, ::step], axis=1)


@semantics("pto.tmrgsort", selects=True, when=lambda op: len(op.srcs) == 1)
def tmrgsort_runs(srcs: tuple[Valid], block_len: int, dsts: tuple[Tile]) -> None:
    """Elements after the last whole group of four runs are left out."""
    if block_len <= 0 or block_len % 64:
        raise invalid(f"the block length must be a positive multiple of 64, not {block_len}")
    if groups := srcs[0].size // (_LISTS * block_len):
        runs = srcs[0][0, : groups * _LISTS * block_len].reshape(-1, block_len)
        pairs, keys = (array.reshape(groups, -1) for array in _lists(runs))
        merged = np.take_along_axis(pairs, keys.argsort(kind="stable"), axis=1)
        _write_pairs(dsts[0], merged.reshape(1, -1))


@semantics("pto.tmrgsort", selects=True, note="Of equal values, the one from the earlier list comes first.")
def tmrgsort(srcs: tuple[Valid, ...], dsts: tuple[Tile], excuted: Array, exhausted: bool) -> None:
    (dst,) = dsts
    pairs, keys = zip(*map(_lists, srcs), strict=True)
    sizes = [each.size for each in pairs]
    order = np.concatenate(keys, axis=None).argsort(kind="stable")
    count = dst.rows * dst.cols * dst.dtype.itemsize // _PAIR_BYTES
    if exhausted:
        count = min(count, order.argsort()[np.cumsum(sizes) - 1].min() + 1) if all(sizes) else 0
    taken = order[:count]
    _write_pairs(dst, np.concatenate(pairs, axis=None)[None, taken])
    # All of the valid row comes from the scratch, however little of that the merge wrote.
    undefined(dst.valid[:, taken.size * _PAIR_BYTES // dst.dtype.itemsize :])
    if exhausted:
        excuted[...] = np.bincount(np.repeat(np.arange(len(srcs)), sizes)[taken], minlength=_LISTS)
