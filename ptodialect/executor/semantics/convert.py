"""Conversion between element types."""

from math import isfinite
from typing import Any, cast

import numpy as np

from ptodialect.diagnostics import hint, warning
from ptodialect.executor import rounding
from ptodialect.executor.declarations import element_dtype, element_name
from ptodialect.executor.elements import Array, DType
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.registry import Like, Valid, semantics
from ptodialect.executor.remarks import remarks
from ptodialect.executor.sanitizer.shadow import is_on_shadow
from ptodialect.ir.enums import RoundMode, SaturationMode
from ptodialect.ir.ops.convert import SATURATES_SINCE
from ptodialect.ir.target import Arch, arch_of
from ptodialect.ir.versions import HOW_TO_NAME, Version, may_predate, version_of

_HIF8 = "!pto.hif8"
_SATURABLE = {
    "f16",
    "bf16",
    "f32",
    *(f"{sign}i{bits}" for sign in ("", "s", "u") for bits in (8, 16, 32, 64)),
}
_SMALL_FLOATS = ("f16", "bf16", "f8E4M3FN", "f8E5M2")
# On a small tile, converting these at every call would cost as much as the arithmetic.
_HALF_A_PLACE, _SHIFT = np.array(0x8000, np.uint32), np.array(16, np.uint32)
_BF16_BITS = np.dtype(np.uint16)


def _pair(op: Any) -> tuple[str, str]:
    return element_name(op.src.type), element_name(op.dst.type)


def _mode(op: Any) -> RoundMode:
    """The rounding that the library picks for the op's `rmode`."""
    pair, mode = _pair(op), op.rmode
    if pair[1] in ("f8E4M3FN", "f8E5M2") or (pair[1] == "f16" and pair[0] in ("i32", "si32")):
        return RoundMode.RINT
    return RoundMode.NONE if mode is RoundMode.ODD and pair != ("f32", "f16") else cast(RoundMode, mode)


def _asks_to_saturate(op: Any) -> bool:
    if op.sat_mode is None:
        return version_of(op) >= Version.of(SATURATES_SINCE)
    return op.sat_mode is SaturationMode.ON


def _saturates(op: Any) -> bool:
    return _asks_to_saturate(op) or _cannot_wrap(op)


def _cannot_wrap(op: Any) -> bool:
    """Unless it is given scratch, A2/A3 turns saturation off only for the pairs that can wrap at 16 bits."""
    src, dst = element_dtype(op.src.type), element_dtype(op.dst.type)
    to_wide_integers = src.kind not in "iu" and dst.kind in "iu" and dst.itemsize >= 4
    return to_wide_integers and op.tmp is None and arch_of(op) is Arch.A3


def _limits(dtype: DType) -> tuple[float, float]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    largest = float(rounding.float_limits(dtype).max)
    return -largest, largest


class DefaultWatch:
    """Warns, once a run, where the result depends on a `satmode` that no version of ptoas settles."""

    def __init__(self, op: Any) -> None:
        self._dtype, self._mode, self._arch = element_dtype(op.dst.type), _mode(op), arch_of(op)
        self._low, self._high = _limits(self._dtype)
        how = "saturates, as ptoas does" if _saturates(op) else "does not saturate, but ptoas does"
        message = (
            f"{op.name}: a value does not fit in {_pair(op)[1]}, and there is no satmode. This run {how} "
            f"since {SATURATES_SINCE}; name its version"
        )
        self._warning = warning("ptoas-version", op, message, hint(f"give satmode, or {HOW_TO_NAME}"))

    def __call__(self, values: Array) -> None:
        if (
            not values.size
            or self._low <= values.item(values.argmin()) <= values.item(values.argmax()) <= self._high
        ):
            return
        warn, made = remarks.get()
        if self not in made and not is_on_shadow():
            off, on = (
                _as_numbers(values, self._dtype, self._mode, flag, self._arch) for flag in (False, True)
            )
            if off.tobytes() != on.tobytes():
                made.add(self)
                warn(self._warning)


def _watch(op: Any) -> DefaultWatch | None:
    src, dst = _pair(op)
    # The library passes no mode on for low precision, and nothing is clamped on its way to f32.
    if op.sat_mode is not None or dst == "f32" or not {src, dst} <= _SATURABLE:
        return None
    (low, high), (least, most) = (_limits(element_dtype(tile.type)) for tile in (op.src, op.dst))
    fits = "i" in src and least <= low and high <= most
    return None if fits or _cannot_wrap(op) or not may_predate(op, SATURATES_SINCE) else DefaultWatch(op)


