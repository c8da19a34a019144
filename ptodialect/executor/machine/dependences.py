"""The run-time dependence test of a batch.

A batch runs op by op, so an op of a late iteration comes before a later op of an early one. That is wrong
only if the two share bytes and one writes them. The test compares hulls, and so may refuse a sound batch.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ptodialect.executor.elements import Array
from ptodialect.executor.machine.vector_unit import NOWHERE


class Touch(NamedTuple):
    """One op's access, in all iterations."""

    memory: int
    low: int
    high: int
    starts: Any
    """Each iteration's first byte, or the one that they share."""
    ends: Any
    writes: bool


def reordered(touches: Sequence[Touch], shape: tuple[int, ...]) -> bool:
    """Whether a batch may have changed the order of two dependent accesses along its first axis."""
    return any(
        _reordered([touches[number] for number in sorted(cluster)], shape)
        for cluster in _clusters(touches)
        if any(touches[number].writes for number in cluster)
    )


def _clusters(touches: Sequence[Touch]) -> Iterator[list[int]]:
    """The positions of the accesses, in groups that share no bytes."""
    cluster: list[int] = []
    reach = (0, 0)
    for memory, low, high, number in sorted((*touch[:3], n) for n, touch in enumerate(touches)):
        if cluster and (memory, low) >= reach:
            yield cluster
            cluster = []
        cluster.append(number)
        reach = max(reach, (memory, high))
    yield cluster


def _reordered(touches: Sequence[Touch], shape: tuple[int, ...]) -> bool:
    # By access, iteration and outer iteration. With its end negated, a hull of hulls is a minimum.
    hulls = np.empty((2, len(touches), *shape), np.int64)
    for number, touch in enumerate(touches):
        hulls[0, number], hulls[1, number] = _outermost(touch.starts, shape), _outermost(-touch.ends, shape)
    writes = [touch.writes for touch in touches]
    if all(writes):
        return _overtaken(hulls, hulls)
    stores = np.where(np.reshape(writes, (-1, *[1] * len(shape))), hulls, NOWHERE)
    return _overtaken(hulls, stores) or _overtaken(stores, hulls)


def _outermost(bounds: Any, shape: tuple[int, ...]) -> Any:
    """The least over the iterations of inner batches."""
    inner = np.ndim(bounds) - len(shape)
    return bounds.min(axis=tuple(range(inner))) if inner > 0 else bounds


def _overtaken(hulls: Array, others: Array) -> bool:
    """Whether an access meets one of `others` that ran no later, but belongs to a later iteration."""
    ran = np.minimum.accumulate(others, axis=1) if others.shape[1] > 1 else others
    ahead = np.minimum.accumulate(ran[:, :, :0:-1], axis=2)[:, :, ::-1]
    return bool(((hulls[0, :, :-1] < -ahead[1]) & (ahead[0] < -hulls[1, :, :-1])).any())
