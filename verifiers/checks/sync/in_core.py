"""Flags and locks pair up on every path, and order every two accesses to the same bytes that need it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from math import inf
from typing import cast

from xdsl.ir import Operation

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.conflicts import Touch
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedules
from ptodialect.analysis.sync.core_state import FlagKey, SyncState
from ptodialect.analysis.sync.happens_before import Dependence, HappensBefore, LockMisuse, Misuse, holds_core
from ptodialect.analysis.walk import Walk
from ptodialect.diagnostics import Diagnostic, Note, diagnostic, error, hint, note, warning
from ptodialect.edits import with_edits
from ptodialect.ir import effects
from ptodialect.ir.enums import Pipe
from ptodialect.ir.ops.allocation import Allocation
from ptodialect.verifiers.checks.sync._fixes import draining, ordering
from ptodialect.verifiers.checks.sync.flag_ids import flag_name
from ptodialect.verifiers.coverage import orders_itself
from ptodialect.verifiers.findings import named
from ptodialect.verifiers.program import Program

SYNCHRONISING = (effects.SetFlag, effects.WaitFlag, effects.Acquire, effects.Release)
_RACES = ("pipe-race", "vector-barrier", "overlapping-loads")
# For each misuse: the message, what the other op does, and the fix.
_WORDING = {
    Misuse.NEVER_SET: (
        "{dst} waits for {flag}, which is not set on some path to here: the core hangs",
        "the last set was consumed here",
        "set the flag on every path to this wait, and before a loop that begins by waiting for it",
    ),
    Misuse.NEVER_WAITED: (
        "{flag} is set here and, on some path, is still set at the return",
        "this wait consumes an earlier set",
        "wait for the flag on every path from here, and after a loop that ends by setting it",
    ),
    Misuse.PILES_UP: (
        "{flag} is set again in a later iteration, with no wait in between",
        "",
        "make each iteration wait for the flag as often as it sets it",
    ),
    Misuse.SET_AGAIN: (
        "{flag} is set again before its wait",
        "it was set here",
        "wait for the flag first, or give this set and its wait another id",
    ),
    Misuse.BORROWED: (
        "{op} uses {flag} itself, and the flag is already set",
        "it is set here, and not yet waited for",
        "give that set and its wait another id",
    ),
}


def check(program: Program) -> Iterator[Diagnostic]:
    found: dict[object, Diagnostic] = {}
    for schedule in schedules(program):
        # A function's flags may all be in another core's section, and it is manual for this core too.
        if schedule.has(*SYNCHRONISING) or orders_itself(program, schedule.function):
            for each in _check(program, schedule):
                # One barrier at the end mends every store that is left in flight.
                is_final = each.code == "work-in-flight"
                key = schedule.function if is_final else (each.op, each.code, each.message.partition(":")[0])
                found.setdefault(key, each)
    yield from found.values()


def _check(program: Program, schedule: Schedule) -> Iterator[Diagnostic]:
    is_manual = partial(orders_itself, program)
    rules = _Rules(schedule, is_manual)
    found = rules.run()
    if any(each.code in _RACES for each in found) and any(map(holds_core, schedule.steps)):
        rules = _Rules(schedule, is_manual)
        rules.counts_pushes = True
        found = rules.run()
    yield from rules.without_consequences(found)
    done = (each for step in schedule.steps for each in step.effects)
    unpromised = [each for each in done if isinstance(each, effects.Order) and not each.promised]
    reported = {each.op for each in found}

    def races_without(is_doubted: Callable[[effects.Order], bool]) -> Iterator[tuple[Operation, Diagnostic]]:
        if any(map(is_doubted, unpromised)):
            for each in _Rules(schedule, is_manual, lambda order: not is_doubted(order)).run():
                if each.code == "pipe-race" and each.op is not None and each.op not in reported:
                    yield each.op, each

    why = Note("only a drain inside another op orders them, and the device's code and manual differ on it")
    for op, race in races_without(lambda order: order.only_if is None):
        yield with_edits(warning(race.code, op, race.message, why, *race.notes), *race.edits)
    for op, _ in races_without(lambda order: order.only_if is not None):
        program.give_up(op, "races", "only a unit flag orders this op, and it may be off as the kernel runs")


def _bytes(touch: Touch) -> str:
    place, name = touch.place, named(touch.use.value, "")
    return f"{name} ({place})" if name and touch.use.value is not place.base else str(place)


def _overlap(a: Touch, b: Touch) -> list[Note]:
    """For two tiles that share bytes, where the fault may be in their addresses and not in the flags."""
    roots = a.use.target.root, b.use.target.root
    # One allocation in a loop is a new tile wherever its address has moved.
    first, second = (each.place.start.minus(each.use.place.start) for each in (a, b))
    is_moved = first != second and all(each.use.place.start == each.use.target.place.start for each in (a, b))
    if (
        a.use.is_global
        or a.place.base is not None
        or not all(isinstance(root.owner, Allocation) for root in roots)
        or (roots[0] is roots[1] and not (is_moved and a.use.value is b.use.value is roots[0]))
    ):
        return []
    (low, high), (other_low, other_high) = a.place.bounds, b.place.bounds
    is_known = not (a.place.start.terms or b.place.start.terms) and min(high, other_high) < inf
    where = f" in bytes {max(low, other_low):.0f} to {min(high, other_high):.0f}" if is_known else ""
    return [hint(f"the two tiles overlap{where}; unless that is meant, give them addresses that do not")]


class _Rules(HappensBefore):
    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self._flags: dict[tuple[object, str], FlagKey] = {}
        self._ordering = cache(partial(ordering, is_manual=self._is_manual))

    def without_consequences(self, found: list[Diagnostic]) -> Iterator[Diagnostic]:
        """A flag that is misused once is out of step from there on, so only its first fault is reported."""
        first: dict[FlagKey, Diagnostic] = {}
        codes = [kind.value for kind in Misuse]
        for each in sorted(
            found, key=lambda d: (d.severity != "error", codes.index(d.code) if d.code in codes else 0)
        ):
            flag = self._flags.get((each.op, each.code))
            if flag is None or each.code == Misuse.BORROWED.value or first.setdefault(flag, each) is each:
                yield each

    def race(self, dependence: Dependence, walk: Walk[SyncState]) -> None:
        earlier, later, is_sure = dependence
        first, then, op = cast(Pipe, earlier.use.pipe), cast(Pipe, later.use.pipe), later.step.op
        does, doing = (
            "writes" if later.use.writes else "reads",
            "writing" if earlier.use.writes else "reading",
        )
        when = " in an earlier iteration" if earlier.step.number >= later.step.number else ""
        other = note(
            earlier.step.op,
            f"{first.name} {'writes' if earlier.use.writes else 'reads'} {_bytes(earlier)} here{when}",
        )
        clash = f"{op.name} {does} {_bytes(later)}, which {earlier.step.op.name} may still be {doing}"
        if first is then:
            code = "vector-barrier" if then is Pipe.V else "overlapping-loads"
            message, fix = (
                f"no barrier orders {then.name} with itself: {clash}",
                f"add pto.barrier <PIPE_{then.name}> here",
            )
        else:
            code, message = "pipe-race", f"no flag orders {first.name} before {then.name}: {clash}"
            fix = (
                "add set_flag and wait_flag here, "
                f"from PIPE_{first.name} to PIPE_{then.name}, with an id that is free"
            )
        overlap = _overlap(earlier, later)
        advice = *overlap, hint(f"if it is meant, {fix}" if overlap else fix)
        severity = "error" if is_sure and first is not then else "warning"
        found = diagnostic(severity, code, op, message, other, *advice)  # type: ignore[arg-type]
        walk.report(later.step, with_edits(found, self._ordering(later.step, first, then)), first)

    def misuse(
        self, kind: Misuse, step: Step, flag: FlagKey, other: Step | None, walk: Walk[SyncState]
    ) -> None:
        ((src, dst), id), (message, beside, fix) = flag, _WORDING[kind]
        message = message.format(flag=flag_name(src, dst, id.known), dst=dst.name, op=step.op.name)
        notes = [note(other.op, beside)] if other else self._partner(step)
        self._flags.setdefault((step.op, kind.value), flag)
        # No report shows that a second set is lost.
        is_sure = kind is not Misuse.SET_AGAIN
        walk.report(
            step,
            diagnostic("error" if is_sure else "warning", kind.value, step.op, message, *notes, hint(fix)),
        )

    def _partner(self, step: Step) -> list[Note]:
        """A wait for this set's flag, or a set of this wait's, that the faulty path does not take."""
        (effect, *_), sets = step.effects, step.does(effects.SetFlag)
        opposite = self.schedule.program.analysis(_first_steps, self.schedule)
        if not isinstance(effect, effects.SetFlag | effects.WaitFlag) or not (
            partner := opposite.get((not sets, *effect))
        ):
            return []
        return [
            note(
                partner.op,
                f"on that path this {'wait does not follow' if sets else 'set does not come first'}",
            )
        ]

    def lock_misuse(
        self, kind: LockMisuse, step: Step, lock: Affine, other: Step | None, walk: Walk[SyncState]
    ) -> None:
        notes = [note(other.op, "it is taken here")] if other else []
        message = f"{'a buffer lock' if lock.terms else f'buffer lock {lock.constant}'} {kind.value}"
        # Another pipe's release may yet come, and only a pipe that waits for itself surely hangs.
        is_sure = kind is not LockMisuse.NOT_HELD and (other is None or other.op.pipe is step.op.pipe)
        advice = hint(
            "give each pto.get_buf one pto.rls_buf with the same pipe and id, and each buffer its own id"
        )
        walk.report(
            step,
            diagnostic("error" if is_sure else "warning", "lock-unpaired", step.op, message, *notes, advice),
        )

    def early_free(self, free: Step, pipe: Pipe, access: Touch, walk: Walk[SyncState]) -> None:
        first, user = cast(Pipe, access.use.pipe).name, access.step.op
        message = (
            f"no flag orders {first} before {pipe.name}: this gives back the slot "
            f"of {named(access.use.value)}, which {user.name} may still be using"
        )
        advice = hint(
            f"add set_flag and wait_flag here, from PIPE_{first} to PIPE_{pipe.name}, with an id that is free"
        )
        found = error("pipe-race", free.op, message, note(user, f"{first} uses it here"), advice)
        walk.report(free, with_edits(found, self._ordering(free, cast(Pipe, access.use.pipe), pipe)))

    def in_flight(self, store: Touch, walk: Walk[SyncState]) -> None:
        message = f"the kernel can return while {store.step.op.name} is still writing {_bytes(store)}"
        advice = hint("end the kernel with pto.barrier <PIPE_ALL>")
        found = warning("work-in-flight", store.step.op, message, advice)
        walk.report(store.step, with_edits(found, *draining(self.schedule.function)))


def _first_steps(program: Program, schedule: Schedule) -> dict[tuple[object, ...], Step]:
    flags = ((step, each) for step in reversed(schedule.steps) for each in step.effects)
    kinds = (effects.SetFlag, effects.WaitFlag)
    return {
        (isinstance(each, effects.SetFlag), *each): step for step, each in flags if isinstance(each, kinds)
    }
