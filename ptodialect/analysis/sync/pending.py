"""A forward walk that carries what is unfinished along every path, such as a store that is not fenced.

Paths are merged where they meet, and the function is walked twice so that loops see their own back edges.
The state is a bounded set, so the cost is linear however many branches follow each other.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation, Region

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine
from ptodialect.analysis.kernels import declared_lane
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.diagnostics import Diagnostic
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.structure import Section
from ptodialect.verifiers.analyses.footprints import Footprints, Overlap, Places, footprints_of
from ptodialect.verifiers.analyses.values import COUNTED_LOOPS

_DEEPEST = 128
_MOST_GUARDS = 8
_MOST_CALLS = 256
_SCALAR_DIALECTS = ("arith.", "math.", "index.", "scf.", "func.return")


class Fact:
    """Something that one op began. Compared by identity, which keeps the state cheap."""

    __slots__ = ("born", "detail", "kind", "op", "places")

    def __init__(self, kind: str, op: Operation, places: Places, detail: Hashable, born: int) -> None:
        self.kind, self.op, self.places, self.detail = kind, op, places, detail
        self.born = born
        """When the walk first met it."""


class Loop(NamedTuple):
    op: Operation
    frame: Footprints


class Pending(NamedTuple):
    fact: Fact
    across: Loop | None = None
    """The loop in whose previous iteration it began."""


State = dict[Pending, frozenset[Affine]]
"""What may be pending, each with the conditions that hold wherever it is."""


class Walk:
    """Subclasses say what each op begins, ends and collides with."""

    most_pending = 32
    finishers: tuple[type[Op], ...] = ()
    """The ops whose purpose is to end what is pending."""

    def __init__(self, program: AnalysisManager, function: FuncOp, lane: Core) -> None:
        self.program, self.function, self.lane = program, function, lane
        self.frame = footprints_of(program, function)
        """The footprints of the function that the walk is in, with its arguments bound."""
        self.state: State = {}
        self._guards: tuple[Affine, ...] = ()
        self._found: dict[tuple[str, Operation | None], Diagnostic] = {}
        self._facts: dict[Hashable, Fact] = {}
        self._frames: dict[tuple[Footprints, Operation], Footprints] = {}
        self._back_edges: dict[Loop, State] = {}
        self._finishing: set[Loop] = set()
        self._inside: list[Loop] = []
        self._callees = program.analysis(CallGraph).callee

    def visit(self, op: Op) -> None:
        raise NotImplementedError

    def assume(self, condition: Affine) -> None:
        """The walk takes a path on which this holds."""

    def repeated(self, pending: Pending, loop: Loop) -> Pending:
        """What becomes, after a loop, of something that outlasts a whole iteration of it."""
        return Pending(pending.fact)

    def after_loop(self) -> None:
        """The walk has left a counted loop."""

    def finish(self, last: Operation) -> None:
        """The kernel returns."""

    def run(self) -> Iterable[Diagnostic]:
        for again in (False, True):
            if not again or any(self._back_edges.values()):
                self.state = {}
                self._region(self.function.body, 0)
        if last := self.function.body.blocks[-1].last_op:
            self.finish(last)
        return self._found.values()

    def report(self, diagnostic: Diagnostic) -> None:
        self._found.setdefault((diagnostic.code, diagnostic.op), diagnostic)

    def fact(self, kind: str, op: Operation, places: Places = (), detail: Hashable = None) -> Fact:
        if (key := (kind, op, places, detail)) not in self._facts:
            self._facts[key] = Fact(kind, op, places, detail, len(self._facts))
        return self._facts[key]

    def begin(self, kind: str, op: Operation, places: Places = (), detail: Hashable = None) -> Fact:
        fact = self.fact(kind, op, places, detail)
        self.state[Pending(fact)] = frozenset(self._guards[-_MOST_GUARDS:])
        self._trim()
        return fact

    def pending(self, *kinds: str) -> list[Pending]:
        return [each for each in self.state if each.fact.kind in kinds]

    def end(self, finished: Iterable[Pending]) -> None:
        for each in list(finished):
            del self.state[each]

    def change(self, pending: Pending, kind: str, detail: Hashable = None) -> None:
        fact = self.fact(kind, pending.fact.op, pending.fact.places, detail)
        self._add(self.state, Pending(fact, pending.across), self.state.pop(pending))

    def is_sure(self, pending: Pending) -> bool:
        """Whether it is pending whenever the walk gets here, rather than after some branches only."""
        return self.state[pending] <= set(self._guards)

    def overlap(self, pending: Pending, earlier: Places, now: Places) -> Overlap:
        if not (earlier and now):
            return Overlap.NO
        if pending.across is None:
            return self.frame.overlap(earlier, now)
        return pending.across.frame.overlap(earlier, now, across=pending.across.op, distance=1)

    def _trim(self) -> None:
        while len(self.state) > self.most_pending:
            del self.state[next(iter(self.state))]

    @staticmethod
    def _add(state: State, pending: Pending, guards: frozenset[Affine]) -> None:
        state[pending] = state.get(pending, guards) & guards

    def _region(self, region: Region, depth: int) -> None:
        if depth > _DEEPEST or len(region.blocks) > 1:
            self.state = {}
            return
        for op in region.blocks[0].ops if region.blocks else ():
            if op.regions:
                self._nested(op, depth + 1)
            elif op.name.startswith(_SCALAR_DIALECTS):
                continue
            elif isinstance(op, Op) and not op.micro:
                if type(op) in self.finishers:
                    self._finishing.update(self._inside)
                self.visit(op)
            elif isinstance(op, CallOp):
                self._call(op, depth + 1)
            else:
                self.state = {}

    def _call(self, call: CallOp, depth: int) -> None:
        callee, caller = self._callees.get(call), self.frame
        if callee is not None and (caller, call) not in self._frames and len(self._frames) < _MOST_CALLS:
            self._frames[caller, call] = caller.called(call, callee)
        if callee is None or (caller, call) not in self._frames:
            self.state = {}
        elif declared_lane(callee) in (None, self.lane):
            self.frame = self._frames[caller, call]
            self._region(callee.body, depth)
            self.frame = caller

    def _nested(self, op: Operation, depth: int) -> None:
        values = self.frame.values
        if op.name == "scf.if":
            condition, before = values.affine(op.operands[0]), self.state
            then = self._arm(before, condition, op.regions[0], depth)
            otherwise = self._arm(before, ONE.minus(condition), op.regions[1], depth)
            self._join(before, condition, then, otherwise)
        elif op.name in COUNTED_LOOPS or op.name == "scf.while":
            self._inside.append(Loop(op, self.frame))
            (self._counted if op.name in COUNTED_LOOPS else self._while)(self._inside[-1], depth)
            self._inside.pop()
        elif isinstance(op, Op) and not op.micro and len(op.regions) == 1:
            if not isinstance(op, Section) or op.affinity is self.lane:
                self._region(op.regions[0], depth)
        else:
            for region in op.regions:
                self.state = {}
                self._region(region, depth)
            self.state = {}

    def _arm(
        self, before: State, condition: Affine, region: Region | None, depth: int, loop: Loop | None = None
    ) -> State | None:
        """The state after a region that runs where the condition holds; None if it never does."""
        outer, opposite = self._guards, ONE.minus(condition)
        if condition == ZERO or opposite in outer:
            return None
        self.state = dict(before)
        if condition.terms:
            self._guards = (*outer, condition)
            self.state = {
                each: guards | {condition} if len(guards) < _MOST_GUARDS else guards
                for each, guards in before.items()
                if opposite not in guards
            }
            self.assume(condition)
        if loop is not None:
            self._enter(loop)
        if region is not None:
            self._region(region, depth)
        self._guards = outer
        return self.state

    def _join(self, before: State, condition: Affine, *arms: State | None) -> None:
        self.state, taken = {}, [arm for arm in arms if arm is not None]
        for arm in taken:
            for each, guards in arm.items():
                self._add(self.state, each, guards)
        # A test that changes with the iteration usually picks the one where there is something to finish.
        if len(taken) == 2 and any(symbol.loops for symbol, _ in condition.terms):
            self.end(each for each in before if (each in taken[0]) != (each in taken[1]))
        self._trim()

    def _enter(self, loop: Loop) -> None:
        for each, guards in self._back_edges.get(loop, {}).items():
            self._add(self.state, each, guards)

    def _leave(self, loop: Loop, before: State, after: State) -> State:
        """Notes what goes round the back edge, and returns what leaves the loop."""
        back: State = {}
        left: State = {}
        for each, guards in after.items():
            if each.across == loop:
                self._add(left, self.repeated(each, loop), guards)
            elif each in before or not any(guard.varies_in(loop.op) for guard in guards):
                self._add(left, each, guards)
                if each.across is None and each not in before:
                    back[Pending(each.fact, loop)] = guards
            elif loop not in self._finishing:
                # Only some iterations begin it. In a loop that also finishes things, the next one may do so.
                self._add(left, each, guards)
        if loop.frame.values.trips(loop.op).high > 1:
            self._back_edges.setdefault(loop, back)
        return left

    def _counted(self, loop: Loop, depth: int) -> None:
        values, before = loop.frame.values, self.state
        runs = values.arithmetic.apply("slt", *map(values.affine, loop.op.operands[:2]))
        after = self._arm(before, runs, loop.op.regions[0], depth, loop)
        left = None if after is None else self._leave(loop, before, after)
        self._join(before, runs, left, self._arm(before, ONE.minus(runs), None, depth))
        self.after_loop()

    def _while(self, loop: Loop, depth: int) -> None:
        test, body = loop.op.regions
        before = dict(self.state)
        self._enter(loop)
        self._region(test, depth)
        last, tested = test.blocks[-1].last_op, self.state
        assert last is not None
        goes_on = loop.frame.values.affine(last.operands[0])
        after = self._arm(tested, goes_on, body, depth) or {}
        self._leave(loop, before, {each: guards - {goes_on} for each, guards in after.items()})
        stopped = self._arm(tested, ONE.minus(goes_on), None, depth) or {}
        # The body may well run at least once, so what it finishes counts as finished.
        self.state = self._leave(loop, before, {each: stopped[each] for each in stopped if each in after})
