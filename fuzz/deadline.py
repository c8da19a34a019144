"""A limit on processor time, which a busy machine does not use up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import process_time


class _Overdue(BaseException):
    """Not an Exception, which a reader would turn into a diagnostic."""


@contextmanager
def in_bounded_time(seconds: float) -> Iterator[None]:
    """Fails if the block takes longer. Where there are timers, it does not wait for the block to end."""

    def interrupt(*_: object) -> None:
        raise _Overdue

    has_timer = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if has_timer:
        handler = signal.signal(signal.SIGVTALRM, interrupt)
        outer = signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 1)
    start = process_time()
    try:
        yield
    except _Overdue as overdue:
        raise AssertionError(f"no answer within {seconds:g} s") from overdue
    finally:
        if has_timer:
            signal.setitimer(signal.ITIMER_VIRTUAL, *outer)
            signal.signal(signal.SIGVTALRM, handler)
    if process_time() - start > seconds:
        raise AssertionError(f"no answer within {seconds:g} s")
