"""Find the classes of the dialects that ptoas registers beside `pto`, importing each on first use."""

from __future__ import annotations

from functools import cache, lru_cache
from importlib import import_module

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Attribute, Dialect, Operation, TypeAttribute
from xdsl.traits import IsTerminator

DIALECTS = {
    "affine": "Affine",
    "arith": "Arith",
    "bufferization": "Bufferization",
    "builtin": "Builtin",
    "cf": "Cf",
    "func": "Func",
    "llvm": "LLVM",
    "math": "Math",
    "memref": "MemRef",
    "scf": "Scf",
    "tensor": "Tensor",
}
_EXTENDED = ("arith", "func", "llvm")

# MLIR 19 has these ops and neither xDSL nor we define them: they are kept in generic form, unchecked.
_UNDEFINED = {
    "affine": "delinearize_index dma_start dma_wait max prefetch",
    "memref": "atomic_yield generic_atomic_rmw prefetch realloc reshape transpose",
    "scf": "forall forall.in_parallel",
    "tensor": "bitcast gather generate pack parallel_insert_slice rank scatter unpack",
}
# These have many such ops, so that any name is taken on trust.
_OPEN = ("bufferization", "llvm")
_LLVM_TYPES = (
    "array",
    "func",
    "label",
    "metadata",
    "ppc_fp128",
    "struct",
    "target",
    "token",
    "vec",
    "x86_mmx",
)


def _dialect(name: str) -> Dialect:
    dialect: Dialect = getattr(import_module(f"xdsl.dialects.{name}"), DIALECTS[name])
    return dialect


@cache
def _xdsl_ops(dialect: str) -> dict[str, type[Operation]]:
    return {op.name: op for op in _dialect(dialect).operations if op is not UnregisteredOp}


def added_ops(dialect: str) -> tuple[type[Operation], ...]:
    """The ops that we add to one of xDSL's dialects."""
    return import_module(f"{__package__}.{dialect}").OPS if dialect in _EXTENDED else ()


def find_standard_op(name: str) -> type[Operation] | None:
    dialect = name.partition(".")[0]
    if dialect not in DIALECTS:
        return None
    return _xdsl_ops(dialect).get(name) or next((op for op in added_ops(dialect) if op.name == name), None)


def standard_op_names(dialect: str) -> list[str]:
    return [*_xdsl_ops(dialect), *(op.name for op in added_ops(dialect))]


def may_be_undefined(name: str) -> bool:
    """Whether ptoas could read an op of this name, for which there is no class here."""
    dialect, _, rest = name.partition(".")
    if dialect in DIALECTS:
        return dialect in _OPEN or rest in _UNDEFINED.get(dialect, "").split()
    return dialect != "pto"


def find_standard_attribute(name: str, *, is_type: bool) -> type[Attribute] | None:
    dialect = name.partition(".")[0]
    if dialect not in DIALECTS or dialect == "builtin":
        return None
    for kind in _dialect(dialect).attributes:
        if kind.name == name and issubclass(kind, TypeAttribute) == is_type:
            return kind
    return None


def may_be_unread(name: str, *, is_type: bool) -> bool:
    """Whether this is one of LLVM's types or attributes, of which xDSL reads only some forms."""
    dialect, _, rest = name.partition(".")
    return dialect == "llvm" and (rest in _LLVM_TYPES if is_type else rest != "overflow")


@lru_cache(maxsize=1024)
def unregistered_op(name: str) -> type[Operation]:
    """The class that holds an op of an unknown dialect."""
    return UnregisteredOp.with_name(name)


def is_terminator(op: Operation | None) -> bool:
    """Whether the op is known to end a block; one of an unknown dialect is not."""
    return op is not None and op.has_trait(IsTerminator, value_if_unregistered=False)


def name_of(op: Operation) -> str:
    """The op's name as it is written, which for an unknown dialect is not `op.name`."""
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name
