"""The console scripts. This module imports almost nothing, so that Ctrl-C is quiet from the start."""

import os
import signal
from importlib import import_module

from ptodialect.cli.status import INTERRUPTED


def _start(command: str) -> int:
    # An exception that is raised inside an import may be printed, swallowed or turned into another.
    is_handled = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_handled:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    main = import_module(f"ptodialect.cli.{command}.main").main
    try:
        if is_handled:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        status: int = main()
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def opt() -> int:
    return _start("opt")


def run() -> int:
    return _start("run")


def fuzz() -> int:
    return _start("fuzz")


def reduce() -> int:
    return _start("reduce")
