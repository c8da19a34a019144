"""Where the device's library differs from the textbook formula, or one architecture from the other."""

import numpy as np
import pytest
from executor.one_op import COLUMN, T, apply, blank, of, run_op, same
from executor.snippets import Tile, failure, kernel, op

ARCHS = ("a3", "a5")


def row(element, *values, cols=64):
    return of(element, np.resize(values, cols))


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("name", ["tfmod", "trem"])
def test_a_remainder_is_rounded_at_each_step_unless_a5_is_asked_for_precision(name, arch):
    operands = row("f32", 1), row("f32", 0.1), blank("f32", 1, 64)
    same(apply(name, *operands, arch=arch), 0)
    precise = f"precisionType = #pto<{name[1:]}_precision high_precision>"
    exact = np.fmod(np.float32(1), np.float32(0.1))
    same(apply(name, *operands, attributes=precise, arch=arch), exact if arch == "a5" else 0)


def test_a3_takes_an_integer_remainder_through_f32_and_spoils_the_divisor():
    text = "pto.trem ins({0}, {1} : {t0}, {t1}) outs({2} : {t2})"
    operands = row("i32", -7, 2**24 + 1), row("i32", 4, 2), blank("i32", 1, 64)
    _, divisor, rest = run_op(text, *operands, arch="a3")
    same(rest[0, :2], [1, 0])
    same(divisor.view(np.float32)[0, :2], [4, 2])
    same(run_op(text, *operands, arch="a5")[2][0, :2], [1, 1])


@pytest.mark.parametrize(("arch", "want"), [("a3", 1), ("a5", 0)])
def test_a3_negates_an_integer_scalar_as_f32(arch, want):
    same(apply("tsubs", row("i32", 2**24 + 1), ("i32", 2**24 + 1), blank("i32", 1, 64), arch=arch), want)


@pytest.mark.parametrize(("arch", "want"), [("a3", np.inf), ("a5", 2)])
def test_a3_divides_in_place_by_a_reciprocal(arch, want):
    text = "pto.tdivs ins({0}, {1} : {t0}, {t1}) outs({0} : {t0})"
    same(run_op(text, row("f16", 2.0**-19), ("f16", 2.0**-20), arch=arch)[0], want)


@pytest.mark.parametrize(("arch", "first"), [("a3", -31), ("a5", 31)])
def test_a3_descends_from_the_negated_start(arch, first):
    got = apply("tci", ("i32", 31), blank("i32", 1, 8), attributes="descending = true", arch=arch)
    same(got[0], first - np.arange(8))


@pytest.mark.parametrize(("arch", "filled"), [("a3", [6, 0]), ("a5", [3, 3])])
def test_a3_fills_static_valid_columns_in_one_run(arch, filled):
    same(apply("texpands", ("f32", 1), blank("f32", 2, 8, valid=(2, 3)), arch=arch).sum(1), filled)


def mask_of(src, scalar, mode, arch):
    dst = blank("ui8", 1, 32, 0x55)
    return apply("tcmps", src, scalar, dst, attributes=f"cmpMode = #pto<cmp {mode}>", inside=True, arch=arch)[
        0
    ]


def test_a3_compares_i32_only_for_equality_and_i16_as_halves():
    for src, scalar in ((row("i32", 1), ("i32", 2)), (row("i16", -20000), ("i16", -10000))):
        assert [mask_of(src, scalar, "lt", arch)[0] for arch in ARCHS] == [0, 255]
    assert mask_of(row("i32", 2), ("i32", 2), "lt", "a3")[0] == 255


def test_what_a_comparison_leaves_after_its_bits():
    compared = row("f32", 1), ("f32", 2)
    same(mask_of(*compared, "lt", "a3"), [255] * 8 + [0x55] * 24)
    same(mask_of(*compared, "ne", "a3"), [255] * 8 + [0xAA] * 24)
    same(mask_of(*compared, "ne", "a5"), [255] * 8 + [0] * 8 + [0x55] * 16)


