"""How each MX layout arranges a matrix of scales in global memory.

A line is a row of the left factor or a column of the right one. It has a scale for each group along K.
"""

from typing import Literal, NamedTuple

from ptodialect.ir.enums import Layout

LOGICAL_SINCE, LOGICAL_EARLIEST = "0.74", "0.71"
"""From this ptoas on, a view of scales is a plain matrix, whatever its layout."""
BOX_LINES, BOX_GROUPS = 16, 2


class ScaleLayout(NamedTuple):
    group_axis: int
    unit_axis: int
    """The axis along which the view states a stride of 1."""
    order: Literal["boxes", "lines", "pairs"]
    """Boxes of 16 lines by 2 groups; line after line; or a pair of groups of every line, then the next."""

    @property
    def line_axis(self) -> int:
        return 1 - self.group_axis


SCALE_LAYOUTS: dict[str | None, ScaleLayout] = {
    Layout.MX_A_ZZ: ScaleLayout(1, 1, "boxes"),
    Layout.MX_A_ND: ScaleLayout(1, 1, "lines"),
    Layout.MX_A_DN: ScaleLayout(1, 0, "pairs"),
    Layout.MX_B_NN: ScaleLayout(0, 1, "boxes"),
    Layout.MX_B_ND: ScaleLayout(0, 1, "pairs"),
    Layout.MX_B_DN: ScaleLayout(0, 0, "lines"),
}
BOXED = (Layout.MX_A_ZZ, Layout.MX_B_NN)
UNBOXED = (Layout.MX_A_ND, Layout.MX_A_DN, Layout.MX_B_ND, Layout.MX_B_DN)
