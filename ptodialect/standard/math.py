"""The `math` dialect."""

from ptodialect.ir.fields import gives, operand
from ptodialect.standard import arith
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.kinds import INTEGERS


class FloatUnary(
    arith.FloatUnary, ops="acos acosh asin asinh atan atanh cbrt cosh expm1 log10 log1p sinh tan"
):
    builders = {
        "absf": "The magnitude: `abs(value)`.",
        "ceil": "Round up.",
        "floor": "Round down.",
        "trunc": "Round towards zero.",
        "round": "Round to the nearest integer, ties away from zero.",
        "roundeven": "Round to the nearest integer, ties to even.",
        "sqrt": "The square root.",
        "rsqrt": "One over the square root.",
        "exp": "e to this power.",
        "exp2": "Two to this power.",
        "log": "The natural logarithm.",
        "log2": "The logarithm to base two.",
        "sin": "The sine.",
        "cos": "The cosine.",
        "tanh": "The hyperbolic tangent.",
        "erf": "The error function.",
    }


class FloatBinary(arith.FloatBinary, ops="atan2"):
    builders = {
        "powf": "`lhs` to the power `rhs`.",
        "copysign": "The magnitude of `lhs` with the sign of `rhs`.",
    }


class FusedMultiplyAdd(arith.FloatBinary, ops="fma"):
    addend = operand(infer=arith.FastMath.result)


class FloatPower(arith.FloatUnary, ops="fpowi"):
    syntax = f"{arith.FastMath.syntax}, !power"
    power = operand(INTEGERS)

    def check(self) -> None:
        arith.check_same_shape(self.value.type, self.power.type)


class IntegerPower(arith.IntegerBinary, ops="ipowi"):
    pass


class IntegerUnary(StandardOp):
    builders = {
        "absi": "The magnitude: `abs(value)`.",
        "ctlz": "The number of leading zero bits.",
        "cttz": "The number of trailing zero bits.",
        "ctpop": "The number of bits that are set.",
    }
    syntax = "%value{attrs} : !value"
    value = operand(INTEGERS)
    result = gives(infer=value)
