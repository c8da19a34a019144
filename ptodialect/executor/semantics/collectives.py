"""Collectives, in which a root reads or writes a view for each member of a group."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from ptodialect.executor.elements import Array
from ptodialect.executor.faults import by, invalid, out_of_bounds
from ptodialect.executor.machine.cores import Blocking, CoreState
from ptodialect.executor.machine.memory import View
from ptodialect.executor.registry import F, semantics
from ptodialect.executor.semantics.barriers import BarrierState
from ptodialect.ir.enums import CollEngine, ReduceOp

_REDUCTIONS = {ReduceOp.SUM: np.add, ReduceOp.MAX: np.maximum, ReduceOp.MIN: np.minimum}


def _slices(whole: Array, members: list[Array]) -> list[Array]:
    """Each member's rows of a tensor that holds them all. Flat members lie end to end."""
    shape, count = members[0].shape, len(members)
    if whole.ndim == 2 and len(shape) == 1:
        shape = (1, *shape)
    axis = max(len(shape) - 2, 0)
    slices = [
        whole[(slice(None),) * axis + (slice(n * shape[axis], (n + 1) * shape[axis]),)]
        for n in range(count if whole.ndim == len(shape) else 0)
    ]
    if not slices or slices[-1].shape != shape:
        raise out_of_bounds(f"a {by(whole.shape)} view does not hold {count} parts of {by(shape)}")
    return slices


def _same_shape(*arrays: Array) -> None:
    if other := [array.shape for array in arrays if array.shape != arrays[0].shape]:
        raise invalid(f"one view is {by(arrays[0].shape)}, but another is {by(other[0])}")


def _broadcast(src: Array, group: list[Array], how: ReduceOp | None) -> None:
    _same_shape(src, *group)
    values = src.copy()
    for member in group:
        member[...] = values


def _scatter(src: Array, group: list[Array], how: ReduceOp | None) -> None:
    for member, part in zip(group, _slices(src.copy(), group), strict=True):
        member[...] = part.reshape(member.shape)


def _gather(dst: Array, group: list[Array], how: ReduceOp | None) -> None:
    for part, values in zip(_slices(dst, group), [m.copy() for m in group], strict=True):
        part[...] = values


def _reduce(dst: Array, group: list[Array], how: ReduceOp | None) -> None:
    _same_shape(dst, *group)
    dst[...] = reduce(_REDUCTIONS[how or ReduceOp.SUM], group)


_Work = Callable[[Array, list[Array], ReduceOp | None], None]


def _collective(name: str, work: _Work, own: str) -> Callable[[F], F]:
    return semantics(
        name,
        given={
            "work": lambda op: work,
            "own": lambda op: getattr(op, own),
            "outward": lambda op: own == "src",
            "how": lambda op: getattr(op, "reduce_op", None),
        },
        note="With the CCU and several ranks, every rank must reach it, and the root's operands count.",
    )


@_collective("pto.comm.tbroadcast", _broadcast, "src")
@_collective("pto.comm.tscatter", _scatter, "src")
@_collective("pto.comm.tgather", _gather, "dst")
@_collective("pto.comm.treduce", _reduce, "dst")
def collective(
    core: CoreState,
    work: _Work,
    own: View,
    group: tuple[View, ...],
    outward: bool,
    how: ReduceOp | None,
    root: int,
    coll_engine: CollEngine,
) -> Blocking[None]:
    machine = core.machine
    # With vector cores only the root calls. With the CCU every rank does.
    barrier = None
    if coll_engine is CollEngine.CCU and machine.ranks > 1:
        if root >= machine.ranks:
            raise invalid(f"the root is rank {root}, but there are only {machine.ranks}")
        barrier = machine.shared.setdefault(("ccu", core.block_idx, core.subblock_idx), BarrierState())
        yield from barrier.meet(core, machine.ranks, "the collective")
    if barrier is None or core.launch.rank == root:
        members = [member.whole(writing=outward) for member in group]
        _same_shape(*members)
        work(own.whole(writing=not outward), members, how)
        if core.monitor is not None:
            core.monitor.catch_up()
    if barrier is not None:
        yield from barrier.meet(core, machine.ranks, "the end of the collective")
