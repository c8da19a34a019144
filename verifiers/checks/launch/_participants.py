"""Whether the cores that a barrier waits for all come, equally often."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ptodialect.analysis.integers.affine import ZERO, Role
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.sync.barrier_counts import (
    TAKE_PART,
    BarrierCounts,
    BarrierKey,
    CoreId,
    depends_on_core,
)
from ptodialect.analysis.sync.counts import NEVER, Count, added, constant, gap, unknowns_of
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.enums import SyncAllMode, SyncCoreType
from ptodialect.ir.op import Core

_MOST_BLOCKS_TRIED = 256
"""More than any device holds at once. Beyond it, the last blocks stand for all that are left out."""


class LaunchGrid(NamedTuple):
    """The cores of a launch."""

    blocks: int
    per_block: Mapping[Core, int]

    def size(self, core_type: SyncCoreType) -> int:
        return self.blocks * sum(self.per_block.get(lane, 0) for lane in TAKE_PART[core_type])

    def members(self) -> Iterator[CoreId]:
        first = range(min(self.blocks, _MOST_BLOCKS_TRIED))
        for block in (*first, *range(max(len(first), self.blocks - 2), self.blocks)):
            for lane, count in self.per_block.items():
                alone = lane is Core.VECTOR and count == len(self.per_block) == 1
                for sub_block in range(count):
                    yield CoreId(lane, block, None if alone else sub_block, self.blocks, count)


class Barrier(NamedTuple):
    """The barriers with one key, under one launch."""

    key: BarrierKey
    steps: list[Step]
    counts: dict[CoreId, Count]

    @property
    def arriving(self) -> list[CoreId]:
        return [core for core, count in self.counts.items() if count != NEVER]

    @property
    def unlike(self) -> tuple[CoreId, CoreId] | None:
        """Two cores of one kind that do not come equally often."""
        first: dict[Core, CoreId] = {}
        for core, count in self.counts.items():
            if count != self.counts[first.setdefault(core.lane, core)]:
                return first[core.lane], core
        return None


def barriers_of(counts: BarrierCounts, grid: LaunchGrid) -> list[Barrier]:
    """The barriers that some core comes to. `used_cores` is zero where it names every core."""

    def plain(key: BarrierKey) -> BarrierKey:
        return key._replace(used_cores=ZERO) if key.used_cores.known == grid.size(key.core_type) else key

    members = list((grid._replace(blocks=1) if counts.is_uniform else grid).members())
    found: dict[BarrierKey, Barrier] = {}
    for core in members:
        for stated, count in counts.tally(core).items():
            if count != NEVER:
                if (key := plain(stated)) not in found:
                    takers = (each for each in members if each.lane in TAKE_PART[key.core_type])
                    found[key] = Barrier(key, [], dict.fromkeys(takers, NEVER))
                found[key].counts[core] = added(found[key].counts[core], count)
    for lane, steps in counts.steps.items():
        cores = [core for core in members if core.lane is lane]
        for step in steps:
            views = cores if depends_on_core(counts.key_of(step).used_cores) else cores[:1]
            for key in dict.fromkeys(plain(counts.key_of(step, core)) for core in views):
                if key in found:
                    found[key].steps.append(step)
    return list(found.values())


def _name(core: CoreId) -> str:
    if core.lane is Core.VECTOR and core.sub_blocks > 1:
        return f"vector core {core.sub_block} of block {core.block}"
    return f"block {core.block}"


def _times(count: Count) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(constant(count) or 0, f"{constant(count)} times")


def _cause(counts: BarrierCounts, barrier: Barrier, one: CoreId, other: CoreId) -> tuple[Step, list[Note]]:
    """The first barrier under control that two cores take differently, and that control."""
    for step in (step for step in counts.steps[one.lane] if step in barrier.steps):
        controls = [(scope.op, scope.condition) for scope in step.scope.guards()]
        for op, form in (*controls, *((loop.op, loop.trips) for loop in step.scope.loops)):
            if op is not None and counts.on(one, form) != counts.on(other, form):
                return step, [note(op, f"this {op.name} depends on the block or sub-block index")]
    return barrier.steps[0], []


def _is_in_groups(barrier: Barrier, cores: int, size: int) -> bool:
    """Whether the cores may be meeting in several groups, each with a workspace of its own."""
    spaces = {
        step.target(step.op.workspace).place[1:3] for step in barrier.steps if step.op.workspace is not None
    }
    several = len(spaces) > len({core.lane for core in barrier.counts}) or any(
        depends_on_core(start) for _, start in spaces
    )
    return several and cores % size == 0


def divergence(counts: BarrierCounts, barrier: Barrier, *, whole: bool) -> Diagnostic | None:
    """A barrier that only some cores reach, unless `used_cores` counts just those.

    `whole` is false where the cores of a lane that is not in the file take part too.
    """
    unlike, size = barrier.unlike, barrier.key.used_cores.known
    if unlike is None or size is None:
        return None
    arriving, is_sure = barrier.arriving, True
    is_even = all(barrier.counts[core] == barrier.counts[arriving[0]] for core in arriving)
    if size and (
        (is_even and (len(arriving) == size or not whole)) or _is_in_groups(barrier, len(arriving), size)
    ):
        return None
    one, other = unlike
    if size and is_even:
        message = f"used_cores is {size}, but the guard lets {len(arriving)} cores reach this barrier"
        advice = "make used_cores the number of cores that pass the guard; the others must stay away"
    else:
        message = "not every core reaches this barrier equally often, so the launch hangs"
        pair = barrier.counts[one], barrier.counts[other]
        if None not in map(constant, pair):
            message += f": {_name(one)} {_times(pair[0])}, {_name(other)} {_times(pair[1])}"
        elif size:
            message = f"this barrier hangs unless just {size} cores reach it, all equally often"
            is_sure = False
        advice = "move the barrier out of it"
        if barrier.key.mode is SyncAllMode.SOFT:
            advice += ", or give used_cores the number of cores that reach it"
    step, cause = _cause(counts, barrier, one, other)
    return (error if is_sure else warning)("barrier-divergent", step.op, message, *cause, hint(advice))


def miscount(barrier: Barrier, grid: LaunchGrid, *notes: Note) -> Diagnostic | None:
    """A `used_cores` that differs from the number of cores, where all of them come."""
    size, cores = barrier.key.used_cores.known, grid.size(barrier.key.core_type)
    if not size or barrier.unlike or (0 < size < cores and _is_in_groups(barrier, cores, size)):
        return None
    message = f"used_cores is {size}, but the launch brings {cores} to this barrier"
    advice = f"write {cores}, or leave used_cores out"
    if barrier.key.core_type is SyncCoreType.MIX:
        advice += "; for mix it counts cube blocks plus vector sub-blocks"
    return error("barrier-participants", barrier.steps[0].op, message, *notes, hint(advice))


def lane_mismatches(counts: BarrierCounts, found: list[Barrier]) -> Iterator[Diagnostic]:
    """`mix` barriers that the cube core and the vector cores reach a different number of times."""
    for mode in SyncAllMode:
        mixed = [barrier for barrier in found if barrier.key[:2] == (SyncCoreType.MIX, mode)]
        if not mixed or len(counts.steps) < 2 or any(barrier.unlike for barrier in mixed):
            continue
        totals: dict[Core, Count] = dict.fromkeys(counts.steps, NEVER)
        for barrier in mixed:
            for lane, count in {core.lane: count for core, count in barrier.counts.items()}.items():
                totals[lane] = added(totals[lane], count)
        cube, vector = totals[Core.CUBE], totals[Core.VECTOR]
        excess, differs = added(cube, vector, -1), gap(cube, vector, counts.bounds)
        # Two lanes' loads and loops have symbols of their own, though they may well agree.
        if not differs and not (
            excess and all(symbol.role is Role.ARGUMENT for symbol in unknowns_of(excess))
        ):
            continue
        steps = {
            lane: [s for s in own if counts.key_of(s)[:2] == (SyncCoreType.MIX, mode)]
            for lane, own in counts.steps.items()
        }
        busy, idle = (
            (Core.VECTOR, Core.CUBE)
            if (differs and not differs.more) or not steps[Core.CUBE]
            else (Core.CUBE, Core.VECTOR)
        )
        shared = {step.op for step in steps[idle]}
        blamed = next((step for step in reversed(steps[busy]) if step.op not in shared), steps[busy][-1])
        if constant(cube) is None or constant(vector) is None:
            often = "more often" if differs else "more or less often"
            message = f"the {busy} lane may reach {mode} mix barriers {often} than the {idle} lane"
        else:
            message = (
                f"the {busy} lane reaches a {mode} mix barrier "
                f"{_times(totals[busy])} and the {idle} lane {_times(totals[idle])}"
            )
        notes = [note(step.op, f"the {idle} lane's last one is here") for step in steps[idle][-1:]]
        notes.append(hint("both lanes must run every mix barrier, under the same conditions and trip counts"))
        yield (error if differs and differs.sure else warning)("barrier-count", blamed.op, message, *notes)
