"""What the sanitizer says about two accesses that nothing orders."""

from __future__ import annotations

from typing import NamedTuple

from ptodialect.diagnostics import Note, hint, note
from ptodialect.executor.machine.clocks import ALL, DMA
from ptodialect.executor.machine.memory import ChipBuffer, Pointer
from ptodialect.executor.machine.races import AccessRecord, AccessSite
from ptodialect.executor.machine.tiles import Tile


class RunFinding(NamedTuple):
    code: str
    message: str
    notes: tuple[Note, ...]
    doubtful: bool = False
    """Only a warning."""


def _pipe(site: AccessSite) -> str:
    return "PIPE_" + site.pipe if site.pipe != ALL else "the core"


def race(access: AccessRecord, rival: AccessRecord, operand: Tile | Pointer) -> RunFinding:
    later, earlier = access.site, rival.site
    if isinstance(operand, Tile):
        what = f"bytes of {operand.layout.space} memory"
    else:
        what = f"{'bytes' if isinstance(operand.buffer, ChipBuffer) else 'elements'} of {operand.buffer.name}"
    here, there, why = access.timeline.name, rival.timeline.name, "nothing orders the two"
    doubtful = not (later.exact and earlier.exact)
    if access.timeline is rival.timeline:
        here, there = _pipe(later), _pipe(earlier)
        if later.pipe == earlier.pipe:
            code, doubtful = "vector-barrier" if later.pipe == "V" else "overlapping-loads", True
            there, way_out = f"earlier work on {there}", f"add pto.barrier <{here}> here"
        else:
            # ptoas drains the core at the end of a function that it synchronises, if it is asked to.
            code, doubtful = "pipe-race", doubtful or not earlier.manual
            way_out = f"set a flag from {there} to {here} after that op, and wait for it before this one"
    elif earlier.cached and access.timeline.follows(later.pipe, (rival.timeline, earlier.pipe), rival.time):
        code, why, doubtful = "stale-scalar-read", "that store may still be in its scalar cache", True
        way_out = "add pto.cmo.cacheinvalid after the store, before the two meet"
    elif DMA in (later.pipe, earlier.pipe) and here == there:
        code, here = "transfer-race", "this"
        there = "an asynchronous transfer" if earlier.pipe == DMA else "earlier work"
        way_out = "wait for the transfer's event before touching its source or destination"
    else:
        code = "core-race"
        way_out = "order the two with a barrier, a pipe or a signal, or give each its own elements"
    message = f"{here} {later.verb} {what} that {there} {earlier.verb}, and {why}"
    return RunFinding(
        code, message, (note(earlier.op, f"{there} {earlier.verb} them here"), hint(way_out)), doubtful
    )
