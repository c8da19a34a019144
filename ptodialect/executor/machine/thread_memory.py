"""The loads, stores and atomics of all active threads at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ptodialect.diagnostics import Note, hint
from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.faults import Fault, invalid, out_of_bounds
from ptodialect.executor.machine.memory import Buffer, Pointer, Scattered
from ptodialect.executor.machine.threads import (
    INDEX,
    NUMBERS,
    Threads,
    as_array,
    real,
    undefined_in,
    undefined_where,
)
from ptodialect.ir.hardware import MOST_THREADS

_MOST_PRIVATE_BYTES = 1 << 16


@dataclass(frozen=True)
class Update:
    """What an atomic op does."""

    apply: Callable[..., Array]
    """Takes the rows of memory, each thread's index among them and its operands. Gives what each found."""
    picks: bool = False
    """It keeps one of two values, and so can hide from the shadows that the other is undefined."""
    compares: bool = False
    """It checks for itself whether an earlier read is out of date."""


class PrivateBuffer(Buffer):
    """Memory of which each thread has its own `size` bytes, at the same offsets."""

    __slots__ = ("shadow", "size")

    def __init__(self, size: int, *, shadowed: bool) -> None:
        if not 0 <= size <= _MOST_PRIVATE_BYTES:
            raise invalid(f"a thread's allocation has from 0 to {_MOST_PRIVATE_BYTES} bytes, not {size}")
        self.name, self.size, self.writable = "a thread's own memory", size, True
        self.array = np.zeros(size * MOST_THREADS, np.uint8)
        self.shadow = None
        if shadowed:
            self.shadow = PrivateBuffer(size, shadowed=False)
            self.shadow.array.fill(0xFF)

    @property
    def address(self) -> int:
        raise Fault("not-runnable", f"the address of {self.name} is not modelled")

    def check(self, start: int, end: int) -> None:
        if start < 0 or end > self.size:
            raise out_of_bounds(f"bytes {start} to {end} are not within {self.name}, which has {self.size}")


class _Places:
    """Where the active threads access: `rows(buffer)[index]`, the rows being `unit` bytes apart."""

    __slots__ = ("count", "dtype", "index", "start", "unit")

    def __init__(self, threads: Threads, pointer: Pointer, offset: Any, dtype: DType) -> None:
        buffer, size = pointer.buffer, dtype.itemsize
        start, unit = pointer.offset, size
        if type(start) is not int or type(buffer) is PrivateBuffer:
            offset, start, unit = real(as_array(start + offset * size, INDEX)), 0, 1
            # Whole elements are quicker to reach than runs of bytes.
            whole = size.bit_count() == 1 and not np.bitwise_or.reduce(offset, None) % size
            if whole and type(buffer) is not PrivateBuffer:
                offset, unit = offset >> size.bit_length() - 1, size
        index, low, high, adjacent = threads.mask.offsets(real(as_array(offset, INDEX)))
        try:
            buffer.check(start + low * unit, start + high * unit + size)
        except Fault:
            worst = index.argmin() if start + low * unit < 0 else index.argmax()
            _blame(buffer, start + int(index[worst]) * unit, size, threads.name(threads.mask.numbers[worst]))
            raise
        if type(buffer) is PrivateBuffer:
            index, adjacent = index + threads.mask.numbers * buffer.size, False
            low, high = int(index[0]), int(index[-1])
        self.dtype, self.unit, self.start, self.count = dtype, unit, start + low * unit, high - low + 1
        self.index: Any = slice(None) if adjacent else index - low if low else index
        if threads.core.machine.tracer is not None:
            self.touch(pointer)

    def rows(self, buffer: Buffer) -> Array:
        element = self.dtype.base
        shape, strides = (self.count, _width(self.dtype)), (self.unit, element.itemsize)
        return np.ndarray(shape, element, buffer.array, self.start, strides)

    def shadow_rows(self, buffer: Buffer) -> Array:
        assert buffer.shadow is not None
        if type(buffer) is not PrivateBuffer:
            buffer.shadow.check(self.start, self.start + (self.count - 1) * self.unit + self.dtype.itemsize)
        return self.rows(buffer.shadow)

    @property
    def indices(self) -> Array:
        return NUMBERS[: self.count] if isinstance(self.index, slice) else self.index

    def touch(self, pointer: Pointer) -> Array:
        """Leave the bytes on the pointer, for the race detector and the tracer. Gives each thread's first."""
        memory = np.ndarray(pointer.buffer.array.nbytes, np.uint8, pointer.buffer.array)
        starts: Array = self.start + self.indices * self.unit
        size = self.dtype.itemsize
        if isinstance(self.index, slice):
            pointer.touched = memory[starts[0] : starts[-1] + size]
        elif self.unit == size:
            pointer.touched = Scattered(np.ndarray(self.count, f"V{size}", memory, self.start), self.index)
        else:
            pointer.touched = Scattered(memory, (starts[:, None] + np.arange(size)).ravel())
        return starts


