"""Where the loads and stores of virtual vectors go, and the bytes that they touch."""

from __future__ import annotations

from typing import Any, NamedTuple

from xdsl.ir import SSAValue

from ptodialect.ir.effects import Number, Span, plus, times
from ptodialect.ir.fields import Operand
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.addressing import RegisterAccess
from ptodialect.ir.micro.demand import WHOLE, Prefix, demanded, folded, unsigned
from ptodialect.ir.micro.geometry import ceil_div, item_bytes
from ptodialect.ir.micro.vmi.generate import GroupBroadcasting
from ptodialect.ir.micro.vmi.types import VmiType, VmiVRegType
from ptodialect.ir.target import Arch


class Rows(NamedTuple):
    """`groups` runs of `length` elements, which begin `stride` elements apart."""

    length: int
    groups: int = 1
    stride: Number = 0


class VectorAccess(RegisterAccess):
    """A load or a store of virtual vectors, which by default goes where its data says."""

    @property
    def item_bytes(self) -> int:
        return item_bytes(next(value for value in self.operands if not isinstance(value.type, VmiType)))

    @property
    def alignment(self) -> int:
        return self.item_bytes


class OffsetAccess(VectorAccess):
    """An access from `offset` elements past its pointer: to rows or, with a `block_stride`, to blocks."""

    @property
    def lane_count(self) -> int:
        """Of all the vectors that it moves."""
        vectors = self.results or self.operands
        return sum(value.type.lanes for value in vectors if isinstance(value.type, VmiVRegType))

    @property
    def broadcasts(self) -> bool:
        """Whether one element fills each group of lanes."""
        return False

    @property
    def by_blocks(self) -> bool:
        return getattr(self, "block_stride", None) is not None

    def grouping(self) -> tuple[int, Number]:
        """How many groups the lanes form, and the elements from the start of one to the next."""
        return 1, 0

    def rows(self) -> Rows:
        groups, stride = self.grouping()
        length, stride = 1 if self.broadcasts else self.lane_count // groups, folded(stride)
        return Rows(length * groups) if groups == 1 or stride == length else Rows(length, groups, stride)

    @property
    def alignment(self) -> int:
        """What holds for every instruction that ptoas may choose."""
        groups, stride = self.grouping()
        if self.by_blocks:
            return BLOCK_BYTES
        if self.broadcasts:
            return self.item_bytes
        if groups == self.lane_count:
            # A value for each group is stored by points, but loaded by blocks unless it joins a broadcast.
            users = [use.operation for result in self.results for use in result.uses]
            whole_blocks = groups > 1 and bool(users) and isinstance(folded(stride), int)
            whole_blocks = whole_blocks and not any(isinstance(user, GroupBroadcasting) for user in users)
        else:
            length, runs, _ = self.rows()
            whole_blocks = runs == 1 or length * self.item_bytes % BLOCK_BYTES == 0
        return BLOCK_BYTES if whole_blocks else self.item_bytes

    def lanes_moved(self) -> Prefix:
        if not self.results or getattr(self, "mask", None) is not None:
            return super().lanes_read() if self.by_blocks else self.lanes_read()
        return WHOLE if self.broadcasts else demanded(self, *self.results)

    def lanes_read(self) -> Prefix:
        lanes = super().lanes_read()
        # A block takes part if any of its lanes does.
        return WHOLE._replace(exact=lanes.is_whole) if self.by_blocks else lanes

    def extent(self, field: Operand[Any], arch: Arch) -> Span:
        size, lanes = self.item_bytes, self.lanes_moved()
        start = times(folded(self.operand("offset")), size)
        if self.by_blocks:
            repeat: SSAValue | None = getattr(self, "repeat_stride", None)
            start = plus(start, 0 if repeat is None else times(unsigned(repeat, 16), BLOCK_BYTES))
            blocks = ceil_div(lanes.length(self.lane_count * size), BLOCK_BYTES)
            pitch = times(unsigned(self.operand("block_stride"), 16), BLOCK_BYTES)
            return Span(start, BLOCK_BYTES, ((blocks, pitch),), lanes.exact)
        length, groups, stride = self.rows()
        if groups == 1:
            return Span(start, lanes.length(length * size), exact=lanes.exact)
        return Span(start, length * size, ((groups, times(stride, size)),), lanes.is_whole)


class PackedAccess(OffsetAccess):
    """An access to one element for each lane in the mask, with no gaps."""

    @property
    def alignment(self) -> int:
        return self.item_bytes
