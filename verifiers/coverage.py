"""Which functions the race rule leaves out, though nothing is wrong with them, and why."""

from __future__ import annotations

from collections import Counter

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.scheduling import schedules
from ptodialect.ir.op import Op
from ptodialect.ir.ops.flags import BufferLock, FlagOp
from ptodialect.verifiers.program import Program, Sync

LEFT_TO_PTOAS = "ptoas will insert the flags"


def orders_itself(program: Program, function: FuncOp) -> bool:
    """One flag turns ptoas's insertion of synchronisation off for the whole function. Locks replace flags."""
    if program.sync != "auto":
        return program.sync == "manual"
    return bool(ops_of(program, function, FlagOp) or ops_of(program, function, BufferLock))


def unchecked_for_races(module: ModuleOp, sync: Sync, stopped: str | None) -> Counter[str]:
    """How many functions for each reason. `stopped` says why no cross-op rule has run, if none has."""
    program = Program(module, sync=sync)
    functions = [function for function in program.functions if ops_of(program, function, Op)]
    if stopped:
        return Counter(stopped for _ in functions)
    left = {function for function in functions if not orders_itself(program, function)}
    # What a function with flags calls is checked with it.
    for schedule in schedules(program) if left and len(left) < len(functions) else ():
        checked = set()
        for frame in schedule.frames:
            if frame.caller in checked or orders_itself(program, frame.function):
                checked.add(frame)
                left.discard(frame.function)
    return Counter(LEFT_TO_PTOAS for _ in left)
