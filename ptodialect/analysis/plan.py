"""What a walk needs to know beforehand: the steps that matter, and the forms that decide their course."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from ptodialect.analysis.integers.affine import Affine, Symbol
from ptodialect.analysis.schedule import Branch, Loop, Nodes, Step, sliced
from ptodialect.ir.effects import Opaque, Trap

if TYPE_CHECKING:
    from ptodialect.analysis.forward import ForwardAnalysis

_SHALLOW = 4


class Precision(Enum):
    PATHS = auto()
    """Paths keep their conditions, and each loop is sampled wherever its course changes."""
    FIRST_ITERATION = auto()
    """One state, and each loop's first iteration before one for the rest. A finding holds on every path."""
    ANY_ITERATIONS = auto()
    """One state, and any two iterations of each loop. No pair of steps is missed."""


class WalkPlan:
    """The steps that matter to one analysis, and what decides their course."""

    def __init__(self, analysis: ForwardAnalysis[Any]) -> None:
        self.nodes = sliced(
            analysis.schedule.nodes, lambda step: analysis.selects(step) or step.does(Opaque, Trap)
        )
        self.size = 0
        self.cases: dict[Step, list[Affine]] = {}
        """The forms that paths part on before a step."""
        self.guards: dict[Loop, dict[Affine, None]] = {}
        self.addresses: dict[Loop, dict[Affine, None]] = {}
        self.slots: dict[Loop, dict[Affine, None]] = {}
        """The addresses that are on chip."""
        self.bounds: dict[Loop, dict[Affine, None]] = {}
        self.last_use: dict[Symbol, float] = {}
        """The last place at which facts about an unknown matter."""
        self._analysis = analysis
        self._gather(self.nodes, ())
        shallow = (loop for loop in analysis.schedule.loops if len(loop.counter.loops) <= _SHALLOW)
        self.steered = {*shallow, *self.guards, *self.addresses, *self.bounds}
        """The loops that are worth sampling again and again."""

    def _gather(self, nodes: Nodes, loops: tuple[Loop, ...]) -> None:
        self.size += len(nodes)
        for node in nodes:
            if isinstance(node, Step):
                if self._analysis.precision is Precision.PATHS:
                    self._step(node, loops)
            elif isinstance(node, Branch):
                for condition, arm in node.arms:
                    self._note(condition, self.guards, loops, node.end - 1)
                    self._gather(arm, loops)
            else:
                loop, inner = node.loop, (*loops, node.loop)
                for form in loop.bounds or ():
                    self._note(form, self.bounds, inner, loop.end)
                self._note(loop.test, {} if loop.bounds else self.guards, inner, loop.end)
                for _, first, following in loop.variables:
                    self._note(first, {}, inner, loop.end)
                    self._note(following, {}, inner, loop.end)
                self.last_use[loop.counter] = loop.end
                self._gather([*node.head, *node.body], inner)

    def _step(self, step: Step, loops: tuple[Loop, ...]) -> None:
        identifiers = [form for form in self._analysis.identifiers(step) if form.terms]
        addresses = [use for use in step.uses if use.place.start.terms]
        for use in addresses:
            self._note(use.place.start, self.addresses, loops, step.number * (not use.is_global))
        on_chip = [use.place.start for use in addresses if not use.is_global]
        for form in on_chip:
            self._note(form, self.slots, loops, 0)
        for form in identifiers:
            self._note(form, self.guards, loops, step.number)
        if cases := identifiers + on_chip:
            self.cases[step] = cases

    def _note(
        self, form: Affine, by_loop: dict[Loop, dict[Affine, None]], loops: tuple[Loop, ...], at: int
    ) -> None:
        for symbol in form.unknowns:
            depth = loops.index(symbol.loops[-1]) + 1 if symbol.loops and symbol.loops[-1] in loops else 0
            if depth:
                by_loop.setdefault(symbol.loops[-1], {})[form] = None
            # A loop around the use that the unknown outlives comes back to it.
            last = loops[depth].end if depth < len(loops) and at else at
            self.last_use[symbol] = max(self.last_use.get(symbol, 0), last)
