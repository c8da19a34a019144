"""pto-reduce, as a user calls it."""

import itertools
import shlex
import sys
from pathlib import Path

import pytest

import ptodialect as pto
from commands import EXAMPLE, run
from ptodialect.cli.reduce.failures import DiagnosticTest
from ptodialect.cli.reduce.search import Candidate

MIXED = EXAMPLE.with_name("barrier_mix.mlir").read_text()
RACY = "\n".join(line for line in MIXED.split("\n") if "<PIPE_MTE1>, <PIPE_M>" not in line)
NESTED = """
func.func private @helper(%x: index) -> index { return %x : index }
func.func @k(%n: index, %flag: i1, %spare: f32) -> index attributes {tag = 1} {
  %c1 = arith.constant 1 : index
  cf.cond_br %flag, ^loop, ^skip
^loop:
  %sum = scf.for %i = %c1 to %n step %c1 iter_args(%acc = %n) -> index {
    %next = func.call @helper(%acc) : (index) -> index
    scf.if %flag {
      %wanted = arith.divui %next, %i {note = 2} : index loc("a.py":1:2)
    }
    scf.yield %next : index
  }
  return %sum : index
^skip:
  return %n : index
}"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("racy.mlir").write_text(RACY)
    Path("nested.mlir").write_text(NESTED)


def reduce(*arguments, **options):
    return run("pto-reduce", *arguments, **options)


def shell(script):
    """A tool that is a line of shell, in which $0 is the file."""
    return shlex.join(["sh", "-c", script])


def test_a_race_is_cut_down_to_the_same_two_ops():
    status, out, err = reduce("racy.mlir", "--code", "pipe-race")
    assert status == 0 and out.count("\n") <= 20 and Path("racy.mlir").read_text() == RACY
    assert "Reduced" in err and "lines after" in err
    module = pto.parse(out)
    assert not pto.verify(module, "ops")
    (race,) = (found for found in pto.verify(module) if found.code == "pipe-race")
    assert race.op.name == "pto.tmatmul" and "pto.tmov" in out and "pto.tload" not in out


def test_functions_loops_branches_arguments_and_attributes_go():
    status, _, err = reduce("nested.mlir", "--test", shell('! grep -q divui "$0"'), "-o", "small.mlir", "-q")
    assert (status, err) == (0, "")
    small = Path("small.mlir").read_text()
    assert [op.name for op in pto.parse(small).walk() if op.name != "arith.constant"] == [
        "builtin.module",
        "func.func",
        "arith.divui",
        "func.return",
    ]
    assert not any(word in small for word in ("%flag", "%spare", "tag", "note", "loc(", "->"))


def test_the_status_and_the_matched_text_are_kept():
    tool = shell('grep -q divui "$0" || exit 4; grep scf.for "$0"; exit 3')
    out = reduce("nested.mlir", "--test", tool, "--match", "scf.for").out
    assert "divui" in out and "scf.for" in out and "scf.if" not in out


def test_the_command_gets_the_file_as_an_argument_and_no_shell():
    Path("tool.py").write_text("import sys; open('seen', 'w').write(repr(sys.argv[1:]))")
    assert (
        reduce("nested.mlir", "--test", f"{shlex.quote(sys.executable)} tool.py {{}} ';' $HOME").status == 2
    )
    assert Path("seen").read_text().endswith("reduced.mlir', ';', '$HOME']")


def test_an_interruption_keeps_the_best_so_far(monkeypatch):
    fails = DiagnosticTest.__call__

    def until_smaller(self, candidate):
        if getattr(self, "succeeded", False):
            raise KeyboardInterrupt
        self.succeeded = fails(self, candidate)
        return self.succeeded

    monkeypatch.setattr(DiagnosticTest, "__call__", until_smaller)
    assert reduce("racy.mlir", "--code", "pipe-race", "-o", "small.mlir").status == 130
    small = Path("small.mlir").read_text()
    assert 20 < small.count("\n") < pto.to_mlir(pto.parse(RACY)).count("\n")
    assert any(found.code == "pipe-race" for found in pto.verify(pto.parse(small)))


def test_a_candidate_that_the_verifier_is_slow_on_is_passed_over(monkeypatch):
    start = Candidate.of(pto.parse(RACY))
    test = DiagnosticTest(start, "pipe-race", "", {})
    assert test(start)
    test._seconds = 0.05
    monkeypatch.setattr(pto, "verify", lambda module: [each for each in itertools.count() if each < 0])
    assert not test(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--code", "core-race"], "the input does not fail: the verifier reports pipe-race"),
        (["--code", "pipe-rase"], "did you mean 'pipe-race'?"),
        (["--test", "true"], "the input does not fail: true exits with 0"),
        (["--test", "false", "--match", "boom"], "does not print 'boom'"),
        (["--test", "./absent"], "cannot run ./absent"),
        (["--test", shell("sleep 30"), "--timeout", "1"], "takes more than 1 s on"),
        (["--test", "'"], "no closing quotation"),
        (["--code", "pipe-race", "-o", "./racy.mlir"], "is the input"),
        (["--code", "pipe-race", "-o", "absent/small.mlir"], "cannot write"),
    ],
)
def test_what_cannot_be_reduced_is_refused_at_once(arguments, message):
    status, out, err = reduce("racy.mlir", *arguments)
    assert (status, out) == (2, "") and message in err
    assert Path("racy.mlir").read_text() == RACY
