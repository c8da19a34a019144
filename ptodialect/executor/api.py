"""Running kernels on NumPy arrays."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from ptodialect.analysis.callgraph import CallGraph
from ptodialect.analysis.kernels import as_pair, is_host, kernels
from ptodialect.analysis.manager import AnalysisManager, ops_within
from ptodialect.diagnostics import Error, closest, error, hint
from ptodialect.executor import declarations, registry
from ptodialect.executor.arguments import Arguments
from ptodialect.executor.kernel import Kernel, Options
from ptodialect.executor.lowering.analysis import PreLoweringAnalysis
from ptodialect.executor.lowering.module import Lowering, is_built_in
from ptodialect.executor.lowering.source import annotated
from ptodialect.ir.op import Expansion
from ptodialect.ir.ops.launch import SpmdLaunchOp
from ptodialect.ir.rules.query_cache import unchanging
from ptodialect.ir.rules.surroundings import SIMT_ENTRY
from ptodialect.standard.expansion import expanded
from ptodialect.transforms.launch_records import LaunchRecord, launch_records
from ptodialect.verifiers.api import verify

Entry = str | Sequence[str] | None
Ops = Iterable[Callable[..., Any]]

# What `run` lowered lately: a snapshot of all that the kernel was made from, and the kernel.
_recent: deque[tuple[list[Any], Kernel]] = deque(maxlen=4)


def run(
    module: ModuleOp,
    entry: Entry,
    args: Arguments,
    blocks: int | None = None,
    sanitize: bool = False,
    *,
    ops: Ops = (),
    **options: Unpack[Options],
) -> Any:
    """Run a kernel, a cube and vector pair, or host code. Arrays are updated in place.

    `args` is a list, or a dict by the parameters' names. `blocks` is by default that of the launch
    which `pto-lower-to-ptoas` recorded, or else 1.

    Raises:
        Error: the module cannot run, the arguments do not fit it, or it fails as it runs.
    """
    return _kernel(module, entry, sanitize, ops, options)(args, blocks, **options)


def run_ranks(
    module: ModuleOp,
    entry: Entry,
    args: Sequence[Arguments],
    blocks: int | None = None,
    sanitize: bool = False,
    *,
    ops: Ops = (),
    **options: Unpack[Options],
) -> list[Any]:
    """Like `run`, on several devices at once. `args` has one list of arguments for each rank."""
    return _kernel(module, entry, sanitize, ops, options).on_ranks(args, blocks, **options)


@unchanging()
def compile_kernel(
    module: ModuleOp, entry: Entry = None, *, sanitize: bool = False, traced: bool = False, ops: Ops = ()
) -> Kernel:
    """Lower a kernel once, to a callable.

    Args:
        entry: a function's name, or a pair's two. None stands for the only one that nothing calls.
        traced: lower it op by op, which is slower, so that a call can take `trace` and `trap_nan`.
        ops: functions marked with `@semantics`, which add ops or replace the executor's own.
    """
    program = _program(module)
    recorded = _recorded_launch(program, entry)
    functions = _entry(program, entry if recorded is None else recorded.kernels)
    analysis = PreLoweringAnalysis(program, functions, _table(ops))
    launches = list(launch_records(functions[0])) if recorded is None else [recorded]
    hosted = _host_launches(program, functions[0])
    return Kernel(analysis, functions, launches, hosted, sanitize=sanitize, traced=traced)


@unchanging()
def to_numpy(module: ModuleOp, *, ops: Ops = ()) -> str:
    """The Python source that the module's functions are lowered to."""
    program = _program(module)
    if not program.functions:
        return ""
    analysis = PreLoweringAnalysis(program, program.functions, _table(ops))
    return annotated(Lowering(analysis, sanitize=False).source.lines())


def support(op: type[Operation]) -> str | None:
    """For the op reference: why an op is refused, or what to know about how it runs, if anything."""
    if found := registry.meanings(op.name):
        return " ".join(dict.fromkeys(each.note for each in found if each.note)) or None
    return (
        None if is_built_in(op.name) or issubclass(op, Expansion) else f"Refused: {declarations.why_not(op)}."
    )


def _require_module(module: object) -> None:
    if not isinstance(module, ModuleOp):
        raise TypeError(f"expected a module, as `parse` returns, not a {type(module).__name__}")


def _program(module: ModuleOp) -> AnalysisManager:
    _require_module(module)
    if errors := [d for d in verify(module, "ops") if d.severity == "error"]:
        raise Error(errors)
    if any(isinstance(op, Expansion) and op.expands for op in ops_within(module)):
        module = expanded(module)
    return AnalysisManager(module)


def _table(ops: Ops) -> registry.Table:
    ops = list(ops)
    for function in ops:
        if not registry.is_marked(function):
            raise TypeError(f"ops must be marked with @semantics, and {function!r} is not")
    return registry.table_of(ops)


