"""Conversion, quantisation and the MX formats."""

from fractions import Fraction

import numpy as np
import pytest
from executor.one_op import COLUMN, T, apply, blank, of, run_op, same
from executor.snippets import NZ, ZN, Tile, failure, kernel, op

import ptodialect as pto
from ptodialect.executor import rounding
from ptodialect.executor.elements import dtype_of
from ptodialect.ir.enums import RoundMode

INF, NAN = np.inf, np.nan


def tcvt(src, element, mode="RINT", saturate="OFF", cols=None):
    src = src if isinstance(src, T) else T(src)
    attributes = f"rmode = #pto<round_mode {mode}>, satmode = #pto<saturation_mode {saturate}>"
    return apply(
        "tcvt", src, blank(element, 1, cols or src.array.shape[1]), attributes=attributes, inside=True
    )


HALVES = [-2.5, -1.5, -0.25, 0.5, 1.5, 2.25, 2.5, 4]
WHOLE = {
    "RINT": [-2, -2, 0, 0, 2, 2, 2, 4],
    "CAST_RINT": [-2, -2, 0, 0, 2, 2, 2, 4],
    "ROUND": [-3, -2, 0, 1, 2, 2, 3, 4],
    "FLOOR": [-3, -2, -1, 0, 1, 2, 2, 4],
    "CEIL": [-2, -1, 0, 1, 2, 3, 3, 4],
    "TRUNC": [-2, -1, 0, 0, 1, 2, 2, 4],
    "ODD": [-3, -1, -1, 1, 1, 3, 3, 4],
}


def test_only_f32_to_f16_rounds_to_odd():
    start = np.sign(HALVES) * 2**10
    same(tcvt(of("f32", start + HALVES), "f16", "ODD"), start + WHOLE["ODD"])
    same(tcvt(of("f32", HALVES), "i32", "ODD"), WHOLE["TRUNC"])
    same(tcvt(of("f32", HALVES), "f32", "ODD"), WHOLE["RINT"])


@pytest.mark.parametrize("mode", WHOLE)
def test_fp8_rounds_to_nearest_even_in_every_mode(mode):
    start = np.sign(HALVES) * 2**3
    same(tcvt(of("f32", start + HALVES), "f8E4M3FN", mode), start + WHOLE["RINT"])


@pytest.mark.parametrize("mode", [mode for mode in WHOLE if mode != "ODD"])
def test_every_rounding_mode(mode):
    same(tcvt(of("f32", HALVES), "i32", mode), WHOLE[mode])
    same(tcvt(of("f32", HALVES), "f32", mode), WHOLE[mode])
    # From 2 ** mantissa bits on, a float's last place is 1.
    for element, mantissa in (("f16", 10), ("bf16", 7)):
        start = np.sign(HALVES) * 2**mantissa
        same(tcvt(of("f32", start + HALVES), element, mode), start + WHOLE[mode])
    start = np.sign(HALVES) * 2**25
    same(tcvt(of("i32", start + 4 * np.array(HALVES)), "f32", mode), start + 4 * np.array(WHOLE[mode]))


def test_no_mode_truncates_to_integers_and_rounds_to_floats():
    same(tcvt(of("f32", HALVES), "i32", "NONE"), WHOLE["TRUNC"])
    same(tcvt(of("f32", [1025.5, 1026.5]), "f16", "NONE"), 1026)


@pytest.mark.parametrize("element", ["f16", "bf16", "f8E4M3FN", "f8E5M2"])
def test_rounding_agrees_with_a_search_of_all_values(element):
    dtype = dtype_of(element)
    with np.errstate(all="ignore"):
        every = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype).astype(np.float64)
    every = np.unique(every[np.isfinite(every)])
    below, above = every[:-1], every[1:]
    for fraction in (0.25, 0.5, 0.75):
        values = below + (above - below) * fraction
        outer, inner = np.where(values > 0, above, below), np.where(values > 0, below, above)
        nearest = outer if fraction == 0.5 else above if fraction > 0.5 else below
        expected = {"FLOOR": below, "CEIL": above, "TRUNC": inner, "ROUND": nearest}
        for mode, want in (expected | {"RINT": values.astype(dtype)}).items():
            same(rounding.to_floats(values, dtype, RoundMode(mode), saturate=False), want)


