"""The vector unit's registers, as arrays.

A register is an array whose last axis is its lanes. A mask is an array of 256 flags, one for each byte
of a register, of which a lane obeys its first. Neither is ever changed in place.

Leading axes hold several registers, and broadcast. In a batched loop they are its iterations, and a scalar
that differs between those is an array whose last axis has length one. Under the sanitizer, which never
batches, a leading axis of two is the value and its shadow; where they differ, a lane is undefined. One
without that axis is wholly defined.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodialect.executor.elements import Array, DType, as_element, bits
from ptodialect.ir.micro.types import REGISTER_BYTES

BYTE = np.dtype(np.uint8)


def mask_of(flags: Array, size: int) -> Array:
    """The mask with these flags for its lanes of `size` bytes, and no other bit."""
    return np.ascontiguousarray(flags, f"<u{size}").view(bool)


FULL_MASKS = {size: mask_of(np.ones(REGISTER_BYTES // size, bool), size) for size in (1, 2, 4)}
_FULL_SIZES = {id(mask): size for size, mask in FULL_MASKS.items()}


def active_lanes(mask: Array, size: int) -> Array | None:
    """A flag for each lane of `size` bytes, or None if the mask is one of those known to pick them all."""
    return None if _FULL_SIZES.get(id(mask), REGISTER_BYTES) <= size else mask[..., ::size]


def reinterpreted(register: Array, dtype: DType | str) -> Array:
    """The same bytes as lanes of another type."""
    return np.ascontiguousarray(register).view(dtype)


def lane_value(scalar: Any, dtype: DType) -> Any:
    """A scalar operand as a lane holds it."""
    return scalar.astype(dtype, copy=False) if isinstance(scalar, np.ndarray) else as_element(scalar, dtype)


def filled(register: Array, active: Array | None, value: Any = 0) -> Array:
    """The register, with `value` in its inactive lanes."""
    return register if active is None else np.where(active, register, as_element(value, register.dtype))


def defined_lanes(*registers: Any) -> Array:
    """For the sanitizer: the lanes that are defined in all of these. Scalars among them always are."""
    defined = np.ones(1, bool)
    for register in registers:
        if np.ndim(register) == 2:
            defined = defined & np.equal(*bits(register))
    return defined


def undefined(register: Array, defined: Array) -> Array:
    """For the sanitizer: the register, with a shadow unlike it in the lanes that are not `defined`."""
    if defined.all():
        return register
    both = np.broadcast_to(register, (2, register.shape[-1]))
    value, shadow = both if both.dtype == bool else bits(both)
    shadow = np.where(np.atleast_2d(defined).all(axis=0), shadow, ~value)
    return np.stack([value, shadow]).view(register.dtype)


def predicate(register: Array, active: Array | None, sanitize: bool, *sources: Any) -> Array:
    """The result of a lane-by-lane op, whose inactive lanes are zero.

    To the sanitizer they are undefined, since ptoas asks the device for no value there. So is a lane that
    is undefined in one of `sources`, even if the op hides that, as a maximum or a conversion can.
    """
    register = filled(register, active)
    if sanitize and (active is not None or register.ndim == 2):
        return undefined(register, defined_lanes(*sources) & (True if active is None else active))
    return register


def spread(values: Array, ways: int, part: int = 0) -> Array:
    """Each value in lane `part` of a group of `ways` lanes, whose others are zero."""
    register = np.zeros((*values.shape[:-1], values.shape[-1] * ways), values.dtype)
    register[..., part::ways] = values
    return register


def padded(values: Array, lanes: int, first: int = 0) -> Array:
    """A register of zeros, but for these values from lane `first` on."""
    register = np.zeros((*values.shape[:-1], lanes), values.dtype)
    register[..., first : first + values.shape[-1]] = values
    return register


def interleaved(left: Array, right: Array) -> Array:
    """The lanes of two registers in turn, as one of twice the length."""
    pairs = np.stack(np.broadcast_arrays(left, right), axis=-1)
    return pairs.reshape(*pairs.shape[:-2], -1)


def joined(left: Array, right: Array) -> Array:
    """The lanes of one register, and then the other's."""
    return np.concatenate(np.broadcast_arrays(left, right), axis=-1)


def halves(register: Array) -> tuple[Array, Array]:
    middle = register.shape[-1] // 2
    return register[..., :middle], register[..., middle:]


def looked_up(register: Array, indices: Array) -> Array:
    """Lane `i` of the result is lane `indices[i]` of the register."""
    axes = max(register.ndim, indices.ndim)
    register, indices = (array[(None,) * (axes - array.ndim)] for array in (register, indices))
    return np.take_along_axis(register, indices.astype(np.intp), axis=-1)
