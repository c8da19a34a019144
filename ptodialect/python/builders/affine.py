"""Affine maps and sets. Expressions are kept as they are written, never simplified."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr
from xdsl.ir import Attribute, affine
from xdsl.ir.affine import AffineBinaryOpKind as Kind

from ptodialect.python.builders.caller import wrong_kind, wrong_value
from ptodialect.python.builders.signatures import NO_MATCH, checked, form_of, reported

# xDSL prints, compares and hashes an expression by recursion.
MAX_DEPTH = 200
MAX_VARIABLES = 1 << 16


def _operator(kind: Kind, *, reflected: bool = False) -> Callable[[Affine, Affine | int], Affine]:
    def apply(self: Affine, other: Affine | int) -> Any:
        if (converted := form_of(Affine | int).convert(other)) is NO_MATCH:
            return NotImplemented
        lhs, rhs = (_lifted(converted), self) if reflected else (self, _lifted(converted))
        if kind is not Kind.Add and rhs.varies and (kind is not Kind.Mul or lhs.varies):
            raise ValueError("it can only multiply and divide by constants")
        if (depth := 1 + max(lhs.depth, rhs.depth)) > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        expression = affine.AffineBinaryOpExpr(kind, lhs.expression, rhs.expression)
        return Affine(expression, depth, max(lhs.dims, rhs.dims), max(lhs.symbols, rhs.symbols))

    return reported("affine expression", apply)


class Affine:
    """An expression in dimensions and symbols: `+`, `-`, `*`, `//`, `%` and `ceildiv`."""

    LABEL = "an affine expression"

    def __init__(
        self, expression: affine.AffineExpr, depth: int = 1, dims: int = 0, symbols: int = 0
    ) -> None:
        self.expression, self.depth, self.dims, self.symbols = expression, depth, dims, symbols

    @property
    def varies(self) -> bool:
        return bool(self.dims or self.symbols)

    __add__, __radd__ = _operator(Kind.Add), _operator(Kind.Add, reflected=True)
    __mul__, __rmul__ = _operator(Kind.Mul), _operator(Kind.Mul, reflected=True)
    __floordiv__, __rfloordiv__ = _operator(Kind.FloorDiv), _operator(Kind.FloorDiv, reflected=True)
    __mod__, __rmod__ = _operator(Kind.Mod), _operator(Kind.Mod, reflected=True)

    def __neg__(self) -> Affine:
        return self * -1

    def __sub__(self, other: Affine | int) -> Affine:
        return self + -other

    def __rsub__(self, other: int) -> Affine:
        return -self + other

    def __repr__(self) -> str:
        return self.LABEL


def _lifted(given: Affine | int) -> Affine:
    return given if isinstance(given, Affine) else Affine(affine.AffineConstantExpr(given))


def _count(parameter: str, number: int) -> int:
    if not 0 <= number <= MAX_VARIABLES:
        raise wrong_value(parameter, f"between 0 and {MAX_VARIABLES}", number)
    return number


@checked
def affine_dim(position: int) -> Affine:
    """The dimension `d<position>`."""
    return Affine(affine.AffineDimExpr(_count("position", position)), dims=position + 1)


@checked
def affine_symbol(position: int) -> Affine:
    """The symbol `s<position>`."""
    return Affine(affine.AffineSymExpr(_count("position", position)), symbols=position + 1)


@checked
def affine_ceildiv(lhs: Affine | int, rhs: Affine | int) -> Affine:
    """`lhs ceildiv rhs`."""
    return _operator(Kind.CeilDiv)(_lifted(lhs), rhs)


def _expressions(given: Sequence[Affine | int], dims: int, symbols: int) -> Iterator[affine.AffineExpr]:
    for each in map(_lifted, given):
        for name, count, used in (("dims", dims, each.dims), ("symbols", symbols, each.symbols)):
            if used > count:
                raise wrong_value(name, f"at least {used}, as the expressions use so many", count)
        yield each.expression


@checked
def affine_map(dims: int, results: Sequence[Affine | int], *, symbols: int = 0) -> Attribute:
    """`affine_map<(d0, ...)[s0, ...] -> (results)>`."""
    counts = _count("dims", dims), _count("symbols", symbols)
    return AffineMapAttr(affine.AffineMap(*counts, tuple(_expressions(results, *counts))))


@checked
def affine_set(
    dims: int, constraints: Sequence[Sequence[Affine | int | str]], *, symbols: int = 0
) -> Attribute:
    """`affine_set<...>`. Each constraint is a triple such as `(ops.affine_dim(0) - 1, ">=", 0)`."""
    counts = _count("dims", dims), _count("symbols", symbols)
    built = []
    for constraint in constraints:
        match constraint:
            case [Affine() | int() as lhs, ">=" | "<=" | "==" as relation, Affine() | int() as rhs]:
                left, right = _expressions([lhs, rhs], *counts)
                kind = affine.AffineConstraintKind(relation)
                built.append(affine.AffineConstraintExpr(kind, left, right, canonicalize=False))
            case _:
                raise wrong_kind(
                    "each constraint", "(expression, '>=', '<=' or '==', expression)", constraint
                )
    return AffineSetAttr(affine.AffineSet(*counts, tuple(built)))
