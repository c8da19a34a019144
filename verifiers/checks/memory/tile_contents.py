"""What a tile holds when it is read: nothing yet, another tile's data, or rows packed another way."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from xdsl.ir import Operation, SSAValue

from ptodialect.analysis.forward import ForwardAnalysis
from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Role
from ptodialect.analysis.memory.contents import Contents, Write
from ptodialect.analysis.memory.footprint import Footprint, Overlap, meet
from ptodialect.analysis.memory.storage import Storage
from ptodialect.analysis.memory.targets import Use, line_ends
from ptodialect.analysis.plan import Precision
from ptodialect.analysis.schedule import Schedule, Scope, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.scheduling.values import is_lowered_view
from ptodialect.analysis.walk import Walk
from ptodialect.analysis.witness import exceeding
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.effects import GridBarrier, Part, Ring, WaitCrossCore
from ptodialect.ir.enums import PadValue, Space
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.ir.ops.routes import AccumulatorReader
from ptodialect.ir.ops.transfer import TLoadOp
from ptodialect.ir.tiles import TileBufType
from ptodialect.verifiers.findings import named, once_each
from ptodialect.verifiers.program import Program

_BOX_ROWS = 16


def check(program: Program) -> Iterator[Diagnostic]:
    wanted = (schedule for schedule in schedules(program) if schedule.accessing)
    yield from once_each(found for schedule in wanted for found in _Reading(schedule).diagnostics())


def _other_arms(a: Step, b: Step) -> Iterator[Scope]:
    """The arms around `b` whose branch has `a` in another arm."""
    arms = {scope.outer: scope for scope in a.scope.guards()}
    for scope in b.scope.guards():
        other = arms.get(scope.outer, scope)
        if other.op is scope.op and other is not scope:
            yield scope


def _exclude(a: Step, b: Step) -> bool:
    """Whether two steps never both run in one iteration."""
    ours = {scope.condition for scope in a.scope.guards()}
    return any(ONE.minus(scope.condition) in ours for scope in b.scope.guards()) or any(_other_arms(a, b))


def _alternate(a: Step, b: Step) -> bool:
    """Whether two steps are in different arms of one branch, which the iteration decides."""
    return any(
        symbol.role is Role.ITERATION for arm in _other_arms(a, b) for symbol in arm.condition.unknowns
    )


def _sends(step: Step) -> bool:
    return step.does(Ring) or any(use.is_store for use in step.uses)


def _is_unread(write: Write) -> bool:
    return write.use is not None and write.place.exact and not (write.use.is_scratch or write.was_read)


def _padding(step: Step, use: Use, place: Footprint) -> Footprint | None:
    """The bytes past its data that a transfer leaves undefined."""
    if isinstance(use.value.type, TileBufType):
        return line_ends(place) if isinstance(step.op, TLoadOp) and step.op.pads_with_anything else None
    return place if use.is_scratch and place.exact else None


def _is_spoilt(write: Write, read: Footprint, writes: list[Write]) -> bool:
    """Whether a read takes a transfer's padding, which none of the other writes has replaced."""
    if write.spoils is None or meet(padding := write.spoils[0], read) is not Overlap.MUST:
        return False
    return not any(other.time > write.time and meet(other.place, padding) for other in writes)


def _allocation(use: Use) -> Operation | None:
    op = use.target.root.owner
    return op if isinstance(op, Allocation) else None


