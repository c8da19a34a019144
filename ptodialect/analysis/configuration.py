"""An op's effects where it stands: under the configuration registers that reach it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.callgraph import CallGraph, function_around
from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.ir.configuration import Configured, Configures
from ptodialect.ir.control_flow import Inline, Switch, flow_of
from ptodialect.ir.effects import Access, Effect, Part, Span
from ptodialect.ir.op import Op
from ptodialect.ir.target import Arch

_MOST_SETTERS = 8
_MOST_CASES = 32
_Setters = tuple[Configures | None, ...]
"""The ops that may have been the last to set a register, with None for its first value."""


class _ReachingSetters:
    """Reaching definitions of one register. Across a call, any setter in the module may reach."""

    def __init__(self, program: AnalysisManager, register: type[Configures]) -> None:
        self._program, self._register, self._graph = program, register, program.analysis(CallGraph)
        setting = {
            function: [op for op in ops_of(program, function, Configures) if op.sets(register)]
            for function in functions_with(program, Configures)
        }
        self._any: _Setters = (None, *(op for ops in setting.values() for op in ops))
        self._holders = self._graph.reaching(function for function, ops in setting.items() if ops)
        self._before: dict[Operation, _Setters] = {}
        # What an op may leave in the register, and whether it may leave it alone.
        self._leaves: dict[Operation, tuple[_Setters, bool]] = {}

    def before(self, op: Operation) -> _Setters:
        if len(self._any) > 1 and op not in self._before and (function := function_around(op)):
            self._solve(function)
        return self._before.get(op, self._any)

    def _solve(self, function: FuncOp) -> None:
        ops = self._program.ops(function)
        for op in (*reversed(ops), function):
            if leaves := self._summary(op):
                self._leaves[op] = leaves
        self._before[function] = self._any if self._graph.calls_of[function] else (None,)
        for op in ops:
            if (previous := op.prev_op) is not None:
                self._before[op] = self._after(previous, self._before[previous])
                continue
            parent = op.parent_op()
            assert parent is not None
            runs_once = parent is function or isinstance(flow_of(parent), Inline | Switch)
            is_straight = runs_once and all(len(region.blocks) < 2 for region in parent.regions)
            entry = self._before[parent]
            self._before[op] = entry if is_straight else self._after(parent, entry)

    def _summary(self, op: Operation) -> tuple[_Setters, bool] | None:
        if isinstance(op, Configures) and op.sets(self._register):
            return (op,), False
        if isinstance(op, Configures) and op.resets(self._register):
            return (None,), False
        if self._graph.callee.get(op) in self._holders:
            return self._any, False
        left: _Setters = ()
        for block in (block for region in op.regions for block in region.blocks):
            at_end: _Setters = ()
            for inner in block.ops:
                at_end = self._after(inner, at_end)
            left = self._union(left, at_end)
        return (left, True) if left else None

    def _after(self, op: Operation, before: _Setters) -> _Setters:
        if op not in self._leaves:
            return before
        left, may_keep = self._leaves[op]
        return self._union(before, left) if may_keep else left

    def _union(self, these: _Setters, those: _Setters) -> _Setters:
        if len(these) + len(those) > _MOST_SETTERS:
            return self._any
        return tuple(dict.fromkeys((*these, *those)))


def effects_of(program: AnalysisManager, op: Op, arch: Arch) -> Iterable[Effect]:
    return _under_each_setter(program, op, arch) if isinstance(op, Configured) else op.effects(arch)


def _under_each_setter(program: AnalysisManager, op: Configured, arch: Arch) -> Iterator[Effect]:
    """Where the setters that may reach an op disagree, its accesses are inexact."""
    pending: list[dict[type[Configures], Configures | None]] = [{}]
    cases: list[tuple[Effect, ...]] = []

    def last(register: type[Configures]) -> Configures | None:
        if register not in chosen:
            setters = program.analysis(_ReachingSetters, register).before(op)
            pending.extend({**chosen, register: other} for other in setters[1 : _MOST_CASES + 1])
            chosen[register] = setters[0]
        return chosen[register]

    while pending and len(cases) < _MOST_CASES:
        chosen = pending.pop()
        cases.append(tuple(op.effects_after(arch, last)))
    for first, *others in zip(*cases, strict=True):
        if isinstance(first, Access):
            yield from _joined(op, cast(list[Access], [first, *others]), is_complete=not pending)
        else:
            yield first


def _joined(op: Op, cases: list[Access], *, is_complete: bool) -> list[Access]:
    """A store that may be atomic is not said to race with another."""
    access = cases[0]._replace(atomic=any(each.atomic for each in cases))
    extents = list(dict.fromkeys(each.extent for each in cases))
    if is_complete and len(extents) == 1:
        return [access]
    if access.is_scratch:
        return []
    spans = [each for each in extents if isinstance(each, Span) and _is_made_of(each, op.operands)]
    if not is_complete or len(spans) < len(extents):
        return [access._replace(extent=Part.SOME)]
    return [access._replace(extent=span._replace(exact=False)) for span in spans]


def _is_made_of(part: object, operands: Sequence[SSAValue]) -> bool:
    """The operands of a setter that may not have run have no value here."""
    if isinstance(part, tuple):
        return all(_is_made_of(each, operands) for each in part)
    return not isinstance(part, SSAValue) or part in operands
