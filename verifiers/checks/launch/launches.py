"""Launches, host code and work-sharing loops: what may stand where."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Operation

from ptodialect.analysis.callgraph import CallGraph, holders
from ptodialect.analysis.inventory import annotated, functions_with, ops_of
from ptodialect.analysis.kernels import as_pair, block_parameters, core_of, is_marked_kernel, lanes_of
from ptodialect.analysis.manager import ops_within, outside_functions
from ptodialect.diagnostics import Diagnostic, Note, closest, error, hint, note
from ptodialect.ir.op import Core, Op
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.ir.ops.flags import FlagOp, PipeBarrier
from ptodialect.ir.ops.launch import PRAGMAS, ParallelForOp, SpmdLaunchOp
from ptodialect.ir.ops.structure import BlockQuery
from ptodialect.ir.rules.surroundings import enclosing, kernel_kind_of
from ptodialect.verifiers.program import Program

_INERT_DIALECTS = ("arith", "cf", "func", "math", "scf")


def check(program: Program) -> Iterator[Diagnostic]:
    yield from _pragmas(program)
    for op in outside_functions(program):
        if isinstance(op, SpmdLaunchOp):
            yield error("host-code", op, "a launch must stand in a function")
    if holders(program, ParallelForOp):
        yield from work_sharing_faults(program)
    if holders(program, SpmdLaunchOp):
        yield from _launches(program)


def _pragmas(program: Program) -> Iterator[Diagnostic]:
    for op in annotated(program):
        for name in op.attributes:
            if advice := PRAGMAS.get(name.removeprefix("pto.")):
                yield error("parallel-pragma", op, f"{name} is not supported", hint(advice))


def work_sharing_faults(program: Program) -> Iterator[Diagnostic]:
    calls = program.analysis(CallGraph)
    seen: set[Operation] = set()
    for loop in (loop for function in program.functions for loop in ops_of(program, function, ParallelForOp)):
        pending: list[tuple[Operation, list[Note]]] = [(loop, [note(loop, "inside this loop")])]
        for holder, way in pending:
            if holder in seen:
                continue
            seen.add(holder)
            for op in ops_within(holder):
                if callee := calls.callee.get(op):
                    pending.append((callee, [way[0], *(way[1:] or [note(op, "through this call")])]))
                elif isinstance(op, ParallelForOp):
                    seen.add(op)
                    advice = hint("the outer loop already uses every block; make the inner one an scf.for")
                    yield error("parallel-nesting", op, "work-sharing loops do not nest", *way, advice)
                elif isinstance(op, SyncAllOp):
                    message = "a barrier cannot stand in a work-sharing loop, whose iterations blocks share"
                    yield error("barrier-divergent", op, message, *way, hint("put it after the loop"))


def _launches(program: Program) -> Iterator[Diagnostic]:
    calls, hosts = program.analysis(CallGraph), holders(program, SpmdLaunchOp)
    declared = {
        (op.parent_op(), op.sym_name.data): op for op in outside_functions(program) if isinstance(op, FuncOp)
    }
    # Each kernel that launches, with the op that shows it to be a kernel.
    nesting: dict[FuncOp, Operation] = {f: f for f in program.functions if f in hosts and kernel_kind_of(f)}
    for function in functions_with(program, SpmdLaunchOp):
        for launch in ops_of(program, function, SpmdLaunchOp):
            module = enclosing(launch, ModuleOp.name)
            callees = [calls.find(name, launch) or declared.get((module, name)) for name in launch.kernels]
            if None in callees:
                yield _missing(launch, launch.kernels[callees.index(None)], [name for _, name in declared])
            elif inner := next((callee for callee in callees if callee in hosts), None):
                nesting[inner] = launch
            elif fault := _callee_fault(program, launch, [callee for callee in callees if callee]):
                yield fault
    in_kernels: set[FuncOp] = set()
    for kernel, cause in nesting.items():
        for function in calls.reached_from([kernel]) if kernel not in in_kernels else ():
            in_kernels.add(function)
            how = "is marked as a kernel" if cause is kernel else "is launched"
            notes = (
                note(cause, f"@{kernel.sym_name.data} {how} here"),
                hint("launch both in turn from host code"),
            )
            for launch in ops_of(program, function, SpmdLaunchOp):
                yield error("launch-nesting", launch, "a kernel cannot launch: launches do not nest", *notes)
    yield from _host_code(program, [f for f in program.functions if f in hosts and f not in in_kernels])


def _missing(launch: SpmdLaunchOp, name: str, names: list[str]) -> Diagnostic:
    guess = closest(name, names)
    advice = [hint(f"did you mean @{guess}?")] if guess and guess != name else []
    return error("launch-callee", launch, f"there is no function @{name} to launch", *advice)


def _does_device_work(program: Program, function: FuncOp) -> bool:
    if function.is_declaration or is_marked_kernel(function) or function in holders(program, Op):
        return True
    calls = program.analysis(CallGraph)
    return any(
        op not in calls.callee if isinstance(op, CallOp) else op.name.partition(".")[0] not in _INERT_DIALECTS
        for reached in calls.reached_from([function])
        for op in program.ops(reached)
    )


def _callee_fault(program: Program, launch: SpmdLaunchOp, callees: list[FuncOp]) -> Diagnostic | None:
    for callee in callees:
        name, here = f"@{callee.sym_name.data}", note(callee, "it is defined here")
        if callee.function_type.outputs:
            advice = hint("store the value through a pointer argument")
            return error(
                "launch-callee", launch, f"{name} returns a value, which a kernel cannot", here, advice
            )
        if not _does_device_work(program, callee):
            advice = hint("use func.call, or mark it with pto.kernel_kind")
            return error(
                "launch-callee", launch, f"{name} is no kernel: it does no device work", here, advice
            )
    if len(callees) == 2 and not any(f.is_declaration for f in callees) and not as_pair(program, *callees):
        kinds = [
            note(f, f"@{f.sym_name.data} runs on {' and '.join(lanes_of(program, f))} cores") for f in callees
        ]
        return error("launch-callee", launch, "a pair is one cube function and one vector function", *kinds)
    return _argument_fault(launch, callees)


def _required(function: FuncOp) -> int:
    """How many arguments a launch must give; it binds pypto's block parameters itself."""
    optional = 0 if function.is_declaration else len(block_parameters(function))
    return len(function.function_type.inputs) - optional


