"""Elementwise ops on two tiles."""

from ptodialect.ir.fields import reads, writes
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.rules.logic import require
from ptodialect.ir.rules.vocabulary import dst, elements, full_precision, row_major, same_dtype, same_valid


class Binary(VectorOp):
    src0 = reads()
    src1 = reads()
    dst = writes()
    rules = require(
        full_precision(src0, src1, dst),
        same_dtype(src0, src1, dst),
        same_valid(src0, src1, dst),
        row_major(src0, src1, dst),
    )


class TAdd(Binary):
    """Add two tiles: `dst = src0 + src1`."""

    name = "pto.tadd"
    rules = require(elements(dst, a3="int32 int16 f16 f32", a5="int32 int16 int8 f16 bf16 f32"))


class TSub(Binary):
    """Subtract two tiles: `dst = src0 - src1`."""

    name = "pto.tsub"
    rules = require(elements(dst, a3="int32 int16 f16 f32", a5="int32 int16 int8 f16 f32"))


class TMul(Binary):
    """Multiply two tiles, element by element: `dst = src0 * src1`."""

    name = "pto.tmul"
    rules = require(elements(dst, a3="int32 int16 f16 f32"))
