"""Brings a statement's arrays into the unified buffer, and takes them out again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ptodialect import ops
from ptodialect.fuzz.runnable.evaluator.numbers import ELEMENTS
from ptodialect.fuzz.runnable.program import Buffer
from ptodialect.fuzz.runnable.writer import Writer
from ptodialect.ir.hardware import BLOCK_BYTES


def per_block(element: str) -> int:
    return BLOCK_BYTES // ELEMENTS[element].size


def on_chip(address: int, element: str, space: str) -> ops.Value:
    pointer = ops.ptr(getattr(ops, element), space)
    return ops.castptr(ops.constant(address, type=ops.i64), type=pointer)


def flag(src: str, dst: str) -> None:
    ops.set_flag(src, dst, ops.Event.ID0)
    ops.wait_flag(src, dst, ops.Event.ID0)


class _Staged(NamedTuple):
    outside: ops.Value
    inside: ops.Value
    size: int


class Stage:
    """Each array has a place of its own, and is loaded whole, so every byte of it is defined."""

    def __init__(self, w: Writer) -> None:
        self._w = w
        self._top = BLOCK_BYTES * w.pick((0, 1, 33))
        self._arrays: list[_Staged] = []

    def array(self, element: str, length: int, contents: str | int = "any") -> ops.Value:
        length += -length % per_block(element)
        outside, size = (
            self._w.pointer(Buffer(element, length, contents), "x"),
            length * ELEMENTS[element].size,
        )
        inside = on_chip(self._top, element, "vec")
        ops.mte_gm_ub(outside, inside, 0, size, 1, size, size)
        self._arrays.append(_Staged(outside, inside, size))
        self._top += size
        return inside

    @contextmanager
    def working_on(self, pipe: str) -> Iterator[None]:
        """All the arrays go back afterwards, so that a stray write shows."""
        flag("MTE2", pipe)
        yield
        flag(pipe, "MTE3")
        self.finish()

    def finish(self) -> None:
        for outside, inside, size in self._arrays:
            ops.mte_ub_gm(inside, outside, size, 1, size, size)
        ops.barrier("ALL")
