"""Which few iterations of a loop show all that it does.

A guard such as `i >= 5` turns at one iteration, and splits the loop into stretches. Within a stretch, a slot
or an id such as `i % 2` repeats with a period.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd, lcm, prod
from typing import NamedTuple

from ptodialect.analysis.integers.affine import Affine, Symbol, cached_on_form

LONGEST_PERIOD = 16
MOST_TURNS = 8
_LONGEST_TAIL = 8


class Sampling(NamedTuple):
    """How a form changes with a loop's counter."""

    period: int = 1
    turns: tuple[int, ...] = ()
    """The iterations in which a comparison with a constant may give another answer than in the one before."""
    is_irregular: bool = False
    """Whether it changes other than with its period, at its turns, or once at an unknown place."""
    is_moving: bool = False
    """Whether it turns at an unknown place, as `i < n - 1` does."""
    tail: int = 0
    """How many of the loop's last iterations such a turn sets apart, where it is measured from the end."""


def _tail(x: Affine, counter: Symbol, ends: Iterable[Affine]) -> int | None:
    """How many iterations are left, at most, when `x` passes 0."""
    factor = x.coefficient(counter)
    for end in ends:
        step = end.coefficient(counter)
        if step and (offset := x.times(step).minus(end.times(factor)).known) is not None:
            left = offset // (factor * step) + 1
            return max(left, 0) if left <= _LONGEST_TAIL else None
    return None


def dependence(form: Affine, counter: Symbol, ends: tuple[Affine, ...] = ()) -> Sampling:
    return _dependence(form, counter, ends)


@cached_on_form
def _dependence(form: Affine, counter: Symbol, ends: tuple[Affine, ...]) -> Sampling:
    """`ends` are forms that grow with the counter, and reach 0 where the loop ends."""
    period, turns, is_irregular, is_moving, tail = 1, set(), False, False, 0
    forms, seen = [form], set()
    for symbol in (symbol for each in forms for symbol, _ in each.terms):
        if symbol in seen or counter not in symbol.unknowns:
            continue
        seen.add(symbol)
        name, operands = symbol.recipe or ("", ())
        if name in ("slt", "ult", "eq") and (
            factor := (x := operands[0].minus(operands[1])).coefficient(counter)
        ):
            forms.append(rest := x.minus(Affine.of(counter).times(factor)))
            if not rest.terms:
                turn, inexact = divmod(-rest.constant, factor)
                turns |= (
                    {turn, turn + 1}
                    if name == "eq" and not inexact
                    else {turn + (factor < 0 or inexact != 0)}
                )
            elif (left := _tail(x, counter, ends)) is not None:
                is_moving, tail = True, max(tail, left)
            else:
                is_moving = True
                is_irregular |= name == "eq" or counter in rest.unknowns
        elif name in ("remsi", "remui", "andi") and (modulus := operands[1].known or 0) > 0:
            period = lcm(
                period,
                _period(operands[0], 1 << modulus.bit_length() if name == "andi" else modulus, counter),
            )
        else:
            is_irregular |= symbol is counter
            forms += operands
    return Sampling(period, tuple(turns), is_irregular, is_moving, tail)


def _period(form: Affine, modulus: int, counter: Symbol) -> int:
    period = 1
    for symbol, coefficient in (term for term in form.terms if counter in term[0].unknowns):
        recipes = [
            each.recipe for each in Affine.of(symbol).symbols() if each.recipe and counter in each.unknowns
        ]
        scale = prod(
            abs(operands[1].known or 1) for name, operands in recipes if "div" in name or "rem" in name
        )
        period = lcm(period, modulus // gcd(modulus, coefficient) * scale)
    return period


def sampling(
    guards: Iterable[Affine], addresses: Iterable[Affine], counter: Symbol, ends: tuple[Affine, ...] = ()
) -> Sampling:
    """How a whole loop depends on its counter. An address may move without steering anything."""
    period, turns, is_irregular, is_moving, tail = 1, set[int](), False, False, 0
    for form, steers in (*((form, True) for form in guards), *((form, False) for form in addresses)):
        found = dependence(form, counter, ends)
        fits = lcm(period, found.period) <= LONGEST_PERIOD
        period = lcm(period, found.period) if fits else period
        turns.update(turn for turn in found.turns if turn > 0)
        is_irregular |= steers and (found.is_irregular or not fits)
        is_moving, tail = is_moving or found.is_moving, max(tail, found.tail)
    is_irregular |= len(turns) > MOST_TURNS
    return Sampling(period, tuple(sorted(turns)[:MOST_TURNS]), is_irregular, is_moving, tail)
