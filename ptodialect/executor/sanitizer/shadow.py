"""Undefined data, by shadow memory.

A bit of on-chip memory is undefined if it differs from its shadow. A memory starts as zeros and its
shadow as ones, and every op runs on both, so nothing here needs to know how an op moves data.

Two values are too few where an op can hide the difference, as a minimum or a comparison can. So an op
that reads undefined bits is probed: it runs on the shadows again and again, with other values in
those bits, and whatever changes in its outputs is undefined. Padding that is computed on but never
stored draws no report.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from xdsl.ir import Operation

from ptodialect.diagnostics import hint, note
from ptodialect.executor.elements import Array, as_element, bits, extreme
from ptodialect.executor.faults import Fault
from ptodialect.executor.machine.footprints import Repeats, bounds, start_of
from ptodialect.executor.machine.memory import Pointer
from ptodialect.executor.machine.packing import as_computed, note_written
from ptodialect.executor.machine.tiles import Tile
from ptodialect.executor.sanitizer import readers
from ptodialect.executor.sanitizer.regions import TileRegion
from ptodialect.ir.hardware import BLOCK_BYTES

_WAY_OUT = hint("write the tile's whole valid region first, or narrow its valid shape")
# What undefined bits can make an op raise, as a wild index does.
_FAILURES = (Fault, IndexError, ValueError, ArithmeticError)


class _Run:
    """What `undefined` must know about a sanitized run."""

    on_shadow = False
    left_undefined = False


_run: ContextVar[_Run] = ContextVar("run")


@contextmanager
def tracking() -> Iterator[None]:
    """Make `undefined` act, for the length of a sanitized run."""
    token = _run.set(_Run())
    try:
        yield
    finally:
        _run.reset(token)


def is_on_shadow() -> bool:
    """Whether an op's function is being repeated on shadow memory, whose values mean nothing."""
    return (run := _run.get(None)) is not None and run.on_shadow


def undefined(array: Array) -> None:
    """For an op's function: a device leaves these on-chip elements with values that nothing may rely on.

    A plain run leaves them as they are.
    """
    if (run := _run.get(None)) is not None:
        bits(array)[...] = (1 << 8 * array.itemsize) - 1 if run.on_shadow else 0
        run.left_undefined = run.on_shadow


def run_on_shadow(
    op: Operation,
    call: Callable[..., Any],
    read: Sequence[TileRegion],
    written: Sequence[TileRegion],
    scalars: Sequence[tuple[Any, Any]] = (),
) -> Any:
    """Run an op on the shadows, before it runs on the memories themselves. Returns its result there.

    Each of `scalars` is an operand with its shadow, and `call` takes a value for each.
    """
    defined = True
    for region in read:
        if region.doubtful.find(1, region.first, region.end) >= 0 and not region.is_defined():
            defined = False
    for value, shadow in scalars:
        defined = defined and (value is shadow or _same(value, shadow))
    run = _run.get()
    run.on_shadow = True
    try:
        if not defined:
            readers.inherit(op, read, written)
            return _probe(call, read, [region.tile for region in written], scalars)
        result = call(*[value for value, _ in scalars]) if scalars else call()
        for region in written:
            if run.left_undefined:
                region.tile.doubt()
                readers.forget(region)
            else:
                region.trust()
        return result
    except _FAILURES:
        for region in written:
            region.tile.poison()
        return None
    finally:
        run.on_shadow = run.left_undefined = False


def copy(op: Operation, source: TileRegion, target: TileRegion) -> None:
    """Move one tile's valid region to another's, with its shadow. A move hides nothing."""
    src, dst = source.tile, target.tile
    assert src.shadow is not None and dst.shadow is not None
    is_trusted = source.doubtful.find(1, source.first, source.end) < 0
    if not (is_trusted or source.is_defined()):
        readers.inherit(op, [source], [target])
    dst.shadow.out[...] = src.shadow.valid
    dst.out[...] = src.valid
    if dst.layout.space != "vec":
        note_written(dst, dst.rows, dst.cols)
    if is_trusted:
        target.trust()
    else:
        dst.doubt()


