"""The threads of one SIMT launch, which run in step as the rows of arrays.

A value that is the same in every thread may be what it is in scalar code. Any other is an array of its own
element type with a row for each thread: of one element, or of a short vector's. So may a pointer's offset be.
No array is changed in place, and the rows of inactive threads mean nothing. Under the sanitizer a third,
leading axis of two is the value and its shadow; where they differ, an element is undefined.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ptodialect.diagnostics import hint
from ptodialect.executor.elements import Array, DType, as_element, bits
from ptodialect.executor.faults import Fault, by, invalid
from ptodialect.executor.machine.memory import Pointer
from ptodialect.ir.hardware import MOST_THREADS

if TYPE_CHECKING:
    from xdsl.ir import Operation

    from ptodialect.executor.machine.cores import CoreState

INDEX = np.dtype(np.int64)
NUMBERS = np.arange(MOST_THREADS)
_ADJACENT = NUMBERS.tobytes()


def as_array(value: Any, dtype: DType) -> Array:
    """A value as an array, which for a scalar has one element."""
    if type(value) is np.ndarray:
        return value
    try:
        return np.array((value,), dtype)
    except OverflowError:
        return np.array((as_element(value, dtype),))


def real(value: Any) -> Any:
    """A value without its shadow."""
    return value[0] if type(value) is np.ndarray and value.ndim == 3 else value


def undefined_in(*values: Any) -> Array | None:
    """A flag for each thread in which some of these are undefined, or None if none has a shadow."""
    found = None
    for value in values:
        if type(value) is np.ndarray and value.ndim == 3:
            flags = np.not_equal(*bits(value)).any(axis=-1, keepdims=True)
            found = flags if found is None else found | flags
    return found


def undefined_where(value: Array, flags: Array | None) -> Array:
    """The value, with a shadow unlike it at these flags."""
    if flags is None or not flags.any():
        return value
    both = np.broadcast_to(value, np.broadcast_shapes((2, 1, 1), value.shape, flags.shape))
    own, shadow = both if both.dtype == bool else bits(both)
    return np.stack([own, np.where(flags, ~own, shadow)]).view(value.dtype)


class Offsets(NamedTuple):
    """Of the active threads, in order."""

    each: Array
    low: int
    high: int
    adjacent: bool


class Mask:
    """The threads that run. `active` is None for all of them.

    For the sanitizer, `unsure` flags those that an undefined value has brought here.
    """

    def __init__(self, count: int, active: Array | None = None, unsure: Array | None = None) -> None:
        self.count, self.active, self.unsure = count, active, unsure
        self._last: tuple[Array, Offsets] | None = None

    @cached_property
    def numbers(self) -> Array:
        return NUMBERS[: self.count] if self.active is None else np.flatnonzero(self.active)

    def offsets(self, rows: Array) -> Offsets:
        """Remembers the last, since a thread's index commonly serves several accesses."""
        if self._last is None or self._last[0] is not rows:
            each = rows.reshape(-1)
            if len(each) < self.count:
                each = each.repeat(len(self.numbers))
            elif self.active is not None:
                each = each.take(self.numbers)
            low, high = each.item(0), each.item(-1)
            adjacent = high - low + 1 == len(each) and _ADJACENT.startswith((each - low).tobytes())
            if not adjacent:
                low, high = each.item(each.argmin()), each.item(each.argmax())
            self._last = rows, Offsets(each, low, high, adjacent)
        return self._last[1]

    def where(self, condition: Any, unsure: Array | None = None) -> Mask | None:
        """Those of the threads in which a condition holds, if there are any."""
        active = self.active
        if np.ndim(condition) < 2:
            if not condition:
                return None
        elif not condition.all():
            active = condition if active is None else condition & active
            if not active.any():
                return None
        if unsure is None or self.unsure is not None:
            unsure = self.unsure if unsure is None else unsure | self.unsure
        return self if active is self.active and unsure is None else Mask(self.count, active, unsure)


