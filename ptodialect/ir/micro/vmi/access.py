"""What the loads and the stores of virtual vectors have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ptodialect.ir.effects import Number
from ptodialect.ir.micro.vmi.addressing import OffsetAccess
from ptodialect.ir.micro.vmi.vocabulary import contiguous, grouped
from ptodialect.ir.micro.vocabulary import held_in, together
from ptodialect.ir.rules.logic import every, require, unless, when
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import same_dtype

INDICES = "i16 ui16 i32 ui32"


def holds(buffer: Term, vector: Term) -> Rule:
    return same_dtype(buffer, vector) & held_in("ub", buffer)


_stride, _block_stride, _repeat_stride, _dist_mode, _group = map(
    Ref, ("stride", "block_stride", "repeat_stride", "dist_mode", "group")
)


def distributes(vectors: Term) -> Rule:
    """The ways of addressing that `vload` and `vstore` share."""
    count = vectors.count.called("the number of vectors")
    return require(
        together(_group, _stride),
        together(_block_stride, _repeat_stride),
        when(_block_stride.present, _dist_mode.absent),
        when(_dist_mode == "dintlv", count == 2, every(vectors, rule=contiguous)),
        unless(_dist_mode == "dintlv", count == 1),
        grouped(vectors[0], _group),
    )


class Distributing(OffsetAccess):
    """An access whose options choose how it is addressed."""

    if TYPE_CHECKING:
        stride: Any
        dist_mode: Any
        group: Any

    def grouping(self) -> tuple[int, Number]:
        if self.group is not None:
            return self.group, self.stride
        # ptoas takes so short a vector for a value a group, unless it must be masked.
        is_short = self.dist_mode in (None, "continuous") and self.lane_count in (1, 2, 4, 8)
        return (self.lane_count, 1) if is_short and self.lanes_read().is_whole else (1, 0)
