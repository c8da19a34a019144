"""Conversion between element types."""

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import OpResult, SSAValue

from ptodialect.ir.enums import BLayout, CompactMode, RoundMode, SaturationMode
from ptodialect.ir.fields import default_in_calls, optional, prop, reads, scratch, writes
from ptodialect.ir.hardware import BLOCK_BYTES
from ptodialect.ir.op import Apart
from ptodialect.ir.ops.base import VectorOp
from ptodialect.ir.ops.scratch import needs_scratch
from ptodialect.ir.ops.special_cases import special_case
from ptodialect.ir.ops.vector_demands import valid_row_bytes, walked_by_rows
from ptodialect.ir.ops.vector_words import REPEAT_BYTES
from ptodialect.ir.rules.logic import (
    advise,
    choose,
    described,
    doubtful,
    is_a3,
    known,
    on_a3,
    on_a5,
    possibly,
    require,
    surely,
    when,
)
from ptodialect.ir.rules.relaxed import relaxed
from ptodialect.ir.rules.surroundings import Behind, declared
from ptodialect.ir.rules.terms import Ref, Rule, Term, Test
from ptodialect.ir.rules.vocabulary import (
    ceil_div,
    combinations,
    dst,
    full_precision,
    in_vec,
    larger,
    nd,
    nz,
    row_major,
    same_shape,
    same_valid,
    smaller,
    src,
    vector_tiles,
)
from ptodialect.ir.versions import from_version

A5_LOW_PRECISION_PAIRS = (
    ("f32", "fp8 hif8"),
    ("f16", "hif8"),
    ("bf16", "fp4"),
    ("fp8 hif8", "f32"),
    ("fp4", "bf16"),
)


_I8, _I16, _I32, _I64 = (f"i{bits} si{bits}" for bits in (8, 16, 32, 64))
_A3_PAIRS = (
    ("f32", f"f16 bf16 f32 {_I16} {_I32} {_I64}"),
    ("f16", f"f32 int4 int8 {_I16} {_I32}"),
    ("bf16", f"f32 {_I32}"),
    ("int4 int8", "f16"),
    (_I16, "f16 f32"),
    (_I32, f"f16 f32 {_I16} {_I64}"),
    (_I64, f"f32 {_I32}"),
)
_A5_PAIRS = (
    ("f32", f"f16 bf16 f32 {_I16} {_I32} {_I64}"),
    ("f16", f"f32 int8 {_I16} {_I32}"),
    ("bf16", f"f16 f32 {_I32}"),
    (_I8, f"f16 {_I16} {_I32}"),
    ("ui8", "f16 ui16"),
    (_I16, "f16 f32 ui8 int32"),
    (_I32, f"f32 ui8 int16 {_I64}"),
    ("ui32", "ui8 int16"),
    (_I64, f"f32 {_I32}"),
    *A5_LOW_PRECISION_PAIRS,
)


def _is_lowered_subview(value: SSAValue) -> bool:
    return (
        isinstance(value, OpResult)
        and value.op.name == "pto.alloc_tile"
        and value.op.attributes.get("pto.view_semantics") == StringAttr("subview")
    )


def lowered_subview(tile: Term) -> Rule:
    """ptoas turns a subview into a marked allocation that keeps the shape of the whole."""
    return Test("a lowered subview", bool, Behind("{}", _is_lowered_subview, tile), evident=True)


def unpacks_to(packed: Term, wide: Term, *extents: str) -> Rule:
    """An fp4 tile counts bytes: along its lines, it has half the extent of the same values unpacked."""
    (rows, wide_rows), (cols, wide_cols) = ((getattr(packed, e), getattr(wide, e)) for e in extents)
    return when(
        packed.blayout == BLayout.ROW_MAJOR,
        wide_rows == rows,
        wide_cols == 2 * cols,
        otherwise=(wide_rows == 2 * rows, wide_cols == cols),
    )


def same_extents(plain: Rule, *extents: str) -> Rule:
    return special_case(
        src.of("fp4"),
        unpacks_to(src, dst, *extents),
        usually=special_case(dst.of("fp4"), unpacks_to(dst, src, *extents), usually=plain),
    )


_FP4_TO_FP8 = ("f4E2M1x2", "f8E4M3FN")
_widens_fp4 = described("the conversion", "from f4E2M1x2 to f8E4M3FN", combinations((src, dst), _FP4_TO_FP8))
# It is exact, and may write NZ. The two tiles may differ in their padding.
_WIDENED_FP4 = require(
    in_vec(src, dst),
    nd(src),
    src.compact == CompactMode.NULL,
    src.cols.multiple_of(BLOCK_BYTES),
    when(
        row_major(dst),
        nd(dst),
        dst.compact == CompactMode.NULL,
        otherwise=(nz(dst), dst.fractal == 512, dst.rows.multiple_of(16)),
    ),
    *(known(declared(tile).valid_cols) for tile in (src, dst)),
)


