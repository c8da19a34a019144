"""A micro-op's `library` rules, checked on the values and addresses that a run gives it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from xdsl.ir import SSAValue

from ptodialect.diagnostics import hint
from ptodialect.executor.declarations import is_chip_pointer
from ptodialect.executor.faults import Fault
from ptodialect.executor.lowering.function import Function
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

    def _check(self, *numbers: int) -> bool:
        known, site = dict(zip(self._operands, numbers, strict=True)), self._site
        site = Site(site.arch, site.facts, values=site.values, op=self._op, fold=known.get)
        problem = library_problem(self._op, site)
        if problem and not problem.doubtful:
            message = problem.message.partition(": ")[2]
            raise Fault(problem.code, message, *map(hint, problem.hints))
        return True


def check_demands(function: Function, op: Op) -> None:
    """Write the check, unless all that it reads is constant and passes now."""
    operands = [v for v in dict.fromkeys(op.operands) if is_chip_pointer(v.type) or width_of(v.type)]
    demands = Demands(op, op.site(function.lowering.analysis.arch), operands)
    texts = [function[value] + ".offset" * is_chip_pointer(value.type) for value in operands]
    if all(map(function.is_constant, function.all(operands))):
        try:
            demands.check(*map(function.evaluate, texts))
            return
        except Fault:
            pass
    function.code.add(f"{function.source.refer(demands, 'demands')}.check({', '.join(texts)})", op)
