"""How every command starts and ends: arguments, exit statuses, and no tracebacks."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from ptodialect import __version__
from ptodialect.cli.report import Reporter
from ptodialect.cli.status import (
    BAD_CALL,
    CLOSED_PIPE,
    INTERNAL_ERROR,
    INTERRUPTED,
    INVALID_INPUT,
    OK,
    CommandError,
)
from ptodialect.cli.streams import flush_stdout, write_stderr
from ptodialect.diagnostics import Error, closest
from ptodialect.printers.plain import printable


class ArgumentParser(argparse.ArgumentParser):
    """Has `--version`, takes no abbreviations, and reports a mistake in one line."""

    def __init__(self, prog: str, **options: Any) -> None:
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        super().__init__(prog, allow_abbrev=False, **options)
        self.add_argument("--version", action="version", version=f"{prog} {__version__}")

    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{message} (see {self.prog} --help)")


def positive(text: str) -> int:
    """The argparse type of a count."""
    if not (text.isascii() and text.isdigit() and len(text) < 19 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a positive integer, got '{text}'")
    return int(text)


def _ptoas_version(text: str) -> str:
    from ptodialect.ir.versions import Version

    try:
        return str(Version.chosen(text))
    except ValueError as reason:
        raise argparse.ArgumentTypeError(str(reason)) from None


def add_ptoas_version(add: Callable[..., object]) -> None:
    """Give a command --ptoas-version, by its `add_argument`."""
    default = "the module's pto.ptoas_version, or else the oldest that has all its ops"
    add("--ptoas-version", type=_ptoas_version, metavar="X.Y", help=f"the compiler (default: {default})")


def unknown(kind: str, name: str, choices: Iterable[str]) -> CommandError:
    """The error for a name that is not one of the choices."""
    meant = closest(name, choices)
    return CommandError(f"unknown {kind} '{name}'" + (f"; did you mean '{meant}'?" if meant else ""))


def launch(prog: str, command: Callable[[list[str]], int], argv: Sequence[str] | None) -> int:
    """Run a command, and turn whatever it raises into a message and an exit status.

    With `argv`, the status is returned. Without, the command is the whole process, which
    ends here: freeing every module and op one by one would take a sixth of a short run.
    """
    status = _guarded(prog, command, list(sys.argv[1:] if argv is None else argv))
    if argv is None:
        os._exit(status)
    return status


def _guarded(prog: str, command: Callable[[list[str]], int], arguments: list[str]) -> int:
    try:
        try:
            return command(arguments)
        except SystemExit as stop:  # From --help and --version.
            return stop.code if isinstance(stop.code, int) else OK
        except Error as error:
            Reporter().report(error.diagnostics)
            return INVALID_INPUT
        finally:
            flush_stdout()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except CommandError as error:
        _complain(f"{prog}: error: " + "\n  ".join(printable(str(line)) for line in error.args))
        return BAD_CALL
    except MemoryError:
        _complain(f"{prog}: error: out of memory")
        return BAD_CALL
    except Exception as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            return INTERRUPTED  # An import that is cut short may raise an error of its own.
        _complain(f"{prog}: {describe_bug(error)}")
        return INTERNAL_ERROR


def _complain(message: str) -> None:
    with suppress(BrokenPipeError):
        write_stderr(message + "\n")


def describe_bug(error: Exception) -> str:
    """What to tell the user about an exception that should not have happened."""
    import traceback

    if os.environ.get("PTO_TRACEBACK"):
        lines = "".join(traceback.format_exception(error)).splitlines()
        return "\n".join(["internal error:", *map(printable, lines)])
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return (
        printable(f"internal error: {type(error).__name__}: {str(error)[:300]} ({where})")
        + "\nThis is a bug in ptodialect. Please report it, with the output under PTO_TRACEBACK=1."
    )
