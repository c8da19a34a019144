"""Decides the flags and barriers of one function, from its innermost bodies outwards.

A dependence is met in the innermost body that holds both its ends, between the two nodes that hold them. So
each set runs as often as its wait, whatever the branches and trip counts. A body is walked once for the
dependences within one run of it, and once more for each iteration that a dependence spans. Wherever a node
could overtake its sources, the latest of them gets a flag, which often orders the others too.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from ptodialect.analysis.memory.conflicts import members
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.schedule import Step
from ptodialect.analysis.sync.dependences import Dependences, Site
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import EVENT_IDS
from ptodialect.transforms.sync.ordering import Bits, Ordering
from ptodialect.transforms.sync.outline import Body, Kind, Node, Outline


@dataclass(eq=False)
class Sync:
    """Orders `src`'s work up to the end of `after` before `dst`'s from the start of `before`.

    It is a set and its wait or, where the two pipes are one, a barrier, which follows `after` if it has one.
    """

    src: Pipe
    dst: Pipe
    after: Node | None
    """None for the start of the body."""
    before: Node
    distance: int = 0
    """How many runs of the body later the wait comes. So many flags are primed, and used in turn."""

    @property
    def body(self) -> Body:
        assert self.before.parent is not None
        return self.before.parent


class _Entry(NamedTuple):
    """A site, seen from outside a node."""

    site: Site
    follows: int
    """What has finished before it, of all that came before the node."""
    settled: int = 0
    """The sites whose earlier runs it is ordered with from inside the node."""


class _Summary(NamedTuple):
    ordering: Ordering
    entries: list[_Entry]


class Placement:
    def __init__(self, outline: Outline, dependences: Dependences) -> None:
        self.syncs: list[Sync] = []
        self.dependences, self.bits = dependences, Bits(dependences)
        self.counted_loops, self._steps = outline.counted_loops, list(outline.steps)
        self.numbers = list(accumulate((len(dependences.of[step]) for step in self._steps), initial=0))
        """The number of each step's first site."""
        ends = [(body, _BodyPlacement(self, body).run().ordering) for body in outline.root.bodies]
        self.undrained = [body.block for body, end in ends if self._running(body, end)]
        """The function's blocks at whose end some work may still be going on."""
        self._finish_stores(outline.leaves)

    def _finish_stores(self, leaves: list[Node]) -> None:
        """With only a flag after a store to global memory, a load of its bytes may still read old data."""
        read_back = 0
        for site in self.dependences.sites:
            if isinstance(use := site.effect, Use) and use.is_global and use.reads and not use.writes:
                read_back |= site.preceding_sources & ~self.bits.work[site.pipe] & ~self.bits.work[Pipe.S]
        for leaf in leaves if read_back else ():
            sites = (self.dependences.sites[n] for n in members(read_back & self.sites(leaf.steps)))
            pipes = dict.fromkeys(site.pipe for site in sites if site.place)
            self.syncs += (Sync(pipe, pipe, leaf, leaf) for pipe in pipes)

    def _running(self, body: Body, end: Ordering) -> int:
        own, bits = self.sites(body.steps), self.bits
        others = bits.earlier_work(bits.sites & ~own)
        return (own | others) & ~end.done(Pipe.S) & ~bits.work[Pipe.S]

    def summary(self, node: Node) -> _Summary:
        """Decides all that goes inside a node."""
        if node.kind is Kind.LEAF:
            arms = list(map(self._step, self._steps[node.steps]))
        else:
            arms = [_BodyPlacement(self, body).run() for body in node.bodies]
        skipped = [Ordering(self.bits)] * node.may_be_skipped
        return _Summary(
            Ordering.either([arm.ordering for arm in arms] + skipped),
            [entry for arm in arms for entry in arm.entries],
        )

    def sites(self, steps: slice) -> int:
        first, last = self.numbers[int(steps.start)], self.numbers[int(steps.stop)]
        return (1 << last) - (1 << first)

    def _step(self, step: Step) -> _Summary:
        ordering, entries = Ordering(self.bits), []
        sites = {id(site.effect): site for site in self.dependences.of[step]}
        for effect in step.effects:
            if (site := sites.get(id(effect))) is None:
                ordering.perform(effect, step)
            else:
                entries.append(_Entry(site, ordering.done(site.pipe) >> self.bits.count))
                ordering.issued |= 1 << site.number
        return _Summary(ordering, entries)


