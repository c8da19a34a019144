"""Matrix products. Each is summed in f32 or i32, and only then added to the accumulator."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.semantics.movement import tensor_result

# The longest sum of 8-bit products that float32, and so BLAS, is sure to get exactly.
_EXACT_IN_F32 = 256
_F32 = np.dtype(np.float32)


def product(lhs: Tile, rhs: Tile) -> Array:
    """The left tile's valid shape gives m and k, and the right one's gives n."""
    left, right = lhs.valid, rhs.corner(lhs.cols, rhs.cols)
    if left.dtype is _F32 is right.dtype:
        return left @ right
    integers = left.dtype.kind in "iu"
    exact = np.float64 if integers and (lhs.cols > _EXACT_IN_F32 or left.itemsize > 1) else np.float32
    sums: Array = left.astype(exact, copy=False) @ right.astype(exact, copy=False)
    return sums.astype(np.int32) if integers else sums


def _unmodelled(op: Any) -> str | None:
    elements = {str(getattr(value.type, "element", "")) for value in op.operands}
    if raw := [name for name in sorted(elements) if name.startswith("!pto.")]:
        return f"products of {raw[0]} elements are not modelled"
    return tensor_result(op)


@semantics("pto.tmatmul", "pto.tgemv", refuse=_unmodelled)
def tmatmul(lhs: Tile, rhs: Tile, dst: Tile) -> None:
    result = product(lhs, rhs)
    (dst.out if result.shape == (dst.rows, dst.cols) else dst.corner(*result.shape))[...] = result


@semantics(
    "pto.tmatmul.acc",
    "pto.tgemv.acc",
    refuse=_unmodelled,
    note="Adds to `acc_in`, as the simulator does; a device adds to `dst`.",
)
def tmatmul_acc(acc_in: Tile, lhs: Tile, rhs: Tile, dst: Tile) -> None:
    result = product(lhs, rhs)
    rows, cols = result.shape
    np.add(acc_in.corner(rows, cols), result, dst.corner(rows, cols))


@semantics("pto.tmatmul.bias", "pto.tgemv.bias", refuse=_unmodelled)
def tmatmul_bias(a: Tile, b: Tile, bias: Tile, dst: Tile) -> None:
    result = product(a, b)
    row = bias.corner(1, b.cols).astype(result.dtype, copy=False)
    np.add(result, row, out=dst.corner(*result.shape))
