"""A core's control register and the registers that configure its transfers."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import element_dtype
from ptodialect.executor.elements import DType, as_element
from ptodialect.executor.machine import configuration as bit
from ptodialect.executor.machine.configuration import DataRoute, bits_at, configuration_of, with_bits
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.dma import ATOMIC_TYPES
from ptodialect.executor.registry import semantics
from ptodialect.ir.micro.control import pair_word
from ptodialect.standard.integers import wrapped


def _fixed(**values: Any) -> dict[str, Any]:
    return {name: lambda op, value=value: value for name, value in values.items()}


@semantics("pto.get_ctrl", role="control", note="As a kernel starts, only bit 48 is set: nothing saturates.")
def get_ctrl(core: CoreState) -> int:
    return wrapped(configuration_of(core).ctrl, 64)


@semantics("pto.sbitset0", role="view", given=_fixed(value=0))
@semantics("pto.sbitset1", role="view", given=_fixed(value=1))
def set_bit(first: int, second: int, value: int) -> int:
    return wrapped(with_bits(first, second & 63, value), 64)


@semantics("pto.set_ctrl", role="control", given=_fixed(register="ctrl"))
@semantics("pto.set_quant_pre", role="control", given=_fixed(register="quant_pre"))
@semantics("pto.set_relu_alpha", role="control", given=_fixed(register="relu_alpha"))
@semantics("pto.set_fix_clip_relu", role="control", given=_fixed(register="clip"))
@semantics("pto.set_fpc", role="control", given=_fixed(register="fpc"))
@semantics("pto.set_mte2_nz_para", role="control", given=_fixed(register="nz_para"))
def set_word(core: CoreState, register: str, value: int) -> None:
    setattr(configuration_of(core), register, value)


@semantics("pto.set_loop3_para", role="control", given=_fixed(register="loop3"))
@semantics("pto.set_channel_para", role="control", given=_fixed(register="channel"))
def set_pair(core: CoreState, register: str, first: int, second: int) -> None:
    setattr(configuration_of(core), register, pair_word(first, second))


def _field(low: int, width: int, value: int) -> dict[str, Any]:
    return _fixed(low=low, width=width, value=value)


def _atomic_type(name: str | None) -> dict[str, Any]:
    return _field(bit.ATOMIC_TYPE, bit.ATOMIC_TYPE_BITS, ATOMIC_TYPES.index(name))


def _atomic_operation(number: int) -> dict[str, Any]:
    return _field(bit.ATOMIC_OPERATION, bit.ATOMIC_OPERATION_BITS, number)


@semantics("pto.set_atomic_none", role="control", given=_atomic_type(None))
@semantics("pto.set_atomic_f32", role="control", given=_atomic_type("f32"))
@semantics("pto.set_atomic_f16", role="control", given=_atomic_type("f16"))
@semantics("pto.set_atomic_bf16", role="control", given=_atomic_type("bf16"))
@semantics("pto.set_atomic_s32", role="control", given=_atomic_type("i32"))
@semantics("pto.set_atomic_s16", role="control", given=_atomic_type("i16"))
@semantics("pto.set_atomic_s8", role="control", given=_atomic_type("i8"))
@semantics("pto.set_atomic_add", role="control", given=_atomic_operation(0))
@semantics("pto.set_atomic_max", role="control", given=_atomic_operation(1))
@semantics("pto.set_atomic_min", role="control", given=_atomic_operation(2))
@semantics("pto.ub.set_mask_count", role="control", given=_field(bit.COUNT_MODE, 1, 1))
@semantics("pto.ub.set_mask_norm", role="control", given=_field(bit.COUNT_MODE, 1, 0))
def set_mode(core: CoreState, low: int, width: int, value: int) -> None:
    registers = configuration_of(core)
    registers.ctrl = with_bits(registers.ctrl, low, value, width)


@semantics("pto.set_loop_size_outtoub", role="control", given=_fixed(route="outtoub"))
@semantics("pto.set_loop_size_ubtoout", role="control", given=_fixed(route="ubtoout"))
def set_loop_size(core: CoreState, route: DataRoute, first: int, second: int) -> None:
    configuration_of(core).loops[route].trips = (second, first)


@semantics("pto.set_loop1_stride_outtoub", role="control", given=_fixed(route="outtoub", level=0))
@semantics("pto.set_loop2_stride_outtoub", role="control", given=_fixed(route="outtoub", level=1))
@semantics("pto.set_loop1_stride_ubtoout", role="control", given=_fixed(route="ubtoout", level=0))
@semantics("pto.set_loop2_stride_ubtoout", role="control", given=_fixed(route="ubtoout", level=1))
def set_loop_stride(core: CoreState, route: DataRoute, level: int, first: int, second: int) -> None:
    configuration_of(core).loops[route].strides[level] = (first, second)


@semantics("pto.set_loop_size_outtol1", role="control")
def set_packed_loop_size(core: CoreState, value: int) -> None:
    set_loop_size(core, "outtol1", bits_at(value, 21, 21), bits_at(value, 0, 21))


@semantics("pto.set_loop1_stride_outtol1", role="control", given=_fixed(level=0))
@semantics("pto.set_loop2_stride_outtol1", role="control", given=_fixed(level=1))
def set_packed_loop_stride(core: CoreState, level: int, value: int) -> None:
    set_loop_stride(core, "outtol1", level, bits_at(value, 0, 40), bits_at(value, 40, 21))


@semantics("pto.set_mov_pad_val", role="control", given={"dtype": lambda op: element_dtype(op.value.type)})
def set_pad(core: CoreState, value: Any, dtype: DType) -> None:
    configuration_of(core).ub_pad = np.array([as_element(value, dtype)]).view(np.uint8)


@semantics("pto.set_pad_val_outtol1", role="control", note="No op of the dialect asks for this padding.")
@semantics("pto.dsb", "pto.dcci", role="control")
def no_change() -> None:
    pass


@semantics(
    "pto.set_store_atomic_cfg",
    role="control",
    refuse=lambda op: "no public source gives the fields of its word",
    note="Refused: no public source gives the fields of its word.",
)
def set_store_atomic_cfg() -> None:
    """Never called."""
