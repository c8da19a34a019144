"""Runs the examples of the README and of every page of the manual.

The `python` blocks of a page run in order, in one namespace. Each `$ ` command of a `console` block
must print what is shown under it, on either stream; `...` there stands for any text, and a command
with nothing under it must also succeed. `sh` blocks are not run. The working folder has the
repository's files, but whatever is written into it is thrown away.
"""

import re
import shutil
import sys
import textwrap
import types
from functools import cache

import pytest

from commands import ROOT, run_shell, run_stage, stages

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?ms)^( *)```(\w*)\n(.*?)^\1```$")


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return [
        (match[2], text.count("\n", 0, match.start(3)), textwrap.dedent(match[3]))
        for match in BLOCK.finditer(text)
        if match[2] in ("python", "console")
    ]


def execute(command, last_status):
    if command == "echo $?":
        return 0, f"{last_status}\n"
    pipeline = stages(command)
    if pipeline is None:
        return run_shell(command, merge=True)[:2]
    shown = piped = ""
    for stage in pipeline:
        status, piped, errors = run_stage(
            stage.words, stdin=piped, merge=stage.merge or stage is pipeline[-1]
        )
        shown += errors
    return status, shown + piped


def trimmed(text):
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def check_console(block):
    status = 0
    for example in re.split(r"(?m)^\$ ", block)[1:]:
        command, _, shown = example.replace(" \\\n", " ").partition("\n")
        status, printed = execute(command, status)
        shown, printed = trimmed(shown), trimmed(printed)
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^ *\.\.\.$\n?|\.\.\.", shown)))
        if not re.fullmatch(pattern, printed, re.DOTALL):
            assert printed == shown, f"$ {command}"
        assert shown or status == 0, f"$ {command} exited {status}"


@pytest.fixture
def scratch_root(tmp_path, monkeypatch):
    for entry in ROOT.iterdir():
        if entry.name == "docs":
            shutil.copytree(entry, tmp_path / "docs")
        elif entry.is_dir() and not entry.name.startswith("."):
            (tmp_path / entry.name).symlink_to(entry)
        elif entry.is_file():
            shutil.copy(entry, tmp_path)
    monkeypatch.chdir(tmp_path)


# Half of the examples in codes.md are wrong on purpose. The tests of each code's own page run them.
RUNNABLE = [page for page in PAGES if page.name != "codes.md" and blocks(page)]


@pytest.mark.parametrize("name", [str(page.relative_to(ROOT)) for page in RUNNABLE])
def test_page(name, scratch_root, monkeypatch):
    # Dataclasses and IRDL look a class's module up by name.
    page = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", page)
    for language, line, block in blocks(ROOT / name):
        if language == "python":
            exec(compile("\n" * line + block, name, "exec"), vars(page))
        else:
            check_console(block)


@pytest.mark.parametrize("block", ["$ echo one\ntwo\n", "$ echo one\n", "$ false\n", "$ echo one\n...two\n"])
def test_a_wrong_example_fails(block):
    with pytest.raises(AssertionError):
        check_console(block)


@cache
def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub("`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
