"""Repairing a candidate until it breaks no rule: a min-conflicts search that reads the rules' own terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from random import Random

from ptodialect.fuzz.single_op.candidate import Candidate
from ptodialect.fuzz.single_op.moves import CONSTANT, PRESENCE, moves, plainest, together
from ptodialect.ir.op import Op
from ptodialect.ir.rules.logic import When, Wrapped
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.surroundings import Around, Behind
from ptodialect.ir.rules.terms import (
    AllOf,
    AnyOf,
    Breach,
    Constant,
    Derived,
    Ref,
    Rule,
    Term,
    Test,
    first_breach,
)
from ptodialect.ir.target import Arch
from ptodialect.verifiers.structure.walk import check_ops

Keep = Callable[[Candidate], bool]
_MOST_WEIGHED = 16
"""How many of the moves that repair one rule are weighed against all the rules."""


def _distance(rule: Rule, site: Site) -> int:
    """How many single facts are wrong, which tells a step towards a legal op from a step away."""
    if isinstance(rule, AllOf):
        return sum(_distance(part, site) for part in rule.rules)
    if isinstance(rule, When):
        taken = rule.condition.value(site)
        return 0 if taken is None else _distance(rule.branches[taken], site)
    if rule.value(site) is not False:
        return 0
    if isinstance(rule, AnyOf):
        return min((_distance(part, site) for part in rule.rules), default=1)
    return max(1, _distance(rule.rule, site)) if isinstance(rule, Wrapped) else 1


def _levers(term: Term, topic: str | None = None) -> Iterator[tuple[str, str | None]]:
    """The fields that a term reads, each with the respect in which it reads it."""
    if isinstance(term, Ref):
        yield term.key, topic
    elif isinstance(term, Around | Behind):
        yield "", None
        topic = None
    elif isinstance(term, Constant):
        topic = CONSTANT
    elif isinstance(term, Derived) and term.topic and not isinstance(term.parts[0], Derived):
        topic = term.topic
    elif isinstance(term, Test) and term.phrase == "given":
        topic = PRESENCE
    for part in term.parts:
        yield from _levers(part, topic)


def _levers_of(breach: Breach) -> list[tuple[str, str | None]]:
    terms = (breach.rule, *(condition for condition, _ in breach.conditions))
    return list(dict.fromkeys(lever for term in terms for lever in _levers(term)))


@lru_cache(maxsize=1024)
def _local_rules(op: type[Op]) -> AllOf:
    contextual = set(map(id, op.declaration().contextual_rules))
    return AllOf(*(rule for rule in op.declaration().rules if id(rule) not in contextual))


class _Search:
    def __init__(self, op: type[Op], seed: int, keep: Keep) -> None:
        self.local = _local_rules(op)
        self.contextual = op.declaration().contextual_rules
        self.random = Random(seed)
        self.boldness = 0.15 * (seed % 4)
        self.keep = keep
        self.tried: set[object] = set()

    def repair(self, candidate: Candidate, steps: int) -> Candidate | None:
        current: Candidate | None = candidate
        while current is not None and steps:
            steps -= 1
            self.tried.add(current.key())
            # Building a module costs far more than asking about types, so the local rules go first.
            site = current.site()
            if broken := [rule for rule in self.local.rules if _distance(rule, site)]:
                rule = broken[0] if self.random.random() < 0.7 else self.random.choice(broken)
                current = self._local_step(current, rule, site)
                continue
            module, op = current.build()
            if (breach := first_breach(self.contextual, op.site(current.arch))) is None:
                return None if check_ops(module) else current
            current = self._contextual_step(current, breach)
        return None

    def _candidates(self, candidate: Candidate, breach: Breach) -> list[Candidate]:
        levers = _levers_of(breach)
        found = [move for lever in levers for move in moves(candidate, *lever)]
        self.random.shuffle(found)
        if ("", None) in levers:
            # What the surroundings object to may be any of the op's properties.
            found += (move for key in candidate.properties for move in moves(candidate, key, None))
            found.sort(
                key=lambda move: (
                    move.context == candidate.context and move.body is candidate.body,
                    move.context,
                )
            )
        return [move for move in found if self.keep(move) and move.key() not in self.tried]

    def _local_step(self, candidate: Candidate, rule: Rule, site: Site) -> Candidate | None:
        breach, before = rule.breach(site), _distance(rule, site)
        assert breach is not None
        if breach.conditions and self.random.random() < self.boldness:
            # Another branch of the rule may be the only way, though it starts further from legal.
            condition, taken = self.random.choice(breach.conditions)
            escapes = self._candidates(candidate, Breach(condition, ()))
            if escape := next(
                (move for move in escapes if condition.value(move.site()) is (not taken)), None
            ):
                return escape
        # Repairing what is wrong comes before dodging the condition under which it is wrong.
        better: list[Candidate] = []
        for target in (breach._replace(conditions=()), breach):
            candidates = self._candidates(candidate, target)
            for move in candidates:
                there = move.site()
                if breach.rule.value(there) or _distance(rule, there) < before or _dodges(breach, there):
                    better += (move, *self._spread(candidate, move))
                    if len(better) >= _MOST_WEIGHED:
                        break
            if better:
                break
        choices = better or candidates[:_MOST_WEIGHED]
        if not choices and self.boldness:
            # A dead end: some property that no broken rule names may have led here.
            others = [
                move
                for key in candidate.properties
                for move in moves(candidate, key, None)
                if self.keep(move)
            ]
            return self.random.choice(others) if others else None
        return min(
            choices, key=lambda move: (_distance(self.local, move.site()), _oddity(move)), default=None
        )

    def _unmet(self, candidate: Candidate) -> tuple[int, int]:
        """How early the first broken contextual rule stands, and its distance. Later ones rely on it."""
        site = candidate.build()[1].site(candidate.arch)
        distances = (
            (len(self.contextual) - i, _distance(rule, site)) for i, rule in enumerate(self.contextual)
        )
        return next((pair for pair in distances if pair[1]), (0, 0))

    def _contextual_step(self, candidate: Candidate, breach: Breach) -> Candidate | None:
        weighed = []
        for move in self._candidates(candidate, breach)[: _MOST_WEIGHED * 4]:
            weighed.append(((self._unmet(move), _distance(self.local, move.site())), move))
            if weighed[-1][0] == ((0, 0), 0):
                break
        return min(weighed, key=lambda pair: pair[0])[1] if weighed else None

    def _spread(self, candidate: Candidate, move: Candidate) -> Iterator[Candidate]:
        """A change of one type, made to the others too."""
        for key, types in candidate.types.items():
            for old, new in zip(types, move.types[key], strict=False):
                if (
                    old != new
                    and self.keep(wider := together(candidate, old, new))
                    and wider.key() not in self.tried
                ):
                    yield wider


def _dodges(breach: Breach, site: Site) -> bool:
    return any(condition.value(site) is (not taken) for condition, taken in breach.conditions)


def _oddity(candidate: Candidate) -> int:
    """Prefer short types, and static extents: a `?` meets a rule only by hiding from it."""
    text = "".join(str(type) for types in candidate.types.values() for type in types)
    return len(text) + 30 * text.count("?") + candidate.context


def repair(
    candidate: Candidate, *, keep: Keep = lambda candidate: True, attempts: int = 1, steps: int = 30
) -> Candidate | None:
    """A legal candidate near this one for which `keep` still holds, if the search finds one."""
    found = (_Search(candidate.op, seed, keep).repair(candidate, steps) for seed in range(attempts))
    return next(filter(None, found), None)


@cache
def simplest(op: type[Op], arch: Arch) -> Candidate | None:
    """A plain legal use of an op; None when the architecture has none."""
    site = (start := plainest(op, arch)).site()
    breaches = (rule.breach(site) for rule in _local_rules(op).rules)
    is_hopeless = any(breach and not _levers_of(breach) for breach in breaches)
    return None if is_hopeless else repair(start, attempts=8, steps=60)
