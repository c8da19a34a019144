"""Views of tensors in global memory."""

from collections.abc import Sequence

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind

from ptodialect.ir.enums import Layout
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import gives, operand, optional, prop, variadic
from ptodialect.ir.kinds import INDEX, PARTITION, PTR, TENSOR_VIEW, VIEW
from ptodialect.ir.op import Op, Purity
from ptodialect.ir.ops.view_facts import layout_behind, stated_layout
from ptodialect.ir.ops.view_layouts import (
    by_layout,
    has_layout,
    in_whole_boxes,
    layout_in_type,
    layout_of,
    nz_fractals,
    scale_matrix,
    scales_in_order,
    window_of_pairs,
)
from ptodialect.ir.records import Shape
from ptodialect.ir.rules.logic import every, possibly, require, surely, when
from ptodialect.ir.rules.surroundings import placed
from ptodialect.ir.rules.terms import Derived, Ref
from ptodialect.ir.rules.vocabulary import same_dtype
from ptodialect.ir.scale_layouts import BOXED, LOGICAL_EARLIEST, LOGICAL_SINCE, UNBOXED
from ptodialect.ir.types import PartitionViewType, PtrType, TensorViewType
from ptodialect.ir.versions import UNDATED, Added, Allowed, Dropped


def _dynamic_view(element: Attribute, rank: int) -> Attribute:
    return TensorViewType((None,) * rank, element)


def _partition(source: Attribute, sizes: Shape) -> Attribute | None:
    if not isinstance(source, TensorViewType | PartitionViewType) or len(sizes) != len(source.shape):
        return None
    return PartitionViewType(
        [None if (size or 0) < 0 else size for size in sizes], source.element, layout=source.layout
    )


def _extents_of(view: SSAValue) -> Sequence[SSAValue]:
    maker = view.owner
    if isinstance(maker, PartitionViewOp):
        return maker.sizes
    return maker.shape if isinstance(maker, MakeTensorViewOp) else ()


def _cuts_a_fractal(op: "PartitionViewOp") -> bool:
    """Or may cut one, since ptoas wants constants as proof."""
    if layout_behind(op.source) is not Layout.NZ:
        return False
    axes = list(zip(op.offsets, op.sizes, _extents_of(op.source), strict=False))
    constants = (map(literal_integer, axis) for axis in axes[-2:])
    return any(start != 0 or size is None or whole not in (size, None) for start, size, whole in constants)


def _leaves_constant_shape(op: "PartitionViewOp") -> bool:
    axes = zip(op.offsets, op.sizes, _extents_of(op.source), strict=False)
    constants = (tuple(map(literal_integer, axis)) for axis in axes)
    return any(size and whole is not None and (start or 0) + size > whole for start, size, whole in constants)


