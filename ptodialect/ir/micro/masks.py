"""Ops that make and combine masks."""

from xdsl.ir import SSAValue

from ptodialect.ir.effects import times
from ptodialect.ir.fields import gives, operand, prop
from ptodialect.ir.kinds import I16, I32
from ptodialect.ir.micro.base import RegisterOp
from ptodialect.ir.micro.demand import MaskSource, Prefix, unsigned
from ptodialect.ir.micro.geometry import least, minus, most
from ptodialect.ir.micro.kinds import MASK, MASK8, MASK16, MASK32
from ptodialect.ir.micro.lanes import Half
from ptodialect.ir.micro.types import REGISTER_BYTES, lane_bytes
from ptodialect.ir.micro.vocabulary import lane_bits
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import require

_PATTERNS = ("ALL", "ALLF", "H", "Q", "M3", "M4", *(f"VL{n}" for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)))


def pattern_lanes(pattern: str, lanes: int) -> range:
    """Those of so many lanes that a pattern picks."""
    name = pattern.removeprefix("PAT_")
    if name.startswith("M"):
        return range(0, lanes, int(name[1:]))
    shares = {"ALL": lanes, "ALLF": 0, "H": lanes // 2, "Q": lanes // 4}
    return range(shares[name] if name in shares else min(int(name.removeprefix("VL")), lanes))


class Patterned(RegisterOp, MaskSource):
    pattern = prop(STRING)
    syntax = "#pattern{attrs} : !results"
    rules = require(pattern.among(*(f"PAT_{name}" for name in _PATTERNS)))

    def picked(self) -> Prefix:
        size = lane_bytes(self.results[0])
        lanes = pattern_lanes(self.pattern, REGISTER_BYTES // size)
        return Prefix(lanes.stop, size, exact=lanes.step == 1)


class PSetB8Op(Patterned):
    """A mask of 8-bit lanes in a named pattern, such as `PAT_ALL`."""

    name = "pto.pset_b8"
    result = gives(MASK8)


class PSetB16Op(Patterned):
    """A mask of 16-bit lanes in a named pattern, such as `PAT_ALL`."""

    name = "pto.pset_b16"
    result = gives(MASK16)


class PSetB32Op(Patterned):
    """A mask of 32-bit lanes in a named pattern, such as `PAT_ALL`."""

    name = "pto.pset_b32"
    result = gives(MASK32)


class PGeB8Op(Patterned):
    """A mask of the leading 8-bit lanes, as many as a pattern such as `PAT_VL8` names."""

    name = "pto.pge_b8"
    result = gives(MASK8)


class PGeB16Op(Patterned):
    """A mask of the leading 16-bit lanes, as many as a pattern such as `PAT_VL8` names."""

    name = "pto.pge_b16"
    result = gives(MASK16)


class PGeB32Op(Patterned):
    """A mask of the leading 32-bit lanes, as many as a pattern such as `PAT_VL8` names."""

    name = "pto.pge_b32"
    result = gives(MASK32)


class Countdown(RegisterOp, MaskSource):
    scalar = operand(I32)

    def picked(self) -> Prefix:
        size = lane_bytes(self.results[0])
        return Prefix(least(unsigned(self.scalar, 32), REGISTER_BYTES // size), size)


class PLtB8Op(Countdown):
    """A mask of the first `scalar` of 256 lanes, and the count that is left for the next register."""

    name = "pto.plt_b8"
    mask = gives(MASK8)
    scalar_out = gives(I32)


class PLtB16Op(Countdown):
    """A mask of the first `scalar` of 128 lanes, and the count that is left for the next register."""

    name = "pto.plt_b16"
    mask = gives(MASK16)
    scalar_out = gives(I32)


class PLtB32Op(Countdown):
    """A mask of the first `scalar` of 64 lanes, and the count that is left for the next register."""

    name = "pto.plt_b32"
    mask = gives(MASK32)
    scalar_out = gives(I32)


class LoopTail(RegisterOp, MaskSource):
    loop = operand(I16)
    bound = operand(I32)

    def picked(self) -> Prefix:
        size = lane_bytes(self.results[0])
        lanes = REGISTER_BYTES // size
        left = minus(unsigned(self.bound, 32), times(unsigned(self.loop, 16), lanes))
        return Prefix(most(least(left, lanes), 0), size)


class PLtMB8Op(LoopTail):
    """A mask of the lanes `i` for which `256 * loop + i < bound`."""

    name = "pto.pltm_b8"
    mask = gives(MASK8)


class PLtMB16Op(LoopTail):
    """A mask of the lanes `i` for which `128 * loop + i < bound`."""

    name = "pto.pltm_b16"
    mask = gives(MASK16)


class PLtMB32Op(LoopTail):
    """A mask of the lanes `i` for which `64 * loop + i < bound`."""

    name = "pto.pltm_b32"
    mask = gives(MASK32)


class Weave8(RegisterOp):
    lhs = operand(MASK8)
    rhs = operand(MASK8)
    low = gives(MASK8)
    high = gives(MASK8)


class Weave16(RegisterOp):
    lhs = operand(MASK16)
    rhs = operand(MASK16)
    low = gives(MASK16)
    high = gives(MASK16)


class Weave32(RegisterOp):
    lhs = operand(MASK32)
    rhs = operand(MASK32)
    low = gives(MASK32)
    high = gives(MASK32)


class PIntlvB8Op(Weave8):
    """Alternate the flags of two masks of 8-bit lanes, across two results."""

    name = "pto.pintlv_b8"


class PIntlvB16Op(Weave16):
    """Alternate the flags of two masks of 16-bit lanes, across two results."""

    name = "pto.pintlv_b16"


class PIntlvB32Op(Weave32):
    """Alternate the flags of two masks of 32-bit lanes, across two results."""

    name = "pto.pintlv_b32"


class PDIntlvB8Op(Weave8):
    """Part two masks of 8-bit lanes into their even flags and their odd flags."""

    name = "pto.pdintlv_b8"


class PDIntlvB16Op(Weave16):
    """Part two masks of 16-bit lanes into their even flags and their odd flags."""

    name = "pto.pdintlv_b16"


class PDIntlvB32Op(Weave32):
    """Part two masks of 32-bit lanes into their even flags and their odd flags."""

    name = "pto.pdintlv_b32"


class Logic(RegisterOp):
    src0 = operand(MASK)
    src1 = operand(MASK)
    mask = operand(MASK)
    result = gives(MASK, infer=src0)


class Gated(Logic, MaskSource):
    def picked(self) -> SSAValue:
        return self.mask


class PAndOp(Gated):
    """The flags, of those that `mask` picks, that are set in both sources."""

    name = "pto.pand"


class POrOp(Gated):
    """The flags, of those that `mask` picks, that are set in either source."""

    name = "pto.por"


class PXorOp(Gated):
    """The flags, of those that `mask` picks, in which the sources differ."""

    name = "pto.pxor"


class PSelOp(Logic):
    """Take `src0`'s flags where `mask` is set, and `src1`'s elsewhere."""

    name = "pto.psel"


class PNotOp(RegisterOp):
    """Flip the flags that `mask` picks."""

    name = "pto.pnot"
    input = operand(MASK)
    mask = operand(MASK)
    result = gives(MASK, infer=input)


class PBitcastOp(RegisterOp, MaskSource):
    """The same predicate register, as a mask of lanes of another width."""

    name = "pto.pbitcast"
    input = operand(MASK)
    result = gives(MASK)

    def picked(self) -> SSAValue:
        return self.input


class PPackOp(Half):
    """Pack every other bit of a mask into one half of the result. The other half is clear."""

    name = "pto.ppack"
    input = operand(MASK)
    result = gives(MASK)
    rules = require(lane_bits(result).between(lane_bits(input) // 2, lane_bits(input)))


class PUnpackOp(Half):
    """Spread one half of a mask over every other bit of the result."""

    name = "pto.punpack"
    input = operand(MASK)
    result = gives(MASK)
    rules = require(lane_bits(result).between(lane_bits(input), lane_bits(input) * 2))
