"""Copies out of the accumulator: scaled, activated, narrowed and laid out anew, in that order."""

from typing import Any, NamedTuple

import numpy as np

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array, bits, dtype_of
from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine import configuration as bit
from ptodialect.executor.machine.configuration import bits_at, configuration_of, with_bits
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.dma import ATOMIC_TYPES, assign, bytes_of, in_memory, on_core, store
from ptodialect.executor.machine.fixpipe import fixpipe
from ptodialect.executor.machine.memory import ChipBuffer, Pointer
from ptodialect.executor.registry import semantics
from ptodialect.executor.rounding import to_floats, to_hif8
from ptodialect.ir.enums import ReluPreMode, RoundMode
from ptodialect.ir.micro.enums import DrainAtomicOp, DrainAtomicType, DrainQuant, DrainSaturation
from ptodialect.ir.micro.geometry import DrainShape

_UNSCALED = (None, DrainQuant.NO_CONVERT, DrainQuant.F32_F16, DrainQuant.F32_BF16)
_UNPUBLISHED = ("hybrid", "deqs32", "qf162", "s4", "req4")
_NOTE = (
    "Refused in the `hybrid`, `deqs32`, `qf162` and 4-bit modes, whose arithmetic no public source gives. "
    "Every source stride counts 64-byte rows of a fractal; ptoas's manual gives `loop3`'s as 32 bytes."
)


class Conversion(NamedTuple):
    """A parameter is a number for all columns, or points at one for each."""

    element: str
    quant_mode: DrainQuant | None
    quant: Pointer | int | None
    relu_mode: ReluPreMode | None
    alpha: Pointer | np.float32 | None
    clip: Any
    ctrl: int


def _why_not(mode: DrainQuant | None) -> str | None:
    if mode is not None and any(word in mode for word in _UNPUBLISHED):
        return f"no public source gives the arithmetic of {mode}"
    return None


def _activated(values: Array, conversion: Conversion) -> Array:
    mode, alpha = conversion.relu_mode, conversion.alpha
    if mode in (None, ReluPreMode.NO_RELU):
        return values
    if mode is ReluPreMode.NORMAL_RELU:
        return np.where(values < 0, values.dtype.type(0), values)
    slopes = alpha.cast(dtype_of("f32")).elements(values.shape[-1]) if isinstance(alpha, Pointer) else alpha
    return np.where(values < 0, values * slopes, values).astype(np.float32)


def _converted(sums: Array, conversion: Conversion) -> Array:
    """Rows of sums as the destination's elements."""
    element, mode, quant, _, _, clip, ctrl = conversion
    dtype, words = dtype_of(element), None
    if isinstance(quant, Pointer) and mode not in _UNSCALED:
        words = quant.cast(dtype_of("ui64")).elements(sums.shape[-1])
    elif isinstance(quant, int) and mode not in _UNSCALED:
        words = np.array([quant % 2**64], np.uint64)
    if words is not None:
        words = words & ~np.uint64(0x1FFF)  # A scale keeps ten bits of mantissa.
    if dtype.kind in "iu" and element != "!pto.hif8":
        # Activating comes first here, since it must not see the offset that `fixpipe` adds.
        activated = _activated(sums, conversion)
        values = fixpipe(
            activated.astype(sums.dtype) if dtype.itemsize > 1 else activated, dtype, words, False
        )
        return values if clip is None else np.minimum(values, np.int32(clip)).astype(dtype)
    values = _activated(sums if words is None else fixpipe(sums, dtype_of("f32"), words, False), conversion)
    if clip is not None:
        values = np.minimum(values, np.float32(clip))
    if dtype.itemsize == 4:
        return values.astype(dtype, copy=False)
    saturate = not bits_at(ctrl, bit.NO_SATURATION)
    if saturate and not (dtype.itemsize == 1 and bits_at(ctrl, bit.KEEP_NAN)):
        values = np.where(np.isnan(values), np.float32(0), values)
    if element == "!pto.hif8":
        return to_hif8(values, saturate=saturate)
    return to_floats(values, dtype, RoundMode.RINT, saturate=True) if saturate else values.astype(dtype)


def _arranged(values: Array, shape: Any) -> Array:
    """Matrices as the bytes of the runs that the destination has."""
    if shape.to_dn:
        values = values.swapaxes(1, 2)
    elif not shape.to_nd:
        c0, (count, rows, cols) = shape.fractal_cols(values.itemsize), values.shape
        padded = np.pad(bits(values), ((0, 0), (0, 0), (0, -cols % c0)))
        values = padded.reshape(count, rows, -1, c0).swapaxes(1, 2).reshape(count, -1, rows * c0)
    return (values if values.strides[-1] == values.itemsize else values.copy()).view(np.uint8)


def _values(source: Pointer, shape: Any, conversion: Conversion) -> Array:
    fractals = bytes_of(source, shape.read).view(source.dtype)
    return _converted(fractals.swapaxes(1, 2).reshape(len(fractals), shape.m, -1)[..., : shape.n], conversion)


