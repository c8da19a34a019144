"""The run-time numbers of declarations, as Python expressions."""

from __future__ import annotations

from typing import Any

from xdsl.ir import SSAValue

from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.source import tuple_of
from ptodialect.ir.effects import Formula
from ptodialect.standard.integers import INDEX_BITS, fold

# Sizes and fields of words stay in range, so these need not wrap.
_PLAIN = {
    "addi": "({} + {})",
    "subi": "({} - {})",
    "muli": "({} * {})",
    "andi": "({} & {})",
    "shrsi": "({} >> {})",
    "ceildivsi": "-(-{} // {})",
    "minsi": "min({}, {})",
    "maxsi": "max({}, {})",
}


def is_record(value: object) -> bool:
    """Whether a value is a `Formula`, or a tuple with other tuples in it, such as a `Span`."""
    return isinstance(value, tuple) and (type(value) is not tuple or any(isinstance(v, tuple) for v in value))


def expression(function: Function, value: Any) -> str:
    """Numbers, and tuples of them. What is constant is worked out now, or ahead of the body."""
    return _expression(function, value)[0]


def _expression(function: Function, value: Any, outermost: bool = True) -> tuple[str, bool]:
    source = function.source
    if isinstance(value, SSAValue):
        return function[value], function.is_constant(function[value])
    if not isinstance(value, tuple):
        return source.literal(value), True
    parts = [_expression(function, part, outermost=False) for part in value]
    texts, constant = [text for text, _ in parts], all(known for _, known in parts)
    if isinstance(value, Formula):
        if value.operation in _PLAIN:
            text = _PLAIN[value.operation].format(*texts[1:])
        else:
            text = f"{source.refer(fold)}('arith.{value.operation}', {INDEX_BITS}, {', '.join(texts[1:])})"
        if constant and (number := function.evaluate(text)) is not None:
            return str(int(number)), True
        return ("0", True) if value.operation == "muli" and "0" in texts else (text, False)
    if type(value) is tuple:
        return tuple_of(texts), constant
    text = f"{source.refer(type(value))}({', '.join(texts)})"
    return (constant and outermost and function.hoist(text, type(value).__name__.lower())) or text, constant
