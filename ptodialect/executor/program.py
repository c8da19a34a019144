"""Lowered source, compiled, with what it takes to run it and to trace a failure back to MLIR."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.diagnostics import Note
from ptodialect.executor.lowering.module import Lowering
from ptodialect.executor.lowering.source import annotated
from ptodialect.executor.machine.tiles import Chip

if TYPE_CHECKING:
    from ptodialect.executor.debugging.variables import Activation

# Enough for one device. A run that needs more makes them, and drops them at its end.
_CHIPS_KEPT = 108


class LoweredModule:
    def __init__(self, lowering: Lowering) -> None:
        analysis, shadowed = lowering.analysis, lowering.sanitize
        self._lines = lowering.source.lines()
        self._names = lowering.names
        self._texts = lowering.texts
        self._globals: dict[str, Any] = {"supplied": lowering.source.supplied}
        self._new_chip = partial(Chip, analysis.capacities, analysis.sheeted, shadowed)
        self._chips: list[Chip] = []
        text = "\n".join(line.text for line in self._lines)
        exec(compile(text, "<lowered kernel>", "exec"), self._globals)

    @property
    def source(self) -> str:
        return annotated(self._lines)

    def function(self, op: FuncOp) -> Callable[[Chip], Callable[..., Any]]:
        function: Callable[[Chip], Callable[..., Any]] = self._globals[self._names[op]]
        return function

    def take_chip(self) -> Chip:
        try:
            chip = self._chips.pop()
        except IndexError:
            return self._new_chip()
        chip.reset()
        return chip

    def return_chips(self, chips: Iterable[Chip]) -> None:
        self._chips.extend(chips)

    def trim(self) -> None:
        del self._chips[_CHIPS_KEPT:]

    def ops_at(self, frames: Iterable[tuple[FrameType, int]]) -> list[Operation]:
        """The ops that a stack of frames and line numbers is in, outermost first."""
        ops = (self._lines[line - 1].op for f, line in frames if f.f_globals is self._globals)
        return list(dict.fromkeys(op for op in ops if op is not None))

    def _stack(self, frames: Iterable[tuple[FrameType, int]]) -> list[Activation]:
        from ptodialect.executor.debugging.variables import Activation

        return [
            Activation(frame, op, self._texts[frame.f_code.co_qualname.partition(".")[0]])
            for frame, line in frames
            if frame.f_globals is self._globals and (op := self._lines[line - 1].op) is not None
        ]

    def loops_at(self, frames: Iterable[tuple[FrameType, int]]) -> dict[str, int]:
        """The indices of the loops that such a stack is in."""
        from ptodialect.executor.debugging.variables import loop_indices

        return loop_indices(self._stack(frames))

    def operands_at(self, frames: Iterable[tuple[FrameType, int]]) -> list[Note]:
        """What the operands of its innermost op are."""
        from ptodialect.executor.debugging.variables import operand_notes

        return list(operand_notes(self._stack(frames)))
