"""What the reader lets a file reach and compute. Nothing here can take long or fill memory."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Collection, Sequence
from types import ModuleType
from typing import Any

from ptodialect.diagnostics import closest
from ptodialect.ir.cases import Case
from ptodialect.ir.records import Record
from ptodialect.parser.errors import shortened
from ptodialect.parser.limits import MAX_INTEGER, MAX_INTEGER_DIGITS
from ptodialect.python.builders import namespace
from ptodialect.python.builders.affine import Affine
from ptodialect.python.builders.caller import shown
from ptodialect.python.builders.regions import Body, Branch, Loop, Scope, While
from ptodialect.python.builders.value import Value

MAX_COMPUTED_LENGTH = 4096
_LONG_INTEGER = f"this integer has more than {MAX_INTEGER_DIGITS} digits"

BINARY: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
UNARY: dict[type[ast.AST], Callable[[Any], Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
}
BUILTINS: dict[str, Any] = {each.__name__: each for each in (abs, bool, float, int, len, max, min)}

_MEMBERS: dict[type, tuple[str, ...]] = {
    Value: ("type", "dtype", "shape", "valid", "T", "named", "located"),
    Body: ("args", "named"),
    Scope: ("args", "op", "regions", "results"),
    Loop: ("induction_var", "carried_args"),
    Branch: ("else_",),
    While: ("before", "after"),
}
_SEQUENCES = (str, list, tuple)


class OutsideError(Exception):
    """Python that the reader does not take, though it may run."""


class MistakeError(Exception):
    """Python that would fail if it ran."""


class LimitError(Exception):
    pass


class Api:
    """Stands for the module `ptodialect.ops`."""

    def __repr__(self) -> str:
        return "the module ops"


def member(owner: object, name: str) -> Any:
    """`owner.name`, for the documented names alone."""
    if isinstance(owner, Api):
        if (found := namespace.lookup(name)) is None:
            raise MistakeError(f"ops has no '{shortened(name)}'{namespace.advice_on(name)}")
        return found
    if isinstance(owner, ModuleType):
        dialect = owner.__name__.rpartition(".")[2]
        return _chosen(f"ops.{dialect}", name, namespace.builders_in(dialect))
    if isinstance(owner, type) and issubclass(owner, Case):
        return _chosen(f"ops.{owner.__name__}", name, dict(owner.__members__))
    allowed = [each for cls, names in _MEMBERS.items() if isinstance(owner, cls) for each in names]
    if name not in (owner.FIELDS if isinstance(owner, Record) else allowed):
        raise OutsideError(f"the attribute '{shortened(name)}' of {shown(owner)}")
    return getattr(owner, name)


def _chosen(owner: str, name: str, members: dict[str, Any]) -> Any:
    if name not in members:
        meant = closest(name, members)
        raise MistakeError(f"{owner} has no '{shortened(name)}'" + f"; did you mean '{meant}'?" * bool(meant))
    return members[name]


def _is_simple(value: object) -> bool:
    return isinstance(value, int | float | Value) or (isinstance(value, str) and len(value) < 1000)


def check_call(function: Any, args: Sequence[object], keywords: Collection[str]) -> None:
    """Builders check their own arguments. Anything else may only be called on small, plain values."""
    if not callable(function):
        raise MistakeError(f"cannot call {shown(function)}")
    is_enum = isinstance(function, type) and issubclass(function, Case)
    if is_enum or function in BUILTINS.values():
        items = (item for each in args for item in (each if isinstance(each, list | tuple) else [each]))
        if keywords or (is_enum and len(args) != 1) or not (function is len or all(map(_is_simple, items))):
            raise OutsideError(
                f"{function.__name__} on anything but numbers, short strings and lists of them"
            )
    elif isinstance(function, type):
        raise OutsideError(f"a call of the class {function.__name__}")


def bounded(value: Any) -> Any:
    if isinstance(value, int) and abs(value) > MAX_INTEGER:
        raise LimitError(_LONG_INTEGER)
    if isinstance(value, complex):
        raise OutsideError("a complex number")
    return value


def compute(sort: type[ast.AST], lhs: Any, rhs: Any) -> Any:
    """Apply a binary operator, once it is certain that the result is small."""
    if sort not in BINARY:
        raise OutsideError("this operator")
    if isinstance(lhs, _SEQUENCES) or isinstance(rhs, _SEQUENCES):
        _check_sequences(sort, lhs, rhs)
    elif not all(isinstance(side, int | float | Value | Affine) for side in (lhs, rhs)):
        raise OutsideError(f"an operator on {shown(lhs)} and {shown(rhs)}")
    elif isinstance(lhs, int) and isinstance(rhs, int):
        growth: dict[type[ast.AST], int] = {
            ast.Pow: (abs(lhs).bit_length() - 1) * rhs,
            ast.LShift: rhs * bool(lhs),
        }
        if growth.get(sort, 0) > MAX_INTEGER.bit_length() and rhs > 0:
            raise LimitError(_LONG_INTEGER)
    return bounded(BINARY[sort](lhs, rhs))


def _check_sequences(sort: type[ast.AST], lhs: Any, rhs: Any) -> None:
    sequence, other = (lhs, rhs) if isinstance(lhs, _SEQUENCES) else (rhs, lhs)
    if sort is ast.Mult and isinstance(other, int):
        length = len(sequence) * other
    elif isinstance(other, _SEQUENCES) and (
        sort is ast.Add or (sort in (ast.Eq, ast.NotEq) and isinstance(lhs, str))
    ):
        length = len(sequence) + len(other)
    else:
        raise OutsideError(f"this operator on {shown(lhs)} and {shown(rhs)}")
    if length > MAX_COMPUTED_LENGTH:
        raise LimitError(f"a computed list or string has at most {MAX_COMPUTED_LENGTH} items")
