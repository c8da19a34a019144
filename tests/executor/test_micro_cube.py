"""Loads into l0, products and drains, against NumPy and against the tile ops that mean the same."""

import ml_dtypes
import numpy as np
import pytest
from executor.micro_memory import load, nz, run, store
from executor.snippets import NZ, Tile, failure, op, ramp, zeros

import ptodialect as pto
from commands import ROOT
from ptodialect.executor.rounding import from_hif8, to_hif8

FP4_VALUES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
DTYPES = {"f16": "e", "bf16": ml_dtypes.bfloat16, "f32": "f", "i8": "b", "f8E4M3FN": ml_dtypes.float8_e4m3fn}
M, K, N = 32, 128, 64
A, B = ramp(M, K) % 5, ramp(K, N) % 5
C = A @ B
DRAIN = f"pto.mte_l0c_gm %l0c_0_{{}}, %out, {M}, {N}, {M}, {N}, 0, 0, nz2nd\n"


def encoded(matrix, element):
    """As bytes in NZ order."""
    if element == "fp4":
        codes = np.searchsorted(FP4_VALUES, matrix).astype(np.uint8)
        return nz(codes[:, ::2] | codes[:, 1::2] << 4)
    return nz(to_hif8(matrix, saturate=False) if element == "hif8" else matrix.astype(DTYPES[element]))


def staged(element, a=A, b=B.T):
    arrays = {"a": encoded(a, element), "b": encoded(b, element)}
    return load("a", "l1_0", arrays["a"]) + load("b", "l1_65536", arrays["b"]), arrays


def inputs(element, a=A, b=B):
    """With both in l0."""
    text, arrays = staged(element, a, b.T)
    text += f"pto.mte_l1_l0a %l1_0_{element}, %l0a_0_{element}, {len(a)}, {len(b)}, 0, 0\n"
    return (
        text + f"pto.mte_l1_l0b %l1_65536_{element}, %l0b_0_{element}, {len(b)}, {b.shape[1]}, 0, 0\n",
        arrays,
    )


def mad(element, name="mad", bias="", sizes=f"{M}, {N}, {K}"):
    sums = "i32" if element == "i8" else "f32"
    return f"pto.{name} %l0a_0_{element}, %l0b_0_{element}, %l0c_0_{sums}, {bias}{sizes}\n"


def result(text, arrays, dtype="f"):
    out = zeros(M, N, dtype=dtype)
    run(text + DRAIN.format("f32" if dtype == "f" else "i32"), **arrays, out=out)
    return out


@pytest.mark.parametrize("element", [*DTYPES, "hif8", "fp4"])
@pytest.mark.parametrize("transposed", ["neither", "left", "right"])
def test_a_product_by_shape(element, transposed):
    a = np.vstack([A, A + 0])  # Only whole squares are transposed, which for fp4 have 64 rows.
    text, arrays = staged(element, a.T if transposed == "left" else a, B if transposed == "right" else B.T)
    left, right = (f"{{transpose = {str(transposed == side).lower()}}}" for side in ("left", "right"))
    text += f"pto.mte_l1_l0a %l1_0_{element}, %l0a_0_{element}, {2 * M}, {K}, 0, 0 {left}\n"
    text += f"pto.mte_l1_l0b %l1_65536_{element}, %l0b_0_{element}, {K}, {N}, 0, 0 {right}\n"
    text += mad(element, sizes=f"{2 * M}, {N}, {K}")
    out, sums = (zeros(2 * M, N, dtype="i"), "i32") if element == "i8" else (zeros(2 * M, N), "f32")
    run(text + f"pto.mte_l0c_gm %l0c_0_{sums}, %out, {2 * M}, {N}, {2 * M}, {N}, 0, 0", **arrays, out=out)
    assert (out == a @ B).all()


@pytest.mark.parametrize(
    ("element", "left", "right", "last"),
    [
        ("f16", "mte_l1_l0a", "mte_l1_l0b", ""),
        ("f16", "load_cbuf_to_ca", "load_cbuf_to_cb", ""),
        ("fp4", "load_cbuf_to_ca_s4", "load_cbuf_to_cb_s4", ", 0"),
    ],
)
def test_the_controls_pick_fractals(element, left, right, last):
    (text, arrays), out = staged(element), zeros(16, 32)
    blocks = 64 // (64 if element == "fp4" else 16)
    text += f"pto.{left} %l1_0_{element}, %l0a_0_{element}, 1, {blocks}, 1, {blocks}, 2, 1{last}\n"
    text += f"pto.{right} %l1_65536_{element}, %l0b_0_{element}, 2, {blocks}, 2, {blocks}, 4, 2{last}\n"
    text += mad(element, sizes="16, 32, 64") + "pto.mte_l0c_gm %l0c_0_f32, %out, 16, 32, 16, 32, 0, 0"
    run(text, **arrays, out=out)
    assert (out == A[16:, 64:] @ B[64:, 32:]).all()


