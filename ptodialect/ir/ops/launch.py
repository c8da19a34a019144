"""Launches and work-sharing loops. Both are extensions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, IndexType, IntegerAttr, UnitAttr, i64
from xdsl.ir import Attribute, BlockArgument
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoTerminator

from ptodialect.ir.control_flow import For
from ptodialect.ir.fields import operand, prop, region, variadic
from ptodialect.ir.kinds import INDEX
from ptodialect.ir.op import Op
from ptodialect.ir.properties import BOOL, SYMBOL, PropertyKind
from ptodialect.ir.rules.logic import advise, require
from ptodialect.ir.rules.surroundings import has_attribute, placed
from ptodialect.ir.syntax.pieces import Dictionary, Draft, Piece, Plan

PRAGMAS = {
    "pragma_parallel_stride_pattern": (
        "each loop picks its own policy: put {parallel_stride_pattern = true} on every pto.parallel_for "
        "that the pragma affected, later ones included"
    ),
    "pragma_parallel_barrier_when_finish": "remove it, and put a pto.syncall after the body",
}
"""The attributes that are refused, each with what to write instead."""

_no_pragmas = require(
    *(advise(advice, ~has_attribute(name), code="parallel-pragma") for name, advice in PRAGMAS.items())
)


class _Kernels(PropertyKind[str | Sequence[str]]):
    label = "a symbol, or a pair [@cube_kernel, @vector_kernel]"
    python_type = str | Sequence[str]

    def accepts(self, attribute: Attribute) -> bool:
        if isinstance(attribute, ArrayAttr):
            return len(attribute) == 2 and all(map(SYMBOL.accepts, attribute))
        return SYMBOL.accepts(attribute)

    def decode(self, attribute: Any) -> str | Sequence[str]:
        return SYMBOL.decode(attribute) if SYMBOL.accepts(attribute) else tuple(map(SYMBOL.decode, attribute))

    def encode(self, value: str | Sequence[str]) -> Attribute:
        if not isinstance(value, str) and len(value) != 2:
            raise ValueError(f"expected {self}")
        return SYMBOL.encode(value) if isinstance(value, str) else ArrayAttr(map(SYMBOL.encode, value))


class _Count(PropertyKind[int]):
    label = "an integer, and not a boolean"
    python_type = int

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, IntegerAttr) and not BOOL.accepts(attribute)

    def decode(self, attribute: IntegerAttr) -> int:
        return attribute.value.data

    def encode(self, value: int) -> Attribute:
        if isinstance(value, bool):
            raise ValueError(f"expected {self}")
        return IntegerAttr(value, i64)


class _LaunchSettings(Dictionary):
    """The attribute dictionary, with `core_num = 4` for `core_num = 4 : i64`."""

    def print(self, printer: Printer, plan: Plan) -> None:
        def print_entry(entry: tuple[str, Attribute]) -> None:
            name, attribute = entry
            printer.print_identifier_or_string_literal(name)
            if name == "core_num" and isinstance(attribute, IntegerAttr) and attribute.type == i64:
                printer.print_string(f" = {attribute.value.data}")
            elif attribute != UnitAttr():
                printer.print_string(" = ")
                printer.print_attribute(attribute)

        printer.print_string(" {")
        printer.print_list(plan.dictionary().items(), print_entry)
        printer.print_string("}")


class SpmdLaunchOp(Op):
    """Run a kernel on `core_num` blocks, and go on when all have finished.

    A mixed kernel in two functions is named as `[@cube_kernel, @vector_kernel]`. With `sync_start`, all
    blocks start together, as a hard barrier needs.
    """

    name = "pto.spmd_launch"
    callee = prop(_Kernels())
    args = variadic(operand())
    core_num = prop(_Count())
    sync_start = prop(BOOL, default=False, stored=False)
    syntax = "#callee(%args)$settings : (!args) -> ()"
    directives = {"settings": _LaunchSettings()}
    extension = True
    rules = require(_no_pragmas, core_num > 0)

    @property
    def kernels(self) -> tuple[str, ...]:
        """The names of the functions that are launched: one, or a pair."""
        return (self.callee,) if isinstance(self.callee, str) else tuple(self.callee)


def _counts_in_an_index(op: ParallelForOp) -> bool:
    return op.body.block.arg_types == (IndexType(),)


class _Loop(Piece):
    """`%i = %lb to %ub step %s { ... }`, in one piece because the body binds `%i`."""

    bounds = (("=", "lower_bound"), ("to", "upper_bound"), ("step", "step"))
    keys = (*(key for _, key in bounds), "body")

    def parse(self, parser: Parser, draft: Draft) -> None:
        counter = parser.parse_argument(expect_type=False).resolve(IndexType())
        for word, key in self.bounds:
            parser.parse_characters(word)
            draft.operands[key] = (parser.parse_unresolved_operand(),)
        draft.regions["body"] = [parser.parse_region([counter])]

    def print(self, printer: Printer, plan: Plan) -> None:
        (body,) = plan.op.regions
        printer.print_block_argument(body.block.args[0], print_type=False)
        for word, key in self.bounds:
            printer.print_string(f" {word} ")
            printer.print_ssa_value(plan.values[key][0])
        printer.print_string(" ")
        printer.print_region(body, print_entry_block_args=False, print_empty_block=False)

    def fits(self, plan: Plan) -> bool:
        return isinstance(plan.op, ParallelForOp) and _counts_in_an_index(plan.op)


class ParallelForOp(Op):
    """A loop whose iterations are shared among the blocks of the launch. No barrier follows it.

    Of n iterations, each block takes a contiguous chunk of ceil(n / blocks). With `parallel_stride_pattern`,
    block t takes iterations t, t + blocks, and so on.
    """

    name = "pto.parallel_for"
    lower_bound = operand(INDEX)
    upper_bound = operand(INDEX)
    step = operand(INDEX)
    parallel_stride_pattern = prop(BOOL, default=False, stored=False)
    body = region()
    syntax = "$loop{attrs}"
    directives = {"loop": _Loop()}
    structure = (NoTerminator(),)
    extension = True
    rules = require(
        _no_pragmas,
        placed("given a body with one argument, an index", _counts_in_an_index),
        step.constant > 0,
    )

    @property
    def induction_variable(self) -> BlockArgument:
        return self.body.block.args[0]

    def control_flow(self) -> For:
        return For(self.lower_bound, self.upper_bound, self.step, self.body, (), self.parallel_stride_pattern)
