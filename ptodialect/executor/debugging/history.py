"""A whole run, kept for questions afterwards: which op wrote an element, and what fed that op."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation

from ptodialect.executor.debugging.steps import SCALAR, CoreId, Place, Step, Value
from ptodialect.executor.elements import Array
from ptodialect.executor.machine.footprints import bounds
from ptodialect.ir.effects import Ring, RingAction
from ptodialect.ir.op import Op
from ptodialect.ir.target import arch_of

_BYTES_KEPT = 1 << 28


class Result(NamedTuple):
    digest: bytes
    shape: tuple[int, ...]
    value: Value | None
    """None once the history has kept as many bytes as it may."""


class Record(NamedTuple):
    """A step that moved or computed data."""

    number: int
    op: Operation
    core: CoreId
    loops: dict[str, Any]
    operands: tuple[str, ...]
    """For people: its scalars, and the places that it read."""
    results: tuple[Result, ...]
    sources: tuple[int, ...]
    """The records that gave what it read."""


def _digest(value: Value) -> bytes:
    """Of the elements and, in global memory, of their place too."""
    digest = blake2b(value.array.tobytes(), digest_size=16)
    if value.memory == "gm" and value.place is not None:
        digest.update(str(value.place.start).encode())
    return digest.digest()


def _is_data(value: Value) -> bool:
    """Integer scalars are mostly indices, which two right kernels may compute in many ways."""
    return value.memory != SCALAR or value.array.dtype.kind not in "iubO"


class History:
    """Give `record` to a run as its `trace`."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        # By the identity of a memory's array: that array, and for each byte 1 + the last record to write it.
        self._writers: dict[int, tuple[Array, Array]] = {}
        # Registers and scalars are followed by their contents, and so through loops, branches and calls.
        self._makers: dict[tuple[CoreId, bytes], int] = {}
        self._pushes: defaultdict[tuple[int, int], dict[tuple[CoreId, Operation], int]] = defaultdict(dict)
        self._ring_actions: dict[Operation, set[RingAction]] = {}
        self._room = _BYTES_KEPT

    def record(self, step: Step) -> None:
        read = [value for value in step.operands if _is_data(value)]
        if not (read or any(value.memory != SCALAR for value in step.results)):
            return
        number, actions = len(self.records), self._actions(step.op)
        sources = {source for value in read for source in self._sources(step.core, value)}
        pushes = self._pushes[step.core.rank, step.core.block]
        if RingAction.POP in actions:
            sources.update(pushes.values())
        if RingAction.PUSH in actions:
            pushes[step.core, step.op] = number
        results = []
        for value in step.results:
            digest = _digest(value)
            if value.place is None:
                self._makers[step.core, digest] = number
            else:
                self._cells(value.place)[_picks(value.place)] = number + 1
            self._room -= value.array.nbytes
            kept = replace(value, place=None) if self._room >= 0 else None
            results.append(Result(digest, value.array.shape, kept))
        operands = tuple(
            f"{v.name} = {v.array[()]!s}" if v.memory == SCALAR else f"{v.name} in {v.where}"
            for v in step.operands
            if v.memory == SCALAR or v.place is not None
        )
        self.records.append(
            Record(number, step.op, step.core, step.loops, operands, tuple(results), tuple(sorted(sources)))
        )

    def _actions(self, op: Operation) -> set[RingAction]:
        if op not in self._ring_actions:
            effects = op.effects(arch_of(op)) if isinstance(op, Op) else ()
            self._ring_actions[op] = {effect.action for effect in effects if isinstance(effect, Ring)}
        return self._ring_actions[op]

    def _cells(self, place: Place) -> Array:
        """The writer of each of a place's bytes."""
        memory, start, length, repeats, _ = place
        low, high = bounds(start, length, repeats)
        if not 0 <= low < high <= memory.nbytes:
            return np.empty(0, np.int32)
        if id(memory) not in self._writers:
            self._writers[id(memory)] = memory, np.zeros(memory.nbytes, np.int32)
        shape, strides = zip(*repeats, (length, 1), strict=True)
        return np.ndarray(shape, np.int32, self._writers[id(memory)][1], 4 * start, [4 * s for s in strides])

    def _sources(self, core: CoreId, value: Value) -> list[int]:
        if value.place is None:
            maker = self._makers.get((core, _digest(value)))
            return [] if maker is None else [maker]
        cells = self._cells(value.place)[_picks(value.place)].ravel()
        # Neighbours mostly agree.
        writers = {*cells[:1].tolist(), *cells[1:][cells[1:] != cells[:-1]].tolist()}
        return [writer - 1 for writer in writers if writer]

    def writer(self, array: Array, index: int) -> Record | None:
        """The last record to write an element of one of the run's arguments."""
        cells = self._cells(Place(array, index * array.itemsize, array.itemsize, ()))
        return self.records[last - 1] if (last := int(cells.max())) else None

    def feeders(self, records: Iterable[Record]) -> Iterator[Record]:
        """These records and all that they depend on, nearest first."""
        pending = list(records)
        seen = {record.number for record in pending}
        for record in pending:
            yield record
            fresh = [source for source in reversed(record.sources) if source not in seen]
            seen.update(fresh)
            pending += [self.records[source] for source in fresh]


def _picks(place: Place) -> Any:
    return ... if place.picks is None or not place.picks.size else place.picks