def packed(*, zero=0, bias=0):
    word = M | K << 12 | N << 24 | 1 << 61 | bias << 62
    return str(word - zero * 2**63)


BIAS = np.arange(N, dtype="e")
BIAS_LOADS = [
    "pto.mte_l1_bt %l1_131072_f16, %bt_64_f32, 2 nburst(2, 0, 0)\n",
    "pto.copy_cbuf_to_bt %l1_131072_f16, %bt_64_f32, %yes, 1, 4, 0, 0\n",
]
SCALE_LOADS = [
    f"""pto.mte_l1_l0a_mx %l1_140000_f8E4M3FN, %l0a_0_f8E4M3FN, {M}, {K}, 0, 0
    pto.mte_l1_l0b_mx %l1_150016_f8E4M3FN, %l0b_0_f8E4M3FN, {K}, {N}, 0, 0\n""",
    """pto.load_cbuf_to_ca_mx %l1_140000_f8E4M3FN, %l0a_0_f8E4M3FN, 0, 0, 2, 2, 2, 2
    pto.load_cbuf_to_cb_mx %l1_150016_f8E4M3FN, %l0b_0_f8E4M3FN, 0, 0, 4, 2, 2, 2\n""",
]


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("mad", "acc_init(%no)", "acc"),
        ("mad_acc", "acc_init(%yes)", "zero"),
        ("mad_acc", "acc_init(%no) disable_gemv_value(%yes)", "acc"),
        ("mad_bias", "bias_init(%no)", "acc"),
        ("mad_bias", "acc_init(%no) bias_init(%yes)", "bias"),
        ("mad_bias", "acc_init(%yes)", "zero"),
    ],
)
def test_operands_choose_where_the_sums_start(name, options, start):
    text, arrays = inputs("f16")
    text += load("bias", "l1_131072", BIAS) + BIAS_LOADS[False] + mad("f16")
    bias = name == "mad_bias"
    types = ", ".join(["!pto.ptr<f32, bt>"] * bias + ["i64"] * 3 + ["i1"] * options.count("%"))
    text += f"""%m = arith.constant {M} : i64
      %n = arith.constant {N} : i64
      %k = arith.constant {K} : i64
      pto.{name} %l0a_0_f16, %l0b_0_f16, %l0c_0_f32, {"%bt_64_f32, " * bias}%m, %n, %k {options} : !pto.ptr<f16, l0a>, !pto.ptr<f16, l0b>, !pto.ptr<f32, l0c>, {types}
    """  # noqa: E501
    assert (result(text, {**arrays, "bias": BIAS}) == C + {"zero": 0, "acc": C, "bias": BIAS}[start]).all()


