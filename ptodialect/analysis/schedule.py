"""What one core does, as a tree of steps, branches and loops.

Calls are inlined, and `scf` and `cf` give the same tree. Integers are affine forms and memory operands are
footprints, both described within one iteration of the loops around them. `scheduling/` builds the tree.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, Region, SSAValue

from ptodialect._xdsl import operands_of
from ptodialect.analysis.callgraph import is_private
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.arithmetic import Arithmetic
from ptodialect.analysis.integers.recurrences import Bounds, Variable
from ptodialect.analysis.integers.solver import ALWAYS, Conditions, Solver
from ptodialect.analysis.memory.targets import Target, Use
from ptodialect.ir.effects import Effect
from ptodialect.ir.op import Core

if TYPE_CHECKING:
    from ptodialect.analysis.kernels import Kernel
    from ptodialect.analysis.manager import AnalysisManager
    from ptodialect.analysis.scheduling.threads import ThreadLaunch


@dataclass(eq=False, slots=True)
class Frame:
    """One inlined run of a function."""

    function: FuncOp
    call: Operation | None = None
    caller: Frame | None = None
    is_simt: bool = False


class Boundary(NamedTuple):
    """The effect of a call's step: the frame begins or ends here."""

    frame: Frame


@dataclass(eq=False, slots=True)
class Scope:
    """The arm, loop or call that a step stands in."""

    frame: Frame
    outer: Scope | None = None
    op: Operation | None = None
    condition: Affine = ONE
    """What holds here, besides what holds in `outer`."""
    loops: tuple[Loop, ...] = ()
    depth: int = 0
    """How many arms and loops are around it."""

    def guards(self) -> Iterator[Scope]:
        """This scope and those around it, where they have a condition."""
        scope: Scope | None = self
        while scope is not None:
            if scope.condition.terms:
                yield scope
            scope = scope.outer


class Step:
    """One op, on one choice of the buffers that its operands may be."""

    __slots__ = ("effects", "number", "op", "operands", "result", "schedule", "scope", "uses")

    def __init__(
        self, schedule: Schedule, op: Any, scope: Scope, operands: list[Affine | Target | None], number: int
    ) -> None:
        self.schedule, self.op, self.scope, self.operands = schedule, op, scope, operands
        self.number = number
        """Its place in the schedule."""
        self.effects: list[Use | Effect | Boundary] = []
        """In order, with a `Use` for each `Access`."""
        self.uses: list[Use] = []
        self.result: Affine | Target | None = None
        """The op's first result."""

    def _operand(self, value: SSAValue) -> Affine | Target | None:
        operands = operands_of(self.op)
        return self.operands[operands.index(value)] if value in operands else self.result

    def integer(self, value: int | SSAValue) -> Affine:
        """A constant, or an integer or handle among the op's operands and its first result."""
        form = Affine(value) if isinstance(value, int) else self._operand(value)
        assert isinstance(form, Affine)
        return form

    def target(self, value: SSAValue) -> Target:
        """A tile, view or pointer among the op's operands and its first result."""
        target = self._operand(value)
        assert isinstance(target, Target)
        return target

    def does(self, *kinds: type) -> bool:
        return any(isinstance(effect, kinds) for effect in self.effects)


class Branch(NamedTuple):
    """Exactly one arm's condition holds."""

    op: Operation
    arms: list[tuple[Affine, Nodes]]
    end: int


class Loop:
    """What is known of a loop's iterations."""

    def __init__(self, op: Operation, scope: Scope, bounds: Bounds | None, trips: Affine | None) -> None:
        self.op, self.scope = op, scope
        self.bounds = bounds
        """None unless the loop is counted."""
        loops = (*scope.loops, self)
        last = Range() if trips is None else trips.minus(1).range
        exact = last.low == last.high
        self.counter = Symbol(None, Range(0, max(last.high, 0)), loops, role=Role.ITERATION, exact=exact)
        self.trips = Affine.of(Symbol(None, Range(0), scope.loops)) if trips is None else trips
        """How often the body runs. Negative where a counted loop's bounds cross."""
        self.is_open = trips is None
        """Whether only its test says when it ends."""
        self.test = ONE
        """Whether the body runs in this iteration."""
        self.variables: list[Variable] = []
        """The carried integers that have no closed form."""
        self.end = 0


class Repeat(NamedTuple):
    """Runs `head`, and then `body` and `head` again for as long as the loop's test holds."""

    loop: Loop
    head: Nodes
    body: Nodes


Nodes = list[Step | Branch | Repeat]


