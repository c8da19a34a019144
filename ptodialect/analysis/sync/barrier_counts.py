"""How often each core of a launch arrives at each kind of barrier."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from math import inf
from typing import NamedTuple

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ptodialect.analysis.callgraph import CallGraph, function_around, holders
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Symbol
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import Kernel, block_parameters, declared_lane, lanes
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.origins import exits
from ptodialect.analysis.uniformity import Varies, controls, varies
from ptodialect.ir.enums import SyncAllMode, SyncCoreType
from ptodialect.ir.op import Core
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.ir.ops.launch import ParallelForOp, SpmdLaunchOp
from ptodialect.ir.ops.structure import (
    BlockQuery,
    GetBlockIdxOp,
    GetBlockNumOp,
    GetSubBlockIdxOp,
    GetSubBlockNumOp,
    Section,
)
from ptodialect.verifiers.analyses.values import Values

_SPARE_STEPS = 3000
"""Beyond one step for each op, for callees that are called more than once."""
_DEEPEST_CALL_IN_VALUE = 8
_RUN_ONCE = ("scf.execute_region", "pto.fusion_region", "pto.vecscope", "pto.strict_vecscope")

TAKE_PART = {
    SyncCoreType.AIC_ONLY: (Core.CUBE,),
    SyncCoreType.AIV_ONLY: (Core.VECTOR,),
    SyncCoreType.MIX: (Core.CUBE, Core.VECTOR),
}


class Who(NamedTuple):
    """One core of a launch."""

    lane: Core
    block: int
    sub_block: int | None
    """None where the hardware chooses it."""
    blocks: int
    sub_blocks: int


class Meeting(NamedTuple):
    """Barriers that can meet each other."""

    core_type: SyncCoreType
    mode: SyncAllMode
    used_cores: Affine
    """Zero for all."""


Tally = dict[Meeting, Affine]


class Scope(NamedTuple):
    """A region or a callee, which runs `times` times whenever the scope around it runs."""

    outer: int
    times: Affine
    op: Operation
    alternative_to: int | None = None
    """The scope that runs exactly when this one does not."""


class Stop(NamedTuple):
    """A barrier, on one path of calls."""

    op: SyncAllOp
    meeting: Meeting
    scope: int
    values: Values


class Route:
    """One lane's way through a kernel. A scope comes after those around it, and 0 is the kernel."""

    def __init__(self, entry: FuncOp) -> None:
        self.scopes = [Scope(0, ONE, entry)]
        self.stops: list[Stop] = []

    def enter(self, outer: int, times: Affine, op: Operation, alternative_to: int | None = None) -> int:
        self.scopes.append(Scope(outer, times, op, alternative_to))
        return len(self.scopes) - 1

    def around(self, stop: Stop) -> Iterator[Scope]:
        """Innermost first."""
        index = stop.scope
        while index:
            yield self.scopes[index]
            index = self.scopes[index].outer


def _leading_to_barriers(program: AnalysisManager, function: FuncOp) -> dict[Block, list[Operation]]:
    """Each block's ops that are barriers, or that hold or call one."""
    calls, reaching = program.analysis(CallGraph), holders(program, SyncAllOp)
    pending: list[Operation] = [call for call in calls.calls_in[function] if calls.callee[call] in reaching]
    pending += ops_of(program, function, SyncAllOp)
    leading = set(pending)
    for op in pending:
        if (outer := op.parent_op()) is not None and outer is not function and outer not in leading:
            leading.add(outer)
            pending.append(outer)
    found: dict[Block, list[Operation]] = {}
    for op in program.ops(function):
        if op in leading and op.parent is not None:
            found.setdefault(op.parent, []).append(op)
    return found


class _Visit(NamedTuple):
    block: Block
    scope: int
    values: Values
    depth: int
    """How many calls deep the block is."""


