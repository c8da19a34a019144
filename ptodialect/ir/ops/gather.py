"""Gathers and scatters from one tile to another."""

from ptodialect.edits import DICTIONARY, TYPE, VALUE, Rewrite
from ptodialect.ir.effects import Part
from ptodialect.ir.enums import CmpMode, MaskPattern, Pipe
from ptodialect.ir.fields import operand, optional, prop, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.kinds import I32, SCALAR, TILE, UNSIGNED
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp, unsigned_allowed
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.ops.stages import (
    ISSUED_IN_ORDER,
    TO_SCALAR,
    TO_VECTOR,
    Stages,
    Touches,
    on_scalar,
    on_vector,
    scalar_loop,
)
from ptodialect.ir.ops.vector_demands import no_such_call, row_bytes, valid_row_bytes
from ptodialect.ir.ops.vector_words import ALL_NUMBERS, NUMBERS, NUMBERS_AND_INT8, REPEAT_BYTES
from ptodialect.ir.properties import STRING
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    doubtful,
    is_a3,
    is_a5,
    on_a3,
    on_a5,
    possibly,
    require,
    surely,
    when,
)
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.terms import Rule, Term
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    combinations,
    each,
    elements,
    full_precision,
    in_vec,
    round_up,
    row_major,
    same_dtype,
    same_valid,
    vector_tiles,
)
from ptodialect.ir.syntax.template import one_of
from ptodialect.ir.versions import UNDATED, Allowed, Doubted, Dropped, Obsolete, Unread, from_version, named

MASK_FORM = "ins(%src, {maskPattern = ##mask_pattern} : !src[?, #axis?]) outs(%dst : !dst){attrs}"


class Maskable(VectorOp):
    mask_pattern = optional(prop(MaskPattern, "maskPattern"))
    axis = optional(prop(STRING))
    rules = require(when(mask_pattern.present, axis.present, axis.among("row", "col"), otherwise=axis.absent))


period = choose(
    (Maskable.mask_pattern == MaskPattern.P1111, 1),
    (Maskable.mask_pattern.among(MaskPattern.P0101, MaskPattern.P1010), 2),
    otherwise=4,
).called("the pattern's period")


def thinned(whole: Term, picked: Term) -> Rule:
    """A mask keeps one element in each period, along the rows or down the columns."""
    return when(
        Maskable.axis == "row",
        whole.valid_rows == picked.valid_rows,
        whole.valid_cols == picked.valid_cols * period,
        otherwise=(whole.valid_cols == picked.valid_cols, whole.valid_rows == picked.valid_rows * period),
    )


def full_width(*tiles: Term) -> Rule:
    return each(*tiles, rule=lambda tile: tile.valid_cols == tile.cols)


