"""Quantisation to 8-bit integers, and the way back."""

import numpy as np

from ptodialect.executor.elements import bits
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.executor.rounding import to_integers
from ptodialect.ir.enums import RoundMode


@semantics(
    "pto.tquant",
    note="Multiplies by `fp`, as a device and the simulator do; the ISA manual divides. "
    "`INT8_SYM` clamps to signed bytes, and `INT8_ASYM` to unsigned ones.",
)
def tquant(src: Like, fp: Tile, offset: Tile | None, dst: Valid) -> None:
    if not dst.size:
        return
    values = src * fp.corner(1 if fp.rows == 1 else len(dst), 1).astype(np.float32)
    if offset is not None:
        values += offset.corner(1 if offset.rows == 1 else len(dst), 1)
    dtype = np.dtype(np.int8 if offset is None else np.uint8)
    bits(dst)[...] = to_integers(values, dtype, RoundMode.RINT, saturate=True)


@semantics("pto.tdequant")
def tdequant(src: Like, scale: Tile, offset: Tile, dst: Valid) -> None:
    if dst.size:
        np.multiply(src - offset.corner(len(dst), 1), scale.corner(len(dst), 1), out=dst)
