"""The command line of pto-opt."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from ptodialect.cli.entry import ArgumentParser, add_ptoas_version, positive, unknown
from ptodialect.cli.inputs import STDIN, is_folder, is_python, is_same_file, split_target
from ptodialect.cli.outputs import STDOUT, is_stdout

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

    from ptodialect.verifiers.api import Level
    from ptodialect.verifiers.program import Sync

_USAGE = """\
pto-opt [FILE|-] [-o OUT] [-p PASSES] [--emit FORM] [options]
       pto-opt --verify [--fix | --diff] FILE_OR_FOLDER... [options]
       pto-opt --explain OP|CODE"""

_DESCRIPTION = """\
Read, verify, transform and print PTO kernels. A file that ends in .py is read as
Python, and run only with --exec; any other file is MLIR."""

EXEC_HELP = "run a .py file and take its `module`; FILE.py:NAME takes that variable, or calls that function"

_EPILOG = """\
examples:
  pto-opt --verify kernels/                   check every .mlir and .pto file
  pto-opt --verify --checks ops kernel.pto    will ptoas read this?
  pto-opt kernel.pto -p cse,dce -o out.pto    run two passes
  pto-opt kernel.pto --emit python            print it as Python
  pto-opt --explain pto.tadd                  look up an op

exit status:
  0 no error, 1 the input has errors, 2 the call is wrong or a file cannot be
  read or written, 70 a bug in ptodialect"""


class Options(NamedTuple):
    """What to do with each file. Worker processes get a copy."""

    arch: str | None
    ptoas: str | None
    checks: Literal["ops", "all"]
    ignore: tuple[str, ...]
    level: Level | None
    blocks: int | None
    sync: Sync
    cores: tuple[int, int] | None
    strict: bool
    passes: tuple[ModulePass, ...]
    emit: str | None
    """None when nothing is to be printed."""
    to_stdout: bool
    in_place: bool
    """Whether the output replaces the input."""
    split: bool
    expectations: bool
    fix: Literal["write", "diff"] | None
    run: bool = False
    """Whether Python is executed."""
    target: str | None = None
    """The NAME of one FILE.py:NAME."""


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = ArgumentParser("pto-opt", usage=_USAGE, description=_DESCRIPTION, epilog=_EPILOG)
    _add_arguments(parser)
    # Intermixed parsing loses a "--", after which a name may begin with a dash.
    args = parser.parse_args(arguments) if "--" in arguments else parser.parse_intermixed_args(arguments)
    if args.fix and (not args.verify or args.passes or args.verify_diagnostics):
        parser.error("--fix and --diff go with --verify, and take neither -p nor --verify-diagnostics")
    if args.explain is not None:
        if args.files:
            parser.error("--explain takes one name and no file")
    elif not args.files and (sys.stdin is None or sys.stdin.isatty()):
        parser.error("name a file, or - to read standard input")
    elif args.verify:
        if args.output is not None or args.emit is not None:
            parser.error("--verify prints nothing, so it takes neither -o nor --emit")
    elif len(args.files) > 1 or any(map(is_folder, args.files)):
        parser.error("only one file can be printed; add --verify to check a folder or several files")
    args.files = args.files or [STDIN]
    args.output = STDOUT if args.output is None else args.output
    if args.exec and args.split_input_file:
        parser.error("--exec runs a file whole, so it does not go with --split-input-file")
    source, _ = split_target(args.files[0])
    if args.exec and is_python(source) and is_same_file(source, args.output):
        parser.error(f"writing over {source} would lose the code that --exec runs; give -o another file")
    return args


def _add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="input; - or none for standard input")
    add("--verify", action="store_true", help="only check, any number of files and folders")
    add("--exec", action="store_true", help=EXEC_HELP)
    add("--explain", metavar="OP|CODE", help="describe an op or a diagnostic code")

    add = parser.add_mutually_exclusive_group().add_argument
    add("--fix", action="store_const", const="write", help="apply the safe fixes in place; report the rest")
    add("--diff", dest="fix", action="store_const", const="diff", help="show the fixes, and write nothing")

    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="OUT", help="write here, atomically, and only on success")
    add(
        "-p",
        "--passes",
        action="append",
        default=[],
        help="run these passes, separated by commas: ours (pto-*), or xDSL's, such as cse, dce "
        "and canonicalize",
    )
    add(
        "--emit",
        choices=["mlir", "generic", "python", "numpy", "memory", "sync"],
        metavar="FORM",
        help="mlir (default), generic, python (default if OUT ends in .py), numpy (the source that "
        "pto-run executes), memory (a map of the on-chip buffers) or sync (what each flag guards)",
    )
    add("--mlir-print-op-generic", dest="emit", action="store_const", const="generic", help="--emit generic")

    add = parser.add_argument_group("checks").add_argument
    add(
        "--checks",
        choices=["ops", "all"],
        default="all",
        help="ops: what ptoas checks as it reads; all (default): also the rules across ops",
    )
    add("--ignore", action="append", default=[], metavar="CODE", help="turn a rule off; may be repeated")
    add("--strict", action="store_true", help="fail on warnings too")
    add(
        "--pto-arch",
        type=str.lower,
        choices=["a2", "a3", "a5"],
        help="the target (default: the module's pto.target_arch, or else a3)",
    )
    add_ptoas_version(add)
    add(
        "--pto-level",
        choices=["level1", "level2", "level3"],
        help="also report what ptoas refuses to compile at this level",
    )
    add("--blocks", type=positive, metavar="N", help="the launch size, for a file with no pto.spmd_launch")
    add("--cores", type=core_counts, metavar="CUBE,VECTOR", help="the device's core counts")
    add(
        "--sync",
        choices=["auto", "manual", "inserted"],
        default="auto",
        help="who orders the pipes. manual: the kernel, so look for races; inserted: ptoas, so do not; "
        "auto (default): manual in a function that has a flag",
    )

    add = parser.add_argument_group("reporting and testing").add_argument
    add(
        "--diagnostics-format",
        choices=["text", "json"],
        default="text",
        help="text (default) on standard error, or one JSON object a line on standard output",
    )
    add("-j", "--jobs", type=positive, metavar="N", help="use at most N processes (default: one a core)")
    add("--split-input-file", action="store_true", help="read the parts between '// -----' lines separately")
    add(
        "--verify-diagnostics",
        action="store_true",
        help="succeed if the diagnostics are those that the file's expected-error comments name",
    )
    # MLIR's tools also take these with one dash, and RUN lines are often written so.
    add("-split-input-file", action="store_true", help=argparse.SUPPRESS)
    add("-verify-diagnostics", action="store_true", help=argparse.SUPPRESS)
    add("-mlir-print-op-generic", dest="emit", action="store_const", const="generic", help=argparse.SUPPRESS)


def core_counts(text: str) -> tuple[int, int]:
    if text.count(",") != 1:
        raise argparse.ArgumentTypeError(f"expected CUBE,VECTOR such as 24,48, got '{text}'")
    cube, vector = text.split(",")
    return positive(cube.strip()), positive(vector.strip())


def options_from(args: argparse.Namespace) -> Options:
    """Raises CommandError for an unknown pass or code."""
    passes: tuple[ModulePass, ...] = ()
    if args.passes:
        from ptodialect.cli.opt.passes import parse_passes

        passes = parse_passes(args.passes)
    return Options(
        arch=args.pto_arch,
        ptoas=args.ptoas_version,
        checks=args.checks,
        ignore=_codes(args.ignore),
        level=args.pto_level,
        blocks=args.blocks,
        sync=args.sync,
        cores=args.cores,
        strict=args.strict,
        passes=passes,
        emit=None if args.verify else args.emit or ("python" if is_python(args.output) else "mlir"),
        to_stdout=is_stdout(args.output),
        in_place=not is_stdout(args.output) and is_same_file(args.files[0], args.output),
        split=args.split_input_file,
        expectations=args.verify_diagnostics,
        fix=args.fix,
        run=args.exec,
    )


def _codes(lists: Iterable[str]) -> tuple[str, ...]:
    named = tuple(code.strip() for listed in lists for code in listed.split(","))
    if named:
        from ptodialect.verifiers.catalog import codes

        known = codes()
        for code in named:
            if code not in known:
                raise unknown("diagnostic code", code, known)
    return named
