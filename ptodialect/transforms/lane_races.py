"""Accesses to global memory that one core made in order, and that two cores would race for.

A forward walk of the kernel before it is split. The state is the accesses that may be unfinished, each with
the cores that have not waited for it. Paths join by union, so every pair that may race is found.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import Flag, auto
from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType, VectorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import MemoryEffectKind, get_effects

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.diagnostics import Diagnostic, error, hint, note
from ptodialect.ir import effects
from ptodialect.ir.enums import Pipe, Space, SyncCoreType
from ptodialect.ir.op import Op
from ptodialect.ir.ops.structure import Section
from ptodialect.transforms.work import Work, Workload, is_on_chip
from ptodialect.verifiers.analyses.footprints import Footprint, Footprints, Overlap, Places, footprints_of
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
_EVERYWHERE: Places = (Footprint(Space.GM, None, lost=True),)


class _Access(NamedTuple):
    places: Places
    writes: bool
    pipe: Pipe | None = None
    atomic: bool = False


class _Unfinished(NamedTuple):
    """An access by one core, with all that a later op can tell of it."""

    access: _Access
    core: Cores
    unaware: Cores
    """The cores that have not waited for it."""
    by_hand: Cores
    """The cores that the kernel itself already runs it beside."""
    signalled_to: Operation | None = None
    """The wait whose signal follows it."""
    across: Operation | None = None
    """The loop that has gone round since."""
    is_comparable: bool = True
    """Whether a value in its address is still the same value, and the same block's."""


_State = dict[_Unfinished, Operation]


def _is_global(value: SSAValue) -> bool:
    is_number = isinstance(value.type, IntegerType | IndexType | AnyFloat | VectorType)
    return not (is_number or is_on_chip(value))


def _accesses(footprints: Footprints, op: Operation, callers: tuple[FuncOp, ...] = ()) -> Iterator[_Access]:
    """An op whose effects are not known may read and write all that it is given."""
    program = footprints.program
    callee = program.analysis(CallGraph).callee.get(op)
    if isinstance(op, Op):
        pipe = op.pipe_of(program.arch(footprints.function))
        for use in footprints.uses(op):
            if not is_on_chip(use.value):
                yield _Access(use.places, effects.AccessMode.WRITE in use.access, pipe, op.is_atomic)
    elif callee is not None and callee not in callers:
        inner = footprints.called(op, callee)
        for called in program.ops(callee):
            yield from _accesses(inner, called, (*callers, callee))
    elif not op.regions and not op.successors and op.next_op is not None:
        known = get_effects(op)
        kinds = {MemoryEffectKind.WRITE} if known is None else {effect.kind for effect in known}
        if kinds & {MemoryEffectKind.READ, MemoryEffectKind.WRITE}:
            for operand in filter(_is_global, op.operands):
                yield _Access(footprints.of(operand, op), MemoryEffectKind.WRITE in kinds)


def _block_around(op: Operation) -> Block | None:
    while isinstance(outer := op.parent_op(), Section):
        op = outer
    return op.parent


