"""Loads and stores between the unified buffer and the vector unit's registers.

`dist` says how the bytes in memory are laid over the lanes. An op that is written with the extra result
`updated_base` also advances its pointer.
"""

from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import gives, operand, optional, prop, reads, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import I16, I32, INDEX, MEMREF, PTR
from ptodialect.ir.micro.addressing import (
    Addressing,
    Blocks,
    Contiguous,
    Load,
    PlainLoad,
    RegisterAccess,
    Store,
)
from ptodialect.ir.micro.base import VectorMicroOp
from ptodialect.ir.micro.demand import WHOLE, Prefix, picked_by
from ptodialect.ir.micro.distributions import (
    LOADS,
    MASK_LOADS,
    MASK_STORES,
    PAIR_LOADS,
    PAIR_STORES,
    STORES,
    Distribution,
)
from ptodialect.ir.micro.kinds import BUFFER, MASK, MASK32, VREG
from ptodialect.ir.micro.types import element_bytes, lane_bytes
from ptodialect.ir.micro.vocabulary import (
    governs,
    held_in,
    immediate,
    in_vector_scope,
    lane_bits,
    on_chip,
    register_of,
    source,
    within,
)
from ptodialect.ir.op import Purity
from ptodialect.ir.ops.pointers import OFFSET_TYPE, OFFSET_TYPE_HISTORY
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import combinations, larger, same, same_dtype

_offset = Ref("offset")
_loaded = register_of(source.element)
_WORD = Distribution("NORM", 4)


class VLdSOp(Load):
    """Load a register from `offset` elements past `source`."""

    name = "pto.vlds"
    source = reads(BUFFER)
    offset = operand(INDEX)
    dist = optional(prop(STRING))
    result = gives(VREG, infer=_loaded)
    updated_base = optional(gives(BUFFER))
    syntax = "%source[%offset]{attrs} : !source$offset_type -> !results"
    directives = OFFSET_TYPE
    history = OFFSET_TYPE_HISTORY
    rules = require(dist.among(*LOADS))

    def addressing(self) -> Addressing:
        # As ptoas emits it, a load counts lanes even where the pointer has another type.
        return Addressing(LOADS[self.dist or "NORM"], self.offset, lane_bytes(self.result))


class VLdSX2Op(Load):
    """Load two registers at once, parting the even elements from the odd ones."""

    name = "pto.vldsx2"
    source = reads(BUFFER)
    offset = operand(INDEX)
    dist = prop(STRING)
    low = gives(VREG, infer=_loaded)
    high = gives(VREG, infer=_loaded)
    updated_base = optional(gives(BUFFER))
    syntax = "%source[%offset], #dist{attrs} : !* -> !results"
    rules = require(same_dtype(low, high), dist.among(*PAIR_LOADS))

    def addressing(self) -> Addressing:
        return Addressing(PAIR_LOADS[self.dist], self.offset, lane_bytes(self.low))


class VSLdBOp(Blocks, Load):
    """Load a register as eight 32-byte blocks that lie `block_stride` blocks apart."""

    name = "pto.vsldb"
    source = reads(BUFFER)
    block_stride = operand(I16)
    repeat_stride = operand(I16)
    mask = operand(MASK)
    result = gives(VREG, infer=_loaded)
    updated_base = optional(gives(BUFFER))


class Gather(RegisterAccess):
    purity = Purity.OBSERVES
    rules = require(on_chip(source))


class UVLdOp(PlainLoad):
    """Load a register from an address that need not be aligned."""

    name = "pto.uvld"
    source = reads(BUFFER)
    offset = operand(INDEX)
    result = gives(VREG, infer=_loaded)
    syntax = "%source[%offset]{attrs} : !source -> !result"
    rules = require(when(source.is_a(MEMREF), same_dtype(source, result)))
    alignment = 1

    def addressing(self) -> Addressing:
        return Addressing(LOADS["NORM"], self.offset, lane_bytes(self.result))


class VGather2Op(Gather):
    """Load each lane from its own element offset. Bytes are widened to 16 bits."""

    name = "pto.vgather2"
    source = reads(PTR)
    offsets = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG)
    rules = require(
        combinations(
            (source, result),
            ("i8 si8 i16 si16", "i16 si16"),
            ("ui8 ui16", "ui16"),
            ("i32 si32", "i32 si32"),
            *((name, name) for name in ("ui32", "f16", "bf16", "f32")),
        ),
        offsets.of("signless unsigned"),
        same(result.bits, offsets.bits),
        governs(mask, result),
    )


class VGather2BcOp(Gather):
    """Gather 32-bit lanes by element offset, in the broadcasting form of the instruction."""

    name = "pto.vgather2_bc"
    source = reads(PTR)
    offsets = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG)
    rules = require(offsets.of("int32"), result.bits == 32)


class VGatherBOp(Gather):
    """Load each 32-byte block of a register from its own byte offset."""

    name = "pto.vgatherb"
    source = reads(PTR)
    offsets = operand(VREG)
    mask = operand(MASK32)
    result = gives(VREG, infer=_loaded)
    rules = require(offsets.of("int32"))
    alignment = BLOCK_BYTES


class MaskLoad(Load):
    source = reads(BUFFER)
    offset = operand(INDEX)
    dist = prop(STRING)
    result = gives(MASK)
    updated_base = optional(gives(BUFFER))
    syntax = "%source[%offset], #dist{attrs} : !* -> !results"
    rules = require(dist.among(*MASK_LOADS))

    def addressing(self) -> Addressing:
        return Addressing(MASK_LOADS[self.dist], self.offset, 1)


class PLdSOp(MaskLoad):
    """Load a mask from `offset` bytes past `source`."""

    name = "pto.plds"


