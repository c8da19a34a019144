"""Regions and control flow: `scf`, `cf`, `func`, sections, work-sharing loops and launches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.post_order import PostOrderIterator

from ptodialect.analysis.kernels import declared_lane
from ptodialect.executor.faults import Fault, Refusal
from ptodialect.executor.lowering.analysis import block_parameters
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.ranges import Range
from ptodialect.executor.lowering.source import Code, Line, tuple_of
from ptodialect.executor.machine.cores import MOST_BLOCKS, CoreProgram, Poll, launch
from ptodialect.ir.rules.surroundings import SIMT_ENTRY

# Python allows 20 nested loops in one function, and 100 levels of indentation.
_MOST_LOOPS = 16
_MOST_LEVELS = 40
_LEAVING = ("scf.yield", "scf.condition", "pto.yield")

# Writes what passes a region's results out, given the terminator.
Leave = Callable[[Any], None]


def handles(name: str) -> bool:
    return name in _HANDLERS or name in (*_LEAVING, "cf.br", "cf.cond_br", "cf.switch")


def lower(function: Function, op: Operation) -> None:
    if op.name not in _HANDLERS:
        raise Refusal("it has no meaning in this place")
    handler = (function.simt and function.simt.handler(op)) or _HANDLERS[op.name]
    if op.regions and is_too_deep(function):
        _outline(function, op, handler)
    else:
        handler(function, op)


def is_too_deep(function: Function) -> bool:
    return function.loops >= _MOST_LOOPS or function.code.depth >= _MOST_LEVELS


def _outline(function: Function, op: Operation, handler: Callable[[Function, Any], None]) -> None:
    """Lower an op that is nested too deeply for Python as a function of its own."""
    used = {value: None for inner in op.walk() for value in inner.operands if value in function}
    texts = [*function.all(used), *(function.shadows[value] for value in used if value in function.shadows)]
    parameters = ["core", *dict.fromkeys(text for text in texts if not function.is_constant(text))]
    parameters += ["threads"] * bool(function.simt)
    call = f"{function.fresh('nested')}({', '.join(parameters)})"
    outer, function.code, function.loops = (function.code, function.loops), Code(1), 0
    try:
        with function.code.under(f"def {call}"):
            handler(function, op)
            function.code.add(f"return {', '.join(function.all(op.results))}".rstrip())
        function.outlined += [*function.code.lines, Line("")]
    finally:
        function.code, function.loops = outer
    function.define(op, "yield from " * function.lowering.analysis.blocks(op) + call)


def lower_region(function: Function, region: Region, leave: Leave) -> None:
    """The entry block's arguments must have names already."""
    if len(region.blocks) > 1 and function.simt:
        function.simt.graph(region, leave)
    elif len(region.blocks) > 1:
        _graph(function, region, leave)
    elif region.blocks:
        for op in region.block.ops:
            if op.name in _LEAVING:
                leave(op)
            else:
                _lower_op(function, op)


def _lower_op(function: Function, op: Operation) -> None:
    if function.lowering.sanitize and op in function.lowering.analysis.inferred_scopes:
        _tell_vector_unit(function, op, "begin_scope")
    function.lowering.lower_op(function, op)


def _into(function: Function, names: Sequence[str]) -> Leave:
    return lambda op: function.assign(names, function.all(op.operands), op)


def cost(op: Operation) -> int:
    return sum(1 for _ in op.walk())


def loop_body(function: Function, region: Region, leave: Leave) -> None:
    function.loops += 1
    lower_region(function, region, leave)
    function.loops -= 1


def _bounds(function: Function, index: str, lower: SSAValue, upper: SSAValue, step: SSAValue) -> str:
    """A loop's bounds, which also bound its index."""
    first, end = function.range_of(function[lower]), function.range_of(function[upper])
    if first is not None and end is not None and first.low < end.high:
        function.ranges[index] = Range(first.low, end.high - 1)
    return ", ".join(function.all((lower, upper, step)))


def indices(function: Function, loop: Any) -> str:
    """The range of an `scf.for` whose index has its name."""
    bounds = _bounds(function, function[loop.body.block.args[0]], loop.lb, loop.ub, loop.step)
    return f"core.loop({bounds}, cost={cost(loop)})"


def _for(function: Function, op: Any) -> None:
    index, *carried = function.declare(op.body.block.args)
    function.assign(carried, function.all(op.iter_args), op)
    with function.code.under(f"for {index} in {indices(function, op)}", op):
        loop_body(function, op.body, _into(function, carried))
    for result, name in zip(op.results, carried, strict=True):
        function[result] = name