class Arrivals:
    """The barriers of one kernel under one launch. Counts are forms in what is not known until it runs."""

    def __init__(self, program: AnalysisManager, kernel: Kernel, launch: SpmdLaunchOp | None) -> None:
        self._program = program
        self._calls = program.analysis(CallGraph)
        self._queries: dict[Symbol, type[BlockQuery]] = {}
        self._private: dict[Symbol, Varies] = {}
        """Unknowns of which each block, or each core, has its own."""
        self._copies: dict[tuple[object, ...], Affine] = {}
        self._tallies: dict[tuple[object, ...], Tally] = {}
        self._by_core: dict[Who, Tally] = {}
        self._varying: dict[Affine, None] = {}
        self.complete = True
        """False where recursion, a loop of jumps or sheer size leaves some barriers uncounted."""
        entries = lanes(program, kernel)
        given, arguments = self._arguments(kernel, launch)
        self._arithmetic = given.arithmetic
        bound = {function: Values(program, function, given) for function in kernel.functions}
        self._arguments_of = {
            symbol: given.affine(argument)
            for function, values in bound.items()
            for parameter, argument in zip(function.args, _taken_by(function, arguments), strict=False)
            for symbol, _ in values.affine(parameter).terms
        }
        self.routes = {lane: self._trace(lane, entry, bound[entry]) for lane, entry in entries.items()}

    def _arguments(self, kernel: Kernel, launch: SpmdLaunchOp | None) -> tuple[Values, tuple[SSAValue, ...]]:
        """What the kernel is given, which the two functions of a pair share."""
        if launch is not None and (host := function_around(launch)) is not None:
            return Values(self._program, host), tuple(launch.args)
        longest = max(kernel.functions, key=lambda function: len(_taken_by(function, function.args)))
        return Values(self._program, longest), tuple(longest.args)

    def _trace(self, lane: Core, entry: FuncOp, values: Values) -> Route:
        route = Route(entry)
        steps = _SPARE_STEPS + sum(len(self._program.ops(f)) for f in self._calls.reached_from([entry]))
        pending = list(self._visits(route, entry.body, _Visit(entry.body.blocks[0], 0, values, 0)))
        while pending and self.complete:
            visit = pending.pop()
            leading = self._program.analysis(_leading_to_barriers, visit.values.function)
            for op in leading.get(visit.block, ()):
                steps -= 1
                pending += self._pass(route, lane, op, visit)
            self.complete &= steps > 0 and visit.depth <= len(self._program.functions)
        return route

    def _pass(self, route: Route, lane: Core, op: Operation, at: _Visit) -> Iterator[_Visit]:
        if isinstance(op, SyncAllOp):
            if lane in TAKE_PART[op.core_type]:
                used = ZERO if op.used_cores is None else self._form(at.values, op.used_cores)
                route.stops.append(Stop(op, Meeting(op.core_type, op.mode, used), at.scope, at.values))
        elif callee := self._calls.callee.get(op):
            if declared_lane(callee) in (None, lane):
                values = Values(self._program, callee, at.values, op)
                inner = _Visit(at.block, route.enter(at.scope, ONE, op), values, at.depth + 1)
                yield from self._visits(route, callee.body, inner)
        elif not isinstance(op, Section) or op.affinity is lane:
            first = None
            for region, times in zip(op.regions, self._times(op, at.values), strict=True):
                scope = route.enter(at.scope, times, op, first if op.name == "scf.if" else None)
                first = scope
                if times != ZERO:
                    yield from self._visits(route, region, at._replace(scope=scope))

    def _visits(self, route: Route, region: Region, at: _Visit) -> Iterator[_Visit]:
        """The blocks of a region, each as often as the jumps to it are taken."""
        if region.first_block is None:
            return
        try:
            order = list(TopologicalSorter({b: b.predecessors() for b in region.blocks}).static_order())
        except CycleError:
            self.complete = False
            return
        # How often each block runs, and the last branch on the way there that cores take differently.
        arrivals: dict[Block, tuple[Affine, Operation | None]] = {region.first_block: (ONE, None)}
        for block in order:
            if block not in arrivals:
                continue
            times, cause = arrivals[block]
            scope = route.enter(at.scope, self._noted(times), cause) if cause else at.scope
            yield at._replace(block=block, scope=scope)
            if (last := block.last_op) is None or not last.successors:
                continue
            shares = [times]
            if last.name == "cf.cond_br":
                condition = self._form(at.values, last.operands[0])
                taken = self._arithmetic.apply("muli", times, condition)
                shares = [taken, times.minus(taken)]
                cause = last if cause is None or self.depends_on_core(condition) else cause
            if last.name not in ("cf.br", "cf.cond_br"):
                self.complete = False
                return
            for successor, share in zip(last.successors, shares, strict=True):
                before, other_cause = arrivals.get(successor, (ZERO, None))
                arrivals[successor] = before.plus(share), other_cause or cause

    def _times(self, op: Operation, values: Values) -> list[Affine]:
        """How often each region of an op runs."""
        apply = self._arithmetic.apply
        if isinstance(op, Section) or op.name in _RUN_ONCE:
            return [ONE]
        if isinstance(op, ParallelForOp):
            return [ZERO]  # A barrier there is refused outright.
        if op.name == "scf.if":
            taken = self._form(values, op.operands[0])
            return [taken, self._noted(ONE.minus(taken))]
        if op.name == "scf.for":
            lower, upper, step = (self._form(values, bound) for bound in controls(op))
            span = apply("maxsi", upper.minus(lower), ZERO)
            return [self._noted(span if step == ONE else apply("ceildivsi", span, step))]
        if op.name == "scf.index_switch" and isinstance(cases := op.properties.get("cases"), DenseArrayBase):
            selector = self._form(values, op.operands[0])
            chosen = [apply("eq", selector, Affine(int(case))) for case in cases.get_values()]
            default = ONE
            for case in chosen:
                default = default.minus(case)
            return [self._noted(times) for times in (default, *chosen)]
        unknown = Symbol(None, Range(0, inf), (op,))
        for value in controls(op):
            self._private[unknown] = self._private.get(unknown, Varies.NEVER) | varies(self._program, value)
        rounds = Affine.of(unknown)
        tests = [rounds.plus(1)] if op.name == "scf.while" else []
        return [self._noted(times) for times in (*tests, *[rounds] * (len(op.regions) - len(tests)))]

    def _form(self, values: Values, value: SSAValue, depth: int = 0) -> Affine:
        """A value's form, with calls in it replaced by what they return and its symbols sorted out."""
        form, returned = values.affine(value), {}
        if given := {s: self._arguments_of[s] for s in form.symbols() if s in self._arguments_of}:
            form = self._arithmetic.substitute(form, given)
        for symbol in form.symbols():
            source = symbol.value
            if symbol.recipe or symbol in self._queries or symbol in self._private:
                continue
            callee = self._calls.callee.get(source.op) if isinstance(source, OpResult) else None
            if source is not None and (query := _query_behind(source)):
                self._queries[symbol] = query
            elif (
                isinstance(source, OpResult)
                and callee
                and len(callee.body.blocks) == 1
                and (depth < _DEEPEST_CALL_IN_VALUE and self._calls.caller[source.op] is values.function)
            ):
                inner = Values(self._program, callee, values, source.op)
                returned[symbol] = self._form(inner, exits(callee.body)[0].operands[source.index], depth + 1)
            else:
                counts_rounds = bool(symbol.loops) and values.counter(symbol.loops[-1]) is symbol
                ways = Varies.NEVER if counts_rounds else varies(self._program, source or value)
                self._private[symbol] = ways
        return self._noted(self._arithmetic.substitute(form, returned) if returned else form)

    def _noted(self, form: Affine) -> Affine:
        if form.terms and form not in self._varying and self.differs(form):
            self._varying[form] = None
        return form

    def differs(self, form: Affine) -> bool:
        """Whether a form depends on the core or on the launch."""
        return any(symbol in self._queries or self._private.get(symbol) for symbol in form.symbols())

    def depends_on_core(self, form: Affine) -> bool:
        return any(
            self._queries.get(symbol) in (GetBlockIdxOp, GetSubBlockIdxOp) or self._private.get(symbol)
            for symbol in form.symbols()
        )

    def on(self, who: Who, *forms: Affine) -> list[Affine]:
        """Forms as one core sees them."""
        facts = {
            GetBlockIdxOp: who.block,
            GetBlockNumOp: who.blocks,
            GetSubBlockIdxOp: who.sub_block,
            GetSubBlockNumOp: who.sub_blocks,
        }

        def seen(symbol: Symbol) -> Affine:
            if symbol in self._queries and (fact := facts[self._queries[symbol]]) is not None:
                return Affine(fact)
            ways = self._private.get(symbol, Varies.BY_SUB_BLOCK)
            by_block = Varies.BY_BLOCK in ways or who.sub_block is None
            key = (symbol, by_block and who.block, Varies.BY_SUB_BLOCK in ways and who.sub_block)
            if key not in self._copies:
                self._copies[key] = Affine.of(Symbol(symbol.value, symbol.range, symbol.loops))
            return self._copies[key]

        return [
            self._arithmetic.substitute(
                form, {s: seen(s) for s in form.symbols() if s in self._queries or self._private.get(s)}
            )
            for form in forms
        ]

    def tally(self, who: Who) -> Tally:
        """How often one core arrives at each meeting."""
        if GetBlockNumOp not in self._queries.values():
            who = who._replace(blocks=0)
        if who not in self._by_core:
            self._by_core[who] = self._tally_of(who)
        return self._by_core[who]

    @property
    def is_uniform(self) -> bool:
        """Whether nothing that leads to a barrier depends on the core or on the launch."""
        return not self._varying

    def _tally_of(self, who: Who) -> Tally:
        seen = self.on(who, *self._varying)
        if (key := (who.lane, *seen)) not in self._tallies:
            self._tallies[key] = self._tally(
                self.routes[who.lane], dict(zip(self._varying, seen, strict=True))
            )
        return self._tallies[key]

    def _tally(self, route: Route, seen: dict[Affine, Affine]) -> Tally:
        tallies: list[Tally] = [{} for _ in route.scopes]
        for stop in route.stops:
            used = stop.meeting.used_cores
            _add(tallies[stop.scope], stop.meeting._replace(used_cores=seen.get(used, used)), ONE)
        for index in range(len(route.scopes) - 1, 0, -1):
            scope = route.scopes[index]
            for meeting, count in tallies[index].items():
                if scope.alternative_to is not None:
                    # Put as a difference from this arm, so that what both arms do needs no condition.
                    _add(tallies[scope.outer], meeting, count)
                    _add(tallies[scope.alternative_to], meeting, count.times(-1))
                else:
                    times = seen.get(scope.times, scope.times)
                    _add(tallies[scope.outer], meeting, self._arithmetic.apply("muli", times, count))
        return tallies[0]


def _add(tally: Tally, meeting: Meeting, count: Affine) -> None:
    tally[meeting] = tally.get(meeting, ZERO).plus(count)


def _taken_by(function: FuncOp, arguments: tuple[SSAValue, ...]) -> tuple[SSAValue, ...]:
    """The arguments that a function takes, less those that tell a core who it is."""
    return arguments[: len(function.args) - len(block_parameters(function))]


def _query_behind(value: SSAValue) -> type[BlockQuery] | None:
    if isinstance(value.owner, BlockQuery):
        return type(value.owner)
    function = value.owner.parent_op() if isinstance(value.owner, Block) else None
    parameters = block_parameters(function) if isinstance(function, FuncOp) else {}
    return next((query for parameter, query in parameters.items() if parameter is value), None)
