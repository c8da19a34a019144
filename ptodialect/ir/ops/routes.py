"""Words for ops that carry data from one memory to another."""

from collections.abc import Mapping, Sequence

from xdsl.ir import SSAValue

from ptodialect.ir.enums import CompactMode, ReluPreMode, Space
from ptodialect.ir.op import Op
from ptodialect.ir.rules.logic import described, doubtful, is_a3, on_a3, require, surely, when
from ptodialect.ir.rules.surroundings import Behind
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import dst, full_precision, lives_in, src
from ptodialect.ir.target import Arch
from ptodialect.ir.wording import either

fp, pre_quant_scalar, relu_pre_mode = map(Ref, ("fp", "pre_quant_scalar", "relu_pre_mode"))


def goes(source: Space, *targets: Space) -> Rule:
    rule = (src.space == source) & dst.space.among(*targets)
    return described("the route", f"from {source} to {either(targets)}", rule)


def is_compact(tile: SSAValue) -> bool:
    return getattr(tile.type, "compact", None) is CompactMode.NORMAL


class AccumulatorReader(Op):
    """An op that may read a tile in acc.

    A product spaces its columns of boxes by its valid rows, rounded up to 16, whatever its type says.
    """

    def reads_packed(self, arch: Arch) -> bool:
        """Whether the op assumes that pitch for the tile's valid rows, and not that of all its rows."""
        raise NotImplementedError


def unless_vpto(*rules: Rule) -> Rule:
    """Demands of the library that ptoas's other back end, which is for A5 alone, does not make."""
    return when(is_a3, *rules, otherwise=doubtful(*rules))


def as_written(tile: Term) -> Term:
    """An operand's type with its `?`s, which is all that the library's compile-time checks see."""
    return Behind("{}", lambda value: value.type, tile)


def one_element(tile: Term) -> Rule:
    """The library moves such a tile on the scalar pipe, if its type says so."""
    return surely((tile.valid_rows == 1) & (tile.valid_cols == 1))


def routes(table: Mapping[tuple[Space, Space], Sequence[Rule]]) -> Rule:
    """The pairs of memories that `src` and `dst` may be in, each with the rules of that route."""
    targets: dict[Space, list[Space]] = {}
    for source, target in table:
        targets.setdefault(source, []).append(target)
    return require(
        src.space.among(*targets),
        *(when(src.space == source, dst.space.among(*allowed)) for source, allowed in targets.items()),
        *(when(goes(*route), *rules) for route, rules in table.items() if rules),
    )


# Data that leaves acc can be scaled, by column (`fp`) or as a whole, and rectified on the way.
quantizes = fp.present | pre_quant_scalar.present
rectifies = relu_pre_mode.called("reluPreMode") != ReluPreMode.NO_RELU
fixpipe_options = require(
    when(fp.present, pre_quant_scalar.absent, lives_in(Space.SCALING, fp), on_a3(full_precision(fp))),
    when(quantizes, lives_in(Space.ACC, src)),
    when(rectifies, lives_in(Space.ACC, src)),
)
