"""Reduces a function, with its callees inlined, to the steps that one kind of core takes."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ptodialect.analysis.callgraph import CallGraph, function_around
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import core_of, declared_lane
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.flags import FlagOp, FlagSet
from ptodialect.ir.ops.pipe_base import Pop
from ptodialect.ir.ops.structure import BlockQuery, Section
from ptodialect.verifiers.analyses.footprints import Footprints, footprints_of
from ptodialect.verifiers.analyses.iterations import Rhythm, Summary, roles
from ptodialect.verifiers.analyses.pipe_work import Work, number, parts_of
from ptodialect.verifiers.analyses.steps import (
    EVERYTHING,
    Bind,
    Branch,
    Bytes,
    Handover,
    Loop,
    Order,
    Signal,
    Skip,
    Step,
    Touch,
    Unknown,
)
from ptodialect.verifiers.program import Program

_DEEPEST_NEST = 160
_DEEPEST_CALL = 16
_INERT_DIALECTS = ("arith.", "math.", "builtin.", "index.", "memref.", "tensor.", "scf.", "cf.", "func.")


def orders_itself(program: Program, function: FuncOp) -> bool:
    """One flag turns ptoas's insertion of synchronisation off for the whole function."""
    return program.sync == "manual" or (program.sync == "auto" and bool(ops_of(program, function, FlagOp)))


class Inlining:
    """Keeps the ops that are inlined in a whole module in proportion to its size."""

    def __init__(self, program: Program) -> None:
        self.room = 20_000 + 4 * sum(len(program.ops(function)) for function in program.functions)
        self.done: set[FuncOp] = set()
        self.refused: set[FuncOp] = set()


class _Frame(NamedTuple):
    footprints: Footprints
    checked: bool
    """Whether its accesses count: they do in a function that orders itself, and in all that that calls."""
    helper: int | None
    callers: tuple[FuncOp, ...]


