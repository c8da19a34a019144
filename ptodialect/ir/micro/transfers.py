"""Transfers between memories that carry their own loops and padding.

`nburst(count, source stride, destination stride)` repeats a burst, and each `loop(...)` repeats all that
comes before it.
"""

from __future__ import annotations

import re

from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from ptodialect.ir.fields import operand, optional, prop, variadic
from ptodialect.ir.kinds import I1, I64
from ptodialect.ir.micro.copies import BufferCopy, PointerCopy, inwards, l1_to_ub, ub_to_l1, within_ub
from ptodialect.ir.micro.enums import FractalLoad
from ptodialect.ir.micro.kinds import PAD_VALUE
from ptodialect.ir.micro.spelling import COMMA, Means, loose_form, next_word
from ptodialect.ir.micro.vocabulary import (
    destination,
    held_in,
    in_global,
    not_negative,
    same_itemsize,
    source,
    together,
    within,
)
from ptodialect.ir.op import Core
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import combinations, same
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.ir.syntax.template import one_of

_LOOP_FIELDS = ("loop_counts", "loop_src_strides", "loop_dst_strides")


def _loops(plan: Plan) -> list[tuple[SSAValue, ...]]:
    return list(zip(*(plan.values[key] for key in _LOOP_FIELDS), strict=True))


class _Loops(Piece):
    """Any number of `loop(%count, %source_stride, %destination_stride)`."""

    keys = _LOOP_FIELDS

    def parse(self, parser: Parser, draft: Draft) -> None:
        loops: list[list[UnresolvedOperand]] = []
        while next_word(parser) in ("loop", "loop1", "loop2"):
            start = parser.pos
            parser.parse_identifier()
            loops.append(
                parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_unresolved_operand)
            )
            if len(loops[-1]) != len(self.keys):
                parser.raise_error("a loop has a count, a source stride and a destination stride", start)
        draft.operands |= {key: [loop[index] for loop in loops] for index, key in enumerate(self.keys)}

    def print(self, printer: Printer, plan: Plan) -> None:
        for loop in _loops(plan):
            printer.print_string(" loop")
            with printer.in_parens():
                printer.print_list(loop, printer.print_ssa_value)

    def fits(self, plan: Plan) -> bool:
        return len({len(plan.values[key]) for key in self.keys}) == 1


class _LoopTypes(Piece):
    """`, loop i64, i64, i64` for each loop."""

    typed = _LOOP_FIELDS

    def parse(self, parser: Parser, draft: Draft) -> None:
        types: dict[str, list[Attribute]] = {key: [] for key in self.typed}
        for _ in draft.operands[self.typed[0]]:
            parser.parse_punctuation(",")
            if not re.fullmatch(r"loop\d*", next_word(parser) or ""):
                parser.raise_error("expected 'loop' and the types of a loop")
            parser.parse_identifier()
            for key in self.typed:
                if key != self.typed[0]:
                    parser.parse_punctuation(",")
                types[key].append(parser.parse_type())
        draft.types |= types

    def print(self, printer: Printer, plan: Plan) -> None:
        for loop in _loops(plan):
            printer.print_string(", loop ")
            printer.print_list((value.type for value in loop), printer.print_attribute)


_NBURST = " nburst(%n_burst, %nburst_src_stride, %nburst_dst_stride)"
_BURST = "%source, %destination, %len_burst"


class Looping(BufferCopy):
    syntax = loose_form(_BURST, f"{_NBURST}$loops{{attrs}} : !*$loop_types")
    directives = {**COMMA, "loops": _Loops(), "loop_types": _LoopTypes()}
    rules = require(same(*(Ref(key).count for key in _LOOP_FIELDS)))


class MteGmUbOp(Looping):
    """Load bursts of `len_burst` bytes from gm to ub, padding each if `pad_value` is given."""

    name = "pto.mte_gm_ub"
    l2_cache_ctl = operand(I64)
    len_burst = operand(I64)
    n_burst = operand(I64)
    nburst_src_stride = operand(I64)
    nburst_dst_stride = operand(I64)
    loop_counts = variadic(operand(I64))
    loop_src_strides = variadic(operand(I64))
    loop_dst_strides = variadic(operand(I64))
    pad_value = optional(operand(PAD_VALUE))
    left_padding_count = optional(operand(I64))
    right_padding_count = optional(operand(I64))
    syntax = loose_form(
        "%source, %destination, %l2_cache_ctl, %len_burst",
        f"{_NBURST}$loops[? pad(%pad_value[?, %left_padding_count, %right_padding_count?])?]{{attrs}}"
        " : !*$loop_types[?, pad !pad_value[?, !left_padding_count, !right_padding_count?]?]",
    )
    affinity = Core.VECTOR
    rules = require(
        inwards,
        together(left_padding_count, right_padding_count),
        when(left_padding_count.present, pad_value.present),
    )


