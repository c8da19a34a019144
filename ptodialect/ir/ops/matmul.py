"""The cube unit's products: of two matrices or of a row and a matrix, plain or with MX scales."""

from collections.abc import Iterator
from typing import Any

from xdsl.ir import Operation, SSAValue

from ptodialect.ir.effects import Access, Effect, Order
from ptodialect.ir.enums import AccPhase, CompactMode, Pipe, Space
from ptodialect.ir.fields import gives, optional, prop, reads, writes
from ptodialect.ir.kinds import TENSOR
from ptodialect.ir.ops.allocation import box_cols, box_rows
from ptodialect.ir.ops.base import ScaleBinding, TileOp
from ptodialect.ir.ops.padding import TFillPadOp
from ptodialect.ir.ops.routes import as_written
from ptodialect.ir.rules.logic import advise, doubtful, first_known, is_a3, is_a5, on_a3, on_a5, require, when
from ptodialect.ir.rules.query_cache import cached_query, ops_in
from ptodialect.ir.rules.surroundings import Behind, enclosing, placed
from ptodialect.ir.rules.terms import Derived, Ref, Rule, Term, Topic
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    combinations,
    dst,
    each,
    elements,
    full_precision,
    lives_in,
    nn,
    nz,
    round_up,
    row_major,
    same_dtype,
    same_valid,
    zn,
    zz,
)
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import ForkAttribute

LARGEST_EXTENT = 4095
MX_GROUP = 32
"""The elements along K that share one scale."""

# The element types of the left factor, the right factor and the product.
TYPES = (("int8", "int8", "int32"), ("f16", "f16", "f32"), ("bf16", "bf16", "f32"), ("f32", "f32", "f32"))
A5_MATRIX_TYPES = (*TYPES, ("fp8", "fp8", "f32"), ("hif8", "hif8", "f32"))
MX_TYPES = (("f8E4M3FN f8E5M2", "f8E4M3FN f8E5M2", "f32"), ("fp4", "fp4", "f32"))

lhs, rhs, a, a_scale, b, b_scale, bias = map(Ref, ("lhs", "rhs", "a", "a_scale", "b", "b_scale", "bias"))


def accumulator(tile: Term) -> Rule:
    return lives_in(Space.ACC, tile) & full_precision(tile)


def in_cube(left: Term, right: Term) -> Rule:
    return lives_in(Space.LEFT, left) & lives_in(Space.RIGHT, right) & accumulator(dst)


def _extent(label: str, tile: Term, valid: Term, whole: Term) -> Term:
    # A field has no name until its class exists, so the label is filled in when it is shown.
    return Derived(label, lambda _, extent: extent, tile, first_known(valid, whole), topic=Topic.SHAPE)


def height(tile: Term) -> Term:
    return _extent("{0}'s height", tile, tile.valid_rows, tile.rows)


def width(tile: Term) -> Term:
    return _extent("{0}'s width", tile, tile.valid_cols, tile.cols)


def conforming(left: Term, right: Term, *, least: int = 0) -> Rule:
    """MxK times KxN is MxN. Where a valid extent is `?`, the whole extent stands in for it."""
    extents = (left.valid_rows, left.valid_cols, right.valid_cols)
    return require(
        height(dst) == height(left),
        width(dst) == width(right),
        height(right) == width(left),
        *(extent.between(least, LARGEST_EXTENT) for extent in extents),
    )


def a5_layouts(left: Term, right: Term) -> Rule:
    return nz(left, dst) & zn(right)


def one_row(left: Term, right: Term) -> Rule:
    return require(
        left.valid_rows == 1,
        dst.valid_rows == 1,
        right.valid_rows == left.valid_cols,
        dst.valid_cols == right.valid_cols,
    )


def matrix_product(left: Term, right: Term) -> Rule:
    return require(
        in_cube(left, right),
        conforming(left, right),
        on_a5(combinations((left, right, dst), *A5_MATRIX_TYPES), a5_layouts(left, right)),
    )


def row_product(left: Term, right: Term) -> Rule:
    return require(
        in_cube(left, right),
        full_precision(left, right),
        one_row(left, right),
        on_a5(conforming(left, right), a5_layouts(left, right)),
    )


bias_row = require(lives_in(Space.BIAS, bias), bias.rows == 1, same_dtype(dst, bias), on_a5(row_major(bias)))


def _rows_of_parent(tile: SSAValue) -> int | None:
    owner: Any = tile.owner
    if getattr(owner, "name", None) != "pto.subview":
        return None
    return _rows_of_parent(owner.source) or int(owner.source.type.shape[0])


def _packed_rows(tile: Term) -> Rule:
    return when(tile.valid_cols > box_cols(tile), round_up(tile.valid_rows, 16) == tile.rows)


