"""A core's vector unit: its loads and stores, and what it remembers between them.

Offsets count bytes from a pointer. They, the pointer's own offset, the data and the flags may all have the
leading axes of `registers.py`. `active` has a flag for each lane or run, or is None for all of them; what is
inactive is not touched, and need not exist.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ptodialect.executor.elements import Array, DType
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.dependences import NOWHERE, BatchFootprint, runs_at
from ptodialect.executor.machine.memory import Buffer, ChipBuffer, Pointer
from ptodialect.executor.machine.registers import BYTE, filled, reinterpreted
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.types import REGISTER_BYTES

if TYPE_CHECKING:
    from xdsl.ir import Operation

    from ptodialect.executor.machine.batches import Batch
    from ptodialect.executor.machine.cores import CoreState

Offset = int | Array


def vector_unit(core: CoreState, store: Operation | None = None) -> VectorUnit:
    """An op that stores names itself, in case a later load comes too soon."""
    unit: VectorUnit | None = core.own.get(VectorUnit)
    if unit is None:
        if core.monitor is None:
            unit = VectorUnit()
        else:
            from ptodialect.executor.machine.vector_checks import SanitizedVectorUnit

            unit = SanitizedVectorUnit(core.monitor)
        core.own[VectorUnit] = unit
    unit.store = store
    return unit


def _runs(buffer: Buffer, length: int) -> Array:
    """The run of `length` bytes at each address, as one element."""
    return np.ndarray(buffer.array.nbytes - length + 1, f"V{length}", buffer.array, 0, (1,))


def _in_place(buffer: Buffer, where: BatchFootprint, lanes: int, dtype: DType) -> Array:
    assert where.strides is not None
    shape, strides = (*where.starts.shape[:-1], lanes), (*where.strides[:-1], dtype.itemsize)
    return np.ndarray(shape, dtype, buffer.array, where.low, strides)


def _footprint(starts: Array, length: int, active: Array | None) -> BatchFootprint:
    """The active runs or, where there are more than a register has blocks, their hull."""
    starts, ends = filled(starts, active, NOWHERE), filled(starts + length, active, -NOWHERE)
    if starts.shape[-1] > REGISTER_BYTES // BLOCK_BYTES:
        starts, ends = starts.min(axis=-1, keepdims=True), ends.max(axis=-1, keepdims=True)
    return BatchFootprint(starts, ends)


class VectorUnit:
    def __init__(self) -> None:
        self.batch: Batch | None = None
        self.store: Operation | None = None
        self.address_register = 0
        """The special register `AR`."""

    def read(self, pointer: Pointer, offset: Offset, length: int, alignment: int = 1) -> Array:
        """Adjacent bytes."""
        buffer, start = pointer.buffer, pointer.offset + offset
        where = runs_at(start, length)
        self._touch(buffer, where, writes=False)
        if isinstance(start, int):
            return np.ndarray(length, BYTE, buffer.array, start).copy()
        if where.strides is None:
            return reinterpreted(_runs(buffer, length)[start], BYTE)
        return _in_place(buffer, where, length, BYTE).copy()

    def gather(
        self, pointer: Pointer, offsets: Array, length: int, active: Array | None, alignment: int = 1
    ) -> Array:
        """A run of `length` bytes from each offset, end to end. An inactive one is zeros."""
        buffer, starts = pointer.buffer, pointer.offset + offsets.astype(np.int64)
        self._touch(buffer, _footprint(starts, length, active), writes=False)
        data = reinterpreted(_runs(buffer, length)[filled(starts, active)], BYTE)
        return data if active is None else filled(data, active.repeat(length, axis=-1))

    def write(
        self, pointer: Pointer, offset: Offset, values: Array, active: Array | None = None, alignment: int = 1
    ) -> None:
        """Store lanes side by side."""
        buffer, start, size = pointer.buffer, pointer.offset + offset, values.itemsize
        if active is not None:
            picked = np.flatnonzero(active.reshape(-1, active.shape[-1]).any(axis=0))
            if not picked.size:
                return
            first, end = int(picked[0]), int(picked[-1]) + 1
            start, values, active = start + first * size, values[..., first:end], active[..., first:end]
            if not active.all():
                self._write_some(buffer, start, values, active)
                return
        length = values.shape[-1] * size
        where = runs_at(start, length)
        self._touch(buffer, where, writes=True)
        if where.strides is None:
            _put(buffer, start, reinterpreted(values, f"V{length}"))
        else:
            _in_place(buffer, where, values.shape[-1], values.dtype)[...] = values

    def _write_some(self, buffer: Buffer, start: Offset, values: Array, active: Array) -> None:
        size, lanes = values.itemsize, values.shape[-1]
        idle = active[..., ::-1].argmax(axis=-1, keepdims=True)
        some = active.any(axis=-1, keepdims=True)
        end = np.where(some, start + (lanes - idle) * size, -NOWHERE)
        self._touch(buffer, BatchFootprint(np.where(some, start, NOWHERE), end), writes=True)
        # Most iterations of a loop with a tail store every lane, which is quicker by whole registers.
        starts, values, active = np.broadcast_arrays(start, values, active)
        whole = active.all(axis=-1)
        if whole.any():
            _put(buffer, starts[whole, :1], reinterpreted(values[whole], f"V{lanes * size}"))
        picked = active[~whole]
        places = starts[~whole] + np.arange(lanes) * size
        _put(buffer, places[picked], reinterpreted(values[~whole][picked], f"V{size}"))

    def scatter(
        self, pointer: Pointer, offsets: Array, values: Array, active: Array | None, alignment: int = 1
    ) -> None:
        """Store an equal share of the lanes at each offset. Of two at one place, the later stays."""
        buffer, starts = pointer.buffer, pointer.offset + offsets.astype(np.int64)
        length = values.shape[-1] * values.itemsize // offsets.shape[-1]
        self._touch(buffer, _footprint(starts, length, active), writes=True)
        runs = reinterpreted(values, f"V{length}")
        starts, runs, picked = np.broadcast_arrays(starts, runs, True if active is None else active)
        _put(buffer, starts[picked], runs[picked])

    def _touch(self, buffer: Buffer, where: BatchFootprint, *, writes: bool) -> None:
        if not isinstance(buffer, ChipBuffer):
            raise invalid(f"registers reach only the chip's memory, but this points into {buffer.name}")
        if where.low < where.high:
            buffer.check(where.low, where.high)
            if self.batch is not None:
                self.batch.note(buffer, where, writes)

    # The rest matters only to the sanitizer.

    def defined(self, flags: Array) -> Array:
        """Flags that decide how far an address moves, without a shadow."""
        return flags

    def check_flush(self, address: int, expected: int) -> None:
        """A stream of stores that has reached `expected` goes on, or ends, at `address`."""

    def begin_scope(self) -> None:
        pass

    def end_scope(self) -> None:
        pass

    def finish_stores(self) -> None:
        """Later loads see all earlier stores."""


def _put(buffer: Buffer, starts: Offset, runs: Array) -> None:
    if np.shape(starts) != runs.shape:
        starts, runs = np.broadcast_arrays(starts, runs)
    _runs(buffer, runs.itemsize)[starts] = runs
