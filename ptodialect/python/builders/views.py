"""Views and windows: `make_tensor_view`, and what `.shape`, `.valid`, `.T` and slices do on a value."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Operation, SSAValue, TypeAttribute

from ptodialect.ir.conv_tiles import ConvLayout
from ptodialect.ir.enums import Layout
from ptodialect.ir.facets import element_of, literal_integer, shape_of, valid_shape_of
from ptodialect.ir.op import Op
from ptodialect.ir.ops.allocation import AllocTileOp
from ptodialect.ir.ops.tile_views import GetValidShapeOp, SetValidShapeOp, SubViewOp, TReshapeOp
from ptodialect.ir.ops.views import GetTensorViewDimOp, MakeTensorViewOp, PartitionViewOp
from ptodialect.ir.tiles import TileBufType
from ptodialect.ir.types import TensorViewType
from ptodialect.ir.wording import counted
from ptodialect.python.builders.caller import KindError, wrong_kind, wrong_value
from ptodialect.python.builders.cursor import SUM_OPS, bypass, cursor
from ptodialect.python.builders.derived import build
from ptodialect.python.builders.literals import Attrs
from ptodialect.python.builders.signatures import NO_MATCH, checked, form_of
from ptodialect.python.builders.value import INDEX, INTEGER, Value, sort_of

Index = Value | int

_BOUND = form_of(Index | None)
# A bound is a short expression. This keeps the work on a long chain of sums constant.
_DEEPEST_BOUND = 6


def _built(cls: type[Op], **arguments: Any) -> Value:
    return Value(build(cls, arguments).results[0])


def _is(extent: Index, number: int) -> bool:
    return isinstance(extent, int) and extent == number


def _plain(value: SSAValue) -> Index:
    return Value(value) if (number := literal_integer(value)) is None else number


def contiguous_strides(shape: Sequence[Index]) -> list[Index]:
    strides: list[Index] = [1] if shape else []
    for extent in reversed(shape[1:]):
        strides.append(extent if _is(strides[-1], 1) else strides[-1] * extent)
    return strides[::-1]


def is_transposed(shape: Sequence[Index], strides: Sequence[Index]) -> bool:
    """Whether Python's numbers say that columns are adjacent in memory, and rows are not."""
    if len(shape) < 2 or len(strides) < 2:
        return False
    return _is(strides[-2], 1) and not _is(strides[-1], 1) and not _is(shape[-1], 1)


@checked
def make_tensor_view(
    ptr: Value,
    *,
    shape: Sequence[Value | int] = (),
    strides: Sequence[Value | int] | None = None,
    layout: Layout | ConvLayout | str | None = None,
    type: TypeAttribute | None = None,
    attrs: Attrs | None = None,
    loc: LocationAttr | None = None,
) -> Value:
    """See the memory at `ptr` as a tensor. `shape` and `strides` count elements.

    Without `strides` it is contiguous, row by row. Strides that end in `1, n` give it the layout "dn".
    A convolution's layout, such as "nc1hwc0", goes into the type.
    """
    strides = contiguous_strides(shape) if strides is None else strides
    if layout in tuple(ConvLayout) and type is None:
        layout, type = None, TensorViewType((None,) * len(shape), element_of(ptr.type), layout=layout)
    elif layout is None and getattr(type, "layout", None) is None and is_transposed(shape, strides):
        layout = Layout.DN
    fields = {"ptr": ptr, "shape": shape, "strides": strides, "layout": layout}
    return _built(MakeTensorViewOp, **fields, type=type, attrs=attrs, loc=loc)


# Shapes


def _filled(static: Sequence[int | None] | None, given: Sequence[Any]) -> tuple[Any, ...]:
    """The type's extents, with the operand that was given for each `?`."""
    if static is None or len(given) != len(static):
        return tuple(static or ())
    return tuple(
        _plain(operand) if extent is None and operand is not None else extent
        for extent, operand in zip(static, given, strict=True)
    )


def shape(value: Value) -> tuple[Any, ...]:
    op = value.ssa.owner
    given = (
        op.shape if isinstance(op, MakeTensorViewOp) else op.sizes if isinstance(op, PartitionViewOp) else ()
    )
    return _filled(shape_of(value.type), given)


def valid(value: Value) -> tuple[Any, ...]:
    if not isinstance(value.type, TileBufType):
        return shape(value)
    op = value.ssa.owner
    setters = [use.operation for use in value.ssa.uses if isinstance(use.operation, SetValidShapeOp)]
    sources = [op, *setters] if isinstance(op, AllocTileOp | SubViewOp) else setters
    # `.T` sets it at once. After any other change, only the running kernel knows it.
    is_settled = len(sources) == 1 and (not setters or setters[0].prev_op is op)
    given = (sources[0].valid_row, sources[0].valid_col) if is_settled else ()
    return _filled(valid_shape_of(value.type), given)


def _swapped(items: Sequence[SSAValue]) -> list[Value]:
    return list(map(Value, (*items[:-2], items[-1], items[-2])))


def transposed(value: Value) -> Value:
    op = value.ssa.owner
    if isinstance(value.type, TileBufType):
        return _transposed_tile(value, value.type)
    bypass(value.ssa)
    if isinstance(op, PartitionViewOp) and len(op.sizes) == len(op.offsets) >= 2:
        source = transposed(Value(op.source))
        return _built(PartitionViewOp, source=source, offsets=_swapped(op.offsets), sizes=_swapped(op.sizes))
    if not (isinstance(op, MakeTensorViewOp) and len(op.shape) == len(op.strides) >= 2):
        takes = "a tile, or a view of two or more axes from ops.make_tensor_view"
        raise wrong_kind("what is transposed", takes, value)
    if (layout := op.layout or op.result.type.layout) not in (None, Layout.ND, Layout.DN):
        raise wrong_value("the view's layout", "nd or dn", str(layout))
    fields = {"ptr": Value(op.ptr), "shape": _swapped(op.shape), "strides": _swapped(op.strides)}
    down, across = map(literal_integer, op.strides[-2:])
    by_columns = down == 1 != across if layout is None else layout is Layout.DN
    return _built(MakeTensorViewOp, **fields, layout=Layout.ND if by_columns else Layout.DN)


