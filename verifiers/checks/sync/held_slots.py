"""A core uses and frees only the slots of a ring that it holds, and frees all that it pops."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ptodialect.analysis.forward import ForwardAnalysis
from ptodialect.analysis.integers.affine import Symbol
from ptodialect.analysis.plan import Precision
from ptodialect.analysis.schedule import Schedule, Scope, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.deadlock import holds_slot
from ptodialect.analysis.sync.pipe_ends import pipe_name
from ptodialect.analysis.walk import Walk
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.effects import Opaque, Ring, RingAction, Trap
from ptodialect.ir.ops.pipe_base import Direction, Free, PipeInitializer, Pop
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

_MOST_FREED = 64
_SPARE_SLOTS = 4
_HARMLESS_ON_A3 = "; A2/A3 ignores the free of a tile, but A5 does not"
_RingKey = tuple[PipeInitializer, Direction]


def check(program: Program) -> Iterator[Diagnostic]:
    found = [
        each for s in schedules(program) if s.has(Ring) and s.steps_of(Pop) for each in _HeldSlots(s).run()
    ]
    # Pops that are never freed fill the ring as a matter of course.
    is_unfreed = any(each.code == "pipe-free" for each in found)
    yield from once_each(each for each in found if not (is_unfreed and each.code == "pipe-outstanding"))


def _frees_at_once(schedule: Schedule) -> bool:
    """Whether each pop is freed beside it and before the next, so that all paths hold the same slots."""
    held: dict[object, Scope] = {}
    for step in schedule.steps_of(Pop, Free):
        ring = step.op.initializer, step.op.direction
        if isinstance(step.op, Pop) and ring not in held:
            held[ring] = step.scope
        elif isinstance(step.op, Pop) or held.pop(ring, None) is not step.scope:
            return False
    return not held and not schedule.has(Opaque, Trap)


class _Entry(NamedTuple):
    pop: Step
    slot: Symbol | None
    """The unknown in the address of what was popped, which each pop has anew."""


class _Slots:
    def __init__(self) -> None:
        self.held: dict[_RingKey, tuple[_Entry, ...]] = {}
        """The entries that are not freed yet, oldest first."""
        self.overfull: frozenset[_RingKey] = frozenset()
        """The rings of which more is held than is worth counting."""
        self.freed: dict[Symbol | None, tuple[Step, Step]] = {}
        """The pop and the free of each entry that may be gone."""
        self.is_known = True

    def copy(self) -> _Slots:
        twin = _Slots()
        twin.held, twin.overfull, twin.freed, twin.is_known = (
            dict(self.held),
            self.overfull,
            dict(self.freed),
            self.is_known,
        )
        return twin

    def key(self) -> Hashable:
        counts = frozenset((ring, len(entries)) for ring, entries in self.held.items() if entries)
        return counts, self.overfull, self.is_known

    def join(self, other: _Slots) -> bool:
        before = len(self.freed)
        self.freed |= other.freed
        return len(self.freed) > before

    def widen(self) -> None:
        self.held = {
            ring: tuple(entry._replace(slot=None) for entry in held) for ring, held in self.held.items()
        }

    def forget(self) -> None:
        self.held, self.is_known = {}, False


class _HeldSlots(ForwardAnalysis[_Slots]):
    """Finds what may hold. The state is each ring's unfreed pops, and the union of the freed entries."""

    rules = "the slots of pipes"

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(schedule)
        self._entries = {step.op.payload for step in schedule.steps_of(Pop)}
        if _frees_at_once(schedule):
            self.precision = Precision.FIRST_ITERATION

    def initial(self) -> _Slots:
        return _Slots()

    def selects(self, step: Step) -> bool:
        return step.does(Ring) or any(use.target.root in self._entries for use in step.uses)

    def _report(self, walk: Walk[_Slots], code: str, at: Step, pop: Step, message: str, *notes: Note) -> None:
        is_sure = holds_slot(pop.op, self.schedule.arch)
        walk.report(
            at,
            (error if is_sure else warning)(code, at.op, message + _HARMLESS_ON_A3 * (not is_sure), *notes),
        )

    def _slot(self, step: Step, walk: Walk[_Slots]) -> Symbol | None:
        payload = step.op.payload
        return (
            None if payload is None else next(iter(walk.now(step.target(payload).place.start).unknowns), None)
        )

    def transfer(self, state: _Slots, step: Step, walk: Walk[_Slots]) -> None:
        for use in step.uses if state.freed else ():
            for pop, free in filter(None, map(state.freed.get, walk.now(use.place.start).unknowns)):
                message = f"{step.op.name} uses a popped entry after its slot went back to the producer"
                notes = note(pop.op, "popped here"), note(free.op, "freed here, since frees go oldest first")
                self._report(
                    walk,
                    "pipe-use-after-free",
                    step,
                    pop,
                    message,
                    *notes,
                    hint("free it after its last use"),
                )
        for effect in step.effects:
            if isinstance(effect, Ring) and state.is_known and (end := effect.use.initializer) is not None:
                if effect.action is RingAction.POP:
                    self._pop(state, step, (end, effect.use.direction), walk)
                elif effect.action is RingAction.FREE:
                    self._free(state, step, (end, effect.use.direction), walk)

    def _pop(self, state: _Slots, step: Step, ring: _RingKey, walk: Walk[_Slots]) -> None:
        held, slots = state.held.get(ring, ()), ring[0].local_slots
        if len(held) == slots:
            message = f"this pop finds every slot of {pipe_name(ring[0])} held: the consumer has only {slots}"
            oldest = note(held[0].pop.op, "it needs the slot that is popped here, and not freed yet")
            advice = hint("free the oldest entry first, or give the consumer more slots")
            walk.report(step, warning("pipe-outstanding", step.op, message, oldest, advice))
        if len(held) < slots + _SPARE_SLOTS:
            state.held[ring] = (*held, _Entry(step, self._slot(step, walk)))
        else:
            state.overfull |= {ring}

    def _free(self, state: _Slots, step: Step, ring: _RingKey, walk: Walk[_Slots]) -> None:
        held, name = state.held.get(ring, ()), pipe_name(ring[0])
        if not held:
            if ring not in state.overfull and not self.schedule.is_partial:
                advice = hint("give every pop one free, after the entry's last use")
                pop = next(
                    (pop for pop in self.schedule.steps_of(Pop) if pop.op.initializer is ring[0]), step
                )
                self._report(
                    walk,
                    "pipe-free",
                    step,
                    pop,
                    f"nothing that was popped from {name} is left to free",
                    advice,
                )
                state.forget()
            return
        oldest, named = held[0], self._slot(step, walk)
        if named is not None and any(named is entry.slot for entry in held[1:]):
            message = f"this free names a later entry of {name}, but gives back the oldest"
            notes = (
                note(oldest.pop.op, "the oldest is popped here"),
                hint("free entries in the order of their pops"),
            )
            self._report(walk, "pipe-free", step, oldest.pop, message, *notes)
            state.forget()
            return
        state.held[ring] = held[1:]
        if oldest.slot is not None and ring not in state.overfull:
            state.freed[oldest.slot] = oldest.pop, step
            if len(state.freed) > _MOST_FREED:
                del state.freed[next(iter(state.freed))]

    def finish(self, state: _Slots, walk: Walk[_Slots]) -> None:
        for (end, _), held in state.held.items() if not self.schedule.is_partial else ():
            for pop, _ in held[-1:]:
                message = f"{pipe_name(end)} has more pops than frees on some path"
                self._report(
                    walk,
                    "pipe-free",
                    pop,
                    pop,
                    message,
                    hint("give every pop one free, after the entry's last use"),
                )
