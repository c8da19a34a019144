"""`pto.launches`: what is left of host code once `pto-lower-to-ptoas` has dropped it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, StringAttr
from xdsl.dialects.func import FuncOp

from ptodialect.diagnostics import Error, error

LAUNCHES = "pto.launches"


class LaunchRecord(NamedTuple):
    host: str
    order: int
    kernels: tuple[str, ...]
    blocks: int
    sync_start: bool
    repeats: bool
    """Whether the host may have made it any other number of times than once."""
    other_arguments: bool
    """Whether its arguments were not simply the host's own."""


def _is_set(flag: object) -> bool:
    return isinstance(flag, IntegerAttr) and bool(flag.value.data)


def launch_records(function: FuncOp) -> Iterator[LaunchRecord]:
    """Raises `Error` for an attribute that the pass would not have written."""
    held = function.attributes.get(LAUNCHES, ArrayAttr(()))
    for record in held.data if isinstance(held, ArrayAttr) else (held,):
        entries = dict(record.data) if isinstance(record, DictionaryAttr) else {}
        pair = entries.get("pair")
        names = pair.data if isinstance(pair, ArrayAttr) else (function.sym_name,)
        match entries:
            case {"host": StringAttr() as host, "order": IntegerAttr() as at, "core_num": IntegerAttr() as n}:
                kernels = tuple(name.data for name in names if isinstance(name, StringAttr))
                flags = (_is_set(entries.get(key)) for key in ("sync_start", "repeats", "other_arguments"))
                yield LaunchRecord(host.data, at.value.data, kernels, n.value.data, *flags)
            case _:
                message = f"each entry of {LAUNCHES} needs a host, an order and a core_num"
                raise Error([error("not-runnable", function, message)])
