"""--jobs: many files in several processes, with their outcomes in the files' order."""

from __future__ import annotations

import gc
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

import ptodialect as pto
from ptodialect.cli.inputs import STDIN
from ptodialect.cli.opt.garbage import collect_between_files, collect_seldom
from ptodialect.cli.opt.job import Outcome, process_file
from ptodialect.cli.opt.options import Options
from ptodialect.cli.status import CommandError

# Work is measured in bytes of input.
_WORK_PER_FILE = 2_000
_WORK_PER_BATCH = 150_000
_WORK_WORTH_A_PROCESS = 400_000


@contextmanager
def process_files(files: list[str], options: Options, jobs: int | None) -> Iterator[Iterator[Outcome]]:
    """The outcome of each file, in order. No process outlives the `with` block."""
    sizes = [_size(file) for file in files]
    work = [(size or 0) + _WORK_PER_FILE for size in sizes]
    batches = list(_batches(files, work))
    processes = min(jobs or available_cores(), len(batches), sum(work) // _WORK_WORTH_A_PROCESS)
    process_batch = partial(_process_batch, options=options)
    if processes < 2 or None in sizes:
        yield chain.from_iterable(map(process_batch, batches))
        return

    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pto.verify(pto.parse(""))  # Import once, here, what every forked worker needs.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(processes, context, initializer=start_worker)
    try:
        futures = [pool.submit(process_batch, batch) for batch in batches]
        yield chain.from_iterable(future.result() for future in futures)
        pool.shutdown(cancel_futures=True)
    except BrokenProcessPool:
        raise CommandError("a worker process was killed; if memory ran out, lower --jobs") from None
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown(wait=False)


def _size(file: str) -> int | None:
    """None for a pipe or a device, which only this process is sure to be able to read."""
    if file == STDIN:
        return None
    try:
        status = os.stat(file)
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) else None


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(files: list[str], work: list[int]) -> Iterator[list[str]]:
    """Runs of neighbours, which tend to be alike and so share what the parser has cached.

    The last runs are shorter, so that the workers finish together.
    """
    batch: list[str] = []
    total, left = 0, sum(work)
    for file, amount in zip(files, work, strict=True):
        batch.append(file)
        total += amount
        left -= amount
        if total >= min(_WORK_PER_BATCH, left / 4):
            yield batch
            batch, total = [], 0


def _process_batch(batch: list[str], options: Options) -> list[Outcome]:
    outcomes = []
    for file in batch:
        collect_between_files()
        outcomes.append(process_file(file, options))
    return outcomes


def start_worker() -> None:
    import multiprocessing
    import signal
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    collect_seldom()
    gc.freeze()  # A collection would copy every page that is shared with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends us.
    threading.Thread(target=end_with_parent, daemon=True).start()
