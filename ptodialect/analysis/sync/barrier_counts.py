"""How often each core of a launch arrives at each kind of barrier."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from typing import NamedTuple, cast

from ptodialect.analysis.callgraph import function_around
from ptodialect.analysis.integers.affine import ZERO, Affine, Role, Symbol
from ptodialect.analysis.kernels import Kernel
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.schedule import Nodes, Repeat, Step, nodes_in, steps_in
from ptodialect.analysis.scheduling import schedule_of, schedules_of
from ptodialect.analysis.sync.counts import Count, StepCounter, counted_nodes, steering
from ptodialect.ir.effects import GridBarrier, Opaque
from ptodialect.ir.enums import SyncAllMode, SyncCoreType
from ptodialect.ir.op import Core
from ptodialect.ir.ops.launch import ParallelForOp, SpmdLaunchOp

TAKE_PART = {
    SyncCoreType.AIC_ONLY: (Core.CUBE,),
    SyncCoreType.AIV_ONLY: (Core.VECTOR,),
    SyncCoreType.MIX: (Core.CUBE, Core.VECTOR),
}
_PER_CORE = (Role.BLOCK, Role.SUB_BLOCK)


class CoreId(NamedTuple):
    """One core of a launch."""

    lane: Core
    block: int
    sub_block: int | None
    """None where the hardware chooses it."""
    blocks: int
    sub_blocks: int


class BarrierKey(NamedTuple):
    """Barriers that can meet each other."""

    core_type: SyncCoreType
    mode: SyncAllMode
    used_cores: Affine
    """Zero for all."""


def _used_cores(step: Step) -> list[Affine]:
    return [ZERO if step.op.used_cores is None else step.integer(step.op.used_cores)]


def _takes_part(lane: Core, step: Step) -> bool:
    """A barrier in a work-sharing loop is refused outright."""
    if any(isinstance(loop.op, ParallelForOp) for loop in step.scope.loops):
        return False
    return any(isinstance(each, GridBarrier) and lane in TAKE_PART[each.cores] for each in step.effects)


def roles_behind(form: Affine) -> set[Role]:
    """Where the unknowns of a form come from, and those that they depend on."""
    pending = list(seen := set(form.unknowns))
    for symbol in pending:
        pending += (new := {each for source in symbol.sources for each in source.unknowns} - seen)
        seen |= new
    return {symbol.role for symbol in seen}


def depends_on_core(form: Affine) -> bool:
    return not roles_behind(form).isdisjoint(_PER_CORE)


class BarrierCounts:
    """The barriers of one kernel under one launch."""

    def __init__(self, program: AnalysisManager, kernel: Kernel, launch: SpmdLaunchOp | None) -> None:
        schedules = schedules_of(program, kernel)
        self._nodes: dict[Core, Nodes] = {
            lane: counted_nodes(s, partial(_takes_part, lane)) for lane, s in schedules.items()
        }
        self.steps = {lane: steps_in(nodes) for lane, nodes in self._nodes.items()}
        self.opaque = [
            step
            for each in schedules.values()
            if each.has(Opaque)
            for step in each.steps
            if step.does(Opaque)
        ]
        """The steps that may hold barriers that are not counted."""
        self._arithmetic = next(iter(schedules.values())).arithmetic
        self._counter = StepCounter(self._arithmetic, _used_cores)
        self._steering = [form for nodes in self._nodes.values() for form in steering(nodes, _used_cores)]
        loops = (n.loop for nodes in self._nodes.values() for n in nodes_in(nodes) if isinstance(n, Repeat))
        self.bounds = {symbol for loop in loops for symbol in loop.trips.unknowns}
        self._roles = set().union(*map(roles_behind, self._steering))
        self._constants: dict[Symbol, Affine] = {}
        """The arguments that the launch gives a constant."""
        if launch is not None and (host := function_around(launch)) is not None:
            for step in (
                step for step in schedule_of(program, host).steps_of(SpmdLaunchOp) if step.op is launch
            ):
                pairs = (
                    pair
                    for each in schedules.values()
                    for pair in zip(each.arguments, step.operands, strict=False)
                )
                known = (
                    (a, b)
                    for a, b in pairs
                    if isinstance(a, Affine) and isinstance(b, Affine) and not b.terms
                )
                self._constants = {a.terms[0][0]: b for a, b in known if a.terms[0][0].role is Role.ARGUMENT}
        self._copies: dict[Hashable, Affine] = {}
        self._tallies: dict[Hashable, dict[BarrierKey, Count]] = {}

    @property
    def is_uniform(self) -> bool:
        """Whether nothing that leads to a barrier depends on the core or on the launch."""
        return self._roles.isdisjoint((*_PER_CORE, Role.BLOCKS, Role.SUB_BLOCKS))

    def _given(self, core: CoreId, forms: list[Affine]) -> dict[Symbol, Affine]:
        """The unknowns of some forms, as one core sees them. What depends on the core is the core's own."""
        facts = {
            Role.BLOCK: core.block,
            Role.BLOCKS: core.blocks,
            Role.SUB_BLOCK: core.sub_block,
            Role.SUB_BLOCKS: core.sub_blocks,
        }
        given = dict(self._constants)
        for symbol in (symbol for form in forms for symbol in form.unknowns if symbol not in given):
            if (fact := facts.get(symbol.role)) is not None:
                given[symbol] = Affine(fact)
            elif not (roles := roles_behind(Affine.of(symbol))).isdisjoint(_PER_CORE):
                by_block = Role.BLOCK in roles or core.sub_block is None
                key = (symbol, by_block and core.block, Role.SUB_BLOCK in roles and core.sub_block)
                given[symbol] = self._copies.setdefault(
                    key, Affine.of(Symbol(symbol.value, symbol.range, symbol.loops))
                )
        return given

    def on(self, core: CoreId, form: Affine) -> Affine:
        return self._arithmetic.substitute(form, self._given(core, [form]))

    def key_of(self, step: Step, core: CoreId | None = None) -> BarrierKey:
        (used,) = _used_cores(step)
        used = self.on(core, used) if core else self._arithmetic.substitute(used, self._constants)
        return BarrierKey(step.op.core_type, step.op.mode, used)

    def tally(self, core: CoreId) -> dict[BarrierKey, Count]:
        """How often one core arrives at each kind of barrier."""
        core = core if Role.BLOCKS in self._roles else core._replace(blocks=0)
        if core not in self._tallies:
            given = self._given(core, self._steering)
            if (
                key := (core.lane, *(self._arithmetic.substitute(f, given) for f in self._steering))
            ) not in self._tallies:
                self._tallies[key] = cast(
                    dict[BarrierKey, Count], self._counter.tally(self._nodes[core.lane], _keys, given)
                )
            self._tallies[core] = self._tallies[key]
        return self._tallies[core]


def _keys(step: Step, used: list[Affine]) -> Iterator[Hashable]:
    yield BarrierKey(step.op.core_type, step.op.mode, used[0])
