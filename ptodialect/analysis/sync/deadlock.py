"""Runs the cores of a block against each other, with counters in place of data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ptodialect.analysis.sync.cluster import Channel, Cluster, Flag, Link, Member, Ring, holds_slot
from ptodialect.ir.ops.pipe_base import PipeUse
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.analyses.traces import Act, Step, Trace, played

MOST_SETS = 15
"""What the four bits of a cross-core flag can count."""


def credit_batch(slots: int, arch: Arch) -> int:
    """How many slots the consumer gives back at a time."""
    return 1 if arch is Arch.A5 else slots if slots <= 2 else slots // 2


class Rehearsal:
    """Each core runs until it must wait. Waits only ever end, so the order of the cores does not matter."""

    def __init__(self, cluster: Cluster, traces: Mapping[Member, Trace]) -> None:
        self._cluster = cluster
        self._done: Counter[tuple[Member, Channel, Act]] = Counter()
        self._copied: set[Channel] = set()
        self.overflows: dict[Channel, Step] = {}
        """The first set of each flag that found its counter full."""
        scripts = {member: played(trace) for member, trace in traces.items()}
        left = {member: steps[::-1] for member, (steps, _) in scripts.items()}
        while sum(self._advance(member, steps) for member, steps in left.items()):
            pass
        known = all(left[member] or whole for member, (_, whole) in scripts.items())
        self.stuck = {member: steps[-1] for member, steps in left.items() if steps and known}
        """Where each core waits for ever."""

    def _advance(self, member: Member, steps: list[Step]) -> int:
        before = len(steps)
        while steps and self._takes(member, steps[-1]):
            steps.pop()
        return before - len(steps)

    def _takes(self, member: Member, step: Step) -> bool:
        channel, done = self._cluster.channel(step, member), self._done
        if channel is None or (link := self._cluster.links.get(channel)) is None:
            return True
        if member not in (link.senders if step.act in (Act.CLAIM, Act.SEND) else link.receivers):
            return True
        number = done[member, channel, step.act]
        if step.act is Act.TAKE:
            if any(done[sender, channel, Act.SEND] <= number for sender in link.senders):
                return False
            if isinstance(channel, Ring) and not holds_slot(step, self._cluster.arch):
                self._copied.add(channel)
        elif isinstance(channel, Ring) and needs_room(step) and not self._has_room(channel, link, number):
            return False
        elif isinstance(channel, Flag) and any(
            number - done[r, channel, Act.TAKE] >= MOST_SETS for r in link.receivers
        ):
            self.overflows.setdefault(channel, step)
        done[member, channel, step.act] += 1
        return True

    def _has_room(self, ring: Ring, link: Link, number: int) -> bool:
        slots = ring.end.slots
        batch = credit_batch(slots, self._cluster.arch)
        needed = (number // batch - (slots - 1) // batch) * batch
        release = Act.TAKE if ring in self._copied else Act.FREE
        return all(self._done[receiver, ring, release] >= needed for receiver in link.receivers)


def needs_room(step: Step) -> bool:
    """Whether a step waits for a free slot. A slot that is filled in place was claimed before its push."""
    if step.act is Act.SEND and isinstance(step.op, PipeUse) and step.op.payload is not None:
        return isinstance(step.op.payload.type, TileBufType)
    return step.act is Act.CLAIM
