"""Transfers, copies and their registers. The expected bytes follow the loops of ptoas's manual."""

from itertools import product

import numpy as np
import pytest
from executor.micro_memory import build, load, nz, run, store
from executor.snippets import failure, flag, line_of

import ptodialect as pto
from ptodialect.executor.api import compile_kernel
from ptodialect.ir.dialect import all_ops
from ptodialect.ir.micro.base import MicroOp

X = (np.arange(2048) % 251 + 1).astype(np.int8)
FAMILIES = ("transfers", "copies", "fills", "control", "cube_loads", "mad", "drains", "raw_drains", "ub")


def copied(length, *loops, offset=0):
    """X after a copy into zeros. A loop is a count and two strides, and the first is the innermost."""
    out = np.zeros_like(X)
    for indices in product(*(range(count) for count, _, _ in reversed(loops))):
        src, dst = (
            sum(i * loop[side] for i, loop in zip(indices, loops[::-1], strict=True)) for side in (1, 2)
        )
        out[offset + dst :][:length] = X[src:][:length]
    return out


def loop_registers(route):
    return f"""pto.set_loop1_stride_{route} 160, 256
    pto.set_loop2_stride_{route} 700, 1024
    pto.set_loop_size_{route} 2, 3\n"""


L1_REGISTERS = f"""pto.set_loop1_stride_outtol1 {256 << 40 | 160}
pto.set_loop2_stride_outtol1 {1024 << 40 | 700}
pto.set_loop_size_outtol1 {2 << 21 | 3}
pto.set_pad_val_outtol1 0\n"""
LOOPED = copied(32, (2, 40, 64), (3, 160, 256), (2, 700, 1024))
LOOPS = "nburst(2, 40, 64) loop(3, 160, 256) loop(2, 700, 1024)"
GAPPED = copied(64, (3, 96, 128))
STORED = copied(20, (2, 64, 24), (3, 160, 256))
COPIES = [
    ("gm ub", f"pto.mte_gm_ub %x, DST, 0, 32 {LOOPS}", LOOPED),
    ("gm ub", "pto.mte_gm_ub %x, DST, 0, 96 nburst(3, 100, 32)", copied(96, (3, 100, 32))),
    ("gm ub", "pto.mte_gm_ub %x, DST, 0, 32 nburst(3, 100, 0)", copied(32, (3, 100, 0))),
    ("gm ub", "pto.mte_gm_ub %x, DST, 0, 8 nburst(4, 100, 8)", copied(8, (4, 100, 8))),
    ("gm ub", "pto.mte_gm_ub %x, DST, 0, 32 nburst(0, 32, 32)", copied(0)),
    (
        "gm ub",
        loop_registers("outtoub") + "pto.copy_gm_to_ubuf %x, DST, 0, 2, 32, 0, 0, %no, 0, 40, 64",
        LOOPED,
    ),
    ("gm l1", f"pto.mte_gm_l1 %x, DST, 32 {LOOPS}", LOOPED),
    ("gm l1", L1_REGISTERS + "pto.copy_gm_to_cbuf %x, DST, 2, 32, 40, 64", LOOPED),
    ("ub gm", "pto.mte_ub_gm SRC, %out, 20 nburst(2, 64, 24) loop(3, 160, 256)", STORED),
    (
        "ub gm",
        loop_registers("ubtoout")
        + "pto.set_loop_size_ubtoout 1, 3\npto.copy_ubuf_to_gm SRC, %out, 0, 2, 20, 0, 24, 64",
        STORED,
    ),
    ("ub ub", "pto.mte_ub_ub SRC, DST, 2 nburst(3, 1, 2)", GAPPED),
    ("ub ub", "pto.copy_ubuf_to_ubuf SRC, DST, 0, 3, 2, 1, 2", GAPPED),
    ("ub l1", "pto.mte_ub_l1 SRC, DST, 2 nburst(3, 1, 2)", GAPPED),
    ("ub l1", "pto.copy_ubuf_to_cbuf SRC, DST, 0, 3, 2, 1, 2", GAPPED),
    ("l1 ub", "pto.copy_cbuf_to_ubuf SRC, DST, 0, 3, 2, 1, 2", GAPPED),
    (
        "l1 ub",
        "pto.mte_l1_ub SRC, DST, 2 nburst(3, 1, 2) loop(2, 512, 1024)",
        copied(64, (3, 96, 128), (2, 512, 1024)),
    ),
]


