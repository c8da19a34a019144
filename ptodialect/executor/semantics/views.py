"""Tensor views and tile views: handles on memory, which move no data."""

from typing import Any

from ptodialect.executor.declarations import result_layout, result_valid_shape, tile_type
from ptodialect.executor.faults import out_of_bounds
from ptodialect.executor.machine.layout import Layout
from ptodialect.executor.machine.memory import Pointer, View
from ptodialect.executor.machine.tiles import Chip, Tile
from ptodialect.executor.registry import semantics
from ptodialect.ir.hardware import base_alignment

_RESULT = {"layout": result_layout, "valid": result_valid_shape}


@semantics("pto.make_tensor_view", role="view", given={"order": lambda op: str(op.stated_layout or "nd")})
def tensor_view(ptr: Pointer, shape: tuple[int, ...], strides: tuple[int, ...], order: str) -> View:
    return View.at(ptr, shape, strides, order)


@semantics("pto.partition_view", role="view")
def partition(source: View, offsets: tuple[int, ...], sizes: tuple[int, ...]) -> View:
    return source.partition(offsets, sizes)


def pick(items: Any, index: int, what: str) -> Any:
    if not 0 <= index < len(items):
        raise out_of_bounds(f"there is no {what} {index} among {len(items)}")
    return items[index]


@semantics("pto.get_tensor_view_dim", role="view")
def view_dim(tensor_view: View, dim_index: int) -> Any:
    return pick(tensor_view.shape, dim_index, "dimension")


@semantics("pto.get_tensor_view_stride", role="view")
def view_stride(tensor_view: View, dim_index: int) -> Any:
    return pick(tensor_view.strides, dim_index, "dimension")


def valid_or(valid: tuple[int, int], rows: int | None, cols: int | None) -> tuple[int, int]:
    """The valid shape that operands give or, where they are absent, that a type does."""
    return valid[0] if rows is None else rows, valid[1] if cols is None else cols


@semantics(
    "pto.alloc_multi_tile",
    role="control",
    given={
        **_RESULT,
        "count": lambda op: op.slots,
        "alignment": lambda op: base_alignment(op.result.type.slot.space),
    },
)
def alloc_multi_tile(
    chip: Chip,
    layout: Layout,
    count: int,
    alignment: int,
    addr: int | None,
    valid: tuple[int, int],
    valid_row: int | None,
    valid_col: int | None,
) -> list[Tile]:
    shape = valid_or(valid, valid_row, valid_col)
    if addr is None:
        return [chip.own_tile(layout, *shape) for _ in range(count)]
    stride = layout.size + -layout.size % alignment
    return [chip.tile(layout, addr + slot * stride, *shape) for slot in range(count)]


@semantics("pto.multi_tile_get", role="view")
def multi_tile_get(source: list[Tile], slot: int) -> Tile:
    tile: Tile = pick(source, slot, "slot")
    return tile.resized(tile.rows, tile.cols)


@semantics("pto.subview", role="view", given=_RESULT)
def subview(
    source: Tile,
    layout: Layout,
    offsets: tuple[int, int],
    valid: tuple[int, int],
    valid_row: int | None,
    valid_col: int | None,
) -> Tile:
    rows, cols = valid_or(valid, valid_row, valid_col)
    return source.subview(layout, *offsets, min(rows, layout.rows), min(cols, layout.cols))


@semantics(
    "pto.treshape",
    "pto.bitcast",
    role="view",
    given={"layout": result_layout, "valid": lambda op: tuple(tile_type(op.results[0].type).valid)},
)
def reinterpret(src: Tile, layout: Layout, valid: tuple[int | None, int | None]) -> Tile:
    kept = (src.rows, src.cols) if layout.shape == src.layout.shape else layout.shape
    return src.place[0].tile(layout, src.address, *valid_or(kept, *valid))


@semantics("pto.set_validshape", role="rebind")
def set_validshape(source: Tile, valid_row: int, valid_col: int) -> None:
    source.resize(valid_row, valid_col)


@semantics("pto.get_validshape", role="view")
def get_validshape(source: Tile) -> tuple[int, int]:
    return source.rows, source.cols


@semantics("pto.tile_valid_rows", role="view")
def valid_rows(src: Tile) -> int:
    return src.rows


@semantics("pto.tile_valid_cols", role="view")
def valid_cols(src: Tile) -> int:
    return src.cols


@semantics("pto.tassign", role="rebind")
def tassign(chip: Chip, tile: Tile, addr: int) -> Tile:
    tile.become(chip.tile(tile.layout, addr, tile.rows, tile.cols))
    return tile
