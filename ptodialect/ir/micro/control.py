"""Ops on a core's control registers, and its memory barriers."""

from collections.abc import Iterable

from xdsl.ir import OpResult

from ptodialect.ir.configuration import Configured, Configures, LastSetter
from ptodialect.ir.effects import Access, Effect, FlushCache, Number, Order, plus, times
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.facets import literal_integer, space_of
from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import I16, I64, PTR
from ptodialect.ir.micro.base import MicroCommand, MicroOp, VectorMicroOp
from ptodialect.ir.micro.enums import DcciExtent, DcciTarget, DsbMemory
from ptodialect.ir.micro.kinds import PAD_VALUE
from ptodialect.ir.micro.spelling import Quoted
from ptodialect.ir.micro.vocabulary import memory
from ptodialect.ir.op import Purity
from ptodialect.ir.rules.logic import require
from ptodialect.ir.target import Arch


class Setter(MicroCommand, Configures):
    """Writes a register, which the ops after it read as they are issued."""

    runs_on = Pipe.S


class GetCtrlOp(MicroOp):
    """Read the core's control register."""

    name = "pto.get_ctrl"
    result = gives(I64)
    syntax = "{attrs} : !result"
    runs_on = Pipe.S
    purity = Purity.OBSERVES


class GetVms4SrOp(VectorMicroOp):
    """How many entries the last `pto.vmrgsort4` took from each of its lists."""

    name = "pto.get_vms4_sr"
    list0 = gives(I16)
    list1 = gives(I16)
    list2 = gives(I16)
    list3 = gives(I16)
    syntax = "{attrs} : !results"
    runs_on = Pipe.S
    purity = Purity.OBSERVES


class BitEdit(MicroOp):
    first = operand(I64)
    second = operand(I64)
    result = gives(I64)
    purity = Purity.PURE


class SBitSet0Op(BitEdit):
    """`first`, with bit number `second` cleared."""

    name = "pto.sbitset0"


class SBitSet1Op(BitEdit):
    """`first`, with bit number `second` set."""

    name = "pto.sbitset1"


class SetWord(Setter):
    value = operand(I64)


class SetCtrlOp(SetWord):
    """Write the core's control register."""

    name = "pto.set_ctrl"

    def sets(self, register: type[Configures]) -> bool:
        """It leaves a field alone if it writes back the register with other bits changed."""
        bits, word = getattr(register, "control_bits", 0), self.value
        while isinstance(word, OpResult) and isinstance(edit := word.op, BitEdit):
            if (bit := literal_integer(edit.second)) is None or bits >> (bit & 63) & 1:
                return bool(bits)
            word = edit.first
        return bool(bits) and not isinstance(word.owner, GetCtrlOp) and not self.resets(register)

    def resets(self, register: type[Configures]) -> bool:
        bits, word = getattr(register, "control_bits", 0), literal_integer(self.value)
        return bool(bits) and word is not None and not word & bits


class SetQuantPreOp(SetWord):
    """Set the scale by which data is quantised as it leaves the accumulator."""

    name = "pto.set_quant_pre"


class SetReluAlphaOp(SetWord):
    """Set the slope of the leaky ReLU applied as data leaves the accumulator."""

    name = "pto.set_relu_alpha"


class SetFixClipReluOp(SetWord):
    """Set the bound at which data is clipped as it leaves the accumulator."""

    name = "pto.set_fix_clip_relu"


class SetFpcOp(SetWord):
    """Set where the fixpipe finds its parameters for each column."""

    name = "pto.set_fpc"


class SetStoreAtomicCfgOp(SetWord):
    """Set the operation and the element type of atomic scalar stores."""

    name = "pto.set_store_atomic_cfg"


class SetLoopSizeOutToL1Op(SetWord):
    """Set the trip counts of the two loops around a copy from gm to l1."""

    name = "pto.set_loop_size_outtol1"


class SetLoop1StrideOutToL1Op(SetWord):
    """Set the strides of the inner loop around a copy from gm to l1."""

    name = "pto.set_loop1_stride_outtol1"


class SetLoop2StrideOutToL1Op(SetWord):
    """Set the strides of the outer loop around a copy from gm to l1."""

    name = "pto.set_loop2_stride_outtol1"


class SetPadValOutToL1Op(SetWord):
    """Set what a copy from gm to l1 pads with."""

    name = "pto.set_pad_val_outtol1"


class SetMte2NzParaOp(SetWord):
    """Set the count and the strides of the matrices that a copy to l1 lays out as NZ."""

    name = "pto.set_mte2_nz_para"


class SetMovPadValOp(Setter):
    """Set what a copy from gm to ub pads with."""

    name = "pto.set_mov_pad_val"
    value = operand(PAD_VALUE)


