"""Ops that repeat one value along each row, or one row down the tile."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodialect.executor.arithmetic import divide, exp_of_difference
from ptodialect.executor.declarations import tile_type
from ptodialect.executor.elements import Array
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.ir.enums import BLayout
from ptodialect.ir.hardware import BLOCK_BYTES

_BY_ROW = {
    "pto.trowexpandadd": np.add,
    "pto.trowexpandsub": np.subtract,
    "pto.trowexpandmul": np.multiply,
    "pto.trowexpanddiv": divide,
    "pto.trowexpandmax": np.maximum,
    "pto.trowexpandmin": np.minimum,
    "pto.trowexpandexpdif": exp_of_difference,
}


@semantics("pto.trowexpand")
def trowexpand(src: Tile, dst: Valid) -> None:
    dst[...] = src.corner(len(dst), 1)


@semantics("pto.tcolexpand")
def tcolexpand(src: Tile, dst: Valid) -> None:
    dst[...] = src.corner(1, dst.shape[1])


def _by_column(op: Any) -> bool:
    """The usual form: `src1` has one element for each row."""
    return tile_type(op.src1.type).blayout is BLayout.COL_MAJOR


@semantics("pto.trowexpandadd", when=_by_column)
def trowexpandadd(src0: Like, src1: Tile, dst: Valid) -> None:
    np.add(src0, src1.corner(len(dst), 1), out=dst)


@semantics("pto.trowexpandsub", when=_by_column)
def trowexpandsub(src0: Like, src1: Tile, dst: Valid) -> None:
    np.subtract(src0, src1.corner(len(dst), 1), out=dst)


@semantics("pto.trowexpandmul", when=_by_column)
def trowexpandmul(src0: Like, src1: Tile, dst: Valid) -> None:
    np.multiply(src0, src1.corner(len(dst), 1), out=dst)


@semantics("pto.trowexpanddiv", when=_by_column)
def trowexpanddiv(src0: Like, src1: Tile, dst: Valid) -> None:
    divide(src0, src1.corner(len(dst), 1), out=dst)


@semantics("pto.trowexpandmax", when=_by_column)
def trowexpandmax(src0: Like, src1: Tile, dst: Valid) -> None:
    np.maximum(src0, src1.corner(len(dst), 1), out=dst)


@semantics("pto.trowexpandmin", when=_by_column)
def trowexpandmin(src0: Like, src1: Tile, dst: Valid) -> None:
    np.minimum(src0, src1.corner(len(dst), 1), out=dst)


@semantics("pto.trowexpandexpdif", when=_by_column)
def trowexpandexpdif(src0: Like, src1: Tile, dst: Valid) -> None:
    exp_of_difference(src0, src1.corner(len(dst), 1), out=dst)


def _spread(tile: Tile, rows: int, cols: int) -> Array:
    if tile.layout.order == "col" or tile.cols == 1:
        return tile.corner(rows, 1)
    block = tile.corner(rows, min(cols, BLOCK_BYTES // tile.dtype.itemsize))
    return block[:, np.arange(cols) % block.shape[1]]


@semantics(
    *_BY_ROW,
    given={"combine": lambda op: _BY_ROW[op.name]},
    note="A row-major operand's 32-byte block repeats along the row, as the ISA manual says.",
)
def combine_by_row(combine: Callable[..., Any], src0: Tile, src1: Tile, dst: Valid) -> None:
    """Either operand may be the narrow one."""
    if not dst.size:
        return
    if src0.layout.order == "row" and src0.cols >= dst.shape[1]:
        combine(src0.corner(*dst.shape), _spread(src1, *dst.shape), out=dst)
    else:
        combine(_spread(src0, *dst.shape), src1.corner(*dst.shape), out=dst)


@semantics("pto.tcolexpandadd")
def tcolexpandadd(src0: Like, src1: Tile, dst: Valid) -> None:
    np.add(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandsub")
def tcolexpandsub(src0: Like, src1: Tile, dst: Valid) -> None:
    np.subtract(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandmul")
def tcolexpandmul(src0: Like, src1: Tile, dst: Valid) -> None:
    np.multiply(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpanddiv")
def tcolexpanddiv(src0: Like, src1: Tile, dst: Valid) -> None:
    divide(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandmax")
def tcolexpandmax(src0: Like, src1: Tile, dst: Valid) -> None:
    np.maximum(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandmin")
def tcolexpandmin(src0: Like, src1: Tile, dst: Valid) -> None:
    np.minimum(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandexpdif")
def tcolexpandexpdif(src0: Like, src1: Tile, dst: Valid) -> None:
    exp_of_difference(src0, src1.corner(1, dst.shape[1]), out=dst)
