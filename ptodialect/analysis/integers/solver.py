"""Finds values of the unknowns with which some conditions all hold.

The search is not complete. What it finds is a proof that a path can run; `refutes` proves that one cannot.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, product
from math import inf, prod
from random import Random
from typing import NamedTuple

from ptodialect.analysis.integers.affine import ONE, ZERO, Affine, Range, Symbol, cached_on_form
from ptodialect.analysis.integers.arithmetic import Arithmetic, folded

_MOST_GUESSES = 32
_MOST_REPAIRS = 4
_MOST_ENUMERATED = 256
_DEEPEST = 4
_SAMPLES = 96
_SAMPLE_BITS = (0, 2, 3, 6, 10, 12, 14, 16)
_LARGE = 1 << 20

Model = Mapping[Symbol, int]
Facts = frozenset[Affine]


class Conditions(NamedTuple):
    facts: Facts
    """Each is 1 on the path."""
    model: Model
    """A value for each unknown of the facts, with which they hold."""


ALWAYS = Conditions(frozenset(), {})


def _within(symbol: Symbol, number: int) -> int:
    return int(min(max(number, symbol.range.low), symbol.range.high))


def _usual(symbol: Symbol) -> int:
    """Inputs are positive as a rule, and counting starts at 0."""
    return _within(symbol, int(symbol.range.low < 0))


def _sum(form: Affine, known: Model) -> int:
    total = form.constant
    for symbol, coefficient in form.terms:
        total += coefficient * known[symbol]
    return total


def _age(fact: Affine) -> tuple[int, ...]:
    return (*(symbol.number for symbol, _ in fact.terms), fact.constant)


def conjuncts(fact: Affine) -> list[Affine]:
    found, pending = [], {fact: None}
    while pending:
        fact, _ = pending.popitem()
        name, operands = (len(fact.terms) == 1 and fact.terms[0][0].recipe) or ("", ())
        logical = all(operand.range.low >= 0 and operand.range.high <= 1 for operand in operands)
        if logical and (name, fact.constant, fact.terms and fact.terms[0][1]) in (
            ("andi", 0, 1),
            ("ori", 1, -1),
        ):
            pending |= dict.fromkeys(operands if name == "andi" else map(ONE.minus, operands))
        else:
            found.append(fact)
    return found


class _Bound(NamedTuple):
    """A fact as a comparison of a sum with constants."""

    sum: Affine
    within: Range
    excluded: float | None = None


@cached_on_form
def _bound(fact: Affine) -> _Bound | None:
    name, x = fact.comparison() or ("eq", fact.minus(1))
    recipe = fact.terms[0][0].recipe if fact.terms else None
    if not x.terms or (name == "slt" and recipe and recipe[0] != "slt"):
        return None
    scale = x.stride if x.terms[0][1] > 0 else -x.stride
    sum_, point = Affine(0, tuple((symbol, n // scale) for symbol, n in x.terms)), -x.constant / scale
    if name != "slt":
        return _Bound(sum_, Range(), point) if name == "ne" else _Bound(sum_, Range(point, point))
    if scale > 0:
        return _Bound(sum_, Range(-inf, (-x.constant - 1) // scale))
    return _Bound(sum_, Range(-x.constant // scale + 1, inf))


def _tightest(facts: Facts) -> dict[Affine, Range]:
    ranges: dict[Affine, Range] = {}
    for sum_, (low, high), _ in filter(None, map(_bound, facts)):
        known = ranges.get(sum_) or sum_.range
        ranges[sum_] = Range(max(low, known.low), min(high, known.high))
    return ranges


def _contradict(facts: Facts) -> bool:
    """Whether the comparisons of one sum with constants leave it no value."""
    excluded = {(bound.sum, bound.excluded) for bound in filter(None, map(_bound, facts))}
    return any(
        low > high or (low == high and (sum_, low) in excluded)
        for sum_, (low, high) in _tightest(facts).items()
    ) or any(ONE.minus(fact) in facts for fact in facts)


def _implied(form: Affine, within: Range, depth: int = _DEEPEST) -> Iterator[tuple[Symbol, Range]]:
    """Ranges that a form's unknowns must be in, if the form is in one."""
    for symbol, sign in (term for term in form.terms if abs(term[1]) == 1):
        rest = form.minus(Affine.of(symbol).times(sign)).range
        low, high = sorted(((within.low - rest.high) * sign, (within.high - rest.low) * sign))
        name, operands = symbol.recipe or ("", ())
        if not name:
            yield symbol, Range(low, high)
        for operand in operands if depth and name in ("minsi", "maxsi") else ():
            yield from _implied(operand, Range(low, inf) if name == "minsi" else Range(-inf, high), depth - 1)


def _folds_to_false(facts: Facts) -> bool:
    """Whether a fact fails for all the values that the others leave its unknowns."""
    ranges: dict[Symbol, Range] = {}
    for sum_, within in _tightest(facts).items():
        for symbol, (low, high) in _implied(sum_, within):
            known = ranges.get(symbol, symbol.range)
            ranges[symbol] = Range(max(low, known.low), min(high, known.high))
    if any(low > high for low, high in ranges.values()):
        return True
    narrowed = {s: Affine.of(Symbol(None, within)) for s, within in ranges.items() if within != s.range}
    return any(Arithmetic().substitute(fact, narrowed) == ZERO for fact in facts)


