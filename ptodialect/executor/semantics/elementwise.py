"""Ops that compute each element of the destination from the same element of each source."""

from typing import Any

import numpy as np

from ptodialect.executor.elements import as_element
from ptodialect.executor.registry import Like, Valid, semantics


@semantics("pto.tadd")
def tadd(src0: Like, src1: Like, dst: Valid) -> None:
    np.add(src0, src1, out=dst)


@semantics("pto.tmul")
def tmul(src0: Like, src1: Like, dst: Valid) -> None:
    np.multiply(src0, src1, out=dst)


@semantics("pto.texp")
def texp(src: Like, dst: Valid) -> None:
    np.exp(src, out=dst)


@semantics("pto.tadds")
def tadds(src: Like, scalar: Any, dst: Valid) -> None:
    np.add(src, as_element(scalar, dst.dtype), out=dst)