@pytest.mark.parametrize("mx", ["", "_mx"])
@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("start", ["zero", "acc", "bias"])
def test_every_kind_of_product(mx, raw, start):
    (text, arrays), element = inputs("f8E4M3FN"), "f8E4M3FN"
    powers = [ramp(rows, K // 32, dtype="i") % 4 - 2 for rows in (M, N)]
    left, right = (2.0 ** each.repeat(32, 1) if mx else 1 for each in powers)
    for name, place, each in zip(("sa", "sb"), ("l1_140000", "l1_150016"), powers, strict=True):
        arrays[name] = (each + 127).astype("B").reshape(-1, 16, 2, 2).swapaxes(1, 2).copy()
        text += load(name, place, arrays[name])
    text += load("bias", "l1_131072", BIAS) + BIAS_LOADS[raw] + SCALE_LOADS[raw] + mad(element)
    bias, suffix = ("%bt_64_f32, ", "_bias") if start == "bias" else ("", "")
    if raw:
        text += mad(element, f"mad{mx}{suffix}_raw", bias, packed(zero=start == "zero", bias=start == "bias"))
    else:
        text += mad(element, f"mad{mx}{suffix}{'_acc' * (start == 'acc')}", bias)
    expected = (A * left) @ (B.T * right).T + {"zero": 0, "acc": C, "bias": BIAS}[start]
    assert (result(text, {**arrays, "bias": BIAS}) == expected).all()


@pytest.mark.parametrize(
    ("clause", "value", "expected"),
    [
        ("", 1 + 2**-11, 1 + 2**-11),
        (" tf32_mode(round_even)", 1 + 2**-11, 1),
        (" tf32_mode(round_even)", 1 + 3 * 2**-11, 1 + 2**-9),
        (" tf32_mode(round_away)", 1 + 2**-11, 1 + 2**-10),
        (" sat", -np.inf, np.finfo("f").min),
        (" sat", np.nan, 0),
        (" nosat", np.inf, np.inf),
    ],
)
def test_the_clauses_of_a_product(clause, value, expected):
    a = zeros(M, K)
    a[0, 0] = value
    text, arrays = inputs("f32", a, np.ones((K, N)))
    assert result(text + mad("f32", sizes=f"{M}, {N}, {K}{clause}"), arrays)[0, 0] == expected


S = C - 520  # Sums of both signs.
WORDS = (2.0 ** -(np.arange(N) % 3)).astype("f").view("I").astype(np.uint64) | np.uint64(4 << 37 | 1 << 46)
SCALES, SLOPES = 2.0 ** -(np.arange(N) % 3), (np.arange(N) % 4).astype("f")
WHOLE = f"{M}, {N}, {M}, {N}"
TABLES = f"""{load("words", "l1_140000", WORDS)}{load("slopes", "l1_150016", SLOPES)}
pto.mte_l1_fb %l1_140000_ui64, %fb_128_f32, 4 nburst(2, 0, 0)
pto.copy_cbuf_to_fbuf %l1_150016_f32, %fb_1024_f32, 1, 4, 0, 0\n"""


def drained(text, expected, sums="f32"):
    """What a drain makes of S."""
    element, bias = ("i8", np.full(N, -520, "i")) if sums == "i32" else ("f16", np.full(N, -520, "f"))
    before, arrays = inputs(element)
    before += load("bias", "l1_131072", bias)
    before += f"pto.mte_l1_bt %l1_131072_{sums}, %bt_0_{sums}, 8 nburst(1, 0, 0)\n"
    before += TABLES + mad(element, "mad_bias", f"%bt_0_{sums}, ")
    out = np.ones_like(expected, order="C")
    after = (
        store(found, "out", out)
        if (found := next((m for m in ("ub_0", "l1_196608") if m in text), None))
        else ""
    )
    run(f"{before}{text}\n{after}", **arrays, bias=bias, words=WORDS, slopes=SLOPES, out=out)
    return out


def words(*, quant=0, relu=0, clip=0, layout=1 << 43, m=M, dst_stride=N):
    xt = M | clip << 30 | (quant >> 5) << 29 | (quant & 31) << 34 | relu << 39 | layout
    return f"{N << 4 | m << 16 | dst_stride << 32}, {xt}"


def fractals(width):
    return S.reshape(M, -1, width).swapaxes(0, 1)


TO_GM = f"pto.mte_l0c_gm %l0c_0_f32, %out, {WHOLE}, 0, 0, "
TO_UB = f"pto.mte_l0c_ub %l0c_0_{{}}, %ub_0_{{}}, {WHOLE}, dst_mode(0), "
TO_L1 = f"pto.mte_l0c_l1 %l0c_0_{{}}, %l1_196608_{{}}, {WHOLE}, "
RAW = "pto.copy_matrix_cc_to_gm %l0c_0_f32, %out, "
DRAINS = [
    (TO_GM + "nz2nd, atomic(type = f32, op = add)", S + 1),
    (TO_GM + "nz2nd, atomic(type = f32, op = min)", np.minimum(S, 1)),
    (f"pto.mte_l0c_gm %l0c_0_f32, %out, {M}, {N}, {M}, {M}, 0, 0, nz2dn(1)", S.T),
    (f"pto.mte_l0c_gm %l0c_0_f32, %out, 16, {N}, {M}, 16, 0, 0, nz2dn(2)", S[::2].T),
    (f"pto.mte_l0c_gm %l0c_0_f32, %out, {M}, {N}, {M}, {M * 16}, 0, 0, nz2nz", fractals(16)),
    (f"pto.mte_l0c_gm %l0c_0_f32, %out, {M}, {N}, {M}, {M * 8}, 0, 0, nz2nz(1)", fractals(8)),
    (
        f"pto.mte_l0c_gm %l0c_0_f32, %out, 3, 20, {M}, 20, 0, 0, nz2nd, loop3(2, 16, 60)",
        S[[0, 1, 2, 16, 17, 18], :20],
    ),
    (TO_L1.format("f32", "f32") + "pre_relu(mode = normal_relu), nz2nd", np.maximum(S, 0)),
    (TO_L1.format("f32", "f32") + "pre_relu(%f2, mode = scalar_relu)", np.where(S < 0, 2 * S, S)),
    (
        TO_L1.format("f32", "f32") + "pre_relu(%fb_1024_f32, mode = vector_relu)",
        np.where(S < 0, SLOPES * S, S),
    ),
    (TO_L1.format("f32", "f16") + "pre_quant(%f9, mode = f32_f16)", S.astype("e")),
    (TO_L1.format("f32", "f32") + "pre_quant(%f3, mode = qf322f32_pre_scalar)", 3 * S),
    (
        TO_L1.format("f32", "f16") + "pre_quant(%f4096, mode = qf322f16_pre_scalar), sat",
        np.clip(S * 4096, -65504, 65504).astype("e"),
    ),
    (
        TO_L1.format("f32", "f16") + "pre_quant(%f1, mode = f32_f16), pre_relu(mode = no_relu, clip = %h3)",
        np.minimum(S, 3).astype("e"),
    ),
    (TO_L1.format("i32", "f16") + "pre_quant(%fb_128_f32, mode = deqf16_vec)", (S * SCALES).astype("e")),
    (
        TO_L1.format("i32", "i8") + "pre_quant(%fb_128_f32, mode = req8_vec)",
        np.clip(np.rint(S * SCALES) + 4, -128, 127).astype("b"),
    ),
    (
        TO_L1.format("f32", "f8E4M3FN") + "pre_quant(%f8, mode = qf322fp8_pre_scalar), sat",
        np.clip(8 * S, -448, 448).astype(ml_dtypes.float8_e4m3fn).view("b"),
    ),
    (TO_L1.format("f32", "bf16") + "pre_quant(%f1, mode = f32_bf16)", S.astype(ml_dtypes.bfloat16).view("h")),
    (TO_UB.format("f32", "f32") + "nz2nd", S),
    (RAW + words(), S),
    (RAW + words(layout=0, dst_stride=M * 16), fractals(16)),
    (f"pto.set_channel_para 0, {1 << 8}\n" + RAW + words(layout=1 << 62, dst_stride=M), S.T),
    (f"pto.set_loop3_para {2 | 16 << 16 | 128 << 32}, 0\n" + RAW + words(m=2), S[[0, 1, 16, 17]]),
    (
        f"pto.set_fpc {1 << 8 | 16}\n"
        f"pto.copy_matrix_cc_to_ub %l0c_0_f32, %ub_0_f16, {words(quant=31, relu=3)}",
        (np.where(S < 0, SLOPES * S, S) * SCALES).astype("e"),
    ),
    (
        f"""pto.set_quant_pre {0x4000_0000}
        pto.set_relu_alpha {0x3F00_0000}
        pto.set_fix_clip_relu {0x4200}
        pto.copy_matrix_cc_to_cbuf %l0c_0_f32, %l1_196608_f16, {words(quant=32, relu=2, clip=1)}""",
        np.minimum(np.where(S < 0, S, 2 * S), 3).astype("e"),
    ),
]


@pytest.mark.parametrize(("text", "expected"), DRAINS, ids=range(len(DRAINS)))
def test_drains(text, expected):
    assert (drained(text, expected, "i32" if "l0c_0_i32" in text else "f32") == expected).all()


def test_a_drain_to_hif8_rounds_to_its_precision():
    out = drained(TO_L1.format("f32", "hif8") + "pre_quant(%f1, mode = qf322hif8_pre_scalar)", S.astype("B"))
    assert np.allclose(from_hif8(out), S, rtol=1 / 8)


@pytest.mark.parametrize(
    ("text", "arch", "words"),
    [
        (TO_L1.format("i32", "i32") + "pre_quant(%f1, mode = deqs32_int_scalar)", "a5", "deqs32_int_scalar"),
        ("pto.set_store_atomic_cfg 1", "a5", "no public source"),
        ("pto.mad %l0a_0_f16, %l0b_0_f32, %l0c_0_f32, 16, 16, 16", "a5", "f16 and f32"),
        ("pto.mte_l1_l0a %l1_0_f16, %l0a_0_f16, 16, 16, 0, 0", "a3", "A2/A3"),
    ],
)
def test_forms_without_a_public_meaning_are_refused(text, arch, words):
    (found,) = failure(text, arch, call=run)
    assert found.code == "not-runnable" and words in found.message


@pytest.mark.parametrize("arch", ["a3", "a5"])
@pytest.mark.parametrize("by_micro_op", ["none", "loads", "product", "store"])
def test_tile_ops_and_micro_ops_share_their_fractals(arch, by_micro_op):
    left_layout = NZ if arch == "a5" else None
    mats = Tile(M, K, "f16", "mat", addr=0), Tile(K, N, "f16", "mat", addr=65536)
    left, right = Tile(M, K, "f16", "left", addr=0, options=left_layout), Tile(K, N, "f16", "right", addr=0)
    acc = Tile(M, N, "f32", "acc", addr=0)
    fractal_loads = f"""
    pto.mte_gm_l1_frac %a, %l1_0_f16, nd2nz, shape({M}, {K}), src_layout({2 * K}), dst_group(1, 1, {M}, 0), ctrl(0, %no)
    pto.mte_gm_l1_frac %b, %l1_65536_f16, nd2nz, shape({K}, {N}), src_layout({2 * N}), dst_group(1, 1, {K}, 0), ctrl(0, %no)
    """  # noqa: E501
    steps = {
        "loads": (mats[0].load("%a") + mats[1].load("%b"), fractal_loads),
        "moves": (op("tmov", mats[0], left) + op("tmov", mats[1], right), None),
        "product": (op("tmatmul", left, right, acc), mad("f16")),
        "store": (acc.store("%out"), DRAIN.format("f32")),
    }
    text = "".join(
        map(str, (*mats, left, right, acc, *(forms[name == by_micro_op] for name, forms in steps.items())))
    )
    out = zeros(M, N)
    run(text, arch, a=A.astype("e"), b=B.astype("e"), out=out)
    assert (out == C).all()


@pytest.mark.parametrize("rows", [1, 16])
def test_an_accumulator_lies_in_whole_fractals_whatever_its_type_says(rows):
    text, arrays = inputs("f16")
    acc, out = Tile(rows, N, "f32", "acc", addr=0, options=NZ), zeros(rows, N)
    text += f"pto.mte_l1_l0a %l1_0_f16, %l0a_0_f16, 0, 0, 1, 8, 2, 1\n{mad('f16', sizes=f'16, {N}, {K}')}"
    run(f"{text}{acc}{acc.store('%out')}", **arrays, out=out)
    assert (out == C[:rows]).all()


def test_a_tile_product_of_hif8_and_one_that_takes_loaded_scales():
    for element, name in (("hif8", "!pto.hif8"), ("fp4", "!pto.f4E2M1x2")):
        (text, arrays), ones = inputs(element), np.full(256, 128, "B")
        left, right = Tile(M, K, name, "left", addr=0, options=NZ), Tile(K, N, name, "right", addr=0)
        acc, tiles = Tile(M, N, "f32", "acc", addr=0), [left, right]
        if element == "fp4":
            text += load("ones", "l1_140000", ones) + load("ones", "l1_150016", ones) + SCALE_LOADS[0]
            for at, shape, order in ((1, (M, 4), "row_major"), (3, (4, N), "col_major")):
                options = f"blayout={order}, slayout={order}, fractal=32"
                tiles.insert(at, Tile(*shape, "f16", "scaling", addr=0, options=options))
        text += "".join(map(str, (*tiles, acc))) + op("tmatmul" + ".mx" * (element == "fp4"), *tiles, acc)
        assert (result(text, {**arrays, "ones": ones}) == C * (4 if element == "fp4" else 1)).all()


def test_the_example_of_the_manual():
    module = pto.parse((ROOT / "docs/examples/micro_gemm.mlir").read_text())
    a, b, out = ramp(256, 128, dtype="e"), ramp(128, 64, dtype="e"), zeros(256, 64)
    assert pto.verify(module) == []
    pto.run(module, "gemm", [a, b, out, 256], sanitize=True)
    assert (out == a.astype("f") @ b.astype("f")).all()
