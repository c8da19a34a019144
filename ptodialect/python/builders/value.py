"""SSA values with Python's operators, and Python numbers as operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Self, cast

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerAttr, IntegerType, LocationAttr, f32, i1, i64
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue, TypeAttribute

from ptodialect._xdsl import exact_name, set_exact_name
from ptodialect.ir.facets import element_of
from ptodialect.python.builders.caller import CallTypeError, KindError, refusal, wrong_kind, wrong_value
from ptodialect.python.builders.cursor import cursor, insert_standard
from ptodialect.python.builders.literals import Bits, fits, number_attribute
from ptodialect.python.builders.signatures import NO_MATCH, Form, checked, form_of, reported
from ptodialect.standard.integers import PREDICATES
from ptodialect.standard.kinds import FLOAT_PREDICATES, is_integer

INDEX = IndexType()

Extent = int | Any
"""An int where it is constant, as all of a tile's shape is; else the `Value` that gave it; else None."""

# What each operator builds on integers, on i1 and on floats; None where it is refused.
ARITHMETIC: dict[str, tuple[str | None, str | None, str | None]] = {
    "+": ("addi", None, "addf"),
    "-": ("subi", None, "subf"),
    "*": ("muli", None, "mulf"),
    "/": (None, None, "divf"),
    "//": ("floordivsi", None, None),
    "<<": ("shli", None, None),
    ">>": ("shrsi", None, None),
    "&": ("andi", "andi", None),
    "|": ("ori", "ori", None),
    "^": ("xori", "xori", None),
}
# False < True, but read with a sign an i1's true is -1. Only != holds for a NaN.
COMPARISONS = {
    "==": ("eq", "eq", "oeq"),
    "!=": ("ne", "ne", "une"),
    "<": ("slt", "ult", "olt"),
    "<=": ("sle", "ule", "ole"),
    ">": ("sgt", "ugt", "ogt"),
    ">=": ("sge", "uge", "oge"),
}
INTEGER, BOOLEAN, FLOAT = range(3)
_ADVICE = {
    ("/", INTEGER): "use // to round down, or ops.arith.divsi to round towards zero",
    ("//", FLOAT): "use / and ops.math.floor",
    ("%", FLOAT): "ops.arith.remf gives the remainder with the sign of the dividend",
}


def sort_of(type: Attribute) -> int | None:
    """The column of `ARITHMETIC` and `COMPARISONS` for a type."""
    if isinstance(type, AnyFloat):
        return FLOAT
    return (BOOLEAN if type == i1 else INTEGER) if is_integer(type) else None


def _operator(symbol: str, *, reflected: bool = False) -> Callable[[Value, Operand], Value]:
    def apply(self: Value, other: Operand) -> Any:
        converted = _OPERAND.convert(other)
        if converted is NO_MATCH:
            return NotImplemented
        return Value(_compute(symbol, converted, self) if reflected else _compute(symbol, self, converted))

    return reported(f"'{symbol}'", apply)


def _views() -> Any:
    """It builds ops, whose builders need `Value`."""
    from ptodialect.python.builders import views

    return views


def _wrapped(given: object) -> Any:
    return given if isinstance(given, Value) else Value(given) if isinstance(given, SSAValue) else NO_MATCH


