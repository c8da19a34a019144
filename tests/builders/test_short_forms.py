"""Slices, shapes, default layouts and the other ways to say less."""

import html
import re

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp

import ptodialect as pto
from ptodialect import ops


def test_an_event_id_is_an_int_or_a_value(k):
    ops.set_flag("MTE2", "V", 3)
    ops.wait_flag("MTE2", "V", k.n)
    assert k.lines()[-2:] == [
        "pto.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]",
        "pto.wait_flag_dyn[<PIPE_MTE2>, <PIPE_V>, %n]",
    ]


def test_an_address_may_be_an_index(k):
    tile = ops.alloc_tile("vec", (16, 16), ops.f32, addr=k.n * 1024)
    assert tile.ssa.op.addr.type == ops.i64
    assert tile.ssa.op.problem() is None


def test_values_know_their_shapes(k):
    view = ops.make_tensor_view(k.p, shape=[k.n, 64])
    assert (view.shape[0].ssa, view.shape[1], view.dtype) == (k.n.ssa, 64, ops.f16)
    tile = ops.alloc_tile("vec", (16, 64), view.dtype, valid=(k.n, 8))
    assert (tile.shape, tile.valid[0].ssa, tile.valid[1]) == ((16, 64), k.n.ssa, 8)
    ops.set_validshape(tile, 1, 8)
    assert tile.valid == (None, 8)
    assert (k.x.shape, k.x.dtype) == ((), ops.f32)


WINDOWS = [
    lambda a, i: a[i : i + 2, :],
    lambda a, i: a[i * 2 : (i + 1) * 2, 8:16],
    lambda a, i: a[2 + i : 4 + i],
    lambda a, i: a[1:, 8:][i : i + 2, :8],
    lambda a, i: a.T[8:16, i : i + 2].T,
]


@pytest.mark.parametrize("counter", [ops.index, ops.i32])
@pytest.mark.parametrize("window", WINDOWS)
def test_a_slice_is_the_window_that_numpy_takes(window, counter):
    with ops.module() as module, ops.func("k", [ops.ptr(ops.f32)] * 2 + [counter], kind="vector") as kernel:
        source, out, i = kernel.args
        part = window(ops.make_tensor_view(source, shape=[12, 16]), i)
        tile = ops.alloc_tile("vec", part.type.shape, part.dtype)
        ops.tload(part, tile)
        ops.tstore(tile, ops.make_tensor_view(out, shape=part.shape)[:])
    data = np.arange(12 * 16, dtype=np.float32).reshape(12, 16)
    result = np.zeros(window(data, 3).shape, np.float32)
    pto.run(module, "k", [data, result, 3], sanitize=True)
    assert np.array_equal(result, window(data, 3))


def test_the_end_of_a_slice_is_only_built_if_something_else_uses_it():
    with ops.module() as module, ops.func("k", [ops.ptr(ops.f32), ops.i32], returns=[ops.i32]) as kernel:
        view, i = ops.make_tensor_view(kernel.args[0], shape=[64]), kernel.args[1]
        view[i : (i + 3) + 5]
        view[i : (end := i + 16)]
        ops.return_(end)
    text = pto.to_mlir(module)
    assert (text.count("arith.addi"), "c3_i32" in text) == (1, False)
    assert pto.verify(module, checks="ops") == []


def test_a_slice_of_a_tile_is_a_subview(k):
    part = ops.alloc_tile("vec", (16, 64), ops.f32)[k.n : k.n + 8, 32:]
    assert (part.ssa.op.name, part.shape, part.ssa.op.problem()) == ("pto.subview", (8, 32), None)


@pytest.mark.parametrize(
    ("space", "shape", "options", "type"),
    [
        ("vec", (16, 1), {}, "16x1xf32, blayout=col_major"),
        ("vec", (4, 1), {}, "8x1xf32, valid=4x1, blayout=col_major"),
        ("vec", (16, 1), {"blayout": "row_major"}, "16x8xf32, valid=16x1"),
        ("vec", (5, 5), {"pad": "min"}, "5x8xf32, valid=5x5, pad=3"),
        ("vec", (8, 8), {"valid": (None, None)}, "8x8xf32, valid=?x?"),
        ("mat", (10, 20), {}, "16x24xf32, valid=10x20, blayout=col_major, slayout=row_major"),
        ("right", (16, 16), {"compact": "normal"}, "16x16xf32, slayout=col_major, compact=1"),
    ],
)
def test_a_tile_is_legal_by_default(k, space, shape, options, type):
    tile = ops.alloc_tile(space, shape, ops.f32, **options)
    assert str(tile.type) == f"!pto.tile_buf<{space}, {type}>"
    assert tile.ssa.op.problem() is None


