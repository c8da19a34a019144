"""Affine expressions with only the parentheses that they need; xDSL puts them around every operation."""

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineExpr,
    AffineMap,
    AffineSet,
)


def _expression(expression: AffineExpr, *, is_factor: bool = False) -> str:
    if not isinstance(expression, AffineBinaryOpExpr):
        return str(expression)
    left, right = expression.lhs, expression.rhs
    if expression.kind is not AffineBinaryOpKind.Add:
        factors = _expression(left, is_factor=True), _expression(right, is_factor=True)
        text = f" {expression.kind.get_token()} ".join(factors)
    elif isinstance(right, AffineConstantExpr) and right.value < 0:
        text = f"{_expression(left)} - {-right.value}"
    else:
        is_sum = isinstance(right, AffineBinaryOpExpr) and right.kind is AffineBinaryOpKind.Add
        text = f"{_expression(left)} + {_expression(right, is_factor=is_sum)}"
    return f"({text})" if is_factor else text


def fits_in_64_bits(whole: AffineMap | AffineSet) -> bool:
    """MLIR holds each constant as an int64; xDSL takes any."""
    if isinstance(whole, AffineMap):
        waiting = list(whole.results)
    else:
        waiting = [side for each in whole.constraints for side in (each.lhs, each.rhs)]
    while waiting:
        if isinstance(expression := waiting.pop(), AffineBinaryOpExpr):
            waiting += expression.lhs, expression.rhs
        elif isinstance(expression, AffineConstantExpr) and not -(2**63) <= expression.value < 2**63:
            return False
    return True


def results_text(map_: AffineMap) -> str:
    return ", ".join(map(_expression, map_.results))


def map_text(map_: AffineMap) -> str:
    dimensions = ", ".join(f"d{index}" for index in range(map_.num_dims))
    symbols = ", ".join(f"s{index}" for index in range(map_.num_symbols))
    return f"affine_map<({dimensions}){f'[{symbols}]' * bool(symbols)} -> ({results_text(map_)})>"
