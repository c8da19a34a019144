"""One fault in a legal use of an op, with the code that it must draw."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from hypothesis import strategies as st
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, TupleType
from xdsl.ir import Region

from ptodialect.fuzz.ops import candidates
from ptodialect.fuzz.single_op.candidate import Candidate
from ptodialect.fuzz.single_op.moves import moves
from ptodialect.ir.fields import Arity
from ptodialect.ir.op import Op
from ptodialect.ir.rules.messages import explain
from ptodialect.ir.rules.terms import Topic, first_breach


class Planted(NamedTuple):
    legal: ModuleOp
    module: ModuleOp
    op: Op
    code: str


def _malformed(candidate: Candidate) -> Iterator[tuple[ModuleOp, Op, str]]:
    """Faults whose code follows from the op's fields alone."""
    declaration, stranger = candidate.op.declaration(), TupleType(ArrayAttr([]))
    for field in (*declaration.operands, *declaration.results):
        if (types := candidate.types[field.key]) and not field.kind.accepts(stranger):
            yield *candidate.with_types(**{field.key: (*types[:-1], stranger)}).build(), Topic.OPERANDS
    for property in declaration.properties:
        module, op = candidate.build()
        if not property.kind.accepts(junk := ArrayAttr([stranger])):
            op.properties[property.name] = junk
            yield module, op, Topic.ATTRIBUTE
        if property.arity is Arity.ONE and property.default_attribute is None:
            module, op = candidate.build()
            if op.properties.pop(property.name, None) is not None:
                yield module, op, Topic.ATTRIBUTE


def _code_of(candidate: Candidate, topic: str) -> str | None:
    """What the declaration's rules say of a candidate, asked directly: no text, no walk and no cache."""
    site = candidate.build()[1].site(candidate.arch) if topic == Topic.CONTEXT else candidate.site()
    breach = first_breach(candidate.op.declaration().rules, site)
    return breach and explain(candidate.op.name, breach, site).code


def breaking(candidate: Candidate, topic: str, start: int = 0) -> Iterator[tuple[ModuleOp, Op, str]]:
    """The changes in one respect, to a field or to the surroundings, that break a rule about it."""
    declaration = candidate.op.declaration()
    if topic == Topic.CONTEXT:
        changed = [candidate._replace(context=0)] if candidate.context else []
    else:
        fields = (
            declaration.properties
            if topic == Topic.ATTRIBUTE
            else (*declaration.operands, *declaration.results)
        )
        changed = [move for field in fields for move in moves(candidate, field.key, topic)]
    start %= len(changed) or 1
    for move in changed[start:] + changed[:start]:
        if _code_of(move, topic) == topic:
            module, op = move.build()
            # A rule that looks around the op may object first.
            if (
                first_breach(declaration.contextual_rules, op.site(move.arch)) is None
                or topic == Topic.CONTEXT
            ):
                yield module, op, topic


RULE_TOPICS = (Topic.ELEMENT, Topic.SHAPE, Topic.SPACE, Topic.LAYOUT, Topic.ATTRIBUTE, Topic.CONTEXT)


def _with_region(candidate: Candidate) -> tuple[ModuleOp, Op, str]:
    """The one fault that every op can have."""
    module, op = candidate.build()
    op.add_region(Region())
    return module, op, Topic.OPERANDS


@st.composite
def planted_faults(draw: st.DrawFn) -> Planted:
    candidate, start = draw(candidates(most_changes=1)), draw(st.integers(0, 255))
    if draw(st.sampled_from(("rule", "rule", "rule", "field"))) == "rule":
        topics = draw(st.permutations(RULE_TOPICS))
        if found := next(chain.from_iterable(breaking(candidate, topic, start) for topic in topics), None):
            return Planted(candidate.build()[0], *found)
    faults = [*_malformed(candidate), _with_region(candidate)]
    return Planted(candidate.build()[0], *faults[start % len(faults)])
