"""Gathers from global memory and scatters to it."""

from math import prod
from typing import Any

import numpy as np

from ptodialect.executor.declarations import tile_type
from ptodialect.executor.elements import Array, bits
from ptodialect.executor.faults import by, out_of_bounds
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Valid, semantics
from ptodialect.ir.enums import Coalesce, GatherOob, ScatterAtomicOp, ScatterOob

_COMBINE = {ScatterAtomicOp.ADD: np.add, ScatterAtomicOp.MAX: np.maximum, ScatterAtomicOp.MIN: np.minimum}
_NOTE = "Indices are unsigned. With the out-of-bounds mode `undefined`, one beyond the table is an error."


def _indices(idx: Tile | View, rows: int, cols: int, by_row: bool) -> Array:
    """One index for each element, or a column with one for each row."""
    if isinstance(idx, View):
        lying = by_row and idx.shape[-1] >= rows
        return idx.read((1, rows)).T if lying else idx.read((rows, 1 if by_row else cols))
    lying = by_row and idx.layout.order == "row" and idx.rows < rows
    return idx.corner(1, rows).T if lying else idx.corner(rows, 1 if by_row else cols)


def _places(
    mem: View, idx: Tile | View, shape: tuple[int, ...], by_row: bool, mode: GatherOob | ScatterOob
) -> tuple[Array, Array]:
    """Which elements of a tile have a place in the table, and the offsets of those places."""
    rows, cols = shape
    given = _indices(idx, rows, cols, by_row)
    indices = bits(given).astype(np.int64)
    axes = (mem.shape[:-1] or (1,)) if by_row else mem.shape
    count = prod(max(size, 0) for size in axes)
    if by_row and cols > mem.shape[-1]:
        raise out_of_bounds(f"rows of {cols} elements do not fit in a {by(mem.shape)} table")
    if count and mode.name in ("CLAMP", "WRAP"):
        indices = np.minimum(indices, count - 1) if mode.name == "CLAMP" else indices % count
    inside = indices < count
    if mode.name not in ("ZERO", "SKIP") and not inside.all():
        row, col = np.argwhere(~inside)[0]
        raise out_of_bounds(
            f"the index for {f'row {row}' if by_row else f'({row}, {col})'} is {given[row, col]}, "
            f"and the table in {mem.buffer.name} has {count} {'rows' if by_row else 'elements'}"
        )
    offsets = np.zeros(shape, np.int64)
    if inside.any():
        for position, stride in zip(np.unravel_index(indices * inside, axes), mem.strides, strict=False):
            offsets += position * stride
    if by_row:
        offsets += np.arange(cols) * mem.strides[-1]
    inside = np.broadcast_to(inside, shape)
    return inside, offsets[inside]


@semantics("pto.mgather", note=_NOTE)
def mgather(mem: View, idx: Tile | View, dst: Valid, coalesce: Coalesce, gather_oob: GatherOob) -> None:
    if dst.size:
        inside, offsets = _places(mem, idx, dst.shape, coalesce is Coalesce.ROW, gather_oob)
        dst[...] = 0
        dst[inside] = mem.take(offsets)


def _scatters_rows(op: Any) -> bool:
    """Without `coalesce`, an index tile of the source's valid shape has an index for each element."""
    if op.coalesce is None:
        return tile_type(op.idx.type).valid[1] != tile_type(op.src.type).valid[1]
    return op.coalesce is Coalesce.ROW


@semantics(
    "pto.mscatter",
    given={"by_row": _scatters_rows},
    note=f"{_NOTE} Of two writes to one place, the later wins.",
)
def mscatter(
    src: Valid,
    idx: Tile,
    mem: View,
    by_row: bool,
    scatter_atomic_op: ScatterAtomicOp,
    scatter_oob: ScatterOob,
) -> None:
    if src.size:
        inside, offsets = _places(mem, idx, src.shape, by_row, scatter_oob)
        mem.put(offsets, src[inside], _COMBINE.get(scatter_atomic_op))
