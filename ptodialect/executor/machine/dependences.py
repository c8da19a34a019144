"""The run-time dependence test of a batch.

A batch runs op by op, so an op of a late iteration comes before a later op of an early one. That is wrong
only if the two share bytes and one writes them. The test may refuse a sound batch, never the reverse.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ptodialect.executor.elements import Array

# Where an iteration that touches nothing starts. It ends at the negative of this.
NOWHERE = 1 << 62


class BatchFootprint:
    """The runs of bytes that one op touches, by iteration and along the last axis; or one run for all."""

    __slots__ = ("ends", "high", "low", "starts", "strides")

    def __init__(self, starts: Any, ends: Any) -> None:
        self.starts, self.ends = starts, ends
        self.low: int = starts if isinstance(starts, int) else int(starts.min())
        self.high: int = ends if isinstance(ends, int) else int(ends.max())
        self.strides: tuple[int, ...] | None = None
        """Where `starts` are evenly spaced upwards along each axis, how far."""


def runs_at(starts: int | Array, length: int) -> BatchFootprint:
    """A kernel that streams data comes back to the same few, and so the work on them is remembered."""
    if isinstance(starts, int):
        return _runs_at(starts, (), length)
    return _runs_at(starts.tobytes(), starts.shape, length)


@lru_cache(maxsize=256)
def _runs_at(data: int | bytes, shape: tuple[int, ...], length: int) -> BatchFootprint:
    if isinstance(data, int):
        return BatchFootprint(data, data + length)
    starts = np.frombuffer(data, np.int64).reshape(shape)
    footprint = BatchFootprint(starts, starts + length)
    steps = [np.diff(starts, axis=axis) for axis in range(starts.ndim)]
    if all(not step.size or 0 <= step.min() == step.max() for step in steps):
        footprint.strides = tuple(step.item(0) if step.size else 0 for step in steps)
    return footprint


class BatchAccess(NamedTuple):
    memory: int
    footprint: BatchFootprint
    writes: bool


@lru_cache(maxsize=8)
def reordered(touches: tuple[BatchAccess, ...], shape: tuple[int, ...]) -> bool:
    """Whether a batch may have changed the order of two dependent accesses along its first axis."""
    return any(
        any(touch.writes for touch in cluster) and _hulls_cross(cluster, shape) and _shared(cluster, shape)
        for cluster in ([touches[number] for number in sorted(numbers)] for numbers in _clusters(touches))
    )


def _clusters(touches: Sequence[BatchAccess]) -> Iterator[list[int]]:
    """The positions of the accesses, in groups that share no bytes."""
    cluster: list[int] = []
    reach = (0, 0)
    places = ((memory, where.low, where.high, n) for n, (memory, where, _) in enumerate(touches))
    for memory, low, high, number in sorted(places):
        if cluster and (memory, low) >= reach:
            yield cluster
            cluster = []
        cluster.append(number)
        reach = max(reach, (memory, high))
    yield cluster


def _hulls_cross(touches: Sequence[BatchAccess], shape: tuple[int, ...]) -> bool:
    """False for accesses that move in step, even if a load runs on into later iterations' bytes."""
    # By access, iteration and outer iteration. With its end negated, a hull of hulls is a minimum.
    hulls = np.empty((2, len(touches), *shape), np.int64)
    for number, (_, where, _) in enumerate(touches):
        hulls[0, number], hulls[1, number] = _outermost(where.starts, shape), _outermost(-where.ends, shape)
    writes = [touch.writes for touch in touches]
    if all(writes):
        return _overtaken(hulls, hulls)
    stores = np.where(np.reshape(writes, (-1, *[1] * len(shape))), hulls, NOWHERE)
    return _overtaken(hulls, stores) or _overtaken(stores, hulls)


def _outermost(bounds: Any, shape: tuple[int, ...]) -> Any:
    """The least over the runs, and over the iterations of inner batches."""
    inner = tuple(range(np.ndim(bounds) - len(shape)))
    return np.atleast_1d(bounds).min(axis=inner).min(axis=-1, keepdims=True)


def _overtaken(hulls: Array, others: Array) -> bool:
    """Whether an access meets one of `others` that ran no later, but belongs to a later iteration."""
    ran = np.minimum.accumulate(others, axis=1) if others.shape[1] > 1 else others
    ahead = np.minimum.accumulate(ran[:, :, :0:-1], axis=2)[:, :, ::-1]
    return bool(((hulls[0, :, :-1] < -ahead[1]) & (ahead[0] < -hulls[1, :, :-1])).any())


def _shared(touches: Sequence[BatchAccess], shape: tuple[int, ...]) -> bool:
    """False for iterations that keep to bytes of their own, however those are interleaved."""
    numbers = np.arange(shape[0]).reshape(-1, *[1] * (len(shape) - 1))
    tables = [np.broadcast_arrays(where.starts, where.ends, numbers, writes) for _, where, writes in touches]
    runs = np.concatenate([np.reshape(table, (4, -1)) for table in tables], axis=1)
    runs = runs[:, runs[0] < runs[1]]
    starts, ends, iterations, writes = runs[:, runs[0].argsort()]
    # The first run of each group that overlaps no other.
    firsts = np.flatnonzero(starts >= np.append(-NOWHERE, np.maximum.accumulate(ends)[:-1]))
    mixed = np.minimum.reduceat(iterations, firsts) < np.maximum.reduceat(iterations, firsts)
    return bool((mixed & np.logical_or.reduceat(writes, firsts)).any())
