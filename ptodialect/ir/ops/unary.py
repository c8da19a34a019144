"""Elementwise ops on one tile."""

from ptodialect.ir.enums import ExpPrecision, LogPrecision, RecipPrecision, RsqrtPrecision, SqrtPrecision
from ptodialect.ir.fields import optional, prop, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.vector_demands import signed, signed_on_a3, skipped_on_mismatch, walked_by_rows
from ptodialect.ir.ops.vector_words import ALL_NUMBERS, FLOATS, INTEGERS, NUMBERS, distinct, named_a3
from ptodialect.ir.rules.logic import is_a3, require, when
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.vocabulary import (
    dst,
    elements,
    in_vec,
    larger,
    row_major,
    same,
    same_dtype,
    same_valid,
    src,
)


class Unary(VectorOp):
    src = reads()
    dst = writes()
    rules = require(in_vec(src, dst), same_dtype(src, dst))


class TNegOp(Unary):
    """Negate each element: `dst = -src`."""

    name = "pto.tneg"
    rules = require(
        when(is_a3, same_valid(src, dst), otherwise=same(src.valid_cols, dst.valid_cols)),
        elements(dst, a3=NUMBERS, a5=ALL_NUMBERS),
    )
    library = require(signed_on_a3(dst), ~dst.of("int8"), walked_by_rows(dst, src))


class RowMajorUnary(Unary):
    rules = require(row_major(src, dst), same_valid(src, dst))


class TNotOp(RowMajorUnary):
    """Flip every bit: `dst = ~src`."""

    name = "pto.tnot"
    rules = require(elements(dst, a3="int16", a5=INTEGERS))


class TReluOp(RowMajorUnary):
    """Clamp each element at zero: `dst = max(src, 0)`."""

    name = "pto.trelu"
    rules = require(dst.of("int32 f16 f32"))
    library = require(signed(dst))


class FloatUnary(RowMajorUnary):
    rules = require(dst.of(FLOATS))


class TAbsOp(RowMajorUnary):
    """The magnitude of each element: `dst = abs(src)`."""

    name = "pto.tabs"
    rules = require(
        relaxed("0.77", "of integers", dst.of(FLOATS), to=elements(dst, a3=FLOATS, a5=f"i8 i16 i32 {FLOATS}"))
    )


class TExpOp(FloatUnary):
    """The exponential of each element: `dst = exp(src)`."""

    name = "pto.texp"
    precision_type = prop(ExpPrecision, "precisionType", default=ExpPrecision.DEFAULT)


class TLogOp(FloatUnary):
    """The natural logarithm of each element: `dst = log(src)`."""

    name = "pto.tlog"
    precision_type = prop(LogPrecision, "precisionType", default=LogPrecision.DEFAULT)


class TSqrtOp(FloatUnary):
    """The square root of each element: `dst = sqrt(src)`."""

    name = "pto.tsqrt"
    precision_type = prop(SqrtPrecision, "precisionType", default=SqrtPrecision.DEFAULT)


class TRecipOp(FloatUnary):
    """The reciprocal of each element: `dst = 1 / src`."""

    name = "pto.trecip"
    precision_type = prop(RecipPrecision, "precisionType", default=RecipPrecision.DEFAULT)
    rules = require(when(named_a3, distinct(src, dst)))
    library = require(skipped_on_mismatch(src))
    # A2/A3 fills dst with ones and then divides.
    apart = (Apart(dst, (src,), only=is_a3),)


class TRsqrtOp(FloatUnary):
    """The reciprocal of each element's square root: `dst = 1 / sqrt(src)`."""

    name = "pto.trsqrt"
    tmp = optional(scratch(only=is_a3))
    precision_type = prop(RsqrtPrecision, "precisionType", default=RsqrtPrecision.DEFAULT, shown=True)
    rules = require(
        when(precision_type == RsqrtPrecision.HIGH_PRECISION, tmp.present),
        in_vec(tmp),
        row_major(tmp),
        tmp.of("int f16 bf16 f32 f64"),
        # ptoas counts a whole byte for an element that is narrower.
        (tmp.volume * larger(tmp.bits // 8, 1)).called("tmp's size in bytes") >= BLOCK_BYTES,
    )
    apart = (Apart(dst, (tmp,), only=is_a3), Apart(tmp, (src,), only=is_a3))
