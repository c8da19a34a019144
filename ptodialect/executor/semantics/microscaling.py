"""The MX formats, in which each group of 32 elements shares one power of two, held as a biased exponent."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import element_dtype, element_name, tile_type
from ptodialect.executor.elements import Array, bits, dtype_of
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.tiles import Chip, Tile
from ptodialect.executor.registry import Valid, semantics
from ptodialect.executor.rounding import FP4, pack_nibbles
from ptodialect.executor.semantics.matmul import factor, write_product
from ptodialect.executor.semantics.movement import tensor_result
from ptodialect.ir.enums import MxGroupAxis, QuantScaleAlg, QuantType, RoundMode, Space

_GROUP = 32
_BIAS, _NAN = 127, 255
_BOX_ROWS = 16
_LARGEST = {QuantType.MXFP8: 448.0, QuantType.MXFP4_E2M1: 6.0}
# A byte of scale memory serves this many of the left or right memory.
_BYTES_PER_SCALE_BYTE = 16


def _power(exponents: Array, sign: int = 1) -> Array:
    powers = np.ldexp(1.0, sign * (exponents.astype(np.int32) - _BIAS))
    return np.where(exponents == _NAN, np.nan, powers)


def _shared_exponents(peaks: Array, largest: float, algorithm: QuantScaleAlg) -> Array:
    """OCP's aligns a peak's exponent with the format's largest. NV's is the least that clamps nothing."""
    if algorithm is QuantScaleAlg.OCP:
        exponents = np.maximum(peaks.view(np.int32) >> 23, int(np.log2(largest))) - int(np.log2(largest))
    else:
        ratios = (peaks * np.float32(1 / largest)).view(np.int32)
        exponents = np.where(ratios <= 1 << 22, 0, np.minimum((ratios - 1 >> 23) + 1, _NAN - 1))
    return np.where(np.isnan(peaks), _NAN, exponents).astype(np.uint8)


def _zigzag(exponents: Array) -> Array:
    """A matrix as the bytes of 16x2 boxes, row of boxes after row of boxes. Missing rows are zeros."""
    if exponents.shape[1] % 2:
        raise invalid(f"the ZZ layout needs an even number of groups, not {exponents.shape[1]}")
    padded = np.pad(exponents, ((0, -len(exponents) % _BOX_ROWS), (0, 0)))
    return padded.reshape(-1, _BOX_ROWS, padded.shape[1] // 2, 2).swapaxes(1, 2).ravel()


def _write_bytes(dst: Tile, packed: Array) -> None:
    flat = bits(dst.flat)
    if packed.size > flat.size:
        raise invalid(
            f"the exponents take {packed.size} bytes in the ZZ layout, and the tile has {flat.size}"
        )
    flat[: packed.size] = packed


def _as_bf16_bits(values: Array) -> Array:
    """The high halves of f32 values, as an f16 tile holds them."""
    return (values.view(np.uint32) >> 16).astype(np.uint16).view(np.float16)


@semantics(
    "pto.tquant.mx",
    given={"twice": lambda op: type(op).writes_factors_twice.value(op.site())},
    note="Elements round to nearest even. From over 1024 f32 in whole runs of 256, with exponents in one "
    "row, each factor is written twice.",
)
def tquant_mx(
    src: Tile,
    dst: Tile,
    exp: Tile,
    max: Tile,
    scaling: Tile,
    exp_zz: Tile | None,
    quant_type: QuantType,
    quant_scale_alg: QuantScaleAlg,
    grp_axis: MxGroupAxis,
    interleave: bool,
    twice: bool,
) -> None:
    values = src.valid.astype(np.float32)
    (rows, cols), largest = values.shape, _LARGEST[quant_type]
    axis = 0 if grp_axis is MxGroupAxis.AXIS0 else 1
    if (
        not values.size
        or values.shape[axis] % _GROUP
        or (dst.rows, exp.rows * exp.cols) != (rows, values.size // _GROUP)
    ):
        raise invalid("the valid shapes are no longer those of the tiles' types")
    if src.dtype.itemsize == 2:
        src.whole[:rows, cols:] = 0
    groups = values.reshape((rows, -1, _GROUP) if axis else (-1, _GROUP, cols))
    peaks = np.abs(groups).max(axis + 1)
    exponents = _shared_exponents(peaks, largest, quant_scale_alg)
    factors = _power(exponents, -1).astype(np.float32)
    scaled = np.clip(values * factors.repeat(_GROUP, axis), -largest, largest)
    if quant_type is QuantType.MXFP8:
        codes = bits(scaled.astype(dtype_of("f8E4M3FN")))
    else:
        codes = pack_nibbles(FP4["!pto.f4E2M1x2"].encode(scaled, RoundMode.RINT))
    bits(dst.corner(*codes.shape))[...] = codes
    stored = exponents.reshape(-1, 2, cols).swapaxes(1, 2) if interleave else exponents
    if src.dtype == np.float16:
        factors = _as_bf16_bits(factors)
        peaks = _as_bf16_bits(peaks) if quant_scale_alg is QuantScaleAlg.OCP else peaks
    for tile, each in ((exp, stored.view(exp.dtype)), (max, peaks), (scaling, factors)):
        tile.out[...] = each.reshape(tile.rows, tile.cols)
    if twice:
        scaling.flat[: 2 * factors.size] = factors.repeat(2)
    if exp_zz is not None:
        _write_bytes(exp_zz, _zigzag(exponents))


def _packs_exponents(op: Any) -> bool:
    return op.fp is not None and tile_type(op.fp.type).space is not Space.SCALING


@semantics("pto.tmov", when=_packs_exponents, refuse=tensor_result)
def tmov_to_zigzag(src: Valid, dst: Tile, grp_axis: MxGroupAxis | None) -> None:
    if src.size != dst.rows * dst.cols:
        raise invalid(f"src has {src.size} valid exponents, and dst has {dst.rows * dst.cols}")
    if src.size:
        by_row = src.T if grp_axis is MxGroupAxis.AXIS0 else src.reshape(dst.rows, dst.cols)
        _write_bytes(dst, _zigzag(bits(by_row)))


@semantics(
    "pto.tget_scale_addr",
    role="rebind",
    given={"follows_move": lambda op: op.follows_move},
    note="If either tile has no address, `dst` keeps its own storage, and what was moved there before.",
)
def tget_scale_addr(chip: Chip, src: Tile, dst: Tile, follows_move: bool) -> None:
    if src.place[0].number == dst.place[0].number == 0:
        bound = chip.tile(dst.layout, src.address // _BYTES_PER_SCALE_BYTE, dst.rows, dst.cols)
        if follows_move:
            for memory in filter(None, (bound.place[0], bound.place[0].shadow)):
                moved = dst.within(memory).valid.copy()
                (there := bound.within(memory)).out[...] = moved
                there.commit()
        dst.become(bound)


def _unmodelled(op: Any) -> str | None:
    if element_name(op.a.type) in FP4:
        return "its scale tiles have room for only half the groups of an fp4 operand"
    if any(element_dtype(scale.type).itemsize != 1 for scale in (op.a_scale, op.b_scale)):
        return "scales are modelled only as one byte each"
    return tensor_result(op)


def _product(a: Tile, a_scale: Tile, b: Tile, b_scale: Tile) -> Array:
    """Scaling is exact in f64, where no pair of scales can overflow before it cancels."""
    depth, groups = a.cols, -(-a.cols // _GROUP)
    left = _power(bits(factor(a_scale, a.rows, groups))).repeat(_GROUP, 1)[:, :depth]
    right = _power(bits(factor(b_scale, groups, b.cols))).repeat(_GROUP, 0)[:depth]
    left *= factor(a, a.rows, depth).astype(np.float64)
    right *= factor(b, depth, b.cols).astype(np.float64)
    sums: Array = (left @ right).astype(np.float32)
    return sums


_REFUSED = "Refused with fp4 operands, or with scales wider than a byte."


@semantics("pto.tmatmul.mx", "pto.tgemv.mx", refuse=_unmodelled, note=_REFUSED)
def tmatmul_mx(a: Tile, a_scale: Tile, b: Tile, b_scale: Tile, dst: Tile) -> None:
    write_product(dst, _product(a, a_scale, b, b_scale))


@semantics("pto.tmatmul.mx.acc", "pto.tgemv.mx.acc", refuse=_unmodelled, note=_REFUSED)
def tmatmul_mx_acc(a: Tile, a_scale: Tile, b: Tile, b_scale: Tile, dst: Tile) -> None:
    write_product(dst, _product(a, a_scale, b, b_scale), accumulating=True)


@semantics("pto.tmatmul.mx.bias", "pto.tgemv.mx.bias", refuse=_unmodelled, note=_REFUSED)
def tmatmul_mx_bias(a: Tile, a_scale: Tile, b: Tile, b_scale: Tile, bias: Tile, dst: Tile) -> None:
    write_product(dst, _product(a, a_scale, b, b_scale) + bias.corner(1, b.cols))
