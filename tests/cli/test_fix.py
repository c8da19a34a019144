"""`pto-opt --verify --fix` and `--diff`, with a rule of the tests' own that asks for barriers."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ptodialect as pto
from ptodialect.cli.opt.diffs import EditedText
from ptodialect.diagnostics import error
from ptodialect.edits import insert_after, insert_before, with_edits

BARRIER = "pto.barrier <PIPE_ALL>"
FIXED = """\
// caf\xe9
func.func @f(%n: index) attributes {my.text = "caf\xe9 // }"} {
\t// above
\tpto.barrier <PIPE_ALL>
\t%a = arith.addi %n, %n {before} : index
\tscf.for %i = %n to %n step %n {
\t  %b = arith.addi %n, %n {after} : index  // beside }
\t  pto.barrier <PIPE_ALL>
\t  // last
\t} {after}
\tpto.barrier <PIPE_ALL>
\tpto.barrier <PIPE_ALL>
\t%c,  // low
\t  %d =
\t  arith.mulsi_extended %n, %n {before} : index
\treturn
}"""
FAULTY = "\n".join(line for line in FIXED.split("\n") if BARRIER not in line)


@pytest.fixture(autouse=True)
def _rule(tmp_path, monkeypatch):
    def verify(module, *_, **__):
        return [
            with_edits(error("pipe-race", op, "no barrier"), insert(op, [BARRIER]))
            for op in module.walk()
            for mark, other, insert in [
                ("before", op.prev_op, insert_before),
                ("after", op.next_op, insert_after),
            ]
            if mark in op.attributes and (other is None or other.name != "pto.barrier")
        ]

    monkeypatch.setattr(pto, "verify", verify)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "codec"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("", "latin-1"), ("\ufeff", "utf-16-be"), ("", "utf-16-le")],
)
def test_only_the_edits_change_a_file(pto_opt, line_end, mark, codec):
    def saved(text):
        return (mark + text.replace("\n", line_end)).encode(codec)

    Path("k.pto").write_bytes(saved(FAULTY))
    for _ in range(2):
        assert pto_opt("--verify", "--fix", "k.pto") == (0, "", "")
        assert Path("k.pto").read_bytes() == saved(FIXED)


def test_each_part_of_a_split_file_is_fixed(pto_opt):
    Path("k.pto").write_text(f"{FAULTY}\n// -----\n{FAULTY}")
    assert pto_opt("--verify", "--fix", "--split-input-file", "k.pto").status == 0
    assert Path("k.pto").read_text() == f"{FIXED}\n// -----\n{FIXED}"


def test_standard_input_is_fixed_onto_standard_output(pto_opt):
    assert pto_opt("--verify", "--fix", "-", stdin=FAULTY) == (0, FIXED, "")


def test_diff_shows_the_edits_and_writes_nothing(pto_opt):
    Path("k.pto").write_text(FAULTY)
    status, out, err = pto_opt("--verify", "--diff", "k.pto")
    assert (status, Path("k.pto").read_text()) == (1, FAULTY)
    assert "".join(line[1:] for line in out.splitlines(True)[3:]) == FIXED[: FIXED.index("\treturn")]
    assert out.startswith("--- k.pto\n+++ k.pto\n@@ -1,11 +1,15 @@\n")
    assert "k.pto:4:7: help: `pto-opt --verify --fix` makes this change" in err


@given(st.data())
def test_a_diff_turns_the_old_text_into_the_new(data):
    old = data.draw(st.text("ab\n\n", max_size=60))
    edited = EditedText(old)
    for _ in range(2):
        places = sorted(data.draw(st.sets(st.integers(0, len(edited.text)), max_size=6)))
        spans = zip(places[::2], places[1::2], strict=False)
        texts = st.text("ac\n", max_size=3)
        edited.apply(
            [(start, data.draw(st.sampled_from((start, end))), data.draw(texts)) for start, end in spans]
        )
    diff = edited.diff("k").replace("\n\\ No newline at end of file\n", "$\n")
    lines, shift = old.splitlines(True), 0
    for start, count, body in re.findall(r"@@ -(\d+),?(\d*) .*\n([^@]*)", diff):
        hunk = body.splitlines(True)
        before, after = ([x[1:].replace("$\n", "") for x in hunk if x[0] in signs] for signs in (" -", " +"))
        first = int(start) - (count != "0") + shift
        assert lines[first : first + int(count or 1)] == before
        lines[first : first + len(before)] = after
        shift += len(after) - len(before)
    assert lines == edited.text.splitlines(True)


def test_json_holds_the_edits(pto_opt):
    out = pto_opt("--verify", "--diagnostics-format", "json", "-", stdin=FAULTY).out
    edit = {"line": 4, "column": 2, "end_line": 4, "end_column": 2, "text": f"{BARRIER}\n\t"}
    assert json.loads(out.splitlines()[0])["edits"] == [edit]


def test_a_file_that_is_saved_meanwhile_is_left_alone(pto_opt, monkeypatch):
    def verify(module, *_, rule=pto.verify, **__):
        Path("k.pto").write_text("// newer")
        return rule(module)

    monkeypatch.setattr(pto, "verify", verify)
    Path("k.pto").write_text(FAULTY)
    status, _, err = pto_opt("--verify", "--fix", "k.pto")
    assert (status, Path("k.pto").read_text()) == (2, "// newer")
    assert "changed while" in err


def test_an_op_without_text_gets_no_edit():
    module = pto.parse(FAULTY)
    (implicit,) = (op for op in module.walk() if op.name == "scf.yield")
    assert insert_before(implicit, [BARRIER]) is None
    assert {insert_before(op, [BARRIER]) for op in pto.from_python(pto.to_python(module)).walk()} == {None}
