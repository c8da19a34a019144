"""Ordering between the pipes of one core: flags, barriers, buffer locks and fences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.cases import Case
from ptodialect.ir.effects import (
    UNPROMISED_DRAIN,
    Acquire,
    Effect,
    Fence,
    FlushCache,
    Order,
    Release,
    SetFlag,
    WaitFlag,
)
from ptodialect.ir.enums import Event, FenceScope, Pipe, PipeEventType, Space, SyncOpType
from ptodialect.ir.fields import operand, optional, prop, variadic
from ptodialect.ir.kinds import DATA, I32, INDEX, PTR, VIEW
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.clauses import NotEmpty
from ptodialect.ir.properties import Cases, next_is
from ptodialect.ir.rules.logic import choose, require
from ptodialect.ir.rules.terms import AnyOf, Derived, Term
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.target import Arch

CaseT = TypeVar("CaseT", bound=Case)

BUFFER_LOCK_IDS = 32
_PIPE_OF_OP_TYPE = {
    "TLOAD": Pipe.MTE2,
    "TSTORE_ACC": Pipe.FIX,
    "TSTORE_VEC": Pipe.MTE3,
    "TMOV_M2L": Pipe.MTE1,
    "TMOV_M2S": Pipe.FIX,
    "TMOV_M2B": Pipe.MTE1,
    "TMOV_M2V": Pipe.V,
    "TMOV_V2M": Pipe.FIX,
    "TMATMUL": Pipe.M,
    "TVEC": Pipe.V,
    "TVECWAIT_EVENT": Pipe.V,
}


def pipe_named(case: Case) -> Pipe:
    """A pipe itself, or the pipe that runs a kind of op."""
    return case if isinstance(case, Pipe) else _PIPE_OF_OP_TYPE[case.value]


def _pipe_of(op_type: Term) -> Term:
    return Derived("the pipe of {}", pipe_named, op_type)


def core_with(*pipes: Term) -> Term:
    """The kind of core that has these pipes, where only one kind does."""
    return choose(
        (AnyOf(*(pipe == Pipe.V for pipe in pipes)), Core.VECTOR),
        (AnyOf(*(pipe.among(Pipe.M, Pipe.MTE1, Pipe.FIX) for pipe in pipes)), Core.CUBE),
        otherwise=Core.SHARED,
    )


class _Quotable(Cases[CaseT]):
    """Also read in an older spelling, `"PIPE_V"`."""

    def parse(self, parser: Parser) -> Attribute:
        return (
            self.enums[0].parse(parser, quoted=True).attr if next_is(parser, '"') else super().parse(parser)
        )


class Flag(NamedTuple):
    """One of a core's flags. A set and its wait order earlier work on `src` before later work on `dst`."""

    src: Pipe
    dst: Pipe
    id: int | SSAValue


class FlagOp(Op):
    """Sets or waits for a flag of its own core, in any spelling."""

    @property
    def flag(self) -> Flag:
        raise NotImplementedError


class FlagSet(FlagOp):
    """Raises its flag once the source pipe has finished what it was given before."""

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield SetFlag(*self.flag)


class FlagWait(FlagOp):
    """Holds the destination pipe until its flag is raised, and lowers it."""

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield WaitFlag(*self.flag)


class _FixedFlag(FlagOp):
    src_pipe = prop(_Quotable(Pipe))
    dst_pipe = prop(_Quotable(Pipe))
    event_id = prop(_Quotable(Event))
    syntax = "[#src_pipe, #dst_pipe, #event_id]{attrs}"
    affinity = core_with(src_pipe, dst_pipe)

    @property
    def flag(self) -> Flag:
        return Flag(self.src_pipe, self.dst_pipe, int(self.event_id[-1]))


class SetFlagOp(_FixedFlag, FlagSet):
    """Raise a flag for `dst_pipe` once `src_pipe` has finished its earlier work."""

    name = "pto.set_flag"


