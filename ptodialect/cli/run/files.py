"""Reads the file that a word names for a parameter, and refuses one that could mean something else."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ptodialect.cli.run import arrays
from ptodialect.cli.status import CommandError
from ptodialect.executor.arguments import Parameter, is_lost
from ptodialect.executor.elements import Array


def read_for(parameter: Parameter, word: str) -> Array:
    """An .npy file, or a raw one as `FILE.bin` or `FILE.bin:TYPE`."""
    path, stated = arrays.split_type(word)
    if stated not in (None, parameter.element):
        raise CommandError(
            f"{parameter.name} takes {parameter.element}, not {stated}; convert {path} to that"
        )
    array = arrays.read_array(path, parameter.dtype)
    if arrays.suffix_of(path) == arrays.BIN and stated is None and parameter.length:
        width = array.nbytes / parameter.length
        if width in (2, 4, 8) and width > array.itemsize:
            wider = np.dtype(f"{'i' if parameter.dtype.kind in 'iub' else 'f'}{int(width)}")
            raise CommandError(
                f"{path} is ambiguous: it holds {array.size} {parameter.element} elements, or exactly the "
                f"{parameter.length} that the kernel views as {wider}; "
                f"save it as {parameter.dtype} or, if it is that already, write {path}:{parameter.element}"
            )
    return array


def member_for(parameter: Parameter, label: str, path: str, names: Sequence[str], inputs: set[str]) -> str:
    """The array of an .npz file that has the parameter's name, or its only one, unless that is an input's."""
    for name in (label, parameter.name, *(names if len(names) == 1 and names[0] not in inputs else ())):
        if name in names:
            return name
    raise CommandError(f"{path} has no array named {parameter.name}; it holds {', '.join(names) or 'none'}")


def golden_for(parameter: Parameter, path: str, array: Array) -> Array:
    """Raw bits are read as in an input. Any other numeric type is compared by value."""
    if not parameter.is_array:
        raise CommandError(f"--expect takes arrays, and {parameter.name} is a scalar")
    golden = arrays.adapted(array, parameter.dtype)
    if golden.dtype == parameter.dtype:
        return golden
    if golden.dtype.kind not in "fiub":
        raise CommandError(f"{path} holds {golden.dtype}, which cannot be compared with {parameter.dtype}")
    may_be_bits = golden.dtype.kind in "iu" and golden.itemsize == parameter.dtype.itemsize
    if may_be_bits and parameter.dtype.kind not in "iub":
        raise CommandError(
            f"{path} is ambiguous: its {golden.dtype} elements may be numbers, or the raw bits of "
            f"{parameter.element}; save it as floats, or as a raw .bin file"
        )
    return golden


def scalar_for(parameter: Parameter, number: int | float, spelled: str) -> int | float:
    """A float must stay finite, and not become zero, in its type. The executor checks integers."""
    if parameter.dtype.kind not in "iub":
        with np.errstate(all="ignore"):
            held = float(parameter.dtype.type(float(number)))
        is_past_double = np.isinf(float(number)) and "inf" not in spelled.lower()
        if is_past_double or is_lost(number, held):
            raise CommandError(
                f"{parameter.name}={spelled} does not fit in {parameter.element}: it is {held}"
            )
    return number
