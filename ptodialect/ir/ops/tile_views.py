"""Other ways to see a tile's bytes, and a tile's valid shape at run time."""

from collections.abc import Sequence

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Attribute, OpResult, SSAValue

from ptodialect.ir.enums import CompactMode, SLayout, Space
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import changes, gives, inspects, operand, optional, prop, variadic
from ptodialect.ir.kinds import INDEX, MULTI_TILE, SCALAR, TILE, Kind
from ptodialect.ir.op import Expansion, Make, Op, Purity
from ptodialect.ir.ops.allocation import AllocTileOp, DeclareTileOp, box_cols, box_rows, whole_bytes
from ptodialect.ir.ops.routes import as_written
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.properties import I64_LIST
from ptodialect.ir.rules.logic import advise, doubtful, is_a5, known, require, when
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.surroundings import Behind
from ptodialect.ir.rules.terms import Derived, Ref, Rule, Term, Test
from ptodialect.ir.rules.vocabulary import each, identical, lives_in, nn, same_dtype, same_shape, zz
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.versions import Allowed

_INTEGER_CASTS = ("arith.index_cast", "arith.extsi", "arith.extui", "arith.trunci")


def _literal_behind_casts(value: SSAValue) -> int | None:
    seen = set()
    while isinstance(value, OpResult) and value.op.name in _INTEGER_CASTS and value.op.operands:
        if value in seen:
            return None
        seen.add(value)
        value = value.op.operands[0]
    return literal_integer(value)


def _written(number: Term) -> Term:
    """The constant that ptoas sees in an operand, which it follows through integer casts."""
    return Behind("{}", _literal_behind_casts, number)


def _constant(number: Term) -> Term:
    def first(folded: int | None, written: int | None) -> int | None:
        return written if folded is None else folded

    return Derived("{}", first, number.constant, _written(number), total=True)


def _maker(value: SSAValue, *views: type[Op]) -> object:
    """What defines the tile behind any views of these classes."""
    seen = set()
    while isinstance(value.owner, views) and value not in seen:
        seen.add(value)
        value = value.owner.operands[0]
    return value.owner


def _is_own_tile(value: SSAValue) -> bool:
    return isinstance(_maker(value, TReshapeOp, BitcastOp), AllocTileOp | DeclareTileOp)


def _reshapes_local_tile(value: SSAValue) -> bool:
    # Most kernels have no pipes, and do not load their ops.
    from ptodialect.ir.ops.pipe_base import Pop

    maker = _maker(value, TReshapeOp, BitcastOp, SubViewOp)
    return isinstance(value.owner, TReshapeOp) and isinstance(maker, AllocTileOp | DeclareTileOp | Pop)


def _same_layout(source: Term, result: Term) -> Rule:
    options = ("space", "blayout", "slayout", "fractal", "pad", "compact")
    return require(*(getattr(result, option) == getattr(source, option) for option in options))


def dynamic_valid(tile: Term) -> Rule:
    return Test("?x?", lambda valid: valid == (None, None), tile.valid)


def _plain_numbers(*tiles: Term) -> Rule:
    return each(*tiles, rule=lambda tile: tile.of("int f16 bf16 f32 f64"))


def _stored_size(tile: Term) -> Term:
    """An element narrower than a byte still takes one."""
    return Derived("{}", lambda size, count: size or count, tile.nbytes, tile.volume, total=True)


def _window(
    source: Attribute, sizes: Sequence[int], given: Attribute | None, *valid: int | None
) -> Attribute | None:
    if not isinstance(source, TileBufType) or len(sizes or ()) != 2 or min(sizes) <= 0:
        return None
    extents = (None if n is None or n < 0 else min(n, size) for n, size in zip(valid, sizes, strict=True))
    return source.replace(shape=tuple(sizes), valid=tuple(sizes if given is None else extents))


def _window_extent(given: Term, size: Term, extent: Term) -> Rule:
    return when(
        given.present,
        _constant(given).between(0, size),
        identical(extent, _written(given)),
        otherwise=known(extent),
    )


