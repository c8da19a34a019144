"""Elementwise ops whose inputs may be valid over less than the output."""

from ptodialect.ir.fields import reads, writes
from ptodialect.ir.kinds import DATA
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.vector_words import ALL_NUMBERS, NUMBERS
from ptodialect.ir.rules.logic import on_a3, require
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import dst, each, elements, identical, same_dtype, src0, src1

_ONE_COVERS_DST = (src0.valid == dst.valid) | (src1.valid == dst.valid)


def _shaped_like_src0(*operands: Term) -> Rule:
    return each(*operands, rule=lambda operand: identical(operand.shape, src0.shape))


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


class TPartAddOp(Partial):
    """Add two tiles where both are valid, and copy the one that is valid elsewhere."""

    name = "pto.tpartadd"
    rules = require(on_a3(_ONE_COVERS_DST))


class TPartMulOp(Partial):
    """Multiply two tiles where both are valid, and copy the one that is valid elsewhere."""

    name = "pto.tpartmul"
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


class TPartArgMaxOp(PartialPosition):
    """As `pto.tpartmax`, and `dst_idx` gets the index that came with the element that is kept."""

    name = "pto.tpartargmax"


class TPartArgMinOp(PartialPosition):
    """As `pto.tpartmin`, and `dst_idx` gets the index that came with the element that is kept."""

    name = "pto.tpartargmin"
