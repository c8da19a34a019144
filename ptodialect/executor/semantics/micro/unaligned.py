"""Streams of unaligned loads and stores, and the register `AR` that counts what some of them store.

A stream of stores writes only whole blocks. What is left of the last stays in the `!pto.align` state until
the next store fills it or the stream is ended, so a kernel that forgets to end it loses its tail here too.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation, SSAValue

from ptodialect.executor.elements import Array, DType
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.machine.registers import BYTE, reinterpreted
from ptodialect.executor.machine.vector_unit import Offset, VectorUnit, vector_unit
from ptodialect.executor.semantics.micro.access import ADDRESSING, packed_flags, with_pointer
from ptodialect.executor.semantics.micro.registers import on_registers
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.lanes import VSqzOp
from ptodialect.ir.micro.types import REGISTER_BYTES


class Tail(NamedTuple):
    """The bytes that a stream of stores has not written yet, and the address after them."""

    data: Array
    end: int


def _append(unit: VectorUnit, tail: Tail | None, base: Pointer, offset: int, data: Array) -> Tail | None:
    end = base.offset + offset + data.shape[-1]
    if tail is not None and tail.end == base.offset + offset:
        leading = np.broadcast_shapes(tail.data.shape[:-1], data.shape[:-1])
        data = np.concatenate([np.broadcast_to(d, (*leading, d.shape[-1])) for d in (tail.data, data)], -1)
    else:
        _flush(unit, tail, base, offset)
    whole = max(data.shape[-1] - end % BLOCK_BYTES, 0)
    if whole:
        unit.write(base, end - data.shape[-1] - base.offset, data[..., :whole])
    return Tail(data[..., whole:], end) if whole < data.shape[-1] else None


def _flush(unit: VectorUnit, tail: Tail | None, base: Pointer, offset: int) -> None:
    if tail is not None:
        unit.check_flush(base.offset + offset, tail.end)
        unit.write(base, tail.end - tail.data.shape[-1] - base.offset, tail.data)


@on_registers("pto.vldas", "pto.init_align")
def begin_stream() -> None:
    """A stream of loads needs no state here, and one of stores starts with no tail."""


@on_registers("pto.vldus", given=ADDRESSING)
def vldus(
    core: CoreState, source: Pointer, increment: Offset | None, unit: int, advances: bool, dtype: DType
) -> Any:
    register = reinterpreted(vector_unit(core).read(source, 0, REGISTER_BYTES), dtype)
    return with_pointer(source, increment, unit, advances, register, None)


@on_registers(
    "pto.vstus", batches=False, given={**ADDRESSING, "advances": lambda op: op.base_out is not None}
)
def vstus(
    core: CoreState,
    op: Operation,
    align_in: Tail | None,
    offset: int,
    value: Array,
    base: Pointer,
    advances: bool,
) -> Any:
    if not 0 <= offset <= value.shape[-1]:
        raise invalid(f"this stores {offset} lanes of a register that has {value.shape[-1]}")
    tail = _append(vector_unit(core, op), align_in, base, 0, reinterpreted(value[..., :offset], BYTE))
    return with_pointer(base, offset, value.itemsize, advances, tail)


def _squeezed_by(op: Any) -> SSAValue | None:
    """The mask of the `pto.vsqz` that gives the op's register. ptoas has only such a one keep its count."""
    return op.value.owner.mask if isinstance(op.value.owner, VSqzOp) else None


@on_registers(
    "pto.vstur",
    batches=False,
    given={**ADDRESSING, "kept": _squeezed_by},
    refuse=lambda op: None if _squeezed_by(op) else "its register does not come straight from a pto.vsqz",
    note="Refused unless `value` is the result of a `pto.vsqz`, since nothing else sets its length.",
)
def vstur(
    core: CoreState, op: Operation, align_in: Tail | None, value: Array, kept: Array, base: Pointer, mode: str
) -> Tail | None:
    unit = vector_unit(core, op)
    data = reinterpreted(value[..., : unit.defined(kept[..., :: value.itemsize]).sum()], BYTE)
    tail = _append(unit, align_in, base, unit.address_register, data)
    if mode == "POST_UPDATE":
        unit.address_register += data.shape[-1]
    return tail


@on_registers("pto.pstu", batches=False, given=ADDRESSING)
def pstu(
    core: CoreState, op: Operation, align_in: Tail | None, value: Array, base: Pointer
) -> tuple[Tail | None, Pointer]:
    data = packed_flags(value[..., :: base.dtype.itemsize])
    return _append(vector_unit(core, op), align_in, base, 0, data), base.moved(data.shape[-1])


@on_registers("pto.vstas", batches=False, given=ADDRESSING)
def vstas(
    core: CoreState,
    op: Operation,
    value: Tail | None,
    destination: Pointer,
    offset: int,
    unit: int,
    advances: bool,
) -> Any:
    _flush(vector_unit(core, op), value, destination, 0 if advances else offset * unit)
    return with_pointer(destination, offset, unit, advances)


@on_registers("pto.vstar", batches=False, given=ADDRESSING)
def vstar(core: CoreState, op: Operation, value: Tail | None, destination: Pointer) -> None:
    unit = vector_unit(core, op)
    _flush(unit, value, destination, unit.address_register)


@on_registers("pto.sprclr", batches=False)
def sprclr(core: CoreState) -> None:
    vector_unit(core).address_register = 0


@on_registers("pto.sprsts", "pto.sprsti", batches=False, given=ADDRESSING)
def sprsts(
    core: CoreState, op: Operation, destination: Pointer, offset: int, unit: int, advances: bool
) -> Any:
    vector = vector_unit(core, op)
    word = np.array([vector.address_register], np.uint32)
    vector.write(destination, 0 if advances else offset * unit, word, None, word.itemsize)
    return with_pointer(destination, offset, unit, advances)
