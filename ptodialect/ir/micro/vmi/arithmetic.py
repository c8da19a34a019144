"""Lane-wise arithmetic on whole virtual vectors, with one op for each kind of number."""

from xdsl.ir import SSAValue

from ptodialect.edits import VALUE, Rewrite, renamed
from ptodialect.ir.fields import Operand, gives, operand, optional, since
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.vmi.base import Predicated
from ptodialect.ir.micro.vmi.vocabulary import FLOATS, IEEE_FLOATS, PREDICATE, VECTOR, selects
from ptodialect.ir.micro.vocabulary import lhs, result, source
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.versions import UNDATED, Dropped

_ACC_FIRST = Rewrite(
    rf"(?P<name>[\w.]+) (?P<first>){VALUE} , {VALUE}(?P<last> , (?P<acc>{VALUE}))",
    {"name": "pto.vmi.vmula", "first": r"\g<acc>, ", "last": ""},
)


def _gave_way(successor: str, fix: Rewrite | None = None) -> tuple[Dropped]:
    name = f"pto.vmi.{successor}"
    return (Dropped("0.70", earliest=UNDATED, instead=f"write {name}", fix=fix or renamed(name)),)


def _later_mask() -> Operand[SSAValue | None]:
    return since("0.70", optional(operand(PREDICATE)), earliest=UNDATED)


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
    history = _gave_way("vadd")


class VmiSubFOp(FloatBinary):
    """Subtract the float lanes of `rhs` from those of `lhs`."""

    name = "pto.vmi.subf"
    history = _gave_way("vsub")


class VmiMulFOp(FloatBinary):
    """Multiply float lanes."""

    name = "pto.vmi.mulf"
    history = _gave_way("vmul")


class VmiDivFOp(Binary):
    """Divide the float lanes of `lhs` by those of `rhs`."""

    name = "pto.vmi.divf"
    history = _gave_way("vdiv")
    rules = require(lhs.of(IEEE_FLOATS))


class VmiMinFOp(FloatBinary):
    """The smaller of each pair of float lanes."""

    name = "pto.vmi.minf"
    history = _gave_way("vmin")


class VmiMaxFOp(FloatBinary):
    """The larger of each pair of float lanes."""

    name = "pto.vmi.maxf"
    history = _gave_way("vmax")


class VmiFmaOp(FloatBinary):
    """`lhs * rhs + acc` in each lane, rounded once."""

    name = "pto.vmi.fma"
    history = _gave_way("vmula", _ACC_FIRST)
    acc = operand(VECTOR)
    rules = require(same(lhs, acc))


class VmiNegFOp(FloatUnary):
    """Negate float lanes."""

    name = "pto.vmi.negf"
    history = _gave_way("vneg")


class VmiAbsFOp(FloatUnary):
    """The magnitude of each float lane."""

    name = "pto.vmi.absf"
    history = _gave_way("vabs")


class VmiSqrtOp(FloatUnary):
    """The square root of each lane."""

    name = "pto.vmi.sqrt"
    history = _gave_way("vsqrt")


class VmiExpOp(FloatUnary):
    """e to the power of each lane."""

    name = "pto.vmi.exp"
    history = _gave_way("vexp")


class VmiLnOp(FloatUnary):
    """The natural logarithm of each lane."""

    name = "pto.vmi.ln"
    history = _gave_way("vln")


class VmiReluOp(Unary):
    """Replace negative lanes with zero."""

    name = "pto.vmi.relu"
    history = _gave_way("vrelu")
    rules = require(source.of(f"si32 {IEEE_FLOATS}"))


class VmiAddIOp(IntegerBinary):
    """Add integer lanes."""

    name = "pto.vmi.addi"
    history = _gave_way("vadd")


class VmiSubIOp(IntegerBinary):
    """Subtract the integer lanes of `rhs` from those of `lhs`."""

    name = "pto.vmi.subi"
    history = _gave_way("vsub")


class VmiMulIOp(Binary):
    """Multiply integer lanes, keeping the low half of each product."""

    name = "pto.vmi.muli"
    history = _gave_way("vmul")
    rules = require(lhs.of("int16 int32"))


class VmiMinIOp(IntegerBinary):
    """The smaller of each pair of integer lanes."""

    name = "pto.vmi.mini"
    history = _gave_way("vmin")


class VmiMaxIOp(IntegerBinary):
    """The larger of each pair of integer lanes."""

    name = "pto.vmi.maxi"
    history = _gave_way("vmax")


class VmiNegIOp(Unary):
    """Negate integer lanes."""

    name = "pto.vmi.negi"
    history = _gave_way("vneg")
    rules = require(source.of("int"))


class VmiAbsIOp(Unary):
    """The magnitude of each signed lane."""

    name = "pto.vmi.absi"
    history = _gave_way("vabs")
    rules = require(source.of("signed"))


class Bitwise(IntegerBinary, Predicated):
    mask = _later_mask()
    rules = require(selects(mask, result))


class VmiAndIOp(Bitwise):
    """The bitwise and of each pair of lanes."""

    name = "pto.vmi.andi"


class VmiOrIOp(Bitwise):
    """The bitwise or of each pair of lanes."""

    name = "pto.vmi.ori"


class VmiXorIOp(Bitwise):
    """The bitwise exclusive or of each pair of lanes."""

    name = "pto.vmi.xori"


class VmiNotOp(Unary, Predicated):
    """Invert every bit."""

    name = "pto.vmi.not"
    mask = _later_mask()
    rules = require(source.of("int"), selects(mask, result))


class VmiShlIOp(IntegerBinary):
    """Shift each lane of `lhs` left by the same lane of `rhs`."""

    name = "pto.vmi.shli"
    history = _gave_way("vshl")


class VmiShrSIOp(Binary):
    """Shift each lane of `lhs` right by the same lane of `rhs`, copying the sign bit."""

    name = "pto.vmi.shrsi"
    history = _gave_way("vshr")
    rules = require(lhs.of("signed"))


class VmiShrUIOp(Binary):
    """Shift each lane of `lhs` right by the same lane of `rhs`, filling with zeros."""

    name = "pto.vmi.shrui"
    history = _gave_way("vshr")
    rules = require(lhs.of("unsigned signless"))
