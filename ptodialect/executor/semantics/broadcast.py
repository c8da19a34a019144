"""Ops that repeat one value along each row, or one row down the tile."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodialect.executor.arithmetic import divide, exp_of_difference
from ptodialect.executor.declarations import is_tile, tile_type
from ptodialect.executor.elements import Array
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.executor.semantics._blocks import copied_cols
from ptodialect.ir.enums import BLayout
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.target import Arch

_BY_ROW = {
    "pto.trowexpandadd": np.add,
    "pto.trowexpandsub": np.subtract,
    "pto.trowexpandmul": np.multiply,
    "pto.trowexpanddiv": divide,
    "pto.trowexpandmax": np.maximum,
    "pto.trowexpandmin": np.minimum,
    "pto.trowexpandexpdif": exp_of_difference,
}
_BY_COLUMN = {
    "pto.tcolexpandadd": np.add,
    "pto.tcolexpandsub": np.subtract,
    "pto.tcolexpandmul": np.multiply,
    "pto.tcolexpanddiv": divide,
    "pto.tcolexpandmax": np.maximum,
    "pto.tcolexpandmin": np.minimum,
    "pto.tcolexpandexpdif": exp_of_difference,
}


@semantics("pto.trowexpand")
def trowexpand(src: Tile, dst: Valid) -> None:
    dst[...] = src.corner(len(dst), 1)


@semantics("pto.tcolexpand")
def tcolexpand(src: Tile, dst: Tile, arch: Arch) -> None:
    row = src.corner(1, copied_cols(arch, dst.cols, src, dst))
    dst.corner(dst.rows, row.shape[1])[...] = row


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
    if tile.layout.order == "col":
        return tile.corner(rows, 1)
    block = tile.corner(rows, min(cols, BLOCK_BYTES // tile.dtype.itemsize))
    return block[:, np.arange(cols) % block.shape[1]]


@semantics(
    *_BY_ROW,
    given={"combine": lambda op: _BY_ROW[op.name]},
    note="A row-major operand's 32-byte block repeats along the row, as the ISA manual says.",
)
def combine_by_row(combine: Callable[..., Any], src0: Tile, src1: Tile, dst: Valid, arch: Arch) -> None:
    """The operand that has the valid shape of `dst` is the full one. Of two, A2/A3 takes the wider."""
    if not dst.size:
        return
    fits0, fits1 = ((src.rows, src.cols) == dst.shape and src.layout.order == "row" for src in (src0, src1))
    if not fits1 or (fits0 and (arch is Arch.A5 or src0.layout.cols >= src1.layout.cols)):
        combine(src0.corner(*dst.shape), _spread(src1, *dst.shape), out=dst)
    else:
        combine(_spread(src0, *dst.shape), src1.corner(*dst.shape), out=dst)


def _by_one_row(op: Any) -> bool:
    """The usual form, in which only `src1` can be the row that is repeated."""
    return is_tile(op.src1.type) and (op.src1.type.shape[0] == 1 or op.src1.type.valid[0] == 1)


@semantics("pto.tcolexpandadd", when=_by_one_row)
def tcolexpandadd(src0: Like, src1: Tile, dst: Valid) -> None:
    np.add(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandsub", when=_by_one_row)
def tcolexpandsub(src0: Like, src1: Tile, dst: Valid) -> None:
    np.subtract(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandmul", when=_by_one_row)
def tcolexpandmul(src0: Like, src1: Tile, dst: Valid) -> None:
    np.multiply(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpanddiv", when=_by_one_row)
def tcolexpanddiv(src0: Like, src1: Tile, dst: Valid) -> None:
    divide(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandmax", when=_by_one_row)
def tcolexpandmax(src0: Like, src1: Tile, dst: Valid) -> None:
    np.maximum(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandmin", when=_by_one_row)
def tcolexpandmin(src0: Like, src1: Tile, dst: Valid) -> None:
    np.minimum(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics("pto.tcolexpandexpdif", when=_by_one_row)
def tcolexpandexpdif(src0: Like, src1: Tile, dst: Valid) -> None:
    exp_of_difference(src0, src1.corner(1, dst.shape[1]), out=dst)


@semantics(*_BY_COLUMN, given={"combine": lambda op: _BY_COLUMN[op.name]})
def combine_by_column(combine: Callable[..., Any], src0: Tile, src1: Tile, dst: Valid) -> None:
    """The first row of `src0` is the one repeated if only `src1` has the valid shape of `dst`."""
    swapped = (src0.rows, src0.cols) != dst.shape == (src1.rows, src1.cols)
    rows, cols = dst.shape
    combine(src0.corner(1 if swapped else rows, cols), src1.corner(rows if swapped else 1, cols), out=dst)
