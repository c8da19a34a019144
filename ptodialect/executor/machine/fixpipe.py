"""The conversion of values on their way out of the accumulator.

A quantisation word holds a float32 scale in its low half, of which ten bits of mantissa count, a shift in
bits 32 to 35, and a signed offset in bits 37 to 45. Bit 46, and not the element type, says whether 8-bit
results saturate as signed.
"""

import numpy as np

from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.machine.tiles import Tile

SIGNED = 1 << 46
_SCALE = 0xFFFF_E000


def fixpipe(values: Array, dtype: DType, words: Array | None, relu: bool) -> Array:
    """Convert accumulator values. `words` hold the quantisation of each column, or of all."""
    if words is not None:
        if dtype == np.int16:
            shift = (words >> 32 & 0xF).astype(np.int32) + 1
            values = np.clip(values >> shift, -(2**15), 2**15 - 1)
        else:
            values = values.astype(np.float32) * (words & _SCALE).astype(np.uint32).view(np.float32)
            if dtype.kind in "iu":
                offset = ((words >> 37 & 0x1FF).astype(np.int16) << 7) >> 7
                lowest = np.where(words & SIGNED, -128, 0)
                values = np.clip(np.nan_to_num(np.rint(values) + offset), lowest, lowest + 255).astype(
                    np.int16
                )
            elif dtype == np.float16:
                limit = np.finfo(dtype).max
                values = np.where(np.isfinite(values), np.clip(values, -limit, limit), values)
    if relu:
        values = np.where(values > 0, values, np.zeros((), values.dtype))
    return values.astype(dtype, copy=False)


def quantisation_words(fp: Tile, first: int, count: int, needed: int) -> Array:
    """`count` words of a scaling tile, which must hold the first `needed` of them."""
    held = max(min(count, fp.layout.cols - first), min(count, needed))
    return np.pad(bits(fp.part(0, first, 1, held)).astype(np.uint64), ((0, 0), (0, count - held)))
