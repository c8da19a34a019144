"""Accesses to global memory that one core made in order, and that two cores would race for.

A forward walk of the kernel before it is split. The state is the accesses that may be unfinished, each with
the cores that have not waited for it. Paths join by union, so every pair that may race is found.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import Flag, auto
from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, VectorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation

from ptodialect.analysis.forward import ForwardAnalysis
from ptodialect.analysis.memory.footprint import Footprint, meet
from ptodialect.analysis.plan import Precision
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.scheduling import schedule_of
from ptodialect.analysis.walk import Walk
from ptodialect.diagnostics import Diagnostic, error, hint, note
from ptodialect.ir import effects
from ptodialect.ir.enums import Pipe, Space, SyncCoreType
from ptodialect.ir.op import Op
from ptodialect.ir.ops.structure import Section
from ptodialect.transforms.work import Work, Workload, is_on_chip
from ptodialect.verifiers.program import Program


class Cores(Flag):
    """Some of the cores of one block."""

    NONE = 0
    CUBE = auto()
    VECTOR0 = auto()
    VECTOR1 = auto()
    VECTOR = VECTOR0 | VECTOR1
    ALL = CUBE | VECTOR


_MEETING = {
    SyncCoreType.MIX: Cores.ALL,
    SyncCoreType.AIV_ONLY: Cores.VECTOR,
    SyncCoreType.AIC_ONLY: Cores.CUBE,
}
_NUMBERS = IntegerType | IndexType | AnyFloat | VectorType
_EVERYWHERE = Footprint(Space.GM, None, lost=True)


class _Access(NamedTuple):
    place: Footprint
    writes: bool
    pipe: Pipe | None = None
    atomic: bool = False


class _Exposure(NamedTuple):
    """An access by one core, with all that a later op can tell of it."""

    access: _Access
    core: Cores
    unaware: Cores
    """The cores that have not waited for it."""
    by_hand: Cores
    """The cores that the kernel itself already runs it beside."""
    signalled_to: Operation | None = None
    """The wait whose signal follows it."""


class _State(dict[_Exposure, Step]):
    def copy(self) -> _State:
        return _State(self)

    def key(self) -> None:
        return None

    def join(self, other: _State) -> bool:
        self.update(other)
        return True

    def widen(self) -> None:
        pass

    forget = widen


def _own_op(step: Step) -> Operation:
    """The op of the kernel itself that a step is, or is called by."""
    op, frame = step.op, step.scope.frame
    while frame.caller is not None:
        op, frame = frame.call, frame.caller
    return op  # type: ignore[no-any-return]


def _block_around(op: Operation) -> Block | None:
    while isinstance(outer := op.parent_op(), Section):
        op = outer
    return op.parent


class LaneRaces(ForwardAnalysis[_State]):
    """`cores` says where each op will run, and `by_hand` beside which cores the kernel already runs it."""

    rules = "races between the lanes"
    precision = Precision.ANY_ITERATIONS

    def __init__(
        self,
        program: Program,
        function: FuncOp,
        load: Workload,
        cores: Mapping[Operation, Cores],
        by_hand: Mapping[Operation, Cores],
    ) -> None:
        super().__init__(schedule_of(program, function))
        self._load, self._cores, self._by_hand = load, cores, by_hand
        arch = program.arch(function)
        self._effects: dict[Operation, list[effects.Effect]] = {
            op: list(op.effects(arch)) for op in load.work if isinstance(op, Op)
        }
        self._signals = self._handshakes()
        self.found: dict[Operation, Diagnostic] = {}
        self.run()

    def _handshakes(self) -> dict[Operation, tuple[Pipe, Operation]]:
        """Each signal to the other lane, with its pipe and the wait that cannot end before it is sent."""
        sent: dict[bool, list[tuple[Operation, Pipe]]] = {True: [], False: []}
        awaited: dict[bool, list[Operation]] = {True: [], False: []}
        for op, found in self._effects.items():
            on_cube = self._cores[op] is Cores.CUBE
            for effect in found:
                match effect:
                    case effects.SetCrossCore(reach=2) | effects.Ring(effects.RingAction.PUSH):
                        sent[on_cube].append((op, effect.pipe))
                    case effects.WaitCrossCore(reach=2) | effects.Ring(effects.RingAction.POP):
                        awaited[not on_cube].append(op)
        pairs: dict[Operation, tuple[Pipe, Operation]] = {}
        for lane, signals in sent.items():
            # Where each signal has a wait beside it, n waits cannot end before the first n signals.
            if [_block_around(op) for op, _ in signals] == list(map(_block_around, awaited[lane])):
                pairs |= {op: (pipe, wait) for (op, pipe), wait in zip(signals, awaited[lane], strict=True)}
        return pairs

    def initial(self) -> _State:
        return _State()

    def selects(self, step: Step) -> bool:
        return _own_op(step) in self._load.work

    def transfer(self, state: _State, step: Step, walk: Walk[_State]) -> None:
        if self._load.work[op := _own_op(step)] is Work.MEETING:
            after = self._meet(op, state)
            state.clear()
            state.update(after)
        else:
            uses = (use for use in step.uses if use.is_global)
            self._access(
                step, state, [_Access(walk.place(u), u.writes, u.pipe, u.access.atomic) for u in uses]
            )

    def opaque(self, state: _State, step: Step, reason: str) -> None:
        """Code that is not known may read and write all that it is given."""
        types = (value.type for value in step.op.operands if not is_on_chip(value))
        if self.selects(step) and (step.op.regions or not all(isinstance(type, _NUMBERS) for type in types)):
            self._access(step, state, [_Access(_EVERYWHERE, writes=True)])

    def _meet(self, op: Operation, state: _State) -> _State:
        barriers = (e.cores for e in self._effects[op] if isinstance(e, effects.GridBarrier))
        met = next((_MEETING[kind] for kind in barriers), Cores.NONE)
        pipe, wait = self._signals.get(op, (None, None))
        after = _State()
        for item, by in state.items():
            if met:
                # The cores that stay away now race with other blocks too.
                unaware = item.unaware & ~met if item.core in met else item.unaware
                item = item._replace(
                    unaware=unaware, access=item.access._replace(place=_widened(item.access.place))
                )
            elif item.signalled_to is op:
                item = item._replace(unaware=item.unaware & ~self._cores[op], signalled_to=None)
            elif wait and item.core in self._cores[op] and item.access.pipe in (pipe, Pipe.S):
                item = item._replace(signalled_to=item.signalled_to or wait)
            if item.unaware:
                after[item] = by
        return after

    def _access(self, step: Step, state: _State, own: list[_Access]) -> None:
        op, kinds = _own_op(step), set(map(type, step.effects))
        # A signal to another rank stands for the writes before it, and a wait for what that rank wrote.
        published = [_Access(_EVERYWHERE, writes=False)] * (effects.Notify in kinds)
        received = [_Access(_EVERYWHERE, writes=True)] * (effects.AwaitSignal in kinds)
        cores, by_hand = self._cores[op], self._by_hand.get(op, Cores.NONE)
        for access in own + published:
            for item, earlier in state.items():
                exposed = cores & item.unaware
                if item.core in by_hand:
                    exposed &= ~item.by_hand
                if exposed and op not in self.found and _conflict(item.access, access):
                    self.found[op] = _refusal(step, access, earlier, item, exposed)
        for access in own + received:
            for core in cores:
                state[_Exposure(access, core, ~core, by_hand)] = step


def _conflict(a: _Access, b: _Access) -> bool:
    return (a.writes or b.writes) and not (a.atomic and b.atomic) and bool(meet(a.place, b.place))


def _widened(place: Footprint) -> Footprint:
    """All of its buffer, unless its address is constant."""
    return Footprint(place.space, place.base, lost=place.lost) if place.start.terms else place


def _refusal(step: Step, access: _Access, before: Step, item: _Exposure, on: Cores) -> Diagnostic:
    who = "lane" if Cores.CUBE in on | item.core else "vector core"
    mine, theirs = ("write" if one.writes else "read" for one in (access, item.access))
    op, earlier = _own_op(step), _own_op(before)
    when = " in an earlier iteration" if before.number > step.number else ""
    return error(
        "cannot-split",
        op,
        f"one {who} may {mine} this global memory while the other {theirs}s it",
        note(earlier, f"this {earlier.name} {theirs}s it{when}"),
        hint("put a mix barrier between the two"),
    )
