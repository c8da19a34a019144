"""Locations, for the `loc=` of any builder. `alias` is the `#name` under which MLIR text defines one."""

from __future__ import annotations

import re
from typing import Any, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnknownLoc,
)

from ptodialect.ir.standard.attributes import path_attribute, with_alias
from ptodialect.python.builders.caller import wrong_value
from ptodialect.python.builders.literals import optional_attribute
from ptodialect.python.builders.signatures import checked


def _aliased(location: LocationAttr, alias: str | None) -> LocationAttr:
    if alias is None:
        return location
    if not re.fullmatch(r"[0-9]+|[A-Za-z$_-][A-Za-z0-9$_-]*", alias):
        raise wrong_value("alias", "a name such as 'loc1'", alias)
    return cast(LocationAttr, with_alias(location, f"#{alias}"))


def _path(text: str) -> StringAttr:
    # Escaped bytes stand for a path in another encoding; any other surrogate raises.
    text.encode("utf-8", "surrogateescape")
    return path_attribute(text)


@checked
def file_loc(file: str, line: int, column: int, *, alias: str | None = None) -> LocationAttr:
    """`loc("file":line:column)`."""
    for name, number in (("line", line), ("column", column)):
        if not 0 <= number < 1 << 32:
            raise wrong_value(name, "an unsigned 32-bit integer", number)
    return _aliased(FileLineColLoc(_path(file), IntAttr(line), IntAttr(column)), alias)


@checked
def name_loc(name: str, *, child: LocationAttr | None = None, alias: str | None = None) -> LocationAttr:
    """`loc("name")`."""
    return _aliased(NameLoc(_path(name), NoneAttr() if child is None else child), alias)


@checked
def callsite_loc(callee: LocationAttr, caller: LocationAttr, *, alias: str | None = None) -> LocationAttr:
    """`loc(callsite(callee at caller))`."""
    return _aliased(CallSiteLoc(callee, caller), alias)


@checked
def fused_loc(*parts: LocationAttr, metadata: Any = None, alias: str | None = None) -> LocationAttr:
    """`loc(fused[...])`."""
    return _aliased(FusedLoc(ArrayAttr(parts), optional_attribute("metadata", metadata)), alias)


@checked
def unknown_loc(*, alias: str | None = None) -> LocationAttr:
    """`loc(unknown)`."""
    return _aliased(UnknownLoc(), alias)
