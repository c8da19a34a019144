"""What the generic scalar ops have in common: their types, and the standard op that each stands for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

from xdsl.dialects.builtin import VectorType, i1
from xdsl.ir import Attribute, SSAValue

from ptodialect.ir.fields import prop
from ptodialect.ir.kinds import FLOAT, I1, INDEX, SIGNLESS, Kind
from ptodialect.ir.micro.base import MicroOp
from ptodialect.ir.micro.enums import Signedness
from ptodialect.ir.micro.generic.attributes import BareFlags, FastMathAttr, OverflowAttr
from ptodialect.ir.micro.spelling import Keywords
from ptodialect.ir.op import Expansion, Make, Purity
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.surroundings import has_attribute
from ptodialect.ir.rules.terms import Derived, Term
from ptodialect.ir.versions import Added, Change

ChangeT = TypeVar("ChangeT", bound=Change)

no_other_options = require(
    *(~has_attribute(name) for name in ("signedness", "overflowFlags", "fastmath", "roundingmode"))
)
"""An op that has no field for one of these refuses it as a foreign attribute too."""


def with_generic_ops(sort: type[ChangeT], *what: Any, **advice: Any) -> ChangeT:
    """A part of the change that brought the generic ops, whose release is inferred from its day."""
    return sort("0.64", *what, earliest="0.63", **advice)


def or_vectors(kind: Kind) -> Kind:
    return kind | Kind(
        "a vector of those", lambda type: isinstance(type, VectorType) and kind.accepts(type.element_type)
    )


INTEGERS = or_vectors(SIGNLESS)
INTEGERS_OR_INDEX = INDEX | INTEGERS
FLOATS = or_vectors(FLOAT)
NUMBERS = INDEX | or_vectors(SIGNLESS | FLOAT)
BOOLEANS = or_vectors(I1)


def shaped_like(type: Attribute, element: Attribute) -> Attribute:
    return VectorType(element, type.shape) if isinstance(type, VectorType) else element


def booleans_like(value: Term) -> Term:
    return Derived("i1 in the shape of {}", lambda type: shaped_like(type, i1), value)


class GenericOp(MicroOp, Expansion):
    """An op on scalars or short vectors."""

    stands_for: ClassVar[str]
    """The standard op, with `{}` for the `s` or `u` of its signedness."""
    purity = Purity.PURE
    at_any_level = True
    rules = no_other_options
    history: ClassVar[Sequence[Change]] = (
        with_generic_ops(Added, instead="write the op of the arith dialect"),
    )

    @property
    def letter(self) -> str:
        return "u" if getattr(self, "signedness", None) is Signedness.UNSIGNED else "s"

    def expand(self, make: Make) -> Sequence[SSAValue]:
        return make(self.stands_for.format(self.letter), self.operands, self.result_types)


class WithSignedness(GenericOp):
    signedness = prop(Keywords(Signedness))


class WithOverflow(GenericOp):
    overflow_flags = prop(BareFlags(OverflowAttr), "overflowFlags", default=OverflowAttr())


class WithFastMath(GenericOp):
    fastmath = prop(BareFlags(FastMathAttr), default=FastMathAttr())
