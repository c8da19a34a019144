"""Element types, by their MLIR names, as NumPy holds them."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

_NUMPY = {
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "index": "int64",
    "i1": "bool",
    **{f"{sign}{bits}": f"int{bits}" for sign in ("i", "si") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    # NumPy has nothing like these, so arrays hold their raw bytes.
    **dict.fromkeys(("!pto.hif8", "!pto.f4E1M2x2", "!pto.f4E2M1x2"), "uint8"),
    "!pto.hif8x2": "uint16",
    "!pto.bf16x2": "uint32",
}
_ML_DTYPES = {
    "bf16": "bfloat16",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2": "float8_e5m2",
    "f8E8M0FNU": "float8_e8m0fnu",
    "!pto.f8E8M0": "float8_e8m0fnu",
}


def is_element(name: str) -> bool:
    return name in _NUMPY or name in _ML_DTYPES


@cache
def dtype_of(name: str) -> DType:
    if name in _NUMPY:
        return np.dtype(_NUMPY[name])
    import ml_dtypes

    dtype: DType = np.dtype(getattr(ml_dtypes, _ML_DTYPES[name]))
    return dtype


def bits(array: Array) -> Array:
    """The same memory as unsigned integers."""
    return array.view(f"u{array.itemsize}")


def as_element(value: Any, dtype: DType) -> Any:
    """A scalar in an element type, wrapping as a C cast does."""
    if type(value) is dtype.type:
        return value
    if isinstance(value, int) and dtype.kind in "iu":
        return np.uint64(value % 2**64).astype(dtype)
    return np.asarray(value).astype(dtype)[()]


def as_scalar(element: Any, name: str) -> Any:
    """An array's element as a scalar of the named type. Integers are Python's."""
    if name == "i1":
        return bool(element)
    dtype = dtype_of(name)
    if dtype.kind in "iu":
        return int(as_element(int(element), dtype))
    return dtype.type(element)


def extreme(dtype: DType, *, highest: bool) -> Any:
    """What `pad = max` and `pad = min` stand for: an infinity where the type has one."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if highest else np.iinfo(dtype).min
    infinity = dtype.type(np.inf if highest else -np.inf)
    if np.isinf(infinity):
        return infinity
    import ml_dtypes

    limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    return limits.max if highest else limits.min
