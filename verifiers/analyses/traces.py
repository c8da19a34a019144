"""What one core does with pipes and cross-core flags: its program with everything else left out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from math import inf
from typing import NamedTuple

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, Region, SSAValue

from ptodialect.analysis.callgraph import CallGraph, holders
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.arithmetic import Arithmetic
from ptodialect.analysis.kernels import declared_lane
from ptodialect.ir.enums import SyncCoreType
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, CrossCoreSet, SyncAllOp
from ptodialect.ir.ops.pipe_base import Claim, Free, PipeUse, Pop, Push
from ptodialect.ir.ops.structure import Section
from ptodialect.verifiers.analyses.values import COUNTED_LOOPS, Values
from ptodialect.verifiers.program import Program

_DEEPEST = 128
_MOST_CALLS = 512
_SPARE_STEPS = 1024


class Act(Enum):
    CLAIM = auto()
    SEND = auto()
    TAKE = auto()
    FREE = auto()
    USE = auto()
    """An access to what was popped."""


class Step(NamedTuple):
    op: Op
    act: Act
    entry: SSAValue | None = None
    """What was popped, for a pop, a free that names it, and a use."""
    flag: Affine = ZERO


class Repeat(NamedTuple):
    op: Operation
    trips: Affine
    """Negative where the bounds cross."""
    body: Trace
    counter: Symbol | None = None
    """The loop's counter, if the body's steps depend on it."""
    stride: Affine = ONE


class Choice(NamedTuple):
    condition: Affine
    then: Trace
    otherwise: Trace


Trace = tuple[Step | Repeat | Choice, ...]
_ACTS = ((Claim, Act.CLAIM), (Push, Act.SEND), (Pop, Act.TAKE), (Free, Act.FREE))


class Untraceable(Exception):
    """The steps lie in unstructured control flow, or in calls too deep or too many to follow."""


class Tracer:
    """Traces the cores of one kernel."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.symbols: set[Symbol] = set()
        """All that the traces depend on."""
        self.bounds: set[Symbol] = set()
        """Those on which a trip count depends."""
        self._callees = program.analysis(CallGraph).callee
        self._holders = program.analysis(_step_holders)
        self._entries: dict[SSAValue, SSAValue] = {}
        self._shares: dict[tuple[Affine, object], Affine] = {}
        self._calls = 0

    def trace(self, values: Values, lane: Core, depth: int = 0) -> Trace:
        if declared_lane(values.function) not in (None, lane):
            return ()
        return self._region(values.function.body, values, lane, depth)

    def _noted(self, form: Affine) -> Affine:
        self.symbols |= form.symbols()
        return form

    def _region(self, region: Region, values: Values, lane: Core, depth: int) -> Trace:
        if depth > _DEEPEST:
            raise Untraceable
        trace: list[Step | Repeat | Choice] = []
        entries = self._entries
        for op in (op for block in region.blocks for op in block.ops):
            if op.regions:
                trace += self._nested(op, values, lane, depth + 1)
            elif type(op) is CallOp:
                trace += self._call(op, values, lane, depth + 1)
            elif op.name.startswith("pto.") and isinstance(op, Op):
                if isinstance(op, PipeUse | CrossCoreFlagOp | SyncAllOp):
                    trace += self._steps(op, values)
                elif entries and not entries.keys().isdisjoint(op.operands):
                    trace += self._uses(op)
        if trace and len(region.blocks) > 1:
            raise Untraceable
        return tuple(trace)

    def _steps(self, op: PipeUse | CrossCoreFlagOp | SyncAllOp, values: Values) -> Iterator[Step]:
        if isinstance(op, SyncAllOp):
            if op.core_type is SyncCoreType.MIX and op.used_cores is None:
                yield from (Step(op, Act.SEND), Step(op, Act.TAKE))
        elif isinstance(op, CrossCoreFlagOp):
            flag = Affine(op.flag_id) if isinstance(op.flag_id, int) else values.affine(op.flag_id)
            yield Step(op, Act.SEND if isinstance(op, CrossCoreSet) else Act.TAKE, None, self._noted(flag))
        else:
            act, payload = next(act for base, act in _ACTS if isinstance(op, base)), op.payload
            if payload is not None and act is Act.TAKE:
                self._entries[payload] = payload
            elif payload is not None and act is Act.CLAIM:
                self._entries.pop(payload, None)
            entry = self._entries.get(payload) if payload is not None else None
            if entry is not None and act is Act.SEND:
                yield Step(op, Act.USE, entry)
            yield Step(op, act, entry)

    def _uses(self, op: Op) -> Iterator[Step]:
        entries = self._entries
        if op.operands[0] in entries and any(each.view_of is not None for each in op.declaration().results):
            entries[op.results[0]] = entries[op.operands[0]]
            return
        touched = (access.value for access in op.accesses() if access.value in entries)
        yield from (Step(op, Act.USE, entry) for entry in dict.fromkeys(map(entries.get, touched)))

    def _call(self, call: CallOp, values: Values, lane: Core, depth: int) -> Trace:
        callee, entries = self._callees.get(call), self._entries
        if callee is None or (callee not in self._holders and entries.keys().isdisjoint(call.operands)):
            return ()
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise Untraceable
        passed = {a: entries[b] for a, b in zip(callee.args, call.operands, strict=True) if b in entries}
        self._entries = dict(passed.items())
        trace = self.trace(Values(self.program, callee, values, call), lane, depth)
        self._entries = entries
        return trace

    def _nested(self, op: Operation, values: Values, lane: Core, depth: int) -> Trace:
        if isinstance(op, Section) and op.affinity is not lane:
            return ()
        arms = [self._region(region, values, lane, depth) for region in op.regions]
        if not any(arms):
            return ()
        if op.name == "scf.if":
            return (Choice(self._noted(values.affine(op.operands[0])), arms[0], arms[1]),)
        if op.name in COUNTED_LOOPS:
            return (self._counted(op, values, arms[0]),)
        if op.name == "scf.while":
            trips = self._noted(Affine.of(Symbol(None, Range(0, inf), values.loops_around(op))))
            if any(not isinstance(item, Step) for item in arms[0]):
                raise Untraceable
            return (*arms[0], Repeat(op, trips, arms[1] + arms[0]))
        if len(arms) == 1 and (isinstance(op, Op) or op.name == "scf.execute_region"):
            return arms[0]
        raise Untraceable

    def _counted(self, loop: Operation, values: Values, body: Trace) -> Repeat:
        lower, upper, step = map(values.affine, loop.operands[:3])
        span = upper.minus(lower)
        trips = span if step == ONE else values.arithmetic.apply("ceildivsi", span, step)
        if loop.name != "scf.for":
            # A block's share of a parallel loop is unknown, but the same for loops that are alike.
            share = Affine.of(Symbol(None, Range(0, inf), values.loops_around(loop)))
            trips = self._shares.setdefault((trips, loop.properties.get("parallel_stride_pattern")), share)
        self.bounds |= self._noted(trips).symbols()
        counter = values.counter(loop)
        if counter is None or counter not in self.symbols:
            return Repeat(loop, trips, body)
        return Repeat(loop, trips, body, counter, ONE if counter.role is Role.ITERATION else step)


