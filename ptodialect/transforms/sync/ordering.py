"""What has surely finished before each pipe's next work, from the start of some code to a point in it.

Each integer is a set. Its low bits are sites, and its high bits stand for what came before the code. So the
state at the end of a body is also its summary: `Ordering.then` puts the real sets in place of those bits.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ptodialect.analysis.memory.conflicts import members
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.sync.dependences import Dependences
from ptodialect.ir.effects import Acquire, Fence, Order, Release, SetFlag, WaitFlag
from ptodialect.ir.enums import Pipe

Holder = Hashable
"""A pipe, or a flag or lock, which holds an order from where it is raised to where it is waited for."""


class Bits:
    """The meaning of the bits, for one function."""

    def __init__(self, dependences: Dependences) -> None:
        effects = (effect for step in dependences.of for effect in step.effects if isinstance(effect, tuple))
        named = {Pipe.S, *dependences.on, *(x for effect in effects for x in effect if isinstance(x, Pipe))}
        self.pipes: list[Pipe] = [pipe for pipe in Pipe if pipe in named and pipe is not Pipe.ALL]
        self.count = len(dependences.sites)
        self.sites = (1 << self.count) - 1
        self.meanings: list[tuple[Holder, bool]] = []
        """Of each high bit: a holder, and whether it is a pipe's own work or what it had waited for."""
        self._awaited: dict[Holder, int] = {}
        self.earlier = {pipe: self._add(pipe, True) for pipe in self.pipes}
        """The work that each pipe was given before the code."""
        self.work = {pipe: dependences.on[pipe] | bit for pipe, bit in self.earlier.items()}
        self.all_earlier = sum(self.earlier.values())

    def awaited(self, holder: Holder) -> int:
        """What a holder had waited for before the code."""
        if holder not in self._awaited:
            self._awaited[holder] = self._add(holder, False)
        return self._awaited[holder]

    def earlier_work(self, sites: int) -> int:
        """All the work before the code on the pipes of some sites."""
        return sum(bit for pipe, bit in self.earlier.items() if sites & self.work[pipe])

    def _add(self, holder: Holder, is_work: bool) -> int:
        self.meanings.append((holder, is_work))
        return 1 << self.count + len(self.meanings) - 1


class Ordering:
    __slots__ = ("_done", "bits", "issued")

    def __init__(self, bits: Bits) -> None:
        self.bits = bits
        self.issued = bits.all_earlier
        self._done: dict[Holder, int] = {}

    def copy(self) -> Ordering:
        twin = Ordering(self.bits)
        twin.issued, twin._done = self.issued, dict(self._done)
        return twin

    def done(self, holder: Holder) -> int:
        return self._done.get(holder) or self.bits.awaited(holder)

    def release(self, pipe: Pipe) -> int:
        """What has finished once a pipe has finished its work."""
        if pipe is not Pipe.ALL:
            return self.done(pipe) | self.issued & self.bits.work[pipe]
        finished = 0
        for each in self.bits.pipes:
            finished |= self.release(each)
        return finished

    def acquire(self, holder: Holder, finished: int) -> None:
        # The scalar pipe issues the work of the others, so that they all wait when it does.
        for each in self.bits.pipes if holder is Pipe.ALL or holder is Pipe.S else (holder,):
            self._done[each] = self.done(each) | finished

    def perform(self, effect: object, step: Step) -> None:
        """Take on the order that an effect surely gives. A computed id gives none."""
        match effect:
            case Order(first, then, promised=True):
                self.acquire(then, self.release(first))
            case SetFlag(src, dst, id) if (number := step.integer(id).known) is not None:
                self.acquire((src, dst, number), self.release(src))
            case WaitFlag(src, dst, id) if (number := step.integer(id).known) is not None:
                self.acquire(dst, self.done((src, dst, number)))
            case Release(pipe, lock) if (number := step.integer(lock).known) is not None:
                self.acquire(number, self.release(pipe))
            case Acquire(pipe, lock, blocks=True) if (number := step.integer(lock).known) is not None:
                self.acquire(pipe, self.done(number))
            case Fence():
                for pipe in self.bits.pipes:
                    if pipe in (Pipe.V, Pipe.MTE2, Pipe.MTE3, Pipe.FIX):
                        self.acquire(Pipe.ALL, self.release(pipe))

    def resolve(self, high_bits: int) -> int:
        """What the high bits of a set stand for, in code that starts here."""
        found = 0
        for index in members(high_bits):
            holder, is_work = self.bits.meanings[index]
            found |= self.release(holder) if is_work else self.done(holder)  # type: ignore[arg-type]
        return found

    def then(self, summary: Ordering, *, again: bool = False) -> None:
        """Go past some code. When it runs `again`, its sites still stand for their first run."""
        own = 0 if again else self.bits.sites
        count = self.bits.count
        self._done |= {each: self.resolve(done >> count) | done & own for each, done in summary._done.items()}
        self.issued |= summary.issued

    @staticmethod
    def either(arms: Sequence[Ordering]) -> Ordering:
        """What holds whichever runs. Nothing has to wait for the sites of an arm that does not."""
        if len(arms) == 1:
            return arms[0]
        joined = Ordering(arms[0].bits)
        for arm in arms:
            joined.issued |= arm.issued
        for holder in {holder for arm in arms for holder in arm._done}:
            common = -1
            for arm in arms:
                common &= arm.done(holder) | joined.issued & ~arm.issued
            joined._done[holder] = common
        return joined
