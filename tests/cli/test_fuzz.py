"""pto-fuzz, on properties of these tests' own."""

import os
import re
import shlex
import sys

import pytest
from hypothesis import strategies as st

from commands import run
from ptodialect.fuzz import properties
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.properties import holds_for, require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only forked workers see these properties")
BARRIERS = st.integers(0, 50).map(lambda count: Case("pto.barrier <PIPE_V>\n" * count, count=count))


@holds_for(BARRIERS, examples=5)
def always(case):
    """Holds."""
    require(case.text.count("\n") == case.options["count"], "miscounted")


@holds_for(BARRIERS, examples=50)
def short(case):
    require(len(case.module.ops) < 2, "too [bold]long \x1b[2J")


@holds_for(BARRIERS, examples=5)
def dies(case):
    os._exit(9)


@holds_for(st.integers().map(lambda number: Case(str(number / 0))), examples=5)
def cannot_draw(case):
    pass


@pytest.fixture(autouse=True)
def _own_properties(monkeypatch, tmp_path):
    own = {each.name: each for each in (always, short, dies, cannot_draw)}
    monkeypatch.setattr(properties, "all_properties", lambda: own)
    monkeypatch.chdir(tmp_path)


def test_a_clean_run_counts_cases_and_ops_and_leaves_no_file():
    status, out, err = run("pto-fuzz", "al*", "--rounds", "2", "--seed", "7", "-j", "2")
    assert (status, err) == (0, "")
    assert re.fullmatch(r"always +10  held\n10 cases in [\d:]+, 1 of \d+ ops, 0 failures, seed 7\n", out)
    assert os.listdir() == []


def test_a_run_ends_by_itself_when_its_time_is_up():
    assert run("pto-fuzz", "always", "--time", "0.2s").status == 0


def test_a_failure_is_saved_shrunk_and_its_command_replays_it():
    status, out, _ = run("pto-fuzz", "short", "always", "--rounds", "1", "-o", "my finds")
    assert status == 1
    assert "too [bold]long \\x1b[2J" in out and re.search(r"always +5  held\nshort +\d+  failed", out)
    command = shlex.split(re.search("^replay: (.*)", out, re.M)[1])
    with open(command[-1]) as file:
        assert file.read().splitlines()[1:] == ["pto.barrier <PIPE_V>"] * 2
    status, out, _ = run(*command)
    assert status == 1 and "short fails" in out and "\x1b" not in out


def test_a_mended_failure_replays_clean(tmp_path):
    (tmp_path / "old.mlir").write_bytes(Case("").saved("short"))
    assert run("pto-fuzz", "--replay", "old.mlir") == (0, "old.mlir: short holds\n", "")


@pytest.mark.parametrize(
    ("name", "words"), [("dies", "died with status 9"), ("cannot-draw", "ZeroDivisionError")]
)
def test_a_failure_without_a_case_is_replayed_by_its_seed(name, words):
    status, out, _ = run("pto-fuzz", name, "always", "--rounds", "1", "--seed", "3", "-j", "1")
    assert status == 1 and words in out and "held" in out
    assert f"replay: pto-fuzz {name} --seed 3 --rounds 1\n" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["allways"], "unknown property 'allways'; did you mean 'always'?"),
        (["--time", "20 minutes"], "expected a time such as 30s"),
        (["--time", "0s"], "expected a time such as 30s"),
        (["--seed", "x"], "expected a whole number"),
        (["--replay", "missing.mlir"], "cannot read missing.mlir"),
        (["--replay", "plain.mlir"], "cannot replay plain.mlir: its first line"),
        (["--replay", "plain.mlir", "--seed", "0"], "--replay takes only files"),
        (["-o", "plain.mlir/finds"], "cannot save failures in 'plain.mlir/finds'"),
    ],
)
def test_a_wrong_call(tmp_path, arguments, message):
    (tmp_path / "plain.mlir").write_text("module {}\n")
    status, out, err = run("pto-fuzz", *arguments)
    assert (status, out) == (2, "") and message in err
