"""A map of each function's on-chip memories: tiles by address, their lifetimes, overlaps and free room."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ptodialect.analysis.manager import AnalysisManager
from ptodialect.analysis.memory.liveness import THROUGHOUT, Liveness, disjoint
from ptodialect.analysis.memory.storage import Buffer, Storage
from ptodialect.analysis.memory.targets import Target
from ptodialect.analysis.schedule import Schedule, Step
from ptodialect.analysis.scheduling import schedule_of
from ptodialect.diagnostics import position_of
from ptodialect.ir.enums import Space
from ptodialect.ir.facets import shape_of
from ptodialect.ir.hardware import KIB, Device
from ptodialect.ir.ops.reserved import ReserveBufferOp
from ptodialect.ir.records import spell_shape
from ptodialect.printers.plain import counted, printable

_MOST_RANGES = 3


class _Row(NamedTuple):
    """The buffers that take the same bytes."""

    start: int
    end: int
    buffers: list[Buffer]


class _Bar(NamedTuple):
    """A stretch of a memory, drawn as wide as its column."""

    start: int
    end: int
    scale: int
    style: str

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(4, options.max_width)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width, (full, empty) = options.max_width, "#." if options.ascii_only else "█·"
        first = min(max(self.start, 0) * width // self.scale, width - 1)
        last = max(-(-self.end * width // self.scale), first + 1)
        yield Text.assemble(
            (empty * first, "dim"), (full * (last - first), self.style), (empty * (width - last), "dim")
        )


def memory_map(module: ModuleOp) -> RenderableType:
    """A Rich renderable. The module's ops must each be legal, but its tiles may overlap or overflow."""
    program = AnalysisManager(module)
    parts = [part for function in program.functions for part in _function(program, function)]
    return Group(*parts[:-1]) if parts else Text("no function has an on-chip buffer")


def _function(program: AnalysisManager, function: FuncOp) -> Iterator[RenderableType]:
    storage = Storage(program, schedule_of(program, function))
    spaces: dict[Space, list[Buffer]] = {}
    for buffer in (*storage.reserved, *storage.tiles):
        if buffer.step.scope.frame.call is None:
            spaces.setdefault(buffer.place.space, []).append(buffer)
    if spaces:
        name = printable(function.sym_name.data)
        yield Text.assemble((f"@{name}", "bold"), f" on {program.arch(function).label}")
    for space in sorted(spaces, key=list(Space).index):
        yield from _memory(space, spaces[space], program.device(function))
        yield Text()


def _memory(space: Space, buffers: list[Buffer], device: Device) -> Iterator[RenderableType]:
    placed: dict[tuple[int, int], list[Buffer]] = {}
    unplaced = []
    for buffer in buffers:
        start = buffer.place.start
        low, last = start.range
        high = last + buffer.place.extent
        # The range of a computed address may be wider than the truth, so it is drawn only where it fits.
        is_certain = start.exact or (low >= 0 and high <= device.capacity[space])
        if buffer.place.base is None and high - low < inf and is_certain:
            placed.setdefault((int(low), int(high)), []).append(buffer)
        else:
            unplaced.append(buffer)
    rows = [_Row(*span, placed[span]) for span in sorted(placed, key=lambda span: (span[0], -span[1]))]
    capacity = device.capacity[space]
    scratch = device.library_scratch if space is Space.VEC else range(0)
    scale = max([capacity, *(row.end for row in rows)])
    table = Table(box=None, header_style="dim", padding=(0, 1), expand=True)
    table.add_column("address", justify="right", no_wrap=True)
    table.add_column("bytes", justify="right", no_wrap=True)
    table.add_column("", ratio=2, no_wrap=True)
    table.add_column("live at lines", no_wrap=True)
    table.add_column("tile", ratio=6, overflow="fold")

    reach, free = 0, 0
    furthest: _Row | None = None
    for row in (*rows, _Row(scale, scale, [])):
        if (gap := min(row.start, capacity) - reach) > 0:
            free += gap
            shared = max(reach + gap - max(reach, scratch.start), 0) if scratch else 0
            remark = f"free, {_size(shared)} of it the library's scratch area" if shared else "free"
            table.add_row(str(reach), str(gap), "", "", Text(remark), style="green")
        if row.buffers:
            remark, style = _remark(row, furthest, capacity, scratch)
            label = Text.assemble(_label(row.buffers), (remark, style))
            bar = _Bar(row.start, row.end, scale, style)
            table.add_row(str(row.start), str(row.end - row.start), bar, _lifetime(row.buffers), label)
            if row.end > reach:
                reach, furthest = row.end, row
    for buffer in unplaced:
        why = "address known at run time" if buffer.place.base is None else "placed by ptoas"
        label = Text.assemble(_label([buffer]), (f", {why}", "dim"))
        table.add_row("?", str(buffer.place.extent), "", _lifetime([buffer]), label)

    summary = f": {_size(capacity - free)} of {_size(capacity)} taken, {_size(free)} free"
    if unplaced:
        total = sum(int(buffer.place.extent) for buffer in unplaced)
        summary += f", before {counted(len(unplaced), 'buffer')} of {_size(total)} with no fixed address"
    yield Text.assemble((str(space), "bold cyan"), summary)
    yield table