class Schedule:
    def __init__(
        self,
        program: AnalysisManager,
        function: FuncOp,
        kernel: Kernel | None,
        lane: Core | None,
        arithmetic: Arithmetic,
    ) -> None:
        self.program, self.function, self.arithmetic = program, function, arithmetic
        self.kernel = kernel
        """None for host code, and for a function that is analysed apart from its callers."""
        self.lane = lane
        """None where nothing divides the function between cube and vector cores."""
        self.arch = program.arch(function)
        self.arguments: Sequence[Affine | tuple[Target, ...] | None] = ()
        self.nodes: Nodes = []
        self.steps: list[Step] = []
        """Of every PTO op, in order. Only those with effects are in the tree."""
        self.loops: list[Loop] = []
        self.frames = [Frame(function)]
        self.thread_launches: list[ThreadLaunch] = []
        self.decided: list[tuple[Operation, Region, Scope]] = []
        """The function's own branches that constants decide, each with the arm that it takes."""

    @property
    def is_partial(self) -> bool:
        """Whether a caller that is not seen may have run before it, and may go on after it."""
        kernel = self.kernel
        return kernel is None or (is_private(self.function) and not any(each.op for each in kernel.launches))

    @cached_property
    def effects(self) -> set[type]:
        """The kinds of effect that occur."""
        return {type(effect) for step in self.steps for effect in step.effects}

    def has(self, *kinds: type) -> bool:
        return not self.effects.isdisjoint(kinds)

    @cached_property
    def accessing(self) -> list[Step]:
        return [step for step in self.steps if step.uses]

    @cached_property
    def _by_class(self) -> dict[type, list[Step]]:
        found: dict[type, list[Step]] = {}
        for step in self.steps:
            found.setdefault(type(step.op), []).append(step)
        return found

    def steps_of(self, *bases: type) -> list[Step]:
        """The steps of the ops of these classes, in order."""
        groups = [steps for cls, steps in self._by_class.items() if issubclass(cls, bases)]
        return groups[0] if len(groups) == 1 else sorted(chain(*groups), key=lambda step: step.number)

    @cached_property
    def _by_op(self) -> dict[tuple[Operation, Frame], list[Step]]:
        found: dict[tuple[Operation, Frame], list[Step]] = {}
        for step in self.steps:
            found.setdefault((step.op, step.scope.frame), []).append(step)
        return found

    def users(self, value: SSAValue, after: Step) -> list[Step]:
        """The later steps of one frame that have a value as an operand."""
        steps = (
            step for use in value.uses for step in self._by_op.get((use.operation, after.scope.frame), ())
        )
        return sorted((step for step in steps if step.number > after.number), key=lambda step: step.number)

    @cached_property
    def solver(self) -> Solver:
        return Solver()

    @cached_property
    def _run_time_spans(self) -> dict[Affine, Loop]:
        spans = ((loop.bounds.span, loop) for loop in reversed(self.loops) if loop.bounds)
        return {span: loop for span, loop in spans if span.terms and not any(s.loops for s in span.unknowns)}

    @cached_property
    def any_inputs(self) -> Conditions:
        """All that is assumed of the inputs: nobody passes a negative number for a loop to count up to."""
        counts = (
            s for s in self._run_time_spans if s == Affine.of(s.terms[0][0]) and not s.terms[0][0].recipe
        )
        return self._assuming(ALWAYS, [self.arithmetic.apply("sge", span, ZERO) for span in counts])

    @cached_property
    def usual_inputs(self) -> Conditions:
        """Inputs with which no loop is empty. Kernels are commonly written for one tile or more."""
        spans = reversed(self._run_time_spans)
        return self._assuming(self.any_inputs, [self.arithmetic.apply("sgt", span, ZERO) for span in spans])

    def _assuming(self, known: Conditions, facts: list[Affine]) -> Conditions:
        for fact in facts:
            known = self.solver.assume(known, fact) or known
        return known

    def empty_loop(self, model: Mapping[Symbol, int]) -> Loop | None:
        """The first loop that is empty with these inputs."""
        spans = reversed(self._run_time_spans.items())
        given = ((span, loop) for span, loop in spans if not model.keys().isdisjoint(span.unknowns))
        return next((loop for span, loop in given if (self.solver.value(span, model) or 0) <= 0), None)


def sliced(nodes: Nodes, keep: Callable[[Step], object]) -> Nodes:
    """Some steps, with just the branches and loops around them."""
    kept: Nodes = []
    for node in nodes:
        if isinstance(node, Step):
            if keep(node):
                kept.append(node)
        elif isinstance(node, Branch):
            arms = [(condition, sliced(arm, keep)) for condition, arm in node.arms]
            if any(arm for _, arm in arms):
                kept.append(node._replace(arms=arms))
        elif any(parts := (sliced(node.head, keep), sliced(node.body, keep))):
            kept.append(Repeat(node.loop, *parts))
    return kept


def nodes_in(nodes: Nodes) -> Iterator[Step | Branch | Repeat]:
    """Every node once, in the order of the text."""
    pending = nodes[::-1]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Branch):
            pending += (inner for _, arm in reversed(node.arms) for inner in reversed(arm))
        elif isinstance(node, Repeat):
            pending += (*reversed(node.body), *reversed(node.head))


def steps_in(nodes: Nodes) -> list[Step]:
    return [node for node in nodes_in(nodes) if isinstance(node, Step)]
