"""How much of a register takes part in an op, as far as the definitions of masks tell.

A tail is loaded and stored with the same instructions as a whole register. Without these bounds it would
seem to race with its neighbour in memory, or to run past the end.
"""

from __future__ import annotations

from math import lcm
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue, Use

from ptodialect.ir.effects import Formula, Number, times
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.micro.geometry import bit_field, ceil_div
from ptodialect.ir.micro.types import REGISTER_BYTES

_MOST_FOLLOWED = 64


class Prefix(NamedTuple):
    """The first `lanes` lanes of `size` bytes; unless `exact`, only some of them."""

    lanes: Number
    size: int
    exact: bool = True
    capacity: int = REGISTER_BYTES
    """The bytes of all the lanes. Those of a virtual vector count as one each."""

    def length(self, whole: int, lane: int = 1) -> Number:
        """How much it takes of `whole` bytes, which are spread over the register in lanes of `lane` bytes."""
        lanes = _scaled(self.lanes, self.size, lane)
        return _scaled(lanes, whole * lane, self.capacity)

    @property
    def is_whole(self) -> bool:
        return self.exact and self.lanes == self.capacity // self.size


WHOLE = Prefix(REGISTER_BYTES, 1)
UNKNOWN = WHOLE._replace(exact=False)


def _scaled(number: Number, numerator: int, denominator: int) -> Number:
    """Rounds up."""
    if numerator % denominator == 0:
        return times(number, numerator // denominator)
    return ceil_div(times(number, numerator), denominator)


def folded(number: Number) -> Number:
    """An `int` in place of a constant operand."""
    constant = literal_integer(number) if isinstance(number, SSAValue) else None
    return number if constant is None else constant


def unsigned(value: SSAValue, bits: int) -> Number:
    return bit_field(folded(value), 0, bits)


class MaskSource:
    """An op that knows which lanes the mask that it gives may pick."""

    def picked(self) -> Prefix | SSAValue:
        """Those lanes, or a mask that picks all of them and maybe more."""
        raise NotImplementedError


class RegisterUser:
    """An op that takes registers."""

    lanewise = False
    """Whether each lane of its results comes only from the same place in its operands."""
    merges_into: int | None = None
    """The position of the operand whose lanes the result keeps where the mask is clear."""

    def lanes_read(self) -> Prefix:
        mask = getattr(self, "mask", None)
        return WHOLE if mask is None else picked_by(mask)


def picked_by(mask: SSAValue) -> Prefix:
    found: Prefix | SSAValue = mask
    for depth in range(_MOST_FOLLOWED):
        if isinstance(found, Prefix):
            return found if depth == 1 else found._replace(exact=False)
        if not isinstance(found.owner, MaskSource):
            break
        found = found.owner.picked()
    return UNKNOWN


def demanded(load: Operation, *registers: SSAValue) -> Prefix:
    """The lanes that later ops use of what `load` gives."""
    limits: set[Prefix] = set()
    pending, seen = list(registers), set[Use]()
    while pending:
        for use in pending.pop().uses:
            if use in seen:
                continue
            if len(seen) == _MOST_FOLLOWED:
                return UNKNOWN
            seen.add(use)
            if not isinstance(user := use.operation, RegisterUser):
                return WHOLE
            if use.index != user.merges_into and not (limit := user.lanes_read()).is_whole:
                limits.add(limit)
            elif user.lanewise and any(result.uses for result in use.operation.results):
                pending += use.operation.results
            else:
                return WHOLE
    if len(limits) > 1 and all(isinstance(limit.lanes, int) for limit in limits):
        whole = lcm(*(limit.capacity for limit in limits))
        return max(limits, key=lambda limit: (limit.length(whole), limit.exact))
    if len(limits) == 1 and _is_known_at((limit := limits.pop()).lanes, load):
        return limit
    return UNKNOWN if seen else WHOLE


def _is_known_at(number: Number, op: Operation) -> bool:
    if isinstance(number, int):
        return True
    if isinstance(number, Formula):
        return _is_known_at(number.left, op) and _is_known_at(number.right, op)
    owner = number.owner
    block = owner if isinstance(owner, Block) else owner.parent
    place = None if block is None else block.find_ancestor_op_in_block(op)
    return place is not None and (isinstance(owner, Block) or owner.is_before_in_block(place))