class WaitFlagOp(_FixedFlag, FlagWait):
    """Hold `dst_pipe` until `src_pipe` has raised the flag, and lower it."""

    name = "pto.wait_flag"


class _ComputedFlag(FlagOp):
    src_pipe = prop(Pipe)
    dst_pipe = prop(Pipe)
    event_id = operand(INDEX)
    syntax = "[#src_pipe, #dst_pipe, %event_id]{attrs}"
    affinity = core_with(src_pipe, dst_pipe)

    @property
    def flag(self) -> Flag:
        return Flag(self.src_pipe, self.dst_pipe, self.event_id)


class SetFlagDynOp(_ComputedFlag, FlagSet):
    """`pto.set_flag` with an id that is chosen at run time."""

    name = "pto.set_flag_dyn"


class WaitFlagDynOp(_ComputedFlag, FlagWait):
    """`pto.wait_flag` with an id that is chosen at run time."""

    name = "pto.wait_flag_dyn"


class _FlagBetweenOps(FlagOp):
    src_op = prop(Cases[Case](PipeEventType, SyncOpType))
    dst_op = prop(Cases[Case](PipeEventType, SyncOpType))
    event_id = prop(Event)
    syntax = "[##src_op, ##dst_op, #event_id]{attrs}"
    affinity = core_with(_pipe_of(src_op), _pipe_of(dst_op))

    @property
    def flag(self) -> Flag:
        return Flag(pipe_named(self.src_op), pipe_named(self.dst_op), int(self.event_id[-1]))


class RecordEventOp(_FlagBetweenOps, FlagSet):
    """`pto.set_flag` between the pipes that run two kinds of op."""

    name = "pto.record_event"


class WaitEventOp(_FlagBetweenOps, FlagWait):
    """`pto.wait_flag` between the pipes that run two kinds of op."""

    name = "pto.wait_event"


class PipeBarrier(Op):
    """Orders a pipe's earlier work before its later work."""

    @property
    def drained(self) -> Pipe:
        """The pipe; `Pipe.ALL` orders every pipe with every other."""
        raise NotImplementedError

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield Order(self.drained, self.drained)


class BarrierOp(PipeBarrier):
    """Let a pipe finish its earlier work before it starts more. `PIPE_ALL` waits for the whole core."""

    name = "pto.barrier"
    pipe = prop(Pipe)
    syntax = "#pipe{attrs}"
    affinity = core_with(pipe)

    @property
    def drained(self) -> Pipe:
        return self.pipe


class BarrierSyncOp(PipeBarrier):
    """`pto.barrier` on the pipe that runs a kind of op."""

    name = "pto.barrier_sync"
    op_type = prop(SyncOpType)
    syntax = "[#op_type]{attrs}"
    affinity = core_with(_pipe_of(op_type))

    @property
    def drained(self) -> Pipe:
        return pipe_named(self.op_type)


class TSyncOp(Op):
    """Wait for the work that produces these operands."""

    name = "pto.tsync"
    events = variadic(operand(DATA))
    syntax = "ins(%events : !events$some){attrs}"
    directives = {"some": NotEmpty("events")}

    def effects(self, arch: Arch) -> Iterator[Effect]:
        # The library waits only for event objects, which no operand is.
        yield UNPROMISED_DRAIN


class _QuotedOpType(Piece):
    """`"PIPE_V"`, or a kind of op in quotes, which is read but never printed."""

    keys = ("op_type",)

    def parse(self, parser: Parser, draft: Draft) -> None:
        if not next_is(parser, '"'):
            parser.raise_error("expected '[' or a pipe in quotes")
        enum = PipeEventType if next_is(parser, '"T') else Pipe
        draft.set_property(parser, "op_type", enum.parse(parser, quoted=True).attr)

    def print(self, printer: Printer, plan: Plan) -> None:
        assert isinstance(plan.op, BufferLock)
        printer.print_string(f'"{plan.op.op_type}"')

    def fits(self, plan: Plan) -> bool:
        return isinstance(plan.op, BufferLock) and isinstance(plan.op.op_type, Pipe)


