"""pto-reduce: shrink a file while it stays well formed and keeps failing."""

from __future__ import annotations

import argparse
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ptodialect.cli.entry import ArgumentParser, add_ptoas_version, launch, positive, unknown
from ptodialect.cli.inputs import is_same_file, load_module
from ptodialect.cli.opt.options import core_counts
from ptodialect.cli.outputs import STDOUT, write_files
from ptodialect.cli.status import OK, CommandError
from ptodialect.cli.streams import encode, is_terminal, write_stderr
from ptodialect.printers.plain import counted, printable

if TYPE_CHECKING:
    from ptodialect.cli.reduce.search import Search

_DESCRIPTION = """\
Shrink a PTO file while it stays well formed and keeps failing. Functions, ops,
loops, branches, arguments and attributes are removed. The result is MLIR, and
Ctrl-C writes the smallest one so far."""

_EPILOG = """\
examples:
  pto-reduce big.pto --code pipe-race -o small.pto
  pto-reduce big.pto --test "ptoas {} -o /dev/null" --match "Assertion"

exit status:
  0 success, 1 the file cannot be parsed, 2 the call is wrong or the input does
  not fail, 70 a bug in ptodialect, 130 interrupted"""

_CLEAR_LINE = "\r\x1b[K"


def main(argv: Sequence[str] | None = None) -> int:
    return launch("pto-reduce", _command, argv)


def _words(command: str) -> list[str]:
    try:
        if words := shlex.split(command):
            return words
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).lower()) from None
    raise argparse.ArgumentTypeError("the command is empty")


def _parse_arguments(arguments: list[str]) -> argparse.Namespace:
    usage = "pto-reduce FILE (--code CODE | --test COMMAND) [options]"
    parser = ArgumentParser("pto-reduce", usage=usage, description=_DESCRIPTION, epilog=_EPILOG)
    add = parser.add_argument
    add("file", metavar="FILE", help="the module, or - for standard input")
    choose = parser.add_mutually_exclusive_group(required=True).add_argument
    choose("--code", help="keep the verifier's first finding with this code, at the same ops")
    choose(
        "--test", type=_words, metavar="COMMAND", help="keep its exit status; the file is {}, or comes last"
    )
    add("--match", default="", metavar="TEXT", help="also keep this in the message, or the command's output")
    add("--timeout", type=positive, default=60, metavar="SECONDS", help="for each run of it (default: 60)")
    add("-o", "--output", default=STDOUT, metavar="FILE", help="where to write (default: standard output)")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add("--pto-arch", type=str.lower, choices=["a2", "a3", "a5"], help="the target (default: the module's)")
    add_ptoas_version(add)
    add = parser.add_argument_group("for --code, as in pto-opt").add_argument
    add("--pto-level", choices=["level1", "level2", "level3"])
    add("--blocks", type=positive, metavar="N")
    add("--cores", type=core_counts, metavar="CUBE,VECTOR")
    add("--sync", choices=["auto", "manual", "inserted"], default="auto")
    return parser.parse_args(arguments)


def _command(arguments: list[str]) -> int:
    args = _parse_arguments(arguments)
    from ptodialect.cli.reduce.failures import CommandTest, DiagnosticTest
    from ptodialect.cli.reduce.search import Candidate, Search
    from ptodialect.verifiers.catalog import codes

    if is_same_file(args.file, args.output):
        raise CommandError(f"{args.output} is the input; give -o another file")
    if not Path(args.output).parent.is_dir() or Path(args.output).is_dir():
        raise CommandError(f"cannot write {args.output}: it must be a file in a folder that exists")
    if args.code is not None and args.code not in codes():
        raise unknown("code", args.code, codes())
    start = Candidate.of(load_module(args.file, arch=args.pto_arch, ptoas=args.ptoas_version))
    with TemporaryDirectory(prefix="pto-reduce-") as folder:
        test: CommandTest | DiagnosticTest
        if args.test is None:
            options = {"level": args.pto_level, "blocks": args.blocks, "cores": args.cores, "sync": args.sync}
            test = DiagnosticTest(start, args.code, args.match, options)
        else:
            path = Path(folder, "reduced" + (".pto" if args.file.endswith(".pto") else ".mlir"))
            test = CommandTest(start, args.test, args.match, args.timeout, path)
        search, say = Search(start, test), (lambda text: None) if args.quiet else write_stderr
        say(printable(f"Keeping {test.description}.") + "\n")
        try:
            search.run(_progress(search, say), test.lines)
        finally:
            say(_CLEAR_LINE * is_terminal(sys.stderr))
            write_files({args.output: encode(search.best.text)})
            lines = f"{counted(start.lines, 'line')} to {search.best.lines}"
            say(f"Reduced {lines} in {counted(search.trials, 'trial')}.\n")
    return OK


def _progress(search: Search, say: Callable[[str], None]) -> Callable[[str], None]:
    """One line that is redrawn on a terminal. Elsewhere, a new one after each stage that has helped."""
    redraws, lines, stage = is_terminal(sys.stderr), search.best.lines, ""

    def show(subject: str) -> None:
        nonlocal lines, stage
        text = f"{counted(search.best.lines, 'line')} after {counted(search.trials, 'trial')}"
        if redraws:
            say(f"{_CLEAR_LINE}{text}; removing {subject}")
        elif subject != stage and search.best.lines < lines:
            say(f"{text}\n")
            lines = search.best.lines
        stage = subject

    return show
