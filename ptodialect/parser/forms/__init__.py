"""The custom syntax of the standard ops as MLIR 19 has it, each with its reader and writer side by side.

The IR holds xDSL's own classes. Only their text is ours, since xDSL's follows another MLIR and drops
attributes. An op without a form here is read by its class.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from xdsl.dialects.builtin import DenseArrayBase, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation

from ptodialect.ir.declaration import SEGMENTS

if TYPE_CHECKING:
    from ptodialect.parser.core import Parser
    from ptodialect.parser.forms.printer import FormPrinter

# Within these ops, the named dialect's prefix may be left out.
DEFAULT_DIALECTS = {"builtin.module": "builtin", "func.func": "func"}
_DIALECTS = ("affine", "arith", "builtin", "cf", "func", "llvm", "math", "memref", "scf", "tensor")


class Form:
    """The custom syntax of one op."""

    # Properties that MLIR has and xDSL's class does not declare.
    undeclared: tuple[str, ...] = ()
    # Properties that xDSL's class needs and MLIR 19 lacks; these values are supplied, and never printed.
    implied: ClassVar[dict[str, Attribute]] = {}
    # Whether a value named twice becomes one operand, so that lines of one shape can read differently.
    merges_operands = False

    def read(self, parser: Parser, kind: type[Operation]) -> Operation:
        raise NotImplementedError

    def fits(self, op: Operation) -> bool:
        """Whether the op reads back the same from this form."""
        raise NotImplementedError

    def write(self, printer: FormPrinter, op: Operation) -> None:
        raise NotImplementedError

    def settle(self, properties: dict[str, Attribute]) -> None:
        """Bring the properties of an op being read, in either form, to one spelling."""


@cache
def _forms(dialect: str) -> dict[str, Form]:
    forms: dict[str, Form] = import_module(f"{__name__}.{dialect}").FORMS
    return forms


def form_of(name: str) -> Form | None:
    dialect, _, rest = name.partition(".")
    return _forms(dialect).get(rest) if dialect in _DIALECTS else None


@lru_cache(maxsize=2048)
def inherent_names(kind: type[Operation]) -> frozenset[str]:
    """The attributes that belong to the op itself, which are held as properties."""
    if not issubclass(kind, IRDLOperation):
        return frozenset()
    form = form_of(kind.name)
    return frozenset((*kind.get_irdl_definition().properties, *(form.undeclared if form else ())))


def create(
    kind: type[Operation],
    operands: Sequence[SSAValue],
    result_types: Sequence[Attribute],
    properties: dict[str, Attribute],
    attributes: dict[str, Attribute],
    successors: Sequence[Block] = (),
    regions: Sequence[Region] = (),
) -> Operation:
    """Make an op. As in MLIR, its own attributes may stand in the attribute dictionary."""
    if attributes or properties:
        inherent = inherent_names(kind)
        if SEGMENTS in inherent:
            for entries in (attributes, properties):
                if (sizes := entries.pop("operand_segment_sizes", None)) is not None:
                    entries.setdefault(SEGMENTS, sizes)
        for name in [name for name in attributes if name in inherent]:
            properties.setdefault(name, attributes.pop(name))
    if (form := form_of(kind.name)) is not None:
        form.settle(properties)
    elif kind.name in ("llvm.call", "llvm.call_intrinsic"):
        # xDSL has the operand bundles of a later MLIR, and MLIR 19 ignores what says that there are none.
        properties.setdefault(SEGMENTS, DenseArrayBase.from_list(i32, [len(operands), 0]))
    return kind.create(
        operands=operands,
        result_types=result_types,
        properties=properties,
        attributes=attributes,
        successors=successors,
        regions=regions,
    )