class MteUbGmOp(Looping):
    """Store bursts of `len_burst` bytes from ub to gm."""

    name = "pto.mte_ub_gm"
    len_burst = operand(I64)
    n_burst = operand(I64)
    nburst_src_stride = operand(I64)
    nburst_dst_stride = operand(I64)
    l2_cache_ctl = optional(operand(I64))
    loop_counts = variadic(operand(I64))
    loop_src_strides = variadic(operand(I64))
    loop_dst_strides = variadic(operand(I64))
    syntax = loose_form(_BURST, f"{_NBURST}[? l2_cache_ctl(%l2_cache_ctl)?]$loops{{attrs}} : !*$loop_types")
    affinity = Core.VECTOR
    rules = require(
        held_in("ub", source),
        in_global(destination),
        same_itemsize(source, destination),
        within(0, 15, l2_cache_ctl),
    )


class CubeLooping(Looping):
    len_burst = operand(I64)
    n_burst = operand(I64)
    nburst_src_stride = operand(I64)
    nburst_dst_stride = operand(I64)
    loop_counts = variadic(operand(I64))
    loop_src_strides = variadic(operand(I64))
    loop_dst_strides = variadic(operand(I64))
    affinity = Core.CUBE


class MteGmL1Op(CubeLooping):
    """Load bursts from gm to l1, keeping their layout."""

    name = "pto.mte_gm_l1"
    rules = inwards


class MteL1UbOp(CubeLooping):
    """Move bursts from l1 to ub."""

    name = "pto.mte_l1_ub"
    rules = l1_to_ub


class FromUb(PointerCopy):
    n_burst = operand(I64)
    len_burst = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)
    syntax = (
        f"{_BURST} nburst(%n_burst, %src_stride, %dst_stride){{attrs}}"
        " : !source, !destination, !n_burst, !len_burst, !src_stride, !dst_stride"
    )
    affinity = Core.VECTOR


class MteUbUbOp(FromUb):
    """Move bursts of 32-byte blocks within ub."""

    name = "pto.mte_ub_ub"
    rules = within_ub


class MteUbL1Op(FromUb):
    """Move bursts of 32-byte blocks from ub to l1."""

    name = "pto.mte_ub_l1"
    rules = ub_to_l1


class TableLoad(BufferCopy):
    len_burst = operand(I64)
    n_burst = operand(I64)
    nburst_src_gap = operand(I64)
    nburst_dst_gap = operand(I64)
    syntax = loose_form(_BURST, " nburst(%n_burst, %nburst_src_gap, %nburst_dst_gap){attrs} : !*")
    directives = COMMA
    affinity = Core.CUBE
    rules = require(held_in("l1", source))


class MteL1BtOp(TableLoad):
    """Move biases from l1 to the bias table. 16-bit floats are widened."""

    name = "pto.mte_l1_bt"
    rules = require(
        held_in("bt", destination),
        combinations((source, destination), ("f16 bf16 f32", "f32"), ("int32", "int32")),
    )


class MteL1FbOp(TableLoad):
    """Move the fixpipe's parameters from l1 to its buffer."""

    name = "pto.mte_l1_fb"
    rules = require(held_in("fb", destination))


def _fractal_form(mode: FractalLoad) -> str:
    return loose_form(
        f"%source, %destination, ${mode}",
        ", shape(%n_value, %d_value), src_layout(%src_inner_stride[?, %src_outer_stride?])"
        ", dst_group(%group_count, %dst_loop2_stride, %dst_loop3_stride, %dst_loop4_stride)"
        ", ctrl(%l2_cache_ctrl, %smallc0_en){attrs}"
        f" : !source, !destination, {mode}, shape !n_value, !d_value"
        ", src_layout(!src_inner_stride[?, !src_outer_stride?])"
        ", dst_group !group_count, !dst_loop2_stride, !dst_loop3_stride, !dst_loop4_stride"
        ", ctrl !l2_cache_ctrl, !smallc0_en",
    )


class MteGmL1FracOp(BufferCopy):
    """Load `group_count` matrices of `n_value` by `d_value` from gm into NZ fractals in l1."""

    name = "pto.mte_gm_l1_frac"
    n_value = operand(I64)
    d_value = operand(I64)
    src_inner_stride = operand(I64)
    group_count = operand(I64)
    dst_loop2_stride = operand(I64)
    dst_loop3_stride = operand(I64)
    dst_loop4_stride = operand(I64)
    l2_cache_ctrl = operand(I64)
    smallc0_en = operand(I1)
    src_outer_stride = optional(operand(I64))
    mode = prop(FractalLoad)
    syntax = one_of(*map(_fractal_form, FractalLoad))
    directives = {**COMMA, **{case.value: Means("mode", case) for case in FractalLoad}}
    affinity = Core.CUBE
    rules = require(
        inwards,
        group_count.constant > 0,
        not_negative(
            src_inner_stride, src_outer_stride, dst_loop2_stride, dst_loop3_stride, dst_loop4_stride
        ),
        when(smallc0_en.constant != 0, within(0, 4, d_value)),
    )
