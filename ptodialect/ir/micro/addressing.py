"""What the loads and stores of registers have in common: where they go, and the bytes that they touch."""

from typing import TYPE_CHECKING, Any, NamedTuple

from xdsl.ir import SSAValue

from ptodialect.ir.effects import Access, Extent, Number, Part, Span, times
from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import Operand
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.micro.base import VectorMicroOp
from ptodialect.ir.micro.demand import WHOLE, Prefix, RegisterUser, demanded, folded, picked_by, unsigned
from ptodialect.ir.micro.distributions import Distribution
from ptodialect.ir.micro.types import REGISTER_BYTES, VRegType
from ptodialect.ir.micro.vocabulary import destination, on_chip, source
from ptodialect.ir.op import Purity
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import same
from ptodialect.ir.target import Arch

_BLOCK = Distribution("NORM", BLOCK_BYTES)


class Addressing(NamedTuple):
    """Where an op goes: `offset` times `unit` bytes past its pointer."""

    distribution: Distribution
    offset: Number
    unit: int


class RegisterAccess(VectorMicroOp, RegisterUser):
    """A load or a store of a register, which by default goes where its data says."""

    runs_on = Pipe.V

    @property
    def alignment(self) -> int:
        return 1

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return Part.SOME

    def accesses(self, arch: Arch | None = None) -> list[Access]:
        return [each._replace(alignment=self.alignment, by_register=True) for each in super().accesses(arch)]


class Contiguous(RegisterAccess):
    """An access to adjacent bytes."""

    def addressing(self) -> Addressing:
        raise NotImplementedError

    @property
    def advances(self) -> bool:
        """Whether the offset only moves the pointer, once the access is made."""
        return getattr(self, "updated_base", None) is not None

    @property
    def alignment(self) -> int:
        return self.addressing().distribution.alignment

    def lanes_moved(self) -> Prefix:
        return WHOLE

    def extent(self, field: Operand[Any], arch: Arch) -> Span:
        (_, length, width), offset, unit = self.addressing()
        start = 0 if self.advances else times(folded(offset), unit)
        lanes = self.lanes_moved()
        return Span(start, lanes.length(length, width), exact=lanes.exact)


class PlainLoad(Contiguous):
    purity = Purity.OBSERVES
    rules = require(on_chip(source))

    def lanes_moved(self) -> Prefix:
        registers = [result for result in self.results if isinstance(result.type, VRegType)]
        broadcasts = self.addressing().distribution.family == "BRC"
        return demanded(self, *registers) if registers and not broadcasts else WHOLE


class Load(PlainLoad):
    """A load that may advance its pointer."""

    rules = require(same(source, Ref("updated_base")))


class Store(Contiguous):
    rules = require(on_chip(destination), same(destination, Ref("updated_base")))


class Blocks(Contiguous):
    """An access to a register's eight blocks, of which each takes part if any of its lanes does."""

    if TYPE_CHECKING:
        block_stride: SSAValue
        repeat_stride: SSAValue
        mask: SSAValue

    def addressing(self) -> Addressing:
        return Addressing(_BLOCK, unsigned(self.repeat_stride, 16), BLOCK_BYTES)

    def lanes_read(self) -> Prefix:
        lanes = picked_by(self.mask)
        return Prefix(lanes.length(REGISTER_BYTES // BLOCK_BYTES), BLOCK_BYTES, lanes.exact)

    def extent(self, field: Operand[Any], arch: Arch) -> Span:
        blocks, stride = self.lanes_read(), times(unsigned(self.block_stride, 16), BLOCK_BYTES)
        return Span(super().extent(field, arch).offset, BLOCK_BYTES, ((blocks.lanes, stride),), blocks.exact)
