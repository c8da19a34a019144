"""The bytes behind a value, and whether two values share any."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from memory_snippets import Analysed

from ptodialect.analysis.integers.affine import Affine
from ptodialect.analysis.memory.footprint import Footprint, Overlap, meet, strided
from ptodialect.ir.enums import Space

X = "%x = pto.alloc_tile addr = %at1024 : !T\n"
boxes = st.tuples(st.integers(0, 40), st.lists(st.tuples(st.integers(0, 4), st.integers(0, 24)), max_size=3))


def window(name, row, col, view="view"):
    return (
        f"%{name} = pto.partition_view %{view}, offsets = [{row}, {col}], sizes = [%c16, %c16] : !V -> !W\n"
    )


def view(stride, pointer="%p", name="view"):
    return f"%{name} = pto.make_tensor_view {pointer}, shape = [%n, %n], strides = [{stride}, %c1] : !V\n"


@settings(max_examples=300, deadline=None)
@given(boxes, boxes)
def test_strided_boxes_meet_exactly_when_they_share_a_byte(a, b):
    def place(start, axes):
        return Footprint(Space.GM, None, Affine(start), *strided(2, axes), exact=True)

    def every_byte(start, axes):
        steps = ([i * stride for i in range(count)] for count, stride in axes)
        return {start + sum(parts) for parts in itertools.product(range(2), *steps)}

    assert meet(place(*a), place(*b)) is (Overlap.MUST if every_byte(*a) & every_byte(*b) else Overlap.NO)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (X + "%y = pto.alloc_tile addr = %at2048 : !T", "NO"),
        (X + "%y = pto.alloc_tile addr = %at2016 : !T", "MUST"),
        (X + "%y = pto.alloc_tile addr = %at1024 : !pto.tile_buf<mat, 16x16xf32>", "NO"),
        ("%x = pto.alloc_tile : !T\n%y = pto.alloc_tile : !T", "NO"),
        (X + "%a = arith.index_cast %n : index to i64\n%y = pto.alloc_tile addr = %a : !T", "MAY"),
        (X + "%y = pto.treshape %x : !T -> !pto.tile_buf<vec, 8x32xf32>", "MUST"),
        (X + "%y = pto.bitcast %x : !T -> !pto.tile_buf<vec, 16x16xi32>", "MUST"),
        (X + "%m = pto.alloc_multi_tile addr = %at0 : !M\n%y = pto.multi_tile_get %m[%c0] : !M -> !T", "NO"),
        (
            X + "%m = pto.alloc_multi_tile addr = %at0 : !M\n%y = pto.multi_tile_get %m[%c1] : !M -> !T",
            "MUST",
        ),
        (X + "%d = pto.declare_tile -> !T\n%y = pto.tassign %d, %at512 : !T -> !T", "MUST"),
        (X + "%y = pto.alloc_tile addr = %at1024 : !T\n%z = pto.tassign %y, %at0 : !T -> !T", "NO"),
        (X + "%y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !T { scf.yield %t : !T }", "MUST"),
        (view("%c64") + window("x", "%c0", "%c0") + window("y", "%c0", "%c16"), "NO"),
        (view("%c64") + window("x", "%c0", "%c0") + window("y", "%c15", "%c15"), "MUST"),
        (view("%n") + window("x", "%c0", "%c0") + window("y", "%c0", "%c16"), "NO"),
        (view("%n") + window("x", "%c0", "%c0") + window("y", "%c8", "%c8"), "MUST"),
        (
            view("%c64")
            + view("%c64", "%q", "other")
            + window("x", "%c0", "%c0")
            + window("y", "%c0", "%c0", "other"),
            "NO",
        ),
        (
            "%r = pto.addptr %p, %c16 : !P -> !P\n"
            + view("%c64")
            + view("%c64", "%r", "other")
            + window("x", "%c0", "%c16")
            + window("y", "%c0", "%c0", "other"),
            "MUST",
        ),
    ],
)
def test_overlap(body, verdict):
    is_tile = body.startswith("%x = pto.alloc_tile") and "%y = pto." not in body
    assert Analysed(body + "\nuse %y" * is_tile).overlap("x", "y") == verdict


@pytest.mark.parametrize(
    "choice",
    [
        "%y = arith.select %flag, %x, %out : !T",
        "%y = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !T { scf.yield %out : !T }",
    ],
)
def test_an_op_has_a_step_for_each_buffer_that_its_operand_may_be(choice):
    steps = Analysed(f"{X}{choice}\nuse %y").schedule.accessing
    assert sorted(step.uses[0].target.root.name_hint for step in steps) == ["out", "x"]


def test_a_subview_is_its_row_segments():
    kernel = Analysed(
        X
        + """%left = pto.subview %x[%c0, %c0] sizes [16, 8] : !T -> !N
        %right = pto.subview %x[%c0, %c8] sizes [16, 8] : !T -> !N
        %lower = pto.subview %x[%c8, %c0] sizes [8, 16] : !T -> !H"""
    )
    (right,) = kernel.places("right")
    assert (right.start.known, right.run, right.repeats) == (1056, 32, ((16, 64),))
    assert (kernel.overlap("left", "right"), kernel.overlap("right", "lower")) == ("NO", "MUST")


def test_overlap_across_iterations():
    kernel = Analysed(
        view("%c16")
        + "%m = pto.alloc_multi_tile addr = %at0 : !M\n"
        + window("fixed", "%c32", "%c0")
        + """scf.for %i = %c0 to %c8 step %c1 {
        %row = arith.muli %i, %c16 : index
        %half = arith.muli %i, %c8 : index
        %parity = arith.remsi %i, %c2 : index
        %slot = pto.multi_tile_get %m[%parity] : !M -> !T\n"""
        + window("tiled", "%row", "%c0")
        + window("sliding", "%half", "%c0")
        + "}"
    )
    assert kernel.overlap("tiled", "tiled", 1) == "NO"
    assert kernel.overlap("tiled", "fixed") == "SOMETIMES"
    assert [kernel.overlap("sliding", "sliding", d) for d in (1, 2)] == ["MUST", "NO"]
    first, second = (
        kernel.schedule.arithmetic.substitute(
            kernel["slot"].place.start, {kernel.schedule.loops[0].counter: Affine(k)}
        )
        for k in (2, 3)
    )
    assert (first.known, second.known) == (0, 1024)


def test_a_pointer_that_a_loop_advances_keeps_its_base():
    kernel = Analysed(
        """%end = scf.for %i = %c0 to %n step %c1 iter_args(%r = %p) -> !P {
          %next = pto.addptr %r, %c16 : !P -> !P
          scf.yield %next : !P
        }
        pto.store_scalar %one, %end[%c0] : !P, f32"""
    )
    assert (kernel.overlap("end", "p"), kernel.overlap("end", "q")) == ("MAY", "NO")


def test_a_scalar_access_is_one_element():
    kernel = Analysed("pto.store_scalar %one, %p[%c3] : !P, f32")
    (use,) = kernel.schedule.steps[-1].uses
    assert (use.place.base.name_hint, use.place.bounds, use.place.exact) == ("p", (12, 16), True)
