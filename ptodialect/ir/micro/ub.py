"""Vector instructions that work on the unified buffer itself, with no registers.

An instruction runs `repeat` times over eight 32-byte blocks. A block stride parts the blocks of one repeat,
and a repeat stride parts the repeats.
"""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from ptodialect.ir.configuration import Configured, Configures, LastSetter
from ptodialect.ir.effects import Effect, Extent, Number, Part, Span, plus, times
from ptodialect.ir.enums import Pipe
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.fields import Operand, operand, reads, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import I64, INDEX, PTR
from ptodialect.ir.micro.addresses import starts_aligned
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.geometry import bit_field, block_values, ceil_div, item_bytes, least
from ptodialect.ir.micro.vocabulary import held_in, in_vector_scope, within
from ptodialect.ir.op import Core
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.terms import AllOf, Ref
from ptodialect.ir.rules.vocabulary import same_dtype
from ptodialect.ir.target import Arch

BLOCKS_PER_REPEAT = 8
SORT_RUN = 32
PAIR_BYTES = 8
"""A score and its index, as the sorting ops hold them."""


class BufferOp(MicroCommand):
    runs_on = Pipe.V
    affinity = Core.VECTOR


class UbSetMaskOp(BufferOp, Configures):
    """Set the 128-bit mask that governs the `pto.ub` ops that follow."""

    name = "pto.ub.set_mask"
    mask0 = operand(I64)
    mask1 = operand(I64)


class SetMaskMode(BufferOp, Configures):
    control_bits = 1 << 56
    syntax = "{attrs}"


class UbSetMaskCountOp(SetMaskMode):
    """From here on, read the mask as a number of elements."""

    name = "pto.ub.set_mask_count"


class UbSetMaskNormOp(SetMaskMode):
    """From here on, read the mask as one bit an element."""

    name = "pto.ub.set_mask_norm"


