"""Placing the MX scales of a product's factor."""

from collections.abc import Iterator

from xdsl.ir import Operation

from ptodialect.ir.effects import Access, AccessMode, Effect
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.op import Core
from ptodialect.ir.ops.base import ScaleBinding
from ptodialect.ir.ops.matmul import MX_GROUP, Product, sized
from ptodialect.ir.rules.logic import is_a5, require, when
from ptodialect.ir.rules.surroundings import placed
from ptodialect.ir.rules.vocabulary import ceil_div, lives_in
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import Doubted


class TGetScaleAddrOp(ScaleBinding):
    """Bind `dst` to the address at which the cube unit looks for the MX scales of `src`. No data moves."""

    name = "pto.tget_scale_addr"
    src, dst = ScaleBinding.src, ScaleBinding.dst
    runs_on = Pipe.S
    affinity = Core.CUBE
    history = (
        Doubted(
            "0.70",
            "of a tile that a product has read since it was filled",
            placed("so", lambda op: isinstance(op.last_use, Product)),
            instead="keep the earlier binding, or fill the tile again first",
        ),
    )

    @property
    def last_use(self) -> Operation | None:
        """The nearest earlier op of the block that is given `dst`."""
        earlier = self.prev_op
        while earlier is not None and self.dst not in earlier.operands:
            earlier = earlier.prev_op
        return earlier

    @property
    def follows_move(self) -> bool:
        """Whether `dst` was last filled from mat. ptoas then binds it before that move."""
        earlier = self.last_use
        return earlier is not None and earlier.name == "pto.tmov" and earlier.operands[0] is not self.dst

    def effects(self, arch: Arch) -> Iterator[Effect]:
        if self.follows_move:
            yield Access(self.dst, AccessMode.WRITE, None)

    _across, _down = ceil_div(src.valid_cols, MX_GROUP), ceil_div(src.valid_rows, MX_GROUP)
    rules = require(
        is_a5,
        src.space.among(Space.LEFT, Space.RIGHT),
        lives_in(Space.SCALING, dst),
        when(
            src.space == Space.LEFT,
            sized(dst, shape=(src.rows, _across), valid=(src.valid_rows, _across)),
            otherwise=sized(dst, shape=(_down, src.cols), valid=(_down, src.valid_cols)),
        ),
    )
