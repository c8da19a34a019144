"""The table that each family of micro-ops adds its meanings to."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Meaning = Callable[[Any], Any]
"""Takes an op's fields, and these: `operands`, the result `types`, and the `core`.

Gives the op's result, or a tuple if it has several.
"""
MICRO_MEANINGS: dict[str, Meaning] = {}


def means(*names: str) -> Callable[[Meaning], Meaning]:
    def declare(meaning: Meaning) -> Meaning:
        MICRO_MEANINGS.update(dict.fromkeys((f"pto.{name}" for name in names), meaning))
        return meaning

    return declare
