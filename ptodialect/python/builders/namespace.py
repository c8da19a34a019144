"""What `ptodialect.ops` holds. All that follows from a declaration is made when it is first asked for."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import Any

from xdsl.dialects.builtin import UnitAttr

from ptodialect.diagnostics import closest
from ptodialect.ir.dialect import find_op
from ptodialect.python.builders.derived import builder_of
from ptodialect.python.builders.names import op_named, ops_by_python_name
from ptodialect.python.builders.records import named_classes, public_form
from ptodialect.python.builders.types import SCALAR_TYPES

_WRITTEN = {
    "affine": "affine_ceildiv affine_dim affine_map affine_set affine_symbol",
    "attributes": "attr dense dense_array dialect_attr dialect_type foreign_attr foreign_type raw_int "
    "strided symbol verbatim",
    "control": "Function call condition for_ func if_ module return_ while_ yield_",
    "generic": "block br cond_br constant constants current_block forward operation resolve",
    "literals": "from_bits",
    "locations": "callsite_loc file_loc fused_loc name_loc unknown_loc",
    "regions": "Body Branch Loop Scope While before",
    "special": "parallel_for set_flag spmd_launch syncall wait_flag",
    "tiles": "alloc_tile",
    "types": "complex_type function_type integer_type memref tensor tuple_type vector",
    "value": "Value",
    "views": "make_tensor_view",
}
HOMES = {name: f"{__package__}.{module}" for module, names in _WRITTEN.items() for name in names.split()}
"""The module of each name that is written by hand."""
DIALECTS = ("arith", "math")
CONSTANTS = {**SCALAR_TYPES, "unit": UnitAttr()}


def lookup(name: str) -> Any:
    """The thing of this name, or None."""
    if name in HOMES:
        return getattr(import_module(HOMES[name]), name)
    if name in DIALECTS:
        module = ModuleType(f"ptodialect.ops.{name}", f"MLIR's `{name}` dialect.")
        vars(module).update(builders_in(name))
        return module
    if name in CONSTANTS:
        return CONSTANTS[name]
    if (op := op_named(name)) is not None and (cls := find_op(op)) is not None:
        return builder_of(cls)
    return public_form(named_classes()[name]) if name in named_classes() else None


def names() -> list[str]:
    return sorted({*HOMES, *DIALECTS, *CONSTANTS, *ops_by_python_name(), *named_classes()})


def builders_in(dialect: str) -> dict[str, Any]:
    """What `ops.arith` or `ops.math` offers."""
    from ptodialect.python.builders import scalars

    return scalars.builders_in(dialect)


def advice_on(name: str) -> str:
    """What to add to a message about a name that `ops` lacks."""
    nested = (f"{dialect}.{name}" for dialect in DIALECTS if name in builders_in(dialect))
    meant = next(nested, None) or closest(name, names())
    return f"; did you mean 'ops.{meant}'?" if meant else ""
