"""From a broken rule to a sentence."""

import re
from typing import NamedTuple

from xdsl.ir import Operation

from ptodialect.ir.rules.logic import Level, OnArch, heading
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import Breach, Topic
from ptodialect.ir.wording import both, shown


class Problem(NamedTuple):
    """Why an op is not legal."""

    code: str
    message: str
    hints: tuple[str, ...] = ()
    op: Operation | None = None
    """The op to blame, where a rule found one inside the op that it belongs to."""
    doubtful: bool = False
    """Only a warning."""


def _code(breach: Breach) -> str:
    if any(isinstance(term, Level) for condition, _ in breach.conditions for term in condition.walk()):
        return Topic.LEVEL
    return next((term.topic for term in breach.rule.walk() if term.topic), Topic.CONTEXT)


def _with_values(requirement: str, found: dict[str, str]) -> str:
    """Put each value beside the first mention of its term, and those never mentioned at the end."""
    if len(found) == 1 and requirement.startswith(f"{next(iter(found))} must"):
        ((term, value),) = found.items()
        says_it_all = requirement == f"{term} must not be {value}"
        return requirement if says_it_all else f"{requirement}, but it is {value}"
    terms = "|".join(map(re.escape, sorted(found, key=len, reverse=True))) or "(?!)"
    requirement = re.sub(
        rf"(?<![\w\[])(?:{terms})(?![\w'\[])",
        lambda match: f"{match[0]} ({found.pop(match[0])})" if match[0] in found else match[0],
        requirement,
    )
    rest = both(f"{term} is {value}" for term, value in found.items())
    return f"{requirement}, but {rest}" if found else requirement


def _with_index(sentence: str) -> str:
    """`srcs[2] must`, for `when i is 2, srcs[i] must`, where that leaves no `i` unexplained."""
    if len(places := list(re.finditer(r"when i is (\d+), ", sentence))) != 1:
        return sentence
    shorter = sentence.replace(places[0][0], "").replace("[i]", f"[{places[0][1]}]")
    return sentence if "[i]" not in sentence or re.search(r"\bi\b", shorter) else shorter


def explain(name: str, breach: Breach, site: Site) -> Problem:
    requirement = _with_values(breach.rule.say(must=True), {str(t): shown(v) for t, v in breach.found})
    conditions = [heading(rule, taken) for rule, taken in breach.conditions if not isinstance(rule, OnArch)]
    rules = (breach.rule, *(rule for rule, _ in breach.conditions))
    depends_on_arch = any(isinstance(term, OnArch) for rule in rules for term in rule.walk())
    subject = f"{name} on {site.arch.label}" if depends_on_arch else name
    message = f"{subject}: {_with_index(', '.join([*conditions, requirement]))}"
    culprit = next((value for _, value in breach.found if isinstance(value, Operation)), None)
    return Problem(breach.code or _code(breach), message, (breach.reason,) if breach.reason else (), culprit)
