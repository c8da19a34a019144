"""The order and number of a block's pushes, pops, frees and cross-core flags."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from ptodialect.analysis.callgraph import holders
from ptodialect.analysis.integers.affine import ZERO, Affine, Role
from ptodialect.analysis.kernels import kernels
from ptodialect.analysis.sync.cluster import HELD, Channel, Cluster, Flag, Member, Ring, holds_slot
from ptodialect.analysis.sync.counts import NEVER, Count, Gap, Tally, constant, gap, is_input
from ptodialect.analysis.sync.deadlock import MOST_SETS, Rehearsal, credit_batch, needs_room
from ptodialect.analysis.sync.held_slots import HeldSlots
from ptodialect.analysis.sync.pipe_ends import pipe_name
from ptodialect.diagnostics import Diagnostic, Note, error, hint, note, warning
from ptodialect.ir.op import Core
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp
from ptodialect.ir.ops.pipe_base import PipeUse
from ptodialect.ir.target import Arch
from ptodialect.verifiers.analyses.traces import Act, Step, Trace, Untraceable, played
from ptodialect.verifiers.program import Program

_SAMPLE_INPUT = 2
_PIPE_VERBS = {Act.CLAIM: "claims", Act.SEND: "pushes", Act.TAKE: "pops", Act.FREE: "frees"}
_HARMLESS_ON_A3 = "; A2/A3 ignores the free of a tile, but A5 does not"


def check(program: Program) -> Iterator[Diagnostic]:
    users = holders(program, PipeUse) | holders(program, CrossCoreFlagOp)
    for kernel in kernels(program) if users else ():
        if users.isdisjoint(kernel.functions):
            continue
        try:
            cluster = Cluster(program, kernel)
        except Untraceable:
            continue
        # Lanes that differ put every count out, and wrong counts always end in a wait.
        found = [*_lanes(cluster)] or [*_counts(cluster)] or [*_waits(cluster)]
        for member in cluster.traces:
            found += _slots(cluster, member)
        yield from {(each.code, each.op): each for each in reversed(found)}.values()


def _name(channel: Channel) -> str:
    if isinstance(channel, Ring):
        return pipe_name(channel.end)
    return f"flag {channel.id}" if isinstance(channel, Flag) else "the barrier"


def _figures(a: Count, b: Count) -> str:
    return "" if constant(a) is None or constant(b) is None else f" ({constant(a)} against {constant(b)})"


def _one_sided(a: Step | None, b: Step | None) -> Gap | None:
    """A step that has no partner anywhere is wrong if it ever runs, however hard it is to count."""
    return Gap(b is None, False, " if this runs") if (a is None) != (b is None) else None


def _lanes(cluster: Cluster) -> Iterator[Diagnostic]:
    if len(vectors := cluster.members(Core.VECTOR)) < 2:
        return
    advice = hint("run the same pushes, pops and frees on both vector cores, and branch only around the work")
    rings = [ring for ring in cluster.ops if isinstance(ring, Ring) and cluster.needs_both_lanes(ring)]
    for ring in rings:
        for act, verb in _PIPE_VERBS.items():
            counts = [cluster.count(member, ring, act) for member in vectors]
            if found := gap(counts[0], counts[1], cluster.tracer.bounds):
                more, fewer = (0, 1) if found.more else (1, 0)
                yield (error if found.sure else warning)(
                    "pipe-lanes",
                    cluster.ops[ring][vectors[more], act].op,
                    f"{vectors[more]} {verb} more often than {vectors[fewer]} on {_name(ring)}"
                    f"{_figures(counts[more], counts[fewer])}{found.when}, but the cube core waits for both",
                    advice,
                )
                return
    scripts = [(member, played(cluster.traces[member])[0]) for member in vectors]
    for end in dict.fromkeys(ring.end for ring in rings) if scripts[0][1] != scripts[1][1] else ():
        own = [ring for ring in rings if ring.end is end]
        first, second = ([s for s in steps if cluster.channel(s, m) in own] for m, steps in scripts)
        for a, b in zip(first, second, strict=False):
            if (a.act, cluster.channel(a, vectors[0])) != (b.act, cluster.channel(b, vectors[1])):
                message = f"the two vector cores take their steps on {pipe_name(end)} in different orders"
                yield error("pipe-lanes", a.op, message, note(b.op, f"{vectors[1]} is here instead"), advice)
                return


def _counts(cluster: Cluster) -> Iterator[Diagnostic]:
    for channel, link in cluster.links.items():
        if isinstance(channel, Ring | Flag):
            pairs = ((sender, receiver) for sender in link.senders for receiver in link.receivers)
            if found := next(filter(None, (_mismatch(cluster, channel, *pair) for pair in pairs)), None):
                yield found


def _mismatch(cluster: Cluster, channel: Ring | Flag, sender: Member, receiver: Member) -> Diagnostic | None:
    sent, taken = cluster.count(sender, channel, Act.SEND), cluster.count(receiver, channel, Act.TAKE)
    is_pipe, name, steps = isinstance(channel, Ring), _name(channel), cluster.ops[channel]
    sends = f"{sender} {'pushes to' if is_pipe else 'sets'}"
    takes = f"{receiver} {'pops from' if is_pipe else 'waits for'}"
    send, take = steps.get((sender, Act.SEND)), steps.get((receiver, Act.TAKE))
    found = gap(sent, taken, cluster.tracer.bounds) or (_one_sided(send, take) if is_pipe else None)
    if not found:
        return None
    if found.more:
        blamed, other, said = send, take, takes
        message = f"{sends} {name} more often than {takes} it{_figures(sent, taken)}{found.when}"
    else:
        blamed, other, said = take, send, sends
        message = f"{takes} {name} more often than {sends} it{_figures(taken, sent)}{found.when}, and hangs"
    if blamed is None:
        return None
    notes = [note(other.op, f"{said} it here")] if other else []
    if isinstance(channel, Ring):
        advice = "give every push one pop on each core that takes from the pipe"
    elif channel.only is None:
        advice = "give every set one wait; a set reaches both vector cores, and a wait needs a set from both"
    else:
        advice = "on A5 the cube core sets and waits for each vector core apart: add 16 to the second's id"
    code = "pipe-count" if is_pipe else "cross-core-flag-count"
    return (error if found.sure else warning)(code, blamed.op, message, *notes, hint(advice))


def _balances(cluster: Cluster, tallies: Mapping[Member, Tally]) -> bool:
    return all(
        (sent := tallies[sender].get((channel, Act.SEND), NEVER)) is not None
        and sent == tallies[receiver].get((channel, Act.TAKE), NEVER)
        for channel, link in cluster.links.items()
        for sender in link.senders
        for receiver in link.receivers
    )


def _sample(cluster: Cluster) -> tuple[dict[Member, Trace], str] | None:
    """Traces that can be played: as they are, or for small inputs with which the counts still agree."""
    inputs = [s for s in cluster.tracer.symbols if is_input(s) and s.role is not Role.SUB_BLOCK]
    if not inputs:
        return (cluster.traces, "") if _balances(cluster, cluster.tallies) else None
    given = {
        s: ZERO if s.role is Role.BLOCK else Affine(int(min(_SAMPLE_INPUT, s.range.high))) for s in inputs
    }
    traces = cluster.given(given)
    names = sorted(
        f"{'the block index' if s.role is Role.BLOCK else s} is {given[s].constant}" for s in inputs
    )
    return (traces, f" when {' and '.join(names)}") if _balances(cluster, cluster.tallied(traces)) else None


def _awaited(cluster: Cluster, member: Member, step: Step) -> str:
    channel = cluster.channel(step, member)
    assert channel is not None
    if not isinstance(channel, Ring):
        return f"{member} waits for {_name(channel)}"
    if step.act is Act.TAKE:
        return f"{member} waits for a push to {_name(channel)}"
    batch = credit_batch(channel.end.slots, cluster.arch)
    batches = f", given back {batch} at a time" if batch > 1 else ""
    return f"{member} waits for room in {_name(channel)} (slot_num = {channel.end.slots}{batches})"


def _waits(cluster: Cluster) -> Iterator[Diagnostic]:
    if not cluster.links or not (sample := _sample(cluster)):
        return
    rehearsal = Rehearsal(cluster, sample[0])
    for flag, step in rehearsal.overflows.items():
        yield warning(
            "cross-core-flag-overflow",
            step.op,
            f"{_name(flag)} can be set more than {MOST_SETS} times before it is waited for, and loses count",
            hint("have the other core answer with a flag of its own, and wait for that before setting again"),
        )
    stuck = list(rehearsal.stuck.items())
    # A wait for an A5 intra-block flag holds up one pipe only, so the core may yet get past it.
    channels = (cluster.channel(step, member) for member, step in stuck)
    report = warning if any(isinstance(c, Flag) and c.only is not None for c in channels) else error
    for member, step in stuck:
        others = (note(at.op, _awaited(cluster, core, at)) for core, at in stuck if at.op is not step.op)
        yield report(
            "cross-core-deadlock",
            step.op,
            f"deadlock{sample[1]}: {_awaited(cluster, member, step)}, and no core can go on",
            *others,
            hint("let one side push, free or set before it waits, or give the ring more slots"),
        )


def _slots(cluster: Cluster, member: Member) -> Iterator[Diagnostic]:
    slots = HeldSlots(cluster.traces[member], partial(cluster.channel, member=member))

    def about_free(code: str, at: Step, pop: Step | None, message: str, *notes: Note) -> Diagnostic:
        if cluster.arch is Arch.A5 or (pop and holds_slot(pop, cluster.arch)):
            return error(code, at.op, message, *notes)
        return warning(code, at.op, message + _HARMLESS_ON_A3, *notes)

    for use, (pop, free) in slots.late_uses.items():
        message = f"{use.op.name} uses a popped entry after its slot went back to the producer"
        notes = note(pop.op, "popped here"), note(free.op, "freed here, since frees go oldest first")
        yield about_free("pipe-use-after-free", use, pop, message, *notes, hint("free it after its last use"))
    for ring, (free, oldest) in slots.swapped_frees.items():
        message = f"this free names a later entry of {_name(ring)}, but gives back the oldest"
        notes = note(oldest.op, "the oldest is popped here"), hint("free entries in the order of their pops")
        yield about_free("pipe-free", free, oldest, message, *notes)
    for ring, (pop, oldest) in slots.excess_pops.items():
        yield warning(
            "pipe-outstanding",
            pop.op,
            f"this pop finds every slot of {_name(ring)} held: the consumer has only {ring.end.local_slots}",
            note(oldest.op, "it needs the slot that is popped here, and not freed yet"),
            hint("free the oldest entry first, or give the consumer more slots"),
        )
    for channel, steps in cluster.ops.items():
        if not isinstance(channel, Ring):
            continue
        claim, push, taken, freed = (steps.get((member, act)) for act in _PIPE_VERBS)
        name, count, bounds = _name(channel), partial(cluster.count, member, channel), cluster.tracer.bounds
        found = gap(count(HELD), NEVER, bounds) or _one_sided(taken, freed)
        advice = hint("give every pop one free, after the entry's last use")
        if idle := slots.idle_frees.get(channel):
            message = f"nothing that was popped from {name} is left to free"
            yield about_free("pipe-free", idle, taken, message, advice)
        elif found and (blamed := taken if found.more else freed):
            figures = _figures(count(Act.TAKE), count(Act.FREE))
            message = f"{name} has {'more' if found.more else 'fewer'} pops than frees{figures}{found.when}"
            other = freed if found.more else taken
            beside = [note(other.op, f"{_PIPE_VERBS[other.act]} here")] if other else []
            if found.sure:
                yield about_free("pipe-free", blamed, taken, message, *beside, advice)
            else:
                yield warning("pipe-free", blamed.op, message, *beside, advice)
        in_place = claim or (push and not needs_room(push))
        found = gap(count(Act.CLAIM), count(Act.SEND), bounds) if in_place else None
        if found and (blamed := claim if found.more else push):
            figures = _figures(count(Act.CLAIM), count(Act.SEND))
            message = (
                f"{name} has {'more' if found.more else 'fewer'} claims than pushes{figures}{found.when}"
            )
            advice = hint("claim each slot with a talloc, fill it, and push it once")
            yield (error if found.sure else warning)("pipe-count", blamed.op, message, advice)
