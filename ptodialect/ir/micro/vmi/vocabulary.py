"""The kinds, terms and rules that the families of virtual vector ops share."""

from __future__ import annotations

from typing import Any

from ptodialect.ir.kinds import instances
from ptodialect.ir.micro.vmi.types import CONTIGUOUS, GROUP_SLOTS, VmiMaskType, VmiVRegType
from ptodialect.ir.micro.vocabulary import governs
from ptodialect.ir.rules.logic import when
from ptodialect.ir.rules.terms import Derived, Ref, Rule, Term, Test, Topic, facet
from ptodialect.ir.rules.vocabulary import each, same

VECTOR = instances("a virtual vector", VmiVRegType)
PREDICATE = instances("a virtual mask", VmiMaskType)

# Sets of element types. A virtual vector's integers have 8, 16 or 32 bits, so `int` needs no width.
FLOATS = "f16 bf16 f32"
IEEE_FLOATS = "f16 f32"
NUMBERS = f"int {FLOATS}"
ANY_FLOAT = "float low_precision"

# The usual fields, for rules in a class that inherits them.
value, num_groups = map(Ref, ("value", "num_groups"))

_UNASSIGNED = "unassigned"

lanes = facet("{}'s lane count", Topic.SHAPE, lambda type: getattr(type, "lanes", None))
granularity = facet("{}'s granularity", Topic.OPERANDS, lambda type: getattr(type, "granularity", None))
layout = facet("{}'s layout", Topic.LAYOUT, lambda type: getattr(type, "layout", None) or _UNASSIGNED)
# Unknown while there is no layout, so that rules about it pass.
layout_kind = facet(
    "{}'s kind of layout", Topic.LAYOUT, lambda type: getattr(getattr(type, "layout", None), "kind", None)
)


def same_lanes(*vectors: Term) -> Rule:
    return same(*map(lanes, vectors))


def same_layout(*vectors: Term) -> Rule:
    return same(*map(layout, vectors))


def aligned(*vectors: Term) -> Rule:
    """Lane i of each lies in the same place."""
    return same_lanes(*vectors) & same_layout(*vectors)


def selects(mask: Term, vector: Term) -> Rule:
    """The mask has a flag for each lane of the vector, and the same lane width unless it is `pred`."""
    return aligned(vector, mask) & governs(mask, vector)


def laid_out(*vectors: Term) -> Rule:
    return each(*vectors, rule=lambda v: Test("assigned", lambda found: found != _UNASSIGNED, layout(v)))


def laid_out_together(first: Term, *rest: Term) -> Rule:
    """All have a layout, or none has."""
    return when(laid_out(first), laid_out(*rest), otherwise=each(*rest, rule=lambda v: ~laid_out(v)))


def contiguous(*vectors: Term) -> Rule:
    return each(*vectors, rule=lambda vector: layout_kind(vector) == CONTIGUOUS)


def dense(vector: Term) -> Rule:
    return layout_kind(vector) != GROUP_SLOTS


def grouped(vector: Term, groups: Term) -> Rule:
    """The vector's lanes divide into equal groups."""
    return (groups >= 1) & lanes(vector).multiple_of(groups)


def lane_a_group(vector: Term, groups: Term) -> Rule:
    """The vector holds one value for each group."""
    return (lanes(vector) == groups) & (layout_kind(vector) == GROUP_SLOTS)


def mask_for(vector: Term) -> Term:
    """The type of a mask that selects among this vector's lanes."""

    def mask_type(type: Any, bits: int) -> VmiMaskType | None:
        if not isinstance(type, VmiVRegType):
            return None
        if type.layout is None:
            return VmiMaskType(type.lanes)
        return VmiMaskType(type.lanes, f"b{bits}", layout=type.layout)

    return Derived("a mask for {}", mask_type, vector, vector.bits)


def vector_of(count: Term | int, element: Term) -> Term:
    """The type of a vector with no layout yet."""

    def vector_type(count: int, element: Any) -> VmiVRegType | None:
        return VmiVRegType(count, element) if count > 0 else None

    return Derived("a vector of {} lanes of {}", vector_type, count, element)
