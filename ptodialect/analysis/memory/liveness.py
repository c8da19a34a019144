"""When each tile may hold data that is still needed.

A backward scan of each tile's uses, which finds what may hold. Time is the numbering of a schedule's steps.
A write ends a live range if it covers all that is ever read and dominates the uses up to the next such write.
So does an allocation, whose contents are undefined. Data that may pass from one iteration of a loop to the
next is live in all of that loop.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple, TypeVar

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.memory.targets import Target, Use
from ptodialect.analysis.schedule import Loop, Schedule, Scope, Step
from ptodialect.ir.effects import Opaque
from ptodialect.ir.op import Op
from ptodialect.ir.ops.allocation import Allocation

T = TypeVar("T", int, tuple[int, int, float])

_MOST_SHAPES = 8
"""A write is compared with this many different reads. A tile with more has to be written whole."""


class LiveRange(NamedTuple):
    """Both ends are included. Only an end that is a use of the tile has the number of a step."""

    first: float
    last: float


THROUGHOUT = LiveRange(-inf, inf)


def disjoint(ranges: list[tuple[T, T]]) -> list[tuple[T, T]]:
    """In order, with those that overlap made one."""
    merged: list[tuple[T, T]] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], last)
        else:
            merged.append((first, last))
    return merged


def storage_of(target: Target) -> SSAValue:
    """The value whose address decides where a tile, view or pointer lies."""
    return target.place.base or target.root


class Liveness:
    """`program.analysis(Liveness, schedule)`."""

    def __init__(self, program: AnalysisManager, schedule: Schedule) -> None:
        self._schedule = schedule
        self._events: dict[SSAValue, dict[Step, list[Use]]] = {}
        """For each tile, the steps that touch it and, with no uses, those that allocate it."""
        self._escaped: set[SSAValue] = set()
        """The tiles whose bytes may be touched by steps that do not name them."""
        for step in schedule.steps:
            self._record(step)
        self._lost = {use.place.space for step in schedule.accessing for use in step.uses if use.place.lost}

    def _record(self, step: Step) -> None:
        if isinstance(step.op, Allocation):
            self._events.setdefault(step.op.result, {})[step] = []
        for use in step.uses:
            if not use.is_global:
                self._events.setdefault(tile := storage_of(use.target), {}).setdefault(step, []).append(use)
                if use.pipe is None or (isinstance(step.op, Op) and step.op.retains_tiles):
                    self._escaped.add(tile)
        if isinstance(step.result, Affine) and not step.uses:
            # An integer that is made from a pointer is its address.
            pointers = (each for each in step.operands if isinstance(each, Target) and each.valid is None)
            self._escaped.update(map(storage_of, pointers))

    def ranges(self, tile: Target) -> list[LiveRange]:
        """In no order, and they may overlap. None for a tile that nothing touches."""
        storage = storage_of(tile)
        if storage in self._escaped or tile.place.space in self._lost or self._schedule.has(Opaque):
            return [THROUGHOUT]
        events, is_local = self._events.get(storage, {}), not _Names(storage).handed_on_by
        read = {use.place for uses in events.values() for use in uses if _reads(use)}
        needed = [*read] if len(read) <= _MOST_SHAPES else [tile.place]
        found, run = [], list[Step]()
        for step, uses in reversed(events.items()):
            run += [step] * bool(uses)
            kills = _overwrites(uses, needed) if uses else is_local
            if run and kills and _encloses(step.scope, run[0].scope):
                found.append(self._range(run[-1], run[0], step.scope))
                run = []
        return [*found, self._range(run[-1], run[0], None)] if run else found

    def stale_read(self, tile: SSAValue) -> Step | None:
        """A step that may want the tile of an earlier run of its allocation, once a later is written."""
        events = self._events[tile]
        allocations = [step for step, uses in events.items() if not uses]
        loops = {loop.op for step in allocations for loop in step.scope.loops}
        if len(allocations) == 1 and not loops:
            return None
        names, function = _Names(tile), allocations[0].scope.frame.function
        if not any(op.successors or op.parent_op() in (function, *loops) for op in names.handed_on_by):
            return None
        writer = None
        for step, uses in events.items():
            if len(allocations) == 1 and not any(loop.op in loops for loop in step.scope.loops):
                break
            is_other = any(use.reads and use.value not in names.own for use in uses)
            writes = any(use.writes and use.value in names.own for use in uses)
            is_unsafe = writes and any(each.same_start_is_safe is not True for each in step.op.apart)
            if is_other and (writer not in (None, step.op) or is_unsafe):
                return step
            writer = writer or (step.op if writes else None)
        return None

    def _range(self, first: Step, last: Step, origin: Scope | None) -> LiveRange:
        """The data comes into being in `origin`, so only the loops further in can carry it."""
        depth = 0 if origin is None else len(origin.loops)
        before, after = first.scope.loops[depth:], last.scope.loops[depth:]
        return LiveRange(
            self._starts[before[0]] - 0.5 if before else first.number, after[0].end if after else last.number
        )

    @cached_property
    def _starts(self) -> dict[Loop, int]:
        """The number of each loop's first step."""
        scopes = {step.scope: step.number for step in reversed(self._schedule.steps)}
        ordered = sorted(scopes, key=scopes.__getitem__, reverse=True)
        return {loop: scopes[scope] for scope in ordered for loop in scope.loops}


def _reads(use: Use) -> bool:
    return use.reads and not use.is_scratch


def _overwrites(uses: list[Use], needed: list[Footprint]) -> bool:
    """Whether no later read can see what the tile held before these uses of one step."""
    return not any(use.reads for use in uses) and any(
        not (use.somewhere or use.place.start.terms) and all(map(use.place.covers, needed)) for use in uses
    )


def _encloses(outer: Scope, inner: Scope | None) -> bool:
    while inner is not None and inner is not outer:
        inner = inner.outer
    return inner is outer


class _Names:
    """Where the result of an allocation may flow."""

    def __init__(self, tile: SSAValue) -> None:
        self.own = {tile}
        """The tile and its views."""
        self.handed_on_by: list[Operation] = []
        """The terminators that it may reach. Through them it can outlive the next run of its allocation."""
        values, seen = [tile], {tile}
        for value in values:
            for op in (use.operation for use in value.uses):
                results: Sequence[SSAValue] = op.results
                if op.next_op is None and (parent := op.parent_op()) is not None:
                    self.handed_on_by.append(op)
                    results = parent.results
                elif isinstance(op, Op) and not op.regions:
                    results = [r for r in results[:1] if op.declaration().results[0].view_of is not None]
                    self.own.update(results if value in self.own else ())
                values += (fresh := [each for each in results if each not in seen])
                seen.update(fresh)
