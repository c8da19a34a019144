"""The conditions under which a path runs, with values of the unknowns that prove that it can.

A path for which no values are found is not taken. So a weak search can miss a fault, and cannot invent one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from random import Random
from typing import NamedTuple

from ptodialect.analysis.integers.affine import ONE, Affine, Symbol
from ptodialect.analysis.integers.arithmetic import Arithmetic

_MOST_GUESSES = 24
_MOST_REPAIRS = 3
_SAMPLES = 96
_SAMPLE_BITS = (0, 2, 3, 6, 10, 12, 14, 16)
_LARGE = 1 << 20

Witness = Mapping[Symbol, int]


class Conditions(NamedTuple):
    facts: frozenset[Affine]
    """Each is 1 on the path."""
    witness: Witness


ALWAYS = Conditions(frozenset(), {})


def _within(symbol: Symbol, number: int) -> int:
    return int(min(max(number, symbol.range.low), symbol.range.high))


def _usual(symbol: Symbol) -> int:
    return _within(symbol, 1)


def _sum(form: Affine, known: Witness) -> int:
    total = form.constant
    for symbol, coefficient in form.terms:
        total += coefficient * known[symbol]
    return total


def _age(fact: Affine) -> tuple[int, ...]:
    return (*(symbol.number for symbol, _ in fact.terms), fact.constant)


def _conjuncts(fact: Affine) -> list[Affine]:
    found, pending = [], {fact: None}
    while pending:
        fact, _ = pending.popitem()
        name, operands = (len(fact.terms) == 1 and fact.terms[0][0].recipe) or ("", ())
        logical = all(operand.range.low >= 0 and operand.range.high <= 1 for operand in operands)
        if logical and (name, fact.constant) in (("andi", 0), ("ori", 1)):
            pending |= dict.fromkeys(operands if name == "andi" else map(ONE.minus, operands))
        else:
            found.append(fact)
    return found


class Solver:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self._arithmetic = arithmetic
        self._symbols: dict[Affine, tuple[tuple[Symbol, ...], tuple[Symbol, ...]]] = {}
        self._results: dict[tuple[object, ...], int | None] = {}
        self._answers: dict[tuple[frozenset[Affine], Affine], Conditions | None] = {}
        self._solved: dict[frozenset[Affine], Witness | None] = {}
        self._samples: dict[Symbol, list[int]] = {}
        self._sampled: dict[tuple[Affine, int], bool] = {}

    def _parts(self, form: Affine) -> tuple[tuple[Symbol, ...], tuple[Symbol, ...]]:
        """A form's unknowns, and the symbols computed from them, each after its operands."""
        if (parts := self._symbols.get(form)) is None:
            symbols = sorted(form.symbols(), key=lambda symbol: symbol.number)
            parts = tuple(s for s in symbols if not s.recipe), tuple(s for s in symbols if s.recipe)
            self._symbols[form] = parts
        return parts

    def unknowns(self, form: Affine) -> tuple[Symbol, ...]:
        return self._parts(form)[0]

    def value(self, form: Affine, witness: Witness) -> int | None:
        """None where the arithmetic is undefined."""
        unknowns, computed = self._parts(form)
        known = {symbol: witness[symbol] if symbol in witness else _usual(symbol) for symbol in unknowns}
        for symbol in computed:
            assert symbol.recipe is not None
            name, operands = symbol.recipe
            numbers = [_sum(operand, known) for operand in operands]
            if (key := (name, *numbers)) not in self._results:
                self._results[key] = self._arithmetic.apply(name, *map(Affine, numbers)).known
            if (result := self._results[key]) is None:
                return None
            known[symbol] = result
        return _sum(form, known)

    def assume(self, known: Conditions, fact: Affine) -> Conditions | None:
        """The conditions with one more, if they can all hold."""
        if not fact.terms:
            return known if fact.constant else None
        if (key := (known.facts, fact)) not in self._answers:
            self._answers[key] = self._solve(known, fact)
        return self._answers[key]

    def constrains(self, known: Conditions, form: Affine) -> bool:
        return {symbol for fact in known.facts for symbol in self.unknowns(fact)} >= set(self.unknowns(form))

    def relevant(self, known: Conditions, needed: Callable[[Symbol], bool]) -> Conditions:
        """Without the facts that have no bearing on the unknowns still needed."""
        facts = self._linked(known.facts, needed)
        if len(facts) == len(known.facts):
            return known
        kept = {symbol for fact in facts for symbol in self.unknowns(fact)}
        return Conditions(facts, {symbol: n for symbol, n in known.witness.items() if symbol in kept})

    def _linked(self, facts: frozenset[Affine], wanted: Callable[[Symbol], bool]) -> frozenset[Affine]:
        rest, linked = set(facts), set[Symbol]()
        while kept := [f for f in rest if any(s in linked or wanted(s) for s in self.unknowns(f))]:
            rest.difference_update(kept)
            linked.update(symbol for fact in kept for symbol in self.unknowns(fact))
        return facts - rest

    def _solve(self, known: Conditions, fact: Affine) -> Conditions | None:
        facts, witness = known
        for part in _conjuncts(fact):
            if ONE.minus(part) in facts:
                return None
            facts |= {part}
            if self.value(part, witness) != 1:
                group = self._linked(facts, set(self.unknowns(part)).__contains__)
                if group not in self._solved:
                    self._solved[group] = self._search(part, group, witness)
                if (found := self._solved[group]) is None:
                    return None
                witness = {**witness, **found}
        return Conditions(facts, witness)

    def _search(self, goal: Affine, group: frozenset[Affine], witness: Witness) -> Witness | None:
        """Mends one broken fact after another, from the values so far and then from some of every size."""
        facts = [goal, *sorted(group - {goal}, key=_age)]
        unknowns = list(dict.fromkeys(symbol for fact in facts for symbol in self.unknowns(fact)))
        start = {symbol: witness.get(symbol, _usual(symbol)) for symbol in unknowns}
        if (found := self._mend(facts, start)) is not None:
            return found
        fitting = [*range(_SAMPLES)]
        for fact in facts:
            fitting = [k for k in fitting if self._holds_in_sample(fact, k)]
        return self._sample(unknowns, fitting[0]) if fitting else None

    def _sample(self, unknowns: Iterable[Symbol], index: int) -> Witness:
        for symbol in unknowns:
            if symbol not in self._samples:
                draw = Random(len(self._samples))
                sizes = draw.choices(_SAMPLE_BITS, k=_SAMPLES)
                self._samples[symbol] = [_within(symbol, draw.getrandbits(bits)) for bits in sizes]
        return {symbol: self._samples[symbol][index] for symbol in unknowns}

    def _holds_in_sample(self, fact: Affine, index: int) -> bool:
        if (key := (fact, index)) not in self._sampled:
            self._sampled[key] = self.value(fact, self._sample(self.unknowns(fact), index)) == 1
        return self._sampled[key]

    def _mend(self, facts: list[Affine], witness: Witness) -> Witness | None:
        pending = [(facts[0], witness, frozenset[Symbol]())]
        for goal, values, changed in islice(pending, _MOST_REPAIRS):
            for symbol in (symbol for symbol in self.unknowns(goal) if symbol not in changed):
                related = [fact for fact in facts if symbol in self.unknowns(fact)]
                for guess in islice(self._guesses(goal, symbol, values), _MOST_GUESSES):
                    trial = {**values, symbol: guess}
                    if self.value(goal, trial) == 1:
                        broken = list(islice((f for f in related if self.value(f, trial) != 1), 2))
                        if not broken:
                            return trial
                        if len(broken) == 1 and len(self.unknowns(broken[0])) > 1:
                            pending.append((broken[0], trial, changed | {symbol}))
        return None

    def _guesses(self, goal: Affine, symbol: Symbol, witness: Witness) -> Iterator[int]:
        """Values at and beside those where a comparison flips."""
        now = witness[symbol]
        recipes = [s.recipe for s in self._parts(goal)[1] if s.recipe]
        operands = [operand for _, operands in recipes for operand in operands]
        scales = [1, *(operands[1].constant for name, operands in recipes if "div" in name)]
        centres = [now, 0]
        for operand in reversed(operands):
            if distance := self.value(operand, witness):
                step = dict(operand.terms).get(symbol, 1)
                centres += (now - distance // step * scale for scale in scales)
            centres += (abs(operand.constant) * scale for scale in scales)
        guesses = [centre + offset for centre in centres for offset in (0, 1, -1)]
        ordered = sorted(dict.fromkeys((*guesses, _LARGE, now + 2, now + 3)), key=lambda guess: guess < 0)
        return (guess for guess in ordered if symbol.range.low <= guess <= symbol.range.high)