def _is_cast(op: Any) -> bool:
    """Whether NumPy's own conversion gives the same bits."""
    src, dst = _pair(op)
    if _saturates(op) or src[0] == "!" or dst[0] == "!":
        return False
    integers = [element_dtype(tile.type).kind in "iu" for tile in (op.src, op.dst)]
    if all(integers) or (src in _SMALL_FLOATS and dst == "f32"):
        return True
    narrows = src == "f32" and dst in _SMALL_FLOATS
    return (narrows or (integers[0] and dst == "f32")) and rounding.is_nearest_even(_mode(op))


@semantics("pto.tcvt", when=_is_cast, given={"watch": _watch})
def tcvt_cast(src: Like, dst: Valid, watch: DefaultWatch | None) -> None:
    if watch is not None:
        watch(src)
    dst[...] = src


def _rounds_to_bf16(op: Any) -> bool:
    return _pair(op) == ("f32", "bf16") and op.rmode is RoundMode.ROUND and not _asks_to_saturate(op)


@semantics("pto.tcvt", when=_rounds_to_bf16, given={"watch": _watch})
def tcvt_round_to_bf16(src: Like, dst: Valid, watch: DefaultWatch | None) -> None:
    """A bf16 is the high half of an f32, so adding half a last place rounds ties away from zero."""
    # The quickest search for a NaN, or for a value that is near to overflowing.
    if not isfinite(np.vdot(src, src)):
        if watch is not None:
            watch(src)
        src = np.where(np.isnan(src), np.float32(np.nan), src)  # Another NaN's bits could carry.
    words = src.view(_HALF_A_PLACE.dtype) + _HALF_A_PLACE
    words >>= _SHIFT
    dst.view(_BF16_BITS)[...] = words


def _unmodelled(op: Any) -> str | None:
    if odd := [name for name in _pair(op) if name == "i1" or "E8M0" in name]:
        return f"no device converts {odd[0]}"
    return None


def _along_lines(packed: Tile, values: Array) -> Array:
    """The array with a packed tile's lines as its rows, or back again."""
    return values if packed.layout.order == "row" else values.T


def _values(src: Tile, dst: Tile) -> Array:
    element = src.layout.element
    if element in rounding.FP4:
        codes = rounding.unpack_nibbles(_along_lines(src, src.valid))
        return rounding.FP4[element].decode(_along_lines(src, codes))
    if dst.layout.element in rounding.FP4:
        across = dst.layout.order == "row"
        return src.corner(dst.rows * (1 if across else 2), dst.cols * (2 if across else 1))
    return rounding.from_hif8(src.like(dst)) if element == _HIF8 else src.like(dst)


def _wrapped(values: Array, dtype: DType, mode: RoundMode, arch: Arch) -> Array:
    """Floats as narrow integers, without saturation. A2/A3 saturates to i32 first, and A5 an infinity."""
    if arch is Arch.A3:
        return rounding.to_integers(values, np.dtype(np.int32), mode, saturate=True).astype(dtype)
    whole = rounding.to_integers(values, dtype, mode, saturate=False)
    whole[values == np.inf] = ~dtype.type(0)
    return whole


def _as_numbers(values: Array, dtype: DType, mode: RoundMode, saturate: bool, arch: Arch) -> Array:
    if dtype.kind not in "iu":
        return rounding.to_floats(values, dtype, mode, saturate=saturate)
    if dtype.itemsize < 4 and not (saturate or values.dtype.kind in "iu"):
        return _wrapped(values, dtype, mode, arch)
    return rounding.to_integers(values, dtype, mode, saturate=saturate)


@semantics(
    "pto.tcvt",
    refuse=_unmodelled,
    given={"rmode": _mode, "saturate": _saturates, "watch": _watch},
    note="As on a device: f32 to f32 rounds to whole numbers; `NONE`, and `ODD` other than from f32 to f16, "
    "truncate to an integer and are otherwise `RINT`; fp8 always rounds to nearest even, and `hif8` takes "
    "ties away from zero. NaN becomes the integer 0. Without saturation, infinity has all bits set in 8 or "
    "16; A2/A3 without `tmp` always saturates to wider integers.",
)
def tcvt(
    src: Tile, dst: Tile, rmode: RoundMode, saturate: bool, arch: Arch, watch: DefaultWatch | None
) -> None:
    values, element = _values(src, dst), dst.layout.element
    if watch is not None:
        watch(values)
    if element in rounding.FP4:
        codes = rounding.FP4[element].encode(values, rmode)
        values = _along_lines(dst, rounding.pack_nibbles(_along_lines(dst, codes)))
    elif element == _HIF8:
        values = rounding.to_hif8(values, saturate=saturate)
    elif element == src.layout.element == "f32":
        values = rounding.to_whole(values, rmode)
    else:
        values = _as_numbers(values, dst.dtype, rmode, saturate and element != "f32", arch)
    dst.corner(*values.shape)[...] = values