def _same(value: Any, other: Any) -> bool:
    return np.asarray(value).tobytes() == np.asarray(other).tobytes()


def _fillings(values: Array, peers: Sequence[Any], seed: int) -> list[Array]:
    """What to try in undefined bits: all ones, which is NaN; both extremes; noise; another operand."""
    dtype = values.dtype
    ones = np.full(1, 0xFFFF_FFFF_FFFF_FFFF, np.uint64).astype(f"u{dtype.itemsize}").view(dtype)
    count = np.arange(1, values.size + 1, dtype=np.uint64) + np.uint64(seed * values.size)
    noise = count * count * np.uint64(0x9E37_79B9_7F4A_7C15) >> np.uint64(64 - 8 * dtype.itemsize)
    equal = next(
        (
            as_element(peer, dtype) if np.ndim(peer) == 0 else peer
            for peer in peers
            if np.ndim(peer) == 0
            or (peer is not values and (peer.shape, peer.dtype) == (values.shape, dtype))
        ),
        0,
    )
    ends = [extreme(dtype, highest=highest) if dtype.kind != "b" else highest for highest in (False, True)]
    return [
        ones,
        *(np.array([value], dtype) for value in ends),
        noise.astype(f"u{dtype.itemsize}").view(dtype).reshape(values.shape),
        np.array(equal, dtype, ndmin=1),
    ]


def _probe(
    call: Callable[..., Any],
    read: Sequence[TileRegion],
    written: Sequence[Tile],
    scalars: Sequence[tuple[Any, Any]],
) -> Any:
    """Run an op with several values in the undefined bits that it reads.

    The first run has the real values, and the last has the shadows' own, which puts them back.
    """
    inputs = [[part.copy() for part in region.pair()] for region in read]
    reals = [real.view(region.tile.dtype) for region, (real, _) in zip(read, inputs, strict=True)]
    peers = [*reals, *(value for value, _ in scalars)]
    trials: list[list[Any]] = []
    for number, ((real, shadow), values) in enumerate(zip(inputs, reals, strict=True)):
        open_bits = real ^ shadow
        tried = (real & ~open_bits | bits(fill) & open_bits for fill in _fillings(values, peers, number))
        trials.append([real, *tried, shadow])
    for value, shadow in scalars:
        dtype = (reals[0].dtype if reals else np.dtype(np.int32)) if type(value) is int else type(value)
        others = [fill.item(0) for fill in _fillings(np.zeros(1, dtype), (), 0)]
        trials.append([value, *(value if _same(value, shadow) else type(value)(o) for o in others), shadow])
    wholes = [TileRegion.whole(tile) for tile in written]
    before = [[part.copy() for part in whole.pair()] for whole in wholes]
    changed = [np.zeros_like(real) for real, _ in before]
    bases: list[Array] = []
    results = []
    try:
        for number, trial in enumerate(zip(*trials, strict=True)):
            for whole, (real, shadow) in zip(wholes, before, strict=True):
                whole.pair()[1][...] = shadow if number else real
            for region, values in zip(read, trial, strict=False):
                region.pair()[1][...] = values
            _run.get().on_shadow = bool(number)
            results.append(call(*trial[len(read) :]))
            outputs = [whole.pair()[1].copy() for whole in wholes]
            bases = bases or outputs
            for difference, base, output in zip(changed, bases, outputs, strict=True):
                difference |= base ^ output
    except _FAILURES:
        for region, (_, shadow) in zip(read, inputs, strict=True):
            region.pair()[1][...] = shadow
        raise
    for whole, base, difference in zip(wholes, bases, changed, strict=True):
        whole.pair()[1][...] = base ^ difference
        whole.tile.doubt()
    return next((result for result in results if not _same(result, results[0])), results[0])