@pytest.mark.parametrize(("route", "text", "expected"), COPIES)
def test_copies(route, text, expected):
    (source, target), out = route.split(), np.zeros_like(X)
    text = text.replace("SRC", f"%{source}_0_i8").replace("DST", f"%{target}_4096_i8") + "\n"
    before = load("x", f"{source}_0", X) if source != "gm" else ""
    run(before + text + (store(f"{target}_4096", "out", out) if target != "gm" else ""), x=X, out=out)
    assert (out == expected).all()


@pytest.mark.parametrize(
    "text",
    [
        "pto.mte_gm_ub %x, %ub_0_i16, 0, 6 nburst(2, 6, 64) pad(%s5, 2, 1)",
        "pto.set_mov_pad_val %s5\npto.copy_gm_to_ubuf %x, %ub_0_i16, 0, 2, 6, 2, 1, %yes, 0, 6, 64",
    ],
)
def test_padding_goes_to_the_end_of_the_block(text):
    out = np.zeros((2, 32), np.int16)
    run(f"{text}\n{store('ub_0', 'out', out)}", x=np.arange(11, 17, dtype=np.int16), out=out)
    assert out.tolist() == [[5, 5, *row, *[5] * 11, *[0] * 16] for row in ([11, 12, 13], [14, 15, 16])]


