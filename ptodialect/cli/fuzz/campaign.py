"""Shares rounds of the properties among processes, and adds up what they report."""

from __future__ import annotations

import gc
import multiprocessing
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from ptodialect.cli.opt.workers import start_worker
from ptodialect.printers.plain import printable

if TYPE_CHECKING:
    from ptodialect.fuzz.case import Case
    from ptodialect.fuzz.properties import Property
    from ptodialect.fuzz.rounds import Failure

_SHRINKING_SECONDS = 60
# A worker that tries no case for this long is stuck, in a way that the limit on one case did not catch.
_SILENT_SECONDS = 600
_TICK_SECONDS = 0.25
_MOST_LINES, _WIDEST_LINE = 40, 400


class Finding(NamedTuple):
    name: str
    seed: int
    message: str
    saved: bytes | None = None
    """The file that holds the case, if there is a case and it can be printed."""
    replays: bool = False


class _Tried(NamedTuple):
    """A worker's word after each case."""

    passed: int
    ops: frozenset[str] = frozenset()


@dataclass
class Tally:
    rounds: int = 0
    cases: int = 0
    seconds: float = 0
    has_failed: bool = False


class _Worker:
    def __init__(self, storage: str) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, storage), daemon=True)
        self.process.start()
        far_end.close()
        self.name, self.seed, self.heard = "", 0, monotonic()

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class Campaign:
    """Gives each property an equal share of the time. One that has failed gets no more."""

    def __init__(self, names: list[str], *, seed: int, seconds: float | None, rounds: int | None) -> None:
        self.tallies = {name: Tally() for name in names}
        self.seed, self.seconds, self.rounds = seed, seconds, rounds
        self.ops: set[str] = set()
        self.start = monotonic()

    @property
    def elapsed(self) -> float:
        return monotonic() - self.start

    def _next(self, running: list[str]) -> str | None:
        waiting = [
            name
            for name, tally in self.tallies.items()
            if not tally.has_failed and tally.rounds != self.rounds and self.elapsed < (self.seconds or inf)
        ]
        return min(waiting, key=lambda name: (running.count(name), self.tallies[name].seconds), default=None)

    def run(self, jobs: int, storage: str) -> Iterator[Finding | None]:
        """Yields each failure, and None a few times a second. No process outlives the run."""
        busy: list[_Worker] = []
        idle: list[_Worker] = []
        try:
            while True:
                while len(busy) < jobs and (name := self._next([worker.name for worker in busy])):
                    busy.append(idle.pop() if idle else _Worker(storage))
                    self._assign(busy[-1], name, jobs)
                if not busy:
                    return
                ready = wait([worker.pipe for worker in busy], _TICK_SECONDS)
                for worker in list(busy):
                    if worker.pipe in ready or monotonic() - worker.heard > _SILENT_SECONDS:
                        if isinstance(word := self._hear(worker), _Tried):
                            continue
                        busy.remove(worker)
                        idle += [] if worker.pipe.closed else [worker]
                        if word is not None and not self.tallies[word.name].has_failed:
                            self.tallies[word.name].has_failed = True
                            yield word
                yield None
        finally:
            for worker in (*busy, *idle):
                worker.end()

    def _assign(self, worker: _Worker, name: str, jobs: int) -> None:
        tally = self.tallies[name]
        worker.name, worker.seed, worker.heard = name, self.seed + tally.rounds, monotonic()
        tally.rounds += 1
        # In a short run, a whole round of one property could leave no time for the last.
        limit = (
            min(self.seconds - self.elapsed, self.seconds * jobs / len(self.tallies)) if self.seconds else inf
        )
        with suppress(OSError):  # It has died, which the next read tells.
            worker.pipe.send((name, worker.seed, limit))

    def _hear(self, worker: _Worker) -> _Tried | Finding | None:
        tally, now = self.tallies[worker.name], monotonic()
        tally.seconds += now - worker.heard
        worker.heard = now
        if not worker.pipe.poll():
            worker.end()
            return Finding(worker.name, worker.seed, f"  its process was silent for {_SILENT_SECONDS} s")
        try:
            word: _Tried | Finding | None = worker.pipe.recv()
        except (EOFError, OSError):
            worker.end()
            return Finding(
                worker.name, worker.seed, f"  its process died with status {worker.process.exitcode}"
            )
        if isinstance(word, _Tried):
            tally.cases += word.passed
            self.ops |= word.ops
        return word


def _serve(pipe: Connection, storage: str) -> None:
    from hypothesis.configuration import set_hypothesis_home_dir

    start_worker()
    # IR is full of cycles, but looking for them every 700 objects would take much of the time.
    gc.enable()
    gc.set_threshold(100_000)
    set_hypothesis_home_dir(storage)
    try:
        while True:
            pipe.send(_round(pipe, *pipe.recv()))
    except (EOFError, OSError):
        os._exit(0)


def _round(pipe: Connection, name: str, seed: int, limit: float) -> Finding | None:
    from ptodialect.fuzz.properties import all_properties
    from ptodialect.fuzz.rounds import run_round

    checked, end, shrinking_end, has_passed = all_properties()[name], monotonic() + limit, inf, False

    def passed(case: Case) -> None:
        nonlocal has_passed
        has_passed = True
        pipe.send(_Tried(1, frozenset(case.op_names())))

    def should_stop(is_shrinking: bool) -> bool:
        nonlocal shrinking_end
        if not is_shrinking:
            return has_passed and monotonic() > end
        pipe.send(_Tried(0))
        shrinking_end = min(shrinking_end, monotonic() + _SHRINKING_SECONDS)
        return monotonic() > shrinking_end

    failure = run_round(checked, seed, passed=passed, should_stop=should_stop)
    return failure and _finding(checked, seed, failure)


def _finding(checked: Property, seed: int, failure: Failure) -> Finding:
    from ptodialect.fuzz.case import load
    from ptodialect.fuzz.rounds import check_case

    saved = None
    try:
        if failure.case is not None:
            saved = failure.case.saved(checked.name)
            check_case(checked, load(saved)[1])
    except Exception:
        return Finding(checked.name, seed, describe(failure.error), saved, replays=saved is not None)
    return Finding(checked.name, seed, describe(failure.error, whole=saved is None), saved)


def describe(error: Exception, *, whole: bool = False) -> str:
    """Indented lines that are safe for a terminal: the whole traceback, or the start of the message."""
    if whole:
        lines = "".join(traceback.format_exception(error)).rstrip("\n").split("\n")
    else:
        lines = f"{type(error).__name__}: {error}".rstrip("\n").split("\n")[:_MOST_LINES]
        lines = [line[:_WIDEST_LINE] + "..." * (len(line) > _WIDEST_LINE) for line in lines]
    return "\n".join(f"  {printable(line)}" for line in lines)
