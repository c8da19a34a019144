"""One core's declared effects, as they happen: accesses, orderings, flags, locks and transfers.

Each finding has the code and the severity of the verifier's rule for the same fault. An error ends the run.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Sized
from typing import TYPE_CHECKING, Any

from ptodialect.diagnostics import Diagnostic, Error, Note, error, hint, note, warning
from ptodialect.executor.declarations import name_of_op
from ptodialect.executor.faults import Fault, invalid
from ptodialect.executor.machine.clocks import ALL, CACHE, DMA, SCALAR, Clock, Timeline, join
from ptodialect.executor.machine.footprints import Repeats
from ptodialect.executor.machine.memory import ChipBuffer, Pointer
from ptodialect.executor.machine.races import AccessRecord, AccessSite, Races
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.remarks import warn_in_python
from ptodialect.executor.sanitizer.findings import RunFinding, race
from ptodialect.ir.ops.flags import BUFFER_LOCK_IDS

if TYPE_CHECKING:
    from xdsl.ir import Operation

    from ptodialect.executor.machine.cores import CoreState

_FlagKey = tuple[str, str, int]
_LEFT_OVER = {
    "cross-core-flag-count": (
        "its flag is still set when the launch ends, and lets a wait in the next one pass",
        "give every set one wait",
    ),
    "pipe-count": ("its pipe still holds an entry when the launch ends", "give every push one pop"),
    "pipe-free": ("a slot of its pipe is still held when the launch ends", "give every pop one free"),
}


class Sanitizer:
    """What the cores of one run share. With only one thread of control there are no `races` to look for."""

    def __init__(self, races: Races | None, warn: Callable[[Diagnostic], object] | None) -> None:
        self.races = races
        self._warn = warn or warn_in_python
        self._warned: set[tuple[str, Operation]] = set()
        # Each queue that must end empty, the op that last added to it and its code, by the queue's identity.
        self.queues: dict[int, tuple[Sized, Operation, str]] = {}

    def finish(self) -> None:
        """Every core has returned."""
        for queue, op, code in self.queues.values():
            if queue:
                message, advice = _LEFT_OVER[code]
                self.warn(code, op, message, hint(advice))

    def monitor(self, core: CoreState) -> Monitor:
        return Monitor(self, core)

    def warn(self, code: str, op: Operation, message: str, *notes: Note) -> None:
        """Once a run for each op and code."""
        if (code, op) not in self._warned:
            self._warned.add((code, op))
            self._warn(warning(code, op, f"{name_of_op(op)}: {message}", *notes))


def _flag(key: _FlagKey) -> str:
    return f"event {key[2]} from PIPE_{key[0]} to PIPE_{key[1]}"


class Monitor:
    """Lowered code calls `begin` for an op, and then a method for each of its effects."""

    op: Operation
    _session: Timeline

    def __init__(self, sanitizer: Sanitizer, core: CoreState) -> None:
        self._sanitizer = sanitizer
        self.races = sanitizer.races
        self._is_cube = core.kind == "cube"
        self.timeline = Timeline(core.name)
        self.inserted_since: int | None = 0
        """When the core entered code whose flags ptoas inserts. None in code that has its own."""
        self._sends = self._waits = ALL
        self._deferred: Callable[[], object] | None = None
        self._raised: defaultdict[_FlagKey, deque[tuple[Operation, Clock]]] = defaultdict(deque)
        self._holders: defaultdict[int, dict[str, Operation]] = defaultdict(dict)
        self._released: defaultdict[int, Clock] = defaultdict(dict)
        # Each pipe's last write to global memory.
        self._stores: dict[str, AccessRecord] = {}
        self._sessions: dict[object, Timeline] = {}
        self._transfers: dict[object, tuple[Operation, Timeline, int, Clock]] = {}

    def begin(self, op: Operation) -> None:
        self.op = op
        self.timeline.time += 1
        self._sends = self._waits = ALL

    def defer(self, effects: Callable[[], object]) -> None:
        """Keep the effects of an op that can block until `catch_up`."""
        self._deferred = effects

    def catch_up(self) -> None:
        """The op's work is done. Its function says so itself if other cores may go on before it returns."""
        effects, self._deferred = self._deferred, None
        if effects is not None:
            effects()

    def report(self, op: Operation, *findings: RunFinding) -> None:
        for code, message, notes, doubtful in findings:
            if not doubtful:
                raise Fault(code, message, *notes)
            self._sanitizer.warn(code, op, message, *notes)

    def rectangle(self, site: AccessSite, tile: Tile, row: int, col: int, rows: int, cols: int) -> None:
        if (races := self.races) is not None:
            access = self._issue(site)
            while rival := races.rectangle(access, tile, row, col, rows, cols):
                self._resolve(access, rival, tile)

    def span(
        self, site: AccessSite, operand: Tile | Pointer, offset: int, length: int, repeats: Repeats
    ) -> None:
        if not site.exact and isinstance(operand, Pointer) and operand.touched is not None:
            self.touched(site._replace(exact=True), operand)
        elif (races := self.races) is not None:
            access = self._issue(site)
            while rival := races.span(access, operand, offset, length, repeats):
                self._resolve(access, rival, operand)
            if isinstance(operand, Pointer):
                self._note_store(access, operand)

    def touched(self, site: AccessSite, pointer: Pointer) -> None:
        if (races := self.races) is not None and pointer.touched is not None:
            access = self._issue(site)
            while rival := races.touched(access, pointer):
                self._resolve(access, rival, pointer)
            self._note_store(access, pointer)

    def free(self, tile: Tile) -> None:
        """Another core may write this tile as soon as the signal that the running op sends has left."""
        if self._sends != ALL:
            self.rectangle(AccessSite(self.op, "writes", self._sends), tile, 0, 0, tile.rows, tile.cols)
        tile.freed_by = self.op

    def use_popped(self, tile: Tile) -> None:
        if tile.freed_by is not None:
            raise Fault(
                "pipe-use-after-free",
                "this uses a popped tile after its slot went back to the producer",
                note(tile.freed_by, "freed here, since frees go oldest first"),
                hint("free it after its last use"),
            )

    def _issue(self, site: AccessSite) -> AccessRecord:
        timeline = self._session if site.pipe == DMA else self.timeline
        timeline.issue(site.pipe)
        return AccessRecord(site, timeline, timeline.time)

    def _note_store(self, access: AccessRecord, pointer: Pointer) -> None:
        site = access.site
        lingers = site.verb != "reads" and site.pipe not in (ALL, SCALAR, DMA)
        if lingers and not isinstance(pointer.buffer, ChipBuffer):
            self._stores[site.pipe] = access

    def _resolve(self, access: AccessRecord, rival: AccessRecord, operand: Tile | Pointer) -> None:
        """Report two accesses that nothing orders and, if that is no error, order them."""
        timeline, pipe, since = access.timeline, access.site.pipe, self.inserted_since
        if since is not None and rival.timeline is timeline and rival.time >= since:
            self.order(rival.site.pipe, pipe)  # As ptoas will.
        else:
            self.report(access.site.op, race(access, rival, operand))
            agents = (rival.site.pipe, *[CACHE] * rival.site.cached)
            timeline.acquire({(rival.timeline, agent): rival.time for agent in agents}, pipe)

    def order(self, first: str, then: str) -> None:
        if first == then == ALL:
            self.timeline.drain()
        else:
            self.timeline.acquire(self.timeline.release(first), then)

    def fence(self) -> None:
        for pipe in ("MTE2", "MTE3", "FIX") if self._is_cube else (ALL,):
            self.order(pipe, ALL)

    def flush_cache(self) -> None:
        self.timeline.acquire({(self.timeline, CACHE): self.timeline.time}, ALL)

    def enter(self, manual: bool) -> int | None:
        """A call begins. ptoas orders a call of code with its own flags as it would one op."""
        outer = self.inserted_since
        if manual and outer is not None:
            self.timeline.drain()
        elif not manual and outer is None:
            self.inserted_since = self.timeline.time + 1
        return outer

    def leave(self, outer: int | None) -> None:
        if self.inserted_since is None and outer is not None:
            self.timeline.drain()
        self.inserted_since = outer

    def set_flag(self, src: str, dst: str, id: int) -> None:
        if raised := self._raised[src, dst, id]:
            self._sanitizer.warn(
                "flag-set-twice",
                self.op,
                f"{_flag((src, dst, id))} is set again before its wait",
                note(raised[-1][0], "it was set here"),
                hint("wait for it first, or use another id"),
            )
        raised.append((self.op, self.timeline.release(src)))

    def wait_flag(self, src: str, dst: str, id: int) -> None:
        if raised := self._raised[src, dst, id]:
            self.timeline.acquire(raised.popleft()[1], dst)

    def use_flag(self, src: str, dst: str, id: int) -> None:
        if raised := self._raised.get((src, dst, id)):
            raise Fault(
                "flag-in-use",
                f"it sets and waits for {_flag((src, dst, id))} itself, but the kernel has that flag set",
                note(raised[0][0], "it is set here"),
                hint("give the kernel's flag another id"),
            )

    def acquire(self, pipe: str, lock: int, blocks: int) -> None:
        if not 0 <= lock < BUFFER_LOCK_IDS:
            raise invalid(f"a buffer lock's id is from 0 to {BUFFER_LOCK_IDS - 1}, and this one is {lock}")
        holders = self._holders[lock]
        if blocks and pipe in holders:
            raise Fault(
                "deadlock",
                f"deadlock: PIPE_{pipe} waits here for buffer lock {lock}, which it holds",
                note(holders[pipe], "it took the lock here"),
                hint("release it first, or give each buffer a lock of its own"),
            )
        holders[pipe] = self.op
        if blocks:
            self.timeline.acquire(self._released[lock], pipe)

    def release(self, pipe: str, lock: int) -> None:
        self._holders[lock].pop(pipe, None)
        join(self._released[lock], self.timeline.release(pipe))

    def exchange(self, sends: str, waits: str) -> None:
        """Name the pipes by which the running op signals other cores, and waits for them."""
        if self.inserted_since is None:
            self._sends, self._waits = sends, waits

    def send(self) -> Clock:
        self._stores.pop(self._sends, None)
        return self.timeline.release(self._sends)

    def receive(self, clock: Clock) -> None:
        self.timeline.acquire(clock, self._waits)

    def expect_emptied(self, queue: Sized, code: str) -> None:
        """The running op has added to a flag's signals or a pipe's entries, which must all be consumed."""
        self._sanitizer.queues[id(queue)] = queue, self.op, code

    def open_transfer(self, session: object) -> None:
        """The running op's accesses are made by a session's engine, which has a timeline of its own."""
        self._session = self._sessions.setdefault(session, Timeline(self.timeline.name))
        self._session.time += 1
        self._session.acquire(self.timeline.release(SCALAR if self.inserted_since is None else ALL), DMA)

    def start_transfer(self, event: Any) -> None:
        self._transfers[event] = self.op, self._session, self._session.time, self._session.release(DMA)
        if event.finished:
            self.finish_transfer(event, True)

    def finish_transfer(self, event: object, finished: bool) -> None:
        if finished and event in self._transfers:
            self.timeline.acquire(self._transfers[event][3], ALL)

    def finish(self) -> Clock:
        """The core returns. Gives all that it has done."""
        timeline = self.timeline
        if found := self._left_set():
            raise Error(found)
        for op, session, time, clock in self._transfers.values():
            if not timeline.follows(ALL, (session, DMA), time):
                message = f"{timeline.name} returns without having waited for this transfer"
                self._sanitizer.warn("async-not-awaited", op, message, hint("wait for its event"))
                timeline.acquire(clock, ALL)
        for site, _, time in self._stores.values() if self.inserted_since is None else ():
            if site.manual and not timeline.awaited(site.pipe, time):
                self._sanitizer.warn(
                    "work-in-flight",
                    site.op,
                    f"{timeline.name} returns while PIPE_{site.pipe} may still be writing global memory",
                    hint("add pto.barrier <PIPE_ALL> before the return"),
                )
        self.flush_cache()
        return timeline.release(ALL)

    def _left_set(self) -> list[Diagnostic]:
        returns = f"when {self.timeline.name} returns"
        flags = [
            error(
                "flag-never-waited",
                raised[-1][0],
                f"{_flag(key)} is still set {returns}",
                hint("wait for it before the return"),
            )
            for key, raised in self._raised.items()
            if raised
        ]
        return flags + [
            error(
                "lock-unpaired",
                op,
                f"PIPE_{pipe} still holds buffer lock {lock} {returns}",
                hint("release it with pto.rls_buf"),
            )
            for lock, holders in self._holders.items()
            for pipe, op in holders.items()
        ]
