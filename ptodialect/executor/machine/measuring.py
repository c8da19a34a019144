"""Arrays of unknown size, which a trial run measures."""

from __future__ import annotations

import numpy as np

from ptodialect.executor.elements import DType
from ptodialect.executor.machine.memory import Buffer

MOST_BYTES = 1 << 30


class Unsized(np.ndarray):
    """Zeros, which take no memory until they are written. `reach` counts the bytes that a run has needed."""

    reach = 0

    @staticmethod
    def of(dtype: DType) -> Unsized:
        return np.zeros(MOST_BYTES, np.uint8).view(dtype).view(Unsized)


class MeasuredBuffer(Buffer):
    __slots__ = ()
    array: Unsized
    is_measured = True

    def check(self, start: int, end: int) -> None:
        self.reserve(end)
        super().check(start, end)

    def reserve(self, end: int) -> None:
        self.array.reach = max(self.array.reach, end)
