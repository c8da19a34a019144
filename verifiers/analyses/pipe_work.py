"""The steps of one op that has no control flow, from its declaration."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from math import prod
from typing import Any, NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ptodialect.analysis.integers.affine import ONE, Affine
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.origins import incoming
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Pipe
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.comm import AsyncTransfer, Collective, CommBuildAsyncSessionOp, RemoteCopy, SignalOp
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, CrossCoreSet
from ptodialect.ir.ops.flags import BufferLock, BufferRelease, FenceBarrierAllOp, PipeBarrier, TSyncOp
from ptodialect.ir.ops.pipe_base import Claim, PipeUse, Pop, Push
from ptodialect.ir.ops.structure import TrapOp
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.analyses.footprints import Footprints, Places, Use
from ptodialect.verifiers.analyses.steps import EVERYTHING, Borrow, Bytes, Handover, Order, Stop
from ptodialect.verifiers.analyses.values import Values, yielded
from ptodialect.verifiers.program import Program

_STAGED = tuple(permutations((Pipe.MTE2, Pipe.MTE3), 2))
_REDUCED = (*_STAGED, (Pipe.MTE2, Pipe.V), (Pipe.V, Pipe.MTE2), (Pipe.V, Pipe.MTE3))
_MOST_CHOICES = 8


class Work(NamedTuple):
    """An access to one of several sets of bytes, each under a condition."""

    pipe: Pipe
    writes: bool
    choices: list[tuple[Affine, Bytes]]


Part = Work | Order | Borrow | Handover | Stop


def _pipes(program: Program) -> dict[tuple[Any, ...], Pipe | None]:
    return {}


def _pipe_of(op: Op, footprints: Footprints) -> Pipe | None:
    if (pipe := type(op).runs_on) is None or isinstance(pipe, Pipe):
        return pipe
    arch, known = footprints.program.arch(footprints.function), footprints.program.analysis(_pipes)
    key = (type(op), arch, *[id(value.type) for value in op.operands], *op.properties.items())
    if key not in known:
        known[key] = op.pipe_of(arch)
    return known[key]


def parts_of(op: Op, footprints: Footprints, lane: Core | None) -> Iterator[Part]:
    if op.micro or isinstance(op, TSyncOp):
        yield EVERYTHING
    elif isinstance(op, PipeBarrier):
        yield Order(op.drained, op.drained)
    elif isinstance(op, FenceBarrierAllOp):
        drained = (Pipe.MTE2, Pipe.MTE3, Pipe.FIX) if lane is Core.CUBE else (Pipe.ALL,)
        yield from (Order(pipe, Pipe.ALL) for pipe in drained)
    elif isinstance(op, BufferLock):
        yield Handover(op.pipe, number(op.lock_id, footprints.values), isinstance(op, BufferRelease))
    elif isinstance(op, CrossCoreFlagOp):
        sets = isinstance(op, CrossCoreSet)
        yield Handover(op.pipe if sets else Pipe.ALL, None, sets)
    elif isinstance(op, TrapOp):
        yield Stop()
    elif isinstance(op, RemoteCopy | Collective):
        yield from _staged(op, footprints)
    elif isinstance(op, AsyncTransfer | CommBuildAsyncSessionOp):
        yield from _session(op)
    elif isinstance(op, PipeUse):
        yield from _ring(op, footprints)
    elif not isinstance(op, SignalOp) and (pipe := _pipe_of(op, footprints)):
        # With a phase, the matrix unit and the fixpipe wait for each other block by block.
        phase = getattr(op, "st_phase", None) or getattr(op, "acc_phase", None)
        if phase is not None and phase.name != "UNSPECIFIED":
            yield Order(Pipe.FIX if pipe is Pipe.M else Pipe.M, pipe)
        uses = footprints.uses(op)
        yield from (_work(op, use, pipe, AccessMode.WRITE in use.access, footprints) for use in uses)


def number(id: int | SSAValue, values: Values) -> Affine:
    return Affine(id) if isinstance(id, int) else values.affine(id)


def _staged(op: Op, footprints: Footprints) -> Iterator[Part]:
    """MTE2 fills the staging tiles and MTE3 empties them, with flags of the op's own both ways."""
    uses = footprints.uses(op)
    stages = [use for use in uses if AccessMode.SCRATCH in use.access]
    reduces = hasattr(op, "reduce_op")
    yield Borrow(op, _REDUCED if reduces else _STAGED, range(len(stages)))
    for use in uses:
        if AccessMode.SCRATCH in use.access or AccessMode.WRITE not in use.access:
            yield _work(op, use, Pipe.MTE2, AccessMode.SCRATCH in use.access, footprints)
    yield from (Order(Pipe.MTE2, Pipe.V), Order(Pipe.V, Pipe.MTE3)) if reduces else ()
    yield Order(Pipe.MTE2, Pipe.MTE3)
    for use in uses:
        if AccessMode.WRITE in use.access:
            yield _work(op, use, Pipe.MTE3, AccessMode.SCRATCH not in use.access, footprints)
    yield Order(Pipe.MTE3, Pipe.MTE2)


