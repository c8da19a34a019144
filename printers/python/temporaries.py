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
        elif op.name == "func.func":
            found.update(_renumbered_alike(op, printed))
    return found


def _has_one_use_nearby(op: Operation) -> bool:
    if len(op.results) != 1 or op.regions or not op.results[0].has_one_use():
        return False
    return next(iter(op.results[0].uses)).operation.parent is op.parent


def _renumbered_alike(function: Operation, printed: dict[int, str]) -> Iterator[SSAValue]:
    """The printer numbers nameless values in order, each with the lowest number that no value has."""
    ops = list(function.walk())[1:]
    if any(op.regions and op.has_trait(IsolatedFromAbove, value_if_unregistered=False) for op in ops):
        return
    blocks = (block for op in (function, *ops) for region in op.regions for block in region.blocks)
    values = [
        *(result for op in ops for result in op.results),
        *(arg for block in blocks for arg in block.args),
    ]
    spelled = ((printed[id(value)][1:].partition("#")[0], exact_name(value)) for value in values)
    if any(name.isdigit() and name != own for name, own in spelled):
        return
    holders = Counter(map(exact_name, values))
    numbers = {
        name: int(name) for name in takewhile(holders.__contains__, map(str, count())) if holders[name] == 1
    }
    last = -1
    for op in ops:
        if _has_one_use_nearby(op) and (number := numbers.get(exact_name(op.results[0]) or "", -1)) > last:
            last = number
            yield op.results[0]