class Value:
    """The result of an op or the argument of a block. Operators on it build `arith` ops."""

    __slots__ = ("ssa",)
    FORM = Form(("a value",), _wrapped)
    # Or NumPy would take `np.int64(2) * value` for an operation on arrays.
    __array_ufunc__ = None
    # Or Python would iterate by subscript, without end.
    __iter__ = None

    def __init__(self, ssa: SSAValue) -> None:
        self.ssa = ssa
        """xDSL's own value."""

    @property
    def type(self) -> TypeAttribute:
        return cast(TypeAttribute, self.ssa.type)

    @property
    def dtype(self) -> TypeAttribute:
        """The element type of a tile, a view or a pointer. A scalar's is its own type."""
        return cast(TypeAttribute, element_of(self.ssa.type))

    @property
    def shape(self) -> tuple[Extent, ...]:
        """The extents of a tile or a view."""
        return tuple(_views().shape(self))

    @property
    def valid(self) -> tuple[Extent, ...]:
        """The extents of the part of a tile that holds data. All of a view is valid."""
        return tuple(_views().valid(self))

    @property
    def T(self) -> Value:
        """The same memory with its last two axes swapped, in the layout that goes with that."""
        return cast(Value, reported("T", _views().transposed)(self))

    def __getitem__(self, key: slice | Value | int | tuple[slice | Value | int, ...]) -> Value:
        """A `pto.partition_view` of a view, or a `pto.subview` of a tile. An index keeps its axis."""
        return cast(Value, reported("a slice", _views().sliced)(self, key))

    def named(self, name: str) -> Self:
        """Give the value the name that MLIR text shows after `%`."""
        named(self, name)
        return self

    def located(self, loc: LocationAttr) -> Self:
        """Give a block's argument a location."""
        located(self, loc)
        return self

    def __repr__(self) -> str:
        name = exact_name(self.ssa)
        return f"{'a value' if name is None else f'%{name}'} of type {self.type}"

    def __bool__(self) -> NoReturn:
        raise refusal(
            CallTypeError,
            "a value is only known when the kernel runs, so Python cannot test it; "
            "use ops.if_ or ops.arith.select, and & | ~ for and, or and not",
        )

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", reflected=True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", reflected=True)
    __and__, __rand__ = _operator("&"), _operator("&", reflected=True)
    __or__, __ror__ = _operator("|"), _operator("|", reflected=True)
    __xor__, __rxor__ = _operator("^"), _operator("^", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __eq__ = _operator("==")  # type: ignore[assignment]
    __ne__ = _operator("!=")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> Value:
        return Value(reported("'-'", _negated)(self))

    def __invert__(self) -> Value:
        return Value(reported("'~'", _compute)("^", self, -1))

    def __abs__(self) -> Value:
        return Value(reported("abs", _magnitude)(self))


Operand = Value | bool | float | Bits
"""A value, or a Python number that becomes a constant of the type that is called for."""

_OPERAND = form_of(Operand)


@checked
def named(value: Value, name: str) -> None:
    set_exact_name(value.ssa, name)


@checked
def located(value: Value, loc: LocationAttr) -> None:
    if not isinstance(value.ssa, BlockArgument):
        raise ValueError("only a block's argument has a location of its own; give its op loc=")
    value.ssa.location = loc


def returned(op: Operation) -> Value | tuple[Value, ...] | None:
    """Nothing, the one result, or all of them."""
    results = tuple(map(Value, op.results))
    return results if len(results) > 1 else results[0] if results else None


def usual_type(number: bool | float | Bits) -> TypeAttribute:
    """The type of a number that nothing else decides."""
    return i1 if isinstance(number, bool) else INDEX if isinstance(number, int) else f32


def as_is(parameter: str, given: Operand) -> SSAValue:
    return given.ssa if isinstance(given, Value) else of_type(parameter, given, usual_type(given))


def of_type(parameter: str, given: Operand, type: Attribute) -> SSAValue:
    """An operand of exactly this type. Any integer is cast where `index` is wanted, and `index` to i64."""
    if not isinstance(given, Value):
        return cursor().constants.value_of(number_attribute(parameter, given, type))
    if given.type == type:
        return given.ssa
    if (type == INDEX and sort_of(given.type) == INTEGER) or (type == i64 and given.type == INDEX):
        return _arith("index_cast", [given.ssa], type)
    raise wrong_kind(parameter, f"of type {type}", given, cast_advice(given.type, type))


def cast_advice(have: Attribute, want: Attribute) -> str:
    return "ops.arith has the casts" * (sort_of(have) is not None and sort_of(want) is not None)


def of_types(parameter: str, given: Sequence[Operand], types: Sequence[Attribute]) -> list[SSAValue]:
    if len(given) != len(types):
        raise wrong_kind(parameter, f"of the types ({', '.join(map(str, types))})", list(given))
    return [of_type(f"{parameter}[{i}]", *pair) for i, pair in enumerate(zip(given, types, strict=True))]


def common_type(operands: Sequence[Operand]) -> Attribute:
    """The type of the values among the operands; `index` wins over another integer."""
    types = [each.type for each in operands if isinstance(each, Value)]
    if not types:
        usual = [usual_type(each) for each in operands if not isinstance(each, Value)]
        return f32 if f32 in usual else usual[0]
    return INDEX if INDEX in types else types[0]


def _arith(name: str, operands: Sequence[SSAValue], type: Attribute, **properties: Any) -> SSAValue:
    return insert_standard(f"arith.{name}", operands, [type], **properties).results[0]


def _sort(type: Attribute) -> int:
    if (sort := sort_of(type)) is None:
        advice = "cast it to a signless integer" if isinstance(type, IntegerType) else "use a PTO op"
        raise KindError(f"operators take index, signless integers and floats, not {type}; {advice}")
    return sort


def _compute(symbol: str, lhs: Operand, rhs: Operand) -> SSAValue:
    type = common_type([lhs, rhs])
    sort = _sort(type)
    name = (COMPARISONS.get(symbol) or ARITHMETIC["//" if symbol == "%" else symbol])[sort]
    if name is None:
        advice = _ADVICE.get((symbol, sort), "ops.arith has the casts")
        raise KindError(f"this operator does not apply to {type}; {advice}")
    _check_number(symbol, lhs, type, is_right=False)
    _check_number(symbol, rhs, type, is_right=True)
    left, right = of_type("the left side", lhs, type), of_type("the right side", rhs, type)
    if symbol in COMPARISONS:
        op, predicates = ("cmpf", FLOAT_PREDICATES.split()) if sort == FLOAT else ("cmpi", PREDICATES)
        return _arith(op, [left, right], i1, predicate=IntegerAttr(predicates.index(name), i64))
    result = _arith(name, [left, right], type)
    # Python's remainder has the sign of the divisor, which no single `arith` op gives.
    return _arith("subi", [left, _arith("muli", [result, right], type)], type) if symbol == "%" else result


def _check_number(symbol: str, number: object, type: Attribute, *, is_right: bool) -> None:
    if not isinstance(number, int) or sort_of(type) != INTEGER:
        return
    # Bits are bits, but 200 as an i8 would compare and divide as -56.
    if symbol not in ("&", "|", "^") and not fits(number, cast(IntegerType, type), signed=True):
        raise wrong_value(
            f"the {'right' if is_right else 'left'} side", f"in the signed range of {type}", number
        )
    if is_right and symbol in ("//", "%") and not number:
        raise ValueError("the divisor is zero")
    width = type.bitwidth if isinstance(type, IntegerType) else 64
    if is_right and symbol in ("<<", ">>") and not 0 <= number < width:
        raise wrong_value("the shift", f"between 0 and {width - 1}", number)


def takes_number(symbol: str, number: object, type: Attribute, *, is_right: bool) -> bool:
    """Whether the number gives the same op as its constant would. Python turns `1 < x` round."""
    try:
        _check_number(symbol, number, type, is_right=is_right)
    except ValueError:
        return False
    return is_right or symbol not in COMPARISONS


def _negated(value: Value) -> SSAValue:
    return _arith("negf", [value.ssa], value.type) if _sort(value.type) == FLOAT else _compute("-", 0, value)


def _magnitude(value: Value) -> SSAValue:
    if (sort := _sort(value.type)) == BOOLEAN:
        return value.ssa
    return insert_standard("math.absf" if sort == FLOAT else "math.absi", [value.ssa], [value.type]).results[
        0
    ]
