"""A micro-op's `library` rules, checked on the values and addresses that a run gives it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from xdsl.ir import SSAValue

from ptodialect.diagnostics import hint
from ptodialect.executor.declarations import is_chip_pointer
from ptodialect.executor.faults import Fault
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.sanitizer.findings import RunFinding
from ptodialect.executor.sanitizer.monitor import Monitor
from ptodialect.ir.legality import library_problem
from ptodialect.ir.op import Op
from ptodialect.ir.rules.site import Site
from ptodialect.standard.integers import width_of


class Demands:
    def __init__(self, op: Op, site: Site, operands: Sequence[SSAValue]) -> None:
        self._op = op
        self._site = site
        self._operands = operands
        # A loop comes back to the same few sizes and on-chip addresses.
        self.check = lru_cache(maxsize=1024)(self._check)

    def warn(self, monitor: Monitor, *numbers: int) -> None:
        if doubt := self.check(*numbers):
            monitor.report(self._op, doubt)

    def _check(self, *numbers: int) -> RunFinding | None:
        """Raises what is surely wrong, and gives what is doubtful."""
        known, site = dict(zip(self._operands, numbers, strict=True)), self._site
        site = Site(site.arch, site.facts, values=site.values, op=self._op, fold=known.get)
        problem = library_problem(self._op, site)
        if problem is None:
            return None
        message, hints = problem.message.partition(": ")[2], tuple(map(hint, problem.hints))
        if not problem.doubtful:
            raise Fault(problem.code, message, *hints)
        return RunFinding(problem.code, message, hints, doubtful=True)


def check_demands(function: Function, op: Op) -> None:
    """Write the check, unless all that it reads is constant and passes now."""
    operands = [v for v in dict.fromkeys(op.operands) if is_chip_pointer(v.type) or width_of(v.type)]
    demands = Demands(op, op.site(function.lowering.analysis.arch), operands)
    texts = [function[value] + ".offset" * is_chip_pointer(value.type) for value in operands]
    if all(map(function.is_constant, function.all(operands))):
        try:
            if not demands.check(*map(function.evaluate, texts)):
                return
        except Fault:
            pass
    call = "warn(core.monitor, " if function.lowering.sanitize else "check("
    function.code.add(f"{function.source.refer(demands, 'demands')}.{call}{', '.join(texts)})", op)
