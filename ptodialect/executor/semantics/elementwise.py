"""Ops that compute each element of the destination from the same element of each source."""

from typing import Any

import numpy as np

from ptodialect.executor.arithmetic import divide, fmod, power, remainder, remainder_by_f32, through_f32
from ptodialect.executor.declarations import element_name
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.ir.target import Arch, arch_of


@semantics("pto.tadd")
def tadd(src0: Like, src1: Like, dst: Valid) -> None:
    np.add(src0, src1, out=dst)


@semantics("pto.tsub")
def tsub(src0: Like, src1: Like, dst: Valid) -> None:
    np.subtract(src0, src1, out=dst)


@semantics("pto.tmul")
def tmul(src0: Like, src1: Like, dst: Valid) -> None:
    np.multiply(src0, src1, out=dst)


@semantics("pto.tdiv")
def tdiv(src0: Like, src1: Like, dst: Valid) -> None:
    divide(src0, src1, out=dst)


@semantics("pto.tmax")
def tmax(src0: Like, src1: Like, dst: Valid) -> None:
    np.maximum(src0, src1, out=dst)


@semantics("pto.tmin")
def tmin(src0: Like, src1: Like, dst: Valid) -> None:
    np.minimum(src0, src1, out=dst)


_STEPWISE = "Floats take `a - whole(a / b) * b` in steps of f32. Only A5's high precision is exact."


def _is_exact(op: Any) -> bool:
    precise = op.precision_type.name == "HIGH_PRECISION"
    return precise and arch_of(op) is Arch.A5 and element_name(op.dst.type) == "f32"


@semantics("pto.tfmod", given={"exact": _is_exact}, note=_STEPWISE)
def tfmod(src0: Like, src1: Like, dst: Valid, exact: bool) -> None:
    (np.fmod if exact else fmod)(src0, src1, out=dst)


@semantics("pto.trem", given={"exact": _is_exact}, note=_STEPWISE)
def trem(src0: Like, src1: Like, dst: Valid, exact: bool, arch: Arch) -> None:
    if arch is Arch.A3 and dst.dtype == np.int32:
        divisor = src1.astype(np.float32)
        remainder_by_f32(src0, through_f32(src1), out=dst)
        src1.view(np.float32)[...] = divisor
    else:
        (np.remainder if exact else remainder)(src0, src1, out=dst)


@semantics("pto.tand")
def tand(src0: Like, src1: Like, dst: Valid) -> None:
    np.bitwise_and(src0, src1, out=dst)


@semantics("pto.tor")
def tor(src0: Like, src1: Like, dst: Valid) -> None:
    np.bitwise_or(src0, src1, out=dst)


@semantics("pto.txor")
def txor(src0: Like, src1: Like, dst: Valid) -> None:
    np.bitwise_xor(src0, src1, out=dst)


@semantics("pto.tshl")
def tshl(src0: Like, src1: Like, dst: Valid) -> None:
    np.left_shift(src0, src1, out=dst)


@semantics("pto.tshr")
def tshr(src0: Like, src1: Like, dst: Valid) -> None:
    np.right_shift(src0, src1, out=dst)


@semantics("pto.taddrelu")
def taddrelu(src0: Like, src1: Like, dst: Valid) -> None:
    np.maximum(src0 + src1, 0, out=dst)


@semantics("pto.tprelu")
def tprelu(src0: Like, src1: Like, dst: Valid) -> None:
    dst[...] = np.where(src0 > 0, src0, src0 * src1)


@semantics("pto.tpow")
def tpow(base: Like, exp: Like, dst: Valid) -> None:
    power(base, exp, out=dst)


@semantics("pto.taddc")
def taddc(src0: Like, src1: Like, src2: Like, dst: Valid) -> None:
    dst[...] = src0 + src1 + src2


@semantics("pto.tsubc")
def tsubc(src0: Like, src1: Like, src2: Like, dst: Valid) -> None:
    dst[...] = src0 - src1 + src2


@semantics("pto.tneg")
def tneg(src: Like, dst: Valid) -> None:
    np.negative(src, out=dst)


@semantics("pto.tnot")
def tnot(src: Like, dst: Valid) -> None:
    np.invert(src, out=dst)


@semantics("pto.tabs")
def tabs(src: Like, dst: Valid) -> None:
    np.abs(src, out=dst)


@semantics("pto.texp")
def texp(src: Like, dst: Valid) -> None:
    np.exp(src, out=dst)


@semantics("pto.tlog")
def tlog(src: Like, dst: Valid) -> None:
    np.log(src, out=dst)


@semantics("pto.tsqrt")
def tsqrt(src: Like, dst: Valid) -> None:
    np.sqrt(src, out=dst)


@semantics("pto.trecip")
def trecip(src: Like, dst: Valid) -> None:
    np.reciprocal(src, out=dst)


@semantics("pto.trsqrt", note="Rounds the root first. Without `tmp`, A2/A3 only estimates it.")
def trsqrt(src: Like, dst: Valid) -> None:
    np.reciprocal(np.sqrt(src), out=dst)


@semantics("pto.trelu")
def trelu(src: Like, dst: Valid) -> None:
    np.maximum(src, 0, out=dst)
