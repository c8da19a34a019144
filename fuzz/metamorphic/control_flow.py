"""Rewrites of control flow: a loop or branch in another form, and ops moved into a region or a callee."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from hypothesis import strategies as st
from xdsl.dialects import arith, cf, func, scf
from xdsl.dialects.builtin import (
    DenseArrayBase,
    DenseIntElementsAttr,
    IndexType,
    IntegerAttr,
    ModuleOp,
    VectorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue
from xdsl.rewriter import Rewriter

from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, SetFftsOp
from ptodialect.ir.ops.flags import BufferLock, FlagOp
from ptodialect.ir.ops.pipe_base import PipeInitializer, PipeUse, function_of, lane_of
from ptodialect.ir.ops.structure import Section
from ptodialect.ir.target import Arch, arch_of

Rewrite = tuple[str, int, int]
"""A name from `REWRITES`, which of the places that suit it, and how many ops to take there."""


def _constant(number: int, type: Attribute) -> arith.ConstantOp:
    return arith.ConstantOp(IntegerAttr(number, type))  # type: ignore[call-overload]


def _take_yield(block: Block) -> list[SSAValue]:
    assert block.last_op is not None
    values = list(block.last_op.operands)
    block.erase_op(block.last_op)
    return values


def _next_count(loop: scf.ForOp, body: Block) -> list[SSAValue]:
    """Take a body's terminator away, and give the arguments of the next iteration."""
    carried = _take_yield(body)
    body.add_op(count := arith.AddiOp(body.args[0], loop.step))
    return [count.result, *carried]


def _for_as_while(loop: scf.ForOp) -> None:
    body = loop.body.detach_block(0)
    test = Block(arg_types=body.arg_types)
    test.add_ops([more := arith.CmpiOp(test.args[0], loop.ub, "slt"), scf.ConditionOp(more, *test.args)])
    body.add_op(scf.YieldOp(*_next_count(loop, body)))
    new = scf.WhileOp([loop.lb, *loop.iter_args], body.arg_types, Region(test), Region(body))
    Rewriter.replace_op(loop, new, new.results[1:])


def _for_as_countdown(loop: scf.ForOp) -> None:
    """A `while` that carries how far there is still to go."""
    body = loop.body.detach_block(0)
    test, type = Block(arg_types=body.arg_types), loop.lb.type
    test.add_ops([zero := _constant(0, type), more := arith.CmpiOp(test.args[0], zero, "sgt")])
    test.add_op(scf.ConditionOp(more, *test.args))
    carried, left = _take_yield(body), body.insert_arg(type, 0)
    body.add_ops([rest := arith.SubiOp(left, loop.step), scf.YieldOp(rest, *carried)])
    assert body.first_op is not None
    body.insert_op_before(count := arith.SubiOp(loop.ub, left), body.first_op)
    body.args[1].replace_all_uses_with(count.result)
    body.erase_arg(body.args[1])
    span = arith.SubiOp(loop.ub, loop.lb)
    new = scf.WhileOp([span, *loop.iter_args], body.arg_types, Region(test), Region(body))
    Rewriter.replace_op(loop, [span, new], new.results[1:])


def _used_later(ops: Sequence[Operation]) -> list[SSAValue]:
    inside = {inner for op in ops for inner in op.walk()}
    return [each for op in ops for each in op.results if any(u.operation not in inside for u in each.uses)]


def _enclose(ops: Sequence[Operation], make: Callable[[Block, list[SSAValue]], Sequence[Operation]]) -> None:
    """Move some neighbours into a block. The last op that `make` gives for it has their results."""
    home, following, results, block = ops[0].parent, ops[-1].next_op, _used_later(ops), Block()
    assert home is not None
    block.add_ops(home.detach_op(op) for op in ops)
    uses = [[use for use in each.uses if not block.is_ancestor(use.operation)] for each in results]
    new = make(block, results)
    home.insert_ops_before(new, following) if following else home.add_ops(new)
    for result, own in zip(new[-1].results, uses, strict=True):
        for use in own:
            use.operation.operands[use.index] = result


def _in_region(*ops: Operation) -> None:
    def make(block: Block, results: list[SSAValue]) -> list[Operation]:
        block.add_op(scf.YieldOp(*results))
        return [scf.ExecuteRegionOp([each.type for each in results], Region(block))]

    _enclose(ops, make)


def _in_constant_switch(*ops: Operation) -> None:
    def make(block: Block, _: list[SSAValue]) -> list[Operation]:
        block.add_op(scf.YieldOp())
        selector, cases = _constant(2, IndexType()), DenseArrayBase.from_list(i64, [0, 2])
        default, other = (Region(Block([scf.YieldOp()])) for _ in range(2))
        return [selector, scf.IndexSwitchOp(selector, cases, default, [other, Region(block)], [])]

    _enclose(ops, make)


