"""Which ops a module holds and where, so that a rule need not search every function for its own."""

from __future__ import annotations

from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.analysis.manager import AnalysisManager, outside_functions

OpT = TypeVar("OpT", bound=Operation)


class _Inventory:
    """Gathered in one pass, while each function is in the processor's cache."""

    def __init__(self, program: AnalysisManager) -> None:
        self.classes_in: dict[FuncOp, frozenset[type]] = {}
        self.annotated = [op for op in outside_functions(program) if op.attributes]
        for function in program.functions:
            ops = program.ops(function)
            self.classes_in[function] = frozenset(map(type, ops))
            self.annotated += [op for op in ops if op.attributes]
        self.classes = frozenset(chain.from_iterable(self.classes_in.values()))


@lru_cache(maxsize=8192)
def _deriving(classes: frozenset[type], base: type) -> frozenset[type]:
    return frozenset(cls for cls in classes if base in cls.__mro__)


def _ops_of(program: AnalysisManager, function: FuncOp, classes: frozenset[type]) -> list[Any]:
    return [op for op in program.ops(function) if type(op) in classes]


def ops_of(program: AnalysisManager, function: FuncOp, base: type[OpT]) -> list[OpT]:
    """The ops of one class, at any depth and in order. Asking for a class that is absent costs little."""
    # A function in a module inside another function is not in the inventory.
    held = program.analysis(_Inventory).classes_in.get(function) or frozenset(
        map(type, program.ops(function))
    )
    classes = _deriving(held, base)
    return program.analysis(_ops_of, function, classes) if classes else []


def functions_with(program: AnalysisManager, *bases: type[Operation]) -> list[FuncOp]:
    """The functions that themselves hold an op of one of these classes, in order."""
    inventory = program.analysis(_Inventory)
    if not (wanted := {cls for base in bases for cls in _deriving(inventory.classes, base)}):
        return []
    return [function for function, classes in inventory.classes_in.items() if not wanted.isdisjoint(classes)]


def functions_with_micro_ops(program: AnalysisManager) -> list[FuncOp]:
    """Found without importing any."""
    classes = program.analysis(_Inventory).classes
    return functions_with(program, *(cls for cls in classes if getattr(cls, "micro", False)))


def has_op_named(program: AnalysisManager, name: str) -> bool:
    """Found without importing it."""
    return any(getattr(cls, "name", None) == name for cls in program.analysis(_Inventory).classes)


def annotated(program: AnalysisManager) -> list[Operation]:
    """The ops that have attributes besides their properties, in functions or outside them."""
    return program.analysis(_Inventory).annotated
