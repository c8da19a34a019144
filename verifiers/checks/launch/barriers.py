"""Barriers across a launch: every core that one waits for must be running, and must come."""

from __future__ import annotations

from collections.abc import Iterator

from ptodialect.analysis.callgraph import holders
from ptodialect.analysis.kernels import kernels
from ptodialect.diagnostics import Diagnostic
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program


def check(program: Program) -> Iterator[Diagnostic]:
    if not (with_barriers := holders(program, SyncAllOp)):
        return
    # Few kernels have a barrier, so the others do not pay for this import.
    from ptodialect.verifiers.checks.launch._barriers import check_kernel

    for kernel in kernels(program):
        if not with_barriers.isdisjoint(kernel.functions):
            yield from once_each(check_kernel(program, kernel))