def test_a_64_bit_integer_is_rounded_once():
    got = tcvt(of("i64", [2**60 + 2**36 + 1, -(2**60) - 1]), "f32", "FLOOR")
    assert [Fraction(float(value)) for value in got[0]] == [2**60, -(2**60) - 2**37]
    assert int(tcvt(of("i64", [2**60 + 2**36 + 1]), "f32", saturate="ON")[0, 0]) == 2**60 + 2**37


def test_integers_wrap_or_saturate():
    wide = [300, -300, 127, -129]
    same(tcvt(of("f16", wide), "i8"), [44, -44, 127, 127])
    same(tcvt(of("i32", wide), "ui8"), [44, 212, 127, 127])
    same(tcvt(of("f16", wide), "i8", saturate="ON"), [127, -128, 127, -128])
    same(tcvt(of("i32", wide), "ui8", saturate="ON"), [255, 0, 127, 0])
    assert tcvt(of("f32", [INF, -1e30, NAN]), "i64", saturate="ON").tolist() == [[2**63 - 1, -(2**63), 0]]


def test_floats_overflow_or_saturate():
    large = of("f32", [1e6, -1e6, INF, NAN])
    same(tcvt(large, "f16"), [INF, -INF, INF, NAN])
    same(tcvt(large, "f16", "FLOOR"), [65504, -INF, INF, NAN])
    same(tcvt(large, "f16", saturate="ON"), [65504, -65504, 65504, NAN])
    same(tcvt(large, "f8E4M3FN"), NAN)
    same(tcvt(large, "f8E4M3FN", saturate="ON"), [448, -448, 448, NAN])


def test_any_nan_survives_rounding_to_bf16():
    words = of("ui32", [0x7FFFFFFF, 0xFFFFFFFF, 0x7F800001, 0x7F800000, 0x7F7FFFFF])
    same(tcvt(words.view(np.float32), "bf16", "ROUND"), [NAN, NAN, NAN, INF, INF])


def test_hif8():
    known = {0x00: 0, 0x01: 2**-22, 0x08: 1, 0x09: 1.125, 0x10: 2, 0x18: 0.5, 0x20: 4, 0x40: 16, 0x60: 256}
    known |= {0x6E: 2**15, 0x6F: INF, 0x7E: 2**-15, 0x80: NAN, 0x88: -1}
    every = of("ui8", range(256))
    values = tcvt(T(every, element="!pto.hif8"), "f32")
    same(values[0, list(known)], list(known.values()))
    same(tcvt(values, "!pto.hif8"), every)
    same(tcvt(of("f32", [1.0625, -1.0625, -1e-30, 1e6]), "!pto.hif8"), [0x09, 0x89, 0, 0x6F])
    same(tcvt(of("f32", [1e6]), "!pto.hif8", saturate="ON"), 0x6E)


def test_fp4_packs_the_first_of_two_into_the_low_half():
    packed = tcvt(of("bf16", [0.5, -6, 2.5, 100, 0.25, 0.75]), "!pto.f4E2M1x2", cols=3)
    same(packed, [0xF1, 0x74, 0x20])
    same(tcvt(T(packed, element="!pto.f4E2M1x2"), "bf16", cols=6), [0.5, -6, 2, 6, 0, 1])
    same(tcvt(T(packed, element="!pto.f4E1M2x2"), "bf16", cols=6), [0.25, -1.75, 1, 1.75, 0, 0.5])


def column(*values):
    return T(of("f32", values).T, options=COLUMN)


def test_quantisation_to_bytes_and_back():
    src, scale = of("f32", [[0.25, 0.75, -100, 100]] * 2), column(2, 1)
    got = apply("tquant", src, scale, blank("i8", 2, 4), attributes="quant_type = #pto<quant_type INT8_SYM>")
    same(got, [[0, 2, -128, 127], [0, 1, -100, 100]])
    how = "quant_type = #pto<quant_type INT8_ASYM>"
    same(
        apply("tquant", src, scale, column(100, 0), blank("ui8", 2, 4), attributes=how),
        [[100, 102, 0, 255], [0, 1, 0, 100]],
    )
    same(
        apply("tdequant", got, scale, column(1, 0), blank("f32", 2, 4)),
        [[-2, 2, -258, 252], [0, 1, -100, 100]],
    )