def test_a_transposed_view_is_laid_out_by_columns(k):
    assert ops.make_tensor_view(k.p, shape=[16, k.n], strides=[1, 16]).ssa.op.layout is ops.Layout.DN
    assert ops.make_tensor_view(k.p, shape=[16, k.n]).T.ssa.op.layout is ops.Layout.DN
    assert ops.make_tensor_view(k.p, shape=[16, 1], strides=[1, 16]).ssa.op.layout is None


def test_a_transposed_tile_keeps_its_valid_shape(k):
    row = ops.alloc_tile("vec", (16, 1), ops.f32, valid_row=k.n).T
    assert (row.shape, row.valid[0], row.valid[1].ssa) == ((1, 16), 1, k.n.ssa)
    assert row.type.blayout is ops.BLayout.ROW_MAJOR


def test_a_transpose_in_a_loop_sees_the_valid_shape_of_that_iteration():
    with ops.module() as module, ops.func("k", [], returns=[ops.index], kind="vector"):
        column = ops.alloc_tile("vec", (16, 1), ops.f32, valid=(None, None))
        with ops.for_(0, 2, carried=[0]) as loop:
            _, length = ops.get_validshape(column.T)
            ops.set_validshape(column, 5, 1)
            ops.yield_(length)
        ops.return_(*loop.results)
    assert pto.verify(module) == []
    assert pto.run(module, "k", []) == 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda k, view: view[::2], "the step must be left out"),
        (lambda k, view: view[-1:], "a bound must be counted from the start"),
        (lambda k, view: view[4:4], "the size along axis 0 must be positive"),
        (lambda k, view: view[k.x :], "a bound must be an int or an integer value"),
        (lambda k, view: view[:, :, :], "has 2 dimensions, but 3 are sliced"),
        (lambda k, view: k.p[0], "what is sliced must be a tile, a tensor view"),
        (lambda k, view: k.n.T, "what is transposed must be a tile, or a view"),
        (lambda k, view: ops.alloc_tile("vec", (8, 8), ops.f32)[: k.n], "slice must be a constant"),
        (lambda k, view: ops.alloc_tile("vec", (8, 8), ops.f32, valid=(1, 1), valid_row=2), "given twice"),
        (lambda k, view: ops.set_flag("V", "S", 8), "event_id must be between 0 and 7"),
    ],
)
def test_what_a_short_form_refuses(k, call, message):
    with pytest.raises(pto.Error, match=message) as caught:
        call(k, ops.make_tensor_view(k.p, shape=[16, 16]))
    assert caught.value.diagnostics[0].line == call.__code__.co_firstlineno


def hints(build):
    with ops.module(arch="a3") as module, ops.func("k", [ops.ptr(ops.f16)]) as kernel:
        build(*kernel.args)
    return [note.message for found in pto.verify(module) for note in found.notes if "mend" in note.message]


def test_a_diagnostic_names_the_reshape_that_mends_the_op():
    def add(view):
        column = ops.alloc_tile("vec", (16, 1), ops.f32)
        ops.tadd(*[view(column)] * 3)

    (hint,) = hints(lambda _: add(lambda column: column))
    assert hint.startswith("a pto.treshape of src0, src1 and dst to 1x16 with blayout=row_major would mend")
    assert hints(lambda _: add(lambda column: column.T)) == []


def test_a_diagnostic_names_the_layout_that_mends_the_op():
    def load(pointer):
        ops.tload(
            ops.make_tensor_view(pointer, shape=[16, 32]).T[:], ops.alloc_tile("vec", (32, 16), ops.f16)
        )

    assert hints(load) == ["the layout blayout=col_major, slayout=none_box for dst would mend this"]


def test_a_notebook_shows_highlighted_mlir():
    with ops.module(attrs={"a": "<script>&"}) as module, ops.func("k", [ops.ptr(ops.f32)]):
        ops.barrier("V")
    page = module._repr_html_()
    assert re.search(r'<span style="color:#\w+">pto\.barrier</span>', page)
    assert html.unescape(re.sub("<[^>]*>", "", page)) == pto.to_mlir(module)
    assert not hasattr(ModuleOp, "_repr_html_")
