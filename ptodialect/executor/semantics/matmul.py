"""Matrix products. Each is summed in f32 or i32, and only then added to the accumulator."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array
from ptodialect.executor.machine.packing import check_read, note_written, packed
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.rounding import from_hif8, to_tf32
from ptodialect.executor.semantics.movement import tensor_result
from ptodialect.ir.cases import CaseAttr
from ptodialect.ir.ops.matmul import TF32_MODE

# The longest sum of 8-bit products that float32, and so BLAS, is sure to get exactly.
_EXACT_IN_F32 = 256
_HIF8 = "!pto.hif8"
_F32 = np.dtype(np.float32)


def factor(tile: Tile, rows: int, cols: int) -> Array:
    """An operand, where the cube unit looks for it."""
    tile = packed(tile, rows, cols)
    if tile.shadow is not None:
        check_read(tile, rows, cols)
    return tile.corner(rows, cols)


def write_product(dst: Tile, values: Array, *, accumulating: bool = False) -> None:
    rows, cols = values.shape
    if accumulating:
        sums = factor(dst, rows, cols)
        np.add(sums, values, sums)
        return
    dst = packed(dst, rows, cols)
    (dst.out if rows == dst.rows and cols == dst.cols else dst.corner(rows, cols))[...] = values
    if dst.shadow is not None:
        note_written(dst, rows, cols)


def product(lhs: Tile, rhs: Tile, tf32: str | None = None) -> Array:
    """The left tile's valid shape gives m and k, and the right one's gives n."""
    left, right = factor(lhs, lhs.rows, lhs.cols), factor(rhs, lhs.cols, rhs.cols)
    if left.dtype is _F32 is right.dtype:
        if tf32 is not None:
            left, right = (to_tf32(side, tf32 == "round_away") for side in (left, right))
        return left @ right
    if lhs.layout.element == _HIF8:
        left, right = from_hif8(left), from_hif8(right)
    integers = left.dtype.kind in "iu"
    exact = np.float64 if integers and (lhs.cols > _EXACT_IN_F32 or left.itemsize > 1) else np.float32
    sums: Array = left.astype(exact, copy=False) @ right.astype(exact, copy=False)
    return sums.astype(np.int32) if integers else sums


def _unmodelled(op: Any) -> str | None:
    elements = {str(getattr(value.type, "element", "")) for value in op.operands}
    if raw := [name for name in sorted(elements) if name.startswith("!pto.") and name != _HIF8]:
        return f"products of {raw[0]} elements are not modelled"
    return tensor_result(op)


def _tf32_mode(op: Any) -> str | None:
    """By its word, since its enum would bring the micro level in."""
    mode = TF32_MODE.heeded(op) if TF32_MODE in op.declaration().history else None
    return str(mode.data) if isinstance(mode, CaseAttr) and mode.name == "pto.tf32_mode" else None


_TF32 = {"tf32": _tf32_mode}


@semantics("pto.tmatmul", "pto.tgemv", refuse=_unmodelled, given=_TF32)
def tmatmul(lhs: Tile, rhs: Tile, dst: Tile, tf32: str | None) -> None:
    write_product(dst, product(lhs, rhs, tf32))


@semantics(
    "pto.tmatmul.acc",
    "pto.tgemv.acc",
    refuse=_unmodelled,
    given=_TF32,
    note="Adds to `dst`, and never reads `acc_in`.",
)
def tmatmul_acc(lhs: Tile, rhs: Tile, dst: Tile, tf32: str | None) -> None:
    write_product(dst, product(lhs, rhs, tf32), accumulating=True)


@semantics("pto.tmatmul.bias", "pto.tgemv.bias", refuse=_unmodelled, given=_TF32)
def tmatmul_bias(a: Tile, b: Tile, bias: Tile, dst: Tile, tf32: str | None) -> None:
    result = product(a, b, tf32)
    write_product(dst, result + bias.corner(1, b.cols).astype(result.dtype, copy=False))