class Threads:
    op: Operation
    """For the sanitizer: the op whose access is being made."""

    def __init__(self, core: CoreState, dimensions: tuple[int, int, int], *, alone: bool = False) -> None:
        """`alone` is for the scalar unit, which has no other threads to race with."""
        self.alone = alone
        self.core, self.dimensions, self.count = core, dimensions, prod(dimensions)
        self.mask = Mask(self.count)
        self._at_barrier: Array | None = None
        self.races = None
        if core.monitor is not None:
            from ptodialect.executor.sanitizer.thread_races import ThreadRaces

            self.races = core.own[ThreadRaces] = core.own.get(ThreadRaces) or ThreadRaces()

    def rows(self, value: Array, width: int = 1) -> Array:
        """The array with a row for every thread."""
        shape = self.count, width
        if value.shape[-2:] == shape:
            return value
        rows = np.empty((*value.shape[:-2], *shape), value.dtype)
        rows[...] = value
        return rows

    def picked(self, value: Array, width: int = 1) -> Array:
        """The rows of the active threads."""
        rows = self.rows(value, width)
        return rows if self.mask.active is None else rows.take(self.mask.numbers, axis=-2)

    def spread(self, rows: Array) -> Array:
        """The inverse of `picked`."""
        if self.mask.active is None:
            return rows
        value = np.zeros((*rows.shape[:-2], self.count, rows.shape[-1]), rows.dtype)
        value[..., self.mask.numbers, :] = rows
        return value

    def first(self, flags: Array | None) -> int | None:
        """The first active thread that has its flag set."""
        if flags is None or not flags.any():
            return None
        found = self.mask.numbers[self.picked(flags, flags.shape[-1]).any(axis=-1)]
        return int(found[0]) if found.size else None

    def name(self, number: int) -> str:
        x, y, z = self.dimensions
        return (
            f"thread {number}" if y == z == 1 else f"thread {number % x, number // x % y, number // (x * y)}"
        )

    def choose(self, condition: Any, chosen: Any, other: Any, dtype: DType) -> Any:
        """`chosen` in the threads where a condition holds, and `other` in the rest."""
        if np.ndim(condition) == 0 or chosen is other:
            return chosen if np.all(condition) else other
        if not isinstance(chosen, Pointer):
            return np.where(condition, as_array(chosen, dtype), as_array(other, dtype))
        if chosen.buffer.array is not other.buffer.array:
            takes, leaves = self.first(real(condition)), self.first(~real(condition))
            if takes is not None and leaves is not None:
                raise several_memories(chosen.buffer.name, other.buffer.name)
            return other if takes is None else chosen
        offsets: Any = np.where(condition, chosen.offset, other.offset)
        return Pointer(chosen.buffer, offsets, chosen.dtype)

    def merge(self, new: Any, old: Any, dtype: DType) -> Any:
        """A variable after the active threads have assigned to it. It starts as None."""
        mask = self.mask
        if isinstance(new, Pointer):
            if old is None or mask.active is None:
                return new
            if new.buffer.array is not old.buffer.array:
                raise several_memories(new.buffer.name, old.buffer.name)
        elif mask.unsure is not None:
            new = undefined_where(as_array(new, dtype), mask.unsure)
        return new if old is None or mask.active is None else self.choose(mask.active, new, old, dtype)

    def global_pointer(self, addresses: Array, dtype: DType) -> Pointer:
        """Into the argument that the first active thread's address is in."""
        first = self.core.machine.memory.pointer(int(self.picked(real(addresses))[0, 0]), dtype)
        offsets: Any = addresses.astype(INDEX) - first.buffer.address
        return Pointer(first.buffer, offsets, dtype)

    def switch(self, selector: Any, cases: Sequence[int]) -> Iterator[int]:
        """Each arm that some threads take, with just those active. The last arm is the default."""
        outer, unsure, selector = self.mask, undefined_in(selector), real(selector)
        rest: Any = True
        for arm, case in enumerate((*cases, None)):
            taken = rest if case is None else selector == case
            rest = rest ^ taken
            if mask := outer.where(taken, unsure):
                self.mask = mask
                yield arm
        self.mask = outer

    def stay(self, condition: Any) -> bool:
        """Leave active only the threads in which a loop goes on, and say whether there are any."""
        mask = self.mask.where(real(condition), undefined_in(condition))
        self.mask = mask or self.mask
        return mask is not None

    def loop(self, lower: Any, upper: Any, step: Any, dtype: DType, cost: int) -> Iterator[Any]:
        """The indices of a counted loop, with the threads active that have not reached their bound."""
        outer, unsure = self.mask, undefined_in(lower, upper, step)
        index, end, stride = (real(as_array(each, dtype)) for each in (lower, upper, step))
        span = self.rows(np.subtract(end, index, dtype=INDEX))
        if (thread := self.first((span > 0) & (stride <= 0))) is not None:
            found = self.rows(stride)[thread, 0]
            raise invalid(f"a loop's step must be positive, and in {self.name(thread)} it is {found}")
        step = int(stride[0]) if stride.ndim == 1 else stride
        trips = -(-span // np.maximum(step, 1))
        counted = self.picked(trips)
        fewest, most = int(counted.min()), int(counted.max())
        self.core.spend(max(most, 0) * cost)
        for trip in range(most):
            if trip >= fewest or unsure is not None:
                self.mask = outer.where(trips > trip, unsure) or outer
            yield undefined_where(index, unsure)
            index = index + stride
        self.mask = outer

    def synchronize(self) -> None:
        """In step, the threads are all here already, unless they have gone different ways."""
        if self._at_barrier is not None and (late := self.first(~self._at_barrier)) is not None:
            raise Fault(
                "not-runnable",
                f"{self.name(late)} skipped an earlier barrier, and barriers on two paths are not modelled",
                hint("move pto.syncthreads out of the branch or the loop, to where all threads meet"),
            )
        self._at_barrier = self.mask.active
        if self.races is not None:
            self.races.barrier()


class Jumps:
    """The block that each thread is at. The first that has any runs next, so that they meet again."""

    def __init__(self, threads: Threads, blocks: int) -> None:
        self._threads, self._end = threads, blocks
        self._at = np.full((threads.count, 1), blocks)
        self.go(0)

    def go(self, block: int) -> None:
        self._at[self._threads.mask.numbers] = block

    def __iter__(self) -> Iterator[int]:
        threads, outer = self._threads, self._threads.mask
        while (block := int(self._at.min())) < self._end:
            threads.mask = outer.where(self._at == block) or outer
            self.go(self._end)
            yield block
        threads.mask = outer


def several_memories(one: str, other: str) -> Fault:
    return Fault(
        "not-runnable",
        f"a pointer that leads to {one} in some threads and to {other} in others is not modelled",
        hint("branch around the access instead"),
    )


def configure(core: CoreState, x: int, y: int, z: int) -> None:
    """Set the dimensions of the launches that follow."""
    if min(x, y, z) < 0 or x * y * z > MOST_THREADS:
        raise invalid(f"a SIMT launch has from 0 to {MOST_THREADS} threads, not {by((x, y, z))}")
    core.own[Threads] = x, y, z


def launch_threads(core: CoreState, *dimensions: int) -> Threads | None:
    """The threads of a launch, if it has any. Without dimensions, it has those that were set last."""
    if dimensions:
        configure(core, *dimensions)
    elif Threads not in core.own:
        raise invalid(
            "nothing has set the number of threads", hint("put pto.store_vfsimt_info before the call")
        )
    threads = Threads(core, core.own[Threads])
    if threads.races is not None:
        threads.races.barrier()
    return threads if threads.count and core.is_vector else None


def in_simt(threads: Threads | None) -> Threads:
    if threads is None:
        raise Fault("not-runnable", "it has a meaning only in SIMT code")
    return threads
