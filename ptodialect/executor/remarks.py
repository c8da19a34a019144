"""Warnings of a run, which go to its `warn` or else are issued as Python's own."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple

from ptodialect.diagnostics import Diagnostic


def warn_in_python(found: Diagnostic) -> None:
    warnings.warn_explicit(f"{found.message} [{found.code}]", RuntimeWarning, found.file, found.line)


class Remarks(NamedTuple):
    warn: Callable[[Diagnostic], object]
    made: set[object]
    """Whatever has had its say in this run."""


remarks: ContextVar[Remarks] = ContextVar("remarks")
"""Those of the run that is going on."""
