"""Hints that no single op's rule can give, because they depend on where an operand comes from."""

from dataclasses import replace

from ptodialect._xdsl import exact_name
from ptodialect.diagnostics import Diagnostic, hint


def with_advice(found: Diagnostic) -> Diagnostic:
    """Suggest the cast, where an op that wants an `index` is given a block's index or count."""
    if found.op is None or "index" not in found.message or "i64" not in found.message:
        return found
    from ptodialect.ir.ops.structure import BlockQuery

    for operand in found.op.operands:
        if isinstance(operand.owner, BlockQuery):
            cast = f"arith.index_cast %{exact_name(operand) or 'value'} : i64 to index"
            advice = hint(f"{operand.owner.name} gives an i64; convert it with {cast}")
            return replace(found, notes=(*found.notes, advice))
    return found