def _in_callee(*ops: Operation) -> None:
    caller = function_of(ops[0])
    assert caller is not None and caller.parent is not None
    module = caller.parent

    def make(block: Block, results: list[SSAValue]) -> list[Operation]:
        block.add_op(func.ReturnOp(*results))
        given: dict[SSAValue, SSAValue] = {}
        for op in block.walk():
            for index, value in enumerate(op.operands):
                if not block.is_ancestor(value.owner):
                    if value not in given:
                        given[value] = block.insert_arg(value.type, len(block.args))
                    op.operands[index] = given[value]
        name, types = f"outlined_{len(module.ops)}", [each.type for each in results]
        module.add_op(func.FuncOp(name, (block.arg_types, types), Region(block), "private"))
        return [func.CallOp(name, list(given), types)]

    _enclose(ops, make)


def _holds_jumps(op: Operation) -> bool:
    return isinstance(op.parent_op(), func.FuncOp | scf.ExecuteRegionOp)


def _as_jumps(op: Operation, lower: Callable[[Block, Block], Iterable[Block]]) -> None:
    """`lower` ends the block that led to an op, and gives the blocks between that and the one after."""
    if not _holds_jumps(op):
        _in_region(op)
    before = op.parent
    assert before is not None and before.parent is not None and op.next_op is not None
    after = before.split_before(op.next_op, arg_types=op.result_types)
    for result, argument in zip(op.results, after.args, strict=True):
        result.replace_all_uses_with(argument)
    before.detach_op(op)
    before.parent.insert_block_before(list(lower(before, after)), after)
    op.erase()


def _for_as_jumps(loop: scf.ForOp) -> None:
    def lower(before: Block, after: Block) -> list[Block]:
        body = loop.body.detach_block(0)
        test = Block(arg_types=body.arg_types)
        before.add_op(cf.BranchOp(test, loop.lb, *loop.iter_args))
        test.add_op(more := arith.CmpiOp(test.args[0], loop.ub, "slt"))
        test.add_op(cf.ConditionalBranchOp(more, body, test.args, after, test.args[1:]))
        body.add_op(cf.BranchOp(test, *_next_count(loop, body)))
        return [test, body]

    _as_jumps(loop, lower)


def _for_rotated(loop: scf.ForOp) -> None:
    """With a guard before it and its test at the end, as LLVM leaves a loop."""

    def lower(before: Block, after: Block) -> list[Block]:
        body = loop.body.detach_block(0)
        for block, values in ((before, [loop.lb, *loop.iter_args]), (body, _next_count(loop, body))):
            block.add_op(more := arith.CmpiOp(values[0], loop.ub, "slt"))
            block.add_op(cf.ConditionalBranchOp(more, body, values, after, values[1:]))
        return [body]

    _as_jumps(loop, lower)


def _for_with_break(loop: scf.ForOp) -> None:
    """With two ways out: the test at its top, and a break at the end of its last iteration."""

    def lower(before: Block, after: Block) -> list[Block]:
        body = loop.body.detach_block(0)
        test, values = Block(arg_types=body.arg_types), _next_count(loop, body)
        before.add_op(cf.BranchOp(test, loop.lb, *loop.iter_args))
        for block, onward, passed in ((test, body, test.args), (body, test, values)):
            block.add_op(ended := arith.CmpiOp(passed[0], loop.ub, "sge"))
            block.add_op(cf.ConditionalBranchOp(ended, after, passed[1:], onward, passed))
        return [test, body]

    _as_jumps(loop, lower)


def _while_as_jumps(loop: scf.WhileOp) -> None:
    def lower(before: Block, after: Block) -> list[Block]:
        test, body = (region.detach_block(0) for region in loop.regions)
        before.add_op(cf.BranchOp(test, *loop.operands))
        more, *passed = _take_yield(test)
        test.add_op(cf.ConditionalBranchOp(more, body, passed, after, passed))
        body.add_op(cf.BranchOp(test, *_take_yield(body)))
        return [test, body]

    _as_jumps(loop, lower)


def _arms(branch: scf.IfOp) -> list[Block]:
    return [each.detach_block(0) if each.blocks else Block([scf.YieldOp()]) for each in branch.regions]


def _if_negated(branch: scf.IfOp) -> None:
    then, otherwise = map(Region, _arms(branch))
    opposite = arith.XOrIOp(branch.cond, true := _constant(1, i1))
    Rewriter.replace_op(branch, [true, opposite, scf.IfOp(opposite, branch.result_types, otherwise, then)])


def _if_as_index_switch(branch: scf.IfOp) -> None:
    then, otherwise = map(Region, _arms(branch))
    selector = arith.IndexCastOp(wide := arith.ExtUIOp(branch.cond, i32), IndexType())
    new = scf.IndexSwitchOp(
        selector, DenseArrayBase.from_list(i64, [0]), then, [otherwise], branch.result_types
    )
    Rewriter.replace_op(branch, [wide, selector, new])


