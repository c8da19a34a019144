"""Ways to make a module smaller. Each yields edits, of which any run may be applied together, in order.

An edit need not keep the module's meaning, nor even leave it well formed: the search checks the result.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from xdsl.dialects import arith, cf, func, scf
from xdsl.dialects.builtin import ArrayAttr, IndexType, IntegerAttr, IntegerType, ModuleOp, UnknownLoc
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.ir.post_order import PostOrderIterator
from xdsl.irdl import IRDLOperation, OptionalDef
from xdsl.rewriter import InsertPoint, Rewriter

from ptodialect._xdsl import exact_name, set_exact_name
from ptodialect.diagnostics import position_of
from ptodialect.ir.ops.launch import ParallelForOp, SpmdLaunchOp
from ptodialect.ir.standard.lookup import is_terminator

Edit = Callable[[], object]
Reduction = Callable[[ModuleOp], Iterator[Edit]]


def _ops(module: ModuleOp) -> list[Operation]:
    """Later ones first, so that uses go before their definitions."""
    return [op for op in module.walk() if op is not module and not is_terminator(op)][::-1]


def _erase(op: Operation) -> None:
    """With all that depends on it. A terminator takes the op around it along."""
    pending = [op]
    doomed: dict[Operation, None] = {}
    while pending:
        op = pending.pop()
        if is_terminator(op):
            op = op.parent_op() or op
        if op.parent is not None and op not in doomed:
            doomed[op] = None
            pending += [use.operation for result in op.results for use in result.uses]
    for op in doomed:
        if op.parent is not None:
            op.parent.erase_op(op, safe_erase=False)


def functions(module: ModuleOp) -> Iterator[Edit]:
    return (partial(_erase, op) for op in _ops(module) if isinstance(op, func.FuncOp | ModuleOp))


def effects(module: ModuleOp) -> Iterator[Edit]:
    """Ops without results: most of a kernel's other ops are there only for these."""
    ops = _ops(module)
    return (
        partial(_erase, op) for op in ops if not op.results and not isinstance(op, func.FuncOp | ModuleOp)
    )


def bystanders(lines: Collection[int], module: ModuleOp) -> Iterator[Edit]:
    """As `effects`, less the ops on these lines and those around them, so that long runs can go at once."""
    for op in _ops(module):
        if not op.results and all(position_of(inner).line not in lines for inner in op.walk()):
            yield partial(_erase, op)


def _erase_if_unused(op: Operation) -> None:
    if not any(result.first_use for result in op.results):
        _erase(op)


def unused_values(module: ModuleOp) -> Iterator[Edit]:
    return (partial(_erase_if_unused, op) for op in _ops(module) if op.results)


def definitions(module: ModuleOp) -> Iterator[Edit]:
    return (partial(_erase, op) for op in _ops(module) if op.results)


def _inline(op: Operation, block: Block) -> None:
    """Run a region once, in place of its op."""
    if isinstance(op, scf.ForOp):
        arguments: Sequence[SSAValue] = (op.lb, *op.iter_args)
    else:
        arguments = op.operands[: 1 if isinstance(op, ParallelForOp) else len(block.args)]
    if op.parent is None or [value.type for value in arguments] != list(block.arg_types):
        return
    last = block.last_op if is_terminator(block.last_op) else None
    given = last.operands[len(last.operands) - len(op.results) :] if last else ()
    if [value.type for value in given] != list(op.result_types):
        return
    for result, value in zip(op.results, given, strict=True):
        result.replace_all_uses_with(value)
    if last is not None:
        block.erase_op(last)
    Rewriter.inline_block(block, InsertPoint.before(op), arguments)
    Rewriter.erase_op(op)


def regions(module: ModuleOp) -> Iterator[Edit]:
    """A loop becomes its first iteration, and a branch one of its arms."""
    for op in _ops(module):
        if not isinstance(op, func.FuncOp):
            yield from (partial(_inline, op, each.block) for each in op.regions if len(each.blocks) == 1)


def _always_take(branch: Operation, target: Block, arguments: Sequence[SSAValue]) -> None:
    if (region := branch.parent_region()) is None:
        return
    Rewriter.replace_op(branch, cf.BranchOp(target, *arguments))
    reached = set(PostOrderIterator(region.blocks[0]))
    for block in [block for block in region.blocks if block not in reached]:
        region.erase_block(block, safe_erase=False)


def _merge(branch: cf.BranchOp) -> None:
    target, arguments, block = branch.successor, tuple(branch.arguments), branch.parent
    if block is not None and target is not block and target.parent and len(target.predecessors()) == 1:
        Rewriter.erase_op(branch)
        Rewriter.inline_block(target, InsertPoint.at_end(block), arguments)


