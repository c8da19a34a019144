"""Quantisation to 8-bit integers, and the way back."""

import numpy as np

from ptodialect.executor.elements import Array, bits
from ptodialect.executor.faults import out_of_bounds
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.executor.rounding import to_integers
from ptodialect.ir.enums import QuantType, RoundMode
from ptodialect.ir.target import Arch


def _one_after_another(factors: Tile, rows: int) -> Array:
    """A column of the first elements in a tile's storage, whatever its shape."""
    if (flat := factors.flat).size < rows:
        raise out_of_bounds(f"{rows} rows need a factor each, and the tile has {flat.size}")
    return flat[:rows, None]


@semantics(
    "pto.tquant",
    note="Multiplies by `fp`, as a device and the simulator do; the ISA manual divides. "
    "`INT8_SYM` clamps to signed bytes, and `INT8_ASYM` to unsigned ones.",
)
def tquant(src: Like, fp: Tile, offset: Tile | None, dst: Valid, quant_type: QuantType, arch: Arch) -> None:
    if not dst.size:
        return
    values = src * _one_after_another(fp, len(dst)).astype(np.float32)
    if offset is not None:
        values += _one_after_another(offset, len(dst))
    if arch is Arch.A3:
        src[...] = values
    dtype = np.dtype(np.int8 if quant_type is QuantType.INT8_SYM else np.uint8)
    bits(dst)[...] = to_integers(values, dtype, RoundMode.RINT, saturate=True)


@semantics("pto.tdequant")
def tdequant(src: Like, scale: Tile, offset: Tile, dst: Valid) -> None:
    if dst.size:
        np.multiply(src - offset.corner(len(dst), 1), scale.corner(len(dst), 1), out=dst)