def _packed_cols(tile: Term) -> Rule:
    return when(tile.valid_rows > box_rows(tile), round_up(tile.valid_cols, box_cols(tile)) == tile.cols)


def _is_filled_whole(factor: Term) -> Rule:
    # A move that transposes bytes packs them though the tile is not compact.
    return (factor.compact != CompactMode.NORMAL) & (factor.itemsize > 1) & (factor.rows > 1)


def whole_depth(left: Term) -> Rule:
    """ptoas widens a static valid K of low-precision factors to the whole tile."""
    short = round_up(as_written(left).valid_cols, box_cols(left)) < left.cols
    padded = placed(
        "in a function with a pto.tfillpad", lambda op: bool(ops_in(enclosing(op, "func.func"), TFillPadOp))
    )
    return when(
        left.of("fp8 fp4") & (left.rows > 1) & short,
        doubtful(
            advise("ptoas sums over all the columns of such a factor, so the rest must be zeros", padded)
        ),
    )


def cube_demands(left: Term, right: Term) -> Rule:
    return require(
        combinations((left, right, dst), *A5_MATRIX_TYPES),
        each(left, right, rule=lambda factor: ~factor.of("ui8")),
        whole_depth(left),
        doubtful(
            advise(
                "the cube unit reads a factor as packed by its valid shape; make the tile compact",
                when(_is_filled_whole(left), when(is_a3, _packed_cols(left), otherwise=_packed_rows(left))),
                when(_is_filled_whole(right), _packed_cols(right)),
            )
        ),
    )


TF32_MODE = ForkAttribute("0.70", "tf32_mode")


def _rounds_to_tf32(*tiles: Term) -> Rule:
    asked = placed("marked with a tf32_mode that counts", lambda op: TF32_MODE.heeded(op) is not None)
    return doubtful(when(asked, is_a5, elements(*tiles, a3="f32")))


class Product(TileOp):
    """The cube unit is told only m, k and n, so it takes all three tiles to be packed by those."""

    result = optional(gives(TENSOR))
    syntax = "ins(%* : !*) outs(%dst : !*){attrs}[? -> !result?]"
    runs_on = Pipe.M
    library = require(
        when(
            (dst.valid_cols > 16) & (dst.compact != CompactMode.NORMAL),
            advise(
                "a product cannot be written at the pitch of a taller accumulator; cut it by columns",
                Behind("the row count of the tile that {} is cut from", _rows_of_parent, dst) == dst.rows,
            ),
        )
    )


class Phased(Product):
    acc_phase = prop(AccPhase, "accPhase", default=AccPhase.UNSPECIFIED)

    def effects(self, arch: Arch) -> Iterator[Effect]:
        # With a phase, the matrix unit and the fixpipe wait for each other block by block.
        if self.acc_phase is not AccPhase.UNSPECIFIED:
            yield Order(Pipe.FIX, Pipe.M)
        yield from self.accesses(arch)


class Plain(Phased):
    lhs = reads()
    rhs = reads()
    dst = writes()
    library = require(cube_demands(lhs, rhs))


class Accumulating(Phased):
    acc_in = reads()
    lhs = reads()
    rhs = reads()
    dst = writes()
    rules = require(accumulator(acc_in))
    library = require(cube_demands(lhs, rhs), as_written(acc_in) == as_written(dst))
    in_place = (dst, acc_in)


class Biased(Phased):
    a = reads()
    b = reads()
    bias = reads()
    dst = writes()
    library = require(cube_demands(a, b))


class TMatmulOp(Plain):
    """Multiply two matrices: `dst = lhs @ rhs`.

    Every product reads and writes its tiles as if each were no larger than its valid boxes. Where the
    valid shape leaves boxes out, the ops that fill and read the tiles agree with that only if they are
    `compact`.
    """

    name = "pto.tmatmul"
    history = (TF32_MODE,)
    library = require(_rounds_to_tf32(lhs, rhs, dst))
    rules = require(matrix_product(lhs, rhs), on_a3(combinations((lhs, rhs, dst), *TYPES)))


class TMatmulAccOp(Accumulating):
    """Add a product to an accumulator: `dst = acc_in + lhs @ rhs`. On a device the two are the same bytes."""

    name = "pto.tmatmul.acc"
    history = (TF32_MODE,)
    library = require(_rounds_to_tf32(lhs, rhs, dst))
    rules = require(matrix_product(lhs, rhs), on_a3(full_precision(lhs, rhs)))


class TMatmulBiasOp(Biased):
    """Multiply two matrices and add a row to each row of the product: `dst = a @ b + bias`."""

    name = "pto.tmatmul.bias"
    history = (TF32_MODE,)
    library = require(_rounds_to_tf32(a, b, dst))
    rules = require(matrix_product(a, b), on_a3(combinations((a, b, dst), *TYPES)), bias_row)


