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


def join(clock: Clock, other: Clock) -> None:
    for agent, time in other.items():
        if time > clock.get(agent, 0):
            clock[agent] = time


class Timeline:
    """What each pipe of one core is known to come after."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._common: Clock = {}
        self._pipes: dict[str, Clock] = {}
        self._time = 0

    def tick(self, pipe: str) -> int:
        """The time of a new piece of work on a pipe."""
        self._time += 1
        if pipe == ALL:
            self.drain()
            self._common[self, pipe] = self._time
        else:
            self._pipes.setdefault(pipe, {})[self, pipe] = self._time
        return self._time

    def follows(self, pipe: str, agent: Agent, time: int) -> bool:
        """Whether new work on a pipe comes after what an agent did at that time."""
        if self._common.get(agent, 0) >= time:
            return True
        return pipe in self._pipes and self._pipes[pipe].get(agent, 0) >= time

    def drain(self) -> None:
        for clock in self._pipes.values():
            join(self._common, clock)
        self._pipes.clear()

    def release(self, pipe: str) -> Clock:
        """All that comes before a signal sent from a pipe."""
        if pipe == ALL:
            self.drain()
        clock = dict(self._common)
        join(clock, self._pipes.get(pipe, {}))
        return clock

    def acquire(self, clock: Clock, pipe: str) -> None:
        # The scalar pipe issues the others' work, so they all wait when it does.
        join(self._common if pipe in (ALL, SCALAR) else self._pipes.setdefault(pipe, {}), clock)
