"""What pto-fuzz shows: a live table on a terminal, and plain lines in a pipe."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING

from ptodialect.cli.streams import encode, is_terminal, render, write_stderr, write_stdout
from ptodialect.ir.dialect import op_names
from ptodialect.printers.plain import counted

if TYPE_CHECKING:
    from rich.console import RenderableType

    from ptodialect.cli.fuzz.campaign import Campaign, Tally

_SECONDS_BETWEEN_FRAMES, _SECONDS_BETWEEN_LINES = 0.25, 60
_STYLES = {"failed": "bold red", "held": "green", "not run": "yellow"}
_MOST_OPS_NAMED = 12


def _verdict(tally: Tally) -> str:
    return "failed" if tally.has_failed else "held" if tally.cases else "not run"


def _unreached(campaign: Campaign) -> list[str]:
    return [name for name in op_names() if name not in campaign.ops]


def _totals(campaign: Campaign) -> str:
    cases = counted(sum(tally.cases for tally in campaign.tallies.values()), "case")
    failures = counted(sum(tally.has_failed for tally in campaign.tallies.values()), "failure")
    ops = f"{len(campaign.ops.intersection(op_names()))} of {len(op_names())} ops"
    return f"{cases} in {timedelta(seconds=int(campaign.elapsed))}, {ops}, {failures}, seed {campaign.seed}"


def _table(campaign: Campaign) -> RenderableType:
    from rich.table import Column, Table
    from rich.text import Text

    table = Table("property", Column("cases", justify="right"), "", box=None, pad_edge=False)
    for name, tally in campaign.tallies.items():
        table.add_row(name, str(tally.cases), Text(_verdict(tally), _STYLES[_verdict(tally)]))
    return table


def _frame(campaign: Campaign) -> RenderableType:
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    started = sum(tally.rounds for tally in campaign.tallies.values())
    done = max(
        campaign.elapsed / campaign.seconds if campaign.seconds else 0,
        started / (campaign.rounds * len(campaign.tallies)) if campaign.rounds else 0,
    )
    bars = Table.grid(padding=(0, 1))
    for label, part in (("progress", done), ("op coverage", 1 - len(_unreached(campaign)) / len(op_names()))):
        bars.add_row(label, ProgressBar(1, part, width=30), f"{min(part, 1):.0%}")
    return Group(bars, _totals(campaign), _table(campaign))


@contextmanager
def shown(campaign: Campaign) -> Iterator[Callable[[str | None], None]]:
    """Yields the function to call now and then, with the report of a failure or with None."""
    live = None
    if is_terminal(sys.stderr):
        from rich.live import Live

        from ptodialect.printers.terminal import console_for

        # No refresh thread: the campaign forks.
        live = Live(
            console=console_for(sys.stderr),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        live.start()
    last = monotonic()

    def display(report: str | None) -> None:
        nonlocal last
        if report is not None:
            if live is not None:
                live.update("", refresh=True)
            write_stdout(encode(f"{report}\n"))
        if monotonic() - last >= (_SECONDS_BETWEEN_LINES if live is None else _SECONDS_BETWEEN_FRAMES):
            last = monotonic()
            if live is None:
                write_stderr(f"{_totals(campaign)}\n")
            else:
                live.update(_frame(campaign), refresh=True)

    try:
        yield display
    finally:
        if live is not None:
            live.stop()


def summary(campaign: Campaign) -> bytes:
    if is_terminal(sys.stdout):
        table = render(_table(campaign))
    else:
        width = max(map(len, campaign.tallies))
        rows = (
            f"{name:{width}} {tally.cases:8}  {_verdict(tally)}\n" for name, tally in campaign.tallies.items()
        )
        table = encode("".join(rows))
    missed = _unreached(campaign)
    named = f"not reached: {', '.join(missed)}\n" if 0 < len(missed) <= _MOST_OPS_NAMED else ""
    return table + encode(f"{named}{_totals(campaign)}\n")
