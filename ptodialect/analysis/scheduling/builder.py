"""Adds steps and branches to a schedule, at the place that the evaluation has reached."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from math import prod
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import MemoryEffectKind, get_effects

from ptodialect._xdsl import operands_of
from ptodialect.analysis.configuration import effects_of
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine
from ptodialect.analysis.kernels import declared_lane
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.memory.targets import Target, Use, use_of
from ptodialect.analysis.schedule import Boundary, Branch, Loop, Nodes, Schedule, Scope, Step
from ptodialect.analysis.scheduling.environment import Environment
from ptodialect.analysis.scheduling.values import Symbols, Value
from ptodialect.ir.effects import (
    Access,
    AccessMode,
    Element,
    MemoryBarrier,
    Opaque,
    Order,
    Part,
    Rearranged,
    SetThreads,
)
from ptodialect.ir.enums import Space
from ptodialect.ir.op import Core, Op, Purity
from ptodialect.standard.declaration import accesses_of

if TYPE_CHECKING:
    from ptodialect.analysis.scheduling.threads import ThreadLaunch

T = TypeVar("T")
Task = Generator[Any, Any, T]
"""Yields the tasks that it calls, so that deep nests and long chains of calls stay off Python's stack."""
Exits = dict[Block | None, tuple[Affine, Sequence[Value]]]
"""Where control goes next, None being out of the region: under which condition, and with which values."""
Arm = tuple[Affine, Callable[[], Task[Exits]]]

_MOST_CASES = 64
_STANDARD_DIALECTS = ("math.", "index.", "memref.", "tensor.", "vector.", "llvm.", "affine.", "cf.", "func.")
_MODES = {MemoryEffectKind.READ: AccessMode.READ, MemoryEffectKind.WRITE: AccessMode.WRITE}


def run_task(task: Task[T]) -> T:
    stack: list[Task[Any]] = [task]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
    return result  # type: ignore[no-any-return]


def done(result: T) -> Task[T]:
    """A task with nothing to do."""
    yield from ()
    return result


@lru_cache(maxsize=2048)
def _only_gives_results(cls: type[Op]) -> bool:
    return cls.purity in (Purity.PURE, Purity.CREATES)


def _switched(order: Order, switch: Affine) -> list[Order]:
    """An order that an integer may switch off, decided where its range allows."""
    if switch.range.low > 0 or switch.range.high < 0:
        return [Order(order.first, order.then)]
    return [] if switch == ZERO else [order]


