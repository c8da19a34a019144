"""The on-chip storage that a function sets aside, and when each tile is in use."""

from __future__ import annotations

from functools import cached_property
from math import inf
from typing import NamedTuple

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.ops.allocation import Allocation, TAssignOp
from ptodialect.ir.ops.reserved import ReserveBufferOp
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.analyses.footprints import (
    Footprint,
    Footprints,
    footprints_of,
    tile_footprint,
    viewed_by,
)


class Buffer(NamedTuple):
    op: Operation
    """An allocation, a `pto.tassign` or a reservation."""
    place: Footprint

    @property
    def value(self) -> SSAValue:
        return self.op.results[0]


class Storage:
    """`program.analysis(Storage, function)`."""

    def __init__(self, program: AnalysisManager, function: FuncOp) -> None:
        self.program = program
        self.function = function
        self.footprints = footprints_of(program, function)
        self.values = self.footprints.values
        self._roots: dict[SSAValue, SSAValue] = {}

    @cached_property
    def tiles(self) -> list[Buffer]:
        return tiles_in(self.footprints)

    @cached_property
    def reserved(self) -> list[Buffer]:
        return [
            Buffer(
                op,
                Footprint(
                    op.space, op.addr if op.base is None else None, Affine(op.base or 0), op.size, exact=True
                ),
            )
            for op in ops_of(self.program, self.function, ReserveBufferOp)
            if op.size > 0
        ]

    def root(self, value: SSAValue) -> SSAValue:
        """The tile that a value is, or is a view of."""
        path = []
        while value not in self._roots:
            path.append(value)
            source = (
                None if isinstance(value.owner, Allocation) else viewed_by(value) or self.values.handle(value)
            )
            if source is None or source is value:
                self._roots[value] = value
            else:
                value = source
        root = self._roots[value]
        self._roots.update(dict.fromkeys(path, root))
        return root

    @cached_property
    def users(self) -> dict[SSAValue, list[Operation]]:
        """The ops that touch each tile or a view of it, in order."""
        users: dict[SSAValue, list[Operation]] = {}
        for op, uses in self.footprints.accesses:
            for use in uses:
                users.setdefault(self.root(use.value), []).append(op)
        return users

    @cached_property
    def writers(self) -> dict[SSAValue, list[Operation]]:
        """The ops that write each tile or a view of it, in order."""
        writers: dict[SSAValue, list[Operation]] = {}
        for op, uses in self.footprints.accesses:
            for use in uses:
                if AccessMode.WRITE in use.access:
                    writers.setdefault(self.root(use.value), []).append(op)
        return writers

    def end_of(self, op: Operation) -> int:
        """The place in the text of the last op inside this one."""
        while inner := next(
            (b.last_op for r in reversed(op.regions) for b in reversed(r.blocks) if b.last_op), None
        ):
            op = inner
        return self.values.order[op]

    def lifetime(self, tile: SSAValue) -> tuple[float, float]:
        """From a tile's first use to its last, or to the end of a loop that repeats only the last."""
        users = self.users.get(self.root(tile))
        if not users:
            return inf, -inf
        around_first = self.values.loops_around(users[0])
        loop = next((loop for loop in self.values.loops_around(users[-1]) if loop not in around_first), None)
        return self.values.order[users[0]], self.end_of(loop or users[-1])


def tiles_in(footprints: Footprints) -> list[Buffer]:
    """Every allocation that can run, and every new address of a tile. A multi-tile buffer may be several."""
    program, function, values = footprints.program, footprints.function, footprints.values
    tiles: list[Buffer] = []
    for op in ops_of(program, function, Allocation):
        places = footprints.of(op.results[0], op)
        tiles += (Buffer(op, place) for place in places if not place.lost and values.can_run(op))
    for move in ops_of(program, function, TAssignOp):
        if isinstance(type := move.result.type, TileBufType) and values.can_run(move):
            tiles.append(Buffer(move, tile_footprint(type, None, values.affine(move.addr))))
    return tiles