class TileView(Op):
    """Its result shares bytes with its first operand, and has a valid shape of its own."""

    purity = Purity.CREATES


class MultiTileGetOp(TileView):
    """The tile in one slot of a multi-tile buffer."""

    name = "pto.multi_tile_get"
    source = operand(MULTI_TILE)
    slot = operand(INDEX)
    result = gives(TILE, infer=source.part("slot"), view_of=source)
    syntax = "%source[%slot]{attrs} : !source -> !result"
    rules = require(result == source.part("slot"), slot.constant >= 0, slot.constant < source.part("count"))


class SubViewOp(TileView):
    """The window of a tile that begins at `offsets` and has the extents `sizes`. It keeps the tile's strides.

    Its valid extents are `valid_row` and `valid_col`, or else those of the result's type.
    """

    name = "pto.subview"
    source = operand(TILE)
    offsets = variadic(operand(INDEX))
    sizes = prop(I64_LIST)
    valid_row = optional(operand(INDEX))
    valid_col = optional(operand(INDEX))
    result = gives(
        TILE,
        infer=Derived(
            "the type of {} cut to {}",
            _window,
            *(source, sizes, valid_row, valid_row.constant, valid_col.constant),
            total=True,
        ),
        view_of=source,
    )
    syntax = one_of(
        "%source[%offsets] sizes #sizes[? valid [%valid_row, %valid_col]?]{attrs} : !source -> !result",
        "%source[%offsets] sizes #sizes[? valid [%valid_row, %valid_col]?]{attrs} : !source",
    )
    rules = require(
        result.shape == sizes,
        offsets.count == 2,
        _constant(offsets[0]) >= 0,
        _constant(offsets[1]) >= 0,
        same_dtype(source, result),
        _same_layout(source, result),
        when(valid_row.present, valid_col.present, otherwise=valid_col.absent),
        _window_extent(valid_row, sizes[0], result.valid_rows),
        _window_extent(valid_col, sizes[1], result.valid_cols),
        when(
            source.slayout != SLayout.NONE_BOX,
            whole_bytes(source),
            sizes[0].multiple_of(box_rows(source)),
            sizes[1].multiple_of(box_cols(source)),
            _constant(offsets[0]).multiple_of(box_rows(source)),
            _constant(offsets[1]).multiple_of(box_cols(source)),
        ),
    )


def _gets_valid_shape(tile: SSAValue) -> bool:
    users = [use.operation for use in tile.uses]
    return not users or any(isinstance(user, SetValidShapeOp | TileView) for user in users)


class Reinterpretation(TileView):
    library = require(
        doubtful(
            advise(
                "ptoas's C++ gives the result only an address, and leaves a `?` extent uninitialised",
                known(as_written(Ref("result")).valid)
                | Test(
                    "given to a pto.set_validshape",
                    bool,
                    Behind("{}", _gets_valid_shape, Ref("result")),
                    evident=True,
                ),
            )
        )
    )


class TReshapeOp(Reinterpretation):
    """A tile's bytes under another shape, layout or element type. Nothing moves."""

    name = "pto.treshape"
    src = operand(TILE)
    result = gives(TILE, view_of=src)
    syntax = "%src{attrs} : !src -> !result"
    _plain = _plain_numbers(src, result)
    _keeps_fp4 = require(same_dtype(src, result), same_shape(src, result))
    _transposes_scales = require(
        is_a5,
        same_dtype(src, result),
        lives_in(Space.MAT, src),
        each(src, result, rule=lambda tile: (tile.fractal == 32) & (tile.compact == CompactMode.NULL)),
        (zz(src) & nn(result)) | (nn(src) & zz(result)),
        result.rows == src.cols,
        known(as_written(result).valid),
    )
    _of_fp4 = relaxed("0.72", "of fp4", _plain, to=special_case(src.of("fp4"), _keeps_fp4, usually=_plain))
    rules = require(
        special_case(src.of("f8E8M0"), usually=_of_fp4),
        special_case(
            ~src.of("f8E8M0"), usually=relaxed("0.77", "of MX scales", _plain, to=_transposes_scales)
        ),
        result.space == src.space,
        _stored_size(result) == _stored_size(src),
        when(
            src.slayout == SLayout.NONE_BOX,
            result.slayout == SLayout.NONE_BOX,
            otherwise=result.slayout != SLayout.NONE_BOX,
        ),
    )


