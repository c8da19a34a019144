"""Transfers between memories that carry their own loops and padding.

`nburst(count, source stride, destination stride)` repeats a burst, and each `loop(...)` repeats all that
comes before it.
"""

from __future__ import annotations

import re
from typing import Any

from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from ptodialect.ir.effects import Extent, Number
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import Operand, operand, optional, prop, variadic
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import I1, I64
from ptodialect.ir.micro.addresses import rows_apart
from ptodialect.ir.micro.copies import (
    FB_UNIT_BYTES,
    BufferCopy,
    FromGlobal,
    InBursts,
    IntoBiasTable,
    IntoFractals,
    PointerCopy,
    ToGlobal,
    bursts_apart,
    in_blocks,
    inwards,
    l1_to_ub,
    margins_of,
    pitched,
    source_rows_apart,
    ub_to_l1,
    whole_blocks_on_a3,
    within_ub,
)
from ptodialect.ir.micro.enums import FractalLoad
from ptodialect.ir.micro.geometry import Bursts, FractalLayout, Repeat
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
from ptodialect.ir.rules.logic import every, require, when
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import combinations, same
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.target import Arch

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


_src_stride, _dst_stride = Ref("nburst_src_stride"), Ref("nburst_dst_stride")


def _looped(pointer: Term, pitch: Term, loop_strides: Ref) -> Rule:
    """The demands on a transfer to or from gm, given its on-chip side."""
    return require(
        pitched(pointer, pitch),
        bursts_apart(_src_stride, _dst_stride),
        every(
            Ref("loop_counts"),
            loop_strides,
            rule=lambda trips, stride: (
                (trips.constant >= 0) & when(trips.constant > 1, stride.constant.multiple_of(BLOCK_BYTES))
            ),
        ),
    )


_loaded = require(_looped(destination, _dst_stride, Ref("loop_dst_strides")))


class Looping(InBursts, BufferCopy):
    syntax = loose_form(_BURST, f"{_NBURST}$loops{{attrs}} : !*$loop_types")
    directives = {**COMMA, "loops": _Loops(), "loop_types": _LoopTypes()}
    rules = require(same(*(Ref(key).count for key in _LOOP_FIELDS)))

    def loops(self) -> list[Repeat]:
        return [Repeat(*loop) for loop in zip(*(getattr(self, key) for key in _LOOP_FIELDS), strict=True)]

    def bursts(self) -> Bursts:
        length, *burst = map(self.operand, ("len_burst", "n_burst", _src_stride.key, _dst_stride.key))
        return Bursts(length, (Repeat(*burst), *self.loops()))


class MteGmUbOp(FromGlobal, Looping):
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
    library = require(
        _loaded,
        within(0, 255, left_padding_count, right_padding_count),
        when(pad_value.absent, whole_blocks_on_a3),
    )

    def margins(self) -> tuple[Number, Number]:
        return margins_of(self.destination, self.left_padding_count, self.right_padding_count)

    @property
    def pads(self) -> bool:
        return self.pad_value is not None


class MteUbGmOp(ToGlobal, Looping):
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
    library = require(_looped(source, _src_stride, Ref("loop_src_strides")), whole_blocks_on_a3)


class CubeLooping(Looping):
    len_burst = operand(I64)
    n_burst = operand(I64)
    nburst_src_stride = operand(I64)
    nburst_dst_stride = operand(I64)
    loop_counts = variadic(operand(I64))
    loop_src_strides = variadic(operand(I64))
    loop_dst_strides = variadic(operand(I64))
    affinity = Core.CUBE


class MteGmL1Op(FromGlobal, CubeLooping):
    """Load bursts from gm to l1, keeping their layout."""

    name = "pto.mte_gm_l1"
    rules = inwards
    library = _loaded