def _argument_fault(launch: SpmdLaunchOp, callees: list[FuncOp]) -> Diagnostic | None:
    """Each function of a pair takes as many of the leading arguments as it needs."""
    longest = max(callees, key=lambda callee: (_required(callee), len(callee.function_type.inputs)))
    given = launch.operand_types
    if not _required(longest) <= len(given) <= len(longest.function_type.inputs):
        takes = f"{_required(longest)} argument{'s' * (_required(longest) != 1)}"
        message = f"@{longest.sym_name.data} takes {takes}, but the launch gives {len(given)}"
        return error("launch-arguments", launch, message, note(longest, "it is defined here"))
    for callee in callees:
        inputs = callee.function_type.inputs.data[: None if callee is longest else _required(callee)]
        for number, (wanted, got) in enumerate(zip(inputs, given, strict=False), 1):
            if wanted != got:
                message = (
                    f"argument {number} of @{callee.sym_name.data} is {wanted}, but the launch gives {got}"
                )
                return error("launch-arguments", launch, message, note(callee, "it is defined here"))
    return None


def _host_code(program: Program, hosts: list[FuncOp]) -> Iterator[Diagnostic]:
    """Every barrier that host code reaches, and the first other piece of device work in each function."""
    calls = program.analysis(CallGraph)
    advice = hint("move it into a kernel, and launch that with pto.spmd_launch")
    causes = {
        f: note(op, "this launch makes it host code")
        for f in hosts
        for op in ops_of(program, f, SpmdLaunchOp)[:1]
    }
    for function in (reached := calls.reached_from(hosts)):
        for call in calls.calls_in[function]:
            causes.setdefault(calls.callee[call], note(call, "host code calls it here"))
    for function in reached:
        cause = [causes[function]] if function in causes else []
        work = [
            op
            for op in ops_of(program, function, Op)
            if isinstance(op, SyncAllOp | ParallelForOp | BlockQuery | FlagOp | PipeBarrier)
            or core_of(program, function, op) is not Core.SHARED
        ]
        others = [op for op in work if not isinstance(op, SyncAllOp)]
        for op in others[:1]:
            yield error("host-code", op, f"{op.name} cannot run in host code", *cause, advice)
        for op in ops_of(program, function, SyncAllOp):
            in_order = hint(
                "launches already run one after another; within one, put the barrier in the kernel"
            )
            yield error(
                "host-code", op, "a barrier cannot stand in host code, which no block runs", *cause, in_order
            )
