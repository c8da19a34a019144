"""The `arith` and `math` dialects, as Python expressions."""

from __future__ import annotations

import math
from collections.abc import Callable
from inspect import isfunction
from string import Formatter

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr, VectorType, f64
from xdsl.ir import Attribute, Operation, SSAValue

from ptodialect.executor import numbers
from ptodialect.executor.elements import DType, dtype_of, is_element
from ptodialect.executor.faults import Refusal
from ptodialect.executor.lowering.function import Function
from ptodialect.executor.lowering.ranges import range_of, unwrapped
from ptodialect.standard import integers
from ptodialect.standard.integers import CASTS, COMPARISONS, MEANINGS, Meaning, predicate_of, width_of

# In a template, {a}, {b} and {c} are the operands, {sa} and {ua} the first read as signed and as
# unsigned, {n} its width, and {T} the result's dtype. Any other name is a helper in `numbers`.

_WIDEST = 1024
_AS_IN_NUMPY = "cbrt ceil cos cosh exp exp2 expm1 floor log log10 log1p log2 sin sinh sqrt tan tanh trunc"
# Integer results that may leave their type's range.
_WRAPPING = {
    "arith.fptosi": "{to_integer}({a}, {low}, {high})",
    "arith.fptoui": "{to_integer}({a}, 0, {all_ones})",
    "math.ipowi": "{power}({sa}, {sb}, {n})",
    "math.ctlz": "{n} - int({ua}).bit_length()",
    "math.cttz": "{trailing_zeros}({a}, {n})",
}
_EXACT = {
    "arith.select": "{b} if {a} else {c}",
    "arith.addui_extended": "{wrapped}({a} + {b}, {n}), {ua} + {ub} >> {n}",
    "arith.mulsi_extended": "{wrapped}({a} * {b}, {n}), {wrapped}({sa} * {sb} >> {n}, {n})",
    "arith.mului_extended": "{wrapped}({a} * {b}, {n}), {wrapped}({ua} * {ub} >> {n}, {n})",
    "arith.addf": "{a} + {b}",
    "arith.subf": "{a} - {b}",
    "arith.mulf": "{a} * {b}",
    "arith.divf": "{a} / {b}",
    "arith.remf": "np.fmod({a}, {b})",
    "arith.negf": "-{a}",
    "arith.maximumf": "{maximum}({a}, {b})",
    "arith.minimumf": "{minimum}({a}, {b})",
    "arith.maxnumf": "np.fmax({a}, {b})",
    "arith.minnumf": "np.fmin({a}, {b})",
    "arith.extf": "{T}.type(float({a}))",
    "arith.sitofp": "{to_float}({sa}, {T})",
    "arith.uitofp": "{to_float}({ua}, {T})",
    "math.absf": "abs({a})",
    "math.atan2": "np.arctan2({a}, {b})",
    "math.copysign": "np.copysign({a}, {b})",
    "math.erf": "{T}.type({erf}({a}))",
    "math.fma": "{T}.type(float({a}) * float({b}) + float({c}))",
    "math.fpowi": "{T}.type(np.float64({a}) ** {sb})",
    "math.powf": "np.power({a}, {b})",
    "math.round": "{round_half_away}({a})",
    "math.roundeven": "np.rint({a})",
    "math.rsqrt": "np.reciprocal(np.sqrt({a}))",
    **{f"math.{name}": f"np.{name}({{a}})" for name in _AS_IN_NUMPY.split()},
    **{f"math.a{name}": f"np.arc{name}({{a}})" for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")},
}
# By MLIR's numbers for the predicates.
_ORDERED = ("{a} == {b}", "{a} > {b}", "{a} >= {b}", "{a} < {b}", "{a} <= {b}")
_ORDERED_TOO = (*_ORDERED, "{a} < {b} or {a} > {b}", "{a} == {a} and {b} == {b}")
_FLOAT_COMPARISONS = (
    "False",
    *(f"bool({test})" for test in _ORDERED_TOO),
    # Each unordered predicate is the negation of an ordered one.
    *(f"not ({_ORDERED_TOO[index]})" for index in (5, 4, 3, 2, 1, 0, 6)),
    "True",
)


def handles(name: str) -> bool:
    tables = MEANINGS, CASTS, _WRAPPING, _EXACT, _SPECIAL
    return name in ("arith.constant", "arith.cmpi") or any(name in table for table in tables)


def lower(function: Function, op: Operation) -> None:
    for value in (*op.operands, *op.results):
        if (width := width_of(value.type)) is not None and not 0 < width <= _WIDEST:
            raise Refusal(f"integers are modelled from 1 to {_WIDEST} bits wide, not {width}")
    if op.name == "arith.constant":
        function[op.results[0]] = _constant(function, op)
        return
    if op.operands and isinstance(op.operands[0].type, VectorType):
        from ptodialect.executor.lowering.simt import lower_on_arrays

        lower_on_arrays(function, op)
        return
    if _without_wrapping(function, op):
        return
    # A select may choose between values of any type.
    for value in op.operands[:1] if op.name == "arith.select" else (*op.operands, *op.results):
        if width_of(value.type) is None:
            _dtype(value.type)
    width = width_of(op.results[0].type) if op.results else None
    if op.name == "arith.cmpi":
        template = _integer(function, op, COMPARISONS[predicate_of(op)])
    elif op.name in _SPECIAL:
        template = _SPECIAL[op.name](op)
    elif op.name in _EXACT:
        template = _EXACT[op.name]
    elif meaning := MEANINGS.get(op.name):
        template = _integer(function, op, meaning)
        if not meaning.stays_in_range or (width == 1 and meaning.reading):
            template = _wrapping(template, width)
    elif op.name in CASTS:
        template = _wrapping(_read("a", CASTS[op.name]), width)
    else:
        template = _wrapping(_WRAPPING[op.name], width)
    fields = {name for _, name, _, _ in Formatter().parse(template) if name}
    text = template.format_map({name: _field(function, op, name) for name in sorted(fields)})
    if len(op.results) == 1 and all(map(function.is_constant, function.all(op.operands))):
        with np.errstate(all="ignore"):
            value = function.evaluate(text)
        if isinstance(value, int | np.generic):
            function[op.results[0]] = function.source.literal(value, op.results[0].name_hint)
            return
    function.compute(op, text)


def _read(operand: str, reading: Callable[[int, int], int] | None) -> str:
    prefix = "" if reading is None else "s" if reading is integers.signed else "u"
    return f"{{{prefix}{operand}}}"


def _integer(function: Function, op: Operation, meaning: Meaning) -> str:
    """The template for an op's result before it is wrapped."""
    operands = [_read(name, meaning.reading) for name in "ab"[: len(op.operands)]]
    if meaning.shifts:
        operands[1] = "{shift_count}({b}, {n})"
    elif meaning.divides and not function[op.operands[1]].lstrip("0").isdigit():
        operands[1] = f"{{divisor}}({', '.join(operands)})"
    if meaning.symbol:
        return f" {meaning.symbol} ".join(operands)
    compute = meaning.compute
    callee = function.source.refer(compute) if isfunction(compute) else compute.__qualname__
    return f"{callee}({', '.join(operands)})"


def _wrapping(template: str, width: int | None) -> str:
    return f"{{i{width}}}({template})" if width in (32, 64) else f"{{wrapped}}({template}, {width})"


def _without_wrapping(function: Function, op: Operation) -> bool:
    """Lower integer arithmetic that is sure to stay in range."""
    texts = function.all(op.operands)
    ranges = [bounds for text in texts if (bounds := function.range_of(text)) is not None]
    if len(op.results) != 1 or len(ranges) != len(texts) or not all(range_of(v.type) for v in op.operands):
        return False
    (result,) = op.results
    limits, found = range_of(result.type), unwrapped(op.name, texts, ranges)
    if limits is None or found is None or not found[1].within(limits):
        return False
    text, bounds = found
    if bounds.low == bounds.high or text in texts:
        function[result] = text if text in texts else str(bounds.low)
    else:
        function.compute(op, text)
        function.ranges[function[result]] = bounds
    return True


def _dtype(type: Attribute) -> DType:
    if not is_element(str(type)):
        raise Refusal(f"values of type {type} are not modelled")
    return dtype_of(str(type))


def _field(function: Function, op: Operation, name: str) -> str:
    if name[-1] in "abc" and name[:-1] in ("", "s", "u"):
        return _operand(function, op.operands["abc".index(name[-1])], name[:-1])
    if name == "n":
        return str(width_of(op.operands[0].type))
    if name == "T":
        return function.source.literal(_dtype(op.results[0].type))
    if name in ("low", "high", "all_ones"):
        half = 1 << (width_of(op.results[0].type) or 1) - 1
        return str({"low": -half, "high": half - 1, "all_ones": 2 * half - 1}[name])
    return function.source.refer(math.erf if name == "erf" else getattr(numbers, name))


def _operand(function: Function, value: SSAValue, reading: str) -> str:
    text, width = function[value], width_of(value.type)
    if reading == "s" and width == 1:
        return f"(-{text})"
    if reading == "u" and width != 1 and not text.isdigit():
        return f"{function.source.refer(integers.unsigned)}({text}, {width})"
    return text


def _constant(function: Function, op: Operation) -> str:
    attribute, result = op.properties["value"], op.results[0]
    value: object
    if isinstance(attribute, IntegerAttr):
        value = integers.wrapped(attribute.value.data, width_of(result.type) or 64)
    elif isinstance(attribute, FloatAttr):
        value = _dtype(result.type).type(attribute.value.data)
    elif isinstance(attribute, DenseIntOrFPElementsAttr):
        value = np.array(attribute.get_values(), _dtype(attribute.get_element_type()))
        # A vector is a register that an op may write, so each use of the op gets its own.
        function.define(op, f"{function.source.literal(value, result.name_hint)}.copy()")
        return function[result]
    else:
        raise Refusal(f"constants of type {result.type} are not modelled")
    return function.source.literal(value, result.name_hint)


def _number(op: Operation, key: str) -> int:
    number = op.properties.get(key)
    return number.value.data if isinstance(number, IntegerAttr) else 0


def _truncation(op: Operation) -> str:
    mode = _number(op, "roundingmode")
    # A double reaches the types that NumPy lacks by way of f32, and so would be rounded twice.
    if mode or op.operands[0].type == f64:
        return f"{{narrowed}}({{a}}, {{T}}, {mode})"
    return "{T}.type(float({a}))"


def _bitcast(op: Operation) -> str:
    text = "{a}" if width_of(op.operands[0].type) else "{float_bits}({a})"
    return text if width_of(op.results[0].type) else f"{{float_from_bits}}({text}, {{T}})"


def _integer_cast(op: Operation) -> str:
    """Only between integers of one width, which is how signedness is put on and taken off."""
    before, after = ([width_of(v.type) for v in side] for side in (op.operands, op.results))
    if before != after or len(before) != 1 or before[0] is None:
        raise Refusal("only a cast between integers of one width has a meaning")
    return "{ua}" if str(op.results[0].type).startswith("u") else "{wrapped}({a}, {n})"


_SPECIAL: dict[str, Callable[[Operation], str]] = {
    "arith.cmpf": lambda op: _FLOAT_COMPARISONS[_number(op, "predicate")],
    "arith.truncf": _truncation,
    "arith.bitcast": _bitcast,
    "builtin.unrealized_conversion_cast": _integer_cast,
}
