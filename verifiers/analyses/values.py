"""What is known about a function's integers: constants, ranges and affine forms. Computed on demand."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import inf

from xdsl.dialects.builtin import IntegerAttr, IntegerType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ptodialect._xdsl import operands_of
from ptodialect.analysis.integers.affine import ONE, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.arithmetic import BINARY, PREDICATES, Arithmetic
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import BLOCK_PARAMETERS
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.hardware import VECTOR_CORES_PER_BLOCK
from ptodialect.ir.ops.allocation import Allocation, TAssignOp
from ptodialect.ir.ops.structure import BlockQuery, GetBlockIdxOp, GetSubBlockIdxOp
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.analyses.lazy import Lazy
from ptodialect.verifiers.program import Program

Extents = tuple[Affine | None, Affine | None]

COUNTED_LOOPS = ("scf.for", "pto.parallel_for")
LOOPS = frozenset((*COUNTED_LOOPS, "scf.while", "scf.parallel", "affine.for"))
_LONGEST_VIEW_CHAIN = 32
_CASTS = frozenset(("index_cast", "index_castui", "extsi", "extui", "trunci"))
_SIGNED_CASTS = ("arith.index_cast", "arith.extsi")


def values_of(program: Program, function: FuncOp) -> Values:
    return program.analysis(Values, function)


def yielded(op: Operation, region: int, index: int) -> SSAValue | None:
    """What a one-block region of `op` passes on in that position."""
    blocks = op.regions[region].blocks
    last = blocks[0].last_op if len(blocks) == 1 else None
    return operands_of(last)[index] if last is not None and index < len(operands_of(last)) else None


def _width(value: SSAValue) -> int:
    return value.type.bitwidth if isinstance(value.type, IntegerType) else 64


def _is_trip_count(value: SSAValue, casts: int = 2) -> bool:
    """Whether a loop counts from 0 up to it. Nobody passes such an argument a negative number."""
    for use in value.uses:
        op = use.operation
        if op.name in COUNTED_LOOPS:
            if use.index == 1 and literal_integer(operands_of(op)[0]) == 0:
                return True
        elif casts and op.name in _SIGNED_CASTS and _is_trip_count(op.results[0], casts - 1):
            return True
    return False


def _wrapped(number: int, bits: int) -> int:
    if bits <= 1:
        return number & 1
    half = 1 << (min(bits, 64) - 1)
    return (number + half) % (2 * half) - half


class Values:
    """A value in a loop is described within one iteration. An `i1` is 0 or 1."""

    def __init__(
        self,
        program: Program,
        function: FuncOp,
        caller: Values | None = None,
        call: Operation | Sequence[SSAValue] = (),
    ) -> None:
        """With a `caller`, the arguments are its values: a call's operands, or those given."""
        self.program = program
        self.function = function
        self.arithmetic: Arithmetic = caller.arithmetic if caller else Arithmetic()
        self._queries: dict[str, Affine] = caller._queries if caller else {}
        self._forms = Lazy(self._compute, self.unknown)
        self._loops: dict[Block | None, tuple[Operation, ...]] = {None: ()}
        self._live: dict[Block | None, bool] = {None: True}
        self._counters: dict[Operation, Symbol] = {}
        self._valid: dict[SSAValue, Extents] = {}
        self._float_tests: dict[tuple[object, ...], Affine] = {}
        self._outer_loops: tuple[Operation, ...] = ()
        if caller is None:
            return
        arguments = operands_of(call) if isinstance(call, Operation) else call
        self._forms.update(zip(function.args, map(caller.affine, arguments), strict=False))
        if isinstance(call, Operation):
            self._outer_loops = caller._outer_loops + caller.loops_around(call)
            self._valid.update(
                zip(function.args, (caller.valid_shape(tile, call) for tile in arguments), strict=False)
            )

    def affine(self, value: SSAValue) -> Affine:
        if (form := self._forms.get(value)) is None:
            literal = literal_integer(value)
            form = self._forms[value] if literal is None else Affine(_wrapped(literal, _width(value)))
            self._forms[value] = form
        return form

    def constant(self, value: SSAValue) -> int | None:
        return self.affine(value).known

    def range(self, value: SSAValue) -> Range:
        return self.affine(value).range

    def unknown(self, value: SSAValue, span: Range = Range()) -> Affine:  # noqa: B008
        """A new symbol, which may change wherever `value` is defined anew."""
        owner = value.owner
        loops = self._outer_loops + self._loops_of(owner if isinstance(owner, Block) else owner.parent)
        return Affine.of(Symbol(value, Range(0, 1) if _width(value) == 1 else span, loops))

    def loops_around(self, op: Operation) -> tuple[Operation, ...]:
        """Outermost first."""
        return self._loops_of(op.parent)

    def trips(self, loop: Operation) -> Range:
        """How often a loop's body runs."""
        if loop.name not in COUNTED_LOOPS:
            return Range(0, inf)
        lower, upper, step = map(self.affine, operands_of(loop)[:3])
        (least, most), (short, long) = upper.minus(lower).range, step.range
        low = 0 if least <= 0 else 1 if long == inf else -(-least // max(long, 1))
        high = 0 if most <= 0 else inf if most == inf else -(-most // max(short, 1))
        # The blocks share the iterations of a parallel loop, so that one block may get none.
        return Range(low if loop.name == "scf.for" else 0, high)

    def counter(self, loop: Operation) -> Symbol | None:
        """The symbol that is 0 in a loop's first iteration. None unless the loop counts, and can repeat."""
        if loop.name in COUNTED_LOOPS:
            self.affine(loop.regions[0].block.args[0])
        return self._counters.get(loop)

    def can_run(self, op: Operation) -> bool:
        """False in an arm that is never taken and in a loop that never runs."""
        if (live := self._live.get(op.parent)) is not None:
            return live
        blocks, block = [], op.parent
        while block is not None and block not in self._live:
            blocks.append(block)
            block = block.parent_block()
        live = self._live[block]
        for block in reversed(blocks):
            outer = block.parent_op()
            if live and outer is not None and outer.name == "scf.if":
                live = self.constant(operands_of(outer)[0]) != int(block.parent is not outer.regions[0])
            elif live and outer is not None and outer.name in COUNTED_LOOPS:
                live = self.trips(outer).high > 0
            self._live[block] = live
        return live

    @cached_property
    def order(self) -> dict[Operation, int]:
        """Each op's place in the text of the function."""
        return {op: index for index, op in enumerate(self.program.ops(self.function))}

    def latest(self, definition: SSAValue, changes: Sequence[Operation], at: Operation) -> Operation | None:
        """Which of a value's definition and some ops, in text order, surely ran last before `at`."""
        index = bisect_left(changes, self.order[at], key=self.order.__getitem__)
        last = changes[index - 1] if index else definition.owner
        if not isinstance(last, Operation) or last.parent is None or len(self.function.body.blocks) > 1:
            return None
        if last.parent is not at.parent and not last.parent.is_ancestor(at):
            return None
        repeated = self.loops_around(at)[len(self.loops_around(last)) :]
        if repeated and index < len(changes) and repeated[0] in self.loops_around(changes[index]):
            return None
        return last

    def handle(self, tile: SSAValue) -> SSAValue:
        """The tile itself, where it goes by the name that a `pto.tassign` gave it."""
        return self._handles.get(tile, tile)

    @cached_property
    def _handles(self) -> dict[SSAValue, SSAValue]:
        handles: dict[SSAValue, SSAValue] = {}
        for op in ops_of(self.program, self.function, TAssignOp):
            handles[op.results[0]] = handles.get(operands_of(op)[0], operands_of(op)[0])
        return handles

    def is_reshaped(self, tile: SSAValue) -> bool:
        """Whether some op changes the tile's valid shape."""
        return tile in self._reshapings

    def valid_shape(self, tile: SSAValue, at: Operation) -> Extents:
        """A tile's valid rows and columns as `at` sees them."""
        if (extents := self._valid.get(tile)) is not None and tile not in self._reshapings:
            return extents
        for _ in range(_LONGEST_VIEW_CHAIN):
            type = getattr(tile.type, "slot", tile.type)
            if not isinstance(type, TileBufType):
                break
            rows, cols = type.valid
            if rows is not None and cols is not None:
                return Affine(rows), Affine(cols)
            tile = self.handle(tile)
            changes = self._reshapings.get(tile)
            source = self.latest(tile, changes, at) if changes else tile.owner
            if source is not None and source is not tile.owner:
                assert isinstance(source, Operation)
                return self.affine(operands_of(source)[1]), self.affine(operands_of(source)[2])
            if not isinstance(source, Operation):
                return self._valid.get(tile) or self._given(type, ())
            if (extents := self._valid.get(tile)) is not None:
                return extents
            if isinstance(source, Allocation):
                extents = self._given(type, operands_of(source)[-type.valid.count(None) :])
            elif (row := getattr(source, "valid_row", None)) is not None:
                extents = self.affine(row), self.affine(source.valid_col)  # type: ignore[attr-defined]
            elif source.name in ("pto.multi_tile_get", "pto.bitcast"):
                tile, at = operands_of(source)[0], source
                continue
            else:
                extents = self._given(type, ())
            self._valid[tile] = extents
            return extents
        return None, None

    def _given(self, type: TileBufType, operands: Iterable[SSAValue]) -> Extents:
        forms = map(self.affine, operands)
        rows, cols = [next(forms, None) if extent is None else Affine(extent) for extent in type.valid]
        return rows, cols

    @cached_property
    def _reshapings(self) -> dict[SSAValue, list[Operation]]:
        changes: dict[SSAValue, list[Operation]] = {}
        for op in self.program.ops(self.function):
            if op.name == "pto.set_validshape":
                changes.setdefault(operands_of(op)[0], []).append(op)
        return changes

    def _loops_of(self, block: Block | None) -> tuple[Operation, ...]:
        if (loops := self._loops.get(block)) is not None:
            return loops
        blocks = []
        while block is not None and block not in self._loops:
            blocks.append(block)
            block = block.parent_block()
        loops = self._loops[block]
        for block in reversed(blocks):
            if (outer := block.parent_op()) is not None and outer.name in LOOPS:
                loops = (*loops, outer)
            self._loops[block] = loops
        return loops

    def _query(self, name: str, value: SSAValue) -> Affine:
        if name not in self._queries:
            if name == GetBlockIdxOp.name:
                symbol = Symbol(value, Range(0, inf), role=Role.BLOCK)
            elif name == GetSubBlockIdxOp.name:
                symbol = Symbol(value, Range(0, VECTOR_CORES_PER_BLOCK - 1), role=Role.SUB_BLOCK)
            else:
                symbol = Symbol(value, Range(1, inf))
            self._queries[name] = Affine.of(symbol)
        return self._queries[name]

    def _compute(self, value: SSAValue) -> Affine:
        if isinstance(value, BlockArgument):
            return self._argument(value)
        if not isinstance(value, OpResult):
            return self.unknown(value)
        op = value.op
        dialect, _, name = op.name.partition(".")
        if dialect == "arith":
            return self._arith(name, op, value)
        if isinstance(op, BlockQuery):
            return self._query(op.name, value)
        if (
            op.name == "scf.if"
            and (then := yielded(op, 0, value.index))
            and (other := yielded(op, 1, value.index))
        ):
            arms = [self.affine(operands_of(op)[0]), self.affine(then), self.affine(other)]
            return self.arithmetic.apply("select", *arms)
        if op.name == "scf.for" and (step := self._increment(op, value.index)) is not None:
            low, high = self.trips(op)
            if low == high or not step:
                return self.affine(operands_of(op)[3 + value.index]).plus(int(low) * step)
        return self._observed(op, value) or self.unknown(value)

    def _observed(self, op: Operation, value: OpResult) -> Affine | None:
        """The result of an op that reports what other ops were given."""
        if op.name in ("pto.get_validshape", "pto.tile_valid_rows", "pto.tile_valid_cols"):
            return self.valid_shape(operands_of(op)[0], op)[value.index or op.name.endswith("cols")]
        if op.name in ("pto.reserve_buffer", "pto.import_reserved_buffer"):
            base = getattr(getattr(op, "reservation", op), "base", None)
            return None if base is None else Affine(base)
        if op.name == "pto.get_tensor_view_dim" and isinstance(view := operands_of(op)[0].owner, Operation):
            extents = getattr(view, "shape", None) or getattr(view, "sizes", ())
            axis = self.constant(operands_of(op)[1])
            return self.affine(extents[axis]) if axis is not None and 0 <= axis < len(extents) else None
        return None

    def _arith(self, name: str, op: Operation, value: SSAValue) -> Affine:
        bits = _width(value)
        if name in _CASTS:
            form, before = self.affine(operands_of(op)[0]), _width(operands_of(op)[0])
            unsigned = name.endswith("ui") and bits > before
            if before == 1:
                return form if unsigned else form.times(-1)
            if not form.terms:
                return Affine(_wrapped(form.constant % 2**before if unsigned else form.constant, bits))
            low, high = form.range
            if unsigned and low < 0:
                return self.unknown(value, Range(0, inf))
            # Indices go through i32 as a matter of course; a narrower type is meant to cut them.
            fits = bits >= min(before, 32) or (
                bits > 1 and -(2 ** (bits - 1)) <= low and high < 2 ** (bits - 1)
            )
            return form if fits else self.unknown(value)
        if name == "cmpi" and isinstance(predicate := op.properties.get("predicate"), IntegerAttr):
            name = PREDICATES[predicate.value.data]
        elif name == "cmpf":
            key = (*operands_of(op), *op.properties.values(), self.loops_around(op))
            return self._float_tests.setdefault(key, self.unknown(value))
        elif name not in BINARY and name != "select":
            return self.unknown(value)
        if name not in ("select", "eq", "ne", "andi", "ori", "xori") and _width(operands_of(op)[0]) == 1:
            return self.unknown(value)
        form = self.arithmetic.apply(name, *[self.affine(operand) for operand in operands_of(op)])
        return form if form.terms else Affine(_wrapped(form.constant, bits))

    def _argument(self, value: BlockArgument) -> Affine:
        loop = value.block.parent_op()
        if loop is self.function and (query := BLOCK_PARAMETERS.get(value.name_hint)):
            return self._query(query.name, value)
        if loop is self.function and value.block.prev_block is None and _is_trip_count(value):
            return self.unknown(value, Range(0, inf))
        if loop is None or loop.name not in COUNTED_LOOPS:
            return self.unknown(value)
        if value.index:
            counter, increment = self.counter(loop), self._increment(loop, value.index - 1)
            first = self.affine(operands_of(loop)[2 + value.index])
            if counter is None or increment == 0:
                return first
            if increment is None or counter.role is not Role.ITERATION:
                return self.unknown(value)
            return first.plus(Affine.of(counter), increment)
        lower, upper, step = [self.affine(bound) for bound in operands_of(loop)[:3]]
        low, high = self.trips(loop)
        if high <= 1:
            return lower
        loops = self._outer_loops + self._loops_of(value.block)
        if step.terms or step.constant <= 0:
            counter, step = (
                Symbol(value, Range(0, upper.minus(lower).range.high - 1), loops, role=Role.PROGRESS),
                ONE,
            )
        else:
            exact = low == high or not upper.minus(lower).terms
            counter = Symbol(value, Range(0, high - 1), loops, role=Role.ITERATION, exact=exact)
        self._counters[loop] = counter
        return lower.plus(Affine.of(counter), step.constant)

    def _increment(self, loop: Operation, index: int) -> int | None:
        """The constant that each iteration adds to a carried value."""
        carried, following = loop.regions[0].block.args[index + 1], yielded(loop, 0, index)
        if following is carried:
            return 0
        if isinstance(following, OpResult) and following.op.name == "arith.addi":
            a, b = operands_of(following.op)
            return literal_integer(b) if a is carried else literal_integer(a) if b is carried else None
        return None
