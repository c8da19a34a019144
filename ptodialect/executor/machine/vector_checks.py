"""The vector unit under the sanitizer: each access is made twice, the second time on the shadows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ptodialect.diagnostics import hint, note
from ptodialect.executor.elements import Array
from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine.memory import Pointer, Scattered
from ptodialect.executor.machine.registers import BYTE, reinterpreted, undefined
from ptodialect.executor.machine.vector_unit import Offset, VectorUnit
from ptodialect.executor.sanitizer.findings import RunFinding
from ptodialect.ir.rules.surroundings import enclosing

if TYPE_CHECKING:
    from xdsl.ir import Operation

    from ptodialect.executor.sanitizer.monitor import Monitor

_LOOPS = ("scf.for", "scf.while")
_NO_STORES = np.zeros(0, np.int32)


def _value(array: Any) -> Any:
    return array[0] if np.ndim(array) == 2 else array


def _agreed(offsets: Array, active: Array | None) -> Array:
    """The runs whose offset and flag are defined, or do not matter."""
    places = np.atleast_2d(offsets if active is None else np.where(active, offsets.astype(np.int64), -1))
    agreed: Array = places[0] == places[-1]
    return agreed


class SanitizedVectorUnit(VectorUnit):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self._plain = VectorUnit()
        # In a vector scope: by memory, the number of the store to each byte that no barrier has finished.
        self._unfinished: dict[int, Array] | None = None
        self._stores: dict[Operation, int] = {}

    def read(self, pointer: Pointer, offset: Offset, length: int, alignment: int = 1) -> Array:
        if not isinstance(offset, int) or self._stores_to(pointer)[pointer.offset + offset :][:length].any():
            return self.gather(pointer, np.atleast_1d(offset), length, None, alignment)
        value, shadow = (self._plain.read(memory, offset, length) for memory in (pointer, pointer.shadow))
        self._touched_run(pointer, offset, length, alignment)
        return value if value.tobytes() == shadow.tobytes() else np.stack([value, shadow])

    def gather(
        self, pointer: Pointer, offsets: Array, length: int, active: Array | None, alignment: int = 1
    ) -> Array:
        runs = _value(offsets), length, _value(active)
        both = np.stack([self._plain.gather(memory, *runs) for memory in (pointer, pointer.shadow)])
        touched = self._touched(pointer, *runs, alignment)
        defined = _agreed(offsets, active).repeat(length)
        if (stores := self._stores_to(pointer)).size:
            early = stores[touched].reshape(-1, length)
            for number in filter(None, np.unique(early).tolist()):
                if not self._check_store(number, is_first_byte=number in early[:, 0]):
                    early[early == number] = 0
            # A load may run on past what it wants, so its later bytes are at fault only if they are used.
            defined[... if active is None else _value(active).repeat(length)] &= early.ravel() == 0
        return undefined(both, defined)

    def write(
        self, pointer: Pointer, offset: Offset, values: Array, active: Array | None = None, alignment: int = 1
    ) -> None:
        if active is not None or not isinstance(offset, int):
            _check_alignment(pointer.offset + offset, alignment)
            self.scatter(pointer, offset + np.arange(values.shape[-1]) * values.itemsize, values, active)
            return
        self._plain.write(pointer, offset, _value(values))
        self._plain.write(pointer.shadow, offset, np.atleast_2d(values)[-1])
        length = values.shape[-1] * values.itemsize
        self._note_store(pointer.buffer.array, self._touched_run(pointer, offset, length, alignment))

    def scatter(
        self, pointer: Pointer, offsets: Array, values: Array, active: Array | None, alignment: int = 1
    ) -> None:
        data = reinterpreted(values, BYTE)
        length, agreed = data.shape[-1] // offsets.shape[-1], _agreed(offsets, active)
        offsets, active = _value(offsets), _value(active)
        self._plain.scatter(pointer, offsets, _value(data), active)
        self._plain.scatter(pointer.shadow, offsets, np.atleast_2d(data)[-1], active)
        # What may or may not have been stored is undefined, as is a place that two runs disagree on.
        there = self._plain.gather(pointer, offsets, length, active)
        lost = (there != _value(data)).reshape(-1, length).any(axis=1) & (True if active is None else active)
        if (doubtful := lost | ~agreed).any():
            starts = pointer.offset + offsets.astype(np.int64)
            doubtful &= (starts >= 0) & (starts + length <= pointer.buffer.array.size)
            there = self._plain.gather(pointer, offsets, length, doubtful)
            self._plain.scatter(pointer.shadow, offsets, ~there, doubtful)
        self._note_store(pointer.buffer.array, self._touched(pointer, offsets, length, active, alignment))

    def _stores_to(self, pointer: Pointer) -> Array:
        """Empty if the pointer's memory has no unfinished store."""
        return (self._unfinished or {}).get(id(pointer.buffer.array), _NO_STORES)

    def _touched_run(self, pointer: Pointer, offset: int, length: int, alignment: int) -> slice:
        """As `_touched`, and several times quicker for the usual access."""
        start = pointer.offset + offset
        _check_alignment(start, alignment)
        pointer.touched = pointer.buffer.array[start : start + length]
        return slice(start, start + length)

    def _touched(self, pointer: Pointer, offsets: Array, length: int, active: Any, alignment: int) -> Array:
        """The addresses of the bytes, which are also left on the pointer for the race detector."""
        starts = pointer.offset + (offsets if active is None else offsets[active]).astype(np.int64)
        _check_alignment(starts, alignment)
        addresses: Array = (starts[:, None] + np.arange(length)).ravel()
        memory = pointer.buffer.array
        if starts.size and (np.diff(starts) == length).all():
            pointer.touched = memory[addresses[0] : addresses[-1] + 1]
        else:
            pointer.touched = Scattered(memory, addresses)
        return addresses

    def _check_store(self, number: int, *, is_first_byte: bool) -> bool:
        """Whether an unfinished store is too near the running load. One in another loop is only doubtful."""
        store, load = list(self._stores)[number - 1], self._monitor.op
        is_near = enclosing(store, *_LOOPS) is enclosing(load, *_LOOPS)
        if is_first_byte:
            message = "this loads bytes that an earlier store in its vector scope may not have written yet"
            notes = note(store, "they are stored here"), hint('put `pto.mem_bar "VST_VLD"` between the two')
            self._monitor.report(load, RunFinding("missing-mem-bar", message, notes, doubtful=not is_near))
        return is_near

    def defined(self, flags: Array) -> Array:
        if (flags != _value(flags)).any():
            raise Fault("uninitialised-data", "how many bytes this stores depends on undefined lanes")
        value: Array = _value(flags)
        return value

    def check_flush(self, address: int, expected: int) -> None:
        if address != expected:
            raise invalid(
                f"the stream of stores has reached byte {expected}, but this takes it up at byte {address}",
                hint("end the stream where it stands, and begin another with `pto.init_align`"),
            )

    def begin_scope(self) -> None:
        self._unfinished = {}

    def end_scope(self) -> None:
        self._unfinished = None

    def finish_stores(self) -> None:
        if self._unfinished:
            self._unfinished.clear()

    def _note_store(self, memory: Array, addresses: Array | slice) -> None:
        if self._unfinished is not None and self.store is not None:
            if id(memory) not in self._unfinished:
                self._unfinished[id(memory)] = np.zeros(memory.size, np.int32)
            self._unfinished[id(memory)][addresses] = self._stores.setdefault(
                self.store, len(self._stores) + 1
            )


def _check_alignment(addresses: Offset, alignment: int) -> None:
    if np.count_nonzero(misaligned := addresses % alignment):
        first = np.extract(misaligned, addresses)[0]
        raise Fault(
            "misaligned-access",
            f"this starts at byte {first}, which is not a multiple of {alignment}",
            hint("a mask does not lift the rule; use a one-element `dist`, or an unaligned stream"),
        )
