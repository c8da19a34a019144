"""Where tiles come from, and what a tile's type and address must be like to exist in memory."""

from itertools import pairwise
from typing import Any

from ptodialect.ir.conv_tiles import ConvTileConfigAttr
from ptodialect.ir.elements import bytes_of
from ptodialect.ir.enums import BLayout, CompactMode, SLayout, Space
from ptodialect.ir.fields import changes, gives, operand, optional, prop
from ptodialect.ir.hardware import BLOCK_BYTES, base_alignment
from ptodialect.ir.kinds import CONV_TILE, DATA, I64, INDEX, MULTI_TILE, TILE
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.conv_operands import configured, is_conv
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.properties import I64_ARRAY, Instances
from ptodialect.ir.rules.logic import advise, choose, known, level, require, unless, when
from ptodialect.ir.rules.site import Site
from ptodialect.ir.rules.surroundings import Around, has_attribute
from ptodialect.ir.rules.terms import Derived, Ref, Rule, Term, Test, first_breach
from ptodialect.ir.rules.vocabulary import full_precision
from ptodialect.ir.target import Arch
from ptodialect.ir.tiles import MultiTileBufType, TileBufType

PLANNED_ADDRESSES = "pto.multi_buffer_addrs"
"""The attribute in which ptoas's memory planner leaves the address of each slot."""

_addr, _valid_row, _valid_col = map(Ref, ("addr", "valid_row", "valid_col"))


