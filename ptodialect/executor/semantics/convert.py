"""Conversion between element types."""

from typing import Any

import numpy as np

from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.ir.enums import RoundMode


@semantics("pto.tcvt")
def tcvt(src: Like, dst: Valid, rmode: RoundMode) -> None:
    if dst.dtype.kind in "iu" and src.dtype.kind not in "iu":
        ways: Any = {
            "ROUND": lambda s: np.trunc(s + np.copysign(0.5, s)),
            "TRUNC": np.trunc,
            "FLOOR": np.floor,
            "CEIL": np.ceil,
        }
        src = ways.get(rmode, np.rint)(src.astype(np.float64)).astype(np.int64)
    dst[...] = src