class Repeated(BufferOp, Configured):
    def strides(self, key: str) -> tuple[Number, Number]:
        """An operand's bytes from block to block, and from repeat to repeat."""
        block, repeat = (self.operand(f"{key}_{level}_stride") for level in ("block", "repeat"))
        return times(block, BLOCK_BYTES), times(repeat, BLOCK_BYTES)

    def _span(self, key: str, repeats: Number, blocks: Number, *, exact: bool) -> Span:
        block_stride, repeat_stride = self.strides(key)
        return Span(0, BLOCK_BYTES, ((blocks, block_stride), (repeats, repeat_stride)), exact)

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        return self._span(field.key, self.operand("repeat"), BLOCKS_PER_REPEAT, exact=True)

    def effects_after(self, arch: Arch, last: LastSetter) -> Iterable[Effect]:
        mask, mode, accesses = last(UbSetMaskOp), last(SetMaskMode), self.accesses(arch)
        if not isinstance(mask, UbSetMaskOp):
            return accesses
        per_block = block_values(self.operands[0])
        if isinstance(mode, UbSetMaskCountOp):
            blocks = ceil_div(mask.mask0, per_block)
            shape, exact = (ceil_div(blocks, BLOCKS_PER_REPEAT), least(blocks, BLOCKS_PER_REPEAT)), False
        elif mode is None or isinstance(mode, UbSetMaskNormOp):
            words = [literal_integer(half) for half in mask.operands]
            low, high = (-1 if word is None else word for word in words)
            lanes = (high % 2**64 << 64 | low % 2**64) % 2 ** (per_block * BLOCKS_PER_REPEAT)
            count = -(-lanes.bit_length() // per_block)
            shape = self.operand("repeat"), count
            exact = None not in words and lanes == 2 ** (count * per_block) - 1
        else:
            return [each._replace(extent=Part.SOME) for each in accesses]
        return [each._replace(extent=self._span(each.field.key, *shape, exact=exact)) for each in accesses]


def _repeated(*keys: str) -> AllOf:
    strides = [Ref(f"{key}_{level}_stride") for key in keys for level in ("block", "repeat")]
    return require(starts_aligned(*map(Ref, keys)), within(0, 255, Ref("repeat"), *strides))


class Unary(Repeated):
    dst = writes(PTR)
    src = reads(PTR)
    repeat = operand(I64)
    dst_block_stride = operand(I64)
    src_block_stride = operand(I64)
    dst_repeat_stride = operand(I64)
    src_repeat_stride = operand(I64)
    rules = require(held_in("ub", dst, src))
    library = _repeated("dst", "src")


class UbVAbsOp(Unary):
    """The absolute value of each element."""

    name = "pto.ub.vabs"


class UbVExpOp(Unary):
    """Raise e to the power of each element."""

    name = "pto.ub.vexp"


class UbVLnOp(Unary):
    """The natural logarithm of each element."""

    name = "pto.ub.vln"


class UbVNotOp(Unary):
    """Flip every bit."""

    name = "pto.ub.vnot"


class UbVReluOp(Unary):
    """Replace negative elements with zero."""

    name = "pto.ub.vrelu"


class UbVSqrtOp(Unary):
    """The square root of each element."""

    name = "pto.ub.vsqrt"


class UbVRsqrtOp(Unary):
    """One over the square root of each element."""

    name = "pto.ub.vrsqrt"


class Binary(Repeated):
    dst = writes(PTR)
    src0 = reads(PTR)
    src1 = reads(PTR)
    repeat = operand(I64)
    dst_block_stride = operand(I64)
    src0_block_stride = operand(I64)
    src1_block_stride = operand(I64)
    dst_repeat_stride = operand(I64)
    src0_repeat_stride = operand(I64)
    src1_repeat_stride = operand(I64)
    rules = require(held_in("ub", dst, src0, src1))
    library = _repeated("dst", "src0", "src1")


class UbVAddOp(Binary):
    """Add two buffers: `dst = src0 + src1`."""

    name = "pto.ub.vadd"


class UbVAddReluOp(Binary):
    """Add two buffers and drop what is negative: `dst = max(src0 + src1, 0)`."""

    name = "pto.ub.vaddrelu"


class UbVSubOp(Binary):
    """Subtract two buffers: `dst = src0 - src1`."""

    name = "pto.ub.vsub"


class UbVMulOp(Binary):
    """Multiply two buffers: `dst = src0 * src1`."""

    name = "pto.ub.vmul"


class UbVDivOp(Binary):
    """Divide two buffers: `dst = src0 / src1`."""

    name = "pto.ub.vdiv"


class UbVMaxOp(Binary):
    """The larger of each pair of elements."""

    name = "pto.ub.vmax"


class UbVMinOp(Binary):
    """The smaller of each pair of elements."""

    name = "pto.ub.vmin"


class UbVAndOp(Binary):
    """The bits that are set in both buffers."""

    name = "pto.ub.vand"


class UbVOrOp(Binary):
    """The bits that are set in either buffer."""

    name = "pto.ub.vor"


class WithScalar(Repeated):
    dst = writes(PTR)
    src = reads(PTR)
    shift_dist = operand(I64)
    repeat = operand(I64)
    dst_block_stride = operand(I64)
    src_block_stride = operand(I64)
    dst_repeat_stride = operand(I64)
    src_repeat_stride = operand(I64)
    rules = require(held_in("ub", dst, src))
    library = _repeated("dst", "src")


class UbVShlOp(WithScalar):
    """Shift each element left by `shift_dist` bits."""

    name = "pto.ub.vshl"


class UbVShrOp(WithScalar):
    """Shift each element right by `shift_dist` bits."""

    name = "pto.ub.vshr"


class UbVAddSOp(WithScalar):
    """Add a scalar to each element. `shift_dist` holds the scalar's bits."""

    name = "pto.ub.vadds"


class UbVMulSOp(WithScalar):
    """Multiply each element by a scalar. `shift_dist` holds the scalar's bits."""

    name = "pto.ub.vmuls"


class UbVMaxSOp(WithScalar):
    """The larger of each element and a scalar. `shift_dist` holds the scalar's bits."""

    name = "pto.ub.vmaxs"


class UbVMinSOp(WithScalar):
    """The smaller of each element and a scalar. `shift_dist` holds the scalar's bits."""

    name = "pto.ub.vmins"


class UbVDupOp(Repeated):
    """Fill a buffer with the element whose bits `scalar` holds."""

    name = "pto.ub.vdup"
    dst = writes(PTR)
    scalar = operand(I64)
    repeat = operand(I64)
    dst_block_stride = operand(I64)
    src_block_stride = operand(I64)
    dst_repeat_stride = operand(I64)
    src_repeat_stride = operand(I64)
    rules = require(held_in("ub", dst))
    library = _repeated("dst")


class VBitSortOp(BufferOp):
    """Sort each run of 32 scores, and write them out beside their indices."""

    name = "pto.vbitsort"
    destination = writes(PTR)
    source = reads(PTR)
    indices = reads(PTR)
    repeat_times = operand(INDEX)
    rules = require(held_in("ub", destination, source, indices), ~in_vector_scope)
    library = require(starts_aligned(destination, source, indices), within(0, 255, repeat_times))

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        size = {"destination": PAIR_BYTES, "source": item_bytes(self.source), "indices": 4}[field.key]
        return Span(0, times(self.repeat_times, SORT_RUN * size))


class VMrgSort4Op(BufferOp):
    """Merge up to four sorted lists, whose lengths are packed into `count`."""

    name = "pto.vmrgsort4"
    destination = writes(PTR)
    source0 = reads(PTR)
    source1 = reads(PTR)
    source2 = reads(PTR)
    source3 = reads(PTR)
    count = operand(I64)
    config = operand(I64)
    rules = require(
        held_in("ub", destination, source0, source1, source2, source3),
        same_dtype(destination, source0, source1, source2, source3),
        destination.of("f16 f32"),
        ~in_vector_scope,
    )
    library = require(
        starts_aligned(destination), starts_aligned(source0, source1, source2, source3, unit=PAIR_BYTES)
    )

    def lengths(self) -> tuple[Number, ...]:
        """The pairs in each list. One that `config` leaves out has none."""
        return tuple(
            times(bit_field(self.count, 16 * n, 16), bit_field(self.config, 8 + n)) for n in range(4)
        )

    def extent(self, field: Operand[Any], arch: Arch) -> Extent:
        lengths = self.lengths()
        total = times(reduce(plus, lengths), PAIR_BYTES)
        length = total if field.key == "destination" else times(lengths[int(field.key[-1])], PAIR_BYTES)
        word = literal_integer(self.config)
        to_the_end = word is not None and not bit_field(word, 12)
        return Span(0, length, ((bit_field(self.config, 0, 8), total),), exact=to_the_end)
