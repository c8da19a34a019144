"""The cross-op rules. Each module holds one family and gives `check(program)`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from ptodialect.analysis.inventory import functions_with, functions_with_micro_ops, has_op_named
from ptodialect.analysis.scheduling import schedules
from ptodialect.ir import effects
from ptodialect.ir.op import Op
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp
from ptodialect.ir.ops.pipe_base import PipeInitializer, PipeUse
from ptodialect.verifiers.program import Check, Program

_Condition = Callable[[Program], object]


def _has_op(*bases: type[Op]) -> _Condition:
    return lambda program: functions_with(program, *bases)


def _has_effect(*kinds: type) -> _Condition:
    return lambda program: any(schedule.has(*kinds) for schedule in schedules(program))


# Most programs cannot break these families, and importing them all would show in a short run.
_ONLY_IF: dict[str, _Condition] = {
    "memory.img2col": lambda program: has_op_named(program, "pto.timg2col"),
    "memory.vector_scopes": _has_effect(effects.MemoryBarrier),
    "sync.cross_core": _has_op(PipeUse, CrossCoreFlagOp),
    "sync.handover": _has_effect(effects.GridBarrier, effects.SetCrossCore),
    "sync.held_slots": _has_effect(effects.Ring),
    "sync.neighbours": functions_with_micro_ops,
    "sync.pipe_setup": _has_op(PipeInitializer, CrossCoreFlagOp),
}


@cache
def _families() -> list[str]:
    found = walk_packages(__path__, f"{__name__}.")
    names = (each.name for each in found if not each.ispkg and "._" not in each.name)
    return [name.removeprefix(f"{__name__}.") for name in names]


def checks_for(program: Program) -> Iterator[Check]:
    """The `check` of each family that the program could break."""
    for family in _families():
        if family not in _ONLY_IF or _ONLY_IF[family](program):
            yield import_module(f"{__name__}.{family}").check
