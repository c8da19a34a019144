"""A module whose ops are each legal, and the analyses of it, each computed once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.ir.hardware import DEVICES, Device
from ptodialect.ir.target import Arch, arch_of

T = TypeVar("T")
_MISSING = object()


def ops_within(root: Operation) -> Iterator[Operation]:
    """The ops inside `root`, in order. Unlike xDSL's `walk`, an op costs the same at any depth."""
    stack = [
        op for region in reversed(root.regions) for block in reversed(region.blocks) if (op := block.first_op)
    ]
    while stack:
        op = stack.pop()
        yield op
        if (following := op.next_op) is not None:
            stack.append(following)
        for region in reversed(op.regions):
            stack += (first for block in reversed(region.blocks) if (first := block.first_op))


class Unchecked(NamedTuple):
    op: Operation
    rules: str
    reason: str


class AnalysisManager:
    def __init__(
        self,
        module: ModuleOp,
        *,
        blocks: int | None = None,
        cores: tuple[int, int] | None = None,
    ) -> None:
        self.module = module
        self.blocks = blocks
        """The size of the launch, for kernels that no launch op names."""
        self.unchecked: list[Unchecked] = []
        """The code that some analysis could not follow."""
        self._cores = cores
        self._analyses: dict[tuple[Any, ...], Any] = {}

    def analysis(self, compute: Callable[..., T], *keys: Any) -> T:
        """`compute(self, *keys)`, computed once."""
        key = (compute, keys)
        result: T = self._analyses.get(key, _MISSING)
        if result is _MISSING:
            result = self._analyses[key] = compute(self, *keys)
        return result

    def give_up(self, op: Operation, rules: str, reason: str) -> None:
        """Note that these rules could not follow the code at an op."""
        self.unchecked.append(Unchecked(op, rules, reason))

    @cached_property
    def functions(self) -> list[FuncOp]:
        """Every function with a body, in nested modules too."""
        return [op for op in outside_functions(self) if isinstance(op, FuncOp) and not op.is_declaration]

    def ops(self, function: FuncOp) -> list[Operation]:
        """Every op of a function, at any depth, in order."""
        return self.analysis(_ops, function)

    def arch(self, function: FuncOp) -> Arch:
        return self.analysis(_arch, function)

    def device(self, function: FuncOp) -> Device:
        device = DEVICES[self.arch(function)]
        return (
            device._replace(cube_cores=self._cores[0], vector_cores=self._cores[1]) if self._cores else device
        )


def outside_functions(program: AnalysisManager) -> list[Operation]:
    """The modules and the ops that stand directly in them, functions included."""
    return program.analysis(_outside_functions)


def _outside_functions(program: AnalysisManager) -> list[Operation]:
    found: list[Operation] = [program.module]
    for op in found:
        if isinstance(op, ModuleOp):
            found += iter(op.ops)  # Without `iter`, the list would first walk the ops to count them.
    return found


def _ops(program: AnalysisManager, function: FuncOp) -> list[Operation]:
    return list(ops_within(function))


def _arch(program: AnalysisManager, function: FuncOp) -> Arch:
    return arch_of(function)
