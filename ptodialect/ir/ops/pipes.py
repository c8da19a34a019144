"""Pipes between a cube core and its vector cores, as kernels write them: named by an id."""

from __future__ import annotations

from typing import ClassVar

from xdsl.ir import SSAValue

from ptodialect.ir.fields import gives, operand, optional, prop, reads
from ptodialect.ir.kinds import I32, I64, INDEX, PTR, TENSOR_VIEW, TILE
from ptodialect.ir.op import Core
from ptodialect.ir.ops.clauses import NamedOperands, NamedProperties
from ptodialect.ir.ops.fixpipe import fixpipe_consumer, fixpipe_is_whole, fixpipe_producer, fixpipe_pushes
from ptodialect.ir.ops.pipe_base import (
    BOTH_WAYS,
    EITHER_WAY_SINCE,
    ENTRY,
    Claim,
    Direction,
    Free,
    NumberedInitializer,
    PipeUse,
    Pop,
    Push,
    dir_mask,
    fills_slot,
    function_of,
    no_withheld_options,
    numbered_initializer,
    odd_split,
    of_pipe,
    on_lane,
    picks_sub_block,
    pop_pipe,
    push_pipe,
    slot_size,
    split,
    splits_evenly,
    uneven_pop,
)
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.ops.tile_views import dynamic_valid
from ptodialect.ir.rules.logic import advise, choose, is_a3, on_a5, require, when
from ptodialect.ir.rules.query_cache import ops_in
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.surroundings import inside, placed
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import same_dtype, same_shape
from ptodialect.ir.target import Arch

ONE_WAY_SLOTS = 8
TWO_WAY_SLOTS = 4

_NUMBERS = "{[?id = #id, ?]split = #split}"
_SUB_BLOCK = "[? aiv_subblockid(%aiv_subblockid)?]"
_tile = Ref("tile")


def _has_own_id(op: NumberedInitializer) -> bool:
    return len(ops_in(function_of(op), NumberedInitializer, id=op.id)) <= 1


class InitializePipe(NumberedInitializer):
    slot_num = optional(prop(I32))
    local_slot_num = optional(prop(I32))
    gm_slot_buffer = optional(operand(PTR))
    gm_slot_tensor = optional(operand(TENSOR_VIEW))
    c2v_consumer_buf = optional(operand(I32))
    v2c_consumer_buf = optional(operand(I32))
    syntax = "{$settings}($buffers){attrs}"
    directives = {
        "settings": NamedProperties(
            "id", "dir_mask", "slot_size", "slot_num", "local_slot_num", "nosplit", "acc_push_epilogue"
        ),
        "buffers": NamedOperands("gm_slot_buffer", "gm_slot_tensor", "c2v_consumer_buf", "v2c_consumer_buf"),
    }
    _tiles_to_vector = require(
        v2c_consumer_buf.absent,
        when(c2v_consumer_buf.present, dir_mask == 1, otherwise=local_slot_num.absent),
    )
    _tiles_to_cube = require(
        is_a3, dir_mask != 1, when(dir_mask == 3, c2v_consumer_buf.present, otherwise=c2v_consumer_buf.absent)
    )
    rules = require(
        no_withheld_options,
        inside("func.func"),
        placed("the only initialiser with its id in the function", _has_own_id),
        slot_size != 0,
        slot_num > 0,
        when(
            gm_slot_tensor.present,
            gm_slot_buffer.absent,
            relaxed(
                EITHER_WAY_SINCE,
                "with gm_slot_tensor and v2c_consumer_buf",
                _tiles_to_vector,
                to=special_case(v2c_consumer_buf.present, _tiles_to_cube, usually=_tiles_to_vector),
            ),
            gm_slot_tensor.rank >= 1,
            fills_slot(gm_slot_tensor, slot_size),
            otherwise=(
                when(dir_mask != 2, c2v_consumer_buf.present),
                when(dir_mask != 1, v2c_consumer_buf.present),
            ),
        ),
        on_a5(local_slot_num.absent),
        local_slot_num.between(
            1,
            choose(
                (slot_num.present, slot_num), (dir_mask == 3, TWO_WAY_SLOTS), otherwise=ONE_WAY_SLOTS
            ).called("the slot count"),
        ),
    )

    @property
    def slots(self) -> int:
        return self.slot_num or (TWO_WAY_SLOTS if self.dir_mask == BOTH_WAYS else ONE_WAY_SLOTS)

    @property
    def local_slots(self) -> int:
        return self.local_slot_num or self.slots

    @property
    def global_ring(self) -> SSAValue | None:
        return self.gm_slot_buffer or self.gm_slot_tensor

    def is_in_place(self, arch: Arch) -> bool:
        return arch is Arch.A5 and self.gm_slot_tensor is None

    def consumer_buffer(self, direction: Direction) -> SSAValue | None:
        return self.c2v_consumer_buf if direction is Direction.CUBE_TO_VECTOR else self.v2c_consumer_buf


