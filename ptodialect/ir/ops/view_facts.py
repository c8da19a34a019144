"""What the library is told about a view of global memory: its layout, and the strides that it reads."""

from math import prod
from typing import Any

from xdsl.ir import Attribute, BlockArgument, OpResult, SSAValue

from ptodialect.ir.elements import bytes_of
from ptodialect.ir.enums import Layout
from ptodialect.ir.facets import dtype_of, literal_integer
from ptodialect.ir.rules.logic import advise, when
from ptodialect.ir.rules.surroundings import Behind
from ptodialect.ir.rules.terms import Derived, Rule, Term, Topic

_BOX_ROWS, _BOX_BYTES = 16, 512


def tensor_behind(view: SSAValue) -> Any:
    """The `pto.make_tensor_view` that a window was cut from, where it can be seen."""
    seen = set()
    maker: Any = view.owner
    while isinstance(view, OpResult) and maker.name == "pto.partition_view" and view not in seen:
        seen.add(view)
        view = maker.source
        maker = view.owner
    return maker if isinstance(view, OpResult) and maker.name == "pto.make_tensor_view" else None


def stated_layout(view: Attribute) -> Layout | None:
    """The layout in a view's type, unless it is a convolution's."""
    layout = getattr(view, "layout", None)
    return layout if isinstance(layout, Layout) else None


def layout_behind(view: SSAValue) -> Layout | None:
    """The layout that a view's type states, or else the tensor that it was cut from."""
    maker = tensor_behind(view)
    return stated_layout(view.type) or (maker and maker.stated_layout)


def _is_packed(lines: int, length: int, between: int, within: int) -> bool:
    return (length == 1 or within == 1) and (lines == 1 or between == length)


def compiled_layout(view: SSAValue) -> Layout | None:
    """The layout that a tensor states or that ptoas infers for it; None where either might be chosen."""
    if (stated := layout_behind(view)) or (maker := tensor_behind(view)) is None:
        return stated
    operands = (*maker.shape, *maker.strides)
    numbers: list[Any] = [literal_integer(operand) for operand in operands]
    if None in numbers:
        return Layout.ND if any(isinstance(operand, BlockArgument) for operand in operands) else None
    rank = len(maker.shape)
    (boxes, rows, cols), (down, across) = [1, 1, 1, *numbers[:rank]][-3:], [1, 1, *numbers[rank:]][-2:]
    box_bytes = boxes * rows * (bytes_of(dtype_of(view.type)) or 0)
    if (boxes, box_bytes, down, across) == (_BOX_ROWS, _BOX_BYTES, cols, 1):
        return Layout.NZ
    if not _is_packed(cols, rows, across, down):
        return Layout.ND
    return None if _is_packed(rows, cols, down, across) else Layout.DN


def literal_stride(view: SSAValue, axis: int) -> int | None:
    """The stride along an axis that is counted from the end, where it is written as a constant."""
    maker = tensor_behind(view)
    return None if maker is None or len(maker.strides) < -axis else literal_integer(maker.strides[axis])


def view_layout(view: Term) -> Term:
    return Behind("{}'s layout", compiled_layout, view)


def stride(view: Term, axis: int) -> Term:
    noun = "column" if axis == -1 else "row"
    return Behind(f"{{}}'s {noun} stride", lambda value: literal_stride(value, axis), view)


def view_cols(view: Term) -> Term:
    return view.shape[-1].called("the view's column count")


def _product_before(label: str, view: Term, end: int) -> Term:
    return Derived(
        label, lambda shape: None if None in shape[:end] else prod(shape[:end]), view.shape, topic=Topic.SHAPE
    )


def view_rows(view: Term) -> Term:
    """Rows run through every axis but the last."""
    return _product_before("the view's row count", view, -1)


def matrices(view: Term) -> Term:
    return _product_before("the number of matrices in the view", view, -2)


def contiguous(view: Term, axis: int) -> Rule:
    return when(
        view.shape[axis] > 1,
        advise(
            "a transfer copies runs of adjacent elements, and never reads this stride",
            stride(view, axis) == 1,
        ),
    )
