"""What ptoas refuses at every level before it lowers anything, beyond the rules of single PTO ops."""

from collections.abc import Iterator

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Operation

from ptodialect.analysis.manager import ops_within
from ptodialect.diagnostics import Diagnostic, error, hint
from ptodialect.ir.facets import literal_integer
from ptodialect.ir.ops.stack import DeclareStructOp
from ptodialect.ir.rules.terms import Topic
from ptodialect.ir.target import ENTRY_MARKS
from ptodialect.ir.types import StructType

_TAIL_HINT = "pto.auto_sync_tail_hint"
_TAIL_POLICIES = ("default", "barrier-all", "mte3-to-s-event0", "setwait-mte3-to-s-event0")
_KEEP_STRUCTS_LOCAL = hint(
    "declare the struct in the function that uses it; pto.struct_set changes it in place"
)


def check_entries(module: ModuleOp, level: int | None) -> list[Diagnostic]:
    """Bad entry functions, structs that leave their stack frame, and loops that cannot advance."""
    if level is None:
        return []
    return [found for op in ops_within(module) for found in _check(op)]


def _check(op: Operation) -> Iterator[Diagnostic]:
    signature = op.properties.get("function_type")
    if op.name == "func.func" and isinstance(signature, FunctionType):
        yield from _check_function(op, signature)
    elif not isinstance(op, DeclareStructOp) and any(
        isinstance(type, StructType) for type in op.result_types
    ):
        message = f"{op.name}: only {DeclareStructOp.name} may give a struct"
        yield error(Topic.LEVEL, op, message, _KEEP_STRUCTS_LOCAL)
    if op.name == "scf.for" and len(op.operands) > 2:
        step = literal_integer(op.operands[2])
        if step is not None and step <= 0:
            yield error(Topic.LEVEL, op, f"scf.for: a constant step must be positive, but it is {step}")


def _check_function(function: Operation, signature: FunctionType) -> Iterator[Diagnostic]:
    mark = next((mark for mark in ENTRY_MARKS if function.attributes.get(mark) == UnitAttr()), None)
    if mark and not any(region.first_block for region in function.regions):
        yield error(Topic.LEVEL, function, f"an entry function, marked `{mark}`, must have a body")
    elif mark and signature.outputs:
        message = f"an entry function, marked `{mark}`, must not return a value"
        yield error(Topic.LEVEL, function, message, hint("store the value through a pointer argument"))
    if any(isinstance(type, StructType) for type in (*signature.inputs, *signature.outputs)):
        yield error(Topic.LEVEL, function, "a function must not take or return a struct", _KEEP_STRUCTS_LOCAL)
    policy = function.attributes.get(_TAIL_HINT)
    if isinstance(policy, StringAttr) and not _is_tail_policy(policy.data.lower()):
        message = f'{_TAIL_HINT} must be "barrier-all", "default" or "mte3-to-s-event0", but it is {policy}'
        yield error(Topic.LEVEL, function, message)


def _is_tail_policy(word: str) -> bool:
    return any(word in (policy, policy.replace("-", "_")) for policy in _TAIL_POLICIES)
