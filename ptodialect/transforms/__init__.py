"""Passes, by the names that `pto-opt -p` and `xdsl-opt -p` take."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xdsl.passes import ModulePass


def _later(module: str, name: str) -> Callable[[], type[ModulePass]]:
    # Every run of xdsl-opt imports this table, so a pass is loaded only when it is asked for.
    return lambda: getattr(import_module(f"{__name__}.{module}"), name)


PASSES: dict[str, Callable[[], type[ModulePass]]] = {
    "pto-canonicalize": _later("standard", "CanonicalizePass"),
    "pto-cse": _later("standard", "CsePass"),
    "pto-insert-sync": _later("sync.insert_sync", "InsertSyncPass"),
    "pto-lower-parallel": _later("lower_parallel", "LowerParallelPass"),
    "pto-lower-to-ptoas": _later("lower_to_ptoas", "LowerToPtoasPass"),
    "pto-plan-memory": _later("plan_memory", "PlanMemoryPass"),
    "pto-split-mixed-kernel": _later("split_mixed_kernel", "SplitMixedKernelPass"),
    "pto-upgrade-syncall": _later("upgrade_syncall", "UpgradeSyncAllPass"),
    "pto-verify": _later("verify", "VerifyPass"),
}
