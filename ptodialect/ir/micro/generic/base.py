"""What the generic scalar ops have in common: their types, and the standard op that each stands for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import VectorType, i1
from xdsl.ir import Attribute, SSAValue

from ptodialect.ir.fields import prop
from ptodialect.ir.kinds import FLOAT, I1, INDEX, SIGNLESS, Kind
from ptodialect.ir.micro.base import MicroOp
from ptodialect.ir.micro.enums import Signedness
from ptodialect.ir.micro.generic.attributes import BareFlags, FastMathAttr, OverflowAttr
from ptodialect.ir.micro.spelling import Keywords
from ptodialect.ir.op import Expansion, Make, Purity
from ptodialect.ir.rules.terms import Derived, Term
from ptodialect.ir.versions import UNDATED, Added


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
    history = (Added("0.68", earliest=UNDATED, instead="write the op of the arith dialect"),)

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
