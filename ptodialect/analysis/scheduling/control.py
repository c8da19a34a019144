"""Evaluates regions, branches and calls. This is the one place that interprets control flow."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Role
from ptodialect.analysis.integers.recurrences import Bounds
from ptodialect.analysis.kernels import declared_lane
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.schedule import Boundary, Frame, Schedule, Scope
from ptodialect.analysis.scheduling.builder import Arm, Builder, Exits, Task, done, run_task
from ptodialect.analysis.scheduling.cfg import ControlFlowGraph, graph_of
from ptodialect.analysis.scheduling.environment import Environment
from ptodialect.analysis.scheduling.loops import LoopEvaluation, LoopParts, Tested
from ptodialect.analysis.scheduling.values import Symbols, Value
from ptodialect.analysis.vector_scopes import inferred_scopes
from ptodialect.ir.control_flow import (
    Call,
    Flow,
    For,
    Inline,
    Jump,
    Switch,
    While,
    exits,
    flow_of,
    may_branch,
)
from ptodialect.ir.effects import SCOPE_ENTRY, Opaque
from ptodialect.ir.op import Expansion, Op
from ptodialect.ir.ops.structure import Section
from ptodialect.ir.rules.surroundings import SIMT_ENTRY, SIMT_SECTION

DEEPEST_NEST = 128
_TOO_DEEP = Opaque(f"branches and loops nest more than {DEEPEST_NEST} deep")
_TOO_LARGE = Opaque("its calls, loops and jumps unfold to too many ops")
_may_branch = lru_cache(maxsize=2048)(may_branch)


class Progress:
    """How far the schedules of one module have come."""

    def __init__(self, program: AnalysisManager) -> None:
        self.budget = 30_000 + 16 * sum(len(program.ops(function)) for function in program.functions)
        """How many more ops may be evaluated, which keeps the cost in proportion to the module."""
        self.entered: set[Block] = set()
        self.ruled_out: set[Block] = set()
        """The blocks that constants have kept some schedule out of."""

    def is_unvisited(self, function: FuncOp) -> bool:
        """Whether no schedule has entered it, and nothing has ruled it out."""
        entry = function.body.first_block
        return entry not in self.entered and entry not in self.ruled_out

    def rules_out(self, op: Operation) -> bool:
        block = op.parent
        while block is not None and block not in self.entered:
            if block in self.ruled_out:
                return True
            block = block.parent_block()
        return False


class Scheduler:
    def __init__(self, schedule: Schedule, symbols: Symbols, progress: Progress) -> None:
        self._schedule, self._symbols, self._progress = schedule, symbols, progress
        self._builder = Builder(schedule, symbols)
        self._apply = symbols.arithmetic.apply
        self._active = {schedule.function}
        self._probing = [False]
        self._scope_starts = schedule.program.analysis(inferred_scopes)

    def run(self, arguments: Sequence[Value]) -> None:
        run_task(self._region(self._schedule.function.body, arguments))

    def _region(self, region: Region, arguments: Sequence[Value]) -> Task[Sequence[Value]]:
        """Gives what the region's terminator hands on."""
        if (first := region.first_block) is None:
            return ()
        if first.next_block is None and not (first.last_op and first.last_op.successors):
            left = yield from self._block(first, arguments)
        elif graph := self._schedule.program.analysis(graph_of, region):
            results = next((last.operands for last in exits(region)), ())
            left = yield _Blocks(self, graph, results).from_block(first, arguments, None, None)
        else:
            assert region.parent is not None
            left = yield from self._unknown(
                region.parent, [region], "jumps enter a loop at more than one block"
            )
        return left[None][1] if None in left else ()

    def _block(self, block: Block, arguments: Sequence[Value]) -> Task[Exits]:
        builder, env = self._builder, self._builder.env
        env.define(block.args, arguments)
        if not self._probing[0]:  # A probe does not know yet which values a counter takes.
            self._progress.entered.add(block)
        left: Exits = {None: (ONE, ())}
        op, count = block.first_op, 0
        while op is not None:
            following, cls, count = op.next_op, type(op), count + 1
            if op in self._scope_starts:
                builder.mark(builder.scope.frame.function, SCOPE_ENTRY)
            if cls.name == "arith.constant":
                env.values[op.results[0]] = self._symbols.standard(op, ())
            elif op.regions or _may_branch(cls):
                if isinstance(flow := flow_of(op), Jump):
                    left = self._jump(op, flow)
                else:
                    env.define(op.results, (yield self._flow(op, flow)))
            elif following is None and op.successors:
                left = self._jump(
                    op, Jump(None, range(len(op.successors) - 1), [(b, ()) for b in op.successors])
                )
            elif following is None and op.has_trait(IsTerminator, value_if_unregistered=False):
                left = {None: (ONE, env.operands(op))}
            elif isinstance(op, Expansion) and op.expands:
                env.define(op.results, self._symbols.expansion(op, env.operands(op)))
            elif isinstance(op, Op):
                builder.pto_op(op, env.operands(op))
            else:
                builder.other_op(op)
            op = following
        self._progress.budget -= count
        return left

    def _conditions(self, selector: SSAValue | None, cases: Sequence[int]) -> list[Affine]:
        """When each case is taken, and then when none is."""
        form = self._symbols.integer(None) if selector is None else self._builder.env.number(selector)
        conditions = [self._apply("eq", form, Affine(case)) for case in cases]
        default = ONE
        for condition in conditions:
            default = self._apply("andi", default, ONE.minus(condition))
        return [*conditions, default]

    def _jump(self, op: Operation, jump: Jump) -> Exits:
        cases = zip(self._conditions(jump.selector, jump.cases), jump.targets, strict=True)
        ways = [(c, {to: (ONE, list(map(self._builder.env.value, values)))}) for c, (to, values) in cases]
        self._progress.ruled_out.update(to for condition, way in ways if condition == ZERO for to in way)
        return self._builder.joined([(c, Exits(way.items())) for c, way in ways if c != ZERO], ())

    def _flow(self, op: Operation, flow: Flow | None) -> Task[Sequence[Value]]:
        builder, env = self._builder, self._builder.env
        if isinstance(op, Section) and self._schedule.lane not in (None, op.affinity):
            return ()
        if isinstance(op, Op):
            builder.pto_op(op, env.operands(op))
        if isinstance(flow, Inline):
            with builder.launching(op.name == SIMT_SECTION):
                return (yield from self._region(flow.body, list(map(env.value, flow.arguments))))
        if isinstance(flow, Call):
            return (yield from self._call(op, flow))
        if builder.scope.depth >= DEEPEST_NEST or (self._progress.budget < 0 and self._probing[0]):
            builder.mark(op, _TOO_LARGE if self._progress.budget < 0 else _TOO_DEEP)
            return ()
        if isinstance(flow, Switch):
            left = yield from self._switch(op, flow)
        elif isinstance(flow, For):
            left = yield from self._for(op, flow)
        elif isinstance(flow, While):
            left = yield from self._while(op, flow)
        else:
            left = yield from self._unknown(op, op.regions, f"when the regions of {op.name} run is not known")
        return left[None][1] if None in left else ()

    def _arm(self, region: Region, arguments: Sequence[Value] = ()) -> Task[Exits]:
        return {None: (ONE, (yield from self._region(region, arguments)))}

    def _switch(self, op: Operation, switch: Switch) -> Task[Exits]:
        arms = list(zip(self._conditions(switch.selector, switch.cases), switch.arms, strict=True))
        for condition, region in arms:
            if condition == ZERO:
                self._progress.ruled_out.update(region.blocks)
            elif condition == ONE and self._builder.scope.frame.call is None:
                self._schedule.decided.append((op, region, self._builder.scope))
        return self._builder.branch(
            op, [(when, partial(self._arm, region)) for when, region in arms], op.results
        )

    def _for(self, op: Operation, loop: For) -> Task[Exits]:
        env = self._builder.env
        lower, upper, step = map(env.number, (loop.lower, loop.upper, loop.step))
        if step.range.low <= 0:
            step = self._apply("maxsi", step, ONE)
        bounds, initial, share = Bounds(upper.minus(lower), step), list(map(env.value, loop.initial)), None
        if bounds.span.range.high <= 0:
            self._progress.ruled_out.update(loop.body.blocks)
            return done({None: (ONE, initial)})
        if loop.sharing is not None:
            block = self._symbols.query(Role.BLOCK)
            share = self._symbols.shared((bounds, loop.sharing), None, Range(0), Role.OTHER, block)

        def body(count: Affine, carried: Sequence[Value]) -> Task[Sequence[Value]]:
            return self._region(loop.body, [lower.plus(self._apply("muli", count, step)), *carried])

        names = loop.body.blocks[0].args[1:]
        return self.loop(LoopParts(op, names, initial, loop.body.blocks, body, bounds=bounds, share=share))

    def _while(self, op: Operation, loop: While) -> Task[Exits]:
        def head(carried: Sequence[Value]) -> Task[Tested]:
            test, *passed = (yield from self._region(loop.test, carried)) or [ONE]
            assert isinstance(test, Affine)
            if test == ZERO:
                self._progress.ruled_out.update(loop.body.blocks)
            return test, passed, {None: (ONE, passed)}

        def body(_: Affine, passed: Sequence[Value]) -> Task[Sequence[Value]]:
            return self._region(loop.body, passed)

        initial, blocks = (
            list(map(self._builder.env.value, loop.initial)),
            [*loop.test.blocks, *loop.body.blocks],
        )
        return self.loop(LoopParts(op, blocks[0].args, initial, blocks, body, head))

    def loop(self, parts: LoopParts) -> Task[Exits]:
        return LoopEvaluation(self._builder, parts).run(self._probing)

    def _unknown(self, op: Operation, regions: Sequence[Region], reason: str) -> Task[Exits]:
        """Each block may run, after code that is not known. The rules on single ops still see it."""
        self._builder.mark(op, Opaque(reason))
        for block in (block for region in regions for block in region.blocks):
            runs = self._symbols.integer(None, Range(0, 1))
            arms: list[Arm] = [
                (runs, partial(self._block, block, ())),
                (ONE.minus(runs), partial(done, Exits())),
            ]
            yield self._builder.branch(op, arms)
            self._builder.mark(op, Opaque(reason))
        return {}

    def _call(self, op: Operation, call: Call) -> Task[Sequence[Value]]:
        builder, program = self._builder, self._schedule.program
        callee = program.analysis(CallGraph).callee.get(op)
        if callee is None or callee in self._active:
            builder.mark(op, Opaque(f"@{call.callee} {'has no body' if callee is None else 'is recursive'}"))
            return ()
        if self._schedule.lane is not None and declared_lane(callee) not in (None, self._schedule.lane):
            return ()
        if self._progress.budget < 0:
            builder.mark(op, _TOO_LARGE)
            return ()
        outer, caller, given = builder.scope, builder.env, list(map(builder.env.value, call.arguments))
        starts_threads = SIMT_ENTRY in callee.attributes
        frame = Frame(callee, op, outer.frame, starts_threads or builder.threads is not None)
        self._schedule.frames.append(frame)
        builder.mark(op, Boundary(frame))
        builder.scope = Scope(frame, outer, op, ONE, outer.loops, outer.depth)
        builder.env = inner = Environment(program, callee, self._symbols)
        self._active.add(callee)
        with builder.launching(starts_threads):
            results = yield from self._region(callee.body, given)
        self._active.remove(callee)
        builder.scope, builder.env = outer, caller
        builder.mark(op, Boundary(frame))
        for parameter, value in inner.undo(0).items():
            if parameter in callee.args:
                caller.rebind(call.arguments[callee.args.index(parameter)], value)
        return results


