"""One block's cube core and two vector cores: what each does, and who hears whom."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import SSAValue

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.integers.affine import Affine, Role, Symbol
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import Kernel, block_parameters, cores_per_block, is_unsplit, lanes
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.sync.counts import NEVER, Count, Sum, Tally, tally
from ptodialect.analysis.sync.pipe_ends import ends_of
from ptodialect.ir.hardware import CROSS_CORE_FLAG_IDS, VECTOR_CORES_PER_BLOCK
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, SetIntraBlockOp, WaitIntraBlockOp
from ptodialect.ir.ops.pipe_base import Direction, PipeInitializer, PipeUse
from ptodialect.ir.ops.structure import GetSubBlockNumOp
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.analyses.traces import Act, Step, Trace, Tracer, specialised, steps_in
from ptodialect.verifiers.analyses.values import Values, values_of

HELD = "held"
"""The key of a tally for pops less frees."""


class Member(NamedTuple):
    lane: Core
    number: int = 0

    def __str__(self) -> str:
        return "the cube core" if self.lane is Core.CUBE else f"vector core {self.number}"


class Ring(NamedTuple):
    end: PipeInitializer
    direction: Direction


class Flag(NamedTuple):
    id: int
    to: Core
    only: int | None = None
    """The one vector core that an A5 intra-block flag is from or for."""


class Barrier(NamedTuple):
    pass


Channel = Ring | Flag | Barrier


class Link(NamedTuple):
    """Every receiver takes once for each send of every sender."""

    senders: tuple[Member, ...]
    receivers: tuple[Member, ...]


def holds_slot(step: Step, arch: Arch) -> bool:
    """Whether a pop keeps its slot until it is freed. On A2/A3 a tile is copied out of the ring at once."""
    return arch is Arch.A5 or step.entry is None or not isinstance(step.entry.type, TileBufType)


def _common_arguments(first: FuncOp, second: FuncOp) -> list[SSAValue]:
    """The functions of a pair are launched with the same arguments, as far as their parameters agree."""
    special = {*block_parameters(first), *block_parameters(second)}
    common: list[SSAValue] = []
    for a, b in zip(first.args, second.args, strict=False):
        if a.type != b.type or a in special or b in special:
            break
        common.append(a)
    return common


def _other(lane: Core) -> Core:
    return Core.VECTOR if lane is Core.CUBE else Core.CUBE


class Cluster:
    """Raises `Untraceable` for a kernel whose steps cannot be followed."""

    def __init__(self, program: AnalysisManager, kernel: Kernel) -> None:
        self.program, self.kernel = program, kernel
        first = kernel.functions[0]
        self.arch = program.arch(first)
        values = values_of(program, first)
        self._arithmetic = values.arithmetic
        self.tracer = Tracer(program)
        self._pairs = ends_of(program, kernel).pairs
        self._channels: dict[tuple[Op, Affine, Member], Channel | None] = {}
        self._sums: dict[Hashable, Sum] = {}
        self._general: dict[Member, Trace] = {}
        entries, sizes = lanes(program, kernel), cores_per_block(program, kernel)
        for lane, entry in entries.items():
            own = (
                values if entry is first else Values(program, entry, values, _common_arguments(first, entry))
            )
            trace = self.tracer.trace(own, lane)
            # A vector function without its partner is still run by two cores.
            size = VECTOR_CORES_PER_BLOCK if list(entries) == [Core.VECTOR] else sizes[lane]
            self._general |= {Member(lane, number): trace for number in range(size)}
        self.traces = self.given({})
        self.steps = {member: steps_in(trace) for member, trace in self.traces.items()}
        self.tallies = self.tallied(self.traces)

    def given(self, inputs: Mapping[Symbol, Affine]) -> dict[Member, Trace]:
        """Each core's trace, for some values of the kernel's inputs."""
        traces = {}
        for member, trace in self._general.items():
            known = dict(inputs)
            for symbol in self.tracer.symbols:
                if symbol.role is Role.SUB_BLOCK:
                    known[symbol] = Affine(member.number)
                elif symbol.value is not None and isinstance(symbol.value.owner, GetSubBlockNumOp):
                    known[symbol] = Affine(len(self.members(member.lane)))
            traces[member] = specialised(trace, self._arithmetic, known)
        return traces

    def members(self, lane: Core) -> tuple[Member, ...]:
        return tuple(member for member in self._general if member.lane is lane)

    def channel(self, step: Step, member: Member) -> Channel | None:
        """None for a use, and for a flag whose id is unknown."""
        if step.act is Act.USE or step.flag.terms:
            return None
        if (key := (step.op, step.flag, member)) not in self._channels:
            self._channels[key] = self._channel(step, member)
        return self._channels[key]

    def _channel(self, step: Step, member: Member) -> Channel | None:
        op, id = step.op, step.flag.constant
        if isinstance(op, PipeUse):
            end = op.initializer
            return None if end is None else Ring(self._pairs.get(end, end), op.direction)
        if not isinstance(op, CrossCoreFlagOp):
            return Barrier()
        to = _other(member.lane) if step.act is Act.SEND and op.reach == 2 else member.lane
        if self.arch is Arch.A5 and isinstance(op, SetIntraBlockOp | WaitIntraBlockOp):
            number, id = divmod(id, CROSS_CORE_FLAG_IDS)
            return Flag(id, to, number if member.lane is Core.CUBE else member.number)
        return Flag(id, to)

    def tallied(self, traces: Mapping[Member, Trace]) -> dict[Member, Tally]:
        def of(member: Member) -> Tally:
            def weights(step: Step) -> Iterator[tuple[Hashable, int]]:
                if (channel := self.channel(step, member)) is not None:
                    yield (channel, step.act), 1
                    if isinstance(channel, Ring) and step.act in (Act.TAKE, Act.FREE):
                        yield (channel, HELD), 1 if step.act is Act.TAKE else -1

            return tally(traces[member], weights, self._sums)

        return {member: of(member) for member in traces}

    def count(self, member: Member, channel: Channel, what: Act | str) -> Count:
        return self.tallies[member].get((channel, what), NEVER)

    @cached_property
    def ops(self) -> dict[Channel, dict[tuple[Member, Act], Step]]:
        """For each channel, the last step of each kind that each core has on it."""
        found: dict[Channel, dict[tuple[Member, Act], Step]] = {}
        for member, steps in self.steps.items():
            for step in steps:
                if (channel := self.channel(step, member)) is not None:
                    found.setdefault(channel, {})[member, step.act] = step
        return found

    def needs_both_lanes(self, ring: Ring) -> bool:
        """On A5, one vector core may serve a pipe that is not split."""
        return self.arch is not Arch.A5 or any(
            isinstance(step.op, PipeUse) and step.op.split for step in self.ops[ring].values()
        )

    @cached_property
    def links(self) -> dict[Channel, Link]:
        """The channels of which all senders and receivers are known."""
        found = ((channel, self._link(channel)) for channel in self.ops)
        return {channel: link for channel, link in found if link and link.senders and link.receivers}

    def _link(self, channel: Channel) -> Link | None:
        cube, vectors = self.members(Core.CUBE), self.members(Core.VECTOR)
        if isinstance(channel, Barrier):
            return Link(cube + vectors, cube + vectors)
        if isinstance(channel, Ring):
            if channel.end not in self._pairs.values():
                return None
            if not self.needs_both_lanes(channel):
                active = tuple(m for m in vectors if any(m == user for user, _ in self.ops[channel]))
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
        if not self._sees_all_flags:
            return None
        if channel.only is not None:
            vectors = vectors[channel.only :][:1]
        sending = {member.lane for member, act in self.ops[channel] if act is Act.SEND} or {
            _other(channel.to)
        }
        group = {Core.CUBE: cube, Core.VECTOR: vectors}
        return Link(group[sending.pop()], group[channel.to]) if len(sending) == 1 else None

    @cached_property
    def _sees_all_flags(self) -> bool:
        program, calls = self.program, self.program.analysis(CallGraph)
        reached = calls.reached_from(self.kernel.functions)
        return not (
            any(step.flag.terms for steps in self.steps.values() for step in steps)
            or any(is_unsplit(program, function) for function in self.kernel.functions)
            or any(call not in calls.callee for f in reached for call in ops_of(program, f, CallOp))
            or any(op.micro for f in reached for op in ops_of(program, f, Op))
        )
