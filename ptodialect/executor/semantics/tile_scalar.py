"""Elementwise ops on a tile and a scalar, which first takes the tile's element type."""

from typing import Any

import numpy as np

from ptodialect.executor.arithmetic import divide, fmod, power, remainder, remainder_by_f32, through_f32
from ptodialect.executor.declarations import element_name, is_tile, tile_type
from ptodialect.executor.elements import as_element
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Out, Valid, Whole, semantics
from ptodialect.ir.enums import Space
from ptodialect.ir.target import Arch, arch_of


@semantics("pto.texpands")
def texpands(scalar: Any, dst: Out) -> None:
    dst[...] = as_element(scalar, dst.dtype)


@semantics("pto.texpands", when=lambda op: tile_type(op.dst.type).space is Space.MAT)
def texpands_mat(scalar: Any, dst: Whole) -> None:
    dst[...] = as_element(scalar, dst.dtype)


def _has_static_gaps(op: Any) -> bool:
    tile = tile_type(op.dst.type)
    return arch_of(op) is Arch.A3 and tile.space is Space.VEC and tile.valid[1] not in (None, tile.shape[1])


@semantics("pto.texpands", when=_has_static_gaps)
def texpands_in_one_run(scalar: Any, dst: Tile) -> None:
    dst.flat[: dst.rows * dst.cols] = as_element(scalar, dst.dtype)


@semantics("pto.tadds")
def tadds(src: Like, scalar: Any, dst: Valid) -> None:
    np.add(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tsubs")
def tsubs(src: Like, scalar: Any, dst: Valid) -> None:
    np.subtract(src, as_element(scalar, dst.dtype), out=dst)


def _negates_as_f32(op: Any) -> bool:
    return arch_of(op) is Arch.A3 and element_name(op.dst.type) in ("i32", "si32")


@semantics("pto.tsubs", when=_negates_as_f32)
def tsubs_by_f32(src: Like, scalar: Any, dst: Valid) -> None:
    np.add(src, through_f32(-int(as_element(scalar, dst.dtype))), out=dst)


@semantics("pto.tmuls")
def tmuls(src0: Like, scalar: Any, dst: Valid) -> None:
    np.multiply(src0, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tdivs")
def tdivs(src: Like, scalar: Any, dst: Valid) -> None:
    divide(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tdivs", when=lambda op: is_tile(op.scalar.type))
def tdivs_by_tile(src: Any, scalar: Like, dst: Valid) -> None:
    divide(as_element(src, dst.dtype), scalar, out=dst)


@semantics(
    "pto.tdivs",
    when=lambda op: arch_of(op) is Arch.A3 and is_tile(op.src.type) and element_name(op.dst.type)[0] == "f",
    note="In place, A2/A3 multiplies floats by the scalar's reciprocal.",
)
def tdivs_a3(src: Like, scalar: Any, dst: Valid) -> None:
    divisor = as_element(scalar, dst.dtype)
    if np.may_share_memory(src, dst) and src.ctypes.data == dst.ctypes.data:
        np.multiply(src, dst.dtype.type(1 / np.float32(divisor)), out=dst)
    else:
        np.divide(src, divisor, out=dst)


@semantics("pto.tmaxs")
def tmaxs(src: Like, scalar: Any, dst: Valid) -> None:
    np.maximum(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tmins")
def tmins(src: Like, scalar: Any, dst: Valid) -> None:
    np.minimum(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tfmods")
def tfmods(src: Like, scalar: Any, dst: Valid) -> None:
    fmod(src, as_element(scalar, dst.dtype), out=dst)


@semantics(
    "pto.trems", note="Floats take `a - floor(a / b) * b` with each step rounded to f32, as a device does."
)
def trems(src: Like, scalar: Any, dst: Valid, arch: Arch) -> None:
    divisor = as_element(scalar, dst.dtype)
    if arch is Arch.A3 and dst.dtype == np.int32:
        remainder_by_f32(src, divisor, out=dst)
    else:
        remainder(src, divisor, out=dst, mends_sign=arch is Arch.A3)


@semantics("pto.tpows")
def tpows(src: Like, scalar: Any, dst: Valid) -> None:
    power(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tands")
def tands(src: Like, scalar: Any, dst: Valid) -> None:
    np.bitwise_and(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tors")
def tors(src: Like, scalar: Any, dst: Valid) -> None:
    np.bitwise_or(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.txors")
def txors(src: Like, scalar: Any, dst: Valid) -> None:
    np.bitwise_xor(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tshls")
def tshls(src: Like, scalar: Any, dst: Valid) -> None:
    np.left_shift(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tshrs")
def tshrs(src: Like, scalar: Any, dst: Valid) -> None:
    np.right_shift(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.taxpy")
def taxpy(src: Like, scalar: Any, dst: Valid) -> None:
    dst[...] = src.astype(np.float32) * np.float32(scalar) + dst.astype(np.float32)


@semantics("pto.tlrelu")
def tlrelu(src: Like, slope: Any, dst: Valid) -> None:
    dst[...] = np.where(src > 0, src, src * as_element(slope, dst.dtype))


@semantics("pto.taddsc")
def taddsc(src0: Like, scalar: Any, src1: Like, dst: Valid) -> None:
    dst[...] = src0 + as_element(scalar, dst.dtype) + src1


@semantics("pto.tsubsc")
def tsubsc(src0: Like, scalar: Any, src1: Like, dst: Valid) -> None:
    dst[...] = src0 - as_element(scalar, dst.dtype) + src1


@semantics("pto.tsubsc", when=_negates_as_f32)
def tsubsc_by_f32(src0: Like, scalar: Any, src1: Like, dst: Valid) -> None:
    dst[...] = src0 + through_f32(-int(as_element(scalar, dst.dtype))) + src1