class _Run:
    """Steps in a row."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.summary = Summary()

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.summary.size += 1
        self.summary.cost += 1
        self.summary.orders |= isinstance(step, Signal | Order | Handover | Unknown)


class Trace:
    def __init__(self, program: Program, function: FuncOp, lane: Core | None, inlining: Inlining) -> None:
        self._program, self._lane, self._inlining = program, lane, inlining
        self._is_split = lane is not declared_lane(function)
        footprints = footprints_of(program, function)
        self.arithmetic = footprints.values.arithmetic
        self._position = 0
        self._depth = 0
        self._open: list[Loop] = []
        self._rhythms: dict[Operation, Rhythm | None] = {}
        """For a loop its own; for a callee, that of the loop around the call."""
        self._innermost: Rhythm | None = None
        self._needed: dict[Symbol, Loop | float] = {}
        self._ring_slots: dict[SSAValue | None, Symbol] = {}
        self.unguarded_ids: list[Signal] = []
        """The sets and waits whose id is computed, and that are in no branch."""
        self._guards = 0
        run = _Run()
        self._region(function.body, _Frame(footprints, orders_itself(program, function), None, ()), run)
        self.steps = run.steps

    def needed_until(self, symbol: Symbol) -> float:
        """The position of the last step whose course depends on a symbol."""
        last = self._needed.get(symbol, -1)
        return last.end if isinstance(last, Loop) else last

    def _next(self) -> int:
        self._position += 1
        return self._position

    def _region(self, region: Region, frame: _Frame, run: _Run) -> None:
        if self._depth > _DEEPEST_NEST:
            run.add(Unknown())
            return
        self._depth += 1
        for block in region.blocks:
            for op in block.ops:
                self._op(op, frame, run)
            if len(region.blocks) > 1:
                run.add(Unknown())
        self._depth -= 1

    def _op(self, op: Operation, frame: _Frame, run: _Run) -> None:
        name, values = op.name, frame.footprints.values
        if name.startswith("arith."):
            return
        if name == "scf.if":
            self._branch([values.affine(op.operands[0])], list(op.regions), frame, run)
        elif name == "scf.index_switch":
            choice, cases = values.affine(op.operands[0]), op.cases.get_values()  # type: ignore[attr-defined]
            tests = [self.arithmetic.apply("eq", choice, Affine(case)) for case in cases]
            self._branch(tests, [*op.regions[1:], op.regions[0]], frame, run)
        elif name in ("scf.for", "scf.while", "pto.parallel_for"):
            if all(len(region.blocks) == 1 for region in op.regions):
                self._loop(op, frame, run)
            else:
                run.add(Unknown())
        elif isinstance(op, CallOp):
            self._call(op, frame, run)
        elif self._is_elsewhere(op, frame):
            pass
        elif isinstance(op, FlagOp):
            self._signal(op, frame, run)
        elif isinstance(op, Op):
            self._parts(op, frame, run)
            for region in op.regions:
                self._region(region, frame, run)
        elif name == "scf.execute_region":
            self._region(op.regions[0], frame, run)
        elif op.regions or name == "func.call_indirect" or name.endswith(("unregistered", ".call")):
            run.add(Unknown())
        elif not name.startswith(_INERT_DIALECTS):
            run.add(EVERYTHING)

    def _is_elsewhere(self, op: Operation, frame: _Frame) -> bool:
        """Whether the other kind of core runs an op."""
        if isinstance(op, Section):
            return op.affinity is not self._lane
        function = frame.footprints.function
        return self._is_split and core_of(self._program, function, op) not in (self._lane, Core.SHARED)

    def _signal(self, op: FlagOp, frame: _Frame, run: _Run) -> None:
        src, dst, id = op.flag
        form = number(id, frame.footprints.values)
        step = Signal(op, (src, dst), form, isinstance(op, FlagSet), self._next())
        run.add(step)
        run.summary.net[step.route, form] += 1 if step.sets else -1
        if not isinstance(id, int):
            self.unguarded_ids += [] if self._guards else [step]
            self._need(form)
            self._learn(form, Skip(frozenset([step.route]), True))

    def _parts(self, op: Op, frame: _Frame, run: _Run) -> None:
        if isinstance(op, Pop) and op.payload is not None and op.payload in op.operands:
            # The handle stays, and each pop makes it another slot of the ring.
            slot = self._ring_slots.setdefault(op.payload, Symbol(op.payload, Range(0, inf)))
            run.add(Bind(((slot, None),)))
        for part in parts_of(op, frame.footprints, self._lane):
            if not isinstance(part, Work):
                run.add(part)
                if isinstance(part, Handover) and part.lock is not None:
                    self._learn(part.lock, Skip(orders=True))
            elif frame.checked:
                for condition, bytes in part.choices:
                    if bytes.place.run and not bytes.place.lost:
                        self._touch(op, part, condition, bytes, frame, run)

    def _touch(self, op: Op, work: Work, condition: Affine, bytes: Bytes, frame: _Frame, run: _Run) -> None:
        place = bytes.place._replace(pitch=None, window=None)
        if slot := self._ring_slots.get(place.base):
            place = place._replace(start=place.start.plus(Affine.of(slot)))
        self._learn(place.start, None)
        step = Touch(op, work.pipe, work.writes, Bytes(place, bytes.somewhere), self._next(), frame.helper)
        if condition == ONE:
            run.add(step)
        else:
            self._need(condition)
            self._learn(condition, Skip())
            run.add(Branch(condition, [step], [], self._next()))

    def _branch(self, tests: list[Affine], regions: list[Region], frame: _Frame, run: _Run) -> None:
        """Takes the region of the first test that holds, or else the last."""
        if not tests or not tests[0].terms:
            chosen = next((k for k, test in enumerate(tests) if test == ONE), len(tests))
            self._region(regions[chosen], frame, run)
            return
        if self._depth + len(tests) > _DEEPEST_NEST:
            run.add(Unknown())
            return
        self._need(tests[0])
        then, otherwise = _Run(), _Run()
        self._guards += 1
        self._region(regions[0], frame, then)
        if len(tests) == 1:
            self._region(regions[1], frame, otherwise)
        else:
            self._branch(tests[1:], regions[1:], frame, otherwise)
        self._guards -= 1
        if not (then.steps or otherwise.steps):
            return
        a, b = then.summary, otherwise.summary
        a.uneven.update(key[0] for key in (*a.net, *b.net) if a.net[key] != b.net[key])
        self._learn(tests[0], Skip(frozenset(a.uneven | b.uneven), a.orders or b.orders))
        run.add(Branch(tests[0], then.steps, otherwise.steps, self._next()))
        run.summary.absorb(a)
        run.summary.absorb(b)
        run.summary.net.update({key: count for key, count in a.net.items() if b.net[key] == count})

    def _loop(self, op: Operation, frame: _Frame, run: _Run) -> None:
        values, block = frame.footprints.values, op.regions[-1].block
        fewest, most = values.trips(op)
        if most == 0:
            return
        loop, inner, outer = Loop(len(self._open)), _Run(), self._innermost
        carried = _carried(op, frame)
        rhythm = self._rhythms[op] = self._innermost = Rhythm(loop, set(carried))
        self._open.append(loop)
        if op.name == "scf.while":
            self._region(op.regions[0], frame, inner)
            loop.head, inner.steps = inner.steps, []
            loop.test = values.affine(_passed_on(op.regions[0].block)[0])
            for argument, value in zip(block.args, _passed_on(op.regions[0].block)[1:], strict=True):
                carried |= dict.fromkeys(_own_symbol(argument, frame), (None, value))
            rhythm.carried.update(carried)
        elif op.name == "scf.for":
            lower, upper, step = map(values.affine, op.operands[:3])
            loop.counter = values.counter(op) or Symbol(None, Range(0, 1))
            counts = loop.counter.role is not Role.PROGRESS
            loop.stride = ONE if counts else step
            reached = self.arithmetic.apply("muli", Affine.of(loop.counter), step if counts else ONE)
            loop.test = self.arithmetic.apply("slt", lower.plus(reached), upper)
            if step.range.low <= 0:
                loop.test = self.arithmetic.apply("andi", loop.test, self.arithmetic.apply("sgt", step, ZERO))
        else:
            loop.test = Affine.of(another := Symbol(None, Range(0, 1), exact=True))
            loop.fresh[another] = None
        self._region(op.regions[-1], frame, inner)
        if inner.steps or loop.head:
            body = inner.summary
            body.size, body.cost = body.size + 1, body.cost + 1
            moved = body.uneven | body.drifting()
            self._need(loop.test)
            self._learn(loop.test, Skip(frozenset(moved), body.orders), but=rhythm)
            loop.body = inner.steps
            self._carry(rhythm, carried, frame, run)
            body.cost = rhythm.plan(int(most) if fewest == most else None, body)
            body.uneven = moved
            run.add(loop)
            run.summary.absorb(body)
        loop.end = self._next()
        self._open.pop()
        self._innermost = outer

    def _carry(self, rhythm: Rhythm, carried: _Carried, frame: _Frame, run: _Run) -> None:
        """Binds the carried integers that matter: before the loop, and at the end of its head and body."""
        affine, loop = frame.footprints.values.affine, rhythm.loop
        first, passed, following = [], [], []
        done: set[Symbol] = set()
        while pending := [symbol for symbol in rhythm.used if symbol not in done]:
            done.update(pending)
            for symbol in pending:
                initial, later = carried[symbol]
                forms = [affine(value) for value in (initial, later) if value is not None]
                for form in forms:
                    self._learn(form, loop.cut)
                    self._needed |= dict.fromkeys(form.symbols(), inf)
                if initial is None:
                    passed.append((symbol, forms[0]))
                else:
                    first.append((symbol, forms[0]))
                    following.append((symbol, forms[1]))
        if first:
            run.add(Bind(tuple(first)))
            loop.body.append(Bind(tuple(following)))
        if passed:
            loop.head.append(Bind(tuple(passed)))

    def _call(self, call: CallOp, frame: _Frame, run: _Run) -> None:
        program, inlining = self._program, self._inlining
        callers = (*frame.callers, frame.footprints.function)
        if (callee := program.analysis(CallGraph).callee.get(call)) is None:
            run.add(Unknown())
            return
        if self._is_split and declared_lane(callee) not in (None, self._lane):
            return
        size = len(program.ops(callee))
        if callee in callers or len(callers) > _DEEPEST_CALL or size > inlining.room:
            inlining.refused.add(callee)
            run.add(Unknown())
            return
        inlining.room -= size
        inlining.done.add(callee)
        self._rhythms[callee] = self._innermost
        manual = orders_itself(program, callee)
        helper = None if manual else frame.helper or self._next()
        inner = _Frame(frame.footprints.called(call, callee), frame.checked or manual, helper, callers)
        left_to_ptoas = manual and not orders_itself(program, callers[-1])
        if left_to_ptoas:
            run.add(EVERYTHING)
        self._region(callee.body, inner, run)
        if left_to_ptoas:
            run.add(EVERYTHING)

    def _rhythm_of(self, symbol: Symbol) -> Rhythm | None:
        """That of the innermost loop in which a symbol changes."""
        if symbol.loops:
            return self._rhythms.get(symbol.loops[-1])
        if isinstance(symbol.value, OpResult) and not isinstance(symbol.value.op, BlockQuery):
            function = function_around(symbol.value.op)
            return self._rhythms.get(function) if function else None
        return None

    def _learn(self, form: Affine, steers: Skip | None, but: Rhythm | None = None) -> None:
        for symbol, role in roles(form) if form.terms else ():
            if (rhythm := self._rhythm_of(symbol)) is None:
                continue
            if rhythm is not but or not (symbol is rhythm.loop.counter or symbol in rhythm.carried):
                rhythm.learn(symbol, role, steers)
            elif symbol in rhythm.carried:
                rhythm.used[symbol] = None

    def _need(self, form: Affine) -> None:
        """Facts about a form's symbols matter up to here, or to the end of a loop that comes back here."""
        for symbol in form.symbols():
            if not symbol.recipe and self._needed.get(symbol) != inf:
                rhythm = self._rhythm_of(symbol)
                depth = rhythm.loop.depth + 1 if rhythm else 0
                self._needed[symbol] = self._open[depth] if depth < len(self._open) else self._next()


_Carried = dict[Symbol, tuple[SSAValue | None, SSAValue]]


def _passed_on(block: Block) -> list[SSAValue]:
    return list(block.last_op.operands) if block.last_op else []


def _own_symbol(argument: SSAValue, frame: _Frame) -> list[Symbol]:
    """The symbol of an argument of a loop, unless its value is known in closed form."""
    form = frame.footprints.values.affine(argument)
    return [symbol for symbol, _ in form.terms if symbol.value is argument]


def _carried(loop: Operation, frame: _Frame) -> _Carried:
    """Each carried value's first and next value."""
    if loop.name == "pto.parallel_for":
        return {}
    counted = loop.name == "scf.for"
    arguments, initial = loop.regions[0].block.args[counted:], loop.operands[3 * counted :]
    rows = zip(arguments, initial, _passed_on(loop.regions[-1].block), strict=True)
    return {symbol: (first, later) for each, first, later in rows for symbol in _own_symbol(each, frame)}