class LaneRaces:
    """`cores` says where each op will run, and `by_hand` beside which cores the kernel already runs it."""

    def __init__(
        self,
        program: Program,
        function: FuncOp,
        load: Workload,
        cores: Mapping[Operation, Cores],
        by_hand: Mapping[Operation, Cores],
    ) -> None:
        self._footprints = footprints_of(program, function)
        self._load, self._cores, self._by_hand = load, cores, by_hand
        arch = program.arch(function)
        self._effects: dict[Operation, list[effects.Effect]] = {
            op: list(op.effects(arch)) for op in load.work if isinstance(op, Op)
        }
        self._loops = {loop for op in load.work for loop in self._footprints.values.loops_around(op)}
        self._signals = self._handshakes()
        self.found: dict[Operation, Diagnostic] = {}
        self._block(function.body.block, {}, record=True)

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

    def _block(self, block: Block, state: _State, *, record: bool) -> _State:
        """Without `record`, only the accesses in `state` are followed."""
        state = dict(state)
        for op in block.ops:
            if op not in self._load.work or not self._footprints.values.can_run(op):
                continue
            if op.regions:
                state = self._regions(op, state, record=record)
            elif self._load.work[op] is Work.MEETING:
                state = self._meet(op, state)
            else:
                self._access(op, state, record=record)
        return state

    def _regions(self, op: Operation, before: _State, *, record: bool) -> _State:
        blocks = [block for region in op.regions for block in region.blocks]
        if any(len(region.blocks) > 1 for region in op.regions):
            for block in blocks * 2:
                after = self._block(block, before, record=record)
                before = before | {item._replace(is_comparable=False): by for item, by in after.items()}
            return before
        if op not in self._loops:
            skipped = before if len(blocks) < len(op.regions) or not blocks else {}
            ends = (self._block(block, before, record=record) for block in blocks)
            return skipped | {item: by for end in ends for item, by in end.items()}
        # An `scf.while` is left after its first region.
        state = left = self._block(blocks[0], before, record=record)
        for block in blocks[1:]:
            state = self._block(block, state, record=record)
        trips = self._footprints.values.trips(op)
        if record and trips.high > 1:
            again = {item._replace(across=op): by for item, by in state.items() if item not in before}
            for block in blocks:
                again = self._block(block, again, record=False)
        return left | state | (before if trips.low < 1 and len(blocks) == 1 else {})

    def _meet(self, op: Operation, state: _State) -> _State:
        barriers = (e.cores for e in self._effects[op] if isinstance(e, effects.GridBarrier))
        met = next((_MEETING[kind] for kind in barriers), Cores.NONE)
        pipe, wait = self._signals.get(op, (None, None))
        after = {}
        for item, by in state.items():
            if met:
                # The cores that stay away now race with other blocks too.
                unaware = item.unaware & ~met if item.core in met else item.unaware
                item = item._replace(unaware=unaware, is_comparable=False)
            elif item.signalled_to is op:
                item = item._replace(unaware=item.unaware & ~self._cores[op], signalled_to=None)
            elif wait and item.core in self._cores[op] and item.access.pipe in (pipe, Pipe.S):
                item = item._replace(signalled_to=item.signalled_to or wait)
            if item.unaware:
                after[item] = by
        return after

    def _access(self, op: Operation, state: _State, *, record: bool) -> None:
        own = list(_accesses(self._footprints, op))
        kinds = {type(effect) for effect in self._effects.get(op, ())}
        # A signal to another rank stands for the writes before it, and a wait for what that rank wrote.
        published = [_Access(_EVERYWHERE, writes=False)] * (effects.Notify in kinds)
        received = [_Access(_EVERYWHERE, writes=True)] * (effects.AwaitSignal in kinds)
        cores, by_hand = self._cores[op], self._by_hand.get(op, Cores.NONE)
        for access in own + published:
            for item, earlier in state.items():
                exposed = cores & item.unaware
                if item.core in by_hand:
                    exposed &= ~item.by_hand
                if exposed and op not in self.found and self._conflict(item, access):
                    self.found[op] = _refusal(op, access, earlier, item, exposed)
        for access in own + received if record else ():
            for core in cores:
                state[_Unfinished(access, core, ~core, by_hand)] = op

    def _conflict(self, item: _Unfinished, later: _Access) -> bool:
        earlier = item.access
        if not (earlier.writes or later.writes) or (earlier.atomic and later.atomic):
            return False
        places = earlier.places if item.is_comparable else tuple(map(_widened, earlier.places))
        return self._footprints.overlap(places, later.places, across=item.across) is not Overlap.NO


def _widened(place: Footprint) -> Footprint:
    """All of its buffer, unless its address is constant."""
    return Footprint(place.space, place.base, lost=place.lost) if place.start.terms else place


def _refusal(op: Operation, access: _Access, earlier: Operation, item: _Unfinished, on: Cores) -> Diagnostic:
    who = "lane" if Cores.CUBE in on | item.core else "vector core"
    mine, theirs = ("write" if one.writes else "read" for one in (access, item.access))
    when = " in an earlier iteration" if item.across else ""
    return error(
        "cannot-split",
        op,
        f"one {who} may {mine} this global memory while the other {theirs}s it",
        note(earlier, f"this {earlier.name} {theirs}s it{when}"),
        hint("put a mix barrier between the two"),
    )
