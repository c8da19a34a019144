"""Moving spans of bytes between memories, and between the cores of a block."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, dtype_of
from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine import configuration as bit
from ptodialect.executor.machine.cores import CoreRole, CoreState
from ptodialect.executor.machine.memory import ChipBuffer, Pointer
from ptodialect.executor.machine.tiles import Chip

_MOST_BYTES = 1 << 26
ATOMIC_TYPES = (None, "f32", "f16", "i16", "i32", "i8", "bf16")
ATOMIC_OPERATIONS = (np.add, np.maximum, np.minimum)


def bytes_of(pointer: Pointer, span: Any) -> Array:
    """A span in place, with an axis for each of its repeats, the outermost first."""
    array = pointer.bytes(span.length, *span.repeats[::-1], skip=span.offset)
    if array.size > max(_MOST_BYTES, pointer.buffer.array.nbytes):
        raise Fault("step-limit", f"this moves {array.size} bytes, over and over the same ones")
    return array


def overlaps_itself(array: Array) -> bool:
    """Whether two of its elements may be the same bytes."""
    reach = array.itemsize
    for stride, count in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if count > 1:
            if stride < reach:
                return True
            reach += (count - 1) * stride
    return False


def assign(target: Array, values: Array, combine: np.ufunc | None = None) -> None:
    """Write in the order of the indices, which matters where bursts land on each other."""
    if target.ndim > 1 and target.size and overlaps_itself(target):
        last_only = combine is None and not target.strides[0]
        for index in range(len(target))[-1 if last_only else 0 :]:
            assign(target[index], values[index], combine)
    elif combine is None:
        target[...] = values
    else:
        combine(target, values, out=target)


def store(destination: Pointer, target: Array, values: Array, ctrl: int) -> None:
    """Write bytes of global memory, atomically if the control register says so."""
    destination.buffer.check_writable()
    if not (code := bit.bits_at(ctrl, bit.ATOMIC_TYPE, bit.ATOMIC_TYPE_BITS)):
        assign(target, values)
        return
    operation = bit.bits_at(ctrl, bit.ATOMIC_OPERATION, bit.ATOMIC_OPERATION_BITS)
    if code >= len(ATOMIC_TYPES) or operation >= len(ATOMIC_OPERATIONS):
        raise invalid("the control register names no atomic type and operation")
    dtype = dtype_of(str(ATOMIC_TYPES[code]))
    if target.shape[-1] % dtype.itemsize:
        raise invalid(f"{target.shape[-1]} bytes are no whole number of atomic {ATOMIC_TYPES[code]} elements")
    assign(target.view(dtype), values.view(dtype), ATOMIC_OPERATIONS[operation])


def in_memory(chip: Chip, pointer: Pointer, name: str, address: int) -> Pointer:
    """A pointer into one of a chip's memories, or into its shadow if `pointer` is in a shadow."""
    assert isinstance(pointer.buffer, ChipBuffer)
    memory = chip.memory(name)
    if pointer.buffer.space.original is not None and memory.shadow is not None:
        memory = memory.shadow
    return Pointer(ChipBuffer(memory), address, pointer.dtype)


def on_core(core: CoreState, pointer: Pointer, role: CoreRole, lane: int = 0) -> Pointer:
    """The place that a pointer names in the memory of another core of the block."""
    if len(core.launch.roles) == 1 and not lane:
        return pointer
    assert isinstance(pointer.buffer, ChipBuffer)
    chip, name = core.chip_of(role, lane), pointer.buffer.space.name
    chip.memory(name).doubt()  # That core's sanitizer does not see this write.
    there = in_memory(chip, pointer, name, pointer.address)
    if (monitor := core.monitor) and monitor.races and pointer.buffer.space.original is None:
        monitor.races.redirect(monitor.timeline, pointer, there, core.name_of(role, lane))
    return there
