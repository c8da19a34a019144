"""The values that need no variable, because they have one use and no name of their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import count, takewhile

from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsolatedFromAbove

from ptodialect._xdsl import exact_name
from ptodialect.printers.mlir.names import Names


def temporaries(root: Operation) -> set[SSAValue]:
    """A number is no name, as long as MLIR text would give the value that very number anyway."""
    found: set[SSAValue] = set()
    printed = Names(root).values
    for op in root.walk():
        if _has_one_use_nearby(op) and exact_name(op.results[0]) is None:
            found.add(op.results[0])
        elif op.name == "func.func" and not op.results and _is_numbered_in_order(op, printed):
            found.update(_renumbered_alike(op, printed))
    return found


def _has_one_use_nearby(op: Operation) -> bool:
    if len(op.results) != 1 or op.regions or not op.results[0].has_one_use():
        return False
    return next(iter(op.results[0].uses)).operation.parent is op.parent


def _is_numbered_in_order(function: Operation, printed: dict[int, str]) -> bool:
    """Whether all the new numbers that the printer needs here go to nameless results, from the top down."""
    defined: set[SSAValue] = set()
    for op in function.walk():
        args = [arg for region in op.regions for block in region.blocks for arg in block.args]
        named = op.results if any(map(exact_name, op.results)) else ()
        spelled = ((_bare(printed, value), exact_name(value)) for value in (*args, *named))
        is_isolated = op is not function and op.has_trait(IsolatedFromAbove, value_if_unregistered=False)
        if (
            is_isolated
            or not defined.issuperset(op.operands)
            or any(a.isdigit() and a != b for a, b in spelled)
        ):
            return False
        defined.update(args, op.results)
    return True


def _bare(printed: dict[int, str], value: SSAValue) -> str:
    return printed[id(value)][1:].partition("#")[0]


def _renumbered_alike(function: Operation, printed: dict[int, str]) -> Iterator[SSAValue]:
    """The printer numbers nameless values in order, each with the lowest number that no value has."""
    ops = [op for op in function.walk() if op.results]
    args = (
        arg
        for op in function.walk()
        for region in op.regions
        for block in region.blocks
        for arg in block.args
    )
    holders = Counter(
        _bare(printed, value) for value in (*args, *(each for op in ops for each in op.results))
    )
    below_a_gap = {name: int(name) for name in takewhile(holders.__contains__, map(str, count()))}
    nameless = [
        int(_bare(printed, op.results[0])) for op in reversed(ops) if exact_name(op.results[0]) is None
    ]
    last = -1
    for op in ops:
        if (name := exact_name(op.results[0])) is None:
            last = nameless.pop()
            continue
        number, following = below_a_gap.get(name, -1), nameless[-1] if nameless else len(holders)
        if last < number < following and holders[name] == 1 and _has_one_use_nearby(op):
            last = number
            yield op.results[0]
