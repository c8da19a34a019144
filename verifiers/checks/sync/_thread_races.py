"""Races between SIMT threads, found by running a launch's addresses and guards for each of its threads.

Only what follows from the threads' coordinates and the first iterations of loops is compared, so a finding
names two threads that collide. The sanitizer sees the rest.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine, Role, Symbol
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Branch, Nodes, Repeat, Step, steps_in
from ptodialect.analysis.scheduling.threads import Column, ThreadLaunch
from ptodialect.analysis.witness import at_step
from ptodialect.diagnostics import Diagnostic, diagnostic, hint, note
from ptodialect.ir.effects import Opaque, ThreadBarrier
from ptodialect.ir.hardware import WARP_SIZE
from ptodialect.standard.integers import width_of
from ptodialect.verifiers.findings import named

_ITERATIONS = 3
_MOST_VISITS = 400
# What a guard sees in an argument, which is commonly a count of elements.
_LARGE = 1 << 20


class _Touch(NamedTuple):
    step: Step
    use: Use
    is_sure: bool
    """False if it takes an argument's value to get there."""
    values: Column | None
    """What each thread stores, if that is known."""

    @property
    def verb(self) -> str:
        return "atomically updates" if self.use.access.atomic else "writes" if self.use.writes else "reads"

    @property
    def is_store(self) -> bool:
        return self.use.writes and not self.use.access.atomic


def _may_race(earlier: _Touch, later: _Touch) -> bool:
    if earlier.is_store and later.is_store:
        return earlier.values is not None and later.values is not None
    # A compare-and-swap checks for itself whether a read is out of date.
    swaps = any(hasattr(each.step.op, "compare") for each in (earlier, later))
    return earlier.is_store or later.is_store or (earlier.verb != later.verb and not swaps)