def _step_holders(program: Program) -> set[FuncOp]:
    return holders(program, PipeUse) | holders(program, CrossCoreFlagOp) | holders(program, SyncAllOp)


def steps_in(trace: Trace) -> list[Step]:
    """Each step once, in the order of the text."""
    found, pending = [], list(reversed(trace))
    while pending:
        item = pending.pop()
        if isinstance(item, Step):
            found.append(item)
        else:
            pending += reversed(item.body if isinstance(item, Repeat) else item.then + item.otherwise)
    return found


def budget(trace: Trace) -> int:
    """How much work a trace is worth. Loops are not followed past it."""
    return _SPARE_STEPS + 4 * len(steps_in(trace))


def specialised(trace: Trace, arithmetic: Arithmetic, given: Mapping[Symbol, Affine]) -> Trace:
    """With these values put in, decided branches taken, and loops unrolled where iterations differ."""
    left = budget(trace)

    def fold(trace: Trace, given: Mapping[Symbol, Affine]) -> Trace:
        nonlocal left
        left -= len(trace)
        out: list[Step | Repeat | Choice] = []
        for item in trace:
            if isinstance(item, Step):
                out.append(
                    item._replace(flag=arithmetic.substitute(item.flag, given)) if item.flag.terms else item
                )
            elif isinstance(item, Choice):
                condition = arithmetic.substitute(item.condition, given)
                if condition.terms:
                    out.append(Choice(condition, fold(item.then, given), fold(item.otherwise, given)))
                else:
                    out += fold(item.then if condition.constant else item.otherwise, given)
            else:
                out += loop(item, given)
        return tuple(out)

    def loop(item: Repeat, given: Mapping[Symbol, Affine]) -> Trace:
        trips, stride = arithmetic.substitute(item.trips, given), arithmetic.substitute(item.stride, given)
        if trips.range.high <= 0:
            return ()
        if item.counter is None or trips.terms or trips.constant * len(item.body) > left:
            return (item._replace(trips=trips, body=fold(item.body, given), stride=stride),)
        rounds = (fold(item.body, {**given, item.counter: stride.times(n)}) for n in range(trips.constant))
        return tuple(each for body in rounds for each in body)

    return fold(trace, given)


def played(trace: Trace) -> tuple[list[Step], bool]:
    """The steps in the order that they run, as far as that is known, and whether those are all."""
    steps: list[Step] = []
    left = budget(trace)

    def play(trace: Trace) -> bool:
        nonlocal left
        left -= 1 + len(trace)
        for item in trace:
            if isinstance(item, Step):
                if item.flag.terms:
                    return False
                if item.act is not Act.USE:
                    steps.append(item)
            elif isinstance(item, Choice) or item.trips.terms:
                left -= len(skipped := steps_in((item,)))
                if any(step.act is not Act.USE for step in skipped):
                    return False
            elif not all(left > 0 and play(item.body) for _ in range(item.trips.constant)):
                return False
        return True

    return steps, play(trace)
