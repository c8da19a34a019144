"""Follows one core's pops and frees, oldest first, to find what it does with a slot that it does not hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from xdsl.ir import SSAValue

from ptodialect.analysis.sync.cluster import Channel, Ring
from ptodialect.verifiers.analyses.traces import Act, Choice, Repeat, Step, Trace, budget

_MOST_FREED = 64


class _State(NamedTuple):
    held: dict[Ring, tuple[Step, ...] | None]
    """The pops that are not freed yet; None once that depends on the path."""
    freed: dict[SSAValue | None, tuple[Step, Step]]
    """The pop and the free of each entry that is gone on every path."""

    def copy(self) -> _State:
        return _State(dict(self.held), dict(self.freed))

    def meet(self, other: _State) -> None:
        for ring in {**self.held, **other.held}:
            if self.held.get(ring, ()) != other.held.get(ring, ()):
                self.held[ring] = None
        for entry in self.freed.keys() - other.freed.keys():
            del self.freed[entry]


class HeldSlots:
    def __init__(self, trace: Trace, channel: Callable[[Step], Channel | None]) -> None:
        self.late_uses: dict[Step, tuple[Step, Step]] = {}
        """Uses of a freed entry, with its pop and its free."""
        self.idle_frees: dict[Ring, Step] = {}
        """Frees with no pop outstanding."""
        self.swapped_frees: dict[Ring, tuple[Step, Step]] = {}
        """Frees that name an entry other than the oldest, with the oldest's pop."""
        self.excess_pops: dict[Ring, tuple[Step, Step]] = {}
        """Pops that find every slot held, with the oldest pop."""
        self._channel = channel
        self._left = budget(trace)
        self._walk(trace, _State({}, {}))

    def _walk(self, trace: Trace, state: _State) -> None:
        for item in trace:
            self._left -= 1
            if self._left < 0:
                return
            if isinstance(item, Step):
                self._step(item, state)
            elif isinstance(item, Repeat) and not item.trips.terms:
                self._repeat(item, state)
            else:
                other = state.copy()
                self._walk(item.then if isinstance(item, Choice) else item.body, other)
                self._walk(item.otherwise if isinstance(item, Choice) else (), state)
                state.meet(other)

    def _repeat(self, loop: Repeat, state: _State) -> None:
        for _ in range(loop.trips.constant):
            before = state.copy()
            self._walk(loop.body, state)
            if state == before:
                break

    def _step(self, step: Step, state: _State) -> None:
        if step.act is Act.USE:
            if step.entry in state.freed:
                self.late_uses[step] = state.freed[step.entry]
            return
        ring = self._channel(step)
        if not isinstance(ring, Ring) or step.act not in (Act.TAKE, Act.FREE):
            return
        if step.act is Act.TAKE:
            state.freed.pop(step.entry, None)
        if (held := state.held.get(ring, ())) is None:
            return
        state.held[ring] = None
        if step.act is Act.TAKE:
            if len(held) < ring.end.local_slots:
                state.held[ring] = (*held, step)
            else:
                self.excess_pops[ring] = step, held[0]
        elif not held:
            self.idle_frees[ring] = step
        elif step.entry is not held[0].entry and any(step.entry is pop.entry for pop in held):
            self.swapped_frees[ring] = step, held[0]
        else:
            state.held[ring] = held[1:]
            if all(pop.entry is not held[0].entry for pop in held[1:]):
                state.freed[held[0].entry] = held[0], step
                if len(state.freed) > _MOST_FREED:
                    del state.freed[next(iter(state.freed))]