class BufferLock(Op):
    """Takes or releases a numbered lock for one pipe. Work under one lock runs in program order."""

    op_type = prop(Cases[Case](Pipe, PipeEventType, SyncOpType))
    mode = prop(I32, default=0, shown=True)
    directives = {"quoted": _QuotedOpType()}
    affinity = core_with(_pipe_of(op_type))
    rules = require(~op_type.among(Pipe.ALL, Pipe.UNASSIGNED), mode >= 0)

    @property
    def pipe(self) -> Pipe:
        return pipe_named(self.op_type)

    @property
    def lock_id(self) -> int | SSAValue:
        raise NotImplementedError


class BufferAcquire(BufferLock):
    """Holds its pipe until the lock is free."""

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield Acquire(self.pipe, self.lock_id, blocks=self.mode != 1)


class BufferRelease(BufferLock):
    """Frees the lock once its pipe has finished what it was given before."""

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield Release(self.pipe, self.lock_id)


class _FixedLock(BufferLock):
    buf_id = prop(I32)
    syntax = one_of("$quoted, #buf_id[?, #mode?]{attrs}", "[##op_type, #buf_id[?, #mode?]]{attrs}")
    rules = require(buf_id.between(0, BUFFER_LOCK_IDS - 1))

    @property
    def lock_id(self) -> int:
        return self.buf_id


class GetBufOp(_FixedLock, BufferAcquire):
    """Hold a pipe until the lock `buf_id` is free, and take it. With `mode` 1 the pipe is not held."""

    name = "pto.get_buf"


class RlsBufOp(_FixedLock, BufferRelease):
    """Release the lock `buf_id` once a pipe has finished its earlier work."""

    name = "pto.rls_buf"


class _ComputedLock(BufferLock):
    buf_id = operand(INDEX)
    syntax = one_of("$quoted, %buf_id[?, #mode?]{attrs}", "[##op_type, %buf_id[?, #mode?]]{attrs}")

    @property
    def lock_id(self) -> SSAValue:
        return self.buf_id


class GetBufDynOp(_ComputedLock, BufferAcquire):
    """`pto.get_buf` with a lock that is chosen at run time."""

    name = "pto.get_buf_dyn"


class RlsBufDynOp(_ComputedLock, BufferRelease):
    """`pto.rls_buf` with a lock that is chosen at run time."""

    name = "pto.rls_buf_dyn"


class FenceBarrierAllOp(Op):
    """Finish this core's earlier accesses to the memory `scope` before any later one starts."""

    name = "pto.fence.barrier_all"
    scope = prop(FenceScope)
    syntax = "#scope{attrs}"

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield Fence()


class _GlobalUnlessGiven(Piece):
    """Follows the dictionary of a form that leaves out `space` when it is gm."""

    def parse(self, parser: Parser, draft: Draft) -> None:
        draft.properties.setdefault("space", Space.GM.attr)

    def print(self, printer: Printer, plan: Plan) -> None:
        pass

    def add_to(self, plan: Plan) -> bool:
        if plan.op.properties["space"] == Space.GM.attr:
            plan.covered.add("space")
        return True


class CmoCacheInvalidOp(Op):
    """Write back and drop the scalar cache's line at `addr`, or with no `addr` all its lines."""

    name = "pto.cmo.cacheinvalid"
    addr = optional(operand(PTR | VIEW))
    space = prop(Space)
    syntax = one_of("%addr single_cache_line : !addr{attrs}$gm", "all ##space{attrs}")
    directives = {"gm": _GlobalUnlessGiven()}
    runs_on = Pipe.S
    rules = require(space.among(Space.GM, Space.ZERO), addr.space == Space.GM)

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield FlushCache(self.addr)