class TGatherOp(Maskable):
    """Pick elements of a tile, in one of three ways.

    With `indices`, `dst[i, j]` is the element at that position of the flattened `src`. With `maskPattern`,
    `dst` keeps one element in every one, two or four along `axis`. With `k_value`, `dst` lists the positions,
    counted from `offset`, of the elements that compare with it as `cmpMode` says, and `cdst` counts them.
    """

    name = "pto.tgather"
    src = reads()
    dst = writes()
    cdst = optional(writes())
    indices = optional(reads())
    tmp = optional(scratch(only=is_a3 & (cdst.present | (src.bits == 16))))
    k_value = optional(operand(SCALAR | UNSIGNED))
    cmp_mode = optional(prop(CmpMode, "cmpMode"))
    offset = optional(prop(I32))
    syntax = one_of(
        "ins(%src, %indices[?, %tmp?] : !*) outs(%dst : !*){attrs}",
        "ins(%src, %k_value[?, %tmp?] : !*) outs(%dst, %cdst : !*){attrs}",
        MASK_FORM,
    )

    _by_mask = require(
        each(cdst, indices, tmp, k_value, rule=lambda other: other.absent),
        in_vec(src, dst),
        row_major(src, dst),
        on_a3(full_precision(src, dst), surely(src.itemsize.among(2, 4))),
        on_a5(elements(src, dst, a3=f"{ALL_NUMBERS} fp8 hif8")),
        surely(dst.itemsize == src.itemsize),
        full_width(dst),
        thinned(src, dst),
    )
    _by_comparison = require(
        each(cdst, k_value, rule=lambda needed: needed.present),
        needs_scratch(),
        indices.absent,
        vector_tiles(src, dst, cdst, tmp),
        elements(src, a3="int32 f16 f32", a5="int16 int32 f16 f32"),
        same_dtype(src, k_value),
        dst.of("int32"),
        same_dtype(dst, cdst),
        cmp_mode.among(CmpMode.EQ, CmpMode.GT),
        on_a3(when(src.of("int32"), cmp_mode == CmpMode.EQ)),
    )
    _by_index = require(
        indices.present,
        same_dtype(src, dst),
        relaxed(
            "0.77",
            "of bf16",
            elements(src, a3=NUMBERS, a5=f"{NUMBERS_AND_INT8} fp8"),
            to=elements(src, a3=NUMBERS, a5=f"{ALL_NUMBERS} fp8"),
        ),
        elements(indices, a3="int32", a5="int16 int32"),
        full_width(dst, indices),
        full_precision(tmp),
        on_a3(needs_scratch(), same_dtype(indices, tmp), same_valid(indices, tmp)),
    )
    rules = require(
        when(
            Maskable.mask_pattern.present,
            _by_mask,
            otherwise=when(cdst.present | k_value.present, _by_comparison, otherwise=_by_index),
        )
    )
    history = (
        Obsolete(
            "0.56",
            "with a mask pattern and no axis",
            Maskable.mask_pattern.present & Maskable.axis.absent,
            instead='write `, "row"` after the type of src',
            fix=Rewrite(
                rf"pto\.tgather ins \( {VALUE} , {DICTIONARY} : {TYPE}(?P<axis>) \)", {"axis": ', "row"'}
            ),
        ),
        Allowed(
            "0.70",
            "by index without tmp on A2/A3",
            is_a3 & indices.present & tmp.absent,
            earliest=UNDATED,
            instead="add a tile like indices as the third operand; "
            "leaving it out is also an old spelling, which left ptoas by 0.24",
        ),
        unsigned_allowed(k_value),
        Allowed(
            "0.70",
            "by comparison without tmp",
            k_value.present & tmp.absent,
            earliest=UNDATED,
            instead="add a scratch tile as the third operand",
        ),
        Dropped(
            "0.77",
            "on A2/A3 with indices of another valid shape than dst",
            is_a3 & indices.present & (indices.valid != dst.valid),
            earliest=UNDATED,
        ),
        Doubted(
            "0.77",
            "on A5 with signed positions and counts",
            is_a5 & cdst.present & ~dst.of("ui32"),
            earliest=UNDATED,
            instead="give dst and cdst the element type ui32",
        ),
        Unread("0.77", "with a tile as k_value", k_value.is_a(TILE)),
    )
    library = require(
        in_vec(src, dst, indices),
        no_such_call(
            "with a scalar k_value",
            special_case(k_value.present & from_version("0.77"), usually=k_value.absent),
        ),
        doubtful(
            advise(
                "ptoas leaves the axis out of its call, which then picks along rows", Maskable.axis == "row"
            )
        ),
        when(
            indices.present,
            row_major(dst, indices),
            indices.rows >= dst.valid_rows,
            indices.cols >= dst.valid_cols,
            no_such_call("without tmp", tmp.present | from_version("0.70")),
            on_a3(when(src.bits == 16, tmp.volume >= dst.valid_rows * dst.cols)),
            on_a5(when(src.bits == 32, indices.bits == 32), when(src.bits == 8, indices.bits == 16)),
        ),
    )
    apart = (
        Apart(dst, (src,), same_start_is_safe=Maskable.mask_pattern.present & (dst.cols <= src.cols)),
        Apart(dst, (indices,), same_start_is_safe=row_bytes(dst) <= row_bytes(indices)),
        Apart(cdst, (src,)),
        Apart(tmp, (src,), only=is_a3),
    )
    stages = (
        Stages(
            is_a3 & cdst.present,
            (
                on_scalar(tmp),
                *TO_VECTOR,
                *TO_SCALAR,
                on_vector(src, tmp, dst),
                on_scalar(cdst),
                ISSUED_IN_ORDER,
            ),
        ),
    )
    touches = (Touches(src, Part.SOME, only=indices.present), Touches(dst, Part.SOME, only=cdst.present))


