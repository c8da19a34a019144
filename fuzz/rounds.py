"""One seeded round of one property, shrunk to a minimal case if it fails."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.errors import UnsatisfiedAssumption

from ptodialect.fuzz.case import Case
from ptodialect.fuzz.deadline import in_bounded_time
from ptodialect.fuzz.properties import Property

_MOST_SECONDS = 60


class Failure(NamedTuple):
    error: Exception
    case: Case | None
    """None when the strategy itself raised."""


class _Stop(BaseException):
    """Not an Exception, so that Hypothesis lets it through."""


def check_case(checked: Property, case: Case) -> None:
    """Raises if the property does not hold, or if its check hangs."""
    with in_bounded_time(_MOST_SECONDS):
        checked.check(case)


def run_round(
    checked: Property,
    seed: int,
    *,
    examples: int | None = None,
    passed: Callable[[Case], None] = lambda case: None,
    should_stop: Callable[[bool], bool] = lambda is_shrinking: False,
) -> Failure | None:
    """`should_stop` is asked before each case. A round that it stops gives the least failure so far."""
    failures: list[Failure] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples or checked.examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(checked.cases)
    def attempt(case: Case) -> None:
        if should_stop(bool(failures)):
            raise _Stop
        try:
            check_case(checked, case)
        except UnsatisfiedAssumption:
            raise
        except Exception as error:
            failures.append(Failure(error, case))
            raise
        if not failures:
            passed(case)

    try:
        attempt()
    except _Stop:
        pass
    except Exception as error:
        if not failures:
            return Failure(error, None)
    return min(reversed(failures), key=_size, default=None)


def _size(failure: Failure) -> int:
    try:
        return len(repr(failure.case))
    except Exception:  # The printer may be what is broken.
        return 0
