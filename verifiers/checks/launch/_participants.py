"""Whether the cores that a barrier waits for all come, equally often."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ptodialect.analysis.integers.affine import ZERO, Affine
from ptodialect.analysis.origins import parameter_of
from ptodialect.analysis.sync.barrier_counts import TAKE_PART, Arrivals, Meeting, Stop, Who
from ptodialect.analysis.uniformity import varies
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.enums import SyncAllMode, SyncCoreType
from ptodialect.ir.op import Core
from ptodialect.verifiers.program import Program

_MOST_BLOCKS_TRIED = 256
"""More than any device holds at once. Beyond it, the last blocks stand for all that are left out."""


class Crew(NamedTuple):
    """The cores of a launch."""

    blocks: int
    per_block: Mapping[Core, int]

    def size(self, core_type: SyncCoreType) -> int:
        return self.blocks * sum(self.per_block.get(lane, 0) for lane in TAKE_PART[core_type])

    def members(self) -> Iterator[Who]:
        first = range(min(self.blocks, _MOST_BLOCKS_TRIED))
        for block in (*first, *range(max(len(first), self.blocks - 2), self.blocks)):
            for lane, count in self.per_block.items():
                alone = lane is Core.VECTOR and count == len(self.per_block) == 1
                for sub_block in range(count):
                    yield Who(lane, block, None if alone else sub_block, self.blocks, count)


class Round(NamedTuple):
    """One meeting under one launch."""

    meeting: Meeting
    stops: list[Stop]
    counts: dict[Who, Affine]

    @property
    def comers(self) -> list[Who]:
        return [who for who, count in self.counts.items() if count != ZERO]

    @property
    def unlike(self) -> tuple[Who, Who] | None:
        """Two cores of one kind that do not come equally often."""
        first: dict[Core, Who] = {}
        for who, count in self.counts.items():
            if count != self.counts[first.setdefault(who.lane, who)]:
                return first[who.lane], who
        return None


def rounds(arrivals: Arrivals, crew: Crew) -> list[Round]:
    """The meetings that some core comes to. `used_cores` is zero where it names every core."""

    def plain(meeting: Meeting) -> Meeting:
        is_all = meeting.used_cores.known == crew.size(meeting.core_type)
        return meeting._replace(used_cores=ZERO) if is_all else meeting

    members = list((crew._replace(blocks=1) if arrivals.is_uniform else crew).members())
    found: dict[Meeting, Round] = {}
    for who in members:
        for stated, count in arrivals.tally(who).items():
            if count != ZERO:
                if (meeting := plain(stated)) not in found:
                    takers = (core for core in members if core.lane in TAKE_PART[meeting.core_type])
                    found[meeting] = Round(meeting, [], dict.fromkeys(takers, ZERO))
                found[meeting].counts[who] = found[meeting].counts[who].plus(count)
    for lane, route in arrivals.routes.items():
        cores = [who for who in members if who.lane is lane]
        for stop in route.stops:
            used = stop.meeting.used_cores
            views = cores if arrivals.depends_on_core(used) else cores[:1]
            for seen in dict.fromkeys(arrivals.on(who, used)[0] for who in views):
                if held := found.get(plain(stop.meeting._replace(used_cores=seen))):
                    held.stops.append(stop)
    return list(found.values())


def _name(who: Who) -> str:
    if who.lane is Core.VECTOR and who.sub_blocks > 1:
        return f"vector core {who.sub_block} of block {who.block}"
    return f"block {who.block}"


def _times(count: Affine) -> str:
    if count.known is None:
        return "a number of times that is not known until it runs"
    return {0: "never", 1: "once", 2: "twice"}.get(count.known, f"{count.known} times")


def _cause(arrivals: Arrivals, held: Round, one: Who, other: Who) -> tuple[Stop, list[Note]]:
    """The first barrier under control that two cores take differently, and that control."""
    route = arrivals.routes[one.lane]
    own = {id(stop) for stop in route.stops}
    for stop in sorted((stop for stop in held.stops if id(stop) in own), key=_place):
        for scope in route.around(stop):
            if arrivals.on(one, scope.times) != arrivals.on(other, scope.times):
                return stop, [note(scope.op, f"this {scope.op.name} depends on the block or sub-block index")]
    return first_of(held), []


def _place(stop: Stop) -> int:
    return stop.values.order[stop.op]


def first_of(held: Round) -> Stop:
    return min(held.stops, key=_place)


def _is_in_groups(program: Program, held: Round, cores: int, size: int) -> bool:
    """Whether the cores may be meeting in several groups, each with a workspace of its own."""
    spaces = {stop.op.workspace for stop in held.stops if stop.op.workspace is not None}
    several = len(spaces) > len({who.lane for who in held.counts}) or any(varies(program, s) for s in spaces)
    return several and cores % size == 0


def divergence(program: Program, arrivals: Arrivals, held: Round, *, whole: bool) -> Diagnostic | None:
    """A barrier that only some cores reach, unless `used_cores` counts just those.

    `whole` is false where the cores of a lane that is not in the file take part too.
    """
    unlike, size = held.unlike, held.meeting.used_cores.known
    if unlike is None or size is None:
        return None
    comers, is_sure = held.comers, True
    is_even = len({held.counts[who] for who in comers}) == 1
    if size and (
        (is_even and (len(comers) == size or not whole)) or _is_in_groups(program, held, len(comers), size)
    ):
        return None
    one, other = unlike
    if size and is_even:
        message = f"used_cores is {size}, but the guard lets {len(comers)} cores reach this barrier"
        advice = "make used_cores the number of cores that pass the guard; the others must stay away"
    else:
        message = "not every core reaches this barrier equally often, so the launch hangs"
        counts = held.counts[one], held.counts[other]
        if not (counts[0].terms or counts[1].terms):
            message += f": {_name(one)} {_times(counts[0])}, {_name(other)} {_times(counts[1])}"
        elif size:
            message = f"this barrier hangs unless just {size} cores reach it, all equally often"
            is_sure = False
        advice = "move the barrier out of it"
        if held.meeting.mode is SyncAllMode.SOFT:
            advice += ", or give used_cores the number of cores that reach it"
    stop, cause = _cause(arrivals, held, one, other)
    return (error if is_sure else warning)("barrier-divergent", stop.op, message, *cause, hint(advice))


def headcount(program: Program, held: Round, crew: Crew, *notes: Note) -> Diagnostic | None:
    """A `used_cores` that differs from the number of cores, where all of them come."""
    size, cores = held.meeting.used_cores.known, crew.size(held.meeting.core_type)
    if not size or held.unlike or (0 < size < cores and _is_in_groups(program, held, cores, size)):
        return None
    message = f"used_cores is {size}, but the launch brings {cores} to this barrier"
    advice = f"write {cores}, or leave used_cores out"
    if held.meeting.core_type is SyncCoreType.MIX:
        advice += "; for mix it counts cube blocks plus vector sub-blocks"
    return error("barrier-participants", first_of(held).op, message, *notes, hint(advice))


def lane_mismatches(arrivals: Arrivals, found: list[Round]) -> Iterator[Diagnostic]:
    """`mix` barriers that the cube core and the vector cores reach a different number of times."""
    for mode in SyncAllMode:
        mixed = [held for held in found if held.meeting[:2] == (SyncCoreType.MIX, mode)]
        if not mixed or len(arrivals.routes) < 2 or any(held.unlike for held in mixed):
            continue
        counts = dict.fromkeys(arrivals.routes, ZERO)
        for held in mixed:
            for lane, count in {who.lane: count for who, count in held.counts.items()}.items():
                counts[lane] = counts[lane].plus(count)
        cube, vector = counts[Core.CUBE], counts[Core.VECTOR]
        excess = cube.minus(vector)
        low, high = excess.range
        is_sure = low >= 0 or high <= 0
        if excess == ZERO or not (is_sure or _hangs_on_arguments(excess)):
            continue
        stops = {
            lane: sorted((s for s in route.stops if s.meeting[:2] == (SyncCoreType.MIX, mode)), key=_place)
            for lane, route in arrivals.routes.items()
        }
        busy, idle = (Core.VECTOR, Core.CUBE) if high <= 0 else (Core.CUBE, Core.VECTOR)
        shared = {stop.op for stop in stops[idle]}
        blamed = next((stop for stop in reversed(stops[busy]) if stop.op not in shared), stops[busy][-1])
        if cube.terms or vector.terms:
            often = "more often" if is_sure else "more or less often"
            message = f"the {busy} lane may reach {mode} mix barriers {often} than the {idle} lane"
        else:
            message = (
                f"the {busy} lane reaches a {mode} mix barrier {_times(counts[busy])} "
                f"and the {idle} lane {_times(counts[idle])}"
            )
        notes = [note(stop.op, f"the {idle} lane's last one is here") for stop in stops[idle][-1:]]
        notes.append(hint("both lanes must run every mix barrier, under the same conditions and trip counts"))
        yield (error if is_sure else warning)("barrier-count", blamed.op, message, *notes)


def _hangs_on_arguments(form: Affine) -> bool:
    """Two lanes' loads and loops have symbols of their own, though they may well agree."""
    leaves = [symbol for symbol in form.symbols() if symbol.recipe is None]
    return all(symbol.value is not None and parameter_of(symbol.value) for symbol in leaves)
