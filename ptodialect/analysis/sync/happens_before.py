"""What the flags, barriers and locks of one core leave unordered or unbalanced.

A forward analysis that finds what may hold. Its state is the accesses that each pipe may still overtake, and
the flags and locks that are up. A join keeps only the order that is common to both paths.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import partial
from typing import NamedTuple

from xdsl.dialects.func import FuncOp

from ptodialect.analysis.forward import ForwardAnalysis
from ptodialect.analysis.integers.affine import Affine, Role, Symbol
from ptodialect.analysis.memory.conflicts import Conflicts, Touch, members
from ptodialect.analysis.memory.footprint import Overlap, meet
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Boundary, Frame, Schedule, Step
from ptodialect.analysis.sync.core_state import Filled, FlagKey, SyncState
from ptodialect.analysis.sync.slots import ring_of
from ptodialect.analysis.walk import Walk
from ptodialect.ir import effects
from ptodialect.ir.effects import RingAction
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import EVENT_IDS
from ptodialect.ir.kinds import TILE
from ptodialect.ir.op import Core
from ptodialect.ir.ops.pipe_base import PipeUse, Pop, Push
from ptodialect.ir.target import Arch

_IDENTIFIED = (effects.SetFlag, effects.WaitFlag)
_LOCKS = (effects.Acquire, effects.Release)


class Dependence(NamedTuple):
    """Two accesses to the same bytes, one of them a write, that nothing orders on some path."""

    earlier: Touch
    later: Touch
    is_sure: bool
    """False where it is only likely that they share a byte."""


class Misuse(Enum):
    NEVER_SET = "flag-never-set"
    PILES_UP = "flag-unbalanced"
    NEVER_WAITED = "flag-never-waited"
    SET_AGAIN = "flag-set-twice"
    BORROWED = "flag-in-use"


class LockMisuse(Enum):
    TAKEN_TWICE = "is taken again before its release"
    NOT_HELD = "is released, and is not held"
    OTHER_PIPE = "is released on another pipe than the one that holds it"
    NEVER_RELEASED = "is still held at the return"


class HappensBefore(ForwardAnalysis[SyncState]):
    """A rule or a pass says what to do with each finding."""

    rules = "races, flags and locks"
    counts_pushes = False
    """Whether a push into a full ring orders anything. Loops are then slow to settle."""

    def __init__(
        self,
        schedule: Schedule,
        is_manual: Callable[[FuncOp], bool],
        trusts: Callable[[effects.Order], bool] = lambda _: True,
    ) -> None:
        """`is_manual` says which functions order their own pipes. `trusts` which unpromised orders count."""
        super().__init__(schedule)
        self._is_manual, self._trusts = is_manual, trusts
        self._conflicts = Conflicts()
        self._helpers: dict[Frame, Frame | None] = {}
        """For each frame whose accesses count, the outermost around it that is left to ptoas, if one is."""
        self._in_helper: dict[Frame, int] = defaultdict(int)
        self._stores = 0
        self._rings: dict[object, int] = {}
        self._in_slot: dict[Symbol | None, int] = {}
        """The accesses to each popped tile, by the unknown in its address."""
        for frame in schedule.frames:
            if is_manual(frame.function):
                self._helpers[frame] = None
            elif frame.caller in self._helpers:
                # ptoas inserts nothing into SIMT code, which its launcher must order.
                self._helpers[frame] = self._helpers[frame.caller] or (None if frame.is_simt else frame)

    def race(self, dependence: Dependence, walk: Walk[SyncState]) -> None:
        raise NotImplementedError

    def misuse(
        self, kind: Misuse, step: Step, flag: FlagKey, other: Step | None, walk: Walk[SyncState]
    ) -> None:
        pass

    def lock_misuse(
        self, kind: LockMisuse, step: Step, lock: Affine, other: Step | None, walk: Walk[SyncState]
    ) -> None:
        pass

    def early_free(self, free: Step, pipe: Pipe, access: Touch, walk: Walk[SyncState]) -> None:
        """A slot goes back to its producer, from a pipe that has not waited for an access to it."""

    def in_flight(self, store: Touch, walk: Walk[SyncState]) -> None:
        """The kernel returns, and a store to global memory may not have finished."""

    def initial(self) -> SyncState:
        return SyncState(self._conflicts.on)

    def selects(self, step: Step) -> bool:
        return step.scope.frame in self._helpers or len(step.effects) > len(step.uses)

    def identifiers(self, step: Step) -> Iterable[Affine]:
        for effect in step.effects:
            if isinstance(effect, _IDENTIFIED):
                yield step.integer(effect.id)
            elif isinstance(effect, _LOCKS):
                yield step.integer(effect.lock)

    def transfer(self, state: SyncState, step: Step, walk: Walk[SyncState]) -> None:
        own = 0
        for effect in step.effects:
            match effect:
                case Use():
                    own |= self._access(state, step, effect, own, walk)
                case effects.SetFlag(src, dst, id):
                    self._set(state, step, ((src, dst), walk.now(step.integer(id))), walk)
                case effects.WaitFlag(src, dst, id):
                    self._wait(state, step, ((src, dst), walk.now(step.integer(id))), walk)
                case effects.Order(first, then, promised):
                    if promised or self._trusts(effect):
                        state.acquire(then, state.release(first))
                case effects.UseFlag(src, dst, id):
                    if raised := state.flags.get(flag := ((src, dst), Affine(id))):
                        self.misuse(Misuse.BORROWED, step, flag, raised[0].by, walk)
                case effects.Acquire() | effects.Release():
                    self._lock(state, step, effect, walk)
                case effects.Fence():
                    is_cube = self.schedule.lane is Core.CUBE
                    for pipe in (Pipe.MTE2, Pipe.MTE3, Pipe.FIX) if is_cube else (Pipe.ALL,):
                        state.acquire(Pipe.ALL, state.release(pipe))
                # What comes back from another core may come after all that was sent to it.
                case effects.SetCrossCore(pipe) | effects.Ring(RingAction.PUSH, _, pipe):
                    state.acquire(None, state.release(pipe))
                    if self.counts_pushes and holds_core(step):
                        self._wait_for_room(state, step)
                case effects.WaitCrossCore(pipe) | effects.Ring(RingAction.CLAIM | RingAction.POP, _, pipe):
                    state.acquire(pipe, state.unordered(None))
                    self._pop(state, step, walk)
                case effects.Ring(RingAction.FREE, use, pipe):
                    self._free(state, step, use, pipe, walk)
                case Boundary(frame):
                    # ptoas orders a call of hand-written code with what its caller does.
                    if (
                        frame.caller
                        and self._is_manual(frame.function)
                        and not self._is_manual(frame.caller.function)
                    ):
                        state.widen()

    def finish(self, state: SyncState, walk: Walk[SyncState]) -> None:
        if not self._conflicts.is_complete:
            self.schedule.program.give_up(self.schedule.function, "races", "too many accesses overlap")
        if self.schedule.is_partial:
            return
        for flag, raised in state.flags.items():
            if _is_an_id(flag[1]):
                self.misuse(Misuse.NEVER_WAITED, raised[-1].by, flag, state.consumed.get(flag), walk)
        for lock, (step, _) in (state.locks or {}).items():
            self.lock_misuse(LockMisuse.NEVER_RELEASED, step, lock, None, walk)
        if self._is_manual(self.schedule.function) and (running := state.unordered(Pipe.S) & self._stores):
            self.in_flight(self._conflicts.touches[running.bit_length() - 1], walk)

    def _access(self, state: SyncState, step: Step, use: Use, own: int, walk: Walk[SyncState]) -> int:
        """Gives the access's bit. `own` is the earlier ones of its op, with which it does not race."""
        conflicts, pipe, frame = self._conflicts, use.pipe, step.scope.frame
        if pipe is None or frame not in self._helpers or not use.place.run:
            return 0
        if use.place.lost:
            self.schedule.program.give_up(step.op, "races", "which buffer an operand is cannot be told")
            return 0
        touch = conflicts.touch(step, use, walk.now(use.place.start))
        bit = 1 << touch.number
        rivals = ~own if use.writes else conflicts.writes & ~own
        if not overtakes_itself(pipe, use.writes, self.schedule.arch):
            rivals &= ~conflicts.on[pipe]
        if (helper := self._helpers[frame]) is not None:
            self._in_helper[helper] |= bit
            rivals &= ~self._in_helper[helper]
        elif use.is_store and pipe is not Pipe.S:
            self._stores |= bit
        for slot in self._in_slot.keys() & touch.place.start.unknowns if self._in_slot else ():
            self._in_slot[slot] |= bit
        candidates = state.unordered(pipe) & rivals
        sure, likely = conflicts.among(touch, candidates) if candidates else (0, 0)
        if isinstance(step.op, Pop):
            sure |= self._refill(state, touch, pipe)
        if sure or likely:
            found = self._dependences(touch, sure, likely)
            # Other pipes come first, since a flag from one often orders this pipe's own work too.
            for dependence in sorted(found, key=lambda each: each.earlier.use.pipe is pipe):
                if not state.unordered(pipe) >> dependence.earlier.number & 1:
                    continue
                self.race(dependence, walk)
                # Go on as if it were mended, so that one missing flag is reported once.
                if dependence.is_sure and (source := dependence.earlier.use.pipe):
                    state.acquire(pipe, state.release(source))
        # The scalar pipe has what it reads before it issues anything more.
        if use.writes or pipe is not Pipe.S:
            state.issue(bit)
        return bit

    def _wait_for_room(self, state: SyncState, step: Step) -> None:
        """A slot comes back only after its last push, so each push is a flag that a later one waits for."""
        number = self._rings.setdefault(ring_of(step.op), len(self._rings))
        if state.tracks(flag := ((step.op.producing_pipe, Pipe.ALL), Affine(EVENT_IDS + number))):
            state.raise_flag(flag, step)
            if len(state.flags[flag]) > step.op.initializer.slots:
                state.lower_flag(flag, step)

    def _pop(self, state: SyncState, step: Step, walk: Walk[SyncState]) -> None:
        op = step.op
        if isinstance(op, Pop) and op.payload is not None and op.is_in_place(self.schedule.arch):
            slot = next(iter(walk.now(step.target(op.payload).place.start).unknowns), None)
            self._in_slot.setdefault(slot, 0)
            state.pop_slot(ring_of(op), slot)

    def _refill(self, state: SyncState, pop: Touch, pipe: Pipe) -> int:
        """A pop that copies its tile fills the slots in turn. Gives the accesses that it may overtake."""
        op, touches = pop.step.op, self._conflicts.touches
        if op.is_in_place(self.schedule.arch) or op.initializer is None or not pop.place.start.terms:
            return 0
        self._in_slot.setdefault(tile := pop.place.start.terms[0][0], 0)
        running, slots = state.unordered(pipe) & ~self._conflicts.on[pipe], op.initializer.local_slots
        held, before = state.filled.get(ring_of(op), Filled())
        busy = [age for age, each in enumerate(held, 1) if any(self._in_slot[s] & running for s in each)]
        # Once all have been busy it stays so, or the mended race would come round for ever.
        oldest = slots if before == slots else max(busy, default=0)
        state.filled[ring_of(op)] = Filled((frozenset([tile]), *held)[:slots], oldest)
        hits = 0
        for old in held[-1] if slots in busy else ():
            for earlier in map(touches.__getitem__, members(self._in_slot[old] & running)):
                start = self.schedule.arithmetic.substitute(earlier.place.start, {old: Affine.of(tile)})
                place = earlier.place._replace(base=pop.place.base, start=start, exact=True)
                hits |= (meet(place, pop.place._replace(exact=True)) is Overlap.MUST) << earlier.number
        return hits

    def _free(self, state: SyncState, step: Step, use: PipeUse, pipe: Pipe, walk: Walk[SyncState]) -> None:
        """The producer may overwrite a slot as soon as the free is sent, so that counts as a write."""
        accesses = self._in_slot.get(state.free_slot(ring_of(use)), 0)
        hits = state.unordered(pipe) & accesses & ~self._conflicts.on[pipe]
        if hits and step.scope.frame in self._helpers:
            self.early_free(step, pipe, self._conflicts.touches[hits.bit_length() - 1], walk)

    def _dependences(self, later: Touch, sure: int, likely: int) -> Iterator[Dependence]:
        """The latest on each pipe."""
        for work in list(self._conflicts.on.values()):
            hits = sure & work or likely & work
            while hits:
                earlier = self._conflicts.touches[hits.bit_length() - 1]
                if sure & work or not _are_samples(earlier, later):
                    # ptoas drains the core at the end of a function that it synchronises, if it is asked to.
                    is_exposed = self._helpers[earlier.step.scope.frame] is None
                    yield Dependence(earlier, later, is_exposed and bool(sure & work))
                    break
                hits ^= 1 << earlier.number

    def _set(self, state: SyncState, step: Step, flag: FlagKey, walk: Walk[SyncState]) -> None:
        if not (state.tracks(flag) and _is_an_id(flag[1])):
            return
        if up := state.flags.get(flag):
            piles_up = any(raised.by is step for raised in up)
            self.misuse(
                Misuse.PILES_UP if piles_up else Misuse.SET_AGAIN,
                step,
                flag,
                None if piles_up else up[-1].by,
                walk,
            )
            # A flag that is out of step would keep ever more paths apart.
            if (walk.has_error if walk.is_exact else walk.findings) and flag not in state.abandoned:
                state.abandoned.add(flag)
                walk.undo.append(partial(state.abandoned.remove, flag))
            if piles_up or len(up) >= EVENT_IDS or flag in state.abandoned:
                state.lose_track([flag])
                return
        state.raise_flag(flag, step)

    def _wait(self, state: SyncState, step: Step, flag: FlagKey, walk: Walk[SyncState]) -> None:
        route, id = flag
        if flag in state.flags:
            state.lower_flag(flag, step)
            return
        if any(other[0] == route and other[1].minus(id).terms for other in state.flags):
            state.lose_track([route])
        elif state.tracks(flag) and _is_an_id(id) and not self.schedule.is_partial:
            self.misuse(Misuse.NEVER_SET, step, flag, state.consumed.get(flag), walk)
        state.acquire(route[1], state.release(route[0]))

    def _lock(
        self, state: SyncState, step: Step, effect: effects.Acquire | effects.Release, walk: Walk[SyncState]
    ) -> None:
        lock, held = walk.now(step.integer(effect.lock)), state.locks
        if held is not None and lock not in held and any(other.minus(lock).terms for other in held):
            held = state.locks = None
        if isinstance(effect, effects.Release):
            taken = None if held is None else held.pop(lock, None)
            if taken and taken[1] is not effect.pipe:
                self.lock_misuse(LockMisuse.OTHER_PIPE, step, lock, taken[0], walk)
            elif held is not None and not taken and not self.schedule.is_partial:
                self.lock_misuse(LockMisuse.NOT_HELD, step, lock, None, walk)
            state.acquire(lock, state.release(effect.pipe))
            return
        if held is not None and lock in held and effect.blocks:
            self.lock_misuse(LockMisuse.TAKEN_TWICE, step, lock, held[lock][0], walk)
            state.locks = None
        elif held is not None:
            held[lock] = step, effect.pipe
        for each in state.locks_like(lock) if effect.blocks else ():
            state.acquire(effect.pipe, state.unordered(each))


def overtakes_itself(pipe: Pipe, writes: bool, arch: Arch) -> bool:
    """Whether an access can begin before earlier ones on its own pipe have finished."""
    return (pipe is Pipe.V and arch is not Arch.A5) or (pipe is Pipe.MTE2 and writes)


def holds_core(step: Step) -> bool:
    """Whether it is a push that holds up every pipe while its ring is full."""
    op = step.op
    if not isinstance(op, Push) or op.initializer is None or op.payload is None:
        return False
    return TILE.accepts(op.payload.type) and op.held_pipe(step.schedule.arch) is Pipe.ALL


def _is_an_id(id: Affine) -> bool:
    """An id that is out of range is another rule's concern."""
    return bool(id.terms) or 0 <= id.constant < EVENT_IDS


def _are_samples(a: Touch, b: Touch) -> bool:
    """Whether two accesses may be iterations apart that were skipped, and that would have ordered them."""
    swept = (s.loops[-1] for each in (a, b) for s in each.place.start.unknowns if s.role is Role.ITERATION)
    return any(loop in a.step.scope.loops and loop in b.step.scope.loops for loop in swept)
