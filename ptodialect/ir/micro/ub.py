"""Vector instructions that work on the unified buffer itself, with no registers.

An instruction runs `repeat` times over eight 32-byte blocks. A block stride parts the blocks of one repeat,
and a repeat stride parts the repeats.
"""

from ptodialect.ir.fields import operand
from ptodialect.ir.kinds import I64, INDEX, PTR
from ptodialect.ir.micro.base import MicroCommand
from ptodialect.ir.micro.vocabulary import held_in, in_vector_scope
from ptodialect.ir.op import Core
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.vocabulary import same_dtype


class BufferOp(MicroCommand):
    affinity = Core.VECTOR


class Unary(BufferOp):
    dst = operand(PTR)
    src = operand(PTR)
    repeat = operand(I64)
    dst_block_stride = operand(I64)
    src_block_stride = operand(I64)
    dst_repeat_stride = operand(I64)
    src_repeat_stride = operand(I64)
    rules = require(held_in("ub", dst, src))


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


class Binary(BufferOp):
    dst = operand(PTR)
    src0 = operand(PTR)
    src1 = operand(PTR)
    repeat = operand(I64)
    dst_block_stride = operand(I64)
    src0_block_stride = operand(I64)
    src1_block_stride = operand(I64)
    dst_repeat_stride = operand(I64)
    src0_repeat_stride = operand(I64)
    src1_repeat_stride = operand(I64)
    rules = require(held_in("ub", dst, src0, src1))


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


class WithScalar(BufferOp):
    dst = operand(PTR)
    src = operand(PTR)
    shift_dist = operand(I64)
    repeat = operand(I64)
    dst_block_stride = operand(I64)
    src_block_stride = operand(I64)
    dst_repeat_stride = operand(I64)
    src_repeat_stride = operand(I64)
    rules = require(held_in("ub", dst, src))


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


class UbVDupOp(BufferOp):
    """Fill a buffer with the element whose bits `scalar` holds."""

    name = "pto.ub.vdup"
    dst = operand(PTR)
    scalar = operand(I64)
    repeat = operand(I64)
    dst_block_stride = operand(I64)
    src_block_stride = operand(I64)
    dst_repeat_stride = operand(I64)
    src_repeat_stride = operand(I64)
    rules = require(held_in("ub", dst))


class UbSetMaskOp(BufferOp):
    """Set the 128-bit mask that governs the `pto.ub` ops that follow."""

    name = "pto.ub.set_mask"
    mask0 = operand(I64)
    mask1 = operand(I64)


class UbSetMaskCountOp(BufferOp):
    """From here on, read the mask as a number of elements."""

    name = "pto.ub.set_mask_count"
    syntax = "{attrs}"


class UbSetMaskNormOp(BufferOp):
    """From here on, read the mask as one bit an element."""

    name = "pto.ub.set_mask_norm"
    syntax = "{attrs}"


class VBitSortOp(BufferOp):
    """Sort each run of 32 scores, and write them out beside their indices."""

    name = "pto.vbitsort"
    destination = operand(PTR)
    source = operand(PTR)
    indices = operand(PTR)
    repeat_times = operand(INDEX)
    rules = require(held_in("ub", destination, source, indices), ~in_vector_scope)


class VMrgSort4Op(BufferOp):
    """Merge up to four sorted lists, whose lengths are packed into `count`."""

    name = "pto.vmrgsort4"
    destination = operand(PTR)
    source0 = operand(PTR)
    source1 = operand(PTR)
    source2 = operand(PTR)
    source3 = operand(PTR)
    count = operand(I64)
    config = operand(I64)
    rules = require(
        held_in("ub", destination, source0, source1, source2, source3),
        same_dtype(destination, source0, source1, source2, source3),
        destination.of("f16 f32"),
        ~in_vector_scope,
    )
