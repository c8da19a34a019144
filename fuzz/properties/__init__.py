"""What must hold of every generated program. Each module here is found by itself."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from hypothesis.strategies import SearchStrategy

from ptodialect.fuzz.case import Case

Check = Callable[[Case], None]


class Property(NamedTuple):
    name: str
    summary: str
    cases: SearchStrategy[Case]
    check: Check
    """Raises anything at all when the property does not hold."""
    examples: int
    """How many cases the quick profile tries. A long run repeats rounds of that size."""


def holds_for(cases: SearchStrategy[Case], *, examples: int) -> Callable[[Check], Property]:
    """Make a property of a check. Its name and the first line of its docstring are what users see."""

    def declare(check: Check) -> Property:
        summary = (check.__doc__ or "").strip().partition("\n")[0]
        return Property(check.__name__.replace("_", "-"), summary, cases, check, examples)

    return declare


def require(condition: object, message: str) -> None:
    """`assert`, but not switched off by `python -O`."""
    if not condition:
        raise AssertionError(message)


@cache
def all_properties() -> dict[str, Property]:
    modules = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    found = (value for module in modules for value in vars(module).values() if isinstance(value, Property))
    return {each.name: each for each in found}
