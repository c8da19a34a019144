"""`--trace`: a line for each op that runs, and the values that they write, saved."""

from __future__ import annotations

import argparse
import re
from typing import TYPE_CHECKING, NamedTuple

from ptodialect.cli.status import CommandError
from ptodialect.cli.streams import encode, write_stderr, write_stdout
from ptodialect.printers.plain import printable

if TYPE_CHECKING:
    from ptodialect.executor.debugging.steps import CoreId, Step, Value
    from ptodialect.executor.elements import Array

_MOST_BYTES_SAVED = 1 << 30


def line_range(text: str) -> range:
    """The argparse type of `N` or `FIRST-LAST`."""
    found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text, re.ASCII)
    if not found or not (lines := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise argparse.ArgumentTypeError(f"expected a line, or lines as FIRST-LAST, got '{text}'")
    return lines


class CorePattern(NamedTuple):
    """Parts that are None match every core."""

    rank: int | None
    block: int | None
    kind: str | None
    lane: int | None

    def matches(self, core: CoreId) -> bool:
        return all(part in (None, own) for part, own in zip(self, core, strict=False))


def core_pattern(text: str) -> CorePattern:
    """The argparse type of `[BLOCK][.KIND[LANE]][@RANK]`."""
    found = re.fullmatch(r"(\d{1,9})?(?:\.?(cube|vector)(\d)?)?(?:@(\d{1,9}))?", text, re.ASCII)
    if not (found and text):
        raise argparse.ArgumentTypeError(f"expected a core such as 3, cube, 3.vector1 or 0@1, got '{text}'")
    block, lane, rank = (None if found[n] is None else int(found[n]) for n in (1, 3, 4))
    return CorePattern(rank, block, found[2], lane)


class TracePrinter:
    """Prints the steps that pass the filters. `saved` has their results, if `--trace-save` was given."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._lines: list[range] = args.trace_line
        self._cores: list[CorePattern] = args.trace_core
        self._names = {name.removeprefix("%") for name in args.trace_value}
        self._saves = args.trace_save is not None
        self._prints = args.trace or not self._saves
        self._steps = self._shown = self._bytes = 0
        self.saved: dict[str, Array] = {}

    def __call__(self, step: Step) -> None:
        self._steps += 1
        line, names = step.line, self._names
        results = [value for value in step.results if not names or value.name.removeprefix("%") in names]
        if (
            (names and not results)
            or (self._lines and not any(line in lines for lines in self._lines))
            or (self._cores and not any(core.matches(step.core) for core in self._cores))
        ):
            return
        self._shown += 1
        if self._prints:
            loops = "".join(f", {name} = {index}" for name, index in step.loops.items())
            wrote = "; ".join(map(_summary, results))
            text = f"#{self._steps} line {line} ({step.core}{loops}) {step.op.name}" + f": {wrote}" * bool(
                wrote
            )
            write_stdout(encode(printable(text) + "\n"))
        for value in results if self._saves else ():
            self._save(f"{self._steps}.line{line}.{value.name.removeprefix('%')}", value.array)

    def _save(self, name: str, array: Array) -> None:
        self._bytes += array.nbytes
        if self._bytes > _MOST_BYTES_SAVED:
            raise CommandError("the trace is over 1 GiB; narrow it with --trace-line, -value or -core")
        while name in self.saved:
            name += "+"
        # An integer wider than NumPy's would be pickled.
        self.saved[name] = array.astype(str) if array.dtype == object else array

    def finish(self) -> None:
        if not self._shown:
            write_stderr(
                f"pto-run: warning: none of the {self._steps} ops that ran passes the trace's filters\n"
            )


def _summary(value: Value) -> str:
    from ptodialect.cli.run.results import statistics
    from ptodialect.executor.faults import by

    if not value.array.ndim:
        return f"{value.name} = {value.array[()]!s}"
    numbers, what = (
        value.numbers(),
        f"{value.name} = {by(value.array.shape)}x{value.element} in {value.where}",
    )
    if numbers.dtype.kind == "b":
        return f"{what}, {numbers.sum()} set"
    low, high, mean, not_finite = statistics(numbers)
    return f"{what}, min {low}, max {high}, mean {mean}" + f", {not_finite} not finite" * (not_finite != "0")
