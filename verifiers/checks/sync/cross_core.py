"""The order and number of a block's pushes, pops and cross-core flags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice

from ptodialect.analysis.callgraph import holders
from ptodialect.analysis.integers.affine import Role, Symbol
from ptodialect.analysis.integers.solver import Model
from ptodialect.analysis.kernels import kernels
from ptodialect.analysis.schedule import Repeat, Step
from ptodialect.analysis.sync.cluster import Act, Channel, Cluster, FlagChannel, Member, RingChannel, flag_ids
from ptodialect.analysis.sync.counts import Count, Gap, constant, gap, unknowns_of
from ptodialect.analysis.sync.deadlock import (
    MOST_SETS,
    Action,
    Script,
    Simulation,
    branch_inputs,
    credit_batch,
    needs_room,
    sample_inputs,
    script_of,
)
from ptodialect.analysis.sync.pipe_ends import pipe_name
from ptodialect.analysis.witness import Witness, explained
from ptodialect.diagnostics import Diagnostic, error, hint, note, warning
from ptodialect.ir.effects import Opaque
from ptodialect.ir.op import Core
from ptodialect.ir.ops.cross_core import CrossCoreFlagOp
from ptodialect.ir.ops.pipe_base import PipeUse
from ptodialect.verifiers.findings import once_each
from ptodialect.verifiers.program import Program

_RULES = "cross-core counts and deadlocks"
_MOST_SAMPLES = 32
_VERBS = {Act.CLAIM: "claims", Act.SEND: "pushes", Act.TAKE: "pops", Act.FREE: "frees"}
Scripts = Mapping[Member, Script]


def check(program: Program) -> Iterator[Diagnostic]:
    users = holders(program, PipeUse) | holders(program, CrossCoreFlagOp)
    for kernel in kernels(program) if users else ():
        if not users.isdisjoint(kernel.functions):
            cluster = Cluster(program, kernel)
            for step in cluster.opaque:
                program.give_up(
                    step.op, _RULES, next(e.reason for e in step.effects if isinstance(e, Opaque))
                )
            # Lanes that differ put every count out, and wrong counts always end in a wait.
            yield from once_each([*_lanes(cluster)] or [*_counts(cluster)] or _runs(cluster))


def _name(channel: Channel) -> str:
    if isinstance(channel, RingChannel):
        return pipe_name(channel.end)
    return f"flag {channel.id}" if isinstance(channel, FlagChannel) else "the barrier"


def _figures(a: Count, b: Count) -> str:
    return "" if constant(a) is None or constant(b) is None else f" ({constant(a)} against {constant(b)})"


def _with_inputs(
    cluster: Cluster, found: Diagnostic, step: Step, *counts: tuple[Member, Channel, Act]
) -> Diagnostic:
    """With inputs for which two counts differ. If runs show that they agree, it is only a warning."""
    agrees = False
    samples = chain((sample_inputs(cluster, trips) for trips in (1, 2, 3)), branch_inputs(cluster))
    for inputs in islice(samples, _MOST_SAMPLES) if cluster.unknowns else ():
        scripts = [(script_of(cluster, member, inputs), key) for member, *key in counts]
        if any(script.stopped_at for script, _ in scripts):
            break
        if len({sum([*event[1:]] == key for event in script.events) for script, key in scripts}) > 1:
            return explained(found, step.scope.frame, Witness(inputs))
        agrees = True
    return explained(found, step.scope.frame, Witness({}, is_sure=not agrees))


def _lanes(cluster: Cluster) -> Iterator[Diagnostic]:
    if len(vectors := cluster.members(Core.VECTOR)) < 2 or all(
        s.role is not Role.SUB_BLOCK for s in cluster.unknowns
    ):
        return
    advice = hint("run the same pushes, pops and frees on both vector cores, and branch only around the work")
    rings = [
        ring for ring in cluster.steps if isinstance(ring, RingChannel) and cluster.needs_both_lanes(ring)
    ]
    for ring in rings:
        for act, verb in _VERBS.items():
            counts = [cluster.count(member, ring, act) for member in vectors]
            if found := gap(counts[0], counts[1], cluster.bounds):
                more, fewer = (0, 1) if found.more else (1, 0)
                step = cluster.steps[ring][vectors[more], act]
                message = (
                    f"{vectors[more]} {verb} more often than {vectors[fewer]} on {_name(ring)}"
                    f"{_figures(counts[more], counts[fewer])}{found.when}, but the cube core waits for both"
                )
                fault = (error if found.sure else warning)("pipe-lanes", step.op, message, advice)
                yield _with_inputs(cluster, fault, step, *((member, ring, act) for member in vectors))
                return
    inputs = sample_inputs(cluster, 2)
    scripts = [script_of(cluster, member, inputs).events for member in vectors]
    for end in dict.fromkeys(ring.end for ring in rings):
        first, second = (
            [e for e in events if e.channel in rings and e.channel[0] is end] for events in scripts
        )
        if pair := next(((a, b) for a, b in zip(first, second, strict=False) if a[1:] != b[1:]), None):
            message = f"the two vector cores take their steps on {pipe_name(end)} in different orders"
            other = note(pair[1].step.op, f"{vectors[1]} is here instead")
            yield explained(
                error("pipe-lanes", pair[0].step.op, message, other, advice),
                pair[0].step.scope.frame,
                Witness(inputs),
            )
            return


def _pairs(cluster: Cluster) -> Iterator[tuple[Channel, Member, Member]]:
    return (
        (channel, s, r)
        for channel, link in cluster.links.items()
        for s in link.senders
        for r in link.receivers
    )


def _counts(cluster: Cluster) -> Iterator[Diagnostic]:
    blamed: set[Channel] = set()
    for channel, sender, receiver in _pairs(cluster):
        is_pipe, steps = isinstance(channel, RingChannel), cluster.steps[channel]
        if channel in blamed or not (
            is_pipe or (isinstance(channel, FlagChannel) and cluster.unknown_id is None)
        ):
            continue
        sent, taken = cluster.count(sender, channel, Act.SEND), cluster.count(receiver, channel, Act.TAKE)
        found = gap(sent, taken, cluster.bounds)
        # A step that has no partner anywhere is wrong if it ever runs, however hard it is to count.
        if not found and is_pipe and ((sender, Act.SEND) in steps) != ((receiver, Act.TAKE) in steps):
            found = Gap((sender, Act.SEND) in steps, False, " if this runs")
        if found and (fault := _mismatch(cluster, channel, sender, receiver, found, sent, taken)):
            blamed.add(channel)
            yield _with_inputs(cluster, *fault, (sender, channel, Act.SEND), (receiver, channel, Act.TAKE))
    for channel, steps in cluster.steps.items():
        for member in cluster.all_members if isinstance(channel, RingChannel) else ():
            claim, push = steps.get((member, Act.CLAIM)), steps.get((member, Act.SEND))
            claims, pushes = (cluster.count(member, channel, act) for act in (Act.CLAIM, Act.SEND))
            found = (
                gap(claims, pushes, cluster.bounds)
                if claim or (push and not needs_room(push, Act.SEND))
                else None
            )
            if found and (step := claim if found.more else push):
                how = (
                    f"{'more' if found.more else 'fewer'} claims than "
                    f"pushes{_figures(claims, pushes)}{found.when}"
                )
                advice = hint("claim each slot with a talloc, fill it, and push it once")
                yield (error if found.sure else warning)(
                    "pipe-count", step.op, f"{_name(channel)} has {how}", advice
                )


def _first_unanswered(cluster: Cluster, channel: Channel, sender: Member, receiver: Member) -> Step | None:
    """The wait or pop at which a core hangs, if a short run shows it."""
    inputs = sample_inputs(cluster, 3)
    sends, takes = (
        [event.step for event in script_of(cluster, member, inputs).events if event[1:] == (channel, act)]
        for member, act in ((sender, Act.SEND), (receiver, Act.TAKE))
    )
    return next(iter(takes[len(sends) :]), None)


def _mismatch(
    cluster: Cluster,
    channel: Channel,
    sender: Member,
    receiver: Member,
    found: Gap,
    sent: Count,
    taken: Count,
) -> tuple[Diagnostic, Step] | None:
    is_pipe, name, steps = isinstance(channel, RingChannel), _name(channel), cluster.steps[channel]
    sends = f"{sender} {'pushes to' if is_pipe else 'sets'}"
    takes = f"{receiver} {'pops from' if is_pipe else 'waits for'}"
    send, take = steps.get((sender, Act.SEND)), steps.get((receiver, Act.TAKE))
    if found.more:
        blamed, other, said = send, take, takes
        message = f"{sends} {name} more often than {takes} it{_figures(sent, taken)}{found.when}"
    else:
        blamed, other, said = _first_unanswered(cluster, channel, sender, receiver) or take, send, sends
        message = f"{takes} {name} more often than {sends} it{_figures(taken, sent)}{found.when}, and hangs"
    if blamed is None:
        return None
    notes = [note(other.op, f"{said} it here")] if other else []
    if is_pipe:
        advice = "give every push one pop on each core that takes from the pipe"
    elif isinstance(channel, FlagChannel) and channel.only is not None:
        advice = "on A5 the cube core sets and waits for each vector core apart: add 16 to the second's id"
    else:
        advice = "give every set one wait; a set reaches both vector cores, and a wait needs a set from both"
    code = "pipe-count" if is_pipe else "cross-core-flag-count"
    # A flag that a core never looks at holds nothing up, though it stays set for the next kernel.
    is_unheard = isinstance(channel, FlagChannel) and channel.only is not None and take is None
    report = error if found.sure and not is_unheard else warning
    return report(code, blamed.op, message, *notes, hint(advice)), blamed


def _inputs(count: Count) -> set[Symbol]:
    return {symbol for symbol in unknowns_of(count) if symbol.role is Role.ARGUMENT}


def _runs(cluster: Cluster) -> Iterator[Diagnostic]:
    """Run the cores against each other, with loops that are short and then longer than any ring."""
    if (step := cluster.unknown_id) and any(
        s.role is Role.ARGUMENT for id in flag_ids(step) for s in id.unknowns
    ):
        cluster.program.give_up(step.op, _RULES, "the id of this flag is an argument of the kernel")
        return
    if not cluster.links:
        return
    counts = [(cluster.count(s, c, Act.SEND), cluster.count(r, c, Act.TAKE)) for c, s, r in _pairs(cluster)]
    is_even = cluster.unknown_id is None and all(sent is not None and sent == taken for sent, taken in counts)
    if is_even and len(cluster.links) == 1 and isinstance(next(iter(cluster.links)), RingChannel):
        return
    # Inputs that only one side depends on may be related in a way that no sample has, unless a side is idle.
    is_free = all(0 in map(constant, pair) or _inputs(pair[0]) == _inputs(pair[1]) for pair in counts)
    mismatches: list[Diagnostic | None] = []
    for trips in (2, 3, MOST_SETS + 3) if any(loop.trips.terms for loop in cluster.loops) else (2,):
        sample = sample_inputs(cluster, trips)
        scripts = {member: script_of(cluster, member, sample) for member in cluster.all_members}
        stopped = next(filter(None, (script.stopped_at for script in scripts.values())), None)
        mismatches.append(None if is_even or stopped else _uneven(cluster, scripts, sample))
        if (is_even or not (stopped or mismatches[-1])) and (
            found := [*_waits(cluster, scripts, sample, trips)]
        ):
            yield from found
            return
        if stopped:
            op = stopped.loop.op if isinstance(stopped, Repeat) else stopped.op
            cluster.program.give_up(
                op, "deadlocks", "the cores' steps from here on are too many, or depend on data"
            )
            return
    # Then with inputs that take the other arms. A run that is too long to follow shows nothing.
    for sample in islice(branch_inputs(cluster), _MOST_SAMPLES // 2) if not any(mismatches) else ():
        scripts = {member: script_of(cluster, member, sample) for member in cluster.all_members}
        if any(script.stopped_at for script in scripts.values()):
            continue
        if not is_even and (mismatch := _uneven(cluster, scripts, sample)):
            mismatches.append(mismatch)
            break
        if found := [*_waits(cluster, scripts, sample, 2)]:
            yield from found
            return
    if (
        is_free
        and all(mismatches)
        and mismatches[0]
        and all(s.role is not Role.DATA for s in cluster.unknowns)
    ):
        yield mismatches[0]
    elif uneven := next(filter(None, mismatches), None):
        reason = "the cores count alike only if their inputs are related"
        cluster.program.give_up(uneven.op or cluster.kernel.functions[0], _RULES, reason)


def _uneven(cluster: Cluster, scripts: Scripts, inputs: Model) -> Diagnostic | None:
    totals = Counter((member, *event[1:]) for member, script in scripts.items() for event in script.events)
    for channel, sender, receiver in _pairs(cluster):
        sent, taken = totals[sender, channel, Act.SEND], totals[receiver, channel, Act.TAKE]
        counts: list[Count] = [{(): sent}, {(): taken}]
        if sent != taken and (
            fault := _mismatch(cluster, channel, sender, receiver, Gap(sent > taken, True, ""), *counts)
        ):
            return explained(fault[0], fault[1].scope.frame, Witness(inputs))
    return None


def _awaited(cluster: Cluster, member: Member, event: Action) -> str:
    if not isinstance(channel := event.channel, RingChannel):
        return f"{member} waits for {_name(channel)}"
    if event.act is Act.TAKE:
        return f"{member} waits for a push to {_name(channel)}"
    batch = credit_batch(channel.end.slots, cluster.arch)
    batches = f", given back {batch} at a time" if batch > 1 else ""
    return f"{member} waits for room in {_name(channel)} (slot_num = {channel.end.slots}{batches})"


def _waits(cluster: Cluster, scripts: Scripts, inputs: Model, trips: int) -> Iterator[Diagnostic]:
    simulation = Simulation(cluster, scripts)
    for flag, step in simulation.overflows.items():
        message = (
            f"{_name(flag)} can be set more than {MOST_SETS} times before it is waited for, and loses count"
        )
        advice = hint(
            "have the other core answer with a flag of its own, and wait for that before setting again"
        )
        yield explained(
            warning("cross-core-flag-overflow", step.op, message, advice), step.scope.frame, Witness(inputs)
        )
    stuck = list(simulation.stuck.items())
    # A wait for an A5 intra-block flag holds up one pipe only, so the core may yet get past it.
    is_sure = not any(
        isinstance(event.channel, FlagChannel) and event.channel.only is not None for _, event in stuck
    )
    # A kernel may be meant for short loops only.
    is_sure &= trips <= MOST_SETS and all(symbol.role is not Role.DATA for symbol in cluster.unknowns)
    for member, event in stuck:
        others = (
            note(at.step.op, _awaited(cluster, core, at))
            for core, at in stuck
            if at.step.op is not event.step.op
        )
        message = f"deadlock: {_awaited(cluster, member, event)}, and no core can go on"
        advice = hint("let one side push, free or set before it waits, or give the ring more slots")
        found = error("cross-core-deadlock", event.step.op, message, *others, advice)
        yield explained(found, event.step.scope.frame, Witness(inputs, is_sure=is_sure))
