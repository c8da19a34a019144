"""Pipes between a cube core and its vector cores, as ptoas lowers them: named by a handle."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ptodialect.ir.enums import Space
from ptodialect.ir.fields import gives, operand, optional, prop, reads, writes
from ptodialect.ir.hardware import CROSS_CORE_FLAG_IDS
from ptodialect.ir.kinds import I32, I64, PIPE, TENSOR_VIEW, TILE
from ptodialect.ir.op import Core
from ptodialect.ir.ops.pipe_base import (
    BOTH_WAYS,
    EITHER_WAY_SINCE,
    ENTRY,
    Claim,
    Direction,
    Free,
    PipeInitializer,
    PipeUse,
    Pop,
    Push,
    dir_mask,
    fills_slot,
    in_helper,
    lane_of,
    odd_split,
    of_pipe,
    picks_sub_block,
    pop_pipe,
    push_pipe,
    slot_size,
    split,
    splits_evenly,
    uneven_pop,
)
from ptodialect.ir.rules.logic import advise, is_a3, require, when
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.surroundings import definer, placed
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import same_dtype, same_shape
from ptodialect.ir.target import Arch

FLAGS_PER_DIRECTION = 2

_SLOTS = "{dir_mask = #dir_mask, slot_size = #slot_size, slot_num = #slot_num"
# ptoas takes any comma here for the next option, so one that follows a gap goes in the dictionary.
_OPTIONS = "[?, flag_base = #flag_base[?, nosplit = #nosplit?]?]"
_PEER = "[?, %peer_local_addr : !peer_local_addr?]){attrs} -> !pipe"
_TRANSFER = "(%tile, %pipe_handle : !tile, !pipe_handle) {split = #split}"
_SUB_BLOCK = "[? aiv_subblockid(%aiv_subblockid)?]{attrs}"

_peer_addr, _handle = map(Ref, ("peer_local_addr", "pipe_handle"))
_one_buffer_each_way = when(dir_mask == 3, _peer_addr.present, otherwise=_peer_addr.absent)


class HandleInitializer(PipeInitializer):
    """An initialiser whose result is the pipe. It takes cross-core flags from `flag_base` up."""

    slot_num = prop(I32)
    flag_base = optional(prop(I32))
    pipe = gives(PIPE)
    rules = require(
        slot_size > 0,
        slot_num > 0,
        advise(
            f"each direction takes {FLAGS_PER_DIRECTION} of the {CROSS_CORE_FLAG_IDS} cross-core flags",
            when(
                dir_mask == 3,
                flag_base.between(0, CROSS_CORE_FLAG_IDS - 2 * FLAGS_PER_DIRECTION),
                otherwise=flag_base.between(0, CROSS_CORE_FLAG_IDS - FLAGS_PER_DIRECTION),
            ),
        ),
    )

    @property
    def slots(self) -> int:
        return self.slot_num

    def is_in_place(self, arch: Arch) -> bool:
        # On A5 ptoas has no two-way ring in global memory.
        return arch is Arch.A5 and (self.global_ring is None or self.dir_mask == BOTH_WAYS)

    def consumer_buffer(self, direction: Direction) -> SSAValue | None:
        second = direction is Direction.VECTOR_TO_CUBE and self.dir_mask == BOTH_WAYS
        buffers = self.declaration().values(self)["peer_local_addr" if second else "local_addr"]
        return buffers[0] if buffers and direction in self.directions else None


class InitializeL2LPipeOp(HandleInitializer):
    """Set up a pipe whose slots are in the consumer's on-chip memory, at `local_addr`.

    A two-way pipe has its vector-to-cube slots at `peer_local_addr`.
    """

    name = "pto.initialize_l2l_pipe"
    local_addr = operand()
    peer_local_addr = optional(operand())
    syntax = _SLOTS + _OPTIONS + "}(%local_addr : !local_addr" + _PEER
    rules = require(_one_buffer_each_way)


class InitializeL2G2LPipeOp(HandleInitializer):
    """Set up a pipe whose slots are in global memory, at `gm_addr`.

    Pops copy tiles to `local_addr` or, in a two-way pipe's vector-to-cube direction, to `peer_local_addr`.
    With neither, entries are views of the slots.
    """

    name = "pto.initialize_l2g2l_pipe"
    local_slot_num = optional(prop(I32))
    gm_addr = operand()
    local_addr = optional(operand())
    peer_local_addr = optional(operand())
    syntax = (
        f"{_SLOTS}[?, local_slot_num = #local_slot_num{_OPTIONS}?]}}"
        f"(%gm_addr : !gm_addr[?, %local_addr : !local_addr?]{_PEER}"
    )
    rules = require(
        when(
            local_addr.present,
            local_slot_num.between(1, HandleInitializer.slot_num),
            _one_buffer_each_way,
            otherwise=(peer_local_addr.absent, local_slot_num.absent),
        )
    )

    @property
    def local_slots(self) -> int:
        return self.local_slot_num or self.slots

    @property
    def global_ring(self) -> SSAValue:
        return self.gm_addr


_through_global_memory = definer(_handle) == InitializeL2G2LPipeOp.name
_slot_view = of_pipe("gm_addr")


def _on(core: Core) -> Rule:
    return placed(f"in a {core} kernel or section", lambda op: lane_of(op) is core)


def _carries(entry: Term, odd_splitter: Core) -> Rule:
    """`odd_splitter` runs the op when data goes to the vector cores."""
    mask, lands = of_pipe("dir_mask"), of_pipe("local_addr").present
    one_way = require(_on(odd_splitter), _through_global_memory, mask == 1, lands)
    either_way = require(
        _through_global_memory, when(_on(odd_splitter), mask != 2, otherwise=(is_a3, mask != 1)), lands
    )
    form = "with an odd split on the way to the cube core, or on a two-way pipe"
    return require(
        when(odd_split, relaxed(EITHER_WAY_SINCE, form, one_way, to=either_way)),
        when(
            entry.is_a(TENSOR_VIEW),
            _through_global_memory,
            of_pipe("local_addr").absent,
            _slot_view.is_a(TENSOR_VIEW),
            same_dtype(_slot_view, entry),
            same_shape(_slot_view, entry),
            fills_slot(entry, of_pipe("slot_size"), halves=split != 0),
        ),
    )


class HandleUse(PipeUse):
    """A step on the pipe `pipe_handle`."""

    pipe_handle = operand(PIPE)
    rules = require(
        placed(
            "in a cube or vector section, or a function marked `pto.kernel_kind`",
            lambda op: in_helper(op) or lane_of(op) is not None,
        ),
        definer(pipe_handle).among(InitializeL2LPipeOp.name, InitializeL2G2LPipeOp.name),
    )

    @property
    def initializer(self) -> HandleInitializer | None:
        owner = self.pipe_handle.owner
        return owner if isinstance(owner, HandleInitializer) else None

    @property
    def direction(self) -> Direction:
        if self.initializer is not None and len(directions := self.initializer.directions) == 1:
            return directions[0]
        from_cube = (lane_of(self) is Core.CUBE) == isinstance(self, Claim | Push)
        return Direction.CUBE_TO_VECTOR if from_cube else Direction.VECTOR_TO_CUBE

    @property
    def payload(self) -> SSAValue | None:
        return None if self.operands[0] is self.pipe_handle else self.operands[0]


class TAllocOp(HandleUse, Claim):
    """Wait for a free slot in global memory, and point the view `entry` at it."""

    name = "pto.talloc"
    entry = operand(TENSOR_VIEW)
    pipe_handle = operand(PIPE)
    syntax = "(%entry, %pipe_handle : !entry, !pipe_handle) {split = #split}{attrs}"
    rules = require(_carries(entry, Core.CUBE))


class TPushOp(HandleUse, Push):
    """Send a tile, or a slot that was filled in place, through a pipe. Waits while the ring is full."""

    name = "pto.tpush"
    tile = reads(TILE | TENSOR_VIEW, only=Ref("tile").is_a(TILE))
    pipe_handle = operand(PIPE)
    aiv_subblockid = optional(operand(I64))
    syntax = _TRANSFER + _SUB_BLOCK
    runs_on = push_pipe(tile)
    rules = require(
        tile.space.among(Space.ACC, Space.VEC),
        _carries(tile, Core.CUBE),
        relaxed(
            EITHER_WAY_SINCE,
            "of a vector core's part, whatever its extent",
            splits_evenly(tile),
            to=when(_on(Core.CUBE), splits_evenly(tile)),
        ),
        picks_sub_block(tile),
    )


class TPopOp(HandleUse, Pop):
    """Wait for a pipe's oldest push, and make `tile` this core's part of it."""

    name = "pto.tpop"
    tile = writes(TILE | TENSOR_VIEW, only=Ref("tile").is_a(TILE))
    pipe_handle = operand(PIPE)
    aiv_subblockid = optional(operand(I64))
    syntax = _TRANSFER + _SUB_BLOCK
    runs_on = pop_pipe(tile)
    history = (uneven_pop(_on(Core.CUBE)),)
    rules = require(
        tile.space.among(Space.VEC, Space.MAT), _carries(tile, Core.VECTOR), picks_sub_block(tile)
    )


class TFreeOp(HandleUse, Free):
    """Give a pipe's oldest popped slot back to the producer. What was popped must not be used again."""

    name = "pto.tfree"
    entry = optional(operand(ENTRY))
    pipe_handle = operand(PIPE)
    syntax = "(%* : !*) {split = #split}{attrs}"
    rules = require(_carries(entry, Core.VECTOR))