class _ReadsDeclaredView(MemoryEffect):
    """A pipe can point a declared view elsewhere, so equal ops on one may differ."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        fixed = all(isinstance(view.owner, MakeTensorViewOp) for view in op.operands[:1])
        return set() if fixed else {EffectInstance(MemoryEffectKind.READ, op.operands[0])}


class MakeTensorViewOp(Op):
    """See the memory at `ptr` as a tensor. `shape` and `strides` count elements.

    With an MX `layout` it is a matrix of scales, which `pto.tload` finds where that layout puts them.
    """

    name = "pto.make_tensor_view"
    ptr = operand(PTR, infer=Derived("a pointer to {}", PtrType, Ref("result").element))
    shape = variadic(operand(INDEX))
    strides = variadic(operand(INDEX))
    layout = optional(prop(Layout))
    result = gives(
        TENSOR_VIEW,
        infer=Derived("a view of {} with {} dynamic extents", _dynamic_view, ptr.element, shape.count),
        view_of=ptr,
    )
    syntax = "%ptr, shape = [%shape], strides = [%strides]{attrs} : !result"
    purity = Purity.PURE
    rules = require(
        same_dtype(ptr, result),
        shape.count == result.rank,
        strides.count == result.rank,
        layout_in_type(result) == layout,
        scale_matrix(UNBOXED),
        scales_in_order(UNBOXED),
    )
    history = (
        Added(
            LOGICAL_SINCE,
            "with a layout for scales that are not in boxes",
            surely(layout.among(*UNBOXED)),
            earliest=LOGICAL_EARLIEST,
            instead="pack the scales in 16x2 boxes, and write mx_a_zz or mx_b_nn",
        ),
        Dropped(
            "0.77",
            "with the layout mx_a_zz or mx_b_nn, of anything but a matrix of scales",
            ~possibly(scale_matrix(BOXED) & scales_in_order(BOXED)),
            earliest="0.73",
            instead="on A5, give it two axes of f8E8M0, row-major strides and an even number of groups",
        ),
        Dropped(
            "0.77",
            "with the layout nz and other extents or strides than those of fractals",
            (result.rank == 5) & has_layout(result, Layout.NZ) & ~possibly(nz_fractals),
            earliest=UNDATED,
            instead="end the shape in [16, c] and the strides in [16 * c, c, 1], where c elements take 32 "
            "bytes; the outer strides are multiples of c, and leave no overlap",
        ),
        Dropped(
            "0.68",
            "with the layout nz and a rank other than 5",
            (surely(layout == Layout.NZ) | surely(layout_in_type(result) == Layout.NZ)) & (result.rank != 5),
            earliest=UNDATED,
            instead="give it the shape [1, columns / c, rows / 16, 16, c], where c elements take 32 bytes",
        ),
    )

    @property
    def stated_layout(self) -> Layout | None:
        """What its attribute or its type says."""
        return self.layout or stated_layout(self.result.type)


class PartitionViewOp(Op):
    """The window of a view that begins at `offsets` and has the extents `sizes`."""

    name = "pto.partition_view"
    source = operand(VIEW)
    offsets = variadic(operand(INDEX))
    sizes = variadic(operand(INDEX))
    result = gives(
        PARTITION,
        infer=Derived("a window of {} with the constant {}", _partition, source, sizes.constant),
        view_of=source,
    )
    syntax = "%source, offsets = [%offsets], sizes = [%sizes]{attrs} : !source[? -> !result?]"
    purity = Purity.PURE
    history = (
        Allowed(
            "0.68",
            "of a partition",
            source.is_a(PARTITION),
            earliest=UNDATED,
            instead="cut the window from the tensor view, with the offsets added up",
        ),
        Dropped("0.61", "that leaves its view's constant shape", placed("so", _leaves_constant_shape)),
        Dropped(
            "0.68",
            "that cuts the fractals of an nz view",
            (source.rank == 5) & placed("so", _cuts_a_fractal),
            earliest=UNDATED,
            instead="keep the last two axes whole, with constant offsets and sizes",
        ),
        Dropped(
            "0.77",
            "that cuts the boxes of an mx_a_zz or mx_b_nn view",
            (source.rank == 2) & ~possibly(by_layout(source, BOXED, in_whole_boxes)),
            earliest="0.73",
            instead="start at a multiple of 16 lines and of 2 groups, and take an even number of groups",
        ),
    )
    structure = (_ReadsDeclaredView(),)
    rules = require(
        same_dtype(source, result),
        when(
            layout_in_type(result).present,
            layout_in_type(result) == layout_of(source),
        ),
        offsets.count == source.rank,
        sizes.count == source.rank,
        every(
            offsets,
            sizes,
            source.shape,
            rule=lambda offset, size, extent: require(
                offset.constant >= 0,
                size.constant > 0,
                size.constant <= extent,
                offset.constant + size.constant <= extent,
            ),
        ),
        when(
            result.rank == source.rank,
            every(sizes, result.shape, rule=lambda size, extent: extent == size.constant),
        ),
    )
    library = require(window_of_pairs)


class ViewQuery(Op):
    tensor_view = operand(VIEW)
    dim_index = operand(INDEX)
    result = gives(INDEX)
    syntax = "%tensor_view, %dim_index : !tensor_view -> !result{attrs}"
    purity = Purity.PURE


class GetTensorViewDimOp(ViewQuery):
    """A view's extent along one axis."""

    name = "pto.get_tensor_view_dim"


class GetTensorViewStrideOp(ViewQuery):
    """A view's stride along one axis, in elements."""

    name = "pto.get_tensor_view_stride"


class DeclareGlobalOp(Op):
    """A tensor view with no address yet. `pto.talloc` or `pto.tpop` points it at a slot of a pipe."""

    name = "pto.declare_global"
    entry = gives(TENSOR_VIEW)
    syntax = "{attrs} -> !entry"
    purity = Purity.CREATES
