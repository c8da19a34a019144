"""SIMT code: launching threads, what a thread knows of itself, and what the lanes of a warp share."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute

from ptodialect.ir.control_flow import Call, Calling
from ptodialect.ir.effects import Effect, SetThreads, ThreadBarrier
from ptodialect.ir.fields import gives, operand, prop, variadic
from ptodialect.ir.kinds import I1, I32, I64, scalars
from ptodialect.ir.micro.base import VectorMicroOp
from ptodialect.ir.micro.kinds import packed
from ptodialect.ir.micro.vocabulary import in_simt_code, in_simt_function
from ptodialect.ir.op import Purity
from ptodialect.ir.properties import SYMBOL
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.query_cache import function_named
from ptodialect.ir.rules.surroundings import SIMT_ENTRY, Around, enclosing, placed
from ptodialect.ir.rules.terms import Derived
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import ForkAttribute, Unread


def _entry_type(launch: SimtLaunchOp) -> Attribute | None:
    """The callee's type, if it is a SIMT entry."""
    callee = function_named(enclosing(launch, "builtin.module"), launch.callee)
    return callee.properties.get("function_type") if callee and SIMT_ENTRY in callee.attributes else None


class ThreadOp(VectorMicroOp):
    """An op that concerns only threads. It touches no memory, and orders no pipe."""

    def effects(self, arch: Arch) -> Iterable[Effect]:
        return ()


class Dimensioned(ThreadOp):
    def effects(self, arch: Arch) -> Iterable[Effect]:
        return [SetThreads(*(self.operand(f"dim_{axis}") for axis in "xyz"))]


class SimtLaunchOp(Dimensioned, Calling):
    """Run a `pto.simt_entry` function on `dim_x` by `dim_y` by `dim_z` threads."""

    name = "pto.simt_launch"
    callee = prop(SYMBOL)
    dim_x = operand(I32)
    dim_y = operand(I32)
    dim_z = operand(I32)
    args = variadic(operand())
    syntax = "#callee<<<%dim_x, %dim_y, %dim_z>>>(%args){attrs} : (!args) -> ()"
    rules = require(
        ~placed(f"inside a {SIMT_ENTRY} function", in_simt_function),
        placed(f"a launch of a function that is marked {SIMT_ENTRY}", lambda op: _entry_type(op) is not None),
        Around("callee's type", _entry_type)
        == Derived("that of the launch", lambda args: FunctionType.from_lists(args, ()), args),
    )

    def control_flow(self) -> Call:
        return Call(self.callee, self.args)


class StoreVfSimtInfoOp(Dimensioned):
    """Set the number of threads for the next call of a `pto.simt_entry` function."""

    name = "pto.store_vfsimt_info"
    dim_z = operand(I32)
    dim_y = operand(I32)
    dim_x = operand(I32)
    syntax = "%*{attrs} : !*"


class Query(ThreadOp):
    syntax = "{attrs} : !result"


class Coordinate(Query):
    result = gives(I32)
    # Not pure: a SIMT section has other threads than the code around it.
    purity = Purity.OBSERVES

    @property
    def axis(self) -> int:
        """For an op that has one for each of x, y and z: 0, 1 or 2."""
        return "xyz".index(self.name[-1])


class ThreadId(Coordinate):
    pass


class BlockDimension(Coordinate):
    pass


class GetTidXOp(ThreadId):
    """The thread's position in its block, along x."""

    name = "pto.get_tid_x"


class GetTidYOp(ThreadId):
    """The thread's position in its block, along y."""

    name = "pto.get_tid_y"


class GetTidZOp(ThreadId):
    """The thread's position in its block, along z."""

    name = "pto.get_tid_z"


class GetBlockDimXOp(BlockDimension):
    """The number of threads in a block, along x."""

    name = "pto.get_block_dim_x"


class GetBlockDimYOp(BlockDimension):
    """The number of threads in a block, along y."""

    name = "pto.get_block_dim_y"


class GetBlockDimZOp(BlockDimension):
    """The number of threads in a block, along z."""

    name = "pto.get_block_dim_z"


class GetBlockIdxXOp(Coordinate):
    """The block's position in the grid, along x."""

    name = "pto.get_block_idx_x"


class GetBlockIdxYOp(Coordinate):
    """The block's position in the grid, along y."""

    name = "pto.get_block_idx_y"


