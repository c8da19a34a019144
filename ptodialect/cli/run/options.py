"""The command line of pto-run."""

from __future__ import annotations

import argparse
import math
from typing import Any

from ptodialect.cli.entry import ArgumentParser, add_ptoas_version, positive
from ptodialect.cli.inputs import STDIN
from ptodialect.cli.opt.options import EXEC_HELP, core_counts
from ptodialect.cli.run.tracing import core_pattern, line_range

_MOST_RANKS = 1024

_DESCRIPTION = """\
Run a PTO kernel on the CPU. An argument is VALUE, for the next parameter, or
NAME=VALUE; an .npz file alone gives several by name. A value is a number, an
.npy, .npz or raw .bin file, zeros[:SHAPE] or random[:SHAPE[:LOW:HIGH]]. An array
that is left out is random, or zeros if the kernel only writes it."""

_EPILOG = """\
examples:
  pto-run kernel.pto --sanitize               random inputs; look for races
  pto-run kernel.pto x.npy n=8 -o out.npz     save what the kernel writes
  pto-run kernel.pto in.npz --expect y=y.bin  check against a golden file
  pto-run new.pto --against old.pto           where do two versions part?
  pto-run kernel.pto --trap-nan               which op makes the first NaN?

exit status:
  0 success, 1 the kernel has errors, fails or gives other results than expected,
  2 the call is wrong or a file cannot be read or written, 70 a bug in ptodialect"""


def _natural(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 20):
        raise argparse.ArgumentTypeError(f"expected an integer of 0 or more, got '{text}'")
    return int(text)


def _tolerance(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number of 0 or more, got '{text}'")


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    usage = "pto-run FILE [[NAME=]VALUE...] [options]"
    parser = ArgumentParser("pto-run", usage=usage, description=_DESCRIPTION, epilog=_EPILOG)
    _add_arguments(parser)
    args = parser.parse_args(arguments) if "--" in arguments else parser.parse_intermixed_args(arguments)
    if args.against is None and args.against_entry is not None:
        args.against = args.file
    if args.file == args.against == STDIN:
        parser.error("standard input can be read only once")
    if args.against is None and not args.expect and (args.rtol, args.atol) != (None, None):
        parser.error("--rtol and --atol need --expect or --against")
    if args.ranks > _MOST_RANKS:
        parser.error(f"there can be at most {_MOST_RANKS} ranks")
    filters = args.trace_line or args.trace_value or args.trace_core
    args.traces = bool(args.trace or filters or args.trace_save is not None)
    return args


def _add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the module, or - for standard input")
    add("arguments", nargs="*", default=[], metavar="[NAME=]VALUE", help="the kernel's arguments")
    add("--exec", action="store_true", help=EXEC_HELP)
    add("--entry", metavar="NAME", help="the function, or a pair as CUBE,VECTOR (default: the only kernel)")
    add("--pto-arch", type=str.lower, choices=["a2", "a3", "a5"], help="the target (default: the module's)")
    add_ptoas_version(add)
    add("--seed", type=_natural, default=0, metavar="N", help="of the random inputs (default: 0)")
    add(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="save one array, or all outputs",
    )
    add("-q", "--quiet", action="store_true", help="show no summary and no progress")

    add = parser.add_argument_group("checking").add_argument
    add("--sanitize", action="store_true", help="look for undefined data, races and broken rules")
    add("--expect", action="append", default=[], metavar="[NAME=]FILE", help="compare with a golden file")
    add("--against", metavar="FILE", help="run another module on the same inputs, and compare")
    add("--against-entry", metavar="NAME", help="the function to compare with (default: as --entry)")
    add("--rtol", type=_tolerance, metavar="X", help="the relative tolerance (default: by element type)")
    add("--atol", type=_tolerance, metavar="X", help="the absolute tolerance (default: by element type)")

    add = parser.add_argument_group(
        "debugging", "Each filter may be repeated, and implies --trace."
    ).add_argument
    add("--trap-nan", action="store_true", help="stop at the first op that makes a NaN or an infinity")
    add("--trace", action="store_true", help="print a line for each op, with what it wrote")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("--trace-line", type=line_range, metavar="N[-M]", help="only the ops on these lines", **repeated)
    add("--trace-value", metavar="NAME", help="only the ops that write this value", **repeated)
    add(
        "--trace-core",
        type=core_pattern,
        metavar="CORE",
        help="only a core such as 3 or 3.vector1",
        **repeated,
    )
    add("--trace-save", metavar="FILE.npz", help="save what they wrote; only --trace then prints it too")

    add = parser.add_argument_group("the launch").add_argument
    add("--blocks", type=positive, metavar="N", help="the blocks to launch (default: as recorded, or 1)")
    add("--sync-start", action="store_true", default=None, help="start all blocks at once")
    add("--cores", type=core_counts, metavar="CUBE,VECTOR", help="the device's core counts")
    add("--schedule", type=_natural, default=0, metavar="SEED", help="shuffle the order of the cores")
    add("--max-steps", type=_natural, metavar="N", help="the most ops that a core may run in loops and calls")
    add(
        "--ranks",
        type=positive,
        default=1,
        metavar="N",
        help="run on N devices; NAME@RANK names one's argument",
    )
    add("--share", action="append", default=[], metavar="NAME", help="give all ranks one array for this")
