"""The sanitizer's tracking of bits that nothing has defined."""

import numpy as np
import pytest
from executor.sanitized import codes, findings
from executor.snippets import Tile, failure, kernel, line_of, op, zeros

import ptodialect as pto
from ptodialect.executor.api import compile_kernel
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.executor.sanitizer import undefined


@pytest.mark.parametrize("element", ["f32", "f16", "bf16", "i8", "i32"])
def test_storing_an_unwritten_tile_is_reported_only_by_the_sanitizer(element):
    tile = Tile(2, 32, element)
    program = kernel(f"out:*{element}", tile, tile.store("%out"))
    out = zeros(64, dtype=compile_kernel(program).parameters[0].dtype)
    pto.run(program, "k", [out])
    (found,) = failure(program, "k", [out], sanitize=True)
    assert found.code == "uninitialised-data" and "64 of the 64" in found.message
    assert "pto.tstore" in line_of(found)


def test_uninitialised_data_is_followed_element_by_element():
    top, whole, result = Tile(1, 8, addr=0), Tile(2, 8, addr=0), Tile(2, 8, addr=64)
    result_top = Tile(1, 8, addr=64)
    start = (top, whole, result, result_top, top.load("%a"), op("tadd", whole, whole, result))
    assert not codes(*start, result_top.store("%out"))
    (found,) = findings(*start, result.store("%out"))
    assert "8 of the 16" in found.message and "(1, 0)" in found.message


@pytest.mark.parametrize(
    ("pad", "defined_before", "reported"), [(0, False, True), (0, True, True), (1, False, False)]
)
def test_what_a_load_pads_with_is_defined_only_if_the_type_says_so(pad, defined_before, reported):
    part, whole = Tile(1, 16, addr=0, valid=(1, 12), options=f"pad={pad}"), Tile(1, 16, addr=0)
    body = (part, whole, whole.load("%a") * defined_before, part.load("%a"), whole.store("%out"))
    assert codes(*body) == ["uninitialised-data"] * reported


def test_an_uninitialised_scalar():
    x, y = Tile(1, 8), Tile(1, 8)
    get = f"%v = pto.tgetval ins({x.name}, %c0 : {x.type}, index) outs : f32"
    put = f"pto.tsetval ins(%c0, %v : index, f32) outs({y.name} : {y.type})"
    assert codes(x, get, "pto.store_scalar %v, %out[%c0] : !pto.ptr<f32>, f32") == ["uninitialised-data"]
    assert not codes(x, y, y.load("%a"), get, put)
    assert codes(x, y, y.load("%a"), get, put, y.store("%out")) == ["uninitialised-data"]


def reported(element, *body, values=(-9,), arch="a5"):
    """Whether a kernel from `%a`, which repeats these values, to `%out` stores undefined bits."""
    compiled = compile_kernel(kernel(f"a:*{element} out:*{element}", *body, arch=arch), sanitize=True)
    dtype = compiled.parameters[0].dtype
    try:
        compiled([np.resize(np.array(values, dtype), 512), zeros(512, dtype=dtype)])
    except pto.Error as error:
        assert error.diagnostics[0].code == "uninitialised-data"
        return True
    return False


@pytest.mark.parametrize("element", ["i32", "i16", "f32", "f16"])
@pytest.mark.parametrize(("name", "value"), [("tmin", -9), ("tmax", 9), ("tsub", 0)])
def test_no_op_hides_an_undefined_operand(element, name, value):
    x, y = Tile(1, 16, element), Tile(1, 16, element)
    work = (op(name, x, y, x), x.store("%out"))
    assert reported(element, x, y, x.load("%a"), *work, values=[value])
    assert reported(element, x, y, *work)
    assert not reported(element, x, y, x.load("%a"), y.load("%a"), *work, values=[value])


def test_a_row_minimum_is_undefined_only_in_the_rows_that_are():
    whole, top, tmp = Tile(8, 8, "i32", addr=0), Tile(4, 8, "i32", addr=0), Tile(8, 8, "i32", addr=256)
    column, row = Tile(8, 1, "i32", addr=512, options="blayout=col_major"), Tile(1, 8, "i32", addr=512)
    half = Tile(1, 8, "i32", addr=512, valid=(1, 4))
    start = (whole, top, tmp, column, row, half, top.load("%a"), op("trowmin", whole, tmp, column))
    assert reported("i32", *start, row.store("%out"))
    assert not reported("i32", *start, half.store("%out"))


def test_an_undefined_scalar_is_not_hidden_either():
    x, y = Tile(1, 8, "i32"), Tile(1, 8, "i32")
    get = f"%v = pto.tgetval ins({y.name}, %c0 : {y.type}, index) outs : i32"
    least = f"pto.tmins ins({x.name}, %v : {x.type}, i32) outs({x.name} : {x.type})"
    assert reported("i32", x, y, x.load("%a"), get, least, x.store("%out"))
    assert not reported("i32", x, y, x.load("%a"), y.load("%a"), get, least, x.store("%out"))


def test_a_float_times_zero_may_be_nan_but_an_integer_is_zero():
    for element, zero, expected in (("f32", "%f0", True), ("i32", "%i0", False)):
        x = Tile(1, 8, element)
        assert reported(element, x, op("tmuls", x, zero, x), x.store("%out")) == expected


@pytest.mark.parametrize("mode", ["eq", "lt", "gt"])
def test_a_comparison_leaves_undefined_exactly_the_bits_of_undefined_lanes(mode):
    x, few = Tile(1, 64, addr=0), Tile(1, 64, addr=0, valid=(1, 3))
    mask, tmp = Tile(1, 32, "i8", addr=256, valid=(1, 8)), Tile(1, 32, addr=288)
    y, y_few = Tile(1, 64, addr=512), Tile(1, 64, addr=512, valid=(1, 3))
    ins = f"{x.name}, %f5 {{cmpMode = #pto<cmp {mode}>}} : {x.type}, f32"
    compare = f"pto.tcmps ins({ins}) outs({mask.name} : {mask.type})"
    start = (
        x,
        few,
        mask,
        tmp,
        y,
        y_few,
        few.load("%a"),
        y.load("%a"),
        compare,
        op("tsels", mask, y, tmp, "%f1", y),
    )
    assert reported("f32", *start, y.store("%out"))
    assert not reported("f32", *start, y_few.store("%out"))


def test_scratch_is_undefined_after_its_op():
    x, tmp, column = Tile(8, 128), Tile(8, 128), Tile(8, 1, options="blayout=col_major")
    fill = "\n".join(op("texpands", "%f1", tile) for tile in (x, tmp))
    corner = Tile(1, 8, addr=0)
    tmp.addr, x.addr, column.addr = 0, 4096, 8192
    start = (x, tmp, column, corner, fill)
    assert not reported("f32", *start, corner.store("%out"), arch="a3")
    assert reported("f32", *start, op("trowmax", x, tmp, column), corner.store("%out"), arch="a3")


def test_a_function_can_leave_elements_undefined():
    @semantics("pto.tabs")
    def half_done(src: Like, dst: Valid) -> None:
        np.abs(src, out=dst)
        undefined(dst[1:])

    x, top = Tile(2, 8, addr=0), Tile(1, 8, addr=0)
    start = (x, top, x.load("%a"), op("tabs", x, x), op("tmins", x, "%f0", x))
    assert not codes(*start, top.store("%out"), ops=[half_done])
    (found,) = findings(*start, x.store("%out"), ops=[half_done])
    assert "8 of the 16" in found.message
