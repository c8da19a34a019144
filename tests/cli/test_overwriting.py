"""`pto-opt -o` onto its own input."""

import re
from pathlib import Path

import pytest

import ptodialect as pto
from commands import EXAMPLE, ROOT

COMMENTED = """\
// licence
module {  // on the module
  // above the function
  func.func @f(%a: i32, %n: index) -> i32 attributes {my.url = #my.url<a://b<c>>, my.text = "// no"} {
    // above the sum
    %b = arith.addi %a, %a : i32  // beside the sum
    %same = arith.addi %a, %a : i32  // beside its twin
    scf.for %i = %n to %n step %n {  // on the loop
      pto.barrier <PIPE_ALL>
      // last in the loop
    }  // after the loop
    %c = arith.muli %b, %same : i32
    return %c : i32
  }
}
// the end
"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rewritten(pto_opt):
    def rewrite(text, *options):
        Path("k.mlir").write_bytes(text.encode("utf-8", "surrogateescape"))
        assert pto_opt("k.mlir", "--checks", "ops", *options, "-o", "./k.mlir").status == 0
        return Path("k.mlir").read_text("utf-8", "surrogateescape")

    return rewrite


def comments(text):
    return re.findall(r"(?:^| )(// .*)", text, re.MULTILINE)


def test_comments_stay_with_their_ops(rewritten):
    assert rewritten(COMMENTED) == COMMENTED.replace(
        'my.url = #my.url<a://b<c>>, my.text = "// no"', 'my.text = "// no", my.url = #my.url<a://b<c>>'
    )


def test_the_generic_form_keeps_them_too(rewritten):
    assert comments(rewritten(rewritten(COMMENTED, "--emit", "generic"))) == comments(COMMENTED)


def test_a_removed_op_leaves_its_comment_to_the_next(rewritten):
    assert "    // beside its twin\n    scf.for" in rewritten(COMMENTED, "-p", "cse")


def test_a_comment_inside_an_op_goes_above_it(rewritten):
    text = "!t = i32 // alias\nfunc.func private @f(%a: !t, // one\n // two\n %b: !t)\nfunc.func private @g()"
    lines = [line.strip() for line in rewritten(text).splitlines()]
    assert lines[1:4] == ["// alias", "// two", "func.func private @f(i32, i32)  // one"]


def test_each_part_and_each_byte_is_kept(rewritten):
    part = "// \udcd6\udcd0 {}\nmodule {{\n}}\n"
    text = part.format(1) + "// -----\n" + part.format(2)
    assert rewritten(text, "--split-input-file") == text


@pytest.mark.parametrize("passes", [[], ["-p", "pto-split-mixed-kernel,pto-lower-parallel,canonicalize"]])
@pytest.mark.parametrize("name", ["mixed_unsplit", "parallel_for", "../../tests/parser/standard_ops"])
def test_a_comment_at_any_line_is_kept_once(rewritten, pto_opt, name, passes):
    text = re.sub(r"(?m)^//.*", "", (path := ROOT / f"docs/examples/{name}.mlir").read_text())
    text = "".join(f"// above {n}\n{line} // beside {n}\n" for n, line in enumerate(text.splitlines()))
    after = rewritten(text, *passes)
    assert sorted(comments(after)) == sorted(comments(text))
    assert pto.to_mlir(pto.parse(after)) == pto_opt(path, "--checks", "ops", *passes).out


def test_only_the_input_gets_comments(pto_opt):
    assert pto_opt(EXAMPLE, "-o", "other.mlir").status == 0
    assert "//" not in Path("other.mlir").read_text() + pto_opt(EXAMPLE).out


def test_an_output_named_py_gets_python_and_printed_python_can_be_rewritten(pto_opt):
    assert pto_opt(EXAMPLE, "-o", "k.py").status == 0
    assert pto_opt("k.py", "-p", "cse", "-o", "k.py").status == 0
    assert Path("k.py").read_text() == pto_opt(EXAMPLE, "-p", "cse", "--emit", "python").out
    assert pto_opt(EXAMPLE, "--emit", "mlir", "-o", "k.py").status == 0
    assert Path("k.py").read_text().startswith("module")


@pytest.mark.parametrize(
    ("name", "added", "emit", "words"),
    [
        ("k.py", "# my notes\n", "python", "lose the comment in line"),
        ("k.py", 'if __name__ == "__main__":\n    print(1)\n', "python", "lose the code from line"),
        ("k.py", '"""Notes."""\n', "python", "lose the code from line"),
        ("k.py", "", "mlir", "replace the kernel by MLIR"),
        ("k.py", "", "numpy", "replace the kernel by its NumPy source"),
        ("k.mlir", "", "python", "replace the kernel by Python"),
        ("k.mlir", "", "memory", "replace the kernel by its memory map"),
    ],
)
def test_a_write_that_would_lose_something_is_refused(pto_opt, name, added, emit, words):
    pto_opt(EXAMPLE, "-o", name)
    Path(name).write_text(before := Path(name).read_text() + added)
    Path("link").symlink_to(name)
    status, _, err = pto_opt(name, "--emit", emit, "-o", "link")
    assert (status, Path(name).read_text()) == (2, before) and words in err
