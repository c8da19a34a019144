"""Bad input gives a located diagnostic and nothing else, in bounded time."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import process_time

from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp

from ptodialect.diagnostics import Error
from ptodialect.fuzz.case import Case
from ptodialect.fuzz.mangling import PYTHON_WORDS, edited, edits_of, mangled_texts, texts
from ptodialect.fuzz.properties import holds_for, require
from ptodialect.fuzz.properties.round_trips import check_python, check_text
from ptodialect.fuzz.properties.verdicts import require_located
from ptodialect.parser.api import parse
from ptodialect.printers.python.reader import from_python
from ptodialect.printers.python.writer import to_python
from ptodialect.verifiers.api import verify

# Of processor time, so that a busy machine fails nothing. A case takes some milliseconds.
MOST_SECONDS = 10.0


class _Overdue(BaseException):
    """Not an Exception, which a reader would turn into a diagnostic."""


@contextmanager
def in_bounded_time(seconds: float = MOST_SECONDS) -> Iterator[None]:
    """Fails if the block takes longer. Where there are timers, it does not wait for the block to end."""

    def interrupt(*_: object) -> None:
        raise _Overdue

    has_timer = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if has_timer:
        handler = signal.signal(signal.SIGVTALRM, interrupt)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 1)
    start = process_time()
    try:
        yield
    except _Overdue as overdue:
        raise AssertionError(f"no answer within {seconds:g} s") from overdue
    finally:
        if has_timer:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, handler)
    require(process_time() - start < seconds, f"no answer within {seconds:g} s")


def _verified(read: Callable[[], ModuleOp]) -> ModuleOp | None:
    try:
        module = read()
    except Error as error:
        require(error.diagnostics, "it was refused without a diagnostic")
        require_located(error.diagnostics)
        return None
    require_located(verify(module))
    return module


@holds_for(mangled_texts().map(lambda pair: Case(pair[1])), examples=300)
def mangled_mlir(case: Case) -> None:
    """Mangled MLIR draws located diagnostics in bounded time, and round-trips if it can be read at all."""
    with in_bounded_time():
        module = _verified(lambda: parse(case.text.encode("utf-8", "surrogateescape")))
    if module is not None:
        check_text(module)
        check_python(module, run=False)


@st.composite
def _python_edits(draw: st.DrawFn) -> Case:
    text = draw(texts())
    return Case(text, edits=draw(edits_of(to_python(parse(text)), PYTHON_WORDS)))


@holds_for(_python_edits(), examples=200)
def mangled_python(case: Case) -> None:
    """Mangled Python draws located diagnostics in bounded time, and any module that it builds can be printed."""
    source = edited(to_python(case.module), case.options["edits"])
    try:
        with in_bounded_time():
            module = _verified(lambda: from_python(source.encode("utf-8", "surrogateescape")))
        if module is not None and not any(found.severity == "error" for found in verify(module, "ops")):
            check_text(module)
    except Exception as error:
        error.add_note(f"The mangled Python is:\n{source}")
        raise
