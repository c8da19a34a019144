"""Comparisons, which write a mask of one bit an element, and the selections that read one."""

from ptodialect.ir.enums import CmpMode
from ptodialect.ir.fields import operand, optional, prop, reads, scratch, writes
from ptodialect.ir.kinds import DATA, SCALAR, UNSIGNED
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp, unsigned_allowed
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.stages import TO_VECTOR, Stages, Touches, on_scalar, on_vector
from ptodialect.ir.ops.vector_demands import one_type, row_bytes
from ptodialect.ir.ops.vector_words import ALL_NUMBERS, NUMBERS, NUMBERS_AND_BF16, NUMBERS_AND_INT8
from ptodialect.ir.rules.logic import advise, doubtful, is_a3, known, on_a3, on_a5, require, when
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    dst,
    each,
    elements,
    full_precision,
    in_vec,
    row_major,
    same,
    same_dtype,
    same_shape,
    same_valid,
    src0,
    src1,
    vector_tiles,
)
from ptodialect.ir.versions import UNDATED, Added, Dropped


def _mask_bytes(data: Term) -> Term:
    return ceil_div(data.valid_cols, 8).called("one byte for every 8 valid columns of {}", data)


def _holds_bits(mask: Term, data: Term) -> Rule:
    return (mask.rows >= data.valid_rows) & (row_bytes(mask) >= _mask_bytes(data))


def _bits_of(mask: Ref, data: Term) -> Touches:
    return Touches(mask, (data.valid_rows, ceil_div(_mask_bytes(data), mask.itemsize)))


def _comparable(source: Term, mode: Term) -> Rule:
    return require(
        row_major(source, dst),
        _holds_bits(dst, source),
        on_a3(
            ~source.of("ui32"),
            when(
                source.of("int32"),
                advise(
                    "the library tests for equality whatever the mode; convert to f32 first",
                    mode.among(CmpMode.EQ, CmpMode.NE),
                ),
            ),
        ),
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
        on_a5(
            relaxed(
                "0.70",
                "with a mask of another shape",
                same_shape(src0, src1, dst),
                to=same_shape(src0, src1) & same(src0.valid_rows, dst.valid_rows),
            )
        ),
    )
    history = (
        Dropped(
            "0.77",
            "with other valid rows in dst than in src0",
            src0.valid_rows != dst.valid_rows,
            earliest=UNDATED,
        ),
    )
    library = require(in_vec(src0, src1, dst), row_major(src1), _comparable(src0, cmp_mode))
    touches = (_bits_of(dst, src0),)


class TCmpSOp(Comparison):
    """Compare a tile with a scalar. Each row of `dst` gets one bit for each element, lowest bit first."""

    name = "pto.tcmps"
    src = reads()
    scalar = operand(SCALAR | UNSIGNED)
    dst = writes()
    cmp_mode = prop(CmpMode, "cmpMode", default=CmpMode.EQ)
    history = (unsigned_allowed(scalar),)
    rules = require(
        in_vec(src, dst),
        elements(src, a3=NUMBERS, a5=NUMBERS_AND_INT8),
        full_precision(dst),
        same(src.valid_rows, dst.valid_rows),
    )
    library = require(
        _comparable(src, cmp_mode),
        on_a3(
            doubtful(
                advise(
                    "the library compares the bits as f16, which is right only from 0 to 31744",
                    ~src.of("int16"),
                )
            )
        ),
    )
    touches = (_bits_of(dst, src),)


class Selection(VectorOp):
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
        ),
    )
    apart = (Apart(dst, (mask,)), Apart(dst, (tmp,), only=is_a3))
    library = require(in_vec(mask, src0, src1, dst))


_MASK_SELECTS = require(
    row_major(Selection.mask),
    _holds_bits(Selection.mask, dst),
    on_a5(
        when(dst.valid_rows > 1, advise("the library takes its pitch for bytes", Selection.mask.bits == 8))
    ),
)


class TSelOp(Selection):
    """Take `src0` where the bit of `mask` is set, and `src1` elsewhere."""

    name = "pto.tsel"
    rules = require(on_a3(needs_scratch()))
    library = require(one_type(dst, src0, src1), _MASK_SELECTS)
    touches = (_bits_of(Selection.mask, dst),)


class TPartSelOp(Selection):
    """As `pto.tsel`, but the tiles may differ in shape. The valid shapes of the sources play no part."""

    name = "pto.tpartsel"
    # It came before the typed offsets of 0.77, which a file with it must not be printed with.
    history = (Added("0.76", earliest=UNDATED, instead="write pto.tsel, on tiles of one type"),)
    library = require(
        each(
            src0, src1, rule=lambda source: (source.rows >= dst.valid_rows) & (source.cols >= dst.valid_cols)
        ),
        _MASK_SELECTS,
    )
    touches = (
        _bits_of(Selection.mask, dst),
        *(Touches(source, (dst.valid_rows, dst.valid_cols)) for source in (src0, src1)),
    )


class TSelSOp(VectorOp):
    """Take `src` where the bit of `mask` is set, and `scalar` elsewhere."""

    name = "pto.tsels"
    mask = reads()
    src = reads()
    tmp = optional(scratch(only=is_a3))
    scalar = operand(SCALAR | UNSIGNED)
    dst = writes()
    history = (unsigned_allowed(scalar),)
    rules = require(
        full_precision(mask, tmp),
        same_dtype(src, dst),
        same_valid(src, dst),
        row_major(src, dst),
        elements(dst, a3=NUMBERS, a5=NUMBERS_AND_INT8),
        on_a3(same_dtype(dst, tmp), row_major(tmp), tmp.volume >= src.cols, needs_scratch(known(src.valid))),
        on_a5(row_major(mask)),
    )
    library = require(in_vec(mask, src, dst), row_major(mask), _holds_bits(mask, dst))
    apart = (Apart(dst, (mask,)), Apart(tmp, (mask, src), only=is_a3))
    stages = (Stages(is_a3, (on_scalar(tmp), *TO_VECTOR, on_vector(mask, src, dst))),)
    touches = (_bits_of(mask, dst),)
