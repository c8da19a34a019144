"""Lane-wise arithmetic on whole virtual vectors, with one op for each kind of number."""

from ptodialect.ir.fields import gives, operand
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.vmi.vocabulary import FLOATS, IEEE_FLOATS, VECTOR
from ptodialect.ir.micro.vocabulary import lhs, source
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.versions import Doubted

_UNIFIED = (Doubted("0.70", instead="write the op whose name begins with v, such as pto.vmi.vadd"),)


class Unary(RegisterOp):
    lanewise = True
    source = operand(VECTOR)
    result = gives(VECTOR, infer=source)
    rules = require(same(source, result))


class FloatUnary(Unary):
    rules = require(source.of(IEEE_FLOATS))


class Binary(RegisterOp):
    lanewise = True
    lhs = operand(VECTOR)
    rhs = operand(VECTOR)
    result = gives(VECTOR, infer=lhs)
    rules = require(same(lhs, rhs, result))


class FloatBinary(Binary):
    rules = require(lhs.of(FLOATS))


class IntegerBinary(Binary):
    rules = require(lhs.of("int"))


class VmiAddFOp(FloatBinary):
    """Add float lanes."""

    name = "pto.vmi.addf"
    history = _UNIFIED


class VmiSubFOp(FloatBinary):
    """Subtract the float lanes of `rhs` from those of `lhs`."""

    name = "pto.vmi.subf"
    history = _UNIFIED


class VmiMulFOp(FloatBinary):
    """Multiply float lanes."""

    name = "pto.vmi.mulf"
    history = _UNIFIED


class VmiDivFOp(Binary):
    """Divide the float lanes of `lhs` by those of `rhs`."""

    name = "pto.vmi.divf"
    history = _UNIFIED
    rules = require(lhs.of(IEEE_FLOATS))


class VmiMinFOp(FloatBinary):
    """The smaller of each pair of float lanes."""

    name = "pto.vmi.minf"
    history = _UNIFIED


class VmiMaxFOp(FloatBinary):
    """The larger of each pair of float lanes."""

    name = "pto.vmi.maxf"
    history = _UNIFIED


class VmiFmaOp(FloatBinary):
    """`lhs * rhs + acc` in each lane, rounded once."""

    name = "pto.vmi.fma"
    history = _UNIFIED
    acc = operand(VECTOR)
    rules = require(same(lhs, acc))


class VmiNegFOp(FloatUnary):
    """Negate float lanes."""

    name = "pto.vmi.negf"
    history = _UNIFIED


class VmiAbsFOp(FloatUnary):
    """The magnitude of each float lane."""

    name = "pto.vmi.absf"
    history = _UNIFIED


class VmiSqrtOp(FloatUnary):
    """The square root of each lane."""

    name = "pto.vmi.sqrt"
    history = _UNIFIED


class VmiExpOp(FloatUnary):
    """e to the power of each lane."""

    name = "pto.vmi.exp"
    history = _UNIFIED


class VmiLnOp(FloatUnary):
    """The natural logarithm of each lane."""

    name = "pto.vmi.ln"
    history = _UNIFIED


class VmiReluOp(Unary):
    """Replace negative lanes with zero."""

    name = "pto.vmi.relu"
    history = _UNIFIED
    rules = require(source.of(f"si32 {IEEE_FLOATS}"))


class VmiAddIOp(IntegerBinary):
    """Add integer lanes."""

    name = "pto.vmi.addi"
    history = _UNIFIED


class VmiSubIOp(IntegerBinary):
    """Subtract the integer lanes of `rhs` from those of `lhs`."""

    name = "pto.vmi.subi"
    history = _UNIFIED


class VmiMulIOp(Binary):
    """Multiply integer lanes, keeping the low half of each product."""

    name = "pto.vmi.muli"
    history = _UNIFIED
    rules = require(lhs.of("int16 int32"))


class VmiMinIOp(IntegerBinary):
    """The smaller of each pair of integer lanes."""

    name = "pto.vmi.mini"
    history = _UNIFIED


class VmiMaxIOp(IntegerBinary):
    """The larger of each pair of integer lanes."""

    name = "pto.vmi.maxi"
    history = _UNIFIED


class VmiNegIOp(Unary):
    """Negate integer lanes."""

    name = "pto.vmi.negi"
    history = _UNIFIED
    rules = require(source.of("int"))


class VmiAbsIOp(Unary):
    """The magnitude of each signed lane."""

    name = "pto.vmi.absi"
    history = _UNIFIED
    rules = require(source.of("signed"))


class VmiAndIOp(IntegerBinary):
    """The bitwise and of each pair of lanes."""

    name = "pto.vmi.andi"


class VmiOrIOp(IntegerBinary):
    """The bitwise or of each pair of lanes."""

    name = "pto.vmi.ori"


class VmiXorIOp(IntegerBinary):
    """The bitwise exclusive or of each pair of lanes."""

    name = "pto.vmi.xori"


class VmiNotOp(Unary):
    """Invert every bit."""

    name = "pto.vmi.not"
    rules = require(source.of("int"))


class VmiShlIOp(IntegerBinary):
    """Shift each lane of `lhs` left by the same lane of `rhs`."""

    name = "pto.vmi.shli"
    history = _UNIFIED


class VmiShrSIOp(Binary):
    """Shift each lane of `lhs` right by the same lane of `rhs`, copying the sign bit."""

    name = "pto.vmi.shrsi"
    history = _UNIFIED
    rules = require(lhs.of("signed"))


class VmiShrUIOp(Binary):
    """Shift each lane of `lhs` right by the same lane of `rhs`, filling with zeros."""

    name = "pto.vmi.shrui"
    history = _UNIFIED
    rules = require(lhs.of("unsigned signless"))