def _session(op: AsyncTransfer | CommBuildAsyncSessionOp) -> Iterator[Part]:
    builder = op.session.owner
    if isinstance(builder, CommBuildAsyncSessionOp):
        yield Borrow(op, _STAGED, range(first := builder.sync_id or 0, first + 1))


def _ring(op: PipeUse, footprints: Footprints) -> Iterator[Part]:
    """What comes back from the other core may come after all that was sent to it."""
    pipe, tile = _pipe_of(op, footprints), op.payload
    if isinstance(op, Pop | Claim):
        yield Handover(Pipe.ALL, None, False)
    if tile is not None and isinstance(tile.type, TileBufType) and pipe not in (None, Pipe.S):
        places = footprints.valid_part(tile, op)
        yield Work(pipe, isinstance(op, Pop), [(ONE, Bytes(place)) for place in places if len(places) == 1])
    if isinstance(op, Push):
        yield Handover(pipe or Pipe.ALL, None, True)


def _work(op: Op, use: Use, pipe: Pipe, writes: bool, footprints: Footprints) -> Work:
    places, value = use.places, use.value
    whole = places == footprints.of(value, op)
    if whole:
        places = footprints.valid_part(value, op)
    somewhere = _is_windowed(op, use) or not (whole or all(place.exact for place in places))
    choices = [(ONE, places[0])] if len(places) == 1 else _choices(value, places, footprints)
    return Work(pipe, writes, [(when, Bytes(place, somewhere)) for when, place in choices])


def _is_windowed(op: Op, use: Use) -> bool:
    """An op with a row and a column index touches just a window of the larger of its tiles."""
    if getattr(op, "index_row", None) is None or not isinstance(use.value.type, TileBufType):
        return False
    rows, cols = use.value.type.shape
    shapes = [getattr(getattr(op, name).type, "shape", ()) for name in ("src", "dst")]
    return any(len(shape) == 2 and prod(shape) < rows * cols for shape in shapes)


def _is_view(op: Op) -> bool:
    return any(result.view_of is not None for result in op.declaration().results)


def _choices(value: SSAValue, places: Places, footprints: Footprints) -> list[tuple[Affine, Footprint]]:
    """Which of its places a value has under which condition. Those that cannot be told are left out."""
    while isinstance(view := value.owner, Op) and _is_view(view):
        value = view.operands[0]
    if len(roots := footprints.of(value)) != len(places):
        return []
    viewed, apply = dict(zip(roots, places, strict=True)), footprints.values.arithmetic.apply
    found, pending = [], [(ONE, value)]
    for when, each in pending:
        if len(own := footprints.of(each)) == 1:
            found += [(when, viewed[own[0]])] if own[0] in viewed else []
        elif len(pending) < _MOST_CHOICES:
            pending += ((apply("andi", when, also), source) for also, source in _sources(each, footprints))
    return found


def _sources(value: SSAValue, footprints: Footprints) -> list[tuple[Affine, SSAValue]]:
    values = footprints.values
    if isinstance(value, OpResult):
        tests = ((edge.value, *edge.guard) for edge in incoming(value) if edge.guard)
        return [
            (values.affine(test) if truth else ONE.minus(values.affine(test)), arm)
            for arm, test, truth in tests
        ]
    loop = value.block.parent_op() if isinstance(value, BlockArgument) else None
    if loop is None or loop.name != "scf.for" or (counter := _counter(loop, values)) is None:
        return []
    # Buffers that the loop rotates: in iteration k the argument has the k-th initial value of its cycle.
    cycle: list[BlockArgument] = []
    following: SSAValue | None = value
    while isinstance(following, BlockArgument) and following.block is value.owner and following not in cycle:
        cycle.append(following)
        following = yielded(loop, 0, following.index - 1)
    apply = values.arithmetic.apply
    turn = apply("remsi", counter, Affine(len(cycle))) if following is value else counter
    found = [(apply("eq", turn, Affine(k)), loop.operands[2 + arg.index]) for k, arg in enumerate(cycle)]
    if following is not None and not loop.is_ancestor(following.owner):
        found.append((apply("sge", counter, Affine(len(cycle))), following))
    return found


def _counter(loop: Operation, values: Values) -> Affine | None:
    counter = values.counter(loop)
    return Affine.of(counter) if counter and values.constant(loop.operands[2]) else None
