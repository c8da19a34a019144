"""Gathers from global memory and scatters to it."""

from math import prod

import numpy as np

from ptodialect.executor.elements import Array, bits
from ptodialect.executor.faults import by, out_of_bounds
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.ir.enums import Coalesce, GatherOob, ScatterAtomicOp, ScatterOob
from ptodialect.ir.target import Arch

_COMBINE = {ScatterAtomicOp.ADD: np.add, ScatterAtomicOp.MAX: np.maximum, ScatterAtomicOp.MIN: np.minimum}
_NOTE = "Indices are unsigned. With the out-of-bounds mode `undefined`, one beyond the table is an error."


def _indices(idx: Tile | View, rows: int, cols: int, by_row: bool) -> Array:
    """One index for each element, or a column with one for each row, which are adjacent words."""
    if isinstance(idx, View):
        if by_row:
            return idx.strided((rows, 1), (1, 1))
        return idx.strided((rows, cols), (idx.strides[-2] if len(idx.strides) > 1 else cols, 1))
    if not by_row:
        return idx.corner(rows, cols)
    if len(words := idx.flat) < rows:
        raise out_of_bounds(f"a {by(idx.layout.shape)} tile does not hold {rows} indices")
    return words[:rows, None]


def _places(
    mem: View, idx: Tile | View, tile: Tile, by_row: bool, mode: GatherOob | ScatterOob, arch: Arch
) -> tuple[Array, Array]:
    """Which elements of a tile have a place in the table, and the offsets of those places."""
    rows, cols = shape = tile.rows, tile.cols
    given = _indices(idx, rows, cols, by_row)
    indices = bits(given).astype(np.int64)
    axes, pitch = mem.shape, 1
    if by_row:
        if cols > mem.shape[-1]:
            raise out_of_bounds(f"rows of {cols} elements do not fit in a {by(mem.shape)} table")
        if arch is Arch.A5 and tile.layout.space == "vec":
            axes, pitch = mem.shape[-2:-1], cols
        else:
            axes, pitch = mem.shape[:-1], mem.strides[-2] if len(mem.strides) > 1 else 0
    count = prod(max(size, 0) for size in axes)
    if count and mode.name in ("CLAMP", "WRAP"):
        indices = np.minimum(indices, count - 1) if mode.name == "CLAMP" else indices % count
    inside = indices < count
    if mode.name not in ("ZERO", "SKIP") and not inside.all():
        row, col = np.argwhere(~inside)[0]
        raise out_of_bounds(
            f"the index for {f'row {row}' if by_row else f'({row}, {col})'} is {given[row, col]}, "
            f"and the table in {mem.buffer.name} has {count} {'rows' if by_row else 'elements'}"
        )
    inside = np.broadcast_to(inside, shape)
    return inside, (indices * pitch + np.arange(cols) if by_row else indices)[inside]


@semantics("pto.mgather", note=_NOTE)
def mgather(
    arch: Arch, mem: View, idx: Tile | View, dst: Tile, coalesce: Coalesce, gather_oob: GatherOob
) -> None:
    if not (dst.rows and dst.cols):
        return
    by_row = coalesce is Coalesce.ROW
    inside, offsets = _places(mem, idx, dst, by_row, gather_oob, arch)
    values = np.zeros(inside.shape, dst.dtype)
    values[inside] = mem.take(offsets)
    if dst.layout.space == "mat":
        if not by_row or gather_oob is GatherOob.ZERO:
            dst.whole[...] = 0
        dst.load(values)
    else:
        dst.out[...] = values


@semantics(
    "pto.mscatter",
    note=f"{_NOTE} Of two writes to one place, the later wins; on A5 a device promises that only "
    "where `scatterConflict` is not `default`.",
)
def mscatter(
    arch: Arch,
    src: Tile,
    idx: Tile,
    mem: View,
    coalesce: Coalesce | None,
    scatter_atomic_op: ScatterAtomicOp,
    scatter_oob: ScatterOob,
) -> None:
    if src.rows and src.cols:
        inside, offsets = _places(mem, idx, src, coalesce is not Coalesce.ELEM, scatter_oob, arch)
        mem.put(offsets, src.valid[inside], _COMBINE.get(scatter_atomic_op))