class AicInitializePipeOp(InitializePipe):
    """Set up the cube core's end of the pipe `id`, a ring of `slot_num` slots of `slot_size` bytes.

    `dir_mask` is 1 for cube to vector, 2 for vector to cube and 3 for both; `slot_num` defaults to 8, or to 4
    for both. Pops land in the consumer buffer of their direction. With `gm_slot_tensor` alone, entries are
    views of slots in global memory.
    """

    name = "pto.aic_initialize_pipe"
    affinity = Core.CUBE
    rules = require(on_lane(Core.CUBE), fixpipe_producer)


class AivInitializePipeOp(InitializePipe):
    """Set up a vector core's end of the pipe `id`, with the same settings as `pto.aic_initialize_pipe`."""

    name = "pto.aiv_initialize_pipe"
    affinity = Core.VECTOR
    rules = require(on_lane(Core.VECTOR), fixpipe_consumer)


_slot_view = of_pipe("gm_slot_tensor")
_has_ring = _slot_view.present | of_pipe("gm_slot_buffer").present


def _matches_slot(entry: Term) -> Rule:
    return when(
        entry.is_a(TENSOR_VIEW),
        ~odd_split,
        _slot_view.present,
        same_dtype(_slot_view, entry),
        same_shape(_slot_view, entry),
    )


class NumberedUse(PipeUse):
    """A step on the pipe that the function initialises with this `id`."""

    id = prop(I32, default=0, stored=False)
    heading: ClassVar[Direction]
    rules = require(
        no_withheld_options,
        id >= 0,
        placed("in a function that initialises a pipe with this id", lambda op: op.initializer is not None),
    )

    @property
    def initializer(self) -> NumberedInitializer | None:
        return numbered_initializer(self, self.id)

    @property
    def direction(self) -> Direction:
        return self.heading


class _ToVector(NumberedUse):
    heading = Direction.CUBE_TO_VECTOR
    rules = require(
        of_pipe("dir_mask").among(1, 3),
        when(
            odd_split,
            relaxed(EITHER_WAY_SINCE, "with an odd split on a two-way pipe", of_pipe("dir_mask") == 1),
            of_pipe("c2v_consumer_buf").present,
            when(is_a3, _has_ring, otherwise=_slot_view.present),
        ),
        fixpipe_is_whole,
    )


class _ToCube(NumberedUse):
    heading = Direction.VECTOR_TO_CUBE
    rules = require(
        of_pipe("dir_mask").among(2, 3),
        relaxed(
            EITHER_WAY_SINCE,
            "with an odd split",
            advise("only data for the vector cores splits unevenly", split <= 2),
            to=require(is_a3, of_pipe("v2c_consumer_buf").present, _has_ring),
        ),
    )


class _Claim(NumberedUse, Claim):
    entry = gives(TENSOR_VIEW)
    syntax = _NUMBERS + "{attrs} -> !entry"
    rules = require(_matches_slot(entry))

    @property
    def payload(self) -> SSAValue:
        return self.entry


class TAllocToAivOp(_Claim, _ToVector):
    """Wait for a free slot in global memory, for the cube core to fill and push."""

    name = "pto.talloc_to_aiv"
    affinity = Core.CUBE
    rules = require(on_lane(Core.CUBE))