_NUMBERS = SCALAR | Kind(
    "a vector of those", lambda type: isinstance(type, VectorType) and SCALAR.accepts(type.element_type)
)


def _lanes(value: Term) -> Term:
    return Derived(
        "the shape of {}", lambda type: type.get_shape() if isinstance(type, VectorType) else "scalar", value
    )


class BitcastOp(Reinterpretation, Expansion):
    """A tile's bytes as elements of another type, which is no wider. Nothing is converted.

    Or the bits of a scalar, or of each element of a vector, as another type of the same width.
    """

    name = "pto.bitcast"
    src = operand(TILE | _NUMBERS)
    result = gives(TILE | _NUMBERS, view_of=src)
    syntax = "%src{attrs} : !src -> !result"
    history = (Allowed("0.64", "of a scalar or a vector", ~src.is_a(TILE), instead="write arith.bitcast"),)
    _of_numbers = require(result.is_a(_NUMBERS), _lanes(result) == _lanes(src), result.bits == src.bits)
    _of_a_tile = require(
        result.is_a(TILE),
        _plain_numbers(src, result),
        advise("pto.treshape changes the shape or layout alone", result.dtype != src.dtype),
        same_shape(src, result),
        identical(result.valid, src.valid),
        _same_layout(src, result),
        _stored_size(result) <= _stored_size(src),
    )
    rules = require(when(src.is_a(TILE), _of_a_tile, otherwise=_of_numbers))

    @property
    def expands(self) -> bool:
        return not TILE.accepts(self.src.type)

    def expand(self, make: Make) -> Sequence[SSAValue]:
        return make("arith.bitcast", [self.src], [self.result.type])


class SetValidShapeOp(Op):
    """Change a tile's valid shape from here on. The data stays as it is."""

    name = "pto.set_validshape"
    source = changes(TILE)
    valid_row = operand(INDEX)
    valid_col = operand(INDEX)
    syntax = "%source, %valid_row, %valid_col{attrs} : !source"
    rules = require(
        dynamic_valid(source),
        relaxed(
            "0.77",
            "of a reshaped subview or popped tile",
            Test(
                "the result of pto.alloc_tile or pto.declare_tile, or a reshape or bitcast of one",
                bool,
                Behind("{}", _is_own_tile, source),
                evident=True,
            ),
            to=Test(
                "a tile of this function, or a reshape of one, of a popped tile or of their subviews",
                bool,
                Behind("{}", _reshapes_local_tile, source),
                evident=True,
            ),
            earliest="0.69",
        ),
        _constant(valid_row).between(0, source.rows),
        _constant(valid_col).between(0, source.cols),
    )


class GetValidShapeOp(Op):
    """A tile's valid row and column counts at this moment."""

    name = "pto.get_validshape"
    source = inspects(TILE)
    valid_row = gives(INDEX)
    valid_col = gives(INDEX)
    syntax = "%source{attrs} : !source"
    purity = Purity.OBSERVES


class ValidExtent(Op):
    src = inspects(TILE)
    result = gives(INDEX)
    syntax = "%src{attrs} : !src -> !result"
    purity = Purity.OBSERVES


class TileValidRowsOp(ValidExtent):
    """A tile's valid row count at this moment."""

    name = "pto.tile_valid_rows"


class TileValidColsOp(ValidExtent):
    """A tile's valid column count at this moment."""

    name = "pto.tile_valid_cols"