def _blame(buffer: Buffer, start: int, size: int, thread: str) -> None:
    try:
        buffer.check(start, start + size)
    except Fault as fault:
        raise Fault(fault.code, fault.message, Note(f"in {thread}")) from None


def _width(dtype: DType) -> int:
    return dtype.shape[0] if dtype.shape else 1


def load(threads: Threads, pointer: Pointer, offset: Any, dtype: DType, alignment: int = 1) -> Array:
    places, buffer = _Places(threads, pointer, offset, dtype), pointer.buffer
    rows = places.rows(buffer)
    values = rows.copy() if type(places.index) is slice else rows.take(places.index, axis=0)
    if threads.races is None:
        return threads.spread(values)
    if (starts := _checked(threads, places, pointer, alignment)) is not None:
        threads.races.read(threads, buffer, starts, dtype.itemsize)
    if buffer.shadow is not None:
        shadows = places.shadow_rows(buffer)[places.index]
        values = values if values.tobytes() == shadows.tobytes() else np.stack([values, shadows])
    return undefined_where(threads.spread(values), undefined_in(pointer.offset, offset))


def store(
    threads: Threads, pointer: Pointer, offset: Any, value: Any, dtype: DType, alignment: int = 1
) -> None:
    places, buffer = _Places(threads, pointer, offset, dtype), pointer.buffer
    buffer.check_writable()
    rows, value = places.rows(buffer), as_array(value, dtype.base)
    if threads.races is None:
        rows[places.index] = threads.picked(value, _width(dtype))
        return
    values, shadows = _stored(threads, pointer, offset, value, dtype)
    changed = (bits(rows[places.index]) != bits(values)).any(axis=1)
    rows[places.index] = values
    if buffer.shadow is not None:
        places.shadow_rows(buffer)[places.index] = shadows
    if (starts := _checked(threads, places, pointer, alignment)) is not None:
        lost = (bits(rows[places.index]) != bits(values)).any(axis=1)
        threads.races.write(threads, buffer, starts, dtype.itemsize, changed, lost)


def atomic(threads: Threads, pointer: Pointer, dtype: DType, update: Update, *operands: Any) -> Array:
    places, buffer = _Places(threads, pointer, 0, dtype), pointer.buffer
    buffer.check_writable()
    rows, arrays = places.rows(buffer), [as_array(operand, dtype.base) for operand in operands]
    if threads.races is None:
        return threads.spread(
            update.apply(rows, places.indices, *(threads.picked(a, _width(dtype)) for a in arrays))
        )
    values, shadows = zip(*(_stored(threads, pointer, 0, array, dtype) for array in arrays), strict=True)
    if (starts := _checked(threads, places, pointer, 1)) is not None:
        threads.races.update(threads, buffer, starts, dtype.itemsize, update.compares)
    if buffer.shadow is None:
        return threads.spread(update.apply(rows, places.indices, *values))
    index, shadow_rows = places.indices, places.shadow_rows(buffer)
    pairs = (rows[index], shadow_rows[index]), *zip(values, shadows, strict=True)
    doubtful = index[np.any([bits(ours) != bits(theirs) for ours, theirs in pairs], axis=(0, 2))]
    old = np.stack([update.apply(rows, index, *values), update.apply(shadow_rows, index, *shadows)])
    if update.picks:
        bits(shadow_rows)[doubtful] = ~bits(rows)[doubtful]
    return threads.spread(old)


def _checked(threads: Threads, places: _Places, pointer: Pointer, alignment: int) -> Array | None:
    """The first byte of each thread's access, unless no other thread can reach it."""
    if threads.alone or type(pointer.buffer) is PrivateBuffer:
        return None
    starts = places.touch(pointer)
    if (misaligned := np.flatnonzero(starts % alignment)).size:
        thread, start = threads.name(threads.mask.numbers[misaligned[0]]), starts[misaligned[0]]
        raise Fault(
            "misaligned-access", f"{thread} starts at byte {start}, which is not a multiple of {alignment}"
        )
    return starts


def _stored(
    threads: Threads, pointer: Pointer, offset: Any, value: Array, dtype: DType
) -> tuple[Array, Array]:
    """What the active threads store, and its shadow. Fails if undefined bits would reach global memory."""
    value = undefined_where(value, threads.mask.unsure)
    doubts = {"the address that {} writes": undefined_in(pointer.offset, offset)}
    if pointer.buffer.shadow is None:
        doubts["what {} writes to global memory"] = undefined_in(value)
    for what, flags in doubts.items():
        if (thread := threads.first(flags)) is not None:
            raise Fault(
                "uninitialised-data",
                f"{what.format(threads.name(thread))} depends on an undefined value",
                hint(
                    "look for unwritten memory, a slot that nothing kept, or a shuffle from an inactive lane"
                ),
            )
    rows = threads.picked(value, _width(dtype))
    return (rows[0], rows[1]) if rows.ndim == 3 else (rows, rows)
