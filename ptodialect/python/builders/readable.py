"""Holding what is built by hand to the parser's rules, so that the module prints as MLIR that can be read."""

from __future__ import annotations

from typing import Any, TypeVar

from xdsl.ir import Attribute

from ptodialect.diagnostics import Error
from ptodialect.parser.api import parse
from ptodialect.python.builders.caller import shown

AttributeT = TypeVar("AttributeT", bound=Attribute)


def _read(text: str, end: str = "") -> dict[str, Attribute]:
    try:
        return parse(f"module attributes {{only.this = {text}{end}}} {{}}").attributes
    except Error as fault:
        raise ValueError(f"cannot read {shown(text)}: {fault.diagnostics[0].message}") from None


def readable(attribute: AttributeT) -> AttributeT:
    _read(str(attribute))
    return attribute


def as_read(text: str, sort: type[Attribute]) -> Any:
    """Text that is kept as it is must be one whole attribute, or it could print as more than that."""
    # A comment in the text could hide the end of either frame, but not leave both whole.
    for read in (_read(text), _read(text, "\n")):
        if read.keys() != {"only.this"} or not isinstance(read["only.this"], sort):
            raise ValueError(f"{shown(text)} is not one attribute or type of the kind that is kept as text")
    return read["only.this"]
