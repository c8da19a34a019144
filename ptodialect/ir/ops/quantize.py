"""Quantisation to 8-bit integers and to the MX formats, and the way back."""

from collections.abc import Iterator

from ptodialect.ir.effects import AccessMode, Effect, Part, Rectangle
from ptodialect.ir.enums import MxGroupAxis, QuantScaleAlg, QuantType, VecStoreMode
from ptodialect.ir.fields import optional, prop, reads, scratch, writes
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.dictionaries import PROPERTIES_LAST
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.stages import Stages, Touches, on_vector, scalar_loop
from ptodialect.ir.ops.vector_demands import no_such_call, one_type, signed
from ptodialect.ir.ops.vector_words import is_set
from ptodialect.ir.properties import BOOL
from ptodialect.ir.rules.logic import (
    advise,
    described,
    doubtful,
    is_a3,
    is_a5,
    known,
    on_a3,
    on_a5,
    require,
    when,
)
from ptodialect.ir.rules.terms import Rule, Term, as_term
from ptodialect.ir.rules.vocabulary import (
    col_major,
    dst,
    each,
    elements,
    full_precision,
    in_vec,
    nd,
    round_up,
    row_major,
    same_dtype,
    same_shape,
    same_valid,
    src,
)
from ptodialect.ir.target import Arch


def one_per_row(tile: Term) -> Rule:
    return col_major(tile) & (tile.valid_rows == dst.valid_rows) & (tile.valid_cols == 1)


class TQuantOp(VectorOp):
    """Quantise f32 to 8-bit integers: multiply each row by its `fp`, add its `offset` if any, and round.

    A2/A3 works in `src`, and leaves nothing of use there.
    """

    name = "pto.tquant"
    src = reads(clobbered=is_a3)
    fp = reads()
    offset = optional(reads())
    tmp = optional(scratch(only=is_a3))
    dst = writes()
    quant_type = prop(QuantType)
    syntax = "ins(%src, %fp[?, %offset?] : !*) outs(%dst[?, %tmp?] : !*)$attributes"
    directives = PROPERTIES_LAST
    rules = require(
        quant_type.among(QuantType.INT8_SYM, QuantType.INT8_ASYM),
        when(quant_type == QuantType.INT8_ASYM, offset.present, otherwise=offset.absent),
        elements(src, offset, tmp, a3="f32"),
        dst.of("int8"),
        full_precision(fp),
        same_valid(src, dst),
        on_a3(
            row_major(src, dst, tmp),
            same_shape(src, tmp),
            same_valid(src, tmp),
            each(fp, offset, rule=one_per_row),
            needs_scratch(known(src.valid)),
        ),
    )
    library = require(
        in_vec(src, fp, offset, dst),
        row_major(src, dst),
        when(quant_type == QuantType.INT8_ASYM, dst.of("ui8"), otherwise=signed(dst)),
        fp.of("f32"),
        one_type(fp, offset),
        on_a5(
            when(
                (dst.valid_rows > 1) & row_major(fp),
                advise("the library reads one factor after another, with no gaps", fp.rows == 1),
            ),
            fp.volume >= dst.valid_rows,
        ),
    )
    apart = (Apart(dst, (src,), same_start_is_safe=True), Apart(tmp, (src, offset), only=is_a3))


class TDequantOp(VectorOp):
    """Turn integers back into f32, with one scale and one offset a row: `dst = (src - offset) * scale`."""

    name = "pto.tdequant"
    src = reads()
    scale = reads()
    offset = reads()
    dst = writes()
    rules = require(src.of("int8 int16"), elements(scale, offset, dst, a3="f32"), on_a3(row_major(src, dst)))
    library = require(
        in_vec(src, scale, offset, dst),
        row_major(src, dst),
        signed(src),
        one_type(scale, offset),
        scale.rows >= dst.valid_rows,
        doubtful(same_valid(src, dst), on_a5(scale.valid_rows == dst.valid_rows)),
        on_a5(
            when(
                dst.valid_cols > 64,
                doubtful(
                    advise(
                        "the library stores 64 elements at a time", dst.cols >= round_up(dst.valid_cols, 64)
                    )
                ),
            )
        ),
    )
    apart = (Apart(dst, (src, scale, offset)),)
    stages = (Stages(is_a3, (on_vector(src, dst), *scalar_loop(scale, offset), on_vector(dst))),)
    touches = (Touches(scale, (dst.valid_rows, 1)), Touches(offset, (dst.valid_rows, 1)))


