"""Ops that combine the lanes of one vector register. Results fill the first lanes, and the rest are zero."""

from typing import Any

import numpy as np

from ptodialect.executor.declarations import result_dtype
from ptodialect.executor.elements import Array, DType, bits, extreme
from ptodialect.executor.faults import invalid
from ptodialect.executor.machine.registers import (
    active_lanes,
    defined_lanes,
    filled,
    joined,
    mask_of,
    padded,
    undefined,
)
from ptodialect.executor.semantics.micro.registers import EXTREME_NOTE, not_numbers, on_registers
from ptodialect.ir.micro.types import REGISTER_BYTES

_BLOCKS = 8
_HIGHEST = {"highest": lambda op: op.name.endswith("max")}
_TREE = "Neighbours are added in pairs, level by level, and each sum is rounded."


def pairwise_sums(values: Array, groups: int) -> Array:
    """The sum of each of some equal groups of lanes, as the device's tree of adders makes it."""
    while values.shape[-1] > groups:
        values = values[..., ::2] + values[..., 1::2]
    return values


def extremes(values: Array, groups: int, highest: bool) -> Array:
    """The largest or the smallest of each of some equal groups of lanes."""
    grouped = values.reshape(*values.shape[:-1], groups, -1)
    found: Array = grouped.max(axis=-1) if highest else grouped.min(axis=-1)
    if values.dtype.kind not in "iu" and (zero := found == 0).any():
        # Of two zeros, NumPy gives either.
        negative: Any = np.signbit(grouped).all(axis=-1) if highest else np.signbit(grouped).any(axis=-1)
        found[zero] = np.where(negative[zero], -0.0, 0.0)
    return found


def doubted(results: Array, values: Array, sanitize: bool) -> Array:
    """For the sanitizer, the result of a group of lanes is undefined if one of them is."""
    if not sanitize or values.ndim == 1:
        return results
    return undefined(results, defined_lanes(values).reshape(results.shape[-1], -1).min(axis=-1))


def _candidates(input: Array, mask: Array, highest: bool) -> Array:
    return filled(input, active_lanes(mask, input.itemsize), extreme(input.dtype, highest=not highest))


@on_registers("pto.vcadd", given={"dtype": result_dtype, "groups": lambda op: 1}, note=_TREE)
@on_registers("pto.vcgadd", given={"dtype": result_dtype, "groups": lambda op: _BLOCKS}, note=_TREE)
@on_registers(
    "pto.vcpadd",
    given={"dtype": result_dtype, "groups": lambda op: op.input.type.lanes // 2},
    note="ptoas's manual calls it a running sum, but the device's library uses it to add pairs.",
)
def sums(input: Array, mask: Array, groups: int, dtype: DType) -> Array:
    values = filled(input, active_lanes(mask, input.itemsize)).astype(dtype, copy=False)
    return padded(pairwise_sums(values, groups), REGISTER_BYTES // dtype.itemsize)


@on_registers(
    "pto.vcmax",
    "pto.vcmin",
    selects=True,
    given=_HIGHEST,
    refuse=not_numbers,
    note="The position is an integer's bits, whatever the lanes' type, and the first of several. "
    + EXTREME_NOTE,
)
def extreme_and_position(input: Array, mask: Array, highest: bool, sanitize: bool) -> Array:
    values = _candidates(input, mask, highest)
    best = bits(extremes(values, 1, highest))
    position = ((bits(values) == best) | (values != values)).argmax(axis=-1, keepdims=True)
    pair = (doubted(each, values, sanitize) for each in (best, position.astype(best.dtype)))
    return padded(joined(*pair), input.shape[-1]).view(input.dtype)


@on_registers("pto.vcgmax", "pto.vcgmin", selects=True, given=_HIGHEST, note=EXTREME_NOTE)
def block_extremes(input: Array, mask: Array, highest: bool, sanitize: bool) -> Array:
    values = _candidates(input, mask, highest)
    return padded(doubted(extremes(values, _BLOCKS, highest), values, sanitize), input.shape[-1])


@on_registers("pto.vcbmax", "pto.vcbmin", selects=True, given=_HIGHEST, note=EXTREME_NOTE)
def extreme_and_holders(input: Array, mask: Array, highest: bool, sanitize: bool) -> tuple[Array, Array]:
    values = _candidates(input, mask, highest)
    best = doubted(extremes(values, 1, highest), values, sanitize)
    holders = ((input == best) | (input != input)) & mask[..., :: input.itemsize]
    return padded(best, input.shape[-1]), mask_of(holders, input.itemsize)


def byte_counts(source: Array, mask: Array, cumulative: bool) -> Array:
    """For each of the 256 values of a byte, how many active lanes hold it, or at most it."""
    samples, active = np.broadcast_arrays(bits(source), mask)
    # Each register counts into 256 counters of its own.
    first = 256 * np.arange(samples[..., 0].size).reshape(*samples.shape[:-1], 1)
    counts = np.bincount((first + samples)[active], minlength=256 * first.size)
    counts = counts.reshape(*samples.shape[:-1], 256)
    return counts.cumsum(axis=-1) if cumulative else counts


@on_registers("pto.dhistv2", "pto.chistv2", given={"cumulative": lambda op: op.name == "pto.chistv2"})
def histogram(acc: Array, source: Array, mask: Array, bin: Any, cumulative: bool) -> Any:
    if np.any(bin >> 1):
        raise invalid(f"the ranges of values are 0 and 1, and this asks for {bin}")
    counts = byte_counts(source, mask, cumulative)
    return acc + np.where(bin, counts[..., 128:], counts[..., :128]).astype(acc.dtype)
