"""What MLIR 19 demands of the `scf` and `cf` ops."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    StringAttr,
    i1,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, OpResult, Region

from ptodialect.diagnostics import note
from ptodialect.ir.standard.branches import branches
from ptodialect.ir.standard.lookup import name_of
from ptodialect.ir.standard.types import integers
from ptodialect.ir.wording import counted
from ptodialect.verifiers.standard import (
    Check,
    Symbols,
    Wrong,
    must_be,
    one_type,
    optional_property,
    parent_is,
    property_of,
    same_types,
    segments,
    types_of,
)
from ptodialect.verifiers.standard_arith import INTEGER_OR_INDEX


def _ending(region: Region, what: str, arguments: Sequence[Attribute], terminator: str) -> Operation:
    """The last op of a region that must be one block with these arguments."""
    block = region.first_block
    if block is None or block.next_block is not None:
        raise Wrong(f"{what} must be one block, but it has {len(region.blocks)}")
    same_types(block.arg_types, arguments, f"{what} takes {{}}, but it must take {{}}")
    if (last := block.last_op) is None:
        raise Wrong(f"{what} must end with {terminator}, but it is empty")
    if last.name != terminator:
        raise Wrong(
            f"{what} must end with {terminator}, but it ends with {name_of(last)}", note(last, "it ends here")
        )
    return last


def _yields(last: Operation, what: str, wanted: Sequence[Attribute], skip: int = 0) -> None:
    if tuple(given := last.operand_types[skip:]) != tuple(wanted):
        same_types(given, wanted, f"{what} yields {{}}, but it must yield {{}}", note(last, "it ends here"))


def _arm(region: Region, what: str, op: Operation) -> None:
    _yields(_ending(region, what, (), "scf.yield"), what, op.result_types)


def _condition_is_first(op: Operation) -> None:
    if not op.operands:
        raise Wrong("it needs a condition")
    must_be(op.operands[0].type == i1, "its condition", i1, op.operands[0].type)


def _for(op: Operation, _: Symbols) -> None:
    types_of(op, None, None, regions=1)
    if len(types := op.operand_types) < 3:
        raise Wrong("it needs a lower bound, an upper bound and a step")
    counter = one_type(types[:3], "its bounds and step")
    must_be(INTEGER_OR_INDEX.has(counter), "the type of its bounds", INTEGER_OR_INDEX.name, counter)
    same_types(types[3:], op.result_types, "it starts from {}, but its results are {}")
    _yields(_ending(op.regions[0], "its body", types[2:], "scf.yield"), "its body", op.result_types)


def _if(op: Operation, _: Symbols) -> None:
    types_of(op, 1, None, regions=2)
    _condition_is_first(op)
    _arm(op.regions[0], "its then region", op)
    if op.regions[1].blocks:
        _arm(op.regions[1], "its else region", op)
    elif op.results:
        raise Wrong("it has results, so it needs an else region")


def _while(op: Operation, _: Symbols) -> None:
    types_of(op, None, None, regions=2)
    test = _ending(op.regions[0], "its first region", op.operand_types, "scf.condition")
    _yields(test, "its first region", op.result_types, skip=1)
    _yields(
        _ending(op.regions[1], "its do region", op.result_types, "scf.yield"),
        "its do region",
        op.operand_types,
    )


def _execute_region(op: Operation, _: Symbols) -> None:
    types_of(op, 0, None, regions=1)
    if (entry := op.regions[0].first_block) is None or entry.args:
        raise Wrong("its region must begin with a block that has no arguments")
    for block in op.regions[0].blocks:
        if block.last_op is not None and block.last_op.name == "scf.yield":
            _yields(block.last_op, "its region", op.result_types)


def _index_switch(op: Operation, _: Symbols) -> None:
    selector = types_of(op, 1, None, regions=None)[0]
    must_be(isinstance(selector, IndexType), "its operand", "index", selector)
    if (cases := integers(op.properties.get("cases"), i64)) is None:
        raise Wrong("it needs the attribute 'cases', an array<i64>")
    types_of(op, 1, None, regions=len(cases) + 1)
    if len(set(cases)) != len(cases):
        raise Wrong("two of its cases have the same value")
    for what, region in zip(("its default", *(f"case {case}" for case in cases)), op.regions, strict=True):
        _arm(region, what, op)


def _parallel(op: Operation, _: Symbols) -> None:
    types_of(op, None, None, regions=1)
    lower, upper, steps, initial = segments(op, 4)
    counters = [IndexType()] * len(steps)
    if not steps or not lower == upper == steps == counters:
        raise Wrong("it needs as many lower bounds, upper bounds and steps, at least one, all of type index")
    for step in op.operands[2 * len(steps) : 3 * len(steps)]:
        value = (
            step.op.properties.get("value")
            if isinstance(step, OpResult) and step.op.name == "arith.constant"
            else None
        )
        if isinstance(value, IntegerAttr):
            must_be(value.value.data > 0, "a constant step", "positive", value.value.data)
    same_types(initial, op.result_types, "it starts from {}, but its results are {}")
    _yields(_ending(op.regions[0], "its body", counters, "scf.reduce"), "its body", op.result_types)


def _reduce(op: Operation, _: Symbols) -> None:
    types = types_of(op, None, 0, regions=len(op.operands))
    parent_is(op, "scf.parallel")
    for type_, region in zip(types, op.regions, strict=True):
        _yields(_ending(region, "a reduction", [type_] * 2, "scf.reduce.return"), "a reduction", [type_])


def _reduce_return(op: Operation, _: Symbols) -> None:
    types_of(op, 1, 0)
    parent_is(op, "scf.reduce")


def _yield(op: Operation, _: Symbols) -> None:
    types_of(op, None, 0)
    parent_is(op, "scf.for", "scf.if", "scf.while", "scf.index_switch", "scf.execute_region")


def _condition(op: Operation, _: Symbols) -> None:
    types_of(op, None, 0)
    _condition_is_first(op)
    parent_is(op, "scf.while")


def branch(op: Operation, _: Symbols) -> None:
    """Any `br`, `cond_br` or `switch`."""
    kind = op.name.partition(".")[2]
    types_of(op, None, 0, successors={"br": 1, "cond_br": 2}.get(kind))
    if (targets := branches(op)) is None:
        raise Wrong("its segment sizes do not divide its operands among its successors")
    if kind == "cond_br":
        _condition_is_first(op)
    block: Block
    for block, values in targets:
        same_types([value.type for value in values], block.arg_types, "it passes {} to a block that takes {}")


def _switch(op: Operation, symbols: Symbols) -> None:
    branch(op, symbols)
    flag, count = op.operands[0].type, len(op.successors) - 1
    must_be(isinstance(flag, IntegerType), "its operand", "an integer", flag)
    cases = optional_property(op, "case_values", DenseIntOrFPElementsAttr, "a dense constant")
    if (0 if cases is None else len(cases)) != count or (
        cases is not None and cases.get_element_type() != flag
    ):
        raise Wrong(f"'case_values' must hold {counted(count, 'value')} of type {flag}")


def _assert(op: Operation, _: Symbols) -> None:
    types_of(op, 1, 0)
    _condition_is_first(op)
    property_of(op, "msg", StringAttr, "a string")


CHECKS: dict[str, Check] = {
    "scf.for": _for,
    "scf.if": _if,
    "scf.while": _while,
    "scf.execute_region": _execute_region,
    "scf.index_switch": _index_switch,
    "scf.parallel": _parallel,
    "scf.reduce": _reduce,
    "scf.reduce.return": _reduce_return,
    "scf.yield": _yield,
    "scf.condition": _condition,
    "cf.br": branch,
    "cf.cond_br": branch,
    "cf.switch": _switch,
    "cf.assert": _assert,
}