class _Reading(ForwardAnalysis[Contents]):
    """Finds what must hold. The state is the last write to each byte; what either path wrote is written."""

    rules = "what tiles hold"
    precision = Precision.FIRST_ITERATION

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(schedule)
        self._storage = schedule.program.analysis(Storage, schedule)
        self._time = 0
        self._unwritten: dict[Step, Use] = {}
        """The reads of bytes that nothing has written."""
        self._found_written: set[Step] = set()
        """Those that, in a later iteration, find them written."""
        self._blamed: set[Step] = set()
        self._escapes: dict[Step, Step] = {}
        """For such a read, the step that sends what comes of it off the core."""

    def diagnostics(self) -> Iterator[Diagnostic]:
        by_op = {}
        found = self.run()
        for reader in self._unwritten:
            # Under a condition, a read may be meant for what an earlier iteration wrote.
            is_guarded = any(scope.outer and scope.outer.loops for scope in reader.scope.guards())
            by_op[reader.op] = (
                None if is_guarded and reader in self._found_written else self._escapes.get(reader, ())
            )
        for each in found:
            if each.code != "unwritten-tile" or each.op not in by_op:
                yield each
            elif (store := by_op[each.op]) is not None:
                yield self._with_escape(each, store or None)

    def _with_escape(self, found: Diagnostic, store: Step | None) -> Diagnostic:
        if store is None:
            return replace(found, severity="warning")
        leaves = [note(store.op, "what comes of them leaves the core here")] * (store.op is not found.op)
        return replace(found, notes=(found.notes[0], *leaves, *found.notes[1:]))

    def initial(self) -> Contents:
        contents = Contents()
        for step, place in self._storage.reserved:
            contents.write(
                Write(step, None, place if place.base is None else Footprint(place.space, None), -1)
            )
        return contents

    def selects(self, step: Step) -> object:
        return step.uses or step.does(WaitCrossCore, GridBarrier)

    def transfer(self, state: Contents, step: Step, walk: Walk[Contents]) -> None:
        self._time += 1
        if len(step.effects) > len(step.uses) and step.does(WaitCrossCore, GridBarrier):
            # Another core's writes may arrive.
            state.unknown_since = self._time
        garbage, written = None, list[tuple[Use, Footprint]]()
        for use in step.uses:
            if use.place.space is not Space.GM and use.place.run:
                place = walk.place(use) if use.place.start.terms else use.place
                # An op with several stages reads what its earlier ones wrote.
                is_own = any(earlier.value is use.value for earlier, _ in written)
                if use.reads and not place.lost and not is_own:
                    garbage = self._read(state, step, use, place, walk) or garbage
                if use.writes:
                    written.append((use, place))
        if garbage and _sends(step):
            self._escapes.setdefault(garbage, step)
        for use, place in written:
            if place.lost or (place.base is None and place.bounds[1] == inf):
                state.unknown_since = self._time
            else:
                before = list(filter(None, state.stretches(place)))
                write = Write(step, use, place, self._time, None if use.is_scratch else garbage, not before)
                if padding := _padding(step, use, place):
                    spoilt = (each for each in state.stretches(padding) if each and _is_unread(each))
                    write.spoils = next(
                        ((padding, each) for each in spoilt if meet(each.place, padding)), None
                    )
                state.write(write)

    def _read(
        self, state: Contents, step: Step, use: Use, place: Footprint, walk: Walk[Contents]
    ) -> Step | None:
        """Gives the read of unwritten bytes that these come from, if they do."""
        stretches, own, garbage = state.stretches(place), state.through.get(use.target.root), None
        writes = [write for write in stretches if write and write.use and write.time > state.unknown_since]
        for write in writes:
            if (
                write.garbage_from
                and meet(write.place, place) is Overlap.MUST
                and not _exclude(step, write.step)
            ):
                garbage = write.garbage_from
            if write.spoils and not use.is_scratch and _is_spoilt(write, place, writes):
                self._report_tail(step, write.step, *write.spoils, walk)
            elif write is not own or (write.use and write.use.is_scratch):
                self._overwritten(step, use, place, own, write, walk)
        for write in writes:
            write.was_read = True
        if place.space is Space.ACC and writes:
            self._packing(step, use, writes[0], walk)
        if None not in stretches and self._unwritten:
            self._found_written.add(step)
        if state.unknown_since >= 0 or (allocation := _allocation(use)) is None:
            return garbage
        # A caller may have filled the bytes at an address.
        if place.base is None and (self.schedule.is_partial or place.bounds[1] == inf):
            return garbage
        if any(stretches):
            if (own and own.is_first) or None in stretches:
                self._partly_written(step, use, place, stretches, own, walk)
            return garbage
        if use.writes and not use.is_scratch:
            return garbage
        if (
            any(other.target.root is use.target.root for other in self._unwritten.values())
            and step not in self._unwritten
        ):
            return next(
                reader for reader, other in self._unwritten.items() if other.target.root is use.target.root
            )
        self._unwritten.setdefault(step, use)
        message = (
            f"{step.op.name} reads {named(use.value, f'its {use.access.field}')}, which nothing has written"
        )
        notes = note(allocation, "its contents are undefined from here"), hint("load or fill the tile first")
        walk.report(step, error("unwritten-tile", step.op, message, *notes))
        return step

    def _partly_written(
        self,
        step: Step,
        use: Use,
        place: Footprint,
        stretches: list[Write | None],
        own: Write | None,
        walk: Walk[Contents],
    ) -> None:
        first = next(filter(None, stretches))
        is_only = own is not None and own.is_first and set(filter(None, stretches)) == {own}
        if is_only and own and own.use and own.use.value is use.value and _has_grown(own.use, use, step):
            how, said = (
                "whose valid shape has grown past what was written",
                "it is written here, with a smaller valid shape",
            )
        elif (
            not (_sends(step) and place.exact)
            or step.scope.loops
            or place.start.terms
            or place.repeats
            or use.writes
        ):
            return
        elif None in stretches:
            how, said = "only a part of which has been written", "it is written here"
        elif (
            is_only
            and not any(step.scope.guards())
            and any(s.loops == s.outer.loops for s in first.step.scope.guards() if s.outer)
            and not self._has_alternative(first)
        ):
            how, said = "which is written only when a branch is taken", "it is written here"
        else:
            return
        message = f"{step.op.name} reads {named(use.value)}, {how}"
        advice = hint("load, fill or pad the whole tile first, on every path")
        walk.report(step, warning("unwritten-tile", step.op, message, note(first.step.op, said), advice))

    def _has_alternative(self, write: Write) -> bool:
        """Whether some other step, in another arm perhaps, writes the same bytes."""
        steps = (step for step in self.schedule.accessing if step is not write.step)
        return any(use.writes and meet(use.place, write.place) for step in steps for use in step.uses)

    def _overwritten(
        self, step: Step, use: Use, place: Footprint, own: Write | None, write: Write, walk: Walk[Contents]
    ) -> None:
        theirs = write.use
        assert theirs is not None
        if (
            theirs.is_scratch
            and not theirs.reads
            and not use.is_scratch
            and write.step is not step
            and theirs.value is use.value
        ):
            if meet(write.place, place) is Overlap.MUST and not _exclude(step, write.step):
                message = (
                    f"{step.op.name} reads {named(use.value)}, "
                    f"which {write.step.op.name} has overwritten as its scratch"
                )
                notes = (
                    note(write.step.op, "it is the scratch operand here"),
                    hint("give that op a scratch tile of its own"),
                )
                walk.report(step, warning("tile-clobbered", step.op, message, *notes))
            return
        ours, other = _allocation(use), _allocation(theirs)
        if (
            own is None
            or write.time <= own.time
            or place.base is not None
            or ours is None
            or other in (None, ours)
        ):
            return
        is_earlier = write.step.number < step.number
        if is_lowered_view(ours) or is_lowered_view(other) or _exclude(own.step, write.step):
            return
        is_missed = is_earlier and _exclude(step, write.step) and not _alternate(step, write.step)
        if is_missed or meet(write.place, place) <= Overlap.MAY:
            return
        whole, part = (
            self._storage.places.get(each.target.root, each.target.place) for each in (use, theirs)
        )
        # pypto writes a view or an update in place as a second allocation of the same bytes.
        if whole.covers(part) and not theirs.is_scratch:
            reads = (each for each in write.step.uses if each.reads)
            if any(
                each.target.root is use.target.root or each.target.place.same_bytes(theirs.target.place)
                for each in reads
            ):
                return
            if whole.same_bytes(part):
                if (
                    not own.was_read
                    and own.place.covers(write.place)
                    and self._is_read_later(theirs.target.root, write.step)
                ):
                    self._report_sharing(step, use, own, write, walk)
                return
        through = (
            f"{named(theirs.value, 'another tile')} "
            f"({write.place}){' in the iteration before' * (not is_earlier)}"
        )
        message = (
            f"{step.op.name} reads {named(use.value)} ({place}), "
            f"part of which was overwritten through {through}"
        )
        notes = (
            note(own.step.op, f"{named(use.value)} is written here"),
            note(write.step.op, "and overwritten here"),
        )
        advice = hint("give tiles that are live at the same time addresses that do not overlap")
        if write.step not in self._blamed:
            self._blamed.add(write.step)
            walk.report(step, warning("tile-clobbered", step.op, message, *notes, advice))

    def _report_tail(
        self, step: Step, load: Step, padding: Footprint, spoilt: Write, walk: Walk[Contents]
    ) -> None:
        op, first = load.op, padding._replace(repeats=())
        message = f"{op.name} fills its last block past its data, over {first}, which are still needed"
        notes = note(spoilt.step.op, "they are written here"), note(step.op, "and read here")
        advice = hint("load whole blocks of 32 bytes, give the load a pad value, or load first")
        walk.report(load, warning("tile-clobbered", op, message, *notes, advice))

    def _is_read_later(self, root: SSAValue, write: Step) -> bool:
        later = (step for step in self._storage.users[root] if step.number > write.number)
        return any(use.reads and use.target.root is root for step in later for use in step.uses)

    def _report_sharing(self, step: Step, use: Use, own: Write, write: Write, walk: Walk[Contents]) -> None:
        assert write.use is not None
        message = (
            f"{write.step.op.name} writes {named(write.use.value)} over {named(use.value, 'another tile')}, "
            f"which has the same bytes ({write.place}) and has not been read yet"
        )
        notes = note(own.step.op, "that is written here"), note(step.op, "and read here")
        advice = hint("give tiles that are live at the same time addresses that do not overlap")
        walk.report(write.step, warning("tile-clobbered", write.step.op, message, *notes, advice))

    def _packing(self, step: Step, use: Use, write: Write, walk: Walk[Contents]) -> None:
        """A product lies at the pitch of its valid rows, and its reader has to use the same."""
        pitch, valid, op = use.target.place.pitch, use.target.valid, step.op
        if not (isinstance(op, AccumulatorReader) and pitch and valid):
            return
        from ptodialect.ir.ops.matmul import Product  # Vector kernels need not import it.

        if not isinstance(write.step.op, Product):
            return
        factor = next((each.target.valid for each in write.step.uses if each.place.space is Space.LEFT), None)
        if (
            factor is None
            or valid[1].range.high <= _BOX_ROWS
            or ZERO in (*factor, *valid)
            or _exclude(step, write.step)
        ):
            return
        apply, packed = self.schedule.arithmetic.apply, op.reads_packed(self.schedule.arch)
        written, read = (
            apply("ceildivsi", apply("maxsi", rows, ONE), Affine(_BOX_ROWS))
            for rows in (factor[0], valid[0] if packed else Affine(pitch.shape[0]))
        )
        gap = read.minus(written)
        if gap == ZERO or (packed and gap.terms):
            return
        is_sure = not gap.terms or (factor[0].range.low > 0 and exceeding(step, gap) is not None)
        if is_sure or (
            gap.range.high > 0 and any(symbol.role is not Role.ITERATION for symbol in gap.unknowns)
        ):
            rows = "run-time number of" if written.terms else written.constant * _BOX_ROWS
            message = (
                f"{op.name} reads {named(use.value)} at a pitch of {read.constant * _BOX_ROWS} rows, "
                f"but the product lies at that of its {rows} rows"
            )
            advice = hint("give the accumulator the product's valid rows, and its type `compact=1`")
            report = error if is_sure else warning
            walk.report(
                step,
                report("compact-mismatch", op, message, note(write.step.op, "it is written here"), advice),
            )


def _has_grown(written: Use, read: Use, step: Step) -> bool:
    tile, then, now = read.value.type, written.target.valid, read.target.valid
    # A tile with a pad value may have been filled to its edges.
    if not (then and now and isinstance(tile, TileBufType)) or tile.pad is not PadValue.NULL or then == now:
        return False
    is_plain = written.access.extent is not Part.WHOLE and read.access.extent is Part.VALID
    return is_plain and any(b.minus(a).range.low > 0 for a, b in zip(then, now, strict=True))
