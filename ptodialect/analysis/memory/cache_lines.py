"""The lines of the scalar cache that an access to global memory falls in. Buffers begin on a line."""

from __future__ import annotations

from ptodialect.analysis.memory.footprint import Footprint, meet
from ptodialect.ir.hardware import CACHE_LINE_BYTES


def line_of(place: Footprint) -> Footprint:
    """The line of the first byte; only that byte where its offset in the line is unknown."""
    if place.lost:
        return place
    if place.start.stride % CACHE_LINE_BYTES:
        return Footprint(place.space, place.base, place.start, 1, exact=True)
    start = place.start.minus(place.start.constant % CACHE_LINE_BYTES)
    return Footprint(place.space, place.base, start, CACHE_LINE_BYTES, exact=True)


def may_clean(cleaned: Footprint, place: Footprint) -> bool:
    """Whether invalidating at one address can reach another. A view stands for any line of it."""
    if cleaned.lost or place.lost or cleaned.base is not place.base:
        return cleaned.lost or place.lost
    if cleaned.start.terms != place.start.terms:
        return True
    distance = abs(cleaned.start.constant - place.start.constant)
    if cleaned.start.stride % CACHE_LINE_BYTES and distance < CACHE_LINE_BYTES:
        return True
    return any(meet(each, place) for each in (line_of(cleaned), *[cleaned] * (cleaned.window is not None)))
