"""The tracer's calls around an op, written from its operands, its results and its declared accesses."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, SSAValue

from ptodialect.executor import declarations
from ptodialect.executor.debugging.steps import name_of_value
from ptodialect.executor.debugging.tracer import Probe, TraceSite
from ptodialect.executor.debugging.variables import fields_of
from ptodialect.executor.elements import is_element
from ptodialect.executor.faults import Refusal
from ptodialect.executor.lowering import instrumentation
from ptodialect.executor.lowering.calls import SemanticsCall
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.source import tuple_of
from ptodialect.ir import effects as fx
from ptodialect.ir.elements import name_of
from ptodialect.ir.enums import Pipe
from ptodialect.ir.facets import element_of
from ptodialect.ir.micro.types import MaskType, VRegType
from ptodialect.ir.micro.vmi.types import VmiMaskType, VmiVRegType
from ptodialect.standard.expansion import as_written, is_intermediate, written_operands
from ptodialect.standard.integers import width_of

_COPYING_PIPES = (Pipe.MTE1, Pipe.MTE2, Pipe.MTE3)

# A value of the op, with what is done to the memory behind it.
_Use = tuple[SSAValue, fx.Access | None]


def lower_traced(function: Function, op: Operation, lower: Callable[[], None]) -> None:
    """`lower` writes the op itself."""
    if is_intermediate(op):
        return lower()
    traced = _TracedOp(function, op)
    operands, results = traced.operands(), traced.results()
    taken, given = (tuple(map(traced.probe, side)) for side in (operands, results))
    site = TraceSite(as_written(op), taken, given, traced.computes())
    common = f"{function.source.refer(site, 'site')}, {'threads' if function.simt else None}"
    before = function.fresh("before")

    def arguments() -> str:
        return ", ".join(tuple_of([traced.argument(use) for use in side]) for side in (operands, results))

    function.code.add(f"{before} = core.machine.tracer.before({common}, {arguments()})", op)
    lower()
    function.code.add(f"core.machine.tracer.after(core, {common}, {before}, {arguments()})", op)


def _plain_kind(value: SSAValue) -> Any:
    """None for a value that is only a handle."""
    if isinstance(value.type, VRegType | MaskType | VmiVRegType | VmiMaskType | VectorType):
        return "register"
    return "scalar" if width_of(value.type) or is_element(name_of(value.type)) else None


class _TracedOp:
    def __init__(self, function: Function, op: Operation) -> None:
        self.function, self.op = function, op
        self.found = function.lowering.analysis.semantics.get(op)
        self.accesses = [a for a in function.lowering.analysis.accesses(op) if not a.is_scratch]
        self.fields = fields_of(op)
        call = self.found and SemanticsCall(function, op, self.found)
        self.parts = dict(call.taken) if call else {}
        self.like = call.like if call and "like" in self.parts.values() else None

    def operands(self) -> list[_Use]:
        return list(self._uses(written_operands(self.op), lambda access: access.reads or access.atomic))

    def results(self) -> list[_Use]:
        return list(self._uses((*self.op.results, *self.op.operands), lambda access: access.writes, self.op))

    def _uses(self, values: Any, wanted: Callable[[fx.Access], bool], owner: object = None) -> Iterator[_Use]:
        for value in dict.fromkeys(values):
            extents = {a.extent: a for a in self.accesses if a.value is value and wanted(a)}
            yield from ((value, access) for access in extents.values())
            if _plain_kind(value) and (owner is None or value.owner is owner):
                yield value, None

    def _kind(self, use: _Use) -> Any:
        value, access = use
        if access is None:
            return _plain_kind(value)
        if declarations.is_tile(value.type):
            is_span = isinstance(access.extent, fx.Element | fx.Span) and instrumentation.is_exact(access)
            return "span" if is_span else "rectangle"
        # In SIMT code each thread has a place of its own.
        is_span = isinstance(access.extent, fx.Element | fx.Span) and not self.function.simt
        return "span" if is_span else "touched"

    def probe(self, use: _Use) -> Probe:
        value, access = use
        type, field = value.type, self.fields.get(value, "")
        if access is not None and access.field is not None:
            field = access.field.key
        try:
            is_mask = isinstance(type, MaskType | VmiMaskType)
            element = "i1" if is_mask else declarations.element_name(element_of(element_of(type)))
        except Refusal:
            element = str(type)
        return Probe(
            name_of_value(value) or field or "result",
            field,
            element,
            self._kind(use),
            type.lane_bits // 8 if isinstance(type, MaskType) else 1,
            self.found is None or self.found.lanewise or self.parts.get(value) == "like",
        )

    def argument(self, use: _Use) -> str:
        (value, access), function, kind = use, self.function, self._kind(use)
        if value not in function:
            return "None"
        if access is None or kind == "touched":
            return f"({function[value]},)"
        if kind == "span":
            return f"({instrumentation.span(function, access)})"
        if self.like is not None and self.parts.get(value) == "like":
            like = function[self.like]
            return f"({function[value]}, 0, 0, {like}.rows, {like}.cols)"
        valid = access._replace(extent=fx.Part.VALID)
        return (
            f"({instrumentation.rectangle(function, access) or instrumentation.rectangle(function, valid)})"
        )

    def computes(self) -> bool:
        if self.found is None:
            return bool(self.op.operands)
        copies = (a.by_register or (a.pipe in _COPYING_PIPES and not a.atomic) for a in self.accesses)
        if self.found.selects or self.found.role == "view" or (self.accesses and all(copies)):
            return False
        # What is made of integers alone, such as a fill from bits or a popped tile, is not computed here.
        return any(access is not None or not width_of(value.type) for value, access in self.operands())
