"""--exec runs a Python file; nothing else does."""

import sys
from pathlib import Path

import pytest

from commands import ROOT, run
from ptodialect.verifiers import catalog

KERNEL = """\
from helpers import fill
from ptodialect import ops

def build(number=2.0):
    with ops.module() as module, ops.func("k", {"out": ops.ptr(ops.f32)}, kind="vector") as kernel:
        fill(kernel.args[0], number)
    return module

print("building")
module = build()
if __name__ == "__main__":
    raise SystemExit(3)
"""
HELPERS = """\
from ptodialect import ops

def fill(pointer, number):
    tile = ops.alloc_tile("vec", (8, 8), ops.f32)
    ops.texpands(number, tile)
    ops.tstore(tile, ops.make_tensor_view(pointer, shape=[8, 8])[:])
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("k.py").write_text(KERNEL)
    Path("helpers.py").write_text(HELPERS)


@pytest.mark.parametrize("target", ["k.py", "k.py:module", "k.py:build"])
def test_the_module_is_a_variable_or_what_a_function_returns(pto_opt, target):
    status, out, err = pto_opt("--exec", target)
    assert (status, err) == (0, "building\n")
    assert out.startswith("module")
    assert run("pto-run", "--exec", target, "--sanitize").status == 0


def test_without_the_flag_nothing_runs(pto_opt):
    status, _, err = pto_opt("k.py")
    assert (status, "building" in err, "--exec" in err) == (1, False, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero [python-exec]"),
        ("raise SystemExit(0)", "SystemExit: 0 [python-exec]"),
        ("import json; json.loads('')", "JSONDecodeError"),
        ("ops.barrier('W')", "[python-call]"),
    ],
)
def test_an_exception_is_shown_at_the_users_lines(pto_opt, line, words):
    Path("helpers.py").write_text(f"{HELPERS}    {line}\n")
    status, out, err = pto_opt("--exec", "k.py")
    assert (status, out) == (1, "")
    assert all(each in err for each in ("helpers.py:7:", words, "k.py:6:", "k.py:10:"))
    assert str(ROOT / "ptodialect") not in err


def test_a_diagnostic_points_at_the_python_line(pto_opt):
    Path("helpers.py").write_text(HELPERS.replace('"vec"', '"left"'))
    assert "helpers.py:5:5: error: pto.texpands" in pto_opt("--exec", "--verify", "k.py").err


@pytest.mark.parametrize(
    ("target", "words"), [("k.py:biuld", "k.py:build takes"), ("k.py:ops", "not a module of its own")]
)
def test_a_name_that_gives_no_module(pto_opt, target, words):
    status, _, err = pto_opt("--exec", target)
    assert (status, words in err) == (1, True)


def test_the_source_is_never_written_over(pto_opt):
    assert pto_opt("--exec", "k.py:build", "-o", "k.py").status == 2
    assert Path("k.py").read_text() == KERNEL


@pytest.mark.parametrize(("heading", "status"), [("Fails under --exec", 1), ("Runs under --exec", 0)])
def test_the_examples_of_the_codes_page(pto_opt, heading, status):
    Path("k.py").write_text(
        catalog.page("python-exec").partition(f"## {heading}\n\n```python\n")[2].partition("```")[0]
    )
    assert pto_opt("--exec", "--verify", "k.py").status == status


def test_explain_shows_the_python_signature(pto_opt):
    assert "ops.tmatmul_acc(acc_in, lhs, rhs, dst, *, " in pto_opt("--explain", "ops.tmatmul_acc").out
