"""A condition that is so seldom true that messages about the usual case should not mention it."""

from ptodialect.ir.rules.logic import When
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.terms import Breach, Rule


class SpecialCase(When):
    def breach(self, site: Site) -> Breach | None:
        usual = self.condition.value(site) is False
        return self.branches[False].breach(site) if usual else super().breach(site)


def special_case(condition: Rule, *rules: Rule, usually: Rule) -> Rule:
    return SpecialCase(condition, rules, (usually,))
