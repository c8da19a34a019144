"""What the verifier and the executor make of convolutions that are described wrongly, or in unusual ways.

That right ones give the right sums is a property of the fuzzer.
"""

import numpy as np
import pytest
from executor.snippets import Tile, failure, flag, function, joined, kernel, module, op, ramp, when, zeros

import ptodialect as pto

IMAGE = "!pto.conv_tile_buf<mat, 1x1x4x4x16xf16>"
GEOMETRY = {"fmap_h": 4, "fmap_w": 4, "channel_size": 16, "filter_h": 3, "filter_w": 3, "pad_list": "1x1x1x1"}
AUTO, SECOND = (f"{{fmatrixMode = #pto.fmatrix_mode<{mode}>}}" for mode in ("a_auto", "b_manual"))
SET = f"pto.set_fmatrix %image : {IMAGE}"
PIXELS = ramp(4, 4, 16, dtype=np.float16)


def allocation(name="image", addr=0, **changes):
    config = ", ".join(f"{key}={value}" for key, value in (GEOMETRY | changes).items())
    return f"%{name} = pto.alloc_tile addr = %a{addr} {{config = #pto.conv_tile_config<{config}>}} : {IMAGE}"


def load(pointer, tile, type, layout, shape, strides=None):
    strides = strides or [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    sizes, steps = (", ".join(f"%c{n}" for n in each) for each in (shape, strides))
    body = f"{'x'.join(map(str, shape))}xf16, #pto.conv_layout<{layout}>"
    view, name = f"!pto.tensor_view<{body}>", pointer.removeprefix("%")
    return f"""
%{name}_all = pto.make_tensor_view {pointer}, shape = [{sizes}], strides = [{steps}] : {view}
%{name}_part = pto.partition_view %{name}_all, offsets = [{", ".join(["%c0"] * len(shape))}], sizes = [{sizes}] : {view}
pto.tload ins(%{name}_part : !pto.partition_tensor_view<{body}>) outs({tile} : {type})"""  # noqa: E501


LOAD = load("%x", "%image", IMAGE, "nc1hwc0", (1, 1, 4, 4, 16))


def unfolding(*before, options="", tile="%image", cols=16, rows=16, arch="a3", others=()):
    """Stores what `timg2col` gives, by way of a product with the unit matrix."""
    left, acc = Tile(rows, cols, "f16", "left", addr=0), Tile(rows, cols, "f32", "acc", addr=0)
    unit, right = Tile(cols, cols, "f16", "mat", addr=4096), Tile(cols, cols, "f16", "right", addr=0)
    body = (
        *before,
        *(left, unit, right, acc, unit.load("%unit"), flag("MTE2", "MTE1"), op("tmov", unit, right)),
        f"pto.timg2col {left.name}, {tile}{options} : {left.type}, {IMAGE}",
        *(flag("MTE1", "M"), op("tmatmul", left, right, acc), flag("M", "FIX"), acc.store("%out")),
        "pto.barrier <PIPE_ALL>",
    )
    made = module(*others, function("x:*f16 unit:*f16 out:*f32 n:index", *body, kind="cube"), arch=arch)
    return made, [PIXELS.copy(), np.eye(cols, dtype=np.float16), zeros(rows, cols), 0]


def tap(row, col, fill=0):
    """For each place of a 3x3 filter, the pixel under one of its taps."""
    padded = np.pad(PIXELS, ((1, 1), (1, 1), (0, 0)), constant_values=fill)
    return padded[row : row + 4, col : col + 4].reshape(16, 16)


def result(made, arguments):
    pto.run(made, "k", arguments, sanitize=True)
    return arguments[2]


def found(made):
    return [(each.code, each.severity, each.message) for each in pto.verify(made)]


def says(made, code, severity, words):
    ((*verdict, message),) = found(made)
    assert (verdict, words in message) == ([code, severity], True), message


def test_columns_run_through_the_taps():
    made, arguments = unfolding(allocation(), LOAD, SET, options=", pos_k = %c80", cols=32)
    assert found(made) == []
    assert np.array_equal(result(made, arguments), np.hstack([tap(1, 2), tap(2, 0)]))


@pytest.mark.parametrize(
    ("before", "options", "arch", "words"),
    [
        ([allocation()], "", "a3", "nothing has given this core"),
        ([allocation(), SET], f" {SECOND}", "a3", "nothing has given this core"),
        ([allocation(), when("%n", 1, SET)], "", "a3", "nothing has given this core"),
        ([allocation(stride_h=0)], f" {AUTO}", "a3", "stride_h is 0"),
        ([allocation(stride_w=64)], f" {AUTO}", "a3", "stride_w is 64"),
        ([allocation(channel_size=0)], f" {AUTO}", "a3", "channel_size is 0"),
        ([allocation(fmap_w=0)], f" {AUTO}", "a3", "given as 4x0"),
        ([allocation(dilation_h=3)], f" {AUTO}", "a3", "larger than the padded"),
        ([allocation()], f" {AUTO}", "a5", "dst_stride is 0"),
        ([allocation(dst_stride=1), SET], "", "a5", "dst_stride is 0"),
    ],
)
def test_an_impossible_geometry_is_an_error_for_both(before, options, arch, words):
    made, arguments = unfolding(*before, LOAD, options=options, cols=32, arch=arch)
    says(made, "img2col-config", "error", words)
    (fault,) = failure(made, "k", arguments)
    assert (fault.code, words in fault.message) == ("img2col-config", True)


def test_columns_past_the_last_tap_are_an_error_for_both():
    made, arguments = unfolding(allocation(), LOAD, SET, options=", pos_k = %c128", cols=32)
    says(made, "view-bounds", "error", "column 160, of 144")
    assert [fault.code for fault in failure(made, "k", arguments)] == ["out-of-bounds"]


def test_the_padding_comes_from_the_register():
    padded = allocation(pad_value="2.0 : f16")
    made, arguments = unfolding(padded, LOAD, SET)
    says(made, "img2col-config", "warning", "pads with 0")
    assert np.array_equal(result(made, arguments), tap(0, 0))
    # A2/A3 has one such register for both sets.
    made, arguments = unfolding(padded, LOAD, SET, f"pto.set_img2col_padding %image {SECOND} : {IMAGE}")
    assert found(made) == []
    assert np.array_equal(result(made, arguments), tap(0, 0, fill=2))


def test_the_image_is_the_one_that_was_last_set():
    other = allocation("other", 1024, pad_list="0x2x0x2"), f"pto.set_fmatrix %other : {IMAGE}"
    made, arguments = unfolding(allocation(), LOAD, SET, *other)
    says(made, "img2col-config", "warning", "pads by [0, 2, 0, 2]")
    assert np.array_equal(result(made, arguments), tap(1, 1))


def test_the_configuration_follows_the_tile():
    choice = (
        allocation("other", pad_list="0x2x0x2"),
        "%second = arith.cmpi ne, %n, %c0 : index",
        f"%either = arith.select %second, %other, %image : {IMAGE}",
        f"%moved = pto.tassign %either, %a0 : {IMAGE} -> {IMAGE}",
        f"func.call @describe(%moved) : ({IMAGE}) -> ()",
    )
    callee = f"func.func private @describe(%image: {IMAGE}) {{\n{SET}\nreturn\n}}"
    made, arguments = unfolding(allocation(), LOAD, *choice, tile="%moved", others=[callee])
    assert [each for each in found(made) if each[1] == "error"] == []
    for n, expected in enumerate((tap(0, 0), tap(1, 1))):
        assert np.array_equal(result(made, [*arguments[:3], n]), expected)


def test_a_second_image_is_not_unfolded():
    made, arguments = unfolding(allocation(), LOAD, SET, rows=32)
    says(made, "img2col-config", "warning", "only one image of 16 rows")
    assert [fault.code for fault in failure(made, "k", arguments, sanitize=True)] == ["uninitialised-data"]


@pytest.mark.parametrize(
    ("changes", "options"),
    [({"transpose": "true"}, ""), ({"repeat_time": 2}, ""), ({"channel_size": 4}, ""), ({}, ", pos_k = %c8")],
)
def test_what_is_not_modelled_is_named(changes, options):
    made, arguments = unfolding(allocation(**changes), LOAD, options=f"{options} {AUTO}")
    says(made, "not-checked", "warning", "is not modelled")
    assert [fault.code for fault in failure(made, "k", arguments)] == ["not-runnable"]


def test_an_image_that_was_never_loaded_is_undefined():
    made, arguments = unfolding(allocation(), SET)
    says(made, "unwritten-tile", "error", "%image")
    assert [fault.code for fault in failure(made, "k", arguments, sanitize=True)] == ["uninitialised-data"]


def test_a_convolution_tile_is_the_bytes_of_an_nz_tile():
    pixels = Tile(16, 16, "f16", "mat", addr=0)
    made, arguments = unfolding(allocation(), pixels, pixels.load("%x"), SET)
    assert [each for each in found(made) if each[1] == "error"] == []
    assert np.array_equal(result(made, arguments), tap(0, 0))


@pytest.mark.parametrize(
    ("layout", "shape", "strides", "severity", "words"),
    [
        ("nc1hwc0", (1, 1, 4, 4, 16), (512, 512, 128, 32, 1), "error", "a gap that the load ignores"),
        ("nchw", (1, 16, 4, 4), (512, 32, 8, 2), "error", "a gap that the load ignores"),
        ("nhwc", (1, 4, 4, 17), None, "error", "has room"),
        ("nc1hwc0", (1, 1, 2, 4, 16), None, "warning", "which fills"),
    ],
)
def test_a_load_that_the_library_would_misread(layout, shape, strides, severity, words):
    body = allocation(), load("%x", "%image", IMAGE, layout, shape, strides)
    made = kernel("x:*f16", *body, arch="a5", kind="cube")
    says(made, "library-demand", severity, words)
    assert [fault.code for fault in failure(made, "k", [zeros(512, dtype=np.float16)])] == [
        "invalid-operands"
    ]


def test_a_convolution_layout_is_not_taken_for_a_plain_one():
    tile = Tile(16, 16, "f16")
    made = kernel("x:*f16", tile, load("%x", tile.name, tile.type, "nhwc", (1, 4, 4, 16)))
    says(made, "library-demand", "warning", "conv_layout")
    assert [fault.code for fault in failure(made, "k", [PIXELS])] == ["not-runnable"]


def test_a_layout_in_a_type_counts_as_the_attribute_does():
    tile = Tile(16, 16)
    texts = joined([tile, tile.load("%x")])
    stated = texts.replace("?x?xf32>", "?x?xf32, #pto.layout<dn>>")
    attribute = texts.replace("%c1] :", "%c1] {layout = #pto.layout<dn>} :")
    in_type, as_attribute = (found(kernel("x:*f32", text)) for text in (stated, attribute))
    assert in_type == as_attribute != []


def test_the_tile_takes_its_whole_buffer_size():
    large = "!pto.conv_tile_buf<mat, 1x1x4x4x16xf16, buffer_size=262145>"
    says(
        kernel("", f"%image = pto.alloc_tile addr = %a0 : {large}", kind="cube"),
        "buffer-overflow",
        "error",
        "mat",
    )
