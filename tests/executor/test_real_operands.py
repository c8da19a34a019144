"""The sanitizer checks an op's rules, alignment and overlaps on the values of a run."""

import pytest
from executor.snippets import Tile, kernel, op, ramp, zeros

import ptodialect as pto


def reports(n, *body, kind=None):
    found = []
    program = kernel("a:*f32 out:*f32 n:index", "%at = arith.index_cast %n : index to i64", *body, kind=kind)
    try:
        pto.run(program, "k", [ramp(1024), zeros(1024), n], sanitize=True, warn=found.append)
    except pto.Error as error:
        found += error.diagnostics
    return [(each.severity, each.code) for each in found]


def at_run_time(tile, operands):
    return f"\n{tile.name} = pto.alloc_tile {operands} : {tile.type}\n"


@pytest.mark.parametrize(
    ("rows", "expected"), [(4, []), (8, []), (0, []), (2, [("warning", "valid-mismatch")])]
)
def test_a_source_must_cover_the_valid_region(rows, expected):
    x, y = Tile(8, 8, valid=("?", 8)), Tile(8, 8, valid=(4, 8))
    assert reports(rows, at_run_time(x, "valid_row = %n"), y, op("tadd", x, y, y)) == expected


def test_the_factors_of_a_product_must_agree():
    left, acc = Tile(16, 32, "f16", "left"), Tile(16, 16, space="acc")
    right = Tile(32, 16, "f16", "right", valid=("?", 16))
    body = (left, at_run_time(right, "valid_row = %n"), acc, op("tmatmul", left, right, acc))
    assert not reports(32, *body)
    assert reports(10, *body) == [("error", "valid-mismatch")]


def test_a_tile_begins_on_a_block():
    x = Tile(1, 8)
    body = (at_run_time(x, "addr = %at"), x.load("%a"))
    assert not reports(64, *body)
    assert reports(68, *body) == [("error", "misaligned-tile")]


def test_an_op_that_cannot_work_in_place():
    x, y = Tile(2, 8, addr=64), Tile(2, 8)
    body = (x, at_run_time(y, "addr = %at"), x.load("%a"), op("trecip", x, y))
    assert not reports(0, *body) and not reports(128, *body)
    assert reports(32, *body) == [("error", "unsafe-in-place")]


def test_an_output_that_begins_inside_its_input():
    x, y = Tile(2, 8, addr=64), Tile(2, 8)
    body = (x, at_run_time(y, "addr = %at"), x.load("%a"), op("tabs", x, y))
    assert not reports(64, *body)
    assert reports(96, *body) == [("warning", "unsafe-in-place")]


def test_a_product_is_added_to_its_output():
    left, right = Tile(16, 16, "f16", "left", addr=0), Tile(16, 16, "f16", "right", addr=0)
    before, after = Tile(16, 16, space="acc", addr=0), Tile(16, 16, space="acc")
    body = (
        left,
        right,
        before,
        at_run_time(after, "addr = %at"),
        op("tmatmul.acc", before, left, right, after),
    )
    assert not reports(0, *body)
    assert reports(1024, *body) == [("error", "accumulator-not-output")]
