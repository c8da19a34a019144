"""What the loads and the stores of virtual vectors have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import IndexType
from xdsl.parser import Parser

from ptodialect.edits import DICTIONARY, TYPE, VALUE, Rewrite
from ptodialect.ir.effects import Number
from ptodialect.ir.micro.spelling import Silent
from ptodialect.ir.micro.vmi.addressing import OffsetAccess
from ptodialect.ir.micro.vmi.vocabulary import contiguous, grouped
from ptodialect.ir.micro.vocabulary import held_in, together
from ptodialect.ir.ops.pointers import OFFSET_TYPE_HISTORY
from ptodialect.ir.rules.logic import every, require, surely, unless, when
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import same_dtype
from ptodialect.ir.syntax.pieces import Draft, Plan
from ptodialect.ir.versions import UNDATED, Added, Change, Doubted, Dropped

INDICES = "i16 ui16 i32 ui32"


def holds(buffer: Term, vector: Term) -> Rule:
    return same_dtype(buffer, vector) & held_in("ub", buffer)


_stride, _block_stride, _repeat_stride, _dist_mode, _group = map(
    Ref, ("stride", "block_stride", "repeat_stride", "dist_mode", "group")
)


_THIRD_STRIDE = rf"[\w.]+ (?:{VALUE} , )*{VALUE} \[ {VALUE} \] , {VALUE}(?P<operand> , {VALUE})"


def repeat_stride_went(*, is_typed: bool) -> tuple[Change, ...]:
    """The history of an access by blocks. `is_typed` says that the text has the types of its strides."""
    fix = Rewrite(_THIRD_STRIDE, {"operand": ""})
    if is_typed:
        fix = Rewrite(
            rf"{fix.pattern}[^:{{]*(?:{DICTIONARY} )?: (?:{TYPE} , )+?i16(?P<type> , i16)",
            {"operand": "", "type": ""},
        )
    is_zero = surely(_repeat_stride.constant == 0)
    return (
        Added(
            "0.70",
            "without repeat_stride",
            _block_stride.present & _repeat_stride.absent,
            earliest=UNDATED,
            instead="add a repeat_stride of 0",
        ),
        Dropped(
            "0.70", "with a repeat_stride of 0", is_zero, earliest=UNDATED, instead="leave it out", fix=fix
        ),
        Dropped(
            "0.70",
            "with another repeat_stride",
            _repeat_stride.present & ~is_zero,
            earliest=UNDATED,
            instead="add that many 32-byte blocks to the offset",
        ),
    )


def distributes(vectors: Term) -> Rule:
    """The ways of addressing that `vload` and `vstore` share."""
    count = vectors.count.called("the number of vectors")
    return require(
        together(_group, _stride),
        when(_repeat_stride.present, _block_stride.present),
        when(_block_stride.present & _repeat_stride.absent, _group.absent),
        when(_block_stride.present, _dist_mode.absent),
        when(_dist_mode == "dintlv", count == 2, every(vectors, rule=contiguous)),
        unless(_dist_mode == "dintlv", count == 1),
        grouped(vectors[0], _group),
    )


class WithGroup(Silent):
    """A lone stride is that of the groups if there are any, and else that of the blocks."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        (stride,) = draft.operands["stride"]
        # An index is no stride of blocks, and the rules say best what it lacks.
        types = [value.type for value in parser.ssa_values.get(stride.operand_name, ())]
        if "group" not in draft.properties and types != [IndexType()]:
            parser.raise_error("a stride needs the attribute group")

    def fits(self, plan: Plan) -> bool:
        return "group" in plan.op.properties


class Distributing(OffsetAccess):
    """An access whose options choose how it is addressed."""

    history = (
        *repeat_stride_went(is_typed=False),
        Doubted("0.70", "with dist_mode", _dist_mode.present),
        *OFFSET_TYPE_HISTORY,
    )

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