def _parallel_for(function: Function, op: Any) -> None:
    (index,) = function.declare(op.regions[0].block.args)
    bounds = _bounds(function, index, op.lower_bound, op.upper_bound, op.step)
    cyclic = bool(op.parallel_stride_pattern)
    share = f"core.share({bounds}, cost={cost(op)}, cyclic={cyclic})"
    with function.code.under(f"for {index} in {share}", op):
        loop_body(function, op.regions[0], _into(function, ()))


def _while(function: Function, op: Operation) -> None:
    code, (before, after) = function.code, op.regions
    carried = function.declare(before.block.args)
    passed = function.declare(after.block.args)
    function.assign(carried, function.all(op.operands), op)
    turn, was_polling = "None", function.polling
    if function.lowering.analysis.only_reads(op):
        function.polling, poll = True, function.fresh("poll")
        code.add(f"{poll} = {function.source.refer(Poll)}(core)", op)
        turn = f"{poll}.again({', '.join(carried)})"

    def test(condition: Operation) -> None:
        go_on, *values = function.all(condition.operands)
        function.assign(passed, values, condition)
        with code.under(f"if not {go_on}", condition):
            code.add("break")

    with code.under("while True", op):
        code.add(f"core.go_round({cost(op)})", op)
        loop_body(function, before, test)
        loop_body(function, after, _into(function, carried))
        code.add(f"yield {turn}", op)
    function.polling = was_polling
    for result, name in zip(op.results, passed, strict=True):
        function[result] = name


def _if(function: Function, op: Operation) -> None:
    leave = _into(function, function.declare(op.results))
    then, otherwise = op.regions
    with function.code.under(f"if {function[op.operands[0]]}", op):
        lower_region(function, then, leave)
    if op.results or any(inner.name != "scf.yield" for inner in otherwise.walk()):
        with function.code.under("else"):
            lower_region(function, otherwise, leave)


def _index_switch(function: Function, op: Any) -> None:
    leave = _into(function, function.declare(op.results))
    with function.code.under(f"match {function[op.operands[0]]}", op):
        for case, region in zip(op.cases.get_values(), op.case_regions, strict=True):
            with function.code.under(f"case {int(case)}"):
                lower_region(function, region, leave)
        with function.code.under("case _"):
            lower_region(function, op.default_region, leave)


def _inline(function: Function, op: Operation) -> None:
    lower_region(function, op.regions[0], _into(function, function.declare(op.results)))


def _section(function: Function, op: Operation) -> None:
    with function.code.under(f"if core.is_{op.name.removeprefix('pto.section.')}", op):
        _inline(function, op)


def _tell_vector_unit(function: Function, op: Operation, event: str) -> None:
    if function.lowering.sanitize:
        from ptodialect.executor.machine.vector_unit import vector_unit

        function.code.add(f"{function.source.refer(vector_unit)}(core).{event}()", op)


def _vector_scope(function: Function, op: Operation) -> None:
    for argument, captured in zip(op.regions[0].block.args, op.operands, strict=True):
        function[argument] = function[captured]
    _tell_vector_unit(function, op, "begin_scope")
    _inline(function, op)
    _tell_vector_unit(function, op, "end_scope")


def _start_threads(function: Function, op: Operation) -> None:
    from ptodialect.executor.lowering import simt

    (simt.section if op.regions else simt.launch)(function, op)


def _graph(function: Function, region: Region, leave: Leave) -> None:
    """Several blocks, as a loop that runs whichever block is next."""
    code, label = function.code, function.fresh("block")
    # In this order a value's definition is written before its uses.
    blocks = list(PostOrderIterator(region.blocks[0]))[::-1]
    numbers = {block: number for number, block in enumerate(blocks)}
    for block in blocks[1:]:
        function.declare(block.args)

    def jump(op: Operation, target: Block, values: Sequence[SSAValue]) -> None:
        names = [label, *function.all(target.args)]
        function.assign(names, [str(numbers[target]), *function.all(values)], op)
        if op.parent is not None and numbers[target] <= numbers[op.parent]:
            code.add(f"core.go_round({sum(map(cost, op.parent.ops))})", op)
            code.add("yield None", op)

    code.add(f"{label} = 0")
    code.add("yield None")
    function.loops += 1
    with code.under("while True"):
        for number, block in enumerate(blocks):
            with code.under(f"if {label} == {number}"):
                for op in block.ops:
                    if op.name in _LEAVING:
                        leave(op)
                        code.add("break")
                    elif op.name in ("cf.br", "cf.cond_br", "cf.switch"):
                        _branch(function, op, jump)
                    else:
                        _lower_op(function, op)
    function.loops -= 1


