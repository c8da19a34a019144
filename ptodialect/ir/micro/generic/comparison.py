"""Generic comparisons of scalars and short vectors, and the choice between two."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from ptodialect.ir.fields import gives, operand, prop
from ptodialect.ir.kinds import I1
from ptodialect.ir.micro.generic.arithmetic import FloatBinary, OnIntegers, SignedBinary
from ptodialect.ir.micro.generic.attributes import ScalarCmpPredicate
from ptodialect.ir.micro.generic.base import (
    BOOLEANS,
    FLOATS,
    NUMBERS,
    GenericOp,
    WithFastMath,
    WithSignedness,
    booleans_like,
)
from ptodialect.ir.micro.spelling import Keywords
from ptodialect.ir.micro.vocabulary import lhs
from ptodialect.ir.op import Make
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.syntax.pieces import Draft, Piece, Plan

# In the order of the numbers that `arith` holds for them.
_INTEGER_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
_PLAIN, _EXPLICIT = list(ScalarCmpPredicate)[:6], list(ScalarCmpPredicate)[6:]


class CmpIOp(OnIntegers, WithSignedness):
    """Compare two integers."""

    name = "pto.cmpi"
    stands_for = "arith.cmpi"
    predicate = prop(Keywords(ScalarCmpPredicate))
    result = gives(BOOLEANS, infer=booleans_like(lhs))
    syntax = f"#predicate {SignedBinary.syntax}"
    rules = require(predicate.among(*_PLAIN), result == booleans_like(lhs))

    def expand(self, make: Make) -> Sequence[SSAValue]:
        word = self.predicate if self.predicate in _INTEGER_PREDICATES else self.letter + self.predicate
        number = IntegerAttr(_INTEGER_PREDICATES.index(word), i64)
        return make(self.stands_for, self.operands, self.result_types, predicate=number)


class CmpFOp(WithFastMath):
    """Compare two floats."""

    name = "pto.cmpf"
    stands_for = "arith.cmpf"
    predicate = prop(Keywords(ScalarCmpPredicate))
    lhs = operand(FLOATS)
    rhs = operand(FLOATS, infer=lhs)
    result = gives(BOOLEANS, infer=booleans_like(lhs))
    syntax = f"#predicate {FloatBinary.syntax}"
    rules = require(same(lhs, rhs), result == booleans_like(lhs))

    def expand(self, make: Make) -> Sequence[SSAValue]:
        explicit = ScalarCmpPredicate("o" * (self.predicate in _PLAIN) + self.predicate)
        number = IntegerAttr(_EXPLICIT.index(explicit), i64)
        return make(self.stands_for, self.operands, self.result_types, predicate=number)


class _SelectTypes(Piece):
    """The values' type, after the condition's if that does not follow from it."""

    typed = ("condition", "true_value")

    def parse(self, parser: Parser, draft: Draft) -> None:
        first = parser.parse_type()
        if parser.parse_optional_punctuation(","):
            draft.types |= {"condition": [first], "true_value": [parser.parse_type()]}
        else:
            draft.types["true_value"] = [first]

    def print(self, printer: Printer, plan: Plan) -> None:
        keys = self.typed[plan.implied(plan.declaration.operands[0]) :]
        printer.print_list((plan.values[key][0].type for key in keys), printer.print_attribute)


class SelectOp(GenericOp):
    """One of two values, by a condition."""

    name = "pto.select"
    stands_for = "arith.select"
    condition = operand(BOOLEANS, infer=booleans_like(Ref("true_value")))
    true_value = operand(NUMBERS)
    false_value = operand(NUMBERS, infer=true_value)
    result = gives(NUMBERS, infer=true_value)
    syntax = "%condition, %true_value, %false_value{attrs} : $types"
    directives = {"types": _SelectTypes()}
    rules = require(
        same(true_value, false_value, result), condition.is_a(I1) | (condition == booleans_like(result))
    )
