"""Elementwise ops, broadcasts, reductions, masks and partial ops, against the formulas of the ISA manual."""

import math
import operator

import numpy as np
import pytest
from executor.one_op import COLUMN, T, apply, blank, of, run_op, same

A = [[-7, 7, -7, 7, 1, 0, 5, -1], [2, 3, 4, 5, 6, 7, 8, 9]]
B = [[2, -2, -2, 2, 3, 5, 5, 4], [1, 2, 3, 1, 2, 3, 1, 2]]
COUNTS = [[0, 1, 2, 3, 4, 5, 6, 7]] * 2


def each(formula, *matrices):
    return [list(map(formula, *rows)) for rows in zip(*matrices, strict=True)]


def close(got, want):
    np.testing.assert_allclose(got, want, rtol=1e-6)


BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda a, b: int(a / b),
    "max": max,
    "min": min,
    "fmod": math.fmod,
    "rem": operator.mod,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "pow": lambda a, b: int(a**b),
    "shl": operator.lshift,
    "shr": operator.rshift,
}


@pytest.mark.parametrize("name", BINARY)
def test_integer_ops_on_two_tiles_and_with_a_scalar(name):
    second = COUNTS if name.startswith("sh") else B
    same(
        apply(f"t{name}", of("i32", A), of("i32", second), blank("i32", 2, 8)), each(BINARY[name], A, second)
    )
    want = each(lambda a: BINARY[name](a, 3), A)
    same(apply(f"t{name}s", of("i32", A), ("i32", 3), blank("i32", 2, 8)), want)


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("tdiv", operator.truediv),
        ("trem", operator.mod),
        ("tfmod", math.fmod),
        ("tpow", pow),
        ("tprelu", lambda a, b: a if a > 0 else a * b),
    ],
)
def test_float_ops_on_two_tiles(name, formula):
    close(apply(name, of("f32", A), of("f32", B), blank("f32", 2, 8)), each(formula, A, B))


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("texp", math.exp),
        ("tlog", math.log),
        ("tsqrt", math.sqrt),
        ("trsqrt", lambda a: a ** (-0.5)),
        ("trecip", lambda a: 1 / a),
    ],
)
def test_functions(name, formula):
    close(apply(name, of("f32", A[1]), blank("f32", 1, 8)), each(formula, A[1:]))


@pytest.mark.parametrize(
    ("name", "element", "formula"),
    [
        ("tneg", "f16", operator.neg),
        ("tabs", "f32", abs),
        ("tnot", "i16", operator.inv),
        ("trelu", "i32", lambda a: max(a, 0)),
    ],
)
def test_exact_unary_ops(name, element, formula):
    same(apply(name, of(element, A), blank(element, 2, 8)), each(formula, A))


def test_ops_of_three_operands():
    a, b, c, out = of("f32", A), of("f32", B), of("f32", COUNTS), blank("f32", 2, 8)
    same(apply("taddc", a, b, c, out), a + b + c)
    same(apply("tsubc", a, b, c, out), a - b + c)
    same(apply("taddsc", a, ("f32", 0.5), c, out), a + 0.5 + c)
    same(apply("tsubsc", a, ("f32", 0.5), c, out), a - 0.5 + c)
    same(apply("taddrelu", a, b, out, arch="a3"), each(lambda x, y: max(x + y, 0), A, B))
    same(apply("tlrelu", a, ("f32", 0.5), out), each(lambda x: max(x, x / 2), A))


def test_taxpy_of_halves_accumulates_in_f32():
    same(apply("taxpy", of("f16", [60000] * 8), ("f16", 2), blank("f32", 1, 8, 1)), 120001)


def test_tdivs_may_have_its_tile_second():
    same(apply("tdivs", ("i32", -7), of("i32", B), blank("i32", 2, 8)), each(lambda b: int(-7 / b), B))


def test_integers_wrap():
    same(apply("tadd", of("i8", [127] * 32), of("i8", [2] * 32), blank("i8", 1, 32)), -127)
    same(apply("tmuls", of("i16", [300] * 16), ("i16", 300), blank("i16", 1, 16)), 90000 - 65536)
    same(apply("tadds", of("ui8", [5] * 32), ("i8", -6), blank("ui8", 1, 32)), 255)
    same(apply("trowsum", of("i16", [30000] * 3), blank("i16", 1, 1)), 90000 - 65536)
    same(apply("tshrs", of("ui16", [0x8000] * 16), ("i16", 15), blank("ui16", 1, 16)), 1)


def test_only_the_valid_region_is_written():
    want = np.full((2, 8), 9.0)
    want[0, :3] = 4
    same(apply("texpands", ("f32", 4), blank("f32", 2, 8, 9, valid=(1, 3))), want)
    twos = blank("f32", 2, 8, 2, valid=(1, 3))
    same(apply("tadd", twos, twos, blank("f32", 2, 8, 9, valid=(1, 3))), want)


SPREAD = {name: BINARY[name] for name in ("add", "sub", "mul", "max", "min")}
SPREAD |= {"div": operator.truediv, "expdif": lambda a, b: math.exp(a - b)}