class Builder:
    def __init__(self, schedule: Schedule, symbols: Symbols) -> None:
        self.schedule, self.symbols = schedule, symbols
        self.nodes = schedule.nodes
        self.scope = Scope(schedule.frames[0])
        self.env = Environment(schedule.program, schedule.function, symbols)
        self._number = 0
        self.threads: ThreadLaunch | None = None
        self._dimensioned: Step | None = None
        """The last step that set the dimensions of SIMT launches."""
        self._scalars: set[object] = set()
        self._is_divided = schedule.lane is not None and declared_lane(schedule.function) is None

    def next_number(self) -> int:
        self._number += 1
        return self._number

    @contextmanager
    def within(self, op: Operation, condition: Affine, loop: Loop | None = None) -> Iterator[Nodes]:
        """Collect the nodes of an arm, or of a part of a loop."""
        outer, nodes = self.scope, self.nodes
        loops = outer.loops if loop is None else (*outer.loops, loop)
        self.scope = Scope(outer.frame, outer, op, condition, loops, outer.depth + 1)
        self.nodes, self.symbols.loops = [], loops
        yield self.nodes
        self.scope, self.nodes, self.symbols.loops = outer, nodes, outer.loops

    @contextmanager
    def launching(self, starts_threads: bool) -> Iterator[None]:
        """Evaluate what may be the body of a SIMT launch."""
        if not starts_threads or self.threads is not None:
            yield
            return
        from ptodialect.analysis.scheduling.threads import ThreadLaunch

        self.threads, first = ThreadLaunch(self.symbols, self.scope, self._dimensioned), len(self.nodes)
        self.schedule.thread_launches.append(self.threads)
        yield
        self.threads.nodes, self.threads = self.nodes[first:], None

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that takes back all that is added from now on."""
        schedule, scalars, mark = self.schedule, self._scalars, self.env.mark()
        lists: list[list[Any]] = [
            self.nodes,
            schedule.steps,
            schedule.loops,
            schedule.frames,
            schedule.decided,
            schedule.thread_launches,
        ]
        lengths, loaded = list(map(len, lists)), set(scalars)

        def restore() -> None:
            for items, length in zip(lists, lengths, strict=True):
                del items[length:]
            scalars.intersection_update(loaded)
            self.env.undo(mark)

        return restore

    def mark(self, op: Operation, *effects: Opaque | Boundary | MemoryBarrier | Use) -> None:
        """Add a step for an op of another dialect."""
        step = Step(self.schedule, op, self.scope, [], self.next_number())
        step.effects += effects
        step.uses += (effect for effect in effects if isinstance(effect, Use))
        self.nodes.append(step)
        self.schedule.steps.append(step)

    def other_op(self, op: Operation) -> None:
        """Evaluate an op of another dialect that has no control flow."""
        operands, name = self.env.operands(op), op.name
        if name.startswith("memref.") and (accesses := accesses_of(op)):
            self._mark_accesses(op, accesses)
        elif not name.startswith("arith."):
            known = get_effects(op)
            kinds = set(_MODES) if known is None else {effect.kind for effect in known}
            if MemoryEffectKind.WRITE in kinds and (
                "call" in name or not name.startswith(_STANDARD_DIALECTS)
            ):
                name = getattr(getattr(op, "op_name", None), "data", name)
                self.mark(op, Opaque(f"what {name} does is not known"))
            elif mode := AccessMode(sum(_MODES[kind].value for kind in kinds & _MODES.keys())):
                pairs = zip(operands_of(op), operands, strict=True)
                targets = [(v, t) for v, x in pairs if x and not isinstance(x, Affine) for t in x]
                if name in ("llvm.load", "llvm.store"):
                    targets.append(
                        (op.operands[-1], Target(Footprint(Space.GM, None, lost=True), op.operands[-1]))
                    )
                uses = [Use(Access(v, mode, None, Part.SOME), t, t.place, somewhere=True) for v, t in targets]
                if uses:
                    self.mark(op, *uses)
        self.env.define(op.results, [self.symbols.standard(op, operands)] if len(op.results) == 1 else ())

    def _mark_accesses(self, op: Operation, accesses: list[Access]) -> None:
        uses: list[Use] = []
        for access in accesses:
            targets: Any = self.env.value(access.value) or ()
            if len(targets) > 1 or self.threads:
                access = access._replace(extent=Part.SOME)
            uses += (use_of(access, target, self.env.number, self.symbols.arithmetic) for target in targets)
        self.mark(op, *uses)

    def pto_op(self, op: Op, operands: list[Value]) -> None:
        """Evaluate an op once for each choice of the targets that its operands may be."""
        single: list[Any] = [x[0] if type(x) is tuple and len(x) == 1 else x for x in operands]
        choices = [index for index, x in enumerate(single) if type(x) is tuple]
        if choices and prod(len(single[index]) for index in choices) <= _MOST_CASES:
            arms = [
                (t.when, partial(self._case, op, operands, single[choices[0]], t)) for t in single[choices[0]]
            ]
            results = run_task(self.branch(op, arms, op.results))[None][1]
        else:
            for index in choices:
                (single[index],) = self.symbols.unknown(operands_of(op)[index])  # type: ignore[misc]
            results = self._step(op, single)
        if op.results:
            self.env.define(op.results, results)

    def _case(self, op: Op, operands: list[Value], memory: Value, target: Target) -> Task[Exits]:
        self.pto_op(op, [(target._replace(when=ONE),) if each is memory else each for each in operands])
        return done({None: (ONE, [self.env.values[result] for result in op.results])})

    def _step(self, op: Op, operands: list[Affine | Target | None]) -> Sequence[Value]:
        step = Step(self.schedule, op, self.scope, operands, self.next_number())
        if _only_gives_results(type(op)):
            results = self.symbols.results(step, self._scalars)
        elif self._is_divided and op.core_of(self.schedule.arch) not in (self.schedule.lane, Core.SHARED):
            return ()
        elif (tile := self.env.rebindings.tile.get(op)) is not None:
            self.env.apply(step, tile)
            self._add_effects(step)
            results = [step.result]
        elif self.threads and (place := self.threads.query(op)):
            results = [place]
        else:
            results = self._add_effects(step)
        self.schedule.steps.append(step)
        if not results:
            return ()
        step.result = results[0]
        return [(each,) if type(each) is Target else each for each in results]  # type: ignore[misc]

    def _add_effects(self, step: Step) -> Sequence[Affine | Target | None]:
        """Gives the op's results."""
        op, symbols = step.op, self.symbols
        operands, results = operands_of(op), None
        for effect in effects_of(self.schedule.program, op, self.schedule.arch):
            if type(effect) is Order and effect.only_if is not None:
                step.effects += _switched(effect, self.env.number(effect.only_if))
                continue
            if type(effect) is not Access:
                step.effects.append(effect)
                if type(effect) is SetThreads:
                    self._dimensioned = step
                continue
            if type(effect.extent) is Rearranged and effect.extent.find() is None:
                reason = "the bytes of this window follow from its tensor view, which is made elsewhere"
                self.schedule.program.give_up(op, "races in global memory", reason)
            target: Any
            if effect.value in operands:
                target = step.operands[operands.index(effect.value)]
            elif effect.value in op.results:
                results = results or symbols.results(step, self._scalars)
                target = results[op.results.index(effect.value)]
            else:
                target = (self.env.value(effect.value) or [None])[0]
            if type(target) is Target:
                use = use_of(effect, target, self.env.number, symbols.arithmetic)
                if self.threads:
                    use = self.threads.together(step, use)
                step.effects.append(use)
                step.uses.append(use)
        if step.effects:
            self.nodes.append(step)
        if results is None and (op.results or (step.uses and type(step.uses[0].access.extent) is Element)):
            return symbols.results(step, self._scalars)
        return results or ()

    def branch(self, op: Operation, arms: Sequence[Arm], results: Sequence[SSAValue] = ()) -> Task[Exits]:
        """Evaluate each arm that can be taken. `results` are what the values that leave the region become."""
        arms = [arm for arm in arms if arm[0] != ZERO]
        if len(arms) == 1:
            exits: Exits = yield arms[0][1]()
            return exits
        env, branch = self.env, []
        outcomes: list[tuple[Affine, Exits, dict[SSAValue, Value]]] = []
        for condition, run in arms:
            mark = env.mark()
            with self.within(op, condition) as nodes:
                exits = yield run()
            branch.append((condition, nodes))
            outcomes.append((condition, exits, env.undo(mark)))
        if any(nodes for _, nodes in branch):
            self.nodes.append(Branch(op, branch, self.next_number()))
        for tile in {tile: None for _, _, rebound in outcomes for tile in rebound}:
            cases = [(when, rebound.get(tile) or env.value(tile)) for when, _, rebound in outcomes]
            env.rebind(tile, self.symbols.merged(tile, cases))
        return self.joined([(when, exits) for when, exits, _ in outcomes], results)

    def joined(self, outcomes: list[tuple[Affine, Exits]], results: Sequence[SSAValue]) -> Exits:
        """The exits of some alternatives, of which exactly one is taken."""
        ways: dict[Block | None, list[tuple[Affine, Sequence[Value]]]] = {}
        apply, joined = self.symbols.arithmetic.apply, {}
        for condition, exits in outcomes:
            for block, (when, values) in exits.items():
                ways.setdefault(block, []).append((apply("andi", condition, when), values))
        for block, cases in ways.items():
            when = ZERO
            for condition, _ in cases:
                when = apply("ori", when, condition)
            names = results if block is None else block.args
            values = [
                self.symbols.merged(name, [(c, each[n] if n < len(each) else None) for c, each in cases])
                for n, name in enumerate(names)
            ]
            joined[block] = (when if len(ways) > 1 else ONE, values)
        return joined  # type: ignore[return-value]