def _drain(
    core: CoreState,
    source: Pointer,
    destination: Pointer,
    shape: Any,
    conversion: Conversion,
    lane: int | None,
) -> None:
    """`lane` is the vector core whose ub is written, if any is."""
    if not (shape.m and shape.n and shape.loop.trips):
        return
    values, span = _values(source, shape, conversion), shape.written(destination.dtype.itemsize)
    if not isinstance(destination.buffer, ChipBuffer):
        store(destination, bytes_of(destination, span), _arranged(values, shape), conversion.ctrl)
    elif shape.halves:
        for lane, half in enumerate(np.split(values, 2, axis=shape.halves)):
            assign(bytes_of(on_core(core, destination, "vector", lane), span), _arranged(half, shape))
    else:
        target = destination if lane is None else on_core(core, destination, "vector", lane)
        assign(bytes_of(target, span), _arranged(values, shape))


_ELEMENT = {"element": lambda op: element_name(op.destination.type)}
_OPTIONAL = {
    name: lambda op, name=name: getattr(op, name, None)
    for name in ("sub_blockid", "atomic_type", "atomic_op")
}


@semantics(
    "pto.mte_l0c_gm",
    "pto.mte_l0c_l1",
    "pto.mte_l0c_ub",
    given={**_ELEMENT, **_OPTIONAL, "shape": lambda op: op.shape()},
    refuse=lambda op: _why_not(op.pre_quant_mode),
    note=_NOTE,
)
def drain(
    core: CoreState,
    source: Pointer,
    destination: Pointer,
    shape: DrainShape,
    element: str,
    pre_quant_mode: DrainQuant | None,
    pre_quant: Any,
    pre_relu_mode: ReluPreMode | None,
    pre_relu: Any,
    clip_value: Any,
    sat_mode: DrainSaturation | None,
    atomic_type: DrainAtomicType | None,
    atomic_op: DrainAtomicOp | None,
    sub_blockid: int | None,
) -> None:
    ctrl = configuration_of(core).ctrl
    if sat_mode is not None:
        ctrl = with_bits(ctrl, bit.NO_SATURATION, sat_mode is DrainSaturation.NOSAT)
        ctrl = with_bits(ctrl, bit.KEEP_NAN, sat_mode is DrainSaturation.SAT_PRESERVE_NAN)
    if atomic_type is not None and atomic_op is not None:
        code = ATOMIC_TYPES.index(atomic_type.replace("s", "i"))
        ctrl = with_bits(ctrl, bit.ATOMIC_TYPE, code, bit.ATOMIC_TYPE_BITS)
        ctrl = with_bits(
            ctrl, bit.ATOMIC_OPERATION, list(DrainAtomicOp).index(atomic_op), bit.ATOMIC_OPERATION_BITS
        )
    if isinstance(pre_quant, np.generic):
        pre_quant = int(np.float32(pre_quant).view(np.uint32))
    if isinstance(pre_relu, np.generic):
        pre_relu = np.float32(pre_relu)
    if element == "ui8" and clip_value is not None:
        clip_value %= 1 << 16
    conversion = Conversion(element, pre_quant_mode, pre_quant, pre_relu_mode, pre_relu, clip_value, ctrl)
    _drain(core, source, destination, shape, conversion, sub_blockid)


_WORDS = {**_ELEMENT, "xm": lambda op: op.operands[2], "xt": lambda op: op.operands[3]}


@semantics(
    "pto.copy_matrix_cc_to_gm",
    "pto.copy_matrix_cc_to_cbuf",
    "pto.copy_matrix_cc_to_ub",
    given=_WORDS,
    note=_NOTE,
)
def copy_matrix(
    core: CoreState, source: Pointer, destination: Pointer, xm: int, xt: int, element: str, to_ub: bool
) -> None:
    registers = configuration_of(core)
    shape = DrainShape.packed(xm, xt, registers.loop3, registers.channel, to_ub=to_ub)
    quant_code, relu_code = bits_at(xt, 29) << 5 | bits_at(xt, 34, 5), bits_at(xt, 39, 3)
    if quant_code >= len(DrainQuant) or relu_code > 3 or shape.halves == 3:
        raise invalid("its second word names no known mode")
    quant_mode, relu_mode = list(DrainQuant)[quant_code], list(ReluPreMode)[relu_code]
    if reason := _why_not(quant_mode):
        raise Fault("not-runnable", reason)
    quant: Pointer | int = registers.quant_pre
    alpha: Pointer | np.float32 = np.uint32(bits_at(registers.relu_alpha, 0, 32)).view(np.float32)
    if quant_mode.endswith("_vec"):
        quant = in_memory(core.chip, source, "scaling", bits_at(registers.fpc, 8, 8) << 7)
    if relu_mode is ReluPreMode.VECTOR_RELU:
        alpha = in_memory(core.chip, source, "scaling", bits_at(registers.fpc, 0, 8) << 6)
    clip_type = {"f16": np.float16, "ui8": np.uint16}.get(element, np.int16)
    clip = np.uint16(bits_at(registers.clip, 0, 16)).view(clip_type) if bits_at(xt, 30, 2) else None
    conversion = Conversion(element, quant_mode, quant, relu_mode, alpha, clip, registers.ctrl)
    _drain(core, source, destination, shape, conversion, bits_at(xt, 18) if to_ub else None)