def _if_as_jumps(branch: scf.IfOp, *, switch: bool = False) -> None:
    def lower(before: Block, after: Block) -> list[Block]:
        then, otherwise = arms = _arms(branch)
        for arm in arms:
            arm.add_op(cf.BranchOp(after, *_take_yield(arm)))
        if switch:
            wide, cases = (
                arith.ExtUIOp(branch.cond, i32),
                DenseIntElementsAttr.from_list(VectorType(i32, [1]), [1]),
            )
            before.add_ops([wide, cf.SwitchOp(wide, otherwise, [], cases, [then], [[]])])
        else:
            before.add_op(cf.ConditionalBranchOp(branch.cond, then, [], otherwise, []))
        return arms

    _as_jumps(branch, lower)


def _jump_to(op: Operation) -> None:
    block = op.parent
    assert block is not None
    block.add_op(cf.BranchOp(block.split_before(op)))


def _is_structure(op: Operation) -> bool:
    """Whether an op's rules, or its users', want it where it is."""
    if isinstance(op, Section | PipeInitializer):
        return True
    return any(isinstance(use.operation, PipeInitializer) for each in op.results for use in each.uses)


def _can_move(*ops: Operation) -> bool:
    """The rules of single ops look at the ops that define their operands, so only integers are handed out."""
    if ops[-1].next_op is None or any(_is_structure(inner) for op in ops for inner in op.walk()):
        return False
    return not any(
        isinstance(each, OpResult) and isinstance(each.op, Op) and each.op.purity is not Purity.PURE
        for each in _used_later(ops)
    )


def _can_outline(*ops: Operation) -> bool:
    """A pipe's id and a `set_ffts` hold in one function only, and so does the flag that makes it manual."""
    caller = function_of(ops[0])
    moved = {inner for op in ops for inner in op.walk()}
    if caller is None or not _can_move(*ops) or any(isinstance(op, PipeUse) for op in moved):
        return False
    if any(isinstance(op, CrossCoreFlagOp | SetFftsOp) for op in moved) and arch_of(caller) is not Arch.A5:
        return False
    if lane_of(ops[0]) is None and any(isinstance(op, Section) for op in caller.walk()):
        return False
    ordering = {op for op in caller.walk() if isinstance(op, FlagOp | BufferLock)}
    return not ordering or bool(ordering & moved and ordering - moved)


class _Rule(NamedTuple):
    apply: Callable[..., None]
    suits: Callable[..., object]
    takes_several: bool = False


def _on(kind: type[Operation], apply: Callable[[Any], None]) -> _Rule:
    return _Rule(apply, lambda op: isinstance(op, kind) and op.next_op)


REWRITES = {
    "for-as-while": _on(scf.ForOp, _for_as_while),
    "for-as-countdown": _on(scf.ForOp, _for_as_countdown),
    "for-as-jumps": _on(scf.ForOp, _for_as_jumps),
    "for-rotated": _on(scf.ForOp, _for_rotated),
    "for-with-break": _on(scf.ForOp, _for_with_break),
    "while-as-jumps": _on(scf.WhileOp, _while_as_jumps),
    "if-negated": _on(scf.IfOp, _if_negated),
    "if-as-index-switch": _on(scf.IfOp, _if_as_index_switch),
    "if-as-jumps": _on(scf.IfOp, _if_as_jumps),
    "if-as-switch-of-jumps": _on(scf.IfOp, lambda branch: _if_as_jumps(branch, switch=True)),
    "jump-to-next-op": _Rule(_jump_to, _holds_jumps),
    "in-execute-region": _Rule(_in_region, _can_move, True),
    "in-constant-switch": _Rule(
        _in_constant_switch, lambda *ops: _can_move(*ops) and not _used_later(ops), True
    ),
    "in-callee": _Rule(_in_callee, _can_outline, True),
}
_MOST_PLACES, _MOST_MOVED = 256, 12


def _from(op: Operation, count: int) -> list[Operation]:
    """An op and those after it, short of its block's last."""
    ops = [op]
    while len(ops) < count and (following := ops[-1].next_op) and following.next_op:
        ops.append(following)
    return ops


def apply_rewrites(module: ModuleOp, rewrites: Iterable[Rewrite]) -> list[str]:
    """Gives the names of those that found a place."""
    done = []
    for name, place, count in rewrites:
        rule = REWRITES[name]
        starts = [op for op in module.walk() if function_of(op) and not isinstance(op, arith.ConstantOp)]
        if not rule.takes_several:
            starts = list(filter(rule.suits, starts))
        first = place % len(starts) if starts else 0
        runs = (_from(op, count if rule.takes_several else 1) for op in (*starts[first:], *starts[:first]))
        if ops := next((run for run in runs if rule.suits(*run)), None):
            rule.apply(*ops)
            done.append(name)
    return done


def rewrite_lists(least: int = 1) -> st.SearchStrategy[list[Rewrite]]:
    one = st.tuples(
        st.sampled_from(list(REWRITES)), st.integers(0, _MOST_PLACES), st.integers(1, _MOST_MOVED)
    )
    return st.lists(one, min_size=least, max_size=8)
