"""Arrays in .npy, .npz and raw .bin files, and generated ones. Nothing is ever pickled."""

from __future__ import annotations

import io
import math
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from random import Random

import numpy as np

from ptodialect.cli.status import CommandError
from ptodialect.executor.elements import Array, DType

NPY, NPZ, BIN = SUFFIXES = (".npy", ".npz", ".bin")
CHUNK = 1 << 16
"""How many elements to work on at a time, so that no temporary is as large as its array."""

_MOST_BYTES = 1 << 38
_GENERATED = re.compile(r"(zeros|random)(?::(\d{1,15}(?:x\d{1,15}){0,15})?(?::([^:]+):([^:]+))?)?", re.ASCII)


def split_type(word: str) -> tuple[str, str | None]:
    """The path, and the element type of `FILE.bin:TYPE`."""
    path, _, element = word.rpartition(":")
    return (path, element) if path.lower().endswith(BIN) and element.isalnum() else (word, None)


def suffix_of(word: str) -> str:
    return os.path.splitext(split_type(word)[0])[1].lower()


@contextmanager
def _reading(path: str) -> Iterator[io.BufferedReader]:
    try:
        with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
            yield file
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror or error}") from None
    except (CommandError, MemoryError):
        raise
    except Exception as error:  # A damaged file raises errors of zipfile, zlib, tokenize and more.
        problem = (
            "it holds Python objects" if "pickle" in str(error) else f"it is damaged ({str(error)[:100]})"
        )
        raise CommandError(f"cannot read {path} as an {suffix_of(path)} file: {problem}") from None


def read_archive(path: str) -> dict[str, Array]:
    import zipfile

    arrays = {}
    with _reading(path) as file, zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                arrays[name.removesuffix(NPY)] = np.lib.format.read_array(member, allow_pickle=False)
    return arrays


def read_array(path: str, dtype: DType) -> Array:
    """The array in an .npy file, or a .bin file's bytes as `dtype`."""
    with _reading(path) as file:
        if suffix_of(path) == NPY:
            return np.lib.format.read_array(file, allow_pickle=False)
        data = bytearray(file.read())
    # An archive names its first member from byte 30 on.
    is_archive = data.startswith(b"PK\3\4") and NPY.encode() in data[30:300]
    if is_archive or data.startswith(np.lib.format.MAGIC_PREFIX):
        suffix = NPZ if is_archive else NPY
        raise CommandError(f"{path} is an {suffix} file, not raw elements; rename it to end in {suffix}")
    if len(data) % dtype.itemsize:
        raise CommandError(f"{path} has {len(data)} bytes, which is no whole number of {dtype} elements")
    return np.frombuffer(data, dtype)


def _is_numpys_own(dtype: DType) -> bool:
    return issubclass(dtype.type, np.number | np.bool_)


def adapted(array: Array, dtype: DType) -> Array:
    """In native byte order and C order. The .npy format has no bf16 or fp8, so raw bits stand for those."""
    array = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
    raw = array.dtype.kind in "Vu" and array.itemsize == dtype.itemsize and not array.dtype.names
    return array.view(dtype) if raw and (dtype.kind == "i" or not _is_numpys_own(dtype)) else array


def serialized(path: str, arrays: Mapping[str, Array]) -> bytes:
    """The contents of a file. Only an .npz holds more than one array."""
    plain = {n: a if _is_numpys_own(a.dtype) else a.view(f"V{a.itemsize}") for n, a in arrays.items()}
    buffer = io.BytesIO()
    if suffix_of(path) == NPZ:
        import zipfile

        with zipfile.ZipFile(buffer, "w") as archive:
            for name, array in plain.items():
                with archive.open(name + NPY, "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        return buffer.getvalue()
    (array,) = plain.values()
    if suffix_of(path) == BIN:
        return array.tobytes()
    np.lib.format.write_array(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def is_generated(text: str) -> bool:
    return _GENERATED.fullmatch(text) is not None


def generate(text: str, dtype: DType, shape: tuple[int, ...] | None, seed: str) -> Array | None:
    """The array that `zeros:SHAPE` or `random:SHAPE:LOW:HIGH` describes, or None if it has no shape."""
    found = _GENERATED.fullmatch(text)
    assert found is not None
    kind, extents, *bounds = found.groups()
    shape = tuple(map(int, extents.split("x"))) if extents else shape
    if shape is None:
        return None
    if math.prod(max(extent, 1) for extent in shape) * dtype.itemsize > _MOST_BYTES:
        raise CommandError(f"an array of {math.prod(shape)} elements is too large")
    array = np.zeros(shape, dtype)
    if kind == "random":
        _randomize(array.reshape(-1), *_bounds(text, dtype, *bounds), Random(seed))
    elif bounds[0]:
        raise CommandError(f"'{text}': only random takes bounds")
    return array


def _bounds(text: str, dtype: DType, low: str | None, high: str | None) -> tuple[float, float]:
    whole = dtype.kind in "iub"
    if low is None or high is None:
        # Small integers are the likeliest to be good indices, and an MX scale cannot be negative.
        return (0, 2 if dtype.kind == "b" else 8) if whole else (0.5, 2) if "e8m0" in dtype.name else (-1, 1)
    try:
        first, last = (int(bound) if whole else float(bound) for bound in (low, high))
        with np.errstate(all="ignore"):
            if first < last and np.isfinite(np.array([first, last - whole], dtype)).all():
                return first, last
    except (ValueError, OverflowError):
        pass
    raise CommandError(f"'{text}': LOW must be less than HIGH, and both must suit {dtype}")


def _randomize(flat: Array, low: float, high: float, random: Random) -> None:
    """Python's generator gives the same bits in every version, and is far quicker to import than NumPy's."""
    for start in range(0, flat.size, CHUNK):
        part = flat[start : start + CHUNK]
        if flat.dtype.kind in "iub":
            words = np.frombuffer(random.randbytes(8 * part.size), "<u8")
            part[...] = (words if high - low == 2**64 else words % int(high - low)) + int(low) % 2**64
        else:
            part[...] = np.frombuffer(random.randbytes(4 * part.size), "<u4") * ((high - low) / 2**32) + low
