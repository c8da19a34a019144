"""The one walker of a schedule: it parts and joins paths at branches, and samples the iterations of loops."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from math import inf
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Role, Symbol
from ptodialect.analysis.integers.solver import Conditions
from ptodialect.analysis.memory.footprint import Footprint
from ptodialect.analysis.memory.targets import Use
from ptodialect.analysis.paths import Path, PathSet, State
from ptodialect.analysis.plan import Precision, WalkPlan
from ptodialect.analysis.sampling import LONGEST_PERIOD, Sampling, dependence, sampling
from ptodialect.analysis.schedule import Branch, Loop, Nodes, Repeat, Step
from ptodialect.analysis.witness import Witness, explained, reaching
from ptodialect.diagnostics import Diagnostic
from ptodialect.ir.effects import Opaque, Trap

if TYPE_CHECKING:
    from ptodialect.analysis.forward import ForwardAnalysis

S = TypeVar("S", bound=State)

THOROUGH_VISITS = 32
"""A loop inside others is sampled this often. Later visits take one iteration that stands for all."""
MOST_UNROLLED = 32
_STEPS_PER_NODE = 600
_SPARE_STEPS = 50_000
_STEPS_AFTER_ERROR = 40
_FACTS_PER_STEP = 16
_MOST_CASES = 16
_MOST_ROUNDS = 4
_LOOP_WAYS = ("leave this loop", "enter this loop")


class Finding(NamedTuple):
    diagnostic: Diagnostic
    step: Step
    witness: Witness
    doubts: frozenset[Affine] = frozenset()

    def rank(self) -> tuple[bool, ...]:
        return self.diagnostic.severity == "error", self.witness.empty is None, not self.doubts

    def explained(self) -> Diagnostic:
        witness = self.witness._replace(is_sure=self.witness.is_sure and not self.doubts)
        return explained(self.diagnostic, self.step.scope.frame, witness)


class Walk(Generic[S]):
    """One walk of a schedule. A rule's `transfer` uses `now`, `place` and `report`."""

    def __init__(
        self, analysis: ForwardAnalysis[S], plan: WalkPlan, start: Conditions, *, exact: bool
    ) -> None:
        self._analysis, self._plan, self._schedule = analysis, plan, analysis.schedule
        self.is_exact, self._is_sensitive = exact, analysis.precision is Precision.PATHS
        self._arithmetic, self._solver = self._schedule.arithmetic, self._schedule.solver
        self._paths = PathSet[S](self._schedule, exact=exact, sensitive=self._is_sensitive)
        self._bound: dict[Loop, dict[Symbol, Affine]] = {}
        """The value that each unknown has in the iteration that each open loop is in."""
        self._case: dict[Symbol, Affine] = {}
        self._forms: dict[tuple[Affine, tuple[Affine, ...]], Affine] = {}
        self._visits: dict[Loop, int] = {}
        self._entered: set[tuple[int, int]] = set()
        """The ways taken, out of a branch or a loop's test: the node's end, and the arm."""
        self._missed: dict[tuple[int, int], Branch | Loop] = {}
        self._budget = self._solver.effort // _FACTS_PER_STEP + _SPARE_STEPS + _STEPS_PER_NODE * plan.size
        self.steps = 0
        """How many were taken, once for each path."""
        self.has_error = False
        """Whether it has confirmed one."""
        self.findings: dict[Hashable, Finding] = {}
        self.undo: list[Callable[[], object]] = []
        """How to take back what a rule has done, outside its state, because of a finding."""
        self._path = Path(analysis.initial(), start)
        for path in self._run(plan.nodes, [self._path]):
            self._path = path
            analysis.finish(path.state, self)
        for way, node in self._missed.items():
            if way not in self._entered:
                aim = _LOOP_WAYS[way[1]] if isinstance(node, Loop) else "take one arm of this branch"
                self._give_up(node, f"no inputs were found that {aim}")
        if self._paths.drops:
            self._give_up(None, "too many paths differ")

    @property
    def is_complete(self) -> bool:
        """Whether every path was followed exactly."""
        return not self._paths.drops and not self._paths.has_widened

    @property
    def is_exhausted(self) -> bool:
        return self._spent() > self._budget

    def _spent(self) -> int:
        return self.steps + self._solver.effort // _FACTS_PER_STEP

    def _give_up(self, node: Step | Branch | Loop | None, reason: str) -> None:
        self._paths.has_widened = True
        if not self.is_exact:
            op = self._schedule.function if node is None else node.op
            self._schedule.program.give_up(op, self._analysis.rules, reason)

    def _checkpoint(self) -> Callable[[], None]:
        """Gives the way to take back what a trial iteration finds, and all that has followed from that."""
        saved, undone = (dict(self.findings), self.has_error, self._budget), len(self.undo)

        def restore() -> None:
            self.findings, self.has_error, self._budget = saved
            while len(self.undo) > undone:
                self.undo.pop()()

        return restore

    def now(self, form: Affine) -> Affine:
        """A form in the iterations that are being walked."""
        if not form.terms:
            return form
        given = {symbol: self._value(symbol) for symbol in form.unknowns if symbol.loops}
        if given:
            if (key := (form, tuple(given.values()))) not in self._forms:
                self._forms[key] = self._arithmetic.substitute(form, given)
            form = self._forms[key]
        return self._arithmetic.substitute(form, self._case) if self._case else form

    def _value(self, symbol: Symbol) -> Affine:
        if (bound := self._bound.get(symbol.loops[-1])) is None:
            return Affine.of(symbol)
        if symbol not in bound:
            bound[symbol] = Affine.of(symbol.copy())
        return bound[symbol]

    def place(self, use: Use | Footprint) -> Footprint:
        """Some bytes, in the iterations that are being walked."""
        place = use.place if isinstance(use, Use) else use
        return place.mapped(self.now) if place.start.terms or (place.window and not place.exact) else place

    def holds(self, condition: Affine) -> bool:
        """Whether a condition is known to hold on this path."""
        return (condition := self.now(condition)) == ONE or condition in self._path.conditions.facts

    def report(self, step: Step, diagnostic: Diagnostic, key: Hashable = None) -> None:
        """A fault on this path. One is kept for each op, code and key: the surest."""
        key, path = (diagnostic.op, diagnostic.code, key), self._path
        known = self.findings.get(key)
        if (
            known is not None
            and (all(known.rank()) or not self.is_exact)
            and known.rank()[0] >= (diagnostic.severity == "error")
        ):
            return
        if (witness := self._witness(step)) is not None:
            new = Finding(diagnostic, step, witness, path.doubts)
            if self.is_exact and all(new.rank()):
                self.has_error = True
                # The verdict is in, and a broken kernel has many paths. Further faults get a smaller budget.
                self._budget = min(
                    self._budget, self._spent() + _SPARE_STEPS // 10 + _STEPS_AFTER_ERROR * self._plan.size
                )
            best = new if known is None else max(known, new, key=Finding.rank)
            is_alike = known is not None and known.rank()[:2] == new.rank()[:2]
            self.findings[key] = (
                best._replace(doubts=known.doubts & new.doubts) if known and is_alike else best
            )

    def _witness(self, step: Step) -> Witness | None:
        counts = {loop: bound[loop.counter] for loop, bound in self._bound.items()}
        if not self._is_sensitive:
            pins = {loop.counter: count.constant for loop, count in counts.items() if not count.terms}
            return reaching(step, pins)
        model = self._path.model() if self.is_exact else {}
        iterations = [(loop, self._solver.value(count, model) or 0) for loop, count in counts.items()]
        return Witness(model, iterations, self._path.empty or self._schedule.empty_loop(model))

    def _run(self, nodes: Nodes, paths: list[Path[S]]) -> list[Path[S]]:
        for node in nodes:
            if not paths:
                break
            self.steps += len(paths)
            if isinstance(node, Step):
                paths = self._step(node, paths)
            elif self.is_exhausted:
                self._give_up(
                    node if isinstance(node, Branch) else node.loop, "its paths are too many and too long"
                )
                return []
            elif isinstance(node, Branch):
                paths = self._branch(node, paths)
            else:
                paths = self._loop(node, paths)
        return paths

    def _step(self, step: Step, paths: list[Path[S]]) -> list[Path[S]]:
        for effect in step.effects:
            if type(effect) is Trap:
                return []
            if type(effect) is Opaque:
                for path in paths:
                    self._analysis.opaque(path.state, step, effect.reason)
                return paths
        forms = self._plan.cases.get(step)
        cases = (
            [(path, {}) for path in paths]
            if forms is None
            else self._split(list(map(self.now, forms)), paths)
        )
        for self._path, self._case in cases:
            self._analysis.transfer(self._path.state, step, self)
        self._case = {}
        return paths if forms is None else self._merged([path for path, _ in cases], step.number)

    def _split(self, forms: list[Affine], paths: list[Path[S]]) -> list[tuple[Path[S], dict[Symbol, Affine]]]:
        """A path for each value of the conditions and small integers that some forms depend on."""
        done: list[tuple[Path[S], dict[Symbol, Affine]]] = []
        pending = [(path, dict[Symbol, Affine]()) for path in paths]
        while pending:
            path, case = pending.pop()
            symbol = next(
                filter(None, (_chooser(self._arithmetic.substitute(form, case)) for form in forms)), None
            )
            if symbol is None or len(done) + len(pending) >= _MOST_CASES:
                done.append((path, case))
                continue
            for number in range(int(symbol.range.low), int(symbol.range.high) + 1):
                fact = self._arithmetic.apply("eq", Affine.of(symbol), Affine(number))
                chosen = self._paths.doubting(fact, self._paths.assuming(fact, [path]))
                pending += ((each, {**case, symbol: Affine(number)}) for each in chosen)
        return done[::-1]

    def _branch(self, branch: Branch, paths: list[Path[S]]) -> list[Path[S]]:
        after = []
        for index, (condition, arm) in enumerate(branch.arms):
            if (fact := self.now(condition)) == ONE:
                self._entered.add((branch.end, index))
                return self._run(arm, paths)
            after += self._paths.doubting(fact, self._run(arm, self._taking(branch, index, fact, paths)))
        return self._merged(after, branch.end)

    def _taking(self, node: Branch | Loop, arm: int, fact: Affine, paths: list[Path[S]]) -> list[Path[S]]:
        """The paths that go one way. A way that none is found for, and that may yet be open, is noted."""
        if taking := self._paths.assuming(fact, paths):
            self._entered.add((node.end, arm))
        elif (node.end, arm) not in self._entered and not self._paths.refute(fact, paths):
            self._missed[node.end, arm] = node
        return taking

    def _merged(self, paths: list[Path[S]], position: int) -> list[Path[S]]:
        if not any(path.conditions.facts for path in paths):
            return self._paths.merged(paths, bool)
        last_use = self._plan.last_use
        current = (
            form
            for bound in self._bound.values()
            for s, form in bound.items()
            if last_use.get(s, 0) > position
        )
        live = {symbol for form in current for symbol in form.unknowns}
        return self._paths.merged(paths, lambda symbol: symbol in live or last_use.get(symbol, 0) > position)

    def _loop(self, node: Repeat, paths: list[Path[S]]) -> list[Path[S]]:
        loop = node.loop
        visits = self._visits[loop] = self._visits.get(loop, 0) + 1
        is_thorough = visits <= (THOROUGH_VISITS if loop in self._plan.steered else 1)
        left = None if is_thorough else self._briefly(node, paths)
        if left is None:
            left = self._sampled(node, paths)
        del self._bound[loop]
        return self._merged(left, loop.end)

    def _begin(self, node: Repeat, paths: list[Path[S]], left: list[Path[S]]) -> list[Path[S]]:
        """The paths that begin a loop's first iteration. Those that leave it empty join `left`."""
        loop = node.loop
        self._bound[loop] = {
            loop.counter: ZERO,
            **{each.symbol: self.now(each.first) for each in loop.variables},
        }
        before = len(left)
        paths = self._tested(node, paths, left)
        for path in left[before:] if paths else ():
            path.empty = path.empty or loop
        return paths

    def _test(self, loop: Loop, ahead: int = 0) -> Affine:
        """Whether this iteration runs or, of a counted loop, one that is further ahead."""
        if loop.bounds is None:
            return self.now(loop.test)
        count = self._bound[loop][loop.counter].plus(ahead)
        reached = self._arithmetic.apply("muli", count, self.now(loop.bounds.step))
        return self._arithmetic.apply("slt", reached, self.now(loop.bounds.span))

    def _tested(self, node: Repeat, paths: list[Path[S]], left: list[Path[S]]) -> list[Path[S]]:
        """The paths that go on after a loop's head. The others join `left`."""
        paths, test = self._run(node.head, paths), self._test(node.loop)
        left += self._paths.doubting(ONE.minus(test), self._taking(node.loop, 0, ONE.minus(test), paths))
        return self._taking(node.loop, 1, test, paths)

    def _iterate(self, node: Repeat, paths: list[Path[S]], left: list[Path[S]]) -> list[Path[S]]:
        """Walk one iteration, and the test of the next."""
        loop, test = node.loop, self._test(node.loop)
        paths = self._paths.doubting(test, self._run(node.body, paths))
        carried = {each.symbol: self.now(each.following) for each in loop.variables}
        self._bound[loop] = {loop.counter: self._bound[loop][loop.counter].plus(1), **carried}
        return self._tested(node, self._merged(paths, loop.end - 1), left)

    def _jump(self, loop: Loop, count: Affine, paths: list[Path[S]], ahead: int = 0) -> list[Path[S]]:
        """Go to the start of a later iteration, after which at least `ahead` more run."""
        self._bound[loop] = {loop.counter: count}
        return self._paths.assuming(self._test(loop, ahead), [path.copy() for path in paths])

    def _sampling(self, loop: Loop) -> Sampling:
        if not self._is_sensitive:
            return Sampling()
        self._bound[loop] = {loop.counter: Affine.of(loop.counter)}
        guards, addresses = (
            list(by_loop.get(loop, ())) for by_loop in (self._plan.guards, self._plan.addresses)
        )
        count, ends = Affine.of(loop.counter), list[Affine]()
        if loop.bounds:
            span, step = map(self.now, loop.bounds)
            ends += self._arithmetic.apply("muli", count, step).minus(span), count.minus(self.now(loop.trips))
        found = sampling(map(self.now, guards), map(self.now, addresses), loop.counter, tuple(ends))
        slots = (dependence(self.now(form), loop.counter).period for form in self._plan.slots.get(loop, ()))
        if any(found.period % period and period < loop.counter.range.high + 1 for period in slots):
            self._give_up(loop, f"its buffers come round only after more than {LONGEST_PERIOD} iterations")
        carried = {each.symbol for each in loop.variables}
        if not any(carried.intersection(form.unknowns) for form in (*guards, *addresses)):
            return found
        is_steered = any(carried.intersection(form.unknowns) for form in guards)
        return found._replace(period=max(found.period, 2), is_irregular=found.is_irregular or is_steered)

    def _sampled(self, node: Repeat, paths: list[Path[S]]) -> list[Path[S]]:
        """Walk the first iterations of each stretch one by one, and then the rest at once."""
        loop, left, count = node.loop, list[Path[S]](), 0
        period, turns, is_irregular, *_ = how = self._sampling(loop)
        trips = inf if loop.bounds is None else self.now(loop.trips).range.high
        paths = self._begin(node, paths, left)
        if self._analysis.precision is Precision.ANY_ITERATIONS:
            first = self._symbolic(loop, Range(0, trips), 1)
            for later in (first, first.plus(self._symbolic(loop, Range(1, trips), 1)))[: int(min(trips, 2))]:
                paths = self._iterate(node, self._jump(loop, later, paths), left)
            return left + paths
        stops = [turn for turn in turns if turn < trips]
        if self._is_sensitive and max((0, *stops)) < trips - 1 < inf:
            stops.append(int(trips) - 1)
        for stop in (*stops, trips):
            # Enough to show what one period leaves to the next, and more if the rest cannot be skipped.
            for wanted in (period + self._is_sensitive, 2 * MOST_UNROLLED):
                is_short = stop - count <= max(wanted + period, MOST_UNROLLED // 2 * is_irregular)
                single = (
                    stop
                    if is_short
                    else count + wanted + (0 if stop == inf else (stop - count - wanted) % period)
                )
                while paths and count < single:
                    paths, count = self._iterate(node, paths, left), count + 1
                if not paths or count == stop:
                    break
                if (after := self._skip(node, paths, left, Range(count, stop), how)) is not None:
                    paths, count = after, int(min(stop, 2**63))
                    break
            else:
                self._settle(node, paths, left, Range(count, stop))
                break
        return left

    def _symbolic(self, loop: Loop, stretch: Range, period: int) -> Affine:
        """The first iteration of any one period of a stretch."""
        periods = Range(0, inf if stretch.high == inf else (stretch.high - stretch.low) // period - 1)
        which = Symbol(None, periods, loop.counter.loops, role=Role.ITERATION, exact=periods.high < inf)
        return Affine(int(stretch.low)).plus(Affine.of(which), period)

    def _skip(
        self,
        node: Repeat,
        paths: list[Path[S]],
        left: list[Path[S]],
        stretch: Range,
        how: Sampling,
    ) -> list[Path[S]] | None:
        """Walk one period that stands for all of a stretch. None if that changes a path's key."""
        loop, restore, leaving, after = node.loop, self._checkpoint(), list[Path[S]](), []
        bound, period, widens = self._bound[loop], how.period, how.is_irregular
        # The period keeps clear of the last iterations, where guards set those apart.
        ahead = how.tail and period + how.tail - 1
        if widens and self.is_exact and loop.bounds is None:
            self._paths.has_widened = True
            return []
        for key, group in self._paths.by_key(paths).items():
            self._bound[loop] = bound
            self._run_out(node, group, leaving, ahead)
            group = self._jump(loop, self._symbolic(loop, stretch, period), group, ahead)
            self._paths.widen(group if widens else ())
            for _ in range(period):
                group = self._iterate(node, group, leaving)
            if not self._keeps(key, group):
                restore()
                self._bound[loop] = bound
                return None
            self._run_out(node, group, leaving, ahead)
            after += group
        self._paths.widen((*leaving, *after) if widens else ())
        left += leaving
        if stretch.high == inf:
            return []
        return self._jump(loop, Affine(int(stretch.high)), after, max(how.tail - 1, 0))

    def _keeps(self, key: Hashable, paths: list[Path[S]]) -> bool:
        """Whether an iteration has left its key alone. One that the budget cut short proves nothing."""
        return not (self.is_exact and self.is_exhausted) and all(path.state.key() == key for path in paths)

    def _run_out(self, node: Repeat, paths: list[Path[S]], left: list[Path[S]], most: int) -> None:
        """Walk the rest of a loop, on copies of the paths on which it has at most so many iterations more."""
        if most:
            paths = self._paths.assuming(ONE.minus(self._test(node.loop, most)), [p.copy() for p in paths])
            for _ in range(most):
                paths = paths and self._iterate(node, paths, left)

    def _settle(self, node: Repeat, paths: list[Path[S]], left: list[Path[S]], stretch: Range) -> None:
        """Walk any iteration of a loop again and again, until no path has a key that is new."""
        self._paths.has_widened = True
        seen: set[Hashable] = set()
        for _ in range(0 if self.is_exact else _MOST_ROUNDS):
            seen.update(path.state.key() for path in paths)
            paths = self._jump(node.loop, self._symbolic(node.loop, Range(stretch.low, inf), 1), paths)
            if not (
                paths := [path for path in self._iterate(node, paths, left) if path.state.key() not in seen]
            ):
                return
        self._give_up(node.loop, "what the iterations of this loop leave behind does not settle")

    def _briefly(self, node: Repeat, paths: list[Path[S]]) -> list[Path[S]] | None:
        """Walk one iteration that stands for all. None if it changes a key, or takes an arm that is new."""
        loop, left, entered, restore = node.loop, list[Path[S]](), len(self._entered), self._checkpoint()
        trips = inf if loop.bounds is None else self.now(loop.trips).range.high
        paths = self._begin(node, [path.copy() for path in paths], left)
        if not paths:
            return left
        for key, group in self._paths.by_key(paths).items():
            self._paths.widen(group)
            if loop in self._plan.steered or loop.variables or loop.bounds is None:
                group = self._jump(loop, self._symbolic(loop, Range(0, max(trips, 2)), 1), group)
            drops = self._paths.drops
            after = self._run(node.head, self._run(node.body, group))
            # No iteration was walked by itself, so a dropped path may be the one that changes the key.
            is_partial = self.is_exact and self._paths.drops > drops
            if is_partial or len(self._entered) > entered or not self._keeps(key, after):
                restore()
                return None
            self._paths.widen(after)
            left += after
        return left


def _chooser(form: Affine) -> Symbol | None:
    """A symbol with few values that a form depends on, or the condition of a choice in it."""
    for symbol, _ in form.terms:
        if symbol.recipe and symbol.recipe[0] == "select":
            return _chooser(symbol.recipe[1][0])
        if symbol.range.high - symbol.range.low < _MOST_CASES // 2 and (
            symbol.recipe or symbol.role is not Role.ITERATION
        ):
            return symbol
    return None
