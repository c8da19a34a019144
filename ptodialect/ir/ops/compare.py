"""Comparisons, which write a mask of one bit an element, and the selections that read one."""

from ptodialect.ir.enums import CmpMode
from ptodialect.ir.fields import operand, optional, prop, reads, scratch, writes
from ptodialect.ir.kinds import DATA, SCALAR
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.vector_words import ALL_NUMBERS, NUMBERS, NUMBERS_AND_BF16, NUMBERS_AND_INT8
from ptodialect.ir.rules.logic import is_a3, known, on_a3, on_a5, require, when
from ptodialect.ir.rules.vocabulary import (
    elements,
    full_precision,
    in_vec,
    row_major,
    same,
    same_dtype,
    same_shape,
    same_valid,
    vector_tiles,
)


class Comparison(VectorOp):
    syntax = "ins(%*{attrs} : !*) outs(%dst : !*)"


class TCmpOp(Comparison):
    """Compare two tiles. Each row of `dst` gets one bit for each element, lowest bit first."""

    name = "pto.tcmp"
    src0 = reads()
    src1 = reads()
    dst = writes()
    cmp_mode = prop(CmpMode, "cmpMode", default=CmpMode.EQ, stored=False)
    rules = require(
        same_dtype(src0, src1),
        elements(src0, a3="int32 f16 f32", a5=ALL_NUMBERS),
        dst.of("int8"),
        on_a3(in_vec(src0, src1, dst), same_valid(src0, src1), same(src0.valid_rows, dst.valid_rows)),
        on_a5(same_shape(src0, src1, dst)),
    )


class TCmpSOp(Comparison):
    """Compare a tile with a scalar. Each row of `dst` gets one bit for each element, lowest bit first."""

    name = "pto.tcmps"
    src = reads()
    scalar = operand(SCALAR)
    dst = writes()
    cmp_mode = prop(CmpMode, "cmpMode", default=CmpMode.EQ)
    rules = require(
        in_vec(src, dst),
        elements(src, a3=NUMBERS, a5=NUMBERS_AND_INT8),
        full_precision(dst),
        same(src.valid_rows, dst.valid_rows),
    )


class TSelOp(VectorOp):
    """Take `src0` where the bit of `mask` is set, and `src1` elsewhere."""

    name = "pto.tsel"
    mask = reads(DATA)
    src0 = reads()
    src1 = reads()
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    rules = require(
        same_dtype(src0, src1, dst),
        row_major(src0, src1, dst),
        elements(dst, a3=NUMBERS_AND_BF16, a5=ALL_NUMBERS),
        vector_tiles(tmp),
        on_a3(
            tmp.of("int32 f32 tf32"),
            when(dst.bits == 16, tmp.nbytes >= 16, otherwise=tmp.nbytes >= 8),
            needs_scratch(),
        ),
    )
    apart = (Apart(dst, (mask,)), Apart(dst, (tmp,), only=is_a3))


class TSelSOp(VectorOp):
    """Take `src` where the bit of `mask` is set, and `scalar` elsewhere."""

    name = "pto.tsels"
    mask = reads()
    src = reads()
    tmp = optional(scratch(only=is_a3))
    scalar = operand(SCALAR)
    dst = writes()
    rules = require(
        full_precision(mask, tmp),
        same_dtype(src, dst),
        same_valid(src, dst),
        row_major(src, dst),
        elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8),
        on_a3(same_dtype(dst, tmp), row_major(tmp), tmp.volume >= src.cols, needs_scratch(known(src.valid))),
        on_a5(row_major(mask)),
    )
