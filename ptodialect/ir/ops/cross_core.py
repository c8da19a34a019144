"""Ordering between cores: counted flags, and the barrier across a launch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import DenseArrayBase, i32
from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.edits import VALUE
from ptodialect.ir.declaration import SEGMENTS, segment_sizes
from ptodialect.ir.effects import (
    UNPROMISED_DRAIN,
    Access,
    AccessMode,
    Effect,
    GridBarrier,
    SetCrossCore,
    WaitCrossCore,
)
from ptodialect.ir.enums import Pipe, SLayout, Space, SyncAllMode, SyncCoreType
from ptodialect.ir.fields import Operand, operand, optional, prop, updates, variadic
from ptodialect.ir.hardware import CROSS_CORE_FLAG_IDS, VECTOR_CORES_PER_BLOCK
from ptodialect.ir.kinds import I32, INDEX, INTEGER, PTR, TILE, VIEW
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.base import MEMREF_OPERANDS
from ptodialect.ir.ops.flags import core_with
from ptodialect.ir.properties import next_is
from ptodialect.ir.rules.logic import advise, choose, described, every, is_a5, on_a5, require, when
from ptodialect.ir.rules.terms import Literal, Ref, Rule, Term
from ptodialect.ir.syntax.pieces import Draft, OperandTypes, Piece, Plan
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import UNDATED, Allowed, Doubted, Obsolete, Respelled, written

WORKSPACE_WORDS = 16
"""The least that a soft barrier without scratch tiles needs."""
WORDS_PER_PARTICIPANT = 8
"""What a soft barrier with scratch tiles needs."""
BARRIER_FLAGS = {SyncCoreType.AIC_ONLY: (11,), SyncCoreType.MIX: (11, 12, 13), SyncCoreType.AIV_ONLY: (14,)}
"""The cross-core flags of a hard barrier, on both architectures."""


class CrossCoreFlagOp(Op):
    """Sets or waits for a counted flag that other cores see."""

    pipe = prop(Pipe)
    event_id = optional(prop(I32))
    event_id_dyn: Operand[SSAValue | None] = optional(operand(INDEX))
    syntax = one_of("#pipe, #event_id{attrs}", "#pipe, %event_id_dyn{attrs}")
    affinity = core_with(pipe)
    rules = require(when(event_id_dyn.present, event_id.absent, otherwise=event_id.present))

    @property
    def flag_id(self) -> int | SSAValue:
        flag_id = self.event_id if self.event_id_dyn is None else self.event_id_dyn
        assert flag_id is not None
        return flag_id

    @property
    def reach(self) -> int:
        """Who meets at the flag: 0 all cores of one kind, 1 a block's vector cores, 2 its cube and vector."""
        return 2


class CrossCoreSet(CrossCoreFlagOp):
    """Signals its flag once `pipe` has finished what it was given before."""

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield SetCrossCore(self.pipe, self.flag_id, self.reach)


class CrossCoreWait(CrossCoreFlagOp):
    """Waits for one signal of its flag, and consumes it."""

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield WaitCrossCore(Pipe.ALL, self.flag_id, self.reach)


_event_id = CrossCoreFlagOp.event_id
_signalling_pipe = CrossCoreFlagOp.pipe.among(Pipe.V, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX)
_id_in_range = _event_id.between(0, CROSS_CORE_FLAG_IDS - 1)


class _Sync(CrossCoreFlagOp):
    ffts_mode = optional(prop(I32))
    rules = require(ffts_mode.between(0, 2), on_a5(_id_in_range, _signalling_pipe))
    history = (
        Obsolete(
            "0.60",
            "with an id for the second vector core",
            is_a5 & _event_id.between(CROSS_CORE_FLAG_IDS, VECTOR_CORES_PER_BLOCK * CROSS_CORE_FLAG_IDS - 1),
            earliest="0.59",
            instead="pto.set_intra_block and pto.wait_intra_block take these ids; change both ends of a flag",
        ),
    )

    @property
    def reach(self) -> int:
        return 2 if self.ffts_mode is None else self.ffts_mode


class SyncSetOp(_Sync, CrossCoreSet):
    """Signal other cores once `pipe` has finished its earlier work.

    `ffts_mode` says which: 0 all cores of this kind, 1 the block's vector cores, 2 (the default) the block's
    cores of the other kind.
    """

    name = "pto.sync.set"


class SyncWaitOp(_Sync, CrossCoreWait):
    """Wait for the signal of a `pto.sync.set` with the same id."""

    name = "pto.sync.wait"


