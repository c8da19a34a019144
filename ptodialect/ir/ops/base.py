"""What most tile ops have in common."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from xdsl.dialects.builtin import MemRefType

from ptodialect.ir.effects import AccessMode, Effect, Extent, Part, Rectangle
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import Operand, changes, inspects
from ptodialect.ir.kinds import TILE, UNSIGNED
from ptodialect.ir.op import Op
from ptodialect.ir.ops.stages import Stages, Touches
from ptodialect.ir.rules.surroundings import placed
from ptodialect.ir.rules.terms import Term
from ptodialect.ir.signatures import signature_of
from ptodialect.ir.target import Arch
from ptodialect.ir.versions import UNDATED, Allowed, Change, Obsolete

MEMREF_OPERANDS = Obsolete(
    "0.55",
    "on a memref",
    placed("on a memref", lambda op: any(isinstance(type, MemRefType) for type in op.operand_types)),
    instead="pass a !pto.ptr, a view of one, or a tile from pto.alloc_tile",
)


def unsigned_allowed(scalar: Term) -> Allowed:
    return Allowed(
        "0.70",
        "with an unsigned scalar",
        scalar.is_a(UNSIGNED),
        earliest=UNDATED,
        instead="give it a signless type",
    )


class TileOp(Op):
    """An op that is given its output, `dst`, as an operand."""

    syntax = "ins(%* : !*) outs(%dst : !*){attrs}"
    history: ClassVar[Sequence[Change]] = (MEMREF_OPERANDS,)


class VectorOp(TileOp):
    """A tile op of the vector unit."""

    runs_on: ClassVar[Pipe | Term | None] = Pipe.V
    stages: ClassVar[Sequence[Stages]] = ()
    """For the forms that also work on the scalar pipe, or raise flags. The first that applies counts."""
    touches: ClassVar[Sequence[Touches]] = ()
    """For the operands of which it accesses something other than the valid region."""

    def _fact(self, term: Term | int, arch: Arch) -> Any:
        if isinstance(term, int):
            return term
        facts = signature_of(self, arch).facts
        if term not in facts:
            facts[term] = term.value(self.site(arch))
        return facts[term]

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        for touched, extent, only in self.touches:
            if touched.key == field.key and (only is None or self._fact(only, arch)):
                if isinstance(extent, Part):
                    return extent
                rows, cols = (self._fact(term, arch) for term in extent)
                if rows is not None and cols is not None:
                    return Rectangle(0, 0, rows, cols)
        # The library fills scratch from its first byte on, whatever its valid shape.
        return Part.WHOLE if AccessMode.SCRATCH in field.access else Part.VALID

    def effects(self, arch: Arch) -> Iterable[Effect]:
        for stages in self.stages:
            if self._fact(stages.when, arch):
                return stages.effects(self.accesses(arch))
        return self.accesses(arch)


class ScaleBinding(TileOp):
    """Gives `dst` an address that follows from `src`'s."""

    src = inspects(TILE)
    dst = changes(TILE)
