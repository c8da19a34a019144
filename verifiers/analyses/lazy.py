"""Facts about values that depend on facts about other values, computed once and on demand."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from xdsl.ir import SSAValue

T = TypeVar("T")

_DEEPEST = 12


class _TooDeep(Exception):
    def __init__(self, table: object, value: SSAValue) -> None:
        self.table, self.value = table, value


class Lazy(dict[SSAValue, T]):
    """`table[value]` is `compute(value)`, which may look other values up.

    A long chain is worked off from its far end, and not on Python's stack, so `compute` may be abandoned and
    called again. A value that depends on itself is `unknown(value)`.
    """

    def __init__(self, compute: Callable[[SSAValue], T], unknown: Callable[[SSAValue], T]) -> None:
        self._compute, self._unknown = compute, unknown
        self._depth = 0

    def __missing__(self, value: SSAValue) -> T:
        if self._depth >= _DEEPEST:
            raise _TooDeep(self, value)
        self._depth += 1
        try:
            if self._depth > 1:
                return self.setdefault(value, self._compute(value))
            self._work_off(value)
            return self[value]
        finally:
            self._depth -= 1

    def _work_off(self, value: SSAValue) -> None:
        pending = {value: None}
        while pending:
            value = next(reversed(pending))
            try:
                if value not in self:
                    self.setdefault(value, self._compute(value))
                del pending[value]
            except _TooDeep as deep:
                if deep.table is not self:
                    raise
                if deep.value in pending:
                    self[deep.value] = self._unknown(deep.value)
                pending[deep.value] = None
