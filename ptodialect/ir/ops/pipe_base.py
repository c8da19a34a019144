"""What every op on a pipe between a cube core and its vector cores shares.

A pipe is a ring of slots. Its producer may claim a slot and then pushes; its consumer pops and then frees.
Kernels name a pipe by an id (`pipes.py`); ptoas lowers the ids to handles (`pipe_handles.py`).
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from typing import Any
from weakref import WeakValueDictionary

from xdsl.dialects.builtin import IntegerAttr, i32
from xdsl.ir import Operation, SSAValue
from xdsl.printer import Printer

from ptodialect.ir.attributes import AccPushEpilogueAttr
from ptodialect.ir.effects import Access, AccessMode, Effect, Ring, RingAction
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.facets import valid_shape_of
from ptodialect.ir.fields import optional, prop
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import I8, TENSOR, TENSOR_VIEW, TILE
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.routes import AccumulatorReader, is_compact
from ptodialect.ir.ops.structure import SectionCubeOp, SectionVectorOp, function_is_marked
from ptodialect.ir.properties import BOOL, Instances, Integers
from ptodialect.ir.rules.logic import (
    advise,
    by_arch,
    choose,
    doubtful,
    is_a5,
    possibly,
    require,
    surely,
    unless,
    when,
)
from ptodialect.ir.rules.query_cache import ops_in
from ptodialect.ir.rules.surroundings import Around, ancestors, enclosing, kernel_kind_of, placed
from ptodialect.ir.rules.terms import Ref, Rule, Term, Test
from ptodialect.ir.rules.vocabulary import nd, nz
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import UNDATED, Change, Dropped

ENTRY = TILE | TENSOR_VIEW | TENSOR
"""What travels through a pipe: a tile, or a view of a slot in global memory."""

_FRONTEND_ID = "__pto.frontend_id"
# Fixpipe options that ptoas refuses on a pipe, in each spelling that it looks for.
_WITHHELD = {
    "stPhase", "st_phase", "atomicType", "atomic_type", "subBlockId", "subBlockid", "sub_blockid",
    "clipReluMode", "clip_relu_mode", "isChannelSplit", "is_channel_split", "channelSplit", "channel_split",
}  # fmt: skip


class _PrintedUnsigned(Integers):
    def print(self, printer: Printer, attribute: IntegerAttr) -> None:
        printer.print_string(str(attribute.value.data % 2**32))


class Direction(IntEnum):
    """Which way data goes, as a bit of `dir_mask`."""

    CUBE_TO_VECTOR = 1
    VECTOR_TO_CUBE = 2


BOTH_WAYS = Direction.CUBE_TO_VECTOR | Direction.VECTOR_TO_CUBE


class PipeInitializer(Op):
    """Sets up one core's end of a pipe. Each direction has a ring of its own."""

    dir_mask = prop(I8)
    slot_size = prop(_PrintedUnsigned(i32))
    nosplit = optional(prop(BOOL))
    acc_push_epilogue = optional(prop(Instances(AccPushEpilogueAttr)))
    rules = require(advise("1 is cube to vector, 2 vector to cube, 3 both", dir_mask.among(1, 2, 3)))

    @property
    def directions(self) -> tuple[Direction, ...]:
        return tuple(direction for direction in Direction if self.dir_mask & direction)

    @property
    def pipe_id(self) -> int | None:
        """The id that ops name the pipe by or, once lowered, used to."""
        mark = self.attributes.get(_FRONTEND_ID)
        return mark.value.data if isinstance(mark, IntegerAttr) else None

    @property
    def slots(self) -> int:
        """The slots of each ring."""
        raise NotImplementedError

    @property
    def local_slots(self) -> int:
        """The slots of the consumer's own buffer."""
        return self.slots

    @property
    def global_ring(self) -> SSAValue | None:
        """The pointer to, or the view of, the slots in global memory."""
        return None

    def is_in_place(self, arch: Arch) -> bool:
        """Whether a push writes straight into the consumer's buffer, and not to a ring in global memory."""
        raise NotImplementedError

    def consumer_buffer(self, direction: Direction) -> SSAValue | None:
        """The address of the on-chip buffer that pops in this direction land in."""
        raise NotImplementedError


class NumberedInitializer(PipeInitializer):
    """An initialiser that ops of its function find by `id`."""

    id = prop(_PrintedUnsigned(i32), default=0, stored=False)

    @property
    def pipe_id(self) -> int:
        return self.id


