"""Rules made of rules: conditions, repetition, certainty, and names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import AllOf, Breach, Derived, Rule, Term, Test, Topic, as_term, verb
from ptodialect.ir.target import Arch


def indented(heading: str, rule: Rule) -> Iterator[tuple[int, str]]:
    lines = list(rule.outline())
    if len(lines) == 1:
        yield 0, f"{heading}, {lines[0][1]}"
    elif lines:
        yield 0, f"{heading}:"
        yield from ((depth + 1, line) for depth, line in lines)


class OnArch(Rule):
    def __init__(self, arch: Arch) -> None:
        self.arch = arch

    def value(self, site: Site) -> bool:
        return site.arch is self.arch

    def say(self, must: bool = False, negated: bool = False) -> str:
        return f"the target {verb(must, False)} {(self.arch.other if negated else self.arch).label}"


class Level(Term):
    """The `--pto-level` as a number; unknown unless it is asked for."""

    topic = Topic.LEVEL

    def value(self, site: Site) -> int | None:
        return site.level

    def __str__(self) -> str:
        return "the --pto-level"


is_a3 = OnArch(Arch.A3)
is_a5 = OnArch(Arch.A5)
level = Level()


class When(Rule):
    def __init__(self, condition: Rule, rules: Sequence[Rule], otherwise: Sequence[Rule]) -> None:
        self.condition = condition
        self.branches = {True: AllOf(*rules), False: AllOf(*otherwise)}
        self.parts = (*self.branches.values(), condition)

    def value(self, site: Site) -> bool | None:
        taken = self.condition.value(site)
        return None if taken is None else self.branches[taken].value(site)

    def breach(self, site: Site) -> Breach | None:
        taken = self.condition.value(site)
        if taken is None or (breach := self.branches[taken].breach(site)) is None:
            return None
        return breach._replace(conditions=((self.condition, taken), *breach.conditions))

    def _headed(self) -> Iterator[tuple[str, Rule]]:
        for taken, branch in self.branches.items():
            if branch.rules:
                yield heading(self.condition, taken), branch

    def say(self, must: bool = False, negated: bool = False) -> str:
        text = "; ".join(f"{heading}, {branch.say(must)}" for heading, branch in self._headed())
        return f"not ({text})" if negated else f"({text})"

    def outline(self) -> Iterator[tuple[int, str]]:
        for heading, branch in self._headed():
            yield from indented(heading, branch)


def heading(condition: Rule, taken: bool) -> str:
    if isinstance(condition, OnArch):
        return f"on {(condition.arch if taken else condition.arch.other).label}"
    return f"when {condition.say(negated=not taken)}"


def require(*rules: Rule) -> AllOf:
    """All of these rules, checked in order."""
    return AllOf(*rules)


def when(condition: Rule, *rules: Rule, otherwise: Rule | Sequence[Rule] = ()) -> Rule:
    """Rules that hold under a condition. While the condition is unknown, neither branch applies."""
    return When(condition, rules, (otherwise,) if isinstance(otherwise, Rule) else otherwise)


def unless(condition: Rule, *rules: Rule) -> Rule:
    """Rules that hold except where the condition surely does."""
    return When(surely(condition), (), rules)


def on_a3(*rules: Rule) -> Rule:
    return when(is_a3, *rules)


def on_a5(*rules: Rule) -> Rule:
    return when(is_a5, *rules)


class Wrapped(Rule):
    """A rule that differs from another in one respect."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.parts = (rule,)

    def value(self, site: Site) -> bool | None:
        return self.rule.value(site)

    def say(self, must: bool = False, negated: bool = False) -> str:
        return self.rule.say(must, negated)


class Decided(Wrapped):
    def __init__(self, rule: Rule, if_unknown: bool) -> None:
        super().__init__(rule)
        self.if_unknown = if_unknown

    def value(self, site: Site) -> bool:
        verdict = self.rule.value(site)
        return self.if_unknown if verdict is None else bool(verdict)


def surely(rule: Rule) -> Rule:
    """False where the rule is unknown."""
    return Decided(rule, False)


def possibly(rule: Rule) -> Rule:
    """True where the rule is unknown."""
    return Decided(rule, True)


def known(term: Term) -> Rule:
    """The fact is known, and so is every extent if it is a shape."""

    def is_known(value: Any) -> bool:
        return None not in value if isinstance(value, tuple) else value is not None

    return Test("static", is_known, term, total=True)


