"""Mistakes in synchronisation. One may do no harm, so only a run says whether a kernel is still right."""

from __future__ import annotations

import re

from ptodialect.fuzz.protocols.listing import Line, Listing, some_guard
from ptodialect.fuzz.runnable.steps import Pick

_ID = re.compile(r"(?<=EVENT_ID)\d|(?<=[>\"], )\d")


def _guarded(pick: Pick, lines: list[Line], prefix: str) -> list[Line]:
    listing = Listing(prefix)
    with listing.when(some_guard(pick, lines[0].counters)):
        listing.lines += lines
    return listing.lines


def _sort(line: Line) -> str:
    return re.split("[ ([]", line.text)[0]


def _is_plain(line: Line) -> bool:
    """Whether a neighbour may change places with it."""
    return line.text.startswith("pto.") and "initialize" not in line.text and "set_ffts" not in line.text


def damage(pick: Pick, listing: Listing, prefix: str) -> None:
    """Drop, guard, repeat, renumber or move an op that synchronises, or two that stand together."""
    lines = listing.lines
    if not (places := [index for index, line in enumerate(lines) if line.synchronises]):
        return
    # Each sort of op is as likely as another, however many flags there are.
    sort = pick(list({_sort(lines[index]): None for index in places}))
    start = pick([index for index in places if _sort(lines[index]) == sort])
    stop = start + (pick((1, 2, 2)) if start + 1 in places else 1)
    chosen = lines[start:stop]
    match pick(("drop", "guard", "guard", "repeat", "repeat at times", "renumber", "later", "earlier")):
        case "drop":
            del lines[start:stop]
        case "guard":
            lines[start:stop] = _guarded(pick, chosen, prefix)
        case "repeat":
            lines[start:stop] = chosen * 2
        case "repeat at times":
            lines[stop:stop] = _guarded(pick, chosen, prefix)
        case "renumber":
            lines[start:stop] = (
                line._replace(text=_ID.sub(lambda id: str(int(id[0]) ^ 1), line.text, 1)) for line in chosen
            )
        case "later" if stop < len(lines) and _is_plain(lines[stop]):
            lines.insert(start, lines.pop(stop))
        case "earlier" if _is_plain(lines[start - 1]):
            lines.insert(stop - 1, lines.pop(start - 1))