class LaunchRun:
    def __init__(self, launch: ThreadLaunch) -> None:
        self._launch, self._known = launch, launch.coordinates
        self._counters: dict[Symbol, Column] = {}
        self._count = len(self._known[launch.ids[0]])
        self._visits = 0
        # For each memory and common part of an address: the accesses since the last barrier, by first byte.
        self._since: dict[object, list[tuple[_Touch, dict[int, list[int]]]]] = {}

    def findings(self) -> Iterator[Diagnostic]:
        return self._nodes(self._launch.nodes, list(range(self._count)), True)

    def _column(self, form: Affine, *, assume: bool = False) -> Column | None:
        """With `assume`, arguments are large, and the launch is in the first block and iteration."""
        for symbol in form.unknowns:
            if symbol not in self._launch.ids and symbol not in self._counters:
                if not (assume and self._launch.is_uniform(symbol)):
                    return None
                usual = _LARGE if symbol.role is Role.ARGUMENT else 0
                self._known[symbol] = [
                    int(min(max(usual, symbol.range.low), symbol.range.high))
                ] * self._count
        return self._launch.column(form, self._known)

    def _where(self, guard: Affine, threads: list[int]) -> tuple[list[int] | None, bool]:
        """The threads that pass, if that is known, and whether it is known without assumptions."""
        holds = (sure := self._column(guard)) or self._column(guard, assume=True)
        return holds and [thread for thread in threads if holds[thread]], sure is not None  # type: ignore[return-value]

    def _skip(self, nodes: Nodes) -> None:
        if any(step.does(ThreadBarrier, Opaque) for step in steps_in(nodes)):
            self._since.clear()

    def _nodes(self, nodes: Nodes, threads: list[int] | None, is_sure: bool) -> Iterator[Diagnostic]:
        for node in nodes if threads != [] else ():
            self._visits += 1
            if self._visits > _MOST_VISITS and (steps := steps_in([node])):
                reason = f"the threads take more than {_MOST_VISITS} steps"
                steps[0].schedule.program.give_up(steps[0].op, "races between threads", reason)
            if threads is None or self._visits > _MOST_VISITS:
                self._skip([node])
            elif isinstance(node, Branch):
                for condition, arm in node.arms:
                    taking, is_known = self._where(condition, threads)
                    yield from self._nodes(arm, taking, is_sure and is_known)
            elif isinstance(node, Repeat):
                yield from self._loop(node, threads, is_sure)
            else:
                self._skip([node])
                for use in node.uses:
                    yield from self._access(node, use, threads, is_sure)

    def _loop(self, node: Repeat, threads: list[int], is_sure: bool) -> Iterator[Diagnostic]:
        loop, outer = node.loop, (self._known, self._counters)
        going: list[int] | None = threads
        for iteration in range(_ITERATIONS):
            self._counters = {**outer[1], loop.counter: [iteration] * self._count}
            self._known = outer[0] | self._counters
            yield from self._nodes(node.head, going, is_sure)
            # The test is simplified for the iterations that there can be.
            going, is_known = self._where(loop.test, (going or []) * (iteration <= loop.counter.range.high))
            if not going:
                break
            yield from self._nodes(node.body, going, is_sure := is_sure and is_known)
        if going != []:
            self._skip([node])
        self._known, self._counters = outer

    def _access(self, step: Step, use: Use, threads: list[int], is_sure: bool) -> Iterator[Diagnostic]:
        if (place := self._launch.own_bytes.get(use)) is None:
            return
        uniform, own = self._launch.split(place.start)
        if (starts := self._column(own)) is None:
            return
        is_integer = (
            use.writes
            and not use.access.atomic
            and hasattr(step.op, "value")
            and width_of(step.op.value.type) is not None
        )
        later = _Touch(step, use, is_sure, self._column(step.integer(step.op.value)) if is_integer else None)
        by_start: dict[int, list[int]] = {}
        for thread in threads:
            if (start := starts[thread]) is not None:
                by_start.setdefault(start, []).append(thread)
        earlier = self._since.setdefault((place.space, place.base, uniform, place.run), [])
        earlier.append((later, by_start))
        for touch, theirs in earlier:
            if _may_race(touch, later) and (pair := _collision(touch, theirs, later, by_start)):
                yield from self._report(touch, later, *pair)

    def _name(self, thread: int) -> str:
        x, y, z = (self._launch.coordinates[symbol][thread] for symbol in self._launch.ids)
        return f"thread {thread}" if (self._launch.extents or [])[1:] == [1, 1] else f"thread {x, y, z}"

    def _report(self, earlier: _Touch, later: _Touch, first: int, second: int) -> Iterator[Diagnostic]:
        there, here, apart = self._name(first), self._name(second), _apart(first, second)
        what = f"an element of {named(later.use.value, 'memory')}"
        why = "no barrier orders the two" if apart else "only their sharing a warp orders the two"
        message = f"{here} {later.verb} {what} that {there} {earlier.verb}, and {why}"
        way_out = "put pto.syncthreads between the two"
        if earlier is later:
            way_out = "give each thread its own element, or use an atomic"
        severity = "error" if apart and earlier.is_sure and later.is_sure else "warning"
        notes = note(earlier.step.op, f"{there} {earlier.verb} it here"), hint(way_out)
        yield from at_step(later.step, diagnostic(severity, "thread-race", later.step.op, message, *notes))  # type: ignore[arg-type]


def _apart(first: int, second: int) -> bool:
    return first // WARP_SIZE != second // WARP_SIZE


def _collision(
    earlier: _Touch, theirs: dict[int, list[int]], later: _Touch, ours: dict[int, list[int]]
) -> tuple[int, int] | None:
    """Two threads at one address, in different warps if there are such."""
    found = None
    for start in sorted(theirs.keys() & ours.keys()):
        others, own = theirs[start], ours[start]
        # Threads that all store one value may go on to use it.
        if earlier.is_store and earlier is not later and set(own) <= set(others):
            continue
        for first, second in ((others[0], own[-1]), (others[-1], own[0])):
            stored = (
                {earlier.values[first], later.values[second]} if earlier.values and later.values else None
            )
            if first != second and (stored is None or len(stored - {None}) == 2):
                if _apart(first, second):
                    return first, second
                found = found or (first, second)
    return found