class _BodyPlacement:
    def __init__(self, placement: Placement, body: Body) -> None:
        self._placement, self._body, self._bits = placement, body, placement.bits
        self._summaries = list(map(placement.summary, body.nodes))
        self._limits = [placement.numbers[node.steps.stop] for node in body.nodes]
        """For each node, the number past its last site."""
        self._loop = next((node for node in body.owner.enclosing() if node.repeats), None)
        self._state = Ordering(self._bits)
        self._history: list[dict[Node | None, Ordering]] = []
        """For each walk, the state after each node."""
        self._waits: dict[Node, list[Sync]] = defaultdict(list)

    def run(self) -> _Summary:
        entries = self._walk(0)
        end = self._state.copy()
        if self._loop is not None:
            spans = (span for entry in entries for span in self._carried(entry.site))
            for distance in range(1, max(spans, default=1) + 1):
                self._walk(distance)
        return _Summary(
            end, [each._replace(settled=each.settled | self._settled(each.site)) for each in entries]
        )

    def _settled(self, site: Site) -> int:
        """The sources whose earlier runs are ordered with a site here, and not in the body around.

        An arm leaves out the pipes that it must wait for anyway, for work elsewhere in the loop.
        """
        owner, sites = self._body.owner, self._placement.sites
        if owner.kind is not Kind.BRANCH or self._loop is None:
            return sites(owner.steps)
        own = sites(self._body.steps)
        elsewhere = site.sources.always & sites(self._loop.steps) & ~own
        return own & ~sum(work for work in self._bits.work.values() if work & elsewhere)

    def _walk(self, distance: int) -> list[_Entry]:
        """Go through the run of the body that comes so many after the one whose sites the state holds."""
        state, entries = self._state, list[_Entry]()
        self._history.append({None: state.copy()})
        for node, summary in zip(self._body.nodes, self._summaries, strict=True):
            for sync in self._waits[node]:
                self._apply(sync, distance)
            self._satisfy(node, summary.entries, distance)
            if not distance:
                entries += (
                    _Entry(site, state.resolve(follows) >> self._bits.count, settled)
                    for site, follows, settled in summary.entries
                )
            state.then(summary.ordering, again=distance > 0)
            self._history[distance][node] = state.copy()
        return entries

    def _apply(self, sync: Sync, distance: int) -> None:
        if sync.src is sync.dst:
            self._state.acquire(sync.dst, self._state.release(sync.src))
        elif sync.distance <= distance:
            self._state.acquire(
                sync.dst, self._history[distance - sync.distance][sync.after].release(sync.src)
            )

    def _satisfy(self, node: Node, entries: list[_Entry], distance: int) -> None:
        """Add what a node's sites need before it. A flag for an earlier site often serves a later one."""
        needs: dict[Pipe, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for entry in entries:
            needs[entry.site.pipe][entry.follows] |= self._needs(entry, distance)
        for pipe, sources in needs.items():
            while missing := self._missing(sources):
                # A barrier comes last, since a flag may bring the pipe's own work round to it.
                sync = self._sync(missing & ~self._bits.work[pipe] or missing, pipe, node, distance)
                self._waits[node].append(sync)
                self._placement.syncs.append(sync)
                self._apply(sync, distance)

    def _missing(self, sources: dict[int, int]) -> int:
        missing = 0
        for follows, needed in sources.items():
            missing |= needed and needed & ~self._state.resolve(follows)
        return missing

    def _sync(self, missing: int, pipe: Pipe, node: Node, distance: int) -> Sync:
        """What orders the latest of some sources before a pipe's work in a node."""
        if not (sites := missing & self._bits.sites):
            src = next(each for each, bit in self._bits.earlier.items() if bit & missing)
            return Sync(src, pipe, None, node)
        source = self._placement.dependences.sites[sites.bit_length() - 1]
        after = self._body.nodes[bisect_right(self._limits, source.number)]
        if source.pipe is pipe:
            return Sync(pipe, pipe, None, node)
        # A wait that comes first takes the flag that its own set then gives back.
        return Sync(
            source.pipe, pipe, after, after if distance and after.start < node.start else node, distance
        )

    def _needs(self, entry: _Entry, distance: int) -> int:
        """The sources that a site has in the run of the body so many before its own."""
        sources, issued = entry.site.sources, self._state.issued
        always = sources.always
        for (loop, _), sites in sources.carried.items():
            always |= 0 if loop in self._placement.counted_loops else sites
        if not distance:
            return (always | sources.within_iteration) & issued | self._from_other_blocks(entry.site)
        carried = self._carried(entry.site).get(distance, 0)
        return (carried | always & self._settled(entry.site) & ~entry.settled) & issued

    def _carried(self, site: Site) -> dict[int, int]:
        """The sources whose bytes move with the loop that this is the body of, by their distance."""
        found: dict[int, int] = defaultdict(int)
        for (loop, iterations), sites in site.sources.carried.items():
            if loop in (owner := self._body.owner).loops:
                found[min(iterations, EVENT_IDS) if owner.has_fixed_step else 1] |= sites
        return found

    def _from_other_blocks(self, site: Site) -> int:
        """With jumps, no set can follow the source. So the block waits for all that came before it."""
        owner, sites = self._body.owner, self._placement.sites
        if owner.kind is not Kind.BLOCKS:
            return 0
        sources = site.sources.all & sites(owner.steps)
        if owner.repeats or not site.step.scope.loops:
            sources &= ~sites(self._body.steps)
        return self._bits.earlier_work(sources)