rows, cols = src.valid_rows, src.valid_cols
groups = (rows * (cols // 32)).called("the number of groups")
spare_columns_are_zeroed = src.of("f16 bf16") & (cols < src.cols)


def valid_is(tile: Term, rows: Term | int, cols: Term) -> Rule:
    return (tile.valid_rows == rows) & (tile.valid_cols == cols)


def one_per_column_group(tile: Term) -> Rule:
    return valid_is(tile, rows // 32, cols) & (tile.cols == src.cols)


def one_per_row_group(tile: Term) -> Rule:
    return when(tile.valid_rows == 1, tile.valid_cols == groups, otherwise=valid_is(tile, rows, cols // 32))


def gapless(tile: Term) -> Rule:
    return when(tile.valid_rows != 1, tile.valid_cols == tile.cols)


class TQuantMxOp(VectorOp):
    """Quantise to MXFP8 or MXFP4, in groups of 32 along `grpAxis` that each share one exponent.

    `exp` receives the exponents, `max` each group's largest magnitude, and `scaling` the factors applied.
    `exp_zz` receives the exponents again in the ZZ layout; `tmov` is the newer way to get those.
    For f16, `scaling` holds bf16 values, and so does `max` with OCP's algorithm. With 16 bits, the columns of
    `src` past the valid ones are zeroed.
    """

    name = "pto.tquant.mx"
    src = reads()
    dst = writes()
    exp = writes()
    max = writes()
    scaling = writes()
    exp_zz = optional(writes())
    quant_type = prop(QuantType)
    quant_scale_alg = prop(QuantScaleAlg, "quantScaleAlg", default=QuantScaleAlg.OCP, shown=True)
    store_mode = optional(prop(VecStoreMode, "storeMode"))
    grp_axis = prop(MxGroupAxis, "grpAxis", default=MxGroupAxis.AXIS1, shown=True)
    interleave = prop(BOOL, default=False, shown=True)
    syntax = "ins(%src : !src) outs(%* : !*){attrs}"

    _tiles = (src, dst, exp, max, scaling, exp_zz)
    _interleaved = is_set(interleave)
    _to_fp4 = quant_type == QuantType.MXFP4_E2M1
    _down_columns = require(
        exp_zz.absent,
        rows.multiple_of(32),
        each(max, scaling, rule=one_per_column_group),
        when(_to_fp4 & src.of("f16"), dst.cols.multiple_of(32)),
        when(
            _interleaved,
            src.of("f16 bf16"),
            rows.multiple_of(64),
            src.rows.multiple_of(64),
            valid_is(exp, rows // 64, 2 * cols),
            exp.rows == src.rows // 64,
            exp.cols == round_up(2 * src.cols, 32),
            otherwise=one_per_column_group(exp),
        ),
    )
    _unrolled = described(
        src,
        "over 1024 elements, in whole runs of 256",
        (src.volume > 1024) & src.volume.multiple_of(256) & (rows * cols).multiple_of(256),
    )
    writes_factors_twice = src.of("f32") & (exp.rows == 1) & (grp_axis == MxGroupAxis.AXIS1) & _unrolled
    _flat_exponents = require(
        cols == src.cols,
        when(
            src.of("f32"),
            scaling.volume >= round_up(groups, 64),
            when(_unrolled, scaling.volume >= round_up(2 * groups, 64)),
            otherwise=(quant_scale_alg == QuantScaleAlg.OCP, scaling.volume >= round_up(groups, 128)),
        ),
    )
    _along_rows = require(
        ~_interleaved,
        cols.multiple_of(32),
        each(exp, max, scaling, rule=one_per_row_group),
        each(max, scaling, rule=gapless),
        when(~_to_fp4, dst.cols == src.cols),
        when(exp.rows == 1, _flat_exponents, otherwise=(exp.valid_rows != 1, src.of("f32"))),
    )
    rules = require(
        is_a5,
        in_vec(*_tiles),
        nd(*_tiles),
        quant_type.among(QuantType.MXFP8, QuantType.MXFP4_E2M1),
        src.of("f16 bf16 f32"),
        same_dtype(src, max, scaling),
        elements(exp, exp_zz, a3="int8"),
        each(src, dst, exp, max, scaling, rule=lambda tile: known(tile.valid)),
        rows > 0,
        cols > 0,
        dst.valid_rows == rows,
        when(
            _to_fp4,
            src.of("f16 bf16"),
            dst.of("f4E2M1x2"),
            cols == 2 * dst.valid_cols,
            src.cols == 2 * dst.cols,
            otherwise=(dst.of("int8"), dst.valid_cols == cols),
        ),
        when(grp_axis == MxGroupAxis.AXIS0, _down_columns, otherwise=_along_rows),
        when(
            exp_zz.present,
            store_mode.present,
            quant_scale_alg == QuantScaleAlg.OCP,
            known(exp_zz.valid),
            exp_zz.valid_rows * exp_zz.valid_cols == groups,
            otherwise=store_mode.absent,
        ),
        # The zeros are stored in whole registers of 128 elements.
        when(
            spare_columns_are_zeroed & as_term(128).multiple_of(src.cols),
            (rows * src.cols).multiple_of(128),
        ),
    )
    apart = (
        Apart(dst, (src,)),
        Apart(exp, (src, dst)),
        Apart(max, (src, dst, exp)),
        Apart(scaling, (src, dst, exp, max)),
        Apart(exp_zz, (src, dst, exp, max, scaling)),
    )
    library = require(no_such_call("with exp_zz; pack the exponents with pto.tmov", exp_zz.absent))
    touches = (Touches(scaling, Part.WHOLE, only=writes_factors_twice),)

    def effects(self, arch: Arch) -> Iterator[Effect]:
        source, *outputs = self.accesses(arch)
        if self._fact(spare_columns_are_zeroed, arch):
            height, used = self._fact(rows, arch), self._fact(cols, arch)
            padding = Rectangle(0, used, height, self.src.type.shape[1] - used)
            yield source._replace(mode=AccessMode.WRITE, extent=padding)
        yield from (source, *outputs)