@pytest.mark.parametrize(
    ("element", "arch", "want"),
    [
        ("i16", "a3", [-1, 0, -1, 40000 - 2**16]),
        ("i16", "a5", [-1, 0, 24064, 40000 - 2**16]),
        ("i32", "a3", [2**31 - 1, -(2**31), 2**31 - 1, 40000]),
    ],
)
def test_overflow_without_saturation(element, arch, want):
    got = apply("tcvt", row("f32", np.inf, -np.inf, 3e9, 40000), blank(element, 1, 64), arch=arch)
    same(got[0, :4], want)


@pytest.mark.parametrize(
    ("column", "attributes", "sums"),
    [
        ([2048, 1, 1], "", [2048, 2050]),
        ([4e4, 4e4, -2e4, -2e4], "isBinary = true", [np.inf, np.inf]),
        ([2048, 0, 1, 0, 1], "isBinary = true", [2048, 2050]),
    ],
)
def test_the_order_of_a_column_sum(column, attributes, sums):
    src = np.tile(of("f16", column).T, 16)
    got = [
        apply("tcolsum", src, blank("f16", 1, 16), attributes=attributes, arch=arch)[0, 0] for arch in ARCHS
    ]
    same(np.array(got), sums)


@pytest.mark.parametrize(("arch", "want"), [("a3", np.inf), ("a5", 0)])
def test_a_long_row_of_halves_is_summed_in_runs(arch, want):
    src = np.zeros((1, 256), np.float16)
    src[0, [0, 128]], src[0, [1, 2]] = 4e4, -4e4
    same(apply("trowsum", src, blank("f16", 1, 16, valid=(1, 1)), arch=arch)[0, :1], want)


@pytest.mark.parametrize(("arch", "reached"), [("a3", 8), ("a5", 3)])
@pytest.mark.parametrize("name", ["tcolexpand", "tcolmax", "tcolsum"])
def test_a3_copies_whole_blocks(name, arch, reached):
    got = apply(name, blank("f32", 1, 16, 7, valid=(1, 3)), blank("f32", 1, 16, valid=(1, 3)), arch=arch)
    same(got[0], 7 * (np.arange(16) < reached))


@pytest.mark.parametrize(("arch", "padding"), [("a3", [0, 7]), ("a5", [0, 0])])
def test_a3_copies_whole_rows_of_the_larger_partial_source(arch, padding):
    sources = blank("f32", 2, 16, 7, valid=(2, 3)), blank("f32", 2, 16, 1, valid=(1, 3))
    got = apply("tpartadd", *sources, blank("f32", 2, 16, valid=(2, 3)), arch=arch)
    same(got[:, [0, 15]].T, [[8, 7], padding])


@pytest.mark.parametrize("arch", ARCHS)
def test_the_operand_that_lacks_the_valid_shape_of_dst_is_the_one_repeated(arch):
    block = T(of("f32", np.arange(16).reshape(2, 8)), valid=(2, 1))
    same(apply("trowexpandmul", blank("f32", 2, 8, 1), block, blank("f32", 2, 8), arch=arch), block.array)
    column = T(of("f32", [[1], [2]]), options=COLUMN)
    same(apply("trowexpandsub", column, blank("f32", 2, 8, 5), blank("f32", 2, 8), arch=arch), [[-4], [-3]])


def test_where_no_partial_source_is_valid_the_result_is_undefined():
    wide, tall, dst = Tile(2, 8, valid=(1, 8)), Tile(2, 8, valid=(2, 4)), Tile(2, 8)
    body = wide, tall, dst, wide.load("%p"), tall.load("%p"), op("tpartmax", wide, tall, dst), dst.store("%p")
    (found,) = failure(
        kernel("p:*f32", *body, arch="a5"),
        "k",
        [np.zeros(16, np.float32)],
        sanitize=True,
        warn=lambda _: None,
    )
    assert found.code == "uninitialised-data" and "(1, 4)" in found.message
