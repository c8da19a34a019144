"""The `arith` dialect. What its integer ops compute is in `integers.py`."""

from __future__ import annotations

from typing import Any, ClassVar

from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    TensorType,
    UnrankedTensorType,
    VectorType,
    i1,
    i32,
)
from xdsl.ir import TypeAttribute
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import Kind
from ptodialect.ir.rules.terms import Derived
from ptodialect.ir.standard.attributes import VerbatimAttr
from ptodialect.ir.standard.types import element_of, with_element
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan
from ptodialect.standard.checks import Wrong, must_be
from ptodialect.standard.declaration import StandardOp
from ptodialect.standard.integers import PREDICATES
from ptodialect.standard.kinds import (
    FLOAT,
    FLOAT_PREDICATES,
    FLOATS,
    INTEGER,
    INTEGERS,
    SIGNLESS,
    FlagSet,
    Keywords,
    Where,
    elementwise,
    is_signless,
    truths,
)

_FAST = FlagSet(FastMathFlagsAttr)
_SIGNLESS = elementwise(SIGNLESS)
_TYPED = Where(
    "a constant with a type, such as 1 : i32",
    lambda value: isinstance(getattr(value, "type", None), TypeAttribute),
)


class Constant(StandardOp, ops="constant"):
    syntax = "{attrs} #value"
    value = prop(_TYPED)
    result = gives(infer=Derived("its {}", lambda value: value.type, value))

    def check(self) -> None:
        value, type = self.value, self.result.type
        if isinstance(value, VerbatimAttr):
            is_number = not value.text.data.startswith(('"', "#", "array", "distinct"))
        else:
            is_number = isinstance(
                value, IntegerAttr | FloatAttr | DenseIntOrFPElementsAttr | DenseResourceAttr
            )
        must_be(is_number, "its value", "an integer, a float or a dense constant", value)
        must_be(
            not isinstance(type, IntegerType) or is_signless(type), "an integer constant", "signless", type
        )


class IntegerBinary(StandardOp):
    builders = {
        "divsi": "The signed quotient, rounded towards zero as in C.",
        "divui": "The unsigned quotient.",
        "floordivsi": "The signed quotient, rounded down: `lhs // rhs`.",
        "ceildivsi": "The signed quotient, rounded up.",
        "ceildivui": "The unsigned quotient, rounded up.",
        "remsi": "The signed remainder, with the sign of `lhs` as in C.",
        "remui": "The unsigned remainder.",
        "minsi": "The signed minimum.",
        "maxsi": "The signed maximum.",
        "minui": "The unsigned minimum.",
        "maxui": "The unsigned maximum.",
        "andi": "Bitwise and: `lhs & rhs`.",
        "ori": "Bitwise or: `lhs | rhs`.",
        "xori": "Bitwise exclusive or: `lhs ^ rhs`.",
        "shrsi": "Shift right, keeping the sign: `lhs >> rhs`.",
        "shrui": "Shift right, filling with zeros.",
    }
    syntax = "%lhs, %rhs{attrs} : !lhs"
    lhs = operand(INTEGERS)
    rhs = operand(infer=lhs)
    result = gives(infer=lhs)


class Wrapping(IntegerBinary):
    builders = {
        "addi": "The sum, wrapping: `lhs + rhs`.",
        "subi": "The difference, wrapping: `lhs - rhs`.",
        "muli": "The product, wrapping: `lhs * rhs`.",
        "shli": "Shift left: `lhs << rhs`.",
    }
    syntax = "%lhs, %rhs[? overflow#flags?]{attrs} : !lhs"
    flags = prop(FlagSet(IntegerOverflowAttr), "overflowFlags", default=IntegerOverflowAttr("none"))


class AddWithCarry(IntegerBinary, ops="addui_extended"):
    syntax = "%lhs, %rhs{attrs} : !lhs, !carry"
    carry = gives(infer=truths(IntegerBinary.lhs))


class WideProduct(IntegerBinary, ops="mulsi_extended mului_extended"):
    high = gives(infer=IntegerBinary.lhs)


class FastMath(StandardOp):
    syntax = "%*[? fastmath#fastmath?]{attrs} : !result"
    fastmath = prop(_FAST, default=FastMathFlagsAttr("none"))
    result = gives(FLOATS)


class FloatUnary(FastMath):
    builders = {"negf": "The negation: `-value`."}
    value = operand(FLOATS, infer=FastMath.result)


class FloatBinary(FastMath):
    builders = {
        "addf": "The sum: `lhs + rhs`.",
        "subf": "The difference: `lhs - rhs`.",
        "mulf": "The product: `lhs * rhs`.",
        "divf": "The quotient: `lhs / rhs`.",
        "remf": "The remainder, with the sign of `lhs`.",
        "minimumf": "The minimum; NaN if either is.",
        "maximumf": "The maximum; NaN if either is.",
        "minnumf": "The minimum, ignoring a NaN.",
        "maxnumf": "The maximum, ignoring a NaN.",
    }
    lhs = operand(FLOATS, infer=FastMath.result)
    rhs = operand(infer=FastMath.result)


class Comparison(StandardOp):
    builders = {"cmpi": "Compare integers, as signed (`s`) or unsigned (`u`)."}
    syntax = "#predicate, %lhs, %rhs{attrs} : !lhs"
    predicate = prop(Keywords(" ".join(PREDICATES)))
    lhs = operand(INTEGERS)
    rhs = operand(infer=lhs)
    result = gives(infer=truths(lhs))