class PipeUse(Op):
    """One step of a pipe's protocol.

    `split` shares an entry between the two vector cores: 0 not at all, 1 by rows, 2 by columns, and 3 and 4
    likewise for an odd extent, of which the first core takes the larger part.
    """

    split = prop(I8)
    rules = require(split.between(0, 4))

    @property
    def initializer(self) -> PipeInitializer | None:
        raise NotImplementedError

    @property
    def direction(self) -> Direction:
        raise NotImplementedError

    @property
    def payload(self) -> SSAValue | None:
        """The tile or view that is claimed, pushed, popped or freed. A free need not name it."""
        raise NotImplementedError

    def is_in_place(self, arch: Arch) -> bool:
        """Whether a popped tile is the slot itself, which the producer may overwrite once it is freed."""
        initializer = self.initializer
        return arch is Arch.A5 if initializer is None else initializer.is_in_place(arch)

    @property
    def producing_pipe(self) -> Pipe:
        return Pipe.FIX if self.direction is Direction.CUBE_TO_VECTOR else Pipe.MTE3

    def held_pipe(self, arch: Arch) -> Pipe:
        """What a producer stops while its ring is full."""
        return _held(self.producing_pipe, arch)

    def consuming_pipe(self, arch: Arch) -> Pipe:
        """The pipe that the library expects to read the slot."""
        if not self.is_in_place(arch):
            return Pipe.MTE2
        return Pipe.V if self.direction is Direction.CUBE_TO_VECTOR else Pipe.MTE1


_tile = Ref("tile")
_in_place = is_a5 & placed("on a pipe with no ring in global memory", lambda op: op.is_in_place(Arch.A5))
_to_cube = placed("on the way to the cube core", lambda op: op.direction is Direction.VECTOR_TO_CUBE)


EITHER_WAY_SINCE = "0.64"
"""This ptoas lets tiles cross a ring in global memory either way on A2/A3, and split unevenly."""


def _held(pipe: Pipe, arch: Arch) -> Pipe:
    """A wait for another core holds one pipe on A5, and the whole core on A2/A3."""
    return pipe if arch is Arch.A5 else Pipe.ALL


class Claim(PipeUse):
    """Waits for a free slot in global memory, for the producer to fill before it pushes."""

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield Ring(RingAction.CLAIM, self, self.held_pipe(arch))


class Push(PipeUse, AccumulatorReader):
    """Hands the consumer a slot. A tile's push first claims one, and copies the tile into it."""

    library = require(
        when(
            _tile.is_a(TILE),
            when(_to_cube, _tile.space == Space.VEC, otherwise=_tile.space == Space.ACC),
            when(
                _to_cube,
                doubtful(advise("the library may take an odd split for one by columns", PipeUse.split <= 2)),
            ),
            when(
                _in_place,
                when(
                    _to_cube,
                    when(PipeUse.split == 2, (_tile.valid_cols * _tile.itemsize).multiple_of(BLOCK_BYTES)),
                    doubtful(
                        advise("the bytes reach mat as they lie; move them to an NZ tile first", nz(_tile))
                    ),
                    otherwise=when(
                        PipeUse.split == 2, _tile.cols.multiple_of(32), _tile.valid_cols.multiple_of(32)
                    ),
                ),
                otherwise=when(_to_cube, unless((_tile.rows == 1) | (_tile.cols == 1), nd(_tile))),
            ),
        )
    )

    def reads_packed(self, arch: Arch) -> bool:
        assert self.payload is not None
        if not self.is_in_place(arch):
            return is_compact(self.payload)
        return (valid_shape_of(self.payload.type) or (0,))[0] is None

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield from self.accesses(arch)
        yield Ring(RingAction.PUSH, self, self.producing_pipe)


class Pop(PipeUse):
    """Waits for the oldest slot that was pushed."""

    library = require(
        when(
            _tile.is_a(TILE),
            when(_to_cube, _tile.space == Space.MAT, otherwise=_tile.space == Space.VEC),
            unless(
                _in_place,
                advise(
                    "the pop is a load from rows in global memory",
                    when(_to_cube, nd(_tile) | nz(_tile), otherwise=nd(_tile)),
                ),
            ),
        )
    )

    def effects(self, arch: Arch) -> Iterator[Effect]:
        tile, pipe = self.payload, self.consuming_pipe(arch)
        yield Ring(RingAction.POP, self, _held(pipe, arch))
        if tile is not None and TILE.accepts(tile.type):
            # In place nothing is copied, but only the pipe that waited knows that the data has come.
            yield Access(tile, AccessMode.WRITE, pipe, field=self.declaration().fields["tile"])


