"""Ops that make a tile's contents: sequences, triangles, random bits and histograms."""

from xdsl.dialects.builtin import IntegerAttr, i1
from xdsl.ir import Operation

from ptodialect.ir.enums import Pipe
from ptodialect.ir.fields import operand, optional, prop, reads, scratch, writes
from ptodialect.ir.kinds import I32, INTEGER
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.stages import Touches
from ptodialect.ir.ops.vector_demands import per_repeat
from ptodialect.ir.ops.vector_words import ALL_NUMBERS, NUMBERS, is_set
from ptodialect.ir.properties import BOOL
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    doubtful,
    first_known,
    is_a3,
    is_a5,
    on_a3,
    on_a5,
    require,
    surely,
    when,
)
from ptodialect.ir.rules.surroundings import Around
from ptodialect.ir.rules.terms import as_term
from ptodialect.ir.rules.vocabulary import (
    dn,
    each,
    elements,
    full_precision,
    in_vec,
    nd,
    round_up,
    row_major,
    same,
    same_dtype,
)

_ATTRIBUTES_INSIDE = "ins(%*{attrs} : !*) outs(%dst : !*)"
_BINS = 256


class TCIOp(VectorOp):
    """Count along a tile from `s`: `dst[0, j] = s + j`, or `s - j` when `descending`.

    A2/A3 descends from `-s` instead.
    """

    name = "pto.tci"
    s = operand(INTEGER)
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    descending = prop(BOOL, default=False, shown=True)
    # ptoas 0.60 says the scalar pipe, but with scratch, which it always adds on A2/A3, this is vector code.
    runs_on = choose((is_a3 | tmp.present, Pipe.V), otherwise=Pipe.S)
    rules = require(
        dst.of("int16 int32"),
        same_dtype(dst, s),
        dst.cols > 1,
        full_precision(tmp),
        on_a3(
            in_vec(tmp),
            tmp.of("int32 f32"),
            nd(tmp),
            tmp.fractal == 512,
            when(dst.bits == 32, tmp.nbytes >= 768, otherwise=tmp.nbytes >= 1792),
            needs_scratch(),
        ),
    )
    library = require(
        in_vec(dst),
        dst.rows == 1,
        on_a3(
            tmp.of("f32"),
            when(
                is_set(descending),
                doubtful(
                    advise(
                        "the library descends from -s; descend from 0 and then add s",
                        surely(s.constant == 0),
                    )
                ),
            ),
        ),
    )


class TTriOp(VectorOp):
    """Ones where `j <= i + diagonal` (`>=` when `upperOrLower` is 1), and zeros elsewhere."""

    name = "pto.ttri"
    diagonal = operand(INTEGER)
    dst = writes()
    upper_or_lower = prop(I32, "upperOrLower", default=0)
    syntax = _ATTRIBUTES_INSIDE
    rules = require(
        in_vec(dst), row_major(dst), upper_or_lower.among(0, 1), elements(dst, a3=NUMBERS, a5=ALL_NUMBERS)
    )
    library = require(
        on_a5(
            when(
                dst.cols < round_up(dst.valid_cols, per_repeat(dst)),
                doubtful(
                    advise(
                        "the library writes up to the diagonal, past the end of the last rows",
                        dst.valid_rows + diagonal.constant - upper_or_lower <= dst.cols,
                    )
                ),
            )
        )
    )


class TRandomOp(VectorOp):
    """Fill a tile with random bits, which a 64-bit key and a 128-bit counter decide."""

    name = "pto.trandom"
    key0 = operand(I32)
    key1 = operand(I32)
    counter0 = operand(I32)
    counter1 = operand(I32)
    counter2 = operand(I32)
    counter3 = operand(I32)
    dst = writes()
    rounds = prop(I32, default=10)
    syntax = _ATTRIBUTES_INSIDE
    rules = require(is_a5, dst.of("int32"), row_major(dst), rounds.among(7, 10))
    library = require(in_vec(dst))


def _byte_named_by_is_msb(op: Operation) -> int | None:
    mark = op.attributes.get("isMSB")
    return int(mark.value.data != 0) if isinstance(mark, IntegerAttr) and mark.type == i1 else None


class THistogramOp(VectorOp):
    """Count, for each row, the elements in which one byte is at most each of its 256 values.

    Byte 0 is the lowest. Below the highest byte, only elements whose higher bytes equal `idx` are counted.
    The older `isMSB = true` stands for `byte = 1`, and `isMSB = false` for `byte = 0`.
    """

    name = "pto.thistogram"
    src = reads()
    idx = reads()
    dst = writes()
    byte = prop(I32, default=1, stored=False)
    _older = Around("the byte that isMSB names", _byte_named_by_is_msb)
    _written = Around("byte", lambda op: op.byte if "byte" in op.properties else None)
    counted_byte = first_known(_older, byte).called("byte")
    _higher_bytes = (as_term(3) - counted_byte).called("the number of higher bytes")
    rules = require(
        is_a5,
        _written == _older,
        byte.between(0, 3),
        in_vec(src, idx, dst),
        nd(src, dst),
        src.of("int16 int32"),
        idx.of("int8"),
        dst.of("int32"),
        same(src.rows, dst.rows),
        same(src.valid_rows, dst.valid_rows),
        dst.cols >= _BINS,
        when(dst.valid_cols > 0, dst.valid_cols >= _BINS),
        when(
            src.bits == 16,
            counted_byte <= 1,
            dn(idx),
            same(src.rows, idx.rows),
            same(src.valid_rows, idx.valid_rows),
            idx.cols == 1,
        ),
        when(
            (src.bits == 32) & (counted_byte < 3),
            nd(idx),
            same(src.cols, idx.cols),
            same(src.valid_cols, idx.valid_cols),
            idx.rows == _higher_bytes,
            when(idx.valid_rows > 0, idx.valid_rows == _higher_bytes),
        ),
    )
    library = require(
        each(src, idx, dst, rule=lambda tile: tile.of("unsigned")),
        when(src.valid_rows > 1, advise("the library writes the rows 256 counts apart", dst.cols == _BINS)),
    )
    touches = (Touches(dst, (src.valid_rows, _BINS), only=dst.valid_cols > 0),)
