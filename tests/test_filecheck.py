"""Runs the `// RUN:` lines of every file under tests/filecheck, as lit would.

A line is a pipeline. `%s` is the file, `%S` its folder and `%t` a scratch path; a final backslash
continues it, and `2>&1` works. Every command must exit 0, or 1 when it follows `not`.
"""

import re
import shlex

import pytest

from commands import ROOT, run_stage, stages

FOLDER = ROOT / "tests/filecheck"


def run_lines(text):
    lines = "\n".join(line.strip() for line in re.findall(r"(?m)^\s*(?://|#) RUN:(.*)$", text))
    return lines.replace("\\\n", " ").splitlines()


def check_file(path, scratch):
    lines = run_lines(path.read_text(encoding="utf-8", errors="replace"))
    assert lines, "the file has no RUN line"
    paths = {"%s": path, "%S": path.parent, "%t": scratch / "t"}
    for line in lines:
        pipeline = stages(re.sub("%[sSt]", lambda match: shlex.quote(str(paths[match[0]])), line))
        assert pipeline, f"only | and 2>&1 are supported: {line}"
        piped = ""
        for words, merge in pipeline:
            negated = words[0] == "not"
            status, piped, errors = run_stage(words[negated:], stdin=piped, merge=merge)
            if status != int(negated):
                pytest.fail(f"{shlex.join(words)} exited {status}\n{errors}{piped}", pytrace=False)


@pytest.mark.parametrize("name", sorted(str(path.relative_to(FOLDER)) for path in FOLDER.rglob("*.mlir")))
def test_file(name, tmp_path):
    check_file(FOLDER / name, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "// RUN: pto-opt %s | filecheck %s\n// CHECK: absent\n",
        "// RUN: not pto-opt %s\n",
        "// RUN: not pto-opt %s --no-such-option\n",
        "// RUN: pto-opt %s \\\n// RUN: | cat\nnonsense\n",
    ],
)
def test_the_runner_can_fail(text, tmp_path):
    (tmp_path / "case.mlir").write_text(text)
    with pytest.raises(pytest.fail.Exception, match="exited"):
        check_file(tmp_path / "case.mlir", tmp_path)
