"""Accesses to the same bytes on one core, one of them a write, have an order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ptodialect.analysis.inventory import functions_with
from ptodialect.diagnostics import Diagnostic, diagnostic, hint, note, warning
from ptodialect.ir.enums import Pipe, Space
from ptodialect.ir.ops.flags import FlagOp
from ptodialect.verifiers.program import Program

if TYPE_CHECKING:
    from ptodialect.verifiers.analyses.findings import Race


def check(program: Program) -> Iterator[Diagnostic]:
    if program.sync == "manual" or (program.sync == "auto" and functions_with(program, FlagOp)):
        from ptodialect.analysis.sync.happens_before import findings

        yield from map(_report, program.analysis(findings).races.values())


def _report(race: Race) -> Diagnostic:
    earlier, later, sure = race
    first, then, space = earlier.pipe.name, later.pipe.name, later.bytes.place.space
    does, doing = "writes" if later.writes else "reads", "writing" if earlier.writes else "reading"
    memory = "global memory" if space is Space.GM else f"bytes of {space.name.lower()}"
    when = " in an earlier iteration" if earlier.position >= later.position else ""
    other = note(earlier.op, f"{first} {'writes' if earlier.writes else 'reads'} them here{when}")
    clash = f"{later.op.name} {does} {memory} that {earlier.op.name} may still be {doing}"
    if earlier.pipe is later.pipe:
        code = "vector-barrier" if later.pipe is Pipe.V else "overlapping-loads"
        fix = hint(f"add pto.barrier <PIPE_{then}> here")
        return warning(code, later.op, f"{clash}: no barrier orders the two on {then}", other, fix)
    fix = hint(f"add set_flag and wait_flag here, from PIPE_{first} to PIPE_{then}, with an id that is free")
    message = f"no flag orders {first} before {then}: {clash}"
    return diagnostic("error" if sure else "warning", "pipe-race", later.op, message, other, fix)
