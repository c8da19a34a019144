"""The lines of the scalar cache that an access to global memory falls in. Buffers begin on a line."""

from __future__ import annotations

from ptodialect.analysis.memory.footprint import meet
from ptodialect.ir.effects import AccessMode
from ptodialect.ir.enums import Space
from ptodialect.ir.hardware import CACHE_LINE_BYTES
from ptodialect.verifiers.analyses.footprints import Footprint, Overlap, Places, Use


def is_global(use: Use) -> bool:
    return use.places[0].space is Space.GM


def is_store(use: Use) -> bool:
    """Whether it leaves data in global memory."""
    return AccessMode.WRITE in use.access and AccessMode.SCRATCH not in use.access and is_global(use)


def line_of(place: Footprint) -> Footprint:
    """The line of the first byte; only that byte where its offset in the line is unknown."""
    if place.lost:
        return place
    if place.start.stride % CACHE_LINE_BYTES:
        return Footprint(place.space, place.base, place.start, 1, exact=True)
    start = place.start.minus(place.start.constant % CACHE_LINE_BYTES)
    return Footprint(place.space, place.base, start, CACHE_LINE_BYTES, exact=True)


def lines_of(places: Places) -> Places:
    return tuple(map(line_of, places))


def may_clean(cleaned: Places, places: Places) -> bool:
    """Whether invalidating at one address can reach another. A view stands for any line of it."""
    return any(
        a.lost or b.lost or (a.base is b.base and (a.start.terms != b.start.terms or _are_near(a, b)))
        for a in cleaned
        for b in places
    )


def _are_near(a: Footprint, b: Footprint) -> bool:
    if a.start.stride % CACHE_LINE_BYTES and abs(a.start.constant - b.start.constant) < CACHE_LINE_BYTES:
        return True
    return meet(line_of(a), b) is not Overlap.NO or (a.window is not None and meet(a, b) is not Overlap.NO)