class GetBlockIdxZOp(Coordinate):
    """The block's position in the grid, along z."""

    name = "pto.get_block_idx_z"


class GetGridDimXOp(Coordinate):
    """The number of blocks in the grid, along x."""

    name = "pto.get_grid_dim_x"


class GetGridDimYOp(Coordinate):
    """The number of blocks in the grid, along y."""

    name = "pto.get_grid_dim_y"


class GetGridDimZOp(Coordinate):
    """The number of blocks in the grid, along z."""

    name = "pto.get_grid_dim_z"


class GetVecCoreIdOp(Coordinate):
    """The number of the vector core that runs the thread."""

    name = "pto.get_veccoreid"


class GetLaneIdOp(Coordinate):
    """The thread's position in its warp."""

    name = "pto.get_laneid"


class GetLaneMaskEqOp(Coordinate):
    """One bit, for the thread's own lane."""

    name = "pto.get_lanemask_eq"


class GetLaneMaskLtOp(Coordinate):
    """A bit for each lane before the thread's own."""

    name = "pto.get_lanemask_lt"


class GetLaneMaskLeOp(Coordinate):
    """A bit for each lane up to the thread's own."""

    name = "pto.get_lanemask_le"


class GetLaneMaskGtOp(Coordinate):
    """A bit for each lane after the thread's own."""

    name = "pto.get_lanemask_gt"


class GetLaneMaskGeOp(Coordinate):
    """A bit for each lane from the thread's own on."""

    name = "pto.get_lanemask_ge"


class GetClock32Op(Query):
    """The cycle counter, in 32 bits."""

    name = "pto.get_clock32"
    result = gives(I32)


class GetClock64Op(Query):
    """The cycle counter, in 64 bits."""

    name = "pto.get_clock64"
    result = gives(I64)


class Fence(ThreadOp):
    syntax = "{attrs}"
    rules = require(in_simt_code)

    def effects(self, arch: Arch) -> Iterable[Effect]:
        return [ThreadBarrier()]


class SyncThreadsOp(Fence):
    """Wait until every thread of the block gets here."""

    name = "pto.syncthreads"


class ThreadFenceOp(Fence):
    """Make the thread's earlier writes visible everywhere before its later ones."""

    name = "pto.threadfence"


class ThreadFenceBlockOp(Fence):
    """Make the thread's earlier writes visible to its block before its later ones."""

    name = "pto.threadfence_block"


class WarpOp(ThreadOp):
    """An op whose result depends on which lanes of the warp reach it."""

    purity = Purity.OBSERVES


class Vote(WarpOp):
    pred = operand(I1)
    result = gives(I1)


class VoteAllOp(Vote):
    """Whether `pred` holds in every active lane."""

    name = "pto.vote_all"


class VoteAnyOp(Vote):
    """Whether `pred` holds in some active lane."""

    name = "pto.vote_any"


class VoteUniOp(Vote):
    """Whether `pred` is the same in every active lane."""

    name = "pto.vote_uni"


class VoteBallotOp(WarpOp):
    """A bit for each active lane in which `pred` holds."""

    name = "pto.vote_ballot"
    pred = operand(I1)
    result = gives(I32)


SHUFFLE_BOUND = ForkAttribute("0.70", "bound", released="0.77")
"""Narrows the lanes of a group that a shuffle can take from."""


class Shuffle(WarpOp):
    value = operand(scalars("i32 i64 f16 f32") | packed("f16"))
    width = prop(I32, default=32)
    result = gives(value.kind, infer=value)
    rules = require(same(value, result), width.among(16, 32))
    history = (Unread("0.70", "with this width", width.among(1, 2, 4, 8)), SHUFFLE_BOUND)


class ShuffleIdxOp(Shuffle):
    """`value` as lane `index` has it, within a group of `width` lanes."""

    name = "pto.shuffle_idx"
    index = operand(I32)


class ShuffleUpOp(Shuffle):
    """`value` as it is `offset` lanes before this one, within a group of `width` lanes."""

    name = "pto.shuffle_up"
    offset = operand(I32)


class ShuffleDownOp(Shuffle):
    """`value` as it is `offset` lanes after this one, within a group of `width` lanes."""

    name = "pto.shuffle_down"
    offset = operand(I32)


class ShuffleBflyOp(Shuffle):
    """`value` as it is in the lane whose number differs from this one's in the bits of `mask`."""

    name = "pto.shuffle_bfly"
    mask = operand(I32)