def _host_launches(program: AnalysisManager, entry: FuncOp) -> list[int] | None:
    if not is_host(program, entry):
        return None
    reached = program.analysis(CallGraph).reached_from([entry])
    ops = (op for function in reached for op in program.ops(function))
    return list(dict.fromkeys(op.core_num for op in ops if isinstance(op, SpmdLaunchOp)))


def _recorded_launch(program: AnalysisManager, entry: Entry) -> LaunchRecord | None:
    """The launch of a dropped host function that the entry names, or with no entry the module's only one."""
    records = list(dict.fromkeys(r for function in program.functions for r in launch_records(function)))
    if entry is None:
        if not records or any(is_host(program, function) for function in program.functions):
            return None
        # Launches of one kernel differ only in what `blocks` chooses, and `Kernel` asks for that.
        if len({record.kernels for record in records}) == 1 and not any(r.other_arguments for r in records):
            return records[0] if len(records) == 1 else None
        own = [record for record in records if record.host == records[0].host]
    else:
        names = list(entry) if isinstance(entry, list | tuple) else [entry]
        own = [record for record in records if names in ([record.host], [f"@{record.host}"])]
        if not own or any(function.sym_name.data == own[0].host for function in program.functions):
            return None
    if len(own) > 1:
        why = f"made {len(own)} launches, and their arguments are not recorded"
    elif own[0].repeats:
        why = "launched in a loop, a branch or a helper, and how often is not recorded"
    elif own[0].other_arguments:
        why = "launched with arguments other than its own, which are not recorded"
    else:
        return None if entry is None else own[0]
    advice = hint("run each kernel by its name, or run the module as it was before pto-lower-to-ptoas")
    raise Error([error("unknown-entry", program.module, f"@{own[0].host} {why}", advice)])


def _only_entry(program: AnalysisManager) -> Sequence[FuncOp] | None:
    """The one thing to run that nothing else in the module runs, if there is just one."""
    calls_of = program.analysis(CallGraph).calls_of
    roots = [f for f in program.functions if not calls_of[f] and SIMT_ENTRY not in f.attributes]
    if hosts := [root for root in roots if is_host(program, root)]:
        return hosts if len(hosts) == 1 else None
    if len(roots) == 1:
        return roots
    if len(roots) == 2 and (pair := as_pair(program, *roots)):
        return pair
    found = kernels(program)
    return found[0].functions if len(found) == 1 else None


def _entry(program: AnalysisManager, entry: Entry) -> Sequence[FuncOp]:
    module, defined = program.module, {f.sym_name.data: f for f in reversed(program.functions)}
    known = ", ".join(f"@{function.sym_name.data}" for function in program.functions[:20]) or "none"
    choices = hint(f"the module's functions are: {known}")
    if entry is None:
        if found := _only_entry(program):
            return found
        raise Error([error("unknown-entry", module, "say which function to run", choices)])
    names: list[Any] = list(entry) if isinstance(entry, list | tuple) else [entry]
    if len(names) not in (1, 2) or not all(isinstance(name, str) for name in names):
        message = "an entry is one function's name, or a cube and a vector function's"
        raise Error([error("unknown-entry", module, message)])
    names = [name if name in defined else name.removeprefix("@") for name in names]
    for name in names:
        if name not in defined:
            guess = closest(name, defined)
            advice = hint(f"did you mean @{guess}?") if guess else choices
            raise Error([error("unknown-entry", module, f"no function @{name} has a body", advice)])
        if SIMT_ENTRY in defined[name].attributes:
            message, advice = f"@{name} is a SIMT body", hint("run the function that launches it")
            raise Error([error("unknown-entry", defined[name], message, advice)])
    return [defined[name] for name in names]


def _kernel(module: ModuleOp, entry: Entry, sanitize: bool, ops: Ops, options: Options) -> Kernel:
    _require_module(module)
    traced = options.get("trace") is not None or bool(options.get("trap_nan"))
    ops = tuple(ops)
    key = tuple(entry) if isinstance(entry, list) else entry
    snapshot: list[Any] = [module, key, bool(sanitize), traced, ops]
    for op in module.walk():
        snapshot += (op, op.parent, *op.operands, *op.successors, *op.result_types)
        snapshot += (*op.properties.items(), None, *op.attributes.items())
        for region in op.regions:
            for block in region.blocks:
                snapshot += [(arg, arg.type, arg.name_hint) for arg in block.args]
    for before, kernel in tuple(_recent):
        if before[0] is module and before == snapshot:
            return kernel
    kernel = compile_kernel(module, entry, sanitize=sanitize, traced=traced, ops=ops)
    _recent.appendleft((snapshot, kernel))
    return kernel
