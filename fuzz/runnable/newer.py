"""Statements with the ops that came after the baseline."""

from __future__ import annotations

from ptodialect import ops
from ptodialect.fuzz.runnable.statements import input_scalar, publish_scalar, some_tile
from ptodialect.fuzz.runnable.writer import Writer
from ptodialect.ir.target import Arch

INTERLEAVINGS = ("pto.tinterleave", "pto.tdeinterleave")


def interleaving(w: Writer, name: str | None = None) -> None:
    """Merge two tiles or part them again. A single tile is parted into two of half its width."""
    if w.arch is not Arch.A5:
        return
    like = some_tile(w)
    rows, cols = like.valid
    tile = like.sized(rows, cols + cols % 2)
    merges = (name or w.pick(INTERLEAVINGS)) == "pto.tinterleave"
    tiles = [tile, tile] if merges or w.maybe() else [tile.sized(rows, 2 * tile.valid[1])]
    sources, results = [w.load(each).value for each in tiles], [w.allocate(tile) for _ in range(2)]
    if merges:
        ops.tinterleave(*sources, *(each.value for each in results))
    else:
        ops.tdeinterleave(srcs=sources, dsts=[each.value for each in results])
    for each in results:
        w.store(each)
    w.live += results


def assertion(w: Writer, name: str | None = None) -> None:
    """One that holds, of a value that only the run knows."""
    value = ops.arith.andi(input_scalar(w), ops.constant(7, type=ops.i32))
    ops.assert_(value < 8, message="more than three bits")
    publish_scalar(w, value)