def box_rows(tile: Term) -> Term:
    narrow = (tile.fractal == 512) & (tile.slayout == SLayout.COL_MAJOR)
    return choose((narrow, BLOCK_BYTES // tile.itemsize), otherwise=16).called("the box height")


def box_cols(tile: Term) -> Term:
    narrow = (tile.fractal == 512) & (tile.slayout == SLayout.ROW_MAJOR)
    width = choose((tile.fractal == 32, 2), (narrow, BLOCK_BYTES // tile.itemsize), otherwise=16)
    return width.called("the box width")


def whole_bytes(tile: Term) -> Rule:
    return Test("an integer or a float of at least one byte", lambda name: bool(bytes_of(name)), tile.dtype)


def storable(tile: Term) -> Rule:
    """Lines fill whole blocks, or boxes fill the tile."""

    def whole_blocks(extent: Term, line: str) -> Rule:
        size = (extent * tile.itemsize).called(f"the size in bytes of {line}")
        return when(
            tile.of("fp4"), size.multiple_of(BLOCK_BYTES // 2), otherwise=size.multiple_of(BLOCK_BYTES)
        )

    return require(
        whole_bytes(tile),
        when(
            tile.slayout == SLayout.NONE_BOX,
            when(
                tile.blayout == BLayout.ROW_MAJOR,
                whole_blocks(tile.cols, "a row"),
                otherwise=whole_blocks(tile.rows, "a column"),
            ),
            otherwise=(
                when(tile.fractal == 512, tile.itemsize.among(1, 2, 4, 8, 16, 32)),
                unless(
                    (tile.space == Space.VEC) | (tile.fractal == 32) | (tile.rows == 1),
                    tile.rows.multiple_of(box_rows(tile)),
                ),
                tile.cols.multiple_of(box_cols(tile)),
            ),
        ),
    )


_STORABLE = storable(Ref("tile"))


def is_storable(tile: TileBufType) -> bool:
    """Whether memory can hold a tile of this shape and layout. Both architectures agree."""
    return first_breach([_STORABLE], Site(Arch.A3, {"tile": tile})) is None


def _aligned(tile: Term) -> Rule:
    alignment = Derived("the alignment of {}", base_alignment, tile.space)
    return require(_addr.constant >= 0, _addr.constant.multiple_of(alignment))


def _allocates(tile: Term) -> Rule:
    extents = ((tile.valid_rows, _valid_row), (tile.valid_cols, _valid_col))
    return require(
        _aligned(tile),
        *(when(known(extent), given.absent, otherwise=given.present) for extent, given in extents),
        advise(
            "at level3 the kernel places its own tiles; at level1 and level2 ptoas does",
            when(level == 3, _addr.present, otherwise=_addr.absent),
        ),
    )


def _planned(op: Op) -> Any:
    attribute = op.attributes[PLANNED_ADDRESSES]
    return I64_ARRAY.decode(attribute) if I64_ARRAY.accepts(attribute) else attribute


def _spaced(addresses: tuple[int, ...], size: int) -> bool:
    return min(addresses) >= 0 and all(low + size <= high for low, high in pairwise(sorted(addresses)))


class Allocation(Op):
    """On-chip storage at `addr`, or where ptoas's planner puts it.

    `valid_row` and `valid_col` give the valid extents that the type leaves as `?`.
    """

    addr = optional(operand(I64))
    valid_row = optional(operand(INDEX))
    valid_col = optional(operand(INDEX))
    result = gives(TILE | MULTI_TILE | CONV_TILE)
    syntax = "[? addr = %addr?][? valid_row = %valid_row?][? valid_col = %valid_col?]{attrs} : !result"
    purity = Purity.CREATES

    @property
    def tile_type(self) -> TileBufType:
        """The type of the tile, of each slot, or of a convolution tile's blocks."""
        return self.result.type.storage

    @property
    def slots(self) -> int:
        """How many tiles are allocated."""
        type = self.result.type
        return type.count if isinstance(type, MultiTileBufType) else 1


class AllocTileOp(Allocation):
    """Allocate a tile, at the byte address `addr` if that is given. Its contents are undefined.

    `valid_row` and `valid_col` give the valid extents that the type leaves as `?`. A convolution tile has
    no `?`, and carries `config` to the ops that unfold it.
    """

    name = "pto.alloc_tile"
    config = optional(prop(Instances(ConvTileConfigAttr, "a #pto.conv_tile_config")))
    result = gives(TILE | CONV_TILE)
    rules = require(
        special_case(is_conv(result), configured, usually=storable(result) & config.absent),
        _allocates(result),
    )


_slot = Ref("result").part("slot").called("the slot")
_addresses = Around(PLANNED_ADDRESSES, _planned)


class AllocMultiTileOp(Allocation):
    """Allocate several tiles of one type, one after another, for `pto.multi_tile_get` to pick from."""

    name = "pto.alloc_multi_tile"
    result = gives(MULTI_TILE)
    rules = require(
        full_precision(_slot),
        _slot.compact != CompactMode.ROW_PLUS_ONE,
        storable(_slot),
        _allocates(_slot),
        when(
            has_attribute(PLANNED_ADDRESSES),
            _addr.absent,
            Test("an array<i64>", lambda addresses: isinstance(addresses, tuple), _addresses),
            _addresses.count == result.part("count"),
            Test("addresses from 0 up, at least {} apart", _spaced, _addresses, _slot.nbytes),
        ),
        advise(
            "only ptoas's memory planner writes that attribute",
            when(level.present, ~has_attribute(PLANNED_ADDRESSES)),
        ),
    )

    @property
    def planned_addresses(self) -> tuple[int, ...] | None:
        """The address of each slot, where ptoas's planner has chosen them."""
        return tuple(_planned(self)) if PLANNED_ADDRESSES in self.attributes else None


class DeclareTileOp(Op):
    """A tile with no storage yet. `pto.tassign` or `pto.tpop` gives it some."""

    name = "pto.declare_tile"
    tile = gives(DATA)
    syntax = "{attrs} -> !tile"
    purity = Purity.CREATES


class TAssignOp(Op):
    """Move a tile to the byte address `addr`, copying nothing. The result is the same tile."""

    name = "pto.tassign"
    tile = changes(TILE | CONV_TILE)
    addr = operand(I64)
    result = gives(TILE | CONV_TILE, infer=tile)
    syntax = "%tile, %addr{attrs} : !tile -> !result"
    rules = require(
        result == tile,
        _aligned(tile),
        advise("at level1 and level2 ptoas places the tiles", level == 3),
    )
