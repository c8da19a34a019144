"""Sums and differences of 32-bit lanes with a carry, from which wider ones are made."""

from ptodialect.ir.fields import gives, operand
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.vmi.vocabulary import PREDICATE, VECTOR, selects
from ptodialect.ir.micro.vocabulary import mask
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.versions import UNDATED, Added

_LATER = (Added("0.70", earliest=UNDATED),)


class Carrying(RegisterOp):
    lhs = operand(VECTOR)
    rhs = operand(VECTOR)
    result = gives(VECTOR, infer=lhs)
    carry = gives(PREDICATE, infer=mask)
    rules = require(lhs.of("int32"), same(lhs, rhs, result), selects(mask, lhs), same(mask, carry))


class CarryingOut(Carrying):
    mask = operand(PREDICATE)


class CarryingThrough(Carrying):
    carry_in = operand(PREDICATE)
    mask = operand(PREDICATE)
    rules = require(same(mask, carry_in))


class VmiVAddCOp(CarryingOut):
    """Add 32-bit lanes, and flag those that carry out."""

    name = "pto.vmi.vaddc"


class VmiVAddCSOp(CarryingThrough):
    """Add 32-bit lanes and the flags of `carry_in`, and flag the lanes that carry out."""

    name = "pto.vmi.vaddcs"


class VmiVSubCOp(CarryingOut):
    """Subtract 32-bit lanes, and flag those that do not borrow."""

    name = "pto.vmi.vsubc"
    history = _LATER


class VmiVSubCSOp(CarryingThrough):
    """Subtract 32-bit lanes, and one more where `carry_in` has no flag. Flag the lanes that do not borrow."""

    name = "pto.vmi.vsubcs"
    history = _LATER