def _lifetime(buffers: list[Buffer]) -> str:
    """The lines of the function in which some of these buffers may hold data that is needed."""
    schedule, lines = buffers[0].step.schedule, []
    liveness = schedule.program.analysis(Liveness, schedule)
    steps = schedule.program.analysis(_written_steps, schedule)
    for tile in (buffer.step.result for buffer in buffers):
        ranges = liveness.ranges(tile) if isinstance(tile, Target) else [THROUGHOUT]
        if THROUGHOUT in ranges:
            return "all"
        for first, last in ranges:
            ends = bisect_left(steps, first, key=_number), bisect_right(steps, last, key=_number) - 1
            # Jumps may run a later line first.
            low, high = sorted(_line(steps[index]) for index in ends)
            lines += [(low, high)] * bool(low)
    shown = [f"{low}-{high}" if low < high else str(low) for low, high in disjoint(lines)]
    return ", ".join(shown if len(shown) <= _MOST_RANGES else [shown[0], "...", shown[-1]])


def _written_steps(program: AnalysisManager, schedule: Schedule) -> list[Step]:
    """Without those of the vector scopes that ptoas infers, which have no line."""
    return [step for step in schedule.steps if not isinstance(step.op, FuncOp)]


def _number(step: Step) -> int:
    return step.number


def _line(step: Step) -> int:
    """What a callee does happens at the line of the call."""
    op, frame = step.op, step.scope.frame
    while frame.call and frame.caller:
        op, frame = frame.call, frame.caller
    return position_of(op).line


def _remark(row: _Row, furthest: _Row | None, capacity: int, scratch: range) -> tuple[str, str]:
    if row.end > capacity:
        return f", {_size(row.end - capacity)} past the end", "red"
    if furthest is not None and row.start < furthest.end:
        how = "inside" if row.end <= furthest.end else "overlaps"
        return f", {how} {_name(furthest.buffers[0])}", "yellow"
    if scratch and row.end > scratch.start:
        return ", in the library's scratch area", "yellow"
    return "", "blue"


def _name(buffer: Buffer) -> str:
    if isinstance(buffer.step.op, ReserveBufferOp):
        return f"reserved '{printable(buffer.step.op.buffer_name)}'"
    if buffer.value.name_hint:
        return f"%{printable(buffer.value.name_hint)}"
    line = position_of(buffer.step.op).line
    return f"the tile of line {line}" if line else "a tile"


def _label(buffers: list[Buffer]) -> Text:
    first = min(buffers, key=lambda buffer: not buffer.value.name_hint)
    label = Text(_name(first))
    if (tile := first.place.pitch) is not None:
        slots = getattr(first.value.type, "count", 1)
        shape = printable(f"{spell_shape(shape_of(first.value.type) or tile.shape)}x{tile.element}")
        label.append(f" {f'{slots} of ' * (slots > 1)}{shape}", "dim")
    if len(buffers) > 1:
        label.append(f" and {len(buffers) - 1} more")
    return label


def _size(count: int) -> str:
    return f"{count} B" if count < KIB else f"{count / KIB:.1f}".removesuffix(".0") + " KiB"