def _branch(
    function: Function, op: Any, jump: Callable[[Operation, Block, Sequence[SSAValue]], None]
) -> None:
    code = function.code
    if op.name == "cf.br":
        jump(op, op.successor, op.arguments)
    elif op.name == "cf.cond_br":
        with code.under(f"if {function[op.cond]}", op):
            jump(op, op.then_block, op.then_arguments)
        with code.under("else"):
            jump(op, op.else_block, op.else_arguments)
    else:
        cases = () if op.case_values is None else op.case_values.get_values()
        with code.under(f"match {function[op.flag]}", op):
            for case, target, values in zip(cases, op.case_blocks, op.case_operand, strict=True):
                with code.under(f"case {int(case)}"):
                    jump(op, target, values)
            with code.under("case _"):
                jump(op, op.default_block, op.default_operands)


def _assert(function: Function, op: Any) -> None:
    message = function.source.literal(f"the assertion failed: {op.msg.data!r}")
    with function.code.under(f"if not {function[op.operands[0]]}", op):
        function.code.add(f"raise {function.source.refer(Fault)}('trap', {message})", op)


def _return(function: Function, op: Operation) -> None:
    function.code.add(f"return {', '.join(function.all(op.operands))}".rstrip(), op)


def _call(function: Function, op: Any) -> None:
    lowering = function.lowering
    if not (callees := lowering.analysis.callees(op)):
        raise Refusal(f"{op.callee} has no body")
    (callee,) = callees
    if SIMT_ENTRY in callee.attributes:
        _start_threads(function, op)
        return
    call = f"chip.bind({lowering.names[callee]})({', '.join(['core', *function.all(op.operands)])})"
    with ExitStack() as guard:
        # In a mixed kernel, a core skips the functions of the other kind as it does its sections.
        if (lane := declared_lane(callee)) and not op.results and not declared_lane(function.op):
            guard.enter_context(function.code.under(f"if core.is_{lane}", op))
        function.code.add(f"core.spend({len(lowering.analysis.functions[callee])})", op)
        outer = (
            function.fresh("outer") if lowering.sanitize and callee in lowering.analysis.on_pipes else None
        )
        if outer:
            function.code.add(
                f"{outer} = core.monitor.enter(manual={callee in lowering.analysis.manual})", op
            )
        function.define(op, "yield from " * lowering.analysis.blocks(op) + call)
        if outer:
            function.code.add(f"core.monitor.leave({outer})", op)


def _launch(function: Function, op: Any) -> None:
    lowering, source = function.lowering, function.source
    blocks = op.core_num
    if blocks > MOST_BLOCKS:
        raise Refusal(f"a launch has at most {MOST_BLOCKS} blocks")
    if not (kernels := lowering.analysis.callees(op)):
        raise Refusal("the module has no body for its kernel")
    if any(map(lowering.analysis.is_host, kernels)):
        raise Refusal("a kernel cannot launch another, and this one does")
    given = list(op.operand_types)
    for kernel in kernels:
        needed = [value.type for value in kernel.args[: len(kernel.args) - len(block_parameters(kernel))]]
        if given[: len(needed)] != needed or len(given) > max(len(k.args) for k in kernels):
            raise Refusal(f"its arguments are not those that @{kernel.sym_name.data} takes")
    roles = [
        f"{source.refer(CoreProgram)}({kind!r}, {lane}, {lowering.names[kernel]}, "
        f"{kernel in lowering.analysis.blocking}, {source.literal(sources)})"
        for kind, lane, kernel, sources in lowering.analysis.casting(kernels, len(op.operands))
    ]
    function.code.add(
        f"yield from {source.refer(launch)}(core, {tuple_of(roles)}, "
        f"{tuple_of(function.all(op.operands))}, blocks={blocks}, "
        f"sync_start={bool(op.sync_start)})",
        op,
    )


_HANDLERS: dict[str, Callable[[Function, Operation], None]] = {
    "cf.assert": _assert,
    "func.call": _call,
    "func.return": _return,
    "pto.fusion_region": _inline,
    "pto.parallel_for": _parallel_for,
    "pto.section.cube": _section,
    "pto.section.simt": _start_threads,
    "pto.section.vector": _section,
    "pto.simt_launch": _start_threads,
    "pto.spmd_launch": _launch,
    "pto.strict_vecscope": _vector_scope,
    "pto.vecscope": _vector_scope,
    "scf.execute_region": _inline,
    "scf.for": _for,
    "scf.if": _if,
    "scf.index_switch": _index_switch,
    "scf.while": _while,
}