class Described(Wrapped):
    def __init__(self, subject: Term | str, phrase: str, rule: Rule) -> None:
        super().__init__(rule)
        self.subject = subject
        self.phrase = phrase

    def say(self, must: bool = False, negated: bool = False) -> str:
        return f"{self.subject} {verb(must, negated)} {self.phrase}"


def described(subject: Term | str, phrase: str, rule: Rule) -> Rule:
    """A rule in fewer words: "`subject` is `phrase`"."""
    return Described(subject, phrase, rule)


class Annotated(Wrapped):
    def __init__(self, rule: Rule, reason: str | None, code: str | None) -> None:
        super().__init__(rule)
        self.reason = reason
        self.code = code

    def breach(self, site: Site) -> Breach | None:
        breach = self.rule.breach(site)
        return breach and breach._replace(reason=breach.reason or self.reason, code=breach.code or self.code)

    def outline(self) -> Iterator[tuple[int, str]]:
        return self.rule.outline()


def advise(advice: str, *rules: Rule, code: str | None = None) -> Rule:
    """Rules whose diagnostic ends with this advice and, if given, has its own code."""
    return Annotated(AllOf(*rules), advice, code)


class Doubtful(Wrapped):
    def breach(self, site: Site) -> Breach | None:
        return self.rule.breach(site) if site.doubts else None

    def outline(self) -> Iterator[tuple[int, str]]:
        return indented("as a warning", self.rule)


def doubtful(*rules: Rule) -> Rule:
    """Rules of an op's `library` that a working kernel may break, and that draw only a warning."""
    return Doubtful(AllOf(*rules))


class Index(Term):
    """Where the innermost `every` stands."""

    def value(self, site: Site) -> int | None:
        return site.indices[-1] if site.indices else None

    def __str__(self) -> str:
        return "i"


class Every(Rule):
    def __init__(self, sequences: Sequence[Term], rule: Callable[..., Rule]) -> None:
        self.index = Index()
        self.sequences = sequences
        self.rule = rule(*(sequence[self.index] for sequence in sequences))
        self.parts = (self.rule,)

    def _each(self, site: Site, ask: Callable[[Site], Any]) -> list[Any]:
        answers = []
        for index in range(min(len(sequence.value(site) or ()) for sequence in self.sequences)):
            site.indices.append(index)
            answers.append(ask(site))
            site.indices.pop()
        return answers

    def value(self, site: Site) -> bool | None:
        verdicts = self._each(site, self.rule.value)
        return False if False in verdicts else None if None in verdicts else True

    def breach(self, site: Site) -> Breach | None:
        for index, breach in enumerate(self._each(site, self.rule.breach)):
            if isinstance(breach, Breach):
                return breach._replace(conditions=((self.index == index, True), *breach.conditions))
        return None

    def evidence(self) -> Iterator[Term]:
        return iter(self.sequences)

    def say(self, must: bool = False, negated: bool = False) -> str:
        return f"for {'some' if negated else 'every'} i, {self.rule.say(must, negated)}"

    def outline(self) -> Iterator[tuple[int, str]]:
        return indented("for every i", self.rule)


def every(*sequences: Term, rule: Callable[..., Rule]) -> Rule:
    """A rule for each member of a variadic field, a shape or a list, or of several side by side."""
    return Every(sequences, rule)


class Choice(Term):
    def __init__(self, cases: Sequence[tuple[Rule, Any]], default: Any) -> None:
        self.cases = [(condition, as_term(term)) for condition, term in cases]
        self.default = as_term(default)
        self.parts = (*(part for case in self.cases for part in reversed(case)), self.default)

    def value(self, site: Site) -> Any:
        return next((term for rule, term in self.cases if rule.value(site)), self.default).value(site)

    def __str__(self) -> str:
        cases = "; ".join(f"{term} {heading(rule, True)}" for rule, term in self.cases)
        return f"({cases}; otherwise {self.default})"


def choose(*cases: tuple[Rule, Any], otherwise: Any = None) -> Term:
    """The value beside the first condition that surely holds."""
    return Choice(cases, otherwise)


def by_arch(a3: Any, a5: Any) -> Term:
    return choose((is_a5, a5), otherwise=a3)


def first_known(*terms: Term | int) -> Term:
    label = "(" + ", or if that is unknown ".join("{}" for _ in terms) + ")"
    return Derived(
        label, lambda *values: next((v for v in values if v is not None), None), *terms, total=True
    )
