"""The slots in which threads keep values from one launch to the next: a word each, for every thread."""

from collections import defaultdict
from typing import Any

import numpy as np

from ptodialect.executor.declarations import value_dtype
from ptodialect.executor.elements import Array, DType, bits
from ptodialect.executor.machine.threads import Threads, as_array, in_simt, undefined_where
from ptodialect.executor.registry import semantics
from ptodialect.ir.hardware import MOST_THREADS


def _unwritten() -> Array:
    """A slot's words and their shadows."""
    words = np.zeros((2, MOST_THREADS, 1), np.uint32)
    words[1] = ~words[0]
    return words


def _slots(threads: Threads, first: int, dtype: DType) -> list[Array]:
    slots = threads.core.own.setdefault(_slots, defaultdict(_unwritten))
    return [slots[first + number][:, : threads.count] for number in range(-(-dtype.itemsize // 4))]


@semantics("pto.keep", role="control", given={"dtype": lambda op: value_dtype(op.payload.type)})
def keep(threads: Threads | None, payload: Any, slot: int, dtype: DType) -> None:
    threads = in_simt(threads)
    whole = bits(threads.picked(undefined_where(as_array(payload, dtype), threads.mask.unsure))).astype(
        np.uint64
    )
    for number, words in enumerate(_slots(threads, slot, dtype)):
        words[:, threads.mask.numbers] = (whole >> 32 * number).astype(np.uint32)


@semantics(
    "pto.resume",
    role="control",
    given={"dtype": lambda op: value_dtype(op.result.type)},
    note="A slot that the thread has not kept gives zero, which to the sanitizer is undefined.",
)
def resume(threads: Threads | None, slot: int, dtype: DType) -> Array:
    threads = in_simt(threads)
    words = np.concatenate(_slots(threads, slot, dtype), axis=-1)
    both = words & 1 != 0 if dtype.kind == "b" else words.view(dtype)[..., :1]
    value: Array = both[0] if threads.races is None else both
    return value
