"""Hints that no single op's rule can give, because they lie outside it."""

from collections.abc import Iterator
from dataclasses import replace

from xdsl.ir import Operation

from ptodialect._xdsl import exact_name
from ptodialect.diagnostics import Diagnostic, hint


def with_advice(found: Diagnostic) -> Diagnostic:
    advice = tuple(map(hint, _advice(found.op, found.message))) if found.op is not None else ()
    return replace(found, notes=(*found.notes, *advice)) if advice else found


def _advice(op: Operation, message: str) -> Iterator[str]:
    from ptodialect.ir.ops.launch import PRAGMAS
    from ptodialect.ir.ops.structure import BlockQuery

    if op.name == "builtin.module":
        # MLIR refuses these for their lack of a prefix, before the rule that explains them runs.
        yield from (
            f"{name} is not supported: {way}" for name, way in PRAGMAS.items() if name in op.attributes
        )
    if "index" in message and "i64" in message:
        for operand in dict.fromkeys(op.operands):
            if isinstance(operand.owner, BlockQuery):
                cast = f"arith.index_cast %{exact_name(operand) or 'value'} : i64 to index"
                yield f"{operand.owner.name} gives an i64; convert it with {cast}"