def pair_word(first: Number, second: Number) -> Number:
    """The register that two operands make: 40 bits of the first, below the second."""
    return plus(first, times(second, 1 << 40))


class SetPair(Setter):
    first = operand(I64)
    second = operand(I64)

    @property
    def word(self) -> Number:
        return pair_word(self.first, self.second)


class SetLoopSizeOutToUbOp(SetPair):
    """Set the trip counts of the two loops around a copy from gm to ub."""

    name = "pto.set_loop_size_outtoub"


class SetLoop1StrideOutToUbOp(SetPair):
    """Set the strides of the inner loop around a copy from gm to ub."""

    name = "pto.set_loop1_stride_outtoub"


class SetLoop2StrideOutToUbOp(SetPair):
    """Set the strides of the outer loop around a copy from gm to ub."""

    name = "pto.set_loop2_stride_outtoub"


class SetLoopSizeUbToOutOp(SetPair):
    """Set the trip counts of the two loops around a copy from ub to gm."""

    name = "pto.set_loop_size_ubtoout"


class SetLoop1StrideUbToOutOp(SetPair):
    """Set the strides of the inner loop around a copy from ub to gm."""

    name = "pto.set_loop1_stride_ubtoout"


class SetLoop2StrideUbToOutOp(SetPair):
    """Set the strides of the outer loop around a copy from ub to gm."""

    name = "pto.set_loop2_stride_ubtoout"


class SetLoop3ParaOp(SetPair):
    """Set the trip count and the strides of the loop around a copy out of the accumulator."""

    name = "pto.set_loop3_para"


class SetChannelParaOp(SetPair):
    """Set the source stride of a transposing copy out of the accumulator."""

    name = "pto.set_channel_para"


class SetMode(Setter):
    syntax = "{attrs}"


class SetAtomicType(SetMode):
    """Any type turns atomic copies on."""

    control_bits = 0b111 << 6


class SetAtomicNoneOp(SetAtomicType):
    """Make copies to gm overwrite what is there."""

    name = "pto.set_atomic_none"


class GlobalStore(Configured):
    """A copy to gm, which the control register can make atomic."""

    def effects_after(self, arch: Arch, last: LastSetter) -> Iterable[Effect]:
        setter = last(SetAtomicType)
        is_atomic = not (setter is None or isinstance(setter, SetAtomicNoneOp))
        for effect in super().effects_after(arch, last):
            yield effect._replace(atomic=True) if is_atomic and isinstance(effect, Access) else effect


class SetAtomicAddOp(SetMode):
    """Make copies to gm add to what is there."""

    name = "pto.set_atomic_add"


class SetAtomicMaxOp(SetMode):
    """Make copies to gm keep the larger value."""

    name = "pto.set_atomic_max"


class SetAtomicMinOp(SetMode):
    """Make copies to gm keep the smaller value."""

    name = "pto.set_atomic_min"


class SetAtomicF32Op(SetAtomicType):
    """Make atomic copies to gm work on `f32`."""

    name = "pto.set_atomic_f32"


class SetAtomicF16Op(SetAtomicType):
    """Make atomic copies to gm work on `f16`."""

    name = "pto.set_atomic_f16"


class SetAtomicBF16Op(SetAtomicType):
    """Make atomic copies to gm work on `bf16`."""

    name = "pto.set_atomic_bf16"


class SetAtomicS32Op(SetAtomicType):
    """Make atomic copies to gm work on `si32`."""

    name = "pto.set_atomic_s32"


class SetAtomicS16Op(SetAtomicType):
    """Make atomic copies to gm work on `si16`."""

    name = "pto.set_atomic_s16"


class SetAtomicS8Op(SetAtomicType):
    """Make atomic copies to gm work on `si8`."""

    name = "pto.set_atomic_s8"


class DsbOp(MicroCommand):
    """Wait until the scalar unit's earlier accesses to a memory are complete."""

    name = "pto.dsb"
    mem = prop(Quoted(DsbMemory))
    syntax = "#mem{attrs}"

    def effects(self, arch: Arch) -> Iterable[Effect]:
        yield Order(Pipe.S, Pipe.ALL)


class DcciOp(MicroCommand):
    """Write back and drop one line of the data cache, or all of it."""

    name = "pto.dcci"
    ptr = operand(PTR)
    cache = prop(Quoted(DcciExtent))
    dst = optional(prop(Quoted(DcciTarget)))
    syntax = "%ptr #cache[?, #dst?]{attrs} : !ptr"
    rules = require(memory(ptr).among("gm", "ub"))

    def effects(self, arch: Arch) -> Iterable[Effect]:
        if space_of(self.ptr.type) is Space.GM and self.dst is not DcciTarget.UB:
            yield FlushCache(self.ptr if self.cache is DcciExtent.SINGLE_CACHE_LINE else None)
