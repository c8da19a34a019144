"""Tile-level MX products whose inputs micro-ops have loaded.

There the scale tiles are only placeholders, as ptoas compiles them: the cube unit finds the scales by the
addresses of the data. An fp4 tile's shape then counts values, not bytes.
"""

from ptodialect.executor.machine.configuration import configuration_of
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.executor.semantics.micro.cube import Inputs, inputs_of, multiply
from ptodialect.executor.semantics.pointers import first_element
from ptodialect.ir.micro.geometry import ProductShape


@semantics(
    *(f"pto.{op}.mx{form}" for op in ("tmatmul", "tgemv") for form in ("", ".acc", ".bias")),
    when=lambda op: op.has_placeholder_scales,
    given={
        "inputs": lambda op: inputs_of(op, op.a, op.b, scaled=True),
        "is_gemv": lambda op: op.name.startswith("pto.tgemv"),
        "accumulates": lambda op: hasattr(op, "c_in"),
        "bias": lambda op: getattr(op, "bias", None),
    },
    note="After a micro-op has loaded the scales, every form runs as `pto.mad_mx` does.",
)
def mx_product(
    core: CoreState,
    a: Tile,
    b: Tile,
    dst: Tile,
    bias: Tile | None,
    inputs: Inputs,
    is_gemv: bool,
    accumulates: bool,
) -> None:
    shape = ProductShape.of(1 if is_gemv else a.rows, b.cols, a.cols, not is_gemv)
    lhs, rhs, sums = (first_element(tile, tile.dtype) for tile in (a, b, dst))
    addend = sums if accumulates else None if bias is None else first_element(bias, bias.dtype)
    multiply(core.chip, lhs, rhs, sums, shape, inputs, configuration_of(core).ctrl, addend)