class MteL1UbOp(CubeLooping):
    """Move bursts of 32-byte blocks from l1 to ub. `nburst` has gaps in blocks, a loop strides in bytes."""

    name = "pto.mte_l1_ub"
    rules = l1_to_ub
    runs_on = Pipe.MTE1
    library = require(in_blocks(_src_stride, _dst_stride))

    def bursts(self) -> Bursts:
        gaps = self.nburst_src_stride, self.nburst_dst_stride
        return Bursts.gapped(self.n_burst, self.len_burst, *gaps, BLOCK_BYTES).inside(*self.loops())


class FromUb(InBursts, PointerCopy):
    n_burst = operand(I64)
    len_burst = operand(I64)
    src_stride = operand(I64)
    dst_stride = operand(I64)
    syntax = (
        f"{_BURST} nburst(%n_burst, %src_stride, %dst_stride){{attrs}}"
        " : !source, !destination, !n_burst, !len_burst, !src_stride, !dst_stride"
    )
    affinity = Core.VECTOR
    library = require(in_blocks(src_stride, dst_stride))

    def bursts(self) -> Bursts:
        return Bursts.gapped(self.n_burst, self.len_burst, self.src_stride, self.dst_stride, BLOCK_BYTES)


class MteUbUbOp(FromUb):
    """Move bursts of 32-byte blocks within ub."""

    name = "pto.mte_ub_ub"
    rules = within_ub
    runs_on = Pipe.V


class MteUbL1Op(FromUb):
    """Move bursts of 32-byte blocks from ub to l1."""

    name = "pto.mte_ub_l1"
    rules = ub_to_l1
    runs_on = Pipe.MTE3


class TableLoad(InBursts, BufferCopy):
    len_burst = operand(I64)
    n_burst = operand(I64)
    nburst_src_gap = operand(I64)
    nburst_dst_gap = operand(I64)
    syntax = loose_form(_BURST, " nburst(%n_burst, %nburst_src_gap, %nburst_dst_gap){attrs} : !*")
    directives = COMMA
    affinity = Core.CUBE
    rules = require(held_in("l1", source))
    library = require(in_blocks(nburst_src_gap, nburst_dst_gap))
    unit_bytes = BLOCK_BYTES

    def bursts(self) -> Bursts:
        return Bursts.gapped(
            self.n_burst, self.len_burst, self.nburst_src_gap, self.nburst_dst_gap, self.unit_bytes
        )


class MteL1BtOp(IntoBiasTable, TableLoad):
    """Move 32-byte blocks of biases from l1 to the bias table. 16-bit floats are widened."""

    name = "pto.mte_l1_bt"
    rules = require(
        held_in("bt", destination),
        combinations((source, destination), ("f16 bf16 f32", "f32"), ("int32", "int32")),
    )


class MteL1FbOp(TableLoad):
    """Move the fixpipe's parameters from l1 to its buffer, in units of 64 bytes."""

    name = "pto.mte_l1_fb"
    rules = require(held_in("fb", destination))
    runs_on = Pipe.FIX
    unit_bytes = FB_UNIT_BYTES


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


class MteGmL1FracOp(IntoFractals, BufferCopy):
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
    library = require(
        within(0, 0xFFFF, group_count, dst_loop2_stride, dst_loop3_stride, dst_loop4_stride),
        when(
            mode == FractalLoad.ND2NZ,
            source_rows_apart(n_value, d_value, src_inner_stride),
            otherwise=source_rows_apart(d_value, n_value, src_inner_stride),
        ),
        when(
            (dst_loop2_stride.constant == 1) & (d_value.constant * source.itemsize > BLOCK_BYTES),
            rows_apart(n_value.constant, dst_loop3_stride.constant, n_value.constant, "32-byte blocks"),
        ),
    )

    def layout(self) -> FractalLayout:
        shape = self.n_value, self.d_value, self.src_inner_stride, self.src_outer_stride or 0
        strides = self.dst_loop2_stride, self.dst_loop3_stride, self.dst_loop4_stride
        return FractalLayout.of(*shape, self.group_count, *strides)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return self.fractal_extent(field, self.layout(), self.mode is FractalLoad.DN2NZ, self.smallc0_en)
