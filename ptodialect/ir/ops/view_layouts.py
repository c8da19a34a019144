"""What ptoas and the library demand of a view that states an MX layout, or `nz`."""

from collections.abc import Callable, Sequence

from ptodialect.ir.enums import Layout, Space
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.ops.view_facts import layout_behind, stated_layout
from ptodialect.ir.rules.logic import (
    advise,
    doubtful,
    first_known,
    is_a5,
    known,
    require,
    surely,
    unless,
    when,
)
from ptodialect.ir.rules.surroundings import Behind, placed
from ptodialect.ir.rules.terms import Ref, Rule, Term, Topic, facet
from ptodialect.ir.rules.vocabulary import dst, lives_in, nn, src, zz
from ptodialect.ir.scale_layouts import BOX_GROUPS, BOX_LINES, SCALE_LAYOUTS, UNBOXED, ScaleLayout

_FRACTAL_ROWS = 16
_result, _source = Ref("result"), Ref("source")
_shape, _strides, _offsets, _sizes = map(Ref, ("shape", "strides", "offsets", "sizes"))
layout_in_type = facet("the layout in {}'s type", Topic.LAYOUT, stated_layout)


def layout_of(view: Term) -> Term:
    return Behind("{}'s layout", layout_behind, view)


def has_layout(view: Term, *layouts: Layout) -> Rule:
    return surely(layout_of(view).among(*layouts))


def by_layout(view: Term, layouts: Sequence[Layout], rule: Callable[[ScaleLayout], Rule]) -> Rule:
    return require(*(when(has_layout(view, each), rule(SCALE_LAYOUTS[each])) for each in layouts))


def _literal(operand: Term) -> Term:
    return Behind("{}", literal_integer, operand)


def _extent(axis: int, operands: Term = _shape) -> Term:
    return first_known(_result.shape[axis], _literal(operands[axis])).called(f"extent {axis}")


def _is_contiguous(layout: ScaleLayout) -> Rule:
    unit = layout.unit_axis
    step, pitch, length = _strides[unit].constant, _strides[1 - unit].constant, _shape[unit].constant
    one_value = placed(
        f"given one value as shape[{unit}] and strides[{1 - unit}]",
        lambda op: op.shape[unit : unit + 1] == op.strides[1 - unit : 2 - unit],
    )
    return advise(
        f"the view must be contiguous and {'row' if unit else 'column'}-major",
        known(step),
        step == 1,
        unless(one_value, known(pitch), known(length), pitch == length),
    )


def _states(*layouts: Layout) -> Rule:
    stated = first_known(Ref("layout"), layout_in_type(_result)).called("the layout")
    return surely(stated.among(*layouts))


def scale_matrix(layouts: Sequence[Layout]) -> Rule:
    """Of `pto.make_tensor_view`, when it states one of these layouts."""
    return when(_states(*layouts), is_a5, _result.rank == 2, _result.of("f8E8M0"))


def scales_in_order(layouts: Sequence[Layout]) -> Rule:
    """Of such a matrix."""
    scales = ((each, SCALE_LAYOUTS[each]) for each in layouts)
    return require(
        *(
            when(_states(name), _extent(layout.group_axis).multiple_of(BOX_GROUPS), _is_contiguous(layout))
            for name, layout in scales
        )
    )


def in_whole_boxes(layout: ScaleLayout) -> Rule:
    """Of `pto.partition_view`."""
    return require(
        _result.rank == 2,
        _literal(_offsets[layout.line_axis]).multiple_of(BOX_LINES),
        _literal(_offsets[layout.group_axis]).multiple_of(BOX_GROUPS),
        _extent(layout.group_axis, _sizes).multiple_of(BOX_GROUPS),
    )


def _starts_on_a_pair(layout: ScaleLayout) -> Rule:
    reason = "ptoas finds the window by the view's strides, but the two scales of a pair are adjacent"
    lines, groups = _offsets[layout.line_axis].constant, _offsets[layout.group_axis].constant
    return doubtful(advise(reason, lines == 0, groups.multiple_of(BOX_GROUPS)))


window_of_pairs = by_layout(
    _source, [each for each in UNBOXED if SCALE_LAYOUTS[each].order == "pairs"], _starts_on_a_pair
)


def _into_scale_tile(layout: ScaleLayout) -> Rule:
    return require(
        zz(dst) if layout.group_axis else nn(dst),
        advise("scales move in pairs", dst.valid[layout.group_axis].multiple_of(BOX_GROUPS)),
    )


loads_unboxed_scales = when(
    has_layout(src, *UNBOXED),
    lives_in(Space.MAT, dst),
    dst.of("f8E8M0"),
    by_layout(src, UNBOXED, _into_scale_tile),
)

_block = BLOCK_BYTES // _result.itemsize
_steps = [_literal(_strides[axis]) for axis in range(5)]
nz_fractals = require(
    _extent(3) == _FRACTAL_ROWS,
    _extent(4) == _block,
    _steps[4] == 1,
    _steps[3] == _block,
    _steps[2] == _block * _FRACTAL_ROWS,
    *(
        _steps[axis].multiple_of(_block) & (_steps[axis] >= _extent(axis + 1) * _steps[axis + 1])
        for axis in (0, 1)
    ),
)
"""Of a `pto.make_tensor_view` of rank 5."""