def _scratch_bytes() -> Term:
    """A2/A3 wraps through 32-bit integers, up to 255 repeats of 64 elements at a time."""
    rows, cols = dst.valid_rows, dst.valid_cols
    repeats = cols // 64
    rest = cols - repeats * 64
    whole = 256 * smaller(repeats, 255)
    ragged = BLOCK_BYTES * ((smaller(rows, 255) - 1) * (src.cols // 8) + ceil_div(rest, 8))
    lanes = smaller(cols, 64)
    widened = BLOCK_BYTES * ceil_div(lanes, 8)
    return choose(
        (cols == 0, 0),
        (src.of("f16") & dst.of("int8"), larger(widened, BLOCK_BYTES * ceil_div(lanes, 16) + 128)),
        (src.of("f16"), widened),
        (rows == 0, 0),
        (rest == 0, whole),
        otherwise=larger(whole, ragged),
    ).called("the scratch that this conversion uses")


SATURATES_SINCE = "0.63"
"""The version from which a conversion with no `satmode` saturates."""
_WRAPPING = "f32 to int16, or f16 to int16 or int8, without saturation"
_may_wrap = described(
    "the conversion",
    _WRAPPING,
    possibly(Ref("sat_mode") == SaturationMode.OFF)
    & combinations((src, dst), ("f32", "int16"), ("f16", "int16 int8")),
)
_wraps = described(
    "the conversion", _WRAPPING, _may_wrap & (Ref("sat_mode").present | ~from_version(SATURATES_SINCE))
)
# A2/A3 converts the whole repeats of every row before the rest of any.
_in_two_passes = surely(
    is_a3
    & (dst.valid_rows > 1)
    & (valid_row_bytes(src) > REPEAT_BYTES)
    & ~valid_row_bytes(src).multiple_of(REPEAT_BYTES)
)


class TCvtOp(VectorOp):
    """Convert elements to the type of `dst`, rounding by `rmode`. Integers wrap unless `satmode` is ON.

    With no `satmode` it saturates since ptoas 0.63, and wraps before. A call in Python writes OFF by default.
    """

    name = "pto.tcvt"
    src = reads()
    tmp = optional(scratch(only=is_a3 & _may_wrap))
    dst = writes()
    rmode = prop(RoundMode, default=RoundMode.CAST_RINT, shown=True)
    sat_mode = default_in_calls(SaturationMode.OFF, optional(prop(SaturationMode, spelled="satmode")))
    syntax = "ins(%*{attrs} : !*) outs(%dst : !*)"

    rules = require(
        on_a3(full_precision(src, dst)),
        on_a5(
            when(
                src.of("low_precision") | dst.of("low_precision"),
                relaxed(
                    "0.72",
                    "from f4E2M1x2 to f8E4M3FN",
                    combinations((src, dst), *A5_LOW_PRECISION_PAIRS),
                    to=combinations((src, dst), *A5_LOW_PRECISION_PAIRS, _FP4_TO_FP8)
                    & when(_widens_fp4, _WIDENED_FP4),
                ),
            )
        ),
        special_case(
            surely(lowered_subview(src) | lowered_subview(dst) | _widens_fp4),
            usually=same_extents(same_shape(src, dst), "rows", "cols"),
        ),
        same_extents(same_valid(src, dst), "valid_rows", "valid_cols"),
        vector_tiles(tmp),
        on_a3(
            when(
                _wraps,
                when(tmp.present, known(dst.valid), known(tmp.nbytes), tmp.nbytes >= _scratch_bytes()),
                needs_scratch(known(dst.valid)),
            )
        ),
    )
    _demands = require(
        when(
            is_a3,
            advise("the library does nothing for another pair", combinations((src, dst), *_A3_PAIRS)),
            otherwise=combinations((src, dst), *_A5_PAIRS),
        ),
        walked_by_rows(dst, src),
        doubtful(
            when(
                dst.of("fp8"),
                advise(
                    "the library always rounds to nearest even here",
                    rmode.among(RoundMode.NONE, RoundMode.RINT, RoundMode.CAST_RINT),
                ),
            ),
            when(
                dst.of("low_precision"),
                advise(
                    "the library does not pass the mode on here; clamp the values first",
                    sat_mode == SaturationMode.OFF,
                ),
            ),
            when(
                rmode == RoundMode.ODD,
                advise("no other conversion rounds to odd", src.of("f32") & dst.of("f16")),
            ),
        ),
    )
    library = require(in_vec(src, dst), special_case(_widens_fp4, usually=_demands))
    apart = (
        Apart(
            dst,
            (src,),
            same_start_is_safe=(dst.bits == src.bits) | ((dst.bits < src.bits) & ~_in_two_passes),
        ),
    )
