"""What every op below the tile level has in common."""

from collections.abc import Iterable

from xdsl.ir import SSAValue

from ptodialect.ir.effects import Access, Effect, Opaque
from ptodialect.ir.enums import Space
from ptodialect.ir.facets import space_of
from ptodialect.ir.micro.demand import RegisterUser
from ptodialect.ir.op import Core, Op, Purity
from ptodialect.ir.target import Arch

_NEIGHBOURS = ((Core.CUBE, Space.VEC), (Core.VECTOR, Space.MAT))


class MicroOp(Op):
    """An op written as its operands, its attributes, their types and its results' types."""

    micro = True
    syntax = "%*{attrs} : !* -> !results"

    def effects(self, arch: Arch) -> Iterable[Effect]:
        accesses = self.accesses(arch)
        if accesses or self.purity is Purity.PURE or self.pipe_of(arch) is not None:
            return accesses
        return [Opaque("the effects of this micro-op are not modelled")]

    @property
    def needs_vector_scope(self) -> bool:
        return any(getattr(value.type, "in_registers", False) for value in (*self.operands, *self.results))

    def reaches_neighbour(self, access: Access) -> bool:
        """Whether an access goes to the memory of the other kind of core."""
        return (self.affinity, space_of(access.value.type)) in _NEIGHBOURS

    def operand(self, key: str) -> SSAValue:
        """A required operand by its field's name, for a base whose subclasses place it differently."""
        value: SSAValue = getattr(self, key)
        return value


class MicroCommand(MicroOp):
    """An op with no results."""

    syntax = "%*{attrs} : !*"


class VectorMicroOp(MicroOp):
    """An op that only a vector core can run."""

    affinity = Core.VECTOR


class RegisterOp(VectorMicroOp, RegisterUser):
    """An op that computes vector or predicate registers from its operands alone."""

    purity = Purity.PURE
