"""What the device demands of the addresses and pitches of micro-ops."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import OpResult, SSAValue

from ptodialect.ir.facets import literal_integer
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.geometry import item_bytes
from ptodialect.ir.rules.logic import advise, doubtful, when
from ptodialect.ir.rules.site import Reach, Site
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import each


def constant_address(value: SSAValue, fold: Callable[[SSAValue], int | None] = literal_integer) -> int | None:
    moved = 0
    while (known := fold(value)) is None and isinstance(value, OpResult):
        op = value.op
        if op.name == "pto.addptr" and (offset := fold(op.operands[1])) is not None:
            moved += offset * item_bytes(value)
        elif op.name == "pto.alloc_tile" and (addr := getattr(op, "addr", None)) is not None:
            value = addr
            continue
        elif op.name not in ("pto.castptr", "pto.inttoptr", "pto.ptrtoint", "pto.tile_buf_addr"):
            return None
        value = op.operands[0]
    return None if known is None else known + moved


class Address(Term):
    """The byte at which an on-chip pointer points. A site's `fold` may give it, as it does in a run."""

    local = False

    def __init__(self, pointer: Term) -> None:
        self.parts = (pointer,)

    def value(self, site: Site) -> int | None:
        values, site.reach = self.parts[0].ssa(site), Reach.SURROUNDINGS
        return constant_address(values[0], site.fold) if values else None

    def __str__(self) -> str:
        return f"{self.parts[0]}'s address"


def starts_aligned(*pointers: Term, unit: int = BLOCK_BYTES) -> Rule:
    return each(*pointers, rule=lambda pointer: Address(pointer).multiple_of(unit))


def rows_apart(count: Term, pitch: Term, length: Term, unit: str) -> Rule:
    """Rows that overlap are mostly a stride in the wrong unit."""
    return doubtful(
        when(count > 1, advise(f"the stride counts {unit}, from start to start", pitch >= length))
    )
