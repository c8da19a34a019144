"""Runs our commands, and pipelines of them, inside the test process: a new one costs 0.3 s."""

import io
import os
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from unittest import mock

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "docs/examples/vector_add.mlir"

_OURS = {
    "pto-opt": "ptodialect.cli.opt.main",
    "pto-run": "ptodialect.cli.run.main",
    "pto-fuzz": "ptodialect.cli.fuzz.main",
    "pto-reduce": "ptodialect.cli.reduce.main",
}


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Screen(io.BytesIO):
    """A buffer that claims to be a terminal."""

    def isatty(self):
        return True


def run(program, *arguments, stdin=b"", merge=False, terminal=False):
    """Run pto-opt, one of our other commands, xdsl-opt or filecheck. With `merge`, stderr joins stdout."""
    buffer = Screen if terminal else io.BytesIO
    out = io.TextIOWrapper(buffer(), "utf-8", write_through=True)
    err = out if merge else io.TextIOWrapper(buffer(), "utf-8", "backslashreplace", write_through=True)
    given = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin), "utf-8")
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        mock.patch.object(sys, "stdin", given),
        mock.patch.dict(os.environ, PTO_TRACEBACK="1"),
    ):
        status = _call(program, list(map(str, arguments)))
    return Result(status, out.buffer.getvalue().decode(), "" if merge else err.buffer.getvalue().decode())


def _call(program, arguments):
    if program in _OURS:
        return import_module(_OURS[program]).main(arguments)
    if program == "xdsl-opt":
        from xdsl.xdsl_opt_main import xDSLOptMain

        with mock.patch("importlib.metadata.entry_points", _universes):
            xDSLOptMain(args=arguments).run()
        return 0
    from filecheck.matcher import Matcher
    from filecheck.options import parse_argv_options

    return Matcher.from_opts(parse_argv_options([program, *arguments])).run()


def _universes(group):
    """The entry points that pyproject.toml declares, whether or not the project is installed."""
    import tomllib
    from importlib.metadata import EntryPoint

    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"][group]
    declared = {"xdsl": "xdsl.universe:XDSL_UNIVERSE", **ours}
    return [EntryPoint(name, value, group) for name, value in declared.items()]


class Stage(NamedTuple):
    words: list[str]
    merge: bool


def stages(line):
    """The commands of a pipeline, or None if the line needs more of a shell than `|` and `2>&1`."""
    lexer = shlex.shlex(line.replace(" 2>&1", " --2-to-1"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    found = [[]]
    for word in lexer:
        if word == "|":
            found.append([])
        elif word.startswith("#") or set(word) & set("$*`") or (word and set(word) <= set("();<>|&")):
            return None
        else:
            found[-1].append(word)
    return [Stage([word for word in words if word != "--2-to-1"], "--2-to-1" in words) for words in found]


def run_stage(words, *, stdin="", merge=False):
    """Run one command: in this process if it can be, and otherwise through the shell."""
    if words[0] in (*_OURS, "xdsl-opt", "filecheck", "FileCheck"):
        return run(*words, stdin=stdin, merge=merge)
    return run_shell(shlex.join(words), stdin=stdin, merge=merge)


def environment():
    """For a new process that must find this checkout and this Python's scripts."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path, "PYTHONPATH": str(ROOT)}


def run_shell(line, *, stdin="", merge=False):
    done = subprocess.run(
        ["bash", "-c", line],
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merge else subprocess.PIPE,
        encoding="utf-8",
        env=environment(),
        timeout=300,
    )
    return Result(done.returncode, done.stdout, done.stderr or "")