def doubt(pointer: Pointer) -> None:
    """An op has written through this pointer into on-chip memory, so any of it may be undefined now."""
    memory = start_of(pointer)[0]
    memory.doubt()
    memory.pitches.clear()
    memory.readers.clear()


def _holds_output(doubtful: bytearray, first: int, end: int, outputs: Sequence[TileRegion]) -> bool:
    for each in outputs:  # noqa: SIM110
        if each.doubtful is doubtful and each.first < end and first < each.end:
            return True
    return False


def clobber(region: TileRegion, outputs: Sequence[TileRegion]) -> None:
    """Scratch is undefined after its op, unless that has left a result there."""
    if not _holds_output(region.doubtful, region.first, region.end, outputs):
        np.invert(*region.pair())
        readers.forget(region)
        region.doubtful[region.first : region.end] = b"\1" * (region.end - region.first)


def _spanned(operand: Tile | Pointer, offset: int, length: int, repeats: Repeats) -> list[Array]:
    """Runs of bytes and their shadows, or nothing if some are outside the memory."""
    memory, start = start_of(operand)
    low, high = bounds(start + offset, length, repeats)
    if memory.shadow is None or not 0 <= low < high <= memory.size:
        return []
    shape, strides = zip(*repeats, (length, 1), strict=True)
    return [
        np.ndarray(shape, np.uint8, each.span(low, high), start + offset - low, strides)
        for each in (memory, memory.shadow)
    ]


def clobber_span(
    operand: Tile | Pointer, offset: int, length: int, repeats: Repeats, outputs: Sequence[TileRegion]
) -> None:
    """As `clobber`, for runs of bytes."""
    memory, start = start_of(operand)
    if pair := _spanned(operand, offset, length, repeats):
        low, high = bounds(start + offset, length, repeats)
        if not _holds_output(memory.doubtful, low // BLOCK_BYTES, -(-high // BLOCK_BYTES), outputs):
            np.invert(*pair)
            memory.doubt(low, high)


def _check(ours: Array, theirs: Array, what: str, reader: Callable[..., Operation | None]) -> None:
    """`reader` takes the indices of an element."""
    if ours.tobytes("A") != theirs.tobytes("A") and (found := np.argwhere(bits(ours) != bits(theirs))).size:
        op = reader(*found[0].tolist())
        raise Fault(
            "uninitialised-data",
            f"{len(found)} of the {ours.size} {what} that reach global memory here come from "
            f"uninitialised bytes; the first is at ({', '.join(map(str, found[0]))})",
            *([] if op is None else [note(op, f"this {op.name} is the first to read those bytes")]),
            _WAY_OUT,
        )


def check_defined(tile: Tile) -> None:
    """Fail if a tile that is about to reach global memory depends on undefined bits."""
    tile = as_computed(tile)
    assert tile.shadow is not None

    def reader(row: int, col: int) -> Operation | None:
        element = TileRegion(tile, row, col, 1, 1)
        return readers.first_reader(tile.place[0], element.first, element.end)

    _check(tile.valid, tile.shadow.valid, "elements", reader)


def check_defined_span(pointer: Pointer, offset: int, length: int, repeats: Repeats) -> None:
    """As `check_defined`, for runs of on-chip bytes."""

    def reader(*indices: int) -> Operation | None:
        memory, start = start_of(pointer)
        skip = sum(index * stride for index, (_, stride) in zip(indices, (*repeats, (0, 1)), strict=True))
        block = (start + offset + skip) // BLOCK_BYTES
        return readers.first_reader(memory, block, block + 1)

    if pair := _spanned(pointer, offset, length, repeats):
        _check(pair[0], pair[1], "bytes", reader)


def check_same(value: Any, shadow: Any) -> None:
    """Fail if a scalar that was read from on-chip memory depends on undefined bits."""
    if not _same(value, shadow):
        raise Fault("uninitialised-data", "this scalar comes from uninitialised bytes", _WAY_OUT)