def quantize_mx(src, dst, groups, kind, more="", exp=None):
    element = T(src).element
    outs = dst, blank("ui8", *(exp or groups)), blank(element, *groups), blank(element, *groups)
    return apply("tquant.mx", src, *outs, outs=4, attributes=f"quant_type = #pto<quant_type {kind}>{more}")


@pytest.mark.parametrize(("algorithm", "exponent", "peak"), [("ocp", 127, 448), ("nv", 128, 240)])
def test_mxfp8_along_rows(algorithm, exponent, peak):
    src = of("f32", [[480] + [-3] * 31 + [0] * 32, [1] * 32 + [NAN] * 32])
    src = np.tile(src, 16)
    more = f", quantScaleAlg = #pto<quant_scale_alg {algorithm}>"
    codes, exponents, peaks, factors = quantize_mx(src, blank("i8", 2, 1024), (2, 32), "MXFP8", more)
    same(exponents[:, :2], [[exponent, 0], [119, 255]])
    same(peaks[:, :2], [[480, 0], [1, NAN]])
    same(factors[:, :2], [[2.0 ** (127 - exponent), 2.0**127], [256, NAN]])
    same(codes.view(dtype_of("f8E4M3FN"))[:, [0, 1, 32]], [[peak, -3 * factors[0, 0], 0], [256, 256, NAN]])


def test_mx_factors_and_peaks_of_f16_are_bf16_and_the_padding_is_zeroed():
    how = "quant_type = #pto<quant_type MXFP8>, grpAxis = #pto<mx_group_axis axis0>"
    src = blank("f16", 32, 64, 3.01, valid=(32, 32))
    groups = (blank(element, 1, 64, valid=(1, 32)) for element in ("ui8", "f16", "f16"))
    text = "pto.tquant.mx ins({0} : {t0}) outs({1}, {2}, {3}, {4} : {t1}, {t2}, {t3}, {t4}) {{" + how + "}}"
    after, _, _, peaks, factors = run_op(text, src, blank("i8", 32, 64, valid=(32, 32)), *groups)
    same(after[:, 32:], 0)
    same(peaks[:, :32].view(dtype_of("bf16")), 3)
    same(factors[:, :32].view(dtype_of("bf16")), 128)


def test_a_long_flat_run_of_f32_gets_each_mx_factor_twice():
    src = of("f32", np.repeat(2.0 ** np.arange(64), 32))
    groups = blank("ui8", 1, 64), blank("f32", 1, 64), blank("f32", 1, 128, valid=(1, 64))
    how = "quant_type = #pto<quant_type MXFP8>"
    *_, factors = apply("tquant.mx", src, blank("i8", 1, 2048), *groups, outs=4, attributes=how)
    same(factors[0], np.repeat(2.0 ** (8 - np.arange(64)), 2))


def test_mxfp4_down_columns_with_interleaved_exponents():
    src = of("bf16", np.repeat([[12, -1.5] * 32, [3, 96] * 32], 32, axis=0))
    more = ", grpAxis = #pto<mx_group_axis axis0>, interleave = true"
    codes, exponents, *_ = quantize_mx(
        src, blank("!pto.f4E2M1x2", 64, 32), (2, 64), "MXFP4_E2M1", more, (1, 128)
    )
    same(exponents, [128, 126, 125, 131] * 32)
    same(codes, [[0xF7]] * 32 + [[0x77]] * 32)


@pytest.mark.parametrize("axis", [0, 1])
def test_exponents_are_packed_into_boxes_of_16_by_2(axis):
    by_row = of("ui8", np.arange(1024).reshape(32, 32) % 251)
    text = "pto.tmov ins({0} : {t0}, {1} : {t1}) outs({2} : {t2})"
    text += f" {{{{grpAxis = #pto<mx_group_axis axis{axis}>}}}}"
    dst = blank("ui8", 32, 32, options="slayout=row_major, fractal=32")
    got = run_op(text, by_row if axis else by_row.T, blank("ui8", 1, 128), dst)[2]
    want = [
        by_row[16 * r + i, 2 * c + j]
        for r in range(2)
        for c in range(16)
        for i in range(16)
        for j in range(2)
    ]
    assert got.ravel().tolist() == want


ZZ, NN = "slayout=row_major, fractal=32", "blayout=col_major, slayout=col_major, fractal=32"


