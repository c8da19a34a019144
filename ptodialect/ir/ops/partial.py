"""Elementwise ops whose inputs may be valid over less than the output."""

from collections.abc import Sequence
from typing import ClassVar

from ptodialect.ir.fields import reads, writes
from ptodialect.ir.kinds import DATA
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.vector_demands import signed_on_a3, walked_by_rows
from ptodialect.ir.ops.vector_words import ALL_NUMBERS, FLOATS, NUMBERS
from ptodialect.ir.rules.logic import advise, doubtful, is_a3, on_a3, require, when
from ptodialect.ir.rules.terms import Ref, Rule, Term
from ptodialect.ir.rules.vocabulary import (
    dst,
    each,
    elements,
    identical,
    in_vec,
    row_major,
    same_dtype,
    src0,
    src1,
)
from ptodialect.ir.versions import UNDATED, Doubted

_ONE_COVERS_DST = (src0.valid == dst.valid) | (src1.valid == dst.valid)


def _shaped_like_src0(*operands: Term) -> Rule:
    return each(*operands, rule=lambda operand: identical(operand.shape, src0.shape))


def _copied_over(source: Ref, output: Ref) -> Apart:
    """Where a source lacks columns, A2/A3 first copies the other one to the output."""
    return Apart(output, (source,), only=is_a3 & (source.valid_cols < output.valid_cols))


class Partial(VectorOp):
    src0 = reads(DATA)
    src1 = reads(DATA)
    dst = writes(DATA)
    rules = require(
        same_dtype(src0, src1, dst),
        elements(dst, a3=NUMBERS, a5=ALL_NUMBERS),
        each(src0, src1, dst, rule=lambda operand: operand.rank == 2),
        each(src0, src1, rule=lambda operand: operand.valid_rows <= dst.valid_rows),
        each(src0, src1, rule=lambda operand: operand.valid_cols <= dst.valid_cols),
    )
    library = require(
        in_vec(src0, src1, dst),
        signed_on_a3(dst),
        when(is_a3, row_major(src0, src1, dst), otherwise=walked_by_rows(dst, src0, src1)),
        when(
            is_a3,
            advise("the library skips the op otherwise", _ONE_COVERS_DST),
            otherwise=doubtful(advise("the library reads past a source otherwise", _ONE_COVERS_DST)),
        ),
    )
    apart: ClassVar[Sequence[Apart]] = (_copied_over(src0, dst), _copied_over(src1, dst))


class TPartAddOp(Partial):
    """Add two tiles where both are valid, and copy the one that is valid elsewhere."""

    name = "pto.tpartadd"
    rules = require(on_a3(_ONE_COVERS_DST))


class TPartMulOp(Partial):
    """Multiply two tiles where both are valid, and copy the one that is valid elsewhere."""

    name = "pto.tpartmul"
    history = (Doubted("0.77", "of 8-bit integers", dst.of("int8"), earliest=UNDATED),)
    rules = require(on_a3(_ONE_COVERS_DST))


class PartialExtreme(Partial):
    rules = require(_shaped_like_src0(src1, dst), on_a3(_ONE_COVERS_DST))


class TPartMaxOp(PartialExtreme):
    """Keep the larger element where both tiles are valid, and copy the one that is valid elsewhere."""

    name = "pto.tpartmax"


class TPartMinOp(PartialExtreme):
    """Keep the smaller element where both tiles are valid, and copy the one that is valid elsewhere."""

    name = "pto.tpartmin"


class PartialPosition(Partial):
    src0 = reads(DATA)
    src1 = reads(DATA)
    src0_idx = reads(DATA)
    src1_idx = reads(DATA)
    dst = writes(DATA)
    dst_idx = writes(DATA)
    syntax = "ins(%* : !*) outs(%dst, %dst_idx : !*){attrs}"
    rules = require(
        _ONE_COVERS_DST,
        _shaped_like_src0(src1, dst, src0_idx, src1_idx, dst_idx),
        same_dtype(src0_idx, src1_idx, dst_idx),
        dst_idx.of("int32"),
        identical(src0_idx.valid, src0.valid),
        identical(src1_idx.valid, src1.valid),
        identical(dst_idx.valid, dst.valid),
    )
    library = require(
        dst.of(FLOATS),
        on_a3(
            when(
                dst.of("f16"),
                doubtful(advise("the library leaves out half of each 128 elements", dst.valid_cols <= 64)),
            )
        ),
    )
    apart = (*Partial.apart, _copied_over(src0_idx, dst_idx), _copied_over(src1_idx, dst_idx))


class TPartArgMaxOp(PartialPosition):
    """As `pto.tpartmax`, and `dst_idx` gets the index that came with the element that is kept.

    A tie goes to `src0`.
    """

    name = "pto.tpartargmax"


class TPartArgMinOp(PartialPosition):
    """As `pto.tpartmin`, and `dst_idx` gets the index that came with the element that is kept.

    A tie goes to `src0`.
    """

    name = "pto.tpartargmin"
