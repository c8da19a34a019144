"""Branches and loops that SIMT threads may not all take alike.

Each path runs in turn under a mask. An assignment to a variable leaves the rows of inactive threads alone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue

from ptodialect.executor import declarations
from ptodialect.executor.faults import Refusal
from ptodialect.executor.lowering import control
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.machine.threads import Jumps
from ptodialect.ir.control_flow import Jump, Switch, exits, flow_of


def _variables(function: Function, values: Iterable[SSAValue], op: Operation) -> list[str]:
    """Give each value a variable that no thread has assigned yet."""
    assert function.simt is not None
    function.simt.varying.update(values := list(values))
    if names := function.declare(values):
        function.code.add(f"{' = '.join(names)} = None", op)
    return names


def _merge(function: Function, names: Sequence[str], values: Sequence[SSAValue], op: Operation) -> None:
    texts = []
    for name, value in zip(names, values, strict=True):
        dtype = None if declarations.is_pointer(value.type) else declarations.value_dtype(value.type).base
        texts.append(f"threads.merge({function[value]}, {name}, {function.source.literal(dtype)})")
    function.assign(names, texts, op)


def _into(function: Function, names: Sequence[str]) -> control.Leave:
    return lambda op: _merge(function, names, op.operands, op)


def _arms(
    function: Function,
    op: Operation,
    selector: SSAValue,
    cases: Sequence[int],
    arms: Sequence[Callable[[], None]],
) -> None:
    arm = function.fresh("arm")
    function.loops += 1
    with function.code.under(f"for {arm} in threads.switch({function[selector]}, {tuple(cases)})", op):
        for number, write in enumerate(arms):
            with function.code.under(f"if {arm} == {number}"):
                write()
    function.loops -= 1


def switch(function: Function, op: Operation) -> None:
    flow, leave = flow_of(op), _into(function, _variables(function, op.results, op))
    assert isinstance(flow, Switch)
    arms = [partial(control.lower_region, function, region, leave) for region in flow.arms]
    _arms(function, op, flow.selector, flow.cases, arms)


def counted_loop(function: Function, op: Any) -> None:
    index, *carried = _variables(function, op.body.block.args, op)
    function.assign(carried, function.all(op.iter_args), op)
    bounds = ", ".join(function.all((op.lb, op.ub, op.step)))
    dtype = function.source.literal(declarations.value_dtype(op.lb.type))
    with function.code.under(f"for {index} in threads.loop({bounds}, {dtype}, cost={control.cost(op)})", op):
        control.loop_body(function, op.body, _into(function, carried))
    for result, name in zip(op.results, carried, strict=True):
        function[result] = name


def open_loop(function: Function, op: Operation) -> None:
    code, (before, after), outer = function.code, op.regions, function.fresh("mask")
    carried, passed = (_variables(function, region.block.args, op) for region in op.regions)
    function.assign([outer, *carried], ["threads.mask", *function.all(op.operands)], op)

    def test(condition: Operation) -> None:
        _merge(function, passed, condition.operands[1:], condition)
        with code.under(f"if not threads.stay({function[condition.operands[0]]})", condition):
            code.add("break")

    with code.under("while True", op):
        code.add(f"core.go_round({control.cost(op)})", op)
        control.loop_body(function, before, test)
        control.loop_body(function, after, _into(function, carried))
        code.add("yield None", op)
    code.add(f"threads.mask = {outer}", op)
    for result, name in zip(op.results, passed, strict=True):
        function[result] = name


def _successors(block: Block) -> Sequence[Block]:
    return block.last_op.successors if block.last_op else ()


def _reverse_post_order(entry: Block, successors: Callable[[Block], Iterable[Block]]) -> list[Block]:
    order, seen, path = [], {entry}, [(entry, iter(successors(entry)))]
    while path:
        if following := next((block for block in path[-1][1] if block not in seen), None):
            seen.add(following)
            path.append((following, iter(successors(following))))
        else:
            order.append(path.pop()[0])
    return order[::-1]


def _in_order(entry: Block) -> list[Block]:
    """Each block after those that lead to it, and a loop's exits after all of it, so that threads meet."""
    numbers = {block: number for number, block in enumerate(_reverse_post_order(entry, _successors))}
    headers: dict[Block, set[Block]] = {block: set() for block in numbers}
    for latch, number in numbers.items():
        for header in (block for block in _successors(latch) if numbers[block] <= number):
            headers[header].add(header)
            pending = [latch]
            while pending:
                if (block := pending.pop()) in headers and header not in headers[block]:
                    headers[block].add(header)
                    pending += block.predecessors()
    return _reverse_post_order(
        entry, lambda block: sorted(_successors(block), key=lambda to: len(headers[to] & headers[block]))
    )


def graph(function: Function, region: Region, leave: control.Leave) -> None:
    """Several blocks. Threads may run one at different times, so what outlives its block is merged."""
    code, owner, blocks = function.code, region.parent, _in_order(region.blocks[0])
    assert owner is not None and function.simt is not None
    numbers = {block: number for number, block in enumerate(blocks)}
    _variables(function, (argument for block in blocks[1:] for argument in block.args), owner)
    lasting = {
        value: function.fresh(value.name_hint)
        for block in blocks[1:]
        for op in block.ops
        for value in op.results
        if op.operands or not op.name.endswith(".constant")
        if any(block.find_ancestor_op_in_block(use.operation) is None for use in value.uses)
    }
    lasts = [last for last in exits(region) if last.parent in numbers]
    results = [function.fresh("result") for last in lasts[:1] for _ in last.operands]
    if names := [*lasting.values(), *results]:
        code.add(f"{' = '.join(names)} = None", owner)
    jumps, label = function.fresh("jumps"), function.fresh("block")

    def jump(op: Operation, target: Block, values: Sequence[SSAValue]) -> None:
        _merge(function, function.all(target.args), values, op)
        code.add(f"{jumps}.go({numbers[target]})", op)
        if op.parent is not None and numbers[target] <= numbers[op.parent]:
            code.add(f"core.go_round({sum(map(control.cost, op.parent.ops))})", op)
            code.add("yield None", op)

    def end(block: Block, op: Operation) -> None:
        kept = [value for inner in block.ops for value in inner.results if value in lasting]
        _merge(function, [lasting[value] for value in kept], kept, op)
        if not op.successors:
            _merge(function, results, op.operands, op)
        elif not isinstance(flow := flow_of(op), Jump):
            raise Refusal(f"{op.name} is not modelled")
        elif flow.selector is None:
            jump(op, *flow.targets[0])
        else:
            _arms(function, op, flow.selector, flow.cases, [partial(jump, op, *to) for to in flow.targets])
        for value in kept:
            function[value] = lasting[value]
            assert function.simt is not None
            function.simt.varying.add(value)

    code.add("yield None")
    code.add(f"{jumps} = {function.source.refer(Jumps)}(threads, {len(blocks)})", owner)
    function.loops += 1
    with code.under(f"for {label} in {jumps}", owner):
        for number, block in enumerate(blocks):
            with code.under(f"if {label} == {number}"):
                *ops, last = block.ops
                for op in ops:
                    function.lowering.lower_op(function, op)
                try:
                    end(block, last)
                except Refusal as refusal:
                    function.lowering.refuse(last, refusal)
    function.loops -= 1
    if isinstance(owner, FuncOp):
        code.add(f"return {', '.join(results)}".rstrip(), owner)
    elif lasts:
        function.assign(function.all(owner.results), results, owner)
