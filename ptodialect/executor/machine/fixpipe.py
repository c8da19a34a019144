"""The conversion of values on their way out of the accumulator.

A quantisation word holds a float32 scale in its low half, a shift in bits 32 to 35, and a signed
offset in bits 37 to 45.
"""

import numpy as np

from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.machine.tiles import Tile


def fixpipe(values: Array, dtype: DType, words: Array | None, relu: bool) -> Array:
    """Convert accumulator values. `words` hold the quantisation of each column, or of all."""
    if words is not None:
        if dtype == np.int16:
            shift = (words >> 32 & 0xF).astype(np.int32) + 1
            values = np.clip(values >> shift, -(2**15), 2**15 - 1)
        else:
            scale = (words & 0xFFFF_FFFF).astype(np.uint32).view(np.float32)
            values = values.astype(np.float32) * scale
            if dtype.kind in "iu":
                offset = ((words >> 37 & 0x1FF).astype(np.int16) << 7) >> 7
                limits = np.iinfo(dtype)
                values = np.clip(np.nan_to_num(np.rint(values + offset)), limits.min, limits.max)
            elif dtype == np.float16:
                limit = np.finfo(dtype).max
                values = np.where(np.isfinite(values), np.clip(values, -limit, limit), values)
    if relu:
        values = np.where(values > 0, values, np.zeros((), values.dtype))
    return values.astype(dtype, copy=False)


def column_words(fp: Tile, count: int) -> Array:
    """A scaling tile's words. Their scales keep only ten bits of mantissa."""
    words: Array = bits(fp.part(0, 0, 1, count)).astype(np.uint64) & ~np.uint64(0x1FFF)
    return words
