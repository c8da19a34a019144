"""Cores that write one cache line. A scalar store writes its whole line back, over what the others wrote."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.ir import SSAValue

from ptodialect.analysis.integers.affine import ZERO, Affine, Role, Symbol
from ptodialect.analysis.integers.arithmetic import Arithmetic
from ptodialect.analysis.memory.cache_lines import line_of
from ptodialect.analysis.memory.footprint import Footprint, Overlap, meet
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.diagnostics import Diagnostic, hint, note, warning
from ptodialect.ir.effects import Notify
from ptodialect.ir.enums import NotifyOp, Pipe
from ptodialect.ir.hardware import CACHE_LINE_BYTES
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

_MOST_COMPARED = 64
_CORES_TRIED = 4
_CORES = {Role.SUB_BLOCK: "vector cores", Role.BLOCK: "blocks", Role.SHARE: "blocks"}
_ADVICE = f"give each core its own {CACHE_LINE_BYTES} bytes, or write with pto.tstore or an atomic add"


class _Store(NamedTuple):
    step: Step
    place: Footprint
    is_scalar: bool
    runners: dict[Symbol, list[int]]
    """For each unknown that names a core, which of the first few may run the store."""


def check(program: Program) -> Iterator[Diagnostic]:
    yield from once_each(
        found for schedule in schedules(program) if schedule.kernel for found in _check(schedule)
    )


def _check(schedule: Schedule) -> Iterator[Diagnostic]:
    by_buffer: dict[SSAValue | None, list[_Store]] = {}
    for step in schedule.accessing:
        for use in step.uses:
            if use.is_store and not (use.place.lost or use.access.atomic):
                is_scalar = step.op.notify_op is NotifyOp.SET if step.does(Notify) else use.pipe is Pipe.S
                if is_scalar or use.pipe is not None:
                    by_buffer.setdefault(use.place.base, []).append(_Store(step, use.place, is_scalar, {}))
    launches = schedule.kernel.launches if schedule.kernel else ()
    several_blocks = not launches or any(launch.blocks > 1 for launch in launches)
    for stores in by_buffer.values():
        if any(store.is_scalar for store in stores):
            forms = (form for store in stores for form in (store.place.start, *_guards(store)))
            indices = {s: _CORES[s.role] for form in forms for s in form.unknowns if s.role in _CORES}
            indices = {s: cores for s, cores in indices.items() if several_blocks or s.role is Role.SUB_BLOCK}
            if not indices:
                continue
            # Stores to one line, under the same conditions, stand for each other.
            lines = list({(line_of(each.place), *_guards(each)): each for each in stores}.values())
            if len(lines) > _MOST_COMPARED:
                reason = f"one buffer is stored to at more than {_MOST_COMPARED} places"
                schedule.program.give_up(lines[_MOST_COMPARED].step.op, "shared cache lines", reason)
            for store in (store for store in lines if store.is_scalar):
                yield from _collisions(schedule.arithmetic, store, lines[:_MOST_COMPARED], indices)


def _guards(store: _Store) -> list[Affine]:
    return [scope.condition for scope in store.step.scope.guards()]


def _runners(arithmetic: Arithmetic, store: _Store, index: Symbol) -> list[int]:
    if index not in store.runners:
        cores, guards = range(int(min(_CORES_TRIED, index.range.high + 1))), _guards(store)
        store.runners[index] = [
            n for n in cores if all(arithmetic.substitute(g, {index: Affine(n)}) != ZERO for g in guards)
        ]
    return store.runners[index]


def _collisions(
    arithmetic: Arithmetic, store: _Store, others: list[_Store], indices: dict[Symbol, str]
) -> Iterator[Diagnostic]:
    def on_core(each: _Store, core: int) -> Footprint:
        return each.place._replace(
            start=arithmetic.substitute(each.place.start, {index: Affine(core)}), window=None
        )

    for index, cores in indices.items():
        runners, step = _runners(arithmetic, store, index), store.place.start.coefficient(index)
        if any((b - a) * step % CACHE_LINE_BYTES for a in runners for b in runners):
            message = (
                f"{cores} write {abs(step)} bytes apart, in one cache line, and undo each other's stores"
            )
            yield warning("shared-cache-line", store.step.op, message, hint(_ADVICE))
            return
        ours = {core: on_core(store, core) for core in runners}
        for other in (other for other in others if other is not store):
            for b in _runners(arithmetic, other, index):
                theirs = on_core(other, b)
                # Stores that every core makes alike belong to a kernel that is meant for one core.
                for a in (a for a in runners if a != b and ours[a] != ours.get(b)):
                    if meet(line_of(ours[a]), theirs) is Overlap.MUST:
                        message = (
                            f"{cores} {a} and {b} write one cache line, and this store can undo the other"
                        )
                        yield warning(
                            "shared-cache-line",
                            store.step.op,
                            message,
                            note(other.step.op, "the other"),
                            hint(_ADVICE),
                        )
                        return
