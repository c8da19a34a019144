"""What pto-run says about a run: a summary of its outputs, and where they differ from the expected."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ptodialect.cli.run.arguments import Slot
from ptodialect.cli.run.arrays import CHUNK
from ptodialect.cli.status import CommandError
from ptodialect.cli.streams import encode, is_terminal, render, write_stdout
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.faults import by
from ptodialect.printers.plain import counted, printable

_SHOWN = 5
# For both the relative and the absolute error. Other types must match exactly.
_USUAL_TOLERANCE = {"float64": 1e-7, "float32": 1e-5, "float16": 1e-3, "bfloat16": 1e-2}
_HEADINGS = ("output", "type", "shape", "min", "max", "mean", "not finite")
_WORDS = 3
"""The leading columns that are aligned left."""


class Tolerance(NamedTuple):
    relative: float | None
    absolute: float | None

    def of(self, dtype: DType) -> Limits:
        usual = _USUAL_TOLERANCE.get(dtype.name, 0.0)
        return Limits(*(usual if given is None else given for given in self))


class Limits(NamedTuple):
    relative: float
    absolute: float

    @np.errstate(all="ignore")
    def mismatches(self, got: Array, want: Array) -> tuple[Array, Array]:
        """Flags for the elements that are too far apart, and the distances of all."""
        errors = _errors(got, want)
        allowed = self.absolute + self.relative * np.abs(want.astype(np.float64))
        return np.asarray((errors > allowed) | np.isinf(errors)), errors


class Difference(NamedTuple):
    lines: list[str]
    """They say how many elements differ, and which are the first."""
    first: int
    element: str
    """The first, such as `out[2, 5]`."""


def _chunks(array: Array) -> Iterator[Array]:
    flat = array.reshape(-1)
    return (flat[start : start + CHUNK] for start in range(0, flat.size, CHUNK))


def _is_whole(array: Array) -> bool:
    return array.dtype.kind in "iub"


def _errors(got: Array, want: Array) -> Array:
    """0 where the two are equal or both NaN, and infinite where only one is NaN."""
    left, right = got.astype(np.float64), want.astype(np.float64)
    errors = np.asarray(np.abs(left - right))
    if _is_whole(got) and _is_whole(want):
        # A float cannot tell large neighbours apart.
        return np.asarray(np.maximum(errors, got != want))
    errors[np.isnan(errors)] = np.inf
    return np.where((left == right) | (np.isnan(left) & np.isnan(right)), 0, errors)


class Check(NamedTuple):
    label: str
    got: Array
    want: Array
    source: str
    """The file that `want` is from."""
    slot: Slot | None = None
    """The argument, where `want` is what another kernel left in it."""

    def difference(self, tolerance: Tolerance) -> Difference | None:
        relative, absolute = limits = tolerance.of(self.got.dtype)
        count, worst, worst_at = 0, 0.0, 0
        first: list[int] = []
        for number, (got, want) in enumerate(zip(_chunks(self.got), _chunks(self.want), strict=True)):
            flags, errors = limits.mismatches(got, want)
            (wrong,) = flags.nonzero()
            count += wrong.size
            first += (number * CHUNK + wrong[: _SHOWN - len(first)]).tolist()
            if wrong.size and errors[at := wrong[errors[wrong].argmax()]] > worst:
                worst, worst_at = errors[at], number * CHUNK + at
        if not count:
            return None
        lines = [
            f"{self.label} differs from {self.source} in {count} of {counted(self.got.size, 'element')} "
            f"(rtol {relative:g}, atol {absolute:g})",
            *(f"  {self._place(at)} is {self.got.flat[at]!s}, not {self.want.flat[at]!s}" for at in first),
            f"  the largest difference is {worst:.6g}, at {self._place(worst_at)}",
        ]
        return Difference(lines, first[0], self.label + self._place(first[0]))

    def _place(self, flat_index: int) -> str:
        shape = max(self.want.shape, self.got.shape, key=len) or (1,)
        return f"[{', '.join(map(str, np.unravel_index(flat_index, shape)))}]"


def _numbers(returned: Any) -> list[Any]:
    values = returned if isinstance(returned, tuple) else (returned,)
    return [value for value in values if isinstance(value, int | float | np.generic)]


def _result_labels(returned: Sequence[Any]) -> dict[str, Any]:
    """The numbers that each rank's entry returned."""
    return {
        f"result {index}" + f"@{rank}" * (len(returned) > 1): value
        for rank, values in enumerate(returned)
        for index, value in enumerate(_numbers(values))
    }


def of_returned(mine: Sequence[Any], others: Sequence[Any], source: str) -> list[Check]:
    got, want = _result_labels(mine), _result_labels(others)
    if got.keys() != want.keys():
        raise CommandError("the two kernels return different numbers of values")
    return [Check(label, np.array([got[label]]), np.array([want[label]]), source) for label in got]


@np.errstate(all="ignore")
def statistics(array: Array) -> list[str]:
    """The least, greatest and mean of the finite elements, and how many are not."""
    lows, highs, total, count = [], [], 0.0, 0
    for chunk in _chunks(array):
        values = chunk if _is_whole(chunk) else chunk.astype(np.float64)
        if (values := values[np.isfinite(values)]).size:
            lows.append(values.min().item())
            highs.append(values.max().item())
            total += values.sum(dtype=np.float64)
            count += values.size
    form = "d" if _is_whole(array) else ".6g"
    finite = [f"{min(lows):{form}}", f"{max(highs):{form}}", f"{total / count:.6g}"] if count else ["-"] * 3
    return [*finite, str(array.size - count)]


def _table(rows: list[list[str]]) -> bytes:
    if is_terminal(sys.stdout):
        from rich import box
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column, heading in enumerate(_HEADINGS):
            table.add_column(heading, justify="left" if column < _WORDS else "right", overflow="fold")
        for *cells, not_finite in rows:
            table.add_row(*map(Text, cells), Text(not_finite, "" if not_finite == "0" else "bold red"))
        return render(table)
    lines = [_HEADINGS, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    form = "  ".join(f"{{:{'<' if column < _WORDS else '>'}{width}}}" for column, width in enumerate(widths))
    return encode("".join(form.format(*line) + "\n" for line in lines))


def summarize(
    outputs: Sequence[tuple[str, str, Array]],
    conditions: Sequence[str],
    returned: Sequence[Any],
    passed: Sequence[Check],
) -> None:
    """Show each output's label, element type and array, how it ran, what it returned, and what matched."""
    rows = [
        [printable(label), element, by(array.shape) or "1", *statistics(array)]
        for label, element, array in outputs
    ]
    lines = [] if rows else ["The kernel writes no array."]
    lines += map(printable, conditions)
    lines += [f"{label} is {value!s}" for label, value in _result_labels(returned).items()]
    lines += [printable(f"{check.label} matches {check.source}") for check in passed]
    write_stdout((_table(rows) if rows else b"") + encode("".join(line + "\n" for line in lines)))
