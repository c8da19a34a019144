"""Rules of the baseline that newer versions of ptoas relax."""

from __future__ import annotations

from collections.abc import Iterator

from ptodialect.ir.rules.logic import Wrapped, indented
from ptodialect.ir.rules.site import Reach, Site
from ptodialect.ir.rules.terms import AllOf, Breach, Rule
from ptodialect.ir.versions import HOW_TO_NAME, UNDATED, Allowed, version_of


class Relaxed(Wrapped):
    """The baseline's rule is asked first, so an op that keeps it costs no search for the module's version."""

    def __init__(self, change: Allowed, rule: Rule, laxer: Rule | None) -> None:
        super().__init__(rule)
        self.change = change
        self.laxer = AllOf() if laxer is None else laxer
        self.parts = (rule, self.laxer)

    def _applies(self, site: Site) -> bool:
        site.reach = Reach.SURROUNDINGS
        applies = site.op is not None and version_of(site.op) >= self.change.earliest
        site.relaxed += (self.change,) * applies
        return applies

    def value(self, site: Site) -> bool | None:
        verdict = self.rule.value(site)
        return self.laxer.value(site) if verdict is False and self._applies(site) else verdict

    def breach(self, site: Site) -> Breach | None:
        if (breach := self.rule.breach(site)) is None:
            return None
        if self._applies(site):
            return self.laxer.breach(site)
        if self.laxer.value(site) is False:
            return breach
        newer = f"{self.change.date}, ptoas takes {self.change.subject('this op')}; for that, {HOW_TO_NAME}"
        return breach._replace(reason="; ".join(filter(None, (breach.reason, newer))))

    def outline(self) -> Iterator[tuple[int, str]]:
        yield from self.rule.outline()
        heading = f"{self.change.date}, ptoas"
        if laxer := list(indented(f"{heading} demands instead", self.laxer)):
            yield from ((depth + 1, line) for depth, line in laxer)
        else:
            yield 1, f"{heading} drops this"


def relaxed(version: str, form: str, rule: Rule, *, to: Rule | None = None, earliest: str = UNDATED) -> Rule:
    """A rule that `version` has replaced with a laxer one, or dropped. `form` says what it lets in."""
    return Relaxed(Allowed(version, form, earliest=earliest), rule, to)
