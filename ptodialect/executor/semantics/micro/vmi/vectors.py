"""How an op on virtual vectors is given its meaning.

A virtual vector is held as a register is (see `machine/registers.py`), with its lanes in logical order
whatever its layout. A virtual mask has one flag for each lane. Signless integers are held as unsigned ones,
which is how nearly all of these ops read them.
"""

from collections.abc import Callable
from typing import Any

from xdsl.ir import Attribute

from ptodialect.executor.declarations import element_name
from ptodialect.executor.elements import Array, DType, dtype_of
from ptodialect.executor.registry import F
from ptodialect.executor.semantics.micro.registers import on_registers
from ptodialect.ir.micro.vmi.types import VmiType

MOST_LANES = 1 << 16

Refuse = Callable[[Any], str | None]


def lane_name(type: Attribute) -> str:
    name = element_name(type)
    return f"u{name}" if name.startswith("i") else name


def lane_dtype(type: Attribute) -> DType:
    return dtype_of(lane_name(type))


RESULT: dict[str, Callable[[Any], Any]] = {
    "dtype": lambda op: lane_dtype(op.results[0].type),
    "lanes": lambda op: op.results[0].type.lanes,
}


def groups_of(op: Any) -> int:
    return getattr(op, "num_groups", None) or getattr(op, "group", None) or 1


def active_flags(mask: Array | None) -> Array | None:
    """None for a mask that picks every lane."""
    return None if mask is None or mask.all() else mask


def nothing_to_merge(op: Any) -> str | None:
    is_masked = getattr(op, "mask", None) is not None or hasattr(op, "seed")
    if getattr(op, "pmode", None) == "merge" and is_masked and op.merges_into is None:
        return "no source says which lanes `merge` keeps here, and ptoas cannot compile it"
    return None


def _too_long(op: Any) -> str | None:
    lanes = max(value.type.lanes for value in (*op.operands, *op.results) if isinstance(value.type, VmiType))
    return f"a virtual vector may have {MOST_LANES} lanes here, not {lanes}" if lanes > MOST_LANES else None


def on_vectors(*names: str, refuse: tuple[Refuse, ...] = (), **options: Any) -> Callable[[F], F]:
    """As `on_registers`, for the named ops of `pto.vmi`. The first reason to refuse counts."""

    def reason(op: Any) -> str | None:
        return next(filter(None, (check(op) for check in (_too_long, *refuse))), None)

    return on_registers(*(f"pto.vmi.{name}" for name in names), refuse=reason, **options)
