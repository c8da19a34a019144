"""The successors, guards, trip counts and forwarded values of every op that branches.

`flow_of` describes an op as one of a few kinds, so that no analysis names an op of `scf` or `cf`. Any other
op, a host's too, takes part by having a method `control_flow` that returns one of them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue

Values = Sequence[SSAValue]


class Inline(NamedTuple):
    """Runs a region once, where the op stands."""

    body: Region
    arguments: Values = ()


class Switch(NamedTuple):
    """Runs the arm of the case that equals `selector`, or else the last arm. True is 1."""

    selector: SSAValue
    cases: Sequence[int]
    arms: Sequence[Region]


class For(NamedTuple):
    """Counts from `lower` to just below `upper`. The body takes the count, and then the carried values."""

    lower: int | SSAValue
    upper: int | SSAValue
    step: int | SSAValue
    body: Region
    initial: Values = ()
    sharing: object = None
    """Where the blocks of a launch share the iterations: what two loops that share them alike have equal."""


class While(NamedTuple):
    """`test` ends with a condition and values: the body's arguments if it holds, and else the results."""

    test: Region
    body: Region
    initial: Values


class Jump(NamedTuple):
    """Goes to the block of the case that equals `selector`, or else to the last, with these arguments."""

    selector: SSAValue | None
    cases: Sequence[int]
    targets: Sequence[tuple[Block, Values]]


class Call(NamedTuple):
    callee: str
    arguments: Values


class Calling(Operation):
    """A base for the ops besides `func.call` that run a function, by which the call graph finds them."""

    def control_flow(self) -> Call:
        raise NotImplementedError


Flow = Inline | Switch | For | While | Jump | Call


def _switch(op: Any) -> Jump:
    cases = [] if op.case_values is None else [int(case) for case in op.case_values.get_values()]
    targets = [*zip(op.case_blocks, op.case_operand, strict=True), (op.default_block, op.default_operands)]
    return Jump(op.flag, cases, targets)


def _affine_for(op: Any) -> For | None:
    bounds = [*op.lowerBoundMap.data.results, *op.upperBoundMap.data.results]
    if len(bounds) != 2 or not all(isinstance(getattr(bound, "value", None), int) for bound in bounds):
        return None
    return For(bounds[0].value, bounds[1].value, op.step.value.data, op.body, op.inits)


_STANDARD: dict[str, Callable[[Any], Flow | None]] = {
    "scf.if": lambda op: Switch(op.operands[0], (1,), op.regions),
    "scf.index_switch": lambda op: Switch(
        op.operands[0], [int(case) for case in op.cases.get_values()], (*op.regions[1:], op.regions[0])
    ),
    "scf.for": lambda op: For(op.lb, op.ub, op.step, op.body, op.iter_args),
    "scf.while": lambda op: While(op.regions[0], op.regions[1], op.operands),
    "scf.execute_region": lambda op: Inline(op.regions[0]),
    "memref.alloca_scope": lambda op: Inline(op.regions[0]),
    "affine.for": _affine_for,
    "cf.br": lambda op: Jump(None, (), [(op.successors[0], op.operands)]),
    "cf.cond_br": lambda op: Jump(
        op.cond, (1,), [(op.then_block, op.then_arguments), (op.else_block, op.else_arguments)]
    ),
    "cf.switch": _switch,
    "func.call": lambda op: Call(op.callee.root_reference.data, op.operands),
}


def may_branch(cls: type[Operation]) -> bool:
    """Whether `flow_of` can describe an op of this class that has no region."""
    return cls.name in _STANDARD or hasattr(cls, "control_flow")


def flow_of(op: Operation) -> Flow | None:
    """How a well-formed op passes control on. None if it simply goes on, or if that is not known."""
    if describe := _STANDARD.get(op.name) or getattr(type(op), "control_flow", None):
        return describe(op)
    if op.name.startswith("pto.") and len(op.regions) == 1:
        return Inline(op.regions[0], op.operands)
    return None


def call_of(op: Operation) -> Call:
    call = flow_of(op)
    assert isinstance(call, Call)
    return call


def exits(region: Region) -> list[Operation]:
    """The terminators that leave a region."""
    return [last for block in region.blocks if (last := block.last_op) and not last.successors]


def controls(op: Operation) -> list[SSAValue]:
    """The values that decide whether, or how often, an op's regions run. Of any other op, its operands."""
    match flow_of(op):
        case For() as loop:
            return [bound for bound in (loop.lower, loop.upper, loop.step) if not isinstance(bound, int)]
        case While(test):
            return [last.operands[0] for last in exits(test)]
    return list(op.operands)


def _yielded(regions: Sequence[Region], index: int) -> list[SSAValue]:
    return [last.operands[index] for r in regions for last in exits(r) if index < len(last.operands)]


def incoming(value: SSAValue) -> list[SSAValue]:
    """What control flow within its function hands to a value; nothing, for one that an op makes."""
    if isinstance(value, OpResult):
        match flow_of(value.op):
            case Inline() | Switch():
                return _yielded(value.op.regions, value.index)
            case For() as loop:
                return [loop.initial[value.index], *_yielded([loop.body], value.index)]
            case While(test):
                return _yielded([test], value.index + 1)
        return list(value.op.operands[1:]) if value.op.name == "arith.select" else []
    if not isinstance(value, BlockArgument) or (owner := value.block.parent_op()) is None:
        return []
    block, index = value.block, value.index
    if block.prev_block is not None:
        jumps = (jump for use in block.uses if isinstance(jump := flow_of(use.operation), Jump))
        return [values[index] for jump in jumps for target, values in jump.targets if target is block]
    match flow_of(owner):
        case Inline(_, arguments):
            return list(arguments[index : index + 1])
        case For() as loop if index:
            return [loop.initial[index - 1], *_yielded([loop.body], index - 1)]
        case While(test, body, initial):
            is_body = block.parent is body
            return _yielded([test], index + 1) if is_body else [initial[index], *_yielded([body], index)]
    return []