class _IntegerType(OperandTypes):
    def wanted(self, plan: Plan) -> bool:
        return any(INTEGER.accepts(type) for type in plan.op.operand_types)


_TYPED_ID = written(rf"[\w.]+ [^%,]*, {VALUE} :")
_AS_INDEX = "cast the id to index, and write no type"


class _NamedFlag(CrossCoreFlagOp):
    event_id_dyn = optional(operand(INDEX | INTEGER, infer=Literal(INDEX.fixed)))
    syntax = one_of("#pipe, #event_id{attrs}", "#pipe, %event_id_dyn[? : $type?]{attrs}")
    directives = {"type": _IntegerType([CrossCoreFlagOp.event_id_dyn])}
    history = (
        Respelled("0.70", "with a typed id", _TYPED_ID, earliest=UNDATED, instead=_AS_INDEX),
        Allowed(
            "0.70",
            "with an integer id",
            event_id_dyn.is_a(INTEGER) & ~_TYPED_ID,
            earliest=UNDATED,
            instead=_AS_INDEX,
        ),
        Doubted("0.70", "with an index as its id", event_id_dyn.is_a(INDEX), instead="write `%id : i32`"),
    )


class _CrossBlock(_NamedFlag):
    rules = require(_id_in_range, _signalling_pipe)

    @property
    def reach(self) -> int:
        return 0


class SetCrossBlockOp(_CrossBlock, CrossCoreSet):
    """Signal the cores of this kind in every block, once `pipe` has finished its earlier work."""

    name = "pto.set_cross_block"
    ffts_mode = prop(I32, default=0, shown=True)
    rules = require(ffts_mode == 0)


class WaitCrossBlockOp(_CrossBlock, CrossCoreWait):
    """Wait until every block has run `pto.set_cross_block` with the same id."""

    name = "pto.wait_cross_block"


class _IntraBlock(_NamedFlag):
    rules = require(
        when(
            is_a5,
            _event_id.between(0, VECTOR_CORES_PER_BLOCK * CROSS_CORE_FLAG_IDS - 1),
            otherwise=_id_in_range,
        ),
        _signalling_pipe,
    )


class SetIntraBlockOp(_IntraBlock, CrossCoreSet):
    """Signal the block's cores of the other kind. On A5, ids from 16 stand for the second vector core."""

    name = "pto.set_intra_block"


class WaitIntraBlockOp(_IntraBlock, CrossCoreWait):
    """Wait for the signal of a `pto.set_intra_block` with the same id. On A5 only `pipe` is held."""

    name = "pto.wait_intra_block"

    def effects(self, arch: Arch) -> Iterator[Effect]:
        held = self.pipe if arch is Arch.A5 else Pipe.ALL
        yield WaitCrossCore(held, self.flag_id, self.reach)


class SetFftsOp(Op):
    """Tell the core where the runtime keeps the cross-core flags. A2/A3 needs it before any is used."""

    name = "pto.set_ffts"
    ffts = operand(PTR)
    syntax = "%ffts{attrs} : !!ffts"
    rules = require(ffts.of("int8 int64"))
    history = (MEMREF_OPERANDS,)


class _BarrierOperands(Piece):
    """`%gm, %ub, %used : ...`, where only its type tells `used_cores` from a scratch tile."""

    keys = typed = ("gm_workspace", "used_cores")

    @staticmethod
    def _buffer_count(types: Sequence[Attribute]) -> int:
        return len(types) - (len(types) > 1 and not TILE.accepts(types[-1]))

    def parse(self, parser: Parser, draft: Draft) -> None:
        if next_is(parser, ")"):
            return
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        parser.parse_punctuation(":")
        start, types = parser.pos, parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        if len(types) != len(operands):
            parser.raise_error(
                f"expected one type for each operand: {len(operands)}, not {len(types)}", start
            )
        count = self._buffer_count(types)
        draft.operands |= {"gm_workspace": operands[:count], "used_cores": operands[count:]}
        draft.types |= {"gm_workspace": types[:count], "used_cores": types[count:]}

    def print(self, printer: Printer, plan: Plan) -> None:
        if plan.op.operands:
            printer.print_list(plan.op.operands, printer.print_ssa_value)
            printer.print_string(" : ")
            printer.print_list(plan.op.operand_types, printer.print_attribute)

    def fits(self, plan: Plan) -> bool:
        return self._buffer_count(plan.op.operand_types) == len(plan.values["gm_workspace"])


