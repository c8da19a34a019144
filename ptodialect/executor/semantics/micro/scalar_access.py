"""Loads, stores and atomics of one value: by the scalar unit, or by every active thread."""

from functools import partial
from typing import Any

import numpy as np

from ptodialect.executor.array_scalars import Compute, to_scalar
from ptodialect.executor.declarations import value_dtype
from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.machine import thread_memory
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.machine.thread_memory import Update
from ptodialect.executor.machine.threads import Threads, as_array
from ptodialect.executor.registry import semantics
from ptodialect.executor.semantics.micro.scalar import reading

_VALUE = {"dtype": lambda op: value_dtype(op.value.type)}
_ACCESS = {**_VALUE, "alignment": lambda op: getattr(op, "alignment", 1)}
_ORDER = "Threads that meet at one address take their turns in the order of their numbers."
_COMBINATIONS = {
    "pto.atomic_exch": None,
    "pto.atomic_add": np.add,
    "pto.atomic_sub": np.subtract,
    "pto.atomic_max": np.fmax,
    "pto.atomic_min": np.fmin,
    "pto.atomic_and": np.bitwise_and,
    "pto.atomic_or": np.bitwise_or,
    "pto.atomic_xor": np.bitwise_xor,
}


def _value(row: Array, dtype: DType) -> Any:
    return row.copy() if dtype.shape else to_scalar(row)


@semantics("pto.load", "pto.ldg", "pto.ld_dev", given=_ACCESS)
def load(threads: Threads | None, ptr: Pointer, offset: Any, dtype: DType, alignment: int) -> Any:
    if threads is None:
        return _value(ptr.cell(offset).ravel(), dtype)
    return thread_memory.load(threads, ptr, offset, dtype, alignment)


@semantics("pto.store", "pto.stg", "pto.st_dev", given=_ACCESS)
def store(
    threads: Threads | None, ptr: Pointer, offset: Any, value: Any, dtype: DType, alignment: int
) -> None:
    if threads is None:
        ptr.buffer.check_writable()
        ptr.cell(offset)[...] = as_array(value, dtype.base)
    else:
        thread_memory.store(threads, ptr, offset, value, dtype, alignment)


def _atomically(threads: Threads | None, ptr: Pointer, dtype: DType, update: Update, *operands: Any) -> Any:
    if threads is not None:
        return thread_memory.atomic(threads, ptr, dtype, update, *operands)
    ptr.buffer.check_writable()
    rows = (as_array(operand, dtype.base)[None] for operand in operands)
    return _value(update.apply(ptr.cell(0).reshape(1, -1), np.zeros(1, int), *rows)[0], dtype)


def _in_turn(combine: np.ufunc | None, read: Compute, memory: Array, index: Array, values: Array) -> Array:
    """Lays out a row for each address, of its value and then each thread's, and accumulates along those."""
    places, group, counts = np.unique(index, return_inverse=True, return_counts=True)
    turn = np.empty_like(group)
    turn[np.argsort(group, kind="stable")] = np.arange(len(index)) - (counts.cumsum() - counts).repeat(counts)
    table = np.zeros((len(places), counts.max() + 1, memory.shape[1]), memory.dtype)
    table[:, 0], table[group, turn + 1] = memory[places], values
    if combine is not None:
        table = combine.accumulate(read(table), axis=1, dtype=read(table).dtype).view(memory.dtype)
    memory[places] = table[np.arange(len(places)), counts]
    old: Array = table[group, turn]
    return old


def _unobserved(combine: np.ufunc, read: Compute, memory: Array, index: Array, values: Array) -> Array:
    """As `_in_turn`, and far quicker, where nothing uses the old values."""
    for cells, column in zip(read(memory).T, read(values).T, strict=True):
        combine.at(cells, index, column)
    return values


def _update(op: Any) -> Update:
    combine = _COMBINATIONS[op.name]
    apply: Compute = _in_turn if combine is None or op.old.first_use else _unobserved
    return Update(partial(apply, combine, reading(op)), picks=combine in (np.fmax, np.fmin))


@semantics(*_COMBINATIONS, given={**_VALUE, "update": _update}, note=_ORDER)
def atomic(threads: Threads | None, ptr: Pointer, value: Any, dtype: DType, update: Update) -> Any:
    return _atomically(threads, ptr, dtype, update, value)


def _swap(memory: Array, index: Array, compare: Array, values: Array) -> Array:
    """Threads that change nothing go first. Of the rest, all but the first at an address then fail."""
    old: Array = memory[index]
    trying = np.flatnonzero(
        (bits(old) == bits(compare)).all(axis=1) & (bits(old) != bits(values)).any(axis=1)
    )
    winners = trying[np.unique(index[trying], return_index=True)[1]]
    memory[index[winners]] = values[winners]
    losers = np.setdiff1d(trying, winners)
    old[losers] = memory[index[losers]]
    return old


@semantics(
    "pto.atomic_cas",
    given=_VALUE,
    note="Floats are compared by their bits. Of the threads that could change one address, the first does.",
)
def atomic_cas(threads: Threads | None, ptr: Pointer, compare: Any, value: Any, dtype: DType) -> Any:
    return _atomically(threads, ptr, dtype, Update(_swap, picks=True, compares=True), compare, value)
