"""Terms, which are facts about one use of an op, and rules, which are terms that are true or false.

A fact can be unknown (None): an extent is `?`, an optional operand is absent, a question does not apply.
Unknowns spread through arithmetic and comparisons, and only a rule that is surely false is broken.
Every term can say what it is, so messages and the op reference follow from the declarations.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from xdsl.ir import SSAValue

from ptodialect.ir import facets
from ptodialect.ir.elements import bits_of, bytes_of, element_set
from ptodialect.ir.rules.site import Reach, Site
from ptodialect.ir.wording import either, shown

if TYPE_CHECKING:
    from ptodialect.ir.kinds import Kind


class Topic:
    """What a term is about. A broken rule takes its diagnostic code from its first term that has one."""

    OPERANDS = "op-operands"
    ELEMENT = "op-element-type"
    SPACE = "op-memory-space"
    LAYOUT = "op-layout"
    SHAPE = "op-shape"
    ATTRIBUTE = "op-attribute"
    CONTEXT = "op-context"
    LEVEL = "pto-level"


def facet(label: str, topic: str, read: Callable[[Any], Any]) -> Callable[[Term], Term]:
    """Define a question that can be asked of any term, such as "{}'s row count"."""
    return lambda subject: Derived(label, read, subject, topic=topic)


class _Facet:
    def __init__(self, noun: str, topic: str, read: Callable[[Any], Any]) -> None:
        self.ask = facet(f"{{}}'s {noun}", topic, read)

    def __get__(self, subject: Term, owner: type | None = None) -> Term:
        return self.ask(subject)


def _extent(shape_of: Callable[[Any], Any], axis: int) -> Callable[[Any], int | None]:
    return lambda type: shape[axis] if len(shape := shape_of(type) or ()) > axis else None


def _option(name: str) -> Callable[[Any], Any]:
    return lambda type: getattr(type, name, None)


class Term:
    """A fact. Operators build larger terms and rules; nothing is computed before `value`."""

    parts: tuple[Term, ...] = ()
    topic: str | None = None
    local = True
    """False when the term reads more than the op's own types and properties. It then raises `site.reach`."""

    def value(self, site: Site) -> Any:
        raise NotImplementedError

    def ssa(self, site: Site) -> Sequence[SSAValue]:
        """The operands or results that this term stands for."""
        return ()

    def walk(self) -> Iterator[Term]:
        """This term and those within it, outer before inner. One that is shared comes once."""
        stack, seen = [self], set()
        while stack:
            if id(term := stack.pop()) not in seen:
                seen.add(id(term))
                yield term
                stack += term.parts[::-1]

    dtype = _Facet("element type", Topic.ELEMENT, facets.dtype_of)
    element = _Facet("element type", Topic.ELEMENT, facets.element_of)
    """As `dtype`, but the type itself and not its name."""
    bits = _Facet("element width in bits", Topic.ELEMENT, lambda type: bits_of(facets.dtype_of(type)))
    itemsize = _Facet("element size in bytes", Topic.ELEMENT, lambda type: bytes_of(facets.dtype_of(type)))
    space = _Facet("memory space", Topic.SPACE, facets.space_of)
    shape = _Facet("shape", Topic.SHAPE, facets.shape_of)
    rank = _Facet("rank", Topic.SHAPE, lambda type: None if (s := facets.shape_of(type)) is None else len(s))
    rows = _Facet("row count", Topic.SHAPE, _extent(facets.shape_of, 0))
    cols = _Facet("column count", Topic.SHAPE, _extent(facets.shape_of, 1))
    volume = _Facet("element count", Topic.SHAPE, lambda type: facets.volume(facets.shape_of(type)))
    nbytes = _Facet("size in bytes", Topic.SHAPE, facets.size_of)
    valid = _Facet("valid shape", Topic.SHAPE, facets.valid_shape_of)
    valid_rows = _Facet("valid row count", Topic.SHAPE, _extent(facets.valid_shape_of, 0))
    valid_cols = _Facet("valid column count", Topic.SHAPE, _extent(facets.valid_shape_of, 1))
    blayout = _Facet("blayout", Topic.LAYOUT, _option("blayout"))
    slayout = _Facet("slayout", Topic.LAYOUT, _option("slayout"))
    fractal = _Facet("fractal size", Topic.LAYOUT, _option("fractal"))
    pad = _Facet("pad value", Topic.LAYOUT, _option("pad"))
    compact = _Facet("compact mode", Topic.LAYOUT, _option("compact"))
    count = _Facet("length", Topic.OPERANDS, len)

    @property
    def constant(self) -> Term:
        """The integer that an operand is known to be."""
        return Constant(self)

    @property
    def present(self) -> Rule:
        return Test("given", lambda value: value is not None and value != (), self, total=True, evident=True)

    @property
    def absent(self) -> Rule:
        return ~self.present

    def part(self, name: str) -> Term:
        """A field of a structured type or attribute."""
        return Derived(f"{{}}'s {name}", _option(name), self)

    def called(self, label: str, owner: Term | None = None) -> Term:
        """The same fact under a better name, in which `{}` stands for `owner` if there is one."""
        if owner is not None:
            return Derived(label.replace("{}", "{1}"), lambda value, _: value, self, owner)
        return Derived(label.replace("{", "{{").replace("}", "}}"), lambda value: value, self)

    def is_a(self, kind: Kind) -> Rule:
        return Test(kind, kind.accepts, self)

    def among(self, *choices: Any) -> Rule:
        return Among(self, choices, choices)

    def of(self, words: str) -> Rule:
        """The element type is in this set; `ElementSet` lists the words."""
        allowed = element_set(words)
        return Among(self.dtype, allowed, allowed.labels())

    def between(self, low: Term | int, high: Term | int) -> Rule:
        return Test("between {} and {}", lambda value, low, high: low <= value <= high, self, low, high)

    def multiple_of(self, unit: Term | int) -> Rule:
        return Test("a multiple of {}", lambda value, unit: value % unit == 0 if unit else None, self, unit)

    def __getitem__(self, index: Term | int) -> Term:
        return Item(self, as_term(index))

    def __eq__(self, other: Any) -> Rule:  # type: ignore[override]
        return Test("equal to {}" if isinstance(other, Term) else "{}", equal, self, other)

    def __ne__(self, other: Any) -> Rule:  # type: ignore[override]
        return Not(self.__eq__(other))

    def __lt__(self, other: Term | int) -> Rule:
        return Test("less than {}", operator.lt, self, other)

    def __le__(self, other: Term | int) -> Rule:
        return Test("at most {}", operator.le, self, other)

    def __gt__(self, other: Term | int) -> Rule:
        return Test("more than {}", operator.gt, self, other)

    def __ge__(self, other: Term | int) -> Rule:
        return Test("at least {}", operator.ge, self, other)

    def __add__(self, other: Term | int) -> Term:
        return Derived("({} + {})", operator.add, self, other)

    def __sub__(self, other: Term | int) -> Term:
        return Derived("({} - {})", operator.sub, self, other)

    def __mul__(self, other: Term | int) -> Term:
        return Derived("({} * {})", operator.mul, self, other)

    def __rmul__(self, other: int) -> Term:
        return as_term(other) * self

    def __floordiv__(self, other: Term | int) -> Term:
        return Derived("({} / {})", lambda a, b: a // b if b else None, self, other)

    def __rfloordiv__(self, other: int) -> Term:
        return as_term(other) // self

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth until it is evaluated; combine rules with &, | and ~")

    __hash__ = object.__hash__
    __iter__ = None


def as_term(value: Any) -> Term:
    return value if isinstance(value, Term) else Literal(value)


def equal(left: Any, right: Any) -> bool | None:
    """Equality in which an unknown extent may turn out to be anything."""
    if not (isinstance(left, tuple) and isinstance(right, tuple)):
        return bool(left == right)
    if len(left) != len(right):
        return False
    verdict: bool | None = True
    for a, b in zip(left, right, strict=True):
        if a is None or b is None:
            verdict = None
        elif a != b:
            return False
    return verdict


class Literal(Term):
    def __init__(self, literal: Any) -> None:
        self.literal = literal

    def value(self, site: Site) -> Any:
        return self.literal

    def __str__(self) -> str:
        return shown(self.literal)


class Ref(Term):
    """An op's field, by name: an operand's or result's type, or a property's plain value."""

    topic = Topic.OPERANDS

    def __init__(self, key: str) -> None:
        self.key = key

    def value(self, site: Site) -> Any:
        return site.facts.get(self.key)

    def ssa(self, site: Site) -> Sequence[SSAValue]:
        return site.values.get(self.key, ())

    def __str__(self) -> str:
        return self.key


def _applied(function: Callable[..., Any], terms: Sequence[Term], site: Site, total: bool) -> Any:
    """The function of the terms' values; None if one is unknown and the function is not `total`."""
    values = []
    for term in terms:
        if (value := term.value(site)) is None and not total:
            return None
        values.append(value)
    return function(*values)


class Derived(Term):
    """A function of other terms, unknown when any of them is, unless it is `total`."""

    def __init__(
        self,
        label: str,
        compute: Callable[..., Any],
        *parts: Any,
        topic: str | None = None,
        total: bool = False,
    ) -> None:
        self.label = label
        self.compute = compute
        self.parts = tuple(map(as_term, parts))
        self.topic = topic
        self.total = total

    def value(self, site: Site) -> Any:
        if len(self.parts) > 1 or self.total or not self.parts:
            return _applied(self.compute, self.parts, site, self.total)
        subject = self.parts[0].value(site)
        return None if subject is None else self.compute(subject)

    def __str__(self) -> str:
        return self.label.format(*self.parts)


class Item(Term):
    """One member of a variadic field, a shape or a list."""

    def __init__(self, sequence: Term, index: Term) -> None:
        self.parts = (sequence, index)

    def _pick(self, items: Sequence[Any] | None, site: Site) -> Any:
        index = self.parts[1].value(site)
        return items[index] if items and index is not None and -len(items) <= index < len(items) else None

    def value(self, site: Site) -> Any:
        return self._pick(self.parts[0].value(site), site)

    def ssa(self, site: Site) -> Sequence[SSAValue]:
        value = self._pick(self.parts[0].ssa(site), site)
        return () if value is None else (value,)

    def __str__(self) -> str:
        return "{}[{}]".format(*self.parts)


class Constant(Term):
    local = False

    def __init__(self, subject: Term) -> None:
        self.parts = (subject,)

    def value(self, site: Site) -> Any:
        subject = self.parts[0]
        if (values := subject.ssa(site)) and not site.reach:
            site.reach = Reach.CONSTANTS
        if not isinstance(subject, Item) and isinstance(subject.value(site), tuple):
            return tuple(map(site.fold, values))
        return site.fold(values[0]) if values else None

    def __str__(self) -> str:
        return str(self.parts[0])


class Breach(NamedTuple):
    """The smallest rule that is broken, what was found, and the conditions that brought the rule in."""

    rule: Rule
    found: tuple[tuple[Term, Any], ...]
    conditions: tuple[tuple[Rule, bool], ...] = ()
    reason: str | None = None
    code: str | None = None


class Rule(Term):
    """A statement about an op: true, false or unknown. Combine rules with `&`, `|` and `~`."""

    def value(self, site: Site) -> bool | None:
        raise NotImplementedError

    def say(self, must: bool = False, negated: bool = False) -> str:
        raise NotImplementedError

    def evidence(self) -> Iterator[Term]:
        """The terms whose values show why the rule is broken."""
        for part in self.parts:
            if isinstance(part, Rule):
                yield from part.evidence()
            elif not isinstance(part, Literal):
                yield part

    def breach(self, site: Site) -> Breach | None:
        if self.value(site) is not False:
            return None
        return Breach(self, tuple((term, term.value(site)) for term in self.evidence()))

    def outline(self) -> Iterator[tuple[int, str]]:
        """The rule as the indented lines of a list."""
        yield 0, self.say(must=True)

    def __str__(self) -> str:
        return self.say()

    def __invert__(self) -> Rule:
        return Not(self)

    def __and__(self, other: Rule) -> Rule:
        return AllOf(self, other)

    def __or__(self, other: Rule) -> Rule:
        return AnyOf(self, other)


def first_breach(rules: Iterable[Rule], site: Site) -> Breach | None:
    for rule in rules:
        if (breach := rule.breach(site)) is not None:
            return breach
    return None


def verb(must: bool, negated: bool) -> str:
    return ("must not be" if negated else "must be") if must else ("is not" if negated else "is")


class Test(Rule):
    """The subject is `phrase`, by a function of it and of the terms that fill the phrase's gaps.

    It is unknown when a term is, unless it is `total`. An `evident` one needs no values in its message.
    """

    def __init__(
        self,
        phrase: object,
        check: Callable[..., bool | None],
        *parts: Any,
        total: bool = False,
        evident: bool = False,
    ) -> None:
        self.phrase = phrase
        self.check = check
        self.parts = tuple(map(as_term, parts))
        self.total = total
        self.evident = evident

    def value(self, site: Site) -> bool | None:
        verdict = _applied(self.check, self.parts, site, self.total)
        return None if verdict is None else bool(verdict)

    def evidence(self) -> Iterator[Term]:
        return iter(()) if self.evident else super().evidence()

    def say(self, must: bool = False, negated: bool = False) -> str:
        return f"{self.parts[0]} {verb(must, negated)} {str(self.phrase).format(*self.parts[1:])}"


class Among(Rule):
    def __init__(self, subject: Term, allowed: Container[Any], labels: Sequence[Any]) -> None:
        self.parts = (subject,)
        self.allowed = allowed
        self.labels = labels

    def value(self, site: Site) -> bool | None:
        value = self.parts[0].value(site)
        return None if value is None else value in self.allowed

    def say(self, must: bool = False, negated: bool = False) -> str:
        return f"{self.parts[0]} {verb(must, negated)} {either(map(shown, self.labels))}"


class Not(Rule):
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.parts = (rule,)

    def value(self, site: Site) -> bool | None:
        verdict = self.rule.value(site)
        return None if verdict is None else not verdict

    def say(self, must: bool = False, negated: bool = False) -> str:
        return self.rule.say(must, not negated)


class Junction(Rule):
    decisive: bool
    """The verdict of one part that settles the whole."""

    def __init__(self, *rules: Rule) -> None:
        self.rules: tuple[Rule, ...] = ()
        for rule in rules:
            self.rules += rule.rules if isinstance(rule, Junction) and type(rule) is type(self) else (rule,)
        self.parts = self.rules

    def value(self, site: Site) -> bool | None:
        outcome: bool | None = not self.decisive
        for rule in self.rules:
            if (verdict := rule.value(site)) is self.decisive:
                return self.decisive
            if verdict is None:
                outcome = None
        return outcome

    def say(self, must: bool = False, negated: bool = False) -> str:
        words = (
            ("({})" if _is_compound(rule) else "{}").format(rule.say(must, negated)) for rule in self.rules
        )
        return (" or " if self.decisive != negated else " and ").join(words)


def _is_compound(rule: Rule) -> bool:
    return isinstance(rule, Junction) or (isinstance(rule, Not) and _is_compound(rule.rule))


class AllOf(Junction):
    decisive = False

    def breach(self, site: Site) -> Breach | None:
        return first_breach(self.rules, site)

    def outline(self) -> Iterator[tuple[int, str]]:
        for rule in self.rules:
            yield from rule.outline()


class AnyOf(Junction):
    decisive = True

    def outline(self) -> Iterator[tuple[int, str]]:
        yield 0, "one of these must hold:"
        for rule in self.rules:
            yield 1, rule.say()