class Free(PipeUse):
    """Gives the oldest popped slot back to the producer. A pop that copies its tile has done so already."""

    def effects(self, arch: Arch) -> Iterator[Effect]:
        from_cube = arch is Arch.A5 and self.direction is Direction.VECTOR_TO_CUBE
        yield Ring(RingAction.FREE, self, Pipe.MTE1 if from_cube else self.consuming_pipe(arch))


def function_of(op: Operation) -> Operation | None:
    return enclosing(op, "func.func")


def lane_of(op: Operation) -> Core | None:
    """The kind of core that an op's sections or, failing those, its function's mark put it on."""
    sections = {type(outer) for outer in ancestors(op)}
    if SectionCubeOp in sections or SectionVectorOp in sections:
        return Core.CUBE if SectionCubeOp in sections else Core.VECTOR
    function = function_of(op)
    kind = None if function is None else kernel_kind_of(function)
    return None if kind is None else Core(kind.value)


def in_helper(op: Op) -> bool:
    """A helper is inlined into kernels of either kind."""
    return function_is_marked(op, "pto.tileop.helper")


# Spares each op a search. An entry is checked before it is used, since the IR may have changed.
_initializers: WeakValueDictionary[tuple[int, int], NumberedInitializer] = WeakValueDictionary()


def numbered_initializer(op: Operation, pipe_id: int) -> NumberedInitializer | None:
    function = function_of(op)
    found = _initializers.get(key := (id(function), pipe_id))
    if found is None or found.id != pipe_id or function_of(found) is not function:
        found = next(iter(ops_in(function, NumberedInitializer, id=pipe_id)), None)
        if found is not None:
            _initializers[key] = found
    return found


def of_pipe(field: str) -> Term:
    """A field of the initialiser of the op's pipe, as a rule of that op would see it."""

    def find(op: PipeUse) -> Any:
        value = getattr(op.initializer, field, None)
        return value.type if isinstance(value, SSAValue) else value

    return Around(f"the pipe's {field}", find)


def on_lane(core: Core) -> Rule:
    return advise(
        f"mark the function pto.kernel_kind = #pto.kernel_kind<{core}>, or use a pto.section.{core}",
        placed(f"in a {core} kernel or section", lambda op: in_helper(op) or lane_of(op) is core),
    )


no_withheld_options = advise(
    "a pipe takes only the layout, quant and relu of acc_push_epilogue",
    Test(
        "absent",
        lambda name: name is None,
        Around("any other fixpipe option", lambda op: min(_WITHHELD & op.attributes.keys(), default=None)),
        total=True,
    ),
)

dir_mask, slot_size, split = PipeInitializer.dir_mask, PipeInitializer.slot_size, PipeUse.split
odd_split = split.among(3, 4)


def splits_evenly(entry: Term) -> Rule:
    """An even split needs an even extent, and an odd split an odd one."""
    return when(
        entry.is_a(TILE | TENSOR_VIEW) & (entry.rank == 2),
        when(split == 1, entry.valid_rows.multiple_of(2)),
        when(split == 2, entry.valid_cols.multiple_of(2)),
        when(split == 3, ~entry.valid_rows.multiple_of(2)),
        when(split == 4, ~entry.valid_cols.multiple_of(2)),
    )


def uneven_pop(on_cube: Rule) -> Change:
    return Dropped(
        EITHER_WAY_SINCE,
        "on the cube core with a split that does not suit its extent",
        surely(on_cube) & ~possibly(splits_evenly(_tile)),
        earliest=UNDATED,
        instead="split an even extent with 1 or 2, and an odd one with 3 or 4",
    )


def picks_sub_block(entry: Term) -> Rule:
    return when(Ref("aiv_subblockid").present, split != 0, entry.is_a(TILE), entry.space == Space.VEC)


def fills_slot(view: Term, slot: Term, *, halves: Rule | None = None) -> Rule:
    """A view is as large as a slot or, where it is split, as half of one."""
    whole = view.nbytes == slot
    whole_or_half = Test("{} or half of it", lambda size, slot: slot in (size, 2 * size), view.nbytes, slot)
    return whole_or_half if halves is None else when(halves, whole_or_half, otherwise=whole)


def push_pipe(tile: Term) -> Term:
    return choose((tile.space == Space.ACC, Pipe.FIX), (tile.is_a(TILE), Pipe.MTE3))


def pop_pipe(tile: Term) -> Term:
    """For the usual ring of each architecture. `Pop.effects` asks the pipe's initialiser."""
    in_place = choose((tile.space == Space.MAT, Pipe.MTE1), otherwise=Pipe.V)
    return choose((tile.is_a(TILE), by_arch(Pipe.MTE2, in_place)))
