"""What a tile holds when it is read: nothing yet, another tile's data, or rows packed another way."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from heapq import heappop, heappush
from math import inf
from typing import cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.integers.affine import ZERO
from ptodialect.analysis.inventory import functions_with
from ptodialect.analysis.memory.contents import Contents, Write
from ptodialect.analysis.memory.storage import Storage
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import CompactMode, PadValue, Space
from ptodialect.ir.op import Op
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.cross_core import CrossCoreWait, SyncAllOp
from ptodialect.ir.ops.pipe_base import Push
from ptodialect.ir.rules.surroundings import ancestors
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.analyses.footprints import Footprint, Overlap, Use, is_lowered_view
from ptodialect.verifiers.analyses.scopes import named, once_each
from ptodialect.verifiers.program import Program

_BOX_ROWS = 16
_PLAIN_DIALECTS = ("arith.", "scf.", "math.", "func.return")


def check(program: Program) -> Iterator[Diagnostic]:
    for function in functions_with(program, Allocation):
        if len(function.body.blocks) == 1:
            yield from once_each(_Reading(program, function).run())


def _is_opaque(cls: type[Operation]) -> bool:
    """Whether such an op can write tiles, or let another core's writes arrive, without saying so."""
    if issubclass(cls, Op):
        return cls.micro or issubclass(cls, CrossCoreWait | SyncAllOp)
    return not cls.name.startswith(_PLAIN_DIALECTS)


def _in_other_arms(a: Operation, b: Operation) -> bool:
    regions = {op.parent_op(): op.parent_region() for op in (a, *ancestors(a))}
    inner = next(op for op in (b, *ancestors(b)) if op.parent_op() in regions)
    return regions[inner.parent_op()] is not inner.parent_region()


def _sends(op: Op, uses: list[Use]) -> bool:
    stores = (use for use in uses if use.places[0].space is Space.GM and AccessMode.WRITE in use.access)
    return isinstance(op, Push) or any(AccessMode.SCRATCH not in use.access for use in stores)