class PLdIOp(MaskLoad):
    """Load a mask from a constant offset, which counts 32 bytes, or 16 for `US`."""

    name = "pto.pldi"
    rules = require(immediate(_offset))

    def addressing(self) -> Addressing:
        return super().addressing()._replace(unit=MASK_LOADS[self.dist].alignment)


class VStSOp(Store):
    """Store the lanes that `mask` picks, `offset` elements past `destination`."""

    name = "pto.vsts"
    value = operand(VREG)
    destination = writes(BUFFER)
    offset = operand(INDEX)
    mask = operand(MASK)
    dist = optional(prop(STRING))
    updated_base = optional(gives(BUFFER))
    syntax = (
        "%value, %destination[%offset], %mask{attrs} : "
        "!value, !destination$offset_type, !mask[? -> !updated_base?]"
    )
    directives = OFFSET_TYPE
    history = OFFSET_TYPE_HISTORY
    rules = require(
        dist.among(*STORES),
        when(
            value.of("int f16 bf16 f32 f64"),
            when(dist.among("PK_B16", "MRG2CHN_B8"), lane_bits(mask) == 16),
            when(
                dist.among("PK_B32", "PK_B64", "PK4_B32", "MRG2CHN_B16", "MRG4CHN_B8"), lane_bits(mask) == 32
            ),
        ),
    )

    def addressing(self) -> Addressing:
        dist = self.dist or f"NORM_B{8 * min(lane_bytes(self.value), 4)}"
        return Addressing(STORES[dist], self.offset, element_bytes(self.destination))

    def lanes_read(self) -> Prefix:
        family, _, width = self.addressing().distribution
        if family == "1PT":
            return Prefix(1, width)
        lanes = picked_by(self.mask)
        return lanes if lanes.size <= width else lanes._replace(exact=False)

    def lanes_moved(self) -> Prefix:
        return WHOLE if self.addressing().distribution.family == "1PT" else self.lanes_read()


class VStSX2Op(Contiguous):
    """Store two registers at once, alternating their lanes. `mask` is ignored."""

    name = "pto.vstsx2"
    low = operand(VREG)
    high = operand(VREG)
    destination = writes(BUFFER)
    offset = operand(INDEX)
    mask = operand(MASK)
    dist = prop(STRING)
    syntax = "%low, %high, %destination[%offset], #dist, %mask{attrs} : !*"
    rules = require(same_dtype(low, high), on_chip(destination), dist.among(*PAIR_STORES))

    def addressing(self) -> Addressing:
        return Addressing(PAIR_STORES[self.dist], self.offset, lane_bytes(self.low))

    def lanes_read(self) -> Prefix:
        return WHOLE


class VSStBOp(Blocks, Store):
    """Store a register as eight 32-byte blocks that lie `block_stride` blocks apart."""

    name = "pto.vsstb"
    value = operand(VREG)
    destination = writes(BUFFER)
    block_stride = operand(I16)
    repeat_stride = operand(I16)
    mask = operand(MASK)
    updated_base = optional(gives(BUFFER))
    syntax = "%*{attrs} : !*[? -> !updated_base?]"


class VScatterOp(RegisterAccess):
    """Store each lane at its own element offset. Of 8-bit lanes, every other one is stored."""

    name = "pto.vscatter"
    value = operand(VREG)
    destination = writes(PTR)
    offsets = operand(VREG)
    mask = operand(MASK)
    syntax = "%*{attrs} : !*"
    rules = require(
        value.bits.among(8, 16, 32),
        offsets.of("int"),
        offsets.bits == larger(value.bits, 16),
        governs(mask, offsets),
        same_dtype(value, destination),
        on_chip(destination),
    )


class MaskStore(Store):
    value = operand(MASK)
    destination = writes(BUFFER)
    offset = operand(INDEX)
    dist = prop(STRING)
    updated_base = optional(gives(BUFFER))
    syntax = "%value, %destination[%offset], #dist{attrs} : !*[? -> !updated_base?]"
    rules = require(dist.among(*MASK_STORES))

    def addressing(self) -> Addressing:
        return Addressing(MASK_STORES[self.dist], self.offset, 1)


class PStSOp(MaskStore):
    """Store a mask `offset` bytes past `destination`."""

    name = "pto.psts"


class PStIOp(MaskStore):
    """Store a mask at a constant offset, which counts 32 bytes, or 16 for `PK`."""

    name = "pto.psti"
    rules = require(immediate(_offset))

    def addressing(self) -> Addressing:
        return super().addressing()._replace(unit=MASK_STORES[self.dist].alignment)


class SpecialRegisterOp(VectorMicroOp):
    spr = prop(STRING)
    runs_on = Pipe.V
    rules = require(spr.among("AR"), in_vector_scope)


class SprClrOp(SpecialRegisterOp):
    """Clear the register `AR`, which counts the bytes that `pto.vstur` has stored."""

    name = "pto.sprclr"
    syntax = "#spr{attrs}"


class SpecialRegisterStore(SpecialRegisterOp, Store):
    destination = writes(PTR)
    offset = operand(I32)
    updated_base = optional(gives(PTR))
    syntax = "#spr, %destination[%offset]{attrs} : !*[? -> !updated_base?]"
    rules = require(held_in("ub", destination), destination.of("i32 ui32"))


class SprStSOp(SpecialRegisterStore):
    """Store the register `AR`, `offset` bytes past `destination`."""

    name = "pto.sprsts"

    def addressing(self) -> Addressing:
        return Addressing(_WORD, self.offset, 1)


class SprStIOp(SpecialRegisterStore):
    """Store the register `AR` at a constant offset, which counts words."""

    name = "pto.sprsti"
    rules = require(immediate(_offset), within(-128, 127, _offset))

    def addressing(self) -> Addressing:
        return Addressing(_WORD, self.offset, _WORD.length)
