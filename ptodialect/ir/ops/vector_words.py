"""The element sets and rules that the vector unit's families share."""

import operator
from itertools import combinations

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ptodialect.ir.rules.logic import described, require
from ptodialect.ir.rules.surroundings import Around, Behind, enclosing
from ptodialect.ir.rules.terms import Rule, Term, Test
from ptodialect.ir.rules.vocabulary import each
from ptodialect.ir.target import ARCH_ATTRIBUTE

FLOATS = "f16 f32"
INTEGERS = "int8 int16 int32"
NUMBERS = "int16 int32 f16 f32"
NUMBERS_AND_INT8 = "int8 int16 int32 f16 f32"
NUMBERS_AND_BF16 = "int16 int32 f16 bf16 f32"
ALL_NUMBERS = "int8 int16 int32 f16 bf16 f32"

REPEAT_BYTES = 256
"""What one pass of a vector instruction covers."""


def is_empty(tile: Term) -> Rule:
    """A valid shape of 0x0 marks an op that does nothing, which excuses it from some rules."""
    return tile.valid == (0, 0)


def has_data(*tiles: Term) -> Rule:
    return each(*tiles, rule=lambda tile: (tile.valid_rows > 0) & (tile.valid_cols > 0))


def distinct(*operands: Term) -> Rule:
    """No value is given twice. Two values over the same bytes are for `Op.apart` to catch."""
    values = [Behind("{}", lambda value: value, operand) for operand in operands]
    pairs = combinations(values, 2)
    return require(
        *(Test("a different value from {}", operator.is_not, b, a, evident=True) for a, b in pairs)
    )


def _names_a3(op: Operation) -> bool:
    module = enclosing(op, "builtin.module")
    name = module and module.attributes.get(ARCH_ATTRIBUTE)
    return isinstance(name, StringAttr) and name.data.lower() == "a3"


# ptoas applies two rules to this spelling alone, and not to "a2" or pypto's "a2a3".
named_a3 = Test('"a3"', bool, Around(ARCH_ATTRIBUTE, _names_a3), evident=True)


def is_set(option: Term) -> Rule:
    return described(option, "true", option.among(True))
