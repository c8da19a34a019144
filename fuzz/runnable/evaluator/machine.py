"""Walks a kernel's ops on each core in turn, from one barrier to the next."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from copy import copy
from functools import partial
from types import SimpleNamespace
from typing import Any

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import SymbolTable

from ptodialect.fuzz.runnable.evaluator.formulas import COMPARISONS, TWO, Formula, apply, shift
from ptodialect.fuzz.runnable.evaluator.memory import Grid, Memory, Pointer, element_of, tile_at
from ptodialect.fuzz.runnable.evaluator.micro import COLLECTIVES, MICRO_MEANINGS, run_threads
from ptodialect.fuzz.runnable.evaluator.numbers import OPEN
from ptodialect.fuzz.runnable.evaluator.tile_ops import MEANINGS
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Space, SyncCoreType
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.ir.ops.launch import ParallelForOp
from ptodialect.ir.ops.structure import Section, SectionSimtOp
from ptodialect.ir.target import arch_of

Run = Generator[Any, None, list[Any]]
Ran = dict[Operation, Any]
"""The ops that have run, each with its fields once they have been looked up."""
_MEMORY_BYTES = 256 * 1024
_ATTENDING = {SyncCoreType.AIV_ONLY: Core.VECTOR, SyncCoreType.AIC_ONLY: Core.CUBE}
# One core runs its ops in order, so these change nothing here.
_ORDERING = "set_flag wait_flag barrier fence.barrier_all comm.build_async_session comm.wait_async_event"
_IGNORED = {f"pto.{name}" for name in _ORDERING.split()}
PREDICATES: tuple[Any, ...] = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


def _compare(predicate: str, _: object, a: int, b: int) -> int:
    if predicate.startswith("u"):
        a, b = a % 2**64, b % 2**64
    return int(COMPARISONS[predicate[-2:]](a, b))


def _unsigned(formula: Formula) -> Formula:
    return lambda element, *operands: formula(element, *map(element.encode, operands))


SCALAR_FORMULAS: dict[str, Formula] = {
    **{f"arith.{name}i": TWO[name] for name in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{f"arith.{name}si": TWO[name] for name in ("max", "min", "div", "shr")},
    **{f"arith.{name}ui": _unsigned(TWO[name]) for name in ("max", "min", "div")},
    "arith.remsi": TWO["fmod"],
    "arith.remui": _unsigned(TWO["rem"]),
    "arith.shrui": _unsigned(shift(operator.rshift)),
    "arith.floordivsi": lambda _, a, b: a // b if b else OPEN,
    "arith.ceildivsi": lambda _, a, b: -(-a // b) if b else OPEN,
}
_OTHER_SCALARS: dict[str, Formula] = {
    "arith.select": lambda _, condition, a, b: a if condition else b,
    "arith.index_cast": lambda _, x: x,
    "arith.trunci": lambda _, x: x,
    "arith.extsi": lambda _, x: x,
}


class _Core:
    def __init__(self, lane: Core, block: int, blocks: int, sub_block: int, ran: Ran) -> None:
        self.lane, self.block, self.blocks, self.ran = lane, block, blocks, ran
        self.answers = {
            "pto.get_block_idx": block,
            "pto.get_block_num": blocks,
            "pto.get_subblock_idx": sub_block,
        }
        self.values: dict[SSAValue, Any] = {}
        self.memories: dict[Space, Memory] = defaultdict(partial(Memory, _MEMORY_BYTES))
        self.registers: dict[str, Any] = {}
        self.thread = 0

    def of(self, values: Iterable[SSAValue]) -> list[Any]:
        return [self.values[value] for value in values]

    def run(self, block: Block, arguments: Sequence[Any] = ()) -> Run:
        """Yields at each barrier or collective, and returns what the block's terminator passes on."""
        self.values.update(zip(block.args, arguments, strict=True))
        for op in block.ops:
            self.ran.setdefault(op)
            if isinstance(op, scf.YieldOp | scf.ConditionOp | ReturnOp):
                return self.of(op.operands)
            if isinstance(op, SyncAllOp) or op.name in COLLECTIVES:
                yield op
            elif op.name in MICRO_MEANINGS:
                self.values.update(zip(op.results, self._micro(op), strict=False))
            elif isinstance(op, CallOp):
                callee = SymbolTable.lookup_symbol(op, op.callee)
                assert isinstance(callee, FuncOp)
                yield from self.run(callee.body.block, self.of(op.operands))
            elif op.regions:
                self.values.update(zip(op.results, (yield from self._enter(op)), strict=True))
            else:
                self.values.update(dict.fromkeys(op.results, self._compute(op)))
        return []

    def _enter(self, op: Operation) -> Run:
        operands = self.of(op.operands)
        first, *others = (region.first_block or Block() for region in op.regions)
        if isinstance(op, scf.IfOp):
            return (yield from self.run(first if operands[0] else others[0]))
        if isinstance(op, scf.ForOp):
            carried = operands[3:]
            for i in range(*operands[:3]):
                carried = yield from self.run(first, [i, *carried])
            return carried
        if isinstance(op, scf.WhileOp):
            while (passed := (yield from self.run(first, operands)))[0]:
                operands = yield from self.run(others[0], passed[1:])
            return passed[1:]
        if isinstance(op, ParallelForOp):
            iterations = range(*operands)
            chunk = -(-len(iterations) // self.blocks)
            for k, i in enumerate(iterations):
                if (k % self.blocks if op.parallel_stride_pattern else k // chunk) == self.block:
                    yield from self.run(first, [i])
        elif op.name == "pto.vecscope":
            yield from self.run(first)
        elif isinstance(op, SectionSimtOp):
            threads = [self._thread(number) for number in range(op.dim_x)]
            run_threads(op, [(thread.values, thread.run(first)) for thread in threads])
        elif not isinstance(op, Section):
            raise NotImplementedError(f"the evaluator has no model of {op.name}")
        elif op.affinity is self.lane:
            yield from self.run(first)
        return []

    def _thread(self, number: int) -> _Core:
        thread = copy(self)
        thread.thread, thread.values = number, dict(self.values)
        return thread

    def _micro(self, op: Any) -> tuple[Any, ...]:
        its = self._fields(op)
        its.core, its.operands = self, self.of(op.operands)
        its.types, its.operand_types = op.result_types, op.operand_types
        result = MICRO_MEANINGS[op.name](its)
        return result if len(op.results) > 1 else (result,)

    def _compute(self, op: Operation) -> Any:
        if op.name in self.answers or op.name in _IGNORED:
            return self.answers.get(op.name)
        if isinstance(op, Op):
            fields = self._fields(op)
            return MEANINGS[op.name](fields) if op.name in MEANINGS else self._view(op, fields)
        element, operands = element_of(op.results[0].type), self.of(op.operands)
        if isinstance(op, arith.ConstantOp) and isinstance(op.value, IntegerAttr | FloatAttr):
            return element.fit(op.value.value.data)
        if isinstance(op, arith.CmpiOp):
            return apply(partial(_compare, PREDICATES[op.predicate.value.data]), element, *operands)
        if found := SCALAR_FORMULAS.get(op.name) or _OTHER_SCALARS.get(op.name):
            return apply(found, element, *operands)
        raise NotImplementedError(f"the evaluator has no model of {op.name}")

    def _fields(self, op: Op) -> Any:
        if (known := self.ran[op]) is None:
            known = self.ran[op] = {key: getattr(op, key) for key in op.declaration().fields}
            known["arch"] = arch_of(op)
        fields = known | {"sources": []}
        for field in op.declaration().operands:
            if (given := known[field.key]) is not None:
                fields[field.key] = self.of(given) if isinstance(given, tuple) else self.values[given]
                if field.access in (AccessMode.NONE, AccessMode.READ):
                    fields["sources"].append(fields[field.key])
        return SimpleNamespace(**fields)

    def _view(self, op: Op, its: Any) -> Grid:
        made: Any = op.results[0].type if op.results else None
        match op.name:
            case "pto.make_tensor_view":
                down, across = its.strides
                return Grid(
                    its.ptr.memory,
                    its.ptr.element,
                    its.ptr.start,
                    lambda i, j: i * down + j * across,
                    *its.shape,
                )
            case "pto.partition_view":
                return Grid.window(its.source, *its.offsets, *its.sizes)
            case "pto.subview":
                return Grid.window(its.source, *its.offsets, *made.valid)
            case "pto.treshape" | "pto.bitcast":
                return tile_at(its.src.memory, its.src.start, made, *made.valid)
            case "pto.alloc_tile":
                memory = Memory(made.size) if its.addr is None else self.memories[made.space]
                extents = zip(made.valid, (its.valid_row, its.valid_col), strict=True)
                return tile_at(memory, its.addr or 0, made, *(b if a is None else a for a, b in extents))
        raise NotImplementedError(f"the evaluator has no model of {op.name}")


def evaluate(
    lanes: Sequence[tuple[Core, int, FuncOp]], blocks: int, arguments: Sequence[Pointer]
) -> set[Operation]:
    """Run each (kind of core, sub-block, function) of a block on every block. Gives the ops that ran."""
    ran: Ran = {}
    runs = [
        (lane, _Core(lane, block, blocks, sub_block, ran).run(function.body.block, arguments))
        for block in range(blocks)
        for lane, sub_block, function in lanes
    ]
    waiting = [next(run, None) for _, run in runs]
    while any(waiting):
        for kind in SyncCoreType:
            due = [
                k
                for k, (lane, _) in enumerate(runs)
                if lane is Core.SHARED or _ATTENDING.get(kind, lane) is lane
            ]
            if due and all((at := waiting[k]) and at.core_type is kind for k in due):
                break
        else:
            raise RuntimeError("the cores wait at different barriers")
        for k in due:
            waiting[k] = next(runs[k][1], None)
    return set(ran)