def branches(module: ModuleOp) -> Iterator[Edit]:
    for op in list(module.walk()):
        if isinstance(op, cf.ConditionalBranchOp):
            yield partial(_always_take, op, op.then_block, op.then_arguments)
            yield partial(_always_take, op, op.else_block, op.else_arguments)
        elif isinstance(op, cf.SwitchOp):
            yield partial(_always_take, op, op.default_block, op.default_operands)
            yield from (
                partial(_always_take, op, *case) for case in zip(op.case_blocks, op.case_operand, strict=True)
            )
        elif isinstance(op, cf.BranchOp):
            yield partial(_merge, op)


def _forward(op: Operation) -> None:
    for result in op.results:
        if same := next((value for value in op.operands if value.type == result.type), None):
            result.replace_all_uses_with(same)
    _erase_if_unused(op)


def passed_operands(module: ModuleOp) -> Iterator[Edit]:
    """An op gives one of its operands."""
    ops = _ops(module)
    return (partial(_forward, op) for op in ops if not set(op.result_types).isdisjoint(op.operand_types))


def _make_constant(value: OpResult, number: int) -> None:
    if value.op.parent is not None and isinstance(value.type, IntegerType | IndexType):
        attribute = IntegerAttr(number, value.type, truncate_bits=True)
        constant = arith.ConstantOp.create(result_types=[value.type], properties={"value": attribute})
        value.op.parent.insert_op_before(constant, value.op)
        set_exact_name(constant.results[0], exact_name(value))
        value.replace_all_uses_with(constant.results[0])
        _erase_if_unused(value.op)


def constants(number: int, module: ModuleOp) -> Iterator[Edit]:
    """A computed integer becomes a constant."""
    for op in _ops(module):
        if len(op.results) == 1 and isinstance(op.results[0].type, IntegerType | IndexType) and op.operands:
            yield partial(_make_constant, op.results[0], number)


def _drop_argument(function: func.FuncOp, argument: BlockArgument, callers: Sequence[Operation]) -> None:
    position = argument.index
    for op in callers:
        op.operands = [value for n, value in enumerate(op.operands) if n != position]
    if function.arg_attrs is not None:
        function.arg_attrs = ArrayAttr(each for n, each in enumerate(function.arg_attrs) if n != position)
    argument.block.erase_arg(argument)
    inputs, outputs = argument.block.arg_types, function.function_type.outputs
    function.function_type = type(function.function_type).from_lists(inputs, outputs.data)


def _callees(op: Operation) -> Sequence[str]:
    if isinstance(op, func.CallOp):
        return [op.callee.root_reference.data]
    return op.kernels if isinstance(op, SpmdLaunchOp) else ()


def arguments(module: ModuleOp) -> Iterator[Edit]:
    ops = _ops(module)
    for function in ops:
        if isinstance(function, func.FuncOp) and not function.is_declaration:
            callers = [op for op in ops if function.sym_name.data in _callees(op)]
            unused = [argument for argument in function.body.blocks[0].args if not argument.first_use]
            yield from (partial(_drop_argument, function, argument, callers) for argument in unused)


def _return_nothing(function: func.FuncOp) -> None:
    for block in function.body.blocks:
        if isinstance(block.last_op, func.ReturnOp):
            block.last_op.operands = []
    function.res_attrs = None
    function.function_type = type(function.function_type).from_lists(function.function_type.inputs.data, [])


def results(module: ModuleOp) -> Iterator[Edit]:
    found = (op for op in _ops(module) if isinstance(op, func.FuncOp) and op.function_type.outputs)
    return (partial(_return_nothing, function) for function in found)


def attributes(module: ModuleOp) -> Iterator[Edit]:
    """Attributes, properties that may be left out, and locations."""
    for op in module.walk():
        yield from (partial(op.attributes.pop, key) for key in op.attributes)
        definition = op.get_irdl_definition() if isinstance(op, IRDLOperation) else None
        for key, field in definition.properties.items() if definition else ():
            if key in op.properties and isinstance(field, OptionalDef):
                yield partial(op.properties.pop, key)
        if not isinstance(op.location, UnknownLoc):
            yield partial(setattr, op, "location", UnknownLoc())


REDUCTIONS: tuple[tuple[str, Reduction], ...] = (
    ("functions", functions),
    ("ops", effects),
    ("unused values", unused_values),
    ("loops and branches", regions),
    ("blocks", branches),
    ("values", passed_operands),
    ("values", partial(constants, 0)),
    ("values", partial(constants, 1)),
    ("results", results),
    ("unused values", unused_values),
    ("ops", definitions),
    ("arguments", arguments),
    ("attributes", attributes),
)
"""The coarsest first, each with what it removes."""