@pytest.mark.parametrize(
    ("pad", "size", "fails"), [("", 72, False), ("", 76, True), (" pad(%f0)", 96, False)]
)
def test_the_rest_of_an_unpadded_block_is_undefined(pad, size, fails):
    x, out = np.ones(24, "f"), np.zeros(size // 4, "f")
    text = load("x", "ub_0", x) + "pto.barrier <PIPE_ALL>\n"
    text += f"pto.mte_gm_ub %x, %ub_0_f32, 0, 72 nburst(1, 0, 0){pad}{flag('MTE2', 'MTE3')}"
    text += store("ub_0", "out", out) + "pto.barrier <PIPE_ALL>"
    if fails:
        assert failure(text, call=run, sanitize=True, x=x, out=out)[0].code == "uninitialised-data"
    else:
        run(text, sanitize=True, x=x, out=out)
        assert out.sum() == 18


@pytest.mark.parametrize(("name", "combine"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
@pytest.mark.parametrize("element", ["f32", "f16", "bf16", "s32", "s16", "s8"])
def test_atomic_stores(name, combine, element):
    import ml_dtypes

    dtype = (
        ml_dtypes.bfloat16 if element == "bf16" else f"{element[0].replace('s', 'i')}{int(element[1:]) // 8}"
    )
    x, before = (np.arange(32) - 9).astype(dtype), np.full(32, 3).astype(dtype)
    out, plain = before.copy().view(np.int8), before.copy().view(np.int8)
    text = load("x", "ub_0", x.view(np.int8)) + f"pto.set_atomic_{element}\npto.set_atomic_{name}\n"
    text += store("ub_0", "out", out) + "pto.set_atomic_none\n" + store("ub_0", "plain", plain)
    run(text, x=x.view(np.int8), out=out, plain=plain)
    assert (out.view(dtype) == combine(before, x)).all() and (plain.view(dtype) == x).all()


def test_atomic_stores_of_two_blocks_do_not_race():
    x, out = np.ones(8, "f"), np.zeros(8, "f")
    text = load("x", "ub_0", x) + flag("MTE2", "MTE3") + "pto.set_atomic_f32\n" + store("ub_0", "out", out)
    pto.run(build(text + "pto.barrier <PIPE_ALL>", x=x, out=out), "k", [x, out], blocks=2, sanitize=True)
    assert (out == 2).all()


def test_the_control_register_keeps_its_bits():
    out = np.zeros(1, np.int64)
    text = """pto.set_ctrl 7
    %a = pto.get_ctrl : i64
    %b = pto.sbitset1 %a, %a63 : i64, i64 -> i64
    %c = pto.sbitset0 %b, %a1 : i64, i64 -> i64
    pto.store_scalar %c, %out[%c0] : !pto.ptr<i64>, i64
    pto.dcci %out "SINGLE_CACHE_LINE" : !pto.ptr<i64>
    pto.dsb "DDR" """
    run(text, out=out, sanitize=True)
    assert out[0] == 5 - 2**63


MATRICES = np.arange(1, 2 * 5 * 20 + 1, dtype=np.int16).reshape(2, 5, 20)
NZ_PARA = f"pto.set_mte2_nz_para {2 | 1 << 16 | 8 << 32 | 16 << 48}\n"
GROUPS = "dst_group(2, 1, 8, 16), ctrl(0, %no)"


@pytest.mark.parametrize(
    "text",
    [
        f"pto.mte_gm_l1_frac %x, %l1_0_i16, nd2nz, shape(5, 20), src_layout(40, 200), {GROUPS}",
        f"pto.mte_gm_l1_frac %x, %l1_0_i16, dn2nz, shape(5, 20), src_layout(10, 200), {GROUPS}",
        NZ_PARA + "pto.copy_gm_to_cbuf_multi_nd2nz %x, %l1_0_i16, 0, 40, 0, 5, 20, 200, %no",
        NZ_PARA + "pto.copy_gm_to_cbuf_multi_dn2nz %x, %l1_0_i16, 0, 10, 0, 5, 20, 200, %no",
    ],
)
def test_matrices_become_fractals(text):
    out = np.zeros((2, 256), np.int16)
    run(
        f"{text}\n{store('l1_0', 'out', out)}",
        x=MATRICES.swapaxes(1, 2).copy() if "dn2" in text else MATRICES,
        out=out,
    )
    assert (out.view(np.uint8) == [nz(np.pad(each, ((0, 3), (0, 12)))) for each in MATRICES]).all()


def test_a_small_c0_holds_four_columns():
    out = np.zeros((8, 4), np.int16)
    text = "pto.mte_gm_l1_frac %x, %l1_0_i16, nd2nz, shape(5, 3), src_layout(40), "
    text += "dst_group(1, 1, 1, 0), ctrl(0, %yes)\n"
    run(text + store("l1_0", "out", out), x=MATRICES, out=out)
    assert (out == np.pad(MATRICES[0, :, :3], ((0, 3), (0, 1)))).all()


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("pto.raw_fill_l1 %l1_0_f32, 32, %i65543, 2, 1, 2 {fill_word_bits = 16 : i64}", 0x70007),
        ("pto.create_cbuf_matrix %l1_32_ui32, %i65543, 2, 1, 2 {fill_word_bits = 32 : i64}", 0x10007),
    ],
)
def test_fills(text, word):
    out = np.zeros((6, 8), np.int32)
    run(f"{text}\n{store('l1_0', 'out', out)}", out=out)
    assert ([0, word, 0, 0, word, 0] == out.T).all()


@pytest.mark.parametrize(
    ("text", "severity", "words"),
    [
        ("pto.mte_gm_ub %x, %ub_16_i8, 0, 16 nburst(1, 0, 0)", "error", "destination's address"),
        ("pto.mte_gm_ub %x, %ub_0_i8, 0, 16 nburst(2, 16, 48)", "error", "nburst_dst_stride"),
        ("pto.mte_ub_gm %ub_0_i8, %x, 16 nburst(2, 32, 16) loop(2, 72, 64)", "error", "loop_src_strides"),
        ("pto.mte_gm_ub %x, %ub_0_i8, 0, 64 nburst(2, 32, 64)", "warning", "nburst_src_stride"),
        ("pto.mte_ub_ub %ub_8_i8, %ub_64_i8, 1 nburst(1, 0, 0)", "error", "source's address"),
        ("pto.mte_ub_ub %ub_0_i8, %ub_64_i8, -1 nburst(1, 0, 0)", "error", "len_burst"),
        (
            f"pto.mte_gm_l1_frac %x, %l1_0_i8, nd2nz, shape(8, 32), src_layout(16), {GROUPS}",
            "warning",
            "bytes of a row",
        ),
        ("pto.mad %l0a_0_f16, %l0b_0_f16, %l0c_0_f32, 16, 4096, 16", "error", "4095"),
        ("pto.mte_l0c_gm %l0c_0_f32, %y, 16, 32, 16, 16, 0, 0, nz2nd", "warning", "dst_stride"),
        (
            "pto.mte_l0c_ub %l0c_0_f32, %ub_0_f32, 16, 4, 16, 4, dst_mode(0), nz2nd",
            "error",
            "dst_stride in bytes",
        ),
        ("pto.ub.vabs %ub_0_f32, %ub_256_f32, 256, 1, 1, 8, 8", "error", "repeat"),
    ],
)
def test_what_the_device_demands(text, severity, words):
    (found,) = [d for d in pto.verify(build(text, x=X, y=X.view("f"))) if d.code == "library-demand"][:1]
    assert found.severity == severity and words in found.message


def test_demands_are_checked_on_the_values_of_a_run():
    text = """%n = pto.load_scalar %at[%c0] : !pto.ptr<i64> -> i64
    %p = pto.castptr %n : i64 -> !pto.ptr<i8, ub>
    pto.mte_gm_ub %x, %p, %a0, %a32 nburst(%a1, %a0, %a0) : !pto.ptr<i8>,
    !pto.ptr<i8, ub>, i64, i64, i64, i64, i64"""
    run(text, x=X, at=np.array([64]))
    (found,) = failure(text, call=run, x=X, at=np.array([72]))
    assert found.code == "library-demand" and "72" in found.message and "mte_gm_ub" in line_of(found)


@pytest.mark.parametrize(
    "text",
    [
        "pto.mte_gm_ub %x, %ub_0_i8, 0, 32 nburst(3, 1024, 32)",
        "pto.mte_gm_ub %x, %ub_262112_i8, 0, 33 nburst(1, 0, 0)",
    ],
)
def test_a_transfer_stays_within_its_memories(text):
    assert failure(text, call=run, x=X)[0].code == "out-of-bounds"


def test_a_store_races_with_the_load_before_it():
    out = np.zeros_like(X)
    text = load("x", "ub_0", X) + flag("MTE2", "V") + store("ub_0", "out", out)
    assert failure(text, call=run, sanitize=True, x=X, out=out)[0].code == "pipe-race"


def test_constant_transfers_say_how_long_the_arrays_are():
    text = "pto.mte_gm_ub %x, %ub_0_f32, 0, 32 nburst(3, 100, 32)\n"
    text += "pto.mte_l0c_gm %l0c_0_f32, %out, 4, 8, 16, 10, 0, 0"
    x = np.zeros(1, "f")
    assert [p.length for p in compile_kernel(build(text, x=x, out=x)).parameters] == [58, 38]


def test_scalar_accesses_in_a_vector_scope_are_on_the_vector_pipe():
    x, out = np.arange(8, dtype="f"), np.zeros(8, "f")
    scope = """pto.vecscope {
    %v = pto.load_scalar %ub_0_f32[%c7] : !pto.ptr<f32, ub> -> f32
    pto.store_scalar %v, %ub_0_f32[%c0] : !pto.ptr<f32, ub>, f32
    }"""
    text = load("x", "ub_0", x) + flag("MTE2", "V") + scope + flag("V", "MTE3") + store("ub_0", "out", out)
    run(text + "pto.barrier <PIPE_ALL>", sanitize=True, x=x, out=out)
    assert out[0] == 7


def test_a_transfer_that_never_ends_is_stopped():
    text = "pto.mte_gm_ub %x, %ub_0_i8, 0, 33 nburst(60000, 0, 0) loop(2000000, 0, 0)"
    assert failure(text, call=run, x=X)[0].code == "step-limit"


@pytest.mark.parametrize("mode", ["split_m", "split_n"])
def test_a_drain_gives_each_vector_core_its_half(mode):
    sums, out = np.arange(32, dtype="f") + np.zeros((16, 1), "f"), np.zeros((2, 256), "f")
    text = f"""pto.section.cube {{
    {load("x", "l1_0", sums)}pto.mte_l1_bt %l1_0_f32, %bt_0_f32, 4 nburst(1, 0, 0)
    pto.mad_bias %l0a_0_f16, %l0b_0_f16, %l0c_0_f32, %bt_0_f32, 16, 32, 16
    pto.mte_l0c_ub %l0c_0_f32, %ub_0_f32, 16, 32, 16, {32 if mode == "split_m" else 16}, dst_mode({mode}), nz2nd
    pto.set_intra_block <PIPE_FIX>, 1
    pto.set_intra_block <PIPE_FIX>, 17
    }}
    pto.section.vector {{
    pto.wait_intra_block <PIPE_MTE3>, 1
    %lane = pto.get_subblock_idx
    %n = arith.index_cast %lane : i64 to index
    %at = arith.muli %n, %c256 : index
    %to = pto.addptr %out, %at : !pto.ptr<f32> -> !pto.ptr<f32>
    pto.mte_ub_gm %ub_0_f32, %to, %a1024 nburst(%a1, %a0, %a0) : !pto.ptr<f32, ub>, !pto.ptr<f32>, i64, i64, i64, i64
    }}"""  # noqa: E501
    run(text, x=sums, out=out)
    assert (out == [half.ravel() for half in np.split(sums, 2, axis=int(mode == "split_n"))]).all()


def test_every_op_declares_its_effects():
    ours = [op for op in all_ops() if op.__module__.removeprefix("ptodialect.ir.micro.") in FAMILIES]
    unknown = [op for op in ours if op.runs_on is None and op.effects is MicroOp.effects]
    assert len(ours) > 100 and {op.name for op in unknown} <= {"pto.sbitset0", "pto.sbitset1", "pto.mem_bar"}
