"""Delta debugging: tries runs of edits, from all at once down to one by one, until none helps."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

import ptodialect as pto
from ptodialect.cli.reduce.reductions import REDUCTIONS, Reduction, bystanders
from ptodialect.diagnostics import Position, position_of, set_position


class Candidate(NamedTuple):
    """A module as it will be written. Its ops keep their places in the input, by which a failure is known."""

    text: str
    positions: list[Position]

    @staticmethod
    def of(module: ModuleOp) -> Candidate:
        return Candidate(pto.to_mlir(module), [position_of(op) for op in module.walk()])

    def module(self) -> ModuleOp:
        module = pto.parse(self.text)
        for op, position in zip(module.walk(), self.positions, strict=False):
            set_position(op, position)
        return module

    @property
    def lines(self) -> int:
        return self.text.count("\n")


def _size(module: ModuleOp) -> tuple[int, int, int]:
    """Every edit that does anything lowers this, so the search ends."""
    ops = list(module.walk())
    arguments = sum(len(block.args) for op in ops for region in op.regions for block in region.blocks)
    marks = sum(len(op.attributes) + len(op.properties) + (str(op.location) != "loc(unknown)") for op in ops)
    return len(ops), sum(len(op.operands) + len(op.successors) for op in ops) + arguments, marks


def _faults(module: ModuleOp) -> set[tuple[str, int]]:
    return {(found.code, found.line) for found in pto.verify(module, "ops") if found.severity == "error"}


class Search:
    """`best` is at every moment the smallest candidate that has been seen to fail."""

    def __init__(self, start: Candidate, fails: Callable[[Candidate], bool]) -> None:
        self.best = start
        self.trials = 0
        self._fails = fails
        # An input that is itself ill formed may stay so, in the same ways.
        self._allowed = _faults(start.module())
        self._tried = {hash(start.text)}

    def run(self, progress: Callable[[str], None], lines: Collection[int]) -> None:
        """`lines` are those of the input that the failure is known to need."""
        if lines:
            self._reduce(partial(bystanders, lines), partial(progress, "ops"))
        before = None
        while before is not self.best:
            before = self.best
            for subject, reduction in REDUCTIONS:
                self._reduce(reduction, partial(progress, subject))

    def _reduce(self, reduction: Reduction, progress: Callable[[], None]) -> None:
        length = count = self._count(reduction)
        while length:
            start = 0
            while start < count:
                progress()
                if self._try(reduction, slice(start, start + length)):
                    count, before = self._count(reduction), count
                    # The edits that were applied are gone from the list, but not those that did nothing.
                    start += max(0, length - (before - count))
                else:
                    start += length
            length = min(length, count + 1) // 2

    def _count(self, reduction: Reduction) -> int:
        return sum(1 for _ in reduction(self.best.module()))

    def _try(self, reduction: Reduction, run: slice) -> bool:
        module = self.best.module()
        size = _size(module)
        for edit in list(reduction(module))[run]:
            edit()
        if _size(module) >= size or not _faults(module) <= self._allowed:
            return False
        candidate = Candidate.of(module)
        if hash(candidate.text) in self._tried:
            return False
        self._tried.add(hash(candidate.text))
        self.trials += 1
        if fails := self._fails(candidate):
            self.best = candidate
        return fails