def _transposed_tile(tile: Value, type: TileBufType) -> Value:
    if None not in type.valid:
        return _built(TReshapeOp, src=tile, type=type.transposed())
    rows, cols = valid(tile)
    # In a loop, a later `set_validshape` may come round to this place.
    if rows is None or cols is None or cast(Operation, tile.ssa.owner).parent is not cursor().block:
        rows, cols = map(Value, build(GetValidShapeOp, {"source": tile}).results)
    result = _built(TReshapeOp, src=tile, type=type.transposed().replace(valid=(None, None)))
    build(SetValidShapeOp, {"source": result, "valid_row": cols, "valid_col": rows})
    return result


# Slices


def _terms(bound: Index, depth: int = _DEEPEST_BOUND) -> Counter[SSAValue | None]:
    """A bound as a sum: the factor of each term, and under None the constant."""
    if isinstance(bound, int):
        return Counter({None: bound})
    op = bound.ssa.owner
    if (number := literal_integer(bound.ssa)) is not None:
        return _terms(number)
    if depth and isinstance(op, Operation) and op.name in SUM_OPS:
        first, *others = (_terms(Value(operand), depth - 1) for operand in op.operands)
        if op.name == "arith.muli":
            for factor, other in ((first, others[0]), (others[0], first)):
                if factor.keys() == {None}:
                    return Counter({term: count * factor[None] for term, count in other.items()})
        elif others or bound.type == INDEX:
            (first.subtract if op.name == "arith.subi" else first.update)(*others)
            return first
    return Counter({bound.ssa: 1})


def _length(start: Index, stop: Index) -> Index:
    """`stop - start`, with no arithmetic where the bounds already say it."""
    if _is(start, 0) and (isinstance(stop, int) or stop.type == INDEX):
        return stop
    if isinstance(stop, Value):
        bypass(stop.ssa)
        if isinstance(op := stop.ssa.owner, Operation) and op.name == "arith.addi" and stop.type == INDEX:
            lhs, rhs = op.operands
            if lhs is start.ssa if isinstance(start, Value) else literal_integer(lhs) == start:
                return Value(rhs)
    terms = _terms(stop)
    terms.subtract(_terms(start))
    left = [(term, factor) for term, factor in terms.items() if term is not None and factor]
    if not left:
        return terms[None]
    return Value(left[0][0]) if left == [(left[0][0], 1)] and not terms[None] else stop - start


def _bound(given: object) -> Index | None:
    bound: Index | None = _BOUND.convert(given)
    if bound is NO_MATCH or (isinstance(bound, Value) and sort_of(bound.type) != INTEGER):
        raise wrong_kind("a bound", "an int or an integer value", given)
    if isinstance(bound, int) and bound < 0:
        raise wrong_value("a bound", "counted from the start", bound)
    return bound


def _span(value: Value, axis: int, extent: Index | None, key: object) -> tuple[Index, Index]:
    """The offset and the size along one axis."""
    if not isinstance(key, slice):
        if (offset := _bound(key)) is None:
            raise wrong_kind("an index", "a slice, an int or an integer value", key)
        return offset, 1
    if key.step is not None:
        raise wrong_value("the step", "left out, as a window has the strides of its source", key.step)
    start, stop = _bound(0 if key.start is None else key.start), _bound(key.stop)
    assert start is not None
    if stop is not None:
        size = _length(start, stop)
    else:
        stop = _built(GetTensorViewDimOp, tensor_view=value, dim_index=axis) if extent is None else extent
        size = stop if _is(start, 0) else stop - start
    if isinstance(size, int) and size <= 0:
        raise wrong_value(f"the size along axis {axis}", "positive", size)
    return start, size


def sliced(value: Value, key: object) -> Value:
    op = value.ssa.owner
    if not (isinstance(value.type, TileBufType | TensorViewType) or isinstance(op, PartitionViewOp)):
        raise wrong_kind("what is sliced", "a tile, a tensor view or a slice of one", value)
    keys, extents = key if isinstance(key, tuple) else (key,), shape(value)
    if not extents or len(keys) > len(extents):
        raise KindError(f"{value!r} has {counted(len(extents), 'dimension')}, but {len(keys)} are sliced")
    keys += (slice(None),) * (len(extents) - len(keys))
    spans = [_span(value, axis, extents[axis], each) for axis, each in enumerate(keys)]
    offsets, sizes = zip(*spans, strict=True)
    if isinstance(value.type, TileBufType):
        return _built(SubViewOp, source=value, offsets=offsets, sizes=list(map(_static, sizes)))
    if isinstance(op, PartitionViewOp):
        bypass(value.ssa)
        pairs = zip(map(_plain, op.offsets), offsets, strict=True)
        value, offsets = (
            Value(op.source),
            tuple(b if _is(a, 0) else a if _is(b, 0) else a + b for a, b in pairs),
        )
    return _built(PartitionViewOp, source=value, offsets=offsets, sizes=sizes)


def _static(size: Index) -> int:
    if (number := size if isinstance(size, int) else literal_integer(size.ssa)) is None:
        advice = "ops.subview takes valid_row and valid_col for a part of it"
        raise wrong_kind("the size of a tile's slice", "a constant", size, advice)
    return number