class TGemvOp(Plain):
    """Multiply a row by a matrix: `dst = lhs @ rhs`."""

    name = "pto.tgemv"
    rules = require(row_product(lhs, rhs), combinations((lhs, rhs, dst), *TYPES))


class TGemvAccOp(Accumulating):
    """Add a row times a matrix to an accumulator: `dst = acc_in + lhs @ rhs`."""

    name = "pto.tgemv.acc"
    rules = require(row_product(lhs, rhs))


class TGemvBiasOp(Biased):
    """Multiply a row by a matrix and add a row: `dst = a @ b + bias`."""

    name = "pto.tgemv.bias"
    rules = require(row_product(a, b), combinations((a, b, dst), *TYPES), bias_row)


def sized(tile: Term, *, shape: tuple[Term, Term], valid: tuple[Term, Term]) -> Rule:
    return require(
        tile.rows == shape[0],
        tile.cols == shape[1],
        tile.valid_rows == valid[0],
        tile.valid_cols == valid[1],
    )


groups, valid_groups = ceil_div(a.cols, MX_GROUP), ceil_div(a.valid_cols, MX_GROUP)

scaled_matrices = require(
    a.cols.multiple_of(2 * MX_GROUP),
    b.rows.multiple_of(2 * MX_GROUP),
    sized(a_scale, shape=(a.rows, groups), valid=(a.valid_rows, valid_groups)),
    sized(b_scale, shape=(groups, b.cols), valid=(valid_groups, b.valid_cols)),
    zz(a_scale),
    nn(b_scale),
    a_scale.fractal == 32,
    b_scale.fractal == 32,
)
scaled_row = require(
    one_row(a, b),
    sized(a_scale, shape=(a.valid_rows, valid_groups), valid=(a.valid_rows, valid_groups)),
    sized(b_scale, shape=(valid_groups, b.cols), valid=(valid_groups, b.valid_cols)),
)


@cached_query
def _loads_scales(function: Operation) -> bool:
    return any(getattr(op, "loads_scales", False) for op in function.walk())


class Scaled(Product):
    a = reads()
    a_scale = reads()
    b = reads()
    b_scale = reads()
    rules = require(
        is_a5,
        in_cube(a, b),
        lives_in(Space.SCALING, a_scale, b_scale),
        combinations((a, b, dst), *MX_TYPES),
        conforming(a, b, least=1),
        a5_layouts(a, b),
    )
    library = require(whole_depth(a))

    @property
    def has_placeholder_scales(self) -> bool:
        """Where micro-ops load the scales, scale tiles that nothing fills stand for nothing."""
        users = (use.operation for tile in (self.a_scale, self.b_scale) for use in tile.uses)
        if not all(isinstance(user, Scaled | ScaleBinding) for user in users):
            return False
        function = enclosing(self, "func.func")
        return function is not None and _loads_scales(function)

    def accesses(self, arch: Arch | None = None) -> list[Access]:
        unread = (self.a_scale, self.b_scale) if self.has_placeholder_scales else ()
        return [access for access in super().accesses(arch) if access.value not in unread]


class ScaledPlain(Scaled, Phased):
    dst = writes()


class ScaledAccumulating(Scaled, Phased):
    c_in = reads()
    a = reads()
    a_scale = reads()
    b = reads()
    b_scale = reads()
    dst = writes()
    rules = require(lives_in(Space.ACC, c_in), same_dtype(dst, c_in), same_valid(dst, c_in))
    in_place = (dst, c_in)


class ScaledBiased(Scaled):
    bias = reads()
    dst = writes()
    rules = require(bias_row)


class TMatmulMxOp(ScaledPlain):
    """Multiply two MX matrices, in which each run of 32 elements along K has its own scale."""

    name = "pto.tmatmul.mx"
    rules = require(scaled_matrices)


class TMatmulMxAccOp(ScaledAccumulating):
    """Add the product of two MX matrices to the accumulator `c_in`."""

    name = "pto.tmatmul.mx.acc"
    rules = require(scaled_matrices)


class TMatmulMxBiasOp(ScaledBiased):
    """Multiply two MX matrices and add `bias` to each row of the product."""

    name = "pto.tmatmul.mx.bias"
    rules = require(scaled_matrices)


class TGemvMxOp(ScaledPlain):
    """Multiply an MX row by an MX matrix; each run of 32 elements along K has its own scale."""

    name = "pto.tgemv.mx"
    rules = require(scaled_row)


class TGemvMxAccOp(ScaledAccumulating):
    """Add an MX row times an MX matrix to the accumulator `c_in`."""

    name = "pto.tgemv.mx.acc"
    rules = require(scaled_row)


class TGemvMxBiasOp(ScaledBiased):
    """Multiply an MX row by an MX matrix and add `bias`."""

    name = "pto.tgemv.mx.bias"
    rules = require(scaled_row, bias.cols == dst.cols, same_valid(dst, bias))
