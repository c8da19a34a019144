"""pto-run, as a user calls it."""

import os
import pickle
import shutil
from unittest import mock

import numpy as np
import pytest
from executor.snippets import BLOCK, Tile, function, op, when
from ml_dtypes import bfloat16

from commands import EXAMPLE, ROOT, run

A, B = np.arange(1024, dtype=np.float32).reshape(32, 32), np.full(1024, 0.5, np.float32)
SUM = A + 0.5


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", A)
    B.tofile("b.bin")
    np.savez("in.npz", a=A, b=B)


def pto_run(*arguments, **options):
    return run("pto-run", *arguments, **options)


def written(name, *functions):
    with open(name, "w") as file:
        file.write("\n".join(functions))
    return name


def scale(element="f32", name="k"):
    """x *= factor, in place."""
    tile = Tile(1, 16, element)
    multiply = f"pto.tmuls ins({tile.name}, %factor : {tile.type}, {element}) outs({tile.name} : {tile.type})"
    return function(
        f"x:*{element} factor:{element}", tile, tile.load("%x"), multiply, tile.store("%x"), name=name
    )


PUT = function("out:*i32 at:index value:i32", "pto.store_scalar %value, %out[%at] : !pto.ptr<i32>, i32")


@pytest.mark.parametrize(
    "arguments",
    [
        ["a.npy", "b.bin"],
        ["b=b.bin", "%a=a.npy"],
        ["1=b.bin", "arg0=a.npy"],
        ["in.npz"],
        ["b=in.npz", "a=in.npz"],
        ["a.npy", "--seed", "3", "b.bin", "out=random"],
    ],
)
def test_arguments_by_position_or_name(arguments):
    assert pto_run(EXAMPLE, *arguments, "-o", "out.npy", "-q") == (0, "", "")
    assert (np.load("out.npy") == SUM.ravel()).all()


def test_a_named_argument_wins_over_an_archive_and_any_byte_order_is_read():
    np.save("odd.npy", np.asfortranarray(A.astype(">f4")))
    assert pto_run(EXAMPLE, "in.npz", "b=odd.npy", "-o", "out.bin").status == 0
    assert (np.fromfile("out.bin", np.float32) == 2 * A.ravel()).all()


def test_random_inputs_follow_the_seed():
    for name, seed in (("one", 1), ("again", 1), ("two", 2)):
        pto_run(EXAMPLE, "--seed", seed, "-o", f"{name}.npz", "-o", f"a={name}.npz", "-o", f"b={name}.npz")
    one, again, two = (dict(np.load(f"{name}.npz")) for name in ("one", "again", "two"))
    assert (one["out"] == one["a"] + one["b"]).all() and (one["a"] != one["b"]).all()
    assert (one["a"] == again["a"]).all() and (one["a"] != two["a"]).all()
    assert -1 <= one["a"].min() < -0.9 and 0.9 < one["a"].max() <= 1


def test_shapes_bounds_and_scalars():
    assert (
        pto_run(written("k.mlir", PUT), "random:4x64:-3:0", "0x10", "value=-70", "-o", "out.npy").status == 0
    )
    out = np.load("out.npy")
    assert out.shape == (4, 64) and out[0, 16] == -70 and set(out.flat) == {-70, -3, -2, -1}


def test_what_cannot_be_made_up_is_asked_for():
    status, _, err = pto_run(written("k.mlir", PUT))
    assert status == 2 and "add at=NUMBER value=NUMBER" in err
    assert "at decides `offset` of pto.store_scalar at line 2" in err


def test_bf16_goes_through_files_as_raw_bits():
    path = written("k.mlir", 'module attributes {pto.target_arch = "a5"} {', scale("bf16"), "}")
    np.save("x.npy", np.arange(16).astype(bfloat16))
    assert pto_run(path, "x.npy", "2", "-o", "x.npy").status == 0
    np.save("golden.npy", np.arange(16.0))
    assert pto_run(path, "x.npy", "0.5", "--expect", "golden.npy").status == 0
    assert np.load("x.npy").view(bfloat16)[15] == 30


