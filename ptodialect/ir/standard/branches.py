"""Where a branch goes, and with which values."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import i32
from xdsl.ir import Block, Operation, SSAValue

from ptodialect.ir.standard.types import integers


def branches(op: Operation) -> list[tuple[Block, Sequence[SSAValue]]] | None:
    """Each successor of a `br`, `cond_br` or `switch` with its arguments, or None if the op is malformed."""
    operands = list(op.operands)
    sizes: Sequence[int] = [len(operands)]
    if not op.name.endswith(".br"):
        segments = integers(op.properties.get("operandSegmentSizes"), i32)
        if segments is None or len(segments) != 3 or segments[0] != 1 or sum(segments) != len(operands):
            return None
        sizes = segments[1:]
        del operands[:1]
        if op.name.endswith(".switch"):
            cases = integers(op.properties.get("case_operand_segments"), i32)
            if cases is None or sum(cases) != segments[2]:
                return None
            sizes = [segments[1], *cases]
    if len(sizes) != len(op.successors) or min(sizes) < 0:
        return None
    found, first = [], 0
    for block, size in zip(op.successors, sizes, strict=True):
        found.append((block, operands[first : first + size]))
        first += size
    return list(found)
