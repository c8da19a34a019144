"""Deadlock simulation: runs the cores of a block against each other, with counters in place of data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine, Role, Symbol
from ptodialect.analysis.integers.solver import Model, Solver
from ptodialect.analysis.schedule import Branch, Nodes, Repeat, Step, nodes_in, steps_in
from ptodialect.analysis.sync.cluster import (
    Act,
    Channel,
    Cluster,
    FlagChannel,
    Link,
    Member,
    RingChannel,
    flag_ids,
)
from ptodialect.ir.ops.pipe_base import PipeUse
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType

MOST_SETS = 15
"""What the four bits of a cross-core flag can count."""
_SPARE_STEPS = 8192
_MOST_BRANCHES = 64


class Action(NamedTuple):
    step: Step
    channel: Channel
    act: Act


class Script(NamedTuple):
    """What one core does with some inputs, in order."""

    events: list[Action]
    stopped_at: Step | Branch | Repeat | None
    """Where the rest is not known, or is too long."""


class _Stopped(Exception):
    pass


class _Unrolling:
    def __init__(self, cluster: Cluster, member: Member, inputs: Model) -> None:
        self._cluster, self._member, self._solver = cluster, member, Solver()
        self._values = {
            **inputs,
            **{symbol: form.constant for symbol, form in cluster.identity(member).items()},
        }
        self._left = _SPARE_STEPS + 4 * sum(1 for _ in nodes_in(cluster.nodes[member.lane]))
        self.events: list[Action] = []
        self.at: Step | Branch | Repeat | None = None

    def _value(self, form: Affine) -> int:
        is_known = all(symbol in self._values or symbol.role is not Role.OTHER for symbol in form.unknowns)
        if not is_known or (value := self._solver.value(form, self._values)) is None:
            raise _Stopped
        return value

    def run(self, nodes: Nodes) -> None:
        for self.at in nodes:
            node, self._left = self.at, self._left - 1
            if self._left < 0:
                raise _Stopped
            if isinstance(node, Step):
                acts = self._cluster.acts(self._member, node, list(map(self._value, flag_ids(node))))
                self.events += (Action(node, channel, act) for channel, act in acts)
            elif isinstance(node, Branch):
                self.run(next((arm for condition, arm in node.arms if self._value(condition)), []))
            else:
                self._loop(node)

    def _loop(self, node: Repeat) -> None:
        loop, count = node.loop, 0
        carried = [(each.symbol, each.first) for each in loop.variables]
        while True:
            self._carry(carried)
            self._values[loop.counter], self._left = count, self._left - 1
            self.run(node.head)
            self.at = node
            if not (self._value(loop.test) if loop.is_open else count < self._value(loop.trips)):
                return
            if self._left < 0:
                raise _Stopped
            self.run(node.body)
            carried, count = [(each.symbol, each.following) for each in loop.variables], count + 1

    def _carry(self, carried: list[tuple[Symbol, Affine]]) -> None:
        known = {
            s: form
            for s, form in carried
            if all(u in self._values or u.role is not Role.OTHER for u in form.unknowns)
        }
        values = {symbol: self._value(form) for symbol, form in known.items()}
        for symbol, _ in carried:
            self._values.pop(symbol, None)
        self._values |= values


def script_of(cluster: Cluster, member: Member, inputs: Model) -> Script:
    unrolling = _Unrolling(cluster, member, inputs)
    try:
        unrolling.run(cluster.nodes[member.lane])
    except _Stopped:
        return Script(unrolling.events, unrolling.at)
    return Script(unrolling.events, None)


def sample_inputs(cluster: Cluster, trips: int, wanted: Iterable[Affine] = ()) -> Model:
    """Inputs with which some conditions hold, as far as they can, and each loop runs about so often."""
    schedule = next(iter(cluster.schedules.values()))
    known, apply = schedule.any_inputs, schedule.arithmetic.apply
    for condition in wanted:
        known = schedule.solver.assume(known, condition) or known
    for loop in cluster.loops:
        if not any(symbol.loops for symbol in loop.trips.unknowns):
            aims = (apply("sge", loop.trips, Affine(n)) for n in (trips, 2, 1) if n <= trips)
            known = next(filter(None, (schedule.solver.assume(known, aim) for aim in aims)), known)
    defaults = {s: 1 for s in cluster.unknowns if s.role is Role.ARGUMENT}
    return defaults | {symbol: n for symbol, n in known.model.items() if symbol in cluster.unknowns}


def branch_inputs(cluster: Cluster) -> Iterator[Model]:
    """Inputs that lead into each arm of each branch, with loops that are short."""
    seen: set[object] = set()
    branches = (n for nodes in cluster.nodes.values() for n in nodes_in(nodes) if isinstance(n, Branch))
    for branch in islice(branches, _MOST_BRANCHES):
        around = [scope.condition for scope in steps_in([branch])[0].scope.guards()]
        for condition, _ in branch.arms:
            inputs = sample_inputs(cluster, 2, (condition, *around))
            if (key := frozenset(item for item in inputs.items() if not item[0].loops)) not in seen:
                seen.add(key)
                yield dict(key)


def credit_batch(slots: int, arch: Arch) -> int:
    """How many slots the consumer gives back at a time."""
    return 1 if arch is Arch.A5 else slots if slots <= 2 else slots // 2


def holds_slot(pop: PipeUse, arch: Arch) -> bool:
    """Whether a pop keeps its slot until it is freed. On A2/A3 a tile is copied out of the ring at once."""
    return arch is Arch.A5 or pop.payload is None or not isinstance(pop.payload.type, TileBufType)


def needs_room(step: Step, act: Act) -> bool:
    """Whether a step waits for a free slot. A slot that is filled in place was claimed before its push."""
    return isinstance(step.op.payload.type, TileBufType) if act is Act.SEND else act is Act.CLAIM


class Simulation:
    """Each core runs until it must wait. Waits only ever end, so the order of the cores does not matter."""

    def __init__(self, cluster: Cluster, scripts: Mapping[Member, Script]) -> None:
        self._cluster = cluster
        self._done: Counter[tuple[Member, Channel, Act]] = Counter()
        self._copied: set[Channel] = set()
        self.overflows: dict[Channel, Step] = {}
        """The first set of each flag that found its counter full."""
        left = {member: script.events[::-1] for member, script in scripts.items()}
        while sum(self._advance(member, events) for member, events in left.items()):
            pass
        known = all(left[member] or script.stopped_at is None for member, script in scripts.items())
        self.stuck = {member: events[-1] for member, events in left.items() if events and known}
        """Where each core waits for ever."""

    def _advance(self, member: Member, events: list[Action]) -> int:
        before = len(events)
        while events and self._takes(member, events[-1]):
            events.pop()
        return before - len(events)

    def _takes(self, member: Member, event: Action) -> bool:
        (step, channel, act), done = event, self._done
        if (link := self._cluster.links.get(channel)) is None:
            return True
        if member not in (link.senders if act in (Act.CLAIM, Act.SEND) else link.receivers):
            return True
        number = done[member, channel, act]
        if act is Act.TAKE:
            if any(done[sender, channel, Act.SEND] <= number for sender in link.senders):
                return False
            if isinstance(channel, RingChannel) and not holds_slot(step.op, self._cluster.arch):
                self._copied.add(channel)
        elif (
            isinstance(channel, RingChannel)
            and needs_room(step, act)
            and not self._has_room(channel, link, number)
        ):
            return False
        elif isinstance(channel, FlagChannel) and any(
            number - done[r, channel, Act.TAKE] >= MOST_SETS for r in link.receivers
        ):
            self.overflows.setdefault(channel, step)
        done[member, channel, act] += 1
        return True

    def _has_room(self, ring: RingChannel, link: Link, number: int) -> bool:
        slots = ring.end.slots
        batch = credit_batch(slots, self._cluster.arch)
        needed = (number // batch - (slots - 1) // batch) * batch
        release = Act.TAKE if ring in self._copied else Act.FREE
        return all(self._done[receiver, ring, release] >= needed for receiver in link.receivers)
