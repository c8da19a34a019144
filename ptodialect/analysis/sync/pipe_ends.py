"""Which initialiser on the cube core and which on the vector cores are the two ends of one pipe."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from xdsl.dialects.func import FuncOp

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.kernels import Kernel
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.ir.op import Core
from ptodialect.ir.ops.pipe_base import Direction, PipeInitializer, PipeUse, lane_of
from ptodialect.ir.ops.reserved import ImportReservedBufferOp, ReserveBufferOp


class Ends(NamedTuple):
    pairs: dict[PipeInitializer, PipeInitializer]
    """The cube core's end, by the vector cores' end. One outside any section is both."""
    unpaired: dict[Core, list[PipeInitializer]]


def reservation_of(initializer: PipeInitializer, direction: Direction) -> ReserveBufferOp | None:
    address = initializer.consumer_buffer(direction) if direction in initializer.directions else None
    owner = None if address is None else address.owner
    if isinstance(owner, ImportReservedBufferOp):
        return owner.reservation
    return owner if isinstance(owner, ReserveBufferOp) else None


def flag_base(initializer: PipeInitializer) -> int | None:
    return getattr(initializer, "flag_base", None)


def pipe_name(initializer: PipeInitializer | None) -> str:
    return "the pipe" if initializer is None or initializer.pipe_id is None else f"pipe {initializer.pipe_id}"


def _uses(program: AnalysisManager, function: FuncOp) -> dict[PipeInitializer | None, list[PipeUse]]:
    found: dict[PipeInitializer | None, list[PipeUse]] = {}
    for op in ops_of(program, function, PipeUse):
        found.setdefault(op.initializer, []).append(op)
    return found


def uses_in(program: AnalysisManager, function: FuncOp, initializer: PipeInitializer) -> list[PipeUse]:
    return program.analysis(_uses, function).get(initializer, [])


# What two ends have in common, the most telling first.
_MARKS: tuple[Callable[[PipeInitializer], Hashable], ...] = (
    lambda end: reservation_of(end, Direction.CUBE_TO_VECTOR),
    lambda end: reservation_of(end, Direction.VECTOR_TO_CUBE),
    flag_base,
    lambda end: end.pipe_id,
    lambda end: True if end.pipe_id is None else None,
)


def _ends(program: AnalysisManager, functions: tuple[FuncOp, ...]) -> Ends:
    ends = Ends({}, {Core.CUBE: [], Core.VECTOR: []})
    for function in program.analysis(CallGraph).reached_from(functions):
        for end in ops_of(program, function, PipeInitializer):
            if lane := lane_of(end):
                ends.unpaired[lane].append(end)
            else:
                ends.pairs[end] = end
    for mark in _MARKS:
        groups: dict[Hashable, dict[Core, list[PipeInitializer]]] = {}
        for lane, waiting in ends.unpaired.items():
            for end in waiting:
                groups.setdefault(mark(end), {}).setdefault(lane, []).append(end)
        for key, group in groups.items():
            if key is not None and list(map(len, group.values())) == [1, 1]:
                ends.pairs[group[Core.VECTOR][0]] = group[Core.CUBE][0]
        taken = {*ends.pairs, *ends.pairs.values()}
        for waiting in ends.unpaired.values():
            waiting[:] = [end for end in waiting if end not in taken]
    return ends


def ends_of(program: AnalysisManager, kernel: Kernel) -> Ends:
    return program.analysis(_ends, kernel.functions)