def test_the_summary():
    np.save("a.npy", np.where(A == 0, np.nan, A))
    assert pto_run(EXAMPLE, "a.npy", "b.bin").out.splitlines() == [
        "output  type  shape  min     max   mean  not finite",
        "out     f32   1024   1.5  1023.5  512.5           1",
        "Ran 1 block.",
    ]
    drawn = pto_run(EXAMPLE, "a.npy", "b.bin", terminal=True).out
    assert "─" in drawn and "1023.5" in drawn


def test_progress_appears_only_on_a_long_run():
    arguments = ROOT / "docs/examples/spmd_add.mlir", "--entry", "spmd_add", "--blocks", 4
    assert pto_run(*arguments, terminal=True).err == ""
    with mock.patch("ptodialect.cli.run.main._SECONDS_WORTH_A_PROGRESS_BAR", 0):
        assert "blocks" in pto_run(*arguments, terminal=True).err
        assert pto_run(*arguments).err == ""


def test_expect_shows_the_first_differences_and_writes_nothing():
    np.savez("golden.npz", out=SUM)
    assert pto_run(EXAMPLE, "in.npz", "--expect", "golden.npz").out.endswith("out matches golden.npz\n")
    golden = SUM.copy()
    golden[1, 2], golden[31, 31] = 35, 1000
    np.save("golden.npy", golden)
    status, _, err = pto_run(EXAMPLE, "in.npz", "--expect", "out=golden.npy", "-o", "out.npy")
    assert status == 1 and not os.path.exists("out.npy")
    assert err.splitlines() == [
        "pto-run: error: out differs from golden.npy in 2 of 1024 elements (rtol 1e-05, atol 1e-05)",
        "  [1, 2] is 34.5, not 35.0",
        "  [31, 31] is 1023.5, not 1000.0",
        "  the largest difference is 23.5, at [31, 31]",
    ]
    assert pto_run(EXAMPLE, "in.npz", "--expect", "golden.npy", "--rtol", "0.03").status == 0


@pytest.mark.parametrize(
    ("got", "want", "status"),
    [
        (np.nan, np.nan, 0),
        (np.inf, np.inf, 0),
        (np.nan, 1, 1),
        (1, np.nan, 1),
        (1, np.inf, 1),
        (np.inf, -np.inf, 1),
    ],
)
def test_values_that_are_not_finite_match_only_themselves(got, want, status):
    np.save("x.npy", np.full(16, got, np.float32))
    np.save("golden.npy", np.full(16, want, np.float32))
    assert pto_run(written("k.mlir", scale()), "x.npy", "1", "--expect", "golden.npy").status == status


def test_against_runs_both_on_the_same_inputs():
    mine = written("mine.mlir", scale())
    assert pto_run(mine, "random:16", "3", "--against", mine).out.endswith("x matches mine.mlir\n")
    status, _, err = pto_run(
        mine, "random:16", "3", "--against", written("other.mlir", scale().replace("tmuls", "tadds"))
    )
    assert status == 1 and "x differs from other.mlir in 16 of 16 elements" in err and "  [0] is " in err
    assert "different parameters" in pto_run(mine, "--against", EXAMPLE).err


def test_returned_values_are_shown_and_compared():
    bodies = [function("", f"func.return %i{n} : i32", name=f"f{n}", returns="i32") for n in (1, 2)]
    status, out, err = pto_run(written("k.mlir", *bodies), "--entry", "f1", "--against-entry", "f2")
    assert status == 1 and "result 0 is 1" in out and "is 1, not 2" in err


def test_tprint_goes_to_standard_output():
    tile = Tile(1, 8, "i32")
    text = function("", tile, op("texpands", "%i4242", tile), f"pto.tprint ins({tile.name} : {tile.type})")
    assert pto_run("-", "-q", stdin=text).out.count("4242") == 8


