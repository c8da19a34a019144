"""Standard output and error, which may be closed, full or not UTF-8."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from ptodialect.cli.status import CommandError
from ptodialect.printers.plain import printable_lines

if TYPE_CHECKING:
    from rich.console import RenderableType


def is_terminal(stream: TextIO | None) -> bool:
    """Whether the stream shows on a terminal that can do more than plain text."""
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def encode(text: str) -> bytes:
    """Programs are UTF-8 whatever the locale, and bytes that were not come out as they went in."""
    return text.encode("utf-8", "surrogateescape")


@contextmanager
def _writing_stdout() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"cannot write to standard output: {error.strerror}") from None


def write_stdout(data: bytes) -> None:
    if sys.stdout is None:
        raise CommandError("cannot write to standard output: it is closed")
    with _writing_stdout():
        sys.stdout.flush()
        # An unbuffered stream may take only a part.
        rest = memoryview(data)
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) or 0 :]
        sys.stdout.buffer.flush()


def flush_stdout() -> None:
    if sys.stdout is not None:
        with _writing_stdout():
            sys.stdout.flush()


def write_stderr(text: str) -> None:
    if sys.stderr is None:
        return
    try:
        sys.stderr.write(text)
        sys.stderr.flush()
    except BrokenPipeError:
        raise
    except OSError:
        pass  # There is nowhere left to say so; the exit status still tells.


class _Escaping(io.StringIO):
    def write(self, text: str) -> int:
        return sys.stdout.write(printable_lines(text))


def kernel_output() -> TextIO | None:
    """Where a kernel prints: on a terminal with its control characters spelled out, otherwise as usual."""
    return _Escaping() if sys.stdout is not None and sys.stdout.isatty() else None


def render(renderable: RenderableType, *, for_stdout: bool = True, wrap: bool = True) -> bytes:
    """A Rich renderable as bytes: styled for a terminal on standard output, otherwise plain."""
    from ptodialect.printers.terminal import console_for

    if for_stdout and is_terminal(sys.stdout):
        console = console_for(sys.stdout)
    else:
        console = console_for(io.StringIO(), width=100)
    with console.capture() as capture:
        console.print(renderable, soft_wrap=not wrap)
    return capture.get().encode(console.encoding, "backslashreplace")