class TAllocToAicOp(_Claim, _ToCube):
    """Wait for a free slot in global memory, for a vector core to fill and push."""

    name = "pto.talloc_to_aic"
    affinity = Core.VECTOR
    rules = require(on_lane(Core.VECTOR))


class _Push(NumberedUse, Push):
    tile = reads(ENTRY, only=_tile.is_a(TILE))
    runs_on = push_pipe(tile)
    rules = require(_matches_slot(tile))

    @property
    def payload(self) -> SSAValue:
        return self.tile


class TPushToAivOp(_Push, _ToVector):
    """Send a tile, or a slot that was filled in place, to the vector cores. Waits while the ring is full.

    `split` shares it between the two: 0 not at all, 1 by rows, 2 by columns, and 3 and 4 likewise for an odd
    extent, of which the first core takes the larger part.
    """

    name = "pto.tpush_to_aiv"
    syntax = "(%tile : !tile) " + _NUMBERS + "{attrs}"
    affinity = Core.CUBE
    rules = require(on_lane(Core.CUBE), splits_evenly(_tile), fixpipe_pushes(_tile))


class TPushToAicOp(_Push, _ToCube):
    """Send a tile, or a slot that was filled in place, to the cube core. Waits while the ring is full.

    With `split` 1 or 2, each vector core sends half the rows or columns; `aiv_subblockid` says which half
    where that is not the core's own.
    """

    name = "pto.tpush_to_aic"
    aiv_subblockid = optional(operand(I64))
    syntax = "(%tile : !tile) " + _NUMBERS + _SUB_BLOCK + "{attrs}"
    affinity = Core.VECTOR
    rules = require(on_lane(Core.VECTOR), picks_sub_block(_tile))


class NumberedPop(NumberedUse, Pop):
    """A pop whose result is a new tile or view, with the valid extents `valid_row` and `valid_col`."""

    valid_row = optional(operand(INDEX))
    valid_col = optional(operand(INDEX))
    tile = gives(ENTRY)
    runs_on = pop_pipe(tile)
    rules = require(
        _matches_slot(tile),
        when(
            valid_row.present,
            valid_col.present,
            tile.is_a(TILE),
            dynamic_valid(tile),
            otherwise=valid_col.absent,
        ),
    )

    @property
    def payload(self) -> SSAValue:
        return self.tile


class TPopFromAicOp(NumberedPop, _ToVector):
    """Wait for the cube core's oldest push, and give this vector core's part of it."""

    name = "pto.tpop_from_aic"
    aiv_subblockid = optional(operand(I64))
    syntax = "[?(%valid_row, %valid_col)?] " + _NUMBERS + _SUB_BLOCK + "{attrs} -> !tile"
    affinity = Core.VECTOR
    rules = require(
        when(odd_split, NumberedPop.valid_row.present), on_lane(Core.VECTOR), picks_sub_block(_tile)
    )


class TPopFromAivOp(NumberedPop, _ToCube):
    """Wait for the vector cores' oldest push, and give it whole."""

    name = "pto.tpop_from_aiv"
    syntax = "[?(%valid_row, %valid_col)?] " + _NUMBERS + "{attrs} -> !tile"
    affinity = Core.CUBE
    history = (uneven_pop(require()),)
    rules = require(on_lane(Core.CUBE))


class _Free(NumberedUse, Free):
    entry = optional(operand(ENTRY))
    syntax = "[?(%entry : !entry)?] " + _NUMBERS + "{attrs}"
    rules = require(_matches_slot(entry))

    @property
    def payload(self) -> SSAValue | None:
        return self.entry


class TFreeFromAicOp(_Free, _ToVector):
    """Give the oldest popped slot back to the cube core. What was popped must not be used again."""

    name = "pto.tfree_from_aic"
    affinity = Core.VECTOR
    rules = require(on_lane(Core.VECTOR))


class TFreeFromAivOp(_Free, _ToCube):
    """Give the oldest popped slot back to the vector cores. What was popped must not be used again."""

    name = "pto.tfree_from_aiv"
    affinity = Core.CUBE
    rules = require(on_lane(Core.CUBE))