class _Reading:
    """One pass over a function. A question that a back edge bears on waits for the end of its loop."""

    def __init__(self, program: Program, function: FuncOp) -> None:
        self.storage = program.analysis(Storage, function)
        self.footprints, self.values = self.storage.footprints, self.storage.values
        self.contents = Contents()
        self.written: dict[SSAValue, Write] = {}
        """The last write through each tile or a view of it."""
        self.unwritten: dict[Operation, Use] = {}
        """The reads of bytes that nothing has written."""
        self.escapes: dict[Operation, Operation] = {}
        """For such a read, the op that sends what comes of it off the core."""
        self.first_writes: set[Write] = set()
        """The writes to bytes that nothing wrote before."""
        self.waiting: list[tuple[int, int, Op, Use, Write | None]] = []
        self.asked = 0
        ops = program.ops(function)
        opaque = {cls for cls in set(map(type, ops)) if _is_opaque(cls)}
        self.opaque = [time for time, op in enumerate(ops) if type(op) in opaque] if opaque else []
        self.is_callee = bool(program.analysis(CallGraph).calls_of[function])
        self.lost: set[Space] = set()
        for op, place in self.storage.reserved:
            self.contents.write(
                place if place.base is None else Footprint(place.space, None), Write(op, None, -1)
            )

    def run(self) -> Iterator[Diagnostic]:
        order = self.values.order
        for op, uses in self.footprints.accesses:
            time = order[op]
            if self.waiting:
                yield from self._answer(time)
            for use in uses:
                if use.places[0].space is not Space.GM and AccessMode.READ in use.access:
                    yield from self._read(op, use, time)
            garbage = self._garbage_in(op, uses) if self.unwritten else None
            if garbage and _sends(op, uses):
                self.escapes.setdefault(garbage, op)
            for use in uses:
                if use.places[0].space is not Space.GM and AccessMode.WRITE in use.access:
                    scratch = AccessMode.SCRATCH in use.access
                    only = scratch and AccessMode.READ not in use.access
                    self._write(use, Write(op, use.value, time, None if scratch else garbage, only))
        yield from self._answer(len(order))
        for reader, use in self.unwritten.items():
            yield self._report_unwritten(reader, use, self.escapes.get(reader))

    def _write(self, use: Use, write: Write) -> None:
        if not self.contents.writes(use.places[0], 2):
            self.first_writes.add(write)
        self.written[self.storage.root(use.value)] = write
        for place in use.places:
            if place.lost:
                self.lost.add(place.space)
            else:
                self.contents.write(place, write)

    def _garbage_in(self, op: Op, uses: list[Use]) -> Operation | None:
        """The read of unwritten bytes that an op's inputs come from."""
        if op in self.unwritten:
            return op
        for use in uses:
            for write in self.contents.writes(use.places[0]) if AccessMode.READ in use.access else ():
                if (
                    write.garbage_from
                    and write.value
                    and not self._opaque_between(write.time, self.values.order[op])
                ):
                    written, read = (
                        self.footprints.valid_part(write.value, write.op),
                        self.footprints.valid_part(use.value, op),
                    )
                    if self.footprints.overlap(written, read) is Overlap.MUST and not _in_other_arms(
                        op, write.op
                    ):
                        return write.garbage_from
        return None

    def _read(self, op: Op, use: Use, time: int) -> Iterator[Diagnostic]:
        root = self.storage.root(use.value)
        own = self.written.get(root)
        if use.places[0].space is Space.ACC:
            yield from self._packing(op, use)
        if not isinstance(root.owner, Allocation):
            return
        loops = self.values.loops_around(op)
        if own is not None:
            yield from self._clobbered(op, use, own, time)
            if own.is_scratch:
                yield from self._spoilt(op, use, own)
            if own.value is use.value and self.values.is_reshaped(use.value) and own in self.first_writes:
                yield from self._widened(op, use, own)
            if repeated := next((loop for loop in loops if self.values.order[loop] > own.time), None):
                self._wait(repeated, op, use, own)
        if (own is None or own.value is not use.value) and self._is_unwritten(op, use, time):
            if loops and self._may_skip_first_iteration(op):
                self._wait(loops[0], op, use, None)
            else:
                self.unwritten.setdefault(op, use)
        elif not (loops or self.is_callee) and AccessMode.WRITE not in use.access:
            yield from self._partly_written(op, use, own, time)

    def _partly_written(self, op: Op, use: Use, own: Write | None, time: int) -> Iterator[Diagnostic]:
        """A store of a tile that was written only in part, or only in one arm of a branch."""
        if not _sends(op, self.footprints.uses(op)) or self.lost or self._opaque_between(-1, time):
            return
        place, *others = self.footprints.valid_part(use.value, op)
        writes = self.contents.writes(place)
        if others or not (writes and place.exact and place.run) or place.start.terms or place.repeats:
            return
        if self.contents.has_gap(place):
            how = "only a part of which has been written"
        elif own in self.first_writes and set(writes) == {own} and self._may_be_skipped(own.op, op):
            how = "which is written only when a branch is taken"
        else:
            return
        yield warning(
            "unwritten-tile",
            op,
            f"{op.name} reads {named(use.value)}, {how}",
            note(writes[0].op, "it is written here"),
            hint("load or fill the whole tile first, on every path"),
        )

    def _may_be_skipped(self, write: Operation, read: Operation) -> bool:
        """Whether the write is under a condition, and the read under none."""
        mine, theirs = ([outer for outer in ancestors(op) if outer.name == "scf.if"] for op in (write, read))
        return not theirs and any(self.values.constant(branch.operands[0]) is None for branch in mine)

    def _widened(self, op: Op, use: Use, own: Write) -> Iterator[Diagnostic]:
        tile = cast(TileBufType, use.value.type)
        # A tile with a pad value may have been filled to its edges, and an op with indices reads only a part.
        if tile.pad is not PadValue.NULL or self.footprints.signatures[op].indices:
            return
        if set(self.contents.writes(use.places[0])) != {own} or self._opaque_between(
            -1, self.values.order[op]
        ):
            return
        then, now = (self.values.valid_shape(use.value, at) for at in (own.op, op))
        grown = any(a and b and b.minus(a).range.low > 0 for a, b in zip(then, now, strict=True))
        if (
            grown
            and ZERO not in now
            and not self.values.loops_around(op)[len(self.values.loops_around(own.op)) :]
        ):
            yield warning(
                "unwritten-tile",
                op,
                f"{op.name} reads {named(use.value)}, whose valid shape has grown past what was written",
                note(own.op, "it is written here, with a smaller valid shape"),
                hint("fill the tile first, or pad it with pto.tfillpad"),
            )

    def _may_skip_first_iteration(self, op: Op) -> bool:
        """Under a condition, a read may be meant for what an earlier iteration wrote."""
        return any(
            self.values.loops_around(outer) and not (outer.name == "scf.for" and self.values.trips(outer).low)
            for outer in ancestors(op)
        )

    def _wait(self, loop: Operation, op: Op, use: Use, own: Write | None) -> None:
        self.asked += 1
        heappush(self.waiting, (self.storage.end_of(loop), self.asked, op, use, own))

    def _answer(self, time: int) -> Iterator[Diagnostic]:
        while self.waiting and self.waiting[0][0] < time:
            end, _, op, use, own = heappop(self.waiting)
            if own is None:
                if self._is_unwritten(op, use, end):
                    self.unwritten.setdefault(op, use)
            elif self.written[self.storage.root(use.value)] is own:
                yield from self._clobbered(op, use, own, end)

    def _opaque_between(self, first: int, last: int) -> bool:
        return bisect_right(self.opaque, first) < bisect_right(self.opaque, last)

    def _is_unwritten(self, op: Op, use: Use, time: int) -> bool:
        if AccessMode.WRITE in use.access and AccessMode.SCRATCH not in use.access:
            return False
        for place in use.places:
            if self.contents.writes(place, 2) or place.lost or place.space in self.lost:
                return False
            # A caller may have filled the bytes at an address.
            if place.base is None and (self.is_callee or place.bounds[1] == inf):
                return False
        return not self._opaque_between(-1, time) and any(
            p.run for p in self.footprints.valid_part(use.value, op)
        )

    def _report_unwritten(self, op: Operation, use: Use, store: Operation | None) -> Diagnostic:
        allocation = self.storage.root(use.value).owner
        assert isinstance(allocation, Operation)
        notes = [note(allocation, "its contents are undefined from here")]
        if store is not None and store is not op:
            notes.append(note(store, "what comes of them leaves the core here"))
        return (warning if store is None else error)(
            "unwritten-tile",
            op,
            f"{op.name} reads {named(use.value, f'its {use.field}')}, which nothing has written",
            *notes,
            hint("load or fill the tile first"),
        )

    def _clobbered(self, op: Op, use: Use, own: Write, time: int) -> Iterator[Diagnostic]:
        place = use.places[0]
        if place.base is not None or place.lost or len(use.places) > 1:
            return
        for write in self.contents.writes(place):
            if (
                write.time > own.time
                and write.value is not None
                and self._destroys(write, op, use, own, time)
            ):
                again = " in the iteration before" if write.time >= self.values.order[op] else ""
                yield warning(
                    "tile-clobbered",
                    op,
                    f"{op.name} reads {named(use.value)}, part of which was overwritten through "
                    f"{named(write.value, 'another tile')}{again}",
                    note(own.op, f"{named(use.value)} is written here"),
                    note(write.op, "and overwritten here"),
                    hint("give tiles that are live at the same time addresses that do not overlap"),
                )
                return

    def _destroys(self, write: Write, op: Op, use: Use, own: Write, time: int) -> bool:
        assert write.value is not None and own.value is not None
        mine, other = (self.storage.root(value) for value in (use.value, write.value))
        if not isinstance(other.owner, Allocation) or self._opaque_between(write.time, time):
            return False
        if is_lowered_view(other.owner) or is_lowered_view(cast(Operation, mine.owner)):
            return False
        a, b = self.footprints.of(mine, op)[0], self.footprints.of(other, write.op)[0]
        # pypto writes a view or an update in place as a second allocation of the same bytes.
        if (a.same_bytes(b) and not write.is_scratch) or _in_other_arms(own.op, write.op):
            return False
        if write.time < self.values.order[op] and _in_other_arms(op, write.op):
            return False
        read, written = (
            self.footprints.valid_part(use.value, op),
            self.footprints.valid_part(write.value, write.op),
        )
        if a.covers(b) and not write.is_scratch and self._updates_in_place(write, mine):
            return False
        if write.time < self.values.order[op]:
            return self.footprints.overlap(written, read) > Overlap.MAY
        around = self.values.loops_around(write.op)
        loops = [
            loop
            for loop in self.values.loops_around(op)
            if loop in around and self.values.order[loop] > own.time
        ]
        return any(self.footprints.overlap(written, read, across=loop) > Overlap.MAY for loop in loops)

    def _spoilt(self, op: Op, use: Use, own: Write) -> Iterator[Diagnostic]:
        if (
            own.value is use.value
            and AccessMode.SCRATCH not in use.access
            and set(self.contents.writes(use.places[0])) == {own}
            and not (_in_other_arms(op, own.op) or self._opaque_between(own.time, self.values.order[op]))
        ):
            yield warning(
                "tile-clobbered",
                op,
                f"{op.name} reads {named(use.value)}, which {own.op.name} has overwritten as its scratch",
                note(own.op, "it is the scratch operand here"),
                hint("give that op a scratch tile of its own"),
            )

    def _updates_in_place(self, write: Write, tile: SSAValue) -> bool:
        """Whether a write to a part of a tile is computed from that tile, or from that part."""
        assert write.value is not None
        part = self.footprints.of(write.value, write.op)
        reads = [use for use in self.footprints.uses(write.op) if AccessMode.READ in use.access]
        return any(self.storage.root(use.value) is tile or use.places[0].same_bytes(part[0]) for use in reads)

    def _packing(self, op: Op, use: Use) -> Iterator[Diagnostic]:
        tile = use.value.type
        for write in self.contents.writes(use.places[0], 1) if len(use.places) == 1 else ():
            made = write.value.type if write.value else None
            if not (isinstance(tile, TileBufType) and isinstance(made, TileBufType)):
                continue
            if made.compact is tile.compact or made.shape != tile.shape or tile.shape[1] <= _BOX_ROWS:
                continue
            assert write.value is not None
            if not use.places[0].same_bytes(self.footprints.of(write.value, write.op)[0]) or _in_other_arms(
                op, write.op
            ):
                continue
            rows = self.values.valid_shape(write.value, write.op)[0]
            if rows is not None and rows.range.high > 0 and rows.range.low <= tile.shape[0] - _BOX_ROWS:
                sure = rows.range.high <= tile.shape[0] - _BOX_ROWS and made.compact is CompactMode.NORMAL
                yield (error if sure else warning)(
                    "compact-mismatch",
                    op,
                    f"{op.name} reads an accumulator with narrowed rows in the compact mode {tile.compact}, "
                    f"but it was written in {made.compact}",
                    note(write.op, "it is written here"),
                    hint("give both tile types the same `compact`"),
                )
