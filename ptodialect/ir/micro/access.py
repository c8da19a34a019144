"""Loads and stores between the unified buffer and the vector unit's registers.

`dist` says how the bytes in memory are laid over the lanes. An op that is written with the extra result
`updated_base` also advances its pointer.
"""

from ptodialect.ir.fields import gives, operand, optional, prop
from ptodialect.ir.kinds import I16, I32, INDEX, MEMREF, PTR
from ptodialect.ir.micro.base import VectorMicroOp
from ptodialect.ir.micro.kinds import BUFFER, MASK, MASK32, VREG
from ptodialect.ir.micro.vocabulary import (
    destination,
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
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require, when
from ptodialect.ir.rules.terms import Ref
from ptodialect.ir.rules.vocabulary import combinations, larger, same, same_dtype

_offset = Ref("offset")
_loaded = register_of(source.element)


def _widths(name: str, *bits: int) -> list[str]:
    return [f"{name}_B{width}" for width in bits]


class Load(VectorMicroOp):
    purity = Purity.OBSERVES
    rules = require(on_chip(source), same(source, Ref("updated_base")))


class Store(VectorMicroOp):
    rules = require(on_chip(destination), same(destination, Ref("updated_base")))


class VLdSOp(Load):
    """Load a register from `offset` elements past `source`."""

    name = "pto.vlds"
    source = operand(BUFFER)
    offset = operand(INDEX)
    dist = optional(prop(STRING))
    result = gives(VREG, infer=_loaded)
    updated_base = optional(gives(BUFFER))
    syntax = "%source[%offset]{attrs} : !source -> !results"
    rules = require(
        dist.among(
            *("NORM", "BRC_BLK", "UNPK4", "SPLT4CHN"),
            *_widths("BRC", 8, 16, 32),
            *_widths("UNPK", 8, 16, 32),
            *_widths("US", 8, 16),
            *_widths("DS", 8, 16),
            *_widths("E2B", 16, 32),
            *_widths("SPLT2CHN", 8, 16),
        )
    )


class VLdSX2Op(Load):
    """Load two registers at once, parting the even elements from the odd ones."""

    name = "pto.vldsx2"
    source = operand(BUFFER)
    offset = operand(INDEX)
    dist = prop(STRING)
    low = gives(VREG, infer=_loaded)
    high = gives(VREG, infer=_loaded)
    updated_base = optional(gives(BUFFER))
    syntax = "%source[%offset], #dist{attrs} : !* -> !results"
    rules = require(same_dtype(low, high), dist.among("BDINTLV", *_widths("DINTLV", 8, 16, 32)))


class VSLdBOp(Load):
    """Load a register as eight 32-byte blocks that lie `block_stride` blocks apart."""

    name = "pto.vsldb"
    source = operand(BUFFER)
    block_stride = operand(I16)
    repeat_stride = operand(I16)
    mask = operand(MASK)
    result = gives(VREG, infer=_loaded)
    updated_base = optional(gives(BUFFER))


class PlainLoad(VectorMicroOp):
    """A load that cannot advance its pointer."""

    purity = Purity.OBSERVES
    rules = require(on_chip(source))


class UVLdOp(PlainLoad):
    """Load a register from an address that need not be aligned."""

    name = "pto.uvld"
    source = operand(BUFFER)
    offset = operand(INDEX)
    result = gives(VREG, infer=_loaded)
    syntax = "%source[%offset]{attrs} : !source -> !result"
    rules = require(when(source.is_a(MEMREF), same_dtype(source, result)))


class VGather2Op(PlainLoad):
    """Load each lane from its own element offset. Bytes are widened to 16 bits."""

    name = "pto.vgather2"
    source = operand(PTR)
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


class VGather2BcOp(PlainLoad):
    """Gather 32-bit lanes by element offset, in the broadcasting form of the instruction."""

    name = "pto.vgather2_bc"
    source = operand(PTR)
    offsets = operand(VREG)
    mask = operand(MASK)
    result = gives(VREG)
    rules = require(offsets.of("int32"), result.bits == 32)


class VGatherBOp(PlainLoad):
    """Load each 32-byte block of a register from its own byte offset."""

    name = "pto.vgatherb"
    source = operand(PTR)
    offsets = operand(VREG)
    mask = operand(MASK32)
    result = gives(VREG, infer=_loaded)
    rules = require(offsets.of("int32"))


class MaskLoad(Load):
    source = operand(BUFFER)
    offset = operand(INDEX)
    dist = prop(STRING)
    result = gives(MASK)
    updated_base = optional(gives(BUFFER))
    syntax = "%source[%offset], #dist{attrs} : !* -> !results"
    rules = require(dist.among("NORM", "US", "DS"))


class PLdSOp(MaskLoad):
    """Load a mask."""

    name = "pto.plds"


class PLdIOp(MaskLoad):
    """Load a mask from a constant offset."""

    name = "pto.pldi"
    rules = require(immediate(_offset))


class VStSOp(Store):
    """Store the lanes that `mask` picks, `offset` elements past `destination`."""

    name = "pto.vsts"
    value = operand(VREG)
    destination = operand(BUFFER)
    offset = operand(INDEX)
    mask = operand(MASK)
    dist = optional(prop(STRING))
    updated_base = optional(gives(BUFFER))
    syntax = "%value, %destination[%offset], %mask{attrs} : !value, !destination, !mask[? -> !updated_base?]"
    rules = require(
        dist.among(
            *_widths("NORM", 8, 16, 32),
            *_widths("1PT", 8, 16, 32),
            *_widths("PK", 16, 32, 64),
            *_widths("MRG2CHN", 8, 16),
            *("PK4_B32", "MRG4CHN_B8"),
        ),
        when(
            value.of("int f16 bf16 f32 f64"),
            when(dist.among("PK_B16", "MRG2CHN_B8"), lane_bits(mask) == 16),
            when(
                dist.among("PK_B32", "PK_B64", "PK4_B32", "MRG2CHN_B16", "MRG4CHN_B8"), lane_bits(mask) == 32
            ),
        ),
    )


class VStSX2Op(VectorMicroOp):
    """Store two registers at once, alternating their lanes."""

    name = "pto.vstsx2"
    low = operand(VREG)
    high = operand(VREG)
    destination = operand(BUFFER)
    offset = operand(INDEX)
    mask = operand(MASK)
    dist = prop(STRING)
    syntax = "%low, %high, %destination[%offset], #dist, %mask{attrs} : !*"
    rules = require(same_dtype(low, high), on_chip(destination), dist.among(*_widths("INTLV", 8, 16, 32)))


class VSStBOp(Store):
    """Store a register as eight 32-byte blocks that lie `block_stride` blocks apart."""

    name = "pto.vsstb"
    value = operand(VREG)
    destination = operand(BUFFER)
    block_stride = operand(I16)
    repeat_stride = operand(I16)
    mask = operand(MASK)
    updated_base = optional(gives(BUFFER))
    syntax = "%*{attrs} : !*[? -> !updated_base?]"


class VScatterOp(VectorMicroOp):
    """Store each lane at its own element offset. Of 8-bit lanes, every other one is stored."""

    name = "pto.vscatter"
    value = operand(VREG)
    destination = operand(PTR)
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
    destination = operand(BUFFER)
    offset = operand(INDEX)
    dist = prop(STRING)
    updated_base = optional(gives(BUFFER))
    syntax = "%value, %destination[%offset], #dist{attrs} : !*[? -> !updated_base?]"
    rules = require(dist.among("NORM", "PK"))


class PStSOp(MaskStore):
    """Store a mask."""

    name = "pto.psts"


class PStIOp(MaskStore):
    """Store a mask at a constant offset."""

    name = "pto.psti"
    rules = require(immediate(_offset))


class SpecialRegisterOp(VectorMicroOp):
    spr = prop(STRING)
    rules = require(spr.among("AR"), in_vector_scope)


class SprClrOp(SpecialRegisterOp):
    """Clear the register `AR`, which counts the bytes that `pto.vstur` has stored."""

    name = "pto.sprclr"
    syntax = "#spr{attrs}"


class SpecialRegisterStore(SpecialRegisterOp, Store):
    destination = operand(PTR)
    offset = operand(I32)
    updated_base = optional(gives(PTR))
    syntax = "#spr, %destination[%offset]{attrs} : !*[? -> !updated_base?]"
    rules = require(held_in("ub", destination), destination.of("i32 ui32"))


class SprStSOp(SpecialRegisterStore):
    """Store the register `AR`."""

    name = "pto.sprsts"


class SprStIOp(SpecialRegisterStore):
    """Store the register `AR` at a constant offset."""

    name = "pto.sprsti"
    rules = require(immediate(_offset), within(-128, 127, _offset))
