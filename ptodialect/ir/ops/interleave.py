"""Merging the columns of two tiles in turn, and parting them again."""

from ptodialect.ir.fields import reads, variadic, writes
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.vector_words import ALL_NUMBERS, distinct
from ptodialect.ir.rules.logic import advise, is_a5, require, when
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import in_vec, row_major, same_dtype, same_shape, same_valid
from ptodialect.ir.versions import Added


def _by_pairs(first: Term, *others: Term) -> Rule:
    return require(
        in_vec(first, *others),
        row_major(first, *others),
        same_dtype(first, *others),
        first.of(ALL_NUMBERS),
        first.valid_cols.multiple_of(2),
    )


def _half_of(whole: Term, half: Term) -> Rule:
    return require(half.valid_rows == whole.valid_rows, 2 * half.valid_cols == whole.valid_cols)


def _paired(first: Term, second: Term) -> Rule:
    return advise("the library takes one type for both", same_shape(first, second))


class Interleaving(VectorOp):
    rules = require(is_a5)
    history = (Added("0.61", earliest="0.60", instead="use pto.tgather or pto.tscatter with a mask pattern"),)


class TInterleaveOp(Interleaving):
    """Merge each row of two tiles, an element from each in turn, and halve it into `dst0` and `dst1`."""

    name = "pto.tinterleave"
    src0 = reads()
    src1 = reads()
    dst0 = writes()
    dst1 = writes()
    syntax = "ins(%src0, %src1 : !*) outs(%dst0, %dst1 : !*){attrs}"
    rules = require(_by_pairs(src0, src1, dst0, dst1), same_valid(src0, src1, dst0, dst1))
    library = require(_paired(src0, src1), _paired(dst0, dst1))
    # The second half of a row is read before dst1's writes catch up with it.
    apart = (
        Apart(dst0, (src0, src1, dst1)),
        Apart(dst1, (src0, src1), same_start_is_safe=dst1.cols <= src0.cols),
    )


class TDeInterleaveOp(Interleaving):
    """Part each row of one tile, or of two side by side, into its even and its odd elements."""

    name = "pto.tdeinterleave"
    srcs = variadic(reads())
    dsts = variadic(writes())
    syntax = "ins(%srcs : !*) outs(%dsts : !*){attrs}"
    rules = require(
        srcs.count.between(1, 2),
        dsts.count == 2,
        _by_pairs(srcs[0], srcs[1], dsts[0], dsts[1]),
        when(
            srcs.count == 2,
            same_valid(srcs[0], srcs[1], dsts[0], dsts[1]),
            otherwise=(_half_of(srcs[0], dsts[0]), _half_of(srcs[0], dsts[1])),
        ),
    )
    library = require(
        _paired(srcs[0], srcs[1]),
        _paired(dsts[0], dsts[1]),
        same_valid(dsts[0], dsts[1]),
        distinct(dsts[0], dsts[1]),
    )
    # Writes trail the reads of the first source, and begin before those of the second.
    apart = (
        Apart(dsts, (srcs[0],), same_start_is_safe=dsts[0].cols <= srcs[0].cols),
        Apart(dsts, (srcs[1],)),
        Apart(dsts[0], (dsts[1],)),
    )