def test_blocks_and_pairs():
    store = "pto.store_scalar %i{}, %out[{}] : !pto.ptr<i32>, i32"
    cube = function("out:*i32", BLOCK, store.format(1, "%block"), name="f_aic", kind="cube")
    vector = function(
        "out:*i32", BLOCK, when("%block", 0, store.format(2, "%c3")), name="f_aiv", kind="vector"
    )
    arguments = written("k.mlir", cube, vector), "zeros:4", "--entry", "f_aic,f_aiv", "--blocks", 2
    assert pto_run(*arguments, "--schedule", 5, "-o", "out.npy").status == 0
    assert np.load("out.npy").tolist() == [1, 1, 0, 2]
    status, _, err = pto_run(*arguments, "--sanitize")
    assert status == 1 and "[core-race]" in err


def test_ranks():
    arguments = written("k.mlir", PUT), "zeros:2", "rank", "7", "value@1=8", "--ranks", 2, "-o", "out.npz"
    assert pto_run(*arguments).status == 0
    assert {name: array.tolist() for name, array in np.load("out.npz").items()} == {
        "out@0": [7, 0],
        "out@1": [0, 8],
    }
    assert pto_run(*arguments, "--share", "out").status == 0
    assert np.load("out.npz")["out"].tolist() == [7, 8]


def test_a_failed_run_leaves_the_old_file():
    status, _, err = pto_run(written("k.mlir", PUT), "zeros:2", "2", "1", "-o", "a.npy")
    assert status == 1 and err.startswith("k.mlir:2:") and "[out-of-bounds]" in err
    assert (np.load("a.npy") == A).all()


def test_the_step_limit_can_be_raised():
    path = written("k.mlir", function("", "scf.for %n = %c0 to %c100 step %c1 {\npto.barrier <PIPE_ALL>\n}"))
    status, _, err = pto_run(path, "--max-steps", 10)
    assert status == 1 and "--max-steps" in err
    assert pto_run(path, "--max-steps", 1000).status == 0


def test_the_summary_names_the_inputs_that_were_made_up():
    assert "made up: a, b (random with seed 3)." in pto_run(EXAMPLE, "--seed", 3).out
    assert "made up: b (" in pto_run(EXAMPLE, "a.npy").out


def test_a_long_raw_file_is_taken_once_its_type_is_stated():
    np.tile(B, 2).tofile("long.bin")
    assert pto_run(EXAMPLE, "a.npy", "long.bin:f32", "-o", "out.npy").status == 0
    assert (np.load("out.npy") == SUM.ravel()).all()


@pytest.mark.parametrize(
    ("element", "fitting", "others"),
    [
        ("f16", ["65504", "-inf", "nan", "6e-8", "0"], ["70000", "-70000", "1e-9"]),
        ("f32", ["3e38"], ["1e39", "1e999"]),
        ("bf16", ["70000"], ["1e39"]),
        ("i8", ["-128", "255"], ["256", "-129"]),
    ],
)
def test_a_scalar_must_fit_its_type(element, fitting, others):
    path = written("k.mlir", function(f"x:{element}"))
    assert {pto_run(path, f"x={text}").status for text in fitting} == {0}
    for text in others:
        status, _, err = pto_run(path, f"x={text}")
        assert status == 2 and f"does not fit in {element}" in err


def lowered(name):
    path = ROOT / f"docs/examples/{name}.mlir"
    assert run("pto-opt", "-p", "pto-lower-to-ptoas", path, "-o", "low.mlir").status == 0
    return path


def test_a_recorded_launch_is_followed():
    original = lowered("parallel_for")
    assert "Ran host code, which launches 4 blocks." in pto_run(original).out
    status, out, _ = pto_run("low.mlir", "--against", original, "-o", "cyclic=cyclic.npy")
    assert status == 0 and "Ran 4 blocks." in out
    assert np.load("cyclic.npy")[::16].tolist() == [0, 1, 2, 3, 0, 1, 2, 3, 0, 1]
    assert "Ran 2 blocks." in pto_run("low.mlir", "--blocks", 2).out


def test_of_several_recorded_launches_one_must_be_chosen():
    original = lowered("spmd_add")
    status, _, err = pto_run("low.mlir")
    assert status == 2 and "4 blocks from @add_on_4, 16 blocks from @add_on_16" in err
    status, out, _ = pto_run("low.mlir", "--entry", "add_on_48", "--against", original)
    assert status == 0 and "Ran 48 blocks." in out


