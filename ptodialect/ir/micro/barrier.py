"""The barrier between the loads and stores of one core."""

from collections.abc import Iterator

from ptodialect.ir.effects import Effect, MemoryBarrier, Order, Traffic
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import prop
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.enums import MemBarKind
from ptodialect.ir.micro.spelling import Quoted
from ptodialect.ir.target import Arch

_TRAFFIC = {
    "VLD": Traffic.VECTOR_LOAD,
    "VST": Traffic.VECTOR_STORE,
    "LD": Traffic.SCALAR_LOAD,
    "ST": Traffic.SCALAR_STORE,
    "V": Traffic.VECTOR,
    "S": Traffic.SCALAR,
}


class MemBarOp(MicroCommand):
    """Finish one kind of access to the unified buffer before another kind begins."""

    name = "pto.mem_bar"
    kind = prop(Quoted(MemBarKind))
    syntax = "#kind{attrs}"
    needs_vector_scope = True

    @property
    def barrier(self) -> MemoryBarrier:
        first, then = self.kind.split("_")
        if then == "ALL":
            first, then = first[0], first[1]
        return MemoryBarrier(_TRAFFIC[first], _TRAFFIC[then])

    def effects(self, arch: Arch) -> Iterator[Effect]:
        yield self.barrier
        first, then = (Pipe.V if traffic in Traffic.VECTOR else Pipe.S for traffic in self.barrier)
        if first is not then:
            yield Order(first, then)
