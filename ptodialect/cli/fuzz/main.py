"""pto-fuzz: run the properties for as long as asked, or again on a saved failure."""

from __future__ import annotations

import argparse
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from hashlib import sha256
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ptodialect.cli.entry import ArgumentParser, launch, positive, unknown
from ptodialect.cli.fuzz.campaign import Campaign, Finding, describe
from ptodialect.cli.fuzz.report import shown, summary
from ptodialect.cli.opt.workers import available_cores
from ptodialect.cli.outputs import write_files
from ptodialect.cli.status import INVALID_INPUT, OK, CommandError
from ptodialect.cli.streams import encode, write_stdout
from ptodialect.parser.limits import MAX_BYTES
from ptodialect.printers.plain import printable

if TYPE_CHECKING:
    from ptodialect.fuzz.properties import Property

_DEFAULT_SECONDS = 60
_UNITS = {"h": 3600, "m": 60, "s": 1, "": 1}
_AMOUNT = r"([0-9]{1,6}(?:\.[0-9]+)?)"
_EPILOG = """\
examples:
  pto-fuzz --time 20m
  pto-fuzz 'mangled-*' text-round-trip --time 90s --seed 7
  pto-fuzz --replay fuzz-failures/text-round-trip-1f0c2a9e.mlir

exit status: 0 every property held, 1 one failed, 2 the call is wrong, 70 a bug in pto-fuzz itself"""


def main(argv: Sequence[str] | None = None) -> int:
    return launch("pto-fuzz", _command, argv)


def _duration(text: str) -> float:
    if re.fullmatch(f"{_AMOUNT}|(?:{_AMOUNT}[hms])+", text):
        parts = re.findall(f"{_AMOUNT}([hms]?)", text)
        if seconds := sum(float(amount) * _UNITS[unit] for amount, unit in parts):
            return seconds
    raise argparse.ArgumentTypeError(f"expected a time such as 30s, 20m or 1h30m, got '{text}'")


def _seed(text: str) -> int:
    if not re.fullmatch("[0-9]{1,30}", text):
        raise argparse.ArgumentTypeError(f"expected a whole number, got '{text}'")
    return int(text)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = ArgumentParser("pto-fuzz", description="Test ptodialect on generated programs.", epilog=_EPILOG)
    add = parser.add_argument
    add("properties", nargs="*", metavar="PROPERTY", help="names or patterns (default: all)")
    add("--time", type=_duration, help="how long to run, such as 30s or 20m (default: 1m, unless --rounds)")
    add("--rounds", type=positive, metavar="N", help="stop after N rounds of each property")
    add("--seed", type=_seed, metavar="N", help="of the first round; the next has N + 1 (default: random)")
    add("-j", "--jobs", type=positive, metavar="N", help="use N processes (default: one a core)")
    add("-o", "--output", metavar="FOLDER", help="where failures are saved (default: fuzz-failures)")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--list", action="store_true", help="list the properties")
    instead("--replay", nargs="+", metavar="FILE", help="check saved failures again")
    args = parser.parse_intermixed_args(arguments)
    tuned = any(value is not None for value in (args.time, args.rounds, args.seed, args.jobs, args.output))
    if args.replay and (tuned or args.properties):
        parser.error("--replay takes only files: each names its own property")
    return args


def _command(arguments: list[str]) -> int:
    args = _parse(arguments)
    try:
        from ptodialect.fuzz.properties import all_properties
    except ModuleNotFoundError as missing:
        if missing.name != "hypothesis":
            raise
        raise CommandError(str(missing)) from None
    if args.replay:
        return max([_replay(path, all_properties()) for path in args.replay])
    chosen = _chosen(args.properties, all_properties())
    if args.list:
        width = max(len(each.name) for each in chosen)
        write_stdout(encode("".join(f"{each.name:{width}}  {each.summary}\n" for each in chosen)))
        return OK
    return _fuzz([each.name for each in chosen], args)


def _chosen(patterns: list[str], known: Mapping[str, Property]) -> list[Property]:
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise unknown("property", pattern, known)
    return [known[name] for name in known if any(fnmatchcase(name, pattern) for pattern in patterns or "*")]


def _replay(path: str, known: Mapping[str, Property]) -> int:
    from ptodialect.fuzz.case import load
    from ptodialect.fuzz.rounds import check_case

    try:
        with open(path, "rb") as file:
            name, case = load(file.read(MAX_BYTES))
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise CommandError(f"cannot replay {path}: {error}") from None
    if name not in known:
        raise unknown("property", name, known)
    try:
        check_case(known[name], case)
    except Exception as error:
        write_stdout(encode(f"{printable(path)}: {name} fails\n{describe(error, whole=True)}\n"))
        return INVALID_INPUT
    write_stdout(encode(f"{printable(path)}: {name} holds\n"))
    return OK


def _fuzz(names: list[str], args: argparse.Namespace) -> int:
    folder = "fuzz-failures" if args.output is None else args.output
    _require_writable(folder)
    # Hypothesis keeps caches, by default in the current folder.
    with TemporaryDirectory(prefix="pto-fuzz-") as storage:
        campaign = Campaign(
            names,
            seed=int.from_bytes(os.urandom(4)) if args.seed is None else args.seed,
            seconds=args.time or (None if args.rounds else _DEFAULT_SECONDS),
            rounds=args.rounds,
        )
        try:
            with shown(campaign) as display:
                for finding in campaign.run(args.jobs or available_cores(), storage):
                    display(finding and _kept(finding, folder))
        finally:
            write_stdout(summary(campaign))
    return INVALID_INPUT if any(tally.has_failed for tally in campaign.tallies.values()) else OK


def _require_writable(folder: str) -> None:
    """Say so now, and not when the first failure is about to be lost. The folder is made only for one."""
    nearest = os.path.abspath(folder)
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    if not (folder and os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)):
        raise CommandError(f"cannot save failures in '{folder}': it is not a folder that can be written to")


def _kept(finding: Finding, folder: str) -> str:
    """Save a failure, and say how to see it again."""
    again = f"pto-fuzz {finding.name} --seed {finding.seed} --rounds 1"
    if finding.saved is not None:
        path = os.path.join(folder, f"{finding.name}-{sha256(finding.saved).hexdigest()[:8]}.mlir")
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise CommandError(f"cannot make {folder}: {error.strerror}") from None
        write_files({path: finding.saved})
        replay = f"pto-fuzz --replay {shlex.quote(f'./{path}' if path.startswith('-') else path)}"
        again = (
            replay if finding.replays else f"{again}\n(printing the case hid the failure; it is in {path})"
        )
    lines = f"{finding.name} failed with seed {finding.seed}\n{finding.message}\nreplay: {again}\n"
    return "\n".join(map(printable, lines.split("\n")))
