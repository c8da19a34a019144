"""Every set of an in-core flag meets exactly one wait, on every path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from xdsl.dialects.func import FuncOp

from ptodialect.analysis.callgraph import function_around
from ptodialect.analysis.inventory import functions_with, ops_of
from ptodialect.diagnostics import Diagnostic, Note, diagnostic, hint, note, warning
from ptodialect.ir.enums import Pipe
from ptodialect.ir.hardware import EVENT_IDS
from ptodialect.ir.ops.flags import Flag, FlagOp, FlagSet
from ptodialect.verifiers.analyses.values import values_of
from ptodialect.verifiers.program import Program

if TYPE_CHECKING:
    from ptodialect.verifiers.analyses.findings import FlagFault

# For each code: the message, what the other op does, and the fix.
_WORDING = {
    "flag-never-set": (
        "{dst} waits for {flag}, which is not set on some path to here: the core hangs",
        "the last set was consumed here",
        "set the flag on every path to this wait, and before a loop that begins by waiting for it",
    ),
    "flag-never-waited": (
        "{flag} is set here and, on some path, is still set at the return",
        "this wait consumes an earlier set",
        "wait for the flag on every path from here, and after a loop that ends by setting it",
    ),
    "flag-unbalanced": (
        "{flag} is set again in a later iteration, with no wait in between",
        "",
        "make each iteration wait for the flag as often as it sets it",
    ),
    "flag-set-twice": (
        "{flag} is set again before its wait",
        "it was set here",
        "wait for the flag first, or give this set and its wait another id",
    ),
    "flag-in-use": (
        "{op} uses {flag} itself, and the flag is already set",
        "it is set here, and not yet waited for",
        "give that set and its wait another id",
    ),
    "flag-id": (
        f"an event id is from 0 to {EVENT_IDS - 1}, and this one {{id}}",
        "",
        "take the id modulo the number of buffers",
    ),
}


def check(program: Program) -> Iterator[Diagnostic]:
    if with_flags := functions_with(program, FlagOp):
        from ptodialect.analysis.sync.happens_before import findings

        for fault in program.analysis(findings).flags.values():
            yield _report(fault, program)
        for function in with_flags:
            yield from _dead_arms(program, function)


def _report(fault: FlagFault, program: Program) -> Diagnostic:
    ((src, dst), id), code = fault.flag, fault.kind.value
    message, other, fix = _WORDING[code]
    value = "outside that range" if id.terms else str(id.constant)
    message = message.format(
        flag=_named(src, dst, id.known),
        dst=dst.name,
        op=fault.op.name,
        id=f"is {value}" if fault.sure else f"may reach {value}",
    )
    notes = [note(fault.other, other)] if fault.other else _partner(fault, program)
    # No report shows that a second set is lost.
    is_error = fault.sure and code != "flag-set-twice"
    return diagnostic("error" if is_error else "warning", code, fault.op, message, *notes, hint(fix))


def _uses(program: Program, function: FuncOp) -> dict[tuple[Flag, bool], FlagOp]:
    return {(op.flag, isinstance(op, FlagSet)): op for op in reversed(ops_of(program, function, FlagOp))}


def _partner(fault: FlagFault, program: Program) -> list[Note]:
    """A wait for the flag of a set, or a set of the flag of a wait, that the faulty path does not take."""
    op, function = fault.op, function_around(fault.op)
    if not isinstance(op, FlagOp) or fault.kind.value == "flag-id":
        return []
    sets = isinstance(op, FlagSet)
    partner = program.analysis(_uses, function).get((op.flag, not sets))
    if partner is None:
        return []
    return [
        note(partner, f"on that path this {'wait does not follow' if sets else 'set does not come first'}")
    ]


def _named(src: Pipe, dst: Pipe, id: object) -> str:
    return f"{f'flag {id}' if isinstance(id, int) else 'a flag'} from {src.name} to {dst.name}"


def _dead_arms(program: Program, function: FuncOp) -> Iterator[Diagnostic]:
    """An arm that constants switch off cannot hang the core, but would in another build of the kernel."""
    values, surplus = values_of(program, function), Counter[Flag]()
    dead: dict[Flag, FlagOp] = {}
    for op in ops_of(program, function, FlagOp):
        branch, live = op.parent_op(), values.can_run(op)
        if live and (not branch or branch.name != "scf.if" or values.constant(branch.operands[0]) is None):
            continue
        # In a loop that runs once, guards on the first and the last iteration are constants by right.
        if all(values.trips(loop).high > 1 for loop in values.loops_around(op)):
            surplus[op.flag] += 1 if isinstance(op, FlagSet) != live else -1
            dead |= {} if live else {op.flag: op}
    for flag, op in dead.items():
        if surplus[flag] and isinstance(flag.id, int):
            more, fewer = ("sets", "waits") if surplus[flag] > 0 else ("waits", "sets")
            message = f"this branch is never taken, and has more {more} than {fewer} of {_named(*flag)}"
            yield warning(
                "flag-unbalanced", op, message, hint("pair each set with a wait, or remove the branch")
            )
