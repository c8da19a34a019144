"""What lowered code calls around each op under `sanitize=True`.

Uninitialised data is found by running every tile op twice: on the core's memory, which starts as
zeros, and on its shadow, which starts as poison. A value that differs between the two depends on
bytes that nothing wrote. This needs no knowledge of how an op moves data, and it does not report
padding that is computed on but never stored.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ptodialect.diagnostics import hint
from ptodialect.executor.elements import bits
from ptodialect.executor.faults import Fault
from ptodialect.executor.machine.clocks import ALL
from ptodialect.executor.machine.cores import CoreState
from ptodialect.executor.machine.memory import View
from ptodialect.executor.machine.races import AccessRecord, Verb
from ptodialect.executor.machine.tiles import Tile

if TYPE_CHECKING:
    from xdsl.ir import Operation

_WAY_OUT = hint("write the tile's whole valid region first, or narrow its valid shape")


def run_on_shadow(call: Callable[[], Any], *written: Tile) -> Any:
    """Run an op on the shadows. If poison makes it fail, as a wild index does, poison its outputs."""
    try:
        return call()
    except (Fault, IndexError, ValueError):
        for tile in written:
            tile.poison()
        return None


def check_defined(tile: Tile) -> None:
    """Fail if a tile that is about to reach global memory depends on unwritten bytes."""
    assert tile.shadow is not None
    ours, theirs = bits(tile.valid), bits(tile.shadow.valid)
    if ours.tobytes() != theirs.tobytes():
        rows, cols = np.nonzero(ours != theirs)
        raise Fault(
            "uninitialised-data",
            f"{rows.size} of the {ours.size} elements that reach global memory here come from "
            f"uninitialised bytes; the first is at ({rows[0]}, {cols[0]})",
            _WAY_OUT,
        )


def check_same(value: Any, shadow: Any) -> None:
    """Fail if a scalar that was read from a tile depends on unwritten bytes."""
    if np.asarray(value).tobytes() != np.asarray(shadow).tobytes():
        raise Fault("uninitialised-data", "this scalar comes from uninitialised bytes", _WAY_OUT)


def watch(core: CoreState, op: Operation, pipe: str, *accesses: tuple[Verb, Any]) -> None:
    """Check what an op has just read and written against all that is not ordered before it."""
    races, timeline = core.machine.races, core.timeline
    if races is None or timeline is None:
        return
    time = timeline.tick(pipe)
    for mode, operand in accesses:
        if pipe != ALL or not isinstance(operand, Tile):
            races.record(AccessRecord(op, mode, timeline, pipe, time), operand)
    for _, operand in accesses:
        if hasattr(operand, "touched"):
            operand.touched = None


def watch_staged(
    core: CoreState,
    op: Operation,
    manual: bool,
    read: Sequence[View],
    stages: Sequence[Tile],
    *written: tuple[Verb, View],
) -> None:
    """As `watch`, for a copy through tiles: MTE2 fills them and MTE3 empties them, each in its turn."""
    if core.timeline is None:
        return
    inward, outward = ("MTE2", "MTE3") if manual else (ALL, ALL)
    fills: list[tuple[Verb, Any]] = [("writes", stage) for stage in stages]
    drains: list[tuple[Verb, Any]] = [("reads", stage) for stage in stages]
    touched = [view.touched for _, view in written]
    watch(core, op, inward, *[("reads", view) for view in read], *fills)
    core.acquire(core.release(inward), outward)
    for (_, view), elements in zip(written, touched, strict=True):
        view.touched = elements  # It may have been one of those read, which are forgotten.
    watch(core, op, outward, *drains, *written)
    core.acquire(core.release(outward), inward)
