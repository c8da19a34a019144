"""Ops that make a tile's contents: sequences, triangles, random bits and histograms."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, as_element, bits
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Out, Valid, semantics
from ptodialect.ir.target import Arch

_WORD = 0xFFFF_FFFF
_PHILOX_FACTORS = (0xD2511F53, 0xCD9E8D57)
_PHILOX_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_LANES = 64
_BINS = 256


@semantics("pto.tci")
def tci(s: int, descending: bool, dst: Tile, arch: Arch) -> None:
    steps = np.arange(dst.cols).astype(dst.dtype)
    start = as_element(s, dst.dtype)
    if descending and arch is Arch.A3:
        start = -start
    dst.corner(1, dst.cols)[...] = start - steps if descending else start + steps


@semantics("pto.ttri")
def ttri(diagonal: int, upper_or_lower: int, dst: Out) -> None:
    rows, cols = dst.shape
    distance = np.arange(cols) - np.arange(rows)[:, None]
    dst[...] = distance >= diagonal if upper_or_lower else distance <= diagonal


def _philox(key: tuple[int, ...], counter: tuple[int, ...], steps: Array, rounds: int) -> Array:
    """The four words of Philox4x32 at each of these distances from a 128-bit counter."""
    words, carry = [], steps.astype(np.uint64)
    for word in counter:
        carry = carry + (word & _WORD)
        words.append(carry & _WORD)
        carry >>= 32
    for turn in range(rounds):
        key0, key1 = ((k + turn * step) & _WORD for k, step in zip(key, _PHILOX_KEY_STEPS, strict=True))
        low, high = words[0] * _PHILOX_FACTORS[0], words[2] * _PHILOX_FACTORS[1]
        words = [high >> 32 ^ words[1] ^ key0, high & _WORD, low >> 32 ^ words[3] ^ key1, low & _WORD]
    return np.stack(words, axis=-1).astype(np.uint32)


@semantics(
    "pto.trandom",
    given={
        "key": lambda op: (op.key0, op.key1),
        "counter": lambda op: (op.counter0, op.counter1, op.counter2, op.counter3),
    },
    note="Philox4x32, with the four words of each counter side by side. The ISA manual names no order, "
    "so this follows the device code; the simulator differs.",
)
def trandom(key: tuple[int, ...], counter: tuple[int, ...], rounds: int, dst: Out) -> None:
    if dst.size:
        rows, cols = dst.shape
        # A device advances by a register for each pass over a row, and by less for the last pass.
        row_step = (cols - 1) // (4 * _LANES) * _LANES + (cols - 1) % _LANES + 1
        steps = np.arange(rows)[:, None] * row_step + np.arange(-(-cols // 4))
        bits(dst)[...] = _philox(key, counter, steps, rounds).reshape(rows, -1)[:, :cols]


def _counted_byte(op: Any) -> int:
    return int(type(op).counted_byte.value(op.site()))


@semantics(
    "pto.thistogram",
    given={"byte": _counted_byte},
    note="The counts are cumulative, as on a device and in the simulator; the ISA manual has plain counts.",
)
def thistogram(src: Valid, idx: Tile, dst: Tile, byte: int) -> None:
    if not (len(src) and dst.cols):
        return
    words, rows = bits(src), len(src)
    counted = np.ones(src.shape, np.bool_)
    for place, higher in enumerate(range(src.itemsize - 1, byte, -1)):
        wanted = idx.corner(rows, 1) if src.itemsize == 2 else idx.corner(3 - byte, 1)[place]
        counted &= words >> 8 * higher & 0xFF == bits(wanted)
    bins = np.arange(rows)[:, None] * _BINS + (words >> 8 * byte & 0xFF)
    counts = np.bincount(bins[counted], minlength=rows * _BINS)
    dst.corner(rows, _BINS)[...] = counts.reshape(rows, _BINS).cumsum(axis=1)
