"""Elementwise ops on a tile and a scalar, which first takes the tile's element type."""

from typing import Any

import numpy as np

from ptodialect.executor.arithmetic import divide, power
from ptodialect.executor.declarations import is_tile
from ptodialect.executor.elements import as_element
from ptodialect.executor.registry import Like, Out, Valid, semantics


@semantics("pto.texpands")
def texpands(scalar: Any, dst: Out) -> None:
    dst[...] = as_element(scalar, dst.dtype)


@semantics("pto.tadds")
def tadds(src: Like, scalar: Any, dst: Valid) -> None:
    np.add(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tsubs")
def tsubs(src: Like, scalar: Any, dst: Valid) -> None:
    np.subtract(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tmuls")
def tmuls(src0: Like, scalar: Any, dst: Valid) -> None:
    np.multiply(src0, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tdivs")
def tdivs(src: Like, scalar: Any, dst: Valid) -> None:
    divide(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tdivs", when=lambda op: is_tile(op.scalar.type))
def tdivs_by_tile(src: Any, scalar: Like, dst: Valid) -> None:
    divide(as_element(src, dst.dtype), scalar, out=dst)


@semantics("pto.tmaxs")
def tmaxs(src: Like, scalar: Any, dst: Valid) -> None:
    np.maximum(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tmins")
def tmins(src: Like, scalar: Any, dst: Valid) -> None:
    np.minimum(src, as_element(scalar, dst.dtype), out=dst)


@semantics("pto.tfmods")
def tfmods(src: Like, scalar: Any, dst: Valid) -> None:
    np.fmod(src, as_element(scalar, dst.dtype), out=dst)


@semantics(
    "pto.trems", note="The result has the sign of the scalar, as the ISA manual says; the simulator differs."
)
def trems(src: Like, scalar: Any, dst: Valid) -> None:
    np.remainder(src, as_element(scalar, dst.dtype), out=dst)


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
