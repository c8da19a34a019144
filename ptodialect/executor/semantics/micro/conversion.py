"""Rounding vector registers, and changing their element type."""

from typing import Any

import numpy as np

from ptodialect.executor import rounding
from ptodialect.executor.declarations import element_name, result_dtype, result_element
from ptodialect.executor.elements import Array, DType, dtype_of
from ptodialect.executor.machine.registers import active_lanes, interleaved, predicate, reinterpreted, spread
from ptodialect.executor.semantics.micro.registers import lanewise, on_registers
from ptodialect.ir.enums import RoundMode
from ptodialect.ir.micro.conversion import short_name

_HIF8 = "!pto.hif8"
ROUND_MODES = {
    "R": RoundMode.RINT,
    "A": RoundMode.ROUND,
    "F": RoundMode.FLOOR,
    "C": RoundMode.CEIL,
    "Z": RoundMode.TRUNC,
    "O": RoundMode.ODD,
}
_PARTS = {None: 0, "EVEN": 0, "ODD": 1, "P0": 0, "P1": 1, "P2": 2, "P3": 3}
_FORM = {
    "source": lambda op: element_name(op.input.type),
    "target": result_element,
    "mode": lambda op: ROUND_MODES[short_name(op.rnd) or "R"],
    "part": lambda op: _PARTS[short_name(op.part)],
}


def converted(values: Array, source: str, target: str, mode: RoundMode, saturate: bool) -> Array:
    """Lane by lane, between the named types. A byte of fp4 is two values, the first in its low half."""
    if source in rounding.FP4:
        values = rounding.FP4[source].decode(interleaved(values & 0xF, values >> 4))
    elif source == _HIF8:
        values = rounding.from_hif8(values)
    dtype, from_floats = dtype_of(target), values.dtype.kind not in "iu"
    if from_floats and (saturate or target in rounding.FP4) and (nan := values != values).any():
        values = np.where(nan, values.dtype.type(0), values)
    if target in rounding.FP4:
        codes = rounding.FP4[target].encode(values, mode)
        return codes[..., ::2] | codes[..., 1::2] << 4  # type: ignore[no-any-return]
    if target == _HIF8:
        return rounding.to_hif8(values, saturate=saturate)
    if dtype.kind not in "iu":
        return _to_floats(values, dtype, mode, saturate)
    # Widening cannot overflow, except from a negative number to an unsigned type, which clamps.
    saturate = saturate or (not from_floats and dtype.itemsize > values.itemsize)
    integers = rounding.to_integers(values, dtype, mode, saturate=saturate)
    if from_floats and not saturate and (infinite := np.isinf(values)).any():
        integers[infinite] = rounding.to_integers(values[infinite], dtype, mode, saturate=True)
    return integers


def _to_floats(values: Array, dtype: DType, mode: RoundMode, saturate: bool) -> Array:
    if values.dtype.kind not in "iu" and mode is RoundMode.RINT:
        # NumPy's own conversion is several times quicker, and differs only in what overflows.
        nearest = values.astype(dtype)
        if not saturate or np.isfinite(nearest).all():
            return nearest
    return rounding.to_floats(values, dtype, mode, saturate=saturate)


@on_registers(
    "pto.vcvt",
    given={**_FORM, "saturate": lambda op: short_name(op.sat) == "SAT"},
    refuse=lambda op: "no source defines its hybrid rounding" if short_name(op.rnd) == "H" else None,
    note="With `SAT`, NaN becomes 0 and infinities the largest finite values. Without it, integers wrap, "
    "but infinities still clamp. The rounding `H` is refused, since no source defines it.",
)
def vcvt(
    input: Array,
    mask: Array,
    source: str,
    target: str,
    mode: RoundMode,
    saturate: bool,
    part: int,
    sanitize: bool,
) -> Array:
    size, dtype = input.itemsize, dtype_of(target)
    # The bytes of a register that hold one wide lane, or the two that one byte of fp4 stands for.
    slot = 4 if source in rounding.FP4 or target in rounding.FP4 else max(size, dtype.itemsize)
    active = active_lanes(mask, size)
    if dtype.itemsize > size:
        picked = np.s_[..., part :: slot // size]
        values = converted(input[picked], source, target, mode, saturate)
        # Of fp4, one byte and its flag serve two lanes.
        ways = slot // dtype.itemsize
        active = None if active is None else active[picked].repeat(ways, axis=-1)
        return predicate(values, active, sanitize, input[picked].repeat(ways, axis=-1) if sanitize else None)
    values, ways = converted(input, source, target, mode, saturate), slot // size
    sources = [input[..., first::ways] for first in range(ways)]
    values = predicate(values, None if active is None else active[..., ::ways], sanitize, *sources)
    return values if dtype.itemsize == size else spread(values, slot // dtype.itemsize, part)


@on_registers("pto.vmulscvt", given=_FORM)
def vmulscvt(
    input: Array,
    scalar: Any,
    mask: Array,
    source: str,
    target: str,
    mode: RoundMode,
    part: int,
    sanitize: bool,
) -> Array:
    return vcvt(input * scalar, mask, source, target, mode, False, part, sanitize)


@lanewise("pto.vtrc", given={"mode": lambda op: ROUND_MODES[short_name(op.round_mode) or "R"]})
def vtrc(input: Array, mode: RoundMode) -> Array:
    return rounding.to_whole(input, mode).astype(input.dtype)


@on_registers("pto.vbitcast", given={"dtype": result_dtype})
def vbitcast(input: Array, dtype: DType) -> Array:
    return reinterpreted(input, dtype)
