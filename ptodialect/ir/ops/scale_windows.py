"""The bytes of global memory that a load of MX scales reads."""

from __future__ import annotations

from typing import Any

from ptodialect.ir.effects import Formula, Number, Part, Span, plus, times
from ptodialect.ir.enums import SLayout
from ptodialect.ir.facets import dtype_of
from ptodialect.ir.ops.view_facts import layout_behind, tensor_behind
from ptodialect.ir.scale_layouts import BOX_GROUPS, BOX_LINES, LOGICAL_SINCE, SCALE_LAYOUTS, UNBOXED
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.versions import Version, version_of


def loads_scales(op: Any) -> bool:
    """Whether a `pto.tload` takes a matrix of scales into a tile of boxes."""
    tile = op.dst.type
    if not isinstance(tile, TileBufType) or tile.slayout is SLayout.NONE_BOX:
        return False
    # The scales of a one-row factor fill no box, and load as a plain row.
    lines = tile.shape[tile.slayout is SLayout.COL_MAJOR]
    return lines % BOX_LINES == 0 and dtype_of(tile) == "!pto.f8E8M0" and len(op.src.type.shape) == 2


def _units(count: Number, unit: int) -> Number:
    return Formula("divsi", plus(count, unit - 1), unit)


def _cuts(view: Any) -> list[Any]:
    """The partitions between a window and its tensor, if all can be seen and have two axes."""
    tensor, cuts = tensor_behind(view), []
    while tensor is not None and view.owner is not tensor:
        cuts.append(view.owner)
        view = view.owner.source
    return cuts if all(len(cut.offsets) == 2 for cut in cuts) else []


def bytes_loaded(op: Any) -> Span | Part | None:
    """Counted from the byte that the view's strides give as the window's first."""
    layout, cuts = layout_behind(op.src), _cuts(op.src)
    if layout in UNBOXED and SCALE_LAYOUTS[layout].order == "lines":
        return Part.VALID
    sizes = cuts[0].sizes if cuts and None in op.src.type.shape else op.src.type.shape
    is_one_run = layout not in UNBOXED and version_of(op) < Version.of(LOGICAL_SINCE)
    if not (cuts or is_one_run):
        return None
    if None in sizes:
        return Part.SOME
    turn = 1 if op.dst.type.slayout is SLayout.ROW_MAJOR else -1
    lines, groups = sizes[::turn]
    down, across = _units(lines, BOX_LINES), _units(groups, BOX_GROUPS)
    band = times(across, BOX_LINES * BOX_GROUPS)
    if is_one_run:
        return Span(0, times(down, band))
    tensor = cuts[-1].source.owner
    between_lines, between_groups = tensor.strides[::turn]
    if layout in UNBOXED:
        return Span(0, times(lines, BOX_GROUPS), ((across, times(between_groups, BOX_GROUPS)),))
    width = tensor.shape[::turn][1]
    start: Number = 0
    for line, group in (cut.offsets[::turn] for cut in cuts):
        start = plus(start, times(line, Formula("subi", width, between_lines)))
        start = plus(start, times(group, Formula("subi", BOX_LINES, between_groups)))
    return Span(start, band, ((down, times(width, BOX_LINES)),))
