"""The instructions that copy the accumulator out of l0c. Registers hold the rest of their options."""

from collections.abc import Iterable
from typing import ClassVar

from ptodialect.ir.configuration import Configured, LastSetter
from ptodialect.ir.effects import Effect, Order
from ptodialect.ir.enums import Pipe
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import operand
from ptodialect.ir.kinds import I64
from ptodialect.ir.micro import control
from ptodialect.ir.micro.addresses import starts_aligned
from ptodialect.ir.micro.copies import CubeCopy
from ptodialect.ir.micro.geometry import DrainShape, bit_field, item_bytes
from ptodialect.ir.micro.vocabulary import destination, source
from ptodialect.ir.rules.logic import require
from ptodialect.ir.target import Arch


class RawDrain(CubeCopy, Configured):
    runs_on = Pipe.FIX
    library = require(starts_aligned(source))
    to_ub: ClassVar[bool] = False

    def effects(self, arch: Arch) -> Iterable[Effect]:
        return self.effects_after(arch, lambda register: None)

    def effects_after(self, arch: Arch, last: LastSetter) -> Iterable[Effect]:
        word = literal_integer(self.operands[3])
        if word is not None and bit_field(word, 32, 2):  # The unit flag.
            yield Order(Pipe.M, Pipe.FIX)
        setters = map(last, (control.SetLoop3ParaOp, control.SetChannelParaOp))
        loop3, channel = (setter.word if isinstance(setter, control.SetPair) else 0 for setter in setters)
        shape = DrainShape.packed(self.operands[2], self.operands[3], loop3, channel, to_ub=self.to_ub)
        read, write = self.accesses(arch)
        yield from shape.narrowed([read, write._replace(extent=shape.written(item_bytes(self.destination)))])


class CopyMatrixCcToGmOp(control.GlobalStore, RawDrain):
    """Copy the accumulator to gm, with the sizes and options packed into two words."""

    name = "pto.copy_matrix_cc_to_gm"
    xm = operand(I64)
    xt = operand(I64)


class AccumulatorCopy(RawDrain):
    config0 = operand(I64)
    config1 = operand(I64)
    library = require(starts_aligned(destination))


class CopyMatrixCcToCbufOp(AccumulatorCopy):
    """Copy the accumulator to l1, with the sizes and options packed into two words."""

    name = "pto.copy_matrix_cc_to_cbuf"


class CopyMatrixCcToUbOp(AccumulatorCopy):
    """Copy the accumulator to ub, with the sizes and options packed into two words."""

    name = "pto.copy_matrix_cc_to_ub"
    to_ub = True