@pytest.mark.parametrize("name", SPREAD)
def test_broadcasts(name):
    a, out = of("f32", A), blank("f32", 2, 8)
    column = T(of("f32", [[2], [-3]]), options=COLUMN)
    close(apply(f"trowexpand{name}", a, column, out), each(SPREAD[name], A, [[2] * 8, [-3] * 8]))
    close(apply(f"tcolexpand{name}", a, of("f32", B[0]), out), each(SPREAD[name], A, [B[0]] * 2))
    wide = apply(f"trowexpand{name}", np.tile(a, 3), of("f32", B), blank("f32", 2, 24))
    close(wide, np.tile(each(SPREAD[name], A, B), 3))


def test_the_first_operand_may_be_the_narrow_one():
    column = T(of("f32", [[2], [-3]]), options=COLUMN)
    same(apply("trowexpandsub", column, of("f32", A), blank("f32", 2, 8)), np.array([[2], [-3]]) - A)


def test_plain_broadcasts():
    same(apply("trowexpand", of("i32", A), blank("i32", 2, 16)), [[-7], [2]])
    same(apply("tcolexpand", of("i32", A), blank("i32", 4, 8)), A[0])


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("sum", sum),
        ("prod", math.prod),
        ("max", max),
        ("min", min),
        ("argmax", lambda line: line.index(max(line))),
        ("argmin", lambda line: line.index(min(line))),
    ],
)
def test_reductions_cover_the_valid_region_and_take_the_first_of_a_tie(name, formula):
    src, element = T(of("f32", [*A, [99] * 8]), valid=(2, 5)), "i32" if "arg" in name else "f32"
    rows = [row[:5] for row in A]
    same(apply(f"trow{name}", src, blank(element, 2, 1, options=COLUMN)), [[formula(row)] for row in rows])
    same(apply(f"tcol{name}", src, blank(element, 1, 5)), [formula(col) for col in zip(*rows, strict=True)])


def test_a_row_of_halves_is_summed_in_f32_and_a_column_in_f16():
    line = of("f16", [2048] + [1] * 16)
    same(apply("trowsum", line, blank("f16", 1, 1)), 2064)
    same(apply("tcolsum", np.tile(line.T, 16), blank("f16", 1, 16), arch="a3"), 2048)


def mask_of(row):
    return sum(bit << place for place, bit in enumerate(row))


@pytest.mark.parametrize("mode", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparisons_write_a_bit_an_element(mode):
    compare, how = getattr(operator, mode), {"attributes": f"cmpMode = #pto<cmp {mode}>", "inside": True}
    mask = blank("ui8", 2, 32, valid=(2, 1))
    got = apply("tcmp", of("f32", A), of("f32", B), mask, arch="a3", **how)
    assert got[:, 0].tolist() == [mask_of(row) for row in each(compare, A, B)]
    got = apply("tcmps", of("f32", A), ("f32", 5), mask, **how)
    assert got[:, 0].tolist() == [mask_of(row) for row in each(lambda a: compare(a, 5), A)]


def test_a_mask_has_one_row_for_each_row_whatever_uses_it():
    compare = "pto.tcmps ins({0}, {1} {{cmpMode = #pto<cmp gt>}} : {t0}, {t1}) outs({2} : {t2})\n"
    select = "pto.tsels ins({2}, {0}, {1} : {t2}, {t0}, {t1}) outs({3} : {t3})"
    operands = of("f32", A), ("f32", 4), blank("ui8", 2, 32), blank("f32", 2, 8)
    assert run_op(compare, *operands)[2][:, :2].tolist() == [[0b01001010, 0], [0b11111000, 0]]
    same(run_op(compare + select, *operands)[3], np.maximum(A, 4))


def test_selections_read_the_lowest_bit_first():
    mask = of("ui8", [[0b0000_0110] * 32, [0b1000_0000] * 32])
    taken = np.array([[0, 1, 1, 0, 0, 0, 0, 0], [0] * 7 + [1]])
    same(apply("tsel", mask, of("f32", A), of("f32", B), blank("f32", 2, 8)), np.where(taken, A, B))
    same(
        apply("tsels", mask.view(np.uint16), of("f32", A), ("f32", 0.5), blank("f32", 2, 8)),
        np.where(taken, A, 0.5),
    )


@pytest.mark.parametrize(
    ("name", "both", "neither"), [("add", 5, 0), ("mul", 6, 0), ("max", 3, -np.inf), ("min", 2, np.inf)]
)
def test_partial_ops(name, both, neither):
    row, column = blank("f32", 2, 8, 2, valid=(1, 8)), blank("f32", 2, 8, 3, valid=(2, 1))
    same(apply(f"tpart{name}", row, column, blank("f32", 2, 8, 9)), [[both] + [2] * 7, [3] + [neither] * 7])


@pytest.mark.parametrize(("name", "beats"), [("max", operator.ge), ("min", operator.le)])
def test_partial_positions_give_a_tie_to_the_first(name, beats):
    sources = (
        of("f32", A),
        T(of("f32", B), valid=(1, 8)),
        blank("i32", 2, 8, 10),
        blank("i32", 2, 8, 11, valid=(1, 8)),
    )
    values, indices = apply(f"tpartarg{name}", *sources, blank("f32", 2, 8), blank("i32", 2, 8), outs=2)
    first = [each(beats, A, B)[0], [True] * 8]
    same(values, np.where(first, A, B))
    same(indices, np.where(first, 10, 11))
