"""The cube unit: loads of fractals into l0a and l0b, and products from there into l0c.

On A5 both inputs lie as NZ, the right one transposed: for each 32 bytes of depth, all the rows in turn.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array, dtype_of
from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine import configuration as bit
from ptodialect.executor.machine.configuration import bits_at, configuration_of, with_bits
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.dma import assign, bytes_of, in_memory
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.machine.tiles import Chip
from ptodialect.executor.registry import semantics
from ptodialect.executor.rounding import FP4, from_hif8, pack_nibbles, to_tf32, unpack_nibbles
from ptodialect.ir.elements import element_set
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.cube_loads import BYTES_PER_SCALE_BYTE, MX_GROUP
from ptodialect.ir.micro.enums import MadSaturation, Tf32Mode
from ptodialect.ir.micro.geometry import FRACTAL_ROWS, Grid, ProductShape, block_values
from ptodialect.ir.micro.mad import Scaled
from ptodialect.ir.target import Arch, arch_of

_GRID = {"grid": lambda op: op.grid()}
_DATA = {**_GRID, "c0": lambda op: block_values(op.source)}
_ON_A5 = "Refused on A2/A3, which has no such instruction."
_STARTS = f"`start_row` and `start_col` count fractals, as ptoas compiles them. {_ON_A5}"
_EXACT_IN_F32 = 256
_E8M0_BIAS = 127


def _not_on_a5(op: Any) -> str | None:
    return None if arch_of(op) is Arch.A5 else "A2/A3 has no such instruction"


@semantics("pto.mte_l1_l0a", "pto.mte_l1_l0b", given=_DATA, refuse=_not_on_a5, note=_STARTS)
@semantics(
    "pto.load_cbuf_to_ca",
    "pto.load_cbuf_to_cb",
    "pto.load_cbuf_to_ca_s4",
    "pto.load_cbuf_to_cb_s4",
    given=_DATA,
    refuse=_not_on_a5,
    note=_ON_A5,
)
def load(source: Pointer, destination: Pointer, grid: Grid, c0: int, transpose: int) -> None:
    values = bytes_of(source, grid.read)
    if not transpose:
        assign(bytes_of(destination, grid.written), values)
        return
    runs, rows = len(values), values.shape[1] // BLOCK_BYTES
    if rows % c0 or runs * c0 % FRACTAL_ROWS:
        side = max(c0, FRACTAL_ROWS)
        raise invalid(
            f"{rows}x{runs * c0} elements are no whole number of the {side}x{side} that it transposes"
        )
    target = bytes_of(destination, grid.transposed(c0))
    if not values.size:
        return
    packed = c0 > BLOCK_BYTES
    elements = unpack_nibbles(values) if packed else values.view(f"u{BLOCK_BYTES // c0}")
    turned = elements.reshape(runs, -1, c0, c0).transpose(1, 0, 3, 2).reshape(len(target), -1)
    assign(target, pack_nibbles(turned) if packed else np.ascontiguousarray(turned).view(np.uint8))


def _scale_load(memory: str, divisor: int) -> dict[str, Any]:
    return {**_GRID, "memory": lambda op: memory, "divisor": lambda op: divisor}


@semantics(
    "pto.mte_l1_l0a_mx",
    given=_scale_load("left_scale", BYTES_PER_SCALE_BYTE),
    refuse=_not_on_a5,
    note=_STARTS,
)
@semantics(
    "pto.mte_l1_l0b_mx",
    given=_scale_load("right_scale", BYTES_PER_SCALE_BYTE),
    refuse=_not_on_a5,
    note=_STARTS,
)
@semantics("pto.load_cbuf_to_ca_mx", given=_scale_load("left_scale", 1), refuse=_not_on_a5, note=_ON_A5)
@semantics("pto.load_cbuf_to_cb_mx", given=_scale_load("right_scale", 1), refuse=_not_on_a5, note=_ON_A5)
def load_scales(
    chip: Chip, source: Pointer, destination: Pointer, grid: Grid, memory: str, divisor: int
) -> None:
    scales = in_memory(chip, destination, memory, destination.address // divisor)
    assign(bytes_of(scales, grid.written), bytes_of(source, grid.read))


class Inputs(NamedTuple):
    """What is known of a product as it is lowered."""

    left: str
    right: str
    c0: int
    scaled: bool
    zigzag: bool
    """Whether the left input lies fractal row after fractal row, as on A2/A3."""


@cache
def _byte_values(element: str) -> Array:
    codes = np.arange(256, dtype=np.uint8)
    if element in FP4:
        return FP4[element].decode(unpack_nibbles(codes[:, None]))
    return from_hif8(codes) if element == "!pto.hif8" else codes.view(dtype_of(element)).astype(np.float32)


def _matrix(data: Array, element: str, rows: int, depth: int, zigzag: bool = False) -> Array:
    """The bytes of an input as `rows` by `depth` numbers, in f32."""
    blocks: Array
    if zigzag and rows > 1:
        blocks = data.reshape(rows // FRACTAL_ROWS, -1, FRACTAL_ROWS, BLOCK_BYTES).swapaxes(1, 2)
    else:
        blocks = data.reshape(-1, rows, BLOCK_BYTES).swapaxes(0, 1)
    dtype = dtype_of(element)
    numbers = (
        _byte_values(element)[blocks] if dtype.itemsize == 1 else blocks.view(dtype).astype("f", order="C")
    )
    return numbers.reshape(rows, -1)[:, :depth]


def _scales(chip: Chip, data: Pointer, memory: str, rows: int, depth: int) -> Array:
    """The factor of each element. Sixteen rows have their scales of two groups side by side."""
    pairs, height = -(-depth // (2 * MX_GROUP)), min(rows, FRACTAL_ROWS)
    codes = in_memory(chip, data, memory, data.address // BYTES_PER_SCALE_BYTE).bytes(rows * pairs * 2)
    exponents = codes.reshape(-1, pairs, height, 2).swapaxes(1, 2).reshape(rows, -1).astype(np.int32)
    factors = np.where(exponents == 0xFF, np.nan, np.ldexp(1.0, exponents - _E8M0_BIAS))
    return factors.repeat(MX_GROUP, 1)[:, :depth]


def _finite(values: Array, element: str) -> Array:
    """Infinities as the largest numbers of their type, and NaN as zero."""
    dtype = dtype_of(element)
    if dtype.itemsize == 1:
        largest = np.nan_to_num(_byte_values(element), posinf=0).max()
    else:
        largest = np.nextafter(dtype.type(np.inf), dtype.type(0))
    finite: Array = np.nan_to_num(values, posinf=float(largest), neginf=-float(largest))
    return finite


def multiply(
    chip: Chip,
    lhs: Pointer,
    rhs: Pointer,
    dst: Pointer,
    shape: Any,
    inputs: Inputs,
    ctrl: int,
    addend: Pointer | None,
) -> None:
    """Whole fractals are computed, padding included. `addend` is `dst`, or the biases."""
    if not (shape.m and shape.n and shape.k):
        return
    rows, cols, depth = shape.lhs_rows, shape.n + -shape.n % FRACTAL_ROWS, shape.k
    left = _matrix(bytes_of(lhs, shape.left(inputs.c0)), inputs.left, rows, depth, inputs.zigzag)
    right = _matrix(bytes_of(rhs, shape.right(inputs.c0)), inputs.right, cols, depth)
    target = bytes_of(dst, shape.sums).view(dst.dtype).reshape(-1, rows, FRACTAL_ROWS)
    floats = dst.dtype.kind == "f"
    saturates = floats and not bits_at(ctrl, bit.NO_SATURATION)
    if saturates:
        left, right = _finite(left, inputs.left), _finite(right, inputs.right)
    if inputs.left == "f32" and bits_at(ctrl, bit.TF32):
        left, right = (to_tf32(side, bits_at(ctrl, bit.TF32_TIES_AWAY)) for side in (left, right))
    if inputs.scaled:
        left = left * _scales(chip, lhs, "left_scale", rows, depth)
        right = right * _scales(chip, rhs, "right_scale", cols, depth)
    elif saturates or (not floats and depth > _EXACT_IN_F32):
        left, right = left.astype(np.float64), right.astype(np.float64)
    sums = (left @ right.T).astype(dst.dtype, copy=False)
    if addend is not None and addend is not dst:
        sums[:, : shape.n] += addend.elements(shape.n)
    fractals = sums.reshape(rows, -1, FRACTAL_ROWS).swapaxes(0, 1)
    if addend is dst:
        target += fractals
    else:
        target[...] = fractals
    if saturates:
        np.nan_to_num(target, copy=False)


def inputs_of(op: Any, lhs: Any, rhs: Any, *, scaled: bool) -> Inputs:
    names = element_name(lhs.type), element_name(rhs.type)
    return Inputs(*names, block_values(lhs), scaled, arch_of(op) is Arch.A3)


def _no_such_product(op: Any) -> str | None:
    left, right, sums = (element_name(value.type) for value in (op.lhs, op.rhs, op.dst))
    allowed = element_set("f16 bf16 f32 fp8 hif8 fp4" if sums == "f32" else "int8")
    fits = sums in ("f32", "i32", "si32") and left in allowed and right in allowed
    if fits and block_values(op.lhs) == block_values(op.rhs):
        return None
    return f"no public source gives a product of {left} and {right} into {sums}"


_PRODUCT = {
    "shape": lambda op: op.shape(),
    "inputs": lambda op: inputs_of(op, op.lhs, op.rhs, scaled=isinstance(op, Scaled)),
    "bias": lambda op: getattr(op, "bias", None),
}
_TYPES = "Refused unless 8-bit integers give i32, or floats of one width give f32."


@semantics(
    "pto.mad",
    "pto.mad_acc",
    "pto.mad_bias",
    "pto.mad_mx",
    "pto.mad_mx_acc",
    "pto.mad_mx_bias",
    given={**_PRODUCT, "tf32_mode": lambda op: getattr(op, "tf32_mode", None)},
    refuse=_no_such_product,
    note=_TYPES,
)
def mad(
    core: CoreState,
    lhs: Pointer,
    rhs: Pointer,
    dst: Pointer,
    bias: Pointer | None,
    shape: ProductShape,
    inputs: Inputs,
    accumulates: bool,
    sat_mode: MadSaturation | None,
    tf32_mode: Tf32Mode | None,
    acc_init_value: int | None,
    disable_gemv_value: int | None,
    bias_init_value: int | None,
) -> None:
    if not {acc_init_value, disable_gemv_value, bias_init_value} <= {None, 0, 1}:
        raise Fault("not-runnable", "no source says what an option other than 0 or 1 chooses")
    from_zero = not accumulates and bias is None if acc_init_value is None else acc_init_value
    from_bias = bias is not None if bias_init_value is None else bias_init_value
    ctrl = configuration_of(core).ctrl
    ctrl = with_bits(
        ctrl, bit.TF32, 0 if tf32_mode is None else 3 if tf32_mode is Tf32Mode.ROUND_AWAY else 1, 2
    )
    if sat_mode is not None:
        ctrl = with_bits(ctrl, bit.NO_SATURATION, sat_mode is MadSaturation.NOSAT)
    multiply(core.chip, lhs, rhs, dst, shape, inputs, ctrl, None if from_zero else bias if from_bias else dst)


@semantics(
    "pto.mad_raw",
    "pto.mad_bias_raw",
    "pto.mad_mx_raw",
    "pto.mad_mx_bias_raw",
    given=_PRODUCT,
    refuse=_no_such_product,
    note=_TYPES,
)
def mad_raw(
    core: CoreState,
    lhs: Pointer,
    rhs: Pointer,
    dst: Pointer,
    bias: Pointer | None,
    shape: ProductShape,
    inputs: Inputs,
    xt: int,
) -> None:
    from_zero, from_bias, ctrl = bits_at(xt, 63), bits_at(xt, 62), configuration_of(core).ctrl
    if from_bias and not from_zero and bias is None:
        raise invalid("xt asks for biases, and this op takes none")
    if inputs.left in ("!pto.hif8", "f8E4M3FN") and not inputs.scaled and inputs.left == inputs.right:
        # One instruction serves both types, and a bit of the control register tells them apart.
        element = "!pto.hif8" if bits_at(ctrl, bit.HIF8) else "f8E4M3FN"
        inputs = inputs._replace(left=element, right=element)
    multiply(core.chip, lhs, rhs, dst, shape, inputs, ctrl, None if from_zero else bias if from_bias else dst)
