"""Sends diagnostics where the user wants them: a terminal, a pipe, or JSON."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from ptodialect.cli.streams import encode, is_terminal, write_stderr, write_stdout
from ptodialect.diagnostics import Diagnostic
from ptodialect.printers.plain import as_json, as_text, counted

if TYPE_CHECKING:
    from rich.console import Console


class Reporter:
    """Shows diagnostics and counts them. Rich is imported only to draw on a terminal."""

    def __init__(self, *, json: bool = False, json_to_stderr: bool = False) -> None:
        self.errors = 0
        self.warnings = 0
        self.fixed = 0
        self.unchecked: Counter[str] = Counter()
        """How many functions were not checked for races, by the reason."""
        self._json = json
        self._json_to_stderr = json_to_stderr
        self._drawn = not json and is_terminal(sys.stderr)

    @cached_property
    def console(self) -> Console:
        """The Rich console on standard error."""
        from ptodialect.printers.terminal import console_for

        return console_for(sys.stderr)

    def report(self, diagnostics: Iterable[Diagnostic]) -> None:
        found = list(diagnostics)
        if not found:
            return
        errors = sum(diagnostic.severity == "error" for diagnostic in found)
        self.errors += errors
        self.warnings += len(found) - errors
        if self._drawn:
            from ptodialect.printers.terminal import draw

            drawn = (draw(diagnostic, self.console.width) + "\n" for diagnostic in found)
            self.console.print(*drawn, sep="\n", soft_wrap=True)
        elif self._json and not self._json_to_stderr:
            write_stdout(encode("".join(map(as_json, found))))
        else:
            write_stderr("".join(map(as_json if self._json else as_text, found)))

    def report_bug(self, text: str) -> None:
        """Show an internal error, above the progress bar if there is one."""
        self.errors += 1
        if self._drawn:
            self.console.print(text, soft_wrap=True)
        else:
            write_stderr(text + "\n")

    @contextmanager
    def progress(self, description: str, total: int) -> Iterator[Callable[[], None]]:
        """On a terminal, a bar that is gone afterwards. Yields the function that counts one step."""
        if not self._drawn:
            yield lambda: None
            return
        from time import monotonic

        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

        # No refresh thread: the caller may fork.
        bar = Progress(
            description,
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=self.console,
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        task = bar.add_task(description, total=total)
        next_refresh = 0.0

        def advance() -> None:
            nonlocal next_refresh
            bar.advance(task)
            if monotonic() >= next_refresh:
                bar.refresh()
                next_refresh = monotonic() + 0.1

        with bar:
            yield advance

    def summarize(self, files: int, passed_over: Iterable[str] = ()) -> None:
        """On a terminal, what was left out, and then one line with the totals."""
        if not self._drawn:
            return
        for reason, count in self.unchecked.items():
            write_stderr(f"{counted(count, 'function')} not checked for races: {reason}\n")
        if count := sum(1 for _ in passed_over):
            write_stderr(f"{counted(count, 'Python kernel')} not checked: a .py file has to be named\n")
        checked = f"Checked {counted(files, 'file')}{f', fixed {self.fixed}' if self.fixed else ''}: "
        if not (self.errors or self.warnings):
            write_stderr(checked + "no errors\n")  # Not worth the time it takes to import Rich.
            return
        totals = f"{counted(self.errors, 'error')}, {counted(self.warnings, 'warning')}"
        self.console.print(checked + totals, style="bold red" if self.errors else "bold yellow")