class TGatherBOp(VectorOp):
    """Gather 32-byte blocks from `src`, each at the byte offset that an element of `offsets` holds."""

    name = "pto.tgatherb"
    src = reads()
    offsets = reads()
    dst = writes()
    rules = require(
        full_precision(src, offsets, dst),
        surely(dst.itemsize.among(1, 2, 4)),
        on_a3(row_major(dst), when(dst.itemsize == 1, ~named("0.61", "0.62"))),
    )
    _blocks = ceil_div(valid_row_bytes(dst), BLOCK_BYTES)
    history = (
        Dropped(
            "0.77",
            "on A2/A3 with offsets of this valid shape",
            is_a3 & ((offsets.valid_rows != dst.valid_rows) | (offsets.valid_cols != round_up(_blocks, 8))),
            earliest=UNDATED,
            instead="give each valid row of dst one offset for every 32 bytes, filled up to a multiple of 8",
        ),
    )
    library = require(
        in_vec(src, offsets, dst),
        row_major(offsets, dst),
        offsets.bits == 32,
        offsets.rows >= dst.valid_rows,
        offsets.cols >= _blocks,
        on_a3(
            doubtful(
                advise(
                    "the library fetches eight blocks at a time",
                    valid_row_bytes(dst).multiple_of(REPEAT_BYTES),
                )
            )
        ),
    )
    apart = (Apart(dst, (src, offsets)),)
    touches = (Touches(src, Part.SOME), Touches(offsets, (dst.valid_rows, _blocks)))


class TScatterOp(Maskable):
    """Spread the elements of `src` over `dst`.

    With `indexes`, each goes to that position of the flattened `dst`. With `maskPattern`, they go to one
    place in every one, two or four along `axis`. The rest of `dst` is zeroed.
    """

    name = "pto.tscatter"
    src = reads()
    dst = writes()
    indexes = optional(reads())
    syntax = one_of("ins(%src, %indexes : !*) outs(%dst : !*){attrs}", MASK_FORM)
    runs_on = choose((is_a3 & indexes.present, Pipe.S), otherwise=Pipe.V)
    rules = require(
        vector_tiles(src, dst, indexes),
        same_dtype(src, dst),
        src.of(ALL_NUMBERS),
        when(
            Maskable.mask_pattern.present,
            indexes.absent,
            thinned(dst, src),
            otherwise=(
                indexes.present,
                combinations((src, indexes), ("int8 int16 f16 bf16", "int16"), ("int32 f32", "int32")),
                same_valid(src, indexes),
                dst.valid_rows >= src.valid_rows,
                dst.valid_cols >= src.valid_cols,
            ),
        ),
    )
    _clears = possibly(Maskable.mask_pattern != MaskPattern.P1111)
    _by_rows = surely(Maskable.axis == "col")
    library = require(
        on_a3(when(_by_rows & _clears, doubtful(advise("the library copies twice as much", src.bits > 8))))
    )
    apart = (Apart(dst, (src, indexes), only=_clears),)
    stages = (
        Stages(is_a3 & _clears & _by_rows, (on_vector(src, dst), *TO_SCALAR, *TO_VECTOR)),
        Stages(is_a3 & _clears, (on_vector(dst), *scalar_loop(src, indexes, dst))),
    )
    touches = (Touches(dst, Part.WHOLE, only=_clears),)