def mx_kernel(name, rows, elements=("f8E4M3FN", "f8E5M2"), addr=None, binds_late=False):
    """With `addr`, the scale tiles start at another address than they are bound to."""
    steps, tiles = [], []
    for n, (shape, element, space, options) in enumerate(
        [
            ((rows, 64), elements[0], "left", NZ),
            ((rows, 2), "!pto.f8E8M0", "scaling", ZZ),
            ((64, 32), elements[1], "right", ZN),
            ((2, 32), "!pto.f8E8M0", "scaling", NN),
            ((1, 32), "f32", "bias", ""),
        ]
    ):
        staged = Tile(*shape, element, "mat", options=options if space in ("scaling", "bias") else NZ)
        tiles.append(tile := Tile(*shape, element, space, options=options, addr=addr))
        bind = op("tget_scale_addr", tiles[-2], tile) if space == "scaling" else ""
        fill = [staged.load(f"%p{n}"), op("tmov", staged, tile)]
        steps += [staged, tile, *([*fill, bind] if binds_late else [bind, *fill])]
    acc, factors = Tile(rows, 32, "f32", "acc"), tiles[:4]
    operands = [acc, *factors] if name.endswith("acc") else tiles if name.endswith("bias") else factors
    steps += [
        acc,
        op(name.rpartition(".mx")[0] + ".mx", *factors, acc),
        op(name, *operands, acc),
        acc.store("%out"),
    ]
    parameters = " ".join(f"p{n}:*{tile.element}" for n, tile in enumerate(tiles))
    return kernel(f"{parameters} out:*f32", *steps, arch="a5")


@pytest.mark.parametrize(("addr", "binds_late"), [(None, False), (1024, False), (1024, True)])
@pytest.mark.parametrize("form", ["", ".acc", ".bias"])
@pytest.mark.parametrize(("name", "rows"), [("tmatmul", 16), ("tgemv", 1)])
def test_mx_products_scale_each_group_of_32(name, rows, form, addr, binds_late):
    random = np.random.default_rng(0)
    a, b, bias = random.integers(-4, 5, (rows, 64)), random.integers(-4, 5, (64, 32)), np.arange(32)
    left, right = 2.0 ** random.integers(-2, 3, (rows, 2)), 2.0 ** random.integers(-2, 3, (2, 32))
    out, scale = np.zeros((rows, 32), np.float32), "!pto.f8E8M0"
    # In global memory the scales lie in 16x2 boxes, so those of one column of `b` are adjacent.
    scales = of(scale, left), of(scale, right.T.copy())
    args = [of("f8E4M3FN", a), scales[0], of("f8E5M2", b), scales[1], of("f32", bias), out]
    pto.run(mx_kernel(f"{name}.mx{form}", rows, addr=addr, binds_late=binds_late), "k", args)
    product = sum(left[:, [g]] * right[[g]] * (a[:, 32 * g :][:, :32] @ b[32 * g :][:32]) for g in range(2))
    same(out, product + {"": 0, ".acc": product, ".bias": bias}[form])


def test_a_scale_tile_is_bound_to_a_sixteenth_of_its_operands_address():
    left, staged = (
        Tile(16, 64, "f8E5M2", "left", options=NZ, addr=1024),
        Tile(16, 2, "!pto.f8E8M0", "mat", options=ZZ),
    )
    right, acc = Tile(64, 32, "f8E5M2", "right"), Tile(16, 32, "f32", "acc")
    bound, there = (Tile(16, 2, "!pto.f8E8M0", "scaling", options=ZZ, addr=addr) for addr in (0, 64))
    other, out = Tile(2, 32, "!pto.f8E8M0", "scaling", options=NN), np.zeros(512, np.float32)
    steps = [left, staged, right, acc, bound, there, other, staged.load("%s"), op("tmov", staged, there)]
    steps += [
        op("tget_scale_addr", left, bound),
        op("tmatmul.mx", left, bound, right, other, acc),
        acc.store("%out"),
    ]
    pto.run(kernel("s:*!pto.f8E8M0 out:*f32", *steps, arch="a5"), "k", [of("!pto.f8E8M0", [NAN] * 32), out])
    same(out, NAN)


def test_fp4_products_are_refused_by_name():
    (found,) = failure(mx_kernel("tmatmul.mx", 16, ["!pto.f4E2M1x2"] * 2), "k", call=pto.compile_kernel)[:1]
    assert found.code == "not-runnable" and "pto.tmatmul.mx" in found.message and "fp4" in found.message
