"""Happens-before, as vector clocks with one component for each pipe of each core."""

from __future__ import annotations

# A core's timeline and one of its pipes.
Agent = tuple["Timeline", str]
Clock = dict[Agent, int]

# Work that is in program order with all else on its core, as in code without manual flags.
ALL = "ALL"
SCALAR = "S"
# The one pipe of an asynchronous session, which has a timeline of its own.
DMA = "DMA"
# The scalar cache, whose work is to write back what the scalar pipe has stored.
CACHE = "CACHE"


def join(clock: Clock, other: Clock) -> None:
    for agent, time in other.items():
        if time > clock.get(agent, 0):
            clock[agent] = time


class Timeline:
    """What new work on each pipe of one core is known to come after.

    A pipe's own earlier work counts only once something has waited for it. `time` numbers the core's ops.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.time = 0
        self._common: Clock = {}
        self._pipes: dict[str, Clock] = {}
        # The latest work on each pipe since the last drain.
        self._issued: dict[str, int] = {}

    def issue(self, pipe: str) -> None:
        """The current op gives a pipe work."""
        if pipe == ALL:
            if self._issued or self._pipes:
                self.drain()
            self._common[self, pipe] = self.time
        else:
            self._issued[pipe] = self.time

    def follows(self, pipe: str, agent: Agent, time: int) -> bool:
        """Whether new work on a pipe comes after what an agent did at that time."""
        if self._common.get(agent, 0) >= time:
            return True
        return pipe in self._pipes and self._pipes[pipe].get(agent, 0) >= time

    def awaited(self, pipe: str, time: int) -> bool:
        """Whether any pipe has waited for the work that one was given at that time."""
        return any(self.follows(other, (self, pipe), time) for other in (ALL, *self._pipes))

    def drain(self) -> None:
        self._common = self.release(ALL)
        self._pipes.clear()
        self._issued.clear()

    def release(self, pipe: str) -> Clock:
        """All that comes before a signal sent from a pipe."""
        clock = self._common.copy()
        for each in {*self._pipes, *self._issued} if pipe == ALL else (pipe,):
            if each in self._pipes:
                join(clock, self._pipes[each])
            if each in self._issued:
                clock[self, each] = self._issued[each]
        return clock

    def acquire(self, clock: Clock, pipe: str) -> None:
        # The scalar pipe issues the others' work, so they all wait when it does.
        join(self._common if pipe in (ALL, SCALAR) else self._pipes.setdefault(pipe, {}), clock)