def without_implied(facts: Facts) -> Facts:
    """The same conditions, less the comparisons that tighter ones imply."""
    ranges = _tightest(facts)

    def is_needed(bound: _Bound) -> bool:
        low, high = ranges[bound.sum]
        if bound.excluded is not None:
            return low <= bound.excluded <= high
        return -inf < bound.within.low == low or inf > bound.within.high == high

    return frozenset(fact for fact in facts if (bound := _bound(fact)) is None or is_needed(bound))


def _unknowns(facts: Iterable[Affine]) -> list[Symbol]:
    return list({symbol: None for fact in facts for symbol in fact.unknowns})


def _are_few(unknowns: Iterable[Symbol]) -> bool:
    return prod(symbol.range.high - symbol.range.low + 1 for symbol in unknowns) <= _MOST_ENUMERATED


class Solver:
    def __init__(self) -> None:
        self.effort = 0
        """How many facts it has looked at, which counts towards a walk's budget."""
        self._computed: dict[Affine, list[Symbol]] = {}
        self._results: dict[tuple[object, ...], int | None] = {}
        self._values: dict[Affine, tuple[tuple[Symbol, ...], dict[tuple[int, ...], int | None]]] = {}
        self._answers: dict[tuple[Facts, Affine], Conditions | None] = {}
        self._solved: dict[Facts, Model | None] = {}
        self._samples: dict[Symbol, list[int]] = {}
        self._sampled: dict[tuple[Affine, int], bool] = {}

    def _recipes(self, form: Affine) -> list[Symbol]:
        """The symbols that are computed from a form's unknowns, each after its operands."""
        if (symbols := self._computed.get(form)) is None:
            symbols = sorted((s for s in form.symbols() if s.recipe), key=lambda symbol: symbol.number)
            self._computed[form] = symbols
        return symbols

    def value(self, form: Affine, model: Model) -> int | None:
        """None where the arithmetic is undefined."""
        self.effort += 1
        unknowns, results = self._values.get(form) or self._values.setdefault(form, (form.unknowns, {}))
        given = tuple([model[symbol] if symbol in model else _usual(symbol) for symbol in unknowns])
        if given not in results:
            results[given] = self._evaluate(form, dict(zip(unknowns, given, strict=True)))
        return results[given]

    def _evaluate(self, form: Affine, known: dict[Symbol, int]) -> int | None:
        for symbol in self._recipes(form):
            assert symbol.recipe is not None
            name, operands = symbol.recipe
            numbers = [_sum(operand, known) for operand in operands]
            if (key := (name, *numbers)) not in self._results:
                self._results[key] = folded(name, *numbers)
            if (result := self._results[key]) is None:
                return None
            known[symbol] = result
        return _sum(form, known)

    def assume(self, known: Conditions, fact: Affine) -> Conditions | None:
        """The conditions with one more, if values are found with which they all hold."""
        if not fact.terms:
            return known if fact.constant else None
        if (key := (known.facts, fact)) not in self._answers:
            self._answers[key] = self._solve(known, fact)
        return self._answers[key]

    def refutes(self, known: Conditions, fact: Affine) -> bool:
        """Whether a fact that `assume` has refused surely cannot hold."""
        group = _linked(known.facts.union(conjuncts(fact)), set(fact.unknowns).__contains__)
        return not fact.terms or _are_few(_unknowns(group)) or _contradict(group) or _folds_to_false(group)

    def relevant(self, known: Conditions, needed: Callable[[Symbol], bool]) -> Conditions:
        """Without the facts that have no bearing on the unknowns still needed."""
        self.effort += len(known.facts)
        facts = _linked(known.facts, needed)
        if len(facts) == len(known.facts) >= len(known.model):
            return known
        return Conditions(facts, {symbol: known.model[symbol] for symbol in _unknowns(facts)})

    def _solve(self, known: Conditions, fact: Affine) -> Conditions | None:
        facts, model = known
        for part in conjuncts(fact):
            if part in facts:
                continue
            facts |= {part}
            model = {**{symbol: _usual(symbol) for symbol in part.unknowns}, **model}
            if self.value(part, model) != 1:
                group = _linked(facts, set(part.unknowns).__contains__) or frozenset([part])
                if group not in self._solved:
                    self._solved[group] = None if _contradict(group) else self._search(part, group, model)
                if (found := self._solved[group]) is None:
                    return None
                model = {**model, **found}
        return Conditions(facts, model)

    def _search(self, goal: Affine, group: Facts, model: Model) -> Model | None:
        """Mends one broken fact after another; then tries all values if they are few, else a sample."""
        facts = [goal, *sorted(group - {goal}, key=_age)]
        unknowns = _unknowns(facts)
        if (found := self._mend(facts, {symbol: model[symbol] for symbol in unknowns})) is not None:
            return found
        if _are_few(unknowns):
            ranges = (range(int(symbol.range.low), int(symbol.range.high) + 1) for symbol in unknowns)
            trials = (dict(zip(unknowns, values, strict=True)) for values in product(*ranges))
            return next((trial for trial in trials if all(self.value(f, trial) == 1 for f in facts)), None)
        if (found := self._sweep(facts, {symbol: model[symbol] for symbol in unknowns})) is not None:
            return found
        fitting = [*range(_SAMPLES)]
        for fact in facts:
            fitting = [k for k in fitting if self._holds_in_sample(fact, k)]
        # Small inputs make a run that is short enough to follow.
        samples = (self._sample(unknowns, k) for k in fitting)
        return min(samples, key=lambda sample: sum(sample.values()), default=None)

    def _sweep(self, facts: list[Affine], model: Model) -> Model | None:
        """Try each phase of a remainder in the first fact, with the other facts mended where need be."""
        recipes = (symbol.recipe for symbol in self._recipes(facts[0]) if symbol.recipe)
        for x, modulus in (operands for name, operands in recipes if name in ("remsi", "remui")):
            for symbol in x.unknowns:
                last = _within(symbol, model[symbol] + min(modulus.known or 0, _MOST_ENUMERATED))
                trials = ({**model, symbol: number} for number in range(model[symbol], last + 1))
                if trial := next((each for each in trials if self.value(facts[0], each) == 1), None):
                    broken = [fact for fact in facts if self.value(fact, trial) != 1]
                    if found := self._mend([broken[0], *facts], trial) if broken else trial:
                        return found
        return None

    def _sample(self, unknowns: Iterable[Symbol], index: int) -> Model:
        for symbol in unknowns:
            if symbol not in self._samples:
                draw = Random(len(self._samples))
                sizes = draw.choices(_SAMPLE_BITS, k=_SAMPLES)
                self._samples[symbol] = [_within(symbol, draw.getrandbits(bits)) for bits in sizes]
        return {symbol: self._samples[symbol][index] for symbol in unknowns}

    def _holds_in_sample(self, fact: Affine, index: int) -> bool:
        if (key := (fact, index)) not in self._sampled:
            self._sampled[key] = self.value(fact, self._sample(fact.unknowns, index)) == 1
        return self._sampled[key]

    def _mend(self, facts: list[Affine], model: Model) -> Model | None:
        pending = [(facts[0], model, frozenset[Symbol]())]
        for goal, values, changed in islice(pending, _MOST_REPAIRS):
            unmet = [fact for fact in facts if changed and self.value(fact, values) != 1]
            for symbol in (symbol for symbol in goal.unknowns if symbol not in changed):
                # The simple facts refuse most guesses, and cost least.
                related = [fact for fact in facts if symbol in fact.unknowns and fact is not goal]
                simple = [fact for fact in related if len(fact.unknowns) == 1]
                low, high = _tightest(frozenset(simple)).get(Affine.of(symbol), symbol.range)
                related += (fact for fact in unmet if symbol not in fact.unknowns)
                repairs: dict[Affine, Model] = {}
                for guess in islice(self._guesses(goal, symbol, values), _MOST_GUESSES):
                    trial = {**values, symbol: guess}
                    if low <= guess <= high and self.value(goal, trial) == 1:
                        broken = next((fact for fact in related if self.value(fact, trial) != 1), None)
                        if broken is None:
                            return trial
                        if len(broken.unknowns) > 1 and all(self.value(f, trial) == 1 for f in simple):
                            repairs.setdefault(broken, trial)
                pending += ((fact, trial, changed | {symbol}) for fact, trial in repairs.items())
        return None

    def _guesses(self, goal: Affine, symbol: Symbol, model: Model) -> Iterator[int]:
        """Values at and beside those where a comparison flips."""
        now = model[symbol]
        recipes = [s.recipe for s in self._recipes(goal) if s.recipe]
        operands = [operand for _, operands in recipes for operand in operands]
        scales = [1, *(operands[1].constant for name, operands in recipes if "div" in name)]
        centres = [now, 0]
        for operand in reversed(operands):
            if distance := self.value(operand, model):
                step = operand.coefficient(symbol) or 1
                centres += (now - distance // step * scale for scale in scales)
            centres += (abs(operand.constant) * scale for scale in scales)
        guesses = [centre + offset for centre in centres for offset in (0, 1, -1)]
        guesses += (_LARGE if symbol.range.high == inf else int(symbol.range.high), now + 2, now + 3)
        ordered = sorted(dict.fromkeys(guesses), key=lambda guess: guess < 0)
        return (guess for guess in ordered if symbol.range.low <= guess <= symbol.range.high)


def _linked(facts: Facts, wanted: Callable[[Symbol], bool]) -> Facts:
    """The facts about the wanted unknowns, and those that share an unknown with them, and so on."""
    about: dict[Symbol, list[Affine]] = {}
    for fact in facts:
        for symbol in fact.unknowns:
            about.setdefault(symbol, []).append(fact)
    kept: set[Affine] = set()
    pending = list(filter(wanted, about))
    while pending:
        for fact in about.pop(pending.pop(), ()):
            if fact not in kept:
                kept.add(fact)
                pending += fact.unknowns
    return frozenset(kept)