def test_what_a_kernel_prints_cannot_control_the_terminal():
    path = written("k.mlir", function("", 'pto.print ins("\\1B[2J%d", %i1 : i32)'))
    assert "\\x1b[2J1" in pto_run(path, "-q", terminal=True).out


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["outt=a.npy"], "unknown parameter 'outt'; did you mean 'out'?"),
        (["a.npy", "a=a.npy"], "a is given twice"),
        (["a.npy"] * 4, "takes 3 arguments"),
        (["absent.npy"], "cannot read absent.npy: No such file"),
        (["7"], "a is an array"),
        (["zeros:8"], "is too short"),
        (["zeros:99999999999999"], "too large"),
        (["random::1:0"], "LOW must be less than HIGH"),
        (["wide.npy"], "must be an array of float32, not of float64"),
        (["odd.bin"], "no whole number of float32 elements"),
        (["objects.npy"], "it holds Python objects"),
        (["objects.npz"], "it holds Python objects"),
        (["pickle.npy"], "it is damaged"),
        (["cut.npy"], "it is damaged"),
        (["cut.npz"], "it is damaged"),
        (["other.npz"], r"other.npz: unknown parameter '\x1b[2J'"),
        (["--entry", "vector_ad"], "did you mean @vector_add?"),
        (["-o", "out.txt"], "-o takes an .npy, .npz or .bin file"),
        (["-o", "absent/out.npy"], "its folder does not exist"),
        (["-o", "x.npy", "-o", "a=./x.npy"], "x.npy holds one array"),
        (["a@1=a.npy"], "rank 1 has no a"),
        (["--expect", "short.npy"], "short.npy has 8 elements, and out has 1024"),
        (["--expect", "words.npy"], "cannot be compared"),
        (["named.bin"], "named.bin is an .npy file"),
        (["archive.bin"], "archive.bin is an .npz file"),
        (["--expect", "named.bin"], "named.bin is an .npy file"),
        (["wide.bin"], "wide.bin is ambiguous: it holds 2048 f32 elements, or exactly the 1024"),
        (["--expect", "wide.bin"], "that the kernel views as float64"),
        (["wide.bin:f64"], "a takes f32, not f64"),
        (["--expect", "bits.npy"], "may be numbers, or the raw bits of f32"),
        (["half.npz"], "the kernel reads b, missing from half.npz"),
        (["a=half.npz", "b=half.npz"], "half.npz has no array named b"),
        (["in.npz", "--expect", "in.npz"], "--expect compares no output: it names only a, b"),
        (["in.npz", "-o", "./in.npz"], "would lose a, b"),
        (["--rtol", "1"], "need --expect or --against"),
        (["--seed", "-1"], "expected an integer of 0 or more"),
    ],
)
def test_a_wrong_call(arguments, message):
    for name, array in {
        "wide": np.zeros(1024),
        "short": B[:8],
        "bits": SUM.view(np.uint32),
        "objects": [Trap()],
        "words": ["a"] * 1024,
    }.items():
        np.save(name, array)
    np.savez("half.npz", a=A)
    np.ones(1024).tofile("wide.bin")
    shutil.copy("a.npy", "named.bin")
    shutil.copy("in.npz", "archive.bin")
    np.savez("objects.npz", a=[Trap()])
    np.savez("other.npz", **{"\x1b[2J": A})
    with open("a.npy", "rb") as npy, open("in.npz", "rb") as npz:
        files = {
            "odd.bin": b"abcde",
            "pickle.npy": pickle.dumps(Trap()),
            "cut.npy": npy.read(200),
            "cut.npz": npz.read(200),
        }
    for name, data in files.items():
        with open(name, "wb") as file:
            file.write(data)
    before = set(os.listdir())
    status, out, err = pto_run(EXAMPLE, *arguments)
    assert (status, out) == (2, "") and message in err
    assert set(os.listdir()) == before
