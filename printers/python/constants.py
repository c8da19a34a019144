"""The constants at the top of a function, and which of them may be written as plain numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import takewhile
from typing import cast

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Block, Operation, SSAValue

from ptodialect._xdsl import exact_name
from ptodialect.printers.python.forms import is_located, is_spellable
from ptodialect.printers.python.numerals import number_literal
from ptodialect.python.builders.cursor import constant_name, number_key

Number = IntegerAttr | FloatAttr

# `%c16`, `%c16_index`, `%cst_2` and `%7` say no more than the number does. `%rows` is worth keeping.
_MERELY_A_NUMBER = re.compile(r"(c[-_m]?[0-9]+(_(index|[su]?i[0-9]+))?|cst|true|false)(_[0-9]+)?|[0-9]*")


def number_of(op: Operation) -> Number | None:
    """The number of a constant that has nothing else to it."""
    if op.name != "arith.constant" or op.attributes or is_located(op.location) or not is_spellable(op):
        return None
    number = op.properties["value"]
    return number if isinstance(number, IntegerAttr | FloatAttr) else None


def rows_of(constants: Iterable[Operation], room: int) -> Iterator[dict[SSAValue, str]]:
    """Values with their literals, as many to a row as fit in `room` together with their variables."""
    row: dict[SSAValue, str] = {}
    length = 0
    for op in constants:
        value, literal = op.results[0], number_literal(cast(Number, op.properties["value"]))
        width = len(f"_{exact_name(value) or 'v999'}, {literal}, ")
        if row and length + width > room:
            yield row
            row, length = {}, 0
        row[value] = literal
        length += width
    yield row


class LeadingConstants:
    """Builders take a Python number for the first constant of its value and type in this run."""

    def __init__(self, block: Block) -> None:
        self.ops = list(takewhile(lambda op: number_of(op) is not None, block.ops))
        self.values = dict.fromkeys(op.results[0] for op in self.ops)
        self.numbers: dict[SSAValue, Number] = {}
        """Those that are better written as numbers, where the builder would give the number their type."""
        self._first_uses: dict[SSAValue, None] = {}
        seen: set[Hashable] = set()
        for op in self.ops:
            number, value = number_of(op), op.results[0]
            assert number is not None
            is_plain = isinstance(number, IntegerAttr) or math.isfinite(number.value.data)
            if (
                number_key(number) not in seen
                and is_plain
                and _MERELY_A_NUMBER.fullmatch(exact_name(value) or "")
            ):
                self.numbers[value] = number
            seen.add(number_key(number))

    def record_use(self, value: SSAValue) -> None:
        """A builder is given this constant as a number."""
        self._first_uses[value] = None

    @property
    def are_implied(self) -> bool:
        """Whether the numbers alone would build these very constants, in this order and with these names."""
        return list(self._first_uses) == list(self.values) and all(
            exact_name(value) == constant_name(number) for value, number in self.numbers.items()
        )