class _Blocks:
    """Gives the jumps of one region the shape of branches and loops. Blocks are copied if need be."""

    def __init__(self, scheduler: Scheduler, graph: ControlFlowGraph, results: Sequence[SSAValue]) -> None:
        self._scheduler, self._builder, self._graph, self._results = (
            scheduler,
            scheduler._builder,
            graph,
            results,
        )

    def from_block(
        self, block: Block, values: Sequence[Value], until: Block | None, header: Block | None
    ) -> Task[Exits]:
        """Evaluate from a block up to `until`, or to the end of an iteration of `header`'s loop."""
        while block is not until and self._graph.is_within(block, header):
            if block in self._graph.loops:
                left = yield from self._loop(block, values)
            else:
                left = yield from self._scheduler._block(block, values)
            left = yield from self._onwards(block, left, header)
            if len(left) != 1 or (following := next(iter(left))) is None:
                return left
            block, values = following, left[following][1]
        return {block: (ONE, values)}

    def _onwards(self, block: Block, left: Exits, header: Block | None) -> Task[Exits]:
        """Follow the ways out of a block to where they meet."""
        if len(left) < 2:
            return left
        op, join = block.last_op, self._graph.join(block, header)
        assert op is not None
        if self._builder.scope.depth >= DEEPEST_NEST or self._scheduler._progress.budget < 0:
            self._builder.mark(op, _TOO_LARGE if self._scheduler._progress.budget < 0 else _TOO_DEEP)
            return {join: (ONE, ())}
        arms = [
            (when, partial(self._toward, to, values, join, header)) for to, (when, values) in left.items()
        ]
        return (yield from self._builder.branch(op, arms, self._results))

    def _toward(
        self, to: Block | None, values: Sequence[Value], join: Block | None, header: Block | None
    ) -> Task[Exits]:
        return done({None: (ONE, values)}) if to is None else self.from_block(to, values, join, header)

    def _loop(self, header: Block, initial: Sequence[Value]) -> Task[Exits]:
        graph, blocks, op = self._graph, self._graph.loops[header], header.last_op
        assert op is not None
        inside = [to for to in dict.fromkeys(op.successors) if to in blocks]
        # Where only the first block leaves, it is the test. Otherwise the whole iteration is.
        tests_first = len(inside) == 1 and all(source is header for source, _ in graph.exits(header))
        start = inside[0] if tests_first else header

        def head(carried: Sequence[Value]) -> Task[Tested]:
            left = yield from self._scheduler._block(header, carried)
            if not tests_first:
                left = yield from self._onwards(header, left, header)
                if len(left) == 1 and graph.is_within(to := next(iter(left)), header) and to is not None:
                    left = yield from self.from_block(to, left[to][1], None, header)
            test, passed = left.pop(start, (ZERO, ()))
            return test, passed, left

        def body(_: Affine, passed: Sequence[Value]) -> Task[Sequence[Value]]:
            left = yield from self.from_block(start, passed, None, header)
            return left[header][1] if header in left else ()

        parts = LoopParts(
            op, header.args, initial, graph.in_order(blocks), body, head, None, graph.escaping(header)
        )
        return self._scheduler.loop(parts)
