"""What is still unordered on one core, and which flags are up, at one point of some paths."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from itertools import zip_longest
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine, Symbol
from ptodialect.analysis.schedule import Step
from ptodialect.ir.enums import Pipe

Route = tuple[Pipe, Pipe]
"""The source and the destination of a flag."""
FlagKey = tuple[Route, Affine]
_MOST_SLOTS = 8
_ANY_RING = object()


class Raised(NamedTuple):
    """A set that has not been waited for."""

    by: Step
    unordered: int


class Filled(NamedTuple):
    """The consumer's slots of a ring whose pops copy their tiles."""

    tiles: tuple[frozenset[Symbol], ...] = ()
    """Latest first: the tiles that each may hold, by the unknown in their address."""
    busy: int = 0
    """How far back, at the last pop, one was still in use. A loop is not skipped while this grows."""


class SyncState:
    """Each integer is a set of accesses: those that have been issued and that its holder may overtake.

    A set hands on what its pipe may still overtake, less that pipe's own work; a wait intersects.
    """

    def __init__(self, work_of: Mapping[Pipe | None, int]) -> None:
        self._work_of = work_of
        self._issued = 0
        """What a holder that has never waited for anything may overtake."""
        self._recent = 0
        """Issued since the last synchronisation, and not yet added to the other sets."""
        self._holders: dict[Pipe | Affine | None, int] = {}
        """Pipes, buffer locks, and (None) the other cores."""
        self.flags: dict[FlagKey, tuple[Raised, ...]] = {}
        self.consumed: dict[FlagKey, Step] = {}
        """The last wait for each flag."""
        self.untracked: frozenset[Route | FlagKey | None] = frozenset()
        """The flags whose state is not known; None stands for all."""
        self.abandoned: set[FlagKey] = set()
        """The flags that no path follows any more. All the states of a walk share this."""
        self.locks: dict[Affine, tuple[Step, Pipe]] | None = {}
        """The buffer locks that are held, each with its acquisition; None once that is not known."""
        self.slots: dict[object, tuple[Symbol | None, ...] | None] = {}
        """For each ring, the slots that are popped and not freed, oldest first; None where not known."""
        self.filled: dict[object, Filled] = {}

    def copy(self) -> SyncState:
        twin = copy(self)
        twin._holders, twin.flags, twin.consumed = dict(self._holders), dict(self.flags), dict(self.consumed)
        twin.locks = None if self.locks is None else dict(self.locks)
        twin.slots, twin.filled = dict(self.slots), dict(self.filled)
        return twin

    def key(self) -> Hashable:
        if not self.abandoned <= self.untracked:
            self.lose_track(self.abandoned)
        counts = frozenset([(flag, len(raised)) for flag, raised in self.flags.items()])
        held = frozenset([(ring, slots and len(slots)) for ring, slots in self.slots.items() if slots != ()])
        busy = frozenset([(ring, each.busy) for ring, each in self.filled.items() if each.busy])
        return counts, held, busy, self.untracked, None if self.locks is None else frozenset(self.locks)

    def widen(self) -> None:
        self.acquire(Pipe.ALL, 0)
        self.slots = {ring: slots and (None,) * len(slots) for ring, slots in self.slots.items()}
        self.filled = {ring: Filled((), each.busy) for ring, each in self.filled.items()}

    def forget(self) -> None:
        self.lose_track([None])
        self.locks, self.slots = None, {_ANY_RING: None}
        self.widen()

    def tracks(self, flag: FlagKey) -> bool:
        return not self.untracked or self.untracked.isdisjoint((None, flag, flag[0]))

    def lose_track(self, lost: Iterable[Route | FlagKey | None]) -> None:
        self.untracked = self.untracked.union(lost)
        self.flags = {flag: raised for flag, raised in self.flags.items() if self.tracks(flag)}

    def pop_slot(self, ring: object, slot: Symbol | None) -> None:
        if _ANY_RING not in self.slots and (held := self.slots.get(ring, ())) is not None:
            self.slots[ring] = (*held, slot) if len(held) < _MOST_SLOTS else None

    def free_slot(self, ring: object) -> Symbol | None:
        """Gives the slot that goes back, if that is known."""
        if not (held := self.slots.get(ring)):
            return None
        self.slots[ring] = held[1:]
        return held[0]

    def issue(self, access: int) -> None:
        self._recent |= access

    def unordered(self, holder: Pipe | Affine | None) -> int:
        return self._holders.get(holder, self._issued) | self._recent

    def release(self, pipe: Pipe) -> int:
        """What may still be running once a pipe has finished its work."""
        self._settle()
        return 0 if pipe is Pipe.ALL else self.unordered(pipe) & ~self._work_of[pipe]

    def acquire(self, holder: Pipe | Affine | None, unordered: int) -> None:
        self._settle()
        # The scalar pipe issues the work of the others, so that they all wait when it does.
        if holder is Pipe.ALL or holder is Pipe.S:
            self._issued &= unordered
            self._holders = {each: mask & unordered for each, mask in self._holders.items()}
            self._update_flags(unordered, 0)
        else:
            self._holders[holder] = self.unordered(holder) & unordered

    def locks_like(self, lock: Affine) -> list[Affine]:
        """The locks that have been released and that may be this one."""
        known = (each for each in self._holders if isinstance(each, Affine))
        return [each for each in known if not each.minus(lock).known]

    def raise_flag(self, flag: FlagKey, by: Step) -> None:
        raised = Raised(by, self.release(flag[0][0]))
        self.flags[flag] = (*self.flags.get(flag, ()), raised)

    def lower_flag(self, flag: FlagKey, by: Step) -> None:
        self._settle()
        oldest, *rest = self.flags.pop(flag)
        if rest:
            self.flags[flag] = tuple(rest)
        self.consumed[flag] = by
        self.acquire(flag[0][1], oldest.unordered)

    def join(self, other: SyncState) -> bool:
        """Only the order that is common to both is kept."""
        self._settle()
        other._settle()
        holders = {
            each: (self.unordered(each), other.unordered(each)) for each in self._holders | other._holders
        }
        pairs = [(self._issued, other._issued), *holders.values()]
        for flag, ours in self.flags.items():
            both = list(zip(ours, other.flags[flag], strict=True))
            pairs += ((a.unordered, b.unordered) for a, b in both)
            self.flags[flag] = tuple(Raised(a.by, a.unordered | b.unordered) for a, b in both)
        for ring, held in self.slots.items():
            if held and (theirs := other.slots[ring]):
                self.slots[ring] = tuple(a if a is b else None for a, b in zip(held, theirs, strict=True))
        filled = dict(self.filled)
        for ring, (tiles, busy) in other.filled.items():
            slots = zip_longest(filled.get(ring, Filled()).tiles, tiles, fillvalue=frozenset[Symbol]())
            self.filled[ring] = Filled(tuple(a | b for a, b in slots), busy)
        self._holders = {each: a | b for each, (a, b) in holders.items()}
        self._issued |= other._issued
        return any(b & ~a for a, b in pairs) or self.filled != filled

    def _settle(self) -> None:
        if recent := self._recent:
            self._recent = 0
            self._issued |= recent
            self._holders = {each: mask | recent for each, mask in self._holders.items()}
            self._update_flags(-1, recent)

    def _update_flags(self, kept: int, added: int) -> None:
        for flag, raised in self.flags.items():
            self.flags[flag] = tuple([Raised(by, mask & kept | added) for by, mask in raised])
