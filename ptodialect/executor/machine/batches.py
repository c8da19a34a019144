"""Running many iterations of a loop at once, with the result of running them in turn.

A batch is a speculation. The body runs once, on an array of indices and on a guess that each carried value
moves by a fixed stride. It stands only if every guess was what the iteration before gave, and if no two
accesses to the same bytes changed places. Otherwise, or on any fault, memory is put back and the iterations
run one by one; so a fault is always found by a single step.

A batch within a batch adds a leading axis: at depth `d` the indices have the shape `(n, 1, ..., 1)`,
with `d + 1` ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.dependences import BatchAccess, BatchFootprint, reordered
from ptodialect.executor.machine.memory import Buffer, Pointer
from ptodialect.executor.machine.vector_unit import vector_unit
from ptodialect.standard.integers import wrapped

# Of one batch, counted in each iteration. An inner loop that steps could otherwise add them without end.
_MOST_ACCESSES = 1 << 16
_MOST_ATTEMPTS = 3


@dataclass
class Batching:
    """How many iterations a batch may have, those of its outer batches multiplied in; and a tally."""

    most: int = 1024
    fewest: int = 4
    batched: int = 0
    stepped: int = 0


_SETTINGS: ContextVar[Batching | None] = ContextVar("batching", default=None)


@contextmanager
def batching(most: int = Batching.most, fewest: int = Batching.fewest) -> Iterator[Batching]:
    """Limit the batches of the runs within, and count their iterations. With `most=0` every loop steps."""
    token = _SETTINGS.set(settings := Batching(most, max(fewest, 2)))
    try:
        yield settings
    finally:
        _SETTINGS.reset(token)


class _Misspeculation(Exception):
    pass


class Batch:
    """The accesses of the iterations that are running, and what it takes to undo them."""

    def __init__(self, outer: Batch | None, count: int) -> None:
        self.outer = outer
        self.shape: tuple[int, ...] = (count, *(outer.shape if outer else (1,)))
        self.size: int = count * (outer.size if outer else 1)
        self.touches: list[BatchAccess] = []
        # By memory, the one range of bytes whose earlier contents are among `_saved`.
        self._covered: dict[int, tuple[int, int]] = {}
        self._saved: list[tuple[Array, Array]] = []

    def note(self, buffer: Buffer, footprint: BatchFootprint, writes: bool) -> None:
        """Called ahead of each access."""
        if len(self.touches) * self.size >= _MOST_ACCESSES:
            raise _Misspeculation
        self.touches.append(BatchAccess(id(buffer.array), footprint, writes))
        if writes:
            self._save(buffer, footprint.low, footprint.high)

    def _save(self, buffer: Buffer, low: int, high: int) -> None:
        start, end = self._covered.get(id(buffer.array), (low, low))
        for first, last in ((low, start), (end, high)):
            if first < last:
                buffer.check(first, last)  # A tile may hold some of these bytes elsewhere.
                self._saved.append((part := buffer.array[first:last], part.copy()))
        self._covered[id(buffer.array)] = min(low, start), max(high, end)
        if self.outer is not None:
            self.outer._save(buffer, low, high)

    def undo(self) -> None:
        for part, before in self._saved:
            part[...] = before


class Strides:
    """How the values that one loop carries moved in its last single step. Only ever a guess."""

    def __init__(self, count: int) -> None:
        self.values: tuple[int, ...] | None = None if count else ()


class BatchedLoop:
    """One run of a loop that may be batched. Lowered code reads:

    for index, *carried in loop:
        with loop:
            ...
            loop.carried = (...)
    """

    def __init__(self, core: CoreState, strides: Strides, indices: range, *carried: Any) -> None:
        self.carried = carried
        self._core = core
        self._unit = vector_unit(core)
        self._strides = strides
        self._indices = indices
        self._batch: Batch | None = None
        self._failed = False

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        settings = _SETTINGS.get() or Batching()
        rest, outer = self._indices, self._unit.batch
        most = settings.most // (outer.size if outer else 1)
        for _ in range(_MOST_ATTEMPTS):
            strides = self._strides.values
            while strides is not None and len(indices := rest[:most]) >= settings.fewest:
                if not (yield from self._speculate(indices, strides)):
                    break
                settings.batched += len(indices)
                rest = rest[most:]
            if min(len(rest), most) <= settings.fewest:
                break
            before = self.carried
            yield rest[0], *before
            settings.stepped += 1
            rest = rest[1:]
            self._strides.values = tuple(map(_stride, before, self.carried))
            if self._strides.values == strides:
                break
        settings.stepped += len(rest)
        for index in rest:
            yield index, *self.carried

    def _speculate(self, indices: range, strides: tuple[int, ...]) -> Any:
        """Yields one batch, and returns whether it stands."""
        core, unit, before, steps = self._core, self._unit, self.carried, self._core.steps
        self._batch = unit.batch = batch = Batch(unit.batch, len(indices))
        self._failed = False
        counts = _progression(range(len(indices)), len(batch.shape))
        guesses = [_guess(value, stride, counts) for value, stride in zip(before, strides, strict=True)]
        yield _progression(indices, counts.ndim), *guesses
        self._batch, unit.batch = None, batch.outer
        # Inner loops have paid for one iteration of this one.
        core.steps += (core.steps - steps) * (len(indices) - 1)
        if (
            self._failed
            or core.steps > core.machine.max_steps
            or not all(_confirms(*pair, counts) for pair in zip(self.carried, guesses, strict=True))
            or reordered(tuple(batch.touches), batch.shape)
        ):
            batch.undo()
            self.carried, core.steps = before, steps
            return False
        if batch.outer is not None:
            batch.outer.touches += batch.touches
        self.carried = tuple(_last(value, counts) for value in self.carried)
        return True

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> bool:
        self._failed = self._batch is not None and isinstance(failure, Exception)
        return self._failed


@lru_cache(maxsize=64)
def _progression(numbers: range, axes: int) -> Array:
    return (numbers.start + numbers.step * np.arange(len(numbers))).reshape(-1, *[1] * (axes - 1))


def _number(value: Any) -> Any:
    """A carried value is an integer, a pointer, or a state with no number."""
    return value.offset if isinstance(value, Pointer) else value if isinstance(value, int | np.ndarray) else 0


def _stride(before: Any, after: Any) -> int:
    return wrapped(int(np.ravel(_number(after))[0]) - int(np.ravel(_number(before))[0]), 32)


def _guess(value: Any, stride: int, counts: Any) -> Any:
    if not stride:
        return value
    if isinstance(value, Pointer):
        return value.moved(stride * counts)
    # A count of the elements that are left stops at zero.
    return value + stride * counts if stride > 0 else np.maximum(value + stride * counts, 0)


def _confirms(given: Any, guess: Any, counts: Array) -> bool:
    """Whether each iteration gave what the next was guessed to take."""
    if given is guess and np.ndim(_number(guess)) < counts.ndim:
        return True
    if isinstance(guess, Pointer):
        if given.buffer.array is not guess.buffer.array:
            return False
    elif not isinstance(guess, int | np.ndarray):
        return False
    given, guess = _number(given), _number(guess)
    if not np.shape(given) == np.shape(guess) == counts.shape:
        given, guess, _ = np.broadcast_arrays(given, guess, counts)
    return bool(given[:-1].tobytes() == guess[1:].tobytes())


def _last(value: Any, counts: Array) -> Any:
    number = _number(value)
    if np.ndim(number) < counts.ndim:
        return value
    last = number[-1].item() if number[-1].size == 1 else number[-1]
    return Pointer(value.buffer, last, value.dtype) if isinstance(value, Pointer) else last


def integers(scalar: Callable[..., int], ufunc: np.ufunc, width: int, *operands: Any) -> Any:
    """An integer op that NumPy has too, on operands that are arrays in a batch."""
    for operand in operands:
        if isinstance(operand, np.ndarray):
            return ufunc(*operands) if width == 64 else wrapped(ufunc(*operands), width)
    return scalar(*operands)


def elementwise(scalar: Callable[..., Any], dtype: DType, *operands: Any) -> Any:
    """Any other scalar op, iteration by iteration."""
    if not any(isinstance(operand, np.ndarray) for operand in operands):
        return scalar(*operands)
    arrays = np.broadcast_arrays(*operands)
    columns = [array.ravel().tolist() if array.dtype.kind in "biu" else array.ravel() for array in arrays]
    return np.array(list(map(scalar, *columns)), dtype).reshape(arrays[0].shape)
