"""What kind of work an op is, as far as dividing a kernel among cores goes."""

from __future__ import annotations

from enum import Enum, auto

from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsTerminator, MemoryEffectKind, get_effects

from ptodialect.ir.control_flow import incoming
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Space
from ptodialect.ir.facets import space_of
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.allocation import TAssignOp
from ptodialect.ir.ops.comm import AsyncCompletion, EngineOp, SignalOp
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp, SetFftsOp, SyncAllOp
from ptodialect.ir.ops.element import TPrintOp
from ptodialect.ir.ops.flags import (
    BufferLock,
    CmoCacheInvalidOp,
    FenceBarrierAllOp,
    FlagOp,
    PipeBarrier,
    TSyncOp,
)
from ptodialect.ir.ops.pipe_base import PipeInitializer, PipeUse
from ptodialect.ir.ops.tile_views import TileView
from ptodialect.ir.tiles import TileBufType


class Work(Enum):
    FREE = auto()
    """Changes nothing, so any core may repeat it. Control flow is judged by the ops inside it."""
    ORDERING = auto()
    """Orders, or sets up, the core that runs it."""
    MEETING = auto()
    """Meets other cores, which all count on this one."""
    STATE = auto()
    """Changes a handle or a local variable, of which each core has its own."""
    ON_CHIP = auto()
    """Changes only tiles."""
    VISIBLE = auto()
    """Has an effect outside the core, which must not happen twice."""


def is_on_chip(value: SSAValue) -> bool:
    return isinstance(value.type, TileBufType) or space_of(value.type) not in (None, Space.GM)


def handles_behind(value: SSAValue) -> set[SSAValue]:
    """The allocations or declarations that a handle may be, or be a view of."""
    found, pending, seen = set(), [value], {value}
    for current in pending:
        sources = incoming(current)
        if isinstance(current.owner, TileView | TAssignOp):
            sources = [current.owner.operands[0]]
        if not sources:
            found.add(current)
        pending += (source for source in dict.fromkeys(sources) if source not in seen)
        seen.update(sources)
    return found


def work_of(op: Operation) -> Work:
    if op.regions or op.has_trait(IsTerminator, value_if_unregistered=False):
        return Work.FREE if op.name.startswith(("pto.", "scf.", "cf.", "func.")) else Work.VISIBLE
    if not isinstance(op, Op):
        effects = get_effects(op)
        is_free = effects is not None and all(effect.kind is MemoryEffectKind.READ for effect in effects)
        return Work.FREE if is_free or (op.name.startswith(("arith.", "math."))) else Work.VISIBLE
    if op.purity is not Purity.ACTS:
        return Work.FREE
    if isinstance(
        op, FlagOp | PipeBarrier | BufferLock | TSyncOp | FenceBarrierAllOp | CmoCacheInvalidOp | SetFftsOp
    ):
        return Work.ORDERING
    if isinstance(op, SyncAllOp | CrossCoreFlagOp | PipeInitializer | PipeUse):
        return Work.MEETING
    if isinstance(op, SignalOp | EngineOp | AsyncCompletion | TPrintOp):
        return Work.VISIBLE
    written = [access.value for access in op.accesses() if AccessMode.WRITE in access.mode]
    if written and all(map(is_on_chip, written)):
        return Work.ON_CHIP
    makers = [handle.owner for handle in handles_behind(op.operands[0])] if op.operands else []
    is_local = all(isinstance(maker, Op) and maker.purity is Purity.CREATES for maker in makers)
    changes_handle = bool(makers) and not written and (is_local or is_on_chip(op.operands[0]))
    return Work.STATE if changes_handle else Work.VISIBLE


class Workload:
    """The ops of one function, each with its kind of work."""

    def __init__(self, ops: list[Operation]) -> None:
        self.work = {op: work_of(op) for op in ops}
        self._changes: dict[SSAValue, list[Operation]] = {}
        for op, work in self.work.items():
            for handle in handles_behind(op.operands[0]) if work is Work.STATE else ():
                self._changes.setdefault(handle, []).append(op)

    def of_kind(self, *kinds: Work) -> list[Operation]:
        return [op for op, work in self.work.items() if work in kinds]

    def changes_of(self, item: Operation | SSAValue) -> list[Operation]:
        """The ops that a core must run if it is to use a handle."""
        return self._changes.get(item, []) if isinstance(item, SSAValue) else []
