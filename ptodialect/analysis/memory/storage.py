"""The on-chip storage that a schedule sets aside, and when each tile is in use."""

from __future__ import annotations

from functools import cached_property
from math import inf
from typing import NamedTuple

from xdsl.ir import SSAValue

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.memory.targets import Target, tile_place
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.ir.ops.allocation import Allocation, TAssignOp
from ptodialect.ir.ops.reserved import ReserveBufferOp


class Buffer(NamedTuple):
    step: Step
    """An allocation, a `pto.tassign` or a reservation."""
    place: Footprint

    @property
    def value(self) -> SSAValue:
        value: SSAValue = self.step.op.results[0]
        return value

    @property
    def root(self) -> SSAValue:
        return self.step.result.root if isinstance(self.step.result, Target) else self.value


class Storage:
    """`program.analysis(Storage, schedule)`."""

    def __init__(self, program: AnalysisManager, schedule: Schedule) -> None:
        self.schedule = schedule

    @cached_property
    def tiles(self) -> list[Buffer]:
        """Every allocation, and every new address of a tile. A multi-tile buffer may be several."""
        tiles: list[Buffer] = []
        for step in self.schedule.steps_of(Allocation, TAssignOp):
            assert isinstance(step.result, Target)
            if not step.result.place.exact and (planned := getattr(step.op, "planned_addresses", None)):
                tiles += (
                    Buffer(step, tile_place(step.op.tile_type, None, Affine(start))) for start in planned
                )
            else:
                tiles.append(Buffer(step, step.result.place))
        return tiles

    @cached_property
    def places(self) -> dict[SSAValue, Footprint]:
        """All the bytes of each allocation."""
        return {buffer.root: buffer.place for buffer in reversed(self.tiles)}

    @cached_property
    def reserved(self) -> list[Buffer]:
        steps = ((step, step.op) for step in self.schedule.steps_of(ReserveBufferOp))
        return [
            Buffer(
                step,
                Footprint(
                    op.space, op.addr if op.base is None else None, Affine(op.base or 0), op.size, (), True
                ),
            )
            for step, op in steps
            if op.size > 0
        ]

    @cached_property
    def users(self) -> dict[SSAValue, list[Step]]:
        """The steps that touch each tile or a view of it, in order."""
        users: dict[SSAValue, list[Step]] = {}
        for step in self.schedule.accessing:
            for use in step.uses:
                users.setdefault(use.target.root, []).append(step)
        return users

    def lifetime(self, root: SSAValue) -> tuple[float, float]:
        """From a tile's first use to its last, or to the end of a loop that repeats only the last."""
        if not (users := self.users.get(root)):
            return inf, -inf
        loop = next((loop for loop in users[-1].scope.loops if loop not in users[0].scope.loops), None)
        return users[0].number, users[-1].number if loop is None else loop.end