_buffers = Ref("gm_workspace")
_workspace = _buffers[0].called("the workspace")
_tile_count = (_buffers.count - 1).called("the number of scratch tiles")
_has_tiles = described("it", "given scratch tiles", _tile_count > 0)


def _scratch_tile(tile: Term, space: Space) -> Rule:
    return require(tile.is_a(TILE), tile.space == space, tile.of("i32"))


_ub_scratch = _scratch_tile(_buffers[1].called("ub_scratch"), Space.VEC)
_l1_tile = _buffers[-1].called("l1_scratch")
_l1_scratch = require(
    _scratch_tile(_l1_tile, Space.MAT),
    advise("a boxed tile misplaces the counter slots", _l1_tile.slayout == SLayout.NONE_BOX),
)


class SyncAllOp(Op):
    """Wait until every core of `core_type` in the launch has arrived.

    It flushes no cache. The library drains the core's pipes first, but its manual does not promise that.

    A hard barrier uses hardware flags and has no operands. A soft one counts in a zeroed workspace in global
    memory. `used_cores` is the number of participants; for `mix`, cube blocks plus vector sub-blocks.

    As an extension, scratch tiles may follow the workspace: one in vec for `aiv_only`, one in mat for
    `aic_only`, and both in that order for `mix`.
    """

    name = "pto.syncall"
    gm_workspace = variadic(updates(PTR | VIEW | TILE))
    used_cores = optional(operand(I32))
    mode = prop(SyncAllMode)
    core_type = prop(SyncCoreType)
    syntax = "($operands) mode = ##mode, core_type = ##core_type{attrs}"
    directives = {"operands": _BarrierOperands()}
    affinity = choose(
        (core_type == SyncCoreType.AIV_ONLY, Core.VECTOR),
        (core_type == SyncCoreType.AIC_ONLY, Core.CUBE),
        otherwise=Core.SHARED,
    )
    extension = _has_tiles
    rules = require(
        when(
            mode == SyncAllMode.HARD, gm_workspace.absent, used_cores.absent, otherwise=gm_workspace.present
        ),
        _workspace.is_a(PTR | VIEW),
        _workspace.space == Space.GM,
        _workspace.rank >= 1,
        every(_workspace.shape, rule=lambda extent: extent > 0),
        when(
            _has_tiles,
            _workspace.of("i32"),
            when(core_type == SyncCoreType.AIV_ONLY, _tile_count == 1, _ub_scratch),
            when(core_type == SyncCoreType.AIC_ONLY, _tile_count == 1, _l1_scratch),
            when(core_type == SyncCoreType.MIX, _tile_count == 2, _ub_scratch, _l1_scratch),
            advise(
                f"this form needs {WORDS_PER_PARTICIPANT} workspace words for each participant",
                _workspace.volume >= WORDS_PER_PARTICIPANT * used_cores.constant,
                _workspace.volume >= WORDS_PER_PARTICIPANT,
            ),
            otherwise=(_workspace.of("int32"), _workspace.volume >= WORKSPACE_WORDS),
        ),
    )

    @property
    def workspace(self) -> SSAValue | None:
        return next(iter(self.gm_workspace), None)

    @property
    def ub_scratch(self) -> SSAValue | None:
        """The tile that vector cores count in."""
        tiles = self.gm_workspace[1:]
        return tiles[0] if tiles and self.core_type is not SyncCoreType.AIC_ONLY else None

    @property
    def l1_scratch(self) -> SSAValue | None:
        """The tile that cube cores count in."""
        tiles = self.gm_workspace[1:]
        return tiles[-1] if tiles and self.core_type is not SyncCoreType.AIV_ONLY else None

    def accesses(self, arch: Arch | None = None) -> list[Access]:
        accesses = super().accesses(arch)
        return accesses[:1] + [tile.on(None, AccessMode.WRITE | AccessMode.SCRATCH) for tile in accesses[1:]]

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield UNPROMISED_DRAIN
        yield from self.accesses(arch)
        flags = BARRIER_FLAGS[self.core_type] if self.mode is SyncAllMode.HARD else ()
        yield GridBarrier(self.core_type, flags)

    def normalize(self) -> None:
        """The older generic form gave the workspace, each scratch tile and `used_cores` a segment each."""
        segments = self.properties.get(SEGMENTS)
        if isinstance(segments, DenseArrayBase) and segments.elt_type == i32:
            sizes = [int(size) for size in segments.get_values()]
            if len(sizes) == 4 and set(sizes) <= {0, 1}:
                self.properties[SEGMENTS] = segment_sizes((sum(sizes[:3]), sizes[3]))
