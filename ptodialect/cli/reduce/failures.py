"""What it means for a candidate to fail as the input does. Each test refuses an input that does not fail."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import current_thread, main_thread
from time import process_time
from typing import Any

import ptodialect as pto
from ptodialect.cli.reduce.search import Candidate
from ptodialect.cli.status import CommandError

_LEAST_SECONDS = 2.0


def _identity(found: pto.Diagnostic) -> tuple[str, str, int, int]:
    """The same code at other ops would be another fault, and most likely one that the reduction made."""
    other = next((note.position.line for note in found.notes if note.position and note.label == "note"), 0)
    return found.code, found.severity, found.line, other


class _OutOfTime(BaseException):
    pass


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Leaves the block once it has taken this much CPU time, where the system has such a timer."""

    def stop(*_: object) -> None:
        raise _OutOfTime

    if not hasattr(signal, "setitimer") or current_thread() is not main_thread():
        yield
        return
    handler = signal.signal(signal.SIGVTALRM, stop)
    with suppress(_OutOfTime):
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, handler)


class DiagnosticTest:
    """The verifier still makes the input's first finding with this code."""

    def __init__(self, start: Candidate, code: str, match: str, options: dict[str, Any]) -> None:
        self._match, self._options = match, options
        began = process_time()
        findings = pto.verify(start.module(), **options)
        # A candidate can be far harder to analyse than the input, and is then not worth waiting for.
        self._seconds = max(_LEAST_SECONDS, 3 * (process_time() - began))
        wanted = [found for found in findings if found.code == code and match in found.message]
        if not wanted:
            others = ", ".join(sorted({found.code for found in findings})) or "nothing"
            what = code + f" with '{match}'" * bool(match)
            raise CommandError(f"the input does not fail: the verifier reports {others}, and no {what}")
        self._identity = _identity(wanted[0])
        self.lines: Collection[int] = self._identity[2:]
        self.description = f"{code} at line {wanted[0].line}"

    def __call__(self, candidate: Candidate) -> bool:
        findings = []
        with _time_limit(self._seconds):
            findings = pto.verify(candidate.module(), **self._options)
        return any(_identity(found) == self._identity and self._match in found.message for found in findings)


class CommandTest:
    """A command still ends with the status that it does on the input."""

    lines: Collection[int] = ()

    def __init__(
        self, start: Candidate, words: Sequence[str], match: str, seconds: float, path: Path
    ) -> None:
        self._words = [str(path) if word == "{}" else word for word in words] + [str(path)] * (
            "{}" not in words
        )
        self._match, self._seconds, self._path = os.fsencode(match), seconds, path
        self._status, output = self._run(start)
        if self._status is None:
            raise CommandError(f"{words[0]} takes more than {seconds:g} s on the input; raise --timeout")
        if self._status == 0:
            raise CommandError(f"the input does not fail: {words[0]} exits with 0")
        if self._match not in output:
            raise CommandError(f"the input does not fail: {words[0]} does not print '{match}'")
        ending = f"status {self._status}" if self._status > 0 else f"signal {-self._status}"
        self.description = f"{ending} of {words[0]}"

    def __call__(self, candidate: Candidate) -> bool:
        status, output = self._run(candidate)
        return status == self._status and self._match in output

    def _run(self, candidate: Candidate) -> tuple[int | None, bytes]:
        """The status is None if the time ran out."""
        self._path.write_bytes(candidate.text.encode("utf-8", "surrogateescape"))
        log = self._path.with_name("output.log")
        try:
            # In a group of its own, Ctrl-C cannot be taken for its failure, and its children end with it.
            with log.open("wb") as output:
                process = subprocess.Popen(
                    self._words,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        except OSError as error:
            raise CommandError(f"cannot run {self._words[0]}: {error.strerror}") from None
        try:
            return process.wait(self._seconds), log.read_bytes() if self._match else b""
        except subprocess.TimeoutExpired:
            return None, b""
        finally:
            if process.returncode is None:
                if hasattr(os, "killpg"):
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                process.kill()
                process.wait()
