"""Every use of xDSL's private API. `tests/parser/test_xdsl_private.py` pins what it relies on."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from xdsl.ir import Block, SSAValue

if TYPE_CHECKING:
    from xdsl.parser import AttrParser

_NAME = re.compile(r"[0-9]+|[A-Za-z$._-][A-Za-z0-9$._-]*")


def rewind(parser: AttrParser, pos: int) -> None:
    """Resume lexing at an offset into the text."""
    parser._resume_from(pos)


class _Hint(str):
    """A name hint without the `_1` suffixes that xDSL strips, which remembers the whole name.

    xDSL passes such a hint on untouched, so the name survives cloning and replacement.
    """

    exact: str


def exact_name(value: SSAValue | Block) -> str | None:
    """The name of a value or block as it was written, without the `%` or `^`."""
    hint = value._name
    if hint is None:
        return getattr(value, "_pto_number", None)
    return hint.exact if isinstance(hint, _Hint) else hint


def set_exact_name(value: SSAValue | Block, name: str | None) -> None:
    """Name a value or block, keeping what `name_hint` drops: numbers and `_1` suffixes."""
    if name is not None and not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a valid MLIR name")
    vars(value).pop("_pto_number", None)
    value._name = None
    if name is not None:
        name_new_value(value, name)


def name_new_value(value: SSAValue | Block, name: str) -> None:
    """`set_exact_name` for a nameless value and a name that the lexer has vouched for."""
    stem = name
    while (bare := stem.rstrip("0123456789")) is not stem and bare[-1:] == "_":
        stem = bare[:-1]
    if not stem or not bare and stem is name:
        # No valid hint stands for such a name, and an invalid one would break `clone`.
        value._pto_number = name  # type: ignore[union-attr]
    elif stem is name:
        value._name = name
    else:
        value._name = hint = _Hint(stem)
        hint.exact = name
