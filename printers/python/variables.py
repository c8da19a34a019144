"""How the names of values become Python variables, and variables the names of values."""

from __future__ import annotations

import builtins
import keyword
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

# `site` adds the last six, but only when Python starts in the usual way.
_RESERVED = frozenset(
    (
        *keyword.kwlist,
        *dir(builtins),
        "ops",
        "module",
        "copyright",
        "credits",
        "exit",
        "help",
        "license",
        "quit",
    )
)
_NAMELESS = re.compile(r"_(v[0-9]+)?")
_NUMBERED = re.compile(r"_[0-9]+")


def name_for(variable: str) -> str | None:
    """The name that a variable gives its value: `_7` is `%7`, `in_` is `%in`, and `_v1` gives none."""
    if not variable.isascii() or _NAMELESS.fullmatch(variable):
        return None
    return variable[1:] if _NUMBERED.fullmatch(variable) else variable.removesuffix("_")


def _is_usable(variable: str) -> bool:
    is_special = variable.startswith("__") and variable.endswith("__")
    return variable.isidentifier() and variable not in _RESERVED and not is_special


def _natural(name: str) -> list[str]:
    """The variables that the reader would turn into this very name, the better first."""
    return [each for each in (name, f"_{name}", f"{name}_") if name_for(each) == name and _is_usable(each)]


class Variables:
    """The variables that are in use. A value's own name is kept free for it."""

    def __init__(self, names: Iterable[str | None]) -> None:
        self._promised = {each for name in set(names) if name for each in _natural(name)[:1]}
        self._taken: set[str] = set()
        self._counters: defaultdict[str, count[int]] = defaultdict(lambda: count(2))
        self._nameless = count()

    def natural(self, name: str | None) -> str | None:
        """A variable that says the name by itself, if one is free."""
        if name is None:
            return self._take(next(v for n in self._nameless if (v := f"_v{n}") not in self._taken))
        free = [each for each in _natural(name) if each not in self._taken]
        return self._take(free[0]) if free else None

    def like(self, words: str) -> str:
        """A variable that resembles the words, and that no value wants."""
        stem = re.sub(r"[^A-Za-z0-9]+", "_", words[:60]).strip("_")
        stem = stem if stem[:1].isalpha() else f"v{stem}"
        # Low numbers come free again, but searching all of them each time would take quadratic time.
        for variable in (stem, *(f"{stem}_{n}" for n in range(2, 10))):
            if self._is_spare(variable):
                return self._take(variable)
        return self._take(next(v for n in self._counters[stem] if self._is_spare(v := f"{stem}_{n}")))

    def release(self, variable: str) -> None:
        self._taken.discard(variable)

    def _is_spare(self, variable: str) -> bool:
        return variable not in self._taken and variable not in self._promised and _is_usable(variable)

    def _take(self, variable: str) -> str:
        self._taken.add(variable)
        return variable