class FloatComparison(Comparison):
    builders = {
        "cmpf": "Compare floats. With a NaN, the `o` predicates are false and the `u` predicates true."
    }
    syntax = "#predicate, %lhs, %rhs[? fastmath#fastmath?]{attrs} : !lhs"
    predicate = prop(Keywords(FLOAT_PREDICATES))
    fastmath = FastMath.fastmath
    lhs = operand(FLOATS)


class _SelectTypes(Piece):
    """The result's type, after the condition's unless that is i1."""

    typed = ("condition", "result")

    def parse(self, parser: Parser, draft: Draft) -> None:
        first = parser.parse_type()
        types = (first, parser.parse_type()) if parser.parse_optional_punctuation(",") else (i1, first)
        draft.types |= {"condition": types[:1], "result": types[1:]}

    def print(self, printer: Printer, plan: Plan) -> None:
        types = plan.op.operand_types[:2]
        printer.print_list(types[types[0] == i1 :], printer.print_attribute)


class Select(StandardOp):
    builders = {"select": "One of two values, as `if_true if condition else if_false`."}
    syntax = "%*{attrs} : $types"
    directives = {"types": _SelectTypes()}
    result = gives()
    condition = operand()
    if_true = operand(infer=result)
    if_false = operand(infer=result)

    def check(self) -> None:
        flags, type = with_element(self.result.type, i1), self.condition.type
        must_be(type in (i1, flags), "condition", "i1" if flags == i1 else f"i1 or {flags}", type)


def check_same_shape(source: Any, target: Any) -> None:
    tensor, ranked = TensorType | UnrankedTensorType, VectorType | TensorType | MemRefType
    if isinstance(source, tensor) and isinstance(target, tensor):
        if not (isinstance(source, ranked) and isinstance(target, ranked)):
            return
    elif not isinstance(source, tensor | ranked) and not isinstance(target, tensor | ranked):
        return
    elif type(source) is not type(target):
        raise Wrong(f"{source} and {target} must both be scalars, or be containers of one kind")
    shapes = source.get_shape(), target.get_shape()
    if (
        len(shapes[0]) != len(shapes[1])
        or any(a != b and DYNAMIC_INDEX not in (a, b) for a, b in zip(*shapes, strict=True))
        or getattr(source, "scalable_dims", None) != getattr(target, "scalable_dims", None)
    ):
        raise Wrong(f"{source} and {target} must have one shape")


def _element(type: Any) -> Any:
    return type.element_type if isinstance(type, MemRefType) else element_of(type)


def _or_memrefs(kind: Kind) -> Kind:
    return Kind(str(kind), lambda type: kind.accepts(_element(type)))


class Cast(StandardOp):
    syntax = "%value{attrs} : !value to !result"
    demand: ClassVar[str] = ""
    """What `allows` asks of the two element types."""

    @staticmethod
    def allows(source: Any, target: Any) -> bool:
        return True

    def check(self) -> None:
        types = self.op.operands[0].type, self.op.results[0].type
        check_same_shape(*types)
        if not self.allows(*map(_element, types)):
            raise Wrong(f"{self.demand}, but it casts {types[0]} to {types[1]}")


class IndexCast(Cast):
    builders = {
        "index_cast": "To or from `index`, extending the sign.",
        "index_castui": "To or from `index`, extending with zeros.",
    }
    value = operand(_or_memrefs(INTEGER))
    result = gives(value.kind)
    demand = "exactly one side must be index"
    allows = staticmethod(
        lambda source, target: isinstance(source, IndexType) != isinstance(target, IndexType)
    )


class Bitcast(Cast):
    builders = {"bitcast": "The same bits as another type of the same width."}
    value = operand(_or_memrefs(SIGNLESS | FLOAT))
    result = gives(value.kind)
    demand = "the widths must be equal"
    allows = staticmethod(lambda source, target: source.bitwidth == target.bitwidth)


class Extension(Cast):
    builders = {
        "extsi": "To a wider integer, extending the sign.",
        "extui": "To a wider integer, extending with zeros.",
    }
    value = operand(_SIGNLESS)
    result = gives(_SIGNLESS)
    demand = "the result must be wider"
    allows = staticmethod(lambda source, target: source.bitwidth < target.bitwidth)


class Truncation(Extension):
    builders = {"trunci": "To a narrower integer."}
    demand = "the result must be narrower"
    allows = staticmethod(lambda source, target: source.bitwidth > target.bitwidth)


class FloatExtension(Extension):
    builders = {"extf": "To a wider float."}
    syntax = "%value[? fastmath#fastmath?]{attrs} : !value to !result"
    fastmath = optional(prop(_FAST))
    value = operand(FLOATS)
    result = gives(FLOATS)


class FloatTruncation(Truncation, FloatExtension):
    builders = {"truncf": "To a narrower float."}
    syntax = "%value[? #roundingmode?][? fastmath#fastmath?]{attrs} : !value to !result"
    roundingmode = optional(
        prop(Keywords("to_nearest_even downward upward toward_zero to_nearest_away", i32))
    )


class ToFloat(Cast):
    builders = {
        "sitofp": "From a signed integer to a float.",
        "uitofp": "From an unsigned integer to a float.",
    }
    value = operand(_SIGNLESS)
    result = gives(FLOATS)


class ToInteger(Cast):
    builders = {
        "fptosi": "To a signed integer, rounding towards zero.",
        "fptoui": "To an unsigned integer, rounding towards zero.",
    }
    value = operand(FLOATS)
    result = gives(_SIGNLESS)
