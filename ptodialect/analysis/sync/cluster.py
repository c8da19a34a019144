"""One block's cube core and two vector cores: what each sends and takes, and who hears whom."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from enum import Enum, auto
from functools import cached_property, partial
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine, Role, Symbol
from ptodialect.analysis.kernels import Kernel, cores_per_block, is_unsplit
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.schedule import Nodes, Repeat, Step, nodes_in
from ptodialect.analysis.scheduling import schedules_of
from ptodialect.analysis.sync.counts import NEVER, Count, StepCounter, counted_nodes, steering
from ptodialect.analysis.sync.pipe_ends import ends_of
from ptodialect.ir import effects
from ptodialect.ir.effects import RingAction
from ptodialect.ir.enums import SyncCoreType
from ptodialect.ir.hardware import CROSS_CORE_FLAG_IDS, VECTOR_CORES_PER_BLOCK
from ptodialect.ir.op import Core
from ptodialect.ir.ops.cross_core import SetIntraBlockOp, WaitIntraBlockOp
from ptodialect.ir.ops.pipe_base import Direction, PipeInitializer, PipeUse
from ptodialect.ir.target import Arch

PROTOCOL = (effects.Ring, effects.SetCrossCore, effects.WaitCrossCore)
_FLAGS = (effects.SetCrossCore, effects.WaitCrossCore)


class Act(Enum):
    CLAIM = auto()
    SEND = auto()
    TAKE = auto()
    FREE = auto()


_ACTS = {
    RingAction.CLAIM: Act.CLAIM,
    RingAction.PUSH: Act.SEND,
    RingAction.POP: Act.TAKE,
    RingAction.FREE: Act.FREE,
}


class Member(NamedTuple):
    lane: Core
    number: int = 0

    def __str__(self) -> str:
        return "the cube core" if self.lane is Core.CUBE else f"vector core {self.number}"


class RingChannel(NamedTuple):
    end: PipeInitializer
    direction: Direction


class FlagChannel(NamedTuple):
    id: int
    to: Core
    only: int | None = None
    """The one vector core that an A5 intra-block flag is from or for."""


class BarrierChannel(NamedTuple):
    pass


Channel = RingChannel | FlagChannel | BarrierChannel


class Link(NamedTuple):
    """Every receiver takes once for each send of every sender."""

    senders: tuple[Member, ...]
    receivers: tuple[Member, ...]


def flag_ids(step: Step) -> list[Affine]:
    return [step.integer(effect.id) for effect in step.effects if isinstance(effect, _FLAGS)]


def _other(lane: Core) -> Core:
    return Core.VECTOR if lane is Core.CUBE else Core.CUBE


class Cluster:
    def __init__(self, program: AnalysisManager, kernel: Kernel) -> None:
        self.program, self.kernel = program, kernel
        self.schedules = schedules_of(program, kernel)
        self.arch = program.arch(kernel.functions[0])
        self._pairs = ends_of(program, kernel).pairs
        self.nodes: dict[Core, Nodes] = {
            lane: counted_nodes(schedule, lambda step: step.does(*PROTOCOL, effects.GridBarrier))
            for lane, schedule in self.schedules.items()
        }
        forms = [form for nodes in self.nodes.values() for form in steering(nodes, flag_ids)]
        self.unknowns = list({symbol: None for form in forms for symbol in form.unknowns})
        """All that the cores' steps depend on."""
        self.loops = [
            n.loop for nodes in self.nodes.values() for n in nodes_in(nodes) if isinstance(n, Repeat)
        ]
        self.bounds = {symbol for loop in self.loops for symbol in loop.trips.unknowns}
        # A vector function without its partner is still run by two cores.
        sizes = (
            {Core.VECTOR: VECTOR_CORES_PER_BLOCK}
            if list(self.nodes) == [Core.VECTOR]
            else cores_per_block(program, kernel)
        )
        self.all_members = [Member(lane, number) for lane, size in sizes.items() for number in range(size)]
        self.steps: dict[Channel, dict[tuple[Member, Act], Step]] = {}
        """For each channel, the last step of each kind that each core has on it."""
        self.unknown_id: Step | None = None
        """A step whose flag depends on more than the iteration."""
        counter = StepCounter(next(iter(self.schedules.values())).arithmetic, flag_ids)
        self.tallies = {
            member: counter.tally(self.nodes[member.lane], partial(self._keys, member), self.identity(member))
            for member in self.all_members
        }

    def identity(self, member: Member) -> dict[Symbol, Affine]:
        """The unknowns that tell a core who it is."""
        facts = {Role.SUB_BLOCK: member.number, Role.SUB_BLOCKS: len(self.members(member.lane))}
        return {symbol: Affine(facts[symbol.role]) for symbol in self.unknowns if symbol.role in facts}

    def members(self, lane: Core) -> tuple[Member, ...]:
        return tuple(member for member in self.all_members if member.lane is lane)

    def _keys(self, member: Member, step: Step, ids: list[Affine]) -> Iterator[Hashable]:
        if any(id.terms for id in ids):
            self.unknown_id = step
            return
        for channel, act in self.acts(member, step, [id.constant for id in ids]):
            self.steps.setdefault(channel, {})[member, act] = step
            yield channel, act

    def ring_of(self, use: PipeUse) -> RingChannel | None:
        end = use.initializer
        return None if end is None else RingChannel(self._pairs.get(end, end), use.direction)

    def acts(self, member: Member, step: Step, ids: list[int]) -> Iterator[tuple[Channel, Act]]:
        """What a step does on one core, given the ids of its flags."""
        numbers = iter(ids)
        for effect in step.effects:
            if isinstance(effect, effects.Ring) and (ring := self.ring_of(effect.use)):
                yield ring, _ACTS[effect.action]
            elif isinstance(effect, effects.GridBarrier):
                if effect.cores is SyncCoreType.MIX and step.op.used_cores is None:
                    yield from ((BarrierChannel(), Act.SEND), (BarrierChannel(), Act.TAKE))
            elif isinstance(effect, _FLAGS):
                id, sends = next(numbers), isinstance(effect, effects.SetCrossCore)
                channel = FlagChannel(id, _other(member.lane) if sends and effect.reach == 2 else member.lane)
                if self.arch is Arch.A5 and isinstance(step.op, SetIntraBlockOp | WaitIntraBlockOp):
                    number, id = divmod(id, CROSS_CORE_FLAG_IDS)
                    channel = FlagChannel(
                        id, channel.to, number if member.lane is Core.CUBE else member.number
                    )
                yield channel, Act.SEND if sends else Act.TAKE

    def count(self, member: Member, channel: Channel, act: Act) -> Count:
        return self.tallies[member].get((channel, act), NEVER)

    def needs_both_lanes(self, ring: RingChannel) -> bool:
        """On A5, one vector core may serve a pipe that is not split."""
        return self.arch is not Arch.A5 or any(step.op.split for step in self.steps[ring].values())

    @cached_property
    def links(self) -> dict[Channel, Link]:
        """The channels of which all senders and receivers are known."""
        found = ((channel, self._link(channel)) for channel in self.steps)
        return {channel: link for channel, link in found if link and link.senders and link.receivers}

    def _link(self, channel: Channel) -> Link | None:
        cube, vectors = self.members(Core.CUBE), self.members(Core.VECTOR)
        if isinstance(channel, BarrierChannel):
            return Link(cube + vectors, cube + vectors)
        if isinstance(channel, RingChannel):
            if channel.end not in self._pairs.values():
                return None
            if not self.needs_both_lanes(channel):
                active = tuple(m for m in vectors if any(m == user for user, _ in self.steps[channel]))
                if any(
                    self.count(m, channel, a) != self.count(active[0], channel, a)
                    for m in active
                    for a in Act
                ):
                    return None
                vectors = (active or vectors)[:1]
            return (
                Link(cube, vectors) if channel.direction is Direction.CUBE_TO_VECTOR else Link(vectors, cube)
            )
        if any(is_unsplit(self.program, function) for function in self.kernel.functions) or self.opaque:
            return None
        if channel.only is not None:
            vectors = vectors[channel.only :][:1]
        sending = {member.lane for member, act in self.steps[channel] if act is Act.SEND} or {
            _other(channel.to)
        }
        group = {Core.CUBE: cube, Core.VECTOR: vectors}
        return Link(group[sending.pop()], group[channel.to]) if len(sending) == 1 else None

    @cached_property
    def opaque(self) -> list[Step]:
        """The steps that may send or take anything."""
        schedules = (each for each in dict.fromkeys(self.schedules.values()) if each.has(effects.Opaque))
        return [step for schedule in schedules for step in schedule.steps if step.does(effects.Opaque)]
