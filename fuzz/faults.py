"""One fault in a legal use of an op, with the code that it must draw."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from hypothesis import strategies as st
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, TupleType
from xdsl.ir import Region

from ptodialect.fuzz.ops import sketches
from ptodialect.fuzz.single_op.moves import moves
from ptodialect.fuzz.single_op.sketch import Sketch
from ptodialect.ir.fields import Arity
from ptodialect.ir.op import Op
from ptodialect.ir.rules.messages import explain
from ptodialect.ir.rules.terms import Topic, first_breach


class Planted(NamedTuple):
    legal: ModuleOp
    module: ModuleOp
    op: Op
    code: str


def _malformed(sketch: Sketch) -> Iterator[tuple[ModuleOp, Op, str]]:
    """Faults whose code follows from the op's fields alone."""
    declaration, stranger = sketch.op.declaration(), TupleType(ArrayAttr([]))
    for field in (*declaration.operands, *declaration.results):
        if (types := sketch.types[field.key]) and not field.kind.accepts(stranger):
            yield *sketch.with_types(**{field.key: (*types[:-1], stranger)}).build(), Topic.OPERANDS
    for property in declaration.properties:
        module, op = sketch.build()
        if not property.kind.accepts(junk := ArrayAttr([stranger])):
            op.properties[property.name] = junk
            yield module, op, Topic.ATTRIBUTE
        if property.arity is Arity.ONE and property.default_attribute is None:
            module, op = sketch.build()
            if op.properties.pop(property.name, None) is not None:
                yield module, op, Topic.ATTRIBUTE


def _code_of(sketch: Sketch, topic: str) -> str | None:
    """What the declaration's rules say of a sketch, asked directly: no text, no walk and no cache."""
    site = sketch.build()[1].site(sketch.arch) if topic == Topic.CONTEXT else sketch.site()
    breach = first_breach(sketch.op.declaration().rules, site)
    return breach and explain(sketch.op.name, breach, site).code


def breaking(sketch: Sketch, topic: str, start: int = 0) -> Iterator[tuple[ModuleOp, Op, str]]:
    """The changes in one respect, to a field or to the surroundings, that break a rule about it."""
    declaration = sketch.op.declaration()
    if topic == Topic.CONTEXT:
        changed = [sketch._replace(scene=0)] if sketch.scene else []
    else:
        fields = (
            declaration.properties
            if topic == Topic.ATTRIBUTE
            else (*declaration.operands, *declaration.results)
        )
        changed = [move for field in fields for move in moves(sketch, field.key, topic)]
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


def _with_region(sketch: Sketch) -> tuple[ModuleOp, Op, str]:
    """The one fault that every op can have."""
    module, op = sketch.build()
    op.add_region(Region())
    return module, op, Topic.OPERANDS


@st.composite
def planted_faults(draw: st.DrawFn) -> Planted:
    sketch, start = draw(sketches(most_changes=1)), draw(st.integers(0, 255))
    if draw(st.sampled_from(("rule", "rule", "rule", "field"))) == "rule":
        topics = draw(st.permutations(RULE_TOPICS))
        if found := next(chain.from_iterable(breaking(sketch, topic, start) for topic in topics), None):
            return Planted(sketch.build()[0], *found)
    faults = [*_malformed(sketch), _with_region(sketch)]
    return Planted(sketch.build()[0], *faults[start % len(faults)])
