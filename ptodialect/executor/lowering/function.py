"""The state of one function while it is lowered.

A function becomes two: an outer one that lays out its constant tiles on a chip, once, and an inner
`body` that each block runs.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ptodialect.executor.faults import Fault
from ptodialect.executor.lowering.ranges import Range, range_of
from ptodialect.executor.lowering.source import Code, Line, Names

if TYPE_CHECKING:
    from ptodialect.executor.lowering.module import Lowering
    from ptodialect.executor.lowering.simt import SimtCode

_LITERAL = re.compile(r"-?\d+|None|True|False")


class Function:
    def __init__(self, lowering: Lowering, op: FuncOp) -> None:
        self.lowering = lowering
        self.source = lowering.source
        self.op = op
        self.setup = Code(1)
        self.code = Code(2)
        self.outlined: list[Line] = []
        self.loops = 0
        self.polling = False
        self.simt: SimtCode | None = None
        self.ranges: dict[str, Range] = {}
        # Of the allocations whose valid shape never changes.
        self.valid_shapes: dict[SSAValue, list[str]] = {}
        # A partition that the next op will slice by itself.
        self.deferred: SSAValue | None = None
        # Scalars read from a tile whose shadow, for the sanitizer, is in a variable of its own.
        self.shadows: dict[SSAValue, str] = {}
        # What each hoisted name stands for on a trial chip.
        self.hoisted: dict[str, Any] = {"chip": lowering.trial_chip}
        # The ops that are lowered for a loop that may run as a batch, and how.
        self.batched: dict[Operation, Callable[[Function, Any], None]] = {}
        self._hoisted_as: dict[str, str] = {}
        self._names = Names(self.source.names.taken)
        self.texts: dict[SSAValue, str] = {}

    def __getitem__(self, value: SSAValue) -> str:
        """The name or the literal that stands for a value."""
        return self.texts[value]

    def __contains__(self, value: SSAValue) -> bool:
        return value in self.texts

    def __setitem__(self, value: SSAValue, text: str) -> None:
        self.texts[value] = text

    def all(self, values: Iterable[SSAValue]) -> list[str]:
        return [self.texts[value] for value in values]

    def fresh(self, wanted: str | None) -> str:
        name = self._names.fresh(wanted)
        self.source.locals.add(name)
        return name

    def declare(self, values: Iterable[SSAValue]) -> list[str]:
        """Give each value a variable."""
        values = list(values)
        for value in values:
            self.texts[value] = name = self.fresh(value.name_hint)
            if (bounds := range_of(value.type)) is not None:
                self.ranges[name] = bounds
        return self.all(values)

    def assign(self, names: Sequence[str], texts: Sequence[str], op: Operation) -> None:
        if pairs := [(name, text) for name, text in zip(names, texts, strict=True) if name != text]:
            left, right = zip(*pairs, strict=True)
            self.code.add(f"{', '.join(left)} = {', '.join(right)}", op)

    def define(self, op: Operation, text: str) -> None:
        """Write the statement that evaluates an expression as the op's results."""
        names = self.declare(op.results)
        self.code.add(f"{', '.join(names)} = {text}" if names else text, op)

    def compute(self, op: Operation, text: str) -> None:
        """As `define`, for a pure expression, which may have been computed already."""
        if len(op.results) != 1:
            self.define(op, text)
        elif text in self.code.computed:
            self.texts[op.results[0]] = self.code.computed[text]
        else:
            self.define(op, text)
            self.code.computed[text] = self.texts[op.results[0]]

    def range_of(self, text: str) -> Range | None:
        return Range(int(text), int(text)) if text.lstrip("-").isdigit() else self.ranges.get(text)

    def is_constant(self, text: str) -> bool:
        """Whether a value's name or literal stands for the same thing throughout a run."""
        return text in self.hoisted or text in self.source.values or bool(_LITERAL.fullmatch(text))

    def evaluate(self, text: str) -> Any:
        """An expression over constants, now. None if it fails, which it should do when it runs."""
        try:
            return eval(text, self.source.values, self.hoisted)
        except (Fault, ValueError, IndexError, ArithmeticError):
            return None

    def hoist(self, text: str, wanted: str | None) -> str | None:
        """Move an expression over constants ahead of the body, unless it fails."""
        if text in self._hoisted_as:
            return self._hoisted_as[text]
        if (value := self.evaluate(text)) is None:
            return None
        self._hoisted_as[text] = name = self.fresh(wanted)
        self.hoisted[name] = value
        self.setup.add(f"{name} = {text}")
        return name

    def lines(self, name: str, parameters: list[str]) -> list[Line]:
        return [
            Line(f"def {name}(chip):"),
            *self.setup.lines,
            *[Line("")] * bool(self.setup.lines),
            *self.outlined,
            Line(f"    def body({', '.join(['core', *parameters])}):"),
            *self.code.lines,
            Line(""),
            Line("    return body"),
        ]
