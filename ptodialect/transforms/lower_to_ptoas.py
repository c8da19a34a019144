"""`pto-lower-to-ptoas`: leaves only what ptoas reads."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import (
    ArrayAttr,
    BoolAttr,
    DictionaryAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    UnknownLoc,
    i64,
)
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from ptodialect.analysis.callgraph import CallGraph, holders
from ptodialect.analysis.inventory import ops_of
from ptodialect.analysis.manager import ops_within
from ptodialect.diagnostics import Diagnostic, error, hint
from ptodialect.ir.op import Op
from ptodialect.ir.ops.cross_core import SyncAllOp
from ptodialect.ir.ops.launch import ParallelForOp, SpmdLaunchOp
from ptodialect.ir.rules.surroundings import enclosing
from ptodialect.transforms import upgrade_syncall
from ptodialect.transforms.editing import refuse_if_any
from ptodialect.transforms.launch_records import LAUNCHES
from ptodialect.transforms.lower_parallel import LowerParallelPass
from ptodialect.verifiers.checks.launch import launches
from ptodialect.verifiers.program import Program


@dataclass(frozen=True)
class LowerToPtoasPass(ModulePass):
    """Rewrites every extension away, or names those that ptoas cannot express.

    Host code is dropped. Each launch is recorded in the attribute `pto.launches` of its kernel.
    """

    name = "pto-lower-to-ptoas"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        program = Program(op)
        refuse_if_any((*_inexpressible(op), *upgrade_syncall.obstacles(op), *launches.check(program)))
        _drop_host_code(program)
        LowerParallelPass().apply(ctx, op)
        upgrade_syncall.UpgradeSyncAllPass().apply(ctx, op)


def _inexpressible(module: ModuleOp) -> Iterator[Diagnostic]:
    for op in ops_within(module):
        if not isinstance(op, Op) or isinstance(op, SpmdLaunchOp | ParallelForOp | SyncAllOp):
            continue
        fields = {field.name: field for field in op.declaration().extensions}
        for extension in op.extensions_used():
            if (field := fields.get(extension)) is not None:
                message = f"ptoas cannot express {op.name} with {extension} {getattr(op, field.key)}"
                yield error(
                    "pass-failed", op, message, hint(f"it has only the default, so remove {extension}")
                )
            else:
                yield error("pass-failed", op, f"ptoas cannot express {extension}")


def _runs_once(op: Operation, calls: CallGraph) -> bool:
    """Whether every run of the host code reaches an op exactly once."""
    seen = set()
    while isinstance(host := op.parent_op(), FuncOp) and len(host.body.blocks) == 1 and host not in seen:
        seen.add(host)
        if len(sites := calls.calls_of[host]) != 1:
            return not sites
        (op,) = sites
    return False


def _record(launch: SpmdLaunchOp, host: FuncOp, order: int, calls: CallGraph) -> DictionaryAttr:
    entries: dict[str, Attribute] = {
        "core_num": IntegerAttr(launch.core_num, i64),
        "sync_start": BoolAttr.from_bool(bool(launch.sync_start)),
        "host": host.sym_name,
        "order": IntegerAttr(order, i64),
    }
    if not _runs_once(launch, calls):
        entries["repeats"] = BoolAttr.from_bool(True)
    if tuple(launch.operands) != host.args or calls.calls_of[host]:
        entries["other_arguments"] = BoolAttr.from_bool(True)
    if len(launch.kernels) > 1:
        entries["pair"] = ArrayAttr(map(StringAttr, launch.kernels))
    if launch.attributes:
        entries["attributes"] = DictionaryAttr(launch.attributes)
    if not isinstance(launch.location, UnknownLoc):
        entries["location"] = launch.location
    return DictionaryAttr(entries)


def _drop_host_code(program: Program) -> None:
    calls = program.analysis(CallGraph)
    hosts = [function for function in program.functions if function in holders(program, SpmdLaunchOp)]
    functions = [op for op in ops_within(program.module) if isinstance(op, FuncOp)] if hosts else []
    declared = {(op.parent_op(), op.sym_name.data): op for op in functions}
    records: dict[Operation, list[Attribute]] = {}
    for host in hosts:
        module = enclosing(host, ModuleOp.name)
        for order, launch in enumerate(ops_of(program, host, SpmdLaunchOp)):
            for name in launch.kernels:
                kernel = calls.find(name, host) or declared[module, name]
                records.setdefault(kernel, []).append(_record(launch, host, order, calls))
    for launched, new in records.items():
        earlier = launched.attributes.get(LAUNCHES)
        kept = earlier.data if isinstance(earlier, ArrayAttr) else () if earlier is None else (earlier,)
        launched.attributes[LAUNCHES] = ArrayAttr((*kept, *new))
    # What only the host calls is host code too, and so are the declarations that it alone needs.
    on_host = calls.reached_from(hosts)
    others = set(program.functions).difference(on_host).union(f for f in program.functions if f in records)
    dropped = set(on_host).difference(calls.reached_from(others))
    users: dict[FuncOp, set[FuncOp]] = {}
    for function in program.functions if hosts else ():
        for call in ops_of(program, function, CallOp):
            callee = declared.get((function.parent_op(), call.callee.root_reference.data))
            if callee is not None and callee.is_declaration and callee not in records:
                users.setdefault(callee, set()).add(function)
    for function in (*dropped, *(callee for callee, callers in users.items() if callers <= dropped)):
        Rewriter.erase_op(function)
