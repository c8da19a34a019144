"""pto-run's trace, NaN trap and comparison, and the arguments that it works out."""

from pathlib import Path

import numpy as np
import pytest
from executor.snippets import Tile, function

from commands import EXAMPLE, run

EXAMPLES = EXAMPLE.parent
SOFTMAX = EXAMPLES / "softmax.mlir"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pto_run(*arguments, **options):
    return run("pto-run", *arguments, **options)


def changed(path, *pairs):
    text = path.read_text()
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    Path("new.mlir").write_text(text)
    return "new.mlir"


def test_the_trace_has_a_line_for_each_op_and_can_be_filtered():
    assert len(pto_run(SOFTMAX, "-q", "--trace").out.splitlines()) == 12 + 4 * 7
    by_value = pto_run(SOFTMAX, "x=zeros", "-q", "--trace-value", "%sums").out.splitlines()
    assert len(by_value) == 4 and by_value[1] == (
        "#24 line 28 (block 0, %row = 8) pto.trowsum: %sums = 8x1xf32 in vec, min 64, max 64, mean 64"
    )
    assert len(pto_run(SOFTMAX, "-q", "--trace-line", "26-27", "--trace-line", 30).out.splitlines()) == 12
    by_core = pto_run(EXAMPLES / "barrier_mix.mlir", "-q", "--trace-core", "1.vector0").out.splitlines()
    assert by_core and all("(vector core 0 of block 1)" in line for line in by_core)
    assert "none of the 40 ops" in pto_run(SOFTMAX, "--trace-value", "sum").err


def test_the_trace_is_saved_even_if_the_run_fails():
    x = np.zeros((32, 64), np.float32)
    x[9, 3] = 100
    np.save("x.npy", x)
    status, out, err = pto_run(
        SOFTMAX, "x.npy", "--trap-nan", "--trace-value", "exp", "--trace-save", "t.npz"
    )
    assert (status, out) == (1, "")
    assert ":27:7: error: pto.texp: it makes an infinity: %exp[1, 3] is inf [not-finite]" in err
    assert "%logits[1, 3] is 100.0" in err and "on block 0, with %row = 8" in err
    saved = np.load("t.npz")
    assert list(saved) == ["16.line27.exp", "23.line27.exp"] and saved["23.line27.exp"][1, 3] == np.inf


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in.npz", "--trace-save", "./in.npz"], "give --trace-save another file"),
        (["--trace-save", "t.npy"], "takes an .npz file"),
        (["--trace-line", "9-3"], "expected a line"),
        (["--trace-core", "first"], "expected a core"),
    ],
)
def test_a_wrong_trace_option_is_refused(arguments, message):
    np.savez("in.npz", x=np.ones(2048, np.float32))
    status, _, err = pto_run(SOFTMAX, *arguments)
    assert status == 2 and message in err and list(np.load("in.npz")) == ["x"]


LOAD_A = "pto.tload ins(%a_part : !part) outs(%x : !tile)"
LOAD_B = "pto.tload ins(%b_part : !part) outs(%y : !tile)"
EXP = "      pto.texp ins(%logits : !tile) outs(%exp : !tile)\n"
UNUSED = "      pto.tneg ins(%logits : !tile) outs(%soft : !tile)\n"


@pytest.mark.parametrize(
    ("path", "edits", "mine", "theirs"),
    [
        (SOFTMAX, ["pto.trowsum", "pto.trowmax"], "pto.trowmax", "pto.trowsum"),
        (SOFTMAX, ["pto.trowsum", "pto.trowmax", EXP, UNUSED + EXP], "pto.trowmax", "pto.trowsum"),
        (SOFTMAX, ["%x_view, offsets = [%row", "%x_view, offsets = [%c0"], "pto.tload", "pto.tload"),
        (SOFTMAX, ["ins(%exp, %sums", "ins(%logits, %sums"], "pto.trowexpanddiv", "pto.trowexpanddiv"),
        (
            EXAMPLE,
            [LOAD_B, "", LOAD_A, f"{LOAD_B}\n{LOAD_A}", "pto.tadd", "pto.tsub"],
            "pto.tsub",
            "pto.tadd",
        ),
        (EXAMPLES / "barrier_mix.mlir", ["constant 1.0", "constant 2.0"], "pto.tadds", "pto.tadds"),
        (EXAMPLES / "vector_scope.mlir", ["pto.vdiv", "pto.vmul"], "pto.vmul ", "pto.vdiv"),
    ],
)
def test_against_names_the_op_at_which_two_kernels_part(path, edits, mine, theirs):
    def line(file, text):
        return next(n for n, each in enumerate(Path(file).read_text().split("\n"), 1) if text in each)

    new, scalars = changed(path, *edits), ["scale=2", "n=300"] * ("scope" in path.name)
    status, _, err = pto_run(new, *scalars, "--against", path)
    (parting,) = (each for each in err.splitlines() if "the two kernels part at this" in each)
    (other,) = (each for each in err.splitlines() if "the other kernel runs" in each)
    assert status == 1 and parting.startswith(f"new.mlir:{line(new, mine)}:")
    assert other.startswith(f"{path}:{line(path, theirs)}:")


