"""A kernel's own output."""

import re
import sys
from typing import Any

from ptodialect.diagnostics import position_of
from ptodialect.executor.elements import Array
from ptodialect.executor.faults import by
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import semantics
from ptodialect.ir.enums import PrintFormat

_FORMATS = {
    PrintFormat.WIDTH8_PRECISION4: (8, 4),
    PrintFormat.WIDTH8_PRECISION2: (8, 2),
    PrintFormat.WIDTH10_PRECISION6: (10, 6),
}
# Widths and precisions have at most three digits, so that a format cannot ask for gigabytes.
_CONVERSION = re.compile(r"%%|%([-+ #0]{0,5}\d{0,3}(?:\.\d{0,3})?)(?:hh?|ll?|z)?([diuxXofFeEgG])")


def _write(core: CoreState, text: str) -> None:
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
    (core.machine.output or sys.stdout).write(shown)


def _other_conversion(op: Any) -> str | None:
    if "%" in _CONVERSION.sub("", op.format):
        return "its format has a conversion other than those of numbers, or a field over 999 wide"
    return None


@semantics(
    "pto.print",
    role="control",
    refuse=_other_conversion,
    note="Refused with a conversion that is not one of `%d i u x X o f F e E g G`.",
)
def print_scalar(core: CoreState, format: str, scalar: Any) -> None:
    def convert(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return "%"
        flags, kind = match.groups()
        if kind in "fFeEgG":
            return f"%{flags}{kind}" % float(scalar)
        if not isinstance(scalar, int):
            return str(scalar)
        width = 32 if scalar >= -(2**31) and "l" not in match[0] else 64
        return f"%{flags}{kind}" % (scalar % 2**width if scalar < 0 and kind not in "di" else scalar)

    _write(core, _CONVERSION.sub(convert, format))


@semantics(
    "pto.tprint",
    role="control",
    given={"line": lambda op: position_of(op).line},
    note="Prints only the valid region of a tile.",
)
def tprint(core: CoreState, src: Tile | View, print_format: PrintFormat | None, line: int) -> None:
    values: Array
    if isinstance(src, Tile):
        values = src.valid
        what = f"{src.layout.space} tile {by(src.layout.shape)}x{src.layout.element}"
        if values.shape != src.layout.shape:
            what += f", valid {by(values.shape)}"
    else:
        values = src.whole()
        what = f"{by(values.shape)} view of {src.buffer.name}"
    width, digits = _FORMATS[print_format or PrintFormat.WIDTH8_PRECISION4]
    style = f"{width}d" if values.dtype.kind in "iub" else f"{width}.{digits}f"
    rows = values.reshape(-1, values.shape[-1]).tolist() if values.size else []
    lines = [" ".join(format(value, style) for value in row) for row in rows]
    _write(core, "\n".join([f"line {line}: " * bool(line) + f"{what} ({core.name}):", *lines, ""]))
