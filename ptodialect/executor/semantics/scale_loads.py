"""Loading a matrix of MX scales into a tile of boxes."""

from typing import Any

from ptodialect.diagnostics import hint, warning
from ptodialect.executor.elements import Array
from ptodialect.executor.faults import by, invalid, out_of_bounds
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.remarks import remarks
from ptodialect.ir.scale_layouts import BOX_GROUPS, BOX_LINES, LOGICAL_SINCE, SCALE_LAYOUTS, UNBOXED
from ptodialect.ir.versions import HOW_TO_NAME, Version, may_predate, version_of

_BOX = BOX_LINES * BOX_GROUPS


class ScaleLoad:
    """What one `pto.tload` does. Its helpers take and give lines first, then groups."""

    def __init__(self, op: Any) -> None:
        self._op = op
        self._named = getattr(op.attributes.get("layout"), "data", None)
        self._is_logical = version_of(op) >= Version.of(LOGICAL_SINCE)
        self._is_unsure = may_predate(op, LOGICAL_SINCE) and not self._is_logical

    def __call__(self, src: View, dst: Tile) -> None:
        turn = 1 if dst.layout.lines_are_rows else -1
        if self._named in UNBOXED and self._named != src.layout:
            raise invalid(f"it names the layout {self._named}, but its view is {src.layout}")
        if src.layout in UNBOXED:
            values = _unboxed(src, turn, *(dst.rows, dst.cols)[::turn])
        else:
            values = self._boxed(src, turn)
        values = values if turn == 1 else values.T
        dst.part(0, 0, *values.shape)[...] = values.view(dst.dtype)

    def _boxed(self, src: View, turn: int) -> Array:
        (lines, groups), (tensor, origin) = src.shape[::turn], src.origin()
        down, across = -(-lines // BOX_LINES), -(-groups // BOX_GROUPS)
        skip, pitch = 0, across * _BOX
        if len(tensor.shape) == 2:
            (line, group), width = origin[::turn], tensor.shape[::turn][1]
            logical = tensor.offset - src.offset + line * width + group * BOX_LINES, width * BOX_LINES
            if self._is_logical:
                src.whole()
                if line % BOX_LINES or group % BOX_GROUPS:
                    raise invalid(
                        f"scales lie in boxes, but this window starts inside one, at {list(origin)}"
                    )
                skip, pitch = logical
            elif self._is_unsure and (logical[0] or (down > 1 and logical[1] != pitch)):
                self._warn()
        shape = (down, BOX_LINES, across, BOX_GROUPS)
        boxes = src.strided(shape, (pitch, BOX_GROUPS, _BOX, 1), skip)
        return boxes.reshape(down * BOX_LINES, across * BOX_GROUPS)

    def _warn(self) -> None:
        warn, made = remarks.get()
        if self not in made:
            made.add(self)
            message = (
                f"{self._op.name}: this run takes the window's scales to be one run of boxes, but since "
                f"{LOGICAL_SINCE} ptoas cuts them from the boxes of the whole view; name its version"
            )
            warn(warning("ptoas-version", self._op, message, hint(HOW_TO_NAME)))


def _unboxed(src: View, turn: int, lines: int, groups: int) -> Array:
    """The tile's valid shape says how much moves."""
    most_lines, most_groups = src.shape[::turn]
    if most_lines < lines or most_groups < groups:
        valid = by((lines, groups)[::turn])
        raise out_of_bounds(
            f"a tile of {valid} valid elements does not fit in a {by(src.shape)} view of {src.buffer.name}"
        )
    src.whole()
    layout = SCALE_LAYOUTS[src.layout]
    if layout.group_axis != (turn == 1):
        raise invalid(f"a view in the layout {src.layout} has the scales of the other factor")
    if groups % BOX_GROUPS:
        raise invalid(f"scales move in pairs, but each line has {groups} valid ones")
    between_lines, between_groups = src.strides[::turn]
    if layout.order == "lines":
        return src.strided((lines, groups), (between_lines, 1))
    line, group = (origin := src.origin()[1])[::turn]
    if line or group % BOX_GROUPS:
        raise invalid(
            f"a window of {src.layout} at {list(origin)} is not modelled, since ptoas finds it by the view's "
            "strides, and the library takes the two scales of a pair to be adjacent"
        )
    pairs = src.strided(
        (lines, groups // BOX_GROUPS, BOX_GROUPS), (BOX_GROUPS, BOX_GROUPS * between_groups, 1)
    )
    return pairs.reshape(lines, groups)