def test_a_difference_within_the_tolerance_is_not_the_parting():
    def scaled(factor):
        constant = f"      %k = arith.constant {factor} : f32\n"
        return f"{EXP}{constant}      pto.tmuls ins(%exp, %k : !tile, f32) outs(%exp : !tile)\n"

    Path(changed(SOFTMAX, EXP, scaled(1.0))).rename("old.mlir")
    new = changed(SOFTMAX, EXP, scaled(1.000001), "pto.trowsum", "pto.trowmax")
    assert "part at this pto.trowmax" in pto_run(new, "--against", "old.mlir").err


def test_where_ops_do_not_correspond_against_names_the_store_and_what_fed_it():
    new = changed(SOFTMAX, EXP, EXP + "      pto.tsqrt ins(%exp : !tile) outs(%exp : !tile)\n")
    err = pto_run(new, "--against", SOFTMAX).err
    assert "new.mlir:31:7: error: the two kernels' ops do not correspond; this pto.tstore wrote out[0]" in err
    assert "new.mlir:28:7: note: fed by this pto.tsqrt" in err
    short = changed(SOFTMAX, "to %c32", "to %c8")
    assert "only the other kernel writes out[512]" in pto_run(short, "--against", SOFTMAX).err


def test_a_failure_says_its_values():
    err = pto_run(changed(SOFTMAX, "to %c32", "to %c64")).err
    assert "%from has offsets [32, 0] and sizes [8, 64]" in err and "on block 0, with %row = 32" in err
    err = pto_run(changed(SOFTMAX, "pto.tload", "//"), "--sanitize").err
    assert "new.mlir:27:7: note: this pto.texp is the first to read those bytes" in err


SCALARS = {
    "attention.py": ["--exec", "keys=64"],
    "gemm.py": ["--exec", "m=20", "n=24", "k=40"],
    "softmax.py": ["--exec", "rows=5", "cols=30"],
    "micro_gemm.mlir": ["rows=128"],
    "simt_histogram.mlir": ["n=100"],
    "spmd_add.mlir": ["--entry", "add_on_4"],
    "three_slots.mlir": ["rows=64"],
    "vector_scope.mlir": ["scale=2", "n=100"],
    "vmi_softmax.mlir": ["rows=2", "cols=100"],
}


@pytest.mark.parametrize("name", sorted({*SCALARS, *(path.name for path in EXAMPLES.glob("*.mlir"))}))
def test_every_example_runs_with_no_array_given(name):
    status, _, err = pto_run(EXAMPLES / name, *SCALARS.get(name, ()))
    assert (status, err) == (0, "")


def sizes(text_or_path, *arguments, names):
    if isinstance(text_or_path, str):
        Path("k.mlir").write_text(text_or_path)
    path = "k.mlir" if isinstance(text_or_path, str) else text_or_path
    status, _, err = pto_run(path, *arguments, *(f"-o{name}=saved.npz" for name in names.split()))
    assert status == 0, err
    return [array.size for array in np.load("saved.npz").values()]


def test_sizes_follow_from_scalars_types_and_the_ops_that_use_an_array():
    assert sizes(EXAMPLES / "vector_scope.mlir", "scale=1", "n=9000", names="x out") == [9000, 9000]
    assert sizes(EXAMPLES / "barrier_mix.mlir", names="counters") == [48]
    view, tile = "!pto.partition_tensor_view<16x16xf32>", Tile(16, 16)
    load = f"pto.tload ins(%a : {view}) outs({tile.name} : {tile.type})"
    assert sizes(function(f"a:{view}", tile, load), names="a") == [256]
    ring = (
        "pto.aiv_initialize_pipe {dir_mask = 1, slot_size = 1024}"
        "(gm_slot_buffer = %ring : !pto.ptr<f32>, c2v_consumer_buf = %i0 : i32)"
    )
    assert sizes(function("ring:*f32", ring, kind="vector"), names="ring") == [8 * 256]


def test_a_size_may_depend_on_made_up_indices():
    gather = """%n = pto.load_scalar %at[%c0] : !pto.ptr<i32> -> i32
    %index = arith.index_cast %n : i32 to index
    pto.store_scalar %f1, %table[%index] : !pto.ptr<f32>, f32"""
    assert sizes(function("at:*i32 table:*f32", gather), "at=random::40:41", names="table") == [41]


def test_a_kernel_that_fails_while_it_is_measured_gets_its_own_error():
    Path("k.mlir").write_text(function("x:*f32 n:index", "pto.store_scalar %f1, %x[%n] : !pto.ptr<f32>, f32"))
    status, _, err = pto_run("k.mlir", "n=-1")
    assert status == 1 and "[out-of-bounds]" in err
    status, _, err = pto_run("k.mlir", f"n={1 << 40}")
    assert status == 2 and "over 1 GiB; if that is meant, add x=zeros:SHAPE" in err


def test_a_missing_scalar_is_explained():
    status, _, err = pto_run(EXAMPLES / "vector_scope.mlir")
    assert status == 2 and "add scale=NUMBER n=NUMBER" in err
    assert "scale decides `scalar` of pto.vmuls at line 43" in err and "n decides `upper` of scf.for" in err


def test_a_run_that_writes_nothing_is_warned_of_but_not_one_that_writes_what_was_there():
    status, _, err = pto_run(EXAMPLES / "vector_scope.mlir", "scale=1", "n=0", "out=zeros:8")
    assert status == 0 and "warning: the run wrote nothing to out" in err
    assert pto_run(EXAMPLE, "zeros", "zeros", "zeros").err == ""
